package routing

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/cdg/cdg/internal/text"
)

// NodeName is the name of v.
func (n *Network) NodeName(v Node) string { return n.nodes[v] }

// LinkName is the name that l was given, or else "a->b", or "a:port->b" if it has a port.
func (n *Network) LinkName(l Link) string {
	switch label := n.label(l); {
	case label.name != "":
		return label.name
	case label.port != "":
		return n.nodes[n.from[l]] + ":" + label.port + "->" + n.nodes[n.to[l]]
	}
	return n.nodes[n.from[l]] + "->" + n.nodes[n.to[l]]
}

// ChannelName is the name of the link of c, followed by "@plane" if there are planes,
// and by "/vc" if that wire has several VCs.
func (n *Network) ChannelName(c Channel) string {
	l, vc := n.LinkOf(c)
	name, plane := n.LinkName(l), n.PlaneOf(c)
	if plane >= 0 {
		name += "@" + n.planes[plane].Name
	}
	first, end := n.PlaneVCs(l, plane)
	if end-first == 1 {
		return name
	}
	return name + "/" + strconv.Itoa(vc-first)
}

// EndpointName is the name of e.
func (n *Network) EndpointName(e Endpoint) string {
	if n.hosts == nil {
		return n.nodes[e]
	}
	return n.hosts[e].Name
}

// AddressName is the name of a.
func (n *Network) AddressName(a Address) string {
	e := n.owner[a]
	if n.hosts == nil || n.hosts[e].Addresses == nil {
		return n.EndpointName(e)
	}
	return n.hosts[e].Addresses[a-n.firstAddress[e]]
}

// FindNode is the router with the given name. On a grid, its index and its
// coordinates, such as "(1, 2)", will do too.
func (n *Network) FindNode(name string) (Node, error) {
	if v, ok := n.NodeNamed(name); ok {
		return v, nil
	}
	if n.grid != nil {
		return NoNode, fmt.Errorf("there is no router %q (they run from %s to %s)", name, n.nodes[0],
			n.nodes[len(n.nodes)-1])
	}
	return NoNode, fmt.Errorf("there is no router %q (%s)", name, text.Hint(name, n.nodes))
}

// NodeNamed is FindNode without the search for a name that may have been meant.
func (n *Network) NodeNamed(name string) (v Node, ok bool) {
	if v, ok := n.nodesByName()[name]; ok {
		return v, true
	}
	if n.grid != nil {
		v = n.grid.parse(name)
		return v, v != NoNode
	}
	if v, ok := n.nodesByName()[norm.NFC.String(name)]; ok {
		return v, true
	}
	return n.nodeOfPart(name)
}

func (n *Network) indexNodes() map[string]Node {
	byName := make(map[string]Node, len(n.nodes))
	for v, name := range n.nodes {
		byName[name] = Node(v)
	}
	return byName
}

// numberParallelLinks gives ports "0", "1", ... to unlabelled links that join
// the same two routers, so that each has a name of its own.
func (n *Network) numberParallelLinks() {
	total, seen := make([]int32, len(n.nodes)), make([]int, len(n.nodes))
	for v := range Node(len(n.nodes)) {
		for _, l := range n.Out(v) {
			// A named resource beside a cable leaves that its plain name.
			if label := n.label(l); !label.inner || label.name == "" {
				total[n.to[l]]++
			}
		}
		for _, l := range n.Out(v) {
			if to := n.to[l]; total[to] > 1 {
				if label := n.label(l); label.name == "" && label.port == "" {
					label.port = strconv.Itoa(seen[to])
					n.setLabel(l, label)
				}
				seen[to]++
			}
		}
		for _, l := range n.Out(v) {
			total[n.to[l]], seen[n.to[l]] = 0, 0
		}
	}
}

// checkNames makes sure that a name in a report or in evidence means one thing.
func (n *Network) checkNames() error {
	if err := distinct("router", len(n.nodes), n.NodeName); err != nil {
		return err
	}
	if n.hosts != nil {
		if err := distinct("endpoint", n.Endpoints(), n.EndpointName); err != nil {
			return err
		}
		if err := distinct("address", n.Addresses(), n.AddressName); err != nil {
			return err
		}
	}
	plain := !slices.ContainsFunc(n.nodes, func(name string) bool { return strings.ContainsAny(name, ">/") })
	if plain && len(n.labels) == 0 {
		return nil
	}
	// A link's only channel has its name.
	if err := distinct("link", n.Links(), n.LinkName); err != nil || n.Channels() == n.Links() && n.planes == nil {
		return err
	}
	return distinct("channel", n.Channels(), n.ChannelName)
}

func distinct[T ~int32](kind string, count int, name func(T) string) error {
	// A table of numbers, probed in turn, takes a fraction of the memory of a map that keeps the names.
	type entry struct{ hash, next uint32 } // next is one past the number, and 0 in a free entry
	seed, table := maphash.MakeSeed(), make([]entry, 2*count)
	for i := range count {
		s := name(T(i))
		if s == "" {
			return fmt.Errorf("%s %d has no name", kind, i)
		}
		hash := uint32(maphash.String(seed, s))
		at := int(hash % uint32(len(table)))
		for ; table[at].next != 0; at = (at + 1) % len(table) {
			if table[at].hash == hash && name(T(table[at].next-1)) == s {
				return fmt.Errorf("more than one %s is named %q; give each a name of its own", kind, s)
			}
		}
		table[at] = entry{hash, uint32(i + 1)}
	}
	return nil
}
