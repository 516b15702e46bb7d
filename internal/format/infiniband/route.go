package infiniband

import (
	"context"
	"slices"

	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// toOwner stands for the port of whichever endpoint owns the address, so that a
// switch delivers to all its hosts at once.
const toOwner = 0

// compile restates the tables of a set by address.
func (s *Subnet) compile(ctx context.Context, set *tableSet) error {
	set.ports, set.firstBounce = make([][]uint8, len(s.routers)), make([]int, len(s.routers))
	err := work.For(ctx, len(s.routers), func(_, v int) error {
		set.ports[v] = s.compileTable(routing.Node(v), set.tables[v])
		return nil
	})
	if err != nil {
		return err
	}
	return work.For(ctx, len(s.routers), func(_, v int) error {
		set.firstBounce[v] = s.findBounce(set, v)
		return nil
	})
}

func (s *Subnet) compileTable(v routing.Node, t *forwarding) []uint8 {
	ports := slices.Repeat([]uint8{NoPort}, len(s.lids))
	if t == nil {
		return ports
	}
	byLID := t.ports
	for a, address := range s.lids {
		if int(address) < len(byLID) && byLID[address] != 0 {
			ports[a] = byLID[address]
		}
	}
	for out, e := range s.routers[v].exits {
		if e.host == routing.NoEndpoint {
			continue
		}
		first, _ := slices.BinarySearch(s.owner, e.host)
		for a := first; a < first+1<<s.hosts[e.host].lmc; a++ {
			if t.port(lid(s.lids[a])) == uint8(out) {
				ports[a] = toOwner
			}
		}
	}
	return ports
}

// findBounce gives the first address that v and a neighbour send to each other over one cable, or one past the last.
func (s *Subnet) findBounce(set *tableSet, v int) int {
	var beyond [NoPort + 1][]uint8
	var back [NoPort + 1]uint8
	for out, e := range s.routers[v].exits {
		// Each cable is examined from one end.
		if e.link != routing.NoLink && int(s.wiring.Wires[e.link].To) >= v {
			beyond[out], back[out] = set.ports[s.wiring.Wires[e.link].To], s.cables[e.link].In
		}
	}
	for a, out := range set.ports[v] {
		if theirs := beyond[out]; theirs != nil && theirs[a] == back[out] {
			return a
		}
	}
	return len(s.lids)
}

// takeTables gives each switch its table from a set.
func (f *designer) takeTables(set *tableSet) {
	for v := range f.routers {
		f.routers[v].table, f.routers[v].ports = set.tables[v], set.ports[v][:len(f.lids)]
	}
	noted := false
	for v, a := range set.firstBounce {
		if a >= len(f.lids) {
			continue
		}
		r := &f.routers[v]
		r.bounces = true
		for _, e := range r.exits {
			if e.link != routing.NoLink {
				f.routers[f.wiring.Wires[e.link].To].bounces = true
			}
		}
		if !noted {
			peer := f.routers[f.wiring.Wires[r.exit(r.ports[a]).link].To]
			f.note("switches %s and %s send LID %d to each other; a switch drops what it would send back, as if unrouted",
				r.name, peer.name, f.lids[a])
			noted = true
		}
	}
}

// separateDiscards has the ports that discard an SL told apart from the others.
func (f *designer) separateDiscards(r *router, used levels) {
	r.ports = slices.Clone(r.ports)
	ways := r.ways()
	for a, port := range r.ports {
		if port != toOwner {
			continue
		}
		out := f.facts.Hosts[f.owner[a]].SwitchPort
		discards := func(in uint8) bool { return r.lanes.row(in, out).discarded()&used != 0 }
		if out != 0 && slices.ContainsFunc(ways, discards) {
			r.ports[a] = out
		}
	}
}

func (f *designer) route(p *routing.Packet) {
	r := &f.routers[p.At()]
	out := routing.Lookup(p, r.ports)
	if out == toOwner {
		p.Deliver()
		return
	}
	f.send(p, r, out)
}

// send offers the hop by a port, unless the switch would drop the packet.
func (f *designer) send(p *routing.Packet, r *router, out uint8) {
	if r.bounces {
		if in, _ := p.In(); in != routing.NoLink && f.cables[in].In == out {
			return
		}
	}
	switch next, lane := r.exit(out), r.lanes.row(f.inPort(r, p), out).lane(p.State()); {
	case lane == ManagementVL:
	case next.host != routing.NoEndpoint:
		p.DeliverTo(next.host)
	default:
		p.Go(next.link, lane)
	}
}

// inPort is the port that the packet came in by, or one with the same lanes.
func (f *designer) inPort(r *router, p *routing.Packet) uint8 {
	if r.byInput {
		if in, _ := p.In(); in != routing.NoLink {
			return f.cables[in].In
		}
		if r.bySource {
			return f.facts.Hosts[p.Source()].SwitchPort
		}
	}
	return r.usualIn
}

func (f *designer) origin(at routing.Position) []routing.Line {
	if t := f.routers[at.At].table; t != nil {
		return []routing.Line{{File: t.file, Number: t.lineOf(lid(f.lids[at.Dest]))}}
	}
	return nil
}

// WithoutBounces is a design on the fabric's cables, whose switches drop what they would send back by the port
// that it came in. A fabric's own tables allow for that only among themselves, and not beside another routing.
func (f *Facts) WithoutBounces(d *routing.Design) *routing.Design {
	strict, route := *d, d.Routing.Route
	strict.Routing.Route = func(p *routing.Packet) {
		var room [4]routing.Hop
		in, _ := p.In()
		for _, h := range p.Consult(room[:0], route) {
			if in == routing.NoLink || h.Link == routing.NoLink || f.Cables[in].In != f.Cables[h.Link].Out {
				p.Offer(h)
			}
		}
	}
	return &strict
}
