package verify

import (
	"context"
	"slices"
	"strings"

	"github.com/cdg/cdg/routing"
)

// Outcome is what evidence that holds shows of a design, under every value of what that leaves open.
type Outcome struct {
	Deadlock, Livelock, Delivery Verdict
	// Starvation is empty if the evidence says nothing of it.
	Starvation Verdict
	// Leaving names a packet that can leave the box of its job, if there is one.
	Leaving string
	// Unsettled gives the flags or keys that would state what the design leaves open.
	Unsettled []string
	// Assumes lists what the verdicts rest on, and NotChecked what they leave out.
	Assumes, NotChecked []string

	copies bool // a packet has branches, under some reading
}

// Verdict is the worst of the verdicts.
func (o *Outcome) Verdict() Verdict {
	all := []Verdict{o.Deadlock, o.Livelock, o.Delivery, o.Starvation}
	switch {
	case o.Leaving != "" || slices.Contains(all, Unsafe):
		return Unsafe
	case slices.Contains(all, Undecided):
		return Undecided
	}
	return Safe
}

// Check is [Confirm] without the outcome. No error does not mean safe: it means that
// each claim in e is true under the flow control and the values that it names.
func Check(ctx context.Context, d *routing.Design, e *Evidence) error {
	_, err := Confirm(ctx, d, e)
	return err
}

// Confirm tests every safe and unsafe claim in e for the design d, and says what follows
// from them. It returns a [*Rejection] if one is not borne out. Any other error means
// that d is not a valid design, is too large to check, or that ctx has ended.
func Confirm(ctx context.Context, d *routing.Design, e *Evidence) (*Outcome, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	return confirmFor(ctx, d, e, d.Flow)
}

// confirmFor tests the claims under the flow control of d, and says what follows under flow.
func confirmFor(ctx context.Context, d *routing.Design, e *Evidence, flow routing.FlowControl) (*Outcome, error) {
	k, err := confirm(ctx, d, e)
	if err != nil {
		return nil, err
	}
	choices := d.Open.Choices()
	own := &Outcome{Deadlock: k.underEveryFlow(flow, e), Livelock: e.Livelock.Verdict, Delivery: e.Delivery.Verdict}
	shown := []shownFor{{choices[0], own}}
	for _, reading := range e.Readings {
		i := slices.IndexFunc(choices, func(choice []int) bool {
			return slices.Equal(d.Open.Values(choice), reading.Values)
		})
		if i <= 0 {
			return nil, rejectf("the evidence has a part for %q, which the design does not leave open", reading.Values)
		}
		outcome, err := confirmReading(ctx, d, choices[i], reading.Evidence, flow)
		if err != nil {
			return nil, about("with "+strings.Join(reading.Values, " and "), err)
		}
		shown = append(shown, shownFor{choices[i], outcome})
	}
	o := &Outcome{
		Deadlock: conclude(d.Open, shown, true, func(o *Outcome) Verdict { return o.Deadlock }),
		Livelock: conclude(d.Open, shown, false, func(o *Outcome) Verdict { return o.Livelock }),
		Delivery: conclude(d.Open, shown, false, func(o *Outcome) Verdict { return o.Delivery }),
		Leaving:  k.leaving, Unsettled: unsettled(d),
		copies: k.branches || slices.ContainsFunc(shown, func(s shownFor) bool { return s.outcome.copies }),
	}
	if o.Verdict() == Safe {
		o.Unsettled = nil // starvation may yet be undecided, but not for those
	}
	if e.Starvation != nil {
		o.Starvation = e.Starvation.Verdict
	} else if d.Flow.Arbitrated() {
		o.Starvation = Undecided // the evidence was written without this policy, or by a release that did not judge it
	}
	if err := fair(d, o); err != nil && o.Starvation == Safe {
		return nil, about("starvation", err)
	}
	needs := routing.ProofNeeds{Forks: k.forks, AlikeBuffers: searchesWorms(e), Fair: o.Starvation == Safe}
	o.Assumes, o.NotChecked = routing.Assumes(d, needs), routing.NotChecked(d, e.Starvation != nil)
	if d.Jobs != nil {
		o.NotChecked = append(o.NotChecked, "hops past the edge of the machine, which cdg check tests")
	}
	return o, nil
}

// confirmReading tests the evidence of a choice under the flow control that it names.
func confirmReading(ctx context.Context, d *routing.Design, choice []int, e *Evidence,
	flow routing.FlowControl) (*Outcome, error) {
	if e == nil {
		return nil, rejectf("there is no evidence")
	}
	member, err := d.Member(ctx, choice)
	if err != nil {
		return nil, err
	}
	member.Flow.Wait, member.Flow.Reuse = e.Deadlock.Flow.Wait, e.Deadlock.Flow.Reuse
	if member.Validate() != nil {
		return nil, rejectf("the design cannot have %s", describe(e.Deadlock.Flow))
	}
	return confirmFor(ctx, member, e, flow)
}

// binding ranks flow controls by how few of its outputs a blocked packet may be left with.
func binding(f routing.FlowControl) int {
	switch {
	case f.Commits():
		return 2
	case f.Wait == routing.WaitPort:
		return 1
	}
	return 0
}

// underEveryFlow is what the deadlock claims of e show for all the flow controls that f may stand for.
// A proof holds for those that bind less than its own, and one that needs no choice of channels holds for all.
func (k *checker) underEveryFlow(f routing.FlowControl, e *Evidence) Verdict {
	harshest := f
	if f.Wait == routing.WaitOpen {
		harshest.Wait = routing.WaitOne
	}
	if f.Reuse == routing.ReuseOpen {
		harshest.Reuse = routing.ReuseTail
	}
	for _, claim := range append([]Deadlock{e.Deadlock}, e.Variants...) {
		switch {
		case claim.Verdict == Unsafe && bearing(claim.Flow) == bearing(f):
			return Unsafe
		case claim.Verdict == Safe && (len(claim.Removal) == 0 && !k.anyVC || binding(claim.Flow) >= binding(harshest)):
			return Safe
		}
	}
	return Undecided
}

type shownFor struct {
	choice  []int
	outcome *Outcome
}

// conclude is Safe if each choice is covered by one that is safe, and Unsafe if each covers one that is unsafe.
func conclude(family routing.Family, shown []shownFor, deadlock bool, verdict func(*Outcome) Verdict) Verdict {
	safe, unsafe := true, !family.Partial(deadlock)
	for _, choice := range family.Choices() {
		if !deadlock && family.DeadlockOnly(choice) {
			continue
		}
		safe = safe && slices.ContainsFunc(shown, func(s shownFor) bool {
			return verdict(s.outcome) == Safe && family.Covers(s.choice, choice)
		})
		unsafe = unsafe && slices.ContainsFunc(shown, func(s shownFor) bool {
			return verdict(s.outcome) == Unsafe && family.Covers(choice, s.choice)
		})
	}
	switch {
	case unsafe:
		return Unsafe
	case safe:
		return Safe
	}
	return Undecided
}

func unsettled(d *routing.Design) (all []string) {
	for _, fact := range d.Open.Facts {
		all = append(all, fact.Settle)
	}
	if d.Flow.Wait == routing.WaitOpen && d.Flow.Switching.Waits() {
		all = append(all, "--wait")
	}
	if d.Flow.Reuse == routing.ReuseOpen && d.Flow.Switching == routing.Wormhole {
		all = append(all, "--reuse")
	}
	return all
}

// searchesWorms reports whether a proof may rule out a state for want of a last move.
func searchesWorms(e *Evidence) bool {
	return slices.ContainsFunc(append([]Deadlock{e.Deadlock}, e.Variants...), func(claim Deadlock) bool {
		searched := slices.ContainsFunc(claim.Removal, func(step Removal) bool { return step.Rule == Search })
		return searched && claim.Flow.Switching == routing.Wormhole && !claim.Flow.Commits()
	})
}

// noteExit looks for a packet outside the box of its job.
func (k *checker) noteExit(g *graph) {
	if k.design.Jobs == nil || k.leaving != "" {
		return
	}
	for _, p := range g.places {
		if p.Header.Guard == 0 && p.Header.Bound == 0 && !k.design.Jobs.Within(p.Dest, p.At) {
			k.leaving = k.packet(p.Position)
		}
	}
}
