package draw

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// mostPacketKeys is the most packets that a legend names.
const mostPacketKeys = 16

// The fills of the two ends of a route.
const sourceFill, destFill = "#9dc9e8", "#a6dcc4"

// Network draws the topology with one finding on it: a deadlock, or else a livelock, a
// route that fails, starvation, the channels under suspicion, or the escape channels of a safe design.
func Network(r *analyze.Result) *scene.Scene {
	o, shown := findingOverlay(r)
	if r.Partitions != nil {
		o.addBoxes(r.Partitions)
	}
	s := Map(shown.Design.Network, o)
	// A page that steps through the witness shows this class only once the packets are in place.
	for i, n := range s.Nodes {
		if n.Class == tagClass {
			s.Nodes[i].Class = "wait"
		}
	}
	return s
}

// findingOverlay also gives the result whose network the marks are on.
func findingOverlay(whole *analyze.Result) (Overlay, *analyze.Result) {
	r, with := whole.Shown()
	name := title(r.Design)
	if with != "" {
		name += ", with " + with
	}
	o := Overlay{Title: "The network of " + name}
	for _, f := range r.Findings() {
		// The boxes have a caption of their own.
		if f.Property == analyze.OnDeadlock || f.Verdict != analyze.Safe && f.Property != analyze.OnBoxes {
			o.say("%s: %v; %s.", text.Capital(string(f.Property)), f.Verdict, f.Reason)
		}
	}
	switch {
	case r.Deadlock.Witness != nil:
		o.Title = "A deadlock in " + name
		o.addPackets(r.Design.Network, analyze.TraceWitness(r.Design, r.Deadlock.Witness), 0)
	case r.Livelock.Trip != nil:
		o.Title = "A livelock in " + name
		o.addLivelock(r.Design, r.Livelock)
	case len(r.Delivery.Faults) > 0:
		o.Title = "A route that fails in " + name
		o.addFault(r.Design, r.Delivery.Faults[0])
	case r.Starvation != nil && r.Starvation.Siege != nil:
		o.Title = "Starvation in " + name
		o.addSiege(r.Design, r.Starvation.Siege)
	case len(r.Deadlock.Suspects) > 0:
		o.addChannels(r.Deadlock.Suspects, Pen{Colour: scene.Colour(4), Width: 1.8}, "suspect channel")
	case len(r.Deadlock.Escape) > 0:
		o.addChannels(r.Deadlock.Escape, Pen{Colour: scene.Colour(1), Width: 1.6}, "escape channel")
	}
	o.Caption = append(o.Caption, caveats(r)...)
	return o, r
}

// caveats keeps a picture from vouching for more than its verdict does.
func caveats(r *analyze.Result) []string {
	if r.Deadlock.Verdict != analyze.Safe {
		return nil
	}
	return []string{"Assumes " + strings.Join(r.Assumes, ", ") +
		". Not checked: " + strings.Join(r.NotChecked, "; ") + "."}
}

// flowName says what a packet is, and between which ends.
func flowName(l routing.Label) string {
	return strings.TrimSpace(l.Class + " from " + l.From + " to " + l.To)
}

// addPackets shows what each of their [Groups] holds and waits for. It numbers them as well, since there
// are only seven colours.
func (o *Overlay) addPackets(net *routing.Network, packets []analyze.TracedPacket, apart int) {
	holds, waits := Pen{Width: 3}, Pen{Width: 1.8, Dashed: true, Class: "wait"}
	keys := []scene.Key{holds.key("the packet holds this"), waits.key("the packet waits for this")}
	var onTop Overlay
	forks, groups := false, Groups(net, packets, apart)
	for i, g := range groups {
		holds.Label, holds.Colour, waits.Colour = strconv.Itoa(i+1), scene.Colour(i), scene.Colour(i)
		name, held := "packet "+holds.Label+", ", 0
		if len(g.Packets) > 1 {
			name = "flow " + holds.Label + ", " + text.Count(len(g.Packets), "packet") + " "
		}
		var flows []string
		for _, part := range g.Parts {
			flow := flowName(part.Label)
			holds.Tooltip, waits.Tooltip = "held by "+name+flow, "awaited by "+name+flow
			o.markWires(holds, part.Holds)
			onTop.markWires(waits, part.Waits)
			flows, held = append(flows, flow), held+len(part.Holds)
		}
		forks = forks || packets[g.Packets[0]].Forks && held > 1
		if i < mostPacketKeys {
			o.explain(holds.key(name + strings.Join(slices.Compact(flows), ", then ")))
		}
	}
	if forks {
		o.say("A packet that branches needs every branch: it keeps those that it has while it waits for the others.")
	}
	what := "packet"
	if len(groups) < len(packets) {
		what = "flow"
		o.say("Packets of a flow that differ only in their VCs share a line.")
	}
	if len(groups) > mostPacketKeys {
		o.say("The legend names the first %d of the %s.", mostPacketKeys, text.Count(len(groups), what))
	}
	o.Channels = append(o.Channels, onTop.Channels...)
	o.explain(keys...)
}

func channelsOfTrip(trip []routing.Position) []routing.Channel {
	channels := make([]routing.Channel, len(trip))
	for i, at := range trip {
		channels[i] = at.In
	}
	return channels
}

// addTripEnds marks where a packet starts and where it should arrive, if that is one address.
func (o *Overlay) addTripEnds(d *routing.Design, trip []routing.Position) {
	net, end := d.Network, trip[len(trip)-1]
	o.Routers = append(o.Routers, RouterMark{Router: trip[0].At, Stroke: scene.Ink, Label: "source"})
	o.Endpoints = append(o.Endpoints, EndpointMark{trip[0].Source, sourceFill, "the sender"})
	if analyze.LabelAt(d, end).To == net.AddressName(end.Dest) {
		dest := net.Router(net.Owner(end.Dest))
		o.Routers = append(o.Routers, RouterMark{Router: dest, Stroke: scene.Ink, Label: "destination"})
		o.Endpoints = append(o.Endpoints, EndpointMark{net.Owner(end.Dest), destFill, "the endpoint that it is for"})
	}
}

func (o *Overlay) addLivelock(d *routing.Design, l analyze.Livelock) {
	o.addChannels(channelsOfTrip(l.Round()), Pen{Colour: scene.Colour(0), Width: 3}, "the loop")
	o.addChannels(channelsOfTrip(l.Trip[1:l.Loop]), Pen{Colour: scene.Colour(1), Width: 2}, "the way into it")
	o.addTripEnds(d, l.Trip)
}

func (o *Overlay) addFault(d *routing.Design, f analyze.Fault) {
	net, start, end := d.Network, f.Trip[0], f.Trip[len(f.Trip)-1]
	fate := map[analyze.Cause]string{
		analyze.NoStart: "cannot start", analyze.NoRoute: "has no route",
		analyze.WrongEndpoint: "leaves for the wrong endpoint", analyze.Trapped: "is trapped in a loop",
	}[f.Cause]
	l := analyze.LabelAt(d, end)
	l.Class = strings.TrimSpace(l.Class + " packet")
	o.say("The %s %s at %s.", flowName(l), fate, net.NodeName(end.At))
	o.addChannels(channelsOfTrip(f.Trip[1:]), Pen{Colour: scene.Colour(0), Width: 3}, "its route")
	o.Routers = append(o.Routers, RouterMark{Router: end.At, Fill: scene.Colour(0)})
	o.explain(patch("where it "+fate, scene.Colour(0)))
	o.addTripEnds(d, f.Trip)
	if f.Cause == analyze.WrongEndpoint {
		o.addWrongEndpoints(d, end)
	}
	// Of a long route, the end matters most.
	for _, at := range slices.Backward(f.Trip) {
		o.Focus = append(o.Focus, at.At)
	}
	o.Focus = append(o.Focus, net.Router(net.Owner(start.Dest)))
}

// addWrongEndpoints marks those that take a packet which is not theirs.
func (o *Overlay) addWrongEndpoints(d *routing.Design, at routing.Position) {
	hops, _ := routing.NewStepper(d).Step(at) // the check has run it there without a fault
	for _, h := range hops {
		if h.Link == routing.NoLink && h.Host >= 0 && !d.Network.Delivers(h.Hop, at.At, at.Dest) {
			o.Endpoints = append(o.Endpoints, EndpointMark{h.Host, scene.Colour(0), "the endpoint that gets it"})
		}
	}
}
