package verify

import (
	"math"
	"slices"

	"github.com/cdg/cdg/routing"
)

// switching confirms that an example in a change of routes lets each router switch just once. The design
// itself lets a packet meet either table anywhere; the lowest bit of its header state is 1 for the new one.
//
// A packet that needs the old table must have come to the router before the switch, and one that needs the
// new must leave after it. So each router needs a moment between the last of those and the first of these.
type switching struct {
	*checker
	lastOld, firstNew map[routing.Node]int
}

// inOrder tests the trips of some packets, where times has the moment of each hop. If ends
// is set, it also matters which table a packet meets after its last hop.
func (k *checker) inOrder(trips []Trip, times [][]int, ends bool) error {
	if k.design.Transition == nil {
		return nil
	}
	s := switching{k, map[routing.Node]int{}, map[routing.Node]int{}}
	for i, t := range trips {
		if err := s.follow(t, times[i], ends); err != nil {
			return err
		}
	}
	for v := range routing.Node(k.net.Nodes()) {
		last, old := s.lastOld[v]
		if first, now := s.firstNew[v]; old && now && last >= first {
			return rejectf("router %s would have to go back to its old table, and each switches only once", k.net.NodeName(v))
		}
	}
	return nil
}

func (s switching) follow(t Trip, times []int, ends bool) error {
	at, _, err := s.origin(t.Flow)
	came := -1
	for i := 0; i < len(t.Hops) && err == nil; i++ {
		if i == 0 {
			came = times[0]
		}
		if !s.offers(otherTable(at), t.Hops[i]) {
			s.need(at, came, times[i])
		}
		at, err = s.step(at, t.Hops[i])
		came = times[i]
	}
	if err != nil || !ends {
		return err
	}
	own, err := s.eval.Hops(at)
	if err != nil {
		return err
	}
	own = slices.Clone(own)
	other, err := s.eval.Hops(otherTable(at))
	if !slices.Equal(own, other) {
		s.need(at, came, math.MaxInt)
	}
	return err
}

func otherTable(at routing.Position) routing.Position {
	at.State ^= 1
	return at
}

func (s switching) offers(at routing.Position, hop Hop) bool {
	_, err := s.step(at, hop)
	return err == nil
}

// need records that only its own table will do for a packet that is at a router from came to left.
func (s switching) need(at routing.Position, came, left int) {
	if at.State&1 == 0 {
		s.lastOld[at.At] = max(s.lastOld[at.At], came)
	} else if first, seen := s.firstNew[at.At]; !seen || left < first {
		s.firstNew[at.At] = left
	}
}

// scheduleInOrder tests a schedule that has been replayed.
func (k *checker) scheduleInOrder(plan *Schedule) error {
	trips, times := make([]Trip, len(plan.Packets)), make([][]int, len(plan.Packets))
	for i, p := range plan.Packets {
		trips[i].Flow = p.Flow
	}
	for i, m := range plan.Moves {
		trips[m.Packet].Hops, times[m.Packet] = append(trips[m.Packet].Hops, m.Hop), append(times[m.Packet], i+1)
	}
	return k.inOrder(trips, times, true)
}

func (k *checker) tripInOrder(f Flow, hops []Hop, ends bool) error {
	times := make([]int, len(hops))
	for i := range times {
		times[i] = i + 1
	}
	return k.inOrder([]Trip{{f, hops}}, [][]int{times}, ends)
}

// loopInOrder goes round the loop twice, so that no router can serve it with both tables.
func (k *checker) loopInOrder(t *Trip) error {
	again := t.Hops[slices.Index(t.Hops, t.Hops[len(t.Hops)-1])+1:]
	return k.tripInOrder(t.Flow, slices.Concat(t.Hops, again), false)
}

// strandedInOrder follows the packet until it first comes to where it ends.
func (k *checker) strandedInOrder(t *Trip) error {
	hops := t.Hops
	if len(hops) > 0 {
		hops = hops[:slices.Index(hops, hops[len(hops)-1])+1]
	}
	return k.tripInOrder(t.Flow, hops, true)
}
