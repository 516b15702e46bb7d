package routing

import (
	"fmt"
	"slices"
)

// addFailures marks the failed parts, and takes their links out of the indexes that routings search.
func (n *Network) addFailures(w Wiring) error {
	n.failedRouters = slices.Compact(slices.Sorted(slices.Values(w.Failed)))
	for _, v := range n.failedRouters {
		if !n.has(v) {
			return fmt.Errorf("router %d has failed, but there are only %d", v, len(n.nodes))
		}
	}
	if len(w.Failed) == 0 && !slices.ContainsFunc(w.Wires, func(wire Wire) bool { return wire.Failed }) {
		return nil
	}
	n.failed = make([]bool, len(w.Wires))
	from, to, nowhere := slices.Clone(n.from), slices.Clone(n.to), Node(len(n.nodes))
	for l, wire := range w.Wires {
		if wire.Failed || wire.From != wire.To && (n.FailedRouter(wire.From) || n.FailedRouter(wire.To)) {
			n.failed[l], from[l], to[l] = true, nowhere, nowhere
		}
	}
	n.out, n.in = newIndex[Link](len(n.nodes)+1, from), newIndex[Link](len(n.nodes)+1, to)
	return nil
}

// HasFailures reports whether a link or a router has failed.
func (n *Network) HasFailures() bool { return n.failed != nil }

// Failed reports whether l is a link that has failed, alone or with one of its routers.
func (n *Network) Failed(l Link) bool { return uint(l) < uint(len(n.failed)) && n.failed[l] }

// FailedRouter reports whether v has failed.
func (n *Network) FailedRouter(v Node) bool {
	_, found := slices.BinarySearch(n.failedRouters, v)
	return found
}

// Wired is Out with the failed links too.
func (n *Network) Wired(v Node) []Link { return n.wired.of(v) }
