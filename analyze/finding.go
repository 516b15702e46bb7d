package analyze

import (
	"cmp"
	"slices"

	"github.com/cdg/cdg/routing"
)

// Property is what a verdict is about.
type Property string

// The properties.
const (
	OnDeadlock   Property = "deadlock"
	OnLivelock   Property = "livelock"
	OnDelivery   Property = "delivery"
	OnStarvation Property = "starvation"
	OnBoxes      Property = "boxes"
)

// Finding is a verdict, and why in a line.
type Finding struct {
	Verdict Verdict
	Reason  string
}

// PropertyFinding is the finding on one property of a design. Gates, sweeps and reports are views of these.
type PropertyFinding struct {
	Property Property
	Finding
	// Member gives the values of open facts that its example needs, if the verdict depends on any.
	Member string
}

// Analysis is one question about a design. A new one needs only an entry in [Analyses] to be gated and reported.
type Analysis struct {
	Name Property
	Doc  string
	// Optional says that only some designs raise the question.
	Optional bool
	// Run takes the answer from a checked design. It is nil if the design does not raise the question.
	Run func(*Result) *Answer
}

// Answer is a finding, and where its example is.
type Answer struct {
	Finding
	// Open is set if the verdict depends on what the input leaves open, and Set if it is that of some of the jobs.
	Open *Open
	Set  *Shown
	// Lines gives the user's lines behind the example, the likeliest cause first. It may repeat some.
	Lines func() []routing.Line
}

// Analyses lists the questions in the order in which they are reported.
func Analyses() []Analysis {
	return []Analysis{
		{Name: OnDeadlock, Doc: "Can packets block each other for good?", Run: func(r *Result) *Answer {
			return &Answer{r.Deadlock.Finding, r.Deadlock.Open, r.jobs().Deadlock, r.deadlockLines}
		}},
		{Name: OnLivelock, Doc: "Can a packet move for ever?", Run: func(r *Result) *Answer {
			return &Answer{r.Livelock.Finding, r.Livelock.Open, r.jobs().Livelock, r.livelockLines}
		}},
		{Name: OnDelivery, Doc: "Does every packet arrive?", Run: func(r *Result) *Answer {
			return &Answer{r.Delivery.Finding, r.Delivery.Open, r.jobs().Delivery, r.deliveryLines}
		}},
		{Name: OnStarvation, Doc: "Can a packet wait for ever while others are served?", Optional: true,
			Run: (*Result).starvation},
		{Name: OnBoxes, Doc: "Does every route stay in the box of its job?", Optional: true, Run: (*Result).boxes},
	}
}

// Findings has one for each question that the design raises.
func (r *Result) Findings() (all []PropertyFinding) {
	for _, a := range Analyses() {
		answer := a.Run(r)
		if answer == nil {
			continue
		}
		f := PropertyFinding{Property: a.Name, Finding: answer.Finding}
		if answer.Open != nil {
			f.Member = answer.Open.FailsWith
		}
		all = append(all, f)
	}
	return all
}

// Answer is that on p, or nil if the design does not raise the question.
func (r *Result) Answer(p Property) *Answer {
	for _, a := range Analyses() {
		if a.Name == p {
			return a.Run(r)
		}
	}
	return nil
}

// Example is the result that shows best what r finds on p, one of its properties:
// that of the worst set of jobs, if there are several, under the values that fail, if any are open.
func (r *Result) Example(p Property) *Result {
	if set := r.Answer(p).Set; set != nil {
		r = set.Result
	}
	for r.Answer(p).Open != nil {
		r = r.Answer(p).Open.Example
	}
	return r
}

// Lines gives the user's lines behind the example of p, the likeliest cause first.
func (r *Result) Lines(p Property) []routing.Line { return r.Example(p).Answer(p).Lines() }

// Trips gives the positions of each packet in the example of p that r has itself, from its source on.
// Of the packets that go astray it gives the first of each cause.
func (r *Result) Trips(p Property) (trips [][]routing.Position) {
	switch {
	case p == OnDeadlock && r.Deadlock.Witness != nil:
		for _, packet := range TraceWitness(r.Design, r.Deadlock.Witness) {
			trips = append(trips, packet.Trip)
		}
	case p == OnLivelock && r.Livelock.Trip != nil:
		trips = append(trips, r.Livelock.Trip)
	case p == OnStarvation && r.Starvation != nil && r.Starvation.Siege != nil:
		trips = append(append(trips, r.Starvation.Siege.Victim), r.Starvation.Siege.Rivals...)
	case p == OnDelivery:
		for i, f := range r.Delivery.Faults {
			if i == 0 || f.Cause != r.Delivery.Faults[i-1].Cause {
				trips = append(trips, f.Trip)
			}
		}
	}
	return trips
}

// LinesAt gives the lines that route a packet at the given positions.
func LinesAt(d *routing.Design, positions ...routing.Position) (lines []routing.Line) {
	for _, at := range positions {
		lines = append(lines, d.Origin(at)...)
	}
	return lines
}

// Round is one round of the loop, if there is one.
func (l Livelock) Round() []routing.Position { return l.Trip[l.Loop:max(0, len(l.Trip)-1)] }

// Blamed is where the packet goes wrong: its last position, or the loop that traps it.
func (f Fault) Blamed() []routing.Position {
	last := len(f.Trip) - 1
	if f.Cause == Trapped {
		return f.Trip[slices.Index(f.Trip, f.Trip[last]):]
	}
	return f.Trip[last:]
}

func (r *Result) jobs() *Partitions { return cmp.Or(r.Partitions, &Partitions{}) }

// deadlockLines has those that route the packets on, and then those that brought them where they are.
func (r *Result) deadlockLines() []routing.Line {
	if r.Deadlock.Witness == nil {
		return nil
	}
	var heads, before []routing.Position
	for _, p := range TraceWitness(r.Design, r.Deadlock.Witness) {
		heads, before = append(heads, p.Head), append(before, p.Before)
	}
	return LinesAt(r.Design, append(heads, before...)...)
}

func (r *Result) livelockLines() []routing.Line { return LinesAt(r.Design, r.Livelock.Round()...) }

func (r *Result) deliveryLines() (lines []routing.Line) {
	for _, f := range r.Delivery.Faults {
		lines = append(lines, LinesAt(r.Design, f.Blamed()...)...)
	}
	return lines
}

func (r *Result) boxes() *Answer {
	if r.Partitions == nil {
		return nil
	}
	return &Answer{Finding: r.Partitions.Boxes, Lines: func() (lines []routing.Line) {
		for _, job := range r.Partitions.Survey.Jobs {
			for _, exit := range job.Exits {
				lines = append(lines, exit.Lines...)
			}
		}
		return lines
	}}
}
