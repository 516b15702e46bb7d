package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/cdg/cdg/internal/shortest"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// immutable gives a type the methods of a value that never changes and is no key.
type immutable struct{}

func (immutable) Freeze()               {}
func (immutable) Truth() starlark.Bool  { return true }
func (immutable) Hash() (uint32, error) { return 0, errors.New("this value cannot be a key") }

func noAttr(v starlark.HasAttrs, name string) error {
	return fmt.Errorf("a %s has no .%s (%s)", v.Type(), name, text.Hint(name, v.AttrNames()))
}

func tupleOf[T any](items []T, value func(T) starlark.Value) starlark.Tuple {
	return slice.Map(items, value)
}

// world is the network, which a script knows as net.
type world struct {
	immutable
	net      *routing.Network
	sides    []int // nil off a grid
	nodes    func() starlark.Tuple
	routerOf func() []routing.Node                  // by address
	nearer   func() ([]routing.Destinations, error) // by link, the addresses that it leads towards
	search   func(shortest.Graph) ([]routing.Destinations, error)
}

func newWorld(ctx context.Context, n *routing.Network) *world {
	w := &world{net: n}
	if g := n.Grid(); g != nil {
		w.sides = g.Sides
	}
	w.nodes = sync.OnceValue(func() starlark.Tuple {
		return slice.Make(n.Nodes(), func(v routing.Node) starlark.Value { return router{world: w, node: v} })
	})
	w.routerOf = sync.OnceValue(func() []routing.Node {
		return slice.Make(n.Addresses(), func(a routing.Address) routing.Node { return n.Router(n.Owner(a)) })
	})
	w.nearer = sync.OnceValues(func() ([]routing.Destinations, error) { return shortest.Nearer(ctx, n) })
	w.search = func(g shortest.Graph) ([]routing.Destinations, error) { return shortest.Shortest(ctx, n.Space(), g) }
	return w
}

func (w *world) predeclared() starlark.StringDict {
	names := hooks()
	names["net"], names["DELIVER"] = w, delivery{}
	names["E"], names["W"] = direction{dim: 0, sign: 1}, direction{dim: 0, sign: -1}
	names["N"], names["S"] = direction{dim: 1, sign: 1}, direction{dim: 1, sign: -1}
	for name, f := range map[string]function{"hop": newHop, "step": newDirection, "deliver": newDelivery} {
		names[name] = builtin(name, f)
	}
	return names
}

func (w *world) router(v routing.Node) starlark.Value { return w.nodes()[v] }

func (w *world) byDim(value func(dim int) starlark.Value) starlark.Tuple {
	return slice.Make(len(w.sides), value)
}

func (w *world) needGrid(what string) error {
	if w.sides == nil {
		return fmt.Errorf("%s needs a ring, mesh, torus, hypercube or hyperx; "+
			"on this network use names, .neighbours and p.closer", what)
	}
	return nil
}

func (w *world) needDim(what string, dim int) error {
	if w.sides != nil && (dim < 0 || dim >= len(w.sides)) {
		return fmt.Errorf("%s needs dimension %d, and those of this grid are 0 to %d", what, dim, len(w.sides)-1)
	}
	return w.needGrid(what)
}

func (w *world) String() string { return w.net.Name() }
func (*world) Type() string     { return "network" }
func (*world) AttrNames() []string {
	return strings.Fields("dims distances kind latency name node nodes region shortest sides weight wraps")
}

func (w *world) Attr(name string) (starlark.Value, error) {
	switch name {
	case "name":
		return starlark.String(w.net.Name()), nil
	case "nodes":
		return w.nodes(), nil
	case "node":
		return builtin(name, w.findNode), nil
	case "region":
		return builtin(name, w.newRegion), nil
	case "distances":
		return builtin(name, w.distances), nil
	case "shortest":
		return builtin(name, w.newPaths), nil
	case "weight", "latency":
		return builtin(name, w.measure(name)), nil
	case "dims":
		return starlark.MakeInt(len(w.sides)), w.needGrid("net.dims")
	case "sides":
		side := func(dim int) starlark.Value { return starlark.MakeInt(w.sides[dim]) }
		return w.byDim(side), w.needGrid("net.sides")
	case "wraps":
		wraps := func(dim int) starlark.Value { return starlark.Bool(w.net.Grid().Wraps(dim)) }
		return w.byDim(wraps), w.needGrid("net.wraps")
	case "kind":
		if w.sides == nil {
			return starlark.String("graph"), nil
		}
		kinds := [...]starlark.String{
			routing.Mesh: "mesh", routing.Torus: "torus", routing.OneWayTorus: "one-way", routing.HyperX: "hyperx",
		}
		return kinds[w.net.Grid().Kind], nil
	}
	return nil, noAttr(w, name)
}

// measure is net.weight(a, b) or net.latency(a, b): the least among the working links from a to b.
func (w *world) measure(name string) function {
	return func(_ *call, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		var from, to router
		if err := starlark.UnpackPositionalArgs(name, args, named, 2, &from, &to); err != nil {
			return nil, err
		}
		var all []int
		for _, l := range w.net.Out(from.id()) {
			if wire := w.net.Wire(l); wire.To == to.id() {
				all = append(all, cmp.Or(map[string]int{"weight": wire.Weight, "latency": wire.Latency}[name], 1))
			}
		}
		switch {
		case all == nil:
			return nil, fmt.Errorf("there is no working link from %s to %s", from, to)
		case slices.Contains(all, routing.Unusable):
			return nil, fmt.Errorf("the %s of the link from %s to %s is not a whole number from 1", name, from, to)
		}
		return starlark.MakeInt(slices.Min(all)), nil
	}
}

// findNode is net.node(name) or net.node(x, y, ...).
func (w *world) findNode(_ *call, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	if len(args) == 1 && len(named) == 0 {
		if name, ok := args[0].(starlark.String); ok {
			v, err := w.net.FindNode(string(name))
			return w.router(max(v, 0)), err
		}
	}
	if len(named) > 0 || w.sides == nil || len(args) != len(w.sides) {
		return nil, errors.New("net.node takes a name, or on a grid one coordinate for each dimension; " +
			"for an index, write net.nodes[i]")
	}
	v := 0
	for dim, arg := range slices.Backward(args) {
		c, ok := smallInt(arg)
		if !ok || c < 0 || c >= w.sides[dim] {
			return nil, fmt.Errorf("there is no router at %s: dimension %d runs from 0 to %d",
				brief(args), dim, w.sides[dim]-1)
		}
		v = v*w.sides[dim] + c
	}
	return w.router(routing.Node(v)), nil
}

// region is a set of routers. Whether the destination is in it is a single question.
type region struct {
	immutable
	routers   []routing.Node // ascending
	addresses routing.Destinations
}

func (*region) String() string { return "region" }
func (*region) Type() string   { return "region" }

func (w *world) newRegion(_ *call, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var members starlark.Iterable
	if err := starlark.UnpackPositionalArgs("region", args, named, 1, &members); err != nil {
		return nil, err
	}
	r := &region{}
	var endpoints []routing.Endpoint
	for member := range starlark.Elements(members) {
		v, ok := member.(router)
		if !ok {
			return nil, fmt.Errorf("a region is made of routers, and %s has type %s", brief(member), member.Type())
		}
		r.routers = append(r.routers, v.id())
	}
	r.routers = slices.Compact(slices.Sorted(slices.Values(r.routers)))
	for _, v := range r.routers {
		endpoints = append(endpoints, w.net.EndpointsAt(v)...)
	}
	slices.Sort(endpoints)
	r.addresses = w.net.OwnedBy(endpoints...)
	return r, nil
}

// Binary answers "router in region".
func (r *region) Binary(op syntax.Token, y starlark.Value, side starlark.Side) (starlark.Value, error) {
	v, ok := y.(router)
	switch {
	case !ok || op != syntax.IN || side != starlark.Right:
		return nil, nil
	case v.of != nil:
		return starlark.Bool(v.of.p.DestIn(r.addresses)), nil
	}
	_, found := slices.BinarySearch(r.routers, v.node)
	return starlark.Bool(found), nil
}
