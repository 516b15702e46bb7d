package experiment

import (
	"context"
	"io"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// Load builds the design of f under a name, with its plan. Every command does, so that no slip in a key goes unseen.
func Load(ctx context.Context, name string, f *designfile.File, stdin io.Reader) (*routing.Design, *Plan, error) {
	d, err := design.Build(ctx, f, stdin)
	if err != nil {
		return nil, nil, err
	}
	plan, err := Attach(ctx, name, f, d)
	return d, plan, err
}

// Attach is Load for a design that has been built. The plan's files become sources of d.
func Attach(ctx context.Context, name string, f *designfile.File, d *routing.Design) (*Plan, error) {
	oneSet := *d
	oneSet.Jobs = nil
	plan, err := New(ctx, f, &oneSet)
	if err != nil {
		return nil, err
	}
	d.Name, d.Sources = name, append(d.Sources, plan.Sources...)
	return plan, nil
}

// VerdictNotes tells the reader of a verdict that the simulator's keys, if f has any, did not narrow it.
func VerdictNotes(f *designfile.File) []string {
	keys := f.Sim
	keys.Arbiter = designfile.Ref{}
	every := "pattern, load and size"
	if f.Priority.Value != "" { // these bear on starvation
		keys.Injection, keys.Packet, keys.Trace = designfile.Text{}, designfile.Text{}, designfile.Ref{}
		every = "pattern and load"
	}
	given := keys.Given()
	if given == nil {
		return nil
	}
	return []string{"only the simulator reads " + text.Join(given, "and") + ": safe holds for every " + every}
}
