package analyze

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// This file looks for a [routing.Siege]. It follows the packets of one destination after another, and notes who asks
// for each output. It needs enough of them that outrank another, and come by ways of their own.
//
// An output of k VCs takes 2k rivals: each VC has at most one that holds it and one that has just left it, so
// another is waiting whenever one comes free. One rival will do for a single VC that is granted only once
// it is empty, since its next packet arrives in just the time that the VC takes to drain.

// mostSiegeSteps bounds the search to about a second.
const mostSiegeSteps = 400_000

// arrival is a packet at the end of a shortest trip.
type arrival struct {
	routing.Position
	before *arrival
	hops   int
	rank   int // the lowest wins
}

func (a *arrival) trip() (trip []routing.Position) {
	for ; a != nil; a = a.before {
		trip = append(trip, a.Position)
	}
	slices.Reverse(trip)
	return trip
}

// sharesBuffer reports whether two packets at a router come by the same input.
func (a *arrival) sharesBuffer(b *arrival) bool {
	return a.In == b.In && (a.In != routing.NoChannel || a.Source == b.Source)
}

// output is some VCs of a link, or the way out to an endpoint, with the best and the worst packet of each input.
type output struct {
	waits  []routing.Channel
	lanes  int
	askers []*arrival
	fresh  bool // it has askers that have not been tried
}

func (o *output) add(a *arrival) {
	better := func(b *arrival) bool { return b.rank < a.rank || b.rank == a.rank && b.hops <= a.hops }
	worse := func(b *arrival) bool { return b.rank > a.rank || b.rank == a.rank && b.hops <= a.hops }
	same := slices.DeleteFunc(slices.Clone(o.askers), func(b *arrival) bool { return !a.sharesBuffer(b) })
	if slices.ContainsFunc(same, better) && slices.ContainsFunc(same, worse) {
		return
	}
	o.askers = slices.DeleteFunc(o.askers, func(b *arrival) bool { return a.sharesBuffer(b) && b.rank == a.rank })
	o.askers, o.fresh = append(o.askers, a), true
}

type siegeSearch struct {
	*routing.Stepper
	net     *routing.Network
	outputs []*output
	byName  map[string]*output
	steps   int
	lone    *routing.Siege // the first with one rival
}

// findSiege gives an example, or nil. One that holds for any reuse comes first.
// The search is complete unless it met a limit.
func findSiege(ctx context.Context, r *Result, o Options) (_ *routing.Siege, complete bool, err error) {
	d := r.Design
	// Rivals must keep moving, under the mildest values if any are open.
	if !allowsSiege(d) || r.copies() || cmp.Or(r.first, r).Verdict != Safe {
		return nil, true, nil
	}
	s := &siegeSearch{Stepper: routing.NewStepper(d), net: d.Network, byName: map[string]*output{}}
	for dest := range routing.Address(s.net.Addresses()) {
		if o.Budget < 0 || s.spent() {
			return s.lone, false, nil
		}
		work.Report(ctx, "looking for starvation", int64(dest), int64(s.net.Addresses()))
		if err := cmp.Or(ctx.Err(), s.follow(dest)); err != nil {
			return nil, false, err
		}
		for _, out := range s.outputs {
			if siege := s.besiege(out); siege != nil {
				return siege, true, nil
			}
		}
	}
	return s.lone, !s.spent(), ctx.Err()
}

func (s *siegeSearch) spent() bool { return s.steps > mostSiegeSteps }

// allowsSiege reports whether d stays as it is, and ranks packets in a way that an example can rest on.
func allowsSiege(d *routing.Design) bool {
	f := d.Flow
	buffers := f.Switching == routing.Wormhole || f.Switching.WholePackets()
	if !buffers || f.Bubble || d.Transition != nil || d.Open.Facts != nil {
		return false
	}
	if f.Injection != "" {
		return f.Injection == routing.ThroughFirst
	}
	if f.Priority == routing.YoungestFirst {
		return f.Switching != routing.StoreAndForward // there a younger rival may come too late
	}
	byDistance := f.Priority == routing.ClosestFirst || f.Priority == routing.FarthestFirst
	return byDistance && d.Messages == nil || f.Priority == routing.ByPort || f.Priority == routing.ByVC
}

// youngWin reports whether any packet outranks those that were injected before it.
func (s *siegeSearch) youngWin() bool {
	return s.Flow.Priority == routing.YoungestFirst && s.Flow.Injection == ""
}

// rank is the standing of a packet, given how far each router is from its destination.
func (s *siegeSearch) rank(at routing.Position, distances []int) int {
	injected := at.In == routing.NoChannel
	switch policy := s.Flow.Priority; {
	case s.Flow.Injection != "" && injected:
		return 1
	case s.Flow.Injection != "":
		return 0
	case policy == routing.ByPort && injected:
		return s.net.Channels() + int(at.Source)
	case policy == routing.ByPort:
		return int(at.In)
	case policy == routing.ByVC && !injected:
		_, vc := s.net.LinkOf(at.In)
		return vc
	case policy == routing.ClosestFirst:
		return distances[at.At]
	case policy == routing.FarthestFirst:
		return -distances[at.At]
	}
	return 0
}

// follow notes what the packets for dest ask for, wherever they can be. In a channel it
// keeps the first of those that differ only in their source, which may lose an example but makes none up.
func (s *siegeSearch) follow(dest routing.Address) error {
	var queue []*arrival
	for source := range routing.Endpoint(s.net.Endpoints()) {
		if !s.Sends(source, dest) {
			continue
		}
		starts, err := s.Starts(source, dest)
		if err != nil {
			return err
		}
		for _, at := range starts {
			queue = append(queue, &arrival{Position: at})
		}
	}
	s.steps += (s.net.Endpoints() + s.net.Nodes() + len(s.outputs)) / 32
	distances, seen := s.net.Distances(s.net.Router(s.net.Owner(dest))), map[routing.Position]bool{}
	for ; len(queue) > 0 && !s.spent(); queue = queue[1:] {
		a := queue[0]
		offers, err := s.Step(a.Position)
		if err != nil {
			return err
		}
		s.steps++
		a.rank = s.rank(a.Position, distances)
		s.note(a, offers)
		for _, o := range offers {
			if o.Link == routing.NoLink {
				continue
			}
			next := s.net.After(a.Position, o)
			anyone := next
			anyone.Source = 0
			if !seen[anyone] {
				seen[anyone], queue = true, append(queue, &arrival{Position: next, before: a, hops: a.hops + 1})
			}
		}
	}
	return nil
}

// note adds a packet to each output that it can be left waiting for.
func (s *siegeSearch) note(a *arrival, offers []routing.Offer) {
	if len(offers) == 0 {
		return
	}
	if exit := offers[0]; exit.Link == routing.NoLink {
		if e := s.net.Taker(a.Position, exit.Hop); len(offers) == 1 && e != routing.NoEndpoint && s.net.Planes() == nil {
			s.output(fmt.Sprint(e), nil, s.net.HostVCs(a.At)).add(a)
		}
		return
	}
	var choices [][]routing.Channel
	for i, o := range offers {
		c := s.net.Channel(o.Link, o.VC)
		if i == 0 || o.Link != offers[i-1].Link || s.Flow.Wait == routing.WaitOne {
			choices = append(choices, nil)
		}
		choices[len(choices)-1] = ordered.Add(choices[len(choices)-1], c)
	}
	if len(choices) > 1 && s.Flow.Wait <= routing.WaitAny {
		return
	}
	for _, waits := range choices {
		s.output(fmt.Sprint(waits), waits, len(waits)).add(a)
	}
}

func (s *siegeSearch) output(name string, waits []routing.Channel, lanes int) *output {
	if s.byName[name] == nil {
		s.byName[name] = &output{waits: waits, lanes: lanes}
		s.outputs = append(s.outputs, s.byName[name])
	}
	return s.byName[name]
}

// besiege tries each packet at an output as the victim, the worst first. It keeps aside an example with one rival.
func (s *siegeSearch) besiege(out *output) *routing.Siege {
	if !out.fresh {
		return nil
	}
	out.fresh = false
	slices.SortStableFunc(out.askers, func(a, b *arrival) int { return cmp.Or(a.rank-b.rank, a.hops-b.hops) })
	mayBeLone := s.Flow.Switching == routing.Wormhole && s.Flow.Reuse != routing.ReuseTail && !s.youngWin()
	for _, victim := range slices.Backward(out.askers) {
		if siege := s.gather(out, victim, 2*out.lanes); siege != nil {
			return siege
		}
		if mayBeLone && len(out.waits) == 1 && s.lone == nil {
			s.lone = s.gather(out, victim, 1)
		}
	}
	return nil
}
