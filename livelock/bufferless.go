package livelock

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/routing"
)

// bufferless is deflection routing. In each cycle every packet crosses one link, and
// each endpoint takes in at most one. A router has as many links out as in and
// injects only into those to spare, so there is a link for every packet.
//
// Links and ejection both go by priority. So the top packet gets nearer in every
// cycle and then leaves, which is what [routing.Priority.Guarantee] rests on.
type bufferless struct {
	*sim
	// on is the packet that has just crossed each link, and next the one that is crossing it.
	on, next []packetID
	turn     []int32 // by router: the input that round-robin serves first
	ejected  []int64 // by endpoint: the cycle after the last in which it took a packet
	passed   []int64 // by endpoint: how often its front packet has found no room
	// cutoff, if a source is being waited for, is when its packet came to the front. Later ones hold back.
	cutoff int64
	here   []contender
}

// contender is a packet at a router.
type contender struct {
	bid
	in routing.Link // NoLink if it has just been injected
}

func newBufferless(s *sim) (fabric, error) {
	switch {
	case s.largest() != 1:
		return nil, fmt.Errorf("a packet has %d flits, but without buffers each flit is routed by itself; "+
			"leave every size at 1", s.largest())
	case *s.Timing != DefaultTiming():
		return nil, errors.New("delays cannot apply: without buffers every hop takes one cycle")
	case s.Recovery != "":
		return nil, errors.New("recovery cannot apply: without buffers nothing deadlocks")
	}
	empty := slices.Repeat([]packetID{noPacket}, s.net.Links())
	return &bufferless{
		sim: s, on: empty, next: slices.Clone(empty), turn: make([]int32, s.net.Nodes()),
		ejected: make([]int64, s.net.Endpoints()), passed: make([]int64, s.net.Endpoints()),
	}, nil
}

func (f *bufferless) stuck() []Packet { return nil }

func (f *bufferless) step() {
	f.cutoff = never
	for e := range f.sources {
		if f.waitedFor(e) {
			f.cutoff = min(f.cutoff, f.sources[e].front)
		}
	}
	for v := range routing.Node(f.net.Nodes()) {
		f.forward(v)
	}
	f.on, f.next = f.next, f.on
	for v := range routing.Node(f.net.Nodes()) {
		f.eject(v)
	}
}

// waitedFor reports whether other sources hold back for e. Through traffic cannot
// stop, so that is the only way to make room.
func (f *bufferless) waitedFor(e int) bool {
	return f.Injection == FairQueue && f.passed[e] > 0 || f.Injection == Throttled && f.passed[e] > f.throttleAfter()
}

// forward sends on every packet at v, with as many new ones as there are links to spare.
func (f *bufferless) forward(v routing.Node) {
	f.here = f.here[:0]
	for port, l := range f.net.In(v) {
		if id := f.on[l]; id != noPacket {
			f.on[l] = noPacket
			f.enter(id, v, port, l)
		}
	}
	for len(f.here) < len(f.net.Out(v)) {
		e := f.firstInLine(v)
		if e == routing.NoEndpoint {
			break
		}
		f.passed[e] = 0
		f.enter(f.inject(e), v, len(f.net.In(v)), routing.NoLink)
	}
	for _, e := range f.net.EndpointsAt(v) {
		if f.wantsLink(e) {
			f.passOver(e)
		}
	}
	f.sort()
	if len(f.here) > 1 && f.takesTurns {
		f.turn[v] = (f.turn[v] + 1) % int32(len(f.net.In(v))+1)
	}
	for _, c := range f.here {
		f.send(c, v)
	}
}

func (f *bufferless) mayInject(e routing.Endpoint) bool {
	return f.ready(e) && f.sources[e].front <= f.cutoff
}

func (f *bufferless) staysAtRouter(e routing.Endpoint) bool {
	return f.net.Router(f.net.Owner(f.sources[e].next.Dest)) == f.net.Router(e)
}

func (f *bufferless) wantsLink(e routing.Endpoint) bool { return f.mayInject(e) && !f.staysAtRouter(e) }

// firstInLine is the source at v that has waited longest for a link, or NoEndpoint.
func (f *bufferless) firstInLine(v routing.Node) routing.Endpoint {
	first := routing.NoEndpoint
	for _, e := range f.net.EndpointsAt(v) {
		if f.wantsLink(e) && (first == routing.NoEndpoint || f.sources[e].front < f.sources[first].front) {
			first = e
		}
	}
	return first
}

// passOver counts a cycle that e waits. That is no starvation if the others hold back, and the network is sure to empty.
func (f *bufferless) passOver(e routing.Endpoint) {
	drains, _ := f.policy.Guarantee()
	bounded := drains && (f.Injection == FairQueue || f.Injection == Throttled)
	if f.passed[e]++; f.passed[e] > f.Patience && !bounded {
		f.starve(Packet{Number: -1, Source: e, Dest: f.sources[e].next.Dest, Since: f.sources[e].front})
	}
}

// enter ranks a packet that has come to v by the given port. The sources share the last port.
func (f *bufferless) enter(id packetID, v routing.Node, port int, in routing.Link) {
	ports := len(f.net.In(v)) + 1
	b := bid{id: id, rank: int64((port + ports - int(f.turn[v])) % ports), number: f.packets[id].number}
	if f.byPacket {
		b.rank = f.rank(id, v)
	}
	f.here = append(f.here, contender{b, in})
}

func (f *bufferless) sort() {
	slices.SortFunc(f.here, func(a, b contender) int { return compareBids(a.bid, b.bid) })
}

// hops routes a packet, and fails the run unless it is offered every link.
func (f *bufferless) hops(c contender, v routing.Node) []routing.Hop {
	in := routing.NoChannel
	if c.in != routing.NoLink {
		in = f.net.Channel(c.in, 0)
	}
	hops := f.route(c.id, v, in)
	for _, l := range f.net.Out(v) {
		if !slices.ContainsFunc(hops, func(h routing.Hop) bool { return h.Link == l }) {
			f.fail(fmt.Errorf("bufferless switching needs a routing that offers every output, "+
				"and this one withholds %s; use the routing deflection, with no turn forbidden", f.net.LinkName(l)))
			return nil
		}
	}
	return hops
}

// send gives a packet the first free link that shortens its way, or else deflects it onto the first that is free.
func (f *bufferless) send(c contender, v routing.Node) {
	p := &f.packets[c.id]
	way, taken, nearer := f.distance(v, p.Dest), routing.Hop{Link: routing.NoLink}, false
	for _, h := range f.hops(c, v) {
		if h.Link == routing.NoLink || f.next[h.Link] != noPacket {
			continue
		}
		if nearer = f.distance(f.net.To(h.Link), p.Dest) < way; nearer || taken.Link == routing.NoLink {
			taken = h
		}
		if nearer {
			break
		}
	}
	if taken.Link == routing.NoLink {
		return // the run has failed
	}
	channel := f.net.Channel(taken.Link, 0)
	if !nearer {
		p.deflections++
		f.result.Waiting[channel]++
	}
	f.next[taken.Link], p.state = c.id, taken.State
	f.moved(c.id, channel)
}

// eject gives each endpoint at v the best of the packets that have just come for it
// or, if there is none, one from a source on the same router.
func (f *bufferless) eject(v routing.Node) {
	f.here = f.here[:0]
	for port, l := range f.net.In(v) {
		if id := f.on[l]; id != noPacket && f.net.Router(f.net.Owner(f.packets[id].Dest)) == v {
			f.enter(id, v, port, l)
		}
	}
	f.sort()
	for _, c := range f.here {
		if f.ejected[f.net.Owner(f.packets[c.id].Dest)] <= f.now && f.leaves(c, v) {
			f.on[c.in] = noPacket
		}
	}
	for _, e := range f.net.EndpointsAt(v) {
		switch {
		case !f.mayInject(e) || !f.staysAtRouter(e):
		case f.ejected[f.net.Owner(f.sources[e].next.Dest)] > f.now:
			f.passOver(e)
		default:
			f.passed[e] = 0
			f.leaves(contender{bid{id: f.inject(e)}, routing.NoLink}, v)
		}
	}
}

// leaves delivers a packet at the router of its destination. If the routing does not let it, the run fails.
func (f *bufferless) leaves(c contender, v routing.Node) bool {
	p := &f.packets[c.id]
	if !p.local {
		if hops := f.hops(c, v); len(hops) == 0 || hops[0].Link != routing.NoLink {
			f.fail(f.astray(p, "is not let out at "+f.net.NodeName(v)))
			return false
		}
	}
	f.ejected[f.net.Owner(p.Dest)] = f.now + 1
	f.deliver(c.id, f.now+1)
	return true
}

func (f *bufferless) appendState(b []byte) []byte {
	for _, id := range f.on {
		b = binary.AppendVarint(b, int64(id))
		if id != noPacket {
			b = binary.AppendVarint(b, int64(f.packets[id].state))
		}
	}
	b = appendNumbers(b, f.turn...)
	if f.Injection == FairQueue || f.Injection == Throttled {
		for _, passed := range f.passed {
			b = binary.AppendVarint(b, min(passed, f.throttleAfter()+1))
		}
	}
	return b
}
