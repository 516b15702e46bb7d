package infiniband

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
)

// entry is the ports by which a switch copies the packets of one group.
type entry struct {
	TreeRow
	row routing.Line
}

// groupTables is one dump of multicast tables, in a file or in one for each switch.
type groupTables struct {
	caveats
	files    []string
	groups   map[lid][]entry
	headings map[int]routing.Line // by router
}

// multicast reads the multicast tables and the groups' members, and doubts what cannot be whole.
func (r *reader) multicast(ctx context.Context) error {
	dumps, err := r.findGroups()
	if err := cmp.Or(err, r.members(ctx)); err != nil {
		return err
	}
	sets, err := r.readGroups(ctx, dumps)
	if err != nil {
		return err
	}
	// OpenSM dumps its tables before hosts have joined, so a dump with no groups does not count against one with some.
	for _, set := range sets {
		r.doubts, set.doubts = append(r.doubts, set.doubts...), nil
		r.sources = append(r.sources, set.files...)
		if len(set.groups) > 0 && !slices.ContainsFunc(r.groupSets, set.equal) {
			r.describeGroups(set)
			r.groupSets = append(r.groupSets, set)
		}
	}
	if len(r.groupSets) > 1 {
		first, other := filepath.Base(r.groupSets[0].files[0]), filepath.Base(r.groupSets[1].files[0])
		r.note("the dumps disagree: %s has other multicast trees than %s", other, first)
	}
	if r.Multicast == "" {
		r.doubtUndumpedGroups()
	}
	switch {
	case r.groupSets != nil:
	case len(dumps) > 0:
		r.assume("no multicast (the tables are empty)")
	case !r.conf.isTrue("disable_multicast"):
		r.notChecked = append(r.notChecked, "multicast")
	}
	return nil
}

// findGroups lists the dumps of multicast tables, those of the switches first.
func (r *reader) findGroups() ([]dump, error) {
	dumps, err := r.find(multicastRole, r.Multicast)
	switch info, statErr := r.Disk.Stat(r.Multicast); {
	case r.Multicast == "":
		dumps = r.everywhere(multicastRole)
	case err != nil && statErr == nil && !info.IsDir() && formOf(r.Disk, r.Multicast) == unknownForm:
		return []dump{{r.Multicast, multicastDump}}, nil // one with no groups is empty, and so has no form
	}
	slices.SortStableFunc(dumps, func(a, b dump) int { return int(b.form - a.form) })
	return dumps, err
}

// readGroups reads each dump. The output of ibroute -M for one switch is joined to that for the others.
func (s *Subnet) readGroups(ctx context.Context, dumps []dump) (sets []*groupTables, err error) {
	byGUID := s.routersByGUID()
	var grids []*groupTables
	for _, d := range dumps {
		t := &groupTables{groups: map[lid][]entry{}, headings: map[int]routing.Line{}}
		switch last := len(grids) - 1; {
		case d.form != multicastGrid:
			sets = append(sets, t)
		case last >= 0 && len(grids[last].headings) < len(s.routers):
			t = grids[last]
		default:
			sets, grids = append(sets, t), append(grids, t)
		}
		t.files = append(t.files, d.path)
		p := &groupParser{groupTables: t, subnet: s, byGUID: byGUID, file: d.path, at: -1, rows: map[lid]int{}}
		parse := p.parseMCFDBs
		if d.form == multicastGrid {
			parse = p.parseGrid
		}
		if err := readLines(ctx, s.disk, d.path, parse); err != nil {
			return nil, err
		}
	}
	for _, t := range grids {
		for v, r := range s.routers {
			if _, listed := t.headings[v]; !listed {
				t.doubt("%s may be cut off: it has no table for %s", filepath.Base(t.files[0]), r.name)
				break
			}
		}
	}
	return sets, nil
}

func (t *groupTables) equal(other *groupTables) bool {
	return maps.EqualFunc(t.groups, other.groups, func(a, b []entry) bool { return SameRows(rowsOf(a), rowsOf(b)) })
}

func rowsOf(entries []entry) []TreeRow {
	rows := slice.Map(entries, func(e entry) TreeRow { return e.TreeRow })
	slices.SortFunc(rows, func(a, b TreeRow) int { return int(a.Switch - b.Switch) })
	return rows
}

// describeGroups says what the dumps do not show of the groups of t.
func (s *Subnet) describeGroups(t *groupTables) {
	t.notChecked = append(t.notChecked, "whether each multicast group reaches all its members")
	for group := range t.groups {
		if s.joined[group] == nil {
			t.assume("multicast on SL 0 from any host of a switch that has the group")
			return
		}
	}
}

// groupParser adds one file to a dump of multicast tables.
type groupParser struct {
	*groupTables
	subnet *Subnet
	byGUID map[guid]int
	file   string
	at     int         // the router whose table this is, or -1
	rows   map[lid]int // of that table: their lines
}

func (p *groupParser) cutOff(sign string) {
	if p.doubts == nil {
		p.doubt("%s may be cut off: %s", filepath.Base(p.file), sign)
	}
}

// begin starts the table of a switch.
func (p *groupParser) begin(l *lines, id guid) {
	v, known := p.byGUID[id]
	if !known {
		l.fail(p.subnet.top.lacks("switch", id))
	}
	if first, listed := p.headings[v]; listed {
		const format = "switch %q has a table on line %d of %s already; keep one"
		l.failf(format, p.subnet.routers[v].name, first.Number, filepath.Base(first.File))
	}
	p.at, p.headings[v] = v, routing.Line{File: p.file, Number: l.number}
	clear(p.rows)
}

func (p *groupParser) addRow(l *lines, group lid, ports []uint8) {
	switch {
	case p.at < 0:
		l.fail(errNoHeading)
	case p.rows[group] > 0:
		const format = "group 0x%04X has a row on line %d already, so a heading is missing or a row is repeated"
		l.failf(format, group, p.rows[group])
	}
	p.rows[group] = l.number
	if len(ports) == 0 || l.fault != nil {
		return
	}
	r, out := &p.subnet.routers[p.at], ports[len(ports)-1]
	if count := r.device.portCount; count > 0 && out > count && r.device.port(out) == nil {
		l.failf("switch %q has %d ports, so no port %d (0x%03X); %s", r.name, count, out, out, sameSweep)
	}
	p.groups[group] = append(p.groups[group],
		entry{TreeRow{routing.Node(p.at), ports}, routing.Line{File: p.file, Number: l.number}})
}
