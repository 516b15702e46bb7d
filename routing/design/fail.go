package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/compose"
)

// The ways in which a routing meets a failure.
const (
	recomputed = "recomputed"
	stale      = "stale"
	rerouted   = "rerouted"
)

// Dropped is what every design with a failure assumes.
const Dropped = "a packet left with no route is dropped"

// MulticastAfterFailure is what a subnet with a failure leaves unchecked.
const MulticastAfterFailure = "whether multicast still arrives after a failure, and any new multicast trees"

// intact is a network with its routing, before anything fails.
type intact struct {
	*builder
	wired routing.Design // before the routing was added
	// next has the routing of reroute, if there is one.
	next *builder
	// cyclic tells, of a subnet with multicast groups, whether its dependencies have a cycle.
	cyclic once[struct{}, bool]
}

// routed makes the network and its routing, as the failures leave them.
func (b *builder) routed(ctx context.Context) error {
	key := wholeKey{classKey{b.f.Routing.Key(), b.f.VCs.Value}, b.trialKey(), b.f.VNets.Value}
	in, err := b.kept.wholes.get(key, func() (*intact, error) { return b.readIntact(ctx) })
	if err != nil {
		return err
	}
	from, answer := in.builder, stale
	b.sources = ordered.Add(b.sources, in.sources...)
	if in.next != nil {
		b.sources, answer = ordered.Add(b.sources, in.next.sources...), rerouted
		if len(b.f.Fail) > 0 || b.rerouteAnyway {
			from = in.next
		}
	} else if in.adapts(in.d.Network) {
		answer = recomputed
	}
	d := from.d.Copy() // later steps append to it, perhaps in many builds at once
	b.d, b.ownVCs, b.facts, b.answers = d, from.ownVCs, from.facts, []string{answer}
	b.cased, b.capacity = from.cased, from.capacity
	b.adopt(from)
	if len(b.f.Fail) == 0 {
		if b.f.Reroute.Line > 0 {
			d.Notes = ordered.Add(d.Notes, "nothing has failed, so reroute is not in use; "+
				"name a part with --fail, or try them all with cdg sweep")
		}
		return nil
	}
	return b.fail(ctx, in, from, answer)
}

func (b *builder) readIntact(ctx context.Context) (*intact, error) {
	in := &intact{builder: &builder{f: b.f, stdin: b.stdin, kept: b.kept, d: &routing.Design{}}}
	if err := in.settings(ctx); err != nil {
		return nil, err
	}
	if err := in.topology(ctx); err != nil {
		return nil, err
	}
	in.wired = *in.d
	if err := in.routing(ctx); err != nil || b.f.Reroute.Value == "" {
		return in, err
	}
	if err := in.readReroute(ctx); err != nil {
		return nil, fmt.Errorf("reroute: %w", err)
	}
	return in, nil
}

// readReroute builds the routing that takes over, on the links, VCs, endpoints and flow control that the first one had.
func (in *intact) readReroute(ctx context.Context) error {
	f := *in.f
	f.Routing = f.Reroute
	if !formatOf(f.Routing).Takes("match") {
		f.Match = designfile.Text{}
	}
	if f.Routing.Value == Stdin && in.f.Routing.Value == Stdin {
		return errors.New("standard input holds the first routing; name a file")
	}
	wired := in.wired
	wired.Network, wired.Flow, wired.Notes = in.d.Network, in.d.Flow, slices.Clip(wired.Notes)
	in.next = &builder{f: &f, stdin: in.stdin, kept: in.kept, d: &wired, ownVCs: in.ownVCs, facts: in.facts}
	in.next.capacity = in.capacity
	if !f.Topology.Given() {
		f.Topology.Ref = in.f.Routing // which implied the network
	}
	f.Dumps.DropTables()
	if !IsInfiniBand(f.Routing) {
		f.Dumps.Adaptive = designfile.Text{}
	}
	if err := in.next.settings(ctx); err != nil {
		return err
	}
	if in.routes.Name == infiniBand {
		if err := in.next.topology(ctx); err != nil {
			return err
		}
	}
	if err := in.next.routing(ctx); err != nil {
		return err
	}
	if in.facts != nil && !IsInfiniBand(f.Routing) && f.Wait.Value == "" {
		in.next.d.Flow.Wait = routing.WaitPort // an InfiniBand switch has no escape by another port
	}
	in.next.commitToPort(in.facts)
	// Parts are known by number, so the two must agree.
	if !sameParts(in.d.Network.Wiring(), in.next.d.Network.Wiring()) {
		return fmt.Errorf("%s has other routers or links than the design; "+
			"to check it alone, name it as the design", f.Routing.Value)
	}
	if in.routes.ImpliesNetwork() && !in.routes.WholeRoutes && !in.f.Topology.Given() {
		// A table alone also says who sends.
		in.next.d.Traffic = in.d.Traffic
		in.next.d.Assumes = ordered.Add(slices.Clip(in.next.d.Assumes), in.d.Assumes...)
		in.next.adopt(in.builder)
	}
	if in.next.routes.WholeRoutes {
		// A pair that the list leaves out has lost its route, and not its traffic.
		in.next.d.Traffic = compose.BothTraffics(in.d, in.next.d)
	}
	return nil
}

// sameParts reports whether a and b have the same routers and links, whatever their VCs and failures.
func sameParts(a, b routing.Wiring) bool {
	return slices.Equal(a.Nodes, b.Nodes) && slices.EqualFunc(a.Wires, b.Wires, func(x, y routing.Wire) bool {
		x.VCs, x.Failed = y.VCs, y.Failed
		return x == y
	})
}

// fromGraph reports whether the routing that text names works its routes out from
// the links of net, so that building it again takes them round failures. The others go by coordinates.
func fromGraph(text string, net *routing.Network) bool {
	s, err := spec.Parse(text, "routing", algorithm.List())
	if err != nil {
		return false
	}
	switch s.Doc.Name {
	case "minimal", "shortest", "lightest", "up-down", "in-out", "deflection", "dragonfly+", algorithm.BGP:
		return true
	case "duato", "valiant", "ugal":
		return !net.IntactGrid()
	}
	return false
}

// adapts reports whether the routing, if built for net, is worked out from its links.
func (b *builder) adapts(net *routing.Network) bool {
	return b.routes.Adapts || b.routes.Name == builtInSpec && fromGraph(b.f.Routing.Value, net)
}

// failed is the network without the parts under fail, and a note that names them.
func (b *builder) failed() (net *routing.Network, note string, err error) {
	return b.without(newPartFinder(b.d.Network, b.facts), b.f.Fail)
}

// without is the network of finder with more parts failed, and a note that names them.
func (b *builder) without(finder *partFinder, parts []designfile.Text) (net *routing.Network, note string, err error) {
	var links []routing.Link
	var routers []routing.Node
	var names []string
	for _, entry := range parts {
		part, err := finder.find(entry.Value)
		if err != nil {
			return nil, "", b.f.At(entry.Line, fmt.Errorf("fail %q: %w", entry.Value, err))
		}
		links = append(links, part.Links...)
		if part.Router != routing.NoNode {
			routers, part.Name = append(routers, part.Router), "router "+part.Name
		}
		names = ordered.Add(names, part.Name)
	}
	net, err = finder.net.Without(links, routers)
	return net, "failed: " + text.Some(names, 12, func(s string) string { return s }), err
}

// fail takes the parts under fail out of the design, which has the routing of from.
func (b *builder) fail(ctx context.Context, in *intact, from *builder, answer string) error {
	d := b.d
	net, note, err := b.failed()
	if err != nil {
		return err
	}
	d.Network = net
	name, again := from.f.Routing.Value, answer == recomputed || answer == rerouted && from.adapts(d.Network)
	if again {
		if err := b.recompute(ctx, from); err != nil {
			return b.f.At(from.f.Routing.Line, fmt.Errorf("after the failures: %w", err))
		}
	}
	how := "the routes stay as they are, and lose any hops over what has failed"
	switch {
	case answer == rerouted && again:
		how = "rerouted by " + name
	case answer == rerouted:
		how = "rerouted by " + name + ", which loses any hops over what has failed"
	case again && from.routes.Name != builtInSpec:
		how = "the " + from.routes.Name + " was run again on what is left, and loses any hops over what has failed"
	case again:
		how = "the routing was recomputed on what is left"
	}
	if len(b.f.Forbid)+len(b.f.Changes) > 0 {
		how += "; forbid and changes were worked out afterwards"
	}
	d.Notes = append(d.Notes, note+"; "+how)
	d.Assumes = append(d.Assumes, Dropped)
	failureCaveats(d, b.f, answer)
	if old := in.facts; answer == rerouted && old != nil {
		if old.Groups > 0 && !b.hasGroups() {
			d.NotChecked = append(d.NotChecked, "multicast, whose trees go with the old tables")
		}
		if old.Adaptive.Extra != nil && b.facts.Adaptive.Extra == nil {
			d.Assumes = append(d.Assumes, "the adaptive groups go with the old tables")
		}
		if old.HasSLs || old.HasLanes {
			d.Assumes = append(d.Assumes, "the fabric's path SLs and SL-to-VL maps go with the old tables")
		}
	}
	if b.facts != nil && b.facts.Adaptive.Extra != nil {
		d.NotChecked = append(d.NotChecked, "packets that keep to a static port that has failed (--adaptive off)")
	}
	if b.hasGroups() {
		return b.failGroups(ctx, in, from.d)
	}
	return nil
}

// failureCaveats tells in d what the way of meeting a failure takes for granted, and leaves out.
func failureCaveats(d *routing.Design, f *designfile.File, answer string) {
	if answer != stale && answer != rerouted {
		d.Assumes = ordered.Add(d.Assumes, "routes are worked out again after a failure")
	}
	amended := len(f.Forbid)+len(f.Changes) > 0
	if amended {
		d.Assumes = ordered.Add(d.Assumes, "dead ends, detours and escapes are worked out again after a failure")
	}
	if (answer != stale || amended) && f.TransitionFrom.Value == "" {
		d.NotChecked = ordered.Add(d.NotChecked, "the switch-over to the new routes while traffic runs "+
			"(--transition-from the old routing checks it)")
	}
}

// recompute works the routing of from out again, on what is left. The links keep the VCs that they had.
func (b *builder) recompute(ctx context.Context, from *builder) error {
	in := b.routingInput(from.f.Routing)
	if from.routes.Name != builtInSpec {
		in.VCs = 0 // only a built-in needs to be told that it must fit them
	}
	p, err := b.readRoutes(ctx, from.routes, in)
	if err == nil {
		b.d.Routing, b.d.Network = p.Routing, p.Network
		b.d.Doubts = ordered.Add(b.d.Doubts, p.Doubts...)
	}
	return err
}

// failGroups leaves out a subnet's multicast, whose copies were kept only as far as they made new
// dependencies in the whole subnet. Stale tables add no dependency, so if whole has no cycle, none can come.
func (b *builder) failGroups(ctx context.Context, in *intact, whole *routing.Design) error {
	cyclic, err := in.cyclic.get(struct{}{}, func() (bool, error) {
		g, err := cdg.Build(ctx, whole)
		return err == nil && len(g.Components()) > 0, err
	})
	b.d = infiniband.Unicast(b.d)
	b.d.NotChecked = append(b.d.NotChecked, MulticastAfterFailure)
	if cyclic {
		b.d.Doubts = append(b.d.Doubts, "the whole fabric has a cycle of dependencies, "+
			"and its multicast is not followed after a failure; to check unicast alone, name an empty file with -m")
	} else {
		b.d.Notes = append(b.d.Notes, "multicast is left out after the failure: "+
			"it closes no cycle in the whole fabric, and stale tables add none")
	}
	return err
}

// silence takes the endpoints of failed routers out of the traffic.
func (b *builder) silence(context.Context) error {
	net := b.d.Network
	if survivors(net, nil) == nil {
		return nil
	}
	name := "the endpoints of working routers"
	if b.d.Traffic.To != nil {
		name = cmp.Or(b.d.Traffic.Name, "the given pairs") + " among working routers"
	}
	b.d.Traffic = amongSurvivors(net, routing.Traffic{Name: name, To: b.d.Traffic.To})
	for e := range routing.Endpoint(net.Endpoints()) {
		if !b.d.Traffic.To(e).Empty() {
			return nil
		}
	}
	return whole(b.f, errors.New("no traffic is left to check: every pair has an endpoint on a failed router"))
}

// survivors is the endpoints of set, where nil means all, without those of failed routers.
func survivors(net *routing.Network, set []bool) []bool {
	if !net.HasFailures() {
		return set
	}
	for e := range routing.Endpoint(net.Endpoints()) {
		if !net.FailedRouter(net.Router(e)) {
			continue
		}
		if set == nil {
			set = slices.Repeat([]bool{true}, net.Endpoints())
		}
		set[e] = false
	}
	return set
}

// amongSurvivors is t, with nothing sent from or to an endpoint of a failed router.
func amongSurvivors(net *routing.Network, t routing.Traffic) routing.Traffic {
	lives := survivors(net, nil)
	if lives == nil {
		return t
	}
	var gone []routing.Endpoint
	for e, alive := range lives {
		if !alive {
			gone = append(gone, routing.Endpoint(e))
		}
	}
	calc, lost, sets := net.Space().Calc(), net.OwnedBy(gone...), make([]routing.Destinations, len(lives))
	for e, alive := range lives {
		if alive {
			sets[e] = calc.Minus(t.From(net, routing.Endpoint(e)), lost)
		}
	}
	return routing.Listed(t.Name, sets)
}
