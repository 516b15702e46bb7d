// Package cdg builds the channel dependency graph of a design: a vertex for each
// channel, and an edge from a to b if some packet that can reach a may be offered
// b next. It finds the graph's cyclic components and cycles, and a flow behind
// any edge. A cycle is not yet a deadlock: package analyze decides that.
package cdg

import (
	"context"
	"slices"
	"sync"

	"github.com/cdg/cdg/internal/digraph"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// Graph is a channel dependency graph. It is immutable, and a gonum
// graph.Directed whose node IDs are the channel numbers. Do not change a slice that it returns.
type Graph struct {
	// States is every state that a packet can reach.
	States *States

	forward    *digraph.Graph[routing.Channel]
	backward   func() *digraph.Graph[routing.Channel]
	order      []routing.Channel
	components [][]routing.Channel
}

// Build explores d, on all cores, and returns its dependency graph. An error
// means that d is not a valid design, is too large, or that ctx has ended.
func Build(ctx context.Context, d *routing.Design) (*Graph, error) {
	states, err := exploreSummary(ctx, d)
	if err != nil {
		return nil, err
	}
	if err := spotCheck(ctx, states); err != nil {
		return nil, err
	}
	forward, err := states.Dependencies(ctx)
	if err != nil {
		return nil, err
	}
	g := &Graph{States: states, forward: forward, backward: sync.OnceValue(forward.Reverse)}
	g.order, g.components = forward.Components()
	return g, nil
}

// Dependencies is the number of edges.
func (g *Graph) Dependencies() int { return g.forward.Edges() }

// Next lists, in ascending order, the channels that c depends on.
func (g *Graph) Next(c routing.Channel) []routing.Channel { return g.forward.Out(c) }

// Previous lists, in ascending order, the channels that depend on c.
func (g *Graph) Previous(c routing.Channel) []routing.Channel { return g.backward().Out(c) }

// Order lists all channels so that each comes after those it depends on, except within a cyclic component.
func (g *Graph) Order() []routing.Channel { return g.order }

// Components lists the strongly connected components that have a cycle.
func (g *Graph) Components() [][]routing.Channel { return g.components }

// ShortestCycles gives a shortest cycle of each cyclic component, shortest first.
func (g *Graph) ShortestCycles(ctx context.Context) ([][]routing.Channel, error) {
	return g.cycles(ctx, 1)
}

// Cycles gives the n shortest simple cycles, or all if there are fewer, shortest first.
func (g *Graph) Cycles(ctx context.Context, n int) ([][]routing.Channel, error) {
	cycles, err := g.cycles(ctx, n)
	return cycles[:max(0, min(n, len(cycles)))], err
}

func (g *Graph) cycles(ctx context.Context, perComponent int) ([][]routing.Channel, error) {
	found := make([][][]routing.Channel, len(g.components))
	err := work.For(ctx, len(found), func(_, i int) (err error) {
		found[i], err = g.forward.ShortestCycles(ctx, g.components[i], perComponent)
		return err
	})
	cycles := slices.Concat(found...)
	slices.SortStableFunc(cycles, func(a, b []routing.Channel) int { return len(a) - len(b) })
	return cycles, err
}

// Flow gives the packet behind the edge from one channel to another, as it is
// when it holds the first and is offered the second. It reports false if there is no such edge.
func (g *Graph) Flow(from, to routing.Channel) (routing.Position, bool) {
	if !g.HasEdgeFromTo(int64(from), int64(to)) {
		return routing.Position{}, false
	}
	trip := g.States.NewTracer().Across(from, to)
	if trip == nil {
		return routing.Position{}, false
	}
	return trip[len(trip)-1], true
}
