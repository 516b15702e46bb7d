package vcs

import (
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/compose"
)

// axes names the sets of links of a grid.
type axes struct {
	wraps []string    // the wrap links of each dimension that has some
	ways  [][2]string // down and up each dimension that has links both ways
}

func axesOf(net *routing.Network) (a axes) {
	if net.Grid() == nil {
		return a
	}
	has := make([]struct{ down, up, wrap bool }, len(net.Grid().Sides))
	for l := range routing.Link(net.Links()) {
		if net.Inner(l) {
			continue
		}
		dim, sign := net.Heading(l)
		h := &has[dim]
		h.down, h.up, h.wrap = h.down || sign < 0, h.up || sign > 0, h.wrap || compose.Wraps(net, l)
	}
	for dim, h := range has {
		name := fmt.Sprint("d", dim)
		if dim < 3 {
			name = "xyz"[dim : dim+1]
		}
		if h.wrap {
			a.wraps = append(a.wraps, "wrap "+name)
		}
		way := [2]string{"-" + name, "+" + name}
		if dim < 2 {
			way = [][2]string{{"west", "east"}, {"south", "north"}}[dim]
		}
		if h.down && h.up {
			a.ways = append(a.ways, way)
		}
	}
	return a
}

func (s search) rule(method, summary string, layers int, steps ...designfile.Step) plan {
	change := &designfile.Split{Layers: designfile.Number{Value: layers}, Share: flag(s.share), Steps: steps}
	return plan{method, summary, designfile.Change{Split: change}, layers}
}

// cut is the same split with at most the given layers.
func (p plan) cut(layers int) plan {
	change := *p.change.Split
	p.layers = min(p.layers, layers)
	change.Layers.Value, change.Steps = p.layers, change.Steps[:min(len(change.Steps), p.layers)]
	p.change.Split = &change
	if p.layers > 2 {
		p.summary += fmt.Sprintf(", up to VC %d", p.layers-1)
	}
	return p
}

// rules lists the splits that need no list of links or turns, simplest first, each with the most
// layers that it can use.
func (s search) rules() (all []plan) {
	a := axesOf(s.g.Net)
	var wrap []designfile.Text
	if len(a.wraps) > 0 {
		wrap = []designfile.Text{{Value: "wrap"}}
		dateline := s.rule("dateline", "a dateline on each ring: VC 1 from the wrap link on",
			2, designfile.Step{Links: wrap})
		if net := s.g.Net; len(net.Grid().Sides) > 1 {
			dateline.change.Split.Reset = flag(true)
			dateline.summary += ", and back to VC 0 in each new dimension"
		} else {
			links := slice.Where(net.Links(), func(l routing.Link) bool { return compose.Wraps(net, l) })
			dateline.summary = "a dateline: " + s.fromLinks(links)
		}
		all = append(all, dateline)
	}
	// A layer that goes only one way in all dimensions but one has no cycle of
	// minimal routes, other than round a ring (Linder and Harden).
	if n := len(a.ways) - 1; n >= 1 && n <= 3 {
		steps := make([]designfile.Step, 1<<n)
		for i := range steps {
			steps[i].Links = wrap
			for bit, way := range a.ways[:n] {
				steps[i].Without = append(steps[i].Without, designfile.Text{Value: way[i>>bit&1]})
			}
		}
		summary := "a VC for each quadrant of directions: a packet moves up to the next that has its direction"
		if wrap != nil {
			summary += ", and one up at each wrap link"
		} else if n == 1 {
			summary = "VC 1 from the first hop " + a.ways[0][0] + " on"
			steps = []designfile.Step{{Links: []designfile.Text{{Value: a.ways[0][0]}}}}
		}
		all = append(all, s.rule("split", summary, (len(a.wraps)+1)<<n, steps...))
	}
	// Every cycle has a highest router, so this one works whenever it has layers enough.
	const peaks = "one VC up at each router that is numbered above both the one before and the one after it"
	return append(all, s.rule("split", peaks, s.limit, designfile.Step{Peaks: flag(true)}))
}

// laneRules lists sets of links, fewest first, such that those which a path may cross can choose its lane.
func (s search) laneRules() (all [][]string) {
	a := axesOf(s.g.Net)
	by := a.wraps
	for i := 0; 1<<len(by) <= s.limit; i++ {
		if len(by) > 0 {
			all = append(all, slices.Clone(by))
		}
		if i == len(a.ways) {
			break
		}
		by = append(by, a.ways[i][0])
	}
	return all
}
