package draw_test

import (
	"bytes"
	"encoding/xml"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/testkit/checked"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// analysed checks a design given as "TOPOLOGY ROUTING".
func analysed(t *testing.T, named string) *analyze.Result {
	t.Helper()
	topology, name, _ := strings.Cut(named, " ")
	path := filepath.Join(t.TempDir(), "design.yaml")
	err := os.WriteFile(path, []byte("topology: "+topology+"\nrouting: "+name+"\nwait: any\nreuse: empty\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return checked.Load(t, path, design.Settings{})
}

func graphViews(r *analyze.Result) []*scene.Scene {
	views := []*scene.Scene{draw.Dependencies(r), draw.Cycle(r)}
	if draw.HasTurns(r.Design) == nil {
		views = append(views, draw.Turns(r))
	}
	return views
}

func passesGraphviz(t *testing.T, s *scene.Scene) {
	t.Helper()
	if _, err := exec.LookPath("dot"); err != nil && os.Getenv("CDG_REQUIRE_TOOLS") == "" {
		t.Skip("Graphviz is not installed")
	}
	var source, complaint bytes.Buffer
	if err := s.DOT(&source); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "dot", "-Tsvg")
	cmd.Stdin, cmd.Stderr = &source, &complaint
	if err := cmd.Run(); err != nil || complaint.Len() > 0 {
		t.Errorf("%s: dot: %v %s", s.Title, err, &complaint)
	}
}

func TestGraphViewsAreLegible(t *testing.T) {
	for _, design := range []string{
		"ring:2 minimal", "ring:4 minimal", "uniring:3 minimal", "ring:11 minimal", "ring:17 minimal",
		"ring:70 minimal", "ring:40 dateline",
		"mesh:4x4 minimal", "mesh:4x4 xy", "mesh:4x4 duato", "mesh:12x12 minimal", "mesh:12x12 odd-even",
		"torus:4x4 dateline",
		"torus:4x4 dor", "torus:9x9 dor", "hypercube:4 minimal", "hyperx:3x3 minimal", "fattree:4 minimal",
		"dragonfly:4 minimal",
	} {
		t.Run(design, func(t *testing.T) {
			views := graphViews(analysed(t, design))
			for _, s := range views {
				labelled := slices.DeleteFunc(slices.Clone(s.Nodes), func(n scene.Node) bool { return n.Label == "" })
				size := func(n scene.Node) scene.Point {
					low, high := (&scene.Scene{Nodes: []scene.Node{n}}).Bounds()
					return high.Sub(low)
				}
				for i, a := range labelled {
					for _, b := range labelled[:i] {
						gap, room := a.At.Sub(b.At), size(a).Add(size(b)).Times(0.5)
						if math.Abs(gap.X) < room.X && math.Abs(gap.Y) < room.Y {
							t.Errorf("%s: %q overlaps %q", s.Title, a.Label, b.Label)
						}
					}
				}
			}
			for _, s := range views {
				passesGraphviz(t, s)
			}
		})
	}
}

func TestDependenciesAreAllDrawnOrSaidToBeCut(t *testing.T) {
	// XY on a 4x4 mesh has 32 dependencies straight on and 36 turns; minimal has 36 turns more.
	for design, want := range map[string]int{
		"ring:4 minimal": 8, "mesh:4x4 xy": 68, "mesh:4x4 minimal": 104, "mesh:12x12 xy": 0, "mesh:12x12 minimal": 0,
	} {
		s := draw.Dependencies(analysed(t, design))
		cut := strings.Contains(strings.Join(s.Caption, " "), "Cut down")
		if cut != (want == 0) || !cut && len(s.Edges) != want {
			t.Errorf("%s: %d edges, want %d; caption %q", design, len(s.Edges), want, s.Caption)
		}
	}
}

func TestAcyclicDependenciesLeadToHigherRanks(t *testing.T) {
	for design, columns := range map[string]bool{
		"mesh:4x4 xy": true, "fattree:4 minimal": true, "mesh:12x12 xy": false, "mesh:4x4 odd-even": false,
		"torus:4x4 dateline": false,
	} {
		s := draw.Dependencies(analysed(t, design))
		rank := func(node int) float64 {
			if columns {
				return s.Nodes[node].At.X
			}
			number, _ := strconv.ParseFloat(s.Nodes[node].Label, 64)
			return number
		}
		if len(s.Edges) == 0 {
			t.Errorf("%s: no edges", design)
		}
		for _, e := range s.Edges {
			if rank(e.From) >= rank(e.To) {
				t.Errorf("%s: %s leads to no higher rank", design, e.Tooltip)
			}
		}
	}
}

func TestCycleNamesTheWitnessFlows(t *testing.T) {
	r := analysed(t, "ring:5 minimal")
	s, n := draw.Cycle(r), r.Design.Network
	for _, p := range r.Deadlock.Witness.Packets {
		if !slices.ContainsFunc(s.Edges, func(e scene.Edge) bool {
			return e.Dashed && e.Tooltip == "from "+n.EndpointName(p.Source)+" to "+n.AddressName(p.Dest) &&
				s.Nodes[e.From].Label == n.ChannelName(p.Holds[len(p.Holds)-1]) &&
				s.Nodes[e.To].Label == n.ChannelName(p.Waits[0])
		}) {
			t.Errorf("no edge for packet %+v", p)
		}
	}
}

func TestTurnsMatchTheTurnModel(t *testing.T) {
	for name, want := range map[string]struct{ prohibited, inPlaces string }{
		"minimal": {}, "xy": {"NE NW SE SW", ""}, "west-first": {"NW SW", ""}, "north-last": {"NE NW", ""},
		"negative-first": {"ES NW", ""}, "odd-even": {"", "EN ES NW SW"},
	} {
		found := map[string][]string{}
		for _, e := range draw.Turns(analysed(t, "mesh:6x6 "+name)).Edges {
			found[e.Colour] = append(found[e.Colour], e.Tooltip[:1]+e.Tooltip[2:3])
		}
		list := func(colour int) string {
			return strings.Join(slices.Sorted(slices.Values(found[scene.Colour(colour)])), " ")
		}
		if list(0) != want.prohibited || list(4) != want.inPlaces {
			t.Errorf("%s: prohibited %q and in places %q, want %+v", name, list(0), list(4), want)
		}
	}
}

func TestGraphViewsKeepNamesAsText(t *testing.T) {
	names := []string{`a"b`, "node", "<b>&", "c0:1", "düğüm"}
	wiring := routing.Wiring{Nodes: names}
	for i := range routing.Node(5) {
		wiring.Wires = append(wiring.Wires, routing.Wire{From: i, To: (i + 1) % 5})
	}
	n, err := routing.NewNetwork(wiring)
	if err != nil {
		t.Fatal(err)
	}
	r, err := analyze.Check(t.Context(),
		&routing.Design{Name: "<i>", Network: n, Routing: routing.Routing{Route: func(p *routing.Packet) {
			if p.Arrived() {
				p.Deliver()
			} else {
				p.Go(n.Out(p.At())[0], 0)
			}
		}}}, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range graphViews(r) {
		var svg bytes.Buffer
		var page struct {
			Texts []string `xml:"g>text"`
		}
		if err := s.SVG(&svg); err != nil {
			t.Fatal(err)
		}
		if err := xml.Unmarshal(svg.Bytes(), &page); err != nil {
			t.Fatal(err)
		}
		for i, name := range names {
			if want := name + "->" + names[(i+1)%5]; !slices.Contains(page.Texts, want) {
				t.Errorf("%s: no label %q in %q", s.Title, want, page.Texts)
			}
		}
		t.Run("dot", func(t *testing.T) { passesGraphviz(t, s) })
	}
}
