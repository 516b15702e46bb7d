package script

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"go.starlark.net/starlark"

	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// direction is a step up or down one dimension of a grid.
type direction struct {
	immutable
	dim, sign int
}

func (direction) Type() string            { return "direction" }
func (d direction) Hash() (uint32, error) { return uint32(3*d.dim + d.sign + 1), nil }
func (direction) AttrNames() []string     { return []string{"dim", "sign"} }

func (d direction) String() string {
	if d.dim < 2 {
		return string("WESN"[2*d.dim+(d.sign+1)/2])
	}
	return fmt.Sprintf("step(%d, %d)", d.dim, d.sign)
}

func (d direction) Attr(name string) (starlark.Value, error) {
	switch name {
	case "dim":
		return starlark.MakeInt(d.dim), nil
	case "sign":
		return starlark.MakeInt(d.sign), nil
	}
	return nil, noAttr(d, name)
}

func newDirection(c *call, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var d direction
	if err := starlark.UnpackArgs("step", args, named, "dim", &d.dim, "sign", &d.sign); err != nil {
		return nil, err
	}
	if d.sign != 1 && d.sign != -1 {
		return nil, fmt.Errorf("the sign of a step is 1 or -1, not %d", d.sign)
	}
	return d, c.world.needDim("step", d.dim)
}

// delivery leaves the network, for the named endpoint or else the destination's owner.
type delivery struct {
	immutable
	endpoint string
}

func (delivery) String() string { return "DELIVER" }
func (delivery) Type() string   { return "delivery" }

func newDelivery(_ *call, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var d delivery
	err := starlark.UnpackArgs("deliver", args, named, "endpoint?", &d.endpoint)
	return d, err
}

// hop is a direction, a router or a router's name, with what else was said of it.
type hop struct {
	immutable
	to       starlark.Value
	vcs      []int // nil for any
	state    int
	setState bool
	port     string
}

func (h *hop) String() string { return "hop(" + h.to.String() + ")" }
func (*hop) Type() string     { return "hop" }

func (h *hop) stateAfter(before int) int {
	if h.setState {
		return h.state
	}
	return before
}

// itemsOf yields the items of a list, or else the value itself.
func itemsOf(v starlark.Value) iter.Seq[starlark.Value] {
	if items, ok := v.(starlark.Iterable); ok {
		return starlark.Elements(items)
	}
	return starlark.Tuple{v}.Elements()
}

func isPlace(v starlark.Value) bool {
	return is[direction](v) || is[router](v) || is[starlark.String](v)
}

func newHop(c *call, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	var vc, state, port starlark.Value
	h := &hop{}
	err := starlark.UnpackArgs("hop", args, named, "to", &h.to, "vc??", &vc, "state??", &state, "port??", &port)
	if err != nil {
		return nil, err
	}
	if !isPlace(h.to) {
		return nil, fmt.Errorf("a hop goes to a direction, a router or a router's name, not to %s%s",
			brief(h.to), numberHint(h.to))
	}
	if vc != nil {
		if h.vcs, err = c.numbers(vc, "vc"); err != nil {
			return nil, err
		}
	}
	if state != nil {
		if h.state, h.setState = smallInt(state); !h.setState {
			return nil, fmt.Errorf("state is %s; make it a whole number of 32 bits", brief(state))
		}
	}
	switch port := port.(type) {
	case nil:
	case starlark.String:
		h.port = string(port)
	case starlark.Int:
		h.port = port.String()
	default:
		return nil, fmt.Errorf("port is %s; make it a name or a number", brief(port))
	}
	return h, nil
}

func numberHint(v starlark.Value) string {
	if is[starlark.Int](v) {
		return " (for the router with that index, write net.nodes[i])"
	}
	return ""
}

// numbers reads one integer, or a list of them. The result is not nil.
func (c *call) numbers(v starlark.Value, what string) ([]int, error) {
	items, ok := v.(starlark.Iterable)
	if !ok {
		items = starlark.Tuple{v}
	}
	if err := c.charge(length(items)); err != nil {
		return nil, err
	}
	list := make([]int, 0, length(items))
	for item := range starlark.Elements(items) {
		n, ok := smallInt(item)
		if !ok {
			return nil, fmt.Errorf("%s is %s; make it a whole number of 32 bits, or a list of them", what, brief(v))
		}
		list = append(list, n)
	}
	return list, nil
}

// begin takes the result of start.
func (c *call) begin(result starlark.Value) error {
	states, err := c.numbers(result, "the result of start")
	for _, state := range states {
		c.p.Begin(state)
	}
	return err
}

// offer takes the result of route.
func (c *call) offer(result starlark.Value) error {
	switch result := result.(type) {
	case starlark.NoneType:
		return errors.New("route returned nothing; return hops, DELIVER at the destination, or [] for no route")
	case *starlark.List, starlark.Tuple, *starlark.Set:
		for item := range starlark.Elements(result.(starlark.Iterable)) {
			if err := c.offerOne(item); err != nil {
				return err
			}
		}
		return nil
	}
	return c.offerOne(result)
}

func (c *call) offerOne(v starlark.Value) error {
	switch v := v.(type) {
	case delivery:
		return c.deliver(v.endpoint)
	case *hop:
		return c.cross(v)
	}
	if !isPlace(v) {
		return fmt.Errorf("route returned %s, which is not a direction, a router, a hop(...) or DELIVER%s",
			brief(v), numberHint(v))
	}
	return c.cross(&hop{to: v})
}

func (c *call) deliver(name string) error {
	if name == "" {
		c.p.Deliver()
		return nil
	}
	n := c.p.Network()
	here := n.EndpointsAt(c.p.At())
	names := text.Each(here, n.EndpointName)
	i := slices.Index(names, name)
	if i < 0 {
		return fmt.Errorf("router %s has no endpoint %q (%s)", n.NodeName(c.p.At()), name, text.Hint(name, names))
	}
	c.p.DeliverTo(here[i])
	return nil
}

// cross offers h on each link that fits it.
func (c *call) cross(h *hop) error {
	n, at := c.p.Network(), c.p.At()
	if d, ok := h.to.(direction); ok && n.HasEdges() && d.dim >= 0 && d.dim < len(c.world.sides) {
		if e := n.Way(at, d.dim, d.sign).Exit(); e != routing.NoEndpoint {
			c.p.DeliverTo(e)
			return nil
		}
	}
	var room [4]routing.Link
	links, err := c.linksOf(room[:0], at, h)
	if err != nil {
		return err
	}
	state := h.stateAfter(c.p.State())
	if err := c.growth.follow(c.p.State(), state, n.Nodes()); err != nil {
		return err
	}
	for _, l := range links {
		if h.vcs == nil {
			c.p.GoAs(l, routing.AnyVC, state)
		}
		for _, vc := range h.vcs {
			if vc < 0 || vc >= n.VCs(l) {
				return fmt.Errorf("link %s has %s, numbered from 0, so none is VC %d; "+
					"a line such as \"vcs = %d\" says how many the script needs",
					n.LinkName(l), text.Count(n.VCs(l), "VC"), vc, max(vc+1, 2))
			}
			c.p.GoAs(l, vc, state)
		}
	}
	return nil
}

// linksOf appends the links out of at that fit h, failed or not. It is an error if there are none.
func (c *call) linksOf(links []routing.Link, at routing.Node, h *hop) ([]routing.Link, error) {
	n := c.network()
	to, err := c.neighbour(at, h.to)
	if err != nil {
		return nil, err
	}
	var otherPorts []string
	for _, l := range n.Wired(at) {
		switch {
		case n.To(l) != to:
		case h.port != "" && n.Wire(l).Port != h.port:
			otherPorts = append(otherPorts, n.Wire(l).Port)
		default:
			links = append(links, l)
		}
	}
	switch {
	case len(links) > 0:
		return links, nil
	case otherPorts != nil:
		named := slices.DeleteFunc(otherPorts, func(port string) bool { return port == "" })
		return nil, fmt.Errorf("router %s has no port %q to %s (%s)",
			n.NodeName(at), h.port, n.NodeName(to), text.Hint(h.port, named))
	}
	return nil, fmt.Errorf("router %s has no link to %s (its neighbours are %s)", n.NodeName(at), n.NodeName(to),
		text.Some(n.Out(at), 8, func(l routing.Link) string { return n.NodeName(n.To(l)) }))
}

// network is the one that the packet is in, if there is a packet.
func (c *call) network() *routing.Network {
	if c.p == nil {
		return c.world.net
	}
	return c.p.Network()
}

// neighbour is the router that a place means at another.
func (c *call) neighbour(at routing.Node, place starlark.Value) (routing.Node, error) {
	n := c.network()
	switch place := place.(type) {
	case router:
		return place.id(), nil
	case direction:
		if err := c.world.needDim("a direction", place.dim); err != nil {
			return 0, err
		}
		if l := n.Step(at, place.dim, place.sign); l != routing.NoLink {
			return n.To(l), nil
		}
		if n.Grid().Kind == routing.HyperX {
			return 0, errors.New("a hyperx has no directions; name the router, as in net.node(x, y)")
		}
		return 0, fmt.Errorf("router %s has no link in direction %v (E is +x and N is +y)", n.NodeName(at), place)
	}
	name, _ := starlark.AsString(place)
	v, err := c.world.net.FindNode(name)
	if err != nil && slices.Contains([]string{"E", "W", "N", "S"}, name) {
		err = fmt.Errorf("there is no router %q; for the direction, write %s without quotes", name, name)
	}
	return v, err
}
