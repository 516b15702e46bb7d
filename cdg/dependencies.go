package cdg

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cdg/cdg/internal/digraph"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

const maxDependencies = 1 << 27

// Dependencies is the channel dependency graph: an edge from each channel to
// every channel that a packet in it may be offered next.
func (g *States) Dependencies(ctx context.Context) (*digraph.Graph[routing.Channel], error) {
	channels := g.Net.Channels()
	size := max(1, min(1<<12, channels/(16*work.Workers())))
	var total atomic.Int64
	moving := g.moving()
	degrees, blocks := make([]int32, channels), make([][]routing.Channel, (channels+size-1)/size)
	scratch := make([][]routing.Channel, work.Workers())
	err := work.For(ctx, len(blocks), func(worker, block int) error {
		work.Report(ctx, "finding dependencies", int64(block), int64(len(blocks)))
		list := scratch[worker][:0]
		for c := block * size; c < min(channels, (block+1)*size); c++ {
			before := len(list)
			list = g.appendNext(list, routing.Channel(c), moving)
			degrees[c] = int32(len(list) - before)
		}
		blocks[block], scratch[worker] = slices.Clone(list), list
		if total.Add(int64(len(list))) > maxDependencies {
			return errTooManyDependencies()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return digraph.FromDegrees(degrees, slices.Concat(blocks...)), nil
}

// appendNext appends, in ascending order, the channels that c depends on.
func (g *States) appendNext(
	list []routing.Channel, c routing.Channel, moving map[PlaceID]addrset.Set,
) []routing.Channel {
	first := len(list)
	for h, end := g.HoldsOf(c); h < end; h++ {
		if dests, wide := moving[g.Holds[h].Place]; wide && !g.Space.Meets(g.Holds[h].Dests, dests) {
			continue
		}
		for _, m := range g.MovesFrom(g.Holds[h].Place) {
			i, known := len(list)-first, false
			if i > 0 && list[len(list)-1] >= m.Channel { // the moves of one place ascend
				i, known = slices.BinarySearch(list[first:], m.Channel)
			}
			if !known && g.Space.Meets(g.Holds[h].Dests, m.Dests) {
				list = slices.Insert(list, first+i, m.Channel)
			}
		}
	}
	return list
}

// moving gives the destinations that have a move, at each place with many. It spares a packet on its
// last hop a look at them all, which is cubic where all routers are joined.
func (g *States) moving() map[PlaceID]addrset.Set {
	const many = 64
	calc, sets := g.Space.Calc(), map[PlaceID]addrset.Set{}
	for p := range PlaceID(len(g.Places)) {
		if moves := g.MovesFrom(p); len(moves) > many {
			for _, m := range moves {
				sets[p] = calc.Or(sets[p], m.Dests)
			}
		}
	}
	return sets
}

func errTooManyDependencies() error {
	return fmt.Errorf("%w: it has more than the limit of %d dependencies; use a smaller network or fewer VCs",
		ErrTooLarge, maxDependencies)
}
