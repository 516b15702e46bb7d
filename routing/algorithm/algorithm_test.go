package algorithm_test

import (
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
	"github.com/cdg/cdg/routing/algorithm"
)

func TestKnownAnswers(t *testing.T) {
	for _, line := range strings.Split(strings.TrimSpace(string(must(os.ReadFile("../../testdata/known/answers.tsv")))),
		"\n")[1:] {
		row := strings.Fields(line)
		if row[1] == "-" {
			continue
		}
		d := design(t, network(row[0]), row[1], must(strconv.Atoi(row[2])))
		w := walk(d)
		if strconv.Itoa(d.Network.Channels()) != row[3] || strconv.Itoa(len(w.dependencies)) != row[4] ||
			cyclic(w.dependencies) != (row[5] != "0") || w.stranded > 0 {
			t.Errorf("%d channels, %d dependencies and %d stranded; want %s", d.Network.Channels(), len(w.dependencies),
				w.stranded, line)
		}
	}
}

// oddNetworks have one-way, parallel, inner and missing links, a router cut off, and shared routers.
func oddNetworks() []*routing.Network {
	broken := network("mesh:3x3").Wiring()
	broken.Wires = broken.Wires[1:]
	return []*routing.Network{must(routing.NewNetwork(broken)), must(routing.NewNetwork(routing.Wiring{
		Name: "odd", Nodes: []string{"a", "b", "c", "d", "e"},
		Wires: []routing.Wire{{From: 0, To: 2}, {From: 0, To: 1}, {From: 0, To: 1}, {From: 1, To: 1}, {From: 1, To: 3},
			{From: 2, To: 3}, {From: 3, To: 0}},
		Hosts: []routing.Host{{Name: "p"}, {Name: "q", Addresses: []string{"q0", "q1"}}, {Name: "r", At: 3},
			{Name: "s", At: 4}},
	}))}
}

func variedNetworks() []*routing.Network {
	all := oddNetworks()
	for text := range strings.FieldsSeq("ring:6 uniring:4 mesh:4x3 mesh:2x3x2 torus:4x3 torus:2x1x5 hypercube:3 " +
		"hyperx:3x4 fattree dragonfly:2,hosts=2 random:12,degree=3 omega:4 dragonfly+:2x2,groups=3") {
		all = append(all, network(text))
	}
	return append(all, twoParts())
}

// twoParts is two meshes, with a cable each way.
func twoParts() *routing.Network {
	var w routing.Wiring
	for _, name := range []string{"a", "b"} {
		part, first := routing.Part{Name: name, Alone: network("mesh:3x2")}, routing.Node(len(w.Nodes))
		w.Parts = append(w.Parts, part)
		for _, own := range part.Alone.Wiring().Nodes {
			w.Nodes = append(w.Nodes, part.NameOf(own))
		}
		for _, wire := range part.Alone.Wiring().Wires {
			w.Wires = append(w.Wires, routing.Wire{From: first + wire.From, To: first + wire.To})
		}
	}
	w.Wires = append(w.Wires, routing.Wire{From: 2, To: 6}, routing.Wire{From: 9, To: 5})
	n, err := routing.NewNetwork(w)
	if err != nil {
		panic(err)
	}
	return n
}

func TestShortestHopsAgreeWithGonum(t *testing.T) {
	for _, n := range variedNetworks() {
		g := simple.NewDirectedGraph()
		for l := range routing.Link(n.Links()) {
			if n.From(l) != n.To(l) {
				g.SetEdge(simple.Edge{F: simple.Node(n.From(l)), T: simple.Node(n.To(l))})
			}
		}
		distance := path.DijkstraAllPaths(g).Weight
		for _, name := range []string{"minimal", "shortest"} {
			for at, hops := range walk(design(t, n, name, 0)).hops {
				var want, got []routing.Link
				home := int64(n.Router(n.Owner(at.Dest)))
				for _, l := range n.Out(at.At) {
					rest := distance(int64(n.To(l)), home)
					if !math.IsInf(rest, 1) && rest+1 == distance(int64(at.At), home) {
						want = append(want, l)
					}
				}
				if int64(at.At) == home {
					want = []routing.Link{routing.NoLink}
				} else if name == "shortest" && want != nil {
					want = []routing.Link{slices.MinFunc(want, func(a, b routing.Link) int {
						return int(n.To(a) - n.To(b))
					})}
				}
				for _, h := range hops {
					got = append(got, h.Link)
				}
				if !slices.Equal(got, want) {
					t.Fatalf("%s %s at %+v offers %v, want %v", n.Name(), name, at, got, want)
				}
			}
		}
	}
}

func TestDeliveryAndCycles(t *testing.T) {
	for _, c := range []struct {
		topology, routing string
		asked, vcs        int
		cyclic            bool
	}{
		{"mesh:3x2x3", "dor:order=2-0-1", 0, 1, false},
		{"mesh:3x2x3", "negative-first", 0, 1, false},
		{"mesh:5x3", "odd-even", 2, 2, false},
		{"hyperx:3x4", "dor:order=YX", 0, 1, false},
		{"torus:5x4x2", "dateline:order=reverse,ties=parity", 3, 3, false},
		{"mesh:4x3", "dimension-reversal", 0, 2, false},
		{"mesh:3x2x2", "dimension-reversal:misroutes=3", 4, 4, false},
		{"random:20,degree=3", "up-down", 0, 1, false},
		{"torus:4x4", "up-down:root=(1,2)", 0, 1, false},
		{"fattree", "up-down", 0, 1, false},
		{"fattree", "valiant", 0, 2, false},
		{"mesh:4x3", "valiant", 0, 2, false},
		{"mesh:4x3", "valiant", 1, 1, true},
		{"torus:5x4", "valiant", 0, 4, false},
		{"uniring:4", "ugal", 0, 4, false},
		{"dragonfly:3,hosts=2", "ugal", 0, 4, false},
		{"dragonfly:2,global=2", "valiant", 0, 4, false},
		{"dragonfly:3", "valiant", 2, 2, true},
		{"dragonfly+:2x2", "dragonfly+", 0, 2, false},
		{"dragonfly+:2x2", "dragonfly+", 1, 1, true},
		{"dragonfly+:3x4,links=2,groups=4,hosts=2", "dragonfly+", 3, 3, false},
		{"dragonfly+:2x2,global=3", "dragonfly+:via=spine", 0, 2, false},
		{"dragonfly+:2x2,global=3", "dragonfly+:via=spine", 1, 1, true},
		{"dragonfly+:2x2", "dragonfly+:via=none", 0, 1, false},
		{"rails:2x3,units=2", "up-down", 0, 1, false},
		{"rails:2x3,units=2", "minimal", 0, 1, false},
	} {
		d := design(t, network(c.topology), c.routing, c.asked)
		if w := walk(d); d.Network.VCs(0) != c.vcs || w.stranded > 0 || cyclic(w.dependencies) != c.cyclic {
			t.Errorf("%+v: %d VCs, %d stranded, cyclic %v", c, d.Network.VCs(0), w.stranded, cyclic(w.dependencies))
		}
	}
}

// TestDuatoMeetsItsTheorem looks for a cycle among the escape channels, counting waits by way of adaptive hops.
func TestDuatoMeetsItsTheorem(t *testing.T) {
	for text, escapes := range map[string]int{
		"mesh:3x3": 1, "hypercube:3": 1, "hyperx:3x3": 1, "torus:5x4": 2, "uniring:5": 2, "random:14,degree=3": 1,
		"fattree": 1,
	} {
		d := design(t, network(text), "duato", 0)
		n, w, extended := d.Network, walk(d), map[[2]routing.Channel]bool{}
		var follow func(routing.Channel, routing.Position)
		follow = func(held routing.Channel, at routing.Position) {
			for _, h := range w.hops[at] {
				if h.Link != routing.NoLink && h.VC < escapes {
					extended[[2]routing.Channel{held, n.Channel(h.Link, h.VC)}] = true
				} else if h.Link != routing.NoLink {
					follow(held, after(n, at, h))
				}
			}
		}
		for at, hops := range w.hops {
			if !slices.ContainsFunc(hops, func(h routing.Hop) bool { return h.VC < escapes }) {
				t.Fatalf("%s: no escape at %+v", text, at)
			}
			if at.In != routing.NoChannel && int(at.In)%n.VCs(0) < escapes {
				follow(at.In, at)
			}
		}
		if n.VCs(0) != escapes+1 || w.stranded > 0 || cyclic(extended) {
			t.Errorf("%s: %d VCs, %d stranded, cyclic %v", text, n.VCs(0), w.stranded, cyclic(extended))
		}
	}
}

// bySets runs a routing as the analysis does, and gives each address's hops and the number of runs.
func bySets(t *testing.T, d *routing.Design, at routing.Position) (hops []map[routing.Hop]bool, runs int) {
	n, e := d.Network, routing.NewEvaluator(d)
	for range n.Addresses() {
		hops = append(hops, map[routing.Hop]bool{})
	}
	split := addrset.NewSplitter(n.Space())
	split.Begin(n.Space().All())
	for more := true; more; more = split.Next() {
		offered, err := e.HopsOfPart(at, split)
		reads := e.Reads()
		runs++
		if err != nil || reads != (routing.Reads{}) {
			t.Fatalf("%s: %v, reads %+v", d.Name, err, reads)
		}
		for a := range n.Members(split.Current()) {
			for _, h := range offered {
				hops[a][h] = true
			}
		}
	}
	return hops, runs
}

func TestSetsAgreeWithPairs(t *testing.T) {
	for _, doc := range algorithm.List() {
		fitted := 0
		for _, n := range variedNetworks() {
			r, n, err := algorithm.New(t.Context(), doc.Example, n, 0)
			if err != nil {
				continue
			}
			fitted++
			d, known := &routing.Design{Name: n.Name() + " " + r.Name, Network: n, Routing: r},
				map[routing.Position][]map[routing.Hop]bool{}
			for at, hops := range walk(d).hops {
				place, want := routing.Position{At: at.At, In: routing.NoChannel, State: at.State},
					map[routing.Hop]bool{}
				if known[place] == nil {
					known[place], _ = bySets(t, d, place)
				}
				for _, h := range hops {
					want[h] = true
				}
				if got := known[place][at.Dest]; !maps.Equal(got, want) {
					t.Fatalf("%s at %+v: %v by sets, %v alone", d.Name, at, got, want)
				}
			}
		}
		if fitted == 0 {
			t.Errorf("%s fits no network", doc.Example)
		}
	}
}

func TestRunsGrowLinearlyWithDimensions(t *testing.T) {
	n := network("hypercube:10")
	for _, name := range []string{
		"minimal", "shortest", "e-cube", "p-cube", "duato", "dimension-reversal:reversals=2", "valiant",
	} {
		if _, runs := bySets(t, design(t, n, name, 0), routing.Position{At: 341, In: routing.NoChannel}); runs > 60 {
			t.Errorf("%s takes %d runs at one router", name, runs)
		}
	}
}

func TestValiantKeepsDestinationsInReach(t *testing.T) {
	n := oddNetworks()[1]
	for at, hops := range walk(design(t, n, "valiant", 0)).hops {
		if cutOff := at.At == 4 || n.AddressName(at.Dest) == "s"; len(hops) == 0 && !cutOff {
			t.Errorf("stranded at %+v", at)
		}
	}
}

func TestSpareVCs(t *testing.T) {
	wide := design(t, network("torus:4x4"), "dor", 5).Network
	for name, want := range map[string][]int{"dateline": {0, 1}, "duato": {1, 2, 3, 4}, "dor": {0, 1, 2, 3, 4}} {
		if design(t, wide, name, 0).Network != wide {
			t.Errorf("%s rebuilt a network that has enough VCs", name)
		}
		d := design(t, network("torus:4x4"), name, 0)
		d.Network = wide
		var got []int
		for _, h := range must(routing.NewEvaluator(d).Hops(routing.Position{In: routing.NoChannel, Dest: 1})) {
			got = append(got, h.VC)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s offers VCs %v, want %v", name, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		topology, routing string
		vcs               int
		want              string
	}{
		{"ring:4", "west-first", 0, "needs a mesh of two dimensions, which ring:4 is not; try dateline"},
		{"mesh:2x2x2", "odd-even", 0, "try negative-first"},
		{"fattree", "xy", 0, "try up-down"},
		{"mesh:3x3", "dateline", 0, "needs a ring or a torus"},
		{"ring:4", "dally-seitz", 0, "one-way ring"},
		{"uniring:4", "up-down", 0, "0->1 has no link back"},
		{"ring:4", "up-down:root=9", 0, `no router "9"`},
		{"ring:4", "dateline", 1, "needs 2 VCs here, not 1"},
		{"torus:4x4", "duato", 2, "needs 3 VCs"},
		{"ring:4", "dor", 1000, "1 to 256"},
		{"ring:4", "dor:ties=bth", 0, `did you mean "both"?`},
		{"mesh:3x3", "dor:ties=both", 0, "ties arise only"},
		{"mesh:3x3", "dor:order=xx", 0, "each of the dimensions 0 to 1 once"},
		{"mesh:3x3", "duato:stiky", 0, `did you mean "sticky"?`},
		{"mesh:3x3", "westfirst", 0, `did you mean "west-first"?`},
		{"random:8200,degree=3", "valiant", 0, "past the limit"},
	} {
		_, _, err := algorithm.New(t.Context(), c.routing, network(c.topology), c.vcs)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestRoutesDoNotAllocate(t *testing.T) {
	for _, name := range []string{
		"xy", "minimal", "shortest", "negative-first", "duato", "valiant", "up-down", "dimension-reversal",
	} {
		e := routing.NewEvaluator(design(t, network("mesh:3x3x3"), name, 0))
		allocs := testing.AllocsPerRun(5, func() {
			must(e.Hops(routing.Position{At: 2, In: routing.NoChannel, Dest: 24}))
		})
		if allocs > 0 {
			t.Errorf("%s allocates %v times a hop", name, allocs)
		}
	}
}
