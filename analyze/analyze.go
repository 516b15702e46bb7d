// Package analyze gives the verdicts on a design: can it deadlock, can a packet
// move for ever, does every packet arrive, and can one starve?
//
// A verdict is Safe only with a proof and Unsafe only with an example; anything
// else is Undecided, as is one that depends on a fact that the design leaves open.
package analyze

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/routing"
)

// Verdict is the answer for one property, or for a whole design.
type Verdict int

// The verdicts. The zero value is not Safe.
const (
	Undecided Verdict = iota
	Safe
	Unsafe
)

func (v Verdict) String() string {
	switch v {
	case Safe:
		return "safe"
	case Unsafe:
		return "unsafe"
	default:
		return "undecided"
	}
}

// MarshalText gives the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a verdict's name.
func (v *Verdict) UnmarshalText(text []byte) error {
	for _, *v = range []Verdict{Safe, Unsafe, Undecided} {
		if v.String() == string(text) {
			return nil
		}
	}
	return fmt.Errorf("unknown verdict %q", text)
}

// Worst is Unsafe if any verdict is, else Undecided if any is, and else Safe.
func Worst(verdicts ...Verdict) Verdict {
	for _, v := range []Verdict{Unsafe, Undecided} {
		if slices.Contains(verdicts, v) {
			return v
		}
	}
	return Safe
}

// DefaultBudget is the steps of exact search that Check allows unless told otherwise: a few seconds' worth.
const DefaultBudget = 40_000_000

// Options adjust Check. The zero value is the default.
type Options struct {
	// Budget bounds the steps of the exact deadlock search; 0 means DefaultBudget,
	// and less than 0 none. Steps, unlike seconds, give the same verdict on every run.
	Budget int64
	// Time, if set, bounds the search's time as well.
	Time time.Duration
	// Strict passes a design only if it is also free of deadlock when packets
	// commit to one output, and when VCs are reused as soon as a tail has entered.
	Strict bool
	// NoStarvation leaves starvation unjudged, as in a design that declares no priority.
	NoStarvation bool

	// These spare a reading the work that cannot bear on the verdicts.
	noVariants, noDelivery bool
}

// Result is the verdicts on one design.
type Result struct {
	Design  *routing.Design
	Graph   *cdg.Graph
	Verdict Verdict
	// Cycles has a shortest cycle of each cyclic component, shortest first.
	Cycles   [][]routing.Channel
	Deadlock Deadlock
	Livelock Livelock
	Delivery Delivery
	// Starvation is set if the design says who wins a conflict.
	Starvation *Starvation
	// Partitions is set if the design is divided among jobs. Its Boxes count in Verdict.
	Partitions *Partitions
	// Members are the other designs whose routes the verdicts cover.
	Members []Member
	// Assumes lists what the verdicts rest on, and NotChecked what they leave out.
	Assumes, NotChecked []string

	// lenient is the verdict under the design's own flow control, if Strict has replaced it.
	lenient *Deadlock
	// first is the result under the first value of each open fact, and readings those under others.
	first    *Result
	readings []reading
}

// Check gives the verdicts on d. They hold for every value of what d leaves open, and
// are Undecided where they depend on one. An error means that d is not a valid design,
// is too large, or that ctx has ended.
func Check(ctx context.Context, d *routing.Design, o Options) (*Result, error) {
	if d != nil && d.Jobs != nil {
		return checkJobs(ctx, d, o)
	}
	return checkReadings(ctx, d, o)
}

func checkReadings(ctx context.Context, d *routing.Design, o Options) (*Result, error) {
	r, err := checkOne(ctx, d, o)
	if err != nil {
		return nil, err
	}
	if err := r.weighOpen(ctx, o); err != nil {
		return nil, err
	}
	if err := r.checkStarvation(ctx, o); err != nil {
		return nil, err
	}
	r.sum()
	return r, nil
}

// checkOne gives the verdicts under the first value of each open fact.
func checkOne(ctx context.Context, d *routing.Design, o Options) (*Result, error) {
	graph, err := cdg.Build(ctx, d)
	if err != nil {
		return nil, err
	}
	states := graph.States
	if states.Pairs == 0 {
		return nil, fmt.Errorf("no endpoint has another to send to, so there is nothing to check")
	}
	bufferless := d.Flow.Switching == routing.Bufferless
	if bufferless {
		if err := requireDeflection(states); err != nil {
			return nil, err
		}
	}
	r := &Result{Design: d, Graph: graph}
	if r.Cycles, err = graph.ShortestCycles(ctx); err != nil {
		return nil, err
	}
	looping, err := r.checkLivelock(ctx)
	if err != nil {
		return nil, err
	}
	if !o.noDelivery || bufferless || d.Transition != nil {
		if err := r.checkDelivery(ctx, looping); err != nil {
			return nil, err
		}
	}
	if err := r.checkDeadlock(ctx, o); err != nil {
		return nil, err
	}
	if bufferless {
		r.weighPriority()
	}
	if r.changing() {
		if err := r.weighTransition(ctx, o); err != nil {
			return nil, err
		}
	}
	r.doubt()
	r.sum()
	return r, nil
}

// sum gives the verdict on the whole, and its caveats.
func (r *Result) sum() {
	r.Verdict = Worst(r.Deadlock.Verdict, r.Livelock.Verdict, r.Delivery.Verdict)
	needs := routing.ProofNeeds{Forks: r.Graph.States.Forks, AlikeBuffers: r.Deadlock.alikeBuffers}
	if r.Starvation != nil {
		r.Verdict, needs.Fair = Worst(r.Verdict, r.Starvation.Verdict), r.Starvation.Verdict == Safe
	}
	r.Assumes = routing.Assumes(r.Design, needs)
	r.NotChecked = routing.NotChecked(r.Design, r.Starvation != nil)
}

// Shown is r with the design and examples of the mildest values under which it fails, which with
// names, if it is undecided because of an open fact. Otherwise it is r itself.
func (r *Result) Shown() (shown *Result, with string) {
	for _, f := range r.Findings() {
		open := r.Answer(f.Property).Open
		if open == nil || r.Verdict != Undecided {
			continue
		}
		example, _ := open.Example.Shown()
		s := *example
		s.Verdict, s.Partitions, s.Assumes, s.NotChecked = r.Verdict, r.Partitions, r.Assumes, r.NotChecked
		for p := range properties {
			*s.finding(p) = *r.finding(p)
		}
		if r.Starvation != nil {
			s.Starvation = &Starvation{Finding: r.Starvation.Finding}
		}
		if f.Property == OnStarvation {
			s.Starvation.Siege = example.Starvation.Siege
		}
		return &s, open.FailsWith
	}
	return r, ""
}

// doubt withdraws the verdicts that rest on an incomplete model.
func (r *Result) doubt() {
	branches := r.Graph.States.Branches && r.Design.Flow.Switching == routing.Bufferless
	findings := r.findings()
	if r.lenient != nil {
		findings = append(findings, &r.lenient.Finding)
	}
	for i := range r.Deadlock.Variants {
		findings = append(findings, &r.Deadlock.Variants[i].Finding)
	}
	for _, f := range findings {
		switch {
		case branches:
			*f = Finding{Undecided, "the routing copies packets along several branches, " +
				"and without buffers no proof here covers that; use cut-through switching"}
			r.Deadlock.Witness, r.Livelock.Trip, r.Delivery.Faults = nil, nil, nil
		case f.Verdict == Safe && len(r.Design.Doubts) > 0:
			*f = Finding{Undecided, "safe for the routes that were read, but " + r.Design.Doubts[0]}
		}
	}
}
