package livelock

import (
	"context"
	"errors"
	"slices"

	"github.com/cdg/cdg/routing"
)

// ReplaySiege runs an example of starvation through the routers of [Run], with the links and the policy of d. Of c it
// reads Timing, Patience and Seed. Heads are led along their trips, and all else is left to the arbiters.
// The outcome is Starvation; it is an error if the victim is served.
func ReplaySiege(ctx context.Context, d *routing.Design, siege *routing.Siege, c Config) (*Result, error) {
	if siege == nil || len(siege.Victim) == 0 || len(siege.Rivals) == 0 {
		return nil, errors.New("the example has no victim, or no rivals")
	}
	c = Config{Timing: c.Timing, Patience: c.Patience, Seed: c.Seed}
	s, err := newSim(d, c)
	if err != nil {
		return nil, err
	}
	b, buffers := s.fabric.(*buffered)
	if !buffers {
		return nil, errors.New("an example of starvation needs routers with buffers")
	}
	// A rival must be back before the packet of another has passed.
	hops := len(siege.Victim)
	for _, trip := range siege.Rivals {
		hops = max(hops, len(trip))
	}
	turnaround := int64(hops+1) * (b.longest + int64(s.Timing.Route+s.Timing.VC) + 2)
	c.Packet = int(min(maxFlits, 2*turnaround))
	if len(siege.Rivals) == 1 {
		c.Packet = 1
	}
	if b.whole {
		c.Buffer = 2 * c.Packet
	}
	if s, err = newSim(d, c); err != nil {
		return nil, err
	}
	r := &siegeReplay{buffered: s.fabric.(*buffered), Siege: siege, turnaround: turnaround}
	return r.run(ctx)
}

// siegeReplay has a host for each endpoint, as a run does, but hands them their packets.
type siegeReplay struct {
	*buffered
	*routing.Siege
	turnaround int64
	trips      map[routing.Endpoint][]routing.Position // by source
}

func (r *siegeReplay) run(ctx context.Context) (*Result, error) {
	r.trips = map[routing.Endpoint][]routing.Position{}
	for _, trip := range append([][]routing.Position{r.Victim}, r.Rivals...) {
		if len(trip) == 0 || !r.has(trip[0].Source, trip[0].Dest) || r.trips[trip[0].Source] != nil {
			return nil, errors.New("each packet of the example needs a source of its own in the network")
		}
		r.trips[trip[0].Source] = trip
	}
	r.guide = r.lead
	patience := r.Patience
	r.Patience = unlimited // rivals may starve each other, and only the victim counts

	// The rivals fill their ways before the victim sets out. Where the young win, those that would
	// be older than it and still waiting set out after it.
	early, lead := r.Rivals, r.turnaround*int64(1+r.Packet*int(bit(r.stored)))
	if r.policy == routing.YoungestFirst && r.Injection == "" {
		early, lead = r.Rivals[:len(r.Rivals)/2], r.turnaround/2
	}
	for r.now < lead {
		if err := r.advance(ctx, early); err != nil {
			return nil, err
		}
	}
	victim := r.send(r.Victim)
	number, lastPassed, passed := r.packets[victim].number, r.now, int64(0)
	for sending := early; passed <= patience; sending = r.Rivals {
		if err := r.advance(ctx, sending); err != nil {
			return nil, err
		}
		if p := &r.packets[victim]; p.number != number || int(p.hops) >= len(r.Victim) {
			return nil, errors.New("the victim is served")
		}
		if now := r.timesPassed(victim); now > passed {
			lastPassed, passed = r.now, now
		}
		if r.now-lastPassed > r.lull() {
			return nil, errors.New("the rivals do not keep coming")
		}
	}
	r.Patience = patience
	r.result.Starved = &r.describeAll([]packetID{victim})[0]
	return r.finish(), nil
}

// lull is more cycles than pass between two grants while rivals are moving.
func (r *siegeReplay) lull() int64 {
	slowest := int64(ticks)
	for _, w := range r.wires {
		slowest = max(slowest, w.onto.slot)
	}
	return 8 * r.turnaround * int64(1+r.Packet) * (1 + slowest/ticks)
}

// advance has each of some rivals send again if it has finished, and runs a cycle.
func (r *siegeReplay) advance(ctx context.Context, rivals [][]routing.Position) error {
	for _, trip := range rivals {
		busy := false
		for plane := range r.planes() {
			h := &r.hosts[r.hostOf(trip[0].Source, plane)]
			busy = busy || len(h.queue) > 0 || r.lanes[h.lane].owed > 0
		}
		if !busy {
			r.send(trip)
		}
	}
	return r.tick(ctx, r.buffered)
}

func (r *siegeReplay) send(trip []routing.Position) packetID {
	at := trip[0]
	id := r.scheduled(routing.Scheduled{Source: at.Source, Dest: at.Dest, State: at.State, Header: at.Header}, r.Packet)
	r.hand(r.entryOf(id), id)
	return id
}

// timesPassed counts the rivals that have been served while the victim has asked at the end of its trip.
func (r *siegeReplay) timesPassed(victim packetID) int64 {
	for _, i := range r.waiting {
		if r.fronts[i].packet == victim && r.channel(i) == r.Head().In {
			return int64(r.fronts[i].passed)
		}
	}
	return 0
}

// lead narrows the options of the head in lane i to the next hop of its trip. At the end
// of the trip it leaves them all, unless the flow control has a head commit to some.
func (r *siegeReplay) lead(i laneID, options []laneOption) []laneOption {
	p := &r.packets[r.fronts[i].packet]
	trip, next := r.trips[p.Source], int(p.hops)+1
	var wanted func(laneOption) bool
	switch {
	case next < len(trip):
		at := trip[next]
		wanted = func(o laneOption) bool {
			return p.makes(routing.Move{Channel: at.In, State: at.State, Header: at.Header}, o)
		}
	case next == len(trip) && r.design.Flow.Wait > routing.WaitAny && len(r.Waits) > 0:
		wanted = func(o laneOption) bool { return slices.Contains(r.Waits, r.channel(o.lane)) }
	default:
		return options
	}
	if !slices.ContainsFunc(options, wanted) {
		r.fail(errors.New("the routing does not offer a hop of the example"))
		return options
	}
	return slices.DeleteFunc(slices.Clone(options), func(o laneOption) bool { return !wanted(o) })
}
