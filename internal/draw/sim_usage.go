package draw

import (
	"slices"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
)

// Usage draws how busy the links were in a run that measured it and, beside that, how full the buffers.
func Usage(run experiment.Run, pattern, reason string) *scene.Scene {
	n, used := run.Design.Network, run.Usage
	carried, held := make([]float64, n.Links()), make([]float64, n.Links())
	for c := range routing.Channel(n.Channels()) {
		l := linkOf(n, c)
		carried[l] += used.Carried[c]
		if used.Held != nil {
			held[l] = max(held[l], used.Held[c])
		}
	}
	links := Overlay{Title: "Links"}
	links.say("Each link shows the flits that crossed it in a cycle, on average.")
	links.addAnyHeat(n, carried, "flit")
	if used.Held == nil {
		return titled(Map(n, links), run, pattern, reason)
	}
	buffers := Overlay{Title: "Buffers"}
	buffers.say("Each link shows the mean flits in its fullest buffer, of %d.", run.Config.Buffer)
	buffers.addAnyHeat(n, held, "flit")
	return titled(scene.Panels("", Map(n, links), Map(n, buffers)), run, pattern, reason)
}

// addAnyHeat is addHeat for amounts that may all be 0.
func (o *Overlay) addAnyHeat(net *routing.Network, amounts []float64, unit string) {
	if slices.ContainsFunc(amounts, func(amount float64) bool { return amount > 0 }) {
		o.addHeat(net, amounts, unit)
	} else {
		o.say("None was counted.")
	}
}
