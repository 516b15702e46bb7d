package floogen

import (
	"context"
	"slices"
	"sync"

	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// This file is FlooNoC's router: it selects an output port, which the crossbar may have tied off.

// plane is the routers of one physical network.
type plane struct {
	*network
	order algorithm // never a mirrored one
	wires []*link
	// tables has each router's port for each endpoint. Under SRC sources is in its place.
	tables  []func() []byte
	sources *sourceTables
}

// newPlane routes requests, or else responses. All classes share the searches, through in.
func newPlane(ctx context.Context, in *format.Input, n *network, wires []*link, responses bool) (*plane, error) {
	p := &plane{network: n, order: n.algorithm, wires: wires}
	if n.algorithm.mirrored() {
		p.order = yx
		if (n.algorithm == xyMirrored) != responses {
			p.order = xy
		}
	}
	if p.order.byCoordinates() {
		p.tables = slice.Map(n.routers, func(v *node) func() []byte {
			port := func(e *node) byte { return p.toward(v.id, e.id) }
			return sync.OnceValue(func() []byte { return slice.Map(n.endpoints, port) })
		})
		return p, nil
	}
	if p.order == sourceRoutes {
		var err error
		p.sources, err = newSourceTables(ctx, in, n)
		return p, err
	}
	ports, err := in.Once("\x00routes of "+in.Path, func() ([]byte, error) { return n.idTables(ctx) })
	for table := range slices.Chunk(ports, len(n.endpoints)) {
		p.tables = append(p.tables, func() []byte { return table })
	}
	return p, err
}

// toward is the port that dimension order takes.
func (p *plane) toward(here, dest coordinates) byte {
	dims := [2]int{0, 1}
	if p.order == yx {
		dims = [2]int{1, 0}
	}
	for _, dim := range dims {
		switch {
		case dest[dim] > here[dim]:
			return [...]byte{east, north}[dim]
		case dest[dim] < here[dim]:
			return [...]byte{west, south}[dim]
		}
	}
	return byte(min(eject+dest[2], maxPorts))
}

// tiedOff reports whether the crossbar lacks the way from one port to another.
func (p *plane) tiedOff(in, out int) bool {
	alongX := func(port int) bool { return port == east || port == west }
	alongY := func(port int) bool { return port == north || port == south }
	return in == out || p.order == xy && alongY(in) && alongX(out) || p.order == yx && alongX(in) && alongY(out)
}

func (v *node) at(port int) *link {
	if port < 0 || port >= len(v.ports) {
		return nil
	}
	return v.ports[port]
}

func (p *plane) route(packet *routing.Packet) {
	v := p.routers[packet.At()]
	in := p.portIn(packet)
	var out *link
	if p.order == sourceRoutes {
		out = v.at(p.sources.port(packet, v, in))
	} else {
		out = v.at(int(routing.Lookup(packet, p.tables[v.number]())))
	}
	switch {
	case out == nil, p.tiedOff(in, out.port):
	case out.to.kind == endpoint:
		packet.DeliverTo(routing.Endpoint(out.to.number))
	default:
		packet.Go(out.wire, routing.AnyVC)
	}
}

// portIn is the port by which a packet has entered its router.
func (p *plane) portIn(packet *routing.Packet) int {
	if l, _ := packet.In(); l != routing.NoLink {
		return p.wires[l].back.port
	}
	if source := packet.Source(); source != routing.NoEndpoint {
		if l := p.endpoints[source].links[0].back; l.from.number == int(packet.At()) {
			return l.port
		}
	}
	return noPort
}

// origin cites the algorithm, and the connection that it selects.
func (p *plane) origin(at routing.Position) []routing.Line {
	v, port := p.routers[at.At], noPort
	switch {
	case p.order != sourceRoutes:
		port = int(p.tables[at.At]()[at.Dest])
	case at.Source != routing.NoEndpoint:
		port = p.sources.onRoute(at.Source, at.Dest, v)
	}
	lines := []routing.Line{{File: p.path, Number: p.routedOn}}
	if l := v.at(port); l != nil && l.line != p.routedOn {
		lines = append(lines, routing.Line{File: p.path, Number: l.line})
	}
	return lines
}
