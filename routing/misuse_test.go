package routing_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/testkit/checked"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/design"
)

func errorOf[T any](_ T, err error) error { return err }

func TestEveryEntryRefusesAMisusedDesign(t *testing.T) {
	good := checked.Load(t, "mesh:3x3", design.Settings{Routing: "xy"})
	larger := checked.Load(t, "mesh:4x4", design.Settings{Routing: "xy"}).Design.Network
	net, xy := good.Design.Network, good.Design.Routing
	first := func(misuse func(*routing.Packet)) *routing.Design {
		return design.New(net, routing.Routing{Route: func(p *routing.Packet) { misuse(p); xy.Route(p) }})
	}
	sending := func(to func(routing.Endpoint) routing.Destinations) *routing.Design {
		return &routing.Design{Network: net, Routing: xy, Traffic: routing.Traffic{To: to}}
	}
	for _, c := range []struct {
		design *routing.Design
		want   string
	}{
		{nil, "is nil"},
		{&routing.Design{}, "no network"},
		{design.New(nil, xy), "no network"},
		{design.New(&routing.Network{}, xy), "no network"},
		{&routing.Design{Network: &routing.Network{}, Routing: xy}, "no network"},
		{&routing.Design{Network: net, Routing: xy, Transition: &routing.Transition{}}, "ransition"},
		{sending(func(routing.Endpoint) routing.Destinations { panic("oops") }), "panicked: oops"},
		{sending(func(routing.Endpoint) routing.Destinations { return larger.Destinations(12) }), "another network"},
		{first(func(p *routing.Packet) { p.DestIn(larger.Destinations(12)) }), "another network"},
		{first(func(p *routing.Packet) { p.Fail(nil) }), "no reason"},
		{first(func(p *routing.Packet) { p.Begin(1) }), "only Start may"},
		{first(func(p *routing.Packet) { p.Any(math.MaxInt) }), "MaxChannels"},
		{first(func(p *routing.Packet) { routing.Lookup(p, []int{0}) }), "out of range"},
		{first(func(p *routing.Packet) { p.Consult(nil, xy.Route, routing.AsBoundFor(-1)) }), "negative address"},
		{first(func(p *routing.Packet) { p.Offer(routing.Hop{Link: net.Out(p.At())[0], Branch: -1}) }), "branch -1"},
		{design.New(net, routing.Routing{Route: xy.Route, Start: func(p *routing.Packet) { p.Begin(0); p.Deliver() }}),
			"only Route may"},
	} {
		ctx := t.Context()
		for name, err := range map[string]error{
			"check":  errorOf(analyze.Check(ctx, c.design, analyze.Options{})),
			"verify": verify.Check(ctx, c.design, good.Evidence()),
			"repair": errorOf(repair.Find(ctx, c.design, repair.Options{})),
			"run":    errorOf(livelock.Run(ctx, c.design, livelock.Config{})),
		} {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s gives %v, want %q", name, err, c.want)
			}
		}
	}
}

// Taking turns among VCs can deadlock on a ring, but no single pass over the routing need show a cycle.
func TestARoutingThatKeepsStateIsRefused(t *testing.T) {
	const vcs = 64
	d := checked.Load(t, "ring:4", design.Settings{Routing: "minimal", VCs: vcs}).Design
	var turn atomic.Int64
	for name, r := range map[string]routing.Routing{
		"route": {Route: func(p *routing.Packet) {
			vc := int(turn.Add(1) % vcs)
			for _, h := range p.Consult(nil, d.Routing.Route) {
				h.VC = vc
				p.Offer(h)
			}
		}},
		"start": {Route: d.Routing.Route, Start: func(p *routing.Packet) { p.Begin(int(turn.Add(1))) }},
	} {
		if _, err := analyze.Check(t.Context(), design.New(d.Network, r), analyze.Options{}); err == nil ||
			!strings.Contains(err.Error(), "not pure") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBadArgumentsAreErrors(t *testing.T) {
	ctx, mesh := t.Context(), checked.Load(t, "mesh:3x3", design.Settings{Routing: "xy"})
	ring := checked.Load(t, "ring:5", design.Settings{Routing: "minimal"})
	_, _, noNetwork := algorithm.New(ctx, "xy", nil, 0)
	oddGrid, eval := mesh.Design.Network.Wiring(), routing.NewEvaluator(mesh.Design)
	oddGrid.Grid.Kind = 9
	for name, err := range map[string]error{
		"no result":       errorOf(gate.Apply(ctx, nil, gate.Rules{})),
		"an empty result": errorOf(gate.Apply(ctx, &analyze.Result{}, gate.Rules{MaxHops: 3})),
		"no such verdict": errorOf(gate.Apply(ctx, mesh, gate.Rules{ExpectWhole: new(analyze.Verdict(7))})),
		"no evidence":     verify.Check(ctx, mesh.Design, nil),
		"unlike networks": errorOf(repair.CostOf(ctx, mesh, ring)),
		"no cost":         errorOf(repair.CostOf(ctx, nil, ring)),
		"negative VCs":    errorOf(repair.Find(ctx, ring.Design, repair.Options{MaxVCs: -1})),
		"endless run": errorOf(livelock.Run(ctx, ring.Design,
			livelock.Config{Load: 1, Cycles: math.MaxInt64, Warmup: 5})),
		"replay no design": errorOf(livelock.Replay(ctx, nil, ring.Deadlock.Witness, livelock.Config{})),
		"route no network": noNetwork,
		"no such grid":     errorOf(routing.NewNetwork(oddGrid)),
		"no such channel":  errorOf(eval.Hops(routing.Position{In: 999})),
		"no such source":   errorOf(eval.Starts(99, 0)),
	} {
		if err == nil {
			t.Errorf("%s gives no error", name)
		}
	}
	ended, cancel := context.WithCancel(ctx)
	cancel()
	for i, err := range []error{
		errorOf(analyze.Check(ended, mesh.Design, analyze.Options{})), errorOf(gate.Apply(ended, mesh, gate.Rules{})),
		verify.Check(ended, mesh.Design, mesh.Evidence()), errorOf(repair.Find(ended, mesh.Design, repair.Options{})),
		errorOf(livelock.Run(ended, mesh.Design, livelock.Config{})),
	} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("call %d after its context ended: %v", i, err)
		}
	}
}

func TestANetworkSharesNothingWithItsWiring(t *testing.T) {
	net, err := routing.NewNetwork(routing.Wiring{
		Nodes: []string{"a"}, Hosts: []routing.Host{{Name: "h", Addresses: []string{"x"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	net.Wiring().Hosts[0].Addresses[0] = "y"
	if got := net.Wiring().Hosts[0].Addresses[0]; got != "x" {
		t.Errorf("the address became %q", got)
	}
}

func TestOwnedByTakesAnyOrder(t *testing.T) {
	net := checked.Load(t, "mesh:12x12", design.Settings{Routing: "xy"}).Design.Network
	got := slices.Collect(net.Members(net.OwnedBy(143, 0, 70, 0)))
	if !slices.Equal(got, []routing.Address{0, 70, 143}) {
		t.Error(got)
	}
}
