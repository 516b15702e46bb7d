package infiniband

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cdg/cdg/internal/files"
)

//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	fdbsHeading = pattern(`dump_ucast_routes:~*Switch~+0x([0-9a-f]{1,16})~*$`)
	lftHeading  = pattern(
		`^Unicast~+lids~*\[(\w+)-(?:0x([0-9a-f]{1,4})|(\d{1,5}))\]~*of~+switch~.*?\bguid~+0x([0-9a-f]{1,16})~*\(`)
	tableTitles = pattern(`^(LID[\s;,:]+(Port|Out)\b|Port~+Info\b|ibwarn:)|\biberror:`)
	tableEnd    = pattern(`^(\d+)~+(valid~+)?lids~+dumped`)
	privateLine = pattern(`^PLFT_NUM:?~*(\d{1,5})`)

	errNoHeading = errors.New("this row is under no switch's heading, so a part of the file is missing; " +
		"dump the fabric again")
	errNotARow = errors.New("the line is cut off, or is neither a switch's heading nor a row with a LID and a port, " +
		"such as 0x0001 : 002 : 01 : yes")
)

// readTables reads unicast tables: opensm.fdbs, opensm-lfts.dump, or the output of ibroute or dump_fts.
func readTables(ctx context.Context, disk *files.Disk, path string) (tables []*forwarding, err error) {
	starts := func(line []byte) bool { return !startsHex(line) && parseHeading(line) != nil }
	pieces, err := readPieces(ctx, disk, path, starts, parseTables)
	if err != nil {
		return nil, err
	}
	for _, p := range pieces {
		for _, t := range p.value {
			t.file, t.line, t.shift = path, t.line+p.before, p.before
			if len(tables) > 0 {
				tables[len(tables)-1].last = false
			}
			tables = append(tables, t)
		}
	}
	if tables == nil {
		return nil, files.Errorf(path, 0,
			`the file has no table, which would start "dump_ucast_routes: Switch 0x..." or "Unicast lids"; `+howToDump)
	}
	return tables, nil
}

const howToDump = "run dump_fts, or OpenSM with -D 0x43"

func parseHeading(line []byte) *forwarding {
	if m := lftHeading().FindSubmatch(line); m != nil {
		t := &forwarding{guid: hexOf(m[4]), highest: int(hexOf(m[2])) + decimalOf(m[3])}
		// OpenSM puts the description in quotes.
		if t.fromSwitch = !bytes.HasPrefix(line[len(m[0]):], []byte("'")); t.fromSwitch && startsHex(m[1]) {
			t.lowest = int(hexOf(m[1][2:]))
		}
		return t
	}
	if m := fdbsHeading().FindSubmatch(line); m != nil {
		return &forwarding{guid: hexOf(m[1]), highest: -1}
	}
	return nil
}

// parseTables reads whole tables. Their rows, which can number tens of millions, cost no allocation.
func parseTables(l *lines) (tables []*forwarding) {
	var current *forwarding
	skipping, lastRow, held := false, 0, 0
	for l.next() {
		if startsHex(l.text) {
			address, port, err := parseRow(l.text)
			switch {
			case err != nil:
				l.fail(err)
			case current == nil || current.closed:
				l.fail(errNoHeading)
			case !skipping:
				current.add(l, address, port)
			}
			lastRow = l.number
			continue
		}
		if next := parseHeading(l.text); next != nil {
			next.line = l.number
			if current != nil {
				held += len(current.ports)
				next.ports = make([]uint8, 0, min(len(current.ports), 8*(l.number-current.line)))
			}
			if held > 1<<28+64*l.number {
				l.failf("the tables are nearly empty, and too many to be those of a subnet")
			}
			current, tables, skipping, lastRow = next, append(tables, next), false, l.number
			continue
		}
		switch private, end := privateLine().FindSubmatch(l.text), tableEnd().FindSubmatch(l.text); {
		case current == nil, tableTitles().Match(l.text):
			lastRow = l.number
		case end != nil:
			// OpenSM's number is the highest LID, and only ibroute's counts the rows.
			current.closed = true
			if len(end[2]) > 0 {
				current.counted = decimalOf(end[1])
			}
		case private != nil:
			skipping = decimalOf(private[1]) != 0
			current.private = current.private || skipping
		default:
			l.fail(errNotARow)
		}
	}
	if current != nil {
		current.last = !current.closed && (lastRow == l.number || current.highest < 0)
	}
	return tables
}

// window is the bytes of a row that extend looks at.
const window = 32

// extend takes the rows that carry on the last run of f, as far as they are laid out as the tools write them:
// "0x0001 : 002 " or "0x0001 002 ". Those are nearly all the rows of a large dump. The others are left for parseRow.
func (f *forwarding) extend(l *lines) {
	run, text, ports := &f.runs[len(f.runs)-1], l.rest, f.ports
	if run.line+run.count != l.number+1 {
		return
	}
	// With bit 5 set, digits stay as they are and letters are in lower case.
	const lower = 0x20202020 << 16
	var page uint64 // how a row starts, but for the last two digits of its LID
	stride := 0
	for len(text) >= window && len(ports) <= maxUnicastLID {
		row, next := (*[window]byte)(text), len(ports)
		if page == 0 || uint8(next) == 0 {
			page = '0' | 'x'<<8 | hexPair(uint8(next>>8))<<16 | ' '<<48
		}
		if (binary.LittleEndian.Uint64(row[:])|lower)&(1<<56-1) != page|hexPair(uint8(next))<<32 {
			break
		}
		field := binary.LittleEndian.Uint64(row[7:])
		if uint16(field) == ':'|' '<<8 {
			field >>= 16
		}
		x, y, z := uint8(field)-'0', uint8(field>>8)-'0', uint8(field>>16)-'0'
		if x > 1 || y > 9 || z > 9 || uint8(field>>24) != ' ' {
			break
		}
		if !endsAt(row, stride) { // most rows are as long as the last
			if stride = bytes.IndexByte(text, '\n') + 1; stride == 0 {
				break
			}
		}
		ports, text = append(ports, x*100+y*10+z), text[stride:]
	}
	taken := len(ports) - len(f.ports)
	f.ports, l.rest = ports, text
	run.count += taken
	l.number += taken
}

// hexPair is the two digits of b, the first in the lowest byte.
func hexPair(b uint8) uint64 {
	const digits = "0123456789abcdef"
	return uint64(digits[b>>4]) | uint64(digits[b&15])<<8
}

// endsAt reports whether a row whose first 11 bytes have no line feed is surely of the given length.
// It beats a call of bytes.IndexByte, since the processor can start on the next row before it has the answer.
func endsAt(row *[window]byte, length int) bool {
	const ones = 0x0101010101010101
	if length < 20 || length > 28 || row[length-1] != '\n' {
		return false
	}
	// The two words cover the bytes between. The first of them that is a line feed or lower gets its top bit set.
	near, far := binary.LittleEndian.Uint64(row[11:]), binary.LittleEndian.Uint64(row[length-9:])
	return ((near-('\n'+1)*ones)|(far-('\n'+1)*ones))&(0x80*ones) == 0
}

// parseRow reads a LID and its port, or UNREACHABLE.
func parseRow(text []byte) (lid, uint8, error) {
	address, text, ok := hexField(text[2:])
	if !ok {
		return 0, 0, errNotARow
	}
	text = skipColon(text)
	port, rest, ok := decimalField(text)
	if _, unreachable := cutWord(text, "UNREACHABLE"); unreachable {
		port = NoPort
	} else if !ok || len(rest) == 0 && len(text) < 3 { // it may have lost digits
		return 0, 0, errNotARow
	}
	switch {
	case port > NoPort:
		return 0, 0, fmt.Errorf("there is no port %d; ports run from 0 to 254", port)
	case address > maxUnicastLID:
		return 0, 0, fmt.Errorf("LID 0x%X is not a unicast address; those end at 0xBFFF", address)
	}
	return lid(address), uint8(port), nil
}
