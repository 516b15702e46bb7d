package draw

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/multistage"
)

// What is kept of a multistage network that is cut down.
const (
	linesOfAStage = 8
	markedStages  = 28
	firstStages   = 13 // if nothing is marked
)

// overlayOnStages is [Map] for a multistage network. It gives nil where stages would not do:
// for turns, for resources inside routers, and for marks across too many stages.
func overlayOnStages(f *multistage.View, o Overlay) *scene.Scene {
	net, lines := f.Net, allLines(f)
	total := len(lines)
	if total < net.Links() || len(o.Turns) > 0 {
		return nil
	}
	pens, marked := pensByLine(net, o)
	wanted := slices.Concat(marked, linesAtMarks(f, o.Routers))
	if !fitsWhole(f) {
		lines = fewLines(f, wanted)
	}
	width, headroom := 34.0, 0.0
	for _, l := range lines {
		if e := f.Lines[l].From.Element; e != multistage.AtTerminal {
			width = max(width, scene.TextWidth(shortName(net.NodeName(f.Elements[e].Node)), smallFont)+8)
		}
	}
	for _, mark := range o.Routers {
		if mark.Label != "" && len(net.EndpointsAt(mark.Router)) == 0 {
			headroom = 12
		}
	}
	m := newStageMap(f, lines, width, headroom)
	if m == nil {
		return nil
	}
	m.Title, m.Caption = o.Title, slices.Clone(o.Caption)
	for _, e := range m.elements() {
		n := &m.Nodes[m.node[f.Elements[e].Node]]
		n.Label = shortName(n.Name)
	}
	m.markRouters(o.Routers)
	var top []scene.Edge
	for _, l := range m.lines {
		if pens[l] == nil {
			plain := m.wire(l, greyPen(), 0)
			for vc := range net.VCs(l) {
				plain.Class = strings.TrimSpace(plain.Class + " " + channelClass(net.Channel(l, vc)))
			}
			m.Edges = append(m.Edges, plain)
		}
		top = append(top, m.markLine(l, pens[l])...)
		m.numberLine(l)
	}
	m.Legend = slices.Clone(o.Legend)
	plain := greyPen().key("line")
	if _, vcs := measure.VCs(net); vcs > 1 {
		plain.Text = "line, with all its VCs"
	}
	if len(m.Edges) > 0 {
		m.Legend = append(m.Legend, plain)
	}
	m.Edges, m.Legend = append(m.Edges, top...), append(m.Legend, patch("element", scene.Shade))
	if len(m.lines) < total {
		which := "the first that input " + m.inputName(0) + " reaches in each stage"
		if len(wanted) > 0 {
			which = "at what is marked"
		}
		lost := slices.DeleteFunc(marked, func(l routing.Link) bool { return m.plan.Lines[l] != nil })
		if len(lost) > 0 {
			which += ". Not shown: " + text.Count(len(lost), "marked line")
		}
		m.Say("Cut down: %s of the %s lines are shown, %s.",
			text.Part(len(m.lines), total), text.Number(total), which)
	}
	return m.finish()
}

func channelClass(c routing.Channel) string { return "c" + strconv.Itoa(int(c)) }

// pensByLine gives the marks on each line, and the marked lines, most wanted first.
func pensByLine(net *routing.Network, o Overlay) (pens map[routing.Link][]Pen, marked []routing.Link) {
	pens = map[routing.Link][]Pen{}
	add := func(l routing.Link, pen Pen) {
		if pens[l] == nil {
			marked = append(marked, l)
		}
		pens[l] = append(pens[l], pen)
	}
	for _, mark := range o.Channels {
		add(linkOf(net, mark.Channel), mark.line(net))
	}
	for _, mark := range o.Links {
		add(mark.Link, mark.on(net.LinkName(mark.Link), ""))
	}
	return pens, marked
}

// linesAtMarks gives a line at each marked router, which brings it into a picture that is cut down.
func linesAtMarks(f *multistage.View, marks []RouterMark) (lines []routing.Link) {
	for _, mark := range marks {
		there := func(t multistage.Terminal) bool { return t.Node == mark.Router }
		if out := f.Net.Wired(mark.Router); len(out) > 0 {
			lines = append(lines, out[0])
		} else if i := slices.IndexFunc(f.Outputs, there); i >= 0 {
			lines = append(lines, f.Outputs[i].Line)
		}
	}
	return lines
}

// fewLines keeps the first wanted lines of each stage or, with none wanted, the first that input 0 reaches.
func fewLines(f *multistage.View, wanted []routing.Link) (kept []routing.Link) {
	taken, seen, queue, spreads := map[int]int{}, map[routing.Link]bool{routing.NoLink: true}, wanted, len(wanted) == 0
	stages := markedStages
	if spreads {
		queue, stages = []routing.Link{f.Inputs[0].Line}, firstStages
	}
	for ; len(queue) > 0; queue = queue[1:] {
		l := queue[0]
		if seen[l] {
			continue
		}
		if count := taken[f.Lines[l].Stage]; count == linesOfAStage || count == 0 && len(taken) == stages {
			continue
		}
		taken[f.Lines[l].Stage]++
		seen[l], kept = true, append(kept, l)
		if e := f.Lines[l].To.Element; spreads && e != multistage.AtTerminal {
			queue = append(queue, f.Elements[e].Out...)
		}
	}
	return kept
}

func (m *stageMap) markRouters(marks []RouterMark) {
	for _, mark := range marks {
		if i, shown := m.node[mark.Router]; shown {
			mark.paint(&m.Nodes[i])
			if mark.Label != "" {
				m.note(mark.Router, mark.Label)
			}
		}
	}
}

// markLine gives the edges for the marks on a line, and writes the first of their labels.
func (m *stageMap) markLine(l routing.Link, pens []Pen) (edges []scene.Edge) {
	at, labelled := m.along(l, -13), false
	for i, pen := range pens {
		edges = append(edges, m.wire(l, pen, abreast(i, len(pens))))
		if pen.Crossed {
			edges = append(edges, cross(at, pt(1, 0))...)
		} else if pen.Label != "" && !labelled {
			m.Nodes, labelled = append(m.Nodes, pen.tag(at)), true
		}
	}
	return edges
}
