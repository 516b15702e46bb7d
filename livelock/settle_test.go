package livelock

import (
	"math"
	"testing"
)

// Little is missing from the first 3,000 cycles at this load, and the queues grow for ever.
func TestASlowOverloadIsNeverOK(t *testing.T) {
	d := designOf(t, xyMesh)
	for cycles, want := range map[int64]Outcome{3000: Unsettled, 30_000: Saturated, 0: Saturated} {
		if r := sure(Run(t.Context(), d, Config{Load: 0.2, Warmup: 1000, Cycles: cycles, Seed: 1})); r.Outcome != want {
			t.Errorf("%s after %d cycles, want %s", r.Outcome, r.Cycles, want)
		}
	}
}

// Three sources share a sink that takes a flit a cycle, so no load above a third can be carried.
func TestOnlyALoadThatCanBeCarriedIsOK(t *testing.T) {
	d := designOf(t, "topology: mesh:2x2\nrouting: xy\nvcs: 4\nreuse: tail")
	for seed := range uint64(10) {
		for _, buffer := range []int{8, 8000} { // the larger hides the backlog from the sources
			for load, carried := range map[float64]bool{0.1: true, 0.34: false} {
				r := sure(Run(t.Context(), d, Config{
					Flows: []Flow{{Source: 1}, {Source: 2}, {Source: 3}},
					Load:  load, Buffer: buffer, Warmup: 1000, Cycles: 10_000, Seed: seed,
				}))
				if (r.Outcome == OK) != carried {
					t.Errorf("load %v, buffers of %d, seed %d: %s %s", load, buffer, seed, r.Outcome, r.Doubt)
				}
			}
		}
	}
}

func TestARunGrowsOnlyUntilItsAnswerIsClear(t *testing.T) {
	d := designOf(t, "topology: mesh:8x8\nrouting: xy")
	for load, grows := range map[float64]bool{0.03: false, 0.0002: true, 0.2: false} {
		r := sure(Run(t.Context(), d, Config{Load: load, Warmup: 1000, Seed: 1}))
		if r.Outcome == Unsettled || (r.Cycles > 11_000) != grows {
			t.Errorf("load %v: %s after %d cycles", load, r.Outcome, r.Cycles)
		}
	}
}

func TestMarginsCoverTheTrueMeans(t *testing.T) {
	const runs, load = 60, 0.15
	d := designOf(t, "topology: mesh:2x2\nrouting: xy")
	latency := sure(Run(t.Context(), d, Config{Load: load, Cycles: 500_000})).Latency.Mean
	var covered, tight int
	for seed := range uint64(runs) {
		r := sure(Run(t.Context(), d, Config{Load: load, Warmup: 200, Cycles: 5000, Seed: seed + 1}))
		for _, miss := range []float64{(r.Latency.Mean - latency) / r.Margins.Latency, (r.Accepted - load) / r.Margins.Accepted} {
			covered += int(bit(math.Abs(miss) <= 1))
			tight += int(bit(math.Abs(miss) <= 0.5))
		}
	}
	// Half the interval should hold about 71%.
	if covered < 2*runs*88/100 || tight > 2*runs*85/100 {
		t.Errorf("of %d intervals, %d hold the mean, and %d do at half the width", 2*runs, covered, tight)
	}
}
