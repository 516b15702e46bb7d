package algorithm

import (
	"context"
	"slices"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// A packet on its first leg has one header state for each stop, but a router tells apart only a few groups of
// stops. So a state of the summary is the set of stops that a packet may still have, given its hops so far and
// the next one. This is the subset construction: each trip of the summary is the trip of any stop in its last set.

// bundle is stops that all take one hop from a router.
type bundle struct {
	stops routing.Destinations
	link  routing.Link
	class int
	next  []int // the states after the hop; 0 if one of the stops is there
}

// bundler numbers bundles from 1, as it finds them.
type bundler struct {
	net     *routing.Network
	calc    *addrset.Calc
	parts   [][]bundle // by router: all other stops, by their hop
	known   [][]int    // by router: the states there
	bundles []bundle
}

// summarize takes a leg that has one hop for each router and stop, in a network where each reaches each.
func (g leg) summarize(ctx context.Context, n *routing.Network, stops []routing.Address, direct bool) (
	*routing.Summary, error,
) {
	b := &bundler{net: n, calc: n.Space().Calc(), known: make([][]int, n.Nodes())}
	all := n.Destinations(stops...)
	if err := b.divide(ctx, g, all); err != nil {
		return nil, err
	}
	starts := make([][]int, n.Nodes())
	for v := range routing.Node(n.Nodes()) {
		if len(n.EndpointsAt(v)) > 0 {
			starts[v] = b.statesAt(v, all)
		}
		if direct || len(starts[v]) == 0 {
			starts[v] = append(starts[v], 0)
		}
	}
	for i := 0; i < len(b.bundles) && ctx.Err() == nil; i++ {
		to, stops := n.To(b.bundles[i].link), b.bundles[i].stops
		next := b.statesAt(to, stops)
		if b.calc.Meets(stops, n.OwnedBy(n.EndpointsAt(to)...)) {
			next = append(next, 0)
		}
		b.bundles[i].next = next
	}
	start := func(p *routing.Packet) {
		for _, state := range starts[p.At()] {
			p.Begin(state)
		}
	}
	route := func(p *routing.Packet) {
		if p.State() == 0 {
			g.second(p)
			return
		}
		own := &b.bundles[p.State()-1]
		for _, state := range own.next {
			goClass(p, own.link, own.class, 2*g.classes, state)
		}
	}
	return &routing.Summary{Routing: routing.Routing{Route: route, Start: start}, Restate: b.restate}, ctx.Err()
}

// divide finds the parts of each router.
func (b *bundler) divide(ctx context.Context, g leg, stops routing.Destinations) error {
	// In place of VCs a leg names classes, so its hops are read before anything checks them.
	var hops []routing.Hop
	ask := routing.Routing{Route: func(p *routing.Packet) { hops = p.Consult(hops[:0], g.toMany) }}
	eval, split := routing.NewEvaluator(&routing.Design{Network: b.net, Routing: ask}), addrset.NewSplitter(b.net.Space())
	b.parts = make([][]bundle, b.net.Nodes())
	for v := range routing.Node(b.net.Nodes()) {
		split.Begin(stops)
		for more := true; more; more = split.Next() {
			if _, err := eval.HopsOfPart(routing.Position{At: v, In: routing.NoChannel}, split); err != nil {
				return err
			}
			if hops[0].Link != routing.NoLink {
				b.addPart(v, bundle{stops: split.Current(), link: hops[0].Link, class: hops[0].VC})
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (b *bundler) addPart(v routing.Node, part bundle) {
	if i := slices.IndexFunc(b.parts[v], part.sameHop); i >= 0 {
		b.parts[v][i].stops = b.calc.Or(b.parts[v][i].stops, part.stops)
	} else {
		b.parts[v] = append(b.parts[v], part)
	}
}

func (a bundle) sameHop(b bundle) bool { return a.link == b.link && a.class == b.class }

// statesAt lists the bundles into which router v divides some stops.
func (b *bundler) statesAt(v routing.Node, stops routing.Destinations) (states []int) {
	for _, part := range b.parts[v] {
		if !b.calc.Meets(part.stops, stops) {
			continue
		}
		part.stops = b.calc.And(part.stops, stops)
		i := slices.IndexFunc(b.known[v], func(state int) bool { return b.bundles[state-1].stops.Equal(part.stops) })
		if i < 0 {
			b.bundles = append(b.bundles, part)
			i, b.known[v] = len(b.known[v]), append(b.known[v], len(b.bundles))
		}
		states = append(states, b.known[v][i])
	}
	return states
}

// restate gives a trip the stop where its first leg ends or, if that has not ended, the first that it may have.
func (b *bundler) restate(trip []routing.Position) {
	first := trip
	turn := slices.IndexFunc(trip, func(at routing.Position) bool { return at.State == 0 })
	if turn == 0 {
		return
	}
	if turn > 0 {
		first = trip[:turn]
	}
	stops := b.bundles[first[len(first)-1].State-1].stops
	if turn > 0 {
		stops = b.net.Space().Calc().And(stops, b.net.OwnedBy(b.net.EndpointsAt(trip[turn].At)...))
	}
	for i := range first {
		first[i].State = 1 + b.net.Space().First(stops)
	}
}
