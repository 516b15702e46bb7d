package subnet

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
)

const firstHostPort = 100

// randomSubnet has parallel cables, switches with no host, ports with two LIDs,
// adapters with two ports, and tables that follow a random tree for each LID.
func randomSubnet(t *testing.T, r *rand.Rand) *model {
	t.Helper()
	n := 4 + r.IntN(9)
	w, facts := routing.Wiring{}, &infiniband.Facts{Switches: make([]infiniband.Switch, n)}
	for v := range n {
		w.Nodes = append(w.Nodes, fmt.Sprint("s", v))
	}
	for i := 1; i < n+1+r.IntN(n); i++ {
		a, b := i, r.IntN(min(i, n-1))
		if i >= n {
			a = b + 1 + r.IntN(n-b-1)
		}
		w.Wires = append(w.Wires, routing.Wire{From: routing.Node(a), To: routing.Node(b)},
			routing.Wire{From: routing.Node(b), To: routing.Node(a)})
		cable := infiniband.Cable{Out: uint8(i), In: uint8(i)}
		facts.Cables = append(facts.Cables, cable, cable)
	}
	for e := range n {
		host := routing.Host{Name: fmt.Sprint("h", e), At: routing.Node(r.IntN(n))}
		for range 1 + r.IntN(2) {
			facts.LIDs = append(facts.LIDs, uint16(len(facts.LIDs)+1))
			host.Addresses = append(host.Addresses, fmt.Sprint("lid", len(facts.LIDs)))
		}
		w.Hosts, facts.Hosts = append(w.Hosts, host), append(facts.Hosts,
			infiniband.Host{Owner: infiniband.Owner{NodeGUID: uint64(max(1, e))}, SwitchPort: uint8(firstHostPort + e)})
	}
	net, err := routing.NewNetwork(w)
	if err != nil {
		t.Fatal(err)
	}
	m := newModel(net, facts)
	for v := range facts.Switches {
		facts.Switches[v].Table = slices.Repeat([]uint8{infiniband.NoPort}, len(facts.LIDs)+1)
	}
	for a, lid := range facts.LIDs {
		home, port := m.home(routing.Address(a))
		facts.Switches[home].Table[lid] = port
		for joined := 1; joined < n; {
			l := routing.Link(r.IntN(net.Links()))
			entry := &facts.Switches[net.From(l)].Table[lid]
			if *entry == infiniband.NoPort && facts.Switches[net.To(l)].Port(lid) != infiniband.NoPort {
				*entry, joined = facts.Cables[l].Out, joined+1
			}
		}
	}
	return m
}

// verdict is the analyser's word on the tables, for the paths that take picks.
func verdict(
	t *testing.T, m *model, tables []infiniband.Switch, take func(routing.Endpoint, routing.Address) bool,
) analyze.Verdict {
	t.Helper()
	d := &routing.Design{Network: m.net, Flow: routing.FlowControl{Switching: routing.CutThrough}}
	d.Routing.Route = func(p *routing.Packet) {
		if port := tables[p.At()].Port(m.facts.LIDs[p.Dest()]); port >= firstHostPort && port != infiniband.NoPort {
			p.DeliverTo(routing.Endpoint(port - firstHostPort))
		} else {
			p.Go(m.byPort[p.At()][port], 0)
		}
	}
	d.Traffic.To = func(e routing.Endpoint) routing.Destinations {
		var to []routing.Address
		for a := range routing.Address(m.net.Addresses()) {
			if m.net.Owner(a) != e && take(e, a) {
				to = append(to, a)
			}
		}
		return m.net.Destinations(to...)
	}
	r, err := analyze.Check(t.Context(), d, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r.Verdict
}

func everyPath(routing.Endpoint, routing.Address) bool { return true }

func TestNewTablesAreSafe(t *testing.T) {
	seeds, unsafe := testkit.Samples(18, 45), uint64(0)
	for seed := range seeds {
		r := rand.New(rand.NewPCG(seed, 0))
		m := randomSubnet(t, r)
		whole := seed%3 > 0
		if !whole { // a hole, a wrong delivery or a forwarding loop
			v := r.IntN(m.net.Nodes())
			m.facts.Switches[v].Table[1] = infiniband.NoPort
			m.facts.Switches[v].Table[2] = m.facts.Cables[m.net.Out(routing.Node(v))[0]].Out
		}
		if verdict(t, m, m.facts.Switches, everyPath) == analyze.Unsafe {
			unsafe++
		}
		found, err := m.reroute(t.Context())
		if err != nil {
			t.Fatalf("seed %d: no tables (%v)", seed, err)
		}
		if got := verdict(t, m, found.switches, everyPath); got != analyze.Safe {
			t.Errorf("seed %d: the new tables are %v", seed, got)
		}
		for a, routes := routing.Address(0), m.newTree(); whole && int(a) < m.net.Addresses(); a++ {
			m.follow(routes, found.switches, a)
			if len(routes.order) < m.net.Nodes() {
				t.Errorf("seed %d: a switch has lost its route to LID %d", seed, m.facts.LIDs[a])
			}
		}
	}
	if 9*unsafe < 4*seeds {
		t.Errorf("only %d fabrics needed a fix", unsafe)
	}
}

func TestThePathsOfEachSLAreSafe(t *testing.T) {
	split := 0
	for seed := range uint64(120) {
		m := randomSubnet(t, rand.New(rand.NewPCG(seed, 1)))
		oneWay := seed%3 == 0
		found, err := m.layer(t.Context(), usualVLs, oneWay)
		if errors.As(err, new(fix.Refusal)) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		split += min(1, found.count-1)
		for sl := range uint8(found.count) {
			got := verdict(t, m, m.facts.Switches, func(e routing.Endpoint, a routing.Address) bool {
				return found.sl(e, a) == sl
			})
			if got != analyze.Safe {
				t.Errorf("seed %d: SL %d is %v", seed, sl, got)
			}
		}
		for a := range routing.Address(m.net.Addresses()) {
			if found.sl(0, a) != found.sl(1, a) {
				t.Errorf("seed %d: the two ports of an adapter differ on LID %d", seed, m.facts.LIDs[a])
			}
			for b := range routing.Address(m.net.Addresses()) {
				if !oneWay && found.sl(m.net.Owner(a), b) != found.sl(m.net.Owner(b), a) {
					t.Errorf("seed %d: the two directions between LIDs %d and %d differ", seed, a+1, b+1)
				}
			}
		}
	}
	if split < 20 {
		t.Errorf("only %d fabrics got a second SL", split)
	}
}

func TestTablesAreFoundForTheTreeOfAllHosts(t *testing.T) {
	for seed := range testkit.Samples(12, 40) {
		m := randomSubnet(t, rand.New(rand.NewPCG(seed, 3)))
		rows, centre := m.newBuilder().broadcast()
		if !m.hold(multicast{trees: withGroup(nil, rows), centre: centre}) {
			t.Fatalf("seed %d: a tree has a cycle", seed)
		}
		if _, err := m.reroute(t.Context()); err != nil {
			t.Errorf("seed %d: no tables (%v)", seed, err)
		}
	}
}
