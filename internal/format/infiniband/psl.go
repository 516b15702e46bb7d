package infiniband

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cdg/cdg/internal/files"
)

// pathLevels is a file of path SLs.
type pathLevels struct {
	file    string
	sources map[guid]*levelRow // every GUID that may name a source
	byPort  bool
	guessed bool // node GUIDs were worked out from port GUIDs
}

type levelRow struct {
	sync.Mutex
	byLID  []levels // nil if the file does not name this source
	isPort bool
	isNode bool
}

//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	recordHeading = pattern(`^[a-z\s;,]+~0x([0-9a-f]{1,16})~+base~+LID~+\d+~.*port~+\d+~*$`)
	errNotAPath   = errors.New("the line is cut off, or is not a source's GUID, a decimal LID and an SL, " +
		"as in 0x0002c90300b00000 12 1")
)

// nodeOf is the GUID of p's node. Where the topology has none, it goes by the
// custom that a port's GUID is its node's plus its number.
func (t *topology) nodeOf(p *port) guid {
	if t.portsOnly && !p.device.isSwitch {
		return p.guid - guid(p.number)
	}
	return p.device.guid
}

// readLevels reads path SLs, as rows of source, LID and SL or as OpenSM's path records.
func readLevels(ctx context.Context, disk *files.Disk, path string, top *topology, lids int) (*pathLevels, error) {
	s := &pathLevels{file: path, sources: map[guid]*levelRow{}}
	row := func(g guid) *levelRow {
		if s.sources[g] == nil {
			s.sources[g] = &levelRow{}
		}
		return s.sources[g]
	}
	for _, p := range top.ports {
		row(p.addressed().guid).isPort, row(top.nodeOf(p)).isNode = true, true
	}
	starts := func(line []byte) bool { return namesSource(line) || !startsHex(line) && recordHeading().Match(line) }
	parse := func(l *lines) struct{} {
		s.parse(l, top, lids)
		return struct{}{}
	}
	if _, err := readPieces(ctx, disk, path, starts, parse); err != nil {
		return nil, err
	}
	empty := true
	for _, r := range s.sources {
		if r.byLID != nil {
			empty, s.byPort, s.guessed = false, s.byPort || !r.isNode, s.guessed || top.portsOnly && !r.isPort
		}
	}
	if empty {
		return nil, files.Errorf(path, 0,
			"the file gives no path its SL; write it again, or leave it out to put every path on SL 0")
	}
	return s, nil
}

// namesSource tells a row that starts with a GUID from one that starts with a LID.
func namesSource(line []byte) bool {
	isOther := func(c byte) bool { return hexDigit(c) > 15 }
	return startsHex(line) && len(line) > 6 && !slices.ContainsFunc(line[2:7], isOther)
}

func (s *pathLevels) parse(l *lines, top *topology, lids int) {
	// Pieces may share a source, so each holds the row that it is filling.
	var held *levelRow
	release := func() {
		if held != nil {
			held.Unlock()
		}
	}
	defer release()
	hold := func(g guid) {
		release()
		if held = s.sources[g]; held == nil {
			l.fail(top.lacks("node or port", g))
			return
		}
		held.Lock()
		if held.byLID == nil {
			held.byLID = make([]levels, lids)
		}
	}
	var prefix []byte // of the last row, up to its LID
	underHeading := false
	for l.next() {
		var address int
		var ok bool
		text := l.text
		switch {
		case len(prefix) > 0 && len(text) > len(prefix) && bytes.HasPrefix(text, prefix):
			address, text, ok = decimalField(skipGap(text[len(prefix):]))
		case !startsHex(text):
			if m := recordHeading().FindSubmatch(text); m != nil {
				hold(hexOf(m[1]))
				underHeading, prefix = true, nil
			} else if held != nil || !l.opens {
				l.fail(errNotAPath)
			}
			continue
		case underHeading && !namesSource(text):
			var wide uint64
			wide, text, ok = hexField(text[2:])
			if _, unreachable := cutWord(skipColon(text), "UNREACHABLE"); unreachable {
				continue
			}
			address = int(min(wide, 1<<16))
		default:
			source, rest, isGUID := hexField(text[2:])
			if !isGUID || len(rest) == 0 {
				l.fail(errNotAPath)
				return
			}
			hold(guid(source))
			underHeading, prefix = false, append(prefix[:0], text[:len(text)-len(rest)+1]...)
			address, text, ok = decimalField(skipGap(rest))
		}
		sl, text, hasSL := decimalField(skipColon(text))
		text = skipGap(text)
		switch {
		case l.fault != nil:
		case !ok || !hasSL || !underHeading && len(text) > 0 && text[0] != '#':
			l.fail(errNotAPath)
		case sl >= ServiceLevels:
			l.failf("there is no SL %d; they run from 0 to 15", sl)
		case address > maxUnicastLID:
			l.failf("LID %d is not a unicast address; those end at %d", address, maxUnicastLID)
		case address < lids: // the tables show whether LIDs that nobody owns are in use
			held.byLID[address] |= 1 << sl
		}
		if !underHeading && l.fault == nil {
			held.extend(l, prefix)
		}
	}
}

// extend takes the rows that follow for the same source, as far as they are plain: prefix, a LID, a space and an SL.
// Those are nearly all the rows of a large file. The others are left for parse.
func (r *levelRow) extend(l *lines, prefix []byte) {
	const longest = len("49151 15\n")
	for len(l.rest) >= len(prefix)+longest && string(l.rest[:len(prefix)]) == string(prefix) {
		text := (*[longest]byte)(l.rest[len(prefix):])
		address, i := 0, 0
		for ; i < 5 && text[i]-'0' < 10; i++ {
			address = address*10 + int(text[i]-'0')
		}
		sl := text[i+1] - '0'
		if i == 0 || text[i] != ' ' || sl > 9 || text[i+2] != '\n' || address >= len(r.byLID) {
			return
		}
		r.byLID[address] |= 1 << sl
		l.rest = l.rest[len(prefix)+i+3:]
		l.number++
	}
}

// of gives the SLs of the paths from p, by LID, or nil.
func (s *pathLevels) of(p *port, top *topology) []levels {
	own, node := s.sources[p.guid], s.sources[top.nodeOf(p)]
	switch {
	case own.byLID != nil && (s.byPort || node.byLID == nil):
		return own.byLID
	case s.byPort && node.isPort && node != own:
		return nil // the node's GUID is also that of another port
	}
	return node.byLID
}

// differs names a path to which other does not give the SL that s gives it, or is empty.
func (s *pathLevels) differs(other *pathLevels, top *topology) string {
	for _, p := range top.ports {
		p = p.addressed()
		theirs := other.of(p, top)
		for address, set := range s.of(p, top) {
			if theirs != nil && theirs[address] != 0 && set&^theirs[address] != 0 {
				return fmt.Sprintf("the path from %v to LID %d", p, address)
			}
		}
	}
	return ""
}
