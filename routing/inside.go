package routing

import (
	"github.com/cdg/cdg/internal/addrset"
	"github.com/cdg/cdg/internal/inside"
)

// These hold what only the packages of cdg may use, through inside.Of.
type (
	networkPart    = inside.Part[layout]
	designPart     = inside.Part[provenance] //nolint:unused // only other packages set and read it
	transitionPart = inside.Part[weaving]    //nolint:unused // as designPart
	evaluatorPart  = inside.Part[setEvaluator]
	packetPart     = inside.Part[translator]
)

// layout is the hidden part of a Network.
type layout struct {
	// Space lays out the network's sets of destinations.
	Space addrset.Space
}

// provenance is the hidden part of a Design.
type provenance struct { //nolint:unused // as designPart
	// File is the design file that it was built from, whose type lies above this package.
	File any
	// Routes is the design before its declared dependencies were added, if it has any.
	Routes *Design
	// Barred lists, for each link, those that a packet is forbidden to turn into. It is nil if none is.
	Barred [][]Link
}

// weaving is the hidden part of a Transition.
type weaving struct { //nolint:unused // as designPart
	// Woven says that the design's routing does mix the two ends.
	Woven bool
}

// setEvaluator is the hidden part of an Evaluator.
type setEvaluator struct{ e *Evaluator }

// HopsOfPart is Hops for the part of a set of destinations that split has come
// to, which stands in for at.Dest.
func (s *setEvaluator) HopsOfPart(at Position, split *addrset.Splitter) ([]Hop, error) {
	at.Dest = unknownDest
	if err := s.e.run(s.e.routing.Route, at, split); err != nil {
		return nil, err
	}
	return s.e.offered()
}

// StartsOfPart is to Starts what HopsOfPart is to Hops.
func (s *setEvaluator) StartsOfPart(source Endpoint, split *addrset.Splitter) ([]int, error) {
	return s.e.starts(source, unknownDest, split)
}

// Lost is a failed link that the routing offered in the last call, or NoLink.
func (s *setEvaluator) Lost() Link { return s.e.packet.lost }

// translator is the hidden part of a Packet.
type translator struct{ p *Packet }

// Translate runs f with the packet shown in another network, which lies over a part of its own. Both
// must have one endpoint and one address at each router, numbered like it. node and link give the
// counterparts of routers and links; the packet's router and destination must have one. f gathers the
// hops with Consult, as they are not hops of the packet's own network.
func (t *translator) Translate(net *Network, node func(Node) Node, link func(Link) Link, f func(*Packet)) {
	p := t.p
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
