package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/analyze/sweep"
	"github.com/cdg/cdg/internal/text"
)

// Sweep is the report of the sweep command.
type Sweep struct {
	Schema int `json:"schema"`
	// Verdict is the worst of the cases and the healthy design. That of a shard is never safe, nor does a shard pass.
	Verdict analyze.Verdict `json:"verdict"`
	Passed  bool            `json:"passed"`
	Shard   *Shard          `json:"shard,omitempty"`
	Name    string          `json:"name"`
	// Command runs the whole sweep.
	Command  string    `json:"command"`
	Failures *Failures `json:"failures,omitempty"`
	// Sizes names every case of a sweep over sizes.
	Sizes []string `json:"sizes,omitempty"`
	Cases int      `json:"cases"`
	// A case counts under each harm that it does. Disconnected is one whose delivery is
	// unsafe, Undecided one with any verdict in doubt, and Refused one that could not be checked.
	Harmless     int `json:"harmless"`
	Deadlocked   int `json:"deadlocked"`
	Livelocked   int `json:"livelocked"`
	Disconnected int `json:"disconnected"`
	Starved      int `json:"starved,omitempty"`
	Undecided    int `json:"undecided"`
	Refused      int `json:"refused"`
	// FirstUnsafe is the first size with an unsafe verdict.
	FirstUnsafe string `json:"first_unsafe,omitempty"`
	// Harmful has every case that is not harmless, in order.
	Harmful []Case `json:"harmful"`
	// Critical has the parts whose failure makes the design worse, most often first.
	Critical []Critical `json:"critical,omitempty"`
	Notes    []string   `json:"notes"`
	// Assumes and NotChecked are those of the cases.
	Assumes    []string `json:"assumes,omitempty"`
	NotChecked []string `json:"not_checked,omitempty"`
}

// Failures says what a sweep takes out, and of what.
type Failures struct {
	// Part is cable or router. Each case takes out Each of the Parts, which can be done in Sets ways.
	Part  string `json:"part"`
	Each  int    `json:"each"`
	Parts int    `json:"parts"`
	Sets  string `json:"sets"`
	// Seed is that of the sample, if not every set is tried.
	Seed *uint64 `json:"seed,omitempty"`
	// Routes is recomputed, stale, rerouted or, for classes that differ, mixed.
	Routes  string `json:"routes"`
	Reroute string `json:"reroute,omitempty"`
	// RerouteAlone is the properties in which Reroute is unsafe even if nothing fails.
	RerouteAlone []string `json:"reroute_unsafe_alone,omitempty"`
	Healthy      Healthy  `json:"healthy"`
}

// Healthy is the design before the sweep's failures.
type Healthy struct {
	Title string `json:"title"`
	Outcome
	Notes      []string `json:"notes"`
	Caveat     string   `json:"caveat,omitempty"`
	Assumes    []string `json:"assumes"`
	NotChecked []string `json:"not_checked"`
}

// Outcome is what check says of one design, in short.
type Outcome struct {
	Verdict    analyze.Verdict `json:"verdict"`
	Deadlock   Finding         `json:"deadlock,omitzero"`
	Livelock   Finding         `json:"livelock,omitzero"`
	Delivery   Finding         `json:"delivery,omitzero"`
	Starvation Finding         `json:"starvation,omitzero"`
	// Broken counts the pairs that can fail to arrive.
	Broken int64 `json:"broken"`
	// Error, in place of the findings, is why the design could not be checked.
	Error string `json:"error,omitempty"`
	// Command shows the evidence. Exit is the exit code that this design gives the sweep.
	Command string `json:"command"`
	Exit    int    `json:"exit"`
}

// Case is one design of a sweep: a size, or a set of failed parts.
type Case struct {
	Number int      `json:"case"` // from 1
	Size   string   `json:"size,omitempty"`
	Failed []string `json:"failed,omitempty"`
	Outcome
}

// Critical is a cable or router, and the cases with it that are worse than the healthy design.
type Critical struct {
	Name         string `json:"name"`
	Cases        int    `json:"cases"`
	Deadlocked   int    `json:"deadlocked"`
	Livelocked   int    `json:"livelocked"`
	Disconnected int    `json:"disconnected"`
	// Broken is the most pairs that can fail to arrive in one of those cases.
	Broken int64 `json:"broken"`
}

// NewOutcome puts o in the user's words. command shows its evidence.
func NewOutcome(o sweep.Outcome, command string) Outcome {
	if o.Err != nil {
		return Outcome{Error: o.Err.Error(), Command: command, Exit: 2}
	}
	out := Outcome{Verdict: o.Verdict, Broken: o.Broken, Command: command}
	out.Exit = map[gate.Status]int{gate.Failed: 1, gate.Undecided: 3}[o.Gate]
	for _, f := range o.Findings {
		if field := out.fields()[f.Property]; field != nil {
			*field = Finding(f.Finding)
		}
	}
	return out
}

// fields gives the place of each property in the JSON.
func (o *Outcome) fields() map[analyze.Property]*Finding {
	return map[analyze.Property]*Finding{
		analyze.OnDeadlock: &o.Deadlock, analyze.OnLivelock: &o.Livelock, analyze.OnDelivery: &o.Delivery,
		analyze.OnStarvation: &o.Starvation,
	}
}

// NewHealthy describes the design of r, whose outcome is o.
func NewHealthy(ctx context.Context, r *analyze.Result, o Outcome) (Healthy, error) {
	d, err := NewDesign(ctx, r, Request{})
	if err != nil {
		return Healthy{}, err
	}
	return Healthy{d.title(), o, d.Notes, d.caveat(), d.Assumes, d.NotChecked}, nil
}

// findings is empty if the design could not be checked.
func (o Outcome) findings() (all []analyze.PropertyFinding) {
	fields := o.fields()
	for _, a := range analyze.Analyses() {
		if f := fields[a.Name]; f != nil && o.Error == "" && (!a.Optional || *f != Finding{}) {
			all = append(all, analyze.PropertyFinding{Property: a.Name, Finding: analyze.Finding(*f)})
		}
	}
	return all
}

// Unsafe names the properties that are unsafe.
func (o Outcome) Unsafe() []string { return o.with(analyze.Unsafe) }

func (o Outcome) with(v analyze.Verdict) (names []string) {
	for _, f := range o.findings() {
		if f.Verdict == v {
			names = append(names, string(f.Property))
		}
	}
	return names
}

// healthy is the design before any failure. A sweep over sizes has none, and so nothing wrong with it.
func (s *Sweep) healthy() Healthy {
	if s.Failures == nil {
		return Healthy{Outcome: Outcome{Verdict: analyze.Safe}}
	}
	return s.Failures.Healthy
}

// worse reports whether c does a harm that the healthy design does not.
func (s *Sweep) worse(c Case) bool {
	if s.Failures == nil || c.Error != "" {
		return true
	}
	healthy := s.Failures.Healthy
	noWorse := slices.EqualFunc(c.findings(), healthy.findings(), func(now, before analyze.PropertyFinding) bool {
		return analyze.Worst(now.Verdict, before.Verdict) == before.Verdict
	})
	return !noWorse || c.Broken > healthy.Broken || c.Exit != 0 && healthy.Exit == 0
}

func (f Finding) fails() int { return one(f.Verdict == analyze.Unsafe) }

// Tally works out the verdict and the counts from Cases and Harmful.
func (s *Sweep) Tally() {
	*s = Sweep{
		Schema: Schema, Verdict: s.healthy().Verdict, Shard: s.Shard, Name: s.Name, Command: s.Command,
		Failures: s.Failures, Sizes: s.Sizes, Cases: s.Cases, Harmless: s.Cases - len(s.Harmful), Harmful: s.Harmful,
		Notes: append([]string{}, s.Notes...), Assumes: s.Assumes, NotChecked: s.NotChecked,
	}
	if s.Shard != nil {
		s.Verdict = analyze.Worst(s.Verdict, analyze.Undecided)
	}
	s.Passed = s.Shard == nil && s.Exit() == 0
	index := map[string]int{}
	for _, c := range s.Harmful {
		dead, live, cut := c.Deadlock.fails(), c.Livelock.fails(), c.Delivery.fails()
		s.Verdict = analyze.Worst(s.Verdict, c.Verdict)
		s.Deadlocked, s.Livelocked, s.Disconnected = s.Deadlocked+dead, s.Livelocked+live, s.Disconnected+cut
		s.Undecided, s.Refused = s.Undecided+one(c.with(analyze.Undecided) != nil), s.Refused+one(c.Error != "")
		s.Starved += c.Starvation.fails()
		if c.Verdict == analyze.Unsafe && s.Shard == nil {
			s.FirstUnsafe = cmp.Or(s.FirstUnsafe, c.Size)
		}
		if !s.worse(c) {
			continue
		}
		for _, name := range c.Failed {
			if _, seen := index[name]; !seen {
				index[name], s.Critical = len(s.Critical), append(s.Critical, Critical{Name: name})
			}
			p := &s.Critical[index[name]]
			p.Cases, p.Broken = p.Cases+1, max(p.Broken, c.Broken)
			p.Deadlocked, p.Livelocked, p.Disconnected = p.Deadlocked+dead, p.Livelocked+live, p.Disconnected+cut
		}
	}
	slices.SortStableFunc(s.Critical, func(a, b Critical) int {
		return cmp.Or(b.Cases-a.Cases, cmp.Compare(b.Broken, a.Broken))
	})
}

// Exit is the exit code of the cases in s. As in check, 2 outranks 1, which outranks 3.
func (s *Sweep) Exit() int {
	for _, code := range []int{2, 1, 3} {
		has := func(c Case) bool { return c.Exit == code }
		if s.healthy().Exit == code || slices.ContainsFunc(s.Harmful, has) {
			return code
		}
	}
	return 0
}

// Label names the case in a sentence.
func (c Case) Label() string { return cmp.Or(c.Size, "without "+text.Join(c.Failed, "and")) }
