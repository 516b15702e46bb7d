package shortest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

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
	weights := make([]float64, n.Links())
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
	into := make([][]reached, 2*n.Nodes())
	for _, l := range links {
		to := arrivalAt(n, n.To(l))
		into[to] = append(into[to], reached{int32(n.From(l)), weights[l]})
	}
	// A job has the addresses of one word, so no two write the same.
	words := (n.Addresses() + 63) / 64
	bitmaps := make([]uint64, n.Links()*words)
	err := work.For(ctx, words, func(_, word int) error {
		var taken []routing.Link
		for a, last := 64*word, routing.NoNode; a < min(64*word+64, n.Addresses()) && ctx.Err() == nil; a++ {
			if to := n.Router(n.Owner(routing.Address(a))); to != last {
				taken, last = by.lightestTo(n, links, weights, weighTo(arrivalAt(n, to), into)), to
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

// reached is a vertex, and the weight of a way from it.
type reached struct {
	vertex int32
	weight float64
}

// weighTo gives the weight of the lightest path from each vertex to root, by Dijkstra's algorithm. It runs once for
// each router, so it keeps to slices: a library's graph of maps takes over ten times as long.
func weighTo(root int32, into [][]reached) []float64 {
	left := slices.Repeat([]float64{math.Inf(1)}, len(into))
	left[root] = 0
	// The queue is sorted. It holds a fringe, and most that join it go near its end.
	for queue := []reached{{root, 0}}; len(queue) > 0; {
		next := queue[0]
		queue = queue[1:]
		if next.weight > left[next.vertex] {
			continue
		}
		for _, edge := range into[next.vertex] {
			if weight := next.weight + edge.weight; weight < left[edge.vertex] {
				left[edge.vertex] = weight
				at := sort.Search(len(queue), func(i int) bool { return queue[i].weight > weight })
				queue = slices.Insert(queue, at, reached{edge.vertex, weight})
			}
		}
	}
	return left
}

// lightestTo picks from links, which are lightest first, those that lead to where no weight is left.
func (by ByWeight) lightestTo(n *routing.Network, links []routing.Link, weights, left []float64) []routing.Link {
	var taken []routing.Link
	first := make([]float64, n.Nodes())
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
