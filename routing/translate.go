package routing

// Translate runs f with the packet shown in another network, which lies over a part of its own. Both
// must have one endpoint and one address at each router, numbered like it. node and link give the
// counterparts of routers and links; the packet's router and destination must have one. f gathers the
// hops with Consult, as they are not hops of the packet's own network. It is for the packages of cdg itself.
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
