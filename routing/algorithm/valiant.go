package algorithm

import (
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/shortest"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

// maxDetourStates limits routers times intermediates, which the analysis must all visit where there is no summary.
const maxDetourStates = 1 << 26

func detours() []builtin {
	return []builtin{
		{spec.Doc{
			Name: "valiant",
			Summary: "by way of any other endpoint's router, each leg on its own VCs; " +
				"2 VCs, or 4 on a torus or dragonfly",
		}, func(ctx context.Context, r request) (plan, error) { return valiant(ctx, r.net, false) }},
		{spec.Doc{
			Name:    "ugal",
			Summary: "the source picks the direct route or a valiant one; VCs as for valiant",
		}, func(ctx context.Context, r request) (plan, error) { return valiant(ctx, r.net, true) }},
	}
}

// leg routes one half of a trip without header state. In place of VCs its hops name classes.
type leg struct {
	classes int
	// toOne is for a known destination, where questions cost nothing, and toMany for the rest.
	toOne, toMany func(*routing.Packet)
}

// valiant gives the second leg the classes above those of the first, so the whole
// is free of cycles if a leg is. The header state is 1 + an address at the
// intermediate router, and 0 from there on.
func valiant(ctx context.Context, n *routing.Network, direct bool) (plan, error) {
	var stops []routing.Address // the first address at each router
	taken := make([]bool, n.Nodes())
	for a := range routing.Address(n.Addresses()) {
		if v := n.Router(n.Owner(a)); !taken[v] {
			taken[v], stops = true, append(stops, a)
		}
	}
	healthy, err := mended(n)
	if err != nil {
		return plan{}, err
	}
	way, shaped := shapedLeg(healthy)
	start := byAnyStop(n, stops, direct)
	if shaped && !n.HasFailures() && !hasTerminals(n) {
		summary := func(ctx context.Context) (*routing.Summary, error) { return way.summarize(ctx, n, stops, direct) }
		return plan{route: way.twice, start: start, vcs: 2 * way.classes, shares: true, summary: summary}, nil
	}
	if int64(len(stops))*int64(n.Nodes()) > maxDetourStates {
		return plan{}, fmt.Errorf("%d routers times %d intermediates is past the limit of %d; use a smaller network",
			n.Nodes(), len(stops), maxDetourStates)
	}
	if !shaped {
		way, err = shortestLeg(ctx, n)
	} else if n.HasFailures() {
		var reaches []routing.Destinations
		reaches, err = wholeLegs(ctx, n, healthy, way, stops)
		start = aroundFailures(n, reaches, stops, direct)
	}
	return plan{route: way.twice, start: start, vcs: 2 * way.classes, shares: true}, err
}

func hasTerminals(n *routing.Network) bool {
	for v := range routing.Node(n.Nodes()) {
		if !n.Forwards(v) {
			return true
		}
	}
	return false
}

// byAnyStop is the start function for legs that lead wherever links do.
func byAnyStop(n *routing.Network, stops []routing.Address, direct bool) func(*routing.Packet) {
	// Going by a stop in the source's own strong component puts no destination out of reach.
	_, root := strongParts(n)
	within := make([][]routing.Address, n.Nodes())
	for _, a := range stops {
		part := root[n.Router(n.Owner(a))]
		within[part] = append(within[part], a)
	}
	return func(p *routing.Packet) {
		begun := false
		for _, a := range within[root[p.At()]] {
			if n.Router(n.Owner(a)) != p.At() {
				p.Begin(1 + int(a))
				begun = true
			}
		}
		if direct || !begun {
			p.Begin(0)
		}
	}
}

func (g leg) twice(p *routing.Packet) {
	var room [8]routing.Hop
	if p.State() == 0 {
		g.second(p)
		return
	}
	n, stop := p.Network(), routing.Address(p.State()-1)
	for _, h := range p.Consult(room[:0], g.toOne, routing.AsBoundFor(stop)) {
		switch {
		case h.Link == routing.NoLink || n.To(h.Link) != n.Router(n.Owner(stop)):
			goClass(p, h.Link, h.VC, 2*g.classes, p.State())
		case n.Forwards(n.To(h.Link)):
			goClass(p, h.Link, h.VC, 2*g.classes, 0)
		default: // a host sends nothing on, so the packet turns at its switch
			g.second(p)
		}
	}
}

func (g leg) second(p *routing.Packet) {
	var room [8]routing.Hop
	for _, h := range p.Consult(room[:0], g.toMany) {
		if h.Link == routing.NoLink {
			p.Deliver()
		} else {
			goClass(p, h.Link, g.classes+h.VC, 2*g.classes, 0)
		}
	}
}

// shapedLeg is the one route that a grid or a dragonfly has for each pair. Other networks have none.
func shapedLeg(n *routing.Network) (leg, bool) {
	if n.IntactGrid() {
		classes := ringClasses(n.Grid())
		route := func(p *routing.Packet) { p.Go(orderedHop(p, classes)) }
		return leg{classes, route, route}, true
	}
	route := dragonflyLeg(n)
	return leg{2, route, route}, route != nil
}

func shortestLeg(ctx context.Context, n *routing.Network) (leg, error) {
	nearer, err := shortest.Nearer(ctx, n)
	return leg{
		classes: 1,
		toOne: func(p *routing.Packet) {
			for _, l := range n.Out(p.At()) {
				if leads(p, nearer, l) {
					p.Go(l, 0)
				}
			}
		},
		toMany: func(p *routing.Packet) {
			if l := anyLink(p); leads(p, nearer, l) {
				p.Go(l, 0)
			}
		},
	}, err
}

// dragonflyLeg goes local, global, local, with the hop inside the destination's
// group in class 1. It is nil unless the network has groups and such a path for every pair.
func dragonflyLeg(n *routing.Network) func(*routing.Packet) {
	gates := groupGates(n)
	if gates == nil {
		return nil
	}
	routerOf := slice.Make(n.Addresses(), func(a routing.Address) routing.Node { return n.Router(n.Owner(a)) })
	groupOf := slice.Map(routerOf, func(v routing.Node) int32 { return int32(n.Group(v)) })
	return func(p *routing.Packet) {
		if group := routing.Lookup(p, groupOf); int(group) != n.Group(p.At()) {
			p.Go(gates[p.At()][group], 0)
		} else if to := routing.Lookup(p, routerOf); to != p.At() {
			p.Go(n.Between(p.At(), to), 1)
		} else {
			p.Deliver()
		}
	}
}

// groupGates gives, by router and other group, a link into that group, or else
// to a router of the same group that has one. It is nil if some link is lacking.
func groupGates(n *routing.Network) [][]routing.Link {
	groups, size := 0, map[int]int{}
	for v := range routing.Node(n.Nodes()) {
		groups = max(groups, n.Group(v)+1)
		size[n.Group(v)]++
	}
	if groups != len(size) || int64(groups)*int64(n.Nodes()) > maxDetourStates {
		return nil
	}
	gates := make([][]routing.Link, n.Nodes())
	for v := range routing.Node(n.Nodes()) {
		own, gate := n.Group(v), slices.Repeat([]routing.Link{routing.NoLink}, groups)
		peers := map[routing.Node]bool{v: true}
		for _, l := range n.Out(v) {
			if n.Group(n.To(l)) != own {
				gate[n.Group(n.To(l))] = l
				continue
			}
			peers[n.To(l)] = true
			for _, onward := range n.Out(n.To(l)) {
				if group := n.Group(n.To(onward)); group != own && gate[group] == routing.NoLink && n.To(l) != v {
					gate[group] = l
				}
			}
		}
		if len(peers) < size[own] || slices.Contains(slices.Concat(gate[:own], gate[own+1:]), routing.NoLink) {
			return nil
		}
		gates[v] = gate
	}
	return gates
}

// mended is n as it was before its failures, with VCs for the classes of any leg.
func mended(n *routing.Network) (*routing.Network, error) {
	if !n.HasFailures() {
		return n, nil
	}
	w := n.Wiring()
	w.Failed = nil
	for l := range w.Wires {
		w.Wires[l].Failed, w.Wires[l].VCs = false, 2
	}
	return routing.NewNetwork(w)
}

// aroundFailures is the start function for legs that the shape of the healthy network fixes. A source
// picks only among the routes that n has left whole, so a failure changes no other route and adds no dependency.
func aroundFailures(
	n *routing.Network, reaches []routing.Destinations, stops []routing.Address, direct bool,
) func(*routing.Packet) {
	return func(p *routing.Packet) {
		here, begun := reaches[p.At()], false
		for _, stop := range stops {
			v := n.Router(n.Owner(stop))
			if v != p.At() && n.Space().Has(here, int(stop)) && p.DestIn(reaches[v]) {
				p.Begin(1 + int(stop))
				begun = true
			}
		}
		if (direct || !begun) && p.DestIn(here) {
			p.Begin(0)
		}
	}
}

// wholeLegs gives for each router the addresses to which its leg crosses no failed link of n.
func wholeLegs(
	ctx context.Context, n, healthy *routing.Network, way leg, stops []routing.Address,
) ([]routing.Destinations, error) {
	eval := routing.NewEvaluator(&routing.Design{Network: healthy, Routing: routing.Routing{Route: way.toOne}})
	reached := make([][]bool, n.Nodes()) // by the router at the end of a leg, then that at its start
	for _, stop := range stops {
		// The legs to one stop make a tree, which is followed back from there along the links that work.
		end := n.Router(n.Owner(stop))
		reached[end] = make([]bool, n.Nodes())
		reached[end][end] = true
		feeders := make([][]routing.Node, n.Nodes())
		for v := range routing.Node(n.Nodes()) {
			hops, err := eval.Hops(routing.Position{At: v, In: routing.NoChannel, Dest: stop})
			if err != nil {
				return nil, err
			}
			if l := hops[0].Link; l != routing.NoLink && !n.Failed(l) {
				feeders[n.To(l)] = append(feeders[n.To(l)], v)
			}
		}
		for queue := feeders[end]; len(queue) > 0; queue = append(queue[1:], feeders[queue[0]]...) {
			reached[end][queue[0]] = true
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return slice.Make(n.Nodes(), func(v int) routing.Destinations {
		reaches := func(a routing.Address) bool { return reached[n.Router(n.Owner(a))][v] }
		return n.Destinations(slice.Where(n.Addresses(), reaches)...)
	}), nil
}
