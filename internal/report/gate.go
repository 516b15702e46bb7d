package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/internal/baseline"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/input"
	"github.com/cdg/cdg/internal/term"
	"github.com/cdg/cdg/internal/words"
)

// Gate is whether a design meets what was asked of it, which decides the exit code.
type Gate struct {
	Passed bool `json:"passed"`
	// Tests has each property that is gated on, and then each limit and the simulation.
	Tests []Test `json:"tests"`
}

// Test is one demand on a design.
type Test struct {
	// Name is deadlock, livelock, delivery, vcs, hops, simulate or boxes.
	Name    string `json:"name"`
	Passed  bool   `json:"passed"`
	Message string `json:"message"`
	// Lines are where to look if it failed: the routes to blame, or else the design file.
	Lines []Line `json:"lines,omitempty"`
}

// Error is a design that could not be read or checked.
type Error struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	Line    Line   `json:"line,omitzero"`
}

// Baseline is how the dependencies differ from those of an earlier design.
type Baseline struct {
	Name    string `json:"name"`
	Added   []Edge `json:"added"`
	Removed int    `json:"removed"`
	// Closing is the added dependencies that lie on a cycle.
	Closing []Edge `json:"closing"`
}

// SetGate records how the design met the rules of file.
func (d *Design) SetGate(tests []gate.Test, file *designfile.File) {
	d.Gate = Gate{Passed: true}
	for _, t := range tests {
		one := Test{Name: string(t.Name), Passed: t.Status == gate.Passed, Message: t.Message}
		if !one.Passed {
			d.Gate.Passed, one.Lines = false, d.blame(t.Name, file)
		}
		d.Gate.Tests = append(d.Gate.Tests, one)
	}
}

// blame gives the routes behind a failed test or, if none has a line, the key that comes closest.
func (d *Design) blame(name gate.Name, f *designfile.File) (lines []Line) {
	var flows []Flow
	key := f.Routing.Line
	expected := func(t designfile.Text, found Finding) {
		if found.Verdict == analyze.Safe {
			key = cmp.Or(t.Line, f.Expect.Whole.Line, key)
		}
	}
	switch name {
	case gate.Deadlock:
		if expected(f.Expect.Deadlock, d.Deadlock.Finding); d.Deadlock.Witness != nil {
			for _, p := range d.Deadlock.Witness.Packets {
				flows = append(flows, p.Flow)
			}
		}
	case gate.Livelock:
		if expected(f.Expect.Livelock, d.Livelock.Finding); d.Livelock.Packet != nil {
			flows = append(flows, *d.Livelock.Packet)
		}
	case gate.Delivery:
		expected(f.Expect.Delivery, d.Delivery.Finding)
		for _, fault := range d.Delivery.Faults {
			flows = append(flows, fault.Flow)
		}
	case BoxesTest:
		key, flows = f.Partitions.Jobs[0].Line, d.Partitions.exitFlows()
		expected(f.Expect.Boxes, d.Partitions.Boxes)
	case gate.VCs:
		key = f.Limits.VCs.Line
	case gate.Hops:
		key = f.Limits.Hops.Line
	case gate.Simulate:
		key = f.Simulate.Line
	}
	seen := map[Line]bool{}
	for _, flow := range flows {
		for _, line := range flow.Lines {
			if !seen[line] {
				seen[line], lines = true, append(lines, line)
			}
		}
	}
	switch {
	case lines != nil:
		return lines
	case f.Path != "":
		return []Line{{f.Path, key}}
	case f.Routing.IsPath:
		return []Line{{File: f.Routing.Value}}
	}
	return nil
}

// NewError is the report on a design that gave err.
func NewError(name string, err error) Error {
	e := Error{Name: name, Message: err.Error()}
	if placed := (*input.Error)(nil); errors.As(err, &placed) {
		e.Line = Line{placed.File, placed.Line}
	}
	return e
}

// NewBaseline puts in words how r differs from the design called name.
func NewBaseline(name string, r *analyze.Result, change baseline.Change) *Baseline {
	n := namer{r.Design, r.Design.Network}
	b := &Baseline{Name: name, Added: []Edge{}, Removed: change.Removed, Closing: []Edge{}}
	closing := change.Closing // in the order of Added
	for _, e := range change.Added {
		at, _ := r.Graph.Flow(e.From, e.To)
		edge := Edge{n.ChannelName(e.From), n.ChannelName(e.To), n.flow(at)}
		if b.Added = append(b.Added, edge); len(closing) > 0 && closing[0] == e {
			b.Closing, closing = append(b.Closing, edge), closing[1:]
		}
	}
	return b
}

func (d *Design) baselineText(p *term.Page) {
	b := d.Baseline
	if b == nil {
		return
	}
	counts := fmt.Sprintf("Since %s: %s added, %s removed.", b.Name, words.Count(len(b.Added), "dependency"), words.Number(b.Removed))
	edges := b.Closing
	switch {
	case len(b.Added) == 0:
		p.Line("%s", counts)
		return
	case len(edges) == 0:
		edges = b.Added
		p.Line("%s No added one closes a cycle:", counts)
	default:
		p.Line("%s Added and closing a cycle (%s):", counts, words.Number(len(edges)))
	}
	var flows []Flow
	for _, e := range edges[:min(shownPackets, len(edges))] {
		flows = append(flows, e.Flow)
	}
	flowTable(p, []string{"packet", "holds", "may now ask for"}, flows, func(i int) []string { return []string{edges[i].From, edges[i].To} })
	if len(flows) < len(b.Added) {
		p.Line("  --format json lists all that were added")
	}
}

// gateText shows the tests, unless they say no more than the verdicts do.
func (d *Design) gateText(p *term.Page) {
	plain := slices.EqualFunc(d.Gate.Tests, d.properties(), func(t Test, f property) bool {
		return t.Passed == (f.Verdict == analyze.Safe) && t.Message == f.Verdict.String()+": "+f.Reason
	})
	if plain || d.Gate.Tests == nil {
		return
	}
	var rows [][]term.Cell
	for _, t := range d.Gate.Tests {
		if t.Name == string(gate.Simulate) && !t.Passed {
			t.Message += "; see " + d.command("sim")
		}
		rows = append(rows, []term.Cell{{Text: t.Name}, passedCell(t.Passed), {Text: t.Message}})
	}
	p.Gap()
	p.Styled(term.Bold, "Gate: %s", passedCell(d.Gate.Passed).Text)
	p.Table(2, rows)
}

func passedCell(passed bool) term.Cell {
	if passed {
		return term.Cell{Text: "passed", Style: term.Good}
	}
	return term.Cell{Text: "FAILED", Style: term.Bad}
}

// summaryText has a row for each design.
func (c *Check) summaryText(p *term.Page) {
	rows := [][]term.Cell{term.Row(term.Faint, "gate", "deadlock", "livelock", "delivery", "design")}
	for _, d := range c.Designs {
		var failed []string
		for _, t := range d.Gate.Tests {
			if !t.Passed {
				failed = append(failed, t.Name)
			}
		}
		name := d.Name
		if failed != nil {
			name += " (" + strings.Join(failed, ", ") + ")"
		}
		rows = append(rows, []term.Cell{passedCell(d.Gate.Passed),
			verdictCell(d.Deadlock.Verdict), verdictCell(d.Livelock.Verdict), verdictCell(d.Delivery.Verdict), {Text: name}})
	}
	for _, e := range c.Errors {
		rows = append(rows, append([]term.Cell{{Text: "ERROR", Style: term.Bad}}, term.Row(term.Plain, "-", "-", "-", e.Name)...))
	}
	p.Gap()
	p.Styled(term.Bold, "Summary: %s", c.headline())
	p.Table(2, rows)
}
