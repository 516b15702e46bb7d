package gate

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/partition"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// Subject is a design, with the demands that its file makes under expect, limits and simulate.
type Subject struct {
	Design *routing.Design

	file *designfile.File
	plan *experiment.Plan
}

// Load takes what [design.Load] does.
func Load(ctx context.Context, arg string, s design.Settings) (*Subject, error) {
	f, err := design.Describe(arg, s)
	if err != nil {
		return nil, err
	}
	return Build(ctx, cmp.Or(arg, f.Topology.Value), f, s.Stdin)
}

// Build is Load for a design that has been described.
func Build(ctx context.Context, name string, f *designfile.File, stdin io.Reader) (*Subject, error) {
	d, plan, err := experiment.Load(ctx, name, f, stdin)
	if err != nil {
		return nil, err
	}
	if boxes := f.Expect.Boxes; d.Jobs == nil && boxes.Value != "" {
		return nil, f.At(boxes.Line, errors.New("boxes cannot be expected: the design has no partitions"))
	}
	d.Notes = append(d.Notes, experiment.VerdictNotes(f)...)
	return &Subject{d, f, plan}, nil
}

// NeedsOneSet refuses what, which is about a single design, if the jobs of s may overlap.
func (s *Subject) NeedsOneSet(what string) error {
	if m, divided := s.Design.Jobs.(*partition.Machine); divided {
		return files.At(s.Design.Name, 0, m.NeedsOneSet(what))
	}
	return nil
}

// Check is what cdg check does: it gives the verdicts, and tests them.
// A demand that rules leave out is that of the file.
func (s *Subject) Check(ctx context.Context, o analyze.Options, rules Rules) (*analyze.Result, []Test, error) {
	if rules.Runs == nil && s.file.Simulate.On {
		if err := s.NeedsOneSet("simulate"); err != nil {
			return nil, nil, err
		}
		rules.Runs = s.plan.Configs
	}
	limits, expect := s.file.Limits, s.file.Expect
	rules.MaxVCs = cmp.Or(rules.MaxVCs, limits.VCs.Value)
	rules.MaxHops = cmp.Or(rules.MaxHops, limits.Hops.Value)
	if rules.ExpectWhole == nil && rules.Expect == nil {
		rules.ExpectWhole, rules.Expect = stated(expect.Whole), map[Name]analyze.Verdict{}
		rules.ExpectBoxes = cmp.Or(rules.ExpectBoxes, stated(expect.Boxes))
		for name, key := range map[Name]designfile.Text{
			Deadlock: expect.Deadlock, Livelock: expect.Livelock, Delivery: expect.Delivery,
			Starvation: expect.Starvation,
		} {
			if v := stated(key); v != nil {
				rules.Expect[name] = *v
			}
		}
	}
	result, err := analyze.Check(ctx, s.Design, o)
	if err != nil {
		return nil, nil, files.At(s.Design.Name, 0, err)
	}
	tests, err := Apply(ctx, result, rules)
	return result, tests, files.At(s.Design.Name, s.file.Simulate.Line, err)
}

// stated is the verdict in a key, or nil if the key is left out.
func stated(key designfile.Text) *analyze.Verdict {
	var v analyze.Verdict
	if v.UnmarshalText([]byte(key.Value)) != nil {
		return nil
	}
	return &v
}
