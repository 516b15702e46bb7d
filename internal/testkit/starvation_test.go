package testkit_test

import (
	"cmp"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

func TestStarvationWithEachFeature(t *testing.T) {
	run := forAll(t, 120, scope{without: []feature{withOverlap}}, func(run *trial, g *drafter) {
		run.tryPolicies(g, run.check(g, g.declared))
	})
	run.expect("safe", "unsafe", "undecided", "served", "one rival", "several rivals")
	t.Log(run.seen)
}

func TestStarvationOnIrregularNetworks(t *testing.T) {
	run := forAll(t, 120, scope{only: true}, func(run *trial, g *drafter) {
		d := testkit.Random(uint64(g.below(1<<30)), testkit.Options{Maybe: testkit.Deliverable &^ testkit.Detours}).Design
		d.Flow.Switching = pick(g.dice, routing.Wormhole, routing.Wormhole, routing.CutThrough, routing.StoreAndForward)
		d.Flow.Wait = pick(g.dice, routing.WaitOpen, routing.WaitAny, routing.WaitPort, routing.WaitOne)
		wiring := d.Network.Wiring()
		for i := 0; i < len(wiring.Wires) && g.oneIn(2); i++ {
			wiring.Wires[i].Latency, wiring.Wires[i].Width = g.below(4), pick(g.dice, 1, 1, 0.5, 2)
		}
		d.Network = testkit.Network(run, wiring)
		if plain, err := analyze.Check(run.Context(), d, analyze.Options{Budget: budget}); err == nil {
			run.tryPolicies(g, plain)
		}
	})
	run.expect("safe", "unsafe", "undecided", "served", "one rival", "several rivals")
	t.Log(run.seen)
}

// tryPolicies holds the verdicts under some policies against the evidence checker and the simulator.
func (run *trial) tryPolicies(g *drafter, plain *analyze.Result) {
	policies := []routing.Priority{routing.RoundRobin, routing.OldestFirst, routing.Deadline, routing.ByPort,
		routing.ByVC, routing.YoungestFirst, routing.ClosestFirst, routing.FarthestFirst}
	if plain.Verdict == analyze.Unsafe {
		policies = policies[:1]
	}
	for _, policy := range shuffled(g.dice, policies)[:min(4, len(policies))] {
		d := plain.Design.Copy()
		d.Flow.Priority = policy
		d.Flow.Injection = pick(g.dice, "", "", "", routing.FairQueue, routing.ThroughFirst)
		r, err := analyze.Check(run.Context(), d, analyze.Options{Budget: budget})
		if err != nil {
			g.Fatal(err)
		}
		run.seen[r.Starvation.Verdict.String()]++
		example := r.Example(analyze.OnStarvation)
		o, err := verify.Confirm(run.Context(), example.Design, example.Evidence())
		if err != nil || string(o.Starvation) != example.Starvation.Verdict.String() {
			g.Fatalf("under %+v the evidence does not show that it is %v: %v", d.Flow, example.Starvation.Verdict, err)
		}
		if r.Starvation.Verdict == analyze.Safe {
			run.serveAll(g, d)
		} else if example.Starvation.Siege != nil {
			run.starve(g, example)
		}
	}
}

// serveAll saturates a design. The simulator trusts a policy that has a guarantee, so the test is that
// no packet stays for more than half of the run, which one that starves does.
func (run *trial) serveAll(g *drafter, d *routing.Design) {
	for cycles := int64(1500); ; cycles *= 4 {
		c := livelock.Config{Load: 1, Cycles: cycles, Patience: 20, Packet: pick(g.dice, 1, 4, 9)}
		result, err := livelock.Run(run.Context(), d, c)
		switch {
		case err != nil && d.Flow.Injection != "": // the routers that copy packets take none
			return
		case err != nil:
			g.Fatal(err)
		case result.Outcome.Fault(), cycles > 400_000:
			g.Fatalf("under %+v it is called safe, but ends in %s with a packet of age %d",
				d.Flow, result.Outcome, result.WorstAge)
		case 2*result.WorstAge < cycles:
			run.seen["served"]++
			return
		}
	}
}

// starve replays the example of r with some delays, under a value of each fact that is open.
func (run *trial) starve(g *drafter, r *analyze.Result) {
	d, siege := r.Design.Copy(), r.Starvation.Siege
	d.Flow.Wait = cmp.Or(d.Flow.Wait, pick(g.dice, routing.WaitAny, routing.WaitPort))
	if d.Flow.Switching == routing.Wormhole {
		d.Flow.Reuse = cmp.Or(d.Flow.Reuse, pick(g.dice, routing.ReuseEmpty, routing.ReuseTail))
	}
	timing := &livelock.Timing{
		Route: g.below(3), VC: g.below(2), Switch: 1, Crossbar: g.below(2), Link: 1 + g.below(3), Credit: g.below(2),
	}
	result, err := livelock.ReplaySiege(run.Context(), d, siege, livelock.Config{Timing: timing, Patience: 30})
	if err != nil || result.Outcome != livelock.Starvation {
		g.Fatalf("the example does not replay: %v\n%+v\n%+v\n%+v", err, d.Flow, *timing, *r.Evidence().Starvation)
	}
	run.seen[map[bool]string{true: "one rival", false: "several rivals"}[len(siege.Rivals) == 1]]++
}
