package livelock

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cdg/cdg/routing"
)

// entrant is a lane that asks an arbiter for another.
type entrant struct{ from, to laneID }

// referee puts the requests of a stage to the user's arbiter, whose choices replace those of the allocators.
type referee struct {
	grant    func(*routing.Contest) (int, error)
	entrants []entrant // of the present stage
	contest  routing.Contest
}

// submit notes a request for the arbiter, if there is one.
func (s *sim) submit(from, to laneID) {
	if s.referee != nil {
		s.referee.entrants = append(s.referee.entrants, entrant{from, to})
	}
}

// refereeLanes decides who gets each lane that has been claimed.
func (b *buffered) refereeLanes() {
	for _, e := range b.winners(routing.VCStage, func(e entrant) int32 { return int32(e.to) }) {
		b.fronts[e.to].claim = e.from
	}
	b.referee.entrants = b.referee.entrants[:0]
}

// refereeSwitch decides which lane each input puts forward, and which of those each output takes.
func (b *buffered) refereeSwitch() {
	for _, o := range b.claimed {
		b.ports[o].claim = noLane
	}
	b.claimed = b.claimed[:0]
	b.referee.entrants = b.winners(routing.InputStage, func(e entrant) int32 { return b.lanes[e.from].port })
	for _, e := range b.winners(routing.OutputStage, func(e entrant) int32 { return b.lanes[e.to].port }) {
		o := b.lanes[e.to].port
		b.ports[o].claim, b.claimed = e.from, append(b.claimed, o)
	}
	b.referee.entrants = b.referee.entrants[:0]
}

// winners holds a contest at each arbiter that has entrants. The result takes the place of their list.
func (b *buffered) winners(stage routing.Stage, arbiter func(entrant) int32) []entrant {
	r := b.referee
	slices.SortFunc(r.entrants, func(x, y entrant) int {
		return cmp.Or(cmp.Compare(arbiter(x), arbiter(y)), cmp.Compare(x.from, y.from))
	})
	won := r.entrants[:0]
	for rest := r.entrants; len(rest) > 0 && b.err == nil; {
		id, n := arbiter(rest[0]), 1
		for n < len(rest) && arbiter(rest[n]) == id {
			n++
		}
		won, rest = append(won, rest[b.hold(stage, id, rest[:n])]), rest[n:]
	}
	return won
}

// hold runs one contest, and gives the index of its winner.
func (b *buffered) hold(stage routing.Stage, arbiter int32, entrants []entrant) int {
	c := &b.referee.contest
	*c = routing.Contest{
		Stage: stage, Arbiter: int(arbiter), At: b.fronts[entrants[0].from].at, Cycle: b.now, Requests: c.Requests[:0],
	}
	for _, e := range entrants {
		c.Requests = append(c.Requests, b.describeRequest(e))
	}
	b.lastEvent = b.now // its state is not ours to compare, so no repeat of the network proves anything
	k, err := b.referee.grant(c)
	if err == nil && (k < 0 || k >= len(entrants)) {
		err = fmt.Errorf("the arbiter %s chose request %d of %d", b.design.Flow.Arbiter.Name, k, len(entrants))
	}
	if err != nil {
		b.fail(err)
		return 0
	}
	return k
}

func (b *buffered) describeRequest(e entrant) routing.Request {
	f := &b.fronts[e.from]
	p := &b.packets[f.packet]
	r := routing.Request{
		In: b.channel(e.from), Out: b.channel(e.to), VC: b.vcOf(e.from), Lane: int(e.from),
		Source: p.Source, Dest: p.Dest, Class: p.Class, Age: b.now - p.injected, Head: b.lanes[e.from].head,
	}
	if r.In == routing.NoChannel {
		for i := e.from; i > b.firstEntry && b.lanes[i-1].port == b.lanes[i].port; i-- {
			r.VC++
		}
	}
	return r
}
