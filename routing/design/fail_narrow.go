package design

import (
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
)

// Narrowing tells of failures without building their designs. base is the design with the routing that they meet:
// the result of Rerouted if there is a reroute, and else h.Design.
//
// The function gives the network without some parts, if they only narrow the routing as [algorithm.Narrows] means it,
// and change nothing else but to silence the endpoints of failed routers. Otherwise it gives nil.
// The function is itself nil if the design has a feature that is worked out from the failures.
func (h *Healthy) Narrowing(base *routing.Design) func(parts []string) *routing.Network {
	b := h.built
	f, routes := b.f, b.f.Routing
	if f.Reroute.Value != "" {
		routes = f.Reroute
	}
	plainFile := !Layered(f) && !f.Amended() && !f.Traffic.Given() && !f.Partitions.Given()
	plainDesign := base.Messages == nil && base.Transition == nil && len(base.Open.Facts) == 0 && !base.Flow.Bubble
	if !plainFile || !plainDesign || h.Multicast || b.capacity.Barred != nil || formatOf(routes).Name != builtInSpec {
		return nil
	}
	narrows := algorithm.Narrows(routes.Value, base.Network)
	if narrows == nil {
		return nil
	}
	finder := newPartFinder(base.Network, b.facts)
	return func(parts []string) *routing.Network {
		net, _, err := b.without(finder, entries(parts))
		if err != nil || !narrows(net) {
			return nil
		}
		return net
	}
}
