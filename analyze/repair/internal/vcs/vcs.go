// Package vcs repairs a design by splitting its links into VCs, and keeps every
// route. It looks for two repairs: one in which the VC changes on the way, and one
// with a lane for each whole path. Both leave the dependency graph without a cycle.
package vcs

import (
	"context"
	"errors"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/analyze/repair/internal/turns"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/compose"
)

// Beside a split that the routers can hold, lanes are worth this much, unless a budget is stated.
const (
	usualLanes = 8
	usualPairs = 1 << 20 // in a list
)

// search looks for layers of one sort: shared out among a link's VCs, or copies of them.
type search struct {
	g     *cdg.States
	share bool
	limit int  // the most layers
	brief bool // another repair is in hand, and no budget is stated
}

// plan is a change that may repair the design.
type plan struct {
	method, summary string
	change          designfile.Change
	layers          int
}

// finder looks for one sort of plan.
type finder func(search, context.Context) (plan, error)

// Propose gives the repairs, or a fix.Refusal.
func Propose(ctx context.Context, p fix.Problem) ([]fix.Proposal, error) {
	switch {
	case p.Before.Livelock.Verdict != analyze.Safe:
		return nil, fix.Refuse("more VCs keep every route, the livelock loop too")
	case p.MaxVCs == 1:
		return nil, fix.Refuse("--max-vcs 1 leaves no VC to split a link into; try --by turns")
	}
	all := searches(p)
	if len(all) == 0 {
		return nil, fix.Refuse("this routing depends on its own VCs, and there is no room for a second set of them; " +
			"raise --max-vcs, or try --by turns")
	}
	climb, noClimb := fewest(ctx, p, all, search.climbing)
	if noClimb != nil && !refused(noClimb) {
		return nil, noClimb
	}
	forLanes := slices.Clone(all)
	if noClimb == nil && p.MaxVCs == 0 && !p.FixedVCs {
		for i := range forLanes {
			forLanes[i].limit, forLanes[i].brief = min(forLanes[i].limit, usualLanes), true
		}
	}
	lanes, noLanes := fewest(ctx, p, forLanes, search.lanes)
	switch {
	case noLanes != nil && !refused(noLanes):
		return nil, noLanes
	case noClimb == nil && noLanes == nil:
		return []fix.Proposal{climb, lanes}, nil
	case noLanes == nil:
		return []fix.Proposal{lanes}, nil
	case noClimb == nil:
		climb.Changes[0].Why.Value = climb.Summary
		climb.Summary += " (no fix with one lane for each path: " + noLanes.Error() + ")"
		return []fix.Proposal{climb}, nil
	case p.MaxVCs > 0:
		return all[0].withTurns(ctx, p)
	}
	return nil, fix.Refuse("%v; for one lane for each path, %v", noClimb, noLanes)
}

func refused(err error) bool { return fix.Refused(err) || errors.Is(err, cdg.ErrTooLarge) }

func (s search) proposal(found plan, after *analyze.Result) fix.Proposal {
	changes := []designfile.Change{found.change}
	p := fix.Proposal{Method: found.method, Summary: found.summary, Changes: changes, After: after}
	switch _, had := s.g.Net.VCRange(); {
	case s.share:
		p.Summary += "; it shares out the VCs that the links already have"
	case had > 1:
		p.Summary += "; each VC named here is a full set of the VCs that a link has now"
	}
	return p
}

func searches(p fix.Problem) []search {
	g := p.Before.Graph.States
	_, had := g.Net.VCRange()
	most := min(routing.MaxVCs, routing.MaxChannels/max(1, g.Net.Links()))
	if p.MaxVCs > 0 {
		most = min(most, p.MaxVCs)
	}
	var all []search
	if had > 1 && compose.CanShare(g) {
		all = append(all, search{g: g, share: true, limit: min(most, len(designfile.LaneDigits))})
	}
	if most >= 2*had {
		all = append(all, search{g: g, limit: min(most/had, len(designfile.LaneDigits))})
	}
	return all
}

// fewest gives the checked plan with the fewest VCs that find makes in any of the searches.
func fewest(ctx context.Context, p fix.Problem, all []search, find finder) (best fix.Proposal, refusal error) {
	_, had := p.Before.Design.Network.VCRange()
	has := 0
	for _, s := range all {
		if has > 0 {
			if s.limit = min(s.limit, (has-1)/had); s.limit < 2 {
				break
			}
		}
		found, err := find(s, ctx)
		var after *analyze.Result
		if err == nil {
			after, err = p.Try(ctx, found.change)
		}
		if err == nil && after.Verdict != analyze.Safe {
			err = fix.Refuse("in %d layers of VCs the design is still %s", found.layers, fix.Flaw(after))
		}
		if err != nil && !refused(err) {
			return best, err
		} else if err != nil {
			refusal = err
			continue
		}
		_, has = after.Design.Network.VCRange()
		best = s.proposal(found, after)
		if p.Before.Deadlock.Verdict == analyze.Unsafe {
			// One VC leaves the design as it is. That it has more than two does not show that it needs them.
			best.AtLeast = 2
			best.Minimum = has == best.AtLeast
		}
	}
	if has > 0 {
		return best, nil
	}
	return best, refusal
}

// withTurns splits as far as the budget goes, and prohibits turns for the cycles that are left.
func (s search) withTurns(ctx context.Context, p fix.Problem) ([]fix.Proposal, error) {
	first := s.rules()[0].cut(s.limit)
	after, err := p.Try(ctx, first.change)
	if err != nil {
		return nil, err
	}
	split := s.proposal(first, after)
	if after.Verdict == analyze.Safe { // in spite of its cycles
		return []fix.Proposal{split}, nil
	}
	rest := p
	rest.Before = after
	proposals, err := turns.Propose(ctx, rest)
	if refused(err) {
		return nil, fix.Refuse("no split into %s was found, and prohibitions do not make up for it: %v",
			text.Count(p.MaxVCs, "VC"), err)
	}
	for i := range proposals {
		q := &proposals[i]
		q.Changes = slices.Insert(q.Changes, 0, first.change)
		q.Method, q.Summary = first.method+" and "+q.Method, split.Summary+"; and "+q.Summary
		q.AtLeast, q.Minimum = 0, false
	}
	return proposals, err
}

// flag is a setting of a design file that is left out unless it is on.
func flag(on bool) *bool {
	if !on {
		return nil
	}
	return &on
}
