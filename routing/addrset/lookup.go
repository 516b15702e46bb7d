package addrset

import "math/bits"

// Entry is what a table indexed by address may hold.
type Entry interface {
	~uint8 | ~uint16 | ~int16 | ~int32 | ~int
}

// Lookup asks for the address's entry in table.
func Lookup[T Entry](s *Splitter, table []T) T { return LookupVia(s, table, nil) }

// LookupVia is Lookup for a table in which index, unless it is nil, gives the place of each address.
func LookupVia[T Entry](s *Splitter, table []T, index []int32) T {
	q := question{'l', len(table)}
	if answer, ok := s.replay(q); ok {
		return T(answer)
	}
	set, first, sp := s.Current(), len(s.parts), s.calc.Space
	runs := set.runs()
	if set.isBox() {
		var room [3 * 9]uint64
		runs = sp.appendRuns(room[:0], sp.boxOf(set))
	}
	for ; len(runs) > 0; runs = runs[sp.words+1:] {
		for row, end := span(runs[0]); row < end; row++ {
			sortRow(s, table, index, row*sp.width, runs[1:1+sp.words], first)
			s.closeRow(row)
		}
	}
	for i := range s.parts[first:] {
		s.parts[first+i].set = s.buckets[i].Set()
	}
	clear(s.small[:])
	clear(s.large)
	return T(s.record(q, first))
}

// sortRow puts each address of a row, which starts at base, into the row of the bucket of its entry.
func sortRow[T Entry](s *Splitter, table []T, index []int32, base int, row []uint64, first int) {
	for k, w := range row {
		for ; w != 0; w &= w - 1 {
			if index == nil {
				if w = sortOpen(&s.inRow, s.rows, table[base+k*64:], k, w); w == 0 {
					break
				}
			}
			place := base + k*64 + bits.TrailingZeros64(w)
			if index != nil {
				place = int(index[place])
			}
			at := s.openRow(int(table[place]), first)
			s.rows[int(at)-1+k] |= w & -w
		}
	}
}

// sortOpen takes the addresses of word k as far as their buckets have a share of the row already, and gives the rest.
// That is nearly all the work of a large lookup, so its loop makes no call.
//
//go:noinline
func sortOpen[T Entry](inRow *[256]int32, rows []uint64, entries []T, k int, w uint64) uint64 {
	for ; w != 0; w &= w - 1 {
		answer := uint(entries[bits.TrailingZeros64(w)])
		if answer >= uint(len(inRow)) || inRow[answer] == 0 {
			break
		}
		rows[int(inRow[answer])-1+k] |= w & -w
	}
	return w
}

// openRow gives 1 + the place in rows for an answer. It makes the answer a part and a bucket, if it is new.
func (s *Splitter) openRow(answer, first int) int32 {
	small := uint(answer) < uint(len(s.small))
	var bucket int32
	if small {
		bucket = s.small[answer]
	} else {
		bucket = s.large[answer]
	}
	if bucket == 0 {
		s.parts = append(s.parts, part{answer: answer})
		bucket = int32(len(s.parts) - first)
		if int(bucket) > len(s.buckets) {
			s.buckets = append(s.buckets, sorting{Builder: s.calc.Builder()})
		}
		if small {
			s.small[answer] = bucket
		} else {
			s.large[answer] = bucket
		}
	}
	b := &s.buckets[bucket-1]
	if b.at == 0 {
		b.at, b.answer = int32(len(s.rows))+1, answer
		s.rows, s.filled = append(s.rows, make([]uint64, s.calc.words)...), append(s.filled, bucket-1)
	}
	if small {
		s.inRow[answer] = b.at
	}
	return b.at
}

// closeRow hands the buckets their shares of a row.
func (s *Splitter) closeRow(row int) {
	for _, bucket := range s.filled {
		b := &s.buckets[bucket]
		b.runs = append(append(b.space.seal(b.runs), header(row, row+1)), s.rows[b.at-1:][:b.space.words]...)
		b.at = 0
		if uint(b.answer) < uint(len(s.inRow)) {
			s.inRow[b.answer] = 0
		}
	}
	s.rows, s.filled = s.rows[:0], s.filled[:0]
}

// sorting is a bucket: the addresses of a lookup that have one answer.
type sorting struct {
	Builder
	answer int
	at     int32 // 1 + the place of its present row in rows, or 0
}
