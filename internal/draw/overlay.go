package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// Overlay is what [Map] puts on a network. Its zero value leaves the network plain.
type Overlay struct {
	Title   string
	Caption []string
	// Legend explains the marks. Map adds the keys for routers and unmarked channels.
	Legend []scene.Key
	// A channel with several marks gets a line for each, side by side.
	Channels []ChannelMark
	// Links are marks on all the VCs of a link, drawn as one line.
	Links   []LinkMark
	Routers []RouterMark
	Turns   []TurnMark
	// Endpoints show only on those that have a box of their own, and are then explained.
	Endpoints []EndpointMark
	// Focus lists, most wanted first, the routers to keep when a large network is cut
	// down. Without it they are the routers that the marks touch, in the order given.
	Focus []routing.Node

	half bool // the picture shares its page with another, and so is cut down sooner
}

// Pen says how a mark is drawn.
type Pen struct {
	Colour  string  // empty means scene.Ink
	Width   float64 // 0 means 2.4
	Dashed  bool
	Crossed bool   // struck out with a cross
	Label   string // a few characters, written where there is room
	Tooltip string // follows the name of what is marked
	Class   string // is added to the line's classes in SVG
}

// ChannelMark picks out one channel.
type ChannelMark struct {
	Channel routing.Channel
	Pen
	others Wire // later VCs that share its line
}

// line is the pen of the mark, with the name and the classes of its channels.
func (m ChannelMark) line(net *routing.Network) Pen {
	all := append(Wire{m.Channel}, m.others...)
	return m.on(all.Name(net), strings.Join(text.Each(all, channelClass), " "))
}

// LinkMark picks out one direction of a link.
type LinkMark struct {
	Link routing.Link
	Pen
}

// RouterMark picks out a router. Its name stays legible on any Fill of the form "#rrggbb".
type RouterMark struct {
	Router       routing.Node
	Fill, Stroke string
	Label        string // written beside it
}

// EndpointMark picks out an endpoint.
type EndpointMark struct {
	Endpoint      routing.Endpoint
	Fill, Meaning string
}

// TurnMark is a bent arrow at the router between two links.
type TurnMark struct {
	From, To routing.Link
	Pen
}

// say adds a line to the caption.
func (o *Overlay) say(format string, args ...any) {
	o.Caption = append(o.Caption, fmt.Sprintf(format, args...))
}

// explain adds to the legend those keys that it lacks.
func (o *Overlay) explain(keys ...scene.Key) {
	for _, key := range keys {
		if !slices.Contains(o.Legend, key) {
			o.Legend = append(o.Legend, key)
		}
	}
}

func (o *Overlay) mark(pen Pen, channels ...routing.Channel) {
	for _, c := range channels {
		o.Channels = append(o.Channels, ChannelMark{Channel: c, Pen: pen})
	}
}

// markWires draws one line for the VCs of each wire.
func (o *Overlay) markWires(pen Pen, wires []Wire) {
	for _, w := range wires {
		o.Channels = append(o.Channels, ChannelMark{w[0], pen, w[1:]})
	}
}

// addChannels marks channels alike, with a key if there are any.
func (o *Overlay) addChannels(channels []routing.Channel, pen Pen, meaning string) {
	pen.Tooltip = meaning
	o.mark(pen, channels...)
	if len(channels) > 0 {
		o.explain(pen.key(meaning))
	}
}

// addLink marks a link, and explains the mark by its tooltip.
func (o *Overlay) addLink(l routing.Link, pen Pen) {
	o.Links = append(o.Links, LinkMark{l, pen})
	o.explain(pen.key(pen.Tooltip))
}

// withFailures is o with the failed parts of net marked too, after its own marks.
func (o Overlay) withFailures(net *routing.Network) Overlay {
	const failedFill = "#555555"
	if !net.HasFailures() {
		return o
	}
	o.Links, o.Routers, o.Legend = slices.Clone(o.Links), slices.Clone(o.Routers), slices.Clone(o.Legend)
	pen := Pen{Colour: failedFill, Width: 1, Dashed: true, Tooltip: "failed link"}
	for l := range routing.Link(net.Links()) {
		if net.Failed(l) {
			// A failed router explains its links, which then need no cross each.
			pen.Crossed = !net.FailedRouter(net.From(l)) && !net.FailedRouter(net.To(l))
			o.addLink(l, pen)
		}
	}
	for v := range routing.Node(net.Nodes()) {
		if net.FailedRouter(v) {
			o.Routers = append(o.Routers, RouterMark{Router: v, Fill: failedFill})
			o.explain(patch("failed router", failedFill))
		}
	}
	return o
}
