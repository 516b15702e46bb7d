package sweep

import (
	"context"
	"sync/atomic"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// shortcut proves a failure harmless from the states of the design that it befalls, by looking only at those
// that it touches.
//
// Let that design be safe, with no cycle of dependencies, and let the failure narrow its routing and spare a route
// of every pair. The case then has exactly the spared routes. Each of them arrives, and their dependencies are
// among the old ones. So it has no cycle either, and is safe under any flow control. Any other case gets a full check.
type shortcut struct {
	failures *Failures
	states   *cdg.States
	narrowed func(parts []string) *routing.Network
	// Such cases differ in their caveats only by whether endpoints are lost. The first of each kind
	// gets a full check too, which gives the caveats and applies the rules for all.
	passedWhole, passedSilenced atomic.Bool
}

// newShortcut is nil if the argument does not hold for base, or the rules ask for more than verdicts.
func newShortcut(f *Failures, base *analyze.Result, rules gate.Rules) *shortcut {
	switch {
	case base == nil, base.Verdict != analyze.Safe, len(base.Cycles) > 0, base.Starvation != nil:
		return nil
	case !base.Design.Flow.Switching.Waits(), rules.MaxVCs > 0, rules.MaxHops > 0, len(rules.Runs) > 0:
		return nil
	}
	narrowed := f.Healthy.Narrowing(base.Design)
	if narrowed == nil {
		return nil
	}
	return &shortcut{failures: f, states: base.Graph.States, narrowed: narrowed}
}

// try judges case i. One that takes the shortcut has only its index and verdicts, and no result.
func (s *shortcut) try(ctx context.Context, f Family, i int, o Options) (Case, *analyze.Result) {
	passed := s.kind(ctx, i)
	if passed != nil && passed.Load() {
		return Case{Index: i, Outcome: Outcome{Verdict: analyze.Safe, Gate: gate.Passed}}, nil
	}
	c, checked := try(ctx, f, i, o)
	if passed != nil && !c.harmful() {
		passed.Store(true)
	}
	return c, checked
}

// kind is nil unless case i is proved safe. It then tells whether a case like it has passed.
func (s *shortcut) kind(ctx context.Context, i int) *atomic.Bool {
	if s == nil {
		return nil
	}
	net := s.narrowed(s.failures.Failed(i))
	if net == nil {
		return nil
	}
	silenced := slice.Where(net.Endpoints(), func(e routing.Endpoint) bool { return net.FailedRouter(net.Router(e)) })
	d := damage{
		States: s.states, left: net, calc: s.states.Space.Calc(), silenced: net.OwnedBy(silenced...),
		cut: make(cdg.Marked, len(s.states.Places)),
	}
	switch {
	case !d.spread(ctx) || !d.sparesEveryPair():
		return nil
	case len(silenced) > 0:
		return &s.passedSilenced
	}
	return &s.passedWhole
}

// damage is what a failure does to states that have no cycle.
type damage struct {
	*cdg.States
	left     *routing.Network
	calc     *addrset.Calc
	silenced addrset.Set // the addresses on failed routers
	cut      cdg.Marked  // the other destinations that have no way left from a place
}

// spread works cut out backwards from the failed links, and reports whether it got to the end. Invariant: a place
// that is not queued has in cut all that its moves have lost. With no cycle, only one marking is so.
func (d *damage) spread(ctx context.Context) bool {
	var queue []cdg.PlaceID
	queued := make([]bool, len(d.Places))
	touch := func(h cdg.HoldID) {
		for _, m := range d.MovesInto(h) {
			if p := d.Moves[m].From; !queued[p] {
				queued[p], queue = true, append(queue, p)
			}
		}
	}
	for c := range routing.Channel(d.left.Channels()) {
		if d.failed(c) {
			for h, end := d.HoldsOf(c); h < end; h++ {
				touch(h)
			}
		}
	}
	for ; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		p := queue[0]
		queued[p] = false
		if cut := d.cutAt(p); !cut.Equal(d.cut[p]) {
			d.cut[p] = cut
			for _, h := range d.HoldsAt(p) {
				touch(h)
			}
		}
	}
	return len(queue) == 0
}

func (d *damage) failed(c routing.Channel) bool {
	l, _ := d.left.LinkOf(c)
	return d.left.Failed(l)
}

// cutAt is the destinations that some move of p has lost, and no other has kept.
func (d *damage) cutAt(p cdg.PlaceID) (cut addrset.Set) {
	moves := d.MovesFrom(p)
	for _, m := range moves {
		if d.failed(m.Channel) {
			cut = d.calc.Or(cut, m.Dests)
		} else {
			cut = d.calc.Or(cut, d.calc.And(m.Dests, d.cut[m.To]))
		}
	}
	cut = d.calc.Minus(cut, d.silenced)
	for _, m := range moves {
		if !d.failed(m.Channel) {
			cut = d.calc.Minus(cut, d.calc.Minus(d.calc.And(cut, m.Dests), d.cut[m.To]))
		}
	}
	return cut
}

// sparesEveryPair reports whether some pairs are left, and each has a route.
func (d *damage) sparesEveryPair() (some bool) {
	for _, start := range d.Starts {
		if d.left.FailedRouter(d.left.Router(start.Source)) {
			continue
		}
		if d.Space.Meets(start.Dests, d.cut[start.Place]) {
			return false
		}
		some = some || !d.calc.Minus(start.Dests, d.silenced).Empty()
	}
	return some
}
