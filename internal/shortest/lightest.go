package shortest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// Lightest gives, for each link of n, the addresses for which it starts a path of least weight
// over working links, and is as light as any link out of its router that does.
func Lightest(ctx context.Context, n *routing.Network) ([]routing.Destinations, error) {
	return ByWeight{}.Sets(ctx, n)
}

// ByWeight is Lightest with a choice of links. The zero value changes nothing.
type ByWeight struct {
	// Barred, if set, names links to leave out.
	Barred func(routing.Link) bool
	// AnyFirst keeps every link that starts a lightest path, and not only the lightest of them.
	AnyFirst bool
}

// Sets gives the addresses for each link of n.
func (by ByWeight) Sets(ctx context.Context, n *routing.Network) ([]routing.Destinations, error) {
	if err := Fits(n.Links(), n.Addresses()); err != nil {
		return nil, err
	}
	backwards, weights := simple.NewWeightedDirectedGraph(0, math.Inf(1)), make([]float64, n.Links())
	for v := range routing.Node(n.Nodes()) {
		backwards.AddNode(simple.Node(v))
		if !n.Forwards(v) {
			backwards.AddNode(simple.Node(arrivalAt(n, v)))
		}
	}
	var links []routing.Link
	for l := range routing.Link(n.Links()) {
		weights[l] = float64(n.Weight(l))
		if weights[l] == routing.Unusable {
			return nil, fmt.Errorf("the weight of link %s is not a whole number from 1 to %d; scale the weights",
				n.LinkName(l), routing.MaxWeight)
		}
		if !n.Failed(l) && !n.Inner(l) && (by.Barred == nil || !by.Barred(l)) {
			links = append(links, l)
		}
	}
	slices.SortStableFunc(links, func(a, b routing.Link) int { return cmp.Compare(weights[a], weights[b]) })
	for _, l := range slices.Backward(links) { // of parallel links the lightest is set last
		backwards.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(arrivalAt(n, n.To(l))), T: simple.Node(n.From(l)),
			W: weights[l]})
	}
	// A job has the addresses of one word, so no two write the same.
	words := (n.Addresses() + 63) / 64
	bitmaps := make([]uint64, n.Links()*words)
	err := work.For(ctx, words, func(_, word int) error {
		var taken []routing.Link
		for a, last := 64*word, routing.NoNode; a < min(64*word+64, n.Addresses()) && ctx.Err() == nil; a++ {
			if to := n.Router(n.Owner(routing.Address(a))); to != last {
				tree := path.DijkstraFrom(simple.Node(arrivalAt(n, to)), backwards)
				taken, last = by.lightestTo(n, links, weights, tree), to
			}
			for _, l := range taken {
				bitmaps[int(l)*words+word] |= 1 << (a % 64)
			}
		}
		return ctx.Err()
	})
	sets := make([]routing.Destinations, n.Links())
	for l := range sets {
		sets[l] = n.Space().FromBitmap(bitmaps[l*words:][:words])
	}
	return sets, err
}

// lightestTo picks from links, which are lightest first, those that lead to the root of a tree.
func (by ByWeight) lightestTo(n *routing.Network, links []routing.Link, weights []float64,
	tree path.Shortest) (taken []routing.Link) {
	left, first := make([]float64, 2*n.Nodes()), make([]float64, n.Nodes())
	for v := range left {
		left[v] = tree.WeightTo(int64(v))
	}
	for _, l := range links {
		from, rest := n.From(l), left[arrivalAt(n, n.To(l))]
		if left[arrivalAt(n, from)] == 0 {
			continue // it has arrived
		}
		onPath := !math.IsInf(rest, 1) && rest+weights[l] == left[from]
		if onPath && (by.AnyFirst || cmp.Or(first[from], weights[l]) == weights[l]) {
			taken, first[from] = append(taken, l), weights[l]
		}
	}
	return taken
}
