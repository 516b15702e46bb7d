package livelock

import (
	"slices"

	"github.com/cdg/cdg/routing"
)

// stuck leaves the search to the plain routers, once it cannot rule a deadlock out.
func (t *tiled) stuck() []Packet {
	if !t.mayBeStuck() {
		return nil
	}
	return t.plain().stuck()
}

// mayBeStuck reports whether some inputs wait only for each other, if any that lacks a lane or a credit counts as
// waiting. It strikes out those that wait for one that does not, until none is left or none can be struck.
func (t *tiled) mayBeStuck() bool {
	suspects := make([]uint64, len(t.tiles))
	for n := range t.tiles {
		tl := &t.tiles[n]
		t.count(tl, 0, 0)
		suspects[n] = tl.asking
		for dry := tl.held &^ tl.credited; dry != 0; dry &= dry - 1 {
			suspects[n] |= 1 << tl.outs[lowest(dry)].holder
		}
	}
	for struck := true; struck; {
		struck = false
		for n := range suspects {
			for set := suspects[n]; set != 0; set &= set - 1 {
				if k := lowest(set); !t.waitsAmong(suspects, &t.tiles[n], k) {
					suspects[n], struck = suspects[n]&^(1<<k), true
				}
			}
		}
	}
	return slices.Max(suspects) != 0
}

// waitsAmong reports whether all that input k waits for are suspects.
func (t *tiled) waitsAmong(suspects []uint64, tl *tile, k uint8) bool {
	wanted := uint64(1) << tl.ins[k].out
	if tl.asking>>k&1 == 1 {
		wanted = tl.fronts[k].options
	}
	for ; wanted != 0; wanted &= wanted - 1 {
		i := tl.outs[lowest(wanted)].lane
		if i >= t.firstExit || suspects[t.inputOf[i]>>6]>>(t.inputOf[i]&63)&1 == 0 {
			return false
		}
	}
	return true
}

// plain copies into plain routers what lies in each lane, and what that waits for. They are to be read, not run.
func (t *tiled) plain() *buffered {
	if t.copy == nil {
		t.copy = &buffered{routers: t.routers}
		t.copy.wire(t.endpointRouters())
	}
	b := t.copy
	b.visits, b.spareVisit = b.visits[:0], noVisit
	for i := range b.lanes {
		b.lanes[i].owed, b.fronts[i].first = t.lanes[i].owed, noVisit
	}
	for n := range t.tiles {
		t.count(&t.tiles[n], 0, 0)
		for k := range t.tiles[n].inputs {
			t.copyInput(&t.tiles[n], k)
		}
	}
	for n := range t.tiles {
		tl := &t.tiles[n]
		for _, out := range tl.outs[:tl.outputs] {
			if out.lane < t.firstExit {
				t.copyLine(out.lane, out.pushed)
			}
		}
	}
	for k, pushed := range t.pushed {
		t.copyLine(t.firstEntry+laneID(k), pushed)
	}
	return b
}

// copyInput copies input k and its front packet. One that has yet to ask is still in line, and its lane idle.
func (t *tiled) copyInput(tl *tile, k uint8) {
	b, in, from := t.copy, &tl.ins[k], &tl.fronts[k]
	l, f := &b.lanes[from.lane], &b.fronts[from.lane]
	l.flits, l.left, l.head, l.phase = tl.flits.at(k, t.digits), in.left, tl.heads>>k&1 == 1, idle
	f.packet, f.since, f.options = from.packet, from.since, f.options[:0]
	switch {
	case in.left == 0:
		return
	case tl.asking>>k&1 == 1:
		l.phase = asking
	default:
		l.phase, l.out = active, tl.outs[in.out].lane
		b.lanes[l.out].owed = in.left
	}
	for set := from.options; set != 0; set &= set - 1 {
		f.options = append(f.options, laneOption{lane: tl.outs[lowest(set)].lane})
	}
	b.enqueue(from.lane, from.packet)
	b.visits[f.last].hop = from.hop
}

// copyLine copies the packets that wait in lane i, which has had so many.
func (t *tiled) copyLine(i laneID, pushed uint16) {
	at := t.inputOf[i]
	for n := t.tiles[at>>6].fronts[at&63].popped; n != pushed; n++ {
		t.copy.enqueue(i, *t.inLine(i, n))
	}
}

func (t *tiled) closeWaits() {
	t.plain().closeWaits()
	front := func(i laneID) *tileFront { return &t.tiles[t.inputOf[i]>>6].fronts[t.inputOf[i]&63] }
	for i := range t.firstEntry {
		t.result.Waiting[i] += front(i).waited
	}
	for n, h := range t.hosts {
		for i := h.first; i < h.end; i++ {
			t.tally.inject(routing.Endpoint(n%len(t.sources)), front(i).longest)
		}
	}
}
