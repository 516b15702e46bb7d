// Package sweep checks a family of cases: every set of failed parts, a sample of
// them, or every size in a range.
//
// Cases are numbered, and a case is worked out from its number alone. So nothing
// is stored for a case that waits, and any machine can run any share of them.
package sweep

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// Family is the cases of a sweep. Its methods may be called from many goroutines.
type Family interface {
	Len() int
	// At builds case i, counted from 0. It gives the name even with an error.
	At(ctx context.Context, i int) (name string, d *routing.Design, err error)
}

// Options adjust Run. The zero value checks every case, on all cores, and demands that each is safe.
type Options struct {
	Check analyze.Options
	Rules gate.Rules
	// Workers is the number of cases that are checked at once.
	Workers int
	// Shard and Of, if set, leave only case Shard, counted from 1, and each Of-th after it.
	Shard, Of int
}

// Outcome is what a check says of one design, in short.
type Outcome struct {
	Verdict analyze.Verdict
	// Findings has one for each property. Deadlock repeats the one that most sweeps are for.
	Findings []analyze.PropertyFinding
	Deadlock analyze.Finding
	// Broken counts the pairs that can fail to arrive.
	Broken int64
	// Gate is how the design met the rules.
	Gate gate.Status
	// Err, in place of all else, is why the design could not be built or checked.
	Err error
}

func (o Outcome) harmful() bool { return o.Verdict != analyze.Safe || o.Gate != gate.Passed }

// Case is the outcome of the case with an index in its family.
type Case struct {
	Index int
	Name  string
	Outcome
}

// Result is the verdicts on a family.
type Result struct {
	// Verdict is the worst of the cases and of Healthy. That of a shard is never safe.
	Verdict analyze.Verdict
	Cases   int
	// Healthy is set for [Failures].
	Healthy *Healthy
	// Harmful has every case that is not safe or does not pass, in order.
	Harmful []Case
	// Assumes and NotChecked are those of all cases, sorted.
	Assumes, NotChecked []string
}

func judge(ctx context.Context, d *routing.Design, o Options) (*analyze.Result, Outcome) {
	r, err := analyze.Check(ctx, d, o.Check)
	if err != nil {
		return nil, Outcome{Err: err}
	}
	tests, err := gate.Apply(ctx, r, o.Rules)
	if err != nil {
		return nil, Outcome{Err: err}
	}
	return r, Outcome{
		Verdict: r.Verdict, Findings: r.Findings(), Deadlock: r.Deadlock.Finding,
		Broken: r.Delivery.Broken, Gate: gate.Worst(tests),
	}
}

// Run checks the cases of f. One that cannot be checked is harmful. An error means that ctx has ended or,
// for [Failures], that there are too many for one run or that the healthy design cannot be checked.
func Run(ctx context.Context, f Family, o Options) (r *Result, err error) {
	// Neighbouring cases cost much the same, so a shard takes every N-th.
	first, stride := max(0, o.Shard-1), max(1, o.Of)
	r = &Result{Verdict: analyze.Safe, Cases: (f.Len() - first + stride - 1) / stride}
	var short *shortcut
	if failures, ok := f.(*Failures); ok {
		if r.Healthy, short, err = failures.judgeHealthy(ctx, o); err != nil {
			return nil, err
		}
		r.Verdict = r.Healthy.Verdict
	}
	if o.Of > 0 {
		r.Verdict = analyze.Worst(r.Verdict, analyze.Undecided)
	}
	var mu sync.Mutex
	var done int64
	workers := cmp.Or(max(0, o.Workers), runtime.GOMAXPROCS(0))
	err = work.Jobs(work.WithListener(ctx, nil), workers, r.Cases, func(quiet context.Context, i int) error {
		c, checked := short.try(quiet, f, first+i*stride, o)
		mu.Lock()
		defer mu.Unlock()
		if checked != nil {
			r.Assumes, r.NotChecked = union(r.Assumes, checked.Assumes), union(r.NotChecked, checked.NotChecked)
		}
		if c.harmful() {
			r.Harmful, r.Verdict = append(r.Harmful, c), analyze.Worst(r.Verdict, c.Verdict)
		}
		done++
		work.Report(ctx, "sweeping", done, int64(r.Cases))
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(r.Harmful, func(a, b Case) int { return a.Index - b.Index })
	return r, nil
}

func try(ctx context.Context, f Family, i int, o Options) (Case, *analyze.Result) {
	name, d, err := f.At(ctx, i)
	if err != nil {
		return Case{i, name, Outcome{Err: err}}, nil
	}
	checked, outcome := judge(ctx, d, o)
	return Case{i, name, outcome}, checked
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
