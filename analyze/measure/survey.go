package measure

import (
	"context"
	"errors"
	"slices"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// Survey is the figures of any design.
type Survey struct {
	Figures
	// Looping says that a packet can go round for ever. The figures are then of each pair's shortest routes alone.
	Looping bool
	// Copied says that there are multicasts, which the figures leave out.
	Copied bool
}

// NewSurvey measures the unicast routes of g. Unless exact is set, it samples the destinations of a large design.
func NewSurvey(ctx context.Context, g *cdg.States, exact bool) (*Survey, error) {
	s := &Survey{Copied: g.Branches}
	g, err := g.Countable(ctx)
	if err != nil {
		return nil, err
	}
	if s.Copied {
		if g, err = cdg.Explore(ctx, unicast(g.Design)); err != nil {
			return nil, err
		}
		if g.Branches {
			return nil, errors.New("a message turns into a multicast on its way, so it has no one path to measure; " +
				"leave the multicast out")
		}
	}
	looping, err := g.Looping(ctx)
	if err != nil {
		return nil, err
	}
	s.Looping = looping != nil
	var wanted addrset.Set
	calc := g.Space.Calc()
	for _, start := range g.Starts {
		wanted = calc.Or(wanted, start.Dests)
	}
	all := slices.Collect(g.Net.Members(wanted))
	if len(all) == 0 {
		return s, nil
	}
	most := len(all)
	if !exact {
		most = max(16, mostWork/(len(g.Moves)+len(g.Starts)))
	}
	dests := sample(len(all), most)
	for i, k := range dests {
		dests[i] = int(all[k])
	}
	c, err := compare(ctx, dests, len(all), func() *tally {
		t := newTally(g, nil)
		if s.Looping {
			t.before.cost = make([]int64, len(g.Places))
		}
		return t
	})
	s.Figures = c.Before
	return s, err
}

// unicast is d without the packets that are copied from their first hop on.
func unicast(d *routing.Design) *routing.Design {
	out := d.Declared()
	none := routing.Listed("", make([]routing.Destinations, d.Network.Endpoints()))
	for i := range out.Messages {
		m := &out.Messages[i]
		if m.Copied {
			m.Traffic, m.Among = none, none.To
		} else if d.Messages == nil {
			m.Routing.Start = unicastStarts(d.Routing)
		}
	}
	return out
}

func unicastStarts(r routing.Routing) func(*routing.Packet) {
	isBranch := func(h routing.Hop) bool { return h.Branch > 0 }
	return func(p *routing.Packet) {
		for _, state := range p.ConsultStart(nil, r) {
			if !slices.ContainsFunc(p.Consult(nil, r.Route, routing.AsState(state)), isBranch) {
				p.Begin(state)
			}
		}
	}
}
