// Package measure counts the routes of a design, their lengths, and the load
// that they put on the links.
//
// A route is a sequence of links, whatever its VCs and header states. So that
// each counts once, packets that have come the same way are followed together, as
// one set of places. An inner link is no hop, and has no load.
//
// [Follow] looks at one pair, and [NewSurvey] at all; both take any routing. [Compare]
// needs one that cannot loop.
package measure

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// Figures describe the routes of all pairs that have one.
type Figures struct {
	Pairs int64
	// Routes is their number, up to math.MaxFloat64; FewestRoutes and MostRoutes, that of one pair.
	Routes, FewestRoutes, MostRoutes float64
	// MeanHops and Diameter are of each pair's shortest route; Longest is of any route.
	MeanHops          float64
	Diameter, Longest int
	// Load is the pairs that cross each link, when each divides evenly among the
	// links that it is offered. It is nil for a sample, whose load piles up near its destinations.
	Load []float64
	// Sampled is the number of destinations that the figures were scaled up from, or 0 if they are exact.
	Sampled int
}

// Busiest is the link with the most load, or NoLink.
func (f *Figures) Busiest() (routing.Link, float64) {
	best, most := routing.NoLink, 0.0
	for l, load := range f.Load {
		if load > most*(1+1e-9) {
			best, most = routing.Link(l), load
		}
	}
	return best, most
}

// Comparison is how a change to a routing changes its routes.
type Comparison struct {
	Before, After Figures
	// Lost is the routes that are no longer permitted, and LostShare the mean share of a pair's routes that they are.
	Lost, LostShare float64
	// Lengthened counts the pairs whose shortest route is longer.
	Lengthened int64
	// WorstExtra is the most that a pair's shortest or longest route has grown.
	WorstExtra int
}

// VCs gives the fewest and the most VCs on one plane of a link, inner ones aside.
func VCs(n *routing.Network) (fewest, most int) {
	for l := range routing.Link(n.Links()) {
		for plane := 0; plane < max(1, len(n.Planes())) && !n.Inner(l); plane++ {
			first, end := n.PlaneVCs(l, plane)
			vcs := end - first
			fewest, most = min(cmp.Or(fewest, vcs), vcs), max(most, vcs)
		}
	}
	if most == 0 {
		return n.VCRange()
	}
	return fewest, most
}

// Channels counts the channels of the links that have not failed.
func Channels(n *routing.Network) int {
	count := n.Channels()
	for l := range routing.Link(n.Links()) {
		if n.Failed(l) {
			count -= n.VCs(l)
		}
	}
	return count
}

// mostWork bounds the moves looked at; past it, destinations are sampled.
const mostWork = 1 << 27

// Compare measures two routings for the same links and traffic. after may be nil.
func Compare(ctx context.Context, before, after *cdg.States) (Comparison, error) {
	size := len(before.Moves) + len(before.Starts)
	if after != nil {
		size += len(after.Moves)
	}
	total := before.Net.Addresses()
	dests := mostWork / size
	if after != nil && dests < total {
		dests /= 8 // an estimate of a cost gains little from more, and each repair needs one
	}
	was, is := newLookup(before, dests), newLookup(after, dests)
	return compare(ctx, sample(total, max(16, dests)), total, func() *tally {
		t := newTally(before, after)
		t.before.lookup = was
		if after != nil {
			t.after.lookup = is
		}
		return t
	})
}

// compare adds up dests, and scales the sums up to total destinations.
func compare(ctx context.Context, dests []int, total int, start func() *tally) (Comparison, error) {
	// Sums of floats depend on their order, so the shares do not follow the cores.
	shares := make([]Comparison, min(8, len(dests)))
	err := work.For(ctx, len(shares), func(_, i int) error {
		t := start()
		for k := i; k < len(dests) && ctx.Err() == nil; k += len(shares) {
			t.add(dests[k])
			work.Report(ctx, "measuring routes", int64(i), int64(len(shares)))
		}
		shares[i] = t.Comparison
		return nil
	})
	if err != nil {
		return Comparison{}, err
	}
	c, scale := shares[0], float64(total)/float64(len(dests))
	for _, s := range shares[1:] {
		c.Before.merge(s.Before)
		c.After.merge(s.After)
		c.Lost, c.LostShare = sum(c.Lost, s.Lost), c.LostShare+s.LostShare
		c.Lengthened, c.WorstExtra = c.Lengthened+s.Lengthened, max(c.WorstExtra, s.WorstExtra)
	}
	c.LostShare /= float64(max(1, c.Before.Pairs))
	c.Lost, c.Lengthened = sum(c.Lost*scale, 0), int64(math.Round(float64(c.Lengthened)*scale))
	c.Before.finish(scale, len(dests))
	c.After.finish(scale, len(dests))
	return c, nil
}

// sample spreads at most n addresses over the total, in steps of the golden ratio, which line up with no grid.
func sample(total, n int) []int {
	dests := make([]int, min(n, total))
	for i := range dests {
		dests[i] = i
		if n < total {
			_, fraction := math.Modf(float64(i+1) * math.Phi)
			dests[i] = int(fraction * float64(total))
		}
	}
	slices.Sort(dests)
	return slices.Compact(dests)
}

func sum(a, b float64) float64 { return min(a+b, math.MaxFloat64) }

// merge adds g. Until finish, MeanHops is a sum.
func (f *Figures) merge(g Figures) {
	if f.Pairs == 0 || g.Pairs > 0 && g.FewestRoutes < f.FewestRoutes {
		f.FewestRoutes = g.FewestRoutes
	}
	f.Pairs, f.MeanHops = f.Pairs+g.Pairs, f.MeanHops+g.MeanHops
	f.Routes, f.MostRoutes = sum(f.Routes, g.Routes), max(f.MostRoutes, g.MostRoutes)
	f.Diameter, f.Longest = max(f.Diameter, g.Diameter), max(f.Longest, g.Longest)
	for l, load := range g.Load {
		f.Load[l] += load
	}
}

func (f *Figures) finish(scale float64, destinations int) {
	f.MeanHops /= float64(max(1, f.Pairs))
	if scale != 1 {
		f.Pairs, f.Routes = int64(math.Round(float64(f.Pairs)*scale)), sum(f.Routes*scale, 0)
		f.Sampled, f.Load = destinations, nil
	}
}

// tally adds up destinations.
type tally struct {
	Comparison
	before, after *walk
	lost          map[[2]int32]float64
}

func newTally(before, after *cdg.States) *tally {
	t := &tally{before: newWalk(before), lost: map[[2]int32]float64{}}
	t.Before.Load = make([]float64, before.Net.Links())
	if after != nil {
		t.after, t.After.Load = newWalk(after), make([]float64, after.Net.Links())
	}
	return t
}

func (t *tally) add(dest int) {
	t.before.follow(dest, &t.Before)
	if t.after == nil {
		return
	}
	t.after.follow(dest, &t.After)
	clear(t.lost)
	for source, i := range t.before.roots {
		k := t.after.roots[source]
		if i == none || t.before.stops[i].routes == 0 {
			continue
		}
		was, lost := t.before.stops[i], t.lostFrom(i, k)
		t.Lost, t.LostShare = sum(t.Lost, lost), t.LostShare+lost/was.routes
		if k != none && t.after.stops[k].routes > 0 {
			is := t.after.stops[k]
			t.WorstExtra = max(t.WorstExtra, int(is.shortest-was.shortest), int(is.longest-was.longest))
			if is.shortest > was.shortest {
				t.Lengthened++
			}
		}
	}
}

// lostFrom counts the routes from stop i before the change that cannot be taken from stop k after it.
func (t *tally) lostFrom(i, k int32) float64 {
	was := t.before.stops[i]
	if k == none {
		return was.routes
	}
	lost, known := t.lost[[2]int32{i, k}]
	if known {
		return lost
	}
	is := t.after.stops[k]
	if was.delivers && !is.delivers {
		lost = 1
	}
	for _, leg := range t.before.legsOf(was) {
		next := none
		for _, kept := range t.after.legsOf(is) {
			if kept.link == leg.link {
				next = kept.to
			}
		}
		lost = sum(lost, t.lostFrom(leg.to, next))
	}
	t.lost[[2]int32{i, k}] = lost
	return lost
}
