package livelock

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/cdg/cdg/routing"
)

// Both allocators are separable, input first, and make one pass: each input picks
// one request, and each output the best of those made to it.

// longWait is how often a packet is passed over before round-robin moves it to the
// front, which bounds its wait, and before throttled sources hold back for it.
const longWait = 16

// ask has the head in lane i, now routed, ask for a lane.
func (b *buffered) ask(i laneID) {
	f := &b.fronts[i]
	f.offered = b.options(f.offered[:0], &b.pilot, &b.menus, &b.packets[f.packet], i, place{int(f.at), int(i)})
	b.lanes[i].phase, f.options, f.since, f.passed, f.seen = asking, f.offered, b.now, 0, -1
	b.waiting = append(b.waiting, i)
	if b.guide != nil {
		f.options = b.guide(i, f.options)
	}
	if b.commits && !b.scripted && len(f.options) > 0 {
		k, _ := b.pick(i)
		if k < 0 && len(f.options) > 1 {
			b.lastEvent = b.now
		}
		f.options = b.commitTo(f.options, k, i, f.since)
	}
}

// commitTo narrows the options of lane i to one, or to its port: the free one k, or if that is -1 one drawn by lot.
// The lanes of an exit count as one.
func (r *routers) commitTo(options []laneOption, k int, i laneID, since int64) []laneOption {
	if k < 0 {
		k = r.lot(len(options), i, since)
	}
	if options[k].lane < r.firstExit {
		return r.committed(options, k)
	}
	for options[0].lane < r.firstExit {
		options = options[1:]
	}
	return options
}

// lot draws a number below n for the head that began to ask in lane i at some cycle.
// It depends on nothing else, so routers can draw in any order.
func (r *routers) lot(n int, i laneID, since int64) int {
	if n == 1 {
		return 0
	}
	return int(rand.NewPCG(r.Seed^uint64(i)<<32, uint64(since)<<16+uint64(n)).Uint64() % uint64(n))
}

// entersRing reports whether a hop between two lanes must leave a bubble.
func (b *buffered) entersRing(from, to laneID) bool {
	if !b.design.Flow.Bubble || to >= b.firstEntry {
		return false
	}
	continues := from < b.firstEntry && b.net.NextOnRing(routing.Channel(from)) == routing.Channel(to)
	return b.net.OnRing(b.link(to)) && !continues
}

// pick gives the index of the first free option after the lane that i took last, or
// -1, and a number that changes whenever one of its options is granted.
func (b *buffered) pick(i laneID) (best int, grants int32) {
	f, need, bubbles := &b.fronts[i], b.roomFor(b.lanes[i].left), b.design.Flow.Bubble
	best, nearest, equals := -1, ^uint64(0), 0
	for k, o := range f.options {
		l := &b.lanes[o.lane]
		grants += int32(l.grants)
		if l.owed > 0 || l.credits < need || bubbles && l.credits < 2*need && b.entersRing(i, o.lane) {
			continue
		}
		if distance := bit(b.shuns(o.lane))<<32 | uint64(uint32(o.lane-f.took-1)); distance < nearest {
			best, nearest, equals = k, distance, 1
		} else if distance == nearest {
			equals++ // one lane, in several header states
		}
	}
	if equals > 1 {
		best, b.lastEvent = best+b.lot(equals, i, f.since), b.now
	}
	return best, grants & (1<<16 - 1)
}

func (b *buffered) allocateLanes() {
	claimed := b.claimed[:0]
	for _, i := range b.waiting {
		if b.scripted && b.steered != i {
			continue
		}
		f := &b.fronts[i]
		k, grants := b.pick(i)
		if grants != f.seen && f.seen >= 0 {
			b.passOver(i, b.Patience)
		}
		f.seen = grants
		if f.passed > 0 {
			b.throttle(i)
		}
		if k < 0 {
			continue
		}
		o := f.options[k]
		f.state = o.state
		b.submit(i, o.lane)
		switch out := &b.fronts[o.lane]; {
		case out.claim == noLane:
			out.claim, claimed = i, append(claimed, int32(o.lane))
		case b.beats(i, out.claim, uint32(i-out.turn-1) < uint32(out.claim-out.turn-1), out.turn >= b.firstEntry):
			out.claim = i
		}
	}
	b.claimed = claimed
	if len(claimed) == 0 {
		return
	}
	if b.referee != nil {
		b.refereeLanes()
	}
	then := b.after(int64(b.Timing.VC))
	for _, o := range claimed {
		out := &b.fronts[o]
		i := out.claim
		out.claim, out.turn = noLane, i
		b.lanes[o].grants++
		l, f := &b.lanes[i], &b.fronts[i]
		l.phase, l.out, l.outPort, b.lanes[o].owed = granted, laneID(o), b.lanes[o].port, l.left
		f.took, f.passed = laneID(o), 0
		then.granted = append(then.granted, i)
	}
	var still uint64
	for _, i := range b.waiting {
		b.waiting[still] = i
		still += bit(b.lanes[i].phase == asking)
	}
	b.waiting = b.waiting[:still]
}

func (b *buffered) allocateSwitch(round int) {
	lanes, ports := b.lanes, b.ports
	b.claimed = b.claimed[:0]
	best, bestPort := noLane, int32(-1) // lanes come in order of port
	for _, i := range b.withCredit() {
		l := &lanes[i]
		if b.paced && !mayCross(&ports[l.port].off, &ports[l.outPort].onto, b.now, round) {
			continue
		}
		if !b.evenHanded {
			// It counts as passed over until it is sent. Rivals pass flit by flit.
			b.passOver(i, min(b.Patience, 1<<31)*int64(b.Packet))
			b.throttle(i)
			b.submit(i, l.out)
		}
		if l.port != bestPort {
			if best != noLane {
				b.request(best)
			}
			best, bestPort = i, l.port
		} else if turn := ports[l.port].laneTurn; b.beats(i, best, best <= turn && turn < i, false) {
			best = i
		}
	}
	if best != noLane {
		b.request(best)
	}
	if b.referee != nil {
		b.refereeSwitch()
	}

	for _, o := range b.claimed {
		p := &ports[o]
		i := p.claim
		l := &lanes[i]
		p.claim, p.turn, ports[l.port].laneTurn = noLane, l.port, i
		out := &lanes[l.out]
		out.credits--
		out.owed--
		l.flits--
		l.left--
		if b.paced {
			ports[l.port].off.pass(b.now)
			p.onto.pass(b.now)
		}
		back := b.after(ports[l.port].refund)
		back.credits = append(back.credits, i)
		if l.out < b.firstExit {
			then := b.after(p.flight)
			then.flits = append(then.flits, l.out)
		} else { // an exit sinks its flit, and only the credit comes back
			then := b.after(p.flight + p.refund)
			then.credits = append(then.credits, l.out)
		}
		b.sending[i>>6] &^= (bit(l.flits == 0) | bit(l.left == 0)) << (i & 63)
		if !b.evenHanded {
			b.fronts[i].passed = 0
		}
		if l.head {
			b.sendHead(i)
		}
		if l.left == 0 {
			b.sendTail(i)
		}
	}
	b.flitsMoved += int64(len(b.claimed))
}

// withCredit lists the sending lanes whose flit has room ahead.
func (b *buffered) withCredit() []laneID {
	lanes, list, n := b.lanes, b.eligible, uint64(0)
	for w, word := range b.sending {
		for ; word != 0; word &= word - 1 {
			i := laneID(w<<6 + bits.TrailingZeros64(word))
			list[n] = i
			n += bit(lanes[lanes[i].out].credits != 0)
		}
	}
	return list[:n]
}

// request asks for the switch on behalf of lane i.
func (b *buffered) request(i laneID) {
	l := &b.lanes[i]
	p := &b.ports[l.outPort]
	if p.claim == noLane {
		p.claim, b.claimed = i, append(b.claimed, l.outPort)
		return
	}
	sooner := uint32(l.port-p.turn-1) < uint32(b.lanes[p.claim].port-p.turn-1)
	if b.beats(i, p.claim, sooner, int(p.turn) >= len(b.wires)) {
		p.claim = i
	}
}

// beats reports whether lane i wins an arbiter against lane j, given whether its
// turn comes sooner and whether the arbiter's last winner was a source.
func (b *buffered) beats(i, j laneID, sooner, sourceWon bool) bool {
	f, g := &b.fronts[i], &b.fronts[j]
	source, fair := i >= b.firstEntry, b.Injection == FairQueue
	switch {
	case b.Injection != "" && source != (j >= b.firstEntry):
		return source == (fair && !sourceWon)
	case b.takesTurns || fair && source:
		if f.passed != g.passed && (fair || max(f.passed, g.passed) > longWait) {
			return f.passed > g.passed
		}
		return sooner
	case !b.byPacket:
		return i < j
	}
	if x, y := b.rankOf(i), b.rankOf(j); x != y {
		return x < y
	}
	return b.packets[f.packet].number < b.packets[g.packet].number
}

// rankOf ranks a packet once a cycle, so that a lot is drawn once for all its rivals.
func (b *buffered) rankOf(i laneID) int64 {
	if b.policy == routing.ByVC {
		return b.rankByVC(i, b.lanes[i].out, b.lanes[i].phase == active)
	}
	s := &b.standings[i]
	if s.until <= b.now {
		*s = standing{b.rank(b.fronts[i].packet, b.fronts[i].at), b.now + 1}
	}
	return s.rank
}

// passOver notes that a rival was served before lane i. Where the policy bounds the wait that is
// no starvation, however many the rivals are, unless the lane needs more room than they do.
func (b *buffered) passOver(i laneID, patience int64) {
	f := &b.fronts[i]
	f.passed = min(f.passed, 1<<31-2) + 1
	if int64(f.passed) <= patience || b.result.Starved != nil {
		return
	}
	exposed := !b.bounded
	if i >= b.firstEntry && b.Injection != "" {
		exposed = b.Injection != FairQueue
	}
	if exposed || b.lanes[i].phase == asking && b.needsMoreRoom(i) {
		p := b.describeAll([]packetID{f.packet})[0]
		p.Since = f.since
		b.starve(p)
	}
}

// needsMoreRoom reports whether lane i may be refused a lane for want of room that would do for a rival.
func (b *buffered) needsMoreRoom(i laneID) bool {
	return slices.ContainsFunc(b.fronts[i].options, func(o laneOption) bool {
		return b.entersRing(i, o.lane) || b.whole && b.lanes[i].left > b.shortest
	})
}

// throttle holds the sources back for another cycle if lane i is a source's that has waited long.
func (b *buffered) throttle(i laneID) {
	if i >= b.firstEntry && b.Injection == Throttled && int64(b.fronts[i].passed) > min(longWait, b.Patience/4) {
		b.holdUntil = b.now + 1
	}
}
