package livelock

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

func designOf(t *testing.T, yaml string) *routing.Design {
	t.Helper()
	path := filepath.Join(t.TempDir(), "design.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	return sure(design.Load(t.Context(), path, design.Settings{}))
}

// onBothFabrics runs d on the routers that copy packets, and on those that do not.
func onBothFabrics(t *testing.T, d *routing.Design, c Config, check func(*Result)) {
	t.Helper()
	check(sure(Run(t.Context(), d, c)))
	s := sure(newSim(d, c))
	s.fabric = sure(newTrees(s))
	if err := s.makeSources(); err != nil {
		t.Fatal(err)
	}
	check(sure(s.run(t.Context())))
}

// bridged has three endpoints at each end of one link.
func bridged(t *testing.T, keys string) *routing.Design {
	t.Helper()
	return designOf(t, `
topology: {links: [{from: a, to: b, both: true, `+keys+`}]}
endpoints: [{name: p, at: a}, {name: q, at: a}, {name: r, at: a},
  {name: x, at: b}, {name: y, at: b}, {name: z, at: b}]
routing: minimal
vcs: 6
reuse: tail`)
}

func TestLinksTakeTheirLatency(t *testing.T) {
	const even = 5 + 4 + 6 // one hop, and four flits
	const stages = 2       // of the head at the far router, which pass while later flits are on a narrow link
	for keys, want := range map[string]float64{
		"latency: 1": even, "latency: 9": even + 8, "width: 2": even,
		"width: 1/4": even + 4*3 - stages, "width: 0.5, latency: 3": even + 4 + 2 - stages,
	} {
		onBothFabrics(t, bridged(t, keys), Config{Flows: []Flow{{Dest: 3}}}, func(r *Result) {
			if r.Latency.Mean != want {
				t.Errorf("%s: latency is %v, want %v", keys, r.Latency.Mean, want)
			}
		})
	}
}

func TestLinksCarryTheirWidth(t *testing.T) {
	flows := []Flow{{Source: 0, Dest: 3}, {Source: 1, Dest: 4}, {Source: 2, Dest: 5}}
	for keys, want := range map[string]float64{
		"width: 1": 1, "width: 1/3": 1.0 / 3, "width: 0.4": 0.4, "width: 1.5": 1.5, "width: 2": 2,
		"latency: 100": 6 * 8 / 203.0, // all its buffers, in the time from a flit to its credit
	} {
		c := Config{Flows: flows, Load: 1, Warmup: 1000, Cycles: 8000}
		onBothFabrics(t, bridged(t, keys), c, func(r *Result) {
			if got := 3 * r.Accepted; math.Abs(got/want-1) > 0.03 || r.Fairness < 0.95 {
				t.Errorf("%s: carries %v with fairness %v, want %v", keys, got, r.Fairness, want)
			}
		})
	}
}

func TestALatencyPastTheLimitIsRefused(t *testing.T) {
	_, err := Run(t.Context(), bridged(t, "latency: 2000"), Config{})
	if err == nil || !strings.Contains(err.Error(), "link a->b") {
		t.Errorf("got %v", err)
	}
}

func TestPlanesDoNotShareBandwidth(t *testing.T) {
	const mesh = "topology: mesh:8x8\nrouting: xy\nvcs: 2\nreuse: tail\n"
	var alone []float64
	c := Config{Load: 1, Warmup: 300, Cycles: 500}
	onBothFabrics(t, designOf(t, mesh), c, func(r *Result) { alone = append(alone, r.Accepted) })
	onBothFabrics(t, designOf(t, mesh+"classes: {one: {plane: p}, two: {plane: q}}"), c, func(r *Result) {
		if gain := r.Accepted / alone[0]; gain < 1.7 || gain > 2.1 {
			t.Errorf("two planes carry %v, and one %v", r.Accepted, alone[0])
		}
		alone = alone[1:]
	})
}

func TestALastResortIsTakenOnlyWhenNoOtherVCIsFree(t *testing.T) {
	d := designOf(t, "topology: mesh:2\nrouting: xy\nvcs: 3")
	for load, taken := range map[float64]bool{0.002: false, 1: true} {
		c := Config{Flows: []Flow{{Dest: 1}}, Load: load, Cycles: 5000, LastResort: []int{0}, Packet: 1, Heat: true}
		if used := sure(Run(t.Context(), d, c)).Usage.Carried[0] > 0; used != taken {
			t.Errorf("at load %v, VC 0 is taken: %v", load, used)
		}
	}
}
