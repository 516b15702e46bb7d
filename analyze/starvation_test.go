package analyze_test

import (
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

func withKeys(t *testing.T, topology string, pairs ...string) *routing.Design {
	t.Helper()
	keys := map[string][]string{}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		keys[pairs[0]] = []string{pairs[1]}
	}
	d, err := design.Load(t.Context(), topology, design.Settings{Keys: keys})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestWhatVoidsAGuaranteeAgainstStarvation(t *testing.T) {
	for _, c := range []struct {
		want     analyze.Verdict
		topology string
		keys     []string
	}{
		{analyze.Safe, "mesh:3x3", []string{"routing", "xy", "priority", "round-robin", "vcs", "2"}},
		{analyze.Safe, "mesh:3x3", []string{"routing", "xy", "priority", "deadline", "injection", "fair"}},
		{analyze.Safe, "mesh:3x3", []string{"routing", "xy", "priority", "vc"}},
		{analyze.Safe, "mesh:3x3", []string{"routing", "xy", "priority", "age", "packet", "1,0=8"}},
		{analyze.Safe, "ring:4", []string{"routing", "deflection", "priority", "golden", "injection", "fair"}},
		{analyze.Unsafe, "mesh:3x3", []string{"routing", "xy", "priority", "port"}},
		{analyze.Unsafe, "mesh:3x3", []string{"routing", "xy", "priority", "youngest-first"}},
		{analyze.Unsafe, "mesh:4x4", []string{"routing", "xy", "priority", "closest-first"}},
		{analyze.Unsafe, "mesh:3x3", []string{"routing", "xy", "priority", "age", "injection", "through-first"}},
		{analyze.Unsafe, "mesh:3", []string{"priority", "port", "reuse", "empty"}},
		{analyze.Undecided, "mesh:3", []string{"priority", "port"}},
		{analyze.Undecided, "mesh:3", []string{"priority", "port", "reuse", "tail"}},
		{analyze.Undecided, "mesh:3", []string{"priority", "port", "reuse", "empty", "delays", "host=5"}},
		{analyze.Undecided, "mesh:3", []string{"priority", "vc", "vcs", "2"}},
		{analyze.Undecided, "mesh:3", []string{"priority", "random"}},
		{analyze.Undecided, "mesh:3", []string{"priority", "age", "injection", "throttle"}},
		{analyze.Undecided, "mesh:3", []string{"priority", "age", "switching", "circuit"}},
		{analyze.Undecided, "mesh:3", []string{"priority", "age", "switching", "cut-through", "packet", "1,0=8"}},
		{analyze.Undecided, "mesh:3", []string{"priority", "age", "switching", "cut-through", "multicast", "tree"}},
		{analyze.Undecided, "ring:4", []string{"priority", "age"}},
		{analyze.Undecided, "ring:4", []string{"priority", "age", "switching", "cut-through", "bubble", "true"}},
		{analyze.Undecided, "ring:4", []string{"routing", "deflection", "priority", "age"}},
		{analyze.Undecided, "mesh:3x3", []string{"routing", "duato", "priority", "age"}},
	} {
		d := withKeys(t, c.topology, c.keys...)
		r := checkWith(t, d, analyze.Options{})
		if r.Starvation.Verdict != c.want {
			t.Errorf("%s with %v: %+v, want %v", c.topology, c.keys, r.Starvation.Finding, c.want)
		}
		e := r.Evidence()
		if err := verify.Check(t.Context(), d, e); err != nil {
			t.Errorf("%s with %v: %v", c.topology, c.keys, err)
		}
		if e.Starvation = (&verify.Starvation{Verdict: verify.Safe}); c.want != analyze.Safe {
			requireRejected(t, d, e)
		}
	}
}

func TestFalseExamplesOfStarvationAreRejected(t *testing.T) {
	d := withKeys(t, "mesh:3x3", "routing", "xy", "priority", "port")
	r := checkWith(t, d, analyze.Options{})
	for name, tamper := range map[string]func(*verify.Starvation){
		"no victim":      func(s *verify.Starvation) { s.Victim = nil },
		"one rival":      func(s *verify.Starvation) { s.Rivals = s.Rivals[:1] },
		"a rival twice":  func(s *verify.Starvation) { s.Rivals[1] = s.Rivals[0] },
		"the best waits": func(s *verify.Starvation) { *s.Victim, s.Rivals[0] = s.Rivals[0], *s.Victim },
		"a rival absent": func(s *verify.Starvation) { s.Rivals[0].Hops = nil },
		"another output": func(s *verify.Starvation) { s.Waits = []string{s.Rivals[0].Hops[0].Channel} },
		"called safe":    func(s *verify.Starvation) { s.Verdict = verify.Safe },
	} {
		t.Run(name, func(t *testing.T) {
			e := r.Evidence()
			tamper(e.Starvation)
			requireRejected(t, d, e)
		})
	}
	for _, policy := range []routing.Priority{routing.NoPriority, routing.RoundRobin, routing.OldestFirst, routing.ByVC} {
		other := d.Copy()
		other.Flow.Priority = policy
		requireRejected(t, other, r.Evidence())
	}
}
