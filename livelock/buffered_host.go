package livelock

import (
	"math/bits"

	"github.com/cdg/cdg/routing"
)

// host feeds packets into a router, one at a time and a flit a cycle. The first
// hosts are the endpoints, on each plane; any others only send what is put in their queues.
type host struct {
	first, end laneID
	lane       laneID     // that it is sending on, or sent on last
	queue      []packetID // packets to send before any new one
}

func (b *buffered) feed() {
	if b.planes() > 1 {
		b.dispatch()
	}
	for first := 0; first < len(b.wake); first += 64 {
		var awake uint64
		for k, wake := range b.wake[first:min(first+64, len(b.wake))] {
			awake |= bit(wake <= b.now) << (k & 63)
		}
		for ; awake != 0; awake &= awake - 1 {
			b.feedFrom(first + bits.TrailingZeros64(awake))
		}
	}
}

func (b *buffered) feedFrom(n int) {
	h := &b.hosts[n]
	if b.lanes[h.lane].owed == 0 && !b.startPacket(n) {
		return
	}
	if l := &b.lanes[h.lane]; l.credits > 0 {
		l.credits--
		l.owed--
		then := b.after(b.entryFlight())
		then.flits = append(then.flits, h.lane)
	}
}

// startPacket gives the next packet of host n a lane, if there are both.
func (b *buffered) startPacket(n int) bool {
	h := &b.hosts[n]
	var size int32
	switch {
	case len(h.queue) > 0:
		size = b.packets[h.queue[0]].flits
	case n >= len(b.sources), b.planes() > 1:
		b.wake[n] = never
		return false
	case !b.ready(routing.Endpoint(n)):
		b.wake[n] = b.sources[n].due
		return false
	case b.holdsBack():
		return false
	default:
		size = b.sources[n].flits
	}
	i := h.lane
	for range h.end - h.first {
		if i++; i == h.end {
			i = h.first
		}
		if l := &b.lanes[i]; l.credits >= max(1, b.roomFor(size)) {
			if len(h.queue) == 0 {
				b.enqueue(i, b.inject(routing.Endpoint(n)))
			} else {
				b.enqueue(i, h.queue[0])
				h.queue = h.queue[1:]
				b.resending--
			}
			h.lane, l.owed = i, size
			return true
		}
	}
	return false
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
