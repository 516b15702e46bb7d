package livelock

import "github.com/cdg/cdg/routing"

// Usage is how much each channel was used in the measured cycles.
type Usage struct {
	// Carried is the flits that crossed it in a cycle, and Held those in its buffer, on average.
	// Held is nil without buffers.
	Carried, Held []float64
}

func (s *sim) startUsage() {
	u := &Usage{Carried: make([]float64, s.net.Channels())}
	if _, ok := s.fabric.(buffers); ok {
		u.Held = make([]float64, s.net.Channels())
	}
	s.result.Usage = u
}

// carry counts flits that cross c.
func (s *sim) carry(c routing.Channel, flits int32) {
	if u := s.result.Usage; u != nil && s.now >= s.Warmup {
		u.Carried[c] += float64(flits)
	}
}

// sampleBuffers looks in every cycle, since a trace could keep step with any longer period.
func (s *sim) sampleBuffers() {
	if f, ok := s.fabric.(buffers); ok && s.now > s.Warmup {
		for c := range s.result.Usage.Held {
			s.result.Usage.Held[c] += float64(f.flitsIn(routing.Channel(c)))
		}
	}
}

// over turns the sums into means.
func (u *Usage) over(cycles int64) {
	for _, sums := range [][]float64{u.Carried, u.Held} {
		for c := range sums {
			sums[c] /= float64(max(1, cycles))
		}
	}
}

// Journey is what happened to one packet.
type Journey struct {
	Number int64
	Source routing.Endpoint
	Dest   routing.Address
	Class  string
	Flits  int
	// Arrived is when its tail did, or -1 if it was still in the network at the end.
	Created, Injected, Arrived int64
	// Steps has the first MaxSteps channels that its head was sent into; of a multicast, the farthest head.
	Steps []Step
}

// Step is the cycle in which a head was sent into a channel.
type Step struct {
	Channel routing.Channel
	Cycle   int64
}

// Limits on what a run keeps of the packets that it follows.
const (
	MaxJourneys = 1000
	MaxSteps    = 1000
)

// follow starts the journey of a new packet, if it is one of those chosen.
func (s *sim) follow(p *packet) {
	r := &s.result
	switch {
	case !s.Follow(p.number, p.Flow):
	case len(r.Journeys) == MaxJourneys:
		r.Unfollowed++
	default:
		j := Journey{
			Number: p.number, Source: p.Source, Dest: p.Dest, Flits: int(p.flits),
			Created: p.created, Injected: p.injected, Arrived: -1,
		}
		if p.class != 0 {
			j.Class = s.tally.classes[p.class-1].name
		}
		r.Journeys = append(r.Journeys, j)
		p.journey = uint16(len(r.Journeys))
	}
}

func (j *Journey) add(step Step) {
	if len(j.Steps) < MaxSteps {
		j.Steps = append(j.Steps, step)
	}
}
