package cdg

import (
	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"

	"github.com/cdg/cdg/routing"
)

var _ graph.Directed = (*Graph)(nil)

type node routing.Channel

func (n node) ID() int64 { return int64(n) }

type edge struct{ from, to node }

func (e edge) From() graph.Node         { return e.from }
func (e edge) To() graph.Node           { return e.to }
func (e edge) ReversedEdge() graph.Edge { return edge{e.to, e.from} }

func (g *Graph) has(id int64) bool { return id >= 0 && id < int64(g.forward.Len()) }

func (g *Graph) neighbours(id int64, list func(routing.Channel) []routing.Channel) graph.Nodes {
	if !g.has(id) || len(list(routing.Channel(id))) == 0 {
		return graph.Empty
	}
	var nodes []graph.Node
	for _, c := range list(routing.Channel(id)) {
		nodes = append(nodes, node(c))
	}
	return iterator.NewOrderedNodes(nodes)
}

// Node is the channel with the given number, or nil.
func (g *Graph) Node(id int64) graph.Node {
	if !g.has(id) {
		return nil
	}
	return node(id)
}

// Nodes iterates over all channels.
func (g *Graph) Nodes() graph.Nodes {
	return iterator.NewImplicitNodes(0, g.forward.Len(), func(id int) graph.Node { return node(id) })
}

// From iterates over the channels that the given one depends on.
func (g *Graph) From(id int64) graph.Nodes { return g.neighbours(id, g.Next) }

// To iterates over the channels that depend on the given one.
func (g *Graph) To(id int64) graph.Nodes { return g.neighbours(id, g.Previous) }

// HasEdgeFromTo reports whether channel u depends on channel v.
func (g *Graph) HasEdgeFromTo(u, v int64) bool {
	return g.has(u) && g.has(v) && g.forward.Has(routing.Channel(u), routing.Channel(v))
}

// HasEdgeBetween reports whether either channel depends on the other.
func (g *Graph) HasEdgeBetween(u, v int64) bool {
	return g.HasEdgeFromTo(u, v) || g.HasEdgeFromTo(v, u)
}

// Edge is the dependency of u on v, or nil.
func (g *Graph) Edge(u, v int64) graph.Edge {
	if !g.HasEdgeFromTo(u, v) {
		return nil
	}
	return edge{node(u), node(v)}
}
