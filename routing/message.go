package routing

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// This file declares what a design may have beyond one routing. [Stepper] says what it all means.

// Message is one kind of packet, with a routing and a header state of its own.
type Message struct {
	Name string // its class, in reports; it may be empty
	// Network is what its routings see: the design's routers and endpoints, and the links and VCs that it may use.
	Network *Network
	// Lanes gives, for each channel of Network, where it lies in the design. Nil means on the same link and VC.
	Lanes []Lane
	// Routing routes it, and during a change of routes Old does at the routers that have not switched.
	// If either has no Route, the message is followed only through routers that have the other.
	Routing, Old Routing
	// Traffic limits the pairs of the design's traffic that send it unprompted. The zero value leaves them all.
	Traffic Traffic
	// Copied marks a multicast, whose destination only stands in for its receivers.
	Copied bool

	// Causes indexes the messages of which its receiver must send one before it takes another.
	Causes []int
	// MayEnd lets the receiver send none instead, so that a cycle of causes ends some time.
	MayEnd bool
	// To says where it goes when it is caused, and Among which addresses each endpoint may then send it to.
	To    Target
	Among func(sender Endpoint) Destinations
	// Inbox and Outbox are the inner links, by endpoint, that it arrives and sets out through; nil for none.
	// A message needs an inbox to cause another, and an outbox to be caused.
	Inbox, Outbox []Link
}

// Lane is a channel by its link and VC, which stay the same when a network gains links or VCs.
type Lane struct {
	Link Link
	VC   int
}

// Target says where a message goes that another has caused.
type Target int

// The targets.
const (
	ToAny    Target = iota // anywhere that it may
	ToSender               // the sender of the message that caused it
	ToOrigin               // the endpoint that began the transaction
)

// Guard is a resource that a packet takes before it crosses any of Links, or leaves the network at any of Exits.
// A packet that has come over one of those links need not take it again to go on.
type Guard struct {
	// Link is the resource: an inner link at one router, with a VC for each packet that it can serve.
	Link  Link
	Links []Link
	Exits []Node
	// To and Back lead there from each other router that uses it, and back again. Nothing
	// else takes them, so they lengthen a chain of waits and close no new one.
	To, Back map[Node]Link
}

// Dependency says that a packet in one of Holds may stop there until it has taken one of Takes.
// That is no part of its route, and no way to arrive.
type Dependency struct {
	Name         string // of what it waits for
	Holds, Takes []Channel
	// Bridge leads from the end of Holds to the start of Takes, or is NoLink if those meet.
	Bridge Link
}

// Header is what a packet carries beside the header state of its routing. A packet is a whole
// transaction, and its Source and Dest stay those of its first message. It is zero in a design without Messages.
type Header struct {
	Message int32 // which it is at present
	// Caused says that another message caused this one, which goes From an endpoint To an address.
	Caused bool
	From   Endpoint
	To     Address
	// Old says that the router that it has come to routes it by the old routing.
	Old bool
	// Unrouted says that its routing gave it no state to start in.
	Unrouted bool
	// Then, in an inbox, is 1 + the message that it causes, or 0 for none.
	Then int32
	// Guard, on the way through a resource, is 1 + its index.
	// The packet has left the router LeftAt, having come by Left.
	Guard  int32
	LeftAt Node
	Left   Channel
	// Bound is 1 + the index of the dependency that has stopped the packet, and Served says that
	// it has what it waited for.
	Bound  int32
	Served bool
}

// Declared is a copy of d with Messages, whose slices may be appended to.
// A design that had none gets one for its routing.
func (d *Design) Declared() *Design {
	out := d.Copy()
	out.Messages, out.Guards, out.Waits = slices.Clone(d.Messages), slices.Clip(d.Guards), slices.Clip(d.Waits)
	if d.Messages == nil {
		out.Messages = []Message{{Network: d.Network, Routing: d.Routing}}
		out.Routing = Routing{Name: d.Routing.Name}
	}
	return out
}

// Routes is a copy of d without its declared waits, which are no part of any route.
func (d *Design) Routes() *Design {
	out := *d
	out.Waits = nil
	return &out
}

// Table is the routing that Header.Old picks.
func (m *Message) Table(old bool) Routing {
	if old {
		return m.Old
	}
	return m.Routing
}

// Tables lists the values that Header.Old can have for m at router v.
func (d *Design) Tables(m *Message, v Node) []bool {
	switch {
	case m.Old.Route == nil:
		return []bool{false}
	case m.Routing.Route == nil:
		return []bool{true}
	}
	if switched, held := d.Transition.Held[v]; held {
		return []bool{!switched}
	}
	return []bool{true, false}
}

// Lane is where VC vc of link l of the message's network lies in the design.
func (m *Message) Lane(l Link, vc int) Lane {
	if m.Lanes == nil {
		return Lane{l, vc}
	}
	return m.Lanes[m.Network.Channel(l, vc)]
}

// Own gives, for each channel of whole, the channel that it is in the message's network, or NoChannel.
func (m *Message) Own(whole *Network) []Channel {
	own := slices.Repeat([]Channel{NoChannel}, whole.Channels())
	for c := range Channel(m.Network.Channels()) {
		lane := m.Lane(m.Network.LinkOf(c))
		own[whole.Channel(lane.Link, lane.VC)] = c
	}
	return own
}

// ownOf is one entry of Own, and NoChannel for NoChannel. A lane leaves the same router in both networks.
func (m *Message) ownOf(whole *Network, c Channel) Channel {
	if c == NoChannel {
		return NoChannel
	}
	l, vc := whole.LinkOf(c)
	for _, own := range m.Network.Wired(whole.From(l)) {
		for ownVC := range m.Network.VCs(own) {
			if m.Lane(own, ownVC) == (Lane{l, vc}) {
				return m.Network.Channel(own, ownVC)
			}
		}
	}
	return NoChannel
}

// QueueOf is the endpoint whose queue l is, among an Inbox or an Outbox, or NoEndpoint.
func (n *Network) QueueOf(queues []Link, l Link) Endpoint {
	if queues == nil || l == NoLink {
		return NoEndpoint
	}
	for _, e := range n.EndpointsAt(n.From(l)) {
		if queues[e] == l {
			return e
		}
	}
	return NoEndpoint
}

// Ends gives the sender and the destination of the message that the packet is at present.
func (at Position) Ends() (Endpoint, Address) {
	if at.Header.Caused {
		return at.Header.From, at.Header.To
	}
	return at.Source, at.Dest
}

// BeforeGuard is where a packet was when it set out for a resource, if it is on its way through one.
func (at Position) BeforeGuard() Position {
	if h := &at.Header; h.Guard != 0 {
		at.At, at.In = h.LeftAt, h.Left
		h.Guard, h.LeftAt, h.Left = 0, 0, 0
	}
	return at
}

// seenBy gives the routing that routes a packet, and its position as that sees it.
func (d *Design) seenBy(at Position) (Routing, Position) {
	if d.Messages == nil {
		return d.Routing, at
	}
	at = at.BeforeGuard()
	m := &d.Messages[at.Header.Message]
	return m.Table(at.Header.Old), at.alone(m.ownOf(d.Network, at.In))
}

// alone is the position as the routing of its message sees it, given the channel that it is in there.
func (at Position) alone(in Channel) Position {
	at.Source, at.Dest = at.Ends()
	at.Header, at.In = Header{}, in
	return at
}

// Labelled reports whether [Design.Label] can tell packets apart.
func (d *Design) Labelled() bool { return d.Messages != nil || d.Routing.Label != nil }

// Label says what a packet stands for at a position. Its ends are empty where they are the packet's own.
func (d *Design) Label(at Position) (l Label) {
	h := at.Header
	if h.Bound != 0 {
		return Label{Class: "declared wait", To: d.Waits[h.Bound-1].Name}
	}
	if r, own := d.seenBy(at); r.Label != nil && !d.inInbox(at) {
		l = r.Label(own)
	}
	if d.Messages == nil {
		return l
	}
	m := &d.Messages[h.Message]
	names := []string{m.Name, l.Class}
	if d.Transition != nil && !d.inInbox(at) {
		names = append(names, map[bool]string{true: "old route", false: "new route"}[h.Old])
	}
	l.Class = strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" }), ", ")
	if m.Copied && d.inInbox(at) {
		l.To = d.Network.EndpointName(d.inboxOf(at))
	}
	if h.Caused {
		l.From = d.Network.EndpointName(h.From)
	}
	if h.Caused && l.To == "" {
		l.To = d.Network.AddressName(h.To)
	}
	return l
}

// Origin gives the lines of the user's files that route a packet at a position.
func (d *Design) Origin(at Position) []Line {
	if at.Header.Bound != 0 || at.Header.Unrouted || d.inInbox(at) {
		return nil
	}
	r, own := d.seenBy(at)
	if r.Origin == nil {
		return nil
	}
	return r.Origin(own)
}

func (d *Design) inInbox(at Position) bool {
	return d.Messages != nil && d.inboxOf(at) != NoEndpoint
}

// inboxOf is the endpoint in whose inbox a packet is, or NoEndpoint.
func (d *Design) inboxOf(at Position) Endpoint {
	return d.Network.QueueOf(d.Messages[at.Header.Message].Inbox, d.Network.LinkIn(at.BeforeGuard()))
}

func (d *Design) validateMessages() error {
	switch {
	case d.Messages == nil && d.Routing.Route == nil:
		return errors.New("the design has no routing function")
	case d.Messages == nil && d.Transition != nil:
		return errors.New("setting Transition does not mix two routings; " +
			"load the change with TransitionFrom in design.Settings")
	case d.Messages == nil && len(d.Guards)+len(d.Waits) > 0:
		return errors.New("guards and waits need messages; add them to the result of Declared")
	case d.Messages != nil && d.Routing.Route != nil:
		return errors.New("the design has messages, each with a routing of its own, " +
			"so its Routing may have only a name")
	}
	for i, m := range d.Messages {
		if err := m.validate(d); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
	}
	return nil
}

func (m *Message) validate(d *Design) error {
	unsendable := func(c int) bool {
		return c < 0 || c >= len(d.Messages) || d.Messages[c].Outbox == nil || d.Messages[c].Among == nil
	}
	switch {
	case m.Network == nil || m.Network.Nodes() != d.Network.Nodes() || m.Network.Addresses() != d.Network.Addresses():
		return errors.New("its network must have the routers and addresses of the design")
	case m.Routing.Route == nil && m.Old.Route == nil:
		return errors.New("it has no routing function")
	case m.Old.Route != nil && d.Transition == nil:
		return errors.New("it has an old routing, and the design no Transition")
	case m.Causes != nil && m.Inbox == nil || slices.ContainsFunc(m.Causes, unsendable):
		return errors.New("it needs an inbox, and each message that it causes an outbox and addresses to go to")
	}
	for c := range Channel(m.Network.Channels()) {
		lane := m.Lane(m.Network.LinkOf(c))
		if int(lane.Link) >= d.Network.Links() || lane.VC >= d.Network.VCs(lane.Link) {
			return fmt.Errorf("its channel %s is not in the design's network", m.Network.ChannelName(c))
		}
	}
	return m.Traffic.validate(d.Network)
}
