package script

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/cdg/cdg/internal/shortest"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// This file has the searches of the network that would be too slow in Starlark.

// distances is net.distances(routers): the fewest hops from any of those to each router that they reach.
func (w *world) distances(c *call, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var from starlark.Value
	if err := starlark.UnpackPositionalArgs("distances", args, named, 1, &from); err != nil {
		return nil, err
	}
	var queue []routing.Node
	hops := map[routing.Node]int{}
	for item := range itemsOf(from) {
		v, ok := item.(router)
		if !ok {
			return nil, fmt.Errorf("net.distances takes a router or a list of them, and %s has type %s%s",
				brief(item), item.Type(), numberHint(item))
		}
		queue, hops[v.id()] = append(queue, v.id()), 0
	}
	found := new(starlark.Dict)
	for ; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		c.thread.Steps += uint64(len(w.net.Out(v)))
		if err := found.SetKey(w.router(v), starlark.MakeInt(hops[v])); err != nil {
			return nil, err
		}
		if hops[v] > 0 && !w.net.Forwards(v) {
			continue
		}
		for _, l := range w.net.Out(v) {
			if _, reached := hops[w.net.To(l)]; !reached {
				queue, hops[w.net.To(l)] = append(queue, w.net.To(l)), hops[v]+1
			}
		}
	}
	return found, nil
}

// place is a router and a header state.
type place struct {
	at    routing.Node
	state int
	ended bool // at is a terminal that the packet has come to, and so has no way on
}

// paths is the shortest paths that a rule allows. Whether a hop starts one is a single question.
type paths struct {
	immutable
	numbers map[place]int32
	places  []place
	first   []int // of the hops of each place, and one past the last
	hops    []starlark.Value
	edges   []shortest.Edge        // by hop
	toward  []routing.Destinations // by hop
}

func (*paths) String() string      { return "paths" }
func (*paths) Type() string        { return "table of paths" }
func (*paths) AttrNames() []string { return []string{"hops"} }

func (t *paths) Attr(name string) (starlark.Value, error) {
	if name != "hops" {
		return nil, noAttr(t, name)
	}
	return builtin(name, t.hopsOf), nil
}

// newPaths is net.shortest(allowed, states).
func (w *world) newPaths(c *call, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var allowed starlark.Callable
	var given starlark.Value = starlark.MakeInt(0)
	if err := starlark.UnpackArgs("shortest", args, named, "allowed", &allowed, "states?", &given); err != nil {
		return nil, err
	}
	if c.p != nil {
		return nil, errors.New("net.shortest searches the whole network; call it once, at the top level")
	}
	states, err := c.numbers(given, "states")
	if err == nil {
		err = c.charge(times(len(states), w.net.Nodes()))
	}
	if err != nil {
		return nil, err
	}
	t := &paths{numbers: map[place]int32{}, first: []int{0}}
	for v := range routing.Node(w.net.Nodes()) {
		for _, state := range states {
			t.number(place{at: v, state: state})
		}
	}
	at := make([][]int32, w.net.Nodes()) // the places of each router
	for i := int32(0); int(i) < len(t.places); i++ {
		from := t.places[i]
		if err := t.addHops(c, i, allowed); err != nil {
			return nil, err
		}
		t.first, at[from.at] = append(t.first, len(t.hops)), append(at[from.at], i)
	}
	t.toward, err = w.search(shortest.Graph{
		Vertices: len(t.places), Edges: t.edges,
		Arrived: func(into []int32, a routing.Address) []int32 { return append(into, at[w.routerOf()[a]]...) },
	})
	for _, set := range t.toward {
		c.heapLimit += 8 * uint64(addrset.Words(set)) // the search has a limit of its own
	}
	return t, err
}

func (t *paths) number(p place) int32 {
	if _, known := t.numbers[p]; !known {
		t.numbers[p], t.places = int32(len(t.places)), append(t.places, p)
	}
	return t.numbers[p]
}

// addHops adds the hops that are allowed at a place, but for those whose links have failed.
func (t *paths) addHops(c *call, number int32, allowed starlark.Callable) error {
	w, from := c.world, t.places[number]
	if from.ended {
		return nil
	}
	result, err := c.guardedCall(starlark.Tuple{allowed, w.router(from.at), starlark.MakeInt(from.state)}, nil)
	if err != nil {
		return err
	}
	for item := range itemsOf(result) {
		h, isHop := item.(*hop)
		if isPlace(item) {
			h = &hop{to: item}
		} else if !isHop {
			return fmt.Errorf("%s returned %s, which is not a direction, a router or a hop(...)%s",
				allowed.Name(), brief(item), numberHint(item))
		}
		links, err := c.linksOf(nil, from.at, h)
		if err != nil {
			return err
		}
		works := slices.ContainsFunc(links, func(l routing.Link) bool { return !w.net.Failed(l) })
		if noVC := h.vcs != nil && len(h.vcs) == 0; noVC || !works {
			continue
		}
		to := w.net.To(links[0])
		next := t.number(place{to, h.stateAfter(from.state), !w.net.Forwards(to)})
		t.hops, t.edges = append(t.hops, item), append(t.edges, shortest.Edge{From: number, To: next})
	}
	return c.withinLimits()
}

// hopsOf is paths.hops(p).
func (t *paths) hopsOf(c *call, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	if len(args) != 1 || len(named) > 0 || !is[packet](args[0]) {
		return nil, errors.New("hops takes the packet, as in hops(p)")
	}
	state := c.p.State()
	number, known := t.numbers[place{at: c.p.At(), state: state}]
	if _, ended := t.numbers[place{c.p.At(), state, true}]; !known && ended {
		return starlark.NewList(nil), nil
	}
	if !known {
		return nil, fmt.Errorf("net.shortest did not come to this router in state %d; add that to its states", state)
	}
	var hops []starlark.Value
	for i := t.first[number]; i < t.first[number+1]; i++ {
		if c.p.DestIn(t.toward[i]) {
			hops = append(hops, t.hops[i])
		}
	}
	return starlark.NewList(hops), nil
}
