package infiniband

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cdg/cdg/internal/input"
)

type (
	guid uint64
	lid  uint16
)

func (g guid) String() string { return fmt.Sprintf("0x%016x", uint64(g)) }

const (
	maxUnicastLID = 0xBFFF
	noPort        = 255
)

// device is a switch or, like a host adapter or a router, a node that only sends and receives.
type device struct {
	guid        guid
	description string
	isSwitch    bool
	portCount   uint8
	ports       map[uint8]*port // those with a cable
}

// port is one end of a cable. The ports of a switch share its LID.
type port struct {
	device *device
	guid   guid
	number uint8
	lid    lid
	peer   *port
	down   bool
	listed bool // as the near end of a line
	line   int  // where it was first seen
}

func (p *port) String() string {
	return fmt.Sprintf("port %d of %q", p.number, cmp.Or(p.device.description, p.device.guid.String()))
}

// topology is the devices and cables of a fabric, from whichever file.
type topology struct {
	file    string
	devices map[guid]*device
	ports   []*port       // in order of first sight
	owners  map[lid]*port // for a switch, any of its ports
}

func newTopology(file string) *topology {
	return &topology{file: file, devices: map[guid]*device{}, owners: map[lid]*port{}}
}

// port finds or adds a port, and checks it against what earlier lines said.
func (t *topology) port(seen device, number uint8, address lid, line int) (*port, error) {
	d := t.devices[seen.guid]
	if d == nil {
		d, seen.ports = &seen, map[uint8]*port{}
		t.devices[d.guid] = d
	}
	p := d.ports[number]
	if p == nil {
		p = &port{device: d, number: number, lid: address, line: line}
		d.ports[number], t.ports = p, append(t.ports, p)
	}
	owner := cmp.Or(t.owners[address], p)
	t.owners[address] = owner
	switch {
	case d.isSwitch != seen.isSwitch:
		return nil, fmt.Errorf("node %v is listed as a switch and as a host; two devices share a GUID", d.guid)
	case number == 0 || number == noPort:
		return nil, fmt.Errorf("%v cannot have a cable; ports run from 1 to 254", p)
	case address == 0 || address > maxUnicastLID:
		return nil, fmt.Errorf("%v has LID %d, which is not a unicast address; dump the fabric once the subnet manager has brought it up", p, address)
	case p.lid != address:
		return nil, fmt.Errorf("%v has LID %d here and LID %d on line %d; dump the fabric again", p, address, p.lid, p.line)
	case owner != p && (owner.device != d || !d.isSwitch):
		return nil, fmt.Errorf("%v has LID %d, which %v has on line %d; dump the fabric again", p, address, owner, owner.line)
	}
	return p, nil
}

func (t *topology) cable(near, far *port, down bool) error {
	for _, ends := range [][2]*port{{near, far}, {far, near}} {
		p, peer := ends[0], ends[1]
		if p.peer != nil && p.peer != peer {
			return fmt.Errorf("%v is cabled to %v here and to %v on line %d; dump the fabric again", p, peer, p.peer, p.line)
		}
		p.peer, p.down = peer, p.down || down
	}
	if !near.device.isSwitch && !far.device.isSwitch {
		return fmt.Errorf("%v is cabled straight to another host; only hosts on switches can be checked", near)
	}
	near.listed = true
	return nil
}

// complete checks that each cable is listed from both ends, which a cut-off file fails.
func (t *topology) complete() error {
	if len(t.ports) == 0 {
		return input.At(t.file, 0, errors.New("the file lists no cables; dump the fabric again"))
	}
	for _, p := range t.ports {
		if !p.listed {
			return input.At(t.file, p.line, fmt.Errorf("this cable is not listed from its other end, %v, so the file is cut off or edited; dump the fabric again", p))
		}
	}
	return nil
}
