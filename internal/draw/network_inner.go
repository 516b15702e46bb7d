package draw

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

const (
	mostInner      = 36 // in a picture, for the unmarked ones to be drawn
	mostInnerAtOne = 4
	innerFill      = "#fdf6dc"
	innerGap       = 26 // between a router's bundles and its boxes
	innerPitch     = 19
	innerTag       = 17 // the room for a packet's number beside a box
)

// thinInner keeps only the marked resources of routers, where all would crowd the picture.
func (m *networkMap) thinInner(o Overlay) {
	inner := slices.DeleteFunc(slices.Clone(m.bundles), func(b *bundle) bool { return b.a != b.b })
	all, mostAtOne := 0, 0
	for _, b := range inner {
		all, mostAtOne = all+len(b.links[0]), max(mostAtOne, len(b.links[0]))
	}
	if all <= mostInner && mostAtOne <= mostInnerAtOne {
		return
	}
	marked := o.markedLinks(m.net)
	for _, b := range inner {
		b.links[0] = slices.DeleteFunc(b.links[0], func(l routing.Link) bool { return !marked[l] })
		all -= len(b.links[0])
	}
	m.bundles = slices.DeleteFunc(m.bundles, func(b *bundle) bool { return b.a == b.b && len(b.links[0]) == 0 })
	if all > 0 {
		m.Say("Not drawn: %s inside routers.", text.Count(all, "unmarked resource"))
	}
}

func (o Overlay) markedLinks(net *routing.Network) map[routing.Link]bool {
	marked := map[routing.Link]bool{}
	for _, mark := range o.Channels {
		marked[linkOf(net, mark.Channel)] = true
	}
	for _, mark := range o.Links {
		marked[mark.Link] = true
	}
	for _, mark := range o.Turns {
		marked[mark.From], marked[mark.To] = true, true
	}
	return marked
}

// innerBox has the name of a resource, less that of its router, beside which it stands.
func (m *networkMap) innerBox(l routing.Link) scene.Node {
	w := m.net.Wire(l)
	name := shortName(strings.TrimSuffix(cmp.Or(w.Name, w.Port, "inner"), "@"+m.net.NodeName(w.From)))
	return scene.Node{
		Label: name, Tooltip: m.net.LinkName(l), Size: pt(scene.TextWidth(name, smallFont)+8, 15),
		Shape: scene.Square, Fill: innerFill, Font: smallFont, Width: 0.8,
	}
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
			width := m.innerBox(lanes[0].link).Size.X
			room = max(room, innerGap+width+innerTag+12, innerGap+innerPitch*float64(i+1)+8)
		}
	}
	return room
}

// drawInner draws each resource inside a router as a named box at its clearest corner, where its lines lead.
func (m *networkMap) drawInner(b *bundle) {
	// Places are worked out for the upper right, and mirrored.
	corner := m.plan.Corner(b.a)
	at := func(x, y float64) scene.Point { return m.plan.At[b.a].Add(pt(x, y).By(corner)) }
	for i, lanes := range boxed(b) {
		box := m.innerBox(lanes[0].link)
		door, height := m.bundle/2+innerGap, max(m.bundle, m.plan.Size.Y)/2+innerGap-4+innerPitch*float64(i)
		box.At = at(door+box.Size.X/2, height)
		m.Nodes, m.boxes = append(m.Nodes, box), true
		beyond := door + box.Size.X + 2
		for k, line := range lanes {
			shift := (float64(k) - float64(len(lanes)-1)/2) * min(6, 12/float64(len(lanes)))
			x, y := m.bundle/2+1+shift/2, height-shift
			curve := []scene.Point{at(x, 0), at(x+3, y/2), at(x+4, y), at(door, y)}
			pen := line.Pen
			pen.Width = min(pen.Width, 2)
			if pen.Label != "" {
				node := pen.tag(scene.Point{})
				m.tags = append(m.tags, tag{[]scene.Point{at(beyond+node.Size.X/2, height)}, node})
				beyond, pen.Label = beyond+node.Size.X+2, ""
			}
			m.line(pen, line.marked, b.a, scene.Loose, m.outside(curve, b.a, scene.Loose))
		}
	}
	m.noteEnds(b.links[0], linkEnds{pt(0.3, -1).Unit(), pt(1, -0.3).Unit()})
}

// nameBridges writes its name on each resource that lies between two routers.
func (m *networkMap) nameBridges(lanes []lane, way Way) {
	for i, l := range lanes {
		if m.net.Inner(l.link) && (i == 0 || lanes[i-1].link != l.link) {
			c := beside(way, l.offset)
			places := []scene.Point{scene.Along(c, 0.5), scene.Along(c, 0.7), scene.Along(c, 0.3)}
			m.tags, m.boxes = append(m.tags, tag{places, m.innerBox(l.link)}), true
		}
	}
}
