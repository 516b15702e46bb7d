package design

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/ethernet"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// This file reads the topology and the routing, each by its format, and puts their parts together.

// input offers a reader the file at path. A builder that makes only a piece of a design keeps nothing.
func (b *builder) input(path string, as format.Role) *format.Input {
	k := cmp.Or(b.kept, new(kept))
	return &format.Input{
		Path: path, As: as, Keys: b.f, Stdin: b.stdin, Once: k.files.get, Kept: k.made.get,
		Disk: cmp.Or(b.f.Disk, new(files.Disk)),
	}
}

func (b *builder) read(ctx context.Context, f format.Format, in *format.Input) (*format.Parts, error) {
	if f.Name == builtInSpec && in.As == format.Routing && b.f.Topology.Parts != nil && isNearestExit(in.Path) {
		return b.readNearestExit(ctx, in)
	}
	if spec := in.Path; f.Name == builtInSpec && b.isDumpedBGP(in) {
		in.Path = b.f.Topology.Value
		return ethernet.ReadBGP(ctx, in, spec)
	}
	p, err := f.Read(ctx, in)
	b.sources = ordered.Add(b.sources, in.Sources...)
	return p, err
}

func (b *builder) readFile(path string, limit int64) ([]byte, error) {
	b.sources = append(b.sources, path)
	return b.input(path, 0).ReadFile(path, limit)
}

// add takes from p all but its routing and its traffic. A file that is read in two roles says each thing once.
func (b *builder) add(p *format.Parts) {
	d, flow := b.d, &b.d.Flow
	d.Network = p.Network
	flow.Switching = cmp.Or(p.Flow.Switching, flow.Switching)
	// Where two files differ, the one that leaves a packet fewer ways out holds.
	flow.Wait, flow.Reuse = max(p.Flow.Wait, flow.Wait), max(p.Flow.Reuse, flow.Reuse)
	flow.Priority = cmp.Or(p.Flow.Priority, flow.Priority)
	flow.Bubble = p.Flow.Bubble || flow.Bubble
	d.AddRemarks("", &p.Design)
	b.open = append(b.open, p.Unstated...)
}

func (b *builder) topology(ctx context.Context) (err error) {
	t := b.f.Topology
	switch f := formatOf(t.Ref); {
	case !t.Given(), IsInfiniBand(b.f.Routing):
		return nil
	case t.ByElements():
		b.d.Network, err = byElements(b.f)
		return err
	case t.Parts != nil:
		err = b.joined(ctx)
	case t.InPlace():
		b.d.Network, b.ownVCs, err = inPlace(b.f)
	case f.Name == infiniBand:
		b.d, err = b.readSubnet(ctx)
	case f.Is(format.Topology):
		err = b.readTopology(ctx, f)
	default:
		err = fmt.Errorf("topology %s is not a spec, a graph file or an InfiniBand dump; "+
			"a table or a path list goes under routing", t.Value)
	}
	if err != nil {
		return b.f.At(t.Line, err)
	}
	if b.facts == nil || b.f.Endpoints != nil { // a subnet's hosts keep their numbers, and the traffic chooses
		b.d.Network, err = withEndpoints(b.f, b.d.Network)
	}
	return err
}

func (b *builder) readTopology(ctx context.Context, f format.Format) error {
	in := b.input(b.f.Topology.Value, format.Topology)
	in.Class, in.VNet = b.f.Routing.Class, b.f.Routing.VNet
	p, err := b.read(ctx, f, in)
	if err != nil {
		return err
	}
	b.add(p)
	b.capacity = p.Capacity
	if f.ByClass {
		b.d.Traffic = p.Traffic
	}
	switch {
	case len(p.FixedVCs) == 0:
	case b.f.VCs.Value != 0:
		b.d.Notes = append(b.d.Notes, "the vcs setting replaces the numbers of VCs in the "+f.Name)
	default:
		b.ownVCs = map[routing.Link]designfile.Link{}
		for _, l := range p.FixedVCs {
			b.ownVCs[l] = designfile.Link{VCs: p.Network.VCs(l), Line: b.f.Topology.Line}
		}
	}
	return nil
}

func (b *builder) routing(ctx context.Context) (err error) {
	b.routes = formatOf(b.f.Routing)
	wired := b.d.Network
	if b.routes.Name == infiniBand {
		b.d, err = b.readSubnet(ctx)
	} else if err = b.addRoots(); err == nil {
		err = b.readRouting(ctx)
	}
	if err != nil {
		return b.f.At(b.f.Routing.Line, err)
	}
	return cmp.Or(b.checkVCs(), b.checkRaised(wired))
}

// routingInput asks for a routing on the network as it stands.
func (b *builder) routingInput(ref designfile.Ref) *format.Input {
	in := b.input(ref.Value, format.Routing)
	in.Module, in.Class, in.VNet, in.Content = ref.Module, ref.Class, ref.VNet, ref.Content
	in.Network, in.FixedVCs = b.d.Network, len(b.ownVCs) > 0
	if !in.FixedVCs { // or else the links have it already
		in.VCs = b.f.VCs.Value
	}
	return in
}

func (b *builder) readRouting(ctx context.Context) error {
	in := b.routingInput(b.f.Routing)
	if in.Network == nil && (b.f.Endpoints != nil || b.f.Chosen != nil) {
		// The routes give the routers, and are then read again for the endpoints at those.
		implied, err := b.read(ctx, b.routes, in)
		if err != nil {
			return err
		}
		if in.Network, err = withEndpoints(b.f, implied.Network); err != nil {
			return err
		}
	}
	p, err := b.readRoutes(ctx, b.routes, in)
	if err != nil {
		return err
	}
	b.add(p)
	if !isNearestExit(in.Path) {
		b.d.Notes = append(b.d.Notes, unusedParts(in)...)
	}
	b.routes.Adapts, b.cased = b.routes.Adapts || p.Adapts, p.Cased
	b.d.Name, b.d.Routing = cmp.Or(p.Name, b.d.Name), p.Routing
	if p.Traffic.To != nil || b.routes.ImpliesNetwork() {
		b.d.Traffic = p.Traffic
	}
	return nil
}

// checkVCs refuses a routing that needs more VCs than the file gives a link.
func (b *builder) checkVCs() error {
	net := b.d.Network
	short := func(l routing.Link, line, has int) error {
		const cause = "vcs gives link %s %d, and routing %s needs %d there"
		return b.f.At(line, fmt.Errorf(cause, net.LinkName(l), has, b.f.Routing.Value, net.VCs(l)))
	}
	for _, l := range slices.Sorted(maps.Keys(b.ownVCs)) {
		if entry := b.ownVCs[l]; net.VCs(l) != entry.VCs {
			return short(l, entry.Line, entry.VCs)
		}
	}
	for l := range routing.Link(net.Links()) {
		if _, own := b.ownVCs[l]; !own && b.f.VCs.Value != 0 && net.VCs(l) > b.f.VCs.Value {
			return short(l, b.f.VCs.Line, b.f.VCs.Value)
		}
	}
	return nil
}
