package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing/format"
)

// This file is about designs that come from another tool's file, whose keys the key set replaces.

// Tool names the tool, such as BookSim, whose file gives f its routes, or is empty.
func Tool(f *designfile.File) string { return formatOf(f.RoutingInForce()).Tool }

// TopologyTool is [Tool] for the file that gives f its network.
func TopologyTool(f *designfile.File) string { return formatOf(f.Topology.Ref).Tool }

// ListsRoutes reports whether f gives its routes one by one, from end to end.
func ListsRoutes(f *designfile.File) bool { return formatOf(f.RoutingInForce()).WholeRoutes }

// Remedies lists the changes of that tool's own keys that are worth a check.
func Remedies(ctx context.Context, f *designfile.File) ([]format.Remedy, error) {
	p, err := toolParts(ctx, f)
	if err != nil {
		return nil, err
	}
	return p.Remedies, nil
}

// toolParts reads the tool's file as a whole design.
func toolParts(ctx context.Context, f *designfile.File) (*format.Parts, error) {
	return readAlone(ctx, f, f.RoutingInForce(), format.Design)
}

// readAlone reads the file of a tool under only those keys of f that change what it says.
func readAlone(ctx context.Context, f *designfile.File, ref designfile.Ref, as format.Role) (*format.Parts, error) {
	reader := builder{f: &designfile.File{Disk: f.Disk, Set: f.Set, Switching: f.Switching}}
	return formatOf(ref).Read(ctx, reader.input(ref.Value, as))
}

// WithSettings is a copy of f with more entries under set. The keys that f took from the tool's file follow them.
func WithSettings(ctx context.Context, f *designfile.File, set []designfile.Setting) (*designfile.File, error) {
	changed := *f
	replaced := func(old designfile.Setting) bool {
		return slices.ContainsFunc(set, func(s designfile.Setting) bool { return s.Key == old.Key })
	}
	changed.Set = append(slices.DeleteFunc(slices.Clone(f.Set), replaced), set...)
	before, first := toolParts(ctx, f)
	after, second := toolParts(ctx, &changed)
	if err := cmp.Or(first, second); err != nil {
		return nil, err
	}
	was, is := before.Defaults, after.Defaults
	follow(&changed.VCs, was.VCs, is.VCs)
	follow(&changed.Reuse, was.Reuse, is.Reuse)
	follow(&changed.Sim.Buffer, was.Sim.Buffer, is.Sim.Buffer)
	if f.Implied == nil || !reflect.DeepEqual(f.Classes, f.Implied) {
		return &changed, nil
	}
	changed.Classes, changed.Implied = nil, nil
	return &changed, implyClasses(&changed)
}

func follow[T comparable](key *T, was, is T) {
	if *key == was {
		*key = is
	}
}

// overrides refuses an entry of set that nothing would read, and notes the others.
func (b *builder) overrides(context.Context) error {
	f := b.f
	if len(f.Set) == 0 {
		return nil
	}
	tool := cmp.Or(Tool(f), TopologyTool(f))
	if tool == "" {
		return f.At(f.Set[0].Line,
			errors.New("set cannot apply: it is for the keys of a file of BookSim, gem5, floogen or Noxim"))
	}
	const note = "set replaces what the file of %s says: %s"
	b.d.Notes = append(b.d.Notes, fmt.Sprintf(note, tool, text.Join(text.Each(f.Set, designfile.Setting.String), "and")))
	return nil
}
