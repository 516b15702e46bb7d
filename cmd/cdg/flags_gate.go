package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/internal/format/designfile"
)

// passFlags say which verdicts decide the exit code.
type passFlags struct {
	Only           []string `placeholder:"PROPERTY" help:"Let only these of deadlock, livelock, delivery and starvation decide the exit code. All are still reported."`
	AllowUndecided bool     `help:"Pass what could not be decided."`
}

func (f *passFlags) validate() error {
	if err := f.rules().Validate(); err != nil {
		return fmt.Errorf("--only: %w", err)
	}
	return nil
}

// words gives the same flags for another command, in one order.
func (f *passFlags) words() (words []string) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(f.rules().Only))) {
		words = append(words, "--only", string(name))
	}
	return append(words, wordIf(f.AllowUndecided, "--allow-undecided")...)
}

// limitFlags are the keys under limits.
type limitFlags struct {
	MaxVCs  count `name:"max-vcs" placeholder:"N" help:"The most VCs that a link may have. Wins over vcs under limits."`
	MaxHops count `placeholder:"N" help:"The most links that a route may have. Wins over hops under limits."`
}

func (f *limitFlags) apply(file *designfile.File) {
	if f.MaxVCs > 0 {
		file.Limits.VCs = designfile.Number{Value: int(f.MaxVCs)}
	}
	if f.MaxHops > 0 {
		file.Limits.Hops = designfile.Number{Value: int(f.MaxHops)}
	}
}

func (f *limitFlags) words() []string {
	return append(f.MaxVCs.words("--max-vcs"), f.MaxHops.words("--max-hops")...)
}

// gateFlags say what a design must meet.
type gateFlags struct {
	passFlags `embed:""`
	Expect    verdictName `placeholder:"VERDICT" help:"Pass only this verdict: safe (default), unsafe or undecided. Wins over the key."`
	Limits    limitFlags  `embed:""`
	Simulate  *bool       `negatable:"" help:"Also simulate, and pass only if nothing deadlocks, livelocks, starves or is lost. Wins over the key."`
	Baseline  string      `placeholder:"OLD_DESIGN" help:"Say what has changed since this design, or this folder of designs: switches, cables, hosts, entries, dependencies, VCs and hops. Of the design flags, only those that say how to read a dump apply to it."`
}

// verdictName is a verdict in lower case.
type verdictName string

func (v *verdictName) UnmarshalText(content []byte) error {
	name, err := designfile.Verdict(string(content))
	*v = verdictName(name)
	return err
}

// apply lays the flags over the keys of file.
func (f *gateFlags) apply(file *designfile.File) {
	f.Limits.apply(file)
	if f.Expect != "" {
		file.Expect = designfile.Expect{Whole: designfile.Text{Value: string(f.Expect)}}
	}
	if f.Simulate != nil {
		file.Simulate = designfile.Simulate{On: *f.Simulate}
	}
}

func (f *passFlags) rules() gate.Rules {
	rules := gate.Rules{AllowUndecided: f.AllowUndecided}
	for _, name := range f.Only {
		rules.Only = append(rules.Only, gate.Name(strings.ToLower(strings.TrimSpace(name))))
	}
	return rules
}
