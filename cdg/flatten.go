package cdg

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// flatten numbers what the routers found, in the order of their keys.
func (x *explorer) flatten(ctx context.Context) (*States, error) {
	g := &States{
		Design: x.design, Net: x.net, Space: x.net.Space(),
		ByIn: x.detail.byIn(), BySource: x.detail.sourceAtStart, Branches: x.detail.branches,
		firstHold: make([]HoldID, x.net.Channels()+1),
	}
	for _, w := range x.workers {
		w.outbox = nil
	}
	err := work.For(ctx, len(x.routers), func(worker, v int) error {
		r := &x.routers[v]
		r.holds = x.workers[worker].holdsOf(r)
		for _, m := range r.holds {
			g.firstHold[m.Channel+1]++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	first, err := x.allocate(g)
	if err != nil {
		return nil, err
	}
	// A hold has its heads at another router, so all places are numbered before any hold.
	err = work.For(ctx, len(x.routers), func(_, v int) error {
		x.flattenPlaces(g, routing.Node(v), first)
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = work.For(ctx, len(x.routers), func(worker, v int) error {
		x.workers[worker].flattenMoves(g, routing.Node(v), first)
		return nil
	})
	g.Forks = slices.ContainsFunc(g.splits, func(s split) bool { return !s.forking.Empty() })
	return g, err
}

// holdsOf merges the moves of the places of a router. Only those lead into the channels that leave it.
func (w *worker) holdsOf(r *router) []mail {
	if len(r.places) == 1 {
		return r.places[0].moves
	}
	all := w.decided[:0]
	for i := range r.places {
		all = append(all, r.places[i].moves...)
	}
	slices.SortFunc(all, func(a, b mail) int { return a.compare(b.Key) })
	merged := all[:0]
	for _, m := range all {
		merged = w.merge(merged, m)
	}
	w.decided = all
	return slices.Clone(merged)
}

// firsts has where the places and the moves of each router start, and the starts of each source.
type firsts struct {
	place []PlaceID
	move  []MoveID
	start []StartID
}

// allocate gives g its slices, once firstHold has the count of each channel.
func (x *explorer) allocate(g *States) (firsts, error) {
	first := firsts{
		make([]PlaceID, len(x.routers)+1), make([]MoveID, len(x.routers)+1), make([]StartID, len(x.sources)+1),
	}
	for v := range x.routers {
		places := x.routers[v].places
		first.place[v+1], first.move[v+1] = first.place[v]+PlaceID(len(places)), first.move[v]
		for i := range places {
			first.move[v+1] += MoveID(len(places[i].moves))
		}
	}
	for c := range x.net.Channels() {
		g.firstHold[c+1] += g.firstHold[c]
	}
	for e, s := range x.sources {
		first.start[e+1] = first.start[e] + StartID(len(s.starts))
		g.Pairs += int64(s.pairs)
		if !s.unstarted.Empty() {
			g.Unstarted = append(g.Unstarted, Start{routing.Endpoint(e), -1, s.unstarted})
		}
	}
	places, holds, starts := first.place[len(x.routers)], g.firstHold[x.net.Channels()], first.start[len(x.sources)]
	if int(places)+int(holds)+int(starts) > maxStates {
		return first, errTooManyStates()
	}
	g.Places, g.Holds, g.Starts = make([]Place, places), make([]Hold, holds), make([]Start, starts)
	g.Moves, g.firstMove = make([]Move, first.move[len(x.routers)]), make([]MoveID, places+1)
	g.indexBackward()
	if g.Branches {
		g.splits = make([]split, places)
	}
	return first, nil
}

// flattenPlaces sorts the places of v, and enters them and the starts there.
func (x *explorer) flattenPlaces(g *States, v routing.Node, first firsts) {
	places, moves := x.routers[v].places, first.move[v]
	for i := range places {
		places[i].was = int32(i)
	}
	slices.SortFunc(places, func(a, b place) int { return a.key.compare(b.key) })
	var room [8]PlaceID
	ids := append(room[:0], make([]PlaceID, len(places))...)
	for rank := range places {
		p, id := &places[rank], first.place[v]+PlaceID(rank)
		g.Places[id] = Place{At: v, Key: p.key, Dests: p.dests, Delivered: p.delivered}
		if p.rare != nil {
			g.Places[id].Misdelivered, g.Places[id].Stranded = p.rare.misdelivered, p.rare.stranded
		}
		moves += MoveID(len(p.moves))
		ids[p.was], g.firstMove[id+1] = id, moves
	}
	for _, e := range x.net.EndpointsAt(v) {
		for i, s := range x.sources[e].starts {
			g.Starts[int(first.start[e])+i] = Start{e, ids[s.place], s.dests}
		}
	}
}

// flattenMoves enters the holds of the channels that leave v, and the moves into them.
func (w *worker) flattenMoves(g *States, v routing.Node, first firsts) {
	r := &w.routers[v]
	next, channel := HoldID(0), routing.NoChannel
	for _, m := range r.holds {
		if next++; m.Channel != channel {
			next, channel = g.firstHold[m.Channel], m.Channel
		}
		l, _ := w.net.LinkOf(channel)
		place, end := first.place[w.net.To(l)], first.place[w.net.To(l)+1]
		if key := w.detail.placeKey(m.Key); end-place > 1 {
			there := g.Places[place:end]
			place += PlaceID(sort.Search(len(there), func(i int) bool { return there[i].compare(key) >= 0 }))
		}
		g.Holds[next] = Hold{m.Key, place, m.dests}
	}
	for i := range r.places {
		p, from := &r.places[i], first.place[v]+PlaceID(i)
		for k, m := range p.moves {
			g.MovesFrom(from)[k] = g.move(from, m)
		}
		if g.Branches {
			g.splits[from] = g.newSplit(w.calc, from, p.rarely().branches)
		}
	}
	*r = router{}
}

func (g *States) move(from PlaceID, m mail) Move {
	h := g.findHold(m.Key)
	return Move{from, g.Holds[h].Place, m.Channel, h, m.dests}
}

func (g *States) findHold(key Key) HoldID {
	first, end := g.HoldsOf(key.Channel)
	i, _ := slices.BinarySearchFunc(g.Holds[first:end], key, func(h Hold, key Key) int { return h.compare(key) })
	return first + HoldID(i)
}

// FindPlace looks up the place with the given router and key.
func (g *States) FindPlace(at routing.Node, key Key) (PlaceID, bool) {
	i, found := slices.BinarySearchFunc(g.Places, key, func(p Place, key Key) int {
		return cmp.Or(int(p.At-at), p.compare(key))
	})
	return PlaceID(i), found
}
