package design

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/internal/protocol"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// This file routes each class alone.

// classBuilder makes the design of each class alone, once for all that are routed alike.
type classBuilder struct {
	*builder
	built map[[2]classKey]*routing.Design // by the new routing and the old
}

type classKey struct {
	routing string
	vcs     int
}

// settleWidths gives each class of no stated width the VCs of the most demanding routing on its network.
// Left with the few that it needs, it would pass for a class that the routers keep off the others.
func (b *classBuilder) settleWidths(ctx context.Context, p protocol.Protocol, widths []int) error {
	routes := slice.Make(len(widths), func(i int) string { return narrow(*b.f, i, 0).Routing.Key() })
	needs, most := map[string]int{}, make([]int, len(p.Networks))
	for i := range b.f.Classes {
		differs := func(other string) bool { return other != routes[i] }
		if widths[i] != 0 || !slices.ContainsFunc(routes, differs) {
			return nil
		}
		if _, known := needs[routes[i]]; !known {
			own := b.alone(i, 0)
			if err := own.trafficSteps()[0](ctx); err != nil {
				return err
			}
			for l := range routing.Link(own.d.Network.Links()) {
				if _, fixed := own.ownVCs[l]; !fixed {
					needs[routes[i]] = max(needs[routes[i]], own.d.Network.VCs(l))
				}
			}
		}
		most[p.Classes[i].Network] = max(most[p.Classes[i].Network], needs[routes[i]])
	}
	for i, class := range p.Classes {
		if needs[routes[i]] < most[class.Network] {
			widths[i] = most[class.Network]
		}
	}
	return nil
}

// narrow is f with one class on so many VCs, and nothing else.
func narrow(f designfile.File, class, vcs int) designfile.File {
	f.Routing, f.VCs.Value = cmp.Or(f.Classes[class].Routing, f.Routing), vcs
	for _, ref := range []*designfile.Ref{&f.Routing, &f.Reroute} {
		if formatOf(*ref).ByClass || formatOf(f.Topology.Ref).ByClass {
			ref.Class, ref.VNet = f.Classes[class].Name.Value, f.Classes[class].Network.Value
		}
	}
	f.Protocol = designfile.Protocol{}
	f.Classes, f.Multicast, f.Resources = nil, designfile.Multicast{}, designfile.Resources{}
	if !formatOf(f.Routing).Takes("match") && !f.Partitions.Given() {
		f.Match = designfile.Text{}
	}
	return f
}

// silent is f with no limit on its traffic.
func silent(f designfile.File) designfile.File {
	f.Traffic, f.Partitions.Jobs = designfile.Traffic{}, slices.Clone(f.Partitions.Jobs)
	for i := range f.Partitions.Jobs {
		f.Partitions.Jobs[i].Traffic = designfile.Traffic{}
	}
	return f
}

// alone is the builder of one class on so many VCs.
// A reply may go where the traffic sends nothing, so forbid and changes must serve all pairs.
func (b *classBuilder) alone(class, vcs int) *builder {
	own := b.again(silent(narrow(*b.f, class, vcs)))
	if b.old != nil {
		own.old = new(silent(narrow(*b.old, class, vcs)))
	}
	return own
}

// route builds the design of own, a result of alone, and gives it the traffic of the file.
func (b *classBuilder) route(ctx context.Context, own *builder, class int) (*routing.Design, error) {
	vcs := own.f.VCs.Value
	if err := own.messages(ctx); err != nil && vcs != b.f.VCs.Value {
		return nil, fmt.Errorf("%w (this is about the VCs of class %s alone, which has %d)", err,
			b.f.Classes[class].Name.Value, vcs)
	} else if err != nil {
		return nil, err
	}
	sender := b.again(narrow(*b.f, class, vcs))
	if err := run(ctx, sender.trafficSteps()); err != nil {
		return nil, err
	}
	own.d.Traffic, b.machine, b.capacity = sender.d.Traffic, sender.machine, own.capacity
	b.answers = ordered.Add(b.answers, own.answers...)
	b.sources = ordered.Add(b.sources, slices.Concat(own.sources, sender.sources)...)
	b.adopt(own)
	return own.d, nil
}

func (b *classBuilder) design(ctx context.Context, i, vcs int) (d *routing.Design, err error) {
	own, class := b.alone(i, vcs), b.f.Classes[i]
	f := own.f
	key := [2]classKey{{f.Routing.Key(), vcs}, {cmp.Or(own.old, f).Routing.Key(), vcs}}
	if b.built[key] == nil {
		if b.built[key], err = b.route(ctx, own, i); err != nil {
			return nil, err
		}
	}
	d = b.built[key]
	switch _, most := d.Network.VCRange(); {
	case d.Flow.Switching != routing.Wormhole && !d.Flow.Switching.WholePackets():
		return nil, f.At(class.Line, fmt.Errorf("classes cannot apply under %v switching, which routing %s needs",
			d.Flow.Switching, f.Routing.Value))
	case class.VCs != nil && most > vcs:
		return nil, f.At(class.Line, fmt.Errorf("class %s lists %s, and its routing with the changes needs %d",
			class.Name.Value, text.Count(vcs, "VC"), most))
	}
	return d, nil
}
