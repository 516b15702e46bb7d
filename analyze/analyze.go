// Package analyze gives the verdicts on a design: can it deadlock, can a packet
// move for ever, and does every packet arrive?
//
// A verdict is Safe only with a proof and Unsafe only with an example; anything
// else is Undecided.
package analyze

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/inside"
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

// Finding is a verdict, and why in a line.
type Finding struct {
	Verdict Verdict
	Reason  string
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
	// Assumes lists what the verdicts rest on, and NotChecked what they leave out.
	Assumes, NotChecked []string

	// lenient is the verdict under the design's own flow control, if Strict has replaced it.
	lenient *Deadlock
}

// Check gives the verdicts on d. An error means that d is not a valid design, is
// too large, or that ctx has ended.
func Check(ctx context.Context, d *routing.Design, o Options) (*Result, error) {
	graph, err := cdg.Build(ctx, d)
	if err != nil {
		return nil, err
	}
	states := inside.Of(graph).States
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
	if err := r.checkDelivery(ctx, looping); err != nil {
		return nil, err
	}
	if err := r.checkDeadlock(ctx, o); err != nil {
		return nil, err
	}
	if bufferless {
		r.weighPriority()
	}
	if d.Transition != nil {
		if err := r.weighTransition(ctx, o); err != nil {
			return nil, err
		}
	}
	r.doubt()
	r.Verdict = Worst(r.Deadlock.Verdict, r.Livelock.Verdict, r.Delivery.Verdict)
	r.listAssumptions()
	return r, nil
}

// doubt withdraws the verdicts that rest on an incomplete model.
func (r *Result) doubt() {
	branches := inside.Of(r.Graph).States.Branches && r.Design.Flow.Switching == routing.Bufferless
	findings := []*Finding{&r.Deadlock.Finding, &r.Livelock.Finding, &r.Delivery.Finding}
	if r.lenient != nil {
		findings = append(findings, &r.lenient.Finding)
	}
	for i := range r.Deadlock.Variants {
		findings = append(findings, &r.Deadlock.Variants[i].Finding)
	}
	for _, f := range findings {
		switch {
		case branches:
			*f = Finding{Undecided, "the routing copies packets along several branches, and without buffers no proof here covers that; use cut-through switching"}
			r.Deadlock.Witness, r.Livelock.Trip, r.Delivery.Faults = nil, nil, nil
		case f.Verdict == Safe && len(r.Design.Doubts) > 0:
			*f = Finding{Undecided, "safe for the routes that were read, but " + r.Design.Doubts[0]}
		}
	}
}

func (r *Result) listAssumptions() {
	d := r.Design
	traffic := "all pairs"
	if d.Traffic.To != nil {
		traffic = "only the given traffic"
		if d.Traffic.Name != "" {
			traffic = "only traffic of " + d.Traffic.Name
		}
	}
	r.Assumes = []string{traffic, "wait " + d.Flow.Wait.String()}
	if d.Flow.Switching == routing.PipelinedCircuit && d.Flow.Wait == routing.WaitOne {
		r.Assumes[1] += " has no effect under " + d.Flow.Switching.String()
	}
	if d.Flow.Switching == routing.Bufferless {
		r.Assumes = []string{traffic, "sources inject only into spare links", "the top packet takes a shortest way and is let out first"}
	} else if d.Flow.Priority != routing.NoPriority {
		r.Assumes = append(r.Assumes, "priority "+d.Flow.Priority.String()+" has no effect on these verdicts")
	}
	if d.Flow.Switching == routing.Wormhole {
		r.Assumes = append(r.Assumes, "reuse "+d.Flow.Reuse.String())
	} else if d.Flow.Reuse == routing.ReuseTail {
		r.Assumes = append(r.Assumes, "reuse tail has no effect under "+d.Flow.Switching.String())
	}
	if inside.Of(r.Graph).States.Forks {
		switch d.Flow.Switching {
		case routing.CutThrough, routing.StoreAndForward:
			r.Assumes = append(r.Assumes, "branches are copied independently")
		case routing.Wormhole, routing.Circuit:
			r.Assumes = append(r.Assumes, "a branch that waits holds up the others", "a source sends one multicast at a time")
		case routing.PipelinedCircuit, routing.Bufferless:
		}
	}
	if d.Transition != nil {
		r.Assumes = append(r.Assumes, "each router switches once and in any order", "a waiting packet may keep its route or be routed afresh")
	}
	if r.Deadlock.alikeBuffers {
		r.Assumes = append(r.Assumes, "all buffers have the same size")
	}
	if d.Flow.Bubble {
		r.Assumes = append(r.Assumes, "buffers of two whole packets or more")
	}
	r.Assumes = append(append(r.Assumes, "destinations always consume"), d.Assumes...)
	r.NotChecked = slices.Concat([]string{"starvation"}, d.NotChecked, d.Doubts)
}
