package infiniband

import (
	"context"
	"fmt"
	"math/bits"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/cdg/cdg/internal/parallel"
	"github.com/cdg/cdg/internal/suggest"
	"github.com/cdg/cdg/internal/words"
	"github.com/cdg/cdg/routing"
)

// toOwner stands for the port of whichever endpoint owns the address, so that a
// switch delivers to all its hosts at once.
const toOwner = 0

// routed builds the design with the fabric's own routing.
func (r *reader) routed(ctx context.Context) (*routing.Design, *Facts, error) {
	used := r.assignLevels()
	if r.groups != nil {
		used |= 1 << multicastSL
	}
	lanes := r.assignLanes(used)
	if err := parallel.For(ctx, len(r.routers), func(_, v int) error {
		r.compile(&r.routers[v], used)
		return nil
	}); err != nil {
		return nil, nil, err
	}
	d, facts, err := r.design(lanes)
	if err != nil {
		return nil, nil, err
	}
	f := &r.fabric
	if d.Routing = (routing.Routing{Name: "table", Route: f.route, Origin: f.origin}); f.starts != nil {
		d.Routing.Start = f.start
	}
	if r.groups != nil {
		if err := r.spread(ctx, d.Network); err != nil {
			return nil, nil, err
		}
		r.annotate(d)
		if f.copies.steps != nil {
			d.Routing = f.copies.over(d.Routing)
		}
	}
	if f.wiring = (routing.Wiring{}); f.sls != nil {
		// The SLs as they were read outweigh all else, and would set the pace of the collector for the analysis.
		f.sls = nil
		runtime.GC()
	}
	return d, facts, nil
}

func (set levels) list() (sls []int) {
	for ; set != 0; set &= set - 1 {
		sls = append(sls, bits.TrailingZeros16(uint16(set)))
	}
	return sls
}

// discarded is the SLs that a row maps to the management lane.
func (r laneRow) discarded() (set levels) {
	for sl := range ServiceLevels {
		if r.lane(sl) == ManagementVL {
			set |= 1 << sl
		}
	}
	return set
}

// assignLevels gives each path its SLs, and returns all that are in use.
func (r *reader) assignLevels() (used levels) {
	discards := func(p *port) levels {
		if r.maps == nil {
			return 0
		}
		return r.maps.hosts[p].discarded()
	}
	if r.sls == nil && !slices.ContainsFunc(r.hosts, func(p *port) bool { return discards(p)&1 != 0 }) {
		return 1
	}
	var example string
	missing, several := 0, 0
	row := make([]levels, len(r.facts.LIDs))
	for e, p := range r.hosts {
		byLID, lost := []levels(nil), discards(p)
		clear(row)
		if r.sls != nil {
			byLID = r.sls.of(p, r.top)
		}
		for a, address := range r.facts.LIDs {
			if byLID != nil {
				row[a] = byLID[address]
			}
			switch {
			case int(r.owner[a]) == e:
				row[a] = max(row[a], 1)
				continue
			case row[a]&(row[a]-1) != 0:
				several++
			case row[a] == 0 && r.sls != nil && r.arrives(e, lid(address)): // a broken path has no record
				if missing++; example == "" {
					example = fmt.Sprintf("%s to LID %d", r.wiring.Hosts[e].Name, address)
				}
			}
			row[a] = max(row[a], 1) &^ lost
			used |= row[a]
		}
		// The hosts of a switch often have the same SLs, and can share them.
		if e > 0 && slices.Equal(row, r.starts[e-1]) {
			r.starts = append(r.starts, r.starts[e-1])
		} else {
			r.starts = append(r.starts, slices.Clone(row))
		}
	}
	if r.sls == nil {
		return used
	}
	file := filepath.Base(r.sls.file)
	if missing > 0 {
		r.doubts = append(r.doubts, fmt.Sprintf("%s may be cut off: it has no SL for %s, such as %s, so SL 0 was assumed", file, words.Count(missing, "path"), example))
	}
	if several > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%s gives several SLs to %s, and each was allowed; for hosts with two ports, key the file by port GUID", file, words.Count(several, "path")))
	}
	if r.sls.guessed {
		r.assumes = append(r.assumes, "a port's GUID is its node's plus its number")
	}
	return used
}

// arrives follows the tables from an endpoint to a LID.
func (f *fabric) arrives(source int, address lid) bool {
	r := &f.routers[f.wiring.Hosts[source].At]
	for range f.routers {
		if r.table == nil {
			break
		}
		next := r.exit(r.table.port(address))
		if next.link == routing.NoLink {
			return next.host != routing.NoEndpoint && f.hosts[next.host] == f.owners[address]
		}
		r = &f.routers[f.wiring.Wires[next.link].To]
	}
	return false
}

// ways lists the ports by which the checked traffic can enter or leave r.
func (r *router) ways() (ports []uint8) {
	for port, e := range r.exits {
		if e.link != routing.NoLink || e.host != routing.NoEndpoint {
			ports = append(ports, uint8(port))
		}
	}
	return ports
}

// assignLanes gives each switch its map, says what was assumed, and returns the number of lanes that a link needs.
func (r *reader) assignLanes(used levels) (lanes int) {
	sls := used.list()
	for _, sl := range sls {
		if r.maps == nil && sl != ManagementVL {
			lanes = sl + 1
		}
	}
	var incomplete []string
	for v := 0; r.maps != nil && v < len(r.routers); v++ {
		s := &r.routers[v]
		s.lanes = r.maps.switches[s.device]
		most, whole := s.studyLanes(sls)
		if lanes = max(lanes, most); !whole {
			incomplete = append(incomplete, s.name)
		}
	}
	for e, p := range r.hosts {
		// A file that maps some hosts maps them all.
		if r.maps == nil || len(r.maps.hosts) == 0 || p.device.isSwitch || p.down {
			continue
		}
		if _, mapped := r.maps.hosts[p]; !mapped {
			incomplete = append(incomplete, r.wiring.Hosts[e].Name)
		}
	}
	if incomplete != nil {
		r.doubts = append(r.doubts, fmt.Sprintf("%s may be cut off: it lacks rows for %s, so each SL was put on its own VL there", filepath.Base(r.maps.file), suggest.List(incomplete, 5)))
	}
	note := "paths use SL " + words.Join(words.Each(sls, strconv.Itoa), "and")
	switch {
	case r.sls == nil && r.maps == nil:
		note, r.assumes = "no path SLs or SL-to-VL maps were given, so one lane is assumed", append(r.assumes, "one virtual lane")
	case r.sls == nil:
		note, r.assumes = "no path SLs were given, so SL 0 is assumed", append(r.assumes, "every path on SL 0")
	case r.maps == nil:
		note, r.assumes = note+"; no SL-to-VL maps were given, so each SL is assumed to have its own VL", append(r.assumes, "each SL on the VL of its number")
	}
	r.notes = slices.Insert(r.notes, 1, note)
	return max(lanes, 1)
}

// studyLanes finds what the lane at r depends on, how many lanes its links need, and whether its map is whole.
func (r *router) studyLanes(sls []int) (lanes int, whole bool) {
	ways, whole := r.ways(), true
	if len(ways) > 0 {
		r.usualIn = ways[max(0, slices.IndexFunc(ways, func(in uint8) bool { return r.exits[in].host != routing.NoEndpoint }))]
	}
	for _, out := range ways {
		if out == 0 {
			continue
		}
		usual := r.lanes.row(r.usualIn, out)
		for _, in := range ways {
			row, isHost := r.lanes.row(in, out), r.exits[in].link == routing.NoLink
			whole = whole && (in == out || r.lanes != nil && r.lanes.given[int(in)*r.lanes.side+int(out)])
			for _, sl := range sls {
				lane := row.lane(sl)
				r.byInput = r.byInput || lane != usual.lane(sl)
				r.bySource = r.bySource || isHost && lane != usual.lane(sl)
				if lane != ManagementVL && r.exits[out].link != routing.NoLink {
					lanes = max(lanes, lane+1)
				}
			}
		}
	}
	return lanes, whole
}

// compile restates the table of r by address.
func (f *fabric) compile(r *router, used levels) {
	r.ports = slices.Repeat([]uint8{NoPort}, len(f.facts.LIDs))
	if r.table == nil {
		return
	}
	// A port that discards an SL must be told apart from the others.
	discards, ways := make([]bool, len(r.exits)), r.ways()
	for _, out := range ways {
		discards[out] = out != 0 && r.exits[out].host != routing.NoEndpoint && (r.lanes != nil || used>>ManagementVL != 0) &&
			slices.ContainsFunc(ways, func(in uint8) bool { return r.lanes.row(in, out).discarded()&used != 0 })
	}
	for a, address := range f.facts.LIDs {
		switch out := r.table.port(lid(address)); {
		case r.exit(out).host == f.owner[a] && !discards[out]:
			r.ports[a] = toOwner
		case out != 0:
			r.ports[a] = out
		}
	}
}

func (f *fabric) start(p *routing.Packet) {
	for set := routing.Lookup(p, f.starts[p.Source()]); set != 0; set &= set - 1 {
		p.Begin(bits.TrailingZeros16(uint16(set)))
	}
}

func (f *fabric) route(p *routing.Packet) {
	r := &f.routers[p.At()]
	out := routing.Lookup(p, r.ports)
	if out == toOwner {
		p.Deliver()
		return
	}
	switch next, lane := r.exit(out), r.lanes.row(f.inPort(r, p), out).lane(p.State()); {
	case lane == ManagementVL:
	case next.host != routing.NoEndpoint:
		p.DeliverTo(next.host)
	default:
		p.Go(next.link, lane)
	}
}

// inPort is the port that the packet came in by, or one with the same lanes.
func (f *fabric) inPort(r *router, p *routing.Packet) uint8 {
	if r.byInput {
		if in, _ := p.In(); in != routing.NoLink {
			return f.facts.Cables[in].In
		}
		if r.bySource {
			return f.facts.Hosts[p.Source()].SwitchPort
		}
	}
	return r.usualIn
}

func (f *fabric) origin(at routing.Position) []routing.Line {
	if t := f.routers[at.At].table; t != nil {
		return []routing.Line{{File: t.file, Number: t.lineOf(lid(f.facts.LIDs[at.Dest]))}}
	}
	return nil
}
