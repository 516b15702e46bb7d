package livelock

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// counters is 64 numbers, stored digit by digit: bit k of each word belongs to number k. So a few
// operations count any set of them up or down. Only so many digits are used as the largest needs.
type counters [14]uint64

// count adds 1 to the numbers in up, and takes 1 from those in down. It gives all that are not 0.
func (c *counters) count(up, down uint64, digits int) (positive uint64) {
	carry := up ^ down
	for d, was := range c[:digits] {
		c[d] = was ^ carry
		positive |= was ^ carry
		carry &= was ^ down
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

// appendSlots lists a set of tile n. It writes four places at a time whether or not they are needed,
// since a loop that stops at the last bit is guessed wrong nearly every time.
func appendSlots(list []slot, n int, set uint64) []slot {
	const atOnce = 4
	first, end := len(list), len(list)+bits.OnesCount64(set)
	list = slices.Grow(list, 64)
	for base := slot(n << 6); ; first += atOnce {
		places := (*[atOnce]slot)(list[first : first+atOnce])
		for k := range places {
			places[k] = base + slot(bits.TrailingZeros64(set))
			set &= set - 1
		}
		if set == 0 {
			return list[:end]
		}
	}
}

// collect turns 64 bytes, each 0 or 1, into a set, and clears them. A byte is set with a
// plain store, which needs no lock between cores and does not wait for the one before.
func collect(marks *[64]byte) uint64 {
	word := func(k int) uint64 { return binary.LittleEndian.Uint64(marks[8*k:]) }
	low := word(0) + 2*word(1) + 4*(word(2)+2*word(3))
	high := word(4) + 2*word(5) + 4*(word(6)+2*word(7))
	*marks = [64]byte{}
	return low + 16*high
}

// byteIn is the byte that collect turns into the bit of s, where each tile has so many.
func (s slot) byteIn(tile int) int { return int(s>>6)*tile + int(s&7)*8 + int(s>>3&7) }
