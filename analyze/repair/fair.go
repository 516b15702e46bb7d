package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
)

// This file repairs starvation. Who wins a conflict has no bearing on the routes,
// so the other repairs are found without it, and then given a fair policy if they lack one.

// fairEdits gives the policies with a guarantee, the nearest to that of flow first.
func fairEdits(flow routing.FlowControl) (edits []edit) {
	nearest := routing.OldestFirst
	switch flow.Priority {
	case routing.NoPriority, routing.ByPort, routing.ByVC, routing.Random:
		nearest = routing.RoundRobin // they too need nothing in the header
	case routing.ByClass:
		nearest = routing.Deadline // it can still favour a class
	default:
	}
	var injection routing.Injection
	if flow.Switching == routing.Bufferless {
		injection = routing.Throttled
	}
	if flow.Injection == routing.FairQueue {
		injection = routing.FairQueue
	}
	for _, policy := range []routing.Priority{flow.Priority, nearest, routing.OldestFirst} {
		if policy != routing.NoPriority && (policy != flow.Priority || injection != flow.Injection) {
			edits = append(edits, arbitrating(flow, policy, injection))
		}
	}
	return edits
}

func arbitrating(flow routing.FlowControl, policy routing.Priority, injection routing.Injection) edit {
	var edits []edit
	if policy != flow.Priority {
		how := map[routing.Priority]string{
			routing.RoundRobin:  "let the inputs of each arbiter take turns",
			routing.OldestFirst: "serve the oldest packet first",
			routing.Deadline:    "serve the earliest deadline first",
		}
		edits = append(edits, editing("priority", fmt.Sprintf("%s (priority: %v)", how[policy], policy),
			func(f *designfile.File) { f.Priority, f.Sim.Arbiter = word(policy.String()), designfile.Ref{} }))
	}
	if injection != flow.Injection {
		summary := "let sources compete like through traffic (no injection key)"
		if injection != "" {
			summary = fmt.Sprintf("hold other sources back for one that has waited long (injection: %s)", injection)
		}
		edits = append(edits, editing("priority", summary,
			func(f *designfile.File) { f.Sim.Injection = word(string(injection)) }))
	}
	if len(edits) == 1 {
		return edits[0]
	}
	return edits[0].and(edits[1])
}

// addFair is the whole search where only the arbitration is at fault.
func (r *Result) addFair(ctx context.Context, p fix.Problem, under *underneath, o Options) error {
	if len(o.By) == 0 || slices.Contains(o.By, Settings) {
		return r.add(ctx, Settings, proposeFair, p, under, o.As)
	}
	for _, by := range o.By {
		r.Refusals = append(r.Refusals, Refusal{by, "the routes are safe, and only the priority needs a change"})
	}
	return nil
}

// proposeFair offers the nearest policy that makes the design safe by itself.
func proposeFair(ctx context.Context, p fix.Problem) ([]fix.Proposal, error) {
	if p.File == nil {
		return nil, errNoKeys
	}
	t := &trial{Problem: p}
	t.Check.NoStarvation = false
	t.tryEach(ctx, fairEdits(p.Before.Design.Flow))
	if t.err == nil && t.found == nil {
		return nil, fix.Refuse("no priority has a guarantee against starvation here: %s", unfair(p.Before))
	}
	return t.found, t.err
}

// unfair says why even the fairest policy has no guarantee in a design.
func unfair(r *analyze.Result) string {
	d := r.Design.Copy()
	d.Flow.Priority, d.Flow.Injection, d.Flow.Arbiter = routing.OldestFirst, "", nil
	if fair, why := routing.Fair(d, r.Graph.States.Branches); !fair {
		return why
	}
	return fix.Flaw(r)
}

// makeFair judges starvation after a fix, and adds a change of policy if that is what makes it safe.
// Where none does, the fix stands with a caution.
func (f *Fix) makeFair(ctx context.Context, p fix.Problem) (err error) {
	p.Check.NoStarvation = false
	if f.After, err = analyze.Check(ctx, f.After.Design, p.Check); err != nil || f.After.Verdict == analyze.Safe {
		return err
	}
	if p.File != nil {
		amended := *p.File
		f.Amend(&amended)
		p.Before, p.File = f.After, &amended
		t := &trial{Problem: p}
		if t.tryEach(ctx, fairEdits(f.After.Design.Flow)); t.found != nil {
			fair := t.found[0]
			f.After, f.Summary = fair.After, f.Summary+", and "+fair.Summary
			f.file, f.changes, f.Set = fair.File, nil, nil
			return nil
		} else if t.err != nil {
			return t.err
		}
	}
	f.standing = doubtful
	why := f.After.Starvation.Reason
	if p.File != nil {
		why = unfair(f.After)
	}
	const caution = "Starvation stays %v: %s"
	cautions := []string{f.Caution, fmt.Sprintf(caution, f.After.Starvation.Verdict, why)}
	f.Caution = strings.Join(slices.DeleteFunc(cautions, func(s string) bool { return s == "" }), ". ")
	return nil
}

// onlyArbitration reports whether nothing is wrong with r that its policy could not be the cause of.
func onlyArbitration(r *analyze.Result) bool {
	if r.Starvation == nil || r.Starvation.Fair {
		return false
	}
	return !slices.ContainsFunc(r.Findings(), func(f analyze.PropertyFinding) bool {
		byPolicy := f.Property == analyze.OnStarvation ||
			f.Property == analyze.OnLivelock && r.Design.Flow.Switching == routing.Bufferless
		return f.Verdict != analyze.Safe && !byPolicy
	})
}
