package turn

import (
	"github.com/cdg/cdg/internal/addrset"
	"github.com/cdg/cdg/internal/reach"
	"github.com/cdg/cdg/routing"
)

// deadEnds holds the destinations for which entering a place has become hopeless.
type deadEnds struct {
	net    *routing.Network
	places map[reach.Key]addrset.Set
	// bySource says whether the places in transit tell sources apart.
	bySource bool
	// count is the pairs of link and destination that lose a hop.
	count int
}

func findDeadEnds(before, after explored) *deadEnds {
	ends := &deadEnds{net: after.Net, places: map[reach.Key]addrset.Set{}}
	if after.dead == nil {
		return ends
	}
	calc := after.Space.Calc()
	lost := map[routing.Link]addrset.Set{}
	for id := range after.Places {
		p := &after.Places[id]
		if p.Channel == routing.NoChannel {
			continue
		}
		if fresh := calc.Minus(after.dead[id], before.wasDead(p)); !fresh.Empty() {
			l, _ := after.Net.LinkOf(p.Channel)
			ends.places[p.Key], lost[l] = fresh, calc.Or(lost[l], fresh)
			ends.bySource = p.Source != routing.NoEndpoint
		}
	}
	for _, dests := range lost {
		ends.count += calc.Count(dests)
	}
	return ends
}

// avoid is r without its hops into dead ends, and without the start states that then have no hop.
func (ends *deadEnds) avoid(r routing.Routing) routing.Routing {
	inner := r
	r.Route = func(p *routing.Packet) {
		source := routing.NoEndpoint
		if ends.bySource {
			source = p.Source()
		}
		var room [16]routing.Hop
		hops := p.Consult(room[:0], inner.Route)
		if len(hops) == 0 {
			return
		}
		// Each hop asks its own question, so each gets a run of its own.
		h := hops[p.Any(len(hops))]
		if h.Link == routing.NoLink {
			p.Offer(h)
			return
		}
		if h.VC == routing.AnyVC {
			h.VC = p.Any(ends.net.VCs(h.Link))
		}
		dead, ok := ends.places[reach.Key{Channel: ends.net.Channel(h.Link, h.VC), State: int32(h.State), Source: source}]
		if !ok || !p.DestIn(dead) {
			p.Offer(h)
		}
	}
	if inner.Start != nil {
		route := r.Route
		r.Start = func(p *routing.Packet) {
			states := p.ConsultStart(nil, inner)
			if len(states) == 0 {
				return
			}
			state := states[p.Any(len(states))]
			asked := routing.AsState(state)
			if len(p.Consult(nil, route, asked)) > 0 {
				p.Begin(state)
			}
		}
	}
	return r
}
