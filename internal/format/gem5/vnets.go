package gem5

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// Virtual networks share no buffer, so of those that have the same links one stands for all.

const classPrefix = "vnet"

// distinct lists the first virtual network of each set of links, if it joins two controllers.
func (m *model) distinct() (firsts []int) {
	links := slices.Concat(m.cables, m.ports)
	for vnet := range m.vnets {
		alike := func(first int) bool {
			return !slices.ContainsFunc(links, func(l link) bool { return l.carries.has(first) != l.carries.has(vnet) })
		}
		if len(m.attached(vnet)) > 1 && !slices.ContainsFunc(firsts, alike) {
			firsts = append(firsts, vnet)
		}
	}
	return firsts
}

func (m *model) attached(vnet int) (endpoints []routing.Endpoint) {
	for e, port := range m.ports {
		if port.carries.has(vnet) {
			endpoints = append(endpoints, routing.Endpoint(e))
		}
	}
	return endpoints
}

// classes has one for each distinct virtual network, or none if all are alike.
func (m *model) classes() (classes []designfile.Class) {
	distinct, line := m.distinct(), m.net.lineOf("number_of_virtual_networks")
	if len(distinct) < 2 {
		return nil
	}
	for _, vnet := range distinct {
		name := designfile.Text{Value: classPrefix + strconv.Itoa(vnet), Line: line}
		classes = append(classes, designfile.Class{Name: name, Network: name, Line: line})
	}
	return classes
}

// vnetOf is the virtual network of a class: the one that its network, or else the class itself, is named after.
func (m *model) vnetOf(in *format.Input) (int, error) {
	for _, name := range []string{in.VNet, in.Class} {
		number, named := strings.CutPrefix(name, classPrefix)
		vnet, err := strconv.ParseUint(number, 10, 16)
		switch {
		case !named, err != nil:
		case int(vnet) >= m.vnets:
			return 0, fmt.Errorf("%s has no %s; its last virtual network is %s%d", m.File, name, classPrefix, m.vnets-1)
		default:
			return int(vnet), nil
		}
	}
	switch distinct := m.distinct(); {
	case len(distinct) == 0:
		return 0, fmt.Errorf("no virtual network of %s joins two controllers; mend their supported_vnets", m.File)
	case len(distinct) == 1:
		return distinct[0], nil
	}
	return 0, fmt.Errorf("the virtual networks of %s have different links, so it has no one routing for all "+
		"(in a design file, give each class a network from %s0 to %[2]s%d)", m.File, classPrefix, m.vnets-1)
}

// barred marks the links that do not carry a virtual network, or is nil if all do.
func (m *model) barred(vnet int) []bool {
	barred := slice.Map(m.cables, func(l link) bool { return !l.carries.has(vnet) })
	if !slices.Contains(barred, true) {
		return nil
	}
	return barred
}

// narrowed leaves a virtual network the least it can have, one VC, on the links that do not carry it.
func (m *model) narrowed(net *routing.Network, vnet int) (*routing.Network, error) {
	w := net.Wiring()
	for l, cable := range m.cables {
		if !cable.carries.has(vnet) {
			w.Wires[l].VCs = 1
		}
	}
	return routing.NewNetwork(w)
}

// traffic is between the controllers on a virtual network.
func (m *model) traffic(net *routing.Network, vnet int) routing.Traffic {
	attached := m.attached(vnet)
	if len(attached) == len(m.ports) {
		return routing.Traffic{}
	}
	to, all := make([]routing.Destinations, net.Endpoints()), net.OwnedBy(attached...)
	for _, e := range attached {
		to[e] = net.Space().Calc().Minus(all, net.OwnedBy(e))
	}
	return routing.Listed("the controllers on each virtual network", to)
}

func orders() []string { return []string{"ordered", "unordered"} }

// ordered reports whether the virtual networks take the first of their links, and whether that is known.
// One is ordered if any of its buffers is, and only the protocol's code says which buffers are whose.
func (m *model) ordered(keys *designfile.File) (ordered, known bool) {
	if given := keys.VNets.Value; given != "" {
		return strings.EqualFold(given, orders()[0]), true
	}
	seen := map[bool]bool{}
	for _, buffer := range m.buffers() {
		seen[m.flag(buffer, "ordered")] = true
	}
	if len(seen) != 1 || m.lacksObjects() {
		return true, false
	}
	return seen[true], true
}

// buffers lists those that the controllers have connected to the network, or else all that they have.
func (m *model) buffers() []*object {
	controllers := map[string]bool{}
	for _, port := range m.ports {
		controllers[port.text("ext_node")] = true
	}
	var connected, owned []*object
	for _, o := range m.all {
		if !o.has("ordered") {
			continue
		}
		toNetwork := func(port string) bool { return strings.HasPrefix(o.text(port), m.net.path+".") }
		if slices.ContainsFunc([]string{"in_port", "out_port", "master", "slave"}, toNetwork) {
			connected = append(connected, o)
		}
		if controllers[o.path[:max(0, strings.LastIndex(o.path, "."))]] {
			owned = append(owned, o)
		}
	}
	if connected != nil {
		return connected
	}
	return owned
}

func checkOrder(keys *designfile.File) error {
	given := keys.VNets
	if given.Value == "" || slices.Contains(orders(), strings.ToLower(given.Value)) {
		return nil
	}
	return keys.At(given.Line, fmt.Errorf("unknown vnets %q (%s)", given.Value, text.Hint(given.Value, orders())))
}

func openOrder() format.OpenFact {
	return format.OpenFact{
		Fact: routing.Fact{
			Name: "the order of virtual networks", Settle: "--vnets ordered|unordered", Ordered: true,
			Values: []string{"ordered virtual networks", "an unordered virtual network"},
		},
		State: func(keys *designfile.File, value int) { keys.VNets = designfile.Text{Value: orders()[value]} },
	}
}
