package verify

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cdg/cdg/routing"
)

// The most places for one destination, and the most hops in a row. They stop a
// routing whose header state grows without end.
const (
	mostPlaces = 1 << 23
	mostHops   = 1 << 19
)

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
func byBranch(hops []routing.Hop) [][]routing.Hop {
	groups := map[int][]routing.Hop{}
	for _, h := range hops {
		groups[h.Branch] = append(groups[h.Branch], h)
	}
	var list [][]routing.Hop
	for _, branch := range slices.Sorted(maps.Keys(groups)) {
		list = append(list, groups[branch])
	}
	return list
}

// graph is every place that packets for one destination can get to.
type graph struct {
	*checker
	// bySource keeps the packets of different sources apart. Without it they share
	// their places, which is right as long as the routing does not ask for the source.
	bySource bool
	index    map[placeKey]*place
	places   []*place // each after those that it leads to, but for loops
	senders  []sender
	loop     *place // a place on a loop, if there is one
}

type placeKey struct {
	in     routing.Channel
	state  int32
	source routing.Endpoint
}

type sender struct {
	routing.Position
	starts []*place
}

var errReadsSource = errors.New("the routing asks for the source")

func (k *checker) newGraph() *graph { return &graph{checker: k, index: map[placeKey]*place{}} }

// eachDestination follows every packet, and shows use one destination's places at a time.
func (k *checker) eachDestination(use func(*graph) error) error {
	g := k.newGraph()
	for dest := range routing.Address(k.net.Addresses()) {
		g.bySource = false
		err := g.build(dest)
		if errors.Is(err, errReadsSource) {
			g.bySource = true
			err = g.build(dest)
		}
		if err != nil {
			return err
		}
		if err := use(g); err != nil {
			return err
		}
	}
	return k.ctx.Err()
}

func (g *graph) build(dest routing.Address) error {
	clear(g.index)
	g.places, g.senders, g.loop = g.places[:0], g.senders[:0], nil
	for source := range routing.Endpoint(g.net.Endpoints()) {
		if !g.design.Sends(source, dest) {
			continue
		}
		states, err := g.eval.Starts(source, dest)
		if err != nil {
			return err
		}
		s := sender{Position: routing.Position{At: g.net.Router(source), In: routing.NoChannel, Source: source, Dest: dest}}
		for _, s.State = range slices.Clone(states) {
			start, err := g.visit(s.Position, 0)
			if err != nil {
				return err
			}
			s.starts = append(s.starts, start)
		}
		g.senders = append(g.senders, s)
	}
	return g.ctx.Err()
}

// visit adds a place and all that it leads to, depth first.
func (g *graph) visit(at routing.Position, depth int) (*place, error) {
	key := placeKey{at.In, int32(at.State), routing.NoEndpoint}
	if g.bySource || at.In == routing.NoChannel {
		key.source = at.Source
	}
	if p := g.index[key]; p != nil {
		if p.open {
			g.loop = p
		}
		return p, nil
	}
	if depth > mostHops || len(g.index) > mostPlaces {
		return nil, fmt.Errorf("%s has too many header states to follow", g.packet(at))
	}
	if len(g.index)%1024 == 0 && g.ctx.Err() != nil {
		return nil, g.ctx.Err()
	}
	hops, err := g.eval.Hops(at)
	if err != nil {
		return nil, err
	}
	if key.source == routing.NoEndpoint && g.eval.Reads().Source {
		return nil, errReadsSource
	}
	p := &place{Position: at, open: true}
	g.index[key], hops = p, slices.Clone(hops)
	if p.choice, err = g.choose(at, hops, depth); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(hops, func(h routing.Hop) bool { return h.Branch != 0 }) {
		for _, some := range byBranch(hops) {
			branch, err := g.choose(at, some, depth)
			if err != nil {
				return nil, err
			}
			p.branches = append(p.branches, branch)
		}
		g.branches, g.forks = true, g.forks || p.forks()
	}
	p.open = false
	g.places = append(g.places, p)
	return p, nil
}

// choose visits the places that hops lead to.
func (g *graph) choose(at routing.Position, hops []routing.Hop, depth int) (choice, error) {
	c := choice{next: make([]*place, 0, len(hops))}
	for _, h := range hops {
		switch {
		case h.Link != routing.NoLink:
			next, err := g.visit(g.after(at, h), depth+1)
			if err != nil {
				return c, err
			}
			c.next = append(c.next, next)
		case g.net.Delivers(h, at.At, at.Dest):
			c.delivers = true
		default:
			c.misdelivers = true
		}
	}
	return c, nil
}

func (k *checker) after(at routing.Position, h routing.Hop) routing.Position {
	at.At, at.In, at.State = k.net.To(h.Link), k.net.Channel(h.Link, h.VC), h.State
	return at
}

// settle applies update to every place until it changes nothing. Without a loop, one pass does it.
func (g *graph) settle(update func(*place) (changed bool)) {
	for again := true; again && g.ctx.Err() == nil; {
		again = false
		for _, p := range g.places {
			again = update(p) && g.loop != nil || again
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
		all := true
		for _, c := range p.needs() {
			all = all && (c.delivers || slices.ContainsFunc(c.next, func(n *place) bool { return n.arrives }))
		}
		return raise(&p.arrives, all)
	})
	g.settle(func(p *place) bool {
		return raise(&p.fails, p.misdelivers || !p.arrives || slices.ContainsFunc(p.next, func(n *place) bool { return n.fails }))
	})
}

// tally adds one destination to what is known of the design.
func (k *checker) tally(g *graph) {
	used := make([]bool, k.net.Channels())
	for _, p := range g.places {
		if p.In == routing.NoChannel {
			continue
		}
		if raise(&used[p.In], true) {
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
	g.judge()
	for _, s := range g.senders {
		k.pairs++
		if len(s.starts) == 0 || slices.ContainsFunc(s.starts, func(p *place) bool { return p.fails }) {
			if k.broken++; k.astray == "" {
				k.astray = k.packet(s.Position)
			}
		}
	}
}

// origin gives a packet at its source, and the states that it may start in.
func (k *checker) origin(f Flow) (at routing.Position, starts []int, err error) {
	source, isSource := k.endpoints[f.Source]
	dest, isDest := k.addresses[f.Dest]
	if !isSource || !isDest || !k.design.Sends(source, dest) {
		return at, nil, rejectf("the design sends nothing from %q to %q", f.Source, f.Dest)
	}
	starts, err = k.eval.Starts(source, dest)
	return routing.Position{At: k.net.Router(source), In: routing.NoChannel, State: f.State, Source: source, Dest: dest}, starts, err
}

// step takes a hop, which the routing must offer.
func (k *checker) step(at routing.Position, hop Hop) (routing.Position, error) {
	c, ok := k.channels[hop.Channel]
	if !ok {
		return at, rejectf("there is no channel %q", hop.Channel)
	}
	hops, err := k.eval.Hops(at)
	if err != nil {
		return at, err
	}
	for _, h := range hops {
		if h.Link != routing.NoLink && k.net.Channel(h.Link, h.VC) == c && h.State == hop.State {
			return k.after(at, h), nil
		}
	}
	return at, rejectf("%s is not offered %s with header state %d", k.packet(at), hop.Channel, hop.State)
}

// travel injects a packet and takes it to the end of its trip.
func (k *checker) travel(t *Trip) (routing.Position, error) {
	at, starts, err := k.origin(t.Flow)
	if err == nil && !slices.Contains(starts, t.State) {
		err = rejectf("%s does not start in header state %d", k.packet(at), t.State)
	}
	for i := 0; i < len(t.Hops) && err == nil; i++ {
		at, err = k.step(at, t.Hops[i])
	}
	return at, err
}
