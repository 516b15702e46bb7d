package infiniband

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/format/table/wiring"
	"github.com/cdg/cdg/internal/input"
	"github.com/cdg/cdg/internal/suggest"
	"github.com/cdg/cdg/routing"
)

// exit is where a port of a switch leads: over a link, to a host, or nowhere.
type exit struct {
	link routing.Link
	host routing.Endpoint
}

// router is a switch as the routing sees it.
type router struct {
	device *device
	name   string
	table  *forwarding // nil if the dump has none
	ports  []uint8     // by address; noPort for no route, toOwner for the right host
	exits  []exit      // by port
}

// toOwner stands for the port of whichever host owns the address, so that a
// switch delivers to all its hosts at once. Port 0 itself leads to no host.
const toOwner = 0

// fabric is a topology with its tables.
type fabric struct {
	routers []router
	hosts   []*port // by endpoint, and so by address
	file    string  // of the tables
}

func assemble(ctx context.Context, name string, top *topology, tables []*forwarding) (*routing.Design, error) {
	return (&fabric{file: tables[0].file}).design(ctx, name, top, tables)
}

func (f *fabric) facts(n *routing.Network) *Facts {
	x := &Facts{Cables: make([]Cable, n.Links())}
	for _, r := range f.routers {
		s := Switch{GUID: uint64(r.device.guid), LID: uint16(sortedPorts(r.device)[0].lid), Description: r.device.description, Ports: r.device.portCount}
		if r.table != nil {
			s.Table = r.table.ports
		}
		x.Switches = append(x.Switches, s)
		for out, e := range r.exits {
			if e.link != routing.NoLink {
				x.Cables[e.link] = Cable{uint8(out), r.device.ports[uint8(out)].peer.number}
			}
		}
	}
	for _, p := range f.hosts {
		x.Hosts = append(x.Hosts, Host{NodeGUID: uint64(p.device.guid), PortGUID: uint64(p.guid), Description: p.device.description, Port: p.number, SwitchPort: p.peer.number})
		x.LIDs = append(x.LIDs, uint16(p.lid))
	}
	return x
}

func (f *fabric) design(ctx context.Context, name string, top *topology, tables []*forwarding) (*routing.Design, error) {
	n, err := f.wire(name, top)
	if err != nil {
		return nil, input.At(top.file, 0, err)
	}
	doubts, err := f.load(ctx, top, tables)
	if err != nil {
		return nil, err
	}
	return &routing.Design{
		Name: name, Network: n, Doubts: doubts,
		Routing:    routing.Routing{Name: "table", Route: f.route, Origin: f.origin},
		Flow:       routing.FlowControl{Switching: routing.CutThrough},
		Notes:      []string{fmt.Sprintf("read %s and %s", filepath.Base(top.file), filepath.Base(f.file))},
		Assumes:    []string{"one virtual lane", "LMC 0"},
		NotChecked: []string{"traffic from and to switches"},
	}, nil
}

// deviceNames names each device by its description, with its GUID where that is not enough.
func deviceNames(top *topology) map[*device]string {
	plain := func(d *device) string { return strings.ToValidUTF8(d.description, "?") }
	count, names := map[string]int{}, map[*device]string{}
	for _, d := range top.devices {
		count[plain(d)]++
	}
	for _, d := range top.devices {
		if names[d] = plain(d); names[d] == "" || count[names[d]] > 1 {
			names[d] = strings.TrimSpace(names[d] + " " + d.guid.String())
		}
	}
	return names
}

func sortedPorts(d *device) []*port {
	return slices.SortedFunc(maps.Values(d.ports), func(a, b *port) int { return cmp.Compare(a.number, b.number) })
}

// wire builds the network, in order of names, so that the order of the dump does not matter.
func (f *fabric) wire(name string, top *topology) (*routing.Network, error) {
	names := deviceNames(top)
	w, nodeOf := routing.Wiring{Name: name}, map[*device]routing.Node{}
	for _, d := range slices.SortedFunc(maps.Values(top.devices), func(a, b *device) int {
		return cmp.Or(wiring.Compare(names[a], names[b]), cmp.Compare(a.guid, b.guid))
	}) {
		if !d.isSwitch {
			f.hosts = append(f.hosts, sortedPorts(d)...)
			continue
		}
		nodeOf[d] = routing.Node(len(w.Nodes))
		w.Nodes = append(w.Nodes, names[d])
		f.routers = append(f.routers, router{device: d, name: names[d], exits: slices.Repeat([]exit{{routing.NoLink, routing.NoEndpoint}}, noPort+1)})
	}
	if len(f.hosts) < 2 {
		return nil, errors.New("the fabric has fewer than two host ports, so there is no traffic to check")
	}
	for v, r := range f.routers {
		for _, p := range sortedPorts(r.device) {
			if p.peer.device.isSwitch && !p.down {
				r.exits[p.number].link = routing.Link(len(w.Wires))
				w.Wires = append(w.Wires, routing.Wire{From: routing.Node(v), To: nodeOf[p.peer.device], Port: strconv.Itoa(int(p.number))})
			}
		}
	}
	for e, p := range f.hosts {
		host := routing.Host{Name: names[p.device], At: nodeOf[p.peer.device]}
		if len(p.device.ports) > 1 {
			host.Name += ":" + strconv.Itoa(int(p.number))
		}
		host.Addresses = []string{fmt.Sprintf("%s (LID %d)", host.Name, p.lid)}
		if w.Hosts = append(w.Hosts, host); !p.down {
			f.routers[host.At].exits[p.peer.number].host = routing.Endpoint(e)
		}
	}
	return routing.NewNetwork(w)
}

// load gives each switch its table. It refuses tables of another fabric, and doubts incomplete ones.
func (f *fabric) load(ctx context.Context, top *topology, tables []*forwarding) (doubts []string, err error) {
	byGUID := map[guid]*router{}
	for i := range f.routers {
		byGUID[f.routers[i].device.guid] = &f.routers[i]
	}
	owners, highest := make([]*device, maxUnicastLID+1), lid(0)
	for address, p := range top.owners {
		owners[address], highest = p.device, max(highest, address)
	}
	for _, t := range tables {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r := byGUID[t.guid]
		switch {
		case r == nil:
			return nil, input.At(t.file, t.line, fmt.Errorf("%s has no switch %v; %s", filepath.Base(top.file), t.guid, sameSweep))
		case r.table != nil:
			return nil, input.At(t.file, t.line, fmt.Errorf("switch %q has a table on line %d already; keep one dump in the file", r.name, r.table.line))
		}
		r.table = t
		if err := r.check(owners); err != nil {
			return nil, err
		}
	}
	var missing []string
	nowhere := slices.Repeat([]uint8{noPort}, len(f.hosts))
	for i := range f.routers {
		r := &f.routers[i]
		if r.ports = nowhere; r.table == nil {
			missing = append(missing, r.name)
			continue
		}
		r.ports = make([]uint8, len(f.hosts))
		for a, host := range f.hosts {
			switch out := r.table.port(host.lid); {
			case r.exits[out].host == routing.Endpoint(a):
				r.ports[a] = toOwner
			case out == 0:
				r.ports[a] = noPort
			default:
				r.ports[a] = out
			}
		}
	}
	file := filepath.Base(f.file)
	if missing != nil {
		doubts = append(doubts, fmt.Sprintf("%s may be cut off: it has no table for %s", file, suggest.List(missing, 5)))
	}
	if last := tables[len(tables)-1]; len(last.ports) <= int(highest) {
		doubts = append(doubts, fmt.Sprintf("%s may be cut off: its last table, of %s, stops before LID %d", file, byGUID[last.guid].name, highest))
	}
	return doubts, nil
}

const sameSweep = "take the topology and the tables from the same sweep of the same fabric"

// check refuses a table that does not fit the switch, or the LIDs that devices own.
func (r *router) check(owners []*device) error {
	for address, out := range r.table.ports {
		var err error
		switch owner := owners[address]; {
		case out == noPort:
			continue
		case owner == nil:
			err = fmt.Errorf("LID %d is routed, but no port has it; either the LMC is above 0, and only fabrics with LMC 0 can be checked, or the files do not match: %s", address, sameSweep)
		case owner == r.device && out != 0:
			err = fmt.Errorf("switch %q sends its own LID %d out of port %d; %s", r.name, address, out, sameSweep)
		case out > r.device.portCount && r.device.ports[out] == nil:
			err = fmt.Errorf("switch %q has %d ports, so no port %d; %s", r.name, r.device.portCount, out, sameSweep)
		default:
			continue
		}
		return input.At(r.table.file, r.table.lineOf(lid(address)), err)
	}
	return nil
}

func (f *fabric) route(p *routing.Packet) {
	r := &f.routers[p.At()]
	switch out := routing.Lookup(p, r.ports); {
	case out == toOwner:
		p.Deliver()
	case r.exits[out].host != routing.NoEndpoint:
		p.DeliverTo(r.exits[out].host)
	default:
		p.Go(r.exits[out].link, 0)
	}
}

func (f *fabric) origin(at routing.Position) []routing.Line {
	t := f.routers[at.At].table
	if t == nil {
		return []routing.Line{{File: f.file}}
	}
	return []routing.Line{{File: t.file, Number: t.lineOf(f.hosts[at.Dest].lid)}}
}
