package protocol_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/protocol"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/topology"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// routed is a design for one class. "by-source" goes by xy from even sources and by yx from odd ones.
func routed(t *testing.T, net *routing.Network, spec string) *routing.Design {
	t.Helper()
	if spec == "by-source" {
		both := []*routing.Design{routed(t, net, "xy"), routed(t, net, "yx")}
		route := func(p *routing.Packet) { both[p.Source()%2].Routing.Route(p) }
		return &routing.Design{Network: net, Routing: routing.Routing{Route: route}}
	}
	r, wide, err := algorithm.New(t.Context(), spec, net, 0)
	if err != nil {
		t.Fatal(err)
	}
	return &routing.Design{Network: wide, Routing: r}
}

func randomProtocol(t *testing.T, rng *rand.Rand) protocol.Protocol {
	t.Helper()
	net := must(topology.New([]string{"mesh:2x2", "mesh:3x2"}[rng.IntN(2)]))
	specs := []string{"xy", "yx", "minimal", "o1turn", "valiant", "by-source"}
	if rng.IntN(3) == 0 {
		w := net.Wiring()
		w.Hosts = []routing.Host{{Name: "a", At: 0}, {Name: "b", At: 0},
			{Name: "c", At: 3, Addresses: []string{"c0", "c1"}}, {Name: "d", At: 1}}
		net = must(routing.NewNetwork(w))
	}
	some := func() (set []bool) {
		for range net.Endpoints() * max(0, rng.IntN(3)-1) {
			set = append(set, rng.IntN(3) > 0)
		}
		return set
	}
	p := protocol.Protocol{
		Networks: []string{"p", "q", "r"}[:1+rng.IntN(3)], Queues: []string{"u", "v", "w"}[:1+rng.IntN(3)],
		Classes: make([]protocol.Class, 2+rng.IntN(3)),
	}
	for i := range p.Classes {
		c := &p.Classes[i]
		c.Name, c.Network, c.Senders, c.Receivers = fmt.Sprint("m", i), rng.IntN(len(p.Networks)), some(), some()
		c.Queue, c.Design = rng.IntN(len(p.Queues)), routed(t, net, specs[rng.IntN(len(specs))])
		for earlier := range i {
			if rng.IntN(2) == 0 {
				p.Classes[earlier].Causes, c.To = append(p.Classes[earlier].Causes, i), routing.Target(rng.IntN(3))
			}
		}
	}
	return p
}

// naive lists the dependencies of a protocol by name, one whole message at a time.
type naive struct {
	protocol.Protocol
	net   *routing.Network
	edges map[[2]string]bool
	// lying has each channel with each message that can be in it.
	lying map[[2]string]bool
	sent  map[message]bool
}

type message struct {
	class        int
	origin, from routing.Endpoint
	to           routing.Address
}

func in(set []bool, e routing.Endpoint) bool { return set == nil || set[e] }

// queue names the inbox or the outbox of e, or gives "" if no message waits for another there.
func (n *naive) queue(kind string, queue int, e routing.Endpoint) string {
	for _, c := range n.Classes {
		for _, next := range c.Causes {
			if kind == "inbox" && c.Queue == queue || kind == "outbox" && n.Classes[next].Queue == queue {
				if len(n.Queues) > 1 {
					kind += "[" + n.Queues[queue] + "]"
				}
				return kind + "@" + n.net.EndpointName(e)
			}
		}
	}
	return ""
}

func (n *naive) channel(network int, l routing.Link, vc int) string {
	widths := make([]int, len(n.Networks))
	for _, c := range n.Classes {
		widths[c.Network] = max(widths[c.Network], c.Design.Network.VCs(l))
	}
	total := 0
	for i, width := range widths {
		total += width
		if i < network {
			vc += width
		}
	}
	if total == 1 {
		return n.net.LinkName(l)
	}
	return fmt.Sprint(n.net.LinkName(l), "/", vc)
}

func (n *naive) step(m message, held, wanted string) {
	if wanted == "" {
		return
	}
	label := routing.Label{
		Class: n.Classes[m.class].Name, From: n.net.EndpointName(m.from), To: n.net.AddressName(m.to),
	}
	if n.lying[[2]string{wanted, fmt.Sprint(label)}] = true; held != "" {
		n.edges[[2]string{held, wanted}] = true
	}
}

func (n *naive) send(m message, cause string) {
	c, receiver := n.Classes[m.class], n.net.Owner(m.to)
	outbox, inbox := n.queue("outbox", c.Queue, m.from), n.queue("inbox", c.Queue, receiver)
	n.step(m, cause, outbox)
	if n.sent[m] {
		return
	}
	n.sent[m] = true
	eval := routing.NewEvaluator(c.Design)
	var walk func(at routing.Position, held string)
	walk = func(at routing.Position, held string) {
		for _, h := range slices.Clone(must(eval.Hops(at))) {
			if h.Link == routing.NoLink {
				n.step(m, held, inbox)
				continue
			}
			next := n.channel(c.Network, h.Link, h.VC)
			n.step(m, held, next)
			walk(routing.Position{At: n.net.To(h.Link), In: c.Design.Network.Channel(h.Link, h.VC), State: h.State,
				Source: m.from, Dest: m.to}, next)
		}
	}
	if receiver == m.from {
		n.step(m, outbox, inbox)
	} else {
		for _, state := range slices.Clone(must(eval.Starts(m.from, m.to))) {
			walk(routing.Position{At: n.net.Router(m.from), In: routing.NoChannel, State: state, Source: m.from,
				Dest: m.to}, outbox)
		}
	}
	for _, next := range c.Causes {
		for a := range routing.Address(n.net.Addresses()) {
			owner, caused := n.net.Owner(a), n.Classes[next]
			goes := []bool{routing.ToAny: owner != receiver, routing.ToSender: owner == m.from,
				routing.ToOrigin: owner == m.origin}[caused.To]
			if goes && in(caused.Senders, receiver) && in(caused.Receivers, owner) {
				n.send(message{next, m.origin, receiver, a}, inbox)
			}
		}
	}
}

func newNaive(p protocol.Protocol) *naive {
	n := &naive{p, p.Classes[0].Design.Network, map[[2]string]bool{}, map[[2]string]bool{}, map[message]bool{}}
	for i, c := range p.Classes {
		if slices.ContainsFunc(p.Classes, func(c protocol.Class) bool { return slices.Contains(c.Causes, i) }) {
			continue
		}
		for e := range routing.Endpoint(n.net.Endpoints()) {
			for a := range routing.Address(n.net.Addresses()) {
				if owner := n.net.Owner(a); owner != e && in(c.Senders, e) && in(c.Receivers, owner) {
					n.send(message{i, e, e, a}, "")
				}
			}
		}
	}
	return n
}

// labels walks every packet of d, and gives each channel with the label of each packet in it.
func labels(t *testing.T, d *routing.Design) map[[2]string]bool {
	t.Helper()
	net, steps := d.Network, routing.NewStepper(d)
	lying, seen := map[[2]string]bool{}, map[routing.Position]bool{}
	var walk func(at routing.Position)
	walk = func(at routing.Position) {
		hops := slices.Clone(must(steps.Step(at)))
		if len(hops) == 0 {
			t.Errorf("%v is stranded", at)
		}
		for _, h := range hops {
			if h.Link == routing.NoLink {
				if !net.Delivers(h.Hop, at.At, at.Dest) {
					t.Errorf("%v is misdelivered", at)
				}
				continue
			}
			if net.Inner(h.Link) && at.In != routing.NoChannel && net.Inner(linkOnly(net.LinkOf(at.In))) &&
				h.Link != hops[0].Link {
				t.Errorf("%v is offered a choice of queues, which would pass for an escape", at)
			}
			next := net.After(at, h)
			if !seen[next] {
				seen[next], lying[[2]string{net.ChannelName(next.In),
					fmt.Sprint(analyze.LabelAt(d, next))}] = true, true
				walk(next)
			}
		}
	}
	for e := range routing.Endpoint(net.Endpoints()) {
		for a := range routing.Address(net.Addresses()) {
			if !d.Sends(e, a) {
				continue
			}
			for _, at := range must(steps.Starts(e, a)) {
				walk(at)
			}
		}
	}
	return lying
}

func linkOnly(l routing.Link, _ int) routing.Link { return l }

func differ(t *testing.T, what string, got, want map[[2]string]bool) {
	t.Helper()
	for pair := range maps.Keys(want) {
		if !got[pair] {
			t.Fatalf("%s: %v is missing", what, pair)
		}
	}
	for pair := range maps.Keys(got) {
		if !want[pair] {
			t.Fatalf("%s: %v is extra", what, pair)
		}
	}
}

func TestAgainstNaiveModel(t *testing.T) {
	const cases = 120
	compared := 0
	for seed := range uint64(cases) {
		p := randomProtocol(t, rand.New(rand.NewPCG(seed, 8)))
		want := newNaive(p)
		d, err := protocol.Declare(t.Context(), p)
		if refused := (*protocol.ClassError)(nil); errors.As(err, &refused) {
			silent := func(class int) bool {
				return !slices.ContainsFunc(slices.Collect(maps.Keys(want.sent)),
					func(m message) bool { return m.class == class })
			}
			if !silent(refused.Class) {
				t.Fatalf("seed %d: refused, though the class is sent: %v", seed, err)
			}
			continue
		}
		deps := must(must(cdg.Explore(t.Context(), must(d, err))).Dependencies(t.Context()))
		got := map[[2]string]bool{}
		for c := range routing.Channel(d.Network.Channels()) {
			for _, next := range deps.Out(c) {
				got[[2]string{d.Network.ChannelName(c), d.Network.ChannelName(next)}] = true
			}
		}
		differ(t, fmt.Sprint("dependencies of seed ", seed), got, want.edges)
		differ(t, fmt.Sprint("messages of seed ", seed), labels(t, d), want.lying)
		compared++
	}
	if compared < cases/2 {
		t.Errorf("only %d of %d protocols were compared", compared, cases)
	}
}

func TestClassesCountTogetherTowardsTheLimitOfChannels(t *testing.T) {
	wiring := must(topology.New("mesh:12x12")).Wiring()
	for l := range wiring.Wires {
		wiring.Wires[l].VCs = 256
	}
	net := must(routing.NewNetwork(wiring))
	class := protocol.Class{Name: "c", Design: routed(t, net, "xy")}
	classes := slices.Repeat([]protocol.Class{class}, routing.MaxChannels/net.Channels()+1)
	_, err := protocol.Declare(t.Context(), protocol.Protocol{Classes: classes})
	if err == nil || !strings.Contains(err.Error(), "the 63 classes have 8515584 channels") {
		t.Fatalf("got %v", err)
	}
}
