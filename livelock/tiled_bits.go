package livelock

import (
	"math/bits"
	"slices"
)

// counters is 64 numbers, stored digit by digit: bit k of each word belongs to number k. So a few
// operations count any set of them up or down. Only so many digits are used as the largest needs.
type counters [14]uint64

// add counts up those in a set, and gives all that are not 0.
func (c *counters) add(set uint64, digits int) (positive uint64) {
	for d, was := range c[:digits] {
		c[d] = was ^ set
		positive |= was ^ set
		set &= was
	}
	return positive
}

// take counts down those in a set, and gives all that are not 0.
func (c *counters) take(set uint64, digits int) (positive uint64) {
	for d, was := range c[:digits] {
		c[d] = was ^ set
		positive |= was ^ set
		set &^= was
	}
	return positive
}

// atLeast gives those that are n or more.
func (c *counters) atLeast(n int32, digits int) uint64 {
	enough := ^uint64(0)
	for d, word := range c[:digits] {
		if n>>d&1 == 1 {
			enough &= word
		} else {
			enough |= word
		}
	}
	return enough
}

func (c *counters) at(k uint8, digits int) (n int32) {
	for d, word := range c[:digits] {
		n |= int32(word>>k&1) << d
	}
	return n
}

// span is the bits from first up to, but without, end.
func span(first, end uint8) uint64 { return 1<<end - 1<<first }

func lowest(set uint64) uint8 { return uint8(bits.TrailingZeros64(set)) & 63 }

// inTurn is the first bit of a set from turn on, going round.
func inTurn(set uint64, turn uint8) uint8 {
	return (lowest(bits.RotateLeft64(set, -int(turn))) + turn) & 63
}

// appendSlots lists a set of tile n. It writes four places whether or not they are needed, since a loop
// that stops at the last bit is guessed wrong nearly every time.
func appendSlots(list []slot, n int, set uint64) []slot {
	first, end := len(list), len(list)+bits.OnesCount64(set)
	list = slices.Grow(list, 64)[:first+64]
	for k := first; k < end || k == first; k += 4 {
		for j := range 4 {
			list[k+j] = slot(n<<6) + slot(lowest(set))
			set &= set - 1
		}
	}
	return list[:end]
}
