// Package addrset holds sets of destination addresses, and splits them by the
// questions that a routing function asks.
//
// A set is a bitmap cut into rows, in which a run of equal rows is stored once
// and empty rows not at all. When the row width matches the grid, a box of
// coordinates is one of rows and columns, which needs no bitmap; a scattered set
// costs what a plain bitmap would.
package addrset

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// Set is an immutable set of addresses of one Space. The zero Set is empty.
type Set struct {
	_ [0]func() // == would compare storage
	// The engine keeps millions of sets, so one is two words, and not a slice and a box. It has
	// so many words of runs at list or, with no list, is a packed box. Each set that can be a box is.
	list unsafe.Pointer
	word uint64
}

// newSet copies runs. Each is a header (first row << 32 | end row) and one row of words. They
// ascend, none is empty, and equal neighbours are merged, so equal sets have equal words.
func newSet(runs []uint64) Set {
	own := make([]uint64, len(runs))
	copy(own, runs)
	return Set{list: unsafe.Pointer(unsafe.SliceData(own)), word: uint64(len(own))}
}

func (s Set) runs() []uint64 {
	if s.list == nil {
		return nil
	}
	return unsafe.Slice((*uint64)(s.list), s.word)
}

func (s Set) isBox() bool { return s.word>>63 == 1 }

// Empty reports whether s has no member.
func (s Set) Empty() bool { return s.word == 0 }

// Equal reports whether s and t have the same members.
func (s Set) Equal(t Set) bool {
	return s.word == t.word && (s.list == t.list || slices.Equal(s.runs(), t.runs()))
}

// String is the same for two sets of one space only if they are equal.
func (s Set) String() string { return fmt.Sprint(s.word, s.runs()) }

// Words is the storage that s takes, which also measures the work of an operation on it.
func Words(s Set) int { return len(s.runs()) + int(s.word>>63) }

// Space is the addresses 0 to Size-1, and their division into rows.
type Space struct {
	size, width, words int
	colBits            int // of a packed point; below 0 if there are too many points, and so no boxes
}

// NewSpace lays out size addresses. If they number the points of a grid, lowest
// dimension fastest, sides gives its sides, so that rows can line up with it.
func NewSpace(size int, sides []int) Space {
	const narrowest, widest = 64, 2048
	want := max(narrowest, int(math.Sqrt(float64(size))))
	if len(sides) == 0 {
		// Nothing repeats from row to row, so spend little on headers.
		want = max(want, 512)
		if size <= widest {
			want = size
		}
	}
	width := 1
	for _, side := range sides {
		if width >= want || width*side > widest {
			break
		}
		width *= side
	}
	if width < want {
		width *= (want + 63) / 64 * 64 / width
	}
	width = max(1, min(width, size))
	sp := Space{size: size, width: width, words: (width + 63) / 64, colBits: bits.Len(uint(width - 1))}
	if (size/width+1)<<sp.colBits >= noHole {
		sp.colBits = -1
	}
	return sp
}

// Size is the number of addresses.
func (sp Space) Size() int { return sp.size }

func header(first, end int) uint64 { return uint64(first)<<32 | uint64(end) }

func span(h uint64) (first, end int) { return int(h >> 32), int(uint32(h)) }

// Fits reports whether s looks like a set of sp, by its length and its last address.
// It is quick, and so misses some sets of a space that is laid out much the same.
func (sp Space) Fits(s Set) bool {
	if s.isBox() {
		if cols := sp.boxOf(s).cols; cols.size() == 0 || int(cols.end) > sp.width {
			return false
		}
	}
	return s.Empty() || len(s.runs())%(sp.words+1) == 0 && uint(sp.Last(s)) < uint(sp.size)
}

// Has reports whether address a is in s.
func (sp Space) Has(s Set, a int) bool {
	p := sp.pointOf(a)
	if s.isBox() {
		return sp.boxOf(s).has(p)
	}
	runs, stride := s.runs(), sp.words+1
	low, high := 0, len(runs)/stride
	for low < high {
		middle := (low + high) / 2
		switch first, end := span(runs[middle*stride]); {
		case int(p.row) < first:
			high = middle
		case int(p.row) >= end:
			low = middle + 1
		default:
			return runs[middle*stride+1+int(p.col>>6)]>>(p.col&63)&1 != 0
		}
	}
	return false
}

// Count is the number of addresses in s.
func (sp Space) Count(s Set) int {
	if s.isBox() {
		return sp.boxOf(s).count()
	}
	total := 0
	for runs := s.runs(); len(runs) > 0; runs = runs[sp.words+1:] {
		first, end := span(runs[0])
		for _, w := range runs[1 : 1+sp.words] {
			total += (end - first) * bits.OnesCount64(w)
		}
	}
	return total
}

// Members yields the addresses of s in ascending order.
func (sp Space) Members(s Set) iter.Seq[int] {
	return func(yield func(int) bool) {
		runs := s.runs()
		if s.isBox() {
			var room [3 * 9]uint64
			runs = sp.appendRuns(room[:0], sp.boxOf(s))
		}
		for ; len(runs) > 0; runs = runs[sp.words+1:] {
			for row, end := span(runs[0]); row < end; row++ {
				for k, w := range runs[1 : 1+sp.words] {
					for ; w != 0; w &= w - 1 {
						if !yield(row*sp.width + k*64 + bits.TrailingZeros64(w)) {
							return
						}
					}
				}
			}
		}
	}
}

// First is the lowest address in s, or -1 if there is none.
func (sp Space) First(s Set) int {
	for a := range sp.Members(s) {
		return a
	}
	return -1
}

// Last is the highest address in s, or -1 if there is none.
func (sp Space) Last(s Set) int {
	if s.Empty() {
		return -1
	}
	if s.isBox() {
		b := sp.boxOf(s)
		last := point{b.rows.end - 1, b.cols.end - 1}
		if last == b.hole {
			last.col--
		}
		return int(last.row)*sp.width + int(last.col)
	}
	run := s.runs()[len(s.runs())-sp.words-1:]
	_, end := span(run[0])
	for k := sp.words; k > 0; k-- {
		if run[k] != 0 {
			return (end-1)*sp.width + (k-1)*64 + bits.Len64(run[k]) - 1
		}
	}
	return -1
}

// Meets reports whether a and b share an address.
func (sp Space) Meets(a, b Set) bool {
	switch {
	case a.isBox() && b.isBox():
		return shared(sp.boxOf(a), sp.boxOf(b)) > 0
	case a.isBox():
		return sp.meetsRuns(sp.boxOf(a), b.runs())
	case b.isBox():
		return sp.meetsRuns(sp.boxOf(b), a.runs())
	}
	x, y, stride := a.runs(), b.runs(), sp.words+1
	for len(x) > 0 && len(y) > 0 {
		xFirst, xEnd := span(x[0])
		yFirst, yEnd := span(y[0])
		if xFirst < yEnd && yFirst < xEnd {
			for k := 1; k < stride; k++ {
				if x[k]&y[k] != 0 {
					return true
				}
			}
		}
		if xEnd <= yEnd {
			x = x[stride:]
		}
		if yEnd <= xEnd {
			y = y[stride:]
		}
	}
	return false
}
