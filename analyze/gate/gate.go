// Package gate judges the result of a check against what a team demands of its
// design: the verdicts it expects, limits on cost, and a simulation that must go
// well.
//
// A gate never changes a verdict. A design that is expected to be unsafe passes,
// and its result still says unsafe.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
)

// Name is what a [Test] is about.
type Name string

// The properties, the two limits, the simulation, and that routes stay in the boxes of their jobs.
const (
	Deadlock        = Name(analyze.OnDeadlock)
	Livelock        = Name(analyze.OnLivelock)
	Delivery        = Name(analyze.OnDelivery)
	Starvation      = Name(analyze.OnStarvation)
	VCs        Name = "vcs"
	Hops       Name = "hops"
	Simulate   Name = "simulate"
	Boxes           = Name(analyze.OnBoxes)
)

// Status is how a [Test] went.
type Status int

// The statuses. The zero value is not Passed.
const (
	Undecided Status = iota
	Passed
	Failed
)

func (s Status) String() string {
	switch s {
	case Passed:
		return "passed"
	case Failed:
		return "failed"
	default:
		return "undecided"
	}
}

// Test is one demand, and how the design met it.
type Test struct {
	Name    Name
	Status  Status
	Message string
	// Excused says that it was undecided, and passed only by Rules.AllowUndecided.
	Excused bool
}

func newTest(name Name, status Status, format string, args ...any) Test {
	return Test{Name: name, Status: status, Message: fmt.Sprintf(format, args...)}
}

// Worst is Failed if any test has, else Undecided if any is, and else Passed.
func Worst(tests []Test) Status {
	for _, status := range []Status{Failed, Undecided} {
		if slices.ContainsFunc(tests, func(t Test) bool { return t.Status == status }) {
			return status
		}
	}
	return Passed
}

// Rules are the demands on a design. The zero value demands that every property is safe.
type Rules struct {
	// Only is the properties that are tested; empty means all. Limits, runs and boxes are tested regardless.
	Only []Name
	// Expect is the verdict wanted for a property; one that is left out must be safe.
	Expect map[Name]analyze.Verdict
	// ExpectWhole, in place of Expect, is the verdict wanted for the worst of the properties that are tested.
	ExpectWhole *analyze.Verdict
	// ExpectBoxes is the verdict wanted on routes that leave the boxes of their jobs; nil means safe.
	ExpectBoxes *analyze.Verdict
	// MaxVCs caps the VCs of a link, and MaxHops the links of any permitted route; 0 sets no cap.
	MaxVCs, MaxHops int
	// Runs are simulations that must end with no deadlock, livelock, starvation or lost packet.
	Runs []livelock.Config
	// AllowUndecided passes a test that could not be decided.
	AllowUndecided bool
}

// Validate reports rules that have no meaning.
func (rules Rules) Validate() error {
	var properties []string
	for _, a := range analyze.Analyses() {
		if a.Name != analyze.OnBoxes {
			properties = append(properties, string(a.Name))
		}
	}
	for _, name := range slices.Concat(rules.Only, slices.Sorted(maps.Keys(rules.Expect))) {
		if !slices.Contains(properties, string(name)) {
			return fmt.Errorf("unknown property %q (%s)", name, text.Hint(string(name), properties))
		}
	}
	unknown := func(v analyze.Verdict) bool { return v < analyze.Undecided || v > analyze.Unsafe }
	switch {
	case rules.ExpectWhole != nil && unknown(*rules.ExpectWhole),
		slices.ContainsFunc(slices.Collect(maps.Values(rules.Expect)), unknown):
		return errors.New("an expected verdict must be safe, unsafe or undecided")
	case rules.ExpectWhole != nil && len(rules.Expect) > 0:
		return errors.New("expect a verdict of the whole design or of its properties, not both")
	case rules.MaxVCs < 0 || rules.MaxHops < 0:
		return errors.New("a limit cannot be negative")
	}
	return nil
}

// Apply tests r: each property, then each limit, then the runs and the boxes. The design passes if every test does.
// An error means that r, the rules or a run are not valid, or that ctx has ended.
func Apply(ctx context.Context, r *analyze.Result, rules Rules) ([]Test, error) {
	if err := cmp.Or(rules.Validate(), ctx.Err()); err != nil {
		return nil, err
	}
	if measures := rules.MaxVCs > 0 || rules.MaxHops > 0; r == nil || measures && (r.Graph == nil || r.Design == nil) {
		return nil, errors.New("a gate needs a result of analyze.Check")
	}
	_, expected := rules.Expect[Starvation]
	if r.Starvation == nil && (expected || slices.Contains(rules.Only, Starvation)) {
		return nil, errors.New("starvation is judged only where a priority is declared; add one, such as round-robin")
	}
	tests := rules.properties(r)
	if rules.MaxVCs > 0 {
		tests = append(tests, limitVCs(r, rules.MaxVCs))
	}
	if rules.MaxHops > 0 {
		t, err := limitAllHops(ctx, r, rules.MaxHops)
		if err != nil {
			return nil, err
		}
		tests = append(tests, t)
	}
	if len(rules.Runs) > 0 {
		if p := r.Partitions; p != nil && p.Deadlock != nil {
			return nil, errors.New("a simulation needs one set of jobs, and some overlap; choose a set with jobs")
		}
		t, err := simulate(ctx, r.Design, rules.Runs)
		if err != nil {
			return nil, err
		}
		tests = append(tests, t)
	}
	if r.Partitions != nil {
		tests = append(tests, rules.boxes(r.Partitions.Boxes))
	}
	rules.mindGaps(r, tests)
	for i, t := range tests {
		if t.Status == Undecided && rules.AllowUndecided {
			tests[i] = Test{Name: t.Name, Status: Passed, Message: t.Message + " (undecided is allowed)", Excused: true}
		}
	}
	return tests, nil
}

// mindGaps keeps a design that lost routes in reading from passing on those that remain.
// Where a test fails, or the design is meant to be unsafe, nothing rests on them.
func (rules Rules) mindGaps(r *analyze.Result, tests []Test) {
	meantUnsafe := rules.ExpectWhole != nil && *rules.ExpectWhole == analyze.Unsafe
	var gaps []string
	if r.Design != nil {
		gaps = r.Design.Gaps
	}
	for _, m := range r.Members {
		gaps = slices.Concat(gaps, m.Design.Gaps)
	}
	if len(gaps) == 0 || meantUnsafe || slices.ContainsFunc(tests, func(t Test) bool { return t.Status == Failed }) {
		return
	}
	vouches := map[Name]bool{Hops: true}
	for _, f := range rules.tested(r) {
		vouches[Name(f.Property)] = f.Verdict == analyze.Safe
	}
	for i, t := range tests {
		if t.Status == Passed && vouches[t.Name] {
			tests[i].Status = Undecided
			tests[i].Message = "undecided: it holds for the routes that were read, but " + gaps[0]
		}
	}
}

// tested is the findings that Only and Expect are about. Boxes have a rule of their own.
func (rules Rules) tested(r *analyze.Result) []analyze.PropertyFinding {
	return slices.DeleteFunc(r.Findings(), func(f analyze.PropertyFinding) bool {
		return f.Property == analyze.OnBoxes || len(rules.Only) > 0 && !slices.Contains(rules.Only, Name(f.Property))
	})
}

func (rules Rules) properties(r *analyze.Result) (tests []Test) {
	findings, worst := rules.tested(r), r.Verdict
	if len(rules.Only) > 0 {
		worst = analyze.Safe
	}
	for _, f := range findings {
		worst = analyze.Worst(worst, f.Verdict)
	}
	for _, f := range findings {
		name, got := Name(f.Property), f.Finding
		want, named := rules.Expect[name]
		switch whole := rules.ExpectWhole; {
		case whole != nil && (*whole == worst || *whole == analyze.Undecided && got.Verdict == analyze.Undecided):
			want = got.Verdict
		case whole != nil && worst == analyze.Safe && tests == nil:
			want = *whole // no one property is at fault, so the first stands for all
		case whole != nil && *whole == analyze.Unsafe && tests == nil:
			const message = "the design is undecided, but expected unsafe; this property is %s: %s"
			tests = append(tests, newTest(name, Undecided, message, got.Verdict, got.Reason))
			continue
		case !named:
			want = analyze.Safe
		}
		tests = append(tests, judge(name, got, want))
	}
	return tests
}

func (rules Rules) boxes(got analyze.Finding) Test {
	switch whole := rules.ExpectWhole; {
	case rules.ExpectBoxes != nil:
		return judge(Boxes, got, *rules.ExpectBoxes)
	case whole != nil && *whole == analyze.Unsafe:
		return judge(Boxes, got, got.Verdict)
	}
	return judge(Boxes, got, analyze.Safe)
}

func judge(name Name, got analyze.Finding, want analyze.Verdict) Test {
	t, remark := Test{Name: name, Status: Failed}, ", but expected "+want.String()
	switch got.Verdict {
	case want:
		t.Status, remark = Passed, ", as expected"
	case analyze.Undecided:
		t.Status = Undecided
	default:
	}
	if want == analyze.Safe {
		remark = ""
	}
	t.Message = fmt.Sprintf("%s%s: %s", got.Verdict, remark, got.Reason)
	return t
}
