package draw

import (
	"strconv"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/routing"
)

// addSiege shows the ways of a starved packet and its rivals, and the output that they meet at.
func (o *Overlay) addSiege(d *routing.Design, s *routing.Siege) {
	const arbiterFill = "#f4b183"
	net, head := d.Network, s.Head()
	o.Routers = append(o.Routers, RouterMark{Router: head.At, Fill: arbiterFill})
	o.explain(patch("the arbiter", arbiterFill))
	o.Focus = append(o.Focus, head.At)
	add := func(who string, trip []routing.Position, pen Pen) {
		meaning := who + ", " + flowName(analyze.LabelAt(d, trip[len(trip)-1]))
		if len(trip) == 1 {
			o.say("At its source, on the arbiter's router: %s.", meaning)
		}
		o.addChannels(channelsOfTrip(trip[1:]), pen, meaning)
		for _, at := range trip {
			o.Focus = append(o.Focus, at.At)
		}
	}
	add("the starved packet", s.Victim, Pen{Colour: scene.Colour(0), Width: 3})
	for i, rival := range s.Rivals {
		label := strconv.Itoa(i + 1)
		add("rival "+label, rival, Pen{Colour: scene.Colour(1 + i%6), Width: 3, Label: label})
	}
	if len(s.Waits) == 0 {
		o.say("They all ask to leave the network at %s.", net.NodeName(head.At))
		return
	}
	o.addChannels(s.Waits, Pen{Colour: scene.Ink, Width: 2.4, Dashed: true}, "what they all ask for")
	o.Focus = append(o.Focus, net.To(linkOf(net, s.Waits[0])))
}
