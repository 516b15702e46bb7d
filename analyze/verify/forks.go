package verify

import (
	"maps"
	"slices"

	"github.com/cdg/cdg/routing"
)

// forks reports whether two branches stay in the network here.
func (p *place) forks() bool {
	staying := 0
	for _, b := range p.branches {
		staying += min(1, len(b.next))
	}
	return staying > 1
}

// feeder is what a channel is entered from: a channel, or else a source. It is
// neither for a channel that packets enter in one piece, to fork at its end.
type feeder struct {
	channel routing.Channel
	source  routing.Endpoint
}

// forest is the channels that packets take from their first fork on.
type forest struct {
	feeders map[routing.Channel]feeder
	fault   error // why they do not form trees
}

// add follows the packets for one destination, each before and after it has forked.
func (f *forest) add(g *graph) {
	if f.fault != nil || !g.forks {
		return
	}
	if f.feeders == nil {
		f.feeders = map[routing.Channel]feeder{}
	}
	type visit struct {
		at     *place
		forked bool
	}
	seen := map[visit]bool{}
	var queue []visit
	for _, s := range g.senders {
		for _, start := range s.starts {
			queue = append(queue, visit{start, start.forks()})
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		at, forked := queue[0].at, queue[0].forked
		from := feeder{routing.NoChannel, routing.NoEndpoint}
		if forked && at.In == routing.NoChannel {
			from.source = at.Source
		} else if forked {
			from.channel = at.In
		}
		branchOf := map[routing.Channel]int{}
		for i, b := range at.needs() {
			for _, n := range b.next {
				if other, ok := branchOf[n.In]; ok && other != i {
					f.fault = rejectf("two branches of %s may need %s", g.packet(at.Position), g.net.ChannelName(n.In))
				}
				branchOf[n.In] = i
				next := visit{n, forked || n.forks()}
				if known, ok := f.feeders[n.In]; next.forked && ok && known != from {
					f.fault = rejectf("multicast packets enter %s in more than one way", g.net.ChannelName(n.In))
				} else if next.forked {
					f.feeders[n.In] = from
				}
				if !seen[next] {
					seen[next], queue = true, append(queue, next)
				}
			}
		}
	}
}

// below reports whether c lies under top in one tree. The dependencies must have no cycle.
func (f *forest) below(c, top routing.Channel) bool {
	for c != routing.NoChannel && c != top {
		c = f.feeders[c].channel
	}
	return c == top
}

// coversForks confirms that a proof whose steps hold also covers packets that fork.
//
// Whole packets are copied independently, so an order and the rule Drains do. A worm
// or a circuit holds one branch while it waits for another. It is safe if, besides
// an order, the forked packets keep to trees, and all that a channel of a tree leads
// to in any tree lies below it. Packets then cannot pass each other in a tree, and
// whatever the oldest waits for leads only to channels that no younger one has reached.
func (p *proof) coversForks() error {
	switch {
	case slices.ContainsFunc(p.rule, func(r Rule) bool { return r != Drains }):
		return rejectf("only the rule %s covers packets that fork", Drains)
	case !p.worms:
		return nil
	case !p.ordered:
		return rejectf("a removal does not cover worms or circuits that fork")
	case p.trees.fault != nil:
		return about("an order does not cover these forks", p.trees.fault)
	}
	for _, top := range slices.Sorted(maps.Keys(p.trees.feeders)) {
		seen := map[routing.Channel]bool{}
		for queue := slices.Clone(p.next[top]); len(queue) > 0; queue = queue[1:] {
			c := queue[0]
			_, inTree := p.trees.feeders[c]
			switch {
			case inTree && !p.trees.below(c, top):
				return rejectf("an order does not cover these forks: %s leads to %s, which is not below it in a tree", p.net.ChannelName(top), p.net.ChannelName(c))
			case !inTree && !seen[c]:
				seen[c], queue = true, append(queue, p.next[c]...)
			}
		}
		if p.ctx.Err() != nil {
			break
		}
	}
	return p.ctx.Err()
}
