package routing

import (
	"cmp"
	"errors"

	"github.com/cdg/cdg/routing/addrset"
)

// Position is all that a routing can know of one packet.
type Position struct {
	At     Node
	In     Channel // the channel that it came by, or NoChannel if it was just injected
	State  int     // its header state
	Source Endpoint
	Dest   Address
	Header Header
}

// AnyVC, as the VC of an offered hop, stands for each VC of the link.
const AnyVC = -1

// Dropped, as the Host of a hop that leaves the network, says that the packet or its copy is lost there.
const Dropped Endpoint = -2

// Hop is one thing that a packet may do next: cross a link, or leave the network.
type Hop struct {
	Link  Link // NoLink to leave the network here
	VC    int
	State int // the header state after the hop; it must fit 32 bits
	// Host is the endpoint that takes a packet that leaves. NoEndpoint means the
	// owner of the destination; if that is not at this router, delivery fails.
	Host Endpoint
	// Due says that a packet that leaves is meant to leave here, whoever owns its
	// destination: it is a copy of a multicast, or the reply to the message that was injected.
	Due bool
	// Branch tells the copies of a multicast packet apart, counting from 1. The packet
	// needs one hop of each branch, and any hop of a branch will do. It is 0 for unicast.
	Branch int
}

// Packet is a routing function's view of a packet, and takes its answer. It is
// valid only during the call.
type Packet struct {
	view
	hops   []Hop
	starts []int
	err    error
	reads  Reads
	lost   Link // the last failed link that was offered

	split *addrset.Splitter // answers for a set of destinations; nil for a single one
	picks []pick            // the answers to Any for a single destination
	asked int
}

// view is the part of a packet that Consult can change.
type view struct {
	net    *Network
	at     Node
	in     Link
	vc     int
	state  int
	source Endpoint
	dest   Address // unknownDest while the splitter stands for it
	inlay  *Inlay  // if net is a part; the splitter still has addresses of the whole

	sourceGiven bool // by AsSentBy, so that it is not read from the packet
}

const unknownDest Address = -1

type pick struct{ taken, of int }

// Reads records which optional facts a routing function has used.
type Reads struct{ In, Source bool }

// Network is the network that the packet is in.
func (p *Packet) Network() *Network { return p.net }

// At is the router that the packet is at.
func (p *Packet) At() Node { return p.at }

// In gives the link and the VC that the packet came by: NoLink and 0 if it was just injected.
func (p *Packet) In() (l Link, vc int) {
	p.reads.In = true
	return p.in, p.vc
}

// State is the packet's header state.
func (p *Packet) State() int { return p.state }

// Source is the endpoint that sent the packet. Asking for it after the first hop
// makes the analysis follow each source apart; a header state is cheaper.
func (p *Packet) Source() Endpoint {
	p.reads.Source = p.reads.Source || !p.sourceGiven
	return p.source
}

// Dest is the packet's destination. Asking for it makes the analysis run the
// function for each destination in turn; the narrower questions are far cheaper.
func (p *Packet) Dest() Address {
	switch {
	case p.dest != unknownDest:
		return p.dest
	case p.inlay != nil:
		return p.inlay.Address(Address(p.split.Address()))
	}
	return Address(p.split.Address())
}

// DestIn reports whether the destination is in set, which the packet's network must have made.
func (p *Packet) DestIn(set Destinations) bool {
	if !p.net.space.Fits(set) {
		panic("DestIn was given the destinations of another network")
	}
	if p.dest == unknownDest {
		return p.among(set)
	}
	return p.net.space.Has(set, int(p.dest))
}

// among asks the splitter about destinations of the packet's network.
func (p *Packet) among(set Destinations) bool {
	if p.inlay != nil {
		return p.split.MemberOf(func() Destinations { return p.inlay.inWhole(set) })
	}
	return p.split.Member(set)
}

// Arrived reports whether the destination is attached to this router.
func (p *Packet) Arrived() bool {
	if p.dest == unknownDest {
		return p.among(p.net.OwnedBy(p.net.EndpointsAt(p.at)...))
	}
	return p.net.Router(p.net.owner[p.dest]) == p.at
}

// DestBelow reports whether the destination's coordinate in dimension dim of a grid is less than c.
func (p *Packet) DestBelow(dim, c int) bool {
	switch {
	case p.dest != unknownDest:
		return p.DestCoord(dim) < c
	case p.inlay != nil:
		return p.split.Member(halfSpace(p.inlay.below()[dim], c))
	}
	return p.split.Member(p.net.Below(dim, c))
}

// Toward compares the destination's coordinate in dimension dim of a grid with
// this router's: 1 if it is greater, -1 if less, 0 if equal. It ignores wrap links.
func (p *Packet) Toward(dim int) int {
	lowest, highest := p.net.CoordRange(dim)
	switch here := p.net.Coord(p.at, dim); {
	case p.dest != unknownDest:
		return cmp.Compare(p.DestCoord(dim), here)
	case here > lowest && p.DestBelow(dim, here):
		return -1
	case here == highest || p.DestBelow(dim, here+1):
		return 0
	}
	return 1
}

// DestCoord is the destination's coordinate in dimension dim of a grid.
func (p *Packet) DestCoord(dim int) int {
	if p.dest != unknownDest {
		return p.net.EndpointCoord(p.net.owner[p.dest], dim)
	}
	low, high := p.net.CoordRange(dim)
	for high++; high-low > 1; {
		if middle := low + (high-low)/2; p.DestBelow(dim, middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

// Lookup is the entry for the packet's destination in a table indexed by address.
func Lookup[T ~uint8 | ~uint16 | ~int16 | ~int32 | ~int](p *Packet, table []T) T {
	switch {
	case p.dest != unknownDest:
		return table[p.dest]
	case p.inlay != nil:
		return addrset.LookupVia(p.split, table, p.inlay.local)
	}
	return addrset.Lookup(p.split, table)
}

// Any runs the rest of the function once for each number from 0 to n-1, and
// permits whatever any of those runs offers. Use it in place of a loop whose
// turns ask unrelated questions: a loop over n dimensions divides the
// destinations into 3^n groups, and Any into 3n. n must be from 1 to MaxChannels.
func (p *Packet) Any(n int) int {
	switch {
	case n < 1:
		panic("Any needs at least one choice")
	case n > MaxChannels:
		panic("Any was given more than MaxChannels choices")
	case n == 1:
		return 0
	case p.split != nil:
		return p.split.Any(n)
	case p.asked == len(p.picks):
		p.picks = append(p.picks, pick{0, n})
	}
	p.asked++
	return p.picks[p.asked-1].taken
}

// Offer permits a hop, unless its link has failed or a terminal would forward it.
// A branch whose links have all failed loses its copy.
func (p *Packet) Offer(h Hop) {
	if p.net.terminals != nil && p.passesTerminal(h.Link) {
		return
	}
	if p.net.Failed(h.Link) {
		p.lost = h.Link
		if h.Branch == 0 {
			return
		}
		h = Hop{Link: NoLink, Host: Dropped, Branch: h.Branch}
	}
	p.hops = append(p.hops, h)
}

// passesTerminal reports whether taking l would make a terminal forward the packet.
func (p *Packet) passesTerminal(l Link) bool {
	isCable := func(l Link) bool { return uint(l) < uint(p.net.Links()) && !p.net.Inner(l) }
	if p.net.Forwards(p.at) || !isCable(l) {
		return false
	}
	in, _ := p.In()
	return isCable(in)
}

// Go permits crossing l on the given VC, which may be AnyVC, with the header
// state unchanged. If l is NoLink, as beyond the edge of a mesh, it does nothing.
// l may be an exit; see [Network.Way].
func (p *Packet) Go(l Link, vc int) { p.GoAs(l, vc, p.state) }

// GoAs is Go with a new header state.
func (p *Packet) GoAs(l Link, vc, state int) {
	if e := l.Exit(); e != NoEndpoint {
		p.DeliverTo(e)
	} else if l != NoLink {
		p.Offer(Hop{Link: l, VC: vc, State: state})
	}
}

// Deliver lets the packet leave the network here, for the owner of its destination.
func (p *Packet) Deliver() { p.DeliverTo(NoEndpoint) }

// DeliverTo lets the packet leave the network for e, an endpoint at this router.
func (p *Packet) DeliverTo(e Endpoint) { p.Offer(Hop{Link: NoLink, Host: e}) }

// Begin, in a Start function, lets the packet start in the given header state.
func (p *Packet) Begin(state int) { p.starts = append(p.starts, state) }

// Fail reports that the routing is not well defined for this packet. It ends the analysis with err.
func (p *Packet) Fail(err error) {
	if err == nil {
		err = errors.New("the routing fails, and gives no reason")
	}
	if p.err == nil {
		p.err = err
	}
}

// Override is a way in which Consult shows the packet as other than it is.
type Override struct {
	what  overridden
	state int
	in    Lane
	dest  Address
	from  Endpoint
	net   *Network
}

type overridden byte

const (
	itsState overridden = iota
	itsWayIn
	itsSource
	itsDest
	itsNetwork
)

// AsState shows the packet with another header state.
func AsState(state int) Override { return Override{what: itsState, state: state} }

// AsArrivedBy shows the packet as having come by another link or VC; NoLink means just injected.
func AsArrivedBy(l Link, vc int) Override { return Override{what: itsWayIn, in: Lane{l, vc}} }

// AsSentBy shows the packet with a source that the caller knows, so that the analysis need not follow sources apart.
func AsSentBy(e Endpoint) Override { return Override{what: itsSource, from: e} }

// AsBoundFor shows the packet with another destination.
func AsBoundFor(a Address) Override { return Override{what: itsDest, dest: a} }

// AsIn shows the packet in a network that differs only in its VCs and its inner links.
// The hops come back with AnyVC spelt out for that one.
func AsIn(n *Network) Override { return Override{what: itsNetwork, net: n} }

// Consult runs another routing function for this packet and appends its hops to
// into, without offering them. It is how one routing is built on another.
func (p *Packet) Consult(into []Hop, route func(*Packet), overrides ...Override) []Hop {
	saved, mark, spell := p.view, len(p.hops), false
	for _, o := range overrides {
		switch o.what {
		case itsState:
			p.state = o.state
		case itsWayIn:
			p.in, p.vc = o.in.Link, o.in.VC
		case itsSource:
			p.source, p.sourceGiven = o.from, true
		case itsDest:
			if o.dest < 0 {
				panic("AsBoundFor was given a negative address")
			}
			p.dest = o.dest
		case itsNetwork:
			p.net, spell = o.net, true
		}
	}
	route(p)
	for _, h := range p.hops[mark:] {
		if !spell || h.Link == NoLink || h.VC != AnyVC {
			into = append(into, h)
			continue
		}
		for h.VC = range p.net.VCs(h.Link) {
			into = append(into, h)
		}
	}
	p.view, p.hops = saved, p.hops[:mark]
	return into
}

// ConsultStart appends to into the states in which r would start this packet, without beginning them.
func (p *Packet) ConsultStart(into []int, r Routing) []int {
	if r.Start == nil {
		return append(into, 0)
	}
	mark := len(p.starts)
	r.Start(p)
	into = append(into, p.starts[mark:]...)
	p.starts = p.starts[:mark]
	return into
}

// Translate runs f with the packet shown in another network, which lies over a part of its own. Both
// must have one endpoint and one address at each router, numbered like it. node and link give the
// counterparts of routers and links; the packet's router and destination must have one. f gathers the
// hops with Consult, as they are not hops of the packet's own network.
func (p *Packet) Translate(net *Network, node func(Node) Node, link func(Link) Link, f func(*Packet)) {
	saved := p.view
	// The incoming link and the source count as read only if f asks for them.
	p.net, p.at, p.dest = net, node(p.at), Address(node(Node(p.Dest())))
	if p.in != NoLink {
		p.in = link(p.in)
	}
	if p.source != NoEndpoint {
		p.source = Endpoint(node(Node(p.source)))
	}
	f(p)
	p.view = saved
}

// StartIn is the Start of r, run as if in n; see [AsIn]. It is nil if r has none.
func (r Routing) StartIn(n *Network) func(*Packet) {
	if r.Start == nil {
		return nil
	}
	return func(p *Packet) { p.Consult(nil, r.Start, AsIn(n)) }
}
