package analyze_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// broadcasts adds to a grid's unicast routing a broadcast from each sender, or from all, along
// the dimensions in the given order.
func broadcasts(
	t *testing.T, spec string, flow routing.FlowControl, order []int, senders ...routing.Endpoint,
) *routing.Design {
	t.Helper()
	d := exactDesign(t, spec, design.Settings{Routing: "dor"})
	net, unicast := d.Network, d.Routing.Route
	d.Flow = flow
	d.Routing.Start = func(p *routing.Packet) {
		p.Begin(0)
		if senders == nil || slices.Contains(senders, p.Source()) {
			p.Begin(1)
		}
	}
	d.Routing.Route = func(p *routing.Packet) {
		if p.State() == 0 {
			unicast(p)
			return
		}
		came, way := -1, 0
		if in, _ := p.In(); in != routing.NoLink {
			came, way = net.Heading(in)
			p.Offer(routing.Hop{Link: routing.NoLink, Host: routing.NoEndpoint, Due: true, Branch: 1})
		}
		for _, dim := range order[max(0, slices.Index(order, came)):] {
			for _, sign := range []int{-1, 1} {
				if l := net.Step(p.At(), dim, sign); l != routing.NoLink && (dim != came || sign == way) {
					p.Offer(routing.Hop{Link: l, VC: routing.AnyVC, State: 1, Branch: 2 + int(l)})
				}
			}
		}
	}
	return d
}

func TestBroadcastTrees(t *testing.T) {
	xy, yx, cut := []int{0, 1}, []int{1, 0}, routing.FlowControl{Switching: routing.CutThrough}
	for _, c := range []struct {
		spec    string
		flow    routing.FlowControl
		order   []int
		senders []routing.Endpoint
		want    analyze.Verdict
		packets int
	}{
		{spec: "mesh:2x2", order: xy, want: analyze.Unsafe, packets: 2},
		{spec: "mesh:8x8", order: xy, want: analyze.Unsafe, packets: 2},
		{spec: "hypercube:3", order: []int{0, 1, 2}, want: analyze.Unsafe, packets: 2},
		{spec: "mesh:3x3", order: xy, flow: routing.FlowControl{Switching: routing.Circuit},
			want: analyze.Unsafe, packets: 2},
		{spec: "mesh:3x3", order: xy, flow: routing.FlowControl{Switching: routing.PipelinedCircuit},
			want: analyze.Undecided},
		{spec: "mesh:4x4", order: xy, flow: cut, want: analyze.Safe},
		{spec: "mesh:4x4", order: yx, flow: cut, want: analyze.Unsafe},
		{spec: "mesh:4x4", order: xy, senders: []routing.Endpoint{5}, want: analyze.Safe},
		{spec: "mesh:4x4", order: yx, senders: []routing.Endpoint{5, 6}, want: analyze.Unsafe, packets: 2},
		{spec: "mesh:2x2", order: yx, want: analyze.Unsafe, packets: 2},
	} {
		d := broadcasts(t, c.spec, c.flow, c.order, c.senders...)
		r := checkWith(t, d, analyze.Options{Strict: true})
		if r.Verdict != c.want || c.packets > 0 && len(r.Deadlock.Witness.Packets) != c.packets {
			t.Errorf("%+v: %v, with the witness %+v", c, r.Deadlock.Finding, r.Deadlock.Witness)
		}
		if err := verify.Check(t.Context(), d, r.Evidence()); err != nil {
			t.Errorf("%+v: %v", c, err)
		}
		if slices.Contains(r.Assumes, "branches are copied independently") != (c.flow == cut) {
			t.Errorf("%+v assumes %q", c, r.Assumes)
		}
	}
}

// One sender's tree is safe by itself. A unicast from one of its branches into the other closes the trap.
func TestUnicastAcrossATree(t *testing.T) {
	for _, across := range []bool{false, true} {
		d := broadcasts(t, "mesh:2x2", routing.FlowControl{}, []int{0, 1}, 0)
		net, tree := d.Network, d.Routing.Route
		d.Traffic.To = func(e routing.Endpoint) routing.Destinations {
			return net.Destinations(map[routing.Endpoint][]routing.Address{0: {3}, 1: {2}}[e]...)
		}
		way := []routing.Node{1, 0, 2}
		if across {
			way = []routing.Node{1, 3, 1, 0, 2}
		}
		d.Routing.Route = func(p *routing.Packet) {
			switch step := -p.State(); {
			case p.Source() == 0:
				tree(p)
			case step == len(way)-1:
				p.Deliver()
			default:
				p.GoAs(net.Between(p.At(), way[step+1]), 0, p.State()-1)
			}
		}
		r := checkWith(t, d, analyze.Options{})
		if err := verify.Check(t.Context(), d, r.Evidence()); err != nil || len(r.Cycles) > 0 ||
			r.Verdict != unsafeIf(across) {
			t.Errorf("across %v: %v, and the checker says %v", across, r.Deadlock.Finding, err)
		}
		if err := verify.Check(t.Context(), d, claimOrder(r)); (err != nil) != across {
			t.Errorf("across %v: of a plain order the checker says %v", across, err)
		}
	}
}

// claimOrder gives evidence that calls r safe because it has no cycle.
func claimOrder(r *analyze.Result) *verify.Evidence {
	e := r.Evidence()
	e.Deadlock = verify.Deadlock{
		Verdict: verify.Safe, Flow: r.Design.Flow, Order: text.Each(r.Graph.Order(), r.Design.Network.ChannelName),
	}
	return e
}

func TestBranchesWithBubblesOrNoBuffers(t *testing.T) {
	bubbles := routing.FlowControl{Switching: routing.CutThrough, Bubble: true}
	for _, c := range []struct {
		routing string
		flow    routing.FlowControl
		forks   bool
		want    analyze.Verdict
	}{
		{"dor", bubbles, false, analyze.Safe},
		{"dor", bubbles, true, analyze.Undecided},
		{"deflection", routing.FlowControl{Switching: routing.Bufferless, Priority: routing.OldestFirst}, false,
			analyze.Undecided},
	} {
		d := exactDesign(t, "ring:5", design.Settings{Routing: c.routing})
		d.Flow = c.flow
		plain, unicast := checkWith(t, d, analyze.Options{}).Evidence(), d.Routing.Route
		d.Routing.Route = func(p *routing.Packet) {
			for _, h := range p.Consult(nil, unicast) {
				p.Offer(h)
				if c.forks {
					h.Branch = 1
					p.Offer(h)
				}
			}
			p.Offer(routing.Hop{Link: routing.NoLink, Host: routing.NoEndpoint, Due: true, Branch: 2})
		}
		r := checkWith(t, d, analyze.Options{})
		if err := verify.Check(t.Context(), d, r.Evidence()); err != nil || r.Verdict != c.want {
			t.Errorf("%+v: %v, and the checker says %v", c, r.Deadlock.Finding, err)
		}
		if err := verify.Check(t.Context(), d, plain); (err == nil) != (c.want == analyze.Safe) {
			t.Errorf("%+v: of the proof for unicast the checker says %v", c, err)
		}
	}
}

func TestTamperedEvidenceOnForks(t *testing.T) {
	d := broadcasts(t, "mesh:2x2", routing.FlowControl{}, []int{0, 1})
	r := checkWith(t, d, analyze.Options{})
	order := claimOrder(r).Deadlock.Order
	for want, tamper := range map[string]func(*verify.Deadlock){
		"an order does not cover": func(e *verify.Deadlock) {
			*e = verify.Deadlock{Verdict: verify.Safe, Order: order}
		},
		"a removal does not cover": func(e *verify.Deadlock) {
			*e = verify.Deadlock{
				Verdict: verify.Safe, Removal: []verify.Removal{{Rule: verify.Drains, Channels: order}},
			}
		},
		"only the rule drains": func(e *verify.Deadlock) {
			*e = verify.Deadlock{
				Verdict: verify.Safe, Removal: []verify.Removal{{Rule: verify.Search, Channels: order}},
			}
		},
		"it holds":          func(e *verify.Deadlock) { e.Schedule.Packets[0].Flits = 1 },
		"waits for nothing": func(e *verify.Deadlock) { e.Schedule.Packets[0].Waits = nil },
		"behind another": func(e *verify.Deadlock) {
			e.Schedule.Packets = append(e.Schedule.Packets, e.Schedule.Packets[0])
			first := e.Schedule.Moves[slices.IndexFunc(e.Schedule.Moves,
				func(m verify.Move) bool { return m.Packet == 0 })]
			e.Schedule.Moves = append(e.Schedule.Moves, verify.Move{Packet: 2, Hop: first.Hop})
		},
	} {
		e := r.Evidence()
		tamper(&e.Deadlock)
		if err := verify.Check(t.Context(), d, e); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a rejection with %q", err, want)
		}
	}
}

func TestRandomMulticast(t *testing.T) {
	const seeds, plays = 150, 20
	seen, confirmed := map[analyze.Verdict]int{}, 0
	for seed := range seeds * *moreSeeds {
		d := testkit.RandomMulticast(seed)
		want, rng := oracleAnswer(t, d), rand.New(rand.NewPCG(seed, 3))
		d.Flow = []routing.FlowControl{
			{}, {Switching: routing.CutThrough}, {Switching: routing.Circuit}, {Reuse: routing.ReuseTail},
			{Wait: routing.WaitOne}, {Switching: routing.StoreAndForward, Wait: routing.WaitOne},
			{Wait: routing.WaitPort},
		}[seed%7].Mildest()
		r := checkWith(t, d, analyze.Options{Budget: 20_000})
		try := trial{t, r, want}
		try.livelock()
		try.require(r.Delivery.Broken == want.Broken, "%d pairs are broken, want %d", r.Delivery.Broken, want.Broken)
		err := verify.Check(t.Context(), d, r.Evidence())
		try.require(err == nil, "the evidence for %v fails: %v", r.Deadlock.Finding, err)
		stuck := ""
		for i := 0; i < plays && stuck == ""; i++ {
			stuck = want.CopiesStick(d.Flow, rng)
		}
		try.require(stuck == "" || r.Deadlock.Verdict != analyze.Safe, "%v, but these are stuck: %s",
			r.Deadlock.Finding, stuck)
		if stuck != "" {
			confirmed++
		}
		if r.Graph.States.Forks {
			seen[r.Deadlock.Verdict]++
		}
		if r.Deadlock.Verdict != analyze.Safe && len(r.Cycles) == 0 {
			try.require(verify.Check(t.Context(), d, claimOrder(r)) != nil, "an order passes, but: %v",
				r.Deadlock.Finding)
		}
	}
	if min(seen[analyze.Safe], seen[analyze.Unsafe], confirmed) < seeds/10 {
		t.Errorf("the cases are too much alike: %v, and the oracle found %d deadlocks", seen, confirmed)
	}
}

func TestQueuesGetOneFlitPackets(t *testing.T) {
	d := exactDesign(t, "../docs/examples/request-reply.yaml", design.Settings{})
	r := checkWith(t, d, analyze.Options{})
	w := r.Deadlock.Witness
	if w == nil || w.Buffer != 1 ||
		slices.ContainsFunc(w.Packets, func(p routing.Scheduled) bool { return p.Flits != 1 }) {
		t.Errorf("%v, with the witness %+v", r.Deadlock.Finding, w)
	}
	if err := verify.Check(t.Context(), d, r.Evidence()); err != nil {
		t.Error(err)
	}
}

// One sender's multicasts may pass each other on two VCs. That is harmless only if a head takes whichever is free.
func TestTreesOnSeveralVCs(t *testing.T) {
	for _, c := range []struct {
		settings string
		want     analyze.Verdict
	}{
		{"vcs: 2\nwait: any\nmulticast: {method: tree, from: ['(0,0)'], ejection: unlimited}", analyze.Safe},
		{"vcs: 3\nwait: port\nmulticast: {method: tree, from: ['(2,1)'], ejection: 3}", analyze.Safe},
		{"vcs: 2\nwait: one\nmulticast: {method: tree, from: ['(0,0)'], ejection: unlimited}", analyze.Unsafe},
		{"vcs: 2\nwait: any\nmulticast: {method: tree, from: ['(0,0)'], ejection: 1}", analyze.Unsafe},
		{"vcs: 2\nmulticast: {method: tree, from: ['(0,0)'], ejection: unlimited}", analyze.Undecided},
	} {
		path := filepath.Join(t.TempDir(), "tree.yaml")
		if err := os.WriteFile(path, []byte("topology: mesh:5x3\nrouting: xy\nreuse: empty\n"+c.settings),
			0o600); err != nil {
			t.Fatal(err)
		}
		d, err := design.Load(t.Context(), path, design.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		r := checkWith(t, d, analyze.Options{Budget: 1_000_000})
		shown, err := verify.Confirm(t.Context(), d, r.Evidence())
		if r.Verdict != c.want || err != nil || string(shown.Verdict()) != c.want.String() {
			t.Fatalf("%s: %v, and the checker says %+v, %v", c.settings, r.Deadlock.Finding, shown, err)
		}
		shown, err = verify.Confirm(t.Context(), d, claimOrder(r))
		if passes := err == nil && shown.Verdict() == verify.Safe; passes != (c.want == analyze.Safe) {
			t.Errorf("%s: an order alone gives %+v, %v", c.settings, shown, err)
		}
		if c.want == analyze.Safe && simulatorSticks(t, d) {
			t.Errorf("%s: it deadlocks in the simulator", c.settings)
		}
		if w := r.Deadlock.Witness; w != nil {
			if _, err := livelock.Replay(t.Context(), d, w, livelock.Config{}); err != nil {
				t.Errorf("%s: the simulator does not replay the deadlock: %v", c.settings, err)
			}
		}
	}
}

func simulatorSticks(t *testing.T, d *routing.Design) bool {
	t.Helper()
	share := 0.7
	for _, flits := range []int{2, 3, 4, 6, 9} {
		c := livelock.Config{Load: 0.6, MulticastShare: &share, Packet: flits, Buffer: 2, Cycles: 4000, Seed: 1}
		run, err := livelock.Run(t.Context(), d, c)
		if err != nil {
			t.Fatal(err)
		}
		if run.Outcome == livelock.Deadlock {
			return true
		}
	}
	return false
}
