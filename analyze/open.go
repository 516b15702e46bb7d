package analyze

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/routing"
)

// Open says how a verdict depends on what the input leaves open, which makes it Undecided.
type Open struct {
	// Facts are those that the verdict depends on.
	Facts []routing.Fact
	// SafeWith gives the values under which it is safe, if there are any.
	SafeWith string
	// Example is the result under the values FailsWith: the mildest that are unsafe or, if none is, undecided.
	Example   *Result
	FailsWith string
}

// Member is a design that a result covers beside its own: another reading of the input, or a set of jobs.
type Member struct {
	Name   string
	Design *routing.Design
}

// property picks one finding of a result.
type property int

const (
	onDeadlock property = iota
	onLivelock
	onDelivery
	properties
)

// findings has those of r by property.
func (r *Result) findings() []*Finding {
	return []*Finding{&r.Deadlock.Finding, &r.Livelock.Finding, &r.Delivery.Finding}
}

func (r *Result) finding(p property) *Finding { return r.findings()[p] }

// reading is the result under one choice of values.
type reading struct {
	choice []int
	result *Result
}

// trial tries the readings of a design.
//
// A harsher reading has every fault of a milder one. So one that is safe stands for
// all below it, one that is not stands for all above it, and few need a check.
type trial struct {
	// The family has the design's own facts, and then those of its flow control.
	routing.Family
	own   *Result
	tried []reading
}

// flowFacts lists what f leaves open.
func flowFacts(f routing.FlowControl) (facts []routing.Fact) {
	add := func(name string, values ...string) {
		fact := routing.Fact{
			Name: name, Settle: "--" + name + " " + strings.Join(values, "|"), Ordered: true, DeadlockOnly: true,
		}
		for _, value := range values {
			fact.Values = append(fact.Values, name+" "+value)
		}
		facts = append(facts, fact)
	}
	if waitIsOpen(f) {
		add("wait", "any", "port", "one")
	}
	if reuseIsOpen(f) {
		add("reuse", "empty", "tail")
	}
	return facts
}

func waitIsOpen(f routing.FlowControl) bool { return f.Wait == routing.WaitOpen && f.Switching.Waits() }

func reuseIsOpen(f routing.FlowControl) bool {
	return f.Reuse == routing.ReuseOpen && f.Switching == routing.Wormhole
}

// split divides a choice into that of the design's own facts, and a flow control.
func (t *trial) split(choice []int) ([]int, routing.FlowControl) {
	d := t.own.Design
	flow, rest := d.Flow.Mildest(), choice[len(d.Open.Facts):]
	if waitIsOpen(d.Flow) {
		flow.Wait, rest = routing.WaitAny+routing.Wait(rest[0]), rest[1:]
	}
	if reuseIsOpen(d.Flow) {
		flow.Reuse = routing.ReuseEmpty + routing.Reuse(rest[0])
	}
	return choice[:len(d.Open.Facts)], flow
}

func isFirst(choice []int) bool { return firstDeparture(choice) < 0 }

// weighOpen turns the verdicts under the first values of the open facts into those under all.
func (r *Result) weighOpen(ctx context.Context, o Options) error {
	d := r.Design
	facts := slices.Concat(d.Open.Facts, flowFacts(d.Flow))
	if len(facts) == 0 {
		return nil
	}
	first := *r
	t := &trial{Family: routing.Family{Facts: facts}, own: &first}
	choices := t.Choices()
	t.tried = []reading{{choices[0], &first}}
	for _, choice := range t.schedule(choices) {
		if t.settled(choice) {
			continue
		}
		result, err := t.try(ctx, choice, o)
		if err != nil {
			return fmt.Errorf("with %s: %w", strings.Join(t.Values(choice), ", "), err)
		}
		t.tried = append(t.tried, reading{choice, result})
	}
	r.Deadlock.Variants, r.first = first.Deadlock.Variants, &first
	t.record(r)
	for p := range properties {
		t.conclude(r, p, choices)
	}
	return nil
}

// schedule puts first the choices that may settle most: the mildest, those whose
// variants are known, and the harshest for deadlock and for the other properties.
func (t *trial) schedule(choices [][]int) [][]int {
	var mildest, known, harshest [][]int
	for _, choice := range choices {
		own, flow := t.split(choice)
		below := func(other []int) bool { return !slices.Equal(other, choice) && t.Covers(choice, other) }
		above := func(other []int) bool {
			return !slices.Equal(other, choice) && t.Covers(other, choice) &&
				t.DeadlockOnly(other) == t.DeadlockOnly(choice)
		}
		switch {
		case !slices.ContainsFunc(choices, below):
			mildest = append(mildest, choice)
		case isFirst(own) && t.own.variant(flow) != nil:
			known = append(known, choice)
		case !slices.ContainsFunc(choices, above):
			harshest = append(harshest, choice)
		}
	}
	slices.Reverse(harshest)
	return slices.Concat(mildest, known, harshest, choices)
}

func (t *trial) bears(choice []int, p property) bool {
	return p == onDeadlock || !t.DeadlockOnly(choice)
}

func (t *trial) settled(choice []int) bool {
	for p := range properties {
		if t.bears(choice, p) && t.witness(choice, p) == nil {
			return false
		}
	}
	return true
}

// witness is the reading whose verdict on p is that of choice, or nil if none has been tried.
func (t *trial) witness(choice []int, p property) (found *reading) {
	for i, tried := range t.tried {
		switch verdict := tried.result.finding(p).Verdict; {
		case verdict == Safe && t.Covers(tried.choice, choice), verdict == Unsafe && t.Covers(choice, tried.choice):
			return &t.tried[i]
		case verdict == Undecided && t.Covers(choice, tried.choice) && found == nil:
			found = &t.tried[i]
		}
	}
	return found
}

func (t *trial) try(ctx context.Context, choice []int, o Options) (*Result, error) {
	own, flow := t.split(choice)
	if isFirst(own) {
		return t.own.under(ctx, flow, o)
	}
	member, err := t.own.Design.Member(ctx, own)
	if err != nil {
		return nil, err
	}
	member.Flow, o.noVariants, o.NoStarvation = flow, !o.Strict, true
	o.noDelivery = !slices.ContainsFunc(t.Facts, func(f routing.Fact) bool { return !f.DeadlockOnly })
	return Check(ctx, member, o)
}

// record gives r the readings that differ from it in more than flow control.
func (t *trial) record(r *Result) {
	for _, tried := range t.tried {
		own, _ := t.split(tried.choice)
		if isFirst(own) {
			continue
		}
		r.readings = append(r.readings, reading{own, tried.result})
		if !r.Design.Open.DeadlockOnly(own) {
			name := "with " + strings.Join(r.Design.Open.Values(own), " and ")
			r.Members = append(append(r.Members, Member{name, tried.result.Design}), tried.result.Members...)
		}
	}
}

// conclude leaves the verdict of r on p as it is if every reading has it, and else makes it Undecided.
func (t *trial) conclude(r *Result, p property, choices [][]int) {
	var table []outcome
	for _, choice := range choices {
		if t.bears(choice, p) {
			table = append(table, outcome{choice, t.witness(choice, p).result.finding(p).Verdict})
		}
	}
	own := table[0].verdict
	agreed := !slices.ContainsFunc(table, func(o outcome) bool { return o.verdict != own })
	if agreed && (own != Unsafe || !t.Partial(p == onDeadlock)) {
		if own == Safe && p == onDeadlock {
			r.Deadlock.alikeBuffers = slices.ContainsFunc(t.tried, func(tried reading) bool {
				return tried.result.Deadlock.alikeBuffers
			})
		}
		return
	}
	open, finding := t.explain(p, table)
	switch p {
	case onDeadlock:
		r.Deadlock = Deadlock{
			Finding: finding, Open: open, Flow: t.own.Design.Flow.Mildest(), Variants: r.Deadlock.Variants,
			Escape: r.Deadlock.Escape,
		}
	case onLivelock:
		r.Livelock = Livelock{Finding: finding, Open: open}
	default:
		r.Delivery = Delivery{Finding: finding, Open: open, Pairs: r.Delivery.Pairs}
	}
}
