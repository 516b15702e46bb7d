package addrset

import "math/bits"

// box is some rows and columns, without at most one address. On a grid most sets are such, and
// they take no storage and a few comparisons. It is normal if its sides are as short as they can be.
type box struct {
	rows, cols interval
	hole       point // noPoint if there is none
}

// interval is the numbers from first up to, but without, end.
type interval struct{ first, end int32 }

type point struct{ row, col int32 }

const noPoint = -1 // as the row of a hole

func (i interval) size() int        { return int(max(0, i.end-i.first)) }
func (i interval) has(n int32) bool { return i.first <= n && n < i.end }

func (i interval) and(j interval) interval { return interval{max(i.first, j.first), min(i.end, j.end)} }
func (i interval) hull(j interval) interval {
	return interval{min(i.first, j.first), max(i.end, j.end)}
}

// minus is i without j, which lies within it, unless that leaves two pieces.
func (i interval) minus(j interval) (_ interval, ok bool) {
	if j.first == i.first {
		return interval{j.end, i.end}, true
	}
	return interval{i.first, j.first}, j.end == i.end
}

// word is the part of i that lies in word k of a row.
func (i interval) word(k int) uint64 {
	first, end := min(max(int(i.first)-64*k, 0), 64), min(max(int(i.end)-64*k, 0), 64)
	return 1<<end - 1<<first
}

func (p point) box() box {
	return box{interval{p.row, p.row + 1}, interval{p.col, p.col + 1}, point{row: noPoint}}
}

func (b box) area() int           { return b.rows.size() * b.cols.size() }
func (b box) covers(p point) bool { return b.rows.has(p.row) && b.cols.has(p.col) }
func (b box) has(p point) bool    { return b.covers(p) && p != b.hole }

func (b box) count() int {
	if b.covers(b.hole) {
		return b.area() - 1
	}
	return b.area()
}

// overlap is what a and b share, if they had no holes.
func overlap(a, b box) box { return box{a.rows.and(b.rows), a.cols.and(b.cols), point{row: noPoint}} }

func shared(a, b box) int {
	both := overlap(a, b)
	both.hole = a.hole
	if both.has(b.hole) {
		return both.count() - 1
	}
	return both.count()
}

// combineBoxes applies op, if it is easy to see that the result is a box.
func combineBoxes(op operator, a, b box) (_ box, ok bool) {
	both, common := overlap(a, b), shared(a, b)
	switch {
	case op == or:
		hull := box{a.rows.hull(b.rows), a.cols.hull(b.cols), point{row: noPoint}}
		return hull, a.count()+b.count()-common == hull.area()
	case op == and:
		if both.hole = a.hole; !both.covers(a.hole) {
			both.hole = b.hole
		}
		return both, both.count() == common
	case common == a.count():
		return box{}, true
	case common == 0:
		return a, true
	case both.covers(b.hole) && b.hole != a.hole:
		return b.hole.box(), common == a.count()-1
	case both.area() == 1 && !a.covers(a.hole):
		a.hole = point{both.rows.first, both.cols.first}
		return a, true
	case both.cols == a.cols:
		a.rows, ok = a.rows.minus(both.rows)
	case both.rows == a.rows:
		a.cols, ok = a.cols.minus(both.cols)
	}
	return a, ok
}

// A box is packed as three points: its hole, its last corner and its first. The top bit tells it from the empty set.
const (
	pointBits = 21
	noHole    = 1<<pointBits - 1
)

func (sp Space) pack(p point) uint64 { return uint64(p.row)<<(sp.colBits&63) | uint64(p.col) }

func (sp Space) unpack(packed uint64) point {
	packed &= noHole
	return point{int32(packed >> (sp.colBits & 63)), int32(packed & (1<<(sp.colBits&63) - 1))}
}

func (sp Space) pointOf(a int) point { return point{int32(a / sp.width), int32(a % sp.width)} }

// boxOf needs a set that is one.
func (sp Space) boxOf(s Set) box {
	first, last := sp.unpack(s.word), sp.unpack(s.word>>pointBits)
	b := box{interval{first.row, last.row + 1}, interval{first.col, last.col + 1}, point{row: noPoint}}
	if hole := s.word >> (2 * pointBits) & noHole; hole != noHole {
		b.hole = sp.unpack(hole)
	}
	return b
}

// setOf makes b normal, and packs it.
func (sp Space) setOf(b box) Set {
	if b.count() == 0 {
		return Set{}
	}
	if b.covers(b.hole) {
		hole := b.hole.box()
		if rows, ok := b.rows.minus(hole.rows); ok && b.cols.size() == 1 {
			b.rows = rows
		} else if cols, ok := b.cols.minus(hole.cols); ok && b.rows.size() == 1 {
			b.cols = cols
		}
	}
	hole := uint64(noHole)
	if b.covers(b.hole) {
		hole = sp.pack(b.hole)
	}
	first, last := sp.pack(point{b.rows.first, b.cols.first}), sp.pack(point{b.rows.end - 1, b.cols.end - 1})
	return Set{word: 1<<63 | hole<<(2*pointBits) | last<<pointBits | first}
}

// asBox recognises runs that make a box.
func (sp Space) asBox(runs []uint64) (b box, ok bool) {
	stride := sp.words + 1
	if len(runs) > 3*stride || sp.colBits < 0 {
		return b, false
	}
	b.cols, b.hole.row = interval{first: int32(sp.width)}, noPoint
	count := 0
	for i := 0; i < len(runs); i += stride {
		first, end := span(runs[i])
		for k, w := range runs[i+1 : i+stride] {
			if w == 0 {
				continue
			}
			if bits.OnesCount64(w&^(w<<1)) > 2 {
				return b, false
			}
			b.cols = b.cols.hull(interval{int32(64*k + bits.TrailingZeros64(w)), int32(64*k + bits.Len64(w))})
			count += (end - first) * bits.OnesCount64(w)
		}
		b.rows.end = int32(end)
	}
	first, _ := span(runs[0])
	b.rows.first = int32(first)
	if count == b.area()-1 {
		b.hole = sp.missing(runs, b)
	}
	return b, count >= b.area()-1
}

// missing is the first point of b that runs lack.
func (sp Space) missing(runs []uint64, b box) point {
	row := int(b.rows.first)
	for ; len(runs) > 0; runs = runs[sp.words+1:] {
		first, end := span(runs[0])
		if first > row {
			break
		}
		for k, w := range runs[1 : sp.words+1] {
			if lacks := b.cols.word(k) &^ w; lacks != 0 {
				return point{int32(row), int32(64*k + bits.TrailingZeros64(lacks))}
			}
		}
		row = end
	}
	return point{int32(row), b.cols.first}
}

// appendRuns spells b out. One of the runs may be empty.
func (sp Space) appendRuns(runs []uint64, b box) []uint64 {
	add := func(first, end int32) {
		if first < end {
			runs = append(runs, header(int(first), int(end)))
			runs = append(runs, make([]uint64, sp.words)...)
			row := runs[len(runs)-sp.words:]
			for k := int(b.cols.first / 64); 64*k < int(b.cols.end); k++ {
				row[k] = b.cols.word(k)
			}
		}
	}
	if !b.covers(b.hole) {
		add(b.rows.first, b.rows.end)
		return runs
	}
	add(b.rows.first, b.hole.row)
	add(b.hole.row, b.hole.row+1)
	runs[len(runs)-sp.words+int(b.hole.col/64)] &^= 1 << (b.hole.col % 64)
	add(b.hole.row+1, b.rows.end)
	return runs
}

// meetsRuns reports whether b has an address of runs.
func (sp Space) meetsRuns(b box, runs []uint64) bool {
	for ; len(runs) > 0; runs = runs[sp.words+1:] {
		first, end := span(runs[0])
		if int32(end) <= b.rows.first {
			continue
		}
		if int32(first) >= b.rows.end {
			break
		}
		rows := b.rows.and(interval{int32(first), int32(end)})
		for k := b.cols.first / 64; 64*k < b.cols.end; k++ {
			w := runs[1+k] & b.cols.word(int(k))
			if rows == b.hole.box().rows && k == b.hole.col/64 {
				w &^= 1 << (b.hole.col % 64)
			}
			if w != 0 {
				return true
			}
		}
	}
	return false
}
