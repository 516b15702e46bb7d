package livelock

import (
	"cmp"
	"slices"

	"github.com/cdg/cdg/routing"
)

// filling is the stay that holds q, because its tail has yet to be sent there, or nil.
func (q *queue) filling() *stay {
	if n := len(q.stays); n > 0 && q.stays[n-1].sent < q.stays[n-1].flits {
		return q.stays[n-1]
	}
	return nil
}

func (t *trees) open(i laneID, flits int32) bool {
	return i >= t.firstExit || t.queues[i].filling() == nil && t.queues[i].credits >= t.roomFor(flits)
}

// pick gives the index of a free option of b, by lot, or -1.
func (t *trees) pick(b *branch) int {
	picked, free := -1, 0
	for k, o := range b.options {
		if !t.open(o.lane, t.flitsAfter(b.of, o)) {
			continue
		}
		if picked >= 0 && t.shuns(o.lane) != t.shuns(b.options[picked].lane) {
			if t.shuns(o.lane) {
				continue
			}
			free = 0
		}
		free++
		if t.choose(free) == 0 {
			picked = k
		}
	}
	return picked
}

// allocateLanes serves the branches in order of rank or, under round-robin, of asking.
func (t *trees) allocateLanes() {
	if !t.takesTurns && !t.scripted {
		t.rankAll(t.asking)
		slices.SortStableFunc(t.asking, t.compare)
	}
	t.asking = slices.DeleteFunc(t.asking, func(b *branch) bool {
		if b.out != noLane {
			return true // by a replay
		}
		if t.scripted && slices.ContainsFunc(b.options, func(o laneOption) bool { return o.lane < t.firstExit }) {
			return false
		}
		if k := t.pick(b); k >= 0 {
			t.grant(b, b.options[k])
			return true
		}
		if slices.ContainsFunc(b.options, func(o laneOption) bool { return t.queues[o.lane].grantedAt == t.now }) {
			t.passOver(b, t.Patience)
		}
		return false
	})
}

func (t *trees) grant(b *branch, o laneOption) {
	st := b.of
	t.countWait(b)
	b.out, b.next, b.passed = o.lane, t.now+int64(t.Timing.VC), 0
	t.sending, t.busyUntil = append(t.sending, b), max(t.busyUntil, b.next)
	if o.lane >= t.firstExit {
		return
	}
	b.to = t.enqueue(&stay{
		packet: st.packet, lane: o.lane, state: int(o.state), from: b,
		flits: t.flitsAfter(st, o), depth: st.depth + 1, links: st.links,
	})
	t.carry(routing.Channel(o.lane), b.to.flits)
	if !t.inner[o.lane] {
		b.to.links++
	}
	// A packet has come as far as its farthest copy.
	p := &t.packets[st.packet]
	links := max(p.hops-p.inner, b.to.links)
	if b.to.depth > p.hops {
		p.state = b.to.state
		t.advanced(st.packet, routing.Channel(o.lane))
	}
	p.inner = p.hops - links
}

// countWait adds the measured cycles for which b has asked.
func (t *trees) countWait(b *branch) {
	if i := b.of.lane; i < t.firstEntry {
		t.result.Waiting[i] += max(0, t.now-max(b.since, t.Warmup))
	} else {
		t.tally.inject(t.packets[b.of.packet].Source, t.now-b.since)
	}
}

// closeWaits counts the branches that still ask when the run ends.
func (t *trees) closeWaits() {
	for _, b := range t.asking {
		t.countWait(b)
	}
}

// allocateSwitch lets each output take one flit. Under round-robin it serves the branch that it served longest ago.
func (t *trees) allocateSwitch() {
	clear(t.claims)
	turns := t.takesTurns
	if !turns {
		t.rankAll(t.sending)
	}
	for _, b := range t.sending {
		if b.next > t.now && b.copied == 0 || b.copied == b.of.arrived || b.sends() && t.queues[b.out].credits == 0 {
			continue
		}
		port := t.wireAhead(b)
		if !t.wires[port].onto.open(t.now) {
			continue
		}
		t.passOver(b, min(t.Patience, 1<<31)*int64(t.Packet))
		if rival := t.claims[port]; rival == nil || turns && b.next < rival.next || !turns && t.compare(b, rival) < 0 {
			t.claims[port] = b
		}
	}
	for _, b := range t.claims {
		if b != nil {
			t.copyFlit(b)
		}
	}
	t.sending = slices.DeleteFunc(t.sending, func(b *branch) bool { return b.copied == b.of.flits })
}

// wireAhead is the wire that b has been granted.
func (t *trees) wireAhead(b *branch) int {
	if b.to == nil {
		return t.firstOut + int(b.out-t.firstExit)
	}
	return int(t.wireOf[b.out])
}

// copyFlit sends the next flit of b, which leaves the buffer if b was the last to need it.
func (t *trees) copyFlit(b *branch) {
	st, w := b.of, &t.wires[t.wireAhead(b)]
	w.onto.pass(t.now)
	b.next, b.passed = t.now+1, 0
	t.flitsMoved, t.busyUntil = t.flitsMoved+1, max(t.busyUntil, b.next)
	if b.sends() {
		t.send(b.to, w.flight)
	}
	if !b.stretches() {
		b.copied++
	}
	for k := range st.branches {
		if st.branches[k].copied == st.gone {
			return
		}
	}
	refund := t.host.refund
	if st.lane < t.firstEntry {
		refund = t.wires[t.wireOf[st.lane]].refund
	}
	then := t.after(refund)
	then.credits = append(then.credits, st.lane)
	if st.gone++; st.gone < st.flits {
		return
	}
	q := &t.queues[st.lane]
	q.stays, q.freeAt, st.from = slices.Delete(q.stays, 0, 1), t.now+1, nil
	if t.stays[st.packet]--; t.stays[st.packet] == 0 {
		t.deliver(st.packet, t.now+t.host.flight)
	}
}

func (t *trees) rankAll(all []*branch) {
	for _, b := range all {
		b.rank = int64(b.of.lane)
		if t.policy == routing.ByVC {
			b.rank = t.rankByVC(b.of.lane, b.out, b.out != noLane)
		} else if t.byPacket {
			b.rank = t.rank(b.of.packet, t.queues[b.of.lane].at)
		}
	}
}

func (t *trees) compare(a, b *branch) int {
	x, y := &t.packets[a.of.packet], &t.packets[b.of.packet]
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(x.number, y.number))
}

// passOver notes that a rival is served before b. That is no starvation where the policy bounds the wait.
func (t *trees) passOver(b *branch, patience int64) {
	if b.passed++; b.passed > patience && t.result.Starved == nil && !t.bounded {
		p := t.describeAll([]packetID{b.of.packet})[0]
		p.Since = b.since
		t.starve(p)
	}
}
