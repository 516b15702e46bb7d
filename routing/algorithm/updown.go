package algorithm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/shortest"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

func upDowns() []builtin {
	return []builtin{{spec.Doc{
		Name: "up-down", Aliases: []string{"updown"}, Example: "up-down:root=0",
		Summary: "the shortest paths that never go up after down, on any network of two-way links",
		Options: []spec.Option{{Name: "root", Values: "ROUTER",
			Summary: "one top router (default: the tiers of a tree, from its cables if need be, " +
				"or else the first router)"}},
	}, upDown}}
}

// The phases of an up-down path.
const (
	climbing = iota
	descended
)

// vertex stands for a router in a phase.
func vertex(v routing.Node, phase uint8) int32 { return 2*int32(v) + int32(phase) }

// shortestInPhases gives for each edge between such vertices the addresses for which it starts a shortest path.
func shortestInPhases(ctx context.Context, n *routing.Network, edges []shortest.Edge) ([]routing.Destinations, error) {
	arrived := func(into []int32, a routing.Address) []int32 {
		v := n.Router(n.Owner(a))
		return append(into, vertex(v, climbing), vertex(v, descended))
	}
	return shortest.Shortest(ctx, n.Space(), shortest.Graph{Vertices: 2 * n.Nodes(), Edges: edges, Arrived: arrived})
}

// legalPaths is up*/down* routing (Schroeder and others). Routers are in a strict
// order, so a cycle of links must somewhere go up after down, and no packet does.
type legalPaths struct {
	phaseAfter []uint8                   // by link
	sets       [2][]routing.Destinations // by phase and link
}

func upDown(ctx context.Context, r request) (plan, error) {
	if err := shortest.Fits(r.net.Links(), r.net.Addresses()); err != nil {
		return plan{}, err // before the tiers, which take longer
	}
	var tiers []int
	if r.net.Tier(0) >= 0 {
		tiers = slice.Map(slice.Range[routing.Node](r.net.Nodes()), r.net.Tier)
	} else if !r.Has("root") {
		tiers = shortest.Tiers(ctx, r.net)
	}
	depth := slice.Map(tiers, func(tier int) int { return -tier })
	if tiers == nil || r.Has("root") {
		root, err := rootOf(r.Spec, r.net)
		if err != nil {
			return plan{}, err
		}
		depth = depths(r.net, root)
	}
	legal, err := newLegalPaths(ctx, r.net, depth)
	return plan{tiers: tiers, route: func(p *routing.Packet) {
		if l := anyLink(p); leads(p, legal.sets[p.State()], l) {
			p.GoAs(l, routing.AnyVC, int(legal.phaseAfter[l]))
		}
	}}, err
}

// rootOf is the router that s names, or else the first.
func rootOf(s *spec.Spec, n *routing.Network) (routing.Node, error) {
	if !s.Has("root") {
		return 0, nil
	}
	root, err := n.FindNode(s.Text("root"))
	if err != nil {
		return root, fmt.Errorf("root: %w", err)
	}
	return root, nil
}

// depths gives each router's distance from root. A part that root cannot reach is measured from its first router.
func depths(n *routing.Network, root routing.Node) []int {
	depth := slices.Repeat([]int{-1}, n.Nodes())
	spread := func(top routing.Node) {
		depth[top] = 0
		for queue := []routing.Node{top}; len(queue) > 0; queue = queue[1:] {
			for _, l := range n.Out(queue[0]) {
				if to := n.To(l); depth[to] < 0 && twoWay(n, l) && n.Forwards(to) {
					depth[to], queue = depth[queue[0]]+1, append(queue, to)
				}
			}
		}
	}
	if n.Forwards(root) {
		spread(root)
	}
	for v := range depth {
		if depth[v] < 0 && n.Forwards(routing.Node(v)) {
			spread(routing.Node(v))
		}
	}
	return depth
}

// twoWay reports whether failures have spared l and a link back. Up-down paths leave a cable alone
// that works one way only.
func twoWay(n *routing.Network, l routing.Link) bool {
	return !n.HasFailures() || !n.Failed(l) && !n.Failed(n.Between(n.To(l), n.From(l)))
}

func needTwoWay(n *routing.Network) error {
	enters := slices.Repeat([]routing.Node{routing.NoNode}, n.Nodes())
	for v := range routing.Node(n.Nodes()) {
		for _, l := range n.In(v) {
			enters[n.From(l)] = v
		}
		for _, l := range n.Out(v) {
			if enters[n.To(l)] != v && n.Between(n.To(l), v) == routing.NoLink {
				return fmt.Errorf("up-down paths need two-way links, and %s has no link back; add one, or try minimal",
					n.LinkName(l))
			}
		}
	}
	return nil
}

// newLegalPaths takes a link to go up if it leads to less depth, or at equal depth to a lower number.
func newLegalPaths(ctx context.Context, n *routing.Network, depth []int) (*legalPaths, error) {
	if err := needTwoWay(n); err != nil {
		return nil, err
	}
	legal := &legalPaths{phaseAfter: make([]uint8, n.Links())}
	// The first edges are the links, taken while climbing; then come the links down, taken later.
	edges := make([]shortest.Edge, n.Links())
	var down []routing.Link
	for l := range routing.Link(n.Links()) {
		if !twoWay(n, l) {
			continue // its edge stays a loop, which is on no shortest path
		}
		from, to := n.From(l), n.To(l)
		if cmp.Or(lowest(n, to)-lowest(n, from), depth[to]-depth[from], int(to-from)) > 0 {
			legal.phaseAfter[l], down = descended, append(down, l)
			edges = append(edges, shortest.Edge{From: vertex(from, descended), To: vertex(to, descended)})
		}
		edges[l] = shortest.Edge{From: vertex(from, climbing), To: vertex(to, legal.phaseAfter[l])}
	}
	sets, err := shortestInPhases(ctx, n, edges)
	if err != nil {
		return nil, err
	}
	legal.sets[climbing], legal.sets[descended] = sets[:n.Links()], make([]routing.Destinations, n.Links())
	for i, l := range down {
		legal.sets[descended][l] = sets[n.Links()+i]
	}
	return legal, nil
}

// lowest is 1 for a terminal, which lies below every switch so that no path goes through it.
func lowest(n *routing.Network, v routing.Node) int {
	if n.Forwards(v) {
		return 0
	}
	return 1
}
