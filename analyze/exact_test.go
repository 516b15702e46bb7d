package analyze_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
	"github.com/cdg/cdg/routing/topology"
)

var moreSeeds = flag.Uint64("seeds", 1, "multiply the random designs that are held against flit states")

func checkWith(t *testing.T, d *routing.Design, o analyze.Options) *analyze.Result {
	t.Helper()
	r, err := analyze.Check(t.Context(), d, o)
	if err != nil {
		t.Fatalf("%s: %v", d.Name, err)
	}
	return r
}

// exactDesign loads a spec, a known table, or a path list whose routes are divided by commas.
// It leaves no flow control open.
func exactDesign(t *testing.T, arg string, s design.Settings) *routing.Design {
	t.Helper()
	switch {
	case strings.HasSuffix(arg, ".csv"):
		arg = "../testdata/known/tables/" + arg
	case strings.Contains(arg, " "):
		path := filepath.Join(t.TempDir(), "routes.paths")
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(arg, ", ", "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		arg = path
	}
	d, err := design.Load(t.Context(), arg, s)
	if err != nil {
		t.Fatal(err)
	}
	d.Flow = d.Flow.Mildest()
	return d
}

func exploreFlits(t *testing.T, d *routing.Design, o testkit.FlitOptions) testkit.FlitOutcome {
	t.Helper()
	o.Eager = true
	got, err := testkit.ExploreFlits(d, d.Flow, o)
	if err != nil {
		t.Fatalf("%s: %v", d.Name, err)
	}
	return got
}

// smallestSizes lets packets lie in every way that the flow control allows, in the fewest states.
func smallestSizes(f routing.FlowControl, states int) testkit.FlitOptions {
	switch {
	case f.Bubble:
		return testkit.FlitOptions{Buffer: 2, Lengths: []int{1}, States: states}
	case f.Switching.WholePackets():
		return testkit.FlitOptions{Buffer: 1, Lengths: []int{1}, States: states}
	}
	return testkit.FlitOptions{Buffer: 1, States: states}
}

// holdAgainstFlits fails if the flit states contradict the verdict on d. It counts what they showed in seen.
func holdAgainstFlits(t *testing.T, d *routing.Design, states int, seen map[string]int) analyze.Deadlock {
	t.Helper()
	d.Flow = d.Flow.Mildest()
	r := checkWith(t, d, analyze.Options{Budget: 1_000_000})
	if err := verify.Check(t.Context(), d, r.Evidence()); err != nil {
		t.Errorf("%s, %+v: the evidence for %v fails: %v", d.Name, d.Flow, r.Deadlock.Finding, err)
	}
	if len(r.Cycles) == 0 {
		return r.Deadlock
	}
	sizes := smallestSizes(d.Flow, states)
	w := r.Deadlock.Witness
	if w == nil {
		got := exploreFlits(t, d, sizes)
		if got == testkit.TooLarge {
			few := sizes
			few.Packets, few.States = 2, 4*states
			if exploreFlits(t, d, few) == testkit.Deadlock {
				got = testkit.Deadlock
			}
		}
		if got == testkit.Free && !d.Flow.Bubble {
			sizes.Buffer, sizes.Lengths = 2, []int{1, 2, 3}
			if d.Flow.Switching.WholePackets() {
				sizes.Lengths = []int{1, 2}
			}
			if exploreFlits(t, d, sizes) == testkit.Deadlock {
				got = testkit.Deadlock
			}
		}
		seen[fmt.Sprint(r.Deadlock.Verdict, ": ", got)]++
		if got == testkit.Deadlock {
			t.Errorf("%s, %+v: flits can deadlock in buffers of %d, but: %v", d.Name, d.Flow, sizes.Buffer,
				r.Deadlock.Finding)
		}
		return r.Deadlock
	}
	own := testkit.FlitOptions{Buffer: w.Buffer, Packets: len(w.Packets), States: states}
	for i, p := range w.Packets {
		if !slices.Contains(own.Lengths, p.Flits) {
			own.Lengths = append(own.Lengths, p.Flits)
		}
		if stuckWithout(d, w, i) {
			t.Errorf("%s, %+v: packet %d can be left out of %+v", d.Name, d.Flow, i, w)
		}
	}
	got := exploreFlits(t, d, own)
	seen[fmt.Sprint("unsafe: ", got)]++
	if got == testkit.Free {
		t.Errorf("%s, %+v: flits cannot deadlock with the sizes of %+v", d.Name, d.Flow, w)
	}
	if sizes.Packets = len(w.Packets) - 1; sizes.Packets == 0 {
		seen["fewer packets: free"]++
	} else if w.Buffer > 1 { // among queues, short packets come before few
		got := exploreFlits(t, d, sizes)
		seen[fmt.Sprint("fewer packets: ", got)]++
		if got == testkit.Deadlock {
			t.Logf("%s, %+v: fewer than %d packets can deadlock", d.Name, d.Flow, len(w.Packets))
		}
	}
	return r.Deadlock
}

// stuckWithout reports whether some packets of w still block each other when one is left out.
func stuckWithout(d *routing.Design, w *routing.Schedule, out int) bool {
	packets := slices.Delete(slices.Clone(w.Packets), out, out+1)
	for {
		held, fronts := map[routing.Channel]int{}, map[routing.Channel]bool{}
		for _, p := range packets {
			for _, c := range p.Holds {
				held[c]++
				fronts[c] = fronts[c] || len(p.Waits) > 0
			}
		}
		before := len(packets)
		packets = slices.DeleteFunc(packets, func(p routing.Scheduled) bool {
			return !fronts[p.Holds[0]] || slices.ContainsFunc(p.Waits, func(c routing.Channel) bool {
				l, _ := d.Network.LinkOf(c)
				entersRing := d.Flow.Bubble && d.Network.OnRing(l) && c != d.Network.NextOnRing(p.Holds[0])
				return held[c] == 0 || d.Flow.Switching.WholePackets() && (held[c]+1)*p.Flits <= w.Buffer && !entersRing
			})
		})
		if len(packets) == before {
			return before > 0
		}
	}
}

func requireShown(t *testing.T, seen map[string]int, kinds ...string) {
	t.Helper()
	t.Log(seen)
	for _, kind := range kinds {
		if seen[kind] < 3 {
			t.Errorf("only %d cases of %q, so the test shows little", seen[kind], kind)
		}
	}
	if larger, least := seen["fewer packets: deadlock"], seen["fewer packets: free"]; 20*larger > least {
		t.Errorf("%d witnesses have more packets than a deadlock needs, and %d do not", larger, least)
	}
}

func TestVerdictsMatchFlitStates(t *testing.T) {
	shapes := []testkit.Options{
		{Routers: 3, Chords: 2, Always: testkit.OneWay | testkit.Adaptive | testkit.Detours | testkit.SomeTraffic,
			Maybe: testkit.All &^ (testkit.ManyHosts | testkit.MixedVCs)},
		{Routers: 4, Chords: 2, Always: testkit.OneWay | testkit.Adaptive | testkit.SomeTraffic,
			Maybe: testkit.All &^ (testkit.ManyHosts | testkit.MixedVCs)},
		{Routers: 3, Chords: 1, Always: testkit.OneWay | testkit.Adaptive,
			Maybe: testkit.Deliverable &^ testkit.ManyHosts},
	}
	for _, flow := range []routing.FlowControl{
		{}, {Wait: routing.WaitOne}, {Reuse: routing.ReuseTail}, {Wait: routing.WaitOne, Reuse: routing.ReuseTail},
		{Switching: routing.CutThrough}, {Switching: routing.CutThrough, Wait: routing.WaitOne},
		{Switching: routing.StoreAndForward},
		{Switching: routing.Circuit}, {Switching: routing.Circuit, Wait: routing.WaitOne},
		{Wait: routing.WaitPort}, {Switching: routing.CutThrough, Wait: routing.WaitPort},
		{Switching: routing.Circuit, Wait: routing.WaitPort},
	} {
		t.Run(fmt.Sprint(flow), func(t *testing.T) {
			t.Parallel()
			seen := map[string]int{}
			designs := uint64(90)
			if flow == (routing.FlowControl{}) { // few random designs are both cyclic and safe for worms
				designs = 900
			}
			for seed := range designs * *moreSeeds {
				d := testkit.Random(seed, shapes[seed%3]).Design
				d.Flow = flow
				holdAgainstFlits(t, d, 3000, seen)
			}
			kinds := []string{"unsafe: deadlock", "fewer packets: free"}
			if flow.Wait == routing.WaitOpen && !flow.Commits() { // else hardly any cyclic design is safe
				kinds = append(kinds, "safe: free")
			}
			requireShown(t, seen, kinds...)
		})
	}
}

func TestBubbleVerdictsMatchFlitStates(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for _, name := range []string{"uniring:3", "uniring:4", "ring:3", "ring:4", "torus:3x2"} {
		net, err := topology.New(name)
		if err != nil {
			t.Fatal(err)
		}
		for seed := range 24 * *moreSeeds {
			d := testkit.Random(seed, testkit.Options{
				Network: net, Always: testkit.SomeTraffic,
				Maybe: testkit.Adaptive | testkit.Detours | testkit.WrongTurns | testkit.ByChannel | testkit.Stateful |
					testkit.MissingRoutes,
			}).Design
			d.Name, d.Flow = name+" "+d.Name, routing.FlowControl{
				Switching: routing.CutThrough, Wait: routing.WaitAny + routing.Wait(seed%3), Bubble: true,
			}
			holdAgainstFlits(t, d, 3000, seen)
		}
	}
	requireShown(t, seen, "safe: free", "unsafe: deadlock")
}

func TestFewRandomTablesAreUndecided(t *testing.T) {
	t.Parallel()
	const features = testkit.Deliverable & testkit.Tabular &^ testkit.ManyHosts
	flows := []routing.FlowControl{{}, {Switching: routing.CutThrough}, {Wait: routing.WaitOne}}
	tables, counts := testkit.Samples(120, 2000)**moreSeeds, make([][3]uint64, len(flows))
	for seed := range tables {
		d := testkit.Random(seed,
			testkit.Options{Routers: 6, Chords: 4, Always: testkit.Adaptive, Maybe: features}).Design
		for i := range flows {
			d.Flow = flows[i].Mildest()
			r := checkWith(t, d, analyze.Options{})
			counts[i][r.Deadlock.Verdict]++
			if r.Deadlock.Verdict == analyze.Undecided {
				t.Logf("seed %d, %v: %s", seed, d.Flow, r.Deadlock.Reason)
			}
		}
	}
	for i, n := range counts {
		t.Logf("%v, wait %v: %d safe, %d unsafe, %.2f%% undecided", flows[i].Switching, flows[i].Wait, n[analyze.Safe],
			n[analyze.Unsafe], 100*float64(n[analyze.Undecided])/float64(tables))
		if 100*n[analyze.Undecided] >= tables || 10*min(n[analyze.Safe], n[analyze.Unsafe]) < tables {
			t.Errorf("%+v: want under 1%% undecided, and 10%% of each other verdict", flows[i])
		}
	}
}

func TestSeparatingExamples(t *testing.T) {
	const sharedStart = "s t a b c z0, s t b c a z1, s t c a b z2"
	yes := true
	for _, c := range []struct {
		design   string
		settings design.Settings
		want     analyze.Verdict
	}{
		{sharedStart, design.Settings{}, analyze.Unsafe},
		{sharedStart, design.Settings{Switching: "circuit"}, analyze.Safe},
		{"a b c, b c a, c a b", design.Settings{Switching: "circuit"}, analyze.Unsafe},
		{"breaks-on-early-reuse.csv", design.Settings{Reuse: "tail"}, analyze.Unsafe},
		{"cyclic-but-safe.csv", design.Settings{Wait: "one"}, analyze.Unsafe},
		{"mesh:4x4", design.Settings{Routing: "duato", Reuse: "tail"}, analyze.Unsafe},
		{"mesh:4x4", design.Settings{Routing: "duato", Wait: "one"}, analyze.Unsafe},
		{"uniring:4", design.Settings{Routing: "dor", Switching: "cut-through", Bubble: &yes}, analyze.Safe},
		{"torus:4x4", design.Settings{Routing: "dor", Switching: "cut-through", Bubble: &yes}, analyze.Safe},
		{"torus:6x5", design.Settings{Routing: "dor", Switching: "store-and-forward", Wait: "one", Bubble: &yes},
			analyze.Safe},
		{"torus:4x4", design.Settings{Routing: "minimal", Switching: "cut-through", Bubble: &yes}, analyze.Unsafe},
	} {
		d := exactDesign(t, c.design, c.settings)
		got := holdAgainstFlits(t, d, 0, map[string]int{})
		if got.Verdict != c.want || (got.Witness != nil) != (c.want == analyze.Unsafe) {
			t.Errorf("%s, %+v: %v, want %v", c.design, d.Flow, got.Finding, c.want)
		}
	}
}

// Each of the two packets must cross the channel that the other ends in, so neither can be put in place first.
func TestWitnessInterleavesPacketsThatPassEachOther(t *testing.T) {
	d := exactDesign(t, "b a x a b a z, a b y b a b w", design.Settings{Switching: "cut-through"})
	w := holdAgainstFlits(t, d, 10_000, map[string]int{}).Witness
	if w == nil || len(w.Packets) != 2 {
		t.Fatalf("want a witness of two packets, got %+v", w)
	}
	turns := slices.CompactFunc(slices.Clone(w.Moves), func(a, b routing.Move) bool { return a.Packet == b.Packet })
	if len(turns) < 3 {
		t.Errorf("the moves %v do not interleave", w.Moves)
	}
}

// A packet may bounce between two routers on VC 0, and has a way out except after
// its fourth hop. To block there it must be long enough to hold both channels, and
// would have met its own tail before; two short ones would have had to swap channels.
func TestUnreachableStuckStateIsNotUnsafe(t *testing.T) {
	d := exactDesign(t, "mesh:2", design.Settings{VCs: 2})
	d.Routing = routing.Routing{Route: func(p *routing.Packet) {
		const last = 5
		link := d.Network.Out(p.At())[0]
		if p.Arrived() {
			p.Deliver()
		} else if p.State() != last-1 {
			p.GoAs(link, 1, last)
		}
		if p.State() < last {
			p.GoAs(link, 0, p.State()+1)
		}
	}}
	if got := exploreFlits(t, d, testkit.FlitOptions{Buffer: 2, States: 100_000}); got != testkit.Free {
		t.Fatalf("worms: %v", got)
	}
	if got := holdAgainstFlits(t, d, 1000, map[string]int{}); got.Verdict != analyze.Safe {
		t.Errorf("worms: %v", got.Finding)
	}
	d.Flow.Switching = routing.CutThrough
	if got := holdAgainstFlits(t, d, 1000, map[string]int{}); got.Verdict != analyze.Unsafe {
		t.Errorf("whole packets can swap where a buffer takes two, but: %v", got.Finding)
	}
}

func TestBubbleRingsServeAsAnEscape(t *testing.T) {
	d := exactDesign(t, "torus:4x4", design.Settings{Routing: "minimal", VCs: 2, Switching: "cut-through"})
	anyWay, ordered := d.Routing.Route, exactDesign(t, "torus:4x4",
		design.Settings{Routing: "dor", VCs: 2}).Routing.Route
	d.Routing.Route = func(p *routing.Packet) {
		for vc, route := range []func(*routing.Packet){ordered, anyWay} {
			for _, h := range p.Consult(nil, route) {
				h.VC = vc
				p.Offer(h)
			}
		}
	}
	for flow, want := range map[routing.FlowControl]analyze.Verdict{
		{Switching: routing.CutThrough}:                                       analyze.Unsafe,
		{Switching: routing.CutThrough, Bubble: true}:                         analyze.Safe,
		{Switching: routing.CutThrough, Bubble: true, Wait: routing.WaitOne}:  analyze.Unsafe,
		{Switching: routing.CutThrough, Bubble: true, Wait: routing.WaitPort}: analyze.Unsafe,
	} {
		d.Flow = flow.Mildest()
		if got := checkWith(t, d, analyze.Options{}).Deadlock; got.Verdict != want {
			t.Errorf("%+v: %v, want %v", flow, got.Finding, want)
		}
	}
}

func TestStrictHoldsTheVariantsAgainstADesign(t *testing.T) {
	for routes, want := range map[string]analyze.Verdict{"duato": analyze.Unsafe, "xy": analyze.Safe} {
		d := exactDesign(t, "mesh:4x4", design.Settings{Routing: routes})
		lenient, strict := checkWith(t, d, analyze.Options{}), checkWith(t, d, analyze.Options{Strict: true})
		if lenient.Verdict != analyze.Safe || strict.Verdict != want {
			t.Errorf("%s is %v, and %v if strict; want safe and %v", routes, lenient.Verdict, strict.Verdict, want)
		}
		if want == analyze.Unsafe && (strict.Deadlock.Witness == nil || strict.Deadlock.Flow == d.Flow ||
			len(lenient.Deadlock.Variants) != 2) {
			t.Errorf("%s does not show under what it fails: %+v", routes, strict.Deadlock)
		}
	}
}

func TestBudgetAndTimeLeaveSuspects(t *testing.T) {
	d := exactDesign(t, "split-north-3x2.csv", design.Settings{})
	for _, o := range []analyze.Options{{Budget: -1}, {Budget: 3}, {Time: time.Nanosecond}} {
		got := checkWith(t, d, o)
		if got.Verdict != analyze.Undecided || len(got.Deadlock.Suspects) == 0 {
			t.Errorf("%+v: %v with the suspects %v", o, got.Deadlock.Finding, got.Deadlock.Suspects)
		}
		if again := checkWith(t, d, o); o.Time == 0 && !reflect.DeepEqual(got.Deadlock, again.Deadlock) {
			t.Errorf("%+v gives %+v, and then %+v", o, got.Deadlock, again.Deadlock)
		}
	}
	for _, o := range []analyze.Options{{}, {Time: time.Hour}, {Budget: 1<<63 - 1}} {
		if got := checkWith(t, d, o); got.Verdict != analyze.Safe {
			t.Errorf("%+v: %v", o, got.Deadlock.Finding)
		}
	}
}

func TestMisrouteLimitRulesOutLivelock(t *testing.T) {
	r := checkWith(t, exactDesign(t, "mesh:4x4",
		design.Settings{Routing: "dimension-reversal:reversals=2,misroutes=2"}), analyze.Options{})
	if r.Livelock.Verdict != analyze.Safe || r.Verdict != analyze.Safe {
		t.Errorf("livelock %v, deadlock %v", r.Livelock.Finding, r.Deadlock.Finding)
	}
}
