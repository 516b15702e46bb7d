package pathlist

import (
	"context"
	"slices"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// A tail is what is left of a route at some router. Packets with the same tail and destination go alike from
// there on, so they can share a header state. The summary numbers the tails from 0 for each router and
// destination, which lets all destinations share the same few states: just one, if the routes form a table.
type summary struct {
	*routes
	tails  [][][]rule // by router and state
	starts [][]rule   // by source
	first  []int32    // by route: the state that it starts in
}

// rule is what the packets for some destinations do.
type rule struct {
	out   routing.Channel // NoChannel to start or to leave
	state int32           // afterwards
	dests routing.Destinations
}

// tail is a step, and the state of the tail that follows it.
type tail struct {
	step
	next int32
}

// numbered is a tail and its own state.
type numbered struct {
	tail
	state int32
}

// launch is a state in which a source starts packets.
type launch struct {
	source routing.Endpoint
	state  int32
}

// gathered is the destinations of each key, and the keys in the order in which they came.
type gathered[K comparable] struct {
	keys  []K
	dests map[K]*addrset.Builder
}

func (g *gathered[K]) add(space addrset.Space, key K, dest routing.Address) {
	b := g.dests[key]
	if b == nil {
		b = new(space.Builder())
		g.keys, g.dests[key] = append(g.keys, key), b
	}
	b.Add(int(dest))
}

func (r *routes) summarize(ctx context.Context) (*routing.Summary, error) {
	n, space := r.net, r.net.Space()
	s := &summary{
		routes: r, tails: make([][][]rule, n.Nodes()), starts: make([][]rule, n.Endpoints()),
		first: make([]int32, len(r.listed)),
	}
	moves := gathered[numbered]{dests: map[numbered]*addrset.Builder{}}
	launches := gathered[launch]{dests: map[launch]*addrset.Builder{}}
	states, count := map[tail]int32{}, make([]int32, n.Nodes()) // for one destination; count is by router
	for dest, routes := range r.byDestination() {
		for _, i := range routes {
			state := int32(0)
			for _, step := range slices.Backward(r.stepsOf(i)) {
				t := tail{step, state}
				if known, seen := states[t]; seen {
					state = known
					continue
				}
				state, states[t] = count[t.at], count[t.at]
				count[t.at]++
				moves.add(space, numbered{t, state}, routing.Address(dest))
			}
			s.first[i] = state
			launches.add(space, launch{r.listed[i].source, state}, routing.Address(dest))
		}
		for t := range states {
			count[t.at] = 0
		}
		clear(states)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	for _, m := range moves.keys {
		if int(m.state) == len(s.tails[m.at]) {
			s.tails[m.at] = append(s.tails[m.at], nil)
		}
		s.tails[m.at][m.state] = append(s.tails[m.at][m.state], rule{m.out, m.next, moves.dests[m].Set()})
	}
	for _, l := range launches.keys {
		s.starts[l.source] = append(s.starts[l.source], rule{routing.NoChannel, l.state, launches.dests[l].Set()})
	}
	wholeFile := func(routing.Position) []routing.Line { return []routing.Line{{File: r.file}} } // a tail has many lines
	short := routing.Routing{Name: routingName, Route: s.route, Start: s.start, Origin: wholeFile}
	return &routing.Summary{Routing: short, Restate: s.restate, Countable: true}, nil
}

// byDestination lists the routes to each address.
func (r *routes) byDestination() [][]int32 {
	lists := make([][]int32, r.net.Addresses())
	for i, route := range r.listed {
		lists[route.dest] = append(lists[route.dest], int32(i))
	}
	return lists
}

func (s *summary) start(p *routing.Packet) {
	if !p.DestIn(s.to[p.Source()]) {
		p.Begin(unlisted)
		return
	}
	rules := s.starts[p.Source()]
	if r := rules[p.Any(len(rules))]; p.DestIn(r.dests) {
		p.Begin(int(r.state))
	}
}

func (s *summary) route(p *routing.Packet) {
	if p.State() == unlisted {
		return
	}
	rules := s.tails[p.At()][p.State()]
	if r := rules[p.Any(len(rules))]; p.DestIn(r.dests) {
		s.offer(p, r.out, int(r.state))
	}
}

// restate finds a listed route that starts in the trip's state. Two such have the same steps.
func (s *summary) restate(trip []routing.Position) {
	for _, i := range s.between(trip[0].Source, trip[0].Dest) {
		if int(s.first[i]) == trip[0].State {
			for hop := range trip {
				trip[hop].State = int(s.listed[i].state) + hop
			}
			return
		}
	}
}
