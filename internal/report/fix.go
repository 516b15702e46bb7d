package report

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/text"
)

// Repairs is the report of the fix command.
type Repairs struct {
	Schema int `json:"schema"`
	// Design is the findings before any repair.
	Design   *Design          `json:"design"`
	Fixes    []Fix            `json:"fixes"`
	Refusals []repair.Refusal `json:"refusals"`
	// Simulated is the throughput before any repair, if it was asked for.
	Simulated *Throughput `json:"simulated,omitempty"`
	// Written is the file that the best fix went to.
	Written string `json:"written,omitempty"`
	// Load is how to put what was written into the network.
	Load []Step `json:"load,omitempty"`
	Next string `json:"next"`
}

// Fix is one repair.
type Fix struct {
	By      repair.Kind     `json:"by"`
	Method  string          `json:"method"`
	Summary string          `json:"summary"`
	Verdict analyze.Verdict `json:"verdict"`
	// Reason says why the repaired design cannot deadlock.
	Reason string `json:"reason"`
	// Prohibited has each turn as its two links.
	Prohibited [][2]string `json:"prohibited"`
	// Ranking has the routers, from the top down, or the links, in the order that prohibits those turns.
	Ranking []string `json:"ranking,omitempty"`
	// Networks has the message classes of each virtual network.
	Networks [][]string `json:"networks,omitempty"`
	// Set has the keys of the tool's own file that make the fix.
	Set []repair.Setting `json:"set,omitempty"`
	// Caution says what to settle before building it.
	Caution    string   `json:"caution,omitempty"`
	AtLeast    int      `json:"at_least"`
	Minimum    bool     `json:"minimum"`
	Assumes    []string `json:"assumes"`
	NotChecked []string `json:"not_checked"`
	// RoutesBy is what the routers must look at.
	RoutesBy measure.RoutesBy `json:"routes_by,omitempty"`
	// Changed counts the entries of the user's table or path list that differ. Entries has the first 10,000 of a table.
	Changed int            `json:"changed,omitempty"`
	Entries []repair.Entry `json:"entries,omitempty"`
	repair.Cost
	Lossless
	Simulated *Throughput `json:"simulated,omitempty"`
}

// Step is a thing to do in loading a fix.
type Step struct {
	Do string `json:"do"`
	// Command is for a POSIX shell.
	Command string `json:"command,omitempty"`
}

// FixRequest is what the user asked of the fix command.
type FixRequest struct {
	Request
	// Flags are those that chose the repairs.
	Flags []string
	// Written is what -o wrote, and Recheck the arguments that check it. Example is a value to suggest for -o.
	Written, Example string
	Recheck          []string
	Load             []Step
}

// NewRepairs puts r in the user's words.
func NewRepairs(ctx context.Context, r *repair.Result, ask FixRequest) (*Repairs, error) {
	d, err := NewDesign(ctx, r.Before, ask.Request)
	if err != nil {
		return nil, err
	}
	out := &Repairs{Schema: Schema, Design: d, Fixes: newFixes(r), Written: ask.Written, Load: ask.Load}
	out.Refusals = append([]repair.Refusal{}, r.Refusals...)
	switch {
	case ask.Written != "":
		d.Next = text.Command(append([]string{"cdg", "check"}, ask.Recheck...)...)
	case len(r.Fixes) > 0:
		d.Next = d.command("fix", slices.Concat(ask.Flags, []string{"-o", ask.Example})...)
	case len(r.Before.Design.Doubts) > 0 && d.Delivery.Verdict == analyze.Undecided:
		d.Next = "supply what was not checked, then " + d.command("fix", ask.Flags...)
	case d.leavesBox(), d.Open != nil, d.Verdict == analyze.Safe, d.Delivery.Verdict != analyze.Safe:
		// The next step is that of a check.
	case d.routesAreSafe() && len(ask.Flags) == 0:
		d.Next = d.command("sim", "--load", "1") + ", to look for a packet that starves"
	case len(ask.Flags) > 0:
		d.Next = d.command("fix") + ", which tries every kind of repair with no limit"
	default:
		d.Next = d.command("check", "--list-cycles", "10")
	}
	out.Next = d.Next
	return out, nil
}

// newFixes puts the fixes of r in the user's words.
func newFixes(r *repair.Result) []Fix {
	net := r.Before.Design.Network
	fixes := make([]Fix, len(r.Fixes))
	for i, f := range r.Fixes {
		fixes[i] = Fix{
			By: f.By, Method: f.Method, Summary: f.Summary, Verdict: f.After.Verdict, Reason: f.After.Deadlock.Reason,
			Prohibited: make([][2]string, len(f.Prohibited)), Networks: f.Networks, AtLeast: f.AtLeast,
			Minimum: f.Minimum, Cost: f.Cost, Assumes: f.After.Assumes, NotChecked: f.After.NotChecked,
			Ranking: f.Ranking, Set: f.Set, Caution: f.Caution,
			RoutesBy: f.RoutesBy, Changed: f.Changed, Entries: f.Entries,
		}
		fixes[i].Lossless = newLossless(f)
		for k, t := range f.Prohibited {
			fixes[i].Prohibited[k] = [2]string{net.LinkName(t.In), net.LinkName(t.Out)}
		}
	}
	return fixes
}

// Document has the findings before any repair, and then the fixes.
func (r *Repairs) Document() *Document {
	d := r.Design
	s := &section{status: passed, head: d.head(), assumes: d.Assumes, notChecked: d.NotChecked}
	b := &s.body
	switch {
	case d.Verdict == analyze.Safe:
		b.styled(good, "Safe as it is: nothing to fix.")
		b.styled(doubt, "%s", d.caveat())
	case len(r.Fixes) == 0:
		d.describeRoutes(b)
		b.gap()
		b.styled(bad, "No fix was found.")
	default:
		b.line("Fixes, best first. Each was checked from scratch, and %s.", r.promise())
		r.describeCosts(b)
		for i, f := range r.Fixes {
			f.describe(b, i+1, r)
		}
	}
	r.describeThroughput(b)
	b.gap()
	b.sentences(d.refusals(r.Refusals)...)
	if r.Written != "" && len(r.Fixes) > 0 {
		s.closing.line("Wrote fix 1 to %s.", r.Written)
	} else if r.Written != "" {
		s.closing.line("Wrote the design, unchanged, to %s.", r.Written)
	}
	s.closing.steps(r.Load)
	s.closing.line("Next: %s", r.Next)
	return single(s)
}

// steps says how to load what was written.
func (b *blocks) steps(all []Step) {
	if len(all) == 0 {
		return
	}
	b.line("To load it:")
	for i, step := range all {
		b.line("  %d. %s", i+1, step.Do)
		if step.Command != "" {
			b.command("       " + step.Command)
		}
	}
	b.gap()
}

// refusals has a sentence for each reason against some kinds of repair. Where packets go astray, the first says it all.
func (d *Design) refusals(all []repair.Refusal) []string {
	if len(all) > 0 && d.Delivery.Verdict != analyze.Safe {
		return []string{text.Sentence(all[0].Reason)}
	}
	kinds := map[string][]string{}
	for _, r := range all {
		kinds[r.Reason] = append(kinds[r.Reason], string(r.By))
	}
	reasons := unique(text.Each(all, func(r repair.Refusal) string { return r.Reason }))
	return text.Each(reasons, func(why string) string {
		return "Not by " + text.Join(kinds[why], "or") + ": " + why + "."
	})
}

func signed(n int) string {
	if n < 0 {
		return "-" + text.Number(-n)
	}
	return "+" + text.Number(n)
}

func (r *Repairs) describeCosts(b *blocks) {
	b.gap()
	t := b.table(3, "", "by", "turns", "VCs", "buffers", "routes lost", "extra hops", "busiest link")
	sampled := 0
	for i, f := range r.Fixes {
		lost, hops, load := "-", "-", "-"
		if c := f.Routes; c != nil {
			lost, hops = "0", "0"
			if c.LoadAfter > 0 {
				load = text.Figure(c.LoadBefore) + " to " + text.Figure(c.LoadAfter) + " pairs"
			}
			if c.Lost > 0 {
				lost = fmt.Sprintf("%s (%s%%)", text.Figure(c.Lost), text.Figure(100*c.LostShare))
			}
			if c.WorstExtraHops > 0 || c.MeanExtraHops != 0 {
				hops = fmt.Sprintf("mean %s, worst %d", text.Figure(c.MeanExtraHops), c.WorstExtraHops)
			}
			if c.Sampled > 0 && (sampled == 0 || c.Sampled < sampled) {
				sampled = c.Sampled
			}
		}
		t.row(strconv.Itoa(i+1), string(f.By), text.Number(len(f.Prohibited)))
		t.rest(fmt.Sprintf("%d (%+d)", f.VCs, f.AddedVCs), signed(f.AddedBuffers), lost, hops, load)
	}
	if sampled > 0 {
		b.styled(faint, "  Routes and hops are estimated from %d or more destinations, "+
			"too few to find the busiest link.", sampled)
	}
}

// bound says how near the fix is known to be to the best of its kind.
func (f Fix) bound() string {
	unit := map[repair.Kind]string{repair.Turns: "prohibition", repair.Networks: "virtual network"}[f.By]
	what := text.Count(f.AtLeast, cmp.Or(unit, "VC"))
	switch {
	case f.Minimum:
		return "Proved minimum: it cannot be done with fewer than " + what + "."
	case f.AtLeast > 0:
		return "Lower bound: " + what + "."
	}
	return ""
}

func (f Fix) turns(limit int) string {
	return text.Some(f.Prohibited, limit, func(t [2]string) string { return t[0] + " to " + t[1] })
}

func (f Fix) describeEntries(b *blocks, earlier []Fix) {
	const shown = 8
	if f.Changed == 0 {
		return
	}
	if i := slices.IndexFunc(earlier, func(e Fix) bool { return reflect.DeepEqual(e.Entries, f.Entries) }); i >= 0 {
		b.line("     It changes the same entries as fix %d.", i+1)
		return
	}
	b.line("     Changed entries: %s.", text.Number(f.Changed))
	ways := func(all []string) string { return cmp.Or(strings.Join(all, " or "), "none") }
	for _, e := range f.Entries[:min(shown, len(f.Entries))] {
		b.line("       %s to %s: %s, was %s", e.At, e.Dest, ways(e.Now), ways(e.Was))
	}
	if f.Changed > shown {
		b.styled(faint, "       and %s more; --format json lists them", text.Number(f.Changed-shown))
	}
}

func (f Fix) describe(b *blocks, number int, r *Repairs) {
	before := r.Design
	b.gap()
	b.line("  %d  %s", number, text.Sentence(f.Summary))
	if f.Caution != "" {
		b.styled(doubt, "     %s", f.Caution+".")
	}
	if f.Ranking != nil {
		b.line("     Ranking: %s.", text.List(f.Ranking, shownInCell))
	} else if len(f.Prohibited) > 0 {
		b.line("     Prohibited: %s.", f.turns(shownInCell))
	}
	f.describeEntries(b, r.Fixes[:number-1])
	if f.RoutesBy > measure.ByInput {
		b.line("     It needs routers that go by the %s.", f.RoutesBy)
	}
	if c := f.Routes; c != nil && c.Lengthened > 0 {
		b.line("     Detours for %s, of at most %s.", text.Count(c.Lengthened, "pair"),
			text.Count(c.WorstExtraHops, "extra hop"))
	}
	f.describeLossless(b)
	if bound := f.bound(); bound != "" {
		b.line("     %s", bound)
	}
	if more := without(f.Assumes, before.Assumes...); len(more) > 0 {
		b.line("     Also assumes %s.", strings.Join(more, ", "))
	}
	if more := without(f.NotChecked, before.NotChecked...); len(more) > 0 {
		b.line("     Also not checked: %s.", strings.Join(more, "; "))
	}
}
