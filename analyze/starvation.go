package analyze

import (
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// Starvation says whether a packet can wait for ever while others are served.
type Starvation struct {
	Finding
	// Open is set if the verdict depends on what the design leaves open.
	Open *Open
	// Siege, if unsafe, has the packet and its rivals.
	Siege *routing.Siege
	// Fair says that the arbitration has a guarantee, whatever the other verdicts are.
	Fair bool
}

// checkStarvation comes last, since a proof rests on the other verdicts under every reading.
func (r *Result) checkStarvation(ctx context.Context, o Options) error {
	d := r.Design
	if !d.Flow.Arbitrated() || o.NoStarvation {
		return nil
	}
	fair, why := routing.Fair(d, r.copies())
	if fair {
		r.Starvation = &Starvation{Finding: r.underFairness(why), Fair: true}
		return nil
	}
	siege, complete, err := findSiege(ctx, r, o)
	switch {
	case err != nil:
		return err
	case siege == nil && complete:
		r.Starvation = &Starvation{Finding: Finding{Undecided, why + "; look for an example with cdg sim"}}
	case siege == nil:
		r.Starvation = &Starvation{Finding: Finding{Undecided, why + "; the search for an example gave up"}}
	case len(siege.Rivals) == 1 && d.Flow.Reuse == routing.ReuseOpen:
		r.Starvation = r.starvesIfReusedEmpty(siege)
	default:
		r.Starvation = &Starvation{Finding: Finding{Unsafe, describeSiege(d, siege)}, Siege: siege}
	}
	return nil
}

// copies reports whether a packet has branches, under any reading.
func (r *Result) copies() bool {
	return r.Graph.States.Branches || slices.ContainsFunc(r.readings, func(other reading) bool {
		return other.result.copies()
	})
}

// underFairness is the finding where no arbiter passes over a packet for ever. See [routing.Fair].
func (r *Result) underFairness(why string) Finding {
	policy := r.Design.Flow.Priority
	for _, f := range r.Findings() {
		if f.Verdict != Safe {
			return Finding{Undecided, fmt.Sprintf("priority %v is fair, but %s is %v", policy, f.Property, f.Verdict)}
		}
	}
	return Finding{Safe, fmt.Sprintf("under priority %v, %s", policy, why)}
}

// starvesIfReusedEmpty is the finding on a lone rival, which leaves a gap if a VC is granted again any sooner.
func (r *Result) starvesIfReusedEmpty(siege *routing.Siege) *Starvation {
	d, example := *r.Design, *r
	d.Flow.Reuse, example.Design = routing.ReuseEmpty, &d
	example.Starvation = &Starvation{Finding: Finding{Unsafe, describeSiege(&d, siege)}, Siege: siege}
	example.sum()
	facts := flowFacts(r.Design.Flow)
	reuse := facts[len(facts)-1]
	return &Starvation{
		Finding: Finding{Undecided, "it starves with " + reuse.Values[0] + "; settle it with " + reuse.Settle},
		Open:    &Open{Facts: []routing.Fact{reuse}, Example: &example, FailsWith: reuse.Values[0]},
	}
}

func describeSiege(d *routing.Design, s *routing.Siege) string {
	who, cause := LabelAt(d, s.Head()), "priority "+d.Flow.Priority.String()
	if d.Flow.Injection != "" {
		cause = "injection " + string(d.Flow.Injection)
	}
	return fmt.Sprintf("under %s, %s can keep a packet from %s to %s waiting at %s for ever",
		cause, text.Count(len(s.Rivals), "flow"), who.From, who.To, d.Network.NodeName(s.Head().At))
}

func (r *Result) starvation() *Answer {
	s := r.Starvation
	if s == nil {
		return nil
	}
	return &Answer{s.Finding, s.Open, r.jobs().Starvation, func() (lines []routing.Line) {
		for _, trip := range r.Trips(OnStarvation) {
			lines = append(lines, LinesAt(r.Design, trip[len(trip)-1])...)
		}
		return lines
	}}
}
