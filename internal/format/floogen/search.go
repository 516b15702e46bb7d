package floogen

import (
	"context"
	"slices"

	"github.com/cdg/cdg/internal/files"
)

// search finds the shortest path that NetworkX does: by breadth from both ends, a level at a time, always
// growing the smaller fringe, until the first edge at which the two meet. Neither half depends on the other
// end, so each is made once, and a pair costs only the level in which they meet.
type search struct {
	nodes    []*node
	forward  *tree   // from the latest source
	backward []*tree // by target
}

// tree is a whole search by breadth. Nodes go by their serials.
type tree struct {
	levels        [][]int32 // each in the order of discovery
	depth, parent []int32   // -1 for none
}

func newSearch(nodes []*node) *search {
	return &search{nodes: nodes, backward: make([]*tree, len(nodes))}
}

func (s *search) grow(root *node, neighbours func(*node) []*node) *tree {
	t := &tree{depth: slices.Repeat([]int32{-1}, len(s.nodes)), parent: slices.Repeat([]int32{-1}, len(s.nodes))}
	t.depth[root.serial] = 0
	order := append(make([]int32, 0, len(s.nodes)), int32(root.serial))
	for done := 0; done < len(order); {
		level := order[done:]
		t.levels, done = append(t.levels, level), len(order)
		for _, v := range level {
			for _, w := range neighbours(s.nodes[v]) {
				if t.depth[w.serial] < 0 {
					t.depth[w.serial], t.parent[w.serial], order = t.depth[v]+1, v, append(order, int32(w.serial))
				}
			}
		}
	}
	return t
}

// meet gives the node at which the searches from two ends meet, if those are so many links apart.
func meet(forward, backward *tree, distance int32) int32 {
	var ahead, behind int32
	var fringe []int32
	for ahead+behind < distance {
		if len(forward.levels[ahead]) <= len(backward.levels[behind]) {
			ahead++
			fringe = forward.levels[ahead]
		} else {
			behind++
			fringe = backward.levels[behind]
		}
	}
	inBoth := func(v int32) bool { return forward.depth[v] == ahead && backward.depth[v] == behind }
	return fringe[slices.IndexFunc(fringe, inBoth)]
}

// path appends the nodes from source to another node, or none if there is no path.
func (s *search) path(path []*node, source, target *node) []*node {
	if s.forward == nil || s.forward.depth[source.serial] != 0 {
		s.forward = s.grow(source, func(v *node) []*node { return v.successors })
	}
	if s.backward[target.serial] == nil {
		s.backward[target.serial] = s.grow(target, func(v *node) []*node { return v.predecessors })
	}
	backward, distance := s.backward[target.serial], s.forward.depth[target.serial]
	if distance < 0 {
		return path
	}
	middle := meet(s.forward, backward, distance)
	for v := middle; v >= 0; v = s.forward.parent[v] {
		path = append(path, s.nodes[v])
	}
	slices.Reverse(path)
	for v := backward.parent[middle]; v >= 0; v = backward.parent[v] {
		path = append(path, s.nodes[v])
	}
	return path
}

func portTo(from, to *node) byte {
	return byte(slices.IndexFunc(from.ports, func(l *link) bool { return l != nil && l.to == to }))
}

func (n *network) noPath(from, to *node) error {
	return files.Errorf(n.path, to.line, "no path leads from %s to %s; connect them", from.label, to.label)
}

// idTables gives the port for each router and endpoint. floogen lists only subordinates,
// and the hardware's decoder gives port 0 for any other.
func (n *network) idTables(ctx context.Context) (ports []byte, err error) {
	s := newSearch(n.nodes)
	var path []*node
	for _, v := range n.routers {
		for _, e := range n.endpoints {
			if e.serves == 0 {
				ports = append(ports, 0)
				continue
			}
			path = s.path(path[:0], v, e)
			if len(path) == 0 {
				return nil, n.noPath(v, e)
			}
			ports = append(ports, portTo(v, path[1]))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return ports, ctx.Err()
}

// endOfRoute is no port's number.
const endOfRoute = maxPorts

// sourceRoutes gives the ports on the route of each pair of endpoints, and after each an endOfRoute.
func (n *network) sourceRoutes(ctx context.Context) (ports []byte, err error) {
	s := newSearch(n.nodes)
	var path []*node
	for _, from := range n.endpoints {
		for _, to := range n.endpoints {
			path = path[:0]
			if from != to && (from.manages != 0 && to.serves != 0 || from.serves != 0 && to.manages != 0) {
				path = s.path(path, from, to)
				if len(path) == 0 {
					return nil, n.noPath(from, to)
				}
			}
			for i := 1; i+1 < len(path); i++ {
				ports = append(ports, portTo(path[i], path[i+1]))
			}
			ports = append(ports, endOfRoute)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return ports, ctx.Err()
}
