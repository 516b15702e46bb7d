package addrset

import (
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

type plain map[int]bool

func spaces() []Space {
	return []Space{
		NewSpace(1, nil), NewSpace(64, nil), NewSpace(65, nil), NewSpace(513, nil), NewSpace(2100, nil),
		NewSpace(77, []int{11, 7}), NewSpace(603, []int{67, 9}), NewSpace(2197, []int{13, 13, 13}),
		NewSpace(2100, []int{3, 700}), NewSpace(4098, []int{2049, 2}), {size: 200, width: 64, words: 1, colBits: -1},
	}
}

// randomSet is scattered, or a box of rows and columns, so that runs form and split.
func randomSet(rng *rand.Rand, sp Space) (Set, plain) {
	odds := []float64{0, 0.002, 0.5, 1, 1, 1}[rng.IntN(6)]
	first, rows := rng.IntN(sp.size)/sp.width/2*sp.width, 1+rng.IntN(sp.size/sp.width+1)
	columns := []int{sp.width, 1 + rng.IntN(sp.width)}[rng.IntN(2)]
	b, members := sp.Builder(), plain{}
	for a := first; a < min(sp.size, first+rows*sp.width); a++ {
		if a%sp.width < columns && rng.Float64() < odds {
			b.Add(a)
			members[a] = true
		}
	}
	return b.Set(), members
}

func filter(sp Space, keep func(int) bool) plain {
	members := plain{}
	for a := range sp.size {
		if keep(a) {
			members[a] = true
		}
	}
	return members
}

func mustHold(t *testing.T, sp Space, what string, s Set, want plain) {
	t.Helper()
	sorted := slices.Sorted(maps.Keys(want))
	if got := slices.Collect(sp.Members(s)); !slices.Equal(got, sorted) {
		t.Fatalf("%+v: %s is %v, want %v", sp, what, got, sorted)
	}
	if sp.Count(s) != len(want) || s.Empty() != (len(want) == 0) || sp.First(s) != append(sorted, -1)[0] {
		t.Fatalf("%+v: %s has count %d and first %d, but is %v", sp, what, sp.Count(s), sp.First(s), sorted)
	}
	bitmap := make([]uint64, (sp.size+63)/64)
	for a := range sp.size {
		if sp.Has(s, a) != want[a] {
			t.Fatalf("%+v: %s is wrong about %d", sp, what, a)
		}
		if want[a] {
			bitmap[a/64] |= 1 << (a % 64)
		}
	}
	if sp.Last(s) != slices.Max(append(sorted, -1)) || !sp.Fits(s) {
		t.Fatalf("%+v: %s ends at %d, but is %v", sp, what, sp.Last(s), sorted)
	}
	if !s.Equal(sp.FromBitmap(bitmap)) {
		t.Fatalf("%+v: %s differs from the same set made from a bitmap", sp, what)
	}
}

func TestOperationsMatchMaps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, sp := range spaces() {
		c := sp.Calc()
		mustHold(t, sp, "all", sp.All(), filter(sp, func(int) bool { return true }))
		mustHold(t, sp, "one", sp.One(sp.size-1), plain{sp.size - 1: true})
		x, inX := randomSet(rng, sp)
		for range 80 {
			y, inY := randomSet(rng, sp)
			sets := []Set{c.And(x, y), c.Or(x, y), c.Minus(x, y), y}
			want := []plain{
				filter(sp, func(a int) bool { return inX[a] && inY[a] }),
				filter(sp, func(a int) bool { return inX[a] || inY[a] }),
				filter(sp, func(a int) bool { return inX[a] && !inY[a] }), inY,
			}
			if sp.Meets(x, y) != (len(want[0]) > 0) || c.Within(x, y) != (len(want[2]) == 0) ||
				x.Equal(y) != maps.Equal(inX, inY) {
				t.Fatalf("%+v: %v and %v compare wrongly", sp, inX, inY)
			}
			for i, what := range []string{"and", "or", "minus", "built"} {
				mustHold(t, sp, what, sets[i], want[i])
			}
			i := rng.IntN(len(sets))
			x, inX = sets[i], want[i]
		}
	}
}

// Every pair of boxes in four rows and four columns, which lie across the end of a word.
func TestBoxesMatchBits(t *testing.T) {
	const side, width, offset = 4, 67, 62
	sp := NewSpace(side*width, []int{width, side})
	setOf := func(bitmap uint16) Set {
		b := sp.Builder()
		for k := range side * side {
			if bitmap>>k&1 == 1 {
				b.Add(k/side*width + offset + k%side)
			}
		}
		return b.Set()
	}
	var all [1 << (side * side)]Set
	var boxes []uint16
	for bitmap := range len(all) {
		all[bitmap] = setOf(uint16(bitmap))
		if sp.Count(all[bitmap]) != bits.OnesCount(uint(bitmap)) {
			t.Fatalf("%016b has %d members", bitmap, sp.Count(all[bitmap]))
		}
		if all[bitmap].isBox() || bitmap%997 == 0 {
			boxes = append(boxes, uint16(bitmap))
		}
	}
	c := sp.Calc()
	for _, x := range boxes {
		mustHold(t, sp, "a box", all[x], filter(sp, func(a int) bool {
			col := a%width - offset
			return col >= 0 && col < side && x>>(a/width*side+col)&1 == 1
		}))
		for _, y := range boxes {
			a, b := all[x], all[y]
			sets := c.And(a, b).Equal(all[x&y]) && c.Or(a, b).Equal(all[x|y]) && c.Minus(a, b).Equal(all[x&^y])
			if !sets || sp.Meets(a, b) != (x&y != 0) || c.Within(a, b) != (x&^y == 0) || a.Equal(b) != (x == y) {
				t.Fatalf("%016b and %016b combine wrongly", x, y)
			}
		}
	}
	if len(boxes) < 400 {
		t.Errorf("only %d boxes", len(boxes))
	}
}

func TestSplitterAnswersForEachAddressOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, sp := range spaces() {
		s := NewSplitter(sp)
		for range 10 {
			set, members := randomSet(rng, sp)
			mask, inMask := randomSet(rng, sp)
			if set.Empty() {
				continue
			}
			table := make([]int, sp.size)
			for a := range table {
				table[a] = []int{-1, 0, 255, 256, 1 << 20}[rng.IntN(5)]
			}
			seen := [2]plain{{}, {}}
			s.Begin(set)
			for more := true; more; more = s.Next() {
				in, pick, entry, address := s.Member(mask), s.Any(2), Lookup(s, table), -1
				if entry == 0 {
					address = s.Address()
				}
				for a := range sp.Members(s.Current()) {
					if s.Erratic() || seen[pick][a] || in != inMask[a] || entry != table[a] ||
						entry == 0 && address != a {
						t.Fatalf("%+v: %d got the answers %v, %d, %d, %d", sp, a, in, pick, entry, address)
					}
					seen[pick][a] = true
				}
			}
			if !maps.Equal(seen[0], members) || !maps.Equal(seen[1], members) {
				t.Fatalf("%+v: the runs cover %d and %d of %d addresses", sp, len(seen[0]), len(seen[1]), len(members))
			}
		}
	}
}

// More results than the table of recent ones has slots, so that it is made and slots are fought over.
func TestSharedResultsAreRight(t *testing.T) {
	sp := NewSpace(300, nil)
	c := sp.Calc()
	for a := range sp.size {
		for b := range a {
			if got := slices.Collect(sp.Members(c.Or(sp.One(a), sp.One(b)))); !slices.Equal(got, []int{b, a}) {
				t.Fatalf("the union of %d and %d is %v", a, b, got)
			}
		}
	}
	for range 1 << 18 { // until it has ended its rest
		c.Or(sp.One(1), sp.One(9))
	}
	if x, y := c.Or(sp.One(1), sp.One(9)), c.Or(sp.One(9), sp.One(1)); x.list != y.list {
		t.Error("equal results do not share their storage")
	}
}
