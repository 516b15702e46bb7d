package floogen

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cdg/cdg/internal/slice"
)

// plainPath searches from both ends anew, and stops where they meet.
func plainPath(source, target *node) (path []*node) {
	parents := [2]map[*node]*node{{source: nil}, {target: nil}}
	fringes := [2][]*node{{source}, {target}}
	for len(fringes[0]) > 0 && len(fringes[1]) > 0 {
		end := 0
		if len(fringes[0]) > len(fringes[1]) {
			end = 1
		}
		level := fringes[end]
		fringes[end] = nil
		for _, v := range level {
			for _, w := range [2][]*node{v.successors, v.predecessors}[end] {
				if _, seen := parents[end][w]; !seen {
					parents[end][w], fringes[end] = v, append(fringes[end], w)
				}
				if _, met := parents[1-end][w]; !met {
					continue
				}
				for u := w; u != nil; u = parents[0][u] {
					path = slices.Insert(path, 0, u)
				}
				for u := parents[1][w]; u != nil; u = parents[1][u] {
					path = append(path, u)
				}
				return path
			}
		}
	}
	return nil
}

func TestSearchBreaksTiesAsThePlainOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for graph := range 40 {
		nodes := slice.Make(25, func(i int) *node { return &node{serial: i} })
		for range 30 + 2*graph {
			from, to := nodes[random.IntN(len(nodes))], nodes[random.IntN(len(nodes))]
			from.successors, to.predecessors = append(from.successors, to), append(to.predecessors, from)
		}
		s := newSearch(nodes)
		for _, from := range nodes {
			for _, to := range nodes {
				if from != to && !slices.Equal(s.path(nil, from, to), plainPath(from, to)) {
					t.Fatalf("graph %d: another path from %d to %d", graph, from.serial, to.serial)
				}
			}
		}
	}
}
