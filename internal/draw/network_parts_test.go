package draw_test

import (
	"math"
	"slices"
	"testing"

	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
	"github.com/cdg/cdg/routing/topology"
)

func TestPartsStandOnTheirGrids(t *testing.T) {
	d, err := design.Load(t.Context(), "../../docs/examples/chiplets.yaml", design.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	s := draw.Map(d.Network, draw.Overlay{})
	requireNodesApart(t, s)
	for l := range routing.Link(d.Network.Links()) {
		way := s.Nodes[d.Network.To(l)].At.Sub(s.Nodes[d.Network.From(l)].At).Unit()
		if level := math.Abs(way.Y) < 1e-9; !level && (way.X != 0 || d.Network.Cable(l)) {
			t.Errorf("link %s runs along %v", d.Network.LinkName(l), way)
		}
	}
}

func TestEdgeEndpointsAndPlanes(t *testing.T) {
	mesh, err := topology.New("mesh:2x2")
	if err != nil {
		t.Fatal(err)
	}
	w := mesh.Wiring()
	w.Hosts = []routing.Host{{Name: "memory", Side: routing.ParseSide("west")}, {Name: "cpu"}}
	w.Planes = []routing.Plane{{Name: "req", First: make([]int, 8)}, {Name: "rsp", First: slices.Repeat([]int{2}, 8)}}
	for l := range w.Wires {
		w.Wires[l].VCs = 3
	}
	net, err := routing.NewNetwork(w)
	if err != nil {
		t.Fatal(err)
	}
	s := draw.Map(net, draw.Overlay{})
	requireNodesApart(t, s)
	memory := slices.IndexFunc(s.Nodes, func(n scene.Node) bool { return n.Label == "memory" })
	if way := s.Nodes[memory].At.Sub(s.Nodes[0].At); way.X >= 0 || way.Y != 0 {
		t.Errorf("the memory on the west edge lies along %v", way)
	}
	tint := func(c routing.Channel) string { return linesOfChannel(s, c)[0].Colour }
	if tint(0) != tint(1) || tint(1) == tint(2) {
		t.Errorf("two VCs of one plane and one of another are %s, %s and %s", tint(0), tint(1), tint(2))
	}
}

func TestCrowdedQueuesAreDrawnOnlyIfMarked(t *testing.T) {
	d, err := design.Load(t.Context(), "../../docs/examples/floonoc/ring.yml", design.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	var queues []routing.Link
	for l := range routing.Link(d.Network.Links()) {
		if d.Network.Inner(l) {
			queues = append(queues, l)
		}
	}
	s := draw.Map(d.Network, draw.Overlay{Links: []draw.LinkMark{{Link: queues[3]}}})
	for i, l := range queues {
		drawn := slices.ContainsFunc(s.Nodes, func(n scene.Node) bool { return n.Tooltip == d.Network.LinkName(l) })
		if drawn != (i == 3) {
			t.Errorf("%s is drawn: %v", d.Network.LinkName(l), drawn)
		}
	}
}
