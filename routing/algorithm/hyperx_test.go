package algorithm_test

import (
	"fmt"
	"testing"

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
