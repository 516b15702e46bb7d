// Package digraph is directed graphs on flat arrays, with the few algorithms
// that the hot path needs. None recurses on the size of the graph, and all give
// the same answer on every run.
package digraph

import (
	"slices"
)

// Graph has the vertices 0 to Len-1. It is immutable.
type Graph[V ~int32] struct {
	first []int
	heads []V
}

// New builds a graph from each vertex's successors, which must ascend.
func New[V ~int32](successors [][]V) *Graph[V] {
	g := &Graph[V]{first: make([]int, len(successors)+1)}
	for v, list := range successors {
		g.first[v+1] = g.first[v] + len(list)
	}
	g.heads = make([]V, 0, g.first[len(successors)])
	for _, list := range successors {
		g.heads = append(g.heads, list...)
	}
	return g
}

// FromDegrees is New for successors that lie in one list, which the graph keeps.
func FromDegrees[V ~int32](degrees []int32, successors []V) *Graph[V] {
	g := &Graph[V]{first: make([]int, len(degrees)+1), heads: successors}
	for v, degree := range degrees {
		g.first[v+1] = g.first[v] + int(degree)
	}
	return g
}

// Len is the number of vertices.
func (g *Graph[V]) Len() int { return len(g.first) - 1 }

// Edges is the number of edges.
func (g *Graph[V]) Edges() int { return len(g.heads) }

// Out lists the successors of v in ascending order.
func (g *Graph[V]) Out(v V) []V { return g.heads[g.first[v]:g.first[v+1]:g.first[v+1]] }

// Has reports whether there is an edge from u to v.
func (g *Graph[V]) Has(u, v V) bool {
	_, found := slices.BinarySearch(g.Out(u), v)
	return found
}

// Reverse is the graph with every edge turned round.
func (g *Graph[V]) Reverse() *Graph[V] {
	r := &Graph[V]{first: make([]int, len(g.first)), heads: make([]V, len(g.heads))}
	for _, v := range g.heads {
		r.first[v+1]++
	}
	for v := range g.Len() {
		r.first[v+1] += r.first[v]
	}
	next := slices.Clone(r.first)
	for u := range g.Len() {
		for _, v := range g.Out(V(u)) {
			r.heads[next[v]] = V(u)
			next[v]++
		}
	}
	return r
}

// Induced is the graph on the given vertices, which must ascend, renumbered from 0.
func (g *Graph[V]) Induced(vertices []V) *Graph[V] {
	sub := &Graph[V]{first: make([]int, 1, len(vertices)+1)}
	for _, u := range vertices {
		for _, v := range g.Out(u) {
			if i, found := slices.BinarySearch(vertices, v); found {
				sub.heads = append(sub.heads, V(i))
			}
		}
		sub.first = append(sub.first, len(sub.heads))
	}
	return sub
}

// Components finds the strongly connected components, by Tarjan's algorithm.
// In order, every edge between components leads to an earlier vertex. cyclic
// lists the components that have a cycle, each ascending, by their lowest vertex.
func (g *Graph[V]) Components() (order []V, cyclic [][]V) {
	const done = 1<<31 - 1
	type call struct {
		v     V
		index int32
		edge  int
	}
	var (
		low   = make([]int32, g.Len()) // 0 until visited
		open  []V
		calls []call
		count int32
	)
	order = make([]V, 0, g.Len())
	visit := func(v V) {
		count++
		low[v] = count
		open, calls = append(open, v), append(calls, call{v, count, g.first[v]})
	}
	for root := range g.Len() {
		if low[root] == 0 {
			visit(V(root))
		}
		for len(calls) > 0 {
			c := &calls[len(calls)-1]
			if c.edge < g.first[c.v+1] {
				// The edge is looked at again on return, to take the successor's low link.
				if next := g.heads[c.edge]; low[next] == 0 {
					visit(next)
				} else {
					low[c.v] = min(low[c.v], low[next])
					c.edge++
				}
				continue
			}
			if low[c.v] == c.index {
				start := len(open) - 1
				for open[start] != c.v {
					start--
				}
				members := open[start:]
				for _, v := range members {
					low[v] = done
				}
				if len(members) > 1 || g.Has(c.v, c.v) {
					cyclic = append(cyclic, slices.Sorted(slices.Values(members)))
				}
				order, open = append(order, members...), open[:start]
			}
			calls = calls[:len(calls)-1]
		}
	}
	slices.SortFunc(cyclic, func(a, b []V) int { return int(a[0] - b[0]) })
	return order, cyclic
}

// Acyclic reports whether g has no cycle.
func (g *Graph[V]) Acyclic() bool {
	_, cyclic := g.Components()
	return len(cyclic) == 0
}
