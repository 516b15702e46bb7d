// Package livelock simulates a design cycle by cycle, to see whether its
// priority policy keeps every packet and every source moving, and how fast.
//
// It runs the design's own routing function and shares no verdict or graph with the
// analysis, so it confirms those by other means. A run depends only on the design
// and the [Config], seed included, and not on the number of cores.
package livelock

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/cdg/cdg/routing"
)

// Config sets up a run. Zero fields take their defaults. The switching and the
// priority policy are part of the design.
type Config struct {
	// Flows says who sends to whom; a source picks evenly among its flows. Nil means
	// uniform: among all that the design's traffic allows and, with SelfTraffic, itself.
	Flows       []Flow
	SelfTraffic bool
	// Load is the flits that each source offers in a cycle, on average. If it is 0 the
	// injection is static: each flow, or each source under uniform traffic, has Batch packets at the start.
	Load  float64
	Batch int
	// Trace gives the packets one by one, in place of all the above.
	Trace *Trace
	// MulticastShare is the chance that a packet is one of its source's multicasts, if that has
	// any. Nil means 0.1 under uniform traffic and 0 under Flows; it stays nil if the design has none.
	MulticastShare *float64
	// Injection says how a source fares against through traffic, in place of what the design says.
	Injection Injection

	// Packet and Buffer are the sizes, in flits, of a packet and of a VC's buffer.
	Packet, Buffer int
	// ClassFlits gives some classes a size other than Packet: messages by their names, and flows by their Class.
	ClassFlits map[string]int
	// LastResort has the VCs that a head takes only if no other that it is offered is free.
	LastResort []int
	// Timing is the delays; nil means DefaultTiming.
	Timing *Timing
	// Recovery says what is done about a deadlock; by default the run ends.
	Recovery Recovery

	// Cycles are measured, after Warmup cycles that are not. Without Cycles a run goes on until its outcome is
	// clear. A batch has no warm-up, and it or a trace ends once it is delivered.
	Cycles, Warmup int64
	Seed           uint64
	// MaxAge is the cycles in the network after which a packet that keeps moving is
	// flagged as livelocked. Patience is how often in a row a packet may be passed
	// over for a rival before it is starved.
	MaxAge, Patience int64

	// Heat asks for the Usage of each channel, and Follow for the Journey of each packet that it picks.
	Heat   bool
	Follow func(number int64, f Flow) bool

	// evenLinks sets aside the latencies and widths of links, which have no bearing on a replay.
	evenLinks bool
}

// Flow is traffic from one source to one address.
type Flow struct {
	Source routing.Endpoint
	Dest   routing.Address
	// Class ranks the flow under [routing.ByClass], 0 first.
	Class int
	// Deadline is the cycles from injection that its packets are given under
	// [routing.Deadline]; 0 sets it by their distance.
	Deadline int64
}

// Timing is the cycles that each stage takes. A head goes through all of them,
// and other flits through Switch, Crossbar and Link. Switch and Link take at least 1.
type Timing struct {
	Route    int `json:"route"`
	VC       int `json:"vc"`
	Switch   int `json:"switch"`
	Crossbar int `json:"crossbar"`
	Link     int `json:"link"`
	// Credit is the time that a credit takes beyond Link.
	Credit int `json:"credit"`
	// Host is the time on the links between a router and its hosts; 0 means as Link.
	Host int `json:"host,omitempty"`
}

// DefaultTiming is a router of four one-cycle stages, and links of one cycle.
func DefaultTiming() Timing { return Timing{Route: 1, VC: 1, Switch: 1, Crossbar: 1, Link: 1} }

// Injection is how a source competes with the traffic that passes through its router.
type Injection = routing.Injection

// The ways to inject.
const (
	ThroughFirst = routing.ThroughFirst
	FairQueue    = routing.FairQueue
	Throttled    = routing.Throttled
)

// Recovery is a way out of a deadlock. The zero value is none.
type Recovery string

// The ways to recover. Each takes one packet out of the deadlock.
const (
	Discard Recovery = "discard" // drop it, and send it again from its source
	Reroute Recovery = "reroute" // absorb it where its head is, and send it on from there
)

// Limits on a Config.
const (
	maxFlits = 1 << 12
	maxDelay = 1 << 10
	maxBatch = 1 << 20
	// unlimited is the Cycles of a trace that runs to its end.
	unlimited = 1 << 60
)

// DefaultPacket is the flits in a packet of d, where a Config does not say.
func DefaultPacket(d *routing.Design) int {
	if d.Flow.Switching == routing.Bufferless {
		return 1
	}
	return 4
}

// complete fills in the defaults for d, and refuses what cannot work.
func (c Config) complete(d *routing.Design) (Config, error) {
	switching := d.Flow.Switching
	c.Packet, c.Injection = cmp.Or(c.Packet, DefaultPacket(d)), cmp.Or(c.Injection, d.Flow.Injection)
	least := 1
	if switching.WholePackets() {
		least = c.largest()
	}
	if d.Flow.Bubble {
		least *= 2
	}
	if c.Buffer != 0 && switching != routing.Wormhole && !switching.WholePackets() {
		return c, fmt.Errorf("buffer cannot apply: %v switching keeps no flits in buffers", switching)
	}
	c.Buffer = cmp.Or(c.Buffer, max(8, least))
	// A small network gives a rare deadlock few chances in a cycle, and its cycles are cheap.
	usual := min(200_000, max(10_000, 1_000_000/int64(d.Network.Nodes())/10_000*10_000))
	switch {
	case c.Trace == nil:
	case c.Trace.Endless:
		usual = max(usual, c.Trace.Span)
	default:
		usual = unlimited
	}
	c.Cycles, c.Patience = cmp.Or(c.Cycles, usual), cmp.Or(c.Patience, 500)
	c.MaxAge = cmp.Or(c.MaxAge, max(500, 8*int64(d.Network.Nodes())))
	if c.Timing == nil {
		c.Timing = new(DefaultTiming())
	}
	t := *c.Timing
	switch {
	case !(c.Load >= 0 && c.Load <= 1):
		return c, fmt.Errorf("load is %v; it is flits per source per cycle, above 0 and at most 1", c.Load)
	case c.MulticastShare != nil && !(*c.MulticastShare >= 0 && *c.MulticastShare <= 1):
		return c, fmt.Errorf("multicast-share is %v; it is a share of the packets, from 0 to 1", *c.MulticastShare)
	case c.Load > 0 && c.Batch != 0:
		return c, errors.New("give a load or a batch, not both")
	case c.Trace != nil && (c.Load > 0 || c.Batch != 0 || c.Flows != nil || c.MulticastShare != nil):
		return c, errors.New("a trace is all the traffic; give no load, batch, pattern or multicast-share with it")
	case c.Trace != nil && c.Trace.Largest > maxFlits:
		return c, fmt.Errorf("a packet of a trace takes 1 to %d flits, not %d", maxFlits, c.Trace.Largest)
	case c.Batched() && c.Warmup != 0:
		return c, errors.New("warmup cannot apply: a batch is measured whole; give a load")
	case c.Batch < 0 || c.Batch > maxBatch:
		return c, fmt.Errorf("batch is %d; it takes 1 to %d packets", c.Batch, maxBatch)
	case c.Packet < 1 || c.Packet > maxFlits || c.Buffer < 1 || c.Buffer > 2*maxFlits:
		return c, fmt.Errorf("a packet takes 1 to %d flits and a buffer 1 to %d, not %d and %d",
			maxFlits, 2*maxFlits, c.Packet, c.Buffer)
	case c.Buffer < least:
		return c, fmt.Errorf("buffer is %d, but this flow control needs room for %d flits with packets of %d",
			c.Buffer, least, c.largest())
	case c.Cycles < 0 || c.Warmup < 0 || c.MaxAge < 0 || c.Patience < 0:
		return c, errors.New("cycles, warmup and the bounds cannot be negative")
	case c.Cycles > math.MaxInt64-c.Warmup:
		return c, errors.New("cycles and warmup together do not fit 63 bits")
	case min(t.Route, t.VC, t.Crossbar, t.Credit, t.Host) < 0, min(t.Switch, t.Link) < 1,
		max(t.Route, t.VC, t.Switch, t.Crossbar, t.Link, t.Credit, t.Host) > maxDelay:
		return c, fmt.Errorf("delays go up to %d cycles, and the switch and a link take at least 1", maxDelay)
	case c.Injection.Validate() != nil:
		return c, c.Injection.Validate()
	case c.Recovery != "" && c.Recovery != Discard && c.Recovery != Reroute:
		return c, fmt.Errorf("unknown recovery %q (choose from %s, %s)", c.Recovery, Discard, Reroute)
	}
	if c.Batched() {
		c.Batch = max(1, c.Batch)
	}
	return c, cmp.Or(c.checkClassFlits(d), c.checkLastResort(d))
}

func (c *Config) checkLastResort(d *routing.Design) error {
	_, vcs := d.Network.VCRange()
	for _, vc := range c.LastResort {
		switch switching := d.Flow.Switching; {
		case switching != routing.Wormhole && !switching.WholePackets():
			return fmt.Errorf("last-resort cannot apply: under %v switching no head waits for a VC", switching)
		case vc < 0 || vc >= vcs:
			return fmt.Errorf("last-resort names VC %d, and the VCs run from 0 to %d", vc, vcs-1)
		}
	}
	return nil
}

// Batched reports whether all the packets are there at the start.
func (c *Config) Batched() bool { return c.Load == 0 && c.Trace == nil }
