package addrset

import (
	"math/rand/v2"
	"testing"
)

func TestLookupDividesASetByItsEntries(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 3))
		sp := NewSpace(1500, [][]int{nil, {30, 50}}[seed%2])
		table, index := make([]int, sp.Size()), []int32(nil)
		answers, gap := []int{2, 30, 700}[rng.IntN(3)], 1+rng.IntN(3)
		members, want := sp.Builder(), map[int]*Builder{}
		for a := range table {
			table[a] = rng.IntN(answers) - 1
			if seed%3 == 0 {
				index = append(index, rng.Int32N(int32(sp.Size())))
			}
		}
		for a, answer := range table {
			if rng.IntN(gap) > 0 {
				continue
			}
			if index != nil {
				answer = table[index[a]]
			}
			if want[answer] == nil {
				want[answer] = new(sp.Builder())
			}
			members.Add(a)
			want[answer].Add(a)
		}
		s, parts := NewSplitter(sp), 0
		s.Begin(members.Set())
		for more := true; more; more, parts = s.Next(), parts+1 {
			if answer := LookupVia(s, table, index); !s.Current().Equal(want[answer].Set()) {
				t.Fatalf("seed %d: the part for %d has other addresses", seed, answer)
			}
		}
		if parts != len(want) {
			t.Fatalf("seed %d: %d parts for %d answers", seed, parts, len(want))
		}
	}
}
