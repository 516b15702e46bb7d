package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/routing"
)

// Change is the design in which routers switch from before to after, one at a time and in any order.
// Their networks may differ only in VCs.
//
// The union of the two would be wrong: a router offers the old hops or the new, never both, so the union invents
// escapes. Here each router is a case of its own for each packet. Every real run is then a run of the design.
func Change(ctx context.Context, before, after *routing.Design) (*routing.Design, error) {
	if err := SameNetwork(before.Network, after.Network); err != nil {
		return nil, err
	}
	net, err := WithVCs(after.Network, func(l routing.Link) int {
		return max(before.Network.VCs(l), after.Network.VCs(l))
	})
	if err != nil {
		return nil, err
	}
	sides := [2]side{{Routing: before.Routing, net: before.Network}, {Routing: after.Routing, net: after.Network}}
	return change(ctx, before, after, net, sides, BothTraffics(before, after))
}

// ChangeOn is Change for designs on different networks, given both routings restated for net.
// The traffic is that of after.
func ChangeOn(
	ctx context.Context, before, after *routing.Design, net *routing.Network, old, now routing.Routing,
) (*routing.Design, error) {
	return change(ctx, before, after, net, [2]side{{Routing: old, net: net}, {Routing: now, net: net}}, after.Traffic)
}

func change(
	ctx context.Context, before, after *routing.Design, net *routing.Network, sides [2]side, sends routing.Traffic,
) (*routing.Design, error) {
	flow, err := commonFlow(before.Flow, after.Flow)
	if err != nil {
		return nil, err
	}
	old, now := *before, *after
	old.Flow.Wait, old.Flow.Reuse, now.Flow = flow.Wait, flow.Reuse, flow
	ends := func(context.Context) (*routing.Design, *routing.Design, error) { return &old, &now, nil }
	d := &routing.Design{
		Name: after.Name, Network: net, Traffic: sends, Flow: flow, Transition: &routing.Transition{Ends: ends},
		Routing:    routing.Routing{Name: before.Routing.Name + " to " + after.Routing.Name},
		Notes:      merge(after.Notes, before.Notes, "in the old design: "),
		Doubts:     merge(after.Doubts, before.Doubts, "in the old design "),
		Gaps:       merge(after.Gaps, before.Gaps, "in the old design "),
		Assumes:    merge(after.Assumes, before.Assumes, "before the change "),
		NotChecked: merge(after.NotChecked, before.NotChecked, ""),
	}
	d.Assumes = append(d.Assumes, "both routings read a header alike")
	if sides[0].net.Channels() != sides[1].net.Channels() {
		d.Assumes = append(d.Assumes, "the routing with fewer VCs has the lowest")
	}
	return settleHeaders(ctx, d, sides)
}

// merge adds to list what only old has.
func merge(list, old []string, prefix string) []string {
	all := slices.Clone(list)
	for _, s := range old {
		if !slices.Contains(list, s) {
			all = append(all, prefix+s)
		}
	}
	return all
}

// commonFlow is the flow control of the hardware, of which either design may state what the other leaves open.
func commonFlow(before, after routing.FlowControl) (routing.FlowControl, error) {
	after.Wait, after.Reuse = cmp.Or(after.Wait, before.Wait), cmp.Or(after.Reuse, before.Reuse)
	before.Wait, before.Reuse = cmp.Or(before.Wait, after.Wait), cmp.Or(before.Reuse, after.Reuse)
	after.Unfair = cmp.Or(after.Unfair, before.Unfair)
	for _, setting := range [][3]string{
		{"switching", before.Switching.String(), after.Switching.String()},
		{"wait", before.Wait.String(), after.Wait.String()},
		{"reuse", before.Reuse.String(), after.Reuse.String()},
		{"bubble", fmt.Sprint(before.Bubble), fmt.Sprint(after.Bubble)},
	} {
		if setting[1] != setting[2] {
			return after, fmt.Errorf("%s is %s in the old design and %s in the new, "+
				"and only routes can change while traffic runs; give both the same", setting[0], setting[1], setting[2])
		}
	}
	if after.Switching == routing.Bufferless {
		return after, errors.New("bufferless switching offers every output, so it has no routes to change")
	}
	return after, nil
}

// SameNetwork refuses networks that differ in more than their VCs and their failures.
func SameNetwork(a, b *routing.Network) error {
	if a == b {
		return nil
	}
	host := func(n *routing.Network) func(routing.Endpoint) string {
		return func(e routing.Endpoint) string { return n.EndpointName(e) + " at " + n.NodeName(n.Router(e)) }
	}
	address := func(n *routing.Network) func(routing.Address) string {
		return func(x routing.Address) string { return n.AddressName(x) + " of " + n.EndpointName(n.Owner(x)) }
	}
	err := cmp.Or(
		sameParts("router", a.Nodes(), b.Nodes(), a.NodeName, b.NodeName),
		sameParts("link", a.Links(), b.Links(), a.LinkName, b.LinkName),
		sameParts("endpoint", a.Endpoints(), b.Endpoints(), host(a), host(b)),
		sameParts("address", a.Addresses(), b.Addresses(), address(a), address(b)),
	)
	for l := routing.Link(0); err == nil && int(l) < a.Links(); l++ {
		if a.From(l) != b.From(l) || a.To(l) != b.To(l) {
			err = fmt.Errorf("link %s joins other routers in the old design", a.LinkName(l))
		}
	}
	if err == nil && (a.Grid() == nil) != (b.Grid() == nil) {
		err = errors.New("only one of the designs is on a grid")
	}
	if err != nil {
		return fmt.Errorf("%w; give both the same topology", err)
	}
	return nil
}

func sameParts[T ~int32](kind string, olds, news int, oldName, newName func(T) string) error {
	same := 0
	for same < min(olds, news) && oldName(T(same)) == newName(T(same)) {
		same++
	}
	if same == max(olds, news) {
		return nil
	}
	in := map[string]int{}
	for i := same; i < olds; i++ {
		in[oldName(T(i))]++
	}
	for i := same; i < news; i++ {
		if in[newName(T(i))]--; in[newName(T(i))] < 0 {
			return fmt.Errorf("%s %s is only in the new design", kind, newName(T(i)))
		}
	}
	for i := same; i < olds; i++ {
		if in[oldName(T(i))] > 0 {
			return fmt.Errorf("%s %s is only in the old design", kind, oldName(T(i)))
		}
	}
	return fmt.Errorf("the designs list %s %s in different places", kind, newName(T(same)))
}

// WithVCs is net with so many VCs on each link.
func WithVCs(net *routing.Network, vcs func(routing.Link) int) (*routing.Network, error) {
	w, changed := net.Wiring(), false
	for l := range routing.Link(net.Links()) {
		w.Wires[l].VCs = vcs(l)
		changed = changed || w.Wires[l].VCs != net.VCs(l)
	}
	if !changed {
		return net, nil
	}
	return routing.NewNetwork(w)
}

// BothTraffics is all that either design sends.
func BothTraffics(before, after *routing.Design) routing.Traffic {
	if before.Traffic.To == nil && after.Traffic.To == nil {
		return after.Traffic
	}
	net := after.Network
	calc, to := net.Space().Calc(), make([]routing.Destinations, net.Endpoints())
	for e := range routing.Endpoint(len(to)) {
		to[e] = calc.Or(before.Traffic.From(net, e), after.Traffic.From(net, e))
	}
	if after.Traffic.Name != before.Traffic.Name {
		return routing.Listed("either design", to)
	}
	return routing.Listed(after.Traffic.Name, to)
}
