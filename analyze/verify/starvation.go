package verify

import (
	"cmp"
	"slices"

	"github.com/cdg/cdg/routing"
)

// This file confirms an example of starvation, by counting.
//
// The victim waits for the k VCs of one output, and so do 2k rivals that outrank it. A link carries a flit at a time,
// so its VCs come free one by one. Each rival has links of its own, and so is back within a fixed time, which long
// packets outlast. When a VC comes free, at most 2k-1 rivals hold one or have just left one, and another takes it.
//
// One rival is enough for one VC under reuse empty. Over equal links, its next packet of one flit takes as long to
// follow as the last takes to leave the next buffer and send its credit back.

func (k *checker) starvation(claim *Starvation) error {
	switch {
	case claim == nil || claim.Verdict == Undecided:
		return nil
	case (claim.Verdict == Unsafe) != (claim.Victim != nil):
		return rejectf("a starved packet goes with the verdict unsafe, and only with that")
	case claim.Verdict == Safe:
		return nil // it rests on the other claims, under every reading
	}
	siege, err := k.siege(claim)
	if err != nil {
		return err
	}
	if err := k.holdsStill(); err != nil {
		return err
	}
	for _, test := range []func(*routing.Siege) error{k.sameOutput, k.outranked, k.enoughRivals, k.ownWays} {
		if err := test(siege); err != nil {
			return err
		}
	}
	return nil
}

// fair confirms the claim that nothing starves, given what follows from the other claims.
func fair(d *routing.Design, o *Outcome) error {
	if holds, why := routing.Fair(d, o.copies); !holds {
		return rejectf("it is called safe, but %s", why)
	}
	if o.Deadlock != Safe || o.Livelock != Safe || o.Delivery != Safe {
		return rejectf("it is called safe, which takes a proof on each of deadlock, livelock and delivery")
	}
	return nil
}

// Siege gives the example of starvation in e, in the numbers of d. It confirms only that the packets can get there.
func (e *Evidence) Siege(d *routing.Design) (*routing.Siege, error) {
	if e.Starvation == nil || e.Starvation.Victim == nil {
		return nil, rejectf("the evidence has no example of starvation")
	}
	k := &checker{design: d, net: d.Network, steps: routing.NewStepper(d), numbers: newNumbers(d.Network)}
	return k.siege(e.Starvation)
}

func (k *checker) siege(claim *Starvation) (s *routing.Siege, err error) {
	s = new(routing.Siege)
	if s.Victim, err = k.travel(claim.Victim); err != nil {
		return nil, err
	}
	for _, rival := range claim.Rivals {
		trip, err := k.travel(&rival)
		if err != nil {
			return nil, err
		}
		s.Rivals = append(s.Rivals, trip)
	}
	for _, name := range claim.Waits {
		s.Waits = append(s.Waits, k.channel(name))
	}
	return s, k.missing
}

// holdsStill refuses the designs that the argument does not cover.
func (k *checker) holdsStill() error {
	d := k.design
	switch f := d.Flow; {
	case f.Switching != routing.Wormhole && !f.Switching.WholePackets(), f.Bubble:
		return rejectf("no example covers %s", describe(f.Mildest()))
	case k.branches, d.Transition != nil, d.Open.Facts != nil:
		return rejectf("no example covers multicast, a change of routes, or routes that are left open")
	}
	return nil
}

func last(trip []routing.Position) routing.Position { return trip[len(trip)-1] }

// sameOutput confirms that every packet can be left waiting for just the output of the siege.
func (k *checker) sameOutput(s *routing.Siege) error {
	taker := routing.NoEndpoint
	for i, trip := range append([][]routing.Position{s.Victim}, s.Rivals...) {
		at := last(trip)
		offers, err := k.steps.Step(at)
		if err != nil {
			return err
		}
		waits := k.mayWaitFor(offers, s.Waits)
		if len(s.Waits) == 0 && len(offers) == 1 && offers[0].Link == routing.NoLink && k.net.Planes() == nil {
			e := k.net.Taker(at, offers[0].Hop)
			waits, taker = e != routing.NoEndpoint && (i == 0 || e == taker), e
		}
		if !waits {
			return rejectf("%s does not wait for just the output that is named", k.packet(at))
		}
	}
	return nil
}

// mayWaitFor reports whether a packet with some offers can be left waiting for waits alone, which lie on one link.
func (k *checker) mayWaitFor(offers []routing.Offer, waits []routing.Channel) bool {
	if len(waits) == 0 {
		return false
	}
	link, _ := k.net.LinkOf(waits[0])
	var here []routing.Channel
	for _, o := range offers {
		if o.Link == link {
			here = append(here, k.net.Channel(o.Link, o.VC))
		} else if o.Link == routing.NoLink || k.design.Flow.Wait <= routing.WaitAny {
			return false
		}
	}
	if k.design.Flow.Wait == routing.WaitOne {
		return len(waits) == 1 && slices.Contains(here, waits[0])
	}
	return slices.Equal(slices.Compact(here), waits)
}

func (k *checker) outranked(s *routing.Siege) error {
	for _, rival := range s.Rivals {
		if !k.beats(last(rival), s.Head()) {
			return rejectf("%s does not outrank the starved packet under priority %v",
				k.packet(last(rival)), k.design.Flow.Priority)
		}
	}
	return nil
}

// beats reports whether packets like a, injected later than b, win against b at their router.
func (k *checker) beats(a, b routing.Position) bool {
	flow, aIsNew, bIsNew := k.design.Flow, a.In == routing.NoChannel, b.In == routing.NoChannel
	vc := func(at routing.Position) (vc int) {
		if at.In != routing.NoChannel {
			_, vc = k.net.LinkOf(at.In)
		}
		return vc
	}
	toGo := func(at routing.Position) int { return k.net.Distances(k.net.Router(k.net.Owner(at.Dest)))[at.At] }
	switch {
	case flow.Injection != "":
		return flow.Injection == routing.ThroughFirst && bIsNew && !aIsNew
	case flow.Priority == routing.ByPort && aIsNew:
		return bIsNew && a.Source < b.Source
	case flow.Priority == routing.ByPort:
		return bIsNew || a.In < b.In
	case flow.Priority == routing.ByVC:
		return vc(a) < vc(b)
	case flow.Priority == routing.ClosestFirst:
		return k.design.Messages == nil && toGo(a) < toGo(b)
	case flow.Priority == routing.FarthestFirst:
		return k.design.Messages == nil && toGo(a) > toGo(b)
	}
	return flow.Priority == routing.YoungestFirst && flow.Switching != routing.StoreAndForward
}

// enoughRivals confirms that one is waiting whenever a VC of the output comes free.
func (k *checker) enoughRivals(s *routing.Siege) error {
	flow, vcs, out := k.design.Flow, k.net.HostVCs(s.Head().At), routing.Wire{}
	if len(s.Waits) > 0 {
		link, _ := k.net.LinkOf(s.Waits[0])
		vcs, out = len(s.Waits), k.net.Wire(link)
	}
	byAge := flow.Priority == routing.YoungestFirst && flow.Injection == ""
	drains := flow.Switching == routing.Wormhole && flow.Reuse == routing.ReuseEmpty
	lone := len(s.Rivals) == 1 && len(s.Waits) == 1 && drains && !byAge
	lone = lone && out.Latency == 0 && !flow.HostDelay // or the link of its host may be slower
	if len(s.Rivals) < 2*vcs && !lone {
		return rejectf("it takes %d rivals to keep the output busy, and there are %d", 2*vcs, len(s.Rivals))
	}
	outWidth := cmp.Or(out.Width, 1)
	if outWidth > 1 {
		return rejectf("the output takes more than a flit at a time")
	}
	for _, rival := range s.Rivals {
		for _, at := range rival[1:] {
			in := k.net.Wire(k.net.LinkIn(at))
			inWidth := cmp.Or(in.Width, 1)
			if inWidth < outWidth || lone && (inWidth != outWidth || in.Latency != out.Latency) {
				return rejectf("%s may not keep pace with the output", k.packet(at))
			}
		}
	}
	return nil
}

// ownWays confirms that nothing of the siege can hold up a rival before it has come to the output.
func (k *checker) ownWays(s *routing.Siege) error {
	sources, links := map[routing.Endpoint]bool{s.Victim[0].Source: true}, map[routing.Link]bool{}
	held := map[routing.Channel]bool{}
	for _, at := range s.Victim[1:] {
		held[at.In] = true
		links[k.net.LinkIn(at)] = k.design.Flow.Switching != routing.Wormhole // a blocked worm is soon still
	}
	ofRivals := map[routing.Link]bool{}
	for _, rival := range s.Rivals {
		if sources[rival[0].Source] {
			return rejectf("%s shares its source with another", k.packet(rival[0]))
		}
		sources[rival[0].Source] = true
		for _, at := range rival[1:] {
			if l := k.net.LinkIn(at); held[at.In] || links[l] || ofRivals[l] {
				return rejectf("%s shares its way with another", k.packet(at))
			}
			ofRivals[k.net.LinkIn(at)] = true
		}
	}
	return k.staysAway(s, func(at routing.Position) bool { return held[at.In] || ofRivals[k.net.LinkIn(at)] })
}

// staysAway follows the rivals from the output on, and confirms that none comes back to it or to a place that is taken.
func (k *checker) staysAway(s *routing.Siege, taken func(routing.Position) bool) error {
	seen := map[routing.Position]bool{}
	var stack []routing.Position
	step := func(at routing.Position, served bool) error {
		offers, err := k.steps.Step(at)
		for _, o := range offers {
			if o.Link == routing.NoLink {
				continue
			}
			next := k.net.After(at, o)
			out, _ := k.net.LinkOf(s.Waits[0])
			if !served && !slices.Contains(s.Waits, next.In) || seen[next] && o.Link != out {
				continue
			}
			if taken(next) || served && o.Link == out {
				return rejectf("%s can get in the way of those that follow", k.packet(next))
			}
			seen[next], stack = true, append(stack, next)
		}
		return cmp.Or(err, k.ctx.Err())
	}
	for _, rival := range s.Rivals {
		if err := step(last(rival), false); err != nil {
			return err
		}
	}
	for len(stack) > 0 {
		at := last(stack)
		stack = stack[:len(stack)-1]
		if err := step(at, true); err != nil {
			return err
		}
	}
	return nil
}
