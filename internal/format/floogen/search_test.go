package floogen

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing/format"
)

// plainPath searches from both ends anew, and stops where they meet.
func plainPath(source, target *node) (path []*node) {
	parents := [2]map[*node]*node{{source: nil}, {target: nil}}
	fringes := [2][]*node{{source}, {target}}
	for len(fringes[0]) > 0 && len(fringes[1]) > 0 {
		end := 0
		if len(fringes[0]) > len(fringes[1]) {
			end = 1
		}
		level := fringes[end]
		fringes[end] = nil
		for _, v := range level {
			for _, w := range [2][]*node{v.successors, v.predecessors}[end] {
				if _, seen := parents[end][w]; !seen {
					parents[end][w], fringes[end] = v, append(fringes[end], w)
				}
				if _, met := parents[1-end][w]; !met {
					continue
				}
				for u := w; u != nil; u = parents[0][u] {
					path = slices.Insert(path, 0, u)
				}
				for u := parents[1][w]; u != nil; u = parents[1][u] {
					path = append(path, u)
				}
				return path
			}
		}
	}
	return nil
}

func TestSearchBreaksTiesAsThePlainOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for graph := range 40 {
		nodes := slice.Make(25, func(i int) *node { return &node{serial: i} })
		for range 30 + 2*graph {
			from, to := nodes[random.IntN(len(nodes))], nodes[random.IntN(len(nodes))]
			from.successors, to.predecessors = append(from.successors, to), append(to.predecessors, from)
		}
		s := newSearch(nodes)
		for _, from := range nodes {
			for _, to := range nodes {
				if from != to && !slices.Equal(s.path(nil, from, to), plainPath(from, to)) {
					t.Fatalf("graph %d: another path from %d to %d", graph, from.serial, to.serial)
				}
			}
		}
	}
}

// On a torus some routes of SRC meet and part again, and on a mesh none do.
func TestSourceTablesGiveEachRoute(t *testing.T) {
	const mesh = `name: grid
network_type: axi
routing: {route_algo: SRC}
protocols: [{name: p, protocol: AXI4}]
endpoints: [{name: t, array: [6, 6], mgr_port_protocol: [p], sbr_port_protocol: [p]}]
routers: [{name: r, array: [6, 6], degree: 5}]
connections:
  - {src: t, dst: r, src_range: [[0, 5], [0, 5]], dst_range: [[0, 5], [0, 5]], dst_dir: Eject}
`
	const torus = mesh + `  - {src: r, dst: r, src_range: [[5, 5], [0, 5]], dst_range: [[0, 0], [0, 5]]}
  - {src: r, dst: r, src_range: [[0, 5], [5, 5]], dst_range: [[0, 5], [0, 0]]}
`
	for content, wantParted := range map[string]bool{mesh: false, torus: true} {
		n, err := read(&format.Input{Keys: new(designfile.File)}, []byte(content))
		if err != nil {
			t.Fatal(err)
		}
		n.wiring()
		d, s := mustLoad(t, []byte(content), format.Routing, "AR"), newSearch(n.nodes)
		for _, from := range n.endpoints {
			for _, to := range where(n.endpoints, func(e *node) bool { return e != from }) {
				want := slice.Map(s.path(nil, from, to)[1:], func(v *node) string { return v.label })
				if got := walk(t, &d.Design, from.label, to.label); !slices.Equal(got, want) {
					t.Fatalf("from %s the route is %v, want %v", from.label, got, want)
				}
			}
		}
		routes, _ := n.sourceRoutes(t.Context())
		if parted := emptySourceTables(n, routes).fill(routes); parted != wantParted {
			t.Errorf("parted is %v in\n%s", parted, content)
		}
	}
}
