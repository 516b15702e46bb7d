package algorithm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

// maxHamiltonian bounds the routers, since each has a set of destinations.
const maxHamiltonian = 1 << 14

func hamiltonians() []builtin {
	return []builtin{{spec.Doc{
		Name:    "hamiltonian",
		Summary: "on a two-way grid, only up or only down a snake through all routers",
	}, hamiltonian}}
}

func hamiltonian(_ context.Context, r request) (plan, error) {
	if g := r.net.Grid(); g == nil || g.Kind == routing.OneWayTorus {
		return plan{}, r.misfit("a grid with links both ways", "up-down or in-out")
	}
	if r.net.Nodes() > maxHamiltonian {
		return plan{}, fmt.Errorf("it takes at most %d routers, not %d", maxHamiltonian, r.net.Nodes())
	}
	order, err := NewHamiltonianOrder(r.net)
	if err != nil {
		return plan{}, err
	}
	calc, from := r.net.Space().Calc(), make([]routing.Destinations, r.net.Nodes()+1)
	for rank, v := range slices.Backward(order.Path) {
		from[rank] = calc.Or(from[rank+1], r.net.OwnedBy(r.net.EndpointsAt(v)...))
	}
	return plan{route: func(p *routing.Packet) {
		if l := order.Next(p.At(), func(rank int) bool { return p.DestIn(from[rank]) }); l == routing.NoLink {
			p.Deliver()
		} else {
			onAnyVC(p, l)
		}
	}}, nil
}

// HamiltonianOrder numbers the routers of a grid along a path that visits each
// once: a snake on a mesh, which on a hypercube is the reflected Gray code.
//
// A route that only climbs this order, or only descends it, takes its links in the order
// of the routers that they leave, so no set of such routes closes a cycle (Lin and Ni).
type HamiltonianOrder struct {
	net  *routing.Network
	Rank []int            // by router
	Path []routing.Node   // by rank
	out  [][]routing.Link // by router: its cables, by the rank that they lead to
}

// NewHamiltonianOrder orders the routers of net. It fails unless each is joined both ways to the next.
func NewHamiltonianOrder(net *routing.Network) (*HamiltonianOrder, error) {
	g := net.Grid()
	if g == nil {
		return nil, errors.New("a Hamiltonian order needs a grid, such as a mesh or a hypercube")
	}
	o := &HamiltonianOrder{net, make([]int, net.Nodes()), make([]routing.Node, net.Nodes()), nil}
	for v := range routing.Node(net.Nodes()) {
		rank := 0
		for dim, side := range slices.Backward(g.Sides) {
			c := net.Coord(v, dim)
			if rank%2 == 1 { // every other line runs backwards
				c = side - 1 - c
			}
			rank = rank*side + c
		}
		o.Rank[v], o.Path[rank] = rank, v
	}
	for i, b := range o.Path[1:] {
		if a := o.Path[i]; net.Between(a, b) == routing.NoLink || net.Between(b, a) == routing.NoLink {
			return nil, fmt.Errorf("the Hamiltonian order needs a link each way between %s and %s",
				net.NodeName(a), net.NodeName(b))
		}
	}
	o.out = slice.Make(net.Nodes(), func(v routing.Node) []routing.Link {
		cables := slices.DeleteFunc(slices.Clone(net.Out(v)), net.Inner)
		slices.SortFunc(cables, func(a, b routing.Link) int { return o.rankAfter(a) - o.rankAfter(b) })
		return cables
	})
	return o, nil
}

func (o *HamiltonianOrder) rankAfter(l routing.Link) int { return o.Rank[o.net.To(l)] }

// Next is the link from v that goes farthest along the order without passing a
// target, or NoLink if that is at v. reaches tells whether the target's rank is at least the given one.
func (o *HamiltonianOrder) Next(v routing.Node, reaches func(rank int) bool) routing.Link {
	up := reaches(o.Rank[v] + 1)
	if !up && reaches(o.Rank[v]) {
		return routing.NoLink
	}
	out := o.out[v]
	firstAbove := sort.Search(len(out), func(i int) bool { return o.rankAfter(out[i]) > o.Rank[v] })
	below, above := out[:firstAbove], out[firstAbove:]
	if up {
		past := sort.Search(len(above), func(i int) bool { return !reaches(o.rankAfter(above[i])) })
		if past == 0 {
			return routing.NoLink
		}
		return above[past-1]
	}
	first := sort.Search(len(below), func(i int) bool { return !reaches(o.rankAfter(below[i]) + 1) })
	if first == len(below) {
		return routing.NoLink
	}
	return below[first]
}
