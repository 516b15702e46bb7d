package algorithm

import "github.com/cdg/cdg/routing"

// way is how a packet can get nearer to its destination along one dimension.
type way struct {
	toward   int // as Packet.Toward: 0 if the dimension is done
	up, down bool
}

func wayAlong(p *routing.Packet, dim int) way {
	toward, g := p.Toward(dim), p.Network().Grid()
	switch {
	case toward == 0 || !g.Wraps(dim):
		return way{toward, toward > 0, toward < 0}
	case g.Kind == routing.OneWayTorus:
		return way{toward, true, false}
	}
	here, side := p.Network().Coord(p.At(), dim), g.Sides[dim]
	// On an even ring the two bounds differ, and between them lies the tie.
	if toward > 0 {
		return way{toward, p.DestBelow(dim, here+side/2+1), !p.DestBelow(dim, here+(side+1)/2)}
	}
	return way{toward, p.DestBelow(dim, here-(side-1)/2), !p.DestBelow(dim, here-side/2)}
}

// step is the next link up or down dim. On a HyperX it leads straight to the destination's coordinate.
func step(p *routing.Packet, dim, sign int) routing.Link {
	n := p.Network()
	g := n.Grid()
	if g.Kind != routing.HyperX {
		return n.Way(p.At(), dim, sign)
	}
	offset := p.DestCoord(dim) - n.Coord(p.At(), dim)
	for _, side := range g.Sides[:dim] {
		offset *= side
	}
	return n.Between(p.At(), p.At()+routing.Node(offset))
}

func dimensions(p *routing.Packet) int { return len(p.Network().Grid().Sides) }

// someDimensions gives the dimensions that this run of an adaptive routing looks at: all on a plane, where
// nine groups of destinations are cheap, and else any one. On a HyperX each coordinate is a group.
func someDimensions(p *routing.Packet) (first, end int) {
	dims := dimensions(p)
	if dims == 1 || dims == 2 && p.Network().Grid().Kind != routing.HyperX {
		return 0, dims
	}
	first = p.Any(dims)
	return first, first + 1
}

// nearerOnGrid calls take for each link that shortens the way, or delivers the packet.
func nearerOnGrid(p *routing.Packet, take func(*routing.Packet, routing.Link)) {
	first, end := someDimensions(p)
	done := first == 0 // one run is enough to notice arrival
	for dim := first; dim < end; dim++ {
		w := wayAlong(p, dim)
		if w.up {
			take(p, step(p, dim, 1))
		}
		if w.down {
			take(p, step(p, dim, -1))
		}
		done = done && w.toward == 0
	}
	for dim := end; done && dim < dimensions(p); dim++ {
		done = p.Toward(dim) == 0
	}
	if done {
		p.Deliver()
	}
}

func onAnyVC(p *routing.Packet, l routing.Link) { p.Go(l, routing.AnyVC) }

// ringClasses is the number of VC classes that orderedHop uses on g.
func ringClasses(g *routing.Grid) int {
	for dim := range g.Sides {
		if g.Wraps(dim) {
			return 2
		}
	}
	return 1
}

// orderedHop is the dimension-order hop. If there is none to make, it delivers and gives NoLink.
// The class is 0 while a wrap link lies ahead in the dimension, and else the last. No
// class closes a ring, and the class needs no memory of earlier hops.
func orderedHop(p *routing.Packet, classes int) (l routing.Link, class int) {
	for dim := range dimensions(p) {
		w, sign := wayAlong(p, dim), -1
		if w.toward == 0 {
			continue
		}
		if w.up {
			sign = 1
		}
		if sign == w.toward {
			class = classes - 1
		}
		return step(p, dim, sign), class
	}
	p.Deliver()
	return routing.NoLink, 0
}
