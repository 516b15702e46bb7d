package livelock

import (
	"slices"

	"github.com/cdg/cdg/routing"
)

// host feeds packets into a router, one at a time and a flit a cycle. The first
// hosts are the endpoints, on each plane; any others only send what is put in their queues.
type host struct {
	first, end laneID
	lane       laneID // that it is sending on, or sent on last
	busy       bool
	queue      []packetID // packets to send before any new one
}

// feeding is what the hosts are doing.
type feeding struct {
	underWay []hostLane
	// What they have done in this cycle: the packets begun, and the lanes that got a flit.
	begun []lanePacket
	fed   []laneID
	idle  []int32 // scratch
}

type hostLane struct {
	host int32
	lane laneID
}

type lanePacket struct {
	lane   laneID
	packet packetID
}

// feed runs the hosts. Its caller puts what they have sent on the wires.
func (b *buffered) feed() {
	if b.planes() > 1 {
		b.dispatch()
	}
	idle, n := sized(b.idle, len(b.wake)), uint64(0)
	for host, wake := range b.wake {
		idle[n] = int32(host)
		n += bit(wake <= b.now)
	}
	b.begun, b.idle = b.begun[:0], idle
	for _, host := range idle[:n] {
		b.startPacket(int(host))
	}
	fed := sized(b.fed, len(b.underWay))
	var sent, still, done uint64
	for _, h := range b.underWay {
		l := &b.lanes[h.lane]
		sends := bit(min(l.credits, l.owed) > 0)
		l.credits, l.owed = l.credits-int32(sends), l.owed-int32(sends)
		fed[sent], b.underWay[still], idle[done] = h.lane, h, h.host
		sent, still, done = sent+sends, still+bit(l.owed > 0), done+bit(l.owed == 0)
	}
	b.fed, b.underWay = fed[:sent], b.underWay[:still]
	for _, host := range idle[:done] {
		b.hosts[host].busy, b.wake[host] = false, b.nextDue(int(host))
	}
}

// sized is a list of n things with any values, in the place of list if that has room.
func sized[T any](list []T, n int) []T { return slices.Grow(list[:0], n)[:n] }

// nextDue is the cycle from which host n has a packet to send.
func (b *buffered) nextDue(n int) int64 {
	switch {
	case len(b.hosts[n].queue) > 0:
		return 0
	case n >= len(b.sources), b.planes() > 1:
		return never
	}
	return b.sources[n].due
}

// startPacket gives the next packet of host n a lane, if there are both.
func (b *buffered) startPacket(n int) {
	h := &b.hosts[n]
	var size int32
	switch b.wake[n] = b.nextDue(n); {
	case h.busy, b.wake[n] > b.now:
		return
	case len(h.queue) > 0:
		size = b.packets[h.queue[0]].flits
	case b.holdsBack():
		return
	default:
		size = b.sources[n].flits
	}
	i := h.lane
	for range h.end - h.first {
		i++
		i -= (h.end - h.first) * laneID(bit(i == h.end))
		if l := &b.lanes[i]; l.credits >= max(1, b.roomFor(size)) {
			b.begun, b.underWay = append(b.begun, lanePacket{i, b.nextPacket(n)}), append(b.underWay, hostLane{int32(n), i})
			h.lane, h.busy, l.owed, b.wake[n] = i, true, size, never
			return
		}
	}
}

func (b *buffered) nextPacket(n int) packetID {
	h := &b.hosts[n]
	if len(h.queue) == 0 {
		return b.inject(routing.Endpoint(n))
	}
	id := h.queue[0]
	h.queue = h.queue[1:]
	b.resending--
	return id
}

// holdsBack reports whether no source may start a packet: for throttling, or to bound the memory that recovery takes.
func (b *buffered) holdsBack() bool { return b.now <= b.holdUntil || b.resending > len(b.sources) }

// dispatch hands the next packet of each source to the host of its plane, once those before it have begun.
func (b *buffered) dispatch() {
	for e := range routing.Endpoint(len(b.sources)) {
		free := b.ready(e) && !b.holdsBack()
		for plane := 0; free && plane < b.planes(); plane++ {
			free = len(b.hosts[b.hostOf(e, plane)].queue) == 0
		}
		if free {
			id := b.inject(e)
			b.hand(b.entryOf(id), id)
		}
	}
}

// hand gives host n a packet to send.
func (b *buffered) hand(n int, id packetID) {
	b.hosts[n].queue, b.wake[n] = append(b.hosts[n].queue, id), 0
	b.resending++
}

// rouse implements sleeper.
func (b *buffered) rouse(e routing.Endpoint) { b.wake[e] = 0 }

// flitsIn implements buffers.
func (b *buffered) flitsIn(c routing.Channel) int32 { return b.lanes[c].flits }
