package cdg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// The most that an exploration keeps.
const (
	maxStates   = 1 << 24 // starts, places and holds
	maxMoves    = 1 << 27
	maxSetWords = 1 << 30 // 8 GB, if no set were shared
)

// ErrTooLarge is wrapped by the error for a design past the limits.
var ErrTooLarge = errors.New("the design is too large to explore")

// detail is what places tell apart.
type detail struct {
	in, sourceAtStart, source bool
	branches                  bool // they keep the hops of each branch apart
}

func (d detail) byIn() bool { return d.in || d.sourceAtStart && !d.source }

// placeKey is the key of the place that a hold has its heads at.
func (d detail) placeKey(hold Key) Key {
	if !d.byIn() {
		hold.Channel = routing.NoChannel
	}
	return hold
}

// needsDetail ends an exploration whose routing has read something that its places leave out.
type needsDetail struct{ detail }

func (needsDetail) Error() string { return "more detail is needed" }

// Explore finds the reachable states of d.
func Explore(ctx context.Context, d *routing.Design) (*States, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	if d.Messages != nil {
		return exploreDeclared(ctx, d)
	}
	return explorePlain(ctx, d)
}

// explorePlain starts with the coarsest places, and starts again with finer ones the first
// time that the routing reads what they leave out. So no result ever comes from
// a run that saw a made-up incoming channel or source.
func explorePlain(ctx context.Context, d *routing.Design) (*States, error) {
	for more := (needsDetail{}); ; {
		x := newExplorer(d, more.detail)
		err := x.explore(ctx)
		if err == nil {
			return x.flatten(ctx)
		}
		if !errors.As(err, &more) {
			return nil, err
		}
	}
}

// explorer pushes sets of destinations through the channels in rounds. In a
// round, each router that has mail is one task, and touches only its own state.
type explorer struct {
	design               *routing.Design
	net                  *routing.Network
	detail               detail
	everyone             addrset.Set
	routers              []router
	workers              []*worker
	sources              []source
	sent                 []sent // by task of the present round
	states, moves, words atomic.Int64
}

// sent is where the mail of a task lies.
type sent struct{ worker, first, end int32 }

// source is what one endpoint injects.
type source struct {
	starts    []start
	unstarted addrset.Set
	pairs     int
}

type start struct {
	place int32 // among the places of its router
	state int32
	dests addrset.Set
}

// mail is destinations that are new to a move, on their way to its hold.
type mail struct {
	Key
	dests addrset.Set
}

func newExplorer(d *routing.Design, detail detail) *explorer {
	space := d.Network.Space()
	x := &explorer{
		design: d, net: d.Network, detail: detail, everyone: space.All(),
		routers: make([]router, d.Network.Nodes()), sources: make([]source, d.Network.Endpoints()),
	}
	for id := range int32(work.Workers()) {
		x.workers = append(x.workers, &worker{explorer: x, id: id, calc: space.Calc(),
			split: addrset.NewSplitter(space), eval: routing.NewEvaluator(d)})
	}
	return x
}

func (x *explorer) explore(ctx context.Context) error {
	if err := x.refuseTooManyStarts(ctx); err != nil {
		return err
	}
	// A wave of routers begins in each round, so that the mail of a huge network is never all under way.
	const wave = 1 << 16
	var active []routing.Node
	var inbox []mail
	for next := routing.Node(0); int(next) < len(x.routers) || len(active) > 0; {
		for end := min(next+wave, routing.Node(len(x.routers))); next < end; next++ {
			if r := &x.routers[next]; !r.injected && r.inboxSize == 0 {
				active = append(active, next)
			}
		}
		x.sent = slices.Grow(x.sent[:0], len(active))[:len(active)]
		err := work.For(ctx, len(active), func(id, task int) error {
			if task%1024 == 0 {
				work.Report(ctx, "exploring states", x.states.Load(), 0)
			}
			return x.workers[id].serve(ctx, task, active[task], inbox)
		})
		if err != nil {
			return err
		}
		active, inbox = x.post(active, inbox)
	}
	return nil
}

// serve is the task of router v in a round.
func (w *worker) serve(ctx context.Context, task int, v routing.Node, inbox []mail) error {
	r := &w.routers[v]
	if !r.injected {
		r.injected = true
		if err := w.inject(v); err != nil {
			return err
		}
	}
	w.receive(v, inbox[r.inboxEnd-r.inboxSize:r.inboxEnd])
	r.inboxEnd, r.inboxSize = 0, 0
	first := len(w.outbox)
	err := w.decide(ctx, v)
	w.sent[task] = sent{w.id, int32(first), int32(len(w.outbox))}
	return err
}

// post sorts the mail of a round by receiving router, and lists those in the place of the senders.
func (x *explorer) post(senders []routing.Node, inbox []mail) ([]routing.Node, []mail) {
	receivers := senders[:0]
	each := func(visit func(to routing.Node, m *mail)) {
		for _, s := range x.sent {
			sent := x.workers[s.worker].outbox[s.first:s.end]
			for i := range sent {
				l, _ := x.net.LinkOf(sent[i].Channel)
				visit(x.net.To(l), &sent[i])
			}
		}
	}
	each(func(to routing.Node, _ *mail) {
		if x.routers[to].inboxSize++; x.routers[to].inboxSize == 1 {
			receivers = append(receivers, to)
		}
	})
	var total int32
	for _, v := range receivers {
		x.routers[v].inboxEnd = total
		total += x.routers[v].inboxSize
	}
	if int(total) > len(inbox) {
		inbox = make([]mail, total+total/8)
	}
	each(func(to routing.Node, m *mail) {
		inbox[x.routers[to].inboxEnd] = *m
		x.routers[to].inboxEnd++
	})
	for _, w := range x.workers {
		w.outbox = w.outbox[:0]
	}
	return receivers, inbox
}

// refuseTooManyStarts counts the start states, if the first source has so many
// that all sources might pass the limit, before any memory is spent on them.
func (x *explorer) refuseTooManyStarts(ctx context.Context) error {
	total := 0
	for e := range routing.Endpoint(x.net.Endpoints()) {
		starts, err := x.workers[0].countStarts(e)
		if err != nil {
			return err
		}
		if total += starts; total > maxStates {
			return errTooManyStates()
		}
		if e == 0 && total*x.net.Endpoints() <= maxStates || ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

// countStarts is the number of starts that begin would give, without their sets.
func (w *worker) countStarts(e routing.Endpoint) (int, error) {
	dests, err := w.traffic(e)
	if err != nil || dests.Empty() {
		return 0, err
	}
	var all []int
	w.split.Begin(dests)
	for more := true; more; more = w.split.Next() {
		states, err := w.eval.StartsOfPart(e, w.split)
		if err != nil {
			return 0, err
		}
		all = append(all, states...)
	}
	slices.Sort(all)
	return len(slices.Compact(all)), nil
}

func errTooManyStates() error {
	return fmt.Errorf("%w: packets reach more than the limit of %d combinations of channel, header state and source; "+
		"use a smaller network, or fewer header states", ErrTooLarge, maxStates)
}

// chargeMove counts a new move. Its set stands for that of its hold, unless a place of the next router does.
func (w *worker) chargeMove(m mail) {
	if w.newMoves++; !w.detail.byIn() {
		w.newWords += int64(addrset.Words(m.dests))
	}
}

// charge adds what w has made since the last call to the totals, and holds them to the limits.
func (w *worker) charge() error {
	if w.newStates+w.newMoves+w.newWords < 1<<10 { // the totals are shared between cores
		return nil
	}
	states, moves, words := w.states.Add(w.newStates), w.moves.Add(w.newMoves), w.words.Add(w.newWords)
	w.newStates, w.newMoves, w.newWords = 0, 0, 0
	if states > maxStates || moves > maxMoves {
		return errTooManyStates()
	}
	if words > maxSetWords {
		return fmt.Errorf("%w: its sets of destinations pass the limit of %d GB; use a smaller network", ErrTooLarge,
			maxSetWords>>27)
	}
	return nil
}
