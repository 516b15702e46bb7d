package design

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/internal/script"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// Priorities reads the policies that f lists, or every one for "all".
func Priorities(f *designfile.File) ([]routing.Priority, error) {
	if f.Priority.Value == "" {
		return nil, nil
	}
	spellings := map[string]string{
		"rr": "round-robin", "roundrobin": "round-robin",
		"oldest": "oldest-first", "age": "oldest-first", "youngest": "youngest-first", "newest": "youngest-first",
		"closest": "closest-first", "nearest": "closest-first", "nearest-first": "closest-first",
		"farthest": "farthest-first", "furthest": "farthest-first", "furthest-first": "farthest-first",
		"fixed": "port", "fixed-priority": "port", "fixed-port": "port", "by-port": "port", "fixed-by-port": "port",
		"fixed:port":  "port",
		"fixed-class": "class", "by-class": "class", "fixed-by-class": "class", "fixed:class": "class",
		"edf": "deadline", "earliest-deadline": "deadline", "earliest-deadline-first": "deadline",
		"golden-packet": "golden", "fixed-vc": "vc", "by-vc": "vc", "fixed-by-vc": "vc", "fixed:vc": "vc",
	}
	var all []routing.Priority
	for word := range strings.SplitSeq(f.Priority.Value, ",") {
		word = keyword(word)
		if word == "all" {
			for p := routing.RoundRobin; p <= routing.ByVC; p++ {
				all = ordered.Add(all, p)
			}
			continue
		}
		var p routing.Priority
		if err := p.UnmarshalText([]byte(cmp.Or(spellings[word], word))); err != nil {
			return nil, f.At(f.Priority.Line, err)
		}
		all = ordered.Add(all, p)
	}
	return all, nil
}

// arbitration gives the design what bears on starvation beside its priority.
func (b *builder) arbitration(ctx context.Context) (err error) {
	keys, flow := b.f.Sim, &b.d.Flow
	flow.MixedSizes = mixesSizes(keys)
	flow.HostDelay = strings.Contains(keyword(keys.Delay.Value), "host")
	if flow.Injection, err = injection(keys.Injection.Value); err != nil {
		return b.f.At(keys.Injection.Line, err)
	}
	path := keys.Arbiter.Value
	if path == "" {
		return nil
	}
	source, err := b.readFile(path, script.MaxBytes)
	if err == nil {
		flow.Arbiter, err = script.NewArbiter(ctx, path, source, b.d.Network)
	}
	if err == nil {
		err = b.d.Validate()
	}
	return b.f.At(keys.Arbiter.Line, err)
}

// voids gives the design what rules out a guarantee against starvation in any of its files, or before a change.
func (b *builder) voids(ctx context.Context) error {
	flow := &b.d.Flow
	if !flow.Arbitrated() {
		return nil
	}
	if err := b.voidByTools(ctx, b.f); err != nil || b.old == nil {
		return err
	}
	flow.MixedSizes = flow.MixedSizes || mixesSizes(b.old.Sim)
	if !arbitratesAs(b.old, *flow) {
		flow.Unfair = "the old design has another priority, injection or arbiter"
	}
	return b.voidByTools(ctx, b.old)
}

func (b *builder) voidByTools(ctx context.Context, f *designfile.File) error {
	all, err := b.hardwareOf(ctx, f)
	flow := &b.d.Flow
	for _, h := range all {
		flow.MixedSizes = flow.MixedSizes || h.flow.MixedSizes
		flow.Unfair = cmp.Or(flow.Unfair, h.flow.Unfair)
	}
	return err
}

// arbitratesAs reports whether flow has all that f states of who wins a conflict.
func arbitratesAs(f *designfile.File, flow routing.FlowControl) bool {
	policies, _ := Priorities(f) // a slip is reported where f is built
	injects, _ := injection(f.Sim.Injection.Value)
	other := func(p routing.Priority) bool { return p != flow.Priority }
	return !slices.ContainsFunc(policies, other) && cmp.Or(injects, flow.Injection) == flow.Injection &&
		f.Sim.Arbiter.Value == ""
}

func mixesSizes(keys designfile.Simulation) bool {
	return keys.Trace.Value != "" || strings.Contains(keys.Packet.Value, "=")
}

func injection(given string) (routing.Injection, error) {
	spellings := map[string]string{
		"through": "through-first", "fair-queue": "fair", "throttled": "throttle", "throttling": "throttle",
	}
	word := cmp.Or(spellings[keyword(given)], keyword(given))
	if routing.Injection(word).Validate() != nil {
		names := []string{string(routing.ThroughFirst), string(routing.FairQueue), string(routing.Throttled)}
		return "", fmt.Errorf("unknown injection %q (%s)", given, text.Hint(word, names))
	}
	return routing.Injection(word), nil
}

// keyword is word in lower case and with dashes, however it was typed.
func keyword(word string) string {
	return strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(word)))
}
