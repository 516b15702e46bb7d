package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
)

const (
	shownSources = 3
	shownRing    = 64 // packets of a cycle, which means little unless it is whole
)

// Document has the figures of one run, or a row for each policy and load.
func (s *Sim) Document() *Document {
	out := &section{status: statusOf(!s.Outcome.Fault()), assumes: s.Assumes, notChecked: s.NotChecked}
	out.head.heading(s.title(), s.Notes...)
	out.head.gap()
	if s.Search != nil {
		s.describeSaturation(&out.body)
	}
	if len(s.Runs) == 1 {
		s.describeRun(&out.body, s.Runs[0])
	} else {
		s.describeComparison(&out.body)
	}
	out.closing.line("Next: %s", s.Next)
	return single(out)
}

func (s *Sim) title() string {
	design := Design{Name: s.Name, Routing: s.Routing, FlowControl: s.FlowControl, FewestVCs: s.fewestVCs, VCs: s.vcs}
	traffic, r := s.Pattern, s.Runs[0]
	switch {
	case s.ask.Replay != "", r.config.Trace != nil:
	case r.Load == 0:
		traffic += ", one batch"
	case r.Load == s.Runs[len(s.Runs)-1].Load:
		traffic += fmt.Sprintf(" at load %v", r.Load)
	}
	return design.subject() + ": " + traffic
}

func outcomeCell(o livelock.Outcome) cell {
	switch {
	case o.Fault():
		return cell{strings.ToUpper(string(o)), bad}
	case o != livelock.OK:
		return cell{string(o), doubt}
	}
	return cell{string(o), good}
}

func (g Guarantee) String() string {
	if g.Holds {
		return "guaranteed against livelock: " + g.Reason
	}
	return "no guarantee against livelock: " + g.Reason
}

func (s *Sim) describeRun(b *blocks, r *Run) {
	t := b.table(2).row("outcome").mark(outcomeCell(r.Outcome)).rest(r.Reason)
	r.describeFindings(b)
	if s.ask.Replay != "" {
		return
	}
	if s.Arbiter != nil {
		t.row("arbiter", "a script", s.Arbiter.Name)
	} else {
		t.row("priority", r.Priority.String(), r.Guarantee.String())
	}
	b.gap()
	if r.Cycles <= r.Warmup {
		b.line("  No figures: the run ended during the warm-up.")
		return
	}
	s.describeFigures(b, r)
	b.gap()
	r.describeClasses(b)
	r.describeSources(b, s.ask.PerSource)
}

// describeClasses is left out where all packets start alike.
func (r *Run) describeClasses(b *blocks) {
	if len(r.Classes) < 2 || r.Delivered == 0 {
		return
	}
	t := b.table(3, "sent as", "delivered", "latency", "median", "90%", "99%", "worst", "hops")
	for _, c := range r.Classes {
		t.row(cmp.Or(c.Class, "unicast"), text.Number(c.Delivered))
		if l := c.Latency; c.Delivered == 0 {
			t.rest("-", "-", "-", "-", "-", "-")
		} else {
			t.rest(text.Figure(l.Mean), text.Number(l.P50), text.Number(l.P90), text.Number(l.P99))
			t.rest(text.Number(l.Worst), text.Figure(c.Hops.Mean))
		}
	}
	b.gap()
}

// journeys gives the mean and the worst latency, and the mean hops.
func journeys(delivered int64, latency, hops livelock.Spread) []string {
	if delivered == 0 {
		return []string{"-", "-", "-"}
	}
	return []string{text.Figure(latency.Mean), text.Number(latency.Worst), text.Figure(hops.Mean)}
}

func (r *Run) describeFindings(b *blocks) {
	if r.Stuck != nil {
		r.describeWaiting(b, "packet", "the packet ahead of it", r.groups...)
	}
	if c := r.Circling; c != nil {
		b.gap()
		trail := strings.Join(c.Trail[max(0, len(c.Trail)-shownChannels):], ", ")
		b.table(3, "circling packet", "since cycle", "last went through").row(c.String(), text.Number(c.Since), trail)
	}
	if r.Starved != nil && r.Stuck == nil {
		r.describeWaiting(b, "starved packet", "its turn", *r.Starved)
	}
}

// describeWaiting lists packets. One that asks for no channel waits for what otherwise says.
func (r *Run) describeWaiting(b *blocks, title, otherwise string, packets ...Sighted) {
	b.gap()
	if r.ring > 1 && r.ring == len(packets) {
		b.line("  Each waits for the next, and the last for the first:")
	} else if r.ring > 1 {
		b.line("  Each of the first %s waits for the next, and the last of those for the first:", text.Number(r.ring))
	}
	t := b.table(3, title, "holds", "waits for", "since cycle")
	shown, left := max(shownPackets, min(r.ring, shownRing)), 0
	for i, p := range packets {
		if i >= shown {
			left += 1 + p.others
			continue
		}
		holds, waits := abridge(p.Holds, shownInCell, ", "), abridge(p.Waits, shownInCell, " or ")
		t.row(p.String()+howMany(p.others), cmp.Or(holds, "nothing: at its source"), cmp.Or(waits, otherwise),
			text.Number(p.Since))
	}
	b.more(left)
}

func (c Recovery) String() string {
	broken, wasted := text.Count(c.Deadlocks, "deadlock"), text.Count(c.WastedHops, "hop")
	return fmt.Sprintf("%s broken by %s, %s wasted", broken, c.By, wasted)
}

func (s *Sim) describeFigures(b *blocks, r *Run) {
	spread := func(x livelock.Spread, margin *float64) string {
		return fmt.Sprintf("mean %s, median %s, 99th percentile %s, worst %s",
			estimate(experiment.Estimate{Mean: x.Mean, Margin: margin}),
			text.Number(x.P50), text.Number(x.P99), text.Number(x.Worst))
	}
	t := b.table(2)
	t.row("delivered", text.Count(r.Delivered, "packet")+", with "+text.Number(r.InFlight)+" still in the network")
	if trace := r.config.Trace; trace != nil && !trace.Endless {
		t.row("accepted", text.Figure(r.Accepted)+" flits per source per cycle")
	} else if !r.config.Batched() {
		t.row("accepted",
			text.Figure(r.Accepted)+" of "+text.Figure(r.Offered)+" offered, in flits per source per cycle")
	}
	if r.Delivered > 0 {
		t.row("latency", spread(r.Latency, s.Summary[0].Latency.Margin)+" cycles")
		t.row("hops", spread(r.Hops, nil))
		if s.Switching == routing.Bufferless {
			t.row("deflections", spread(r.Deflections, nil))
		}
		t.row("fairness", fmt.Sprintf("%.3f (Jain's index; 1 if all sources fare alike)", r.Fairness))
	}
	if r.WorstFlow != nil {
		t.row("worst flow", r.WorstFlow.String())
	}
	t.row("worst age", text.Count(r.WorstAge, "cycle")+" in the network")
	t.row("worst wait", text.Count(r.WorstInjectionWait, "cycle")+" to inject")
	if r.Recovery != nil {
		t.row("recovery", r.Recovery.String())
	}
}

// describeSources lists every source in order, or else the few that got the least of their load through.
func (r *Run) describeSources(b *blocks, all bool) {
	idle := func(s Source) bool { return s.Offered == 0 && s.Delivered == 0 }
	title, sources := "source", slices.DeleteFunc(slices.Clone(r.Sources), idle)
	if !all && r.Delivered == 0 {
		return
	}
	if !all && len(sources) > shownSources+1 {
		// Shares near 1 differ by chance, so latency ranks those.
		share := func(s Source) float64 { return min(0.95, s.Accepted/max(s.Offered, 1e-12)) }
		slices.SortStableFunc(sources, func(a, b Source) int {
			return cmp.Or(cmp.Compare(share(a), share(b)), cmp.Compare(b.Latency.Mean, a.Latency.Mean))
		})
		sources, title = sources[:shownSources], "worst served"
	}
	t := b.table(3, title, "offered", "accepted", "latency", "worst latency", "hops", "worst wait")
	for _, s := range sources {
		t.row(s.Name, text.Figure(s.Offered), text.Figure(s.Accepted)).rest(journeys(s.Delivered, s.Latency, s.Hops)...)
		t.rest(text.Number(s.WorstInjectionWait))
	}
	if title != "source" {
		b.styled(faint, "  --per-source lists them all.")
	}
}

func estimate(e experiment.Estimate) string {
	if e.Margin == nil {
		return text.Figure(e.Mean)
	}
	if *e.Margin >= 10 {
		return text.Figure(e.Mean) + " ±" + text.Number(int64(*e.Margin+0.5))
	}
	twoDigits, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", math.Round(*e.Margin*1e7)/1e7), 64)
	return text.Figure(e.Mean) + " ±" + strconv.FormatFloat(twoDigits, 'f', -1, 64)
}

func (s *Sim) describeComparison(b *blocks) {
	amount, path := "load", "hops"
	if s.Runs[0].Load == 0 {
		amount = "cycles"
	}
	if s.Switching == routing.Bufferless {
		path = "deflections"
	}
	t := b.table(2, "priority", "guarantee", amount, "outcome", "accepted", "latency", path,
		"worst age", "worst wait", "fairness")
	for _, g := range s.Summary {
		amount, outcome := fmt.Sprint(g.Load), outcomeCell(g.Outcome)
		if g.Load == 0 {
			amount = estimate(g.Cycles)
		}
		if g.Times < g.Seeds {
			outcome.Text += fmt.Sprintf(" in %d of %d", g.Times, g.Seeds)
		}
		latency, path, fairness := estimate(g.Latency), estimate(g.Hops), fmt.Sprintf("%.3f", g.Fairness.Mean)
		if g.Latency.Mean == 0 {
			latency, path, fairness = "-", "-", "-"
		} else if s.Switching == routing.Bufferless {
			path = estimate(g.Deflections)
		}
		guarantee := "no"
		if holds, _ := g.Priority.Guarantee(); holds {
			guarantee = "yes"
		}
		t.row(g.Priority.String(), guarantee, amount).mark(outcome)
		t.rest(estimate(g.Accepted), latency, path, text.Number(g.WorstAge), text.Number(g.WorstWait), fairness)
	}
	b.styled(faint, "  The guarantee is against livelock. Loads are flits per source per cycle, and times are cycles.")
	if seeds := s.Summary[0].Seeds; seeds > 1 {
		b.styled(faint, "  Means are over %d seeds, with 95%% confidence intervals.", seeds)
	} else if slices.ContainsFunc(s.Runs, func(r *Run) bool { return r.Margins != nil }) {
		b.styled(faint, "  A ± gives the 95%% confidence interval.")
	}
	worst := worstRun(s.Runs)
	for _, r := range s.Runs {
		fault := r == worst && r.Outcome.Fault()
		if fault || s.ask.PerSource || r.Recovery != nil && r.Recovery.Deadlocks > 0 {
			s.describeDetail(b, r, fault)
		}
	}
}

func (s *Sim) describeDetail(b *blocks, r *Run, fault bool) {
	which := r.Priority.String()
	if r.Load > 0 {
		which += fmt.Sprintf(", load %v", r.Load)
	}
	b.gap()
	b.line("%s with %s, seed %d: %s.", outcomeCell(r.Outcome).Text, which, r.Seed, r.Reason)
	if r.Recovery != nil {
		b.line("  %s", r.Recovery)
	}
	if fault {
		r.describeFindings(b)
	}
	if s.ask.PerSource {
		b.gap()
		r.describeSources(b, true)
	}
}
