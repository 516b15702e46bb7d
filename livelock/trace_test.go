package livelock

import (
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/cdg/cdg/routing"
)

const xyMesh = "topology: mesh:4x4\nrouting: xy\n"

// generated is a trace of so many packets, of up to 8 flits.
func generated(count int, packet func(i int) Timed) *Trace {
	return &Trace{Name: "t.csv", Largest: 8, Packets: func(uint64) iter.Seq2[Timed, error] {
		return func(yield func(Timed, error) bool) {
			for i := 0; i < count && yield(packet(i), nil); i++ {
			}
		}
	}}
}

func traceOf(packets ...Timed) *Trace {
	return generated(len(packets), func(i int) Timed { return packets[i] })
}

func everyPacket(int64, Flow) bool { return true }

// At zero load, L flits take 5H + L + 6 cycles over H links.
func TestAPacketOfATraceWaitsForItsCycleAndItsCause(t *testing.T) {
	r := sure(Run(t.Context(), designOf(t, xyMesh), Config{Follow: everyPacket, Trace: traceOf(
		Timed{Flow: Flow{Source: 0, Dest: 3}, Cycle: 10, Flits: 2},
		Timed{Flow: Flow{Source: 3, Dest: 7}, Cycle: 11, Flits: 8, After: 1},
		Timed{Flow: Flow{Source: 7, Dest: 5}, Cycle: 12, After: 1},
		Timed{Flow: Flow{Source: 5, Dest: 6}, Cycle: 1 << 40, Flits: 1, After: 3},
	)}))
	var got [][2]int64
	for _, j := range r.Journeys {
		got = append(got, [2]int64{j.Created, j.Arrived})
	}
	want := [][2]int64{{10, 33}, {33, 52}, {52, 72}, {1 << 40, 1<<40 + 12}}
	if !reflect.DeepEqual(got, want) || r.Outcome != OK || r.Cycles != 1<<40+12 {
		t.Errorf("%s after %d cycles, with packets created and arrived in %v; want %v", r.Outcome, r.Cycles, got, want)
	}
	if want := (FlowFigures{0, 3, 1, 23, 23}); *r.WorstFlow != want {
		t.Errorf("the worst flow is %+v, want %+v", *r.WorstFlow, want)
	}
}

// A mark of time in every cycle keeps a run from skipping the pauses of a trace.
func TestSkippingAPauseChangesNothing(t *testing.T) {
	for _, yaml := range []string{
		xyMesh, xyMesh + "switching: circuit", xyMesh + "classes: {one: {plane: p}, two: {plane: q}}",
		xyMesh + "classes: [{name: ask, causes: reply, network: out}, {name: reply, to: sender, network: back}]",
		"topology: mesh:4x4\nrouting: deflection\npriority: golden",
		"topology: {links: [{from: a, to: b, both: true, latency: 200}]}\nrouting: shortest",
		"topology: {links: [{from: a, to: b, both: true, width: 0.01}]}\nrouting: shortest",
	} {
		d, random := designOf(t, yaml), rand.New(rand.NewPCG(1, 2))
		var packets, ticking []Timed
		for cycle, n := int64(0), d.Network.Endpoints(); len(packets) < 60; cycle++ {
			ticking = append(ticking, Timed{Flow: Flow{Source: routing.NoEndpoint}, Cycle: cycle})
			for k := 0; k < 2 && cycle%(701+int64(len(packets))) == 0; k++ {
				from := random.IntN(n)
				to := (from + 1 + random.IntN(n-1)) % n
				packets = append(packets, Timed{Flow: Flow{Source: routing.Endpoint(from), Dest: routing.Address(to)}})
				packets[len(packets)-1].Cycle = cycle
				ticking = append(ticking, packets[len(packets)-1])
			}
		}
		run := func(packets []Timed) *Result {
			trace := traceOf(packets...)
			trace.Largest = 0
			return sure(Run(t.Context(), d, Config{Trace: trace, Packet: 1, Follow: everyPacket, Heat: true}))
		}
		got, want := run(packets), run(ticking)
		if got.Delivered != 60 || !reflect.DeepEqual(got.Journeys, want.Journeys) ||
			!reflect.DeepEqual(got.Usage, want.Usage) {
			t.Errorf("%s:\n got %+v\nwant %+v", yaml, got.Figures, want.Figures)
		}
	}
}

func TestATraceThatTheNetworkCannotKeepUpWithIsNotOK(t *testing.T) {
	// One VC that is granted only when empty takes a packet of 4 flits about every 10 cycles.
	for _, c := range []struct {
		count      int
		gap, limit int64
		want       Outcome
		unfinished bool
	}{
		{2000, 12, 0, OK, false}, {50, 0, 0, OK, false}, {2000, 6, 0, Saturated, false},
		{2000, 12, 5000, Unsettled, true}, {2000, 6, 5000, Saturated, true},
	} {
		trace := generated(c.count, func(i int) Timed { return Timed{Flow: Flow{Dest: 3}, Cycle: c.gap * int64(i)} })
		r := sure(Run(t.Context(), designOf(t, xyMesh), Config{Trace: trace, Cycles: c.limit}))
		if r.Outcome != c.want || r.Unfinished != c.unfinished {
			t.Errorf("%+v: %s with a lag of %d, unfinished %v", c, r.Outcome, r.Lag, r.Unfinished)
		}
	}
}

func TestPacketsThatWaitForEachOtherAreNoBacklog(t *testing.T) {
	trace := generated(MaxWaiting+100, func(i int) Timed {
		return Timed{Flow: Flow{Source: routing.Endpoint(i % 2), Dest: routing.Address(1 - i%2)}, After: min(i, 1)}
	})
	d := designOf(t, "topology: mesh:2\nrouting: deflection")
	trace.Largest = 0
	if r := sure(Run(t.Context(), d, Config{Trace: trace})); r.Outcome != OK || r.Latency.Worst > 2 {
		t.Errorf("%s, with %d held back and latency %+v", r.Outcome, r.HeldBack, r.Latency)
	}
}

func TestATraceIsNotKept(t *testing.T) {
	const count = 100_000
	var heap []uint64
	trace := generated(count+1, func(i int) Timed {
		if i == count/10 || i == count {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = append(heap, stats.HeapAlloc)
		}
		flow := Flow{Source: routing.Endpoint(i % 16), Dest: routing.Address(i%16 ^ 1)}
		return Timed{Flow: flow, Cycle: int64(i), Flits: 1, After: 50 * min(1, i/50)}
	})
	r := sure(Run(t.Context(), designOf(t, xyMesh), Config{Trace: trace}))
	if grown := int64(heap[1] - heap[0]); r.Delivered != count+1 || grown > 2*count {
		t.Errorf("%d packets arrived, and the heap grew by %d bytes", r.Delivered, grown)
	}
}

func TestABadPacketOfATraceIsRefused(t *testing.T) {
	for want, p := range map[string]Timed{
		"in order of cycle":  {Flow: Flow{Dest: 1}, Cycle: 4},
		"not in the network": {Flow: Flow{Dest: 16}, Cycle: 5},
		"has 9 flits":        {Flow: Flow{Dest: 1}, Cycle: 5, Flits: 9},
		"2 back":             {Flow: Flow{Dest: 1}, Cycle: 5, After: 2},
		"class reply":        {Flow: Flow{Dest: 1}, Cycle: 5, Message: "reply"},
	} {
		p.Line = 3
		_, err := Run(t.Context(), designOf(t, xyMesh), Config{Trace: traceOf(Timed{Flow: Flow{Dest: 1}, Cycle: 5}, p)})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "t.csv:3:") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEachClassHasItsSize(t *testing.T) {
	d := designOf(t, xyMesh+"classes: [{name: ask, causes: reply, network: out}, {name: reply, to: sender, network: back}]")
	for _, sizes := range [][2]int{{1, 8}, {8, 1}, {3, 3}, {2, 20}} {
		r := sure(Run(t.Context(), d, Config{
			Flows: []Flow{{Dest: 1}}, ClassFlits: map[string]int{"ask": sizes[0], "reply": sizes[1]}, Heat: true,
		}))
		flits := map[string]int{}
		for c, carried := range r.Usage.Carried {
			l, _ := d.Network.LinkOf(routing.Channel(c))
			flits[d.Network.LinkName(l)] += int(math.Round(carried * float64(r.Cycles)))
		}
		if got := [2]int{flits["(0,0)->(1,0)"], flits["(1,0)->(0,0)"]}; got != sizes || r.Outcome != OK {
			t.Errorf("%s, with %v flits there and back; want %v", r.Outcome, got, sizes)
		}
	}
}

func TestAMixOfSizesMakesUpTheLoad(t *testing.T) {
	r := sure(Run(t.Context(), designOf(t, xyMesh), Config{
		Flows: []Flow{{Dest: 1}, {Dest: 4, Class: 1}}, ClassFlits: map[string]int{"0": 1, "1": 7},
		Load: 0.05, Cycles: 200_000,
	}))
	if math.Abs(r.Accepted/0.05-1) > 0.06 || r.Classes[0].Latency.P50 != 12 || r.Classes[1].Latency.P50 != 18 {
		t.Errorf("accepted %v, with classes %+v", r.Accepted, r.Classes)
	}
}

// A lone flit spends the cycles of routing and VC allocation in each buffer.
func TestUsageCountsEveryFlitAndCycle(t *testing.T) {
	d := designOf(t, xyMesh)
	trace := generated(100, func(i int) Timed { return Timed{Flow: Flow{Dest: 2}, Cycle: 14 * int64(i), Flits: 1} })
	r := sure(Run(t.Context(), d, Config{Trace: trace, Heat: true}))
	for c := range routing.Channel(d.Network.Channels()) {
		var want [2]float64
		if name := d.Network.ChannelName(c); name == "(0,0)->(1,0)" || name == "(1,0)->(2,0)" {
			want = [2]float64{100, 200}
		}
		cycles := float64(r.Cycles)
		if got := [2]float64{math.Round(r.Usage.Carried[c] * cycles), math.Round(r.Usage.Held[c] * cycles)}; got != want {
			t.Errorf("%s carried and held %v, want %v", d.Network.ChannelName(c), got, want)
		}
	}
}
