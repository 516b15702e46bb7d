// Package shortest finds, for each edge of a directed graph, the destinations to
// which it lies on a shortest path. The vertices stand for whatever a routing
// must tell apart: routers, routers in a phase, or links. One breadth-first
// search runs backwards from 64 destinations at a time, a bit for each.
package shortest

import (
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// MaxBits limits the number of edges times the number of addresses.
const MaxBits int64 = 1 << 33

// Edge is one step.
type Edge struct{ From, To int32 }

// Graph has vertices numbered from 0. Parallel edges and loops are allowed.
type Graph struct {
	Vertices int
	Edges    []Edge
	// Arrived appends the vertices at which a packet for a has arrived. It is
	// called from several goroutines.
	Arrived func(into []int32, a routing.Address) []int32
}

// Shortest gives, for each edge of g, the addresses for which it starts a
// shortest path from its first vertex to a vertex of arrival.
func Shortest(ctx context.Context, space addrset.Space, g Graph) ([]routing.Destinations, error) {
	if err := Fits(len(g.Edges), space.Size()); err != nil {
		return nil, err
	}
	into := incoming(g)
	batches := make([][]uint64, (space.Size()+63)/64) // by batch of addresses, then edge
	searches := make([]search, work.Workers())
	err := work.For(ctx, len(batches), func(worker, i int) error {
		batches[i] = searches[worker].run(g, into, 64*i, min(64, space.Size()-64*i))
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	sets := make([]routing.Destinations, len(g.Edges))
	bitmaps := make([][]uint64, work.Workers())
	err = work.For(ctx, len(sets), func(worker, slot int) error {
		bitmap := bitmaps[worker][:0]
		for _, batch := range batches {
			bitmap = append(bitmap, batch[slot])
		}
		bitmaps[worker], sets[into.edge[slot]] = bitmap, space.FromBitmap(bitmap)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sets, nil
}

// Fits refuses a search past MaxBits.
func Fits(edges, addresses int) error {
	if int64(edges)*int64(addresses) <= MaxBits {
		return nil
	}
	return fmt.Errorf("tables of shortest paths for %d hops and %d addresses are past the limit of %d entries; "+
		"use a smaller network, or a routing by coordinates", edges, addresses, MaxBits)
}

// Nearer gives, for each link of n, the addresses for which it starts a shortest path over working links.
func Nearer(ctx context.Context, n *routing.Network) ([]routing.Destinations, error) {
	if err := Fits(n.Links(), n.Addresses()); err != nil {
		return nil, err
	}
	edges := make([]Edge, n.Links())
	for l := range routing.Link(n.Links()) {
		// A failed link is left as a loop, which is on no shortest path.
		if !n.Failed(l) {
			edges[l] = Edge{From: int32(n.From(l)), To: arrivalAt(n, n.To(l))}
		}
	}
	return Shortest(ctx, n.Space(), Graph{
		Vertices: 2 * n.Nodes(), Edges: edges,
		Arrived: func(into []int32, a routing.Address) []int32 {
			v := n.Router(n.Owner(a))
			return append(into, int32(v), arrivalAt(n, v))
		},
	})
}

// arrivalAt is the vertex of a packet that has come to v by a link. At a terminal that is a second one, with no way on.
func arrivalAt(n *routing.Network, v routing.Node) int32 {
	if n.Forwards(v) {
		return int32(v)
	}
	return int32(n.Nodes()) + int32(v)
}

// reversed keeps the edges into vertex v in slots first[v] up to first[v+1].
type reversed struct{ first, from, edge []int32 }

func incoming(g Graph) reversed {
	r := reversed{make([]int32, g.Vertices+1), make([]int32, len(g.Edges)), make([]int32, len(g.Edges))}
	for _, e := range g.Edges {
		r.first[e.To+1]++
	}
	for v := range g.Vertices {
		r.first[v+1] += r.first[v]
	}
	next := slices.Clone(r.first)
	for i, e := range g.Edges {
		r.from[next[e.To]], r.edge[next[e.To]] = e.From, int32(i)
		next[e.To]++
	}
	return r
}

// search is the scratch space of one worker.
type search struct {
	seen, level, next []uint64
	frontier, found   []int32
}

// run gives a word for each slot. Invariant: in round d, level[v] holds the
// addresses at distance d from a frontier vertex v, and seen[u] those within d
// of u. So u->v is on a shortest path to exactly those in level[v] and not in seen[u].
func (s *search) run(g Graph, into reversed, first, count int) []uint64 {
	if s.seen == nil {
		s.seen, s.level, s.next = make([]uint64, g.Vertices), make([]uint64, g.Vertices), make([]uint64, g.Vertices)
	}
	clear(s.seen)
	for bit := range count {
		s.frontier = g.Arrived(s.frontier[:0], routing.Address(first+bit))
		for _, v := range s.frontier {
			s.reach(v, 1<<bit)
		}
	}
	on := make([]uint64, len(g.Edges))
	for len(s.found) > 0 {
		s.frontier, s.found = s.found, s.frontier[:0]
		for _, v := range s.frontier {
			s.level[v], s.next[v] = s.next[v], 0
			s.seen[v] |= s.level[v]
		}
		for _, v := range s.frontier {
			for slot := into.first[v]; slot < into.first[v+1]; slot++ {
				if fresh := s.level[v] &^ s.seen[into.from[slot]]; fresh != 0 {
					on[slot] |= fresh
					s.reach(into.from[slot], fresh)
				}
			}
		}
	}
	return on
}

func (s *search) reach(v int32, addresses uint64) {
	if s.next[v] == 0 {
		s.found = append(s.found, v)
	}
	s.next[v] |= addresses
}
