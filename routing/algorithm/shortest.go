package algorithm

import (
	"context"
	"slices"

	"github.com/cdg/cdg/internal/shortest"
	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

func shortestPaths() []builtin {
	return []builtin{
		{spec.Doc{Name: "minimal", Summary: "every hop on a shortest path, on any network"}, minimal},
		{spec.Doc{
			Name: "shortest", Summary: "one shortest path, by the lowest-numbered neighbour, on any network",
		}, shortestPlan},
		{spec.Doc{
			Name: "lightest", Summary: "the paths of least weight, and of those the lightest first links, as in gem5",
		}, lightest},
	}
}

// anyLink gives each link out of the router in a run of its own, and NoLink in
// one more run, which delivers the packet if it has arrived.
func anyLink(p *routing.Packet) routing.Link {
	out := p.Network().Out(p.At())
	if i := p.Any(len(out) + 1); i < len(out) {
		return out[i]
	}
	if p.Arrived() {
		p.Deliver()
	}
	return routing.NoLink
}

func minimal(ctx context.Context, r request) (plan, error) {
	if r.net.IntactGrid() {
		return plan{route: func(p *routing.Packet) { nearerOnGrid(p, onAnyVC) }}, nil
	}
	nearer, err := shortest.Nearer(ctx, r.net)
	return plan{route: Along(nearer)}, err
}

func lightest(ctx context.Context, r request) (plan, error) {
	sets, err := shortest.Lightest(ctx, r.net)
	return plan{route: Along(sets)}, err
}

// Along offers each link that has the destination in its set, and delivers a packet that has arrived.
func Along(sets []routing.Destinations) func(*routing.Packet) {
	return func(p *routing.Packet) {
		if l := anyLink(p); leads(p, sets, l) {
			onAnyVC(p, l)
		}
	}
}

func shortestPlan(ctx context.Context, r request) (plan, error) {
	n, shortens := r.net, leadsOnGrid
	if n.IntactGrid() && n.Grid().Kind == routing.HyperX {
		return plan{route: lowestOnHyperX}, nil
	}
	if !n.IntactGrid() {
		nearer, err := shortest.Nearer(ctx, n)
		if err != nil {
			return plan{}, err
		}
		shortens = func(p *routing.Packet, l routing.Link) bool { return leads(p, nearer, l) }
	}
	byNeighbour := func(a, b routing.Link) int { return int(n.To(a) - n.To(b)) }
	out := make([][]routing.Link, n.Nodes())
	for v := range out {
		if out[v] = n.Out(routing.Node(v)); !slices.IsSortedFunc(out[v], byNeighbour) {
			out[v] = slices.SortedStableFunc(slices.Values(out[v]), byNeighbour)
		}
	}
	return plan{route: func(p *routing.Packet) {
		for _, l := range out[p.At()] {
			if shortens(p, l) {
				onAnyVC(p, l)
				return
			}
		}
		if p.Arrived() {
			p.Deliver()
		}
	}}, nil
}

// lowestOnHyperX finds the lowest-numbered neighbour on a shortest path without a look at each: down
// the highest dimension in which the way is down, or else up the lowest.
func lowestOnHyperX(p *routing.Packet) {
	up := -1
	for dim := dimensions(p) - 1; dim >= 0; dim-- {
		switch p.Toward(dim) {
		case -1:
			onAnyVC(p, step(p, dim, -1))
			return
		case 1:
			up = dim
		}
	}
	if up < 0 {
		p.Deliver()
		return
	}
	onAnyVC(p, step(p, up, 1))
}

// leadsOnGrid reports whether l shortens the way on an intact mesh or torus.
func leadsOnGrid(p *routing.Packet, l routing.Link) bool {
	dim, sign := p.Network().Heading(l)
	w := wayAlong(p, dim)
	return sign > 0 && w.up || sign < 0 && w.down
}

// leads reports whether l leads towards the destination, given for each link those that it does.
func leads(p *routing.Packet, sets []routing.Destinations, l routing.Link) bool {
	return l != routing.NoLink && !sets[l].Empty() && p.DestIn(sets[l])
}
