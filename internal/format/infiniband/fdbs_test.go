package infiniband

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestARowEndsAtItsFirstLineFeed(t *testing.T) {
	const alphabet = "\n\n\r\t\x00\x0b\x8a\xff yes: 01 : no : 02 : yes : 03 : no 0123456789"
	rng, sure := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		var row [window]byte
		for i := copy(row[:], "0x0001 002 "); i < window; i++ {
			row[i] = alphabet[rng.IntN(len(alphabet))]
		}
		for length := range 2 * window {
			if !endsAt(&row, length) {
				continue
			}
			sure++
			if bytes.IndexByte(row[:], '\n') != length-1 {
				t.Fatalf("%q is taken to have %d bytes", row, length)
			}
		}
	}
	if sure < 100 {
		t.Errorf("only %d rows were told by their length", sure)
	}
}
