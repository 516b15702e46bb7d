package livelock

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/routing"
)

// circuits is circuit switching. A probe reserves a path hop by hop, an
// acknowledgement comes back, the data follows, and the path is released when the
// tail has arrived. A source sets up one circuit at a time, and a destination takes one.
//
// A pipelined probe gives its last channel back where a plain one would wait. It
// tries no channel twice in one attempt, so it gets through or returns to its source.
type circuits struct {
	*sim
	pipelined bool
	// The cycles that a hop takes for a probe, an acknowledgement and a flit.
	probeHop, ackHop, dataHop int64

	probes []probe    // by packet
	live   []packetID // in order of injection
	open   []int32    // the circuits of each source
	// slots has a lane for every channel, and then for every endpoint's way out of the network.
	slots  []lease
	usedAt []int64 // by link: the cycle after the last in which it carried a flit
	bids   []bid
	ties   []laneOption
}

// lease says who holds a slot, which one circuit does at a time, and since when.
type lease struct {
	owner   packetID
	granted int64
}

type probePhase uint8

const (
	probing probePhase = iota
	streaming
	draining // the tail is on its way
)

// probe is a packet's circuit.
type probe struct {
	phase probePhase
	// start is where the path begins: at the source, with no channel, or where recovery absorbed the packet.
	start laneOption
	path  []laneOption
	wants []laneOption
	tried map[laneID]bool
	// relay says that the data goes only as far as the probe has got.
	relay bool
	left  int32 // flits to send
	// due is when it next acts, and looked when it last found its way barred.
	due, looked, passed int64
}

// bid is a packet's standing in one cycle's arbitration. The lowest wins.
type bid struct {
	id           packetID
	tier         int
	rank, number int64
}

func compareBids(a, b bid) int {
	return cmp.Or(a.tier-b.tier, cmp.Compare(a.rank, b.rank), cmp.Compare(a.number, b.number))
}

func newCircuits(s *sim) (fabric, error) {
	t, flow := s.Timing, s.design.Flow
	f := &circuits{
		sim: s, pipelined: flow.Switching == routing.PipelinedCircuit,
		probeHop: int64(t.Route + t.VC + t.Switch + t.Crossbar + t.Link),
		ackHop:   int64(t.Link + t.Credit), dataHop: int64(t.Switch + t.Crossbar + t.Link),
		open: make([]int32, s.net.Endpoints()), usedAt: make([]int64, s.net.Links()),
		slots: slices.Repeat([]lease{{noPacket, -1}}, s.net.Channels()+s.net.Endpoints()),
	}
	switch {
	case t.Host != 0:
		return nil, errors.New("the delay of host cannot apply: a circuit is timed from router to router")
	case f.pipelined && s.Recovery != "":
		return nil, errors.New("recovery cannot apply: a pipelined circuit never deadlocks")
	case f.pipelined && flow.Wait > routing.WaitAny:
		return nil, fmt.Errorf("wait %v cannot apply: "+
			"the probe of a pipelined circuit backtracks in place of waiting", flow.Wait)
	}
	return f, nil
}

func (f *circuits) step() {
	holdBack := f.Injection == Throttled && slices.ContainsFunc(f.live, func(id packetID) bool {
		return f.atSource(id) && f.probes[id].passed > f.throttleAfter()
	})
	for e := range routing.Endpoint(len(f.sources)) {
		if !holdBack && f.open[e] == 0 && f.ready(e) {
			f.launch(f.inject(e))
		}
	}
	if f.err != nil {
		return
	}
	for _, b := range f.arbitrate(probing) {
		f.advance(b.id)
	}
	for _, b := range f.arbitrate(streaming) {
		f.stream(b.id)
	}
	f.live = slices.DeleteFunc(f.live, func(id packetID) bool {
		return f.probes[id].phase == draining && f.probes[id].due <= f.now && f.finish(id)
	})
}

func (f *circuits) launch(id packetID) {
	for int(id) >= len(f.probes) {
		f.probes = append(f.probes, probe{tried: map[laneID]bool{}})
	}
	p, old := &f.packets[id], f.probes[id]
	clear(old.tried)
	start := laneOption{noLane, int32(p.state)}
	f.probes[id] = probe{start: start, path: old.path[:0], wants: old.wants, tried: old.tried, looked: f.now}
	f.live = append(f.live, id)
	f.open[p.Source]++
	f.arrive(id, 0)
}

// head is the router that a probe is at, and how it came there.
func (f *circuits) head(id packetID) (routing.Node, laneOption) {
	c := &f.probes[id]
	last := c.start
	if len(c.path) > 0 {
		last = c.path[len(c.path)-1]
	}
	if last.lane == noLane {
		return f.net.Router(f.packets[id].Source), last
	}
	return f.net.To(f.link(last.lane)), last
}

func (f *circuits) atSource(id packetID) bool {
	return f.probes[id].phase == probing && len(f.probes[id].path) == 0
}

// exit is the slot by which a packet leaves the network.
func (f *circuits) exit(id packetID) laneID {
	return laneID(f.net.Channels() + int(f.net.Owner(f.packets[id].Dest)))
}

// arrive routes a probe at the end of its path, where it may act after delay.
func (f *circuits) arrive(id packetID, delay int64) {
	c := &f.probes[id]
	at, last := f.head(id)
	f.packets[id].state = int(last.state)
	c.phase, c.due, c.wants = probing, f.now+delay, c.wants[:0]
	for _, h := range f.route(id, at, routing.Channel(last.lane)) {
		if h.Link == routing.NoLink {
			c.wants = append(c.wants, laneOption{lane: f.exit(id)})
			break
		}
		c.wants = append(c.wants, f.option(h))
	}
}

// arbitrate orders the circuits that can act in a phase. Data always takes turns,
// as probes do under round-robin: whichever has been due longest goes first.
func (f *circuits) arbitrate(phase probePhase) []bid {
	f.bids = f.bids[:0]
	for _, id := range f.live {
		c := &f.probes[id]
		if c.phase != phase || c.due > f.now {
			continue
		}
		b := bid{id: id, rank: c.due, number: f.packets[id].number}
		switch at, last := f.head(id); {
		case phase != probing:
		case f.policy == routing.ByVC:
			b.rank = int64(f.vcOf(last.lane))
		case f.byPacket:
			b.rank = f.rank(id, at)
		case f.policy == routing.ByPort && last.lane == noLane:
			b.rank = int64(f.net.Channels())
		case f.policy == routing.ByPort:
			b.rank = int64(last.lane)
		}
		if f.Injection != "" && f.atSource(id) {
			b.tier = 1
			if f.Injection == FairQueue && c.passed > 0 {
				b.tier = -1
			}
		}
		f.bids = append(f.bids, b)
	}
	slices.SortFunc(f.bids, compareBids)
	return f.bids
}

// advance lets a probe take a free slot, as near to its destination as may be.
func (f *circuits) advance(id packetID) {
	c := &f.probes[id]
	if len(c.wants) == 0 {
		return
	}
	if exit := f.exit(id); c.wants[0].lane == exit {
		if f.slots[exit].owner != noPacket {
			f.barred(id)
			return
		}
		f.slots[exit] = lease{id, f.now}
		f.connect(id)
		return
	}
	free := func(o laneOption) bool { return f.slots[o.lane].owner == noPacket && !c.tried[o.lane] }
	if o, ok := f.nearest(id, free); ok {
		f.take(id, o)
		return
	}
	f.barred(id)
	switch {
	case f.pipelined:
		f.backtrack(id)
	case f.design.Flow.Wait > routing.WaitAny:
		o, _ := f.nearest(id, func(laneOption) bool { return true })
		c.wants = f.committed(c.wants, slices.Index(c.wants, o))
	}
}

// nearest draws one of the usable channels that a probe wants, from those that end nearest to its destination.
func (f *circuits) nearest(id packetID, usable func(laneOption) bool) (laneOption, bool) {
	wants, least := f.probes[id].wants, 0
	f.ties = f.ties[:0]
	for _, o := range wants {
		if !usable(o) {
			continue
		}
		if len(wants) == 1 {
			return o, true
		}
		switch d := f.distance(f.net.To(f.link(o.lane)), f.packets[id].Dest); {
		case len(f.ties) == 0 || d < least:
			least, f.ties = d, append(f.ties[:0], o)
		case d == least:
			f.ties = append(f.ties, o)
		}
	}
	if len(f.ties) == 0 {
		return laneOption{}, false
	}
	return f.ties[f.choose(len(f.ties))], true
}

func (f *circuits) take(id packetID, o laneOption) {
	c := &f.probes[id]
	f.slots[o.lane], c.path = lease{id, f.now}, append(c.path, o)
	if f.pipelined {
		c.tried[o.lane] = true
	} else {
		c.passed, c.looked = 0, f.now+f.probeHop
	}
	f.advanced(id, routing.Channel(o.lane))
	f.arrive(id, f.probeHop)
}

// barred counts a cycle of waiting. The probe has been passed over if
// something that it wants has gone to a rival since it last looked.
func (f *circuits) barred(id packetID) {
	c := &f.probes[id]
	if len(c.path) > 0 {
		f.result.Waiting[c.path[len(c.path)-1].lane]++
	}
	if !slices.ContainsFunc(c.wants, func(o laneOption) bool {
		s := f.slots[o.lane]
		return s.owner != noPacket && s.owner != id && s.granted >= c.looked
	}) {
		return
	}
	c.looked = f.now + 1
	if c.passed++; c.passed > f.Patience {
		f.starve(f.report(id))
	}
}

func (f *circuits) backtrack(id packetID) {
	c := &f.probes[id]
	switch {
	case len(c.path) > 0:
		f.retreat(id, len(c.path)-1)
		f.arrive(id, f.probeHop)
	case len(c.tried) > 0:
		clear(c.tried)
		f.arrive(id, f.backOff())
	}
}

// backOff is a pause before a new attempt. It is random, or probes that met once would meet for ever.
func (f *circuits) backOff() int64 { return 1 + int64(f.choose(4*int(f.probeHop))) }

// retreat gives back all but the first keep channels of a path. They no longer count as the packet's hops.
func (f *circuits) retreat(id packetID, keep int) {
	p := &f.packets[id]
	p.hops, p.trail = p.hops-int32(len(f.probes[id].path)-keep), nil
	for _, o := range f.probes[id].path[keep:] {
		if f.inner[o.lane] {
			p.inner--
		}
	}
	f.release(id, keep)
}

func (f *circuits) release(id packetID, keep int) {
	c := &f.probes[id]
	for _, o := range c.path[keep:] {
		f.slots[o.lane].owner = noPacket
	}
	c.path = c.path[:keep]
}

// connect sends the acknowledgement back along a path.
func (f *circuits) connect(id packetID) {
	c := &f.probes[id]
	c.phase, c.left, c.due = streaming, f.packets[id].flits, f.now+int64(len(c.path))*f.ackHop
}

// stream sends a flit, unless a circuit on another VC has used one of the links in this cycle.
func (f *circuits) stream(id packetID) {
	c := &f.probes[id]
	if slices.ContainsFunc(c.path, func(o laneOption) bool { return f.usedAt[f.link(o.lane)] > f.now }) {
		return
	}
	for _, o := range c.path {
		f.usedAt[f.link(o.lane)] = f.now + 1
		f.carry(routing.Channel(o.lane), 1)
	}
	c.due = f.now + 1
	if c.left--; c.left == 0 {
		c.phase, c.due = draining, f.now+int64(len(c.path))*f.dataHop
	}
}

// finish takes down a circuit whose tail has arrived, and reports whether the packet is delivered.
func (f *circuits) finish(id packetID) bool {
	c := &f.probes[id]
	_, last := f.head(id)
	f.release(id, 0)
	if c.relay {
		c.relay, c.start = false, last
		f.arrive(id, 1)
		return false
	}
	f.slots[f.exit(id)].owner = noPacket
	f.open[f.packets[id].Source]--
	f.deliver(id, f.now+1)
	return true
}

func (f *circuits) appendState(b []byte) []byte {
	// Of the times that are past, only the order matters.
	byDue := func(x, y packetID) int { return cmp.Compare(f.probes[x].due, f.probes[y].due) }
	for _, id := range slices.SortedStableFunc(slices.Values(f.live), byDue) {
		c := &f.probes[id]
		b = appendNumbers(b, int32(id), int32(c.phase), c.left, int32(len(c.tried)))
		b = appendNumbers(b, max(-1, c.due-f.now), min(c.passed, f.throttleAfter()+1))
		for _, list := range [][]laneOption{{c.start}, c.path, c.wants} {
			b = binary.AppendVarint(b, int64(len(list)))
			for _, o := range list {
				b = appendNumbers(b, int32(o.lane), o.state)
			}
		}
	}
	return b
}
