package design_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadWith(t *testing.T, arg string, s design.Settings) *routing.Design {
	t.Helper()
	d, err := design.Load(t.Context(), arg, s)
	must(t, err)
	return d
}

// behaviour follows each pair on its own, and lists every step by name.
func behaviour(t *testing.T, d *routing.Design) []string {
	t.Helper()
	g, err := cdg.Explore(t.Context(), d)
	must(t, err)
	n, eval := d.Network, routing.NewEvaluator(g.Routed())
	var steps []string
	seen := map[routing.Position]bool{}
	var follow func(pair, here string, at routing.Position)
	follow = func(pair, here string, at routing.Position) {
		if seen[at] {
			return
		}
		seen[at] = true
		hops, err := eval.Hops(at)
		must(t, err)
		if len(hops) == 0 {
			steps = append(steps, pair+here+" lost")
		}
		for _, h := range slices.Clone(hops) {
			switch {
			case h.Link != routing.NoLink:
				next := fmt.Sprint(n.LinkName(h.Link), "/", h.VC, " in state ", h.State)
				steps = append(steps, pair+here+" then "+next)
				follow(pair, next, routing.Position{
					At: n.To(h.Link), In: n.Channel(h.Link, h.VC), State: h.State, Source: at.Source, Dest: at.Dest,
				})
			case n.Delivers(h, at.At, at.Dest):
				steps = append(steps, pair+here+" delivered")
			default:
				steps = append(steps, pair+here+" delivered wrongly")
			}
		}
	}
	for e := range routing.Endpoint(n.Endpoints()) {
		for a := range routing.Address(n.Addresses()) {
			if !d.Sends(e, a) {
				continue
			}
			pair := n.EndpointName(e) + " to " + n.AddressName(a) + ": "
			states, err := eval.Starts(e, a)
			must(t, err)
			if len(states) == 0 {
				steps = append(steps, pair+"start lost")
			}
			for _, state := range slices.Clone(states) {
				follow(pair, "start", routing.Position{
					At: n.Router(e), In: routing.NoChannel, State: state, Source: e, Dest: a,
				})
			}
		}
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

func sameBehaviour(t *testing.T, d, copied *routing.Design) {
	t.Helper()
	want, got := behaviour(t, d), behaviour(t, copied)
	for i := range max(len(want), len(got)) {
		if i >= len(want) || i >= len(got) || want[i] != got[i] {
			t.Fatalf("%s: the copy has %q where the original has %q", d.Name, got[i:min(i+1, len(got))],
				want[i:min(i+1, len(want))])
		}
	}
}

func roundTrip(t *testing.T, d *routing.Design) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "x.yaml")
	must(t, design.Export(t.Context(), path, d, &designfile.File{}))
	copied := loadWith(t, path, design.Settings{})
	a, b := d.Network, copied.Network
	if copied.Flow.Arbiter != nil { // each load makes its own
		copied.Flow.Arbiter = d.Flow.Arbiter
	}
	if a.Nodes() != b.Nodes() || a.Channels() != b.Channels() || d.Flow != copied.Flow {
		t.Errorf("%s: %d channels under %v became %d under %v", d.Name, a.Channels(), d.Flow, b.Channels(), copied.Flow)
	}
	sameBehaviour(t, d, copied)
}

func alone(t *testing.T, d *routing.Design) (string, *routing.Design) {
	t.Helper()
	var b strings.Builder
	must(t, design.ExportTable(t.Context(), &b, d))
	return b.String(), loadWith(t, "-", design.Settings{Stdin: strings.NewReader(b.String())})
}

func TestBuiltInsRoundTrip(t *testing.T) {
	yes := true
	for spec, all := range map[string][]design.Settings{
		"mesh:3x3": {{Routing: "o1turn"}, {Routing: "duato:sticky", Reuse: "tail"}, {Routing: "odd-even", VCs: 2},
			{Routing: "valiant"},
			{Forbid: []string{"ES", "SE"}}, {Traffic: "transpose", Wait: "one"}},
		"torus:4x3":     {{Routing: "dateline"}, {Routing: "dor", Switching: "cut-through", Bubble: &yes}},
		"leafspine:3x2": {{Routing: "up-down"}},
	} {
		for _, s := range all {
			roundTrip(t, loadWith(t, spec, s))
		}
	}
}

func TestFilesRoundTrip(t *testing.T) {
	for _, pattern := range []string{"testdata/cases/*.csv", "testdata/cases/*.paths", "testdata/known/tables/*.csv",
		"docs/examples/*.yaml", "docs/examples/*.csv", "docs/examples/*.paths", "docs/examples/verilog/*.yaml",
		"testdata/fabrics/*-blackhole", "testdata/fabrics/*-fwdloop", "testdata/fabrics/ring5-minhop",
		"testdata/fabrics/ring7-dualport-lash"} {
		paths, err := filepath.Glob("../../" + pattern)
		if len(paths) == 0 {
			t.Fatalf("no file matches %s (%v)", pattern, err)
		}
		for _, path := range paths {
			var chosen design.Settings
			if strings.HasSuffix(path, "partitions-overlapping.yaml") {
				chosen.Jobs = "south,north" // it is a design only once a set is chosen
			}
			d := loadWith(t, path, chosen)
			if d.Network.Channels() > 200 && !testkit.Thorough() {
				continue
			}
			refusal := "cannot export"
			if d.Transition != nil {
				refusal = "transition-from cannot apply"
			}
			if !d.Labelled() || d.Guards != nil && d.Waits == nil {
				roundTrip(t, d)
			} else if err := design.ExportTable(t.Context(), io.Discard, d); err == nil ||
				!strings.HasPrefix(err.Error(), refusal) {
				t.Errorf("%s has labelled messages, and its export gave %v", path, err)
			}
		}
	}
}

// randomDesign has parallel links, queues, odd names, hosts with any number of addresses, and every kind of fault.
func randomDesign(t *testing.T, seed uint64) *routing.Design {
	r := rand.New(rand.NewPCG(seed, 0))
	w := routing.Wiring{Nodes: []string{"start", `a"b, c`, []string{"#1", "drop", "Drop"}[seed%3], "N"}}
	for i := range 9 {
		w.Wires = append(w.Wires, routing.Wire{
			From: routing.Node(i % 4), To: routing.Node(r.IntN(4)), VCs: 1 + r.IntN(2),
		})
	}
	w.Wires[0].Name = "named"
	if seed%2 == 0 {
		w.Hosts = []routing.Host{{Name: "h", Addresses: []string{"1", "2"}}, {Name: "g"}, {Name: "N", At: 3},
			{Name: "s", At: 1, Addresses: []string{}}}
	}
	n, err := routing.NewNetwork(w)
	must(t, err)
	readsIn, readsSource, states := r.IntN(2) == 0, r.IntN(2) == 0, 1+r.IntN(2)
	dice := func(facts ...int) *rand.Rand {
		var key uint64
		for _, f := range facts {
			key = key*31 + uint64(f+1)
		}
		return rand.New(rand.NewPCG(seed, key))
	}
	d := &routing.Design{Name: fmt.Sprint("seed ", seed), Network: n}
	d.Routing.Route = func(p *routing.Packet) {
		in, vc, source := routing.NoLink, 0, routing.NoEndpoint
		if readsIn {
			in, vc = p.In()
		}
		if readsSource && p.At() != 1 {
			source = p.Source()
		}
		r := dice(int(p.At()), int(p.Dest()), p.State(), int(in), vc, int(source))
		for range r.IntN(4) {
			l, hosts := n.Out(p.At())[r.IntN(2)], n.EndpointsAt(p.At())
			switch choice := r.IntN(6); {
			case choice == 0:
				p.Deliver()
			case choice == 1 && len(hosts) > 0:
				p.DeliverTo(hosts[r.IntN(len(hosts))])
			default:
				p.GoAs(l, r.IntN(n.VCs(l)), r.IntN(states))
			}
		}
	}
	if r.IntN(2) == 0 {
		d.Routing.Start = func(p *routing.Packet) {
			r := dice(int(p.Source()), int(p.Dest()))
			for range r.IntN(3) {
				p.Begin(r.IntN(states))
			}
		}
	}
	if r.IntN(2) == 0 {
		d.Traffic.To = func(e routing.Endpoint) routing.Destinations {
			return n.Destinations(0, routing.Address(dice(int(e)).IntN(4)))
		}
	}
	return d
}

func TestRandomDesignsRoundTrip(t *testing.T) {
	for seed := range testkit.Samples(80, 300) {
		roundTrip(t, randomDesign(t, seed))
	}
}

func TestTableAloneHasOnlyTheColumnsNeeded(t *testing.T) {
	for _, c := range []struct{ spec, routing, header string }{
		{"mesh:3x3", "xy", "at,dest,next"},
		{"mesh:3x3", "duato", "at,dest,next,vc"},
		{"leafspine:3x2", "minimal", "at,dest,from,next"},
		{"mesh:3x3", "o1turn", "at,dest,state,next,vc,next_state"},
	} {
		d := loadWith(t, c.spec, design.Settings{Routing: c.routing})
		text, copied := alone(t, d)
		if header, _, _ := strings.Cut(text, "\n"); header != c.header {
			t.Errorf("%s has the columns %s, want %s", c.routing, header, c.header)
		}
		sameBehaviour(t, d, copied)
	}
}

func TestTableAloneHidesNoFault(t *testing.T) {
	without := func(lost func(at, dest int) bool) *routing.Design {
		d := loadWith(t, "mesh:3", design.Settings{})
		route := d.Routing.Route
		d.Routing.Route = func(p *routing.Packet) {
			if !lost(int(p.At()), int(p.Dest())) {
				route(p)
			}
		}
		return d
	}
	for _, d := range []*routing.Design{
		without(func(at, dest int) bool { return at == 0 && dest != 0 }),
		without(func(_, dest int) bool { return dest == 2 }),
		without(func(at, dest int) bool { return at == dest }),
	} {
		_, copied := alone(t, d)
		sameBehaviour(t, d, copied)
	}
	doubted := loadWith(t, "ring:4", design.Settings{})
	doubted.Doubts = []string{"it has lanes"}
	for want, d := range map[string]*routing.Design{"it has lanes": doubted} {
		if err := design.ExportTable(t.Context(), io.Discard, d); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInputIsNotOverwritten(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("x.csv", []byte("at,dest,next\n0,1,1\n1,0,0\n"), 0o644))
	err := design.Export(t.Context(), "x.yaml", loadWith(t, "x.csv", design.Settings{}), &designfile.File{})
	_, absent := os.Stat("x.yaml")
	if err == nil || !strings.Contains(err.Error(), "x.csv, which is an input") || absent == nil {
		t.Errorf("got %v, and x.yaml: %v", err, absent)
	}
}
