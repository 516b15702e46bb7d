package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
)

// WorstFlow is the pair of a source and a destination with the highest mean latency.
type WorstFlow struct {
	Source       string  `json:"source"`
	Dest         string  `json:"dest"`
	Delivered    int64   `json:"delivered"`
	Latency      float64 `json:"latency"`
	WorstLatency int64   `json:"worst_latency"`
}

// ChannelUse is the flits that crossed a channel in a cycle, and those in its buffer, on average.
type ChannelUse struct {
	Channel string  `json:"channel"`
	Carried float64 `json:"carried"`
	Held    float64 `json:"held"`
}

// SaturationSearch says how well the saturation is known.
type SaturationSearch struct {
	// Margin is half the width of its 95% confidence interval.
	Margin   float64 `json:"ci95"`
	Seeds    int     `json:"seeds"`
	ZeroLoad float64 `json:"zero_load_latency"`
}

func (n namer) worstFlow(f *livelock.FlowFigures) *WorstFlow {
	if f == nil {
		return nil
	}
	return &WorstFlow{n.EndpointName(f.Source), n.AddressName(f.Dest), f.Delivered, f.Latency, f.WorstLatency}
}

func (f *WorstFlow) String() string {
	return fmt.Sprintf("%s to %s: mean latency %s, worst %s, over %s", f.Source, f.Dest,
		text.Figure(f.Latency), text.Number(f.WorstLatency), text.Count(f.Delivered, "packet"))
}

func (n namer) usage(u *livelock.Usage) (all []ChannelUse) {
	if u == nil {
		return nil
	}
	for c, carried := range u.Carried {
		use := ChannelUse{Channel: n.ChannelName(routing.Channel(c)), Carried: carried}
		if u.Held != nil {
			use.Held = u.Held[c]
		}
		all = append(all, use)
	}
	return all
}

func (s *Sim) describeSaturation(b *blocks) {
	load := estimate(experiment.Estimate{Mean: *s.Saturation, Margin: &s.Search.Margin})
	where := fmt.Sprintf("where latency reaches %d times the %s cycles of zero load",
		experiment.KneeFactor, text.Figure(s.Search.ZeroLoad))
	switch {
	case s.Search.ZeroLoad == 0:
		where = "since no load that was tried ran well"
	case s.Outcome.Fault():
		where += ", or a fault begins"
	case *s.Saturation+s.Search.Margin >= 1:
		where = "which is all that a source can offer"
	}
	b.table(2).row("saturation", load+" flits per source per cycle, "+where)
	b.styled(faint, "  The 95%% confidence interval is over %d searches. The runs of the first follow.", s.Search.Seeds)
	b.gap()
}

// AddTimeline notes what the timeline of a run leaves out.
func (s *Sim) AddTimeline(run experiment.Run) {
	switch {
	case run.Journeys == nil:
		s.Notes = append(s.Notes, "the timeline is empty: no packet that --follow names was injected")
	case run.Unfollowed > 0:
		s.Notes = append(s.Notes, fmt.Sprintf("the timeline has the first %s of %s; choose others with --follow",
			text.Number(len(run.Journeys)), text.Count(int64(len(run.Journeys))+run.Unfollowed, "packet")))
	}
}

// sizes words the sizes of the packets of a run.
func sizes(c livelock.Config) []string {
	usual := "packets of " + text.Count(c.Packet, "flit")
	if c.Trace != nil && c.Trace.Largest > 0 {
		usual += " where the trace gives no size"
	}
	all := []string{usual}
	for _, class := range slices.Sorted(maps.Keys(c.ClassFlits)) {
		all = append(all, text.Count(c.ClassFlits[class], "flit")+" in class "+class)
	}
	return all
}

// explainTrace words the outcome of a trace that ends, or of one that had to be held back. Otherwise it is empty.
func (r *Run) explainTrace() string {
	cycles := text.Count(r.Cycles, "cycle")
	switch {
	case r.HeldBack > 0:
		return fmt.Sprintf("the network fell %s behind the trace, so %s more were read late, in %s",
			text.Count(livelock.MaxWaiting, "packet"), text.Number(r.HeldBack), cycles)
	case r.config.Trace == nil || r.config.Trace.Endless:
		return ""
	case r.Outcome == livelock.OK:
		return "the whole trace arrived in " + cycles
	case !r.unfinished:
		return fmt.Sprintf("the whole trace arrived in %s, but a source fell %s behind it",
			cycles, text.Count(r.Lag, "cycle"))
	case r.Outcome == livelock.Saturated:
		return "the network had fallen behind the trace after " + cycles
	}
	return string(r.Doubt) + " after " + cycles
}
