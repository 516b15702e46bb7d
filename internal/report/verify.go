package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/experiment"
	"github.com/cdg/cdg/internal/term"
	"github.com/cdg/cdg/internal/words"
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
	// Verdict is the worst confirmed verdict under the design's own flow control.
	Verdict verify.Verdict `json:"verdict,omitempty"`
	Claims  []Confirmed    `json:"claims,omitempty"`
	// NotChecked is what check decides, and no evidence covers.
	NotChecked []string `json:"not_checked,omitempty"`
}

// Confirmed is one verdict of evidence that holds.
type Confirmed struct {
	Property string `json:"property"`
	// Under names the flow control of a variant.
	Under   string         `json:"under,omitempty"`
	Verdict verify.Verdict `json:"verdict"`
	How     string         `json:"how"`
}

// NewVerify reports on the evidence e, read from file. rejection is nil if it holds for d.
func NewVerify(d *routing.Design, file string, e *verify.Evidence, rejection *verify.Rejection) *Verify {
	v := &Verify{Schema: Schema, Design: d.Name, Evidence: file, Holds: rejection == nil}
	if rejection != nil {
		if v.Reason = rejection.Reason; rejection.OtherFlow {
			v.Flags = experiment.FlagsBetween(d.Flow, e.Deadlock.Flow)
		}
		return v
	}
	v.Claims = []Confirmed{confirmedDeadlock(e.Deadlock, d.Flow)}
	for _, variant := range e.Variants {
		v.Claims = append(v.Claims, confirmedDeadlock(variant, d.Flow))
	}
	followed := "followed every packet of " + words.Count(e.Design.Pairs, "pair")
	livelock := Confirmed{Property: "livelock", Verdict: e.Livelock.Verdict, How: followed + "; none can loop"}
	if t := e.Livelock.Loop; t != nil {
		livelock.How = fmt.Sprintf("replayed a packet from %s to %s that comes back to where it was", t.Source, t.Dest)
	}
	delivery := Confirmed{Property: "delivery", Verdict: e.Delivery.Verdict, How: followed + "; each can always arrive"}
	if t := e.Delivery.Stranded; t != nil {
		delivery.How = fmt.Sprintf("replayed a packet from %s to %s that goes astray, and counted %s", t.Source, t.Dest, words.Count(e.Delivery.Broken, "broken pair"))
	}
	v.Claims = append(v.Claims, livelock, delivery)
	for i, c := range v.Claims {
		if c.Verdict == verify.Undecided {
			v.Claims[i].How = "nothing is claimed, so nothing was confirmed"
		}
	}
	for _, verdict := range []verify.Verdict{verify.Safe, verify.Undecided, verify.Unsafe} {
		if slices.Contains([]verify.Verdict{e.Deadlock.Verdict, e.Livelock.Verdict, e.Delivery.Verdict}, verdict) {
			v.Verdict = verdict
		}
	}
	return v
}

func confirmedDeadlock(d verify.Deadlock, own routing.FlowControl) Confirmed {
	c := Confirmed{Property: "deadlock", Under: term.Command(experiment.FlagsBetween(own, d.Flow)...), Verdict: d.Verdict}
	removed := map[verify.Rule]int{}
	for _, step := range d.Removal {
		removed[step.Rule] += len(step.Channels)
	}
	switch {
	case d.Schedule != nil:
		c.How = fmt.Sprintf("replayed %s of %s, from an empty network into a deadlock", words.Count(len(d.Schedule.Moves), "move"), words.Count(len(d.Schedule.Packets), "packet"))
	case len(d.Removal) > 0:
		c.How = "checked the removal of " + words.Count(removed[verify.Drains]+removed[verify.Bubble]+removed[verify.Search], "channel") + ", each in no stuck state"
		if n := removed[verify.Bubble]; n > 0 {
			c.How += "; " + words.Number(n) + " by the bubble in their ring"
		}
		if n := removed[verify.Search]; n > 0 {
			c.How += "; " + words.Number(n) + " by exhaustive search"
		}
	case len(d.Order) == 0 && d.Flow.Switching == routing.PipelinedCircuit:
		c.How = "a pipelined circuit never waits for a channel"
	default:
		c.How = "checked that every dependency goes down an order of " + words.Count(len(d.Order), "channel")
	}
	return c
}

// Text prints the report for a person.
func (v *Verify) Text(w io.Writer, colour bool) error {
	p := &term.Page{Colour: colour}
	if v.Holds {
		v.confirmed(p)
	} else {
		p.Styled(term.Bad, "REJECTED: %s does not hold for %s", v.Evidence, v.Design)
		p.Line("  %s", v.Reason)
		if v.Flags != nil {
			p.Line("  to check it under its own flow control, add %s", term.Command(v.Flags...))
		}
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (v *Verify) confirmed(p *term.Page) {
	cells := map[verify.Verdict]term.Cell{
		verify.Safe: {Text: "safe", Style: term.Good}, verify.Unsafe: {Text: "UNSAFE", Style: term.Bad}, verify.Undecided: {Text: "UNDECIDED", Style: term.Doubt},
	}
	var rows [][]term.Cell
	for _, c := range v.Claims {
		name := c.Property
		if c.Under != "" {
			name = "  with " + c.Under
		}
		rows = append(rows, []term.Cell{{Text: name}, cells[c.Verdict], {Text: c.How}})
	}
	p.Line("%s holds for %s", v.Evidence, v.Design)
	p.Gap()
	p.Table(2, rows)
	p.Gap()
	if v.NotChecked != nil {
		p.Line("Not checked: %s.", strings.Join(v.NotChecked, "; "))
	}
	if v.NotChecked != nil && v.Verdict == verify.Safe {
		p.Styled(term.Good, "Confirmed: these verdicts hold. They do not make the whole design safe.")
		return
	}
	p.Styled(cells[v.Verdict].Style, "%s", map[verify.Verdict]string{
		verify.Safe:      "Confirmed: the design is safe.",
		verify.Unsafe:    "Confirmed: the design is UNSAFE. The evidence shows a real fault.",
		verify.Undecided: "The design is not shown to be safe: the evidence leaves a verdict undecided.",
	}[v.Verdict])
}
