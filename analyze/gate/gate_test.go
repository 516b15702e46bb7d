package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/internal/testkit/checked"
	"github.com/cdg/cdg/routing/design"
)

func apply(t *testing.T, r *analyze.Result, rules gate.Rules) []gate.Test {
	t.Helper()
	tests, err := gate.Apply(t.Context(), r, rules)
	if err != nil {
		t.Fatal(err)
	}
	return tests
}

// TestEveryExpectation tries all verdicts against all expectations.
func TestEveryExpectation(t *testing.T) {
	verdict := func(n, digit int) analyze.Verdict { return analyze.Verdict(n / []int{1, 3, 9}[digit] % 3) }
	has := func(tests []gate.Test, s gate.Status) bool {
		return slices.ContainsFunc(tests, func(t gate.Test) bool { return t.Status == s })
	}
	for got := range 27 {
		r := &analyze.Result{Verdict: analyze.Worst(verdict(got, 0), verdict(got, 1), verdict(got, 2))}
		r.Deadlock.Verdict, r.Livelock.Verdict, r.Delivery.Verdict = verdict(got, 0), verdict(got, 1), verdict(got, 2)
		for want := range 27 {
			expect := map[gate.Name]analyze.Verdict{}
			for i, name := range []gate.Name{gate.Deadlock, gate.Livelock, gate.Delivery} {
				if v := verdict(want, i); v != analyze.Safe {
					expect[name] = v
				}
			}
			tests := apply(t, r, gate.Rules{Expect: expect})
			if passed := !has(tests, gate.Failed) && !has(tests, gate.Undecided); passed != (got == want) {
				t.Errorf("verdicts %d, expecting %v: %v", got, expect, tests)
			}
		}
		for want := range analyze.Verdict(3) {
			tests := apply(t, r, gate.Rules{ExpectWhole: &want})
			missed, unsure := r.Verdict != want, r.Verdict == analyze.Undecided
			if has(tests, gate.Failed) != (missed && !unsure) ||
				!has(tests, gate.Failed) && has(tests, gate.Undecided) != missed {
				t.Errorf("verdicts %d, expecting %v: %v", got, want, tests)
			}
			lenient := apply(t, r, gate.Rules{ExpectWhole: &want, AllowUndecided: true})
			if has(lenient, gate.Undecided) || has(lenient, gate.Failed) != has(tests, gate.Failed) {
				t.Errorf("verdicts %d, expecting %v and allowing undecided: %v", got, want, lenient)
			}
		}
	}
}

func TestHopLimit(t *testing.T) {
	for _, c := range []struct {
		topology, routing string
		hops              int
	}{
		{"mesh:5x3", "xy", 6}, {"mesh:20x13", "xy", 31}, {"mesh:4x4", "odd-even", 6}, {"torus:5x4", "dateline", 4},
		{"uniring:7", "minimal", 6}, {"hypercube:4", "minimal", 4}, {"ring:8", "updown", 6},
	} {
		r := checked.Load(t, c.topology, design.Settings{Routing: c.routing})
		figures, err := measure.Compare(t.Context(), r.Graph.States, nil)
		if err != nil || figures.Before.Longest != c.hops {
			t.Errorf("%v measures %d (%v)", c, figures.Before.Longest, err)
		}
		for limit, want := range map[int]gate.Status{c.hops: gate.Passed, c.hops - 1: gate.Failed} {
			got := apply(t, r, gate.Rules{MaxHops: limit})[3]
			if got.Status != want || !strings.Contains(got.Message, fmt.Sprint(c.hops, " hops")) {
				t.Errorf("%v with limit %d: %v", c, limit, got)
			}
		}
	}
	endless := checked.Load(t, "mesh:3x3", design.Settings{Routing: "deflection"})
	if got := apply(t, endless, gate.Rules{MaxHops: 1000})[3]; got.Status != gate.Failed {
		t.Errorf("deflection has no longest route, but %v", got)
	}
}

// XY routing on a k by k mesh lacks the four turns from y to x, each of which fits in (k-1)² places.
