package design

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// The file of a tool describes routers as well as routes. This file keeps what it
// says of those from being lost where it is only one of the files of a design.

// hardware is what the file of a tool says beside its routes.
type hardware struct {
	file     string
	flow     routing.FlowControl
	defaults *designfile.File
}

// hardwareOf reads the files of tools that f names in any role: its topology first, and then its routing.
func (b *builder) hardwareOf(ctx context.Context, f *designfile.File) (all []hardware, _ error) {
	for _, ref := range f.Refs() {
		isRead := func(h hardware) bool { return f.Disk.Same(h.file, ref.Value) }
		if formatOf(*ref).Tool == "" || ref == &f.TransitionFrom || slices.ContainsFunc(all, isRead) {
			continue
		}
		key := fmt.Sprintf("%q %q %q", ref.Value, f.Switching.Value, text.Each(f.Set, designfile.Setting.String))
		h, err := b.kept.hardware.get(key, func() (hardware, error) { return readHardware(ctx, f, *ref) })
		if err != nil {
			return nil, f.At(ref.Line, err)
		}
		all = append(all, h)
	}
	return all, nil
}

func readHardware(ctx context.Context, f *designfile.File, ref designfile.Ref) (hardware, error) {
	whole, first := readAlone(ctx, f, ref, format.Design)
	wired, second := readAlone(ctx, f, ref, format.Topology)
	if err := cmp.Or(first, second); err != nil {
		return hardware{}, err
	}
	return hardware{ref.Value, wired.Flow, cmp.Or(whole.Defaults, new(designfile.File))}, nil
}

func (h hardware) classes() string { return declarations(h.defaults)["classes"] }

// differs names the first thing that h and other disagree on, or is empty.
func (h hardware) differs(other hardware) string {
	ours, theirs := h.flow.WithoutArbitration(), other.flow.WithoutArbitration()
	switch {
	case ours != theirs:
		return "flow control"
	case h.classes() != other.classes():
		return "classes"
	case h.defaults.VCs.Value != other.defaults.VCs.Value:
		return "VCs"
	case h.defaults.Sim.Buffer.Value != other.defaults.Sim.Buffer.Value:
		return "buffers"
	}
	return ""
}

// oneHardware refuses a design file whose topology and routing are files of tools that disagree.
// Where one of them is itself the design, its keys are those of the whole.
func (b *builder) oneHardware(ctx context.Context) error {
	f := b.f
	top, routes := f.Topology.Ref, f.Routing
	areTools := formatOf(top).Tool != "" && formatOf(routes).Tool != ""
	if !areTools || f.Path == top.Value || f.Disk.Same(top.Value, routes.Value) {
		return nil
	}
	all, err := b.hardwareOf(ctx, f)
	if err != nil {
		return err
	}
	if what := all[0].differs(all[1]); what != "" {
		return f.At(routes.Line, fmt.Errorf("%s and %s differ in their %s; make them agree, or name one for both keys",
			top.Value, routes.Value, what))
	}
	return nil
}

// keepHardware gives the old end of a change the keys that its tool's file stands for, so that those of the
// new end do not replace them. If the file was named itself and agrees with that of the new end, flags hold for both.
func (b *builder) keepHardware(ctx context.Context) error {
	old, now := b.old, b.f
	own, isDesignFile := *old, old.Path != now.Path
	if !isDesignFile {
		own = designfile.File{Disk: old.Disk, Routing: old.Routing, Switching: now.Switching}
	}
	before, err := b.hardwareOf(ctx, &own)
	if before == nil {
		return err
	}
	after, err := b.hardwareOf(ctx, now)
	switch {
	case err != nil:
		return err
	case after != nil && after[0].classes() != before[0].classes():
		return errOtherHardware("classes")
	case after != nil && !isDesignFile && after[0].differs(before[0]) == "":
		return nil
	}
	flow := before[0].flow
	old.Wait.Value = cmp.Or(old.Wait.Value, flow.Wait.String())
	old.Reuse.Value = cmp.Or(old.Reuse.Value, flow.Reuse.String())
	if own.Switching.Value == "" {
		old.Switching.Value = flow.Switching.String()
	}
	if !isDesignFile {
		old.VCs = designfile.Number{}
	}
	if !isDesignFile && after != nil {
		old.Topology.Ref = old.Routing
	}
	return nil
}
