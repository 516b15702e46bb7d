package draw

import (
	"github.com/cdg/cdg/internal/draw/scene"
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

// TurnMark is a bent arrow at the router between two links.
type TurnMark struct {
	From, To routing.Link
	Pen
}
