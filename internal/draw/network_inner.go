package draw

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/routing"
)

const (
	innerFill  = "#fdf6dc"
	innerGap   = 26 // between a router's bundles and its boxes
	innerPitch = 19
	innerTag   = 17 // the room for a packet's number beside a box
)

// innerName is the name of a resource, less that of its router, beside which it stands.
func (m *networkMap) innerName(l routing.Link) string {
	w := m.net.Wire(l)
	return shortName(strings.TrimSuffix(cmp.Or(w.Name, w.Port, "inner"), "@"+m.net.NodeName(w.From)))
}

// boxed gives the lanes of a router's own bundle, by resource.
func boxed(b *bundle) (boxes [][]lane) {
	for i, l := range b.lanes[0] {
		if i == 0 || l.link != b.lanes[0][i-1].link {
			boxes = append(boxes, nil)
		}
		boxes[len(boxes)-1] = append(boxes[len(boxes)-1], l)
	}
	return boxes
}

// innerRoom is the space that the boxes need between routers, beyond that of the bundles.
func (m *networkMap) innerRoom() (room float64) {
	for _, b := range m.bundles {
		if b.a != b.b {
			continue
		}
		for i, lanes := range boxed(b) {
			width := scene.TextWidth(m.innerName(lanes[0].link), smallFont) + 8
			room = max(room, innerGap+width+innerTag+12, innerGap+innerPitch*float64(i+1)+8)
		}
	}
	return room
}

// drawInner draws each resource inside a router as a named box at its clearest corner, with the lines of its channels leading in.
func (m *networkMap) drawInner(b *bundle) {
	// Places are worked out for the upper right, and mirrored.
	corner := m.plan.Corner(b.a)
	at := func(x, y float64) scene.Point {
		return m.plan.At[b.a].Add(scene.Point{X: x * corner.X, Y: y * corner.Y})
	}
	for i, lanes := range boxed(b) {
		l := lanes[0].link
		name := m.innerName(l)
		size := scene.Point{X: scene.TextWidth(name, smallFont) + 8, Y: 15}
		door, height := m.bundle/2+innerGap, max(m.bundle, m.plan.Size.Y)/2+innerGap-4+innerPitch*float64(i)
		m.Nodes, m.boxes = append(m.Nodes, scene.Node{
			Label: name, Tooltip: m.net.LinkName(l), At: at(door+size.X/2, height), Size: size, Shape: scene.Square, Fill: innerFill, Font: smallFont, Width: 0.8,
		}), true
		beyond := door + size.X + 2
		for k, line := range lanes {
			shift := (float64(k) - float64(len(lanes)-1)/2) * min(6, 12/float64(len(lanes)))
			x, y := m.bundle/2+1+shift/2, height-shift
			curve := []scene.Point{at(x, 0), at(x+3, y/2), at(x+4, y), at(door, y)}
			pen := line.Pen
			if pen.Width = min(pen.Width, 2); pen.Label != "" {
				t := newTag(pen, nil)
				t.places = []scene.Point{at(beyond+t.node.Size.X/2, height)}
				m.tags, beyond, pen.Label = append(m.tags, t), beyond+t.node.Size.X+2, ""
			}
			m.line(pen, line.marked, b.a, scene.Loose, m.outside(curve, b.a, scene.Loose))
		}
	}
	m.noteEnds(b.links[0], linkEnds{scene.Point{X: 0.3, Y: -1}.Unit(), scene.Point{X: 1, Y: -0.3}.Unit()})
}

// nameBridges writes its name on each resource that lies between two routers.
func (m *networkMap) nameBridges(lanes []lane, curve func(lane) []scene.Point) {
	for i, l := range lanes {
		if m.net.Inner(l.link) && !slices.ContainsFunc(lanes[:i], func(other lane) bool { return other.link == l.link }) {
			name, c := m.innerName(l.link), curve(l)
			m.tags, m.boxes = append(m.tags, tag{[]scene.Point{scene.Along(c, 0.5), scene.Along(c, 0.7), scene.Along(c, 0.3)}, scene.Node{
				Label: name, Tooltip: m.net.LinkName(l.link), Size: scene.Point{X: scene.TextWidth(name, smallFont) + 8, Y: 15}, Shape: scene.Square, Fill: innerFill, Font: smallFont, Width: 0.8,
			}}), true
		}
	}
}
