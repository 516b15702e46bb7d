package livelock

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/routing"
)

// Trace is traffic that is given packet by packet. A run reads it as time passes, so its length takes no memory.
type Trace struct {
	// Name is its file, for errors.
	Name string
	// Packets gives them in order of cycle. Each run calls it, with its seed, and may do so twice.
	Packets func(seed uint64) iter.Seq2[Timed, error]
	// Largest is the most flits that a packet states.
	Largest int
	// Ranked says that some packet has a Class other than 0.
	Ranked bool
	// Endless says that it goes on for ever, and so is measured as a load is, by default for at least Span
	// cycles. Otherwise Span is the cycle of its last packet, if that is known.
	Endless bool
	Span    int64
}

// Timed is a packet of a trace. One whose source is [routing.NoEndpoint] only says that time has come to its cycle.
type Timed struct {
	Flow
	Cycle int64
	// Flits is its size; 0 leaves that to its class.
	Flits int
	// Message names the class of the design that it starts in; if it is empty, one is drawn.
	Message string
	// After, unless it is 0, counts back to a packet that must arrive before this one is created.
	After int
	Line  int
}

// MaxWaiting is the most packets of a trace that wait at their sources. The rest are read once there is room.
const MaxWaiting = 1 << 18

// queued is a packet of a trace that has been read, and not injected.
type queued struct {
	Timed
	place int64 // in the trace, from 1
}

// player hands the packets of a trace to their sources.
type player struct {
	pull  func() (Timed, error, bool)
	ahead Timed // the next to be read, if there is more
	more  bool
	read  int64
	// open has each packet that has been read and has not arrived, with those that wait for it.
	open     map[int64][]queued
	arriving []arrival
	// lull is the cycles after the last arrival by which every credit is back.
	lull int64
}

// arrival is when the tail of a packet of a trace gets to its endpoint.
type arrival struct{ place, cycle int64 }

// openTrace starts the reading, which the caller must stop.
func (s *sim) openTrace() (stop func()) {
	s.player = &player{open: map[int64][]queued{}, lull: s.lull()}
	s.player.pull, stop = iter.Pull2(s.Trace.Packets(s.Seed))
	s.readAhead()
	return stop
}

func (s *sim) readAhead() {
	t, err, more := s.player.pull()
	if more && err == nil {
		err = files.At(s.Trace.Name, t.Line, s.checkTimed(t))
	}
	if err != nil {
		s.fail(err)
	}
	s.player.ahead, s.player.more = t, more && err == nil
}

func (s *sim) checkTimed(t Timed) error {
	switch before := s.player.ahead.Cycle; {
	case t.Cycle < before:
		return fmt.Errorf("cycle %d follows cycle %d; a trace is in order of cycle", t.Cycle, before)
	case t.Source == routing.NoEndpoint:
	case !s.has(t.Source, t.Dest):
		return fmt.Errorf("the packet from endpoint %d to address %d is not in the network", t.Source, t.Dest)
	case s.net.Owner(t.Dest) != t.Source && !s.design.Sends(t.Source, t.Dest):
		return fmt.Errorf("the design's traffic does not let %s send to %s",
			s.net.EndpointName(t.Source), s.net.AddressName(t.Dest))
	case t.Flits < 0 || t.Flits > s.Trace.Largest:
		return fmt.Errorf("the packet has %d flits, and the largest of the trace was to have %d",
			t.Flits, s.Trace.Largest)
	case t.After < 0 || int64(t.After) > s.player.read:
		return fmt.Errorf("the packet waits for one that is %d back, and there is none", t.After)
	}
	return nil
}

// play creates the packets of the cycle that is about to run.
func (s *sim) play() {
	p := s.player
	// The order in which routers deliver must not show.
	slices.SortFunc(p.arriving, func(a, b arrival) int { return cmp.Compare(a.place, b.place) })
	p.arriving = slices.DeleteFunc(p.arriving, func(a arrival) bool {
		if a.cycle > s.now {
			return false
		}
		for _, q := range p.open[a.place] {
			q.Cycle = max(q.Cycle, a.cycle)
			s.create(q)
		}
		delete(p.open, a.place)
		return true
	})
	if p.more && !s.Trace.Endless && s.unsent+s.inFlight == 0 && s.now > s.lastArrival+p.lull {
		// A pause is skipped up to the last look before its end, so that the run still sees its context.
		s.now = max(s.now, min(p.ahead.Cycle, s.tally.end-1)/lookEvery*lookEvery-1)
	}
	for ; p.more && p.ahead.Cycle <= s.now && s.unsent < MaxWaiting; s.readAhead() {
		if p.ahead.Source != routing.NoEndpoint {
			s.accept(p.ahead)
		}
	}
}

// lull is more cycles than a flit and its credit take on the slowest link.
func (s *sim) lull() int64 {
	t := s.Timing
	slowest := max(t.Link, t.Host)
	for l := range routing.Link(s.net.Links()) {
		w := s.net.Wire(l)
		slowest = max(slowest, max(min(w.Latency, maxDelay), t.Link)+int(1/cmp.Or(w.Width, 1)))
	}
	return 4 * int64(t.Switch+t.Crossbar+t.Credit+slowest)
}

// accept creates a packet, or leaves it with the one that it waits for.
func (s *sim) accept(t Timed) {
	p := s.player
	if s.unsent+s.inFlight == 0 {
		s.lastArrival = max(s.lastArrival, s.now) // a pause in the trace is no stall
	}
	s.unsent++
	p.read++
	q, awaited := queued{t, p.read}, p.read-int64(t.After)
	if others, waits := p.open[awaited]; waits {
		p.open[awaited], p.open[q.place] = append(others, q), nil
		return
	}
	if t.Cycle < s.now {
		s.result.HeldBack++
	}
	if t.After > 0 {
		q.Cycle = s.now // if it is late, the time for which it was not due is no latency
	}
	s.create(q)
	p.open[q.place] = nil
}

// create puts a packet in the queue of its source.
func (s *sim) create(q queued) {
	src := &s.sources[q.Source]
	if src.drawn++; src.drawn == 1 {
		s.senders++
	}
	var start *routing.Position
	if q.Message != "" || s.ClassFlits != nil {
		var err error
		if start, err = s.drawStart(q.Flow, q.Message); err != nil {
			s.fail(files.At(s.Trace.Name, q.Line, err))
		}
	}
	w := waiting{q.Flow, q.Cycle, q.place, start, int32(q.Flits)}
	if w.flits == 0 {
		w.flits = s.flitsOf(q.Flow, start)
	}
	s.tally.offer(q.Source, q.Cycle, w.flits)
	src.queue = append(src.queue, w)
	if src.due != never {
		return
	}
	src.busySince = s.now
	s.dequeue(q.Source)
	if f, ok := s.fabric.(sleeper); ok {
		f.rouse(q.Source)
	}
}

// waiting is a packet of a trace in the queue of its source.
type waiting struct {
	Flow
	created, place int64
	start          *routing.Position
	flits          int32
}

// dequeue is draw for a trace.
func (s *sim) dequeue(e routing.Endpoint) {
	src := &s.sources[e]
	if len(src.queue) == 0 {
		src.due, src.queue = never, nil
		src.rest(s.now)
		return
	}
	w := src.queue[0]
	src.queue = src.queue[1:]
	src.next, src.due, src.place, src.start, src.flits = w.Flow, w.created, w.place, w.start, w.flits
	src.front = s.now
	s.result.Lag = max(s.result.Lag, s.now-w.created)
}

// fellBehind reports whether the network took a trace much later than it was offered. A short burst does not count.
func (s *sim) fellBehind() bool {
	const leastLag = 1000
	return s.result.HeldBack > 0 || float64(s.result.Lag) > max(leastLag, backlogShare*float64(s.now))
}

// stalled reports whether a trace that has no limit of cycles is not going to end.
func (s *sim) stalled() bool {
	const patience = 1 << 20
	return s.result.Circling != nil || s.inFlight > 0 && s.now > s.lastArrival+patience
}
