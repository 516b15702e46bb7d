package cdg

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// router is the exploration's state at one router.
type router struct {
	places []place
	index  map[Key]int32 // of the places; most routers have a handful, for which a map would cost more than the rest
	// holds is the moves of all its places, merged. It is made once the exploration is over.
	holds []mail

	inboxEnd, inboxSize int32
	injected            bool
}

type place struct {
	key                     Key
	was                     int32       // its index before they were sorted
	dests, fresh, delivered addrset.Set // fresh are those that have yet to be routed, and to join dests
	moves                   []mail      // in order of key
	rare                    *rarities
}

// rarities is what most places lack.
type rarities struct {
	misdelivered, stranded addrset.Set
	branches               []branch
}

func (p *place) rarely() *rarities {
	if p.rare == nil {
		p.rare = &rarities{}
	}
	return p.rare
}

func (r *router) find(key Key) (i int32, added bool) {
	const handful = 24
	if r.index == nil {
		for i := range r.places {
			if r.places[i].key == key {
				return int32(i), false
			}
		}
		if len(r.places) == handful {
			r.index = make(map[Key]int32, 4*handful)
			for i := range r.places {
				r.index[r.places[i].key] = int32(i)
			}
		}
	} else if i, ok := r.index[key]; ok {
		return i, false
	}
	i = int32(len(r.places))
	if r.index != nil {
		r.index[key] = i
	}
	r.places = append(r.places, place{key: key})
	return i, true
}

func (a Key) compare(b Key) int {
	if a.Channel != b.Channel {
		return int(a.Channel - b.Channel)
	}
	return cmp.Or(cmp.Compare(a.State, b.State), int(a.Source-b.Source))
}

// worker is one goroutine's tools.
type worker struct {
	*explorer
	id    int32
	calc  *addrset.Calc
	split *addrset.Splitter
	eval  *routing.Evaluator

	pending                       []int32 // places of the present router with fresh destinations
	decided, outbox               []mail
	newStates, newMoves, newWords int64
}

// traffic is the addresses that e sends to.
func (w *worker) traffic(e routing.Endpoint) (dests addrset.Set, err error) {
	if w.design.Traffic.To == nil {
		return w.calc.Minus(w.everyone, w.net.OwnedBy(e)), nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the traffic fails for source %s: it panicked: %v", w.net.EndpointName(e), cause)
		}
	}()
	return w.design.Traffic.To(e), nil
}

// begin finds what source e injects.
func (w *worker) begin(e routing.Endpoint) (source, error) {
	dests, err := w.traffic(e)
	if err != nil {
		return source{}, err
	}
	s := source{pairs: w.calc.Count(dests)}
	if dests.Empty() {
		return s, nil
	}
	w.split.Begin(dests)
	for more := true; more; more = w.split.Next() {
		states, err := w.eval.StartsOfPart(e, w.split)
		if err != nil {
			return s, err
		}
		for _, state := range states {
			s.starts = append(s.starts, start{state: int32(state), dests: w.split.Current()})
		}
	}
	slices.SortStableFunc(s.starts, func(a, b start) int { return cmp.Compare(a.state, b.state) })
	merged := s.starts[:0]
	s.unstarted = dests
	for _, next := range s.starts {
		s.unstarted = w.calc.Minus(s.unstarted, next.dests)
		if last := len(merged) - 1; last >= 0 && merged[last].state == next.state {
			merged[last].dests = w.calc.Or(merged[last].dests, next.dests)
		} else {
			merged = append(merged, next)
		}
	}
	s.starts = merged
	return s, nil
}

func (w *worker) inject(v routing.Node) error {
	for _, e := range w.net.EndpointsAt(v) {
		s, err := w.begin(e)
		if err != nil {
			return err
		}
		key := Key{routing.NoChannel, 0, routing.NoEndpoint}
		if w.detail.source || w.detail.sourceAtStart {
			key.Source = e
		}
		if r := &w.routers[v]; r.places == nil && len(s.starts) > 1 {
			r.places = make([]place, 0, len(s.starts)+1) // one more, for the state that packets commonly end in
		}
		for i := range s.starts {
			key.State = s.starts[i].state
			s.starts[i].place = w.place(v, key)
			w.arrive(v, s.starts[i].place, s.starts[i].dests)
		}
		w.sources[e] = s
		w.newStates += int64(len(s.starts))
		if err := w.charge(); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) place(v routing.Node, key Key) int32 {
	i, added := w.routers[v].find(w.detail.placeKey(key))
	if added {
		w.newStates++
	}
	return i
}

func (w *worker) receive(v routing.Node, inbox []mail) {
	for _, m := range inbox {
		w.arrive(v, w.place(v, m.Key), m.dests)
	}
}

func (w *worker) grow(set *addrset.Set, more addrset.Set) {
	w.newWords -= int64(addrset.Words(*set))
	*set = w.calc.Or(*set, more)
	w.newWords += int64(addrset.Words(*set))
}

func (w *worker) arrive(v routing.Node, i int32, dests addrset.Set) {
	p := &w.routers[v].places[i]
	fresh := w.calc.Minus(dests, p.dests)
	if fresh.Empty() {
		return
	}
	if p.fresh.Empty() {
		w.pending = append(w.pending, i)
	}
	p.fresh = w.calc.Or(p.fresh, fresh)
}

// decide routes the fresh destinations at v, and mails them on.
func (w *worker) decide(ctx context.Context, v routing.Node) error {
	pending := w.pending
	w.pending = w.pending[:0]
	for _, i := range pending {
		p := &w.routers[v].places[i]
		w.grow(&p.dests, p.fresh)
		if err := w.route(ctx, v, p); err != nil {
			return err
		}
		if p.moves == nil {
			p.moves = make([]mail, 0, len(w.decided))
		}
		for _, m := range w.decided {
			known := len(p.moves)
			if p.moves = w.merge(p.moves, m); len(p.moves) > known {
				w.chargeMove(m)
			}
		}
		if need := len(w.outbox) + len(w.decided); need > cap(w.outbox) {
			// Append grows a large list by quarters, and the copies cost more than the routing.
			w.outbox = append(make([]mail, 0, 2*need), w.outbox...)
		}
		w.outbox = append(w.outbox, w.decided...)
	}
	return w.charge()
}

func (w *worker) merge(list []mail, m mail) []mail {
	if len(list) == 0 || list[len(list)-1].compare(m.Key) < 0 {
		return append(list, m)
	}
	i, found := slices.BinarySearchFunc(list, m.Key, func(a mail, key Key) int { return a.compare(key) })
	if !found {
		return slices.Insert(list, i, m)
	}
	list[i].dests = w.calc.Or(list[i].dests, m.dests)
	return list
}

// route runs the routing for the fresh destinations of p, and leaves their moves in w.decided.
func (w *worker) route(ctx context.Context, v routing.Node, p *place) error {
	key := p.key
	at := routing.Position{At: v, In: key.Channel, State: int(key.State), Source: max(0, key.Source)}
	carried := routing.NoEndpoint
	if w.detail.source {
		carried = key.Source
	}
	var unrouted bool
	sets := w.eval
	w.decided = w.decided[:0]
	w.split.Begin(p.fresh)
	for runs := 1; runs == 1 || w.split.Next(); runs++ {
		hops, err := sets.HopsOfPart(at, w.split)
		if more := w.detail.covering(w.eval.Reads(), key); more != w.detail {
			return needsDetail{more}
		}
		if err == nil && runs%4096 == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		part := w.split.Current()
		unrouted = unrouted || len(hops) == 0
		for _, h := range hops {
			var b *branch
			if w.detail.branches {
				b = p.branch(h.Branch)
			} else if h.Branch != 0 {
				more := w.detail
				more.branches = true
				return needsDetail{more}
			}
			if h.Link == routing.NoLink {
				w.leave(v, p, b, h, part)
				continue
			}
			m := mail{Key{w.net.Channel(h.Link, h.VC), int32(h.State), carried}, part}
			if w.decided = w.merge(w.decided, m); b != nil {
				b.moves = w.merge(b.moves, m)
			}
		}
	}
	if unrouted {
		// After Any, a part that one run offers nothing may get a hop from another.
		routed := w.calc.Or(p.delivered, p.rarely().misdelivered)
		for _, m := range w.decided {
			routed = w.calc.Or(routed, m.dests)
		}
		p.rare.stranded = w.calc.Or(p.rare.stranded, w.calc.Minus(p.fresh, routed))
	}
	p.fresh = addrset.Set{}
	return nil
}

// leave records that dests may take h out of the network, on the branch b if that is not nil.
func (w *worker) leave(v routing.Node, p *place, b *branch, h routing.Hop, dests addrset.Set) {
	delivered := dests
	if h.Host == routing.Dropped {
		delivered, p.rarely().stranded = addrset.Set{}, w.calc.Or(p.rarely().stranded, dests)
	} else if !h.Due {
		takers := w.net.EndpointsAt(v)
		if h.Host != routing.NoEndpoint {
			takers = []routing.Endpoint{h.Host}
		}
		delivered = w.calc.And(dests, w.net.OwnedBy(takers...))
		if !delivered.Equal(dests) {
			p.rarely().misdelivered = w.calc.Or(p.rarely().misdelivered, w.calc.Minus(dests, delivered))
		}
	}
	if p.delivered = w.calc.Or(p.delivered, delivered); b != nil {
		b.delivered, b.leaving = w.calc.Or(b.delivered, delivered), w.calc.Or(b.leaving, dests)
	}
}

// covering is d, raised to tell apart whatever the routing read at a place with the given key.
func (d detail) covering(reads routing.Reads, key Key) detail {
	d.in = d.in || reads.In
	if reads.Source && key.Source == routing.NoEndpoint {
		// Many routings read the source only at injection, so try that first.
		d.source, d.sourceAtStart = d.sourceAtStart, true
	}
	return d
}
