package livelock

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// fabric is the routers and links under one kind of switching.
type fabric interface {
	// step runs the cycle s.now: it injects, moves and delivers.
	step()
	// stuck gives a set of packets that block each other for good, or nil, whatever else is moving.
	stuck() []Packet
	// appendState encodes all that the fabric's future depends on, with times relative to now.
	appendState(b []byte) []byte
}

// recoverer is a fabric that can break the deadlock that stuck has just found, by s.Recovery.
type recoverer interface{ free() }

// sleeper is a fabric that does not look at a source before its packet is due.
// rouse, between steps, tells it that one has come sooner, as those of a trace do.
type sleeper interface{ rouse(routing.Endpoint) }

// buffers is a fabric that keeps flits. flitsIn, between steps, counts those in the buffer of a channel.
type buffers interface{ flitsIn(routing.Channel) int32 }

// sim is one run: the sources, the packets and the figures, around a fabric.
type sim struct {
	Config
	ranking
	pilot
	settling
	design   *routing.Design
	net      *routing.Network
	fabric   fabric
	copies   bool   // the fabric can copy packets
	resizing bool   // a message may cause one of another size
	ranked   bool   // flows are counted by their Class
	drops    bool   // a branch that is dropped does not end the run
	inner    []bool // by channel
	now      int64
	result   Result
	tally    tally

	sources    []source
	multicasts map[routing.Endpoint][]routing.Position
	senders    int
	rate       rate
	unsent     int     // sources with packets of a batch left, or packets of a trace that wait
	player     *player // nil without a trace

	packets  []packet
	unused   []packetID
	injected int64
	inFlight int
	leave    [1]routing.Hop
	// manyHops is the hops past which a packet's trail is kept.
	manyHops  int64
	flaggedAt int64 // when result.Circling was

	random *rand.Rand
	// lastEvent is the last cycle with an injection, a delivery or a random choice.
	lastEvent int64
	// lastArrival is when the last tail that was sent to its endpoint gets there.
	lastArrival int64
}

// Run simulates d. An error means that the design or c is not valid, that a
// packet went astray (an [*AstrayError]), or that ctx has ended.
func Run(ctx context.Context, d *routing.Design, c Config) (*Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return simulate(d, c, func(s *sim) (*Result, error) {
		defer s.useTiles(ctx)()
		return s.runTraffic(ctx)
	})
}

func (s *sim) runTraffic(ctx context.Context) (*Result, error) {
	if err := s.findMulticasts(ctx); err != nil {
		return nil, err
	}
	if err := s.makeSources(); err != nil {
		return nil, err
	}
	if s.Trace != nil {
		defer s.openTrace()()
	}
	if s.Heat {
		s.startUsage()
	}
	return s.run(ctx)
}

// simulate drives a new sim. Only running a routing shows whether it copies
// packets, so at the first copy it starts again, on the slower fabric that can.
// That one can also change their size.
func simulate(d *routing.Design, c Config, drive func(*sim) (*Result, error)) (*Result, error) {
	s, err := newSim(d, c)
	if err != nil {
		return nil, err
	}
	if s.resizing {
		err = s.checkResizing()
	} else if r, failure := drive(s); errors.Is(failure, errCopies) {
		s, err = newSim(d, c)
	} else {
		return r, failure
	}
	if err != nil {
		return nil, err
	}
	s.copies = true
	if s.fabric, err = newTrees(s); err != nil {
		return nil, err
	}
	return drive(s)
}

func newSim(d *routing.Design, c Config) (*sim, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	growth := int64(1)
	if c.Cycles == 0 && c.endless() {
		growth = mostGrowth
	}
	c, err := c.complete(d)
	if err != nil {
		return nil, err
	}
	net := d.Network
	s := &sim{
		Config: c, ranking: newRanking(d.Flow.Priority), design: d, net: net,
		pilot: pilot{steps: routing.NewStepper(d)}, random: rand.New(rand.NewPCG(c.Seed, 0)),
		result: Result{Config: c, Waiting: make([]int64, net.Channels())},
		tally:  newTally(&c, net),
		leave:  [1]routing.Hop{{Link: routing.NoLink, Host: routing.NoEndpoint}},
	}
	s.longest, s.resizing, s.ranked = growth*c.Cycles, s.resizes(), c.Trace != nil && c.Trace.Ranked
	s.manyHops, s.inner = s.longRoute(), make([]bool, net.Channels())
	for c := range s.inner {
		s.inner[c] = net.Inner(s.link(laneID(c)))
	}
	if err := s.arbitrate(); err != nil {
		return nil, err
	}
	switch d.Flow.Switching {
	case routing.Bufferless:
		s.fabric, err = newBufferless(s)
	case routing.Circuit, routing.PipelinedCircuit:
		s.fabric, err = newCircuits(s)
	default:
		s.fabric, err = newBuffered(s)
	}
	return s, err
}

// choose draws a number below n. Every random choice of a fabric comes from here,
// so that the run knows when it has been deterministic.
func (s *sim) choose(n int) int {
	if n == 1 {
		return 0
	}
	s.lastEvent = s.now
	return s.random.IntN(n)
}

// lookEvery is the cycles between looks for a deadlock.
const lookEvery = 64

func (s *sim) run(ctx context.Context) (*Result, error) {
	var repeats repeatFinder
	s.planMark()
	for s.err == nil && s.goesOn() {
		if s.player != nil {
			s.play()
		}
		s.fabric.step()
		s.now++
		if s.err != nil {
			break
		}
		if s.Heat {
			s.sampleBuffers()
		}
		for s.now >= s.nextMark {
			s.mark()
		}
		if s.now%lookEvery == 0 || s.now == s.tally.end {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			s.reportProgress(ctx)
			s.lookForDeadlock()
		}
		if s.Batched() && s.result.Stuck == nil {
			repeats.look(s)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return s.finish(), nil
}

func (s *sim) goesOn() bool {
	ended := s.drained() || s.result.Stuck != nil || s.result.Period != 0 || s.Cycles == unlimited && s.stalled()
	return s.now < s.tally.end && !ended
}

func (s *sim) reportProgress(ctx context.Context) {
	end := s.tally.end
	if s.Trace != nil && !s.Trace.Endless {
		end = min(end, max(s.now, s.Trace.Span))
	}
	work.Report(ctx, "simulating", s.now, end)
}

// drained reports whether the run is a batch or a trace, of which all has been sent to its endpoints.
func (s *sim) drained() bool {
	return !s.endless() && s.unsent+s.inFlight == 0 && (s.player == nil || !s.player.more)
}

func (s *sim) lookForDeadlock() {
	s.result.Stuck = s.fabric.stuck()
	for s.result.Stuck != nil && s.Recovery != "" {
		s.fabric.(recoverer).free()
		s.result.Recoveries++
		s.lastEvent, s.result.Stuck = s.now, s.fabric.stuck()
	}
}

func (s *sim) finish() *Result {
	if b, ok := s.fabric.(interface{ closeWaits() }); ok {
		b.closeWaits()
	}
	r := &s.result
	if s.drained() {
		s.now = max(s.now, s.lastArrival)
	}
	r.Cycles, r.InFlight, r.Classes = s.now, s.inFlight, s.tally.byClass()
	if s.now <= s.Warmup {
		s.tally.start = s.now
	}
	cycles := s.now - s.tally.start
	for i := range s.packets {
		if p := &s.packets[i]; p.number >= 0 {
			a := &s.tally.sources[p.Source]
			a.worstAge = max(a.worstAge, s.now-p.injected)
		}
	}
	s.conclude()
	r.WorstFlow = s.tally.worstFlow()
	if r.Usage != nil {
		r.Usage.over(cycles)
	}
	var all account
	var shares, squares, sending float64
	r.Sources = make([]Figures, len(s.tally.sources))
	for e := range routing.Endpoint(len(s.sources)) {
		s.closeQueue(e)
		a := &s.tally.sources[e]
		all.merge(a)
		r.Sources[e] = a.figures(float64(cycles))
		if a.offered > 0 {
			share := min(1, float64(a.delivered)/float64(a.offered))
			shares, squares, sending = shares+share, squares+share*share, sending+1
		}
	}
	r.Figures, r.Fairness = all.figures(float64(cycles)*float64(s.senders)), 1
	if squares > 0 {
		r.Fairness = shares * shares / (sending * squares)
	}
	return r
}

// conclude sets the outcome.
func (s *sim) conclude() {
	r := &s.result
	r.Unfinished = !s.endless() && !s.drained()
	switch {
	case r.Stuck != nil:
		r.Outcome = Deadlock
	case r.Circling != nil:
		r.Outcome = Livelock
	case r.Starved != nil:
		r.Outcome = Starvation
	case s.endless():
		s.judge()
	case s.drained() && !s.fellBehind():
		r.Outcome = OK
	case s.Trace == nil || s.fellBehind() || s.stalled() || s.overloaded():
		r.Outcome = Saturated
	default:
		r.Outcome, r.Doubt = Unsettled, TraceCut
	}
}

// closeQueue counts what e still has waiting, and not what it would have created after the run.
func (s *sim) closeQueue(e routing.Endpoint) {
	src := &s.sources[e]
	if s.ready(e) {
		s.tally.inject(e, s.now-src.front)
	}
	if s.Trace != nil {
		return
	}
	for src.due < s.now {
		s.draw(e)
	}
	if a := &s.tally.sources[e]; max(s.tally.start, s.Warmup) <= src.due && src.due != never {
		a.offered, a.offeredFlits = a.offered-1, a.offeredFlits-int64(src.flits)
	}
}
