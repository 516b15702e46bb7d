package algorithm_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/topology"
)

func TestShortestOnAHyperXIsAsOnItsGraph(t *testing.T) {
	for _, spec := range []string{"hyperx:20", "hyperx:3x4x2"} {
		grid, err := topology.New(spec)
		if err != nil {
			t.Fatal(err)
		}
		walk := func(n *routing.Network) string {
			r, n, err := algorithm.New(t.Context(), "shortest", n, 0)
			if err != nil {
				t.Fatal(err)
			}
			return fmt.Sprint(testkit.Walk(t, &routing.Design{Network: n, Routing: r}))
		}
		graph := grid.Wiring()
		graph.Grid = nil
		testkit.Equal(t, spec, walk(grid), walk(testkit.Network(t, graph)))
	}
}

func TestARoutingOnAHyperXRunsAboutOnceForEachLink(t *testing.T) {
	grid, err := topology.New("hyperx:12x12")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"minimal", "shortest", "dor"} {
		r, n, err := algorithm.New(t.Context(), name, grid, 0)
		if err != nil {
			t.Fatal(err)
		}
		var runs atomic.Int64
		counted := routing.Routing{Route: func(p *routing.Packet) { runs.Add(1); r.Route(p) }}
		if _, err := cdg.Explore(t.Context(), &routing.Design{Network: n, Routing: counted}); err != nil {
			t.Fatal(err)
		}
		if got := runs.Load(); got > int64(3*n.Links()) {
			t.Errorf("%s: %d runs for %d links", name, got, n.Links())
		}
	}
}
