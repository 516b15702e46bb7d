package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
)

// Sim is the report of the sim command.
type Sim struct {
	Schema int    `json:"schema"`
	Name   string `json:"name"`
	// Outcome is the worst of any run.
	Outcome livelock.Outcome `json:"outcome"`
	Routing string           `json:"routing"`
	routing.FlowControl
	Pattern string `json:"pattern"`
	// Saturation is the load that --find-saturation found.
	Saturation *float64          `json:"saturation,omitempty"`
	Search     *SaturationSearch `json:"saturation_search,omitempty"`
	Runs       []*Run            `json:"runs"`
	// Summary has one entry for each policy and load.
	Summary    []Summary `json:"summary"`
	Notes      []string  `json:"notes"`
	Assumes    []string  `json:"assumes"`
	NotChecked []string  `json:"not_checked,omitempty"`
	Next       string    `json:"next"`

	ask            SimRequest
	fewestVCs, vcs int
	changing       bool // the design is a change of routes
}

// SimRequest is what the user asked of the sim command.
type SimRequest struct {
	// Args names the design on a command line.
	Args []string
	// Flags has the simulator's, and Replay is the file of evidence.
	Flags     designfile.Flags
	Replay    string
	PerSource bool
	// Saturation is the search that made the runs, if one did.
	Saturation *experiment.Saturation
}

// Run is one simulation.
type Run struct {
	Outcome   livelock.Outcome `json:"outcome"`
	Reason    string           `json:"reason"`
	Doubt     livelock.Doubt   `json:"doubt,omitempty"`
	Priority  routing.Priority `json:"priority"`
	Guarantee Guarantee        `json:"guarantee"`
	// Arbiter names the script that took the place of the priority, if one did.
	Arbiter string `json:"arbiter,omitempty"`
	// Load is 0 for a batch or a trace.
	Load       float64            `json:"load"`
	Batch      int                `json:"batch,omitempty"`
	Seed       uint64             `json:"seed"`
	Packet     int                `json:"packet"`
	ClassFlits map[string]int     `json:"packet_by_class,omitempty"`
	Buffer     int                `json:"buffer"`
	Delays     *livelock.Timing   `json:"delays"`
	Injection  livelock.Injection `json:"injection,omitempty"`
	// MulticastShare is nil if the design has no multicast.
	MulticastShare *float64 `json:"multicast_share,omitempty"`
	Warmup         int64    `json:"warmup"`
	// Cycles includes the warm-up.
	Cycles int64 `json:"cycles"`
	livelock.Figures
	Margins   *livelock.Margins       `json:"ci95,omitempty"`
	WorstFlow *WorstFlow              `json:"worst_flow,omitempty"`
	HeldBack  int64                   `json:"held_back,omitempty"`
	Lag       int64                   `json:"lag,omitempty"`
	Fairness  float64                 `json:"fairness"`
	InFlight  int                     `json:"in_flight"`
	Stuck     []Sighted               `json:"deadlocked,omitempty"`
	Circling  *Sighted                `json:"livelocked,omitempty"`
	Period    int64                   `json:"period,omitempty"`
	Starved   *Sighted                `json:"starved,omitempty"`
	Recovery  *Recovery               `json:"recovery,omitempty"`
	Sources   []Source                `json:"sources"`
	Classes   []livelock.ClassFigures `json:"classes,omitempty"`
	Channels  []ChannelUse            `json:"channels,omitempty"`

	config     livelock.Config
	unfinished bool
	ring       int       // the first so many of Stuck each wait for the next, and the last for the first
	groups     []Sighted // Stuck as it is shown
}

// Guarantee says whether a policy rules livelock out, and why.
type Guarantee struct {
	Holds  bool   `json:"holds"`
	Reason string `json:"reason"`
}

// Sighted is a livelock.Packet by name.
type Sighted struct {
	Flow
	Number int64    `json:"number"`
	Since  int64    `json:"since"`
	Holds  []string `json:"holds"`
	Waits  []string `json:"waits"`
	Trail  []string `json:"trail,omitempty"`

	others int // packets that it stands for too, which differ only in their VCs
}

// Recovery is the cost of breaking deadlocks.
type Recovery struct {
	By         livelock.Recovery `json:"by"`
	Deadlocks  int64             `json:"deadlocks"`
	WastedHops int64             `json:"wasted_hops"`
}

// Source is the figures of one endpoint.
type Source struct {
	Name string `json:"name"`
	livelock.Figures
}

// Summary is the runs of one policy and load, over their seeds.
type Summary struct {
	Priority routing.Priority `json:"priority"`
	Load     float64          `json:"load"`
	// Outcome is the worst, which Times of the Seeds had.
	Outcome     livelock.Outcome    `json:"outcome"`
	Times       int                 `json:"times"`
	Seeds       int                 `json:"seeds"`
	Cycles      experiment.Estimate `json:"cycles"`
	Accepted    experiment.Estimate `json:"accepted"`
	Latency     experiment.Estimate `json:"latency"`
	Hops        experiment.Estimate `json:"hops"`
	Deflections experiment.Estimate `json:"deflections"`
	Fairness    experiment.Estimate `json:"fairness"`
	WorstAge    int64               `json:"worst_age"`
	WorstWait   int64               `json:"worst_injection_wait"`
}

// NewSim puts the runs of a plan in the user's words.
func NewSim(plan *experiment.Plan, runs []experiment.Run, ask SimRequest) *Sim {
	d := runs[0].Design
	s := &Sim{
		Schema: Schema, Name: d.Name, Routing: d.Routing.Name, FlowControl: d.Flow.Mildest(), Pattern: plan.Pattern,
		Notes: append(append([]string{}, d.Notes...), plan.Notes...), ask: ask, changing: d.Transition != nil,
	}
	if s.changing {
		s.Notes = append(s.Notes, "each packet meets the old or the new table at random at each router, "+
			"even where no order of switching allows that")
	}
	s.Notes = append(s.Notes, experiment.UnreadFields(runs)...)
	s.fewestVCs, s.vcs = measure.VCs(d.Network)
	for _, run := range runs {
		s.Runs = append(s.Runs, newRun(run))
		if run.Design.Flow.Priority != s.Priority {
			s.Priority = routing.NoPriority
		}
	}
	if s.Runs[0].MulticastShare != nil {
		for _, doubt := range d.Doubts {
			s.Notes = append(s.Notes, "not simulated: "+doubt)
		}
	}
	if ask.Replay != "" {
		s.Pattern = "the witness of " + ask.Replay
		moves := "its packet cannot move"
		if stuck := len(s.Runs[0].Stuck); stuck != 1 {
			moves = "none of its " + text.Count(stuck, "packet") + " can move"
		}
		if s.Runs[0].Outcome == livelock.Deadlock {
			s.Runs[0].Reason = "the witness was driven into place, and " + moves
		}
	}
	for rest := s.Runs; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Priority == rest[0].Priority && rest[n].Load == rest[0].Load {
			n++
		}
		s.Summary, rest = append(s.Summary, summarise(rest[:n])), rest[n:]
	}
	s.Outcome, s.Assumes = worstRun(s.Runs).Outcome, append(s.assumptions(), routing.TakenForGranted(d)...)
	s.NotChecked = d.NotChecked
	if found := ask.Saturation; found != nil {
		s.Saturation, s.Search = &found.Load, &SaturationSearch{found.Margin, found.Seeds, found.ZeroLoad}
	}
	s.Next = s.nextStep()
	return s
}

// worstRun is the first of those with the gravest outcome.
func worstRun(runs []*Run) *Run {
	order := []livelock.Outcome{
		livelock.OK, livelock.Unsettled, livelock.Saturated, livelock.Starvation, livelock.Livelock, livelock.Deadlock,
	}
	return slices.MaxFunc(runs, func(a, b *Run) int {
		return slices.Index(order, a.Outcome) - slices.Index(order, b.Outcome)
	})
}

func newRun(run experiment.Run) *Run {
	n, c := namer{run.Design, run.Design.Network}, run.Config
	r := &Run{
		Outcome: run.Outcome, Priority: cmp.Or(run.Design.Flow.Priority, routing.RoundRobin),
		Load: c.Load, Batch: c.Batch, Seed: c.Seed, Packet: c.Packet, Buffer: c.Buffer, Delays: c.Timing,
		Injection: c.Injection, Warmup: c.Warmup, MulticastShare: c.MulticastShare, config: c,
		Cycles: run.Cycles, Figures: run.Figures, Fairness: run.Fairness, InFlight: run.InFlight, Period: run.Period,
		Circling: n.sighted(run.Circling), Starved: n.sighted(run.Starved), Sources: []Source{}, Classes: run.Classes,
		Doubt: run.Doubt, ClassFlits: c.ClassFlits, Margins: run.Margins, HeldBack: run.HeldBack,
		WorstFlow: n.worstFlow(run.WorstFlow), Channels: n.usage(run.Usage), Lag: run.Lag, unfinished: run.Unfinished,
	}
	r.Guarantee.Holds, r.Guarantee.Reason = r.Priority.Guarantee()
	if arbiter := run.Design.Flow.Arbiter; arbiter != nil {
		r.Priority, r.Arbiter, r.Guarantee.Reason = routing.NoPriority, arbiter.Name, "the arbiter is a script"
	}
	var stuck []livelock.Packet
	stuck, r.ring = experiment.CycleFirst(run.Stuck)
	for i := range stuck {
		r.Stuck = append(r.Stuck, *n.sighted(&stuck[i]))
	}
	for _, g := range draw.Groups(n.Network, draw.Traced(n.Network, stuck), r.ring) {
		shown := r.Stuck[g.Packets[0]]
		shown.Holds, shown.Waits, shown.others = n.wires(g.Parts[0].Holds), n.wires(g.Parts[0].Waits), len(g.Packets)-1
		for _, i := range g.Packets {
			shown.Since = min(shown.Since, stuck[i].Since)
		}
		r.groups = append(r.groups, shown)
	}
	if c.Recovery != "" {
		r.Recovery = &Recovery{c.Recovery, run.Recoveries, run.WastedHops}
	}
	for e, figures := range run.Sources {
		r.Sources = append(r.Sources, Source{n.EndpointName(routing.Endpoint(e)), figures})
	}
	r.Reason = r.explain()
	return r
}

func (n namer) sighted(p *livelock.Packet) *Sighted {
	if p == nil {
		return nil
	}
	flow := labelled(analyze.Fill(n.Network, p.Label, p.Source, p.Dest))
	return &Sighted{flow, p.Number, p.Since, n.channels(p.Holds), n.channels(p.Waits), n.channels(p.Trail), 0}
}

func (r *Run) explain() string {
	cycles := text.Count(r.Cycles, "cycle")
	switch {
	case len(r.Stuck) == 1:
		return "a packet blocks itself for good, found in cycle " + text.Number(r.Cycles)
	case r.Outcome == livelock.Deadlock:
		return fmt.Sprintf("%s block each other for good, found in cycle %s",
			text.Count(len(r.Stuck), "packet"), text.Number(r.Cycles))
	case r.Outcome == livelock.Livelock && r.Period > 0:
		return fmt.Sprintf("proved: the network repeats itself with period %d, and nothing arrives", r.Period)
	case r.Outcome == livelock.Livelock:
		return fmt.Sprintf("a packet kept moving for over %s without arriving; the worst age is %s",
			text.Count(r.config.MaxAge, "cycle"), text.Number(r.WorstAge))
	case r.Outcome == livelock.Starvation:
		who, times := "the flow "+r.Starved.String(), text.Count(r.config.Patience, "time")
		if len(r.Starved.Holds) == 0 {
			who = "source " + r.Starved.Source
		}
		return who + " was passed over more than " + times + " in a row while its rivals were served"
	case r.explainTrace() != "":
		return r.explainTrace()
	case r.Outcome == livelock.Saturated && r.config.Batched():
		return "the batch was still under way after " + cycles
	case r.config.Batched():
		return fmt.Sprintf("the batch of %s arrived in %s", text.Count(r.Delivered, "packet"), cycles)
	}
	quiet, briefly := "no deadlock, livelock or starvation in "+cycles, "no fault in "+cycles
	if r.Recovery != nil && r.Recovery.Deadlocks > 0 {
		quiet = "every deadlock was broken, and there was no livelock or starvation in " + cycles
		briefly = quiet
	}
	if r.Outcome == livelock.Saturated {
		return fmt.Sprintf("the network carries %s of the %s offered; %s",
			text.Figure(r.Accepted), text.Figure(r.Offered), briefly)
	}
	if r.Outcome == livelock.Unsettled {
		return string(r.Doubt) + "; " + briefly
	}
	return quiet
}

func summarise(runs []*Run) Summary {
	over := func(figure func(*Run) float64) experiment.Estimate {
		samples := make([]float64, len(runs))
		for i, r := range runs {
			samples[i] = figure(r)
		}
		return experiment.NewEstimate(samples)
	}
	s := Summary{
		Priority: runs[0].Priority, Load: runs[0].Load, Outcome: worstRun(runs).Outcome, Seeds: len(runs),
		Cycles:      over(func(r *Run) float64 { return float64(r.Cycles) }),
		Accepted:    over(func(r *Run) float64 { return r.Accepted }),
		Latency:     over(func(r *Run) float64 { return r.Latency.Mean }),
		Hops:        over(func(r *Run) float64 { return r.Hops.Mean }),
		Deflections: over(func(r *Run) float64 { return r.Deflections.Mean }),
		Fairness:    over(func(r *Run) float64 { return r.Fairness }),
	}
	if m := runs[0].Margins; m != nil && len(runs) == 1 {
		s.Latency.Margin, s.Accepted.Margin = &m.Latency, &m.Accepted
	}
	for _, r := range runs {
		s.WorstAge, s.WorstWait = max(s.WorstAge, r.WorstAge), max(s.WorstWait, r.WorstInjectionWait)
		s.Times += one(r.Outcome == s.Outcome)
	}
	return s
}

func (s *Sim) assumptions() []string {
	c := s.Runs[0].config
	all := sizes(c)
	if s.ask.Replay != "" && s.Outcome == livelock.Deadlock {
		all[0] = "the packets of the witness"
	}
	unbuffered := []routing.Switching{routing.Bufferless, routing.Circuit, routing.PipelinedCircuit}
	if !slices.Contains(unbuffered, s.Switching) {
		t := c.Timing
		router, link := text.Count(t.Route+t.VC+t.Switch+t.Crossbar, "cycle"), text.Count(t.Link, "cycle")
		all = append(all, "buffers of "+text.Count(c.Buffer, "flit"), router+" in a router", link+" on a link")
		all = append(all, "wait "+s.Wait.String())
	}
	if s.Switching == routing.Wormhole {
		all = append(all, "reuse "+s.Reuse.String())
	}
	if c.MulticastShare != nil {
		all = append(all, fmt.Sprintf("a multicast share of %v", *c.MulticastShare))
	}
	if c.Injection != "" {
		all = append(all, "injection "+string(c.Injection))
	}
	if c.LastResort != nil {
		all = append(all, "VC "+text.Join(text.Each(c.LastResort, strconv.Itoa), "or")+" as a last resort")
	}
	if c.SelfTraffic {
		all = append(all, "self-traffic")
	}
	if c.Load > 0 || c.Warmup > 0 {
		all = append(all, "a warm-up of "+text.Count(c.Warmup, "cycle"))
	}
	if s.Summary[0].Seeds == 1 {
		all = append(all, "seed "+strconv.FormatUint(c.Seed, 10))
	}
	return all
}

// comparesPolicies reports whether a list of them was given, which the request's Args leave out.
func (s *Sim) comparesPolicies() bool {
	return s.Summary[0].Priority != s.Summary[len(s.Summary)-1].Priority
}

// again is the command that repeats run r, with another policy and another value of a key, unless they are empty.
func (s *Sim) again(r *Run, policy, key, value string) string {
	args, flags := slices.Clone(s.ask.Args), s.ask.Flags
	if i := slices.Index(args, "--priority"); i > 0 && policy != "" {
		args = slices.Delete(args, i, i+2)
	} else if policy == "" && s.comparesPolicies() {
		policy = r.Priority.String()
	}
	if policy != "" {
		args = append(args, "--priority", policy)
	}
	if s.Runs[0].Load != s.Runs[len(s.Runs)-1].Load {
		flags = flags.With("load", strconv.FormatFloat(r.Load, 'g', -1, 64))
	}
	if i := slices.Index(args, "--injection"); i > 0 && key == "injection" {
		args = slices.Delete(args, i, i+2)
	}
	if key == "injection" {
		args = append(args, "--injection", value)
	}
	words := flags.With(key, value).Words(designfile.Offered, designfile.Run)
	return text.Command(slices.Concat([]string{"cdg", "sim"}, args, words)...)
}

func (s *Sim) nextStep() string {
	r := worstRun(s.Runs)
	other := func(name string) string {
		args := append([]string{"cdg", name}, s.ask.Args...)
		if s.comparesPolicies() {
			args = append(args, "--priority", r.Priority.String())
		}
		return text.Command(args...)
	}
	cure := livelock.FairQueue
	if s.Switching == routing.Bufferless {
		cure = livelock.Throttled
	}
	starved, trees := r.Outcome == livelock.Starvation, r.MulticastShare != nil && *r.MulticastShare > 0
	switch {
	case r.Outcome == livelock.Deadlock && !s.changing:
		return other("fix")
	case r.Outcome == livelock.Deadlock:
		return other("check")
	case starved && s.Arbiter != nil:
		return other("fix")
	case starved && len(r.Starved.Holds) == 0 && r.Injection != cure && r.MulticastShare == nil:
		return s.again(r, "", "injection", string(cure))
	case starved && r.Priority != routing.RoundRobin:
		return s.again(r, routing.RoundRobin.String(), "", "")
	case r.Outcome.Fault() && !r.Guarantee.Holds && (starved || s.Switching == routing.Bufferless):
		return s.again(r, routing.OldestFirst.String(), "", "")
	case r.Outcome == livelock.Saturated && r.config.Batched(), r.Outcome == livelock.Unsettled && s.Search == nil:
		return s.again(r, "", "cycles", strconv.FormatInt(10*r.Cycles, 10))
	case r.Outcome.Fault():
		return other("check")
	case trees && s.Switching == routing.Wormhole && r.Packet <= r.Buffer && r.Buffer <= 1<<9:
		longer := s.again(r, "", "packet", strconv.Itoa(8*r.Buffer))
		return "branches hold each other up only if a packet overfills a buffer, so " + longer
	}
	return "a run cannot rule a fault out, so " + other("check")
}
