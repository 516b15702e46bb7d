package draw

import (
	"slices"
	"strconv"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
)

func faultOverlay(run experiment.Run) (o Overlay, found bool) {
	n := run.Design.Network
	switch {
	case len(run.Stuck) > 0:
		o = waitForOverlay(n, run.Stuck)
	case run.Circling != nil:
		o = trailOverlay(n, run.Circling)
	case run.Starved != nil:
		o = starvedOverlay(n, run.Starved)
	default:
		return o, false
	}
	for _, mark := range o.Channels {
		l, _ := n.LinkOf(mark.Channel)
		o.Focus = append(o.Focus, n.To(l), n.From(l))
	}
	for _, mark := range o.Routers {
		o.Focus = append(o.Focus, mark.Router)
	}
	return o, true
}

func packetFlow(n *routing.Network, p *livelock.Packet) string {
	return flowName(analyze.Fill(n, p.Label, p.Source, p.Dest))
}

// waitForOverlay shows the cycle that the report lists first, with only the waits that are on it.
func waitForOverlay(n *routing.Network, stuck []livelock.Packet) Overlay {
	o := Overlay{Title: "The deadlock"}
	stuck, ring := experiment.CycleFirst(stuck)
	if ring > 0 && ring < len(stuck) {
		o.say("Shown: %d of the %s stuck packets.", ring, text.Number(len(stuck)))
	}
	if ring > 0 {
		o.Title, stuck = "The wait-for cycle", stuck[:ring]
	}
	packets := Traced(n, stuck)
	for i := range ring {
		offCycle := func(c routing.Channel) bool { return !slices.Contains(stuck[(i+1)%ring].Holds, c) }
		packets[i].Parts[0].Waits = slices.DeleteFunc(slices.Clone(stuck[i].Waits), offCycle)
	}
	o.addPackets(n, packets, ring)
	return o
}

// Traced restates packets of the simulator for [Groups].
func Traced(n *routing.Network, packets []livelock.Packet) []analyze.TracedPacket {
	return slice.Map(packets, func(p livelock.Packet) analyze.TracedPacket {
		part := analyze.TracedPart{Label: analyze.Fill(n, p.Label, p.Source, p.Dest), Holds: p.Holds, Waits: p.Waits}
		return analyze.TracedPacket{Parts: []analyze.TracedPart{part}}
	})
}

func trailOverlay(n *routing.Network, p *livelock.Packet) Overlay {
	o, pen := withEnds("The livelocked packet's trail", n, p), Pen{Colour: scene.Colour(1), Width: markWidth}
	o.say("The packet %s: its last %s. A number counts the times that it took a channel.",
		packetFlow(n, p), text.Count(len(p.Trail), "hop"))
	o.explain(pen.key("trail"))
	times := map[routing.Channel]int{}
	for _, c := range p.Trail {
		times[c]++
	}
	for _, c := range slices.Backward(p.Trail) {
		if times[c] > 0 {
			pen.Label, pen.Tooltip = strconv.Itoa(times[c]), "taken "+text.Count(times[c], "time")
			o.mark(pen, c)
			delete(times, c)
		}
	}
	return o
}

func starvedOverlay(n *routing.Network, p *livelock.Packet) Overlay {
	o := withEnds("The starved packet", n, p)
	o.say("The packet %s is passed over.", packetFlow(n, p))
	if len(p.Holds) == 0 {
		o.say("It is still at its source.")
	}
	o.addChannels(p.Holds, Pen{Colour: scene.Colour(1), Width: markWidth}, "held by it")
	o.addChannels(p.Waits, Pen{Colour: scene.Colour(1), Width: 1.6, Dashed: true}, "awaited by it")
	return o
}

func withEnds(title string, n *routing.Network, p *livelock.Packet) Overlay {
	const tint = "#bfe8d9"
	return Overlay{
		Title: title, Legend: []scene.Key{patch("its source", tint), patch("its destination", scene.Colour(1))},
		Routers: []RouterMark{
			{Router: n.Router(p.Source), Fill: tint}, {Router: n.Router(n.Owner(p.Dest)), Fill: scene.Colour(1)},
		},
	}
}
