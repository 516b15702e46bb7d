package draw_test

import (
	"bytes"
	"encoding/xml"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
	"github.com/cdg/cdg/routing/topology"
)

var redraw = flag.Bool("redraw", false, "rewrite the pictures in the manual")

func svgOfScene(t *testing.T, s *scene.Scene) []byte {
	t.Helper()
	var svg bytes.Buffer
	if err := s.SVG(&svg); err != nil {
		t.Fatal(err)
	}
	return svg.Bytes()
}

func checkedDesign(t *testing.T, d *routing.Design) *analyze.Result {
	t.Helper()
	d.Flow = d.Flow.Mildest()
	r, err := analyze.Check(t.Context(), d, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func linesOfChannel(s *scene.Scene, c routing.Channel) []scene.Edge {
	return slices.DeleteFunc(slices.Clone(s.Edges), func(e scene.Edge) bool {
		return !slices.Contains(strings.Fields(e.Class), fmt.Sprint("c", int(c)))
	})
}

func requireNodesApart(t *testing.T, s *scene.Scene) {
	t.Helper()
	for i, a := range s.Nodes {
		for _, b := range s.Nodes[:i] {
			gap, room := a.At.Sub(b.At), a.Size.Add(b.Size).Times(0.5)
			if apart := math.Abs(gap.X) >= room.X || math.Abs(gap.Y) >= room.Y; !apart {
				t.Fatalf("%q at %v overlaps %q at %v", a.Label, a.At, b.Label, b.At)
			}
		}
	}
}

func TestManualShowsTheCurrentPicture(t *testing.T) {
	d, err := design.Load(t.Context(), "ring:4", design.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	for name, s := range map[string]*scene.Scene{
		"ring4.svg": draw.Network(checkedDesign(t, d)), "ncube8.svg": conflictInCube(t),
	} {
		path, want := "../../docs/images/"+name, svgOfScene(t, s)
		if *redraw {
			if err := os.WriteFile(path, want, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
			t.Errorf("%s is out of date (%v); run go test ./internal/draw -run Manual -redraw", path, err)
		}
	}
}

func TestNetworkShowsEveryChannelAndTheWitness(t *testing.T) {
	for _, name := range []string{
		"ring:2 minimal", "ring:4 minimal", "uniring:3 minimal", "mesh:4x4 minimal", "mesh:4x4 duato",
		"torus:4x4 dateline", "torus:5x5 dor", "torus:3x3x3 minimal",
		"hypercube:4 minimal", "hyperx:4x4 minimal", "fattree:4 minimal", "tree:4 minimal", "dragonfly:4 minimal",
		"circulant:16 minimal", "random:30 minimal",
	} {
		t.Run(name, func(t *testing.T) {
			r := analysed(t, name)
			s, net := draw.Network(r), r.Design.Network
			requireNodesApart(t, s)
			if again := draw.Network(r); !bytes.Equal(svgOfScene(t, s), svgOfScene(t, again)) {
				t.Error("two drawings differ")
			}
			for c := range routing.Channel(net.Channels()) {
				l, _ := net.LinkOf(c)
				if !slices.ContainsFunc(linesOfChannel(s, c), func(e scene.Edge) bool {
					return e.To != scene.Loose && s.Nodes[e.From].Name == net.NodeName(net.From(l)) &&
						s.Nodes[e.To].Name == net.NodeName(net.To(l)) &&
						e.Path[3].Sub(s.Nodes[e.To].At).Len() < s.Nodes[e.To].Size.Len()/2+4
				}) {
					t.Errorf("no arrow of %s reaches its router", net.ChannelName(c))
				}
			}
			for i, a := range s.Edges {
				for _, b := range s.Edges[:i] {
					if a.Path[0].Sub(b.Path[0]).Len()+a.Path[3].Sub(b.Path[3]).Len() < 6 ||
						a.Path[0].Sub(b.Path[3]).Len()+a.Path[3].Sub(b.Path[0]).Len() < 6 {
						t.Errorf("%s hides %s", a.Tooltip, b.Tooltip)
					}
				}
			}
			requireWitnessDrawn(t, r, s)
			passesGraphviz(t, s)
		})
	}
}

func requireWitnessDrawn(t *testing.T, r *analyze.Result, s *scene.Scene) {
	t.Helper()
	drawn := func(channels []routing.Channel, colour string, dashed bool) {
		for _, c := range channels {
			if !slices.ContainsFunc(linesOfChannel(s, c), func(e scene.Edge) bool {
				return e.Colour == colour && e.Dashed == dashed
			}) {
				t.Errorf("%s has no line in %s with dashed=%v", r.Design.Network.ChannelName(c), colour, dashed)
			}
		}
	}
	drawn(r.Deadlock.Escape, scene.Colour(1), false)
	if r.Deadlock.Witness != nil {
		for i, p := range r.Deadlock.Witness.Packets {
			drawn(p.Holds, scene.Colour(i), false)
			drawn(p.Waits, scene.Colour(i), true)
		}
	}
}

func TestLargeNetworkIsCutToTheWitness(t *testing.T) {
	for _, name := range []string{
		"mesh:16x16 minimal", "torus:20x20 dor", "hypercube:7 minimal", "dragonfly:6 minimal", "random:200 minimal",
	} {
		r := analysed(t, name)
		s := draw.Network(r)
		caption := strings.Join(s.Caption, " ")
		if r.Deadlock.Witness == nil || !strings.Contains(caption, "Cut down") ||
			strings.Contains(caption, "Not shown") {
			t.Errorf("%s: caption %q", name, caption)
		}
		requireWitnessDrawn(t, r, s)
		requireNodesApart(t, s)
	}
}

func TestMapStaysSmallAndSaysWhatItLeavesOut(t *testing.T) {
	for _, name := range []string{
		"mesh:64x64", "torus:12x12x12", "ring:3000", "hypercube:10", "hyperx:120", "fattree:16", "leafspine:64x32",
		"dragonfly:8", "random:900",
	} {
		net, err := topology.New(name)
		if err != nil {
			t.Fatal(err)
		}
		var all draw.Overlay
		for l := range routing.Link(net.Links()) {
			all.Links = append(all.Links, draw.LinkMark{Link: l, Pen: draw.Pen{Colour: scene.Colour(0)}})
		}
		for _, o := range []draw.Overlay{{}, all} {
			s := draw.Map(net, o)
			caption := strings.Join(s.Caption, " ")
			size := len(svgOfScene(t, s))
			if size >= 1e6 || len(s.Edges) == 0 ||
				!strings.Contains(caption, "Cut down") && !strings.Contains(caption, "left out") ||
				strings.Contains(caption, "Not shown") != (o.Links != nil) {
				t.Errorf("%s: %d bytes, %d lines, caption %q", name, size, len(s.Edges), caption)
			}
			requireNodesApart(t, s)
		}
	}
}

// oneWayRing routes round five routers with awkward names.
func oneWayRing(t *testing.T, flow routing.FlowControl,
	route func(p *routing.Packet, onward routing.Link)) *analyze.Result {
	t.Helper()
	wiring := routing.Wiring{Nodes: []string{`a"b`, "node", "<b>&", "c0:1", "düğüm"}}
	for i := range routing.Node(5) {
		wiring.Wires = append(wiring.Wires, routing.Wire{From: i, To: (i + 1) % 5})
	}
	net, err := routing.NewNetwork(wiring)
	if err != nil {
		t.Fatal(err)
	}
	return checkedDesign(t, &routing.Design{Name: "<i>", Network: net, Flow: flow,
		Routing: routing.Routing{Route: func(p *routing.Packet) { route(p, net.Out(p.At())[0]) }}})
}

func TestNetworkShowsEachKindOfFindingAndKeepsNamesAsText(t *testing.T) {
	round := func(p *routing.Packet, onward routing.Link) {
		if p.Arrived() {
			p.Deliver()
		} else {
			p.Go(onward, 0)
		}
	}
	broken := oneWayRing(t, routing.FlowControl{}, func(p *routing.Packet, onward routing.Link) {
		if p.At() != 2 || p.Arrived() {
			round(p, onward)
		}
	})
	looping := oneWayRing(t, routing.FlowControl{Switching: routing.Bufferless},
		func(p *routing.Packet, onward routing.Link) {
			p.Go(onward, 0)
			if p.Arrived() {
				p.Deliver()
			}
		})
	for title, want := range map[string]struct {
		r     *analyze.Result
		lines int // in the first colour; the deadlock's are tested elsewhere
	}{
		"A deadlock":         {oneWayRing(t, routing.FlowControl{}, round), -1},
		"A livelock":         {looping, 5},
		"A route that fails": {broken, len(broken.Delivery.Faults[0].Trip) - 1},
	} {
		s := draw.Network(want.r)
		lines := slices.DeleteFunc(slices.Clone(s.Edges), func(e scene.Edge) bool {
			return e.Colour != scene.Colour(0)
		})
		if !strings.HasPrefix(s.Title, title) || want.lines >= 0 && len(lines) != want.lines {
			t.Errorf("%q has %d marked lines, want %q with %d", s.Title, len(lines), title, want.lines)
		}
		if failing := s.Nodes[2].Fill == scene.Colour(0); failing != (want.r == broken) {
			t.Errorf("%s: the router with no route is marked: %v", title, failing)
		}
		var page struct {
			Texts []string `xml:"g>text"`
		}
		if err := xml.Unmarshal(svgOfScene(t, s), &page); err != nil {
			t.Fatal(err)
		}
		for _, name := range want.r.Design.Network.Wiring().Nodes {
			if !slices.Contains(page.Texts, name) {
				t.Errorf("%s: no label %q in %q", title, name, page.Texts)
			}
		}
		t.Run("dot", func(t *testing.T) { passesGraphviz(t, s) })
	}
}

func TestSubnetWithoutNamedTiersStandsInTiers(t *testing.T) {
	tree, err := topology.New("fattree:4")
	if err != nil {
		t.Fatal(err)
	}
	wiring := tree.Wiring()
	wiring.Tiers = nil
	for v := range wiring.Nodes {
		wiring.Nodes[v] = fmt.Sprintf("MF0;row-b-rack-%02d:MQM8700/U1", v)
		wiring.Hosts = append(wiring.Hosts, routing.Host{Name: wiring.Nodes[v], At: routing.Node(v), Manager: true})
	}
	subnet, err := routing.NewNetwork(wiring)
	if err != nil {
		t.Fatal(err)
	}
	s := draw.Map(subnet, draw.Overlay{})
	requireNodesApart(t, s)
	for a := range routing.Node(tree.Nodes()) {
		for b := range routing.Node(tree.Nodes()) {
			if above := s.Nodes[a].At.Y < s.Nodes[b].At.Y; above != (tree.Tier(a) > tree.Tier(b)) {
				t.Fatalf("%s is above %s: %v", tree.NodeName(a), tree.NodeName(b), above)
			}
		}
	}
}
