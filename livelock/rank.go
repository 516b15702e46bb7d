package livelock

import (
	"errors"
	"math"
	"slices"

	"github.com/cdg/cdg/routing"
)

// ranking is what turns a priority policy into an order on packets.
type ranking struct {
	policy routing.Priority
	// A policy looks at packets, or has inputs take turns, or else is fixed by port.
	byPacket, takesTurns bool
	// bounded says that it passes over a packet only finitely often, so that a long wait is no starvation.
	bounded bool
	// toRouter holds, for the destination routers seen so far, every router's distance.
	toRouter [][]uint16
	// golden is the entry of the golden packet, and goldenWas its number.
	golden    packetID
	goldenWas int64
	// referee is set if an arbiter takes the place of the policy.
	referee *referee
}

func newRanking(policy routing.Priority) ranking {
	turns := policy == routing.NoPriority || policy == routing.RoundRobin
	return ranking{policy: policy, byPacket: !turns && policy != routing.ByPort, takesTurns: turns, golden: noPacket}
}

// arbitrate puts the arbiter of the design, if it has one, in the place of the policy.
func (s *sim) arbitrate() error {
	arbiter := s.design.Flow.Arbiter
	if arbiter == nil {
		s.bounded = s.takesTurns || s.policy.BoundsWaits(s.net)
		return nil
	}
	if s.Injection != "" {
		return errors.New("injection cannot apply: the arbiter of the design takes its place")
	}
	s.takesTurns, s.referee = false, &referee{grant: arbiter.Start(s.net)}
	return nil
}

// vcOf is the VC of a lane that is a channel, and 0 for any other.
func (s *sim) vcOf(i laneID) int {
	if i == noLane || int(i) >= s.net.Channels() {
		return 0
	}
	_, vc := s.net.LinkOf(routing.Channel(i))
	return vc
}

// rankByVC is the standing under [routing.ByVC] of a packet in a lane. Once it is granted another, that counts first.
func (s *sim) rankByVC(in, out laneID, granted bool) int64 {
	if !granted {
		return int64(s.vcOf(in))
	}
	return int64(s.vcOf(out))<<32 | int64(s.vcOf(in))
}

// rank is the standing of packet id at a router: the lowest wins, and then the lowest packet number.
func (s *sim) rank(id packetID, at routing.Node) int64 {
	p := &s.packets[id]
	switch s.policy {
	case routing.OldestFirst:
		return p.injected
	case routing.YoungestFirst:
		return -p.injected
	case routing.ClosestFirst:
		return int64(s.distance(at, p.Dest))
	case routing.FarthestFirst:
		return -int64(s.distance(at, p.Dest))
	case routing.ByClass:
		return int64(p.Class)
	case routing.Deadline:
		const cyclesPerHop = 8
		if p.Deadline == 0 {
			p.Deadline = cyclesPerHop * int64(1+s.distance(s.net.Router(p.Source), p.Dest))
		}
		return p.injected + p.Deadline
	case routing.GoldenPacket:
		if id == s.goldenPacket() {
			return -1
		}
		return int64(s.choose(math.MaxInt32))
	case routing.Random:
		return int64(s.choose(math.MaxInt32))
	default:
		return 0
	}
}

// goldenPacket is the packet that outranks all until it arrives. The gold goes round
// the table of packets, which is finite, so every packet gets it if it stays long enough.
func (s *sim) goldenPacket() packetID {
	for range s.packets {
		if s.golden != noPacket && s.packets[s.golden].number == s.goldenWas && s.goldenWas >= 0 {
			break
		}
		s.golden = (s.golden + 1) % packetID(len(s.packets))
		s.goldenWas = s.packets[s.golden].number
	}
	return s.golden
}

// distance is the fewest links from a router to the router of dest.
func (s *sim) distance(from routing.Node, dest routing.Address) int {
	net, to := s.net, s.net.Router(s.net.Owner(dest))
	if net.IntactGrid() {
		return gridDistance(net, from, to)
	}
	if s.toRouter == nil {
		s.toRouter = make([][]uint16, net.Nodes())
	}
	if s.toRouter[to] == nil {
		table := slices.Repeat([]uint16{math.MaxUint16}, net.Nodes())
		table[to] = 0
		for queue := []routing.Node{to}; len(queue) > 0; queue = queue[1:] {
			for _, l := range net.In(queue[0]) {
				if v := net.From(l); table[v] == math.MaxUint16 && table[queue[0]] < math.MaxUint16-1 {
					table[v], queue = table[queue[0]]+1, append(queue, v)
				}
			}
		}
		s.toRouter[to] = table
	}
	return int(s.toRouter[to][from])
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
func (s *sim) throttleAfter() int64 { return min(32, s.Patience/4) }
