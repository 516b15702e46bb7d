package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
)

// Verify is the report of the verify command.
type Verify struct {
	Schema   int    `json:"schema"`
	Design   string `json:"design"`
	Evidence string `json:"evidence"`
	Holds    bool   `json:"holds"`
	// Reason says why evidence does not hold, and Flags what would give the design its flow control.
	Reason string   `json:"reason,omitempty"`
	Flags  []string `json:"flags,omitempty"`
	// Verdict is the worst verdict that follows, for every value of what the design leaves open.
	Verdict verify.Verdict `json:"verdict,omitempty"`
	Claims  []Confirmed    `json:"claims,omitempty"`
	// Unsettled, if the verdict is undecided, gives the flags or keys that state what the design leaves open.
	Unsettled  []string `json:"unsettled,omitempty"`
	Assumes    []string `json:"assumes,omitempty"`
	NotChecked []string `json:"not_checked,omitempty"`
}

// Confirmed is one verdict of evidence that holds.
type Confirmed struct {
	Property string `json:"property"`
	// Under names the flow control of a variant, or the values of open facts.
	Under   string         `json:"under,omitempty"`
	Verdict verify.Verdict `json:"verdict"`
	How     string         `json:"how"`
}

// NewVerify reports on the evidence e, read from file. It has an outcome if it holds for d, and else a rejection.
func NewVerify(
	d *routing.Design, file string, e *verify.Evidence, o *verify.Outcome, rejection *verify.Rejection,
) *Verify {
	v := &Verify{Schema: Schema, Design: d.Name, Evidence: file, Holds: rejection == nil}
	if rejection != nil {
		v.Reason = rejection.Reason
		if rejection.OtherFlow {
			v.Flags = experiment.FlagsBetween(d.Flow, e.Deadlock.Flow)
		}
		return v
	}
	v.Claims, v.Verdict, v.Assumes, v.NotChecked = claims(e, d.Flow, nil), o.Verdict(), o.Assumes, o.NotChecked
	// The first claim on each property is about the design, whatever it leaves open.
	follow := map[string]verify.Verdict{"deadlock": o.Deadlock, "livelock": o.Livelock, "delivery": o.Delivery}
	for property, follows := range follow {
		c := &v.Claims[slices.IndexFunc(v.Claims, func(c Confirmed) bool { return c.Property == property })]
		if follows == verify.Undecided && c.Verdict != follows {
			c.How = fmt.Sprintf("shown %s only for the mildest values of what the design leaves open", c.Verdict)
			c.Verdict = follows
		}
	}
	if o.Leaving != "" {
		how := "followed " + o.Leaving + ", outside the box of its job"
		v.Claims = append(v.Claims, Confirmed{Property: "boxes", Verdict: verify.Unsafe, How: how})
	}
	if v.Verdict == verify.Undecided {
		v.Unsettled = o.Unsettled
	}
	return v
}

// claims lists those of e, which is under the given values of open facts, and of its readings.
func claims(e *verify.Evidence, own routing.FlowControl, values []string) []Confirmed {
	all := []Confirmed{confirmedDeadlock(e.Deadlock, own)}
	for _, variant := range e.Variants {
		c := confirmedDeadlock(variant, own)
		c.Under = cmp.Or(c.Under, "the mildest values")
		all = append(all, c)
	}
	followed := "followed every packet of " + text.Count(e.Design.Pairs, "pair")
	livelock := Confirmed{Property: "livelock", Verdict: e.Livelock.Verdict, How: followed + "; none can loop"}
	if t := e.Livelock.Loop; t != nil {
		livelock.How = fmt.Sprintf("replayed a packet from %s to %s that comes back to where it was", t.Source, t.Dest)
	}
	delivery := Confirmed{Property: "delivery", Verdict: e.Delivery.Verdict, How: followed + "; each can always arrive"}
	if t := e.Delivery.Stranded; t != nil {
		delivery.How = fmt.Sprintf("replayed a packet from %s to %s that goes astray, and counted %s",
			t.Source, t.Dest, text.Count(e.Delivery.Broken, "broken pair"))
	}
	all = append(all, livelock, delivery)
	if s := e.Starvation; s != nil {
		starvation := Confirmed{Property: "starvation", Verdict: s.Verdict, How: "the policy is fair, and the rest is safe"}
		if s.Victim != nil {
			starvation.How = fmt.Sprintf("followed %s that can keep a packet from %s to %s waiting",
				text.Count(len(s.Rivals), "flow"), s.Victim.Source, s.Victim.Dest)
		}
		all = append(all, starvation)
	}
	for i, c := range all {
		if c.Verdict == verify.Undecided {
			all[i].How = "nothing is claimed, so nothing was confirmed"
		}
		if values != nil {
			all[i].Under = strings.TrimSpace(strings.Join(values, " and ") + " " + c.Under)
		}
	}
	for _, reading := range e.Readings {
		all = append(all, claims(reading.Evidence, own, slices.Concat(values, reading.Values))...)
	}
	properties := text.Each(analyze.Analyses(), func(a analyze.Analysis) string { return string(a.Name) })
	rank := func(c Confirmed) int { return slices.Index(properties, c.Property) }
	slices.SortStableFunc(all, func(a, b Confirmed) int { return rank(a) - rank(b) })
	return all
}

func confirmedDeadlock(d verify.Deadlock, own routing.FlowControl) Confirmed {
	under := text.Command(experiment.FlagsBetween(own, d.Flow)...)
	c := Confirmed{Property: "deadlock", Under: under, Verdict: d.Verdict}
	removed := map[verify.Rule]int{}
	for _, step := range d.Removal {
		removed[step.Rule] += len(step.Channels)
	}
	switch {
	case d.Schedule != nil:
		c.How = fmt.Sprintf("replayed %s of %s, from an empty network into a deadlock",
			text.Count(len(d.Schedule.Moves), "move"), text.Count(len(d.Schedule.Packets), "packet"))
	case len(d.Removal) > 0:
		all := removed[verify.Drains] + removed[verify.Bubble] + removed[verify.Search]
		c.How = "checked the removal of " + text.Count(all, "channel") + ", each in no stuck state"
		if n := removed[verify.Bubble]; n > 0 {
			c.How += "; " + text.Number(n) + " by the bubble in their ring"
		}
		if n := removed[verify.Search]; n > 0 {
			c.How += "; " + text.Number(n) + " by exhaustive search"
		}
	case len(d.Order) == 0 && d.Flow.Switching == routing.PipelinedCircuit:
		c.How = "a pipelined circuit never waits for a channel"
	default:
		c.How = "checked that every dependency goes down an order of " + text.Count(len(d.Order), "channel")
	}
	return c
}

// Document says what was confirmed, or why the evidence was rejected.
func (v *Verify) Document() *Document {
	s := &section{status: statusOf(v.Holds), assumes: v.Assumes, notChecked: v.NotChecked}
	b := &s.body
	if !v.Holds {
		b.styled(bad, "REJECTED: %s does not hold for %s", v.Evidence, v.Design)
		b.line("  %s", v.Reason)
		if v.Flags != nil {
			b.line("  to check it under its own flow control, add %s", text.Command(v.Flags...))
		}
		return single(s)
	}
	verdicts := map[verify.Verdict]analyze.Verdict{verify.Safe: analyze.Safe, verify.Unsafe: analyze.Unsafe}
	b.line("%s holds for %s", v.Evidence, v.Design)
	b.gap()
	t := b.table(2)
	for _, c := range v.Claims {
		name := c.Property
		if c.Under != "" {
			name = "  with " + c.Under
		}
		t.row(name).mark(verdictCell(verdicts[c.Verdict])).rest(c.How)
	}
	switch v.Verdict {
	case verify.Safe:
		s.closing.styled(good, "Confirmed: the design is safe.")
	case verify.Unsafe:
		s.closing.styled(bad, "Confirmed: the design is UNSAFE. The evidence shows a real fault.")
	default:
		s.closing.styled(doubt, "The design is not shown to be safe: the evidence leaves a verdict undecided.")
	}
	if v.Unsettled != nil {
		s.closing.line("Next: state what it leaves open, with %s", text.Join(v.Unsettled, "and"))
	}
	return single(s)
}
