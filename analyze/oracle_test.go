package analyze_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/topology"
)

// trial holds the engine's result on one design against the oracle's answer.
type trial struct {
	*testing.T
	*analyze.Result
	want *testkit.Answer
}

func (t trial) require(ok bool, format string, args ...any) {
	t.Helper()
	if !ok {
		t.Fatalf("%s, %+v: %s", t.Design.Name, t.Design.Flow, fmt.Sprintf(format, args...))
	}
}

func oracleAnswer(t *testing.T, d *routing.Design) *testkit.Answer {
	t.Helper()
	want, err := testkit.Analyze(d)
	if err != nil {
		t.Fatalf("%s: %v", d.Name, err)
	}
	return want
}

func holdAgainst(t *testing.T, d *routing.Design, want *testkit.Answer) trial {
	t.Helper()
	d.Flow = d.Flow.Mildest()
	r, err := analyze.Check(t.Context(), d, analyze.Options{Budget: 200_000})
	if err != nil {
		t.Fatalf("%s: %v", d.Name, err)
	}
	try := trial{t, r, want}
	for c, next := range want.Next {
		got := r.Graph.Next(routing.Channel(c))
		try.require(slices.Equal(got, next), "channel %d depends on %v, want %v", c, got, next)
	}
	try.livelock()
	try.delivery()
	try.deadlock(r.Deadlock)
	for _, variant := range r.Deadlock.Variants {
		try.deadlock(variant)
	}
	return try
}

func unsafeIf(fault bool) analyze.Verdict {
	if fault {
		return analyze.Unsafe
	}
	return analyze.Safe
}

func (t trial) livelock() {
	l := t.Livelock
	t.require(l.Verdict == unsafeIf(t.want.Livelock), "livelock is %v", l.Verdict)
	if l.Verdict == analyze.Unsafe {
		last := len(l.Trip) - 1
		t.require(t.want.Possible(l.Trip) && l.Loop < last && l.Trip[l.Loop] == l.Trip[last], "no loop from %d in %v",
			l.Loop, l.Trip)
	}
}

func (t trial) delivery() {
	d := t.Delivery
	t.require(d.Pairs == t.want.Pairs && d.Broken == t.want.Broken, "%d of %d pairs are broken, want %d of %d",
		d.Broken, d.Pairs, t.want.Broken, t.want.Pairs)
	t.require(d.Verdict == unsafeIf(d.Broken > 0) && (d.Broken > 0) == (len(d.Faults) > 0),
		"delivery is %v with %d faults", d.Verdict, len(d.Faults))
	for _, f := range d.Faults {
		at := f.Trip[len(f.Trip)-1]
		t.require(t.Design.Sends(at.Source, at.Dest), "%v is not in the traffic", f)
		if f.Cause == analyze.NoStart {
			states, err := routing.NewEvaluator(t.Design).Starts(at.Source, at.Dest)
			t.require(err == nil && len(states) == 0, "%v starts in %v", f, states)
			continue
		}
		t.require(t.want.Possible(f.Trip), "no packet goes as in %v", f)
		fails := map[analyze.Cause]func(*testkit.State) bool{
			analyze.NoRoute:       (*testkit.State).Stranded,
			analyze.WrongEndpoint: func(s *testkit.State) bool { return s.Misdelivered },
			analyze.Trapped:       func(s *testkit.State) bool { return s.Position == at && s.Loops && !s.Arrives },
		}[f.Cause]
		dests := map[routing.Address]bool{}
		for _, s := range t.want.States {
			if s.At == at.At && fails(s) {
				dests[s.Dest] = true
			}
		}
		t.require(fails(t.want.At[at]) && len(dests) == f.Destinations, "%v is not so: %d destinations fail there",
			f, len(dests))
	}
}

func (t trial) deadlock(d analyze.Deadlock) {
	t.require((d.Verdict == analyze.Unsafe) == (d.Witness != nil), "%v with the witness %v", d.Verdict, d.Witness)
	if d.Witness != nil {
		t.witness(d)
	}
	var safe, stuck bool
	switch {
	case len(t.Cycles) == 0:
		safe = true
	case d.Flow.Wait == routing.WaitOne:
		stuck = true
	case d.Flow.Switching.WholePackets():
		stuck = len(t.want.CutThroughLeft()) > 0
		safe = !stuck
	default:
		worms, known := t.want.WormsStick()
		stuck = worms || len(t.want.CutThroughLeft()) > 0
		safe = known && !worms && d.Flow.Reuse == routing.ReuseEmpty
		if stuck && d.Verdict == analyze.Safe && d.Flow.Reuse == routing.ReuseEmpty {
			// The engine holds that no stuck state can be reached: the checker and the flit states must agree.
			holdAgainstFlits(t.T, t.Design, 2000, map[string]int{})
			stuck = false
		}
	}
	t.require(!safe || d.Verdict == analyze.Safe, "under %+v nothing can stick, but: %v", d.Flow, d.Finding)
	t.require(!stuck || d.Verdict != analyze.Safe, "under %+v there is a stuck state, but: %v", d.Flow, d.Finding)
}

// witness checks that each packet can go its way, and ends up waiting for held channels only.
func (t trial) witness(d analyze.Deadlock) {
	net, w := t.Design.Network, d.Witness
	var held []routing.Channel
	for _, p := range w.Packets {
		held = append(held, p.Holds...)
	}
	if d.Flow.Switching == routing.Wormhole && d.Flow.Reuse == routing.ReuseEmpty {
		t.require(len(slices.Compact(slices.Sorted(slices.Values(held)))) == len(held), "worms overlap in %+v", w)
	}
	for i, p := range w.Packets {
		trip := []routing.Position{{At: net.Router(p.Source), In: routing.NoChannel, State: p.State, Source: p.Source,
			Dest: p.Dest}}
		for _, m := range w.Moves {
			l, _ := net.LinkOf(m.Channel)
			if m.Packet == i {
				trip = append(trip, routing.Position{
					At: net.To(l), In: m.Channel, State: m.State, Source: p.Source, Dest: p.Dest,
				})
			}
		}
		t.require(t.want.Possible(trip), "packet %d cannot go as in %+v", i, w)
		if d.Flow.Wait == routing.WaitAny && d.Flow.Reuse == routing.ReuseEmpty {
			head := t.want.At[trip[len(trip)-1]]
			free := slices.ContainsFunc(head.Next, func(s *testkit.State) bool { return !slices.Contains(held, s.In) })
			t.require(len(head.Next) > 0 && !free && !head.Delivered && !head.Misdelivered,
				"packet %d is not blocked in %+v", i, w)
		}
	}
}

func TestRandomDesignsMatchOracle(t *testing.T) {
	seen := map[string]int{}
	shapes := []testkit.Options{
		{Maybe: testkit.All},
		{Routers: 7, Chords: 6, Maybe: testkit.Deliverable},
		{Routers: 4, Always: testkit.OneWay | testkit.Adaptive | testkit.Detours,
			Maybe: testkit.Deliverable &^ testkit.ManyHosts},
	}
	for seed := range testkit.Samples(300, 900) {
		s := testkit.Random(seed, shapes[seed%3])
		want := oracleAnswer(t, s.Design)
		for _, s.Flow.Switching = range []routing.Switching{routing.Wormhole, routing.CutThrough} {
			r := holdAgainst(t, s.Design, want)
			r.require(s.Features&^testkit.Deliverable != 0 ||
				want.Broken == 0, "a deliverable design breaks %d pairs", want.Broken)
			seen[fmt.Sprint("deadlock ", r.Deadlock.Verdict, len(r.Cycles) > 0)]++
			seen[fmt.Sprint("livelock ", r.Livelock.Verdict)]++
			for _, f := range r.Delivery.Faults {
				seen[string(f.Cause)]++
			}
		}
	}
	t.Log(seen)
	for _, kind := range []string{
		"deadlock safe false", "deadlock safe true", "deadlock unsafe true", "livelock safe", "livelock unsafe",
		"no-start", "no-route", "wrong-endpoint", "trapped",
	} {
		if seen[kind] < 10 {
			t.Errorf("only %d cases of %q, so the test shows little", seen[kind], kind)
		}
	}
}

func TestRandomTablesMatchOracle(t *testing.T) {
	for seed := range uint64(200) {
		s := testkit.Random(seed, testkit.Options{Maybe: testkit.Tabular})
		d, err := s.FromTable(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		holdAgainst(t, d, oracleAnswer(t, s.Design))
	}
}

// The engine rules out livelock on a grid by geometry, which odd routes must not fool.
func TestRandomRoutesOnGridsMatchOracle(t *testing.T) {
	for _, name := range []string{"ring:3", "ring:4", "ring:5", "uniring:4", "mesh:3x2", "mesh:4", "torus:3x2",
		"hyperx:3x2", "hypercube:2"} {
		net, err := topology.New(name)
		if err != nil {
			t.Fatal(err)
		}
		for seed := range uint64(30) {
			s := testkit.Random(seed, testkit.Options{
				Network: net, Maybe: testkit.SomeTraffic | testkit.Detours | testkit.WrongTurns | testkit.Adaptive,
			})
			holdAgainst(t, s.Design, oracleAnswer(t, s.Design))
		}
	}
}

// sparseTraffic lets a few sources send to a few scattered addresses each.
func sparseTraffic(net *routing.Network, sources, dests int) routing.Traffic {
	rng, to := rand.New(rand.NewPCG(1, 2)), make([]routing.Destinations, net.Endpoints())
	for _, e := range rng.Perm(len(to))[:sources] {
		var list []routing.Address
		for _, a := range rng.Perm(net.Addresses())[:dests] {
			if net.Owner(routing.Address(a)) != routing.Endpoint(e) {
				list = append(list, routing.Address(a))
			}
		}
		to[e] = net.Destinations(list...)
	}
	return routing.Traffic{To: func(e routing.Endpoint) routing.Destinations { return to[e] }}
}

func TestBuiltInsMatchOracle(t *testing.T) {
	used := map[string]bool{}
	for _, c := range []struct {
		topology       string
		sources, dests int      // 0 for all pairs
		only           []string // nil for every routing that fits
	}{
		{topology: "ring:7"}, {topology: "uniring:5"}, {topology: "mesh:3x5"}, {topology: "mesh:3x2x2"},
		{topology: "torus:3x4"},
		{topology: "hypercube:3"}, {topology: "hyperx:3x3"}, {topology: "tree:3"}, {topology: "leafspine:3x2,hosts=3"},
		{topology: "omega:8"}, {topology: "ncube:8"}, {topology: "fattree:4"}, {topology: "dragonfly:3"},
		{topology: "dragonfly+:2x2,groups=3"},
		{topology: "circulant:11,steps=1+3"}, {topology: "random:9,degree=4,seed=3"},
		{"mesh:11x7", 2, 20, nil},
		{"torus:5x3x5", 2, 12, nil},
		{"mesh:67x9", 2, 600, []string{"dor"}},
		{"mesh:23x25", 2, 15, []string{"odd-even", "duato", "west-first"}},
		{"leafspine:7x3,hosts=301", 2, 2107, []string{"minimal", "up-down"}},
		{"torus:47x45", 3, 200, []string{"dor", "dateline"}},
		{"mesh:13x13x13", 3, 200, []string{"dor"}},
	} {
		base, err := topology.New(c.topology)
		if err != nil {
			t.Fatal(err)
		}
		if base.Nodes() > 1000 && !testkit.Thorough() {
			continue
		}
		fits := 0
		for _, doc := range algorithm.List() {
			if c.only != nil && !slices.Contains(c.only, doc.Name) {
				continue
			}
			d := &routing.Design{Name: c.topology + " " + doc.Name}
			if d.Routing, d.Network, err = algorithm.New(t.Context(), doc.Name, base, 0); err != nil {
				continue
			}
			if c.sources > 0 {
				d.Traffic = sparseTraffic(d.Network, c.sources, c.dests)
			}
			holdAgainst(t, d, oracleAnswer(t, d))
			used[doc.Name] = true
			fits++
		}
		if fits < max(1, len(c.only)) {
			t.Errorf("only %d routings fit %s", fits, c.topology)
		}
	}
	for _, doc := range algorithm.List() {
		// Only a design file joins parts, so that routing is tested where those are read.
		if !used[doc.Name] && doc.Name != algorithm.NearestExit {
			t.Errorf("%s fits none of the topologies", doc.Name)
		}
	}
}

func TestResultDoesNotDependOnCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for seed := range testkit.Samples(15, 40) {
		d := testkit.Random(seed, testkit.Options{Routers: 14, Chords: 8, Maybe: testkit.All}).Design
		var results [2]analyze.Result
		for i := range results {
			runtime.GOMAXPROCS(1 + i)
			r, err := analyze.Check(t.Context(), d, analyze.Options{Budget: 200_000})
			if err != nil {
				t.Fatal(err)
			}
			results[i] = analyze.Result{
				Cycles: r.Cycles, Deadlock: r.Deadlock, Livelock: r.Livelock, Delivery: r.Delivery,
			}
		}
		if !reflect.DeepEqual(results[0], results[1]) {
			t.Fatalf("%s gives\n%+v on one core, and\n%+v on two", d.Name, results[0], results[1])
		}
	}
}
