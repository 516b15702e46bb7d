package infiniband

import (
	"context"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
)

// designer builds the design of one reading. Its placement and caveats are its own, and hide those of the subnet.
type designer struct {
	*Subnet
	placement
	caveats
	reading Reading
	open    Open
	facts   Facts
	maps    *laneMaps // nil for those that OpenSM would load

	undumped   []bool // by address: its routes are in no dump; nil if all are dumped
	dumpedMaps bool
	discards   []levels  // by endpoint: the SLs that it cannot send
	starts     levelRows // nil for SL 0
	copies     copies
}

// Design builds the design of a reading. It is safe for concurrent use.
func (s *Subnet) Design(ctx context.Context, reading Reading) (*routing.Design, *Facts, error) {
	f := &designer{Subnet: s, placement: s.forPaths(reading.Paths), reading: reading, open: s.Open()}
	if reading.loaded(f.open.Maps) == 0 {
		f.maps = s.maps
	}
	if len(f.hosts) < 2 {
		return nil, nil, files.Errorf(s.top.file, 0,
			"the fabric has fewer than two host ports with a LID, so there is no traffic to check")
	}
	f.facts = Facts{
		Cables: f.cables, Hosts: f.hostFacts, LIDs: f.lids, Owners: s.ownerOf, HasSLs: s.sls != nil,
		IdleCables: s.idleCables, Planned: s.top.planned, conf: s.conf,
	}
	d := &routing.Design{
		Name: s.name, Sources: slices.Clip(s.sources),
		Flow: routing.FlowControl{Switching: routing.CutThrough, Wait: routing.WaitAny, Unfair: s.conf.unfair()},
	}
	read, lanes := slices.Clip(s.read), 1
	var set *tableSet
	if s.tableSets != nil {
		set = s.tableSets[reading.loaded(f.open.Tables)]
		if lanes = f.prepare(set); !s.tableless {
			read = slices.Insert(read, 1, s.from(tablesRole, set.files))
		}
		d.Routing = routing.Routing{Name: "table", Route: f.route, Origin: f.origin}
	}
	var err error
	if d.Network, err = f.network(lanes); err != nil {
		return nil, nil, files.At(s.top.file, 0, err)
	}
	if f.starts != nil {
		d.Routing.Start = f.start(d.Network)
	}
	d.Traffic = f.traffic(d.Network)
	f.add(s.caveats)
	if set != nil {
		if err := f.adapt(ctx, d.Network, set); err != nil {
			return nil, nil, err
		}
	}
	if f.facts.Adaptive.Extra != nil {
		d.Routing.Name, d.Routing.Route = "adaptive", f.routeAdaptively
	}
	if f.facts.Adaptive.Possible() || set == nil {
		d.Flow.Wait = routing.WaitPort // a switch commits a packet to one port
	}
	if s.groupSets != nil {
		groups := s.groupSets[reading.loaded(f.open.Multicast)]
		read = append(read, s.from(multicastRole, groups.files))
		if err := f.spread(ctx, d.Network, groups); err != nil {
			return nil, nil, err
		}
		if f.copies.steps != nil {
			d.Routing = f.copies.over(d.Routing)
		}
	}
	d.Notes = slices.Concat([]string{"read " + strings.Join(read, ", ")}, f.notes)
	d.Assumes, d.NotChecked, d.Doubts, d.Gaps = f.assumes, f.notChecked, f.doubts, f.gaps
	return d, &f.facts, nil
}

// prepare gives the switches their tables and maps, and the paths their SLs. It returns the lanes that a link needs.
func (f *designer) prepare(set *tableSet) (lanes int) {
	f.findUndumped(set)
	if !f.tableless {
		f.notes = append(f.notes, f.coverage(set))
	}
	f.add(set.caveats)
	f.takeTables(set)
	f.giveMaps()
	used := f.assignLevels()
	for _, groups := range f.groupSets {
		for group := range groups.groups {
			used |= f.levelsOf(group)
		}
	}
	lanes = f.countLanes(used)
	f.describeLanes(used)
	for v := range f.routers {
		if f.routers[v].discards {
			f.separateDiscards(&f.routers[v], used)
		}
	}
	return lanes
}

func (f *designer) network(lanes int) (*routing.Network, error) {
	for _, r := range f.routers {
		d := r.device
		facts := Switch{
			GUID: uint64(d.guid), LID: uint16(d.ports[0].lid), Description: d.description,
			Ports: max(d.portCount, uint8(len(d.ports)-1)), lanes: r.lanes,
		}
		if r.table != nil {
			facts.Table = r.table.ports
		}
		f.facts.Switches = append(f.facts.Switches, facts)
	}
	w := f.wiring
	w.Name = f.name
	if lanes > 1 {
		w.Wires = slices.Clone(w.Wires)
		for i := range w.Wires {
			w.Wires[i].VCs = lanes
		}
	}
	return routing.NewNetwork(w)
}

// sends reports whether the traffic has a path from e to the address a.
func (f *designer) sends(e routing.Endpoint, a int) bool {
	owner := f.owner[a]
	if owner == e || f.undumped != nil && f.undumped[a] {
		return false
	}
	return f.reading.Paths == AllPaths || f.isHost(e) || f.isHost(owner)
}

// traffic is the paths that pass sends.
func (f *designer) traffic(n *routing.Network) routing.Traffic {
	managed := f.reading.Paths == ManagementPaths
	if !managed && f.undumped == nil {
		return routing.Traffic{}
	}
	dumped := func(a routing.Address) bool { return f.undumped == nil || !f.undumped[a] }
	ofHost := func(a routing.Address) bool { return dumped(a) && f.isHost(f.owner[a]) }
	everyone := n.Destinations(slice.Where(len(f.owner), dumped)...)
	hosts := n.Destinations(slice.Where(len(f.owner), ofHost)...)
	calc, sets := n.Space().Calc(), make([]routing.Destinations, len(f.hosts))
	for e := range routing.Endpoint(len(sets)) {
		sets[e] = hosts
		if f.isHost(e) || !managed {
			sets[e] = calc.Minus(everyone, n.OwnedBy(e))
		}
	}
	name := "the LIDs that were dumped"
	if managed {
		name = "hosts with hosts and with switches"
	}
	return routing.Traffic{Name: name, To: func(e routing.Endpoint) routing.Destinations { return sets[e] }}
}
