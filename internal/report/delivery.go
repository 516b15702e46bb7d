package report

import (
	"context"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// Delivery is the finding on delivery.
type Delivery struct {
	Finding
	Pairs  int64   `json:"pairs"`
	Broken int64   `json:"broken"`
	Causes []Cause `json:"causes,omitempty"`
	Faults []Fault `json:"faults,omitempty"`
}

// Fault is a packet that goes astray.
type Fault struct {
	Cause analyze.Cause `json:"cause"`
	At    string        `json:"at"`
	Flow
	Path         []string `json:"path"`
	Destinations int      `json:"destinations"`
	// Failed is the failed link, or the failed router beyond it, that its route would take next.
	Failed string `json:"failed,omitempty"`
}

// Cause counts the pairs that fail in one way. A pair that can fail in several is counted under the first.
type Cause struct {
	Cause analyze.Cause `json:"cause"`
	Pairs int64         `json:"pairs"`
}

func newDelivery(ctx context.Context, r *analyze.Result) (d Delivery, err error) {
	n := newNamer(r)
	d = Delivery{Finding: Finding(r.Delivery.Finding), Pairs: r.Delivery.Pairs, Broken: r.Delivery.Broken}
	for _, f := range r.Delivery.Faults {
		at, flow := n.NodeName(f.Trip[len(f.Trip)-1].At), n.flow(f.Blamed()...)
		d.Faults = append(d.Faults, Fault{f.Cause, at, flow, n.path(f.Trip[1:]), f.Destinations, n.failedPart(f)})
	}
	d.Causes, err = countCauses(ctx, r)
	return d, err
}

// failedPart names the part whose failure has cost a packet its route, if its routing still offers that.
func (n namer) failedPart(f analyze.Fault) string {
	if f.Cause != analyze.NoRoute || !n.HasFailures() {
		return ""
	}
	eval := routing.NewStepper(n.design)
	_, err := eval.Step(f.Trip[len(f.Trip)-1])
	switch l := eval.Lost(); {
	case err != nil, l == routing.NoLink:
		return ""
	case n.FailedRouter(n.To(l)):
		return "router " + n.NodeName(n.To(l))
	default:
		return n.LinkName(l)
	}
}

// countCauses divides the broken pairs among their causes.
func countCauses(ctx context.Context, r *analyze.Result) (causes []Cause, err error) {
	var kinds []analyze.Cause
	for _, f := range r.Delivery.Faults {
		kinds = append(kinds, f.Cause)
	}
	if kinds = slices.Compact(kinds); len(kinds) == 0 {
		return nil, nil
	}
	g := r.Graph.States
	calc, left := g.Space.Calc(), r.Delivery.Broken
	counted := make([]addrset.Set, g.Net.Endpoints())
	for i, kind := range kinds {
		c := Cause{kind, left}
		if i < len(kinds)-1 {
			if err := addFailing(ctx, g, c.Cause, counted); err != nil {
				return nil, err
			}
			c.Pairs = left - r.Delivery.Broken
			for _, dests := range counted {
				c.Pairs += int64(calc.Count(dests))
			}
		}
		left -= c.Pairs
		if c.Pairs > 0 {
			causes = append(causes, c)
		}
	}
	return causes, nil
}

// addFailing adds, for each source, the destinations that can fail for a cause.
// Loops come last, and so take what is left.
func addFailing(ctx context.Context, g *cdg.States, cause analyze.Cause, failing []addrset.Set) error {
	calc := g.Space.Calc()
	if cause == analyze.NoStart {
		for _, s := range g.Unstarted {
			failing[s.Source] = s.Dests
		}
		return nil
	}
	leading, err := g.Leading(ctx, func(p cdg.PlaceID) addrset.Set {
		if cause == analyze.NoRoute {
			return g.Places[p].Stranded
		}
		return g.Places[p].Misdelivered
	})
	if err != nil {
		return err
	}
	for source, dests := range g.BrokenPairs(ctx, leading) {
		failing[source] = calc.Or(failing[source], dests)
	}
	return ctx.Err()
}

func (c Cause) String() string {
	return text.Number(c.Pairs) + " " + map[analyze.Cause]string{
		analyze.NoStart: "with no route from the source", analyze.NoRoute: "with no route",
		analyze.WrongEndpoint: "to the wrong endpoint", analyze.Trapped: "in a loop",
	}[c.Cause]
}

// explain says what goes wrong.
func (f Fault) explain() string {
	what := map[analyze.Cause]string{
		analyze.NoStart:       "has no route from its source",
		analyze.NoRoute:       "has no route at " + f.At,
		analyze.WrongEndpoint: "leaves for the wrong endpoint at " + f.At,
		analyze.Trapped:       "cannot get out of a loop through " + f.At,
	}[f.Cause]
	if f.Failed != "" {
		what += ": " + f.Failed + " has failed"
	}
	if f.Destinations > 1 {
		what += " (as for " + text.Count(f.Destinations-1, "more destination") + ")"
	}
	return what
}

// describe gives each cause its share of the screen.
func (d Delivery) describe(b *blocks) {
	const shownFaults = 5
	if len(d.Causes) > 1 {
		b.line("  Broken pairs: %s.", text.Join(text.Each(d.Causes, Cause.String), "and"))
	}
	t, seen := b.table(3, "packet", "fault", routedBy), map[analyze.Cause]bool{}
	for _, f := range d.Faults {
		if len(t.rows) < shownFaults || !seen[f.Cause] {
			t.row(f.String(), f.explain(), f.place())
		}
		seen[f.Cause] = true
	}
	if len(t.rows) < len(d.Faults) {
		b.line("  and at more routers; --format json lists them")
	}
}
