package livelock

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/cdg/cdg/routing"
)

const (
	defaultShare  = 0.1     // of multicasts in uniform traffic
	mostPositions = 1 << 12 // that a packet is followed to, in search of its first copy
)

// opening is a way in which a source may start a packet.
type opening struct {
	dest  routing.Address
	state int
}

// findMulticasts lists, for each source, the openings of the classes whose packets get
// copied. A design offers those for few destinations, so picking a destination first would make them rare.
func (s *sim) findMulticasts(ctx context.Context) error {
	copied, some := map[string]bool{}, false
	err := s.eachOpening(ctx, func(e routing.Endpoint, o opening, class string, first bool) {
		if first && class != "" && !copied[class] && s.getsCopied(e, o) {
			copied[class], some = true, true
		}
	})
	if err == nil && some {
		s.multicasts = make([][]opening, s.net.Endpoints())
		err = s.eachOpening(ctx, func(e routing.Endpoint, o opening, class string, _ bool) {
			if copied[class] {
				s.multicasts[e] = append(s.multicasts[e], o)
			}
		})
	}
	switch {
	case err != nil:
		return err
	case s.multicasts == nil && s.MulticastShare != nil:
		return errors.New("multicast-share cannot apply: the design has no multicast that routers copy")
	case s.multicasts == nil || s.MulticastShare != nil:
	case s.Flows == nil:
		s.MulticastShare = new(defaultShare)
	default:
		s.MulticastShare = new(0.0)
	}
	s.result.Config = s.Config
	return nil
}

// eachOpening visits the openings of a design that labels them. first is true once for each source and state.
func (s *sim) eachOpening(ctx context.Context, visit func(e routing.Endpoint, o opening, class string, first bool)) error {
	if s.design.Routing.Label == nil || s.design.Routing.Start == nil {
		return nil
	}
	for e := range routing.Endpoint(s.net.Endpoints()) {
		if err := ctx.Err(); err != nil {
			return err
		}
		seen := map[int]bool{}
		for dest := range s.destinations(e) {
			states, err := s.eval.Starts(e, dest)
			if err != nil {
				return err
			}
			for _, state := range slices.Clone(states) {
				label := s.label(&packet{Flow: Flow{Source: e, Dest: dest}}, s.net.Router(e), routing.NoChannel, state)
				visit(e, opening{dest, state}, label.Class, !seen[state])
				seen[state] = true
			}
		}
	}
	return nil
}

// destinations yields the addresses that e may send to.
func (s *sim) destinations(e routing.Endpoint) iter.Seq[routing.Address] {
	if s.design.Traffic.To != nil {
		return s.net.Members(s.design.Traffic.To(e))
	}
	return func(yield func(routing.Address) bool) {
		for a := range routing.Address(s.net.Addresses()) {
			if s.net.Owner(a) != e && !yield(a) {
				return
			}
		}
	}
}

// getsCopied reports whether some route of a packet branches. It leaves any fault for the run to meet.
func (s *sim) getsCopied(e routing.Endpoint, o opening) bool {
	seen := map[routing.Position]bool{}
	for todo := []routing.Position{{At: s.net.Router(e), In: routing.NoChannel, State: o.state, Source: e, Dest: o.dest}}; len(todo) > 0 && len(seen) < mostPositions; todo = todo[1:] {
		hops, _ := s.eval.Hops(todo[0])
		for _, h := range hops {
			if h.Branch != 0 {
				return true
			}
			if h.Link == routing.NoLink {
				continue
			}
			next := routing.Position{At: s.net.To(h.Link), In: s.net.Channel(h.Link, h.VC), State: h.State, Source: e, Dest: o.dest}
			if !seen[next] {
				seen[next], todo = true, append(todo, next)
			}
		}
	}
	return false
}

// drawMulticast turns the next packet of e into one of its multicasts, as often as the share says.
func (s *sim) drawMulticast(e routing.Endpoint) {
	src, all := &s.sources[e], s.multicasts[e]
	if src.multicast = nil; len(all) > 0 && src.random.Float64() < *s.MulticastShare {
		src.multicast = &all[src.random.IntN(len(all))]
		src.next.Dest = src.multicast.dest
	}
}

// unicasts drops the start states of multicasts, unless p has no others.
func (s *sim) unicasts(p *packet, states []int) []int {
	rest := slices.DeleteFunc(slices.Clone(states), func(state int) bool { return slices.Contains(s.multicasts[p.Source], opening{p.Dest, state}) })
	if len(rest) == 0 {
		return states
	}
	return rest
}
