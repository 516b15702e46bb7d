package topology

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

const maxDimensions = 20

func grids() []builtin {
	ring := func(kind routing.GridKind) builder {
		return func(s *spec.Spec) (routing.Wiring, error) {
			return grid(s, kind, []int{s.Size("the number of routers", 0, 2, routing.MaxNodes)}, false)
		}
	}
	box := func(kind routing.GridKind, fallback ...int) builder {
		return func(s *spec.Spec) (routing.Wiring, error) {
			sides := s.Sides("a side", fallback, 1, routing.MaxNodes)
			return grid(s, kind, sides, len(sides) > 1)
		}
	}
	return []builtin{
		family(ring(routing.Torus), "ring:N", "ring:4", "N routers in a two-way ring"),
		family(ring(routing.OneWayTorus), "uniring:N", "uniring:4", "N routers in a one-way ring"),
		family(box(routing.Mesh), "mesh:XxY...", "mesh:8x8", "a grid of any dimension"),
		family(box(routing.Torus), "torus:XxY...", "torus:4x4x4", "a mesh whose lines close into rings"),
		family(hypercube, "hypercube:D", "hypercube:6", "2^D routers, joined where their numbers differ in one bit"),
		family(box(routing.HyperX, 4, 4), "hyperx:XxY...", "hyperx:4x4",
			"a grid with every two routers of a line joined (default 4x4)"),
	}
}

func hypercube(s *spec.Spec) (routing.Wiring, error) {
	return grid(s, routing.Mesh, slices.Repeat([]int{2}, s.Size("the dimension", 0, 1, maxDimensions)), false)
}

func grid(s *spec.Spec, kind routing.GridKind, sides []int, byCoordinates bool) (routing.Wiring, error) {
	if len(sides) > maxDimensions {
		return routing.Wiring{}, fmt.Errorf("it has %d dimensions, and the limit is %d", len(sides), maxDimensions)
	}
	g := &routing.Grid{Kind: kind, Sides: sides}
	routers, links := times(sides...), 0
	for dim, side := range sides {
		links = times(links + times(routers/side, linksOfLine(g, dim)))
	}
	w, err := sized(s, routers, links, routers)
	if err != nil {
		return routing.Wiring{}, err
	}
	w.Grid = g
	if byCoordinates {
		w.Nodes = coordinateNames(routers, sides)
	} else {
		w.Nodes = numbered("", routers)
	}
	var line []int
	for v := range routers {
		stride := 1
		for dim, side := range sides {
			here := v / stride % side
			line = neighbours(line[:0], g, dim, here)
			for _, there := range line {
				addLink(&w, v, v+(there-here)*stride)
			}
			stride *= side
		}
	}
	return w, nil
}

func linksOfLine(g *routing.Grid, dim int) int {
	switch side := g.Sides[dim]; {
	case g.Kind == routing.HyperX:
		return times(side, side-1)
	case !g.Wraps(dim):
		return 2 * (side - 1)
	case g.Kind == routing.Torus:
		return 2 * side
	default:
		return side
	}
}

// neighbours appends the coordinates in dimension dim that here has links to.
func neighbours(into []int, g *routing.Grid, dim, here int) []int {
	side := g.Sides[dim]
	if g.Kind == routing.HyperX {
		for step := 1; step < side; step++ {
			into = append(into, (here+step)%side)
		}
		return into
	}
	if here+1 < side || g.Wraps(dim) {
		into = append(into, (here+1)%side)
	}
	if g.Kind != routing.OneWayTorus && (here > 0 || g.Wraps(dim)) {
		into = append(into, (here+side-1)%side)
	}
	return into
}

func coordinateNames(routers int, sides []int) []string {
	names := make([]string, routers)
	var name []byte
	for v := range names {
		name = append(name[:0], '(')
		rest := v
		for _, side := range sides {
			name = append(strconv.AppendInt(name, int64(rest%side), 10), ',')
			rest /= side
		}
		name[len(name)-1] = ')'
		names[v] = string(name)
	}
	return names
}
