package draw

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// escapeTint is a light shade of scene.Colour(1), on which a label can be read.
const escapeTint = "#cfe6f5"

// dependencyView is a picture of the dependency graph in the making.
type dependencyView struct {
	*scene.Scene
	r         *analyze.Result
	net       *routing.Network
	cycle     []routing.Channel                   // the one that is picked out
	after     map[routing.Channel]routing.Channel // the next on a cycle that is picked out
	component map[routing.Channel]int             // from 1
	rank      []int                               // from 0; nil if there is a cycle
	escape    map[routing.Channel]bool
	drawn     map[routing.Channel]bool
}

// Dependencies draws the channel dependency graph, with cycles picked out and
// escape channels marked. An acyclic one is laid out in the order that proves it.
func Dependencies(r *analyze.Result) *scene.Scene {
	r, _ = r.Shown()
	v := &dependencyView{
		Scene: &scene.Scene{Title: "Channel dependencies of " + title(r.Design), Caption: deadlockCaption(r)},
		r:     r, net: r.Design.Network, after: map[routing.Channel]routing.Channel{},
		component: map[routing.Channel]int{}, escape: map[routing.Channel]bool{}, drawn: map[routing.Channel]bool{},
	}
	if r.Graph.Dependencies() == 0 {
		v.Label("No channel depends on another: no route has more than one hop.", scene.Point{})
		return v.Scene
	}
	for i, members := range r.Graph.Components() {
		for _, c := range members {
			v.component[c] = i + 1
		}
	}
	for _, c := range r.Deadlock.Escape {
		v.escape[c] = true
	}
	steps, _ := chosenCycle(r)
	if slices.ContainsFunc(steps, func(step cycleStep) bool { return step.aside }) {
		steps = shortestCycle(r)
		v.Say("Waits between the branches of one packet are not drawn here; the cycle view shows them.")
	}
	for _, step := range steps {
		v.cycle = append(v.cycle, step.channel)
	}
	v.pickOut(v.cycle)
	switch {
	case steps == nil:
		v.rankChannels()
		if slices.Max(v.rank) >= fewLayers && v.flatGrid() {
			v.onGrid()
		} else {
			v.layers()
		}
		v.Say("Every dependency leads to a higher rank, so there is no cycle.")
	case v.flatGrid():
		v.onGrid()
	default:
		v.circles()
	}
	// What is picked out goes on top.
	slices.SortStableFunc(v.Edges, func(a, b scene.Edge) int { return int(math.Round(10 * (a.Width - b.Width))) })
	v.Legend = []scene.Key{patch("channel", scene.Shade)}
	if len(v.escape) > 0 {
		escape := scene.Key{Text: "escape channel", Fill: escapeTint, Colour: scene.Colour(1), Width: 2}
		v.Legend = append(v.Legend, escape)
	}
	for _, key := range dependencyKeys() {
		if slices.ContainsFunc(v.Edges, func(e scene.Edge) bool { return e.Colour == key.Colour }) {
			v.Legend = append(v.Legend, key)
		}
	}
	if all := r.Graph.Dependencies(); len(v.Edges) < all {
		v.Say("Cut down: %s of the %s dependencies are shown, among %s.",
			text.Number(len(v.Edges)), text.Number(all), text.Count(len(v.drawn), "channel"))
	}
	return v.Scene
}

func dependencyKeys() [4]scene.Key {
	return [...]scene.Key{
		{Text: "dependency on a chosen cycle", Colour: scene.Colour(0), Width: 2.4},
		{Text: "dependency between escape channels", Colour: scene.Colour(1), Width: 1.3},
		{Text: "dependency on another cycle", Colour: scene.Colour(4), Width: 0.8},
		{Text: "dependency on no cycle", Colour: "#666666", Width: 0.7},
	}
}

func (v *dependencyView) pickOut(cycle []routing.Channel) {
	for i, c := range cycle {
		v.after[c] = cycle[(i+1)%len(cycle)]
	}
}

// channel adds a node for c, and gives its index.
func (v *dependencyView) channel(c routing.Channel, label string, at, size scene.Point) int {
	name := v.net.ChannelName(c)
	n := scene.Node{Name: name, Tooltip: name, Label: label, At: at, Size: size}
	n.Shape, n.Fill, n.Width = scene.Box, scene.Shade, 0.8
	if label == "" {
		n.Shape = scene.Ellipse
	}
	if v.escape[c] {
		n.Fill, n.Stroke, n.Width = escapeTint, scene.Colour(1), 2
	}
	v.Nodes, v.drawn[c] = append(v.Nodes, n), true
	return len(v.Nodes) - 1
}

// depend adds the edge from a to b, which are drawn as the given nodes.
func (v *dependencyView) depend(a, b routing.Channel, from, to int, path []scene.Point) {
	keys := dependencyKeys()
	key := keys[3]
	switch next, picked := v.after[a]; {
	case picked && next == b:
		key = keys[0]
	case v.escape[a] && v.escape[b]:
		key = keys[1]
	case v.component[a] != 0 && v.component[a] == v.component[b]:
		key = keys[2]
	}
	pen := Pen{Colour: key.Colour, Width: key.Width, Tooltip: v.net.ChannelName(a) + " then " + v.net.ChannelName(b)}
	v.Edges = append(v.Edges, pen.arrow(from, to, path))
}

// around grows seed, breadth first, to at most limit channels that admit accepts.
func (v *dependencyView) around(seed []routing.Channel, limit int, admit func(routing.Channel) bool) []routing.Channel {
	found := slices.Clone(seed[:min(len(seed), limit)])
	for i := 0; i < len(found) && len(found) < limit; i++ {
		for _, c := range slices.Concat(v.r.Graph.Next(found[i]), v.r.Graph.Previous(found[i])) {
			if len(found) < limit && admit(c) && !slices.Contains(found, c) {
				found = append(found, c)
			}
		}
	}
	return found
}

// dependencyPath runs from the outline of a to that of b, or is a loop above them if they are one.
func dependencyPath(a, b scene.Node, bulge float64) []scene.Point {
	if a.At == b.At {
		top := a.At.Sub(pt(0, a.Size.Y/2))
		return []scene.Point{top.Add(pt(-3, 0)), top.Add(pt(-20, -28)), top.Add(pt(20, -28)), top.Add(pt(3, 0))}
	}
	curve := scene.Arc(a.At, b.At, bulge)
	rim := func(n scene.Node, toward scene.Point) scene.Point {
		way := toward.Sub(n.At).Unit()
		if n.Shape == scene.Ellipse {
			return n.At.Add(way.Times(n.Size.X/2 + 1))
		}
		return n.At.Add(way.Times(1 + toRim(n.Size, way)))
	}
	return scene.Arc(rim(a, curve[1]), rim(b, curve[2]), bulge*0.7)
}

// title names a design and its routing.
func title(d *routing.Design) string {
	if name := d.Routing.Name; name != "" && name != d.Name {
		return d.Name + ", " + name + " routing"
	}
	return d.Name
}

// deadlockCaption keeps a cycle from being taken for a deadlock, and its absence for a sound design.
func deadlockCaption(r *analyze.Result) []string {
	// The reason speaks of "these" packets, which most views do not show.
	text := fmt.Sprintf("Deadlock: %v; %s.", r.Deadlock.Verdict, strings.Replace(r.Deadlock.Reason, "these ", "", 1))
	if r.Verdict != r.Deadlock.Verdict {
		text += fmt.Sprintf(" The design as a whole is %v: see cdg check.", r.Verdict)
	}
	return []string{strings.Join(append([]string{text}, caveats(r)...), " ")}
}
