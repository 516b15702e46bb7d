package protocol

import (
	"fmt"

	"github.com/cdg/cdg/routing"
)

// isQueue reports whether l is one of the queues that start at first.
func (c *compiled) isQueue(first, l routing.Link) bool {
	return first != routing.NoLink && l >= first && int(l-first) < c.net.Endpoints()
}

func (c *compiled) start(p *routing.Packet) {
	from := p.Source()
	class := p.Any(len(c.Classes))
	if c.opens[class] == nil || !p.DestIn(c.opens[class][from]) {
		return
	}
	h := header{stage: &c.stages[c.stageOf[c.opening(class)]], sender: from, origin: from}
	c.launch(p, h, p.Begin)
}

// consult runs f with the packet shown as the message h, alone in the design of its class.
func (c *compiled) consult(into []routing.Hop, p *routing.Packet, h header, in routing.Link, vc int, f func(*routing.Packet)) []routing.Hop {
	guises := append(make([]routing.Guise, 0, 5), routing.AsIn(c.Classes[h.class].Design.Network), routing.AsState(h.inner), routing.AsArrivedBy(in, vc))
	switch h.from {
	case named:
		guises = append(guises, routing.AsSentBy(h.sender))
	case dest:
		guises = append(guises, routing.AsSentBy(routing.NoEndpoint))
	}
	if h.to == named {
		guises = append(guises, routing.AsBoundFor(h.target))
	}
	return p.Consult(into, f, guises...)
}

// launch gives begin each header state in which the message h may set out from h.sender.
func (c *compiled) launch(p *routing.Packet, h header, begin func(state int)) {
	own := c.Classes[h.class].Design
	if own.Routing.Start == nil || h.to == named && c.net.Owner(h.target) == h.sender {
		begin(c.pack(h))
		return
	}
	var states []int
	c.consult(nil, p, h, routing.NoLink, 0, func(p *routing.Packet) { states = p.ConsultStart(nil, own.Routing) })
	for _, h.inner = range states {
		begin(c.pack(h))
	}
	if len(states) > 0 {
		return
	}
	// After Any, another run may start it. If none does, it must be stranded in a state of
	// its own: a mere absence would go unseen beside other classes and other receivers.
	if h.to == dest {
		h.target = p.Dest()
	}
	if states, err := routing.NewEvaluator(own).Starts(h.sender, h.target); err != nil {
		p.Fail(err)
	} else if len(states) == 0 {
		h.next = unrouted
		begin(c.pack(h))
	}
}

func (c *compiled) route(p *routing.Packet) {
	h := c.unpack(p.State())
	class := &c.Classes[h.class]
	switch l, vc := p.In(); {
	case h.next == unrouted && !c.isQueue(c.inbox[class.Queue], l):
	case l == routing.NoLink && c.outbox[class.Queue] != routing.NoLink:
		from := h.sender
		if h.from == source {
			from = p.Source()
		}
		p.Go(c.outbox[class.Queue]+routing.Link(from), 0)
	case l == routing.NoLink:
		c.travel(p, h, l, 0)
	case l < c.cables:
		c.travel(p, h, l, c.inner(class, l, vc))
	case c.isQueue(c.inbox[class.Queue], l):
		c.serve(p, h, c.endpointOf(l))
	case c.isFor(p, h, c.endpointOf(l)):
		c.arrive(p, h, c.endpointOf(l)) // a message to oneself crosses no link
	default:
		c.travel(p, h, routing.NoLink, 0)
	}
}

func (c *compiled) isFor(p *routing.Packet, h header, e routing.Endpoint) bool {
	if h.to == named {
		return c.net.Owner(h.target) == e
	}
	return p.DestIn(c.net.OwnedBy(e))
}

// travel offers what the routing of the message's class does.
func (c *compiled) travel(p *routing.Packet, h header, in routing.Link, vc int) {
	class := &c.Classes[h.class]
	var room [8]routing.Hop
	for _, hop := range c.consult(room[:0], p, h, in, vc, class.Design.Routing.Route) {
		switch own := class.Design.Network; {
		case hop.Link == routing.NoLink:
			c.leave(p, h, hop)
		case hop.Link < 0 || hop.Link >= c.cables || hop.VC < 0 || hop.VC >= own.VCs(hop.Link):
			p.Fail(fmt.Errorf("the routing of class %s offers VC %d of link %d at router %s, which the class does not have", class.Name, hop.VC, hop.Link, own.NodeName(p.At())))
		default:
			moved := h
			moved.inner = hop.State
			p.GoAs(hop.Link, c.outer(class, hop.Link, hop.VC), c.pack(moved))
		}
	}
}

// leave follows a hop by which the routing hands the message to an endpoint.
func (c *compiled) leave(p *routing.Packet, h header, hop routing.Hop) {
	takers := c.net.EndpointsAt(p.At())
	if hop.Host != routing.NoEndpoint {
		takers = []routing.Endpoint{hop.Host}
	}
	for _, e := range takers {
		if c.isFor(p, h, e) {
			c.arrive(p, h, e)
			return
		}
	}
	if h.to == named && p.DestIn(c.net.OwnedBy(takers...)) {
		// Offered as it is, this wrong delivery would pass for a right one.
		p.Fail(fmt.Errorf("the routing of class %s takes a message for %s off the network at router %s; mend its route",
			c.Classes[h.class].Name, c.net.AddressName(h.target), c.net.NodeName(p.At())))
	}
	p.Offer(hop)
}

// arrive takes the message into the inbox of e, its receiver, and settles what it causes.
func (c *compiled) arrive(p *routing.Packet, h header, e routing.Endpoint) {
	class := &c.Classes[h.class]
	if c.inbox[class.Queue] == routing.NoLink {
		consume(p, h, e)
		return
	}
	inbox, causes := c.inbox[class.Queue]+routing.Link(e), false
	h.inner = 0
	for i, next := range class.Causes {
		if c.sends(p, h, e, next) {
			h.next, causes = i+1, true
			p.GoAs(inbox, 0, c.pack(h))
		}
	}
	// A transaction that goes round a cycle of classes ends some time.
	if !causes || c.order[h.class][h.class] {
		h.next = 0
		p.GoAs(inbox, 0, c.pack(h))
	}
}

func consume(p *routing.Packet, h header, e routing.Endpoint) {
	p.Offer(routing.Hop{Link: routing.NoLink, Host: e, Due: h.to == named})
}

// sends reports whether e, on receiving h, has somebody to send class next to.
func (c *compiled) sends(p *routing.Packet, h header, e routing.Endpoint, next int) bool {
	class := &c.Classes[next]
	switch {
	case !among(class.Senders, e):
		return false
	case class.To == ToOrigin:
		return among(class.Receivers, h.origin)
	case class.To == ToSender && h.from == dest:
		return p.DestIn(c.receivers[next])
	case class.To == ToSender:
		return among(class.Receivers, h.sender)
	}
	for a := range c.net.Members(c.receivers[next]) {
		if c.net.Owner(a) != e {
			return true
		}
	}
	return false
}

// serve takes the message out of the inbox of e: for good, or as the one that it causes into an outbox.
func (c *compiled) serve(p *routing.Packet, h header, e routing.Endpoint) {
	if h.next == 0 {
		consume(p, h, e)
		return
	}
	next := c.Classes[h.class].Causes[h.next-1]
	class := &c.Classes[next]
	caused := header{stage: &c.stages[c.stageOf[c.after(h.shape, next)]], sender: e, origin: h.origin}
	send := func(target routing.Address) {
		caused.target = target
		c.launch(p, caused, func(state int) { p.GoAs(c.outbox[class.Queue]+routing.Link(e), 0, state) })
	}
	switch {
	case caused.to == dest:
		send(0)
	case class.To == ToAny && class.Design.Routing.Start != nil:
		// Start may call Any, whose runs a loop would multiply.
		if a := routing.Address(p.Any(c.net.Addresses())); c.net.Owner(a) != e && among(class.Receivers, c.net.Owner(a)) {
			send(a)
		}
	case class.To == ToAny:
		for a := range c.net.Members(c.receivers[next]) {
			if c.net.Owner(a) != e {
				send(a)
			}
		}
	default:
		back := h.sender
		if class.To == ToOrigin {
			back = h.origin
		}
		for a, end := c.net.AddressesOf(back); a < end; a++ {
			send(a)
		}
	}
}
