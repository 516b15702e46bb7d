package infiniband

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

const (
	firstMLID = maxUnicastLID + 1
	lastMLID  = 0xFFFE
)

//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	groupHeading = pattern(`^Switch~+0x([0-9a-f]{1,16})~*$`)
	groupTitles  = pattern(`^M?LID[\s;,:]+Out~+Port`)
	groupGrid    = pattern(`^Multicast~+mlids`)

	errNotAGroup = errors.New("the line is cut off, or is neither a switch's heading nor a row with a multicast LID and its ports, such as 0xC000 : 0x001 0x00A")
)

// entry is the ports by which a switch copies the packets of one group.
type entry struct {
	router, line int32
	ports        []uint8 // ascending
}

// groupTables is a file of multicast tables.
type groupTables struct {
	file   string
	groups map[lid][]entry
	cut    string // a sign that the file stops early, if there is one
	grid   bool   // it is in the form of ibroute -M, which is not read
}

// readGroups reads opensm.mcfdbs, or the .mcfdbs of ibdiagnet.
func (f *fabric) readGroups(ctx context.Context, path string) (*groupTables, error) {
	t := &groupTables{file: path, groups: map[lid][]entry{}}
	return t, readLines(ctx, path, func(l *lines) error { return f.parseGroups(t, l) })
}

func (f *fabric) parseGroups(t *groupTables, l *lines) error {
	byGUID := f.routersByGUID()
	headings, rows := map[int]int{}, map[lid]int{} // their lines
	at, bare, foreign := -1, false, false
	for l.next() {
		if l.unended {
			t.cut = "its last line has no line end"
		}
		if startsHex(l.text) {
			group, ports, err := parseGroupRow(l.text)
			switch {
			case err != nil:
				return err
			case at < 0:
				return errors.New("this row is under no switch's heading, so a part of the file is missing; dump the fabric again")
			case rows[group] > 0:
				return fmt.Errorf("group 0x%04X has a row on line %d already, so a heading is missing or a row is repeated", group, rows[group])
			}
			if rows[group] = l.number; len(ports) == 0 {
				continue
			}
			r, out := &f.routers[at], ports[len(ports)-1]
			if count := r.device.portCount; count > 0 && out > count && r.device.port(out) == nil {
				return fmt.Errorf("switch %q has %d ports, so no port %d (0x%03X); %s", r.name, count, out, out, sameSweep)
			}
			t.groups[group] = append(t.groups[group], entry{int32(at), int32(l.number), ports})
			continue
		}
		switch heading := groupHeading().FindSubmatch(l.text); {
		case heading != nil:
			v, known := byGUID[hexOf(heading[1])]
			if !known {
				return fmt.Errorf("%s has no switch %v; %s", filepath.Base(f.top.file), hexOf(heading[1]), sameSweep)
			} else if headings[v] > 0 {
				return fmt.Errorf("switch %q has a table on line %d already; keep one dump in the file", f.routers[v].name, headings[v])
			}
			at, bare, headings[v] = v, bare || at >= 0 && len(rows) == 0, l.number
			clear(rows)
		case groupGrid().Match(l.text):
			t.grid = true
			return l.skipRest()
		case at < 0:
			foreign = true // a title, if tables follow
		case !groupTitles().Match(l.text):
			return errNotAGroup
		}
	}
	switch {
	case at < 0 && foreign:
		return errors.New(`the file has no table, which would start "Switch 0x..."; with no groups it should be empty`)
	case at >= 0 && (bare || len(rows) == 0) && len(headings) < len(f.routers):
		// OpenSM lists the switches that have rows, and ibdiagnet all of them.
		t.cut = "it lists a switch with no rows, yet not every switch"
	}
	return nil
}

// parseGroupRow reads a multicast LID and its ports.
func parseGroupRow(text []byte) (group lid, ports []uint8, err error) {
	address, text, ok := hexField(text[2:])
	if !ok {
		return 0, nil, errNotAGroup
	} else if address < firstMLID || address > lastMLID {
		return 0, nil, fmt.Errorf("LID 0x%X is not a multicast address; those run from 0xC000 to 0xFFFE", address)
	}
	for text = skipColon(text); len(text) > 0 && text[0] != '#'; text = skipGap(text) {
		if !startsHex(text) {
			return 0, nil, errNotAGroup
		}
		var port uint64
		if port, text, ok = hexField(text[2:]); !ok {
			return 0, nil, errNotAGroup
		} else if port >= NoPort {
			return 0, nil, fmt.Errorf("there is no port %d; ports run from 0 to 254", port)
		}
		ports = append(ports, uint8(port))
	}
	slices.Sort(ports)
	return lid(address), slices.Compact(ports), nil
}
