package livelock

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// recorded is a fabric that notes, after each cycle, what lies in each lane and where it goes.
type recorded struct {
	fabric
	view   func() *buffered
	cycles *[][]int64
}

func (r recorded) step() {
	r.fabric.step()
	b := r.view()
	var state []int64
	for i := range b.firstExit {
		l, f := &b.lanes[i], &b.fronts[i]
		state = append(state, int64(l.flits), int64(l.owed))
		if l.phase >= asking {
			state = append(state, int64(l.left), f.since)
		}
		if l.phase > asking {
			state = append(state, int64(l.out))
		}
		for v := f.first; v != noVisit; v = b.visits[v].next {
			p := &b.packets[b.visits[v].packet]
			state = append(state, p.number, int64(b.visits[v].hop), int64(p.carries(p.state).state))
		}
	}
	*r.cycles = append(*r.cycles, state)
}

func (r recorded) closeWaits()                     { r.fabric.(interface{ closeWaits() }).closeWaits() }
func (r recorded) rouse(e routing.Endpoint)        { r.fabric.(sleeper).rouse(e) }
func (r recorded) flitsIn(c routing.Channel) int32 { return r.fabric.(buffers).flitsIn(c) }

// record runs d on tiles in so many regions or, with none, on plain routers that remember no routes.
func record(t *testing.T, d *routing.Design, c Config, regions int) (r *Result, cycles [][]int64, err error) {
	t.Helper()
	s, err := newSim(d, c)
	if err != nil {
		return nil, nil, errUntiled
	}
	b, ok := s.fabric.(*buffered)
	if !ok || !b.suitsTiles() || s.resizing {
		return nil, nil, errUntiled
	}
	if regions == 0 {
		b.menus.budget = 0
		s.fabric = recorded{b, func() *buffered { return b }, &cycles}
	} else {
		tiles, err := newTiled(b, regions, 1)
		if err != nil {
			return nil, nil, err
		}
		tiles.shareAt = 0
		defer tiles.hire(min(3, len(tiles.regions)))()
		s.fabric = recorded{tiles, tiles.plain, &cycles}
	}
	r, err = s.runTraffic(t.Context())
	return r, cycles, err
}

// compareRouters gives the outcome that both kinds of router have, or nothing if tiles cannot run d.
func compareRouters(t *testing.T, name string, d *routing.Design, c Config, regions int) Outcome {
	t.Helper()
	got, tiles, err := record(t, d, c, regions)
	if errors.Is(err, errUntiled) {
		return ""
	}
	want, plain, wantErr := record(t, d, c, 0)
	if (err == nil) != (wantErr == nil) || len(tiles) != len(plain) {
		t.Fatalf("%s: %d cycles and %v on tiles, but %d and %v", name, len(tiles), err, len(plain), wantErr)
	}
	if err != nil {
		return ""
	}
	for cycle := range plain {
		if !slices.Equal(tiles[cycle], plain[cycle]) {
			t.Fatalf("%s, %+v: the routers differ in cycle %d", name, c, cycle)
		}
	}
	got.Config, want.Config = Config{}, Config{}
	for field, value := range reflect.ValueOf(*got).Fields() {
		if other := reflect.ValueOf(*want).FieldByName(field.Name); !reflect.DeepEqual(value.Interface(), other.Interface()) {
			t.Fatalf("%s, %+v: %s is\n%+v on tiles, but\n%+v", name, c, field.Name, value, other)
		}
	}
	return want.Outcome
}

// randomConfig draws sizes, delays and traffic that d can run with.
func randomConfig(d *routing.Design, seed uint64) Config {
	dice := rand.New(rand.NewPCG(seed, 20))
	c := Config{
		Seed: seed, Load: []float64{0.05, 0.3, 1}[dice.IntN(3)], Cycles: 200, Warmup: int64(dice.IntN(30)),
		Packet: 1 + dice.IntN(5), Buffer: 1 + dice.IntN(9), Heat: seed%2 == 0, MaxAge: 30,
		Follow: func(number int64, _ Flow) bool { return number%5 == 0 },
	}
	if d.Flow.Switching.WholePackets() {
		c.Buffer += c.Packet - 1
	}
	if dice.IntN(2) == 0 {
		c.Timing = &Timing{
			Route: dice.IntN(3), VC: dice.IntN(3), Switch: 1 + dice.IntN(2), Crossbar: dice.IntN(2),
			Link: 1 + dice.IntN(3), Credit: dice.IntN(2), Host: dice.IntN(3),
		}
	}
	if dice.IntN(4) == 0 && d.Messages == nil {
		c.Load, c.Warmup, c.Trace = 0, 0, randomTimed(d, c.Packet)
	}
	return c
}

// randomTimed is packets of all sizes, many of which wait for others.
func randomTimed(d *routing.Design, largest int) *Trace {
	return &Trace{Largest: largest, Packets: func(seed uint64) iter.Seq2[Timed, error] {
		return func(yield func(Timed, error) bool) {
			dice, net := rand.New(rand.NewPCG(seed, 21)), d.Network
			for sent, cycle := 0, int64(0); cycle < 100; cycle += int64(dice.IntN(5) / 4) {
				f := Flow{Source: routing.Endpoint(dice.IntN(net.Endpoints())), Dest: routing.Address(dice.IntN(net.Addresses()))}
				if !d.Sends(f.Source, f.Dest) {
					continue
				}
				if !yield(Timed{Flow: f, Cycle: cycle, Flits: 1 + dice.IntN(largest), After: dice.IntN(sent + 1)}, nil) {
					return
				}
				sent++
			}
		}
	}}
}

func TestTilesEqualPlainRoutersOnRandomDesigns(t *testing.T) {
	seen := map[Outcome]int{}
	for seed := range testkit.Samples(150, 1500) {
		d := testkit.Random(seed, testkit.Options{Maybe: testkit.Deliverable}).Design
		d.Flow = bufferedFlows()[seed%10]
		seen[compareRouters(t, fmt.Sprint("seed ", seed), d, randomConfig(d, seed), 1+int(seed%3))]++
	}
	if seen[Deadlock] == 0 || seen[Saturated] == 0 || seen[OK] == 0 {
		t.Errorf("the outcomes are %v", seen)
	}
}

func TestTilesEqualPlainRoutersOnLargerDesigns(t *testing.T) {
	for k, yaml := range []string{
		"{topology: 'mesh:7x6', routing: xy, vcs: 3}",
		"{topology: 'mesh:6x6', routing: duato}",
		"{topology: 'mesh:6x6', routing: valiant}",
		"{topology: 'mesh:6x6', routing: odd-even}",
		"{topology: 'mesh:6x6', routing: minimal}",
		"{topology: 'mesh:3x3x3', routing: minimal}",
		"{topology: 'torus:5x6', routing: dateline}",
		"{topology: 'dragonfly:2', routing: ugal}",
		"{topology: 'random:40,degree=5', routing: up-down, vcs: 2}",
	} {
		d := designOf(t, yaml)
		for seed := range testkit.Samples(3, 20) {
			seed += uint64(3 * k)
			d.Flow = bufferedFlows()[seed%10]
			c := randomConfig(d, seed)
			mixed := d.Flow.Switching.WholePackets() && (c.ClassFlits != nil || c.Trace != nil)
			outcome := compareRouters(t, yaml, d, c, 1+int(seed%4))
			if outcome == "" && d.Flow.Switching != routing.StoreAndForward && !mixed {
				t.Errorf("%s does not run on tiles", yaml)
			}
		}
	}
}

// With many inputs and one way out, heads are passed over long enough to be moved to the front.
func TestTilesEqualPlainRoutersAtAHotSpot(t *testing.T) {
	d := designOf(t, "{topology: 'hyperx:8x8', routing: dor, vcs: 3}")
	for seed := range uint64(3) {
		c := Config{Seed: seed, Load: 0.5, Packet: 1, Cycles: 400}
		for e := range routing.Endpoint(63) {
			c.Flows = append(c.Flows, Flow{Source: e + 1})
		}
		if outcome := compareRouters(t, "hot spot", d, c, 2); outcome != Saturated {
			t.Errorf("the outcome is %q", outcome)
		}
	}
}

// The examples have classes, planes, resources, transitions and links of their own latency.
func TestTilesEqualPlainRoutersOnTheExamples(t *testing.T) {
	var declared int
	for k, path := range sure(filepath.Glob("../docs/examples/*.yaml")) {
		d, err := design.Load(t.Context(), path, design.Settings{})
		if err != nil || d.Messages == nil {
			continue
		}
		for seed := range testkit.Samples(2, 12) {
			seed += uint64(k)
			declared += int(bit(compareRouters(t, path, d, randomConfig(d, seed), 1+int(seed%3)) != ""))
		}
	}
	if declared < 10 {
		t.Errorf("only %d runs with messages were compared", declared)
	}
}

func TestCountersCount(t *testing.T) {
	const digits, most = 3, 7
	var c counters
	var want [64]int32
	dice := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		up, down, n := dice.Uint64()&^c.atLeast(most, digits), dice.Uint64()&c.atLeast(1, digits), dice.Int32N(most+1)
		positive, enough := c.count(up, down, digits), c.atLeast(n, digits)
		for k := range uint8(64) {
			want[k] += int32(up>>k&1) - int32(down>>k&1)
			if c.at(k, digits) != want[k] || positive>>k&1 != bit(want[k] > 0) || enough>>k&1 != bit(want[k] >= n) {
				t.Fatalf("number %d is %d, want %d", k, c.at(k, digits), want[k])
			}
		}
	}
}
