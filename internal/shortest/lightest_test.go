package shortest

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
)

func TestWeightsAgreeWithGonum(t *testing.T) {
	const vertices = 30
	random := rand.New(rand.NewPCG(1, 1))
	for graph := range 50 {
		backwards, into := simple.NewWeightedDirectedGraph(0, math.Inf(1)), make([][]reached, vertices)
		for range 40 + 2*graph {
			from, to, weight := random.Int64N(vertices), random.Int64N(vertices), float64(1+random.IntN(1+graph))
			if from != to && !backwards.HasEdgeFromTo(to, from) {
				backwards.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(to), T: simple.Node(from), W: weight})
				into[to] = append(into[to], reached{int32(from), weight})
			}
		}
		tree := path.DijkstraFrom(simple.Node(0), backwards)
		for v, got := range weighTo(0, into)[1:] {
			if want := tree.WeightTo(int64(v + 1)); got != want {
				t.Fatalf("graph %d: from %d the weight is %v, want %v", graph, v+1, got, want)
			}
		}
	}
}
