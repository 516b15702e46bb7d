package routing

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/cdg/cdg/routing/addrset"
)

// This file describes a network, and builds it from its description.

// The largest network that NewNetwork accepts.
const (
	MaxNodes     = 1 << 20
	MaxChannels  = 1 << 23
	MaxAddresses = 1 << 20
	MaxVCs       = 256       // on one link
	MaxWeight    = 1_000_000 // and latency
)

// ErrTooManyChannels is the error for a network past MaxChannels.
var ErrTooManyChannels = fmt.Errorf("the network has more than the limit of %d channels; "+
	"use fewer VCs or a smaller network", MaxChannels)

// The narrowest and the widest link, in flits a cycle.
const (
	MinWidth = 0.001
	MaxWidth = 64
)

// Unusable is a weight or a latency that a file gives in another form, such as a fraction. What needs it must refuse
// it.
const Unusable = -1

// Wire describes one link.
type Wire struct {
	From, To Node
	VCs      int    // 0 means 1
	Name     string // optional; reports then use it in place of "from->to"
	Port     string // optional; the output port at From
	ToPort   string // optional; the input port at To
	// Inner marks a resource that is no cable, such as a queue or an arbiter. A routing
	// enters it by a hop like any other, but a grid ignores it. A wire from a router to
	// itself is always inner.
	Inner bool
	// Failed marks a link that carries nothing. It keeps its number and its place in a
	// grid, so a routing made for the whole network still runs, and loses its hops over it.
	Failed bool
	// Weight is its cost to the routing lightest, and Latency the cycles of a flit on it. 0 leaves either unstated.
	Weight, Latency int
	// Width is the flits that it carries in a cycle, on each plane; 0 means 1.
	Width float64
}

// Host describes one endpoint.
type Host struct {
	Name string
	At   Node
	// Addresses names its addresses. Nil means one, named like the host; an empty
	// list means that it only sends.
	Addresses []string
	// Manager marks an endpoint that only runs the network, such as the port of a switch itself.
	Manager bool
	// Side, on a grid, is the edge port that it is attached to. Its coordinates then lie one step outside.
	Side Side
	// ID, if given, outlasts its name and addresses, as a GUID does. Port is the router's port that it is cabled to.
	ID, Port string
}

// Side is a direction on a grid: Sign is 1 for up Dim and -1 for down. The zero value is none.
type Side struct{ Dim, Sign int }

// Plane is a physical copy of every cable. It has the VCs of each link from First up to those of the next plane.
type Plane struct {
	Name  string
	First []int // by link
}

// Wiring describes a network.
type Wiring struct {
	Name  string   // such as "mesh:4x4"
	Nodes []string // the routers' names, all different
	Wires []Wire
	// Bare has further links of one VC, by their two ends alone. Millions of them take a twelfth of the memory.
	Bare [][2]Node
	// IDs, if given, has by a router's name what outlasts that name, such as a GUID.
	IDs map[string]string
	// Hosts are the endpoints. Nil means one at each router, named like it.
	Hosts []Host
	// Grid, if the routers are the points of a grid, gives them coordinates.
	Grid *Grid
	// Tiers and Groups, if given, hold a number from 0 for each router: its level
	// in a tree, leaves lowest, and its group in a dragonfly.
	Tiers, Groups []int
	// Terminals lists the nodes that are hosts with links of their own. They send and receive, and never forward.
	Terminals []Node
	// Parts, if given, are the networks that it joins. It then has no Grid of its own.
	Parts []Part
	// Planes, if given, divide the VCs of the cables among separate wires.
	Planes []Plane
	// Failed lists the routers that have failed, and with them their links to others.
	// It is for a design's traffic to leave their endpoints out.
	Failed []Node
}

// NewNetwork checks a wiring and builds its network.
func NewNetwork(w Wiring) (*Network, error) {
	switch {
	case len(w.Nodes) == 0:
		return nil, fmt.Errorf("the network has no routers")
	case len(w.Nodes) > MaxNodes:
		return nil, fmt.Errorf("the network has %d routers; the limit is %d", len(w.Nodes), MaxNodes)
	case w.Tiers != nil && len(w.Tiers) != len(w.Nodes), w.Groups != nil && len(w.Groups) != len(w.Nodes):
		return nil, fmt.Errorf("tiers and groups need one number for each of the %d routers", len(w.Nodes))
	}
	n := &Network{
		name: w.Name, nodes: slices.Clone(w.Nodes), tiers: slices.Clone(w.Tiers), groups: slices.Clone(w.Groups),
	}
	n.planes, n.ids = slices.Clone(w.Planes), maps.Clone(w.IDs)
	n.terminals = slices.Compact(slices.Sorted(slices.Values(w.Terminals)))
	if len(n.terminals) > 0 && (!n.has(slices.Min(n.terminals)) || !n.has(slices.Max(n.terminals))) {
		return nil, fmt.Errorf("a terminal is not among the %d routers", len(w.Nodes))
	}
	n.nodesByName = sync.OnceValue(n.indexNodes)
	if err := n.addLinks(w); err != nil {
		return nil, err
	}
	if err := n.addFailures(w); err != nil {
		return nil, err
	}
	if err := n.addHosts(w.Hosts); err != nil {
		return nil, err
	}
	if err := n.checkNames(); err != nil {
		return nil, err
	}
	n.space = addrset.NewSpace(n.Addresses(), nil)
	if w.Grid != nil {
		if err := n.addGrid(*w.Grid); err != nil {
			return nil, err
		}
	}
	if err := n.addParts(w); err != nil {
		return nil, err
	}
	if err := n.addEdges(); err != nil {
		return nil, err
	}
	return n, nil
}

func (n *Network) has(v Node) bool { return v >= 0 && int(v) < len(n.nodes) }

// wire describes link l.
func (w *Wiring) wire(l int) Wire {
	if l < len(w.Wires) {
		return w.Wires[l]
	}
	ends := w.Bare[l-len(w.Wires)]
	return Wire{From: ends[0], To: ends[1]}
}

func (n *Network) addLinks(wiring Wiring) error {
	links := len(wiring.Wires) + len(wiring.Bare)
	n.from, n.to = make([]Node, links), make([]Node, links)
	for i := range links {
		w := wiring.wire(i)
		if !n.has(w.From) || !n.has(w.To) {
			return fmt.Errorf("link %d joins routers %d and %d, but there are only %d", i, w.From, w.To, len(n.nodes))
		}
		n.from[i], n.to[i] = w.From, w.To
		if min(w.Weight, w.Latency) < Unusable || max(w.Weight, w.Latency) > MaxWeight {
			return fmt.Errorf("link %s->%s has weight %d and latency %d; each must be from 1 to %d",
				n.nodes[w.From], n.nodes[w.To], w.Weight, w.Latency, MaxWeight)
		}
		if w.Width != 0 && !(w.Width >= MinWidth && w.Width <= MaxWidth) {
			return fmt.Errorf("link %s->%s has width %v; it takes %v to %v flits a cycle",
				n.nodes[w.From], n.nodes[w.To], w.Width, MinWidth, MaxWidth)
		}
		if own := (label{w.Name, w.Port, w.ToPort, w.Inner, w.Weight, w.Latency, w.Width}); own != (label{}) {
			n.setLabel(Link(i), own)
			n.bridges = n.bridges || w.Inner && w.From != w.To
		}
	}
	if err := n.addChannels(func(l Link) int { return wiring.wire(int(l)).VCs }); err != nil {
		return err
	}
	n.out, n.in = newIndex[Link](len(n.nodes), n.from), newIndex[Link](len(n.nodes), n.to)
	n.wired, n.ordered = n.out, true
	for v := range Node(len(n.nodes)) {
		n.ordered = n.ordered && slices.IsSortedFunc(n.Out(v), func(a, b Link) int { return int(n.to[a] - n.to[b]) })
	}
	n.numberParallelLinks()
	return nil
}

func (n *Network) addChannels(vcsOf func(Link) int) error {
	first := make([]Channel, n.Links()+1)
	for l := range Link(n.Links()) {
		vcs := vcsOf(l)
		if vcs < 0 || vcs > MaxVCs {
			return fmt.Errorf("link %s->%s has %d VCs; a link takes 1 to %d", n.nodes[n.from[l]], n.nodes[n.to[l]],
				vcs, MaxVCs)
		}
		if first[l+1] = first[l] + Channel(max(1, vcs)); first[l+1] > MaxChannels {
			return ErrTooManyChannels
		}
	}
	n.firstChannel, n.channelLink = first, make([]Link, first[n.Links()])
	for l := range Link(n.Links()) {
		for c := first[l]; c < first[l+1]; c++ {
			n.channelLink[c] = l
		}
	}
	return nil
}

func (n *Network) addHosts(hosts []Host) error {
	n.hosts = slices.Clone(hosts)
	count := len(hosts)
	if hosts == nil {
		count = len(n.nodes)
	}
	at := make([]Node, count)
	n.firstAddress = make([]Address, count+1)
	for e := range count {
		addresses := 1
		at[e] = Node(e)
		if hosts != nil {
			h := hosts[e]
			if !n.has(h.At) {
				return fmt.Errorf("endpoint %q is at router %d, but there are only %d", h.Name, h.At, len(n.nodes))
			}
			at[e], n.hosts[e].Addresses = h.At, slices.Clone(h.Addresses)
			if h.Addresses != nil {
				addresses = len(h.Addresses)
			}
		}
		if len(n.owner)+addresses > MaxAddresses {
			return fmt.Errorf("the network has more than the limit of %d addresses", MaxAddresses)
		}
		for range addresses {
			n.owner = append(n.owner, Endpoint(e))
		}
		n.firstAddress[e+1] = Address(len(n.owner))
	}
	n.hostsAt = newIndex[Endpoint](len(n.nodes), at)
	return nil
}

// Wiring describes n, in a copy that may be changed and built again.
func (n *Network) Wiring() Wiring {
	w := Wiring{
		Name: n.name, Nodes: slices.Clone(n.nodes), Wires: make([]Wire, n.Links()), Hosts: slices.Clone(n.hosts),
		Tiers: slices.Clone(n.tiers), Groups: slices.Clone(n.groups), Failed: slices.Clone(n.failedRouters),
		Planes: slices.Clone(n.planes), Terminals: slices.Clone(n.terminals), IDs: maps.Clone(n.ids),
	}
	for l := range w.Wires {
		w.Wires[l] = n.Wire(Link(l))
	}
	for e, h := range w.Hosts {
		w.Hosts[e].Addresses = slices.Clone(h.Addresses)
	}
	for _, p := range n.parts {
		w.Parts = append(w.Parts, p.Part)
	}
	if g := n.Grid(); g != nil {
		w.Grid = &Grid{Kind: g.Kind, Sides: slices.Clone(g.Sides), Open: slices.Clone(g.Open)}
	}
	return w
}

// WithVCs is n with other numbers of VCs on its links. It shares all else with n.
func (n *Network) WithVCs(vcs func(Link) int) (*Network, error) {
	other := *n
	if err := other.addChannels(vcs); err != nil {
		return nil, err
	}
	if n.parts != nil { // each has the VCs of its own links
		return NewNetwork(other.Wiring())
	}
	return &other, other.checkNames()
}

// Without is n with more links and routers failed. It shares with n what a failure cannot change.
func (n *Network) Without(links []Link, routers []Node) (*Network, error) {
	if n.parts != nil { // these are worked out from the failures too
		w := n.Wiring()
		for _, l := range links {
			w.Wires[l].Failed = true
		}
		w.Failed = append(w.Failed, routers...)
		return NewNetwork(w)
	}
	rest, failed := *n, make([]bool, n.Links())
	copy(failed, n.failed)
	for _, l := range links {
		failed[l] = true
	}
	err := rest.markFailed(failed, slices.Concat(n.failedRouters, routers))
	if n.IntactGrid() && rest.HasFailures() {
		rest.grid = new(*n.grid)
		rest.grid.intact = false
	}
	return &rest, err
}

func (n *Network) addFailures(w Wiring) error {
	failed := make([]bool, n.Links())
	for l := range w.Wires {
		failed[l] = w.Wires[l].Failed
	}
	return n.markFailed(failed, w.Failed)
}

// markFailed marks the failed parts, and takes their links out of the indexes that routings search.
func (n *Network) markFailed(failed []bool, routers []Node) error {
	n.failedRouters = slices.Compact(slices.Sorted(slices.Values(routers)))
	for _, v := range n.failedRouters {
		if !n.has(v) {
			return fmt.Errorf("router %d has failed, but there are only %d", v, len(n.nodes))
		}
	}
	if len(routers) == 0 && !slices.Contains(failed, true) {
		return nil
	}
	n.failed = failed
	from, to, nowhere := slices.Clone(n.from), slices.Clone(n.to), Node(len(n.nodes))
	for l := range n.Links() {
		if failed[l] || from[l] != to[l] && (n.FailedRouter(from[l]) || n.FailedRouter(to[l])) {
			n.failed[l], from[l], to[l] = true, nowhere, nowhere
		}
	}
	n.out, n.in = newIndex[Link](len(n.nodes)+1, from), newIndex[Link](len(n.nodes)+1, to)
	return nil
}

// Healthy is w with nothing failed.
func (w Wiring) Healthy() Wiring {
	w.Wires, w.Failed = slices.Clone(w.Wires), nil
	for l := range w.Wires {
		w.Wires[l].Failed = false
	}
	return w
}
