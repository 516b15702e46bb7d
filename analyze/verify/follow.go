package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// The most places for one destination, and the most hops in a row. They stop a
// routing whose header state grows without end.
const (
	mostPlaces = 1 << 23
	mostHops   = 1 << 19
)

// mostGraphs bounds the destinations that are followed at once. They are used one by one, so more would only wait.
const mostGraphs = 8

// place is somewhere that a packet can be.
type place struct {
	routing.Position
	choice            // all its hops
	branches []choice // the hops of each branch, if it is a multicast packet
	open     bool     // visit has not finished with it
	arrives  bool     // some way from here delivers it, on every branch
	fails    bool     // some way from here misdelivers it, or leads to where none delivers it
	stuck    int      // see proof.measure
}

// choice is some hops.
type choice struct {
	next                  []*place
	delivers, misdelivers bool // it may leave here for its owner; for another endpoint
}

func (c choice) leaves() bool { return c.delivers || c.misdelivers }

// needs lists the choices that the packet must all make.
func (p *place) needs() []choice {
	if p.branches == nil {
		return []choice{p.choice}
	}
	return p.branches
}

// byBranch groups hops by their branch, in ascending order.
func byBranch(hops []routing.Offer) [][]routing.Offer {
	groups := map[int][]routing.Offer{}
	for _, h := range hops {
		groups[h.Branch] = append(groups[h.Branch], h)
	}
	var list [][]routing.Offer
	for _, branch := range slices.Sorted(maps.Keys(groups)) {
		list = append(list, groups[branch])
	}
	return list
}

// graph is every place that packets for one destination can get to.
type graph struct {
	*checker
	ctx   context.Context
	steps *routing.Stepper
	// bySource keeps the packets of different sources apart. Without it they share
	// their places, which is right as long as the routing does not ask for the source.
	bySource bool
	index    index
	headers  map[routing.Header]int32 // numbers them from 1, which keeps the keys small
	places   []*place                 // each after those that it leads to, but for loops
	senders  []sender
	loop     *place // a place on a loop, if there is one
	cyclic   bool   // there is a loop, or a cycle of declared waits
	branches bool   // some packet has branches
	forks    bool   // two of them stay in the network

	visited    int
	placeStock stock[place]
	listStock  stock[*place]
	offers     []routing.Offer // a stack: those of each open place
}

type sender struct {
	routing.Position
	starts []*place
}

var errReadsSource = errors.New("the routing asks for the source")

func (k *checker) newGraph() *graph {
	return &graph{
		checker: k, ctx: k.ctx, steps: routing.NewStepper(k.design),
		index: index{channels: make([]placesIn, k.net.Channels())}, headers: map[routing.Header]int32{},
	}
}

// eachDestination follows every packet, on several cores. It shows use one destination's places at a time, in order.
func (k *checker) eachDestination(use func(*graph) error) error {
	graphs := make([]*graph, min(work.Cores(k.ctx), mostGraphs))
	for i := range graphs {
		graphs[i] = k.newGraph()
	}
	return work.InOrder(k.ctx, len(graphs), k.net.Addresses(), func(ctx context.Context, worker, dest int) error {
		g := graphs[worker]
		g.ctx = ctx
		err := g.build(routing.Address(dest), false)
		if errors.Is(err, errReadsSource) {
			err = g.build(routing.Address(dest), true)
		}
		return err
	}, func(worker, dest int) error {
		work.Report(k.ctx, "following packets", int64(dest), int64(k.net.Addresses()))
		return use(graphs[worker])
	})
}

func (g *graph) build(dest routing.Address, bySource bool) error {
	g.index.reset()
	clear(g.headers)
	g.placeStock.reset()
	g.listStock.reset()
	g.places, g.senders, g.offers, g.visited = g.places[:0], g.senders[:0], g.offers[:0], 0
	g.bySource, g.loop, g.cyclic, g.branches, g.forks = bySource, nil, false, false, false
	for source := range routing.Endpoint(g.net.Endpoints()) {
		if !g.design.Sends(source, dest) {
			continue
		}
		starts, err := g.steps.Starts(source, dest)
		if err != nil {
			return err
		}
		s := sender{g.net.Injected(source, dest, 0, routing.Header{}), g.listStock.take(len(starts))}
		for i, at := range starts {
			if s.starts[i], err = g.visit(at, 0); err != nil {
				return err
			}
		}
		g.senders = append(g.senders, s)
	}
	g.judge()
	return g.ctx.Err()
}

func (g *graph) key(at routing.Position) placeKey {
	key := placeKey{state: int32(at.State), source: routing.NoEndpoint}
	if g.bySource {
		key.source = at.Source
	}
	if at.Header == (routing.Header{}) {
		return key
	}
	if g.headers[at.Header] == 0 {
		g.headers[at.Header] = int32(len(g.headers) + 1)
	}
	key.header = g.headers[at.Header]
	return key
}

// visit gives the place of a packet. If that is new, it adds it and all that it leads to, depth first.
func (g *graph) visit(at routing.Position, depth int) (*place, error) {
	if at.In == routing.NoChannel { // no hop leads here, so it needs no key
		p := g.newPlace(at)
		return p, g.expand(p, depth)
	}
	key := g.key(at)
	if p := g.index.find(at.In, key); p != nil {
		g.cyclic = g.cyclic || p.open
		if p.open && at.Header.Bound == 0 {
			g.loop = p
		}
		return p, nil
	}
	p := g.newPlace(at)
	g.index.add(at.In, key, p)
	return p, g.expand(p, depth)
}

func (g *graph) newPlace(at routing.Position) *place {
	g.visited++
	p := &g.placeStock.take(1)[0]
	*p = place{Position: at, open: true}
	return p
}

// expand asks the routing about a new place, and visits where that leads.
func (g *graph) expand(p *place, depth int) error {
	if depth > mostHops || g.visited > mostPlaces {
		return fmt.Errorf("%s has too many header states to follow", g.packet(p.Position))
	}
	if g.visited%1024 == 0 && g.ctx.Err() != nil {
		return g.ctx.Err()
	}
	hops, err := g.steps.Step(p.Position)
	if err != nil {
		return err
	}
	if g.steps.Reads().Source && !g.bySource && p.In != routing.NoChannel {
		return errReadsSource
	}
	below := len(g.offers)
	g.offers = append(g.offers, hops...)
	hops = g.offers[below:]
	if p.choice, err = g.choose(p, hops, depth); err != nil {
		return err
	}
	if slices.ContainsFunc(hops, func(h routing.Offer) bool { return h.Branch != 0 }) {
		for _, some := range byBranch(hops) {
			branch, err := g.choose(p, some, depth)
			if err != nil {
				return err
			}
			p.branches = append(p.branches, branch)
		}
		g.branches, g.forks = true, g.forks || p.forks()
	}
	p.open = false
	g.places, g.offers = append(g.places, p), g.offers[:below]
	return nil
}

// choose visits the places that hops lead to.
func (g *graph) choose(at *place, hops []routing.Offer, depth int) (choice, error) {
	c := choice{next: g.listStock.take(len(hops))[:0]}
	for _, h := range hops {
		switch {
		case h.Link != routing.NoLink:
			next, err := g.visit(g.net.After(at.Position, h), depth+1)
			if err != nil {
				return c, err
			}
			c.next = append(c.next, next)
		case g.net.Delivers(h.Hop, at.At, at.Dest):
			c.delivers = true
		default:
			c.misdelivers = true
		}
	}
	return c, nil
}

// settle applies update to every place until it changes nothing. Without a loop, one pass does it.
func (g *graph) settle(update func(*place) (changed bool)) {
	for again := true; again && g.ctx.Err() == nil; {
		again = false
		for _, p := range g.places {
			again = update(p) && g.cyclic || again
		}
	}
}

func raise(flag *bool, now bool) (changed bool) {
	changed = now && !*flag
	*flag = *flag || now
	return changed
}

// judge sets arrives and fails.
func (g *graph) judge() {
	g.settle(func(p *place) bool {
		if p.Header.Bound != 0 {
			return raise(&p.arrives, p.delivers || len(p.next) > 0)
		}
		// A declared wait is no way to arrive.
		leadsOn := func(n *place) bool { return n.arrives && n.Header.Bound == 0 }
		all := true
		for _, c := range p.needs() {
			all = all && (c.delivers || slices.ContainsFunc(c.next, leadsOn))
		}
		return raise(&p.arrives, all)
	})
	g.settle(func(p *place) bool {
		return raise(&p.fails, p.misdelivers || !p.arrives ||
			slices.ContainsFunc(p.next, func(n *place) bool { return n.fails }))
	})
}

// tally adds one destination to what is known of the design.
func (k *checker) tally(g *graph) {
	used := make([]bool, k.net.Channels())
	for _, p := range g.places {
		if p.In == routing.NoChannel {
			continue
		}
		if k.counted == nil && raise(&used[p.In], true) || k.counted != nil && k.isNew(p.Position) {
			k.destinations[p.In]++
		}
		for _, n := range p.next {
			if !slices.Contains(k.next[p.In], n.In) {
				k.next[p.In] = append(k.next[p.In], n.In)
			}
		}
	}
	if g.loop != nil && k.looping == "" {
		k.looping = k.packet(g.loop.Position)
	}
	k.branches, k.forks = k.branches || g.branches, k.forks || g.forks
	for _, s := range g.senders {
		k.pairs++
		if len(s.starts) == 0 || slices.ContainsFunc(s.starts, func(p *place) bool { return p.fails }) {
			if k.broken++; k.astray == "" {
				k.astray = k.packet(s.Position)
			}
		}
	}
}

// isNew reports whether a packet is the first message for its destination in its channel.
func (k *checker) isNew(at routing.Position) bool {
	_, to := at.Ends()
	counted := &k.counted[at.In]
	if at.Header.Bound != 0 || counted.Bit(int(to)) == 1 {
		return false
	}
	counted.SetBit(counted, int(to), 1)
	return true
}

// starts lists the ways in which the design may start a flow.
func (k *checker) starts(f Flow) ([]routing.Position, error) {
	source, isSource := k.endpoints[f.Source]
	dest, isDest := k.addresses[f.Dest]
	if !isSource || !isDest || !k.design.Sends(source, dest) {
		return nil, rejectf("the design sends nothing from %q to %q", f.Source, f.Dest)
	}
	return k.steps.Starts(source, dest)
}

// take makes a hop, which must be among the offers at a position.
func (k *checker) take(at routing.Position, offers []routing.Offer, hop Hop) (routing.Position, error) {
	c, ok := k.channels[hop.Channel]
	if !ok {
		return at, rejectf("there is no channel %q", hop.Channel)
	}
	for _, o := range offers {
		if o.Link != routing.NoLink && k.net.Channel(o.Link, o.VC) == c && newHop(k.net, k.net.After(at, o)) == hop {
			return k.net.After(at, o), nil
		}
	}
	return at, rejectf("%s is not offered %s with header state %d", k.packet(at), hop.Channel, hop.State)
}

// travel injects a packet, and lists its positions to the end of its trip.
func (k *checker) travel(t *Trip) ([]routing.Position, error) {
	starts, err := k.starts(t.Flow)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(starts, func(at routing.Position) bool { return newFlow(k.net, at) == t.Flow })
	if i < 0 {
		return nil, rejectf("a packet from %s to %s does not start in header state %d", t.Source, t.Dest, t.State)
	}
	trip := []routing.Position{starts[i]}
	for n, hop := range t.Hops {
		offers, err := k.steps.Step(trip[n])
		if err != nil {
			return nil, err
		}
		next, err := k.take(trip[n], offers, hop)
		if err != nil {
			return nil, err
		}
		trip = append(trip, next)
	}
	return trip, nil
}
