package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/analyze/repair/internal/tables"
	"github.com/cdg/cdg/analyze/repair/internal/turns"
	"github.com/cdg/cdg/analyze/repair/internal/vcs"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/compose"
	"github.com/cdg/cdg/routing/design"
	"github.com/cdg/cdg/routing/format"
)

// Budget bounds the search for a routing: by steps, which gives the same result on every run, or by time.
type Budget = tables.Budget

// Goal says what Synthesize is to find. The zero value asks for a destination table on the VCs of the design.
type Goal struct {
	// Options.By has no effect here.
	Options
	Budget Budget
	// MostAdaptive asks for the routing that keeps most of the shortest paths, and not for the least load.
	MostAdaptive bool
}

// Synthesis is a routing made from nothing.
type Synthesis struct {
	// Fix has the routing and its check, and no cost but its VCs. It is nil if none was found, and Refusal says why.
	Fix     *Fix
	Refusal string
	// Load is the pairs that cross each link of Net. No routing has less than Bound on its busiest.
	Net   *routing.Network
	Load  []float64
	Bound float64
}

// Synthesize gives a safe routing for the network, the traffic and the flow control of d, whose own routing is ignored.
// A design with classes, multicast or declared resources must be as design.Load gave it.
func Synthesize(ctx context.Context, d *routing.Design, goal Goal) (*Synthesis, error) {
	if err := cmp.Or(goal.refuse(d), d.Validate()); err != nil {
		return nil, err
	}
	if goal.MostAdaptive && goal.As == design.Paths {
		return nil, errors.New("--most-adaptive cannot apply: a path list has no choice on the way; " +
			"write a .yaml, .csv or .v file")
	}
	if err := tables.Fits(d.Network); err != nil && d.Messages == nil {
		return nil, fmt.Errorf("%w; use a smaller network", err)
	}
	s := new(Synthesis)
	goal.Check.NoStarvation = true // it makes routes, and leaves the arbiters as they are
	// The old routing is checked only to see that the file still builds d.
	p := fix.Problem{Check: analyze.Options{Budget: -1}, MaxVCs: goal.MaxVCs, File: design.Remembered(d)}
	var err error
	if p.Before, err = analyze.Check(ctx, d, p.Check); err == nil && p.File != nil {
		p.File, err = unchanged(ctx, p)
	}
	if p.Check = goal.Check; err == nil {
		err = s.find(ctx, p, goal)
	}
	if fix.Refused(err) {
		s.Fix, s.Refusal = nil, err.Error()
		return s, nil
	}
	return s, err
}

func (s *Synthesis) find(ctx context.Context, p fix.Problem, goal Goal) (err error) {
	alone, hasLayers := p, p.Before.Design.Messages != nil && p.Before.Design.Jobs == nil
	if hasLayers {
		if alone, err = withoutLayers(ctx, p); err != nil {
			return err
		}
	}
	h := hardware{by: cmp.Or(goal.Routers.RoutesBy, measure.ByDestination)}
	if goal.Routers.RoutesBy == 0 && goal.MostAdaptive {
		h.by = measure.ByInput
	} else if goal.Routers.RoutesBy == 0 && goal.As == design.Paths {
		h.by = measure.BySource
	}
	if err := h.stateChanges(alone.Before.Design.Network, goal.Routers.VCChange); err != nil {
		return err
	}
	t, err := h.newTabler(ctx, alone.Before.Design)
	if err != nil {
		return err
	}
	if s.Bound, err = tables.Bound(ctx, t.Problem); err != nil {
		return err
	}
	t.Budget, t.Floor = goal.Budget, s.Bound
	has, _ := measure.VCs(t.Net)
	alone.MaxVCs = cmp.Or(goal.MaxVCs, has)
	search := t.leastLoaded
	if goal.MostAdaptive {
		search = t.mostAdaptive
	}
	proposal, err := search(ctx, alone)
	if err == nil {
		err = h.fit(ctx, alone, &proposal, goal.As, false)
	}
	if err != nil {
		return err
	}
	survey, err := measure.NewSurvey(ctx, proposal.After.Graph.States, true)
	if err != nil {
		return err
	}
	if hasLayers {
		if proposal, err = relayer(ctx, p, alone.Before.Design, proposal); err != nil {
			return err
		}
	}
	if s.Fix, err = newFix(Tables, p, proposal, goal.As); fix.Refused(err) {
		// A routing was found, so this is a fault of usage.
		return errors.New(err.Error())
	} else if err != nil {
		return err
	}
	proposal.After.Design.Name = p.Before.Design.Name
	s.Net, s.Load, s.Fix.Cost = t.Net, survey.Load, buffersOf(p.Before, proposal.After)
	return RefuseLong(ctx, proposal.After, goal.MaxHops)
}

// RefuseLong gives a refusal if some route has more than most links; 0 sets no limit.
func RefuseLong(ctx context.Context, r *analyze.Result, most int) error {
	if most == 0 {
		return nil
	}
	why, err := overHops(ctx, r, most)
	if why != "" {
		return fix.Refuse("what it found is over the limit on hops: %s", why)
	}
	return err
}

// leastLoaded takes more than one VC only if that lowers the load.
func (t *tabler) leastLoaded(ctx context.Context, p fix.Problem) (proposal fix.Proposal, err error) {
	searches := []func() (*tabled, error){func() (*tabled, error) { return t.onLanes(ctx, 1) }}
	if p.MaxVCs > 1 {
		searches = append(searches, func() (*tabled, error) { return t.layered(ctx, p.MaxVCs) })
	}
	// A search spreads over all the lanes that it is given, so few are tried first.
	for lanes := 1; lanes < min(p.MaxVCs, tables.MaxLanes); lanes *= 2 {
		searches = append(searches, func() (*tabled, error) { return t.onLanes(ctx, min(2*lanes, p.MaxVCs)) })
	}
	t.Budget.Time /= time.Duration(len(searches))
	// VCs that the links have anyway carry more if a packet may take any, so to divide them must gain something.
	gain := 1.0
	if has, _ := measure.VCs(t.Net); has >= p.MaxVCs && t.changes == nil {
		gain = 1.05
	}
	var best *tabled
	for _, search := range searches {
		found, err := search()
		if err != nil {
			return proposal, err
		}
		if found != nil && (best == nil || float64(found.busiest)*gain < float64(best.busiest)) {
			best = found
		}
		if best != nil && float64(best.busiest) < t.Floor*gain+1 {
			break
		}
	}
	if best == nil {
		return proposal, t.explain(ctx, p)
	}
	return t.propose(ctx, p, best)
}

// shortestPaths is p for the routing that permits every shortest path that takes none of some turns.
// It keeps to one VC, unless a packet may change its VC anywhere.
func (t *tabler) shortestPaths(ctx context.Context, p fix.Problem, without []compose.Turn) (_ fix.Problem, err error) {
	d := t.plain()
	if t.changes != nil {
		if d.Network, err = format.WithVCs(d.Network, 1, 0); err != nil {
			return p, err
		}
	}
	if d.Routing, d.Network, err = algorithm.New(ctx, "minimal", d.Network, 0); err != nil {
		return p, err
	}
	if d, err = compose.Restrict(ctx, d, without, compose.Nowhere); err != nil {
		return p, err
	}
	p.Before, err = analyze.Check(ctx, d, p.Check)
	return p, err
}

// explain says why there are no tables.
func (t *tabler) explain(ctx context.Context, p fix.Problem) error {
	if t.Barred != nil {
		return fix.Refuse("no tables were found that join all pairs without the forbidden turns, and make no cycle on %s; "+
			"forbid fewer turns, or allow more VCs", text.Count(p.MaxVCs, "VC"))
	}
	if p.MaxVCs > 1 {
		return fix.Refuse("no tables were found that make no cycle on %s; allow more, or let packets change them anywhere",
			text.Count(p.MaxVCs, "VC"))
	}
	p, err := t.shortestPaths(ctx, p, nil)
	if err != nil {
		return err
	}
	_, err = turns.Propose(ctx, p)
	if cycle, forced := errors.AsType[turns.Forced](err); forced {
		return fix.Refuse("none exists on one VC: every routing has the cycle %s.\n"+
			"Each of its turns is some pair's only way. Try --max-vcs 2", cycle.Channels)
	} else if err != nil && !fix.Refused(err) {
		return err
	}
	return fix.Refuse("no destination tables were found that make no cycle on one VC, though some may exist; " +
		"try --max-vcs 2, or a greater --budget")
}

// mostAdaptive repairs the routing that permits every shortest path, and takes the repair that loses fewest.
func (t *tabler) mostAdaptive(ctx context.Context, p fix.Problem) (best fix.Proposal, err error) {
	forbidden := slice.Map(t.Barred, func(turn tables.Turn) compose.Turn { return compose.Turn(turn) })
	if p, err = t.shortestPaths(ctx, p, forbidden); err != nil {
		return best, err
	}
	if p.Before.Delivery.Broken > 0 {
		return best, fix.Refuse("the forbidden turns leave no shortest path for %s; try it without --most-adaptive",
			text.Count(p.Before.Delivery.Broken, "pair"))
	}
	found := []fix.Proposal{{Method: "minimal", Summary: "no restriction is needed", After: p.Before}}
	if p.Before.Verdict != analyze.Safe {
		if found, err = t.restrictions(ctx, p); err != nil {
			return best, err
		}
	}
	var least Cost
	for i, proposal := range found {
		cost, err := CostOf(ctx, p.Before, proposal.After)
		if err != nil {
			return best, err
		}
		// One that needs a flow control which the design does not state must gain routes by it.
		if i == 0 || cmp.Or(cmp.Compare(cost.Routes.LostShare, least.Routes.LostShare), cost.compare(least)) < 0 &&
			(proposal.Needs == routing.FlowControl{} || cost.Routes.LostShare < least.Routes.LostShare) {
			best, least = proposal, cost
		}
	}
	best.Summary = text.Figure(100*(1-least.Routes.LostShare)) + "% of a pair's shortest paths, on average: " + best.Summary
	best.Changes, best.AtLeast, best.Minimum = nil, 0, false
	err = restate(ctx, p, &best, design.Table, measure.FormOf(best.After.Graph.States))
	return best, err
}

// restrictions lists the repairs that the routers can hold.
func (t *tabler) restrictions(ctx context.Context, p fix.Problem) (all []fix.Proposal, err error) {
	var refusal error
	for _, propose := range []proposer{turns.Propose, vcs.Propose, proposeEscape} {
		found, err := propose(ctx, p)
		if err != nil && !fix.Refused(err) {
			return nil, err
		}
		refusal = cmp.Or(refusal, err)
		all = append(all, slices.DeleteFunc(found, func(proposal fix.Proposal) bool {
			err := t.refuse(t.Net, measure.FormOf(proposal.After.Graph.States), false)
			refusal = cmp.Or(refusal, err)
			return err != nil
		})...)
	}
	if len(all) == 0 {
		return nil, refusal
	}
	return all, nil
}
