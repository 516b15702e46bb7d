package livelock

import (
	"cmp"
	"slices"

	"github.com/cdg/cdg/routing"
)

// routers is what the two fabrics with buffers have in common: the numbers of the lanes, the
// delays, and the room that a packet needs.
type routers struct {
	*sim
	// Lanes are numbered: the channels, the lanes of hosts into their routers from
	// firstEntry, and the ways out to endpoints from firstExit.
	firstEntry, firstExit laneID

	wires   []wire  // of the links
	wireOf  []int32 // by channel
	host    wire    // what the link of each host is like
	longest int64   // the most cycles from a flit to its credit
	rounds  int     // the most flits that a wire takes in a cycle
	paced   bool    // some wire takes more or less than one

	whole, stored bool  // packets are granted room whole; and are routed only once whole
	commits       bool  // a head waits for one lane, or one port
	grantAt       int32 // the credits that a lane needs before a worm is granted it
	flitsMoved    int64
	scripted      bool // a replay holds the heads back
}

// laneID numbers a VC with its buffer. That of a channel is the channel's number.
type laneID int32

const noLane laneID = -1

// laneOption is a lane that a head may take, and its header state there.
type laneOption struct {
	lane  laneID
	state int32
}

func newRouters(s *sim) (routers, error) {
	flow := s.design.Flow
	r := routers{
		sim: s, firstEntry: laneID(s.net.Channels()),
		whole: flow.Switching.WholePackets(), stored: flow.Switching == routing.StoreAndForward,
		commits: flow.Wait > routing.WaitAny,
	}
	if flow.Reuse != routing.ReuseTail {
		r.grantAt = int32(s.Buffer)
	}
	err := r.layWires()
	return r, err
}

// endpointRouters gives the router of each endpoint, for each plane in turn.
func (r *routers) endpointRouters() (all []routing.Node) {
	for e := range routing.Endpoint(r.net.Endpoints()) {
		all = append(all, r.net.Router(e))
	}
	return slices.Repeat(all, r.planes())
}

// entryFlight is the cycles from a host to its router.
func (r *routers) entryFlight() int64 { return 1 + int64(cmp.Or(r.Timing.Host, r.Timing.Link)) }

// roomFor is the credits that a lane needs before it is granted to a packet, bubbles aside.
func (r *routers) roomFor(flits int32) int32 {
	if r.whole {
		return flits
	}
	return r.grantAt
}

// shuns reports whether lane i is a last resort.
func (r *routers) shuns(i laneID) bool {
	if r.LastResort == nil || i >= r.firstEntry {
		return false
	}
	_, vc := r.net.LinkOf(routing.Channel(i))
	return slices.Contains(r.LastResort, vc)
}

// channel is NoChannel for the lane of a host, and for an exit.
func (r *routers) channel(i laneID) routing.Channel {
	if i >= r.firstEntry {
		return routing.NoChannel
	}
	return routing.Channel(i)
}

// appendChannel adds lane i to list, if it is a channel.
func (r *routers) appendChannel(list []routing.Channel, i laneID) []routing.Channel {
	if i >= r.firstEntry {
		return list
	}
	return append(list, routing.Channel(i))
}

// committed is what a head still asks for once it has chosen options[k]: that alone or, under wait port, its link.
func (s *sim) committed(options []laneOption, k int) []laneOption {
	chosen, channels := options[k].lane, laneID(s.net.Channels())
	if s.design.Flow.Wait == routing.WaitOne || chosen >= channels {
		return options[k : k+1]
	}
	elsewhere := func(o laneOption) bool { return o.lane >= channels || s.link(o.lane) != s.link(chosen) }
	if !slices.ContainsFunc(options, elsewhere) {
		return options
	}
	return slices.DeleteFunc(slices.Clone(options), elsewhere)
}

// option is a hop along a link.
func (s *sim) option(h routing.Hop) laneOption {
	return laneOption{laneID(s.net.Channel(h.Link, h.VC)), int32(h.State)}
}

// link is that of a lane which is a channel.
func (s *sim) link(i laneID) routing.Link {
	l, _ := s.net.LinkOf(routing.Channel(i))
	return l
}

// oldestFirst sorts packets in order of injection, and drops repeats.
func (s *sim) oldestFirst(ids []packetID) []packetID {
	slices.SortFunc(ids, func(x, y packetID) int { return cmp.Compare(s.packets[x].number, s.packets[y].number) })
	return slices.Compact(ids)
}

// smallestKnot takes things that wait only for each other. It gives a part in which all wait for each
// other and for nothing else: the last one to start a search backwards lies in a component with no way out.
func smallestKnot[T laneID | *branch](frozen []T, waitsFor map[T][]T) []T {
	awaitedBy, seen := map[T][]T{}, map[T]bool{}
	for _, x := range frozen {
		for _, other := range waitsFor[x] {
			awaitedBy[other] = append(awaitedBy[other], x)
		}
	}
	search := func(from T, edges map[T][]T) []T {
		found := []T{from}
		seen[from] = true
		for k := 0; k < len(found); k++ {
			for _, next := range edges[found[k]] {
				if !seen[next] {
					seen[next], found = true, append(found, next)
				}
			}
		}
		return found
	}
	var root T
	for _, x := range frozen {
		if !seen[x] {
			root = x
			search(x, awaitedBy)
		}
	}
	clear(seen)
	return search(root, waitsFor)
}
