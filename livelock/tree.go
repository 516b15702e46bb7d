package livelock

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/cdg/cdg/routing"
)

// errCopies ends a run whose fabric cannot copy a packet, so that it starts again on trees.
var errCopies = errors.New("the routing copies packets")

// trees is a network of routers that copy packets, with the stages and credits of
// buffered. It is plain where that is fast: each cycle visits every buffer.
//
// Each branch reads the buffer at its own pace, and a flit leaves once all have
// copied it. So a branch that waits stops the others a buffer's length later, and
// never if the packet fits the buffer. An exit has no VCs to hold: an endpoint takes a
// flit a cycle from anyone, and ejection channels are inner links of the design.
type trees struct {
	routers
	// queues are the channels, and from firstEntry the lanes of hosts into their routers.
	// As an option, firstExit + n is the way out to host n.
	queues  []queue
	feeders []feeder
	stays   []int32 // by packet: the buffers that it is in
	// The wires of the exits follow those of the links, from firstOut.
	firstOut int

	wheel           []arrivals
	asking, sending []*branch
	claims          []*branch // scratch: by wire

	grants    int64
	busyUntil int64 // the last cycle in which something is known to fall due
}

// queue is a VC with its buffer.
type queue struct {
	at        routing.Node
	credits   int32
	stays     []*stay
	freeAt    int64 // when the next head may be routed
	grantedAt int64
}

// stay is a packet's time in one queue, from the grant until its tail has left.
type stay struct {
	packet packetID
	lane   laneID
	state  int
	from   *branch // what copies flits into it; nil for a host
	order  int64   // of its grant, among all
	// depth is the channels from the source, and links those that are not inner.
	depth, links int32
	// The flits of the packet, and how many have been sent here, have arrived and have left.
	flits, sent, arrived, gone int32
	routed                     bool
	routedAt                   int64 // 0 until routing has begun
	branches                   []branch
}

// branch is one copy that a stay must make.
type branch struct {
	of      *stay
	options []laneOption
	out     laneID // noLane until it is granted
	to      *stay  // nil for an exit
	copied  int32
	// since is when it began to ask, and next the first cycle in which it may send again.
	since, next  int64
	rank, passed int64
	frozen       bool // scratch of the search for a deadlock
}

// feeder is a host, which sends one packet at a time.
type feeder struct {
	first, end laneID
	stay       *stay
	next       packetID // where there are planes: what it sends after that
}

// arrivals is what comes off the wires in one cycle.
type arrivals struct {
	flits   []*stay
	credits []laneID
}

func newTrees(s *sim) (*trees, error) {
	switch flow := s.design.Flow; {
	case flow.Switching != routing.Wormhole && !flow.Switching.WholePackets():
		return nil, fmt.Errorf("multicast cannot be simulated under %v switching; "+
			"use wormhole, cut-through or store-and-forward", flow.Switching)
	case flow.Bubble:
		return nil, errors.New("bubble cannot apply: multicast is simulated without bubbles")
	case s.Injection != "":
		return nil, errors.New("injection cannot apply: under multicast, sources compete by the priority policy alone")
	case s.referee != nil:
		return nil, errors.New("arbiter cannot apply: under multicast, packets compete by the priority policy alone")
	case s.Recovery != "":
		return nil, errors.New("recovery cannot apply: a multicast may have arrived in part, so it is not taken back")
	}
	r, err := newRouters(s)
	if err != nil {
		return nil, err
	}
	t := &trees{routers: r}
	t.wheel = make([]arrivals, 1<<bits.Len64(uint64(t.longest)))
	t.firstOut = len(t.wires)
	t.wires = append(t.wires, slices.Repeat([]wire{t.host}, s.planes()*s.net.Endpoints())...)
	t.claims = make([]*branch, len(t.wires))
	t.wire(t.endpointRouters())
	return t, nil
}

// wire lays out the queues, with a host on each of the given routers.
func (t *trees) wire(hosts []routing.Node) {
	t.queues, t.feeders = nil, nil
	add := func(at routing.Node, vcs int) laneID {
		for range vcs {
			t.queues = append(t.queues, queue{at: at, credits: int32(t.Buffer), grantedAt: -1})
		}
		return laneID(len(t.queues))
	}
	for l := range routing.Link(t.net.Links()) {
		add(t.net.To(l), t.net.VCs(l))
	}
	for _, v := range hosts {
		first := laneID(len(t.queues))
		t.feeders = append(t.feeders, feeder{first: first, end: add(v, t.net.HostVCs(v)), next: noPacket})
	}
	t.firstExit = laneID(len(t.queues))
}

func (t *trees) after(cycles int64) *arrivals {
	t.busyUntil = max(t.busyUntil, t.now+cycles)
	return &t.wheel[int(t.now+cycles)&(len(t.wheel)-1)]
}

func (t *trees) step() {
	due := &t.wheel[int(t.now)&(len(t.wheel)-1)]
	for _, i := range due.credits {
		t.queues[i].credits++
	}
	for _, st := range due.flits {
		st.arrived++
	}
	due.flits, due.credits = due.flits[:0], due.credits[:0]
	if t.planes() > 1 {
		t.dispatch()
	}
	for n := range t.feeders {
		t.feed(n)
	}
	for i := range t.queues {
		if q := &t.queues[i]; len(q.stays) > 0 && !q.stays[0].routed {
			t.routeFront(q)
		}
	}
	t.allocateLanes()
	for range t.rounds {
		t.allocateSwitch()
	}
}

// dispatch gives the next packet of each source to the host of its plane, once those before it have begun.
func (t *trees) dispatch() {
	for e := range routing.Endpoint(len(t.sources)) {
		free := t.ready(e)
		for plane := 0; free && plane < t.planes(); plane++ {
			free = t.feeders[t.hostOf(e, plane)].next == noPacket
		}
		if free {
			id := t.inject(e)
			t.feeders[t.entryOf(id)].next = id
		}
	}
}

// feed sends a flit from host n, which first starts a packet if it is idle.
func (t *trees) feed(n int) {
	f := &t.feeders[n]
	own := t.planes() == 1 && n < len(t.sources) && t.ready(routing.Endpoint(n))
	if f.stay == nil && (own || f.next != noPacket) {
		best := f.first
		for i := f.first; i < f.end; i++ {
			if t.queues[i].credits > t.queues[best].credits {
				best = i
			}
		}
		var size int32
		if own {
			size = t.sources[n].flits
		} else {
			size = t.packets[f.next].flits
		}
		if t.queues[best].credits >= max(1, t.roomFor(size)) {
			if own {
				f.next = t.inject(routing.Endpoint(n))
			}
			t.hand(n, best, f.next)
			f.next = noPacket
		}
	}
	if st := f.stay; st != nil && t.queues[st.lane].credits > 0 {
		t.send(st, t.entryFlight())
		if st.sent == st.flits {
			f.stay = nil
		}
	}
}

// hand has host n send a packet on one of its lanes.
func (t *trees) hand(n int, i laneID, id packetID) {
	for int(id) >= len(t.stays) {
		t.stays = append(t.stays, 0)
	}
	t.feeders[n].stay = t.enqueue(&stay{packet: id, lane: i, state: t.packets[id].state, flits: t.packets[id].flits})
}

func (t *trees) enqueue(st *stay) *stay {
	q := &t.queues[st.lane]
	q.stays, q.grantedAt, st.order = append(q.stays, st), t.now, t.grants
	t.grants++
	t.stays[st.packet]++
	return st
}

// send puts the next flit of st on the wire to its buffer.
func (t *trees) send(st *stay, cycles int64) {
	t.queues[st.lane].credits--
	st.sent++
	then := t.after(cycles)
	then.flits = append(then.flits, st)
}

// routeFront takes the first packet of q through the routing stage, and gives it its branches.
func (t *trees) routeFront(q *queue) {
	st := q.stays[0]
	if st.arrived == 0 || t.stored && st.arrived < st.flits {
		return
	}
	if st.routedAt == 0 {
		st.routedAt = max(t.now, q.freeAt) + int64(t.Timing.Route)
		t.busyUntil = max(t.busyUntil, st.routedAt)
	}
	if t.now < st.routedAt {
		return
	}
	p := &t.packets[st.packet]
	st.routed, p.state = true, st.state
	var numbers []int
	for _, h := range t.route(st.packet, q.at, t.channel(st.lane)) {
		k := slices.Index(numbers, h.Branch)
		if k < 0 {
			k, numbers = len(numbers), append(numbers, h.Branch)
			st.branches = append(st.branches, branch{of: st, out: noLane, since: t.now})
		}
		o := laneOption{state: int32(h.State)}
		if h.Link == routing.NoLink {
			o.lane = t.firstExit + laneID(t.hostOf(t.taker(p, h, q.at), t.planeOf(p, st.state)))
		} else {
			o.lane = laneID(t.net.Channel(h.Link, h.VC))
		}
		st.branches[k].options = append(st.branches[k].options, o)
	}
	for k := range st.branches {
		b := &st.branches[k]
		t.asking = append(t.asking, b)
		if t.design.Flow.Wait > routing.WaitAny && !t.scripted {
			o := t.pick(b)
			if o < 0 {
				o = t.choose(len(b.options))
			}
			b.options = t.committed(b.options, o)
		}
	}
}

// appendState gives the time alone, so no state repeats, and a circling packet is flagged by its age.
func (t *trees) appendState(state []byte) []byte { return binary.AppendVarint(state, t.now) }

// flitsIn implements buffers.
func (t *trees) flitsIn(c routing.Channel) (flits int32) {
	for _, st := range t.queues[c].stays {
		flits += st.arrived - st.gone
	}
	return flits
}
