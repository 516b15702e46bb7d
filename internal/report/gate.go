package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
)

// Gate is whether a design meets what was asked of it, which decides the exit code.
type Gate struct {
	Passed bool `json:"passed"`
	// Tests has each property that is gated on, and then each limit and the simulation.
	Tests []Test `json:"tests"`
}

// Test is one demand on a design.
type Test struct {
	// Name is deadlock, livelock, delivery, starvation, vcs, hops, simulate or boxes.
	Name    string `json:"name"`
	Passed  bool   `json:"passed"`
	Message string `json:"message"`
	// Lines are where to look if it failed: the routes to blame, or else the design file.
	Lines []Line `json:"lines,omitempty"`

	excused bool   // it passed only because undecided is allowed
	refused bool   // it could not be carried out
	advice  string // follows the message on a terminal
	detail  string // why it failed, if that is not all that its section says
}

// Error is a design that could not be read or checked.
type Error struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	Line    Line   `json:"line,omitzero"`
}

// SetGate records how the design met the rules of file. A baseline must be set first, as it guides the blame.
func (d *Design) SetGate(tests []gate.Test, file *designfile.File) {
	d.Gate = Gate{Passed: true}
	for _, t := range tests {
		one := Test{Name: string(t.Name), Passed: t.Status == gate.Passed, Message: t.Message, excused: t.Excused}
		if !one.Passed {
			d.Gate.Passed, one.Lines = false, d.blame(t.Name, file)
		}
		if !one.Passed && t.Name == gate.Simulate {
			one.advice = "; see " + d.command("sim")
		}
		if d.Verdict == analyze.Safe && t.Status == gate.Failed && (t.Name == gate.VCs || t.Name == gate.Hops) {
			d.Next = "bring the design within its limits, or raise them"
		}
		d.Gate.Tests = append(d.Gate.Tests, one)
	}
}

// blame gives the routes behind a failed test or, if none has a line, the key that comes closest.
func (d *Design) blame(name gate.Name, f *designfile.File) []Line {
	property, key := analyze.Property(name), f.Routing.Line
	lines := d.lines[property]
	switch name {
	case gate.Deadlock:
		lines = append(d.newlyClosing(), lines...)
	case gate.Starvation:
		key = cmp.Or(f.Sim.Arbiter.Line, f.Sim.Injection.Line, f.Priority.Line)
	case gate.Boxes:
		key = f.Partitions.Jobs[0].Line
	case gate.VCs:
		key = f.Limits.VCs.Line
	case gate.Hops:
		key = f.Limits.Hops.Line
	case gate.Simulate:
		key = f.Simulate.Line
	}
	if found := d.finding(property); found != nil && found.Verdict == analyze.Safe {
		expected := map[gate.Name]designfile.Text{
			gate.Deadlock: f.Expect.Deadlock, gate.Livelock: f.Expect.Livelock,
			gate.Delivery: f.Expect.Delivery, gate.Starvation: f.Expect.Starvation, gate.Boxes: f.Expect.Boxes,
		}
		key = cmp.Or(expected[name].Line, f.Expect.Whole.Line, key)
	}
	switch {
	case len(lines) > 0:
		return distinctLines(lines)
	case f.Path != "":
		return []Line{{f.Path, key}}
	case f.Routing.IsPath:
		return []Line{{File: f.Routing.Value}}
	}
	return nil
}

// newlyClosing has the lines of those dependencies of the deadlock that are new since the baseline.
// They are its likeliest cause.
func (d *Design) newlyClosing() (lines []routing.Line) {
	if d.Baseline == nil || d.Deadlock.Witness == nil {
		return nil
	}
	held := map[string]bool{}
	for _, p := range d.Deadlock.Witness.Packets {
		for _, c := range p.Holds {
			held[c] = true
		}
	}
	for _, e := range d.Baseline.Closing {
		for _, line := range e.Lines {
			if held[e.From] && held[e.To] {
				lines = append(lines, line.own())
			}
		}
	}
	return lines
}

// NewError is the report on a design that gave err.
func NewError(name string, err error) Error {
	e := Error{Name: name, Message: err.Error()}
	if placed, ok := errors.AsType[*files.Error](err); ok {
		e.Line = Line{placed.File, placed.Line}
	}
	return e
}

// located is the test's message, with where to look.
func (t Test) located() string {
	if t.Passed || len(t.Lines) == 0 {
		return t.Name + ": " + t.Message
	}
	return t.Name + ": " + t.Message + " (" + Flow{Lines: t.Lines}.place() + ")"
}

// warnings names the properties that are undecided yet fail no test, or unsafe and not gated on. After them come the
// other tests that passed undecided, such as a run that delivered nothing, and a pass that rests on the flow control.
func (d *Design) warnings() (all []warning) {
	add := func(name string, v analyze.Verdict, reason string) {
		all = append(all, warning{name, fmt.Sprintf("%s is %s, which the gate lets pass: %s", name, v, reason)})
	}
	for _, f := range d.findings {
		minded := slices.ContainsFunc(d.Gate.Tests, func(t Test) bool {
			return t.Name == string(f.Property) && (!t.Passed || f.Verdict == analyze.Unsafe)
		})
		if f.Verdict != analyze.Safe && !minded {
			add(string(f.Property), f.Verdict, f.Reason)
		}
	}
	for _, t := range d.Gate.Tests {
		if t.excused && !slices.ContainsFunc(all, func(w warning) bool { return w.about == t.Name }) {
			add(t.Name, analyze.Undecided, strings.TrimPrefix(t.Message, "undecided: "))
		}
	}
	if caveat := d.caveat(); caveat != "" {
		all = append(all, warning{string(analyze.OnDeadlock), caveat})
	}
	return all
}
