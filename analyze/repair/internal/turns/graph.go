package turns

import (
	"slices"

	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/internal/digraph"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
)

// turnID numbers the turns of a network, by incoming and then outgoing link.
type turnID int32

const noTurn turnID = -1

// turnSet says of each turn whether it is a member.
type turnSet []bool

func (s turnSet) members() []turnID { return slice.Where(len(s), func(t turnID) bool { return s[t] }) }

type arc struct {
	from, to int32
	turn     turnID
}

// graph is a dependency graph, on channels or on links, each of whose arcs makes a turn.
type graph struct {
	out    [][]arc // ascending by head
	byTurn [][]arc
	arcs   int
	// For cycleAt: the arc by which each vertex was reached, in the search with that number.
	came     []arc
	seenIn   []int
	searches int
	queue    []int32
}

func newGraph(vertices, turns int) *graph {
	return &graph{out: make([][]arc, vertices), byTurn: make([][]arc, turns)}
}

func (g *graph) add(a arc) {
	g.out[a.from] = append(g.out[a.from], a)
	g.byTurn[a.turn] = append(g.byTurn[a.turn], a)
	g.arcs++
}

func (g *graph) has(t turnID) bool { return len(g.byTurn[t]) > 0 }

func (g *graph) without(barred turnSet) [][]int32 {
	next := make([][]int32, len(g.out))
	store := make([]int32, 0, g.arcs)
	for v, arcs := range g.out {
		start := len(store)
		for _, a := range arcs {
			if !barred[a.turn] {
				store = append(store, a.to)
			}
		}
		next[v] = slices.Clip(store[start:])
	}
	return next
}

// cycle gives the arcs of a short cycle that makes no barred turn, or nil.
func (g *graph) cycle(barred turnSet) []arc {
	_, cyclic := digraph.New(g.without(barred)).Components()
	if len(cyclic) == 0 {
		return nil
	}
	cycle, _ := g.cycleAt(cyclic[0][0], barred, len(g.out))
	return cycle
}

// cycleAt gives a shortest cycle through root, if one has at most limit arcs, and the work done.
func (g *graph) cycleAt(root int32, barred turnSet, limit int) (cycle []arc, work int) {
	if g.came == nil {
		g.came, g.seenIn = make([]arc, len(g.out)), make([]int, len(g.out))
	}
	g.searches++
	g.queue = append(g.queue[:0], root)
	for done := 0; done < len(g.queue) && limit > 0; limit-- {
		level := g.queue[done:]
		done = len(g.queue)
		for _, v := range level {
			work++
			for _, a := range g.out[v] {
				if limit == 1 && a.to != root {
					continue
				}
				work++
				if g.seenIn[a.to] == g.searches || barred[a.turn] {
					continue
				}
				g.came[a.to], g.seenIn[a.to], g.queue = a, g.searches, append(g.queue, a.to)
				if a.to == root {
					for cycle = []arc{a}; a.from != root; cycle = append(cycle, a) {
						a = g.came[a.from]
					}
					slices.Reverse(cycle)
					return cycle, work
				}
			}
		}
	}
	return nil, work
}

// giveBack permits each barred turn, in the given order, unless it closes a cycle
// or the work runs out. The turns permitted at the start must close none. The
// result holds only turns of g.
func (g *graph) giveBack(barred turnSet, order []turnID) turnSet {
	const budget = 60 << 20
	permitted := g.without(barred)
	backwards, _ := digraph.New(permitted).Components()
	place := make([]int32, len(backwards))
	for i, v := range backwards {
		place[v] = int32(len(place) - 1 - i)
	}
	acyclic := fix.NewOrder(place)
	edge := func(a arc) fix.Edge { return fix.Edge{From: routing.Channel(a.from), To: routing.Channel(a.to)} }
	for from, heads := range permitted {
		for _, to := range heads {
			acyclic.Add(edge(arc{from: int32(from), to: to}), 0)
		}
	}
	left := make(turnSet, len(barred))
	for _, t := range order {
		for i, a := range g.byTurn[t] {
			if barred[t] && (acyclic.Work() > budget || !acyclic.Add(edge(a), budget)) {
				for _, a := range slices.Backward(g.byTurn[t][:i]) {
					acyclic.Undo(edge(a))
				}
				left[t] = true
				break
			}
		}
	}
	return left
}
