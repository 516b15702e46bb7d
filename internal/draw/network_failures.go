package draw

import (
	"slices"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/routing"
)

// failedFill is the colour of a failed router.
const failedFill = "#555555"

// withFailures is o with the failed parts of net marked too, after its own marks.
func (o Overlay) withFailures(net *routing.Network) Overlay {
	if !net.HasFailures() {
		return o
	}
	o.Links, o.Routers, o.Legend = slices.Clone(o.Links), slices.Clone(o.Routers), slices.Clone(o.Legend)
	links, routers := len(o.Links), len(o.Routers)
	for l := range routing.Link(net.Links()) {
		if net.Failed(l) {
			// A failed router explains its links, which then need no cross each.
			alone := !net.FailedRouter(net.From(l)) && !net.FailedRouter(net.To(l))
			o.Links = append(o.Links, LinkMark{l, Pen{Colour: failedFill, Width: 1, Dashed: true, Crossed: alone, Tooltip: "failed"}})
		}
	}
	for v := range routing.Node(net.Nodes()) {
		if net.FailedRouter(v) {
			o.Routers = append(o.Routers, RouterMark{Router: v, Fill: failedFill})
		}
	}
	if len(o.Links) > links {
		o.Legend = append(o.Legend, scene.Key{Text: "failed link", Colour: failedFill, Width: 1, Dashed: true})
	}
	if len(o.Routers) > routers {
		o.Legend = append(o.Legend, scene.Key{Text: "failed router", Fill: failedFill, Colour: scene.Ink})
	}
	return o
}
