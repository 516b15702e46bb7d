package lower

import (
	"fmt"

	"github.com/cdg/cdg/routing"
)

// moves appends what a message that came by in may do, but for resources and dependencies.
// Reading in makes the engine tell channels apart, so it is a function.
func (l *Lowered) moves(into []routing.Hop, p *routing.Packet, h Header, in func() routing.Lane) []routing.Hop {
	m := &l.messages[h.Message]
	switch {
	case h.Stage == Unrouted:
		return into
	case h.Stage == Stub:
		return append(into, routing.Hop{Link: routing.NoLink, Host: routing.NoEndpoint, Due: true})
	case h.Stage != Travelling:
		return append(into, l.serve(h, l.net.QueueOf(m.Inbox, in().Link)))
	case m.Outbox == nil:
		return l.travel(into, p, h, in)
	case in().Link == routing.NoLink:
		return append(into, routing.Hop{Link: m.Outbox[p.Source()], State: l.pack(h)})
	}
	if e := l.net.QueueOf(m.Outbox, in().Link); e != routing.NoEndpoint && p.DestIn(l.net.OwnedBy(e)) {
		return l.arrive(into, p, h, routing.Hop{Link: routing.NoLink, Host: e})
	}
	return l.travel(into, p, h, in)
}

// travel appends what the routing of a message offers.
func (l *Lowered) travel(into []routing.Hop, p *routing.Packet, h Header, in func() routing.Lane) []routing.Hop {
	m := &l.messages[h.Message]
	view := append(make([]routing.Override, 0, 4), routing.AsIn(m.Network), routing.AsState(h.State))
	if m.Lanes != nil || m.Outbox != nil || len(l.detours) > 1 {
		view = append(view, routing.AsArrivedBy(l.ownLane(m, in())))
	}
	if m.Outbox != nil {
		// Many routings ask for the source at the first hop alone, where the outbox tells it.
		if e := l.net.QueueOf(m.Outbox, in().Link); e != routing.NoEndpoint {
			view = append(view, routing.AsSentBy(e))
		}
	}
	var room [8]routing.Hop
	for _, hop := range p.Consult(room[:0], m.Table(h.Old).Route, view...) {
		switch {
		case hop.Link == routing.NoLink:
			into = l.arrive(into, p, h, hop)
		case uint(hop.Link) >= uint(m.Network.Links()) || uint(hop.VC) >= uint(m.Network.VCs(hop.Link)):
			const cause = "routing %s offers VC %d of link %d at router %s, which it does not have"
			p.Fail(fmt.Errorf(cause, m.Table(h.Old).Name, hop.VC, hop.Link, l.net.NodeName(p.At())))
		default:
			lane, moved := m.Lane(hop.Link, hop.VC), Header{Message: h.Message, State: hop.State}
			for _, moved.Old = range l.declared.Tables(m.Message, l.net.To(lane.Link)) {
				into = append(into, routing.Hop{Link: lane.Link, VC: lane.VC, State: l.pack(moved), Branch: hop.Branch})
			}
		}
	}
	return into
}

// ownLane is in as the routing of m sees it. What comes from an outbox has just been injected.
func (l *Lowered) ownLane(m *message, in routing.Lane) (routing.Link, int) {
	if in.Link == routing.NoLink || m.own[l.net.Channel(in.Link, in.VC)] == routing.NoChannel {
		return routing.NoLink, 0
	}
	return m.Network.LinkOf(m.own[l.net.Channel(in.Link, in.VC)])
}

// arrive appends a hop that leaves the network, or in its place those into the inbox of the right endpoint.
func (l *Lowered) arrive(into []routing.Hop, p *routing.Packet, h Header, exit routing.Hop) []routing.Hop {
	m := &l.messages[h.Message]
	if m.Inbox == nil {
		return append(into, exit)
	}
	e := l.receiver(p, exit)
	if e == routing.NoEndpoint {
		return append(into, exit)
	}
	arrived, before := Header{Message: h.Message, Stage: Arrived}, len(into)
	if exit.Due {
		arrived.Stage = ArrivedAsCopy
	}
	for _, next := range m.Causes {
		if l.causes.Served[Service{e, h.Message, next}] {
			arrived.State = next + 1
			into = append(into, routing.Hop{Link: m.Inbox[e], State: l.pack(arrived), Branch: exit.Branch})
		}
	}
	if len(into) == before {
		into = append(into, routing.Hop{Link: m.Inbox[e], State: l.pack(arrived), Branch: exit.Branch})
	}
	return into
}

// receiver is the endpoint that exit rightly hands the packet to, or NoEndpoint.
func (l *Lowered) receiver(p *routing.Packet, exit routing.Hop) routing.Endpoint {
	for _, e := range l.net.EndpointsAt(p.At()) {
		if exit.Due && exit.Host == e {
			return e
		}
		if !exit.Due && (exit.Host == e || exit.Host == routing.NoEndpoint) && p.DestIn(l.net.OwnedBy(e)) {
			return e
		}
	}
	return routing.NoEndpoint
}

// serve takes a message out of the inbox of e: for good, or into the outbox of the one that it causes.
func (l *Lowered) serve(h Header, e routing.Endpoint) routing.Hop {
	if h.State == 0 {
		return routing.Hop{Link: routing.NoLink, Host: e, Due: true}
	}
	h.Stage = Stub
	return routing.Hop{Link: l.messages[h.State-1].Outbox[e], State: l.pack(h)}
}
