package routing

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cdg/cdg/routing/addrset"
)

// GridKind says how the routers along one line of a grid are joined.
type GridKind int

// The kinds of grid. A hypercube is a Mesh with sides of 2, and a ring a Torus of one dimension.
const (
	Mesh        GridKind = iota // each to its neighbours
	Torus                       // and the last to the first, on sides of 3 or more
	OneWayTorus                 // each to the next, and the last to the first
	HyperX                      // each to all the others
)

// Grid gives routers coordinates: router x + Sides[0]*(y + Sides[1]*...) is at
// (x, y, ...). East is up dimension 0 and north is up dimension 1.
type Grid struct {
	Kind  GridKind
	Sides []int
	// Open, if set, marks the dimensions of a Torus that have no wrap links, as in a slice of a larger one.
	Open []bool
}

// Wraps reports whether dimension dim closes into rings.
func (g *Grid) Wraps(dim int) bool {
	return g.Kind == Torus && g.Sides[dim] > 2 && (dim >= len(g.Open) || !g.Open[dim]) ||
		g.Kind == OneWayTorus && g.Sides[dim] > 1
}

// geometry is a Grid with the tables that make it quick to ask about.
type geometry struct {
	Grid
	coords  []int32 // by node, then dimension
	heading []int8  // by link: 2*dim, plus 1 if it goes down
	steps   []Link  // by node, then heading
	intact  bool
	edges   map[edgePort]Endpoint
	// below[dim][c+1] is the addresses whose coordinate is less than c.
	below func() [][]addrset.Set
}

const maxDimensions = 32

func (n *Network) addGrid(grid Grid) error {
	if grid.Kind < Mesh || grid.Kind > HyperX {
		return fmt.Errorf("unknown kind of grid %d", grid.Kind)
	}
	dims, points := len(grid.Sides), 1
	for _, side := range grid.Sides {
		points = min(points*max(0, min(side, MaxNodes+1)), MaxNodes+1)
	}
	if points != n.Nodes() || dims == 0 || dims > maxDimensions {
		return fmt.Errorf("a grid with sides %v does not fit %d routers in 1 to %d dimensions", grid.Sides, n.Nodes(),
			maxDimensions)
	}
	g := &geometry{
		Grid:   Grid{grid.Kind, slices.Clone(grid.Sides), slices.Clone(grid.Open)},
		coords: make([]int32, 0, points*dims), heading: make([]int8, n.Links()),
		steps: slices.Repeat([]Link{NoLink}, 2*points*dims),
	}
	for v := range points {
		for _, side := range g.Sides {
			g.coords = append(g.coords, int32(v%side))
			v /= side
		}
	}
	n.grid = g
	g.intact = n.Links() == g.links(points) && n.failed == nil && n.terminals == nil
	if err := n.addHeadings(); err != nil {
		return err
	}
	if n.Addresses() == points {
		n.space = addrset.NewSpace(points, g.Sides)
	}
	g.below = sync.OnceValue(n.halfSpaces)
	return nil
}

// addHeadings refuses a cable that the grid does not have, or has already.
func (n *Network) addHeadings() error {
	g, enteredFrom := n.grid, slices.Repeat([]Node{NoNode}, n.Nodes())
	for v := range Node(n.Nodes()) {
		for _, l := range n.Wired(v) {
			if n.Inner(l) {
				g.heading[l], g.intact = -2, false
				continue
			}
			dim, sign := g.orient(v, n.to[l])
			if sign == 0 || enteredFrom[n.to[l]] == v {
				return fmt.Errorf("link %s is not a link of the grid", n.LinkName(l))
			}
			enteredFrom[n.to[l]], g.heading[l] = v, int8(2*dim+(1-sign)/2)
			if g.Kind != HyperX {
				g.steps[int(v)*2*len(g.Sides)+int(g.heading[l])] = l
			}
		}
	}
	return nil
}

// orient gives the dimension and direction of a link from a to b, or sign 0 if the grid has no such link.
func (g *geometry) orient(a, b Node) (dim, sign int) {
	for d, side := range g.Sides {
		delta := g.coord(b, d) - g.coord(a, d)
		switch {
		case delta == 0:
			continue
		case sign != 0:
			return 0, 0
		case delta == 1, g.Kind == HyperX && delta > 0, g.Wraps(d) && delta == 1-side:
			dim, sign = d, 1
		case g.Kind != OneWayTorus && (delta == -1 || g.Kind == HyperX || g.Wraps(d) && delta == side-1):
			dim, sign = d, -1
		default:
			return 0, 0
		}
	}
	return dim, sign
}

// links is the number of links in the whole grid.
func (g *geometry) links(points int) int {
	total := 0
	for dim, side := range g.Sides {
		perLine := 2 * (side - 1)
		switch {
		case g.Kind == HyperX:
			perLine = side * (side - 1)
		case g.Wraps(dim) && g.Kind == Torus:
			perLine = 2 * side
		case g.Wraps(dim):
			perLine = side
		}
		total += perLine * (points / side)
	}
	return total
}

func (g *geometry) coord(v Node, dim int) int {
	dims := len(g.Sides)
	return int(g.coords[int(v)*dims:][:dims][dim])
}

// parse reads an index or coordinates.
func (g *geometry) parse(name string) Node {
	fields := strings.Split(strings.TrimSuffix(strings.TrimPrefix(name, "("), ")"), ",")
	sides := g.Sides
	if len(fields) == 1 {
		sides = []int{len(g.coords) / len(g.Sides)}
	}
	if len(fields) != len(sides) {
		return NoNode
	}
	v := 0
	for dim, field := range slices.Backward(fields) {
		c, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || c < 0 || c >= sides[dim] {
			return NoNode
		}
		v = v*sides[dim] + c
	}
	return Node(v)
}

func (n *Network) halfSpaces() [][]addrset.Set {
	calc := n.space.Calc()
	below := make([][]addrset.Set, len(n.grid.Sides))
	for dim, side := range n.grid.Sides {
		slabs := slices.Repeat([]addrset.Builder{n.space.Builder()}, side+2)
		for a, e := range n.owner {
			slabs[n.EndpointCoord(e, dim)+1].Add(a)
		}
		below[dim] = make([]addrset.Set, len(slabs)+1)
		for c := range slabs {
			below[dim][c+1] = calc.Or(below[dim][c], slabs[c].Set())
		}
	}
	return below
}

// Grid is the grid that the routers form, or nil. Coord, Step and Heading need one. Do not change it.
func (n *Network) Grid() *Grid {
	if n.grid == nil {
		return nil
	}
	return &n.grid.Grid
}

// IntactGrid reports whether the network is a grid with none of its links missing or failed, no inner ones,
// and no endpoint on an edge port.
func (n *Network) IntactGrid() bool { return n.grid != nil && n.grid.intact }

// Coord is the coordinate of v in dimension dim.
func (n *Network) Coord(v Node, dim int) int { return n.grid.coord(v, dim) }

// Step is the link from v up (sign > 0) or down dimension dim, failed or not, or NoLink. A
// HyperX has no steps: use Between.
func (n *Network) Step(v Node, dim, sign int) Link {
	headings, heading := 2*len(n.grid.Sides), 2*dim
	if sign <= 0 {
		heading++
	}
	return n.grid.steps[int(v)*headings:][:headings][heading]
}

// Heading gives the dimension that l runs along, and 1 if it goes up or -1 if down.
// An inner link runs along dimension -1.
func (n *Network) Heading(l Link) (dim, sign int) {
	h := int(n.grid.heading[l])
	return h / 2, 1 - 2*(h%2)
}
