package addrset

import (
	"math"
	"math/bits"
	"slices"
)

// Calc combines sets. It keeps scratch space, so each goroutine needs its own.
// A result equal to an operand shares that operand's storage.
type Calc struct {
	Space
	scratch, zero []uint64
	spelt         [2][]uint64 // the runs of operands that are boxes
	made, found   int         // sets in the present spell of sharing; it rests while made is below a spell
	recent        []recent    // short results, by hash
}

// Calc returns a calculator for the sets of sp.
func (sp Space) Calc() *Calc { return &Calc{Space: sp, zero: make([]uint64, sp.words)} }

type operator uint8

const (
	and operator = iota
	or
	andNot
)

// And is the intersection of a and b.
func (c *Calc) And(a, b Set) Set {
	if a.Empty() || b.Empty() {
		return Set{}
	}
	return c.apply(and, a, b)
}

// Or is the union of a and b.
func (c *Calc) Or(a, b Set) Set {
	if a.Empty() {
		return b
	}
	if b.Empty() || a.Equal(b) {
		return a
	}
	return c.apply(or, a, b)
}

// Minus is a without the members of b.
func (c *Calc) Minus(a, b Set) Set {
	if a.Empty() || b.Empty() {
		return a
	}
	return c.apply(andNot, a, b)
}

// Within reports whether every member of a is in b.
func (c *Calc) Within(a, b Set) bool {
	if a.isBox() && b.isBox() {
		x := c.boxOf(a)
		return shared(x, c.boxOf(b)) == x.count()
	}
	return len(c.combine(andNot, c.spell(a, 0), c.spell(b, 1))) == 0
}

// spell gives the runs of an operand.
func (c *Calc) spell(s Set, operand int) []uint64 {
	if !s.isBox() {
		return s.runs()
	}
	c.spelt[operand] = c.appendRuns(c.spelt[operand][:0], c.boxOf(s))
	return c.spelt[operand]
}

func (c *Calc) apply(op operator, a, b Set) Set {
	if a.isBox() && b.isBox() {
		if result, ok := combineBoxes(op, c.boxOf(a), c.boxOf(b)); ok {
			return c.setOf(result)
		}
	}
	runs := c.combine(op, c.spell(a, 0), c.spell(b, 1))
	switch {
	case len(runs) == 0:
		return Set{}
	case slices.Equal(runs, a.runs()):
		return a
	case slices.Equal(runs, b.runs()):
		return b
	}
	if result, ok := c.asBox(runs); ok {
		return c.setOf(result)
	}
	return c.share(runs)
}

// recent is a result, and its hash, which spares a look at the storage of one that differs.
type recent struct {
	hash uint64
	set  Set
}

// share gives a recent result that equals runs, or else a new set. Routers of a regular network make the same few
// sets over and over. It keeps no long set, and rests at first and whenever it has seldom found one.
func (c *Calc) share(runs []uint64) Set {
	const slotBits, longest = 14, 64
	const spell = 1 << slotBits
	if c.made++; c.made == 2*spell {
		if c.made = spell; c.found < spell/4 {
			c.made = -8 * spell
		}
		c.found = 0
	}
	if len(runs) > longest || c.made < spell {
		return newSet(runs)
	}
	if c.recent == nil {
		c.recent = make([]recent, 1<<slotBits)
	}
	var hash uint64
	for _, w := range runs {
		hash = bits.RotateLeft64(hash, 7) + w*0x9e3779b97f4a7c15
	}
	hash = (hash ^ hash>>32) * 0x9e3779b97f4a7c15
	slot := &c.recent[hash>>(64-slotBits)]
	if slot.hash != hash || !slices.Equal(slot.set.runs(), runs) {
		*slot = recent{hash, newSet(runs)}
	} else {
		c.found++
	}
	return slot.set
}

// combine sweeps the rows of both sets, from one run boundary to the next.
func (c *Calc) combine(op operator, x, y []uint64) []uint64 {
	stride, out, row := c.words+1, c.scratch[:0], 0
	if len(x) == stride && len(y) == stride && x[0] == y[0] { // as always in a space of one row
		c.scratch = slices.Grow(out, stride)[:stride]
		if c.scratch[0] = x[0]; !op.apply(c.scratch[1:], x[1:], y[1:]) {
			return nil
		}
		return c.scratch
	}
	for len(x) > 0 && (op != and || len(y) > 0) || op == or && len(y) > 0 {
		xFirst, xEnd, yFirst, yEnd := math.MaxInt32, math.MaxInt32, math.MaxInt32, math.MaxInt32
		if len(x) > 0 {
			xFirst, xEnd = span(x[0])
		}
		if len(y) > 0 {
			yFirst, yEnd = span(y[0])
		}
		row = max(row, min(xFirst, yFirst))
		xRow, yRow, xStop, yStop := c.zero, c.zero, xFirst, yFirst
		if xFirst <= row {
			xRow, xStop = x[1:stride], xEnd
		}
		if yFirst <= row {
			yRow, yStop = y[1:stride], yEnd
		}
		end := min(xStop, yStop)
		if op == or || xFirst <= row && (op == andNot || yFirst <= row) {
			n := len(out)
			out = slices.Grow(out, stride)[:n+stride]
			out[n] = header(row, end)
			if op.apply(out[n+1:], xRow, yRow) {
				out = c.seal(out)
			} else {
				out = out[:n]
			}
		}
		row = end
		if xEnd == end {
			x = x[stride:]
		}
		if yEnd == end {
			y = y[stride:]
		}
	}
	c.scratch = out
	return out
}

// apply computes one row, and reports whether it has a member.
func (op operator) apply(out, x, y []uint64) bool {
	var seen uint64
	x, y = x[:len(out)], y[:len(out)]
	switch op {
	case and:
		for k := range out {
			out[k] = x[k] & y[k]
			seen |= out[k]
		}
	case or:
		for k := range out {
			out[k] = x[k] | y[k]
			seen |= out[k]
		}
	case andNot:
		for k := range out {
			out[k] = x[k] &^ y[k]
			seen |= out[k]
		}
	}
	return seen != 0
}
