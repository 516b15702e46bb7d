package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/experiment"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/input"
	"github.com/cdg/cdg/internal/words"
)

// gateFlags say what a design must meet, beyond the keys of its file.
type gateFlags struct {
	Only           []string `placeholder:"PROPERTY" help:"Let only these of deadlock, livelock and delivery decide the exit code. All are still reported."`
	AllowUndecided bool     `help:"Pass what could not be decided."`
	Baseline       string   `placeholder:"OLD_DESIGN" help:"Name the dependencies added since this design, and which of them close a cycle. The design flags do not apply to it."`
}

func (f *gateFlags) rules() gate.Rules {
	rules := gate.Rules{AllowUndecided: f.AllowUndecided}
	for _, name := range f.Only {
		rules.Only = append(rules.Only, gate.Name(strings.ToLower(strings.TrimSpace(name))))
	}
	return rules
}

// rulesFor adds the demands of a design file to those of the flags.
func (f *gateFlags) rulesFor(file *designfile.File, plan *experiment.Plan) gate.Rules {
	verdicts := map[string]analyze.Verdict{"safe": analyze.Safe, "unsafe": analyze.Unsafe, "undecided": analyze.Undecided}
	rules, e := f.rules(), file.Expect
	rules.MaxVCs, rules.MaxHops, rules.Expect = file.Limits.VCs.Value, file.Limits.Hops.Value, map[gate.Name]analyze.Verdict{}
	if v, ok := verdicts[e.Whole.Value]; ok {
		rules.ExpectWhole = &v
	}
	for name, t := range map[gate.Name]designfile.Text{gate.Deadlock: e.Deadlock, gate.Livelock: e.Livelock, gate.Delivery: e.Delivery} {
		if v, ok := verdicts[t.Value]; ok {
			rules.Expect[name] = v
		}
	}
	if file.Simulate.On {
		rules.Runs = plan.Configs
	}
	return rules
}

// baseline gives the graph of --baseline, or nil, and the files that it was read from.
func (f *gateFlags) baseline(ctx context.Context, con *console) (*cdg.Graph, []string, error) {
	if f.Baseline == "" {
		return nil, nil, nil
	}
	d, _, err := new(designFlags).load(ctx, con, f.Baseline)
	if err != nil {
		return nil, nil, fmt.Errorf("--baseline: %w", err)
	}
	graph, err := cdg.Build(ctx, d)
	return graph, d.Sources, input.At(f.Baseline, 0, err)
}

// standing is the verdict whose exit code a test has.
func standing(t gate.Test) analyze.Verdict {
	return map[gate.Status]analyze.Verdict{gate.Passed: analyze.Safe, gate.Failed: analyze.Unsafe, gate.Undecided: analyze.Undecided}[t.Status]
}

// realPath is the same for every name of one file. A spec stays as it is.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		if abs, err := filepath.Abs(resolved); err == nil {
			return abs
		}
	}
	return name
}

// warnUnread names what lay in a folder and might have been taken as checked, though no design read it.
func (con *console) warnUnread(others, inputs []string) {
	read := map[string]bool{}
	for _, path := range inputs {
		read[realPath(path)], read[realPath(filepath.Dir(path))] = true, true
	}
	if others = slices.DeleteFunc(slices.Clone(others), func(path string) bool { return read[realPath(path)] }); len(others) > 0 {
		con.complain(fmt.Errorf("not checked, as no design uses it: %s; name it to check it", words.Some(others, 5, filepath.ToSlash)))
	}
}
