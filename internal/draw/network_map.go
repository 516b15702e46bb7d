package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/multistage"
)

// tagClass is the class, in SVG, of the labels on lines.
const tagClass = "tag"

// networkMap is a picture of a network in the making. Its first nodes are the routers.
type networkMap struct {
	*scene.Scene
	net     *routing.Network
	routers []routing.Node
	index   map[routing.Node]int
	bundles []*bundle
	bundle  float64 // the width of the widest
	detail  detail
	plan    *Plan
	axes    bool // coordinates along the edges stand in for the routers' names
	ends    map[routing.Link]linkEnds
	turned  map[routing.Link]bool // the links of marked turns
	top     []scene.Edge
	tags    []tag

	endpoints []routing.Endpoint // those that get a box
	unshown   int                // and how many more would need one

	// What the caption and the legend must explain.
	marks, lost  int
	greys        map[string]bool
	wraps, boxes bool
}

// tag is a label, and the places where it may stand, best first.
type tag struct {
	places []scene.Point
	node   scene.Node
}

// Map draws net in its natural shape, with o on it. A large network is cut down, and the caption then says so.
func Map(net *routing.Network, o Overlay) *scene.Scene {
	o = o.withFailures(net)
	if f := multistage.Of(net); f != nil {
		if s := overlayOnStages(f, o); s != nil {
			return s
		}
	}
	m := &networkMap{
		Scene: &scene.Scene{Title: o.Title, Caption: slices.Clone(o.Caption)}, net: net, index: map[routing.Node]int{},
		ends: map[routing.Link]linkEnds{}, turned: map[routing.Link]bool{}, greys: map[string]bool{},
	}
	focus := o.focus(net)
	m.routers = choose(net, focus, o.half)
	labels := text.Each(m.routers, func(v routing.Node) string { return shortName(net.NodeName(v)) })
	m.axes = wantsAxes(net, m.routers)
	if m.axes {
		clear(labels)
	}
	for i, v := range m.routers {
		m.index[v] = i
	}
	m.gather()
	m.thinInner(o)
	m.detail = m.finestDetail()
	if slices.ContainsFunc(o.Channels, func(mark ChannelMark) bool { return len(mark.others) > 1 }) {
		m.detail = max(m.detail, eachLink) // no finer than the marks
	}
	m.bundle = m.fillLanes(o)
	m.chooseEndpoints(o.Endpoints)
	m.plan = arrange(net, m.routers, widestLabel(labels), m.bundle, max(m.innerRoom(), m.endpointRoom()))
	keys := m.drawRouters(labels, o.Routers)
	keys = append(keys, m.drawEndpoints(o.Endpoints)...)
	for _, t := range o.Turns {
		m.turned[t.From], m.turned[t.To] = true, true
	}
	for _, b := range m.bundles {
		m.drawBundle(b)
	}
	for _, t := range o.Turns {
		if m.admit(t.From, t.To) {
			m.drawTurn(t)
		}
	}
	m.Edges = append(m.Edges, m.top...)
	for _, t := range m.tags {
		m.writeAt(t.node, t.places...)
	}
	if m.axes {
		m.drawAxes()
	}
	m.Legend = slices.Concat(o.Legend, m.laneKeys(), keys)
	if m.boxes {
		m.Legend = append(m.Legend, patch("queue or other resource", innerFill))
	}
	m.explain(len(focus) > 0)
	return m.Scene
}

// focus lists, once each, the routers that a picture should keep.
func (o Overlay) focus(net *routing.Network) []routing.Node {
	all := slices.Clone(o.Focus)
	if len(all) == 0 {
		ends := func(l routing.Link) { all = append(all, net.From(l), net.To(l)) }
		for _, mark := range o.Channels {
			ends(linkOf(net, mark.Channel))
		}
		for _, mark := range o.Links {
			ends(mark.Link)
		}
		for _, mark := range o.Routers {
			all = append(all, mark.Router)
		}
		for _, mark := range o.Turns {
			ends(mark.From)
			ends(mark.To)
		}
	}
	seen := make([]bool, net.Nodes())
	return slices.DeleteFunc(all, func(v routing.Node) (again bool) {
		again, seen[v] = seen[v], true
		return again
	})
}

// shortName leaves out the middle of a very long name; the router's tooltip has all of it.
func shortName(name string) string {
	const kept = 20
	if letters := []rune(name); len(letters) > 2*kept+1 {
		return string(letters[:kept]) + "…" + string(letters[len(letters)-kept:])
	}
	return name
}

// drawRouters returns the keys for those that are not marked.
func (m *networkMap) drawRouters(labels []string, marks []RouterMark) (keys []scene.Key) {
	for i, v := range m.routers {
		name := m.net.NodeName(v)
		n := scene.Node{Name: name, Tooltip: name, Label: labels[i], At: m.plan.At[i], Size: m.plan.Size}
		n.Shape, n.Fill = scene.Box, scene.Shade
		if m.plan.Round {
			n.Shape = scene.Ellipse
		}
		if len(m.net.EndpointsAt(v)) == 0 {
			n.Fill = scene.Paper
		}
		m.Nodes = append(m.Nodes, n)
	}
	marked := make([]bool, len(m.routers))
	for _, mark := range marks {
		i, shown := m.index[mark.Router]
		if !shown {
			m.lost++
			continue
		}
		n := &m.Nodes[i]
		marked[i] = marked[i] || mark.Fill != ""
		mark.paint(n)
		if mark.Label != "" {
			m.tags = append(m.tags, m.besideRouter(i, mark.Label))
		}
	}
	has := map[string]bool{}
	for i, n := range m.Nodes {
		has[n.Fill] = has[n.Fill] || !marked[i]
	}
	if has[scene.Shade] {
		keys = append(keys, patch("router", scene.Shade))
	}
	if has[scene.Paper] {
		keys = append(keys, patch("router with no endpoint", scene.Paper))
	}
	return keys
}

func (mark RouterMark) paint(n *scene.Node) {
	n.Fill, n.Colour = cmp.Or(mark.Fill, n.Fill), scene.Ink
	if isDark(n.Fill) {
		n.Colour = scene.Paper
	}
	if mark.Stroke != "" {
		n.Stroke, n.Width = mark.Stroke, 2.5
	}
	if mark.Label != "" {
		n.Tooltip += ": " + mark.Label
	}
}

func (m *networkMap) besideRouter(router int, label string) tag {
	n, best := m.Nodes[router], m.plan.Corner(router)
	if m.innerRoom() > 0 {
		best.Y = -best.Y // that corner has the queues
	}
	size := pt(1.12*scene.TextWidth(label, smallFont)+4, 12)
	t := tag{node: blank(label, size)}
	t.node.Bold = true
	for _, further := range []float64{2, 16} {
		reach := pt(m.bundle/2+size.X/2+6, n.Size.Y/2+size.Y/2+further)
		for _, corner := range []scene.Point{best, pt(1, 1), pt(-1, 1), pt(1, -1), pt(-1, -1)} {
			t.places = append(t.places, n.At.Add(reach.By(corner)))
		}
	}
	return t
}

// drawAxes numbers the columns and rows of a flat grid.
func (m *networkMap) drawAxes() {
	low, high := m.Bounds()
	font := 1.2 * scene.FontSize * scene.Zoom(high.X-low.X)
	written := map[scene.Point]bool{}
	for i, v := range m.routers {
		for dim, at := range []scene.Point{pt(m.plan.At[i].X, high.Y+font), pt(low.X-font, m.plan.At[i].Y)} {
			if !written[at] {
				written[at] = true
				m.Label(strconv.Itoa(m.net.Coord(v, dim)), at).Font = font
			}
		}
	}
	m.Say("Router (x,y) is in column x and row y.")
}

// isDark says whether white reads better than ink on a colour of the form "#rrggbb".
func isDark(colour string) bool {
	rgb, err := strconv.ParseUint(strings.TrimPrefix(colour, "#"), 16, 24)
	return err == nil && 299*(rgb>>16)+587*(rgb>>8&255)+114*(rgb&255) < 128_000
}

// writeAt adds n at the first of the places where it covers no other node, or not at all.
func (m *networkMap) writeAt(n scene.Node, places ...scene.Point) {
	for _, n.At = range places {
		if !slices.ContainsFunc(m.Nodes, func(other scene.Node) bool {
			gap, room := n.At.Sub(other.At), n.Size.Add(other.Size).Times(0.5)
			return math.Abs(gap.X) < room.X+1 && math.Abs(gap.Y) < room.Y+1
		}) {
			m.Nodes = append(m.Nodes, n)
			return
		}
	}
}

// explain adds to the caption what was left out, and how to read a wrap-around link.
func (m *networkMap) explain(focused bool) {
	if m.wraps && m.axes {
		m.Say("A wrap-around link is drawn at both ends.")
	} else if m.wraps {
		m.Say("A wrap-around link is drawn at both ends, and names the router it leads to.")
	}
	var cuts []string
	if len(m.routers) < m.net.Nodes() {
		part := "Cut down"
		if focused {
			part += " to the neighbourhood of what is marked"
		}
		cuts = append(cuts, fmt.Sprintf("%s: %s of the %s routers are shown, with the links among them.",
			part, text.Part(len(m.routers), m.net.Nodes()), text.Number(m.net.Nodes())))
	}
	if m.lost > 0 {
		cuts = append(cuts, "Not shown: "+text.Count(m.lost, "mark")+".")
	}
	if m.detail == marksOnly {
		cuts = append(cuts, "Unmarked links are left out.")
	}
	if cuts != nil {
		m.Caption = append(m.Caption, strings.Join(cuts, " "))
	}
}
