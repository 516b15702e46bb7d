package multicast

import (
	"context"
	"slices"

	"github.com/cdg/cdg/internal/progress"
	"github.com/cdg/cdg/routing"
)

// layer lays the worms of one group that go one way along the order.
type layer struct {
	*table
	up    bool
	label *routing.Label
	tails map[tailKey]*tail
}

// tail is the receivers that a worm has yet to pass, in order. Sources with the same ones share it.
type tail struct {
	tailKey
	toward map[routing.Node]int // the state of a worm at a router, if first is its next receiver
	there  []int                // its states on reaching first
}

type tailKey struct {
	first routing.Endpoint
	rest  *tail
}

// layPaths fills the table with two worms for each source, and says so.
func (t *table) layPaths(ctx context.Context) (how string, err error) {
	net := t.base.Network
	rank := func(a routing.Address) int { return t.order.Rank[net.Router(net.Owner(a))] }
	for _, group := range t.Groups {
		rising := &layer{t, true, t.label(group, " up the order"), map[tailKey]*tail{}}
		falling := &layer{t, false, t.label(group, " down the order"), map[tailKey]*tail{}}
		for source := range routing.Endpoint(net.Endpoints()) {
			progress.Report(ctx, "laying paths", int64(source), int64(net.Endpoints()))
			if err := ctx.Err(); err != nil {
				return "", err
			}
			dests, v := receivers(net, group, source), net.Router(source)
			slices.SortFunc(dests, func(a, b routing.Address) int { return rank(a) - rank(b) })
			lower, _ := slices.BinarySearchFunc(dests, t.order.Rank[v], func(a routing.Address, r int) int { return rank(a) - r })
			slices.Reverse(dests[lower:])
			t.starts[source] = slices.Concat(t.starts[source], rising.onward(v, rising.tail(dests[lower:])), falling.onward(v, falling.tail(dests[:lower])))
			if t.hops > maxHops {
				return "", errTooLarge
			}
		}
	}
	return "by two paths", nil
}

// tail takes the receivers farthest first.
func (l *layer) tail(dests []routing.Address) (rest *tail) {
	for _, a := range dests {
		key := tailKey{l.net.Owner(a), rest}
		if l.tails[key] == nil {
			l.tails[key] = &tail{tailKey: key, toward: map[routing.Node]int{}}
		}
		rest = l.tails[key]
	}
	return rest
}

// onward gives the states in which a worm may leave v: one for each receiver that can be its next.
func (l *layer) onward(v routing.Node, rest *tail) (states []int) {
	for ; rest != nil && l.hops <= maxHops; rest = rest.rest {
		if states = append(states, l.travel(v, rest)); !l.Subsets {
			break
		}
	}
	return states
}

// travel gives the state of a worm at v whose next receiver is the first of rest.
func (l *layer) travel(v routing.Node, rest *tail) int {
	state, ok := rest.toward[v]
	if !ok {
		target := l.order.Rank[l.net.Router(rest.first)]
		link := l.order.Next(v, func(rank int) bool { return target >= rank })
		b := branch{link: link, vcs: l.vcsOn(link, anyVC)}
		if to := l.net.To(link); l.order.Rank[to] == target {
			b.next = l.arrive(to, rest)
		} else {
			b.next = []int{l.travel(to, rest)}
		}
		state = l.add(l.label, b)
		rest.toward[v] = state
	}
	return state
}

// arrive gives the states of a worm that has come to v, the router of the first of rest.
// It takes an ejection channel and goes on from there, so it holds that until its tail has passed.
func (l *layer) arrive(v routing.Node, rest *tail) []int {
	if rest.there != nil {
		return rest.there
	}
	var states []int
	if rest.rest == nil || l.Subsets {
		states = []int{l.add(l.label, exit(rest.first))}
	}
	for _, state := range l.onward(v, rest.rest) {
		states = append(states, l.add(l.label, exit(rest.first), l.steps[state-firstState].branches[0]))
	}
	if l.ejection > 0 {
		states = []int{l.add(l.label, l.ejectBranch(rest.first, l.up, states))}
	}
	rest.there = states
	return states
}
