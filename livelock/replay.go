package livelock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/routing"
)

// Replay drives the packets of a deadlock witness into place, move by move, through
// the routers of [Run], and then lets the network run free for c.Cycles. The schedule
// sets the traffic and the sizes. The outcome is Deadlock; it is an error if a move
// is not possible, or if anything moves afterwards.
func Replay(ctx context.Context, d *routing.Design, schedule *routing.Schedule, c Config) (*Result, error) {
	if err := cmp.Or(d.Validate(), ctx.Err()); err != nil {
		return nil, err
	}
	traffic := c.Load != 0 || c.Batch != 0 || c.Flows != nil || c.Trace != nil || c.ClassFlits != nil
	switch {
	case schedule == nil || len(schedule.Packets) == 0:
		return nil, errors.New("the schedule has no packets")
	case traffic || c.SelfTraffic || c.MulticastShare != nil || c.Packet != 0 || c.Buffer != 0 || c.Recovery != "":
		return nil, errors.New("traffic, sizes and recovery cannot apply: a replay runs its schedule and nothing else")
	case d.Flow.Switching == routing.Bufferless:
		return nil, errors.New("without buffers no packet waits, so there is no deadlock to replay")
	}
	circuit := d.Flow.Switching == routing.Circuit || d.Flow.Switching == routing.PipelinedCircuit
	if !circuit {
		for n, m := range schedule.Packets {
			if m.Flits < 1 {
				return nil, fmt.Errorf("packet %d has no flits", n)
			}
			c.Packet = max(c.Packet, m.Flits)
		}
		if c.Buffer = schedule.Buffer; c.Buffer < 1 {
			return nil, errors.New("the schedule's buffers hold no flits")
		}
	}
	c.Cycles, c.evenLinks = cmp.Or(c.Cycles, 1000), true
	d = d.Copy()
	d.Flow.Injection, d.Flow.Arbiter = "", nil // the schedule says who wins
	return simulate(d, c, func(s *sim) (*Result, error) {
		s.drops = true // other branches of the packet may be stuck
		if err := s.checkSchedule(schedule); err != nil {
			return nil, err
		}
		if f, ok := s.fabric.(steerable); ok {
			return f.replay(ctx, f, schedule)
		}
		return replayCircuits(ctx, s, schedule)
	})
}

const noRoom = "it is taken, or has too little room"

// checkSchedule confirms that the design lets the packets start, and has the channels of their moves.
func (s *sim) checkSchedule(schedule *routing.Schedule) error {
	for n, m := range schedule.Packets {
		if !s.has(m.Source, m.Dest) || !s.design.Sends(m.Source, m.Dest) {
			return fmt.Errorf("packet %d is not part of the design's traffic", n)
		}
		starts, err := s.steps.Starts(m.Source, m.Dest)
		if err != nil {
			return err
		}
		if !slices.Contains(starts, s.net.Injected(m.Source, m.Dest, m.State, m.Header)) {
			return fmt.Errorf("packet %d cannot start in header state %d", n, m.State)
		}
	}
	for n, m := range schedule.Moves {
		if m.Packet < 0 || m.Packet >= len(schedule.Packets) || m.Channel < 0 || int(m.Channel) >= s.net.Channels() {
			return fmt.Errorf("move %d names a packet or a channel that does not exist", n)
		}
	}
	return nil
}

// steerable is a fabric with buffers, whose heads a replay can move one by one.
type steerable interface {
	fabric
	replay(ctx context.Context, f steerable, schedule *routing.Schedule) (*Result, error)
	wire(hosts []routing.Node)
	describeAll(ids []packetID) []Packet
	// load has the host with the number of a packet send it.
	load(id packetID)
	// busy reports whether a flit can move or something is on a wire.
	busy() bool
	// move makes one move and lets all come to rest, or else says why it cannot be made.
	move(ctx context.Context, m routing.Move) (why string, err error)
	// bind lets a packet make the choice that waits names, where the flow control binds it to one.
	bind(ctx context.Context, id packetID, waits []routing.Channel) error
}

// replay gives each packet a host of its own, since a schedule lets a source have several under way.
// Packets keep their numbers in the schedule, as they are the first to be admitted.
func (r *routers) replay(ctx context.Context, f steerable, schedule *routing.Schedule) (*Result, error) {
	var hosts []routing.Node
	var ids []packetID
	for _, m := range schedule.Packets {
		hosts, ids = append(hosts, r.net.Router(m.Source)), append(ids, r.scheduled(m, m.Flits))
	}
	f.wire(hosts)
	r.scripted = true
	for _, id := range ids {
		f.load(id)
	}
	if err := r.settle(ctx, f); err != nil {
		return nil, err
	}
	for n, m := range schedule.Moves {
		why, err := f.move(ctx, m)
		if err != nil {
			return nil, err
		}
		if why != "" {
			return nil, fmt.Errorf("move %d: packet %d cannot enter %s: %s",
				n, m.Packet, r.net.ChannelName(m.Channel), why)
		}
	}
	for n, p := range f.describeAll(ids) {
		if !slices.Equal(p.Holds, schedule.Packets[n].Holds) {
			return nil, fmt.Errorf("after the last move, packet %d does not lie where the schedule says", n)
		}
	}
	moved := r.flitsMoved
	for n, m := range schedule.Packets {
		if err := f.bind(ctx, ids[n], m.Waits); err != nil {
			return nil, err
		}
	}
	r.scripted = false
	for end := r.now + r.Cycles; r.now < end && r.flitsMoved == moved; {
		if err := r.tick(ctx, f); err != nil {
			return nil, err
		}
	}
	if r.result.Stuck = f.stuck(); r.flitsMoved != moved || r.result.Stuck == nil {
		return nil, errors.New("the schedule does not end in a deadlock: after its last move a packet can go on")
	}
	return r.finish(), nil
}

// settle runs f until it is no longer busy.
func (r *routers) settle(ctx context.Context, f steerable) error {
	for busy := true; busy; busy = f.busy() {
		if err := r.tick(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

func (r *routers) tick(ctx context.Context, f fabric) error {
	f.step()
	r.now++
	return cmp.Or(r.err, ctx.Err())
}

func (b *buffered) load(id packetID) {
	b.heads = append(b.heads, b.hosts[id].first)
	b.hand(int(id), id)
}

func (b *buffered) busy() bool {
	return slices.ContainsFunc(b.wheel, func(s events) bool {
		return len(s.flits)+len(s.credits)+len(s.routed)+len(s.granted) > 0
	})
}

func (b *buffered) move(ctx context.Context, m routing.Move) (string, error) {
	id := packetID(m.Packet)
	hops := b.packets[id].hops
	why, err := b.steer(ctx, id, func(o laneOption) bool { return b.packets[id].makes(m, o) })
	if b.packets[id].hops == hops {
		return cmp.Or(why, noRoom), err
	}
	b.heads[id] = laneID(m.Channel)
	return "", err
}

func (b *buffered) bind(ctx context.Context, id packetID, waits []routing.Channel) (err error) {
	flow, f := b.design.Flow, &b.fronts[b.heads[id]]
	chosen := func(o laneOption) bool { return len(waits) > 0 && o.lane == laneID(waits[0]) && o.lane < b.firstEntry }
	if k := slices.IndexFunc(f.options, chosen); flow.Wait > routing.WaitAny && k >= 0 && b.asks(id) {
		f.options = b.committed(f.options, k)
	}
	if flow.Reuse == routing.ReuseTail && flow.Wait != routing.WaitOne && len(waits) == 1 {
		_, err = b.steer(ctx, id, chosen)
	}
	return err
}

// asks reports whether the head of packet id is at the front of its lane, and wants another.
func (b *buffered) asks(id packetID) bool {
	return b.lanes[b.heads[id]].phase == asking && b.fronts[b.heads[id]].packet == id
}

// steer lets the head of packet id ask for one of its options, until all
// has come to rest. If it could not ask, steer says why.
func (b *buffered) steer(ctx context.Context, id packetID, wanted func(laneOption) bool) (string, error) {
	f := &b.fronts[b.heads[id]]
	all := f.options
	k := slices.IndexFunc(all, wanted)
	switch {
	case !b.asks(id):
		return "it is behind another", nil
	case k < 0:
		return "the routing does not offer that hop", nil
	}
	f.options, b.steered = all[k:k+1], b.heads[id]
	err := b.tick(ctx, b)
	f.options, b.steered = all, noLane
	if err != nil {
		return "", err
	}
	return "", b.settle(ctx, b)
}
