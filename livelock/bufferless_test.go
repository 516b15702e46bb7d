package livelock

import (
	"strings"
	"testing"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

func switched(
	t *testing.T, topology, route string, switching routing.Switching, policy routing.Priority,
) *routing.Design {
	t.Helper()
	d, err := design.Load(t.Context(), topology, design.Settings{Routing: route})
	if err != nil {
		t.Fatal(err)
	}
	d.Flow.Switching, d.Flow.Priority = switching, policy
	return d
}

func runToEnd(t *testing.T, d *routing.Design, c Config) *Result {
	t.Helper()
	r, err := Run(t.Context(), d, c)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func deflect(t *testing.T, topology string, policy routing.Priority, c Config) *Result {
	t.Helper()
	return runToEnd(t, switched(t, topology, "deflection", routing.Bufferless, policy), c)
}

func flowsBetween(ends ...int) (flows []Flow) {
	for i := 0; i+1 < len(ends); i += 2 {
		flows = append(flows, Flow{Source: routing.Endpoint(ends[i]), Dest: routing.Address(ends[i+1])})
	}
	return flows
}

func TestSixRingBatch(t *testing.T) {
	c := Config{Flows: flowsBetween(0, 1, 0, 2, 2, 3, 2, 4, 4, 5, 4, 0)}
	r := deflect(t, "ring:6", routing.FarthestFirst, c)
	if r.Outcome != Livelock || r.Period != 2 || r.Delivered != 0 || len(r.Circling.Trail) != 2 {
		t.Errorf("farthest-first: %v with period %d, %d delivered, %+v", r.Outcome, r.Period, r.Delivered, r.Circling)
	}
	for _, policy := range []routing.Priority{routing.OldestFirst, routing.ClosestFirst} {
		r := deflect(t, "ring:6", policy, c)
		if r.Outcome != OK || r.Cycles != 4 || r.Delivered != 6 || r.Deflections.Mean != 0.5 {
			t.Errorf("%v: %v after %d cycles, %+v", policy, r.Outcome, r.Cycles, r.Figures)
		}
	}
}

func TestYoungestFirstAgesPacketsWithoutBound(t *testing.T) {
	for _, cycles := range []int64{1000, 4000} {
		c := Config{Flows: flowsBetween(0, 2, 1, 2), Load: 1, Cycles: cycles}
		r := deflect(t, "ring:6", routing.YoungestFirst, c)
		if r.Outcome != Livelock || r.WorstAge < cycles-10 || len(r.Circling.Trail) == 0 {
			t.Errorf("youngest-first: %v, worst age %d of %d", r.Outcome, r.WorstAge, cycles)
		}
		// The guarantee does not reach the sources: one of these starves unless injection is fair.
		if r := deflect(t, "ring:6", routing.OldestFirst, c); r.Outcome != Starvation || r.WorstAge != 5 {
			t.Errorf("oldest-first: %v, worst age %d", r.Outcome, r.WorstAge)
		}
		c.Injection = FairQueue
		if r := deflect(t, "ring:6", routing.OldestFirst, c); r.Outcome != Saturated {
			t.Errorf("oldest-first with fair injection: %v", r.Outcome)
		}
	}
}

func TestThroughTrafficStarvesASourceUnlessOthersHoldBack(t *testing.T) {
	for injection, starves := range map[Injection]bool{
		"": true, ThroughFirst: true, FairQueue: false, Throttled: false,
	} {
		r := deflect(t, "uniring:4", routing.OldestFirst, Config{
			Flows: flowsBetween(0, 2, 1, 3), Load: 1, Cycles: 2000, Injection: injection,
		})
		if (r.Outcome == Starvation) != starves || starves && r.Starved.Source != 1 ||
			!starves && (r.Outcome.Fault() || r.Sources[1].Delivered < 40) {
			t.Errorf("%q: %v, with %d delivered from source 1", injection, r.Outcome, r.Sources[1].Delivered)
		}
	}
}

func TestGuaranteedPoliciesDeliverEveryPacket(t *testing.T) {
	const topologies = "mesh:4x3 torus:4x4 uniring:5 hyperx:3x3 random:12,degree=3 leafspine:3x2,hosts=2"
	for topology := range strings.FieldsSeq(topologies) {
		for _, policy := range []routing.Priority{
			routing.OldestFirst, routing.Deadline, routing.GoldenPacket, routing.ClosestFirst,
		} {
			r := deflect(t, topology, policy, Config{Batch: 20, SelfTraffic: true})
			var onto int64
			for _, n := range r.Waiting {
				onto += n
			}
			if r.Outcome != OK || r.Delivered != int64(20*len(r.Sources)) ||
				onto != int64(r.Deflections.Mean*float64(r.Delivered)+0.5) {
				t.Errorf("%s under %v: %v, %d deflections, %+v", topology, policy, r.Outcome, onto, r.Figures)
			}
		}
	}
}

func TestGridDistanceAgreesWithSearch(t *testing.T) {
	for topology := range strings.FieldsSeq("mesh:4x3 torus:5x4x2 uniring:5 hyperx:3x4 hypercube:3") {
		grid := switched(t, topology, "minimal", routing.Wormhole, routing.NoPriority).Network
		w := grid.Wiring()
		w.Grid = nil
		plain, err := routing.NewNetwork(w)
		if err != nil {
			t.Fatal(err)
		}
		search := sim{net: plain}
		for from := range routing.Node(grid.Nodes()) {
			for to := range routing.Node(grid.Nodes()) {
				if got, want := gridDistance(grid, from, to), search.distance(from, routing.Address(to)); got != want {
					t.Fatalf("%s: %d to %d is %d hops, want %d", topology, from, to, got, want)
				}
			}
		}
	}
}

func TestBufferlessRefusesWhatCannotWork(t *testing.T) {
	for _, c := range []struct {
		route, want string
		config      Config
	}{
		{"dor", "offers every output", Config{}},
		{"duato", "a VC is a buffer", Config{}},
		{"deflection", "a packet has 4 flits", Config{Packet: 4}},
		{"deflection", "recovery", Config{Recovery: Discard}},
		{"deflection", "delays", Config{Timing: &Timing{Switch: 1, Link: 3}}},
	} {
		_, err := Run(t.Context(), switched(t, "mesh:3x3", c.route, routing.Bufferless, routing.OldestFirst), c.config)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
