package draw

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
)

// Sim draws where packets waited in a run and, beside that, any fault. The
// pattern names the traffic, and the reason explains the outcome.
func Sim(run experiment.Run, pattern, reason string) *scene.Scene {
	d := run.Design
	heat := waitingOverlay(run)
	var s *scene.Scene
	switch fault, found := faultOverlay(run); {
	case !found:
		s = Map(d.Network, heat)
	case heat.Links == nil:
		const why = "the measured cycles, which follow the warm-up, gave nothing to count."
		fault.Caption = slices.Insert(fault.Caption, 0, fault.Title+" is shown, and no heat map: "+why)
		s = Map(d.Network, fault)
	default:
		heat.Focus = fault.Focus
		s = scene.Panels("", Map(d.Network, heat), Map(d.Network, fault))
	}
	return titled(s, run, pattern, reason)
}

// titled says in s which run it shows.
func titled(s *scene.Scene, run experiment.Run, pattern, reason string) *scene.Scene {
	setting := "Traffic: " + pattern
	if run.Config.Load > 0 {
		setting += fmt.Sprint(", at load ", run.Config.Load)
	}
	priority := cmp.Or(run.Design.Flow.Priority, routing.RoundRobin)
	setting += fmt.Sprintf(". Priority %v, seed %d, %s.", priority, run.Config.Seed, text.Count(run.Cycles, "cycle"))
	s.Title = "Simulation of " + title(run.Design)
	s.Caption = append([]string{setting, fmt.Sprintf("Outcome: %s; %s.", run.Outcome, reason)}, s.Caption...)
	return s
}

func waitingOverlay(run experiment.Run) Overlay {
	n := run.Design.Network
	o, shows, unit := Overlay{Title: "Waiting"}, "the cycles that packets' heads waited in its buffers", "cycle"
	if run.Design.Flow.Switching == routing.Bufferless {
		o.Title, shows, unit = "Deflections", "how often a packet was deflected onto it", "deflection"
	}
	o.say("Each link shows %s.", shows)
	totals := make([]float64, n.Links())
	for c, cycles := range run.Waiting {
		totals[linkOf(n, routing.Channel(c))] += float64(cycles)
	}
	o.addAnyHeat(n, totals, unit)
	return o
}
