package flitstate_test

import (
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/flitstate"
	"github.com/cdg/cdg/internal/oracle"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

func TestKnownAnswers(t *testing.T) {
	var (
		worm    = routing.FlowControl{}
		one     = routing.FlowControl{Wait: routing.WaitOne}
		tail    = routing.FlowControl{Reuse: routing.ReuseTail}
		through = routing.FlowControl{Switching: routing.CutThrough}
		store   = routing.FlowControl{Switching: routing.StoreAndForward}
		bubble  = routing.FlowControl{Switching: routing.CutThrough, Bubble: true}
	)
	for _, c := range []struct {
		design  string
		flow    routing.FlowControl
		buffer  int
		lengths []int
		want    flitstate.Outcome
	}{
		{"uniring:3", worm, 1, nil, flitstate.Deadlock},
		{"uniring:3", routing.FlowControl{Switching: routing.Circuit}, 1, nil, flitstate.Deadlock},
		{"uniring:4", through, 2, []int{1}, flitstate.Deadlock},
		{"uniring:4", bubble, 2, []int{1}, flitstate.Free},
		{"cyclic-but-safe.csv", worm, 2, nil, flitstate.Free},
		{"cyclic-but-safe.csv", one, 1, nil, flitstate.Deadlock},
		{"cyclic-but-safe.csv", tail, 2, []int{1, 2}, flitstate.Deadlock},
		{"wormhole-only.csv", worm, 1, nil, flitstate.Deadlock},
		{"wormhole-only.csv", worm, 2, []int{2}, flitstate.Free},
		{"wormhole-only.csv", through, 1, []int{1}, flitstate.Free},
		{"wormhole-only.csv", store, 2, []int{2}, flitstate.Free},
		{"waits-for-own-tail.csv", worm, 1, nil, flitstate.Deadlock},
		{"needs-exact-search.csv", worm, 1, nil, flitstate.Free},
		{"livelock-only.csv", worm, 1, nil, flitstate.Free},
		{"breaks-on-early-reuse.csv", worm, 2, []int{1, 2}, flitstate.Free},
		{"breaks-on-early-reuse.csv", tail, 2, []int{1, 2}, flitstate.Deadlock},
		{"breaks-on-early-reuse.csv", tail, 3, []int{2}, flitstate.Deadlock},
	} {
		if strings.HasSuffix(c.design, ".csv") {
			c.design = "../../testdata/known/tables/" + c.design
		}
		d, err := design.Load(t.Context(), c.design, design.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		got, err := flitstate.Explore(d, c.flow, flitstate.Options{Buffer: c.buffer, Lengths: c.lengths, States: 500_000, Eager: true})
		if got != c.want || err != nil {
			t.Errorf("%+v: %v, %v", c, got, err)
		}
	}
}

func TestEagerMovesLoseNoDeadlock(t *testing.T) {
	flows := []routing.FlowControl{
		{}, {Wait: routing.WaitOne}, {Reuse: routing.ReuseTail},
		{Switching: routing.CutThrough}, {Switching: routing.StoreAndForward}, {Switching: routing.Circuit},
	}
	seen := map[flitstate.Outcome]int{}
	for seed := range uint64(120) {
		d := oracle.Random(seed, oracle.Options{Routers: 3, Chords: 1, Always: oracle.OneWay, Maybe: oracle.Adaptive | oracle.Detours | oracle.SomeTraffic}).Design
		flow, o := flows[seed%6], flitstate.Options{Buffer: 2, Lengths: []int{2}, Packets: 3, States: 5000}
		if !flow.Switching.WholePackets() {
			o.Lengths = []int{1, 3}
		}
		want, err := flitstate.Explore(d, flow, o)
		if err != nil {
			t.Fatal(err)
		}
		seen[want]++
		o.Eager = true
		if got, err := flitstate.Explore(d, flow, o); want != flitstate.TooLarge && got != want || err != nil {
			t.Errorf("%s, %+v: %v with eager moves, %v without; %v", d.Name, flow, got, want, err)
		}
	}
	if seen[flitstate.Free] < 10 || seen[flitstate.Deadlock] < 10 {
		t.Errorf("too few cases of some outcome: %v", seen)
	}
}
