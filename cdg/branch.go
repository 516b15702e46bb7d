package cdg

import (
	"context"
	"iter"
	"slices"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// branch is the hops of one branch at a place, as the exploration finds them.
type branch struct {
	number             int
	delivered, leaving addrset.Set
	moves              []mail
}

func (p *place) branch(number int) *branch {
	r := p.rarely()
	i, found := slices.BinarySearchFunc(r.branches, number, func(b branch, number int) int { return b.number - number })
	if !found {
		r.branches = slices.Insert(r.branches, i, branch{number: number})
	}
	return &r.branches[i]
}

// split is the branches of one place.
type split struct {
	needs   []need
	forking addrset.Set
}

// need is one branch: its moves, the destinations that must take one, and those that it does not deliver here.
type need struct {
	moves                []Move
	waiting, undelivered addrset.Set
}

func (g *States) newSplit(calc *addrset.Calc, from PlaceID, branches []branch) split {
	var s split
	var earlier addrset.Set
	for _, b := range branches {
		var n need
		var moving addrset.Set
		for _, m := range b.moves {
			n.moves, moving = append(n.moves, g.move(from, m)), calc.Or(moving, m.dests)
		}
		n.waiting, n.undelivered = calc.Minus(moving, b.leaving), calc.Minus(calc.Or(moving, b.leaving), b.delivered)
		s.needs, s.forking, earlier = append(s.needs, n), calc.Or(s.forking, calc.And(earlier, moving)),
			calc.Or(earlier, moving)
	}
	return s
}

// Needs yields, for each branch at p, the destinations that cannot leave the
// network on it and must take one of its moves, and those moves. Unicast is one branch.
func (g *States) Needs(calc *addrset.Calc, p PlaceID) iter.Seq2[addrset.Set, []Move] {
	return func(yield func(addrset.Set, []Move) bool) {
		if !g.Branches {
			at := &g.Places[p]
			yield(calc.Minus(calc.Minus(calc.Minus(at.Dests, at.Delivered), at.Misdelivered), at.Stranded),
				g.MovesFrom(p))
			return
		}
		for _, n := range g.splits[p].needs {
			if !yield(n.waiting, n.moves) {
				return
			}
		}
	}
}

// Forking is the destinations at p with two branches that stay in the network. The graph must have Branches.
func (g *States) Forking(p PlaceID) addrset.Set { return g.splits[p].forking }

// deadBranch is the destinations at p that are offered nothing, or on some branch only moves to the dead.
func (g *States) deadBranch(calc *addrset.Calc, p PlaceID, dead []addrset.Set) addrset.Set {
	all := g.Places[p].Stranded
	for _, n := range g.splits[p].needs {
		rest := n.undelivered
		for _, m := range n.moves {
			rest = calc.Minus(rest, g.living(calc, m, dead))
		}
		all = calc.Or(all, rest)
	}
	return all
}

// Histories gives, for each hold, the destinations that can enter it without having forked, and after a fork.
func (g *States) Histories(ctx context.Context) (whole, forked []addrset.Set, err error) {
	calc := g.Space.Calc()
	whole, forked = make([]addrset.Set, len(g.Holds)), make([]addrset.Set, len(g.Holds))
	var queue []HoldID
	queued := make([]bool, len(g.Holds))
	grow := func(sets []addrset.Set, m Move, dests addrset.Set) {
		if more := calc.And(dests, m.Dests); !calc.Within(more, sets[m.Hold]) {
			if sets[m.Hold] = calc.Or(sets[m.Hold], more); !queued[m.Hold] {
				queued[m.Hold], queue = true, append(queue, m.Hold)
			}
		}
	}
	spread := func(p PlaceID, before, after addrset.Set) {
		before, after = calc.Minus(before, g.Forking(p)), calc.Or(after, calc.And(before, g.Forking(p)))
		for _, m := range g.MovesFrom(p) {
			grow(whole, m, before)
			grow(forked, m, after)
		}
	}
	for _, s := range g.Starts {
		spread(s.Place, s.Dests, addrset.Set{})
	}
	for ; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		h := queue[0]
		queued[h] = false
		spread(g.Holds[h].Place, whole[h], forked[h])
	}
	return whole, forked, ctx.Err()
}

// Unforked is the graph of the packets that have not come to a fork, given the first result of Histories.
// Its indexes are those of g. Its places keep all their destinations.
func (g *States) Unforked(whole []addrset.Set) *States {
	calc, u := g.Space.Calc(), *g
	without := func(moves []Move) []Move {
		moves = slices.Clone(moves)
		for i, m := range moves {
			moves[i].Dests = calc.Minus(m.Dests, g.Forking(m.From))
		}
		return moves
	}
	u.Forks, u.Moves, u.Holds, u.splits = false, without(g.Moves), slices.Clone(g.Holds), make([]split, len(g.splits))
	for h := range u.Holds {
		u.Holds[h].Dests = whole[h]
	}
	for p, s := range g.splits {
		for _, n := range s.needs {
			u.splits[p].needs = append(u.splits[p].needs,
				need{without(n.moves), calc.Minus(n.waiting, s.forking), n.undelivered})
		}
	}
	return &u
}

// Contended reports whether two branches of one packet may take the same channel.
func (g *States) Contended() bool {
	calc := g.Space.Calc()
	for _, s := range g.splits {
		if s.forking.Empty() {
			continue
		}
		earlier := map[routing.Channel]addrset.Set{}
		for _, n := range s.needs {
			if slices.ContainsFunc(n.moves, func(m Move) bool { return calc.Meets(earlier[m.Channel], m.Dests) }) {
				return true
			}
			for _, m := range n.moves {
				earlier[m.Channel] = calc.Or(earlier[m.Channel], m.Dests)
			}
		}
	}
	return false
}
