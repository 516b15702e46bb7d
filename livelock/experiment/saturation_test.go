package experiment_test

import (
	"math"
	"testing"

	"github.com/cdg/cdg/routing/design"
)

// One flow of single flits over a link that takes one in 10 cycles is a queue with Bernoulli arrivals and a
// fixed time of service D. At load p the mean wait in it is p D (D-1) / 2 (1 - p D).
func TestTheSaturationOfOneQueue(t *testing.T) {
	const service = 10
	d, plan := load(t, "queue.yaml", `
topology: {links: [{from: a, to: b, both: true, width: 0.1}]}
routing: shortest
reuse: tail
simulate: {pattern: [{from: a, to: b}], packet: 1, cycles: 100}`, design.Settings{})
	// The cycles of the file are too few for a search, and are not used.
	found := sure(plan.FindSaturation(t.Context(), d))
	// 5H + L + 6 cycles, and D - 1 for the narrow link; the search takes a light load for none.
	const unloaded = 12 + service - 1
	wait := 3*found.ZeroLoad - unloaded
	want := 2 * wait / (service - 1 + 2*wait) / service
	if math.Abs(found.Load-want) > found.Margin || found.Margin > 0.1*want || math.Abs(found.ZeroLoad-unloaded) > 1 {
		t.Errorf("got %v ±%v from a latency of %v, want %v", found.Load, found.Margin, found.ZeroLoad, want)
	}
}
