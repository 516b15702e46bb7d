package cdg

import (
	"slices"
	"sync"

	"github.com/cdg/cdg/cdg/internal/lower"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// This file finds every state that a packet can get into, for all
// destinations at once.
//
// The result is a graph with a set of destinations on each part. A [Place] is a
// situation in which the routing decides; a [Move] is one of its decisions; it
// leads to a [Hold], a packet in a channel, whose head is at the next place.
// Places tell packets apart only by what the routing reads, so a routing that
// ignores the incoming channel runs once for each router.

// Indexes into the slices of a Graph.
type (
	PlaceID int32
	MoveID  int32
	HoldID  int32
	StartID int32
)

// States is the reachable states of a design. Its order does not depend on the number of cores.
type States struct {
	Design *routing.Design
	Net    *routing.Network
	Space  addrset.Space

	Places []Place // by router, incoming channel, state and source
	Moves  []Move  // by place, channel and state
	Holds  []Hold  // by channel, state and source
	Starts []Start // by source and state

	// Unstarted lists the traffic that the routing starts in no state at all.
	Unstarted []Start
	// Pairs counts the sources and destination addresses that may communicate.
	Pairs int64
	// ByIn and BySource say whether places tell incoming channels apart, and some of them sources.
	ByIn, BySource bool
	// Branches says whether some packet is copied along several branches, and
	// Forks whether two branches at one place stay in the network.
	Branches, Forks bool

	lowered   *lower.Lowered // if the design has messages, and then the keys hold its header states
	talk      *talk
	summary   *routing.Summary // if that was explored, and then the keys hold its header states
	splits    []split          // by place, if Branches
	firstMove []MoveID         // for each place, and one past the last
	firstHold []HoldID         // for each channel, and one past the last
	back      func() *backward
}

// Key is what the routing knows of a packet, other than its router and destination.
type Key struct {
	Channel routing.Channel // NoChannel at injection, and in every place unless Graph.ByIn
	State   int32
	Source  routing.Endpoint // NoEndpoint where the routing does not read it
}

// Place is the packets that are at one router with the same Key.
type Place struct {
	At routing.Node
	Key
	Dests addrset.Set
	// Of those, the ones that may leave for their owner, that may leave for
	// another endpoint, and that are offered nothing.
	Delivered, Misdelivered, Stranded addrset.Set
}

// Move is a hop that the routing offers at a place.
type Move struct {
	From, To PlaceID
	Channel  routing.Channel
	Hold     HoldID
	Dests    addrset.Set
}

// Hold is the packets that can be in one channel with the same state.
type Hold struct {
	Key
	Place PlaceID // where their heads are
	Dests addrset.Set
}

// Start is the packets that one source injects in the same state.
type Start struct {
	Source routing.Endpoint
	Place  PlaceID
	Dests  addrset.Set
}

// MovesFrom lists the moves of p.
func (g *States) MovesFrom(p PlaceID) []Move { return g.Moves[g.firstMove[p]:g.firstMove[p+1]] }

// HoldsOf gives the holds of c: those from first up to, but without, end.
func (g *States) HoldsOf(c routing.Channel) (first, end HoldID) {
	return g.firstHold[c], g.firstHold[c+1]
}

// HoldsAt lists the holds whose heads are at p.
func (g *States) HoldsAt(p PlaceID) []HoldID { return g.back().holds.of(int32(p)) }

// StartsAt lists the starts that inject at p.
func (g *States) StartsAt(p PlaceID) []StartID { return g.back().starts.of(int32(p)) }

// MovesInto lists the moves that lead to h.
func (g *States) MovesInto(h HoldID) []MoveID { return g.back().moves.of(int32(h)) }

// backward holds the indexes for walking against the moves, which a safe acyclic design never needs.
type backward struct {
	holds  groups[HoldID]
	starts groups[StartID]
	moves  groups[MoveID]
}

func (g *States) indexBackward() {
	g.back = sync.OnceValue(func() *backward {
		return &backward{
			holds:  group(len(g.Places), len(g.Holds), func(h HoldID) int32 { return int32(g.Holds[h].Place) }),
			starts: group(len(g.Places), len(g.Starts), func(s StartID) int32 { return int32(g.Starts[s].Place) }),
			moves:  group(len(g.Holds), len(g.Moves), func(m MoveID) int32 { return int32(g.Moves[m].Hold) }),
		}
	})
}

type groups[T ~int32] struct {
	first []int32
	items []T
}

func group[T ~int32](keys, items int, key func(T) int32) groups[T] {
	x := groups[T]{make([]int32, keys+1), make([]T, items)}
	for i := range items {
		x.first[key(T(i))+1]++
	}
	for k := range keys {
		x.first[k+1] += x.first[k]
	}
	next := slices.Clone(x.first)
	for i := range items {
		k := key(T(i))
		x.items[next[k]] = T(i)
		next[k]++
	}
	return x
}

func (x groups[T]) of(key int32) []T { return x.items[x.first[key]:x.first[key+1]] }
