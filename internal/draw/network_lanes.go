package draw

import (
	"slices"
	"strconv"

	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

const (
	mostLanes    = 2600 // in a picture
	mostAbreast  = 16   // unmarked, between two routers
	widestBundle = 90   // points; more lines than fit are drawn closer
	planeGap     = 3    // points between the lines of two planes
	firstVCGrey  = "#808080"
	otherVCGrey  = "#b8b8b8"
)

// detail says what one unmarked line stands for.
type detail int

const (
	eachChannel detail = iota
	eachLink
	eachDirection
	marksOnly
)

// lane is one line between two routers.
type lane struct {
	Pen
	link   routing.Link
	marked bool
	plane  int     // counting from 1; 0 for none
	offset float64 // to the right of the middle of its bundle, as it travels
}

// bundle is the lines between two routers: first those from a to b, then those back. Each keeps to its right.
type bundle struct {
	a, b  int
	links [2][]routing.Link
	lanes [2][]lane
}

// gather groups the links among the routers that are shown.
func (m *networkMap) gather() {
	found := map[[2]int]*bundle{}
	for from, v := range m.routers {
		for _, l := range m.net.Wired(v) {
			to, shown := m.index[m.net.To(l)]
			if !shown {
				continue
			}
			key, side := [2]int{from, to}, 0
			if to < from {
				key, side = [2]int{to, from}, 1
			}
			if found[key] == nil {
				found[key] = &bundle{a: key[0], b: key[1]}
				m.bundles = append(m.bundles, found[key])
			}
			found[key].links[side] = append(found[key].links[side], l)
		}
	}
}

// finestDetail is the most that fits.
func (m *networkMap) finestDetail() detail {
	var total, abreast [marksOnly]int
	for _, b := range m.bundles {
		links, channels := slices.Concat(b.links[0], b.links[1]), 0
		for _, l := range links {
			channels += m.net.VCs(l)
		}
		for d, lines := range [...]int{channels, len(links) * max(1, len(m.net.Planes())), min(2, len(links))} {
			total[d], abreast[d] = total[d]+lines, max(abreast[d], lines)
		}
	}
	d := eachChannel
	for d < marksOnly && (total[d] > mostLanes || abreast[d] > mostAbreast) {
		d++
	}
	return d
}

// admit counts a mark on the given links, as drawn or else as lost.
func (m *networkMap) admit(links ...routing.Link) bool {
	hidden := func(l routing.Link) bool {
		_, from := m.index[m.net.From(l)]
		_, to := m.index[m.net.To(l)]
		return !from || !to
	}
	if m.marks >= mostLanes/2 || slices.ContainsFunc(links, hidden) {
		m.lost++
		return false
	}
	m.marks++
	return true
}

// fillLanes gives each bundle its lines, and returns the width of the widest.
func (m *networkMap) fillLanes(o Overlay) (widest float64) {
	onChannel, onLink := map[routing.Channel][]Pen{}, map[routing.Link][]Pen{}
	for _, mark := range o.Channels {
		if m.admit(linkOf(m.net, mark.Channel)) {
			onChannel[mark.Channel] = append(onChannel[mark.Channel], mark.line(m.net))
			for _, c := range mark.others {
				// It has no line of its own, not even a plain one.
				onChannel[c] = append([]Pen{}, onChannel[c]...)
			}
		}
	}
	for _, mark := range o.Links {
		if m.admit(mark.Link) {
			onLink[mark.Link] = append(onLink[mark.Link], mark.Pen)
		}
	}
	for _, b := range m.bundles {
		var reach [2]float64
		for side, links := range b.links {
			for _, l := range links {
				b.lanes[side] = m.appendLanes(b.lanes[side], l, onLink[l], onChannel)
			}
			reach[side] = 1
			for i := range b.lanes[side] {
				if i > 0 && b.lanes[side][i].plane != b.lanes[side][i-1].plane {
					reach[side] += planeGap
				}
				room := 3.6 + b.lanes[side][i].Width
				b.lanes[side][i].offset = reach[side] + room/2
				reach[side] += room
			}
		}
		width := reach[0] + reach[1]
		for side, lanes := range b.lanes {
			for i := range lanes {
				lanes[i].offset = (lanes[i].offset - (reach[side]-reach[1-side])/2) * min(1, widestBundle/width)
			}
		}
		if b.a != b.b {
			widest = max(widest, min(width, widestBundle))
		}
	}
	return widest
}

func (m *networkMap) appendLanes(
	lanes []lane, l routing.Link, whole []Pen, onChannel map[routing.Channel][]Pen,
) []lane {
	for _, pen := range whole {
		lanes = append(lanes, lane{Pen: pen.on(m.net.LinkName(l), ""), link: l, marked: true})
	}
	for vc := 0; vc < m.net.VCs(l); {
		// One wire: all of the link, or its share of a plane.
		plane, before := m.net.PlaneOf(m.net.Channel(l, vc)), len(lanes)
		first, end := m.net.PlaneVCs(l, plane)
		plain := func(colour, name, class string) {
			if plane >= 0 && m.detail != eachDirection {
				colour = planeTint(plane)
			}
			m.greys[colour] = true
			pen := Pen{Colour: colour, Width: 0.8, Tooltip: name, Class: class}
			lanes = append(lanes, lane{Pen: pen, link: l, plane: plane + 1})
		}
		for ; vc < end; vc++ {
			c := m.net.Channel(l, vc)
			for _, pen := range onChannel[c] {
				lanes = append(lanes, lane{Pen: pen, link: l, marked: true, plane: plane + 1})
			}
			if m.detail == eachChannel && whole == nil && onChannel[c] == nil {
				grey := firstVCGrey
				if vc > first && !m.net.Inner(l) {
					grey = otherVCGrey
				}
				plain(grey, m.net.ChannelName(c), channelClass(c))
			}
		}
		bare := whole == nil && len(lanes) == before
		if m.detail == eachLink && bare || m.detail == eachDirection && len(lanes) == 0 && end == m.net.VCs(l) {
			plain(firstVCGrey, m.net.LinkName(l), "")
		}
	}
	return lanes
}

// planeTint is duller than the colour of any mark.
func planeTint(plane int) string {
	return [...]string{"#5f83b0", "#b08a50", "#5c9c72", "#9a72ab", "#4f9ea3", "#b07078"}[plane%6]
}

// planeKeys explains the unmarked lines of each plane.
func (m *networkMap) planeKeys(vcs int) (keys []scene.Key) {
	var names []string
	for i, plane := range m.net.Planes() {
		names = append(names, plane.Name)
		if m.greys[planeTint(i)] {
			keys = append(keys, scene.Key{Text: "plane " + plane.Name, Colour: planeTint(i), Width: 0.8})
		}
	}
	if keys == nil {
		return nil
	}
	m.Say("Each plane has wires of its own. From the middle of a link outwards they are %s.", text.Join(names, "and"))
	if vcs > 1 && m.detail == eachChannel {
		m.Say("Lines of one tint, side by side, are the VCs of one wire.")
	}
	return keys
}

// laneKeys explains the unmarked lines.
func (m *networkMap) laneKeys() (keys []scene.Key) {
	_, vcs := measure.VCs(m.net)
	keys = m.planeKeys(vcs)
	first, others := "link", "VC 1, outermost"
	switch {
	case m.detail == eachLink:
		first = "link, with all its VCs"
	case m.detail == eachDirection:
		first = "all links one way"
	case vcs > 1:
		first = "VC 0, innermost"
	}
	if vcs > 2 {
		others = "VCs 1 to " + strconv.Itoa(vcs-1) + ", outwards"
	}
	if m.greys[firstVCGrey] && keys == nil { // beside planes, only the ways to queues are grey
		keys = append(keys, greyPen().key(first))
	}
	if m.greys[otherVCGrey] {
		keys = append(keys, scene.Key{Text: others, Colour: otherVCGrey, Width: 0.8})
	}
	return keys
}
