package analyze_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/design"
)

func deflecting(t *testing.T, topology string, policy routing.Priority) *routing.Design {
	t.Helper()
	d := exactDesign(t, topology, design.Settings{Routing: "deflection"})
	d.Flow = routing.FlowControl{Switching: routing.Bufferless, Priority: policy, Injection: routing.Throttled}
	return d
}

func requireRejected(t *testing.T, d *routing.Design, e *verify.Evidence) {
	t.Helper()
	if err := verify.Check(t.Context(), d, e); !errors.As(err, new(*verify.Rejection)) {
		t.Errorf("under %v, false evidence gives %v", d.Flow.Priority, err)
	}
}

func TestDeflectionIsSafeOnlyWithAGuarantee(t *testing.T) {
	want := map[routing.Priority]analyze.Verdict{
		routing.NoPriority: analyze.Unsafe, routing.OldestFirst: analyze.Safe, routing.Deadline: analyze.Safe,
		routing.GoldenPacket: analyze.Safe,
	}
	for _, topology := range []string{"ring:6", "mesh:3x3", "leafspine:3x2,hosts=2"} {
		for policy := range routing.GoldenPacket + 1 {
			d := deflecting(t, topology, policy)
			r := checkWith(t, d, analyze.Options{Strict: true})
			if r.Verdict != want[policy] || r.Deadlock.Verdict != analyze.Safe ||
				(r.Livelock.Trip != nil) != (r.Verdict == analyze.Unsafe) {
				t.Errorf("%s under %v: %v, %+v", topology, policy, r.Verdict, r.Livelock)
			}
			e := r.Evidence()
			if err := verify.Check(t.Context(), d, e); err != nil {
				t.Errorf("%s under %v: %v", topology, policy, err)
			}
			if e.Livelock = (verify.Livelock{Verdict: verify.Safe}); r.Verdict != analyze.Safe {
				requireRejected(t, d, e)
			}
		}
	}
}

func TestNoPolicyReachesAnIsland(t *testing.T) {
	net, err := routing.NewNetwork(routing.Wiring{
		Nodes: []string{"a", "b", "c"}, Wires: []routing.Wire{{From: 0, To: 1}, {From: 1, To: 0}},
	})
	if err != nil {
		t.Fatal(err)
	}
	d := deflecting(t, "ring:3", routing.OldestFirst)
	if d.Routing, d.Network, err = algorithm.New(t.Context(), "deflection", net, 0); err != nil {
		t.Fatal(err)
	}
	r := checkWith(t, d, analyze.Options{})
	if r.Livelock.Verdict != analyze.Unsafe {
		t.Errorf("livelock is %+v", r.Livelock)
	}
	e := r.Evidence()
	e.Livelock = verify.Livelock{Verdict: verify.Safe}
	requireRejected(t, d, e)
}

func TestBufferlessNeedsEveryOutput(t *testing.T) {
	for _, s := range []design.Settings{{Routing: "dor"},
		{Routing: "deflection", Switching: "wormhole", Forbid: []string{"EN"}}} {
		d := exactDesign(t, "mesh:3x3", s)
		e := checkWith(t, d, analyze.Options{}).Evidence()
		d.Flow = routing.FlowControl{Switching: routing.Bufferless, Priority: routing.OldestFirst}
		if _, err := analyze.Check(t.Context(), d, analyze.Options{}); err == nil ||
			!strings.Contains(err.Error(), "every output") {
			t.Errorf("%+v gives %v", s, err)
		}
		e.Deadlock, e.Livelock = verify.Deadlock{Verdict: verify.Safe,
			Flow: d.Flow}, verify.Livelock{Verdict: verify.Safe}
		requireRejected(t, d, e)
	}
}

func TestPriorityHasNoBearingWithBuffers(t *testing.T) {
	d := exactDesign(t, "mesh:3x3", design.Settings{Routing: "duato"})
	e := checkWith(t, d, analyze.Options{}).Evidence()
	d.Flow.Priority = routing.FarthestFirst
	if err := verify.Check(t.Context(), d, e); err != nil {
		t.Error(err)
	}
	d = deflecting(t, "ring:4", routing.OldestFirst)
	d.Flow.Switching = routing.Wormhole
	if r := checkWith(t, d, analyze.Options{}); r.Livelock.Verdict != analyze.Unsafe {
		t.Errorf("livelock is %+v", r.Livelock)
	}
}
