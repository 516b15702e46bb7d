package livelock

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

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
	state             int // its header state or, in a design with messages, an index into carried
	carried           []carried
	flits             int32
	hops, deflections int32
	inner             int32 // those of its hops that entered inner links
	// local says that the packet goes to its own endpoint, and is not routed.
	local bool
	// class is the place in tally.classes, plus 1, of the class that it started in; 0 if there are no classes.
	class uint16
	// journey is its place in the result's, plus 1, if it is followed.
	journey uint16
	place   int64 // in a trace
	// absorbedFrom is the channel that it was last taken out of, to be sent on from there.
	absorbedFrom routing.Channel
	trail        []routing.Channel // kept only once it is old
}

// carried is a header state and a header that a packet, or a copy of it, has been offered.
type carried struct {
	state  int
	header routing.Header
}

// number gives the value of p.state that stands for c. Only the latest are searched, since one step may offer many.
func (s *sim) number(p *packet, c carried) int {
	const latest = 8
	if s.design.Messages == nil {
		return c.state
	}
	first := max(0, len(p.carried)-latest)
	if i := slices.Index(p.carried[first:], c); i >= 0 {
		return first + i
	}
	p.carried = append(p.carried, c)
	return len(p.carried) - 1
}

// carries undoes number.
func (p *packet) carries(state int) carried {
	if p.carried == nil {
		return carried{state: state}
	}
	return p.carried[state]
}

// makes reports whether p makes the move m by taking o.
func (p *packet) makes(m routing.Move, o laneOption) bool {
	return o.lane == laneID(m.Channel) && p.carries(int(o.state)) == carried{m.State, m.Header}
}

func (p *packet) position(at routing.Node, in routing.Channel, state int) routing.Position {
	c := p.carries(state)
	return routing.Position{At: at, In: in, State: c.state, Source: p.Source, Dest: p.Dest, Header: c.header}
}

// scheduled admits a packet of a schedule.
func (s *sim) scheduled(m routing.Scheduled, flits int) packetID {
	p := packet{Flow: Flow{Source: m.Source, Dest: m.Dest}, flits: int32(flits)}
	p.state = s.number(&p, carried{m.State, m.Header})
	return s.admit(p)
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
	p := packet{Flow: src.next, created: src.due, flits: src.flits, place: src.place}
	p.local = s.net.Owner(p.Dest) == e && !s.design.Sends(e, p.Dest)
	if src.start != nil {
		p.state = s.number(&p, carried{src.start.State, src.start.Header})
	} else {
		s.start(&p)
	}
	if s.design.Labelled() || s.ranked {
		p.class = s.tally.class(s.className(&p))
	}
	s.tally.inject(e, s.now-src.front)
	if s.Load == 0 {
		s.unsent--
	}
	s.draw(e)
	return s.admit(p)
}

// className is that of the message that p starts as, or else its rank if flows have those.
func (s *sim) className(p *packet) (name string) {
	if s.design.Labelled() {
		name = s.label(p, s.net.Router(p.Source), routing.NoChannel, p.state).Class
	}
	if name == "" && s.ranked {
		return strconv.Itoa(p.Class)
	}
	return name
}

// start puts p in one of its start states.
func (s *sim) start(p *packet) {
	p.state = s.number(p, carried{})
	if p.local || s.design.Routing.Start == nil && s.design.Messages == nil {
		return
	}
	starts, err := s.steps.Starts(p.Source, p.Dest)
	switch {
	case err != nil:
		s.fail(err)
	case len(starts) == 0:
		s.fail(s.astray(p, "has no route from its source"))
	default:
		starts = s.unicasts(starts)
		at := starts[s.choose(len(starts))]
		p.state = s.number(p, carried{at.State, at.Header})
	}
}

// admit numbers p and gives it an entry.
func (s *sim) admit(p packet) packetID {
	p.number, p.injected, p.absorbedFrom = s.injected, s.now, routing.NoChannel
	if s.Follow != nil {
		s.follow(&p)
	}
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

// reserve sees to it that so many packets can be admitted without moving the others.
func (s *sim) reserve(n int) {
	for len(s.unused) < n {
		s.unused, s.packets = append(s.unused, packetID(len(s.packets))), append(s.packets, packet{number: -1})
	}
}

// pilot is what a goroutine needs to ask the design for routes.
type pilot struct {
	steps *routing.Stepper
	hops  []routing.Hop // the last result of route
	err   error
}

func (by *pilot) fail(err error) { by.err = cmp.Or(by.err, err) }

// route asks the design what packet id may do at a router. The result lasts until
// the next call. If it is empty the run has failed, and ends with this cycle.
func (s *sim) route(id packetID, at routing.Node, in routing.Channel) []routing.Hop {
	return s.routeBy(&s.pilot, &s.packets[id], at, in)
}

func (s *sim) routeBy(by *pilot, p *packet, at routing.Node, in routing.Channel) []routing.Hop {
	if p.local {
		return s.leave[:]
	}
	offers, err := by.steps.Step(p.position(at, in, p.state))
	switch {
	case err != nil:
		by.fail(err)
	case len(offers) == 0:
		by.fail(s.astray(p, "has no route at "+s.net.NodeName(at)))
	}
	by.hops = by.hops[:0]
	for _, o := range offers {
		h := o.Hop
		if h.Branch != 0 && !s.copies {
			by.fail(errCopies)
			return nil
		}
		if h.Link == routing.NoLink && h.Host == routing.Dropped && s.drops {
			h.Host = routing.NoEndpoint
		} else if h.Link == routing.NoLink && !s.net.Delivers(h, at, p.Dest) {
			by.fail(s.astray(p, "leaves for the wrong endpoint at "+s.net.NodeName(at)))
			return nil
		}
		if h.Link != routing.NoLink {
			h.State = s.number(p, carried{h.State, o.Header})
		}
		by.hops = append(by.hops, h)
	}
	return by.hops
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
	if p.local {
		return routing.Label{}
	}
	return s.design.Label(p.position(at, in, state))
}

// AstrayError ends a run in which a packet has no route, or reaches the wrong endpoint.
type AstrayError struct{ what string }

func (e *AstrayError) Error() string { return e.what }

func (s *sim) astray(p *packet, what string) error {
	from, to := s.net.EndpointName(p.Source), s.net.AddressName(p.Dest)
	return &AstrayError{fmt.Sprintf("in cycle %d a packet from %s to %s %s", s.now, from, to, what)}
}

// moved notes that packet id goes into c, all in its present size.
func (s *sim) moved(id packetID, c routing.Channel) {
	s.carry(c, s.packets[id].flits)
	s.advanced(id, c)
}

// advanced notes that the head of packet id has entered c, and flags it if it has been moving for too long.
func (s *sim) advanced(id packetID, c routing.Channel) {
	p := &s.packets[id]
	if p.journey != 0 {
		s.result.Journeys[p.journey-1].add(Step{c, s.now})
	}
	if s.inner[c] {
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
	tooFar := s.now-p.injected > s.MaxAge && int64(p.hops) > legs*s.longRoute()
	// Of those that are flagged in one cycle the oldest is shown, in whatever order the routers run.
	first := s.result.Circling == nil || s.flaggedAt == s.now && p.number < s.result.Circling.Number
	if tooFar && len(p.trail) == trailLength && first {
		s.result.Circling, s.flaggedAt = s.circling(p), s.now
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
	p := &s.packets[id]
	s.tally.deliver(p, cycle)
	if p.journey != 0 {
		s.result.Journeys[p.journey-1].Arrived = cycle
	}
	if s.player != nil {
		s.player.arriving = append(s.player.arriving, arrival{p.place, cycle})
	}
	s.lastEvent, s.lastArrival = s.now, cycle
	p.number, s.unused = -1, append(s.unused, id)
	s.inFlight--
}
