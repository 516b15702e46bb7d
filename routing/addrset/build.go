package addrset

import "slices"

// Builder makes a Set from addresses given in ascending order.
type Builder struct {
	space Space
	runs  []uint64
	// base and limit bound the addresses of the last run, which is one row still open.
	base, limit int
}

// Builder returns an empty Builder.
func (sp Space) Builder() Builder { return Builder{space: sp} }

// Add includes a, which must not be below any address added before.
func (b *Builder) Add(a int) {
	if a >= b.limit {
		b.open(a / b.space.width)
	}
	col := uint(a - b.base)
	b.runs[len(b.runs)-b.space.words+int(col/64)] |= 1 << (col % 64)
}

func (b *Builder) open(row int) {
	b.runs = b.space.seal(b.runs)
	b.runs = append(b.runs, header(row, row+1))
	b.runs = append(b.runs, make([]uint64, b.space.words)...)
	b.base, b.limit = row*b.space.width, (row+1)*b.space.width
}

// Set returns the addresses added, and empties the builder.
func (b *Builder) Set() Set {
	s := b.space.fromRuns(b.space.seal(b.runs))
	b.runs, b.limit = b.runs[:0], 0
	return s
}

// fromRuns does not keep its argument.
func (sp Space) fromRuns(runs []uint64) Set {
	if len(runs) == 0 {
		return Set{}
	}
	if b, ok := sp.asBox(runs); ok {
		return sp.setOf(b)
	}
	return newSet(runs)
}

// seal merges the last run into the one before if it continues it.
func (sp Space) seal(runs []uint64) []uint64 {
	last := len(runs) - sp.words - 1
	prev := last - sp.words - 1
	if prev < 0 {
		return runs
	}
	first, end := span(runs[last])
	prevFirst, prevEnd := span(runs[prev])
	if prevEnd != first || !slices.Equal(runs[prev+1:last], runs[last+1:]) {
		return runs
	}
	runs[prev] = header(prevFirst, end)
	return runs[:last]
}

// One is the set of the single address a.
func (sp Space) One(a int) Set {
	if sp.colBits >= 0 {
		return sp.setOf(sp.pointOf(a).box())
	}
	b := sp.Builder()
	b.Add(a)
	return b.Set()
}

// All is the set of every address.
func (sp Space) All() Set {
	b, fullRows := sp.Builder(), sp.size/sp.width
	if fullRows > 0 {
		for a := range sp.width {
			b.Add(a)
		}
		b.runs[0] = header(0, fullRows)
	}
	for a := fullRows * sp.width; a < sp.size; a++ {
		b.Add(a)
	}
	return b.Set()
}

// FromBitmap is the set of the addresses a for which bit a%64 of words[a/64] is set.
func (sp Space) FromBitmap(words []uint64) Set {
	var runs []uint64
	for row := 0; row*sp.width < sp.size; row++ {
		start := len(runs)
		runs = append(runs, header(row, row+1))
		var seen uint64
		for k := range sp.words {
			at := row*sp.width + k*64
			var w uint64
			if n := min(64, sp.width-k*64, sp.size-at); n > 0 {
				w = words[at/64] >> (at % 64)
				if at%64+n > 64 {
					w |= words[at/64+1] << (64 - at%64)
				}
				w &= ^uint64(0) >> (64 - n)
			}
			runs = append(runs, w)
			seen |= w
		}
		if seen == 0 {
			runs = runs[:start]
		} else {
			runs = sp.seal(runs)
		}
	}
	return sp.fromRuns(runs)
}
