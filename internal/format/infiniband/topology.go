package infiniband

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/routing"
)

type (
	guid uint64
	lid  uint16
)

func (g guid) String() string { return fmt.Sprintf("0x%016x", uint64(g)) }

const (
	maxUnicastLID = 0xBFFF
	// MaxLMC is the highest LMC: a port owns 2^LMC LIDs.
	MaxLMC = 7
)

// device is a switch or, like a host adapter or a router, a node that only sends and receives.
type device struct {
	guid        guid
	description string
	isSwitch    bool
	portCount   uint8   // 0 if the file does not say
	ports       []*port // by number; nil without a cable. Port 0 stands for a switch itself
	// The design's name for it and, of a switch, its number. Placing the topology sets them.
	name string
	node routing.Node
}

func (d *device) port(number uint8) *port {
	if int(number) >= len(d.ports) {
		return nil
	}
	return d.ports[number]
}

// port is one end of a cable, or port 0 of a switch, which has the switch's LID.
type port struct {
	device *device
	guid   guid
	number uint8
	lid    lid // 0 for a host that the subnet manager has not brought up
	lmc    int
	peer   *port
	down   bool
	listed bool // as the near end of a line
	line   int  // where it was first seen
}

func (p *port) String() string {
	return fmt.Sprintf("port %d of %q", p.number, cmp.Or(p.device.description, p.device.guid.String()))
}

// end is what a line says of one end of a cable.
type end struct {
	node, guid  guid
	description []byte
	isSwitch    bool
	canAdapt    bool
	portCount   int
	number, lid int
}

// topology is the devices and cables of a fabric, from whichever file.
type topology struct {
	file    string
	devices map[guid]*device
	ports   []*port // with cables, in order of first sight
	// hasLMC and portsOnly tell the forms of ibnetdiscover apart: the full one gives
	// each port's LMC, and -p gives no node GUIDs, so each host port is a device.
	hasLMC, portsOnly bool
	hasStates         bool // it says which links are active
	canAdapt          bool // some switch can route adaptively
	planned           bool // no port had a LID, so each was given one
}

// readTopology reads a topology with the parser of its form.
func readTopology(ctx context.Context, disk *files.Disk, d dump) (*topology, error) {
	t := &topology{file: d.path, devices: map[guid]*device{}}
	parse := map[form]func(*lines){
		subnetList: t.parseSubnetList, discovery: t.parseDiscovery, linkList: t.parseLinkInfo, database: t.parseDatabase,
	}[d.form]
	if err := readLines(ctx, disk, d.path, parse); err != nil {
		return nil, err
	}
	return t, t.complete()
}

// lacks is the fault of a dump that names what t does not have.
func (t *topology) lacks(what string, id guid) error {
	return fmt.Errorf("%s has no %s %v; %s", filepath.Base(t.file), what, id, sameSweep)
}

// exactness ranks the forms by how much they say.
func (t *topology) exactness() int {
	switch {
	case t.planned:
		return 0
	case t.hasLMC && t.hasStates:
		return 5
	case t.hasLMC:
		return 4
	case t.portsOnly && t.hasStates:
		return 2
	case t.portsOnly:
		return 1
	}
	return 3
}

const notUnicast = "%q has LID %d, which is not a unicast address; " +
	"dump the fabric once the subnet manager has brought it up"

// port finds or adds a port, and checks it against what earlier lines said.
func (t *topology) port(l *lines, e end) *port {
	d := t.devices[e.node]
	if d == nil {
		d = &device{guid: e.node, description: string(e.description), isSwitch: e.isSwitch}
		t.devices[d.guid] = d
	}
	switch {
	case d.isSwitch != e.isSwitch:
		l.failf("node %v is listed as a switch and as a host; two devices share a GUID", d.guid)
	case e.number == 0 || e.number >= NoPort || e.portCount > NoPort:
		l.failf("port %d of %q cannot have a cable; ports run from 1 to 254", e.number, d.description)
	case e.lid > maxUnicastLID:
		l.failf(notUnicast, d.description, e.lid)
	}
	if l.fault != nil {
		return nil
	}
	d.portCount = max(d.portCount, uint8(e.portCount))
	if d.ports == nil {
		d.ports = make([]*port, 0, max(e.portCount, e.number)+1)
	}
	for len(d.ports) <= e.number {
		d.ports = append(d.ports, nil)
	}
	p := d.ports[e.number]
	if p == nil {
		p = &port{device: d, guid: cmp.Or(e.guid, e.node), number: uint8(e.number), lid: lid(e.lid), line: l.number}
		d.ports[e.number], t.ports = p, append(t.ports, p)
	}
	addressed := p
	if d.isSwitch {
		if d.ports[0] == nil {
			d.ports[0] = &port{device: d, guid: p.guid, lid: p.lid, line: l.number}
		}
		addressed = d.ports[0]
	}
	if addressed.lid != lid(e.lid) {
		l.failf("%v has LID %d here and LID %d on line %d; dump the fabric again",
			p, e.lid, addressed.lid, addressed.line)
	}
	return p
}

// cable records a line that lists a cable from its near end, and gives that end, or nil.
func (t *topology) cable(l *lines, nearEnd, farEnd end, down bool) *port {
	near, far := t.port(l, nearEnd), t.port(l, farEnd)
	if l.fault != nil {
		return nil
	}
	for _, ends := range [][2]*port{{near, far}, {far, near}} {
		p, peer := ends[0], ends[1]
		if p.peer != nil && p.peer != peer {
			l.failf("%v is cabled to %v here and to %v on line %d; dump the fabric again",
				p, peer, p.peer, p.line)
		}
		p.peer, p.down = peer, p.down || down
	}
	if !near.device.isSwitch && !far.device.isSwitch {
		l.failf("%v is cabled straight to another host; only hosts on switches can be checked", near)
	}
	near.listed = true
	return near
}

// complete checks that each cable is listed from both ends, which a cut-off file fails.
func (t *topology) complete() error {
	if len(t.ports) == 0 {
		return files.Errorf(t.file, 0, "the file lists no cables; dump the fabric again")
	}
	for _, p := range t.ports {
		if !p.listed {
			return files.Errorf(t.file, p.line, "this cable is not listed from its other end, "+
				"%v, so the file is cut off or edited; dump the fabric again", p)
		}
	}
	if t.planned = !slices.ContainsFunc(t.ports, func(p *port) bool { return p.lid != 0 }); t.planned {
		return t.assignLIDs()
	}
	for _, p := range t.ports {
		if p.device.isSwitch && p.lid == 0 {
			return files.Errorf(t.file, p.line, notUnicast, p.device.description, 0)
		}
	}
	return nil
}

// assignLIDs numbers the ports of a planned topology. No report shows those numbers.
func (t *topology) assignLIDs() error {
	var last lid
	for _, p := range t.ports {
		if own := p.addressed(); own.lid == 0 {
			last++
			own.lid, own.lmc = last, 0
		}
		if last > maxUnicastLID {
			return files.Errorf(t.file, p.line, "a subnet has LIDs for %d switches and host ports, and this is one more",
				maxUnicastLID)
		}
	}
	return nil
}

// addressed gives the port that holds the LID for p: p itself, or port 0 of its switch.
func (p *port) addressed() *port {
	if p.device.isSwitch {
		return p.device.ports[0]
	}
	return p
}

// owners gives the port that has each LID, up to the highest. lmc, if not nil, is that of every host.
func (t *topology) owners(lmc *int, tables []tableFile) ([]*port, error) {
	if lmc != nil && *lmc > 0 && !t.hasLMC {
		t.widenSwitches(*lmc, tables)
	}
	var owners []*port
	highest := 0
	for _, p := range t.ports {
		if !p.device.isSwitch && lmc != nil && !t.hasLMC {
			p.lmc = *lmc
		}
		p = p.addressed()
		first, count := int(p.lid), 1<<p.lmc
		highest = max(highest, p.lmc)
		if first == 0 {
			continue
		}
		if first%count != 0 {
			return nil, files.Errorf(t.file, p.line,
				"%v has LID %d, which cannot start a block of %d; the LMC is not %d", p, first, count, p.lmc)
		}
		for len(owners) < first+count {
			owners = append(owners, nil)
		}
		for a := first; a < first+count; a++ {
			if other := owners[a]; other != nil && other != p {
				mend := "dump the fabric again"
				if p.lmc+other.lmc > 0 {
					mend = fmt.Sprintf("the LMC is not %d", max(p.lmc, other.lmc))
				}
				return nil, files.Errorf(t.file, p.line, "%v has LID %d, which %v has on line %d; %s",
					p, a, other, other.line, mend)
			}
			owners[a] = p
		}
	}
	if lmc != nil && *lmc != highest {
		return nil, files.Errorf(t.file, 0, "lmc is set to %d, and this file gives %d; leave the setting out",
			*lmc, highest)
	}
	return owners, nil
}

// widenSwitches gives the LMC to each switch that takes the last LID of such a block for itself.
// OpenSM does that under lmc_esp0, but only where port 0 is enhanced, which opensm-subnet.lst does not say.
func (t *topology) widenSwitches(lmc int, tables []tableFile) {
	for _, table := range slices.Concat(tables...) {
		d := t.devices[table.guid]
		if d == nil || !d.isSwitch {
			continue
		}
		if own := d.ports[0]; own.lid%(1<<lmc) == 0 && table.port(own.lid+1<<lmc-1) == 0 {
			own.lmc = lmc
		}
	}
}

// downCables lists one end of each cable that carries no data.
func (t *topology) downCables() (ends []*port) {
	listed := map[*port]bool{}
	for _, p := range t.ports {
		if p.down && !listed[p.peer] {
			ends, listed[p] = append(ends, p), true
		}
	}
	return ends
}

// plug is an end of a cable, as every form of topology knows it.
type plug struct {
	guid   guid
	number uint8
	lid    lid
}

func (p *port) plugs() (ends [2]plug) {
	for i, end := range [...]*port{p, p.peer} {
		ends[i] = plug{end.guid, end.number, end.lid}
		if end.device.isSwitch {
			ends[i].guid = end.device.guid
		}
	}
	return ends
}

// differs names a cable that t and other do not have alike, or is empty.
func (t *topology) differs(other *topology) string {
	for _, pair := range [][2]*topology{{t, other}, {other, t}} {
		cables := map[[2]plug]bool{}
		for _, p := range pair[1].ports {
			cables[p.plugs()] = true
		}
		for _, p := range pair[0].ports {
			if !p.down && !cables[p.plugs()] {
				return "the cable or the LIDs at " + p.String()
			}
		}
	}
	return ""
}
