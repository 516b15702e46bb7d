package vcs

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/cdg/cdg/internal/digraph"
	"github.com/cdg/cdg/routing"
)

type edge struct{ from, to routing.Channel }

func edgesOf(g *digraph.Graph[routing.Channel]) (edges []edge) {
	for c := range routing.Channel(g.Len()) {
		for _, to := range g.Out(c) {
			edges = append(edges, edge{c, to})
		}
	}
	return edges
}

// order is a graph that grows and stays acyclic, by the algorithm of Pearce and
// Kelly. Its invariant: every edge leads to a higher place.
type order struct {
	place       []int32
	out, in     [][]routing.Channel
	seen        []int
	round, work int
	ahead, back []routing.Channel
	places      []int32
}

func newOrder(place []int32) *order {
	n := len(place)
	return &order{place: slices.Clone(place), out: make([][]routing.Channel, n), in: make([][]routing.Channel, n), seen: make([]int, n)}
}

// add adds e, unless that closes a cycle or takes more than effort steps to rule out.
func (o *order) add(e edge, effort int) bool {
	if e.from == e.to {
		return false
	}
	if low, high := o.place[e.to], o.place[e.from]; low < high {
		o.round++
		var ok bool
		if o.ahead, ok = o.between(o.ahead[:0], o.out, e.to, e.from, low, high, effort); !ok {
			return false
		}
		if o.back, ok = o.between(o.back[:0], o.in, e.from, e.to, low, high, effort); !ok {
			return false
		}
		byPlace := func(a, b routing.Channel) int { return int(o.place[a] - o.place[b]) }
		slices.SortFunc(o.ahead, byPlace)
		slices.SortFunc(o.back, byPlace)
		o.back, o.places = append(o.back, o.ahead...), o.places[:0]
		for _, c := range o.back {
			o.places = append(o.places, o.place[c])
		}
		slices.Sort(o.places)
		for i, c := range o.back {
			o.place[c] = o.places[i]
		}
	}
	o.out[e.from], o.in[e.to] = append(o.out[e.from], e.to), append(o.in[e.to], e.from)
	return true
}

// between lists what start reaches by places from low to high. It fails if that includes stop.
func (o *order) between(found []routing.Channel, next [][]routing.Channel, start, stop routing.Channel, low, high int32, effort int) ([]routing.Channel, bool) {
	found = append(found, start)
	for i := 0; i < len(found); i++ {
		for _, c := range next[found[i]] {
			o.work++
			if effort--; c == stop || effort < 0 {
				return found, false
			}
			if low < o.place[c] && o.place[c] < high && o.seen[c] != o.round {
				o.seen[c], found = o.round, append(found, c)
			}
		}
	}
	return found, true
}

// undo removes e, the edge added last.
func (o *order) undo(e edge) {
	o.out[e.from], o.in[e.to] = o.out[e.from][:len(o.out[e.from])-1], o.in[e.to][:len(o.in[e.to])-1]
}

// sift places n vertices so that much of the weight of the edges leads forward:
// from a random start, each in turn moves to where it does best.
func sift(n int, edges []edge, weight []float64, random *rand.Rand) []int32 {
	const sweeps = 4
	type pull struct {
		other routing.Channel
		gain  float64 // of coming after it
	}
	pulls := make([][]pull, n)
	for i, e := range edges {
		if weight[i] > 0 {
			pulls[e.from], pulls[e.to] = append(pulls[e.from], pull{e.to, -weight[i]}), append(pulls[e.to], pull{e.from, weight[i]})
		}
	}
	at, sorted := make([]float64, n), make([]int32, n)
	for v := range at {
		at[v], sorted[v] = random.Float64(), int32(v)
	}
	for range sweeps {
		for v, list := range pulls {
			slices.SortFunc(list, func(a, b pull) int { return cmp.Compare(at[a.other], at[b.other]) })
			gain, best, gap := 0.0, 0.0, 0
			for i, p := range list {
				if gain += p.gain; gain > best {
					best, gap = gain, i+1
				}
			}
			low, high := 0.0, 1.0
			if gap > 0 {
				low = at[list[gap-1].other]
			}
			if gap < len(list) {
				high = at[list[gap].other]
			}
			at[v] = low + float64((high-low)*random.Float64()) // unfused, to round alike on every machine
		}
	}
	slices.SortStableFunc(sorted, func(a, b int32) int { return cmp.Compare(at[a], at[b]) })
	place := make([]int32, n)
	for i, v := range sorted {
		place[v] = int32(i)
	}
	return place
}
