package livelock

import (
	"fmt"

	"github.com/cdg/cdg/routing"
)

// packetID indexes sim.packets. It is used again once its packet has arrived.
type packetID int32

const noPacket packetID = -1

// packet is what every kind of switching knows of a packet in the network.
type packet struct {
	Flow
	number            int64 // in order of injection; -1 for an unused entry
	created, injected int64
	state             int
	flits             int32
	hops, deflections int32
	inner             int32 // those of its hops that entered inner links
	// local says that the packet goes to its own endpoint, and is not routed.
	local bool
	// class is the place in tally.classes, plus 1, of the class that it started in; 0 if the design has no labels.
	class uint16
	// absorbedFrom is the channel that it was last taken out of, to be sent on from there.
	absorbedFrom routing.Channel
	trail        []routing.Channel // kept only once it is old
}

const (
	trailLength = 24
	mostLegs    = 32
)

// ready reports whether e has a packet to inject. s.sources[e].next describes it.
func (s *sim) ready(e routing.Endpoint) bool { return s.sources[e].due <= s.now }

// inject takes the packet at the front of e's queue into the network, in one of its start states.
func (s *sim) inject(e routing.Endpoint) packetID {
	src := &s.sources[e]
	p := packet{Flow: src.next, created: src.due, flits: int32(s.Packet)}
	p.local = s.net.Owner(p.Dest) == e && !s.design.Sends(e, p.Dest)
	if src.multicast != nil {
		p.state = src.multicast.state
	} else {
		s.start(&p)
	}
	if s.design.Routing.Label != nil {
		p.class = s.tally.class(s.label(&p, s.net.Router(e), routing.NoChannel, p.state).Class)
	}
	s.tally.inject(e, s.now-src.front)
	if s.Load == 0 {
		s.unsent--
	}
	s.draw(e)
	return s.admit(p)
}

// start puts p in one of its start states.
func (s *sim) start(p *packet) {
	p.state = 0
	if s.design.Routing.Start != nil && !p.local {
		states, err := s.eval.Starts(p.Source, p.Dest)
		switch {
		case err != nil:
			s.fail(err)
		case len(states) == 0:
			s.astray(p, "has no route from its source")
		default:
			if s.multicasts != nil {
				states = s.unicasts(p, states)
			}
			p.state = states[s.choose(len(states))]
		}
	}
}

// admit numbers p and gives it an entry.
func (s *sim) admit(p packet) packetID {
	p.number, p.injected, p.absorbedFrom = s.injected, s.now, routing.NoChannel
	s.injected++
	s.inFlight++
	s.lastEvent = s.now
	if len(s.unused) == 0 {
		s.packets = append(s.packets, p)
		return packetID(len(s.packets) - 1)
	}
	id := s.unused[len(s.unused)-1]
	s.packets[id], s.unused = p, s.unused[:len(s.unused)-1]
	return id
}

// route asks the design what packet id may do at a router. The result lasts until
// the next call. If it is empty the run has failed, and ends with this cycle.
func (s *sim) route(id packetID, at routing.Node, in routing.Channel) []routing.Hop {
	p := &s.packets[id]
	if p.local {
		return s.leave[:]
	}
	hops, err := s.eval.Hops(routing.Position{At: at, In: in, State: p.state, Source: p.Source, Dest: p.Dest})
	switch {
	case err != nil:
		s.fail(err)
	case len(hops) == 0:
		s.astray(p, "has no route at "+s.net.NodeName(at))
	}
	for _, h := range hops {
		if h.Branch != 0 && !s.copies {
			s.fail(errCopies)
			return nil
		}
		if h.Link == routing.NoLink && !s.net.Delivers(h, at, p.Dest) {
			s.astray(p, "leaves for the wrong endpoint at "+s.net.NodeName(at))
			return nil
		}
	}
	return hops
}

// taker is the endpoint that gets p when it leaves a router by h.
func (s *sim) taker(p *packet, h routing.Hop, at routing.Node) routing.Endpoint {
	switch owner := s.net.Owner(p.Dest); {
	case h.Host != routing.NoEndpoint:
		return h.Host
	case s.net.Router(owner) == at:
		return owner
	case len(s.net.EndpointsAt(at)) == 0:
		return p.Source // a declared wait may end anywhere, and any exit drains
	}
	return s.net.EndpointsAt(at)[0]
}

// label says what p stands for at a router.
func (s *sim) label(p *packet, at routing.Node, in routing.Channel, state int) routing.Label {
	if s.design.Routing.Label == nil || p.local {
		return routing.Label{}
	}
	return s.design.Routing.Label(routing.Position{At: at, In: in, State: state, Source: p.Source, Dest: p.Dest})
}

// AstrayError ends a run in which a packet has no route, or reaches the wrong endpoint.
type AstrayError struct{ what string }

func (e *AstrayError) Error() string { return e.what }

func (s *sim) astray(p *packet, what string) {
	s.fail(&AstrayError{fmt.Sprintf("in cycle %d a packet from %s to %s %s", s.now, s.net.EndpointName(p.Source), s.net.AddressName(p.Dest), what)})
}

// moved notes that the head of packet id has entered c, and flags it if it has been moving for too long.
func (s *sim) moved(id packetID, c routing.Channel) {
	p := &s.packets[id]
	if s.inner != nil && s.inner[c] {
		p.inner++
	}
	if p.hops++; int64(p.hops) > s.manyHops {
		s.watch(p, c)
	}
}

func (s *sim) watch(p *packet, c routing.Channel) {
	if len(p.trail) == trailLength {
		p.trail = append(p.trail[:0], p.trail[1:]...)
	}
	p.trail = append(p.trail, c)
	// A trail may be kept early, so age alone does not show that p has gone too far.
	// Each inner link may begin a new leg, as when a request turns into its reply.
	legs := 1 + int64(min(p.inner, mostLegs))
	if s.now-p.injected > s.MaxAge && int64(p.hops) > legs*s.longRoute() && len(p.trail) == trailLength && s.result.Circling == nil {
		s.result.Circling = s.circling(p)
	}
}

// longRoute is more hops than a route that gets anywhere takes.
func (s *sim) longRoute() int64 { return min(2*int64(s.net.Nodes()), s.MaxAge) }

func (s *sim) circling(p *packet) *Packet {
	found := p.describe(p.injected)
	found.Trail = append(found.Trail, p.trail...)
	if n := len(p.trail); n > 0 {
		l, _ := s.net.LinkOf(p.trail[n-1])
		found.Label = s.label(p, s.net.To(l), p.trail[n-1], p.state)
	}
	return &found
}

// describe starts the report of p.
func (p *packet) describe(since int64) Packet {
	return Packet{Number: p.number, Source: p.Source, Dest: p.Dest, Since: since}
}

// starve records the first packet to have been passed over more than Patience times in a row.
func (s *sim) starve(p Packet) {
	if s.result.Starved == nil {
		s.result.Starved = &p
	}
}

// deliver notes that the tail of packet id arrives in the given cycle.
func (s *sim) deliver(id packetID, cycle int64) {
	s.tally.deliver(&s.packets[id], cycle)
	s.lastEvent, s.lastArrival = s.now, cycle
	s.packets[id].number, s.unused = -1, append(s.unused, id)
	s.inFlight--
}
