package analyze

import (
	"cmp"
	"slices"

	"github.com/cdg/cdg/analyze/internal/deadlock"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// Evidence gives what backs the verdicts, for [verify.Check] to confirm.
func (r *Result) Evidence() *verify.Evidence {
	e := cmp.Or(r.first, r).ownEvidence()
	for _, other := range r.readings {
		e.Readings = append(e.Readings, verify.Reading{
			Values: r.Design.Open.Values(other.choice), Evidence: other.result.Evidence(),
		})
	}
	// What holds only for some values is not claimed of the design.
	if r.Deadlock.Open != nil {
		e.Variants = slices.Insert(e.Variants, 0, e.Deadlock)
		e.Deadlock = verify.Deadlock{Verdict: verify.Undecided, Flow: e.Deadlock.Flow}
	}
	if r.Livelock.Open != nil {
		e.Livelock = verify.Livelock{Verdict: verify.Undecided}
	}
	if r.Delivery.Open != nil {
		e.Delivery = verify.Delivery{Verdict: verify.Undecided}
	}
	e.Starvation = r.starvationEvidence()
	return e
}

func (r *Result) starvationEvidence() *verify.Starvation {
	if r.Starvation == nil {
		return nil
	}
	e, net := &verify.Starvation{Verdict: r.Starvation.claim()}, r.Design.Network
	if siege := r.Starvation.Siege; siege != nil {
		e.Victim, e.Waits = verify.NewTrip(net, siege.Victim), text.Each(siege.Waits, net.ChannelName)
		for _, rival := range siege.Rivals {
			e.Rivals = append(e.Rivals, *verify.NewTrip(net, rival))
		}
	}
	return e
}

func (r *Result) ownEvidence() *verify.Evidence {
	g, net := r.Graph.States, r.Design.Network
	calc := g.Space.Calc()
	destinations := func(c routing.Channel) int {
		var all addrset.Set
		for h, end := g.HoldsOf(c); h < end; h++ {
			if !g.Bound(g.Holds[h].Key) {
				all = calc.Or(all, g.Holds[h].Dests)
			}
		}
		return calc.Count(all)
	}
	e := &verify.Evidence{
		Version: verify.VersionFor(r.Design),
		Design: verify.Subject{
			Name: r.Design.Name, Channels: net.Channels(), Dependencies: r.Graph.Dependencies(), Pairs: g.Pairs,
			Digest: verify.Digest(r.Design, destinations, r.Graph.Next),
		},
		Deadlock: r.deadlockEvidence(cmp.Or(r.lenient, &r.Deadlock)),
		Livelock: verify.Livelock{Verdict: r.Livelock.claim(), Loop: verify.NewTrip(net, r.Livelock.Trip)},
		Delivery: verify.Delivery{Verdict: r.Delivery.claim(), Broken: r.Delivery.Broken},
	}
	for _, variant := range r.Deadlock.Variants {
		e.Variants = append(e.Variants, r.deadlockEvidence(&variant))
	}
	if r.Delivery.Faults != nil {
		e.Delivery.Stranded = verify.NewTrip(net, r.Delivery.Faults[0].Trip)
	}
	return e
}

func (f Finding) claim() verify.Verdict { return verify.Verdict(f.Verdict.String()) }

func (r *Result) deadlockEvidence(d *Deadlock) verify.Deadlock {
	net := r.Design.Network
	e := verify.Deadlock{Verdict: d.claim(), Flow: d.Flow}
	switch {
	case d.Verdict == Unsafe:
		e.Schedule = verify.NewSchedule(net, d.Witness)
	case d.Verdict == Safe && len(r.Cycles) == 0:
		e.Order = text.Each(r.Graph.Order(), net.ChannelName)
	case d.Verdict == Safe:
		rules := map[deadlock.Rule]verify.Rule{deadlock.Drains: verify.Drains, deadlock.Bubble: verify.Bubble,
			deadlock.Searched: verify.Search}
		for i, step := range d.proof {
			if i == 0 || step.Rule != d.proof[i-1].Rule || d.proof[i-1].Last {
				e.Removal = append(e.Removal, verify.Removal{Rule: rules[step.Rule]})
			}
			last := &e.Removal[len(e.Removal)-1]
			last.Channels = append(last.Channels, net.ChannelName(step.Channel))
		}
	}
	return e
}
