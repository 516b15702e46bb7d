package algorithm_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/topology"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func network(text string) *routing.Network { return must(topology.New(text)) }

func design(t *testing.T, n *routing.Network, name string, vcs int) *routing.Design {
	t.Helper()
	r, n, err := algorithm.New(t.Context(), name, n, vcs)
	if err != nil {
		t.Fatal(err)
	}
	return &routing.Design{Name: n.Name() + " " + name, Network: n, Routing: r}
}

// walked is what following every packet, pair by pair, has found.
type walked struct {
	hops         map[routing.Position][]routing.Hop // with Source 0, which no built-in reads
	dependencies map[[2]routing.Channel]bool
	stranded     int
}

func walk(d *routing.Design) walked {
	n, e := d.Network, routing.NewEvaluator(d)
	w := walked{hops: map[routing.Position][]routing.Hop{}, dependencies: map[[2]routing.Channel]bool{}}
	var visit func(routing.Position)
	visit = func(at routing.Position) {
		if _, seen := w.hops[at]; seen {
			return
		}
		if w.hops[at] = slices.Clone(must(e.Hops(at))); len(w.hops[at]) == 0 {
			w.stranded++
		}
		for _, h := range w.hops[at] {
			if h.Link == routing.NoLink {
				if !n.Delivers(h, at.At, at.Dest) {
					w.stranded++
				}
				continue
			}
			next := after(n, at, h)
			if at.In != routing.NoChannel {
				w.dependencies[[2]routing.Channel{at.In, next.In}] = true
			}
			visit(next)
		}
	}
	for source := range routing.Endpoint(n.Endpoints()) {
		for dest := range routing.Address(n.Addresses()) {
			if d.Sends(source, dest) {
				for _, state := range slices.Clone(must(e.Starts(source, dest))) {
					visit(routing.Position{At: n.Router(source), In: routing.NoChannel, State: state, Dest: dest})
				}
			}
		}
	}
	return w
}

func after(n *routing.Network, at routing.Position, h routing.Hop) routing.Position {
	return routing.Position{At: n.To(h.Link), In: n.Channel(h.Link, h.VC), State: h.State, Dest: at.Dest}
}

func cyclic(dependencies map[[2]routing.Channel]bool) bool {
	g := simple.NewDirectedGraph()
	for d := range dependencies {
		g.SetEdge(simple.Edge{F: simple.Node(d[0]), T: simple.Node(d[1])})
	}
	_, err := topo.Sort(g)
	return err != nil
}
