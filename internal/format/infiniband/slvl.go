package infiniband

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cdg/cdg/internal/files"
)

// laneMaps is a file of SL-to-VL maps.
type laneMaps struct {
	file     string
	switches map[*device]*laneMap
	hosts    map[*port]laneRow
	folded   bool // the file has lanes beyond max_op_vls
}

//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	laneHeading  = pattern(`^(?:Switch|Channel~Adapter|Router)~+0x([0-9a-f]{1,16})~+base~+LID~+\d`)
	errNotALanes = errors.New("the line is cut off, or is not an SL-to-VL row: " +
		"a GUID, two ports and eight bytes such as 0x01, or two ports, a colon and 16 VLs")
)

// readLanes reads SL-to-VL maps, in ibdmchk's form or as opensm-sl2vl.dump.
func readLanes(ctx context.Context, disk *files.Disk, path string, top *topology) (*laneMaps, error) {
	m := &laneMaps{file: path, switches: map[*device]*laneMap{}, hosts: map[*port]laneRow{}}
	if err := readLines(ctx, disk, path, func(l *lines) { m.parse(l, top) }); err != nil {
		return nil, err
	}
	if len(m.switches) == 0 {
		return nil, files.Errorf(path, 0,
			"the file maps no switch's SLs to VLs; write it again, or leave it out for the maps that OpenSM would load")
	}
	return m, nil
}

func (m *laneMaps) parse(l *lines, top *topology) {
	ports := map[guid]*port{}
	for _, p := range top.ports {
		ports[top.nodeOf(p)] = p.addressed()
	}
	for _, p := range top.ports {
		ports[p.addressed().guid] = p.addressed()
	}
	var owner *port
	find := func(id guid) {
		if owner = ports[id]; owner == nil {
			l.fail(top.lacks("node or port", id))
		}
	}
	for l.next() {
		if startsHex(l.text) {
			id, text, ok := hexField(l.text[2:])
			if !ok {
				l.fail(errNotALanes)
			}
			find(guid(id))
			m.add(l, owner, text, true)
		} else if l.text[0]-'0' < 10 && owner != nil {
			find(owner.guid)
			m.add(l, owner, l.text, false)
		} else if heading := laneHeading().FindSubmatch(l.text); heading != nil {
			find(hexOf(heading[1]))
		} else if _, _, _, isRow := parseLanes(l.text, false); isRow || owner != nil { // and so no title
			l.fail(errNotALanes)
		}
	}
}

// parseLanes reads two ports and their VLs, which are packed two to a byte or are decimal.
func parseLanes(text []byte, packed bool) (in, out int, row laneRow, ok bool) {
	in, text, hasIn := decimalField(skipGap(text))
	out, text, hasOut := decimalField(skipGap(text))
	ok = hasIn && hasOut
	for sl := 0; sl < ServiceLevels && ok; sl++ {
		text = skipColon(text)
		if !packed {
			var lane int
			lane, text, ok = decimalField(text)
			row, ok = row<<4|laneRow(lane&15), ok && lane <= ManagementVL
		} else {
			pair, rest, isHex := prefixedHex(text)
			row, ok = row<<8|laneRow(pair), isHex && len(text)-len(rest) == len("0x01")
			text = rest
			sl++
		}
	}
	text = skipGap(text)
	return in, out, row, ok && (len(text) == 0 || text[0] == '#')
}

func (m *laneMaps) add(l *lines, owner *port, text []byte, packed bool) {
	in, out, row, ok := parseLanes(text, packed)
	if !ok || l.fault != nil {
		l.fail(errNotALanes)
		return
	}
	d := owner.device
	if !d.isSwitch {
		m.hosts[owner] = row
		return
	}
	table := m.switches[d]
	if table == nil {
		side := len(d.ports)
		rows := slices.Repeat([]laneRow{defaultLanes}, side*side)
		table = &laneMap{side: side, rows: rows, given: make([]bool, len(rows)), other: defaultLanes}
		m.switches[d] = table
	}
	if max(in, out) >= table.side {
		return // a port with no cable
	}
	i := in*table.side + out
	if table.given[i] && table.rows[i] != row {
		l.failf("switch %q has another row from port %d to port %d above; keep one dump in the file",
			d.description, in, out)
	}
	table.rows[i], table.given[i] = row, true
}

// foldMaps puts the dumped maps on the lanes that max_op_vls leaves.
func (r *reader) foldMaps() {
	limit := r.conf.mostVLs()
	if limit == 0 {
		return
	}
	for _, m := range r.maps.switches {
		m.other = m.other.folded(limit)
		for i, row := range m.rows {
			m.rows[i] = row.folded(limit)
			r.maps.folded = r.maps.folded || m.given[i] && m.rows[i] != row
		}
	}
}

// compareMaps finds out whether opensm.conf gives the SLs in use other lanes than the dumped maps do.
func (r *reader) compareMaps() {
	if r.maps == nil || !r.conf.isTrue("qos") || r.conf.engine(setsMaps) != "" {
		return
	}
	used := r.usedLevels()
	if r.sls == nil && r.conf.engine(setsSLs) != "" {
		used = ^levels(0)
	}
	var mask laneRow
	for _, sl := range used.list() {
		mask |= 15 << (60 - 4*sl)
	}
	// OpenSM folds its map onto the lanes of each port.
	var loadable []laneRow
	for _, vls := range []int{ManagementVL, 8, 4, 2, 1} {
		loadable = append(loadable, r.conf.lanes("swe").folded(min(vls, cmp.Or(r.conf.mostVLs(), vls)))&mask)
	}
	for d, m := range r.maps.switches {
		for i, row := range m.rows {
			out := d.ports[i%m.side]
			if m.given[i] && out != nil && out.peer != nil && !slices.Contains(loadable, row&mask) {
				r.mapsDisputed = true
			}
		}
	}
	dropped := r.conf.lanes("ca").discarded()
	for _, row := range r.maps.hosts {
		r.mapsDisputed = r.mapsDisputed || (row.discarded()^dropped)&used != 0
	}
	if r.mapsDisputed {
		conf, dumped := filepath.Base(r.confFile), filepath.Base(r.maps.file)
		r.note("the dumps disagree: %s has other SL-to-VL maps than %s", conf, dumped)
	}
}

// differs names a row that m and other both have, and not alike, or is empty.
func (m *laneMaps) differs(other *laneMaps, top *topology) string {
	for _, p := range top.ports {
		ours, theirs := m.switches[p.device], other.switches[p.device]
		for in := 0; ours != nil && theirs != nil && in < ours.side; in++ {
			if i := in*ours.side + int(p.number); ours.given[i] && theirs.given[i] && ours.rows[i] != theirs.rows[i] {
				return fmt.Sprintf("the lanes from port %d to %v", in, p)
			}
		}
	}
	return ""
}
