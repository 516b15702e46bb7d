package livelock

import (
	"math"

	"github.com/cdg/cdg/routing"
)

// A run under a load is judged by batch means: its measured cycles are cut into
// windows, whose means are taken for independent samples.
const (
	windows  = 10
	studentT = 2.262 // for 95% confidence, with windows-1 degrees of freedom

	// A run that sets its own length doubles it until the margin of its latency is wantedMargin
	// of the mean, up to mostGrowth times. No run with more than widestMargin has settled.
	wantedMargin, widestMargin = 0.05, 0.1
	mostGrowth                 = 16
	fewestPackets              = 2 * windows

	// chanceBound is the standard deviations past which a backlog or a trend is not put down to chance.
	chanceBound = 4
	// backlogShare is the least share of its traffic by which a saturated network is behind.
	backlogShare = 0.02
	// busyShare is the most of a settled run for which a source's queue may go without emptying. A queue
	// that is served only as fast as it fills stays under that once in a hundred runs, however long they are.
	busyShare = 0.2
)

// total is what has been delivered up to some cycle, or between two.
type total struct{ packets, flits, latency float64 }

// settling has the totals at the end of each window so far.
type settling struct {
	marks    []total
	nextMark int64
	// longest is the most cycles that may be measured.
	longest int64
}

// endless reports whether the traffic goes on for as long as the run does.
func (c *Config) endless() bool { return c.Load > 0 || c.Trace != nil && c.Trace.Endless }

// planMark sets the end of the window that is being filled.
func (s *sim) planMark() {
	k, cycles := int64(len(s.marks)+1), s.tally.end-s.tally.start
	s.nextMark = never
	if s.endless() && k <= windows {
		s.nextMark = s.tally.start + cycles/windows*k + cycles%windows*k/windows
	}
}

// mark ends a window. After the last it doubles the run, if that may grow and has no clear answer yet.
func (s *sim) mark() {
	var sum total
	for i := range s.tally.sources {
		a := &s.tally.sources[i]
		sum = total{sum.packets + float64(a.delivered), sum.flits + float64(a.flits), sum.latency + a.latency.sum}
	}
	s.marks = append(s.marks, sum)
	if cycles := s.tally.end - s.tally.start; len(s.marks) == windows && cycles < s.longest && !s.answered() {
		for k := range windows / 2 {
			s.marks[k] = s.marks[2*k+1]
		}
		s.marks, s.tally.end = s.marks[:windows/2], s.tally.end+cycles
		s.result.Config.Cycles = 2 * cycles
	}
	s.planMark()
}

func (s *sim) answered() bool {
	return s.result.Circling != nil || s.result.Starved != nil || s.doubt(wantedMargin) == "" || s.overloaded()
}

// judge sets the outcome of a run with endless traffic and no fault.
func (s *sim) judge() {
	r := &s.result
	if s.overloaded() {
		r.Outcome = Saturated
		return
	}
	r.Outcome, r.Doubt = OK, s.doubt(widestMargin)
	if r.Doubt != "" {
		r.Outcome = Unsettled
	}
	if whole := s.marks[windows-1]; whole.packets >= fewestPackets {
		sourceCycles := float64(s.senders) * float64(s.now-s.tally.start) / windows
		flits := s.each(func(w total) float64 { return (w.flits - whole.flits/windows) / sourceCycles })
		r.Margins = &Margins{Latency: margin(s.latencyErrors()), Accepted: margin(flits)}
	}
}

// doubt says why the run has not settled with its mean latency known to within some share, or is empty.
func (s *sim) doubt(share float64) Doubt {
	whole := s.marks[windows-1]
	if whole.packets < fewestPackets {
		return FewPackets
	}
	mean, errors := whole.latency/whole.packets, s.latencyErrors()
	switch {
	case float64(s.longestBusy()) > busyShare*float64(s.now):
		return LongQueue
	case rise(errors) > wantedMargin*mean:
		return RisingLatency
	case margin(errors) > share*mean:
		return WideMargin
	}
	return ""
}

// each gives a figure of each window.
func (s *sim) each(figure func(total) float64) (all [windows]float64) {
	var before total
	for k, m := range s.marks {
		all[k] = figure(total{m.packets - before.packets, m.flits - before.flits, m.latency - before.latency})
		before = m
	}
	return all
}

// latencyErrors is how far the latency of each window lies from the mean, weighted by its packets.
func (s *sim) latencyErrors() [windows]float64 {
	whole := s.marks[windows-1]
	mean := whole.latency / whole.packets
	return s.each(func(w total) float64 { return (w.latency - mean*w.packets) / (whole.packets / windows) })
}

func squares(all [windows]float64) (sum float64) {
	for _, x := range all {
		sum += x * x
	}
	return sum
}

// margin is half the confidence interval of a mean, given how far each sample lies from it.
func margin(errors [windows]float64) float64 {
	return studentT * math.Sqrt(squares(errors)/(windows-1)/windows)
}

// rise is what the least-squares line through the samples gains over the run, or 0 if chance explains that.
func rise(errors [windows]float64) float64 {
	const spread = windows * (windows*windows - 1) / 12.0
	var slope float64
	for k, e := range errors {
		slope += (float64(k) - (windows-1)/2.0) * e / spread
	}
	scatter := max(0, squares(errors)-slope*slope*spread) / (windows - 2)
	if slope < chanceBound*math.Sqrt(scatter/spread) {
		return 0
	}
	return slope * windows
}

// longestBusy is the most cycles for which the queue of a source has not been empty.
func (s *sim) longestBusy() (longest int64) {
	for e := range s.sources {
		src := &s.sources[e]
		longest = max(longest, src.longestBusy)
		if src.due < s.now {
			longest = max(longest, s.now-src.busySince)
		}
	}
	return longest
}

// overloaded reports whether one source, or all together, has more packets waiting than chance explains.
func (s *sim) overloaded() bool {
	beyondChance := func(waiting, created float64) bool {
		return waiting > max(chanceBound*math.Sqrt(created), backlogShare*created)
	}
	var allWaiting, allCreated float64
	for e := range routing.Endpoint(len(s.sources)) {
		waiting, created := s.backlog(e)
		if beyondChance(waiting, created) {
			return true
		}
		allWaiting, allCreated = allWaiting+waiting, allCreated+created
	}
	return s.result.HeldBack > 0 || allWaiting > 2*float64(s.senders) && beyondChance(allWaiting, allCreated)
}

// backlog is the packets that wait at e, and all that it has created. Under a load it is what the clock implies.
func (s *sim) backlog(e routing.Endpoint) (waiting, created float64) {
	src := &s.sources[e]
	if s.Trace != nil || src.count == 0 {
		return float64(len(src.queue)), float64(src.drawn)
	}
	rate := s.Load / float64(s.largest())
	return rate * float64(max(0, s.now-src.due)), rate * float64(s.now)
}
