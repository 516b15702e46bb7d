package livelock

import (
	"cmp"
	"slices"

	"github.com/cdg/cdg/routing"
)

// stuck finds the largest set of branches that each wait only for branches of the set.
// None can be the first to copy a flit, so none ever does. It reports the packets of
// a part that waits for nothing outside itself, and in which all wait for each other.
func (t *trees) stuck() []Packet {
	frozen := slices.Concat(t.asking, t.sending)
	for _, b := range frozen {
		b.frozen = true
	}
	var scratch []*branch
	for before := -1; before != len(frozen); {
		before = len(frozen)
		frozen = slices.DeleteFunc(frozen, func(b *branch) bool {
			scratch = t.blockers(scratch[:0], b)
			b.frozen = len(scratch) > 0
			return !b.frozen
		})
	}
	if len(frozen) == 0 {
		return nil
	}
	waitsFor := map[*branch][]*branch{}
	for _, b := range frozen {
		waitsFor[b] = t.blockers(nil, b)
	}
	var core []packetID
	for _, b := range smallestKnot(frozen, waitsFor) {
		core = append(core, b.of.packet)
		for _, st := range t.queues[b.of.lane].stays {
			if st.lane < t.firstEntry && st.sent > 0 {
				core = append(core, st.packet)
			}
		}
	}
	return t.describeAll(t.oldestFirst(core))
}

// blockers gives frozen branches of which one must move before b can, or none if there
// are no such. It judges buffers by their flits, not their credits, which may be late.
func (t *trees) blockers(list []*branch, b *branch) []*branch {
	st := b.of
	if b.out == noLane {
		for _, o := range b.options {
			if o.lane >= t.firstExit {
				return nil
			}
			blocker := t.keepsFull(o.lane, t.roomFor(t.flitsAfter(st, o)))
			if holder := t.queues[o.lane].filling(); blocker == nil && holder != nil && holder.from.frozen {
				blocker = holder.from
			}
			if blocker == nil {
				return nil
			}
			list = append(list, blocker)
		}
		return list
	}
	var blocker *branch
	if b.sends() {
		blocker = t.keepsFull(b.out, 1)
	}
	switch {
	case blocker != nil || b.copied < st.sent:
	case st.from == nil: // it waits for a flit from its host
		blocker = t.keepsFull(st.lane, 1)
	case st.from.frozen:
		blocker = st.from
	}
	if blocker == nil {
		return nil
	}
	return append(list, blocker)
}

// keepsFull gives a frozen branch that has yet to copy the first flit of lane i, if that has less room than is needed.
func (t *trees) keepsFull(i laneID, need int32) *branch {
	stays, room := t.queues[i].stays, int32(t.Buffer)
	for _, st := range stays {
		room -= st.sent - st.gone
	}
	if room >= need {
		return nil
	}
	for k := range stays[0].branches {
		if b := &stays[0].branches[k]; b.frozen && b.copied == stays[0].gone {
			return b
		}
	}
	return nil
}

// describeAll says where each of the packets lies, and what its branches wait for.
func (t *trees) describeAll(ids []packetID) []Packet {
	lies := make(map[packetID][]*stay, len(ids))
	for i := range t.queues {
		for _, st := range t.queues[i].stays {
			if st.sent > 0 {
				lies[st.packet] = append(lies[st.packet], st)
			}
		}
	}
	found := make([]Packet, len(ids))
	for k, id := range ids {
		p, of := &found[k], &t.packets[id]
		*p = of.describe(of.injected)
		slices.SortFunc(lies[id], func(x, y *stay) int { return cmp.Compare(x.order, y.order) })
		for _, st := range lies[id] {
			p.Holds = t.appendChannel(p.Holds, st.lane)
			p.Label = t.label(of, t.queues[st.lane].at, t.channel(st.lane), st.state)
			for _, b := range st.branches {
				for _, o := range b.options {
					c, awaited := t.channel(o.lane), b.copied == 0 && (b.out == noLane || b.out == o.lane)
					if awaited && c != routing.NoChannel && !slices.Contains(p.Waits, c) {
						p.Waits, p.Since = append(p.Waits, c), max(p.Since, b.since)
					}
				}
			}
		}
	}
	return found
}
