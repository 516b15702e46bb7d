package measure

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/routing"
)

const none int32 = -1

// walk is the routes to one destination, as an acyclic graph in which a link leads from a stop to at most one other.
type walk struct {
	g      *cdg.States
	lookup *lookup // of g, or nil
	dest   int
	roots  []int32 // by source
	stops  []stop  // each after all that it leads to
	legs   []leg
	cost   []int64 // from each place to delivery; if it is not nil, only the cheapest routes are walked

	ofPlace []int32 // the stops of a single place
	ofSet   map[string]int32
	visited []cdg.PlaceID
	offers  []offer // a stack
}

// stop is the places that a packet may be in after the same links.
type stop struct {
	firstLeg, endLeg  int32
	delivers          bool
	routes, flow      float64
	shortest, longest int32
}

type leg struct {
	link routing.Link
	to   int32
}

type offer struct {
	link  routing.Link
	place cdg.PlaceID
	stop  int32
}

func newWalk(g *cdg.States) *walk {
	ofPlace := slices.Repeat([]int32{none}, len(g.Places))
	return &walk{g: g, roots: make([]int32, g.Net.Endpoints()), ofPlace: ofPlace, ofSet: map[string]int32{}}
}

func (w *walk) legsOf(s stop) []leg { return w.legs[s.firstLeg:s.endLeg] }

// follow builds the walk for dest, and adds its pairs to f.
func (w *walk) follow(dest int, f *Figures) {
	for _, p := range w.visited {
		w.ofPlace[p] = none
	}
	clear(w.ofSet)
	w.dest, w.stops, w.legs, w.visited = dest, w.stops[:0], w.legs[:0], w.visited[:0]
	if w.cost != nil {
		w.findCosts()
	}
	starts := w.g.Starts
	for source := range routing.Endpoint(len(w.roots)) {
		for w.offers = w.offers[:0]; len(starts) > 0 && starts[0].Source == source; starts = starts[1:] {
			if w.g.Space.Has(starts[0].Dests, dest) {
				w.offers = append(w.offers, offer{place: starts[0].Place})
			}
		}
		if w.cost != nil {
			least := never
			for _, o := range w.offers {
				least = min(least, w.cost[o.place])
			}
			w.offers = slices.DeleteFunc(w.offers, func(o offer) bool { return w.cost[o.place] > least })
		}
		if len(w.offers) == 0 {
			w.roots[source] = none
			continue
		}
		w.roots[source] = w.stopOf(0, len(w.offers))
		if s := &w.stops[w.roots[source]]; s.routes > 0 {
			s.flow++
			f.merge(Figures{Pairs: 1, Routes: s.routes, FewestRoutes: s.routes, MostRoutes: s.routes,
				MeanHops: float64(s.shortest), Diameter: int(s.shortest), Longest: int(s.longest)})
		}
	}
	for _, s := range slices.Backward(w.stops) {
		ways := len(w.legsOf(s))
		if s.delivers {
			ways++
		}
		for _, leg := range w.legsOf(s) {
			if !w.g.Net.Inner(leg.link) {
				f.Load[leg.link] += s.flow / float64(ways)
			}
			w.stops[leg.to].flow += s.flow / float64(ways)
		}
	}
}

func (w *walk) findCosts() {
	g := w.g
	delivers := func(p int32) bool { return g.Space.Has(g.Places[p].Delivered, w.dest) }
	cheapest(w.cost, delivers, func(p int32, before func(int32, int64)) {
		for _, h := range g.HoldsAt(cdg.PlaceID(p)) {
			for _, id := range g.MovesInto(h) {
				if m := &g.Moves[id]; g.Space.Has(m.Dests, w.dest) {
					l, _ := g.Net.LinkOf(m.Channel)
					before(int32(m.From), costOf(g.Net, l))
				}
			}
		}
	})
}

// stopOf gives the stop of the places in offers[first:end].
func (w *walk) stopOf(first, end int) int32 {
	if end-first == 1 {
		p := w.offers[first].place
		if w.ofPlace[p] == none {
			w.ofPlace[p], w.visited = w.build(first, end), append(w.visited, p)
		}
		return w.ofPlace[p]
	}
	key := make([]byte, 0, 64)
	for _, o := range w.offers[first:end] {
		key = binary.LittleEndian.AppendUint32(key, uint32(o.place))
	}
	i, known := w.ofSet[string(key)]
	if !known {
		i = w.build(first, end)
		w.ofSet[string(key)] = i
	}
	return i
}

func (w *walk) build(first, end int) int32 {
	s, base := stop{shortest: math.MaxInt32}, len(w.offers)
	for i := first; i < end; i++ {
		p := w.offers[i].place
		s.delivers = s.delivers || w.has(p, 0, &w.g.Places[p].Delivered)
		moves := w.g.MovesFrom(p)
		for k := range moves {
			if m := &moves[k]; w.has(p, 1+k, &m.Dests) {
				l, _ := w.g.Net.LinkOf(m.Channel)
				if w.cost == nil || w.cost[m.To] == w.cost[p]-costOf(w.g.Net, l) {
					w.offers = append(w.offers, offer{l, m.To, none})
				}
			}
		}
	}
	slices.SortFunc(w.offers[base:], func(a, b offer) int { return cmp.Or(int(a.link-b.link), int(a.place-b.place)) })
	w.offers = w.offers[:base+len(slices.Compact(w.offers[base:]))]
	for i, top := base, len(w.offers); i < top; {
		k := i + 1
		for k < top && w.offers[k].link == w.offers[i].link {
			k++
		}
		next := w.stopOf(i, k)
		w.offers[i].stop, i = next, k
	}
	if s.delivers {
		s.routes, s.shortest = 1, 0
	}
	s.firstLeg = int32(len(w.legs))
	for _, o := range w.offers[base:] {
		if o.stop == none {
			continue
		}
		w.legs = append(w.legs, leg{o.link, o.stop})
		hop := int32(costOf(w.g.Net, o.link) / hopCost)
		if next := w.stops[o.stop]; next.routes > 0 {
			s.routes = sum(s.routes, next.routes)
			s.shortest, s.longest = min(s.shortest, next.shortest+hop), max(s.longest, next.longest+hop)
		}
	}
	s.endLeg, w.offers = int32(len(w.legs)), w.offers[:base]
	w.stops = append(w.stops, s)
	return int32(len(w.stops) - 1)
}
