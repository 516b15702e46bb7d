package analyze

import (
	"cmp"
	"slices"

	"github.com/cdg/cdg/routing"
)

// This file picks rivals that nothing can hold up on their way to the output.

// gather gives a siege by so many of those that outrank victim, or nil.
func (s *siegeSearch) gather(out *output, victim *arrival, count int) *routing.Siege {
	if len(out.askers) <= count || s.spent() {
		return nil
	}
	siege := &routing.Siege{Victim: victim.trip(), Waits: out.waits}
	for _, a := range out.askers {
		if a.rank >= victim.rank && !s.youngWin() {
			break
		}
		s.steps++
		if trip := a.trip(); s.keepsUp(siege, trip, count == 1) && s.apart(siege, trip) {
			siege.Rivals = append(siege.Rivals, trip)
		}
		if len(siege.Rivals) == count {
			break
		}
	}
	if len(siege.Rivals) < count || s.comesBack(siege) {
		return nil
	}
	return siege
}

// keepsUp reports whether the links of a trip bring flits as fast as the output takes them.
// For a lone rival they must be just like it.
func (s *siegeSearch) keepsUp(siege *routing.Siege, trip []routing.Position, lone bool) bool {
	var out routing.Wire
	if siege.Waits != nil {
		l, _ := s.net.LinkOf(siege.Waits[0])
		out = s.net.Wire(l)
	}
	width := cmp.Or(out.Width, 1)
	if lone && (out.Latency != 0 || s.Flow.HostDelay) {
		return false // the link of its host may be slower
	}
	return width <= 1 && !slices.ContainsFunc(trip[1:], func(at routing.Position) bool {
		in := s.net.Wire(s.net.LinkIn(at))
		return cmp.Or(in.Width, 1) < width || lone && (in.Latency != out.Latency || cmp.Or(in.Width, 1) != width)
	})
}

// apart reports whether a trip has a source and links of its own. Of a victim that is a worm it need only avoid the VCs.
func (s *siegeSearch) apart(siege *routing.Siege, trip []routing.Position) bool {
	meets := func(other []routing.Position, byLink bool) bool {
		return other[0].Source == trip[0].Source || slices.ContainsFunc(trip[1:], func(at routing.Position) bool {
			return s.uses(other, at.In, byLink)
		})
	}
	return !meets(siege.Victim, s.Flow.Switching != routing.Wormhole) &&
		!slices.ContainsFunc(siege.Rivals, func(rival []routing.Position) bool { return meets(rival, true) })
}

// uses reports whether a trip takes c or, if asked, any VC of its link.
func (s *siegeSearch) uses(trip []routing.Position, c routing.Channel, byLink bool) bool {
	l, _ := s.net.LinkOf(c)
	return slices.ContainsFunc(trip, func(at routing.Position) bool { return at.In == c || byLink && s.net.LinkIn(at) == l })
}

// comesBack reports whether a rival that has been served can get in the way of any packet of the siege.
func (s *siegeSearch) comesBack(siege *routing.Siege) bool {
	if siege.Waits == nil {
		return false
	}
	out, _ := s.net.LinkOf(siege.Waits[0])
	inTheWay := func(c routing.Channel) bool {
		return s.uses(siege.Victim, c, false) ||
			slices.ContainsFunc(siege.Rivals, func(rival []routing.Position) bool { return s.uses(rival, c, true) })
	}
	var queue []routing.Position
	for _, rival := range siege.Rivals {
		queue = append(queue, rival[len(rival)-1])
	}
	seen := map[routing.Position]bool{}
	for i := 0; i < len(queue); i++ {
		offers, err := s.Step(queue[i])
		if s.steps++; err != nil || s.spent() {
			return true
		}
		waiting := i < len(siege.Rivals)
		for _, o := range offers {
			if o.Link == routing.NoLink {
				continue
			}
			next := s.net.After(queue[i], o)
			switch {
			case waiting && !slices.Contains(siege.Waits, next.In):
			case inTheWay(next.In), !waiting && o.Link == out:
				return true
			case !seen[next]:
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return false
}
