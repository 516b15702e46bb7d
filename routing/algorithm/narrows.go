package algorithm

import (
	"slices"

	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

// Narrows tells which further failures only narrow the routing that text names, where before is the network
// that [New] gave for it. A failure narrows a routing if, provided that it spares one of the routes of every pair,
// the routing built again has exactly the routes that it spares. The result is nil if that is known of no failure.
//
// It is so of all shortest paths in a graph that only loses edges: no distance shrinks, and a spared route keeps
// that of its pair, so the new shortest paths are the old ones that are whole. It is so of one shortest path too,
// since each router on a spared route has no new nearer neighbour, and still has the one that it chose.
func Narrows(text string, before *routing.Network) func(after *routing.Network) bool {
	s, err := spec.Parse(text, "routing", List())
	if err != nil {
		return nil
	}
	switch name := s.Doc.Name; {
	case name == "up-down":
		return keepsOrder(s, before)
	case before.IntactGrid(): // the routes go by coordinates until something fails
	case name == "minimal", name == "shortest":
		return func(*routing.Network) bool { return true }
	}
	return nil
}

// keepsOrder tells whether the graph of up-down paths loses the failed links, and is otherwise the same.
func keepsOrder(s *spec.Spec, before *routing.Network) func(after *routing.Network) bool {
	if before.Tier(0) >= 0 && !s.Has("root") {
		return func(after *routing.Network) bool { return keepsWaysBack(before, after) }
	}
	root, err := rootOf(s, before)
	if err != nil {
		return nil
	}
	old := depths(before, root)
	return func(after *routing.Network) bool {
		for v, depth := range depths(after, root) {
			if depth != old[v] && !after.FailedRouter(routing.Node(v)) {
				return false
			}
		}
		return keepsWaysBack(before, after)
	}
}

// keepsWaysBack reports whether no link that still works has lost its last link back.
func keepsWaysBack(before, after *routing.Network) bool {
	lost := func(l routing.Link) bool { return twoWay(before, l) && !twoWay(after, l) }
	for v := range routing.Node(after.Nodes()) {
		if len(after.In(v)) < len(before.In(v)) && slices.ContainsFunc(after.Out(v), lost) {
			return false
		}
	}
	return true
}
