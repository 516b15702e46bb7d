package routing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/ordered"
)

// Stepper gives the plain meaning of a design, for one packet at a time. The evidence checker and the simulator
// run it. The engine has a second implementation, on sets of packets, and each check of evidence compares the two.
//
// A choice that the router does not make is never offered as a choice of channels, where it would pass for an
// escape. Which table routes a packet, what it causes and whether a dependency stops it are all settled as it
// enters a channel: the channel is offered once with each header.
//
// A Stepper keeps scratch space: each goroutine needs its own, and a result lasts until the next call.
type Stepper struct {
	*Design
	plain   *Evaluator
	evals   map[table]*Evaluator
	own     map[int32][]Channel // by message; see Message.Own
	guardOf map[Link]int32      // 1 + the index of the guard of a link
	exitOf  map[Node]int32
	waitsOf map[Channel][]int32
	reads   Reads
	routed  Reads // of the routing function alone
	lost    Link
	offers  []Offer
}

type table struct {
	message int32
	old     bool
}

// Offer is a hop that a packet may take, and the header that it has afterwards.
type Offer struct {
	Hop
	Header Header
}

// NewStepper returns a Stepper for d, which must pass [Design.Validate].
func NewStepper(d *Design) *Stepper {
	if d.Messages == nil {
		return &Stepper{Design: d, plain: NewEvaluator(d)}
	}
	s := &Stepper{
		Design: d, evals: map[table]*Evaluator{}, own: map[int32][]Channel{},
		guardOf: map[Link]int32{}, exitOf: map[Node]int32{}, waitsOf: map[Channel][]int32{},
	}
	for i, g := range d.Guards {
		for _, l := range g.Links {
			s.guardOf[l] = int32(i + 1)
		}
		for _, v := range g.Exits {
			s.exitOf[v] = int32(i + 1)
		}
	}
	for i, w := range d.Waits {
		for _, c := range w.Holds {
			s.waitsOf[c] = append(s.waitsOf[c], int32(i+1))
		}
	}
	return s
}

// Injected is a packet at its source, in the given header state.
func (n *Network) Injected(source Endpoint, dest Address, state int, h Header) Position {
	return Position{At: n.Router(source), In: NoChannel, State: state, Source: source, Dest: dest, Header: h}
}

// Entered is the packet after it has moved into c.
func (n *Network) Entered(at Position, c Channel, state int, h Header) Position {
	l, _ := n.LinkOf(c)
	at.At, at.In, at.State, at.Header = n.To(l), c, state, h
	return at
}

// After is the packet after it has taken o, which must cross a link.
func (n *Network) After(at Position, o Offer) Position {
	return n.Entered(at, n.Channel(o.Link, o.VC), o.State, o.Header)
}

// Reads tells which optional facts the last step used. Packets that differ only in the others have the same offers.
func (s *Stepper) Reads() Reads { return s.reads }

// RoutingReads is Reads for the routing function of the packet's message, if the last step ran it.
func (s *Stepper) RoutingReads() Reads { return s.routed }

// Lost is a failed link that the routing offered in the last step, or NoLink.
func (s *Stepper) Lost() Link { return s.lost }

// Starts lists the ways in which source may start a packet for dest.
func (s *Stepper) Starts(source Endpoint, dest Address) (starts []Position, err error) {
	if s.plain != nil {
		states, err := s.plain.Starts(source, dest)
		starts = slices.Grow(starts, len(states))
		for _, state := range states {
			starts = append(starts, s.Network.Injected(source, dest, state, Header{}))
		}
		return starts, err
	}
	for i := range s.Messages {
		if t := s.Messages[i].Traffic; t.To != nil && !t.Has(s.Network, source, dest) {
			continue
		}
		ways, err := s.launch(Header{Message: int32(i)}, source, dest)
		if err != nil {
			return nil, err
		}
		for _, way := range ways {
			starts = append(starts, s.Network.Injected(source, dest, way.State, way.Header))
		}
	}
	return starts, nil
}

// launch lists the states and headers in which the message of h may set out. A sender may use the header
// of either routing, whatever its router has done. One that starts it in no state strands it.
func (s *Stepper) launch(h Header, from Endpoint, to Address) (ways []Offer, err error) {
	m := &s.Messages[h.Message]
	if m.Outbox != nil && s.Network.Owner(to) == from {
		return []Offer{{Header: h}}, nil
	}
	for _, old := range []bool{true, false} {
		if m.Table(old).Route == nil {
			continue
		}
		states, err := s.evaluator(h.Message, old).Starts(from, to)
		if err != nil {
			return nil, err
		}
		if len(states) == 0 {
			unrouted := h
			unrouted.Unrouted, unrouted.Old = true, old
			ways = append(ways, Offer{Header: unrouted})
		}
		for _, state := range states {
			for _, h.Old = range s.Tables(m, s.Network.Router(from)) {
				ways = ordered.Add(ways, Offer{Hop{State: state}, h})
			}
		}
	}
	return ways, nil
}

func (s *Stepper) evaluator(message int32, old bool) *Evaluator {
	key := table{message, old}
	if s.evals[key] == nil {
		m := &s.Messages[message]
		s.evals[key] = NewEvaluator(&Design{Network: m.Network, Routing: m.Table(old)})
	}
	return s.evals[key]
}

// Step lists what a packet may do next, in order of link and VC. Hops that leave the network come first.
func (s *Stepper) Step(at Position) ([]Offer, error) {
	s.offers = s.offers[:0]
	if s.plain != nil {
		hops, err := s.plain.Hops(at)
		for _, h := range hops {
			s.offers = append(s.offers, Offer{Hop: h})
		}
		s.reads, s.routed, s.lost = s.plain.Reads(), s.plain.Reads(), s.plain.Lost()
		return s.offers, err
	}
	s.reads, s.lost = Reads{In: true}, NoLink
	var err error
	switch {
	case at.Header.Bound != 0:
		s.await(at)
	case at.Header.Guard != 0:
		err = s.pass(at)
	default:
		err = s.approach(at)
	}
	s.bind()
	slices.SortStableFunc(s.offers, func(a, b Offer) int { return cmp.Or(int(a.Link-b.Link), a.VC-b.VC) })
	return s.offers, err
}

// enter offers each VC of l, unless it has failed.
func (s *Stepper) enter(l Link, branch, state int, h Header) {
	if s.Network.Failed(l) {
		s.lost = l
		return
	}
	for vc := range s.Network.VCs(l) {
		s.offers = ordered.Add(s.offers, Offer{Hop{Link: l, VC: vc, State: state, Branch: branch}, h})
	}
}

// bind offers each channel once more for each dependency that may stop a packet in it.
func (s *Stepper) bind() {
	for _, o := range s.offers {
		if o.Link == NoLink {
			continue
		}
		for _, bound := range s.waitsOf[s.Network.Channel(o.Link, o.VC)] {
			s.offers = ordered.Add(s.offers, Offer{Hop{Link: o.Link, VC: o.VC, Branch: o.Branch}, Header{Bound: bound}})
		}
	}
}

// await leads a packet that a dependency has stopped to what it waits for. There it ends.
func (s *Stepper) await(at Position) {
	h, w := at.Header, &s.Waits[at.Header.Bound-1]
	l, _ := s.Network.LinkOf(w.Takes[0])
	switch {
	case h.Served:
		s.offers = append(s.offers, Offer{Hop: Hop{Link: NoLink, Host: NoEndpoint, Due: true}})
	case at.At != s.Network.From(l):
		s.enter(w.Bridge, 0, 0, h)
	case s.Network.Failed(l):
		s.lost = l
	default:
		h.Served = true
		for _, c := range w.Takes {
			_, vc := s.Network.LinkOf(c)
			s.offers = append(s.offers, Offer{Hop{Link: l, VC: vc}, h})
		}
	}
}

// guard is 1 + the index of the resource that a packet must take before o, or 0.
func (s *Stepper) guard(at Position, o Offer) int32 {
	g := s.guardOf[o.Link]
	if o.Link == NoLink {
		g = s.exitOf[at.At]
	}
	if s.guardOf[s.Network.LinkIn(at)] == g {
		return 0
	}
	return g
}

// LinkIn is the link that a packet came by, or NoLink if it was just injected.
func (n *Network) LinkIn(at Position) Link {
	if at.In == NoChannel {
		return NoLink
	}
	return n.channelLink[at.In]
}

// approach offers the packet its moves, with the way to a resource in place of those that it guards.
// All branches behind one resource take it together.
func (s *Stepper) approach(at Position) error {
	moves, err := s.moves(at)
	for _, o := range moves {
		h := at.Header
		h.Guard, h.LeftAt, h.Left = s.guard(at, o), at.At, at.In
		if h.Guard == 0 {
			s.offers = append(s.offers, o)
			continue
		}
		branch := o.Branch
		for _, other := range moves {
			if s.guard(at, other) == h.Guard {
				branch = min(branch, other.Branch)
			}
		}
		g := &s.Guards[h.Guard-1]
		if at.At == s.Network.From(g.Link) {
			s.enter(g.Link, branch, at.State, h)
		} else {
			s.enter(g.To[at.At], branch, at.State, h)
		}
	}
	return err
}

// pass leads a packet through a resource and back, and then offers the moves that this guards.
func (s *Stepper) pass(at Position) error {
	g, left := &s.Guards[at.Header.Guard-1], at.BeforeGuard()
	switch {
	case at.At == left.At:
	case s.Network.LinkIn(at) == g.Link:
		s.enter(g.Back[left.At], 0, at.State, at.Header)
		return nil
	default:
		s.enter(g.Link, 0, at.State, at.Header)
		return nil
	}
	moves, err := s.moves(left)
	for _, o := range moves {
		if s.guard(left, o) == at.Header.Guard {
			s.offers = append(s.offers, o)
		}
	}
	return err
}

// moves lists what a message may do, but for resources and dependencies.
func (s *Stepper) moves(at Position) ([]Offer, error) {
	net, h := s.Network, at.Header
	m, in := &s.Messages[h.Message], s.Network.LinkIn(at)
	_, to := at.Ends()
	switch {
	case h.Unrouted || m.Table(h.Old).Route == nil && net.QueueOf(m.Inbox, in) == NoEndpoint:
		return nil, nil
	case in == NoLink && m.Outbox != nil:
		s.reads.Source = true
		return []Offer{{Hop{Link: m.Outbox[at.Source], State: at.State}, h}}, nil
	case net.QueueOf(m.Inbox, in) != NoEndpoint:
		return s.serve(at, net.QueueOf(m.Inbox, in))
	case net.QueueOf(m.Outbox, in) == net.Owner(to): // a message to oneself crosses no link
		return s.arrive(at, Hop{Link: NoLink, Host: net.Owner(to)}), nil
	}
	return s.travel(at)
}

// travel lists what the routing of a message offers.
func (s *Stepper) travel(at Position) (moves []Offer, err error) {
	h, m := at.Header, &s.Messages[at.Header.Message]
	if s.own[h.Message] == nil {
		s.own[h.Message] = m.Own(s.Network)
	}
	eval := s.evaluator(h.Message, h.Old)
	in := at.In
	if in != NoChannel {
		in = s.own[h.Message][in]
	}
	hops, err := eval.Hops(at.alone(in))
	if err != nil && m.Name != "" {
		err = fmt.Errorf("class %s: %w", m.Name, err)
	}
	s.reads.Source = s.reads.Source || eval.Reads().Source && !h.Caused
	s.routed, s.lost = eval.Reads(), eval.Lost()
	for _, hop := range hops {
		if hop.Link == NoLink {
			moves = append(moves, s.arrive(at, hop)...)
			continue
		}
		lane := m.Lane(hop.Link, hop.VC)
		hop.Link, hop.VC = lane.Link, lane.VC
		for _, h.Old = range s.Tables(m, s.Network.To(hop.Link)) {
			moves = append(moves, Offer{hop, h})
		}
	}
	return moves, err
}

// arrive follows a hop that leaves the network: to the wrong endpoint, or else to
// the right one or its inbox. There it is settled what the message causes.
func (s *Stepper) arrive(at Position, exit Hop) (moves []Offer) {
	h, m := at.Header, &s.Messages[at.Header.Message]
	_, to := at.Ends()
	if !s.Network.Delivers(exit, at.At, to) {
		exit.Host = Dropped
		return []Offer{{Hop: exit}}
	}
	if !exit.Due {
		exit.Due, exit.Host = true, s.Network.Owner(to)
	}
	if m.Inbox == nil || exit.Host == NoEndpoint {
		return []Offer{{Hop: exit}}
	}
	inbox := Hop{Link: m.Inbox[exit.Host], Branch: exit.Branch}
	h.Old = false
	for _, next := range m.Causes {
		if !s.targets(at, exit.Host, next).Empty() {
			h.Then = int32(next + 1)
			moves = append(moves, Offer{inbox, h})
		}
	}
	if moves == nil || m.MayEnd {
		h.Then = 0
		moves = append(moves, Offer{inbox, h})
	}
	return moves
}

// targets is where e may send message next, on receiving the packet.
func (s *Stepper) targets(at Position, e Endpoint, next int) Destinations {
	m, back := &s.Messages[next], at.Source
	switch {
	case m.To == ToAny:
		return m.Among(e)
	case m.To == ToSender && at.Header.Caused:
		back = at.Header.From
	default:
		s.reads.Source = true
	}
	var allowed []Address
	for a, end := s.Network.AddressesOf(back); a < end; a++ {
		if s.Network.space.Has(m.Among(e), int(a)) {
			allowed = append(allowed, a)
		}
	}
	return s.Network.Destinations(allowed...)
}

// serve takes a message out of the inbox of e: for good, or as the one that it causes into an outbox.
func (s *Stepper) serve(at Position, e Endpoint) (moves []Offer, err error) {
	if at.Header.Then == 0 {
		return []Offer{{Hop: Hop{Link: NoLink, Host: e, Due: true}}}, nil
	}
	next := at.Header.Then - 1
	for to := range s.Network.Members(s.targets(at, e, int(next))) {
		ways, err := s.launch(Header{Message: next, Caused: true, From: e, To: to}, e, to)
		if err != nil {
			return nil, err
		}
		for _, way := range ways {
			way.Link = s.Messages[next].Outbox[e]
			moves = append(moves, way)
		}
	}
	return moves, nil
}
