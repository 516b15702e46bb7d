package livelock

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/cdg/cdg/routing"
)

const never = math.MaxInt64

// source makes one endpoint's packets. Except for a trace, its queue is not stored:
// a packet is drawn only when the one before it has left, with the time at which it was created. So
// a backlog takes no memory, and the traffic does not depend on the network.
type source struct {
	random *rand.Rand
	flows  []Flow               // nil under uniform traffic
	dests  routing.Destinations // under uniform traffic that the design restricts
	count  int                  // the flows or destinations to pick from

	// The packet at the front: due is when it was created, or never if there is none.
	next  Flow
	flits int32
	due   int64
	front int64 // when it came to the front
	drawn int
	start *routing.Position // nil if injection is to draw it
	place int64             // in a trace

	queue []waiting // of a trace: the packets behind the front
	// busySince is when its queue was last empty, and longestBusy the most cycles between two such times.
	busySince, longestBusy int64
}

// rest notes that the queue is empty from now until the next packet is due.
func (src *source) rest(now int64) {
	src.longestBusy, src.busySince = max(src.longestBusy, now-src.busySince), src.due
}

// has reports whether the network has such a source and such an address.
func (s *sim) has(source routing.Endpoint, dest routing.Address) bool {
	return source >= 0 && int(source) < s.net.Endpoints() && dest >= 0 && int(dest) < s.net.Addresses()
}

func (s *sim) makeSources() error {
	d, net := s.design, s.net
	s.sources = make([]source, net.Endpoints())
	for _, f := range s.Flows {
		switch {
		case !s.has(f.Source, f.Dest):
			return fmt.Errorf("the flow from endpoint %d to address %d is not in the network", f.Source, f.Dest)
		case net.Owner(f.Dest) == f.Source && !d.Sends(f.Source, f.Dest) && !s.SelfTraffic:
			continue
		case net.Owner(f.Dest) != f.Source && !d.Sends(f.Source, f.Dest):
			return fmt.Errorf("the pattern sends from %s to %s, which the design's traffic does not allow",
				net.EndpointName(f.Source), net.AddressName(f.Dest))
		}
		s.ranked = s.ranked || f.Class != 0
		s.sources[f.Source].flows = append(s.sources[f.Source].flows, f)
	}
	for e := range routing.Endpoint(len(s.sources)) {
		src := &s.sources[e]
		first, end := net.AddressesOf(e)
		switch {
		case s.Flows != nil || s.Trace != nil:
			src.count = len(src.flows)
		case d.Traffic.To != nil && s.SelfTraffic && (first == end || !d.Sends(e, first)):
			return errors.New("self-traffic cannot apply: the design says who may send to whom")
		case d.Traffic.To != nil:
			src.dests = d.Traffic.To(e)
			src.count = net.Space().Count(src.dests)
		case s.SelfTraffic:
			src.count = net.Addresses()
		default:
			src.count = net.Addresses() - int(end-first)
		}
		src.random, src.due = rand.New(rand.NewPCG(s.Seed, uint64(e)+1)), never
		if src.count > 0 {
			s.senders++
			src.due, src.flits = -1, int32(s.Packet)
			s.draw(e)
		}
	}
	if s.senders == 0 && s.Trace == nil {
		return errors.New("no source has anything to send")
	}
	return nil
}

// draw puts the next packet of e at the front of its queue.
func (s *sim) draw(e routing.Endpoint) {
	if s.Trace != nil {
		s.dequeue(e)
		return
	}
	src := &s.sources[e]
	batch := s.Batch * max(1, len(src.flows))
	// The gap goes by the size of the packet before it, so any mix of sizes makes up the load.
	switch chance := s.Load / float64(src.flits); {
	case s.Load == 0 && src.drawn == batch:
		src.due = never
		return
	case s.Load == 0:
		src.due = 0
		s.unsent++
	case chance == 1:
		src.due++
	default:
		// The gaps between Bernoulli arrivals are geometric.
		src.due += 1 + int64(min(src.random.ExpFloat64()/s.rate.of(chance), 1<<50))
	}
	src.front = max(src.due, s.now)
	if src.due > s.now {
		src.rest(s.now)
	}
	pick := src.random.IntN(src.count)
	if s.Load == 0 && src.flows != nil {
		pick = src.drawn % src.count
	}
	src.drawn++
	src.start = nil
	if src.flows != nil {
		src.next = src.flows[pick]
	} else {
		src.next = Flow{Source: e, Dest: s.uniform(e, pick)}
	}
	if len(s.multicasts) > 0 {
		s.drawMulticast(e)
	}
	if src.start == nil && s.ClassFlits != nil {
		var err error
		src.start, err = s.drawStart(src.next, "")
		s.fail(err)
	}
	src.flits = s.flitsOf(src.next, src.start)
	s.tally.offer(e, src.due, src.flits)
}

// uniform is the i-th address that e may send to.
func (s *sim) uniform(e routing.Endpoint, i int) routing.Address {
	if s.design.Traffic.To != nil {
		for a := range s.net.Members(s.sources[e].dests) {
			if i--; i < 0 {
				return a
			}
		}
	}
	if first, end := s.net.AddressesOf(e); !s.SelfTraffic && i >= int(first) {
		i += int(end - first)
	}
	return routing.Address(i)
}

// rate remembers the last rate of arrivals, whose logarithm costs as much as the rest of a draw.
type rate struct{ chance, value float64 }

// of is the rate of the Poisson process that has an arrival in a cycle with the given chance.
func (r *rate) of(chance float64) float64 {
	if chance != r.chance {
		*r = rate{chance, -math.Log1p(-chance)}
	}
	return r.value
}
