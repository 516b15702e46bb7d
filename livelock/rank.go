package livelock

import (
	"math"

	"github.com/cdg/cdg/routing"
)

// ranker turns a priority policy into an order on packets.
type ranker struct {
	*sim
	policy routing.Priority
	// toRouter holds, for the destination routers seen so far, every router's distance.
	toRouter [][]uint16
	// golden is the entry of the golden packet, and goldenWas its number.
	golden    packetID
	goldenWas int64
}

func newRanker(s *sim) *ranker {
	return &ranker{sim: s, policy: s.design.Flow.Priority, golden: noPacket}
}

// byPacket reports whether the policy looks at packets. The others, round-robin
// and fixed by port, are a matter for each arbiter.
func (r *ranker) byPacket() bool {
	return r.policy != routing.NoPriority && r.policy != routing.RoundRobin && r.policy != routing.ByPort
}

// rank is the standing of packet id at a router: the lowest wins, and then the lowest packet number.
func (r *ranker) rank(id packetID, at routing.Node) int64 {
	p := &r.packets[id]
	switch r.policy {
	case routing.OldestFirst:
		return p.injected
	case routing.YoungestFirst:
		return -p.injected
	case routing.ClosestFirst:
		return int64(r.distance(at, p.Dest))
	case routing.FarthestFirst:
		return -int64(r.distance(at, p.Dest))
	case routing.ByClass:
		return int64(p.Class)
	case routing.Deadline:
		const cyclesPerHop = 8
		if p.Deadline == 0 {
			p.Deadline = cyclesPerHop * int64(1+r.distance(r.net.Router(p.Source), p.Dest))
		}
		return p.injected + p.Deadline
	case routing.GoldenPacket:
		if id == r.goldenPacket() {
			return -1
		}
		return int64(r.choose(math.MaxInt32))
	case routing.Random:
		return int64(r.choose(math.MaxInt32))
	default:
		return 0
	}
}

// goldenPacket is the packet that outranks all until it arrives. The gold goes round
// the table of packets, which is finite, so every packet gets it if it stays long enough.
func (r *ranker) goldenPacket() packetID {
	for range r.packets {
		if r.golden != noPacket && r.packets[r.golden].number == r.goldenWas && r.goldenWas >= 0 {
			break
		}
		r.golden = (r.golden + 1) % packetID(len(r.packets))
		r.goldenWas = r.packets[r.golden].number
	}
	return r.golden
}

// distance is the fewest links from a router to the router of dest.
func (r *ranker) distance(from routing.Node, dest routing.Address) int {
	net, to := r.net, r.net.Router(r.net.Owner(dest))
	if net.IntactGrid() {
		return gridDistance(net, from, to)
	}
	if r.toRouter == nil {
		r.toRouter = make([][]uint16, net.Nodes())
	}
	if r.toRouter[to] == nil {
		table := make([]uint16, net.Nodes())
		for v := range table {
			table[v] = math.MaxUint16
		}
		table[to] = 0
		for queue := []routing.Node{to}; len(queue) > 0; queue = queue[1:] {
			for _, l := range net.In(queue[0]) {
				if v := net.From(l); table[v] == math.MaxUint16 && table[queue[0]] < math.MaxUint16-1 {
					table[v], queue = table[queue[0]]+1, append(queue, v)
				}
			}
		}
		r.toRouter[to] = table
	}
	return int(r.toRouter[to][from])
}

func gridDistance(net *routing.Network, from, to routing.Node) (total int) {
	g := net.Grid()
	for dim, side := range g.Sides {
		up := net.Coord(to, dim) - net.Coord(from, dim)
		switch apart := max(up, -up); g.Kind {
		case routing.Mesh:
			total += apart
		case routing.Torus:
			total += min(apart, side-apart)
		case routing.OneWayTorus:
			total += (up + side) % side
		case routing.HyperX:
			total += min(apart, 1)
		}
	}
	return total
}

// throttleAfter is how often a source is passed over before the others are throttled for it.
func (r *ranker) throttleAfter() int64 { return min(32, r.Patience/4) }
