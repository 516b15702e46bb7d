package analyze_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// literally hides the summary of d's routing.
func literally(d *routing.Design) *routing.Design {
	other := *d
	other.Routing.Route = func(p *routing.Packet) { d.Routing.Route(p) }
	return &other
}

func TestASummaryChangesNoVerdict(t *testing.T) {
	shapes := []string{"ring:6", "mesh:2", "mesh:4x3", "mesh:2x2x3", "torus:5x4", "hyperx:3x3", "hypercube:3", "dragonfly:2"}
	seen := map[analyze.Verdict]int{}
	for i, shape := range shapes {
		for vcs := range 4 {
			s := design.Settings{Routing: []string{"valiant", "ugal"}[(i+vcs)%2], VCs: vcs}
			if vcs == 3 {
				s.Traffic = "neighbour"
			}
			name := fmt.Sprint(shape, s.Routing, vcs)
			d, err := design.Load(t.Context(), shape, s)
			if err != nil {
				t.Fatal(name, err)
			}
			short, err := analyze.Check(t.Context(), d, analyze.Options{})
			if err != nil {
				t.Fatal(name, err)
			}
			long, err := analyze.Check(t.Context(), literally(d), analyze.Options{})
			if err != nil {
				t.Fatal(name, err)
			}
			for c := range routing.Channel(d.Network.Channels()) {
				if !slices.Equal(short.Graph.Next(c), long.Graph.Next(c)) {
					t.Fatalf("%s: %s depends on %v, want %v",
						name, d.Network.ChannelName(c), short.Graph.Next(c), long.Graph.Next(c))
				}
			}
			if short.Verdict != long.Verdict || short.Graph.States.Routed() == d {
				t.Errorf("%s: %v, want %v by way of the summary", name, short.Verdict, long.Verdict)
			}
			if err := verify.Check(t.Context(), d, short.Evidence()); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			seen[short.Verdict]++
		}
	}
	if seen[analyze.Safe] == 0 || seen[analyze.Unsafe] == 0 {
		t.Errorf("the verdicts are %v", seen)
	}
}

func TestASummaryLapsesWithItsRouting(t *testing.T) {
	d, err := design.Load(t.Context(), "mesh:3x3", design.Settings{Routing: "valiant"})
	if err != nil {
		t.Fatal(err)
	}
	route := d.Routing.Route
	d.Routing.Route = func(p *routing.Packet) {
		for _, h := range p.Consult(nil, route) {
			h.VC = 0
			p.Offer(h)
		}
	}
	if r, err := analyze.Check(t.Context(), d, analyze.Options{}); err != nil || r.Deadlock.Verdict != analyze.Unsafe {
		t.Errorf("with both legs on one VC: %v, %v", r.Deadlock.Verdict, err)
	}
}
