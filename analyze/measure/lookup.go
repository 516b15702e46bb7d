package measure

import (
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing/addrset"
)

// lookup has the sets of a graph's places as plain bits, for walks to every destination. Those then
// read one array in place of a set for each move.
type lookup struct {
	first []int      // by place: the entry for its delivery, which those of its moves follow
	words [][]uint64 // by 64 destinations, and then by entry
}

// newLookup is nil unless there are walks to all addresses, whose limit on work bounds its size too.
func newLookup(g *cdg.States, walks int) *lookup {
	if g == nil || walks < g.Net.Addresses() {
		return nil
	}
	var sets []addrset.Set
	l := &lookup{first: make([]int, len(g.Places))}
	for p := range cdg.PlaceID(len(g.Places)) {
		l.first[p], sets = len(sets), append(sets, g.Places[p].Delivered)
		for _, m := range g.MovesFrom(p) {
			sets = append(sets, m.Dests)
		}
	}
	l.words = slice.Make((g.Net.Addresses()+63)/64, func(int) []uint64 { return make([]uint64, len(sets)) })
	for entry, set := range sets {
		for dest := range g.Space.Members(set) {
			l.words[dest>>6][entry] |= 1 << (dest & 63)
		}
	}
	return l
}

// has reports whether the walk's destination is in set, which is the given entry of place p.
func (w *walk) has(p cdg.PlaceID, entry int, set *addrset.Set) bool {
	if w.lookup == nil {
		return w.g.Space.Has(*set, w.dest)
	}
	return w.lookup.words[w.dest>>6][w.lookup.first[p]+entry]>>(w.dest&63)&1 != 0
}
