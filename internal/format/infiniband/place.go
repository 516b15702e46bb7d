package infiniband

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// exit is where a port of a switch leads: over a link, to a host, or nowhere.
type exit struct {
	link routing.Link
	host routing.Endpoint
}

// router is a switch as the routing sees it. A subnet sets only its device, name and exits.
type router struct {
	device *device
	name   string
	table  *forwarding // nil if the dump has none
	ports  []uint8     // by address; NoPort for no route, toOwner for the right host
	exits  []exit      // by port, with one that leads nowhere at the end
	// choices is the links that are in some adaptive group, other than as its static port.
	choices []routing.Link

	lanes    *laneMap
	discards bool // some SL that is in use
	bounces  bool // a neighbour may bring it what it would send back
	// The analysis is cheaper the less the routing asks, so these record whether the
	// lane can depend on the input port, and on which of its endpoints sent the packet.
	byInput, bySource bool
	usualIn           uint8 // the port that stands for those that need not be told apart
}

func (r *router) exit(port uint8) exit { return r.exits[min(int(port), len(r.exits)-1)] }

// placement is a topology in the numbering of the design. Hosts come first among the
// endpoints, then aggregation nodes and switches, so leaving those out renumbers nothing.
type placement struct {
	wiring    routing.Wiring
	routers   []router
	cables    []Cable // by link
	hosts     []*port // by endpoint
	hostFacts []Host
	trueHosts int
	lids      []uint16           // by address
	owner     []routing.Endpoint // by address
}

func (p *placement) isHost(e routing.Endpoint) bool { return int(e) < p.trueHosts }

// forPaths is p with just the endpoints that some paths need, and with routers of its own.
func (p placement) forPaths(paths Paths) placement {
	p.routers = slices.Clone(p.routers)
	if paths != HostPaths {
		return p
	}
	end := p.trueHosts
	addresses, _ := slices.BinarySearch(p.owner, routing.Endpoint(end))
	p.wiring.Hosts, p.hosts, p.hostFacts = p.wiring.Hosts[:end:end], p.hosts[:end], p.hostFacts[:end:end]
	p.lids, p.owner = p.lids[:addresses:addresses], p.owner[:addresses]
	for v := range p.routers {
		exits := slices.Clone(p.routers[v].exits)
		for i := range exits {
			if !p.isHost(exits[i].host) {
				exits[i].host = routing.NoEndpoint
			}
		}
		p.routers[v].exits = exits
	}
	return p
}

// isAggregator reports whether d is the adapter inside a switch that runs SHARP.
func (d *device) isAggregator() bool {
	return !d.isSwitch && strings.EqualFold(d.description, "Mellanox Technologies Aggregation Node")
}

// nameDevices names each device by its description, with its GUID where that is not enough.
func (t *topology) nameDevices() {
	count := map[string]int{}
	for _, d := range t.devices {
		d.name = strings.ToValidUTF8(d.description, "?")
		count[d.name]++
	}
	for _, d := range t.devices {
		if d.name == "" || count[d.name] > 1 {
			d.name = strings.TrimSpace(d.name + " " + d.guid.String())
		}
	}
}

// cabled lists the ports of d that have a cable.
func cabled(d *device) []*port {
	return slices.DeleteFunc(slices.Clone(d.ports), func(p *port) bool { return p == nil || p.peer == nil })
}

// place numbers the parts in order of names, so that the order of the dump does not matter.
// The tables, if there are any, tell which switches have the LMC too.
func (r *reader) place(tables []tableFile) (err error) {
	if r.owners, err = r.top.owners(r.lmc, tables); err != nil {
		return err
	}
	r.top.nameDevices()
	devices := slices.SortedFunc(maps.Values(r.top.devices), func(a, b *device) int {
		return cmp.Or(format.Compare(a.name, b.name), cmp.Compare(a.guid, b.guid))
	})
	var switches, aggregators []*port
	var idle []string
	r.wiring.IDs = map[string]string{}
	for _, d := range devices {
		if d.isSwitch {
			d.node, switches = routing.Node(len(r.routers)), append(switches, d.ports[0])
			r.wiring.Nodes = append(r.wiring.Nodes, d.name)
			r.wiring.IDs[d.name] = d.guid.String()
			exits := slices.Repeat([]exit{{routing.NoLink, routing.NoEndpoint}}, len(d.ports)+1)
			r.routers = append(r.routers, router{device: d, name: d.name, exits: exits})
			continue
		}
		for _, p := range cabled(d) {
			switch {
			case d.isAggregator() && p.lid == 0:
			case d.isAggregator():
				aggregators = append(aggregators, p)
			case p.lid == 0:
				idle = append(idle, d.name)
			default:
				r.hosts = append(r.hosts, p)
			}
		}
	}
	if idle != nil {
		r.note("left out %s with no LID: %s", text.Count(len(idle), "host port"), text.List(idle, 5))
		r.notChecked = append(r.notChecked, "hosts with no LID")
	}
	r.trueHosts, r.hosts = len(r.hosts), slices.Concat(r.hosts, aggregators, switches)
	r.wiring.Wires = make([]routing.Wire, 0, len(r.top.ports)-2*(r.trueHosts+len(aggregators)))
	r.placeLinks()
	r.placeHosts(r.top.planned)
	if r.top.planned {
		r.wiring.IDs = nil // the GUIDs of a plan are made up, so only its names last
	}
	return nil
}

func (f *placement) placeLinks() {
	for v, r := range f.routers {
		for _, p := range cabled(r.device) {
			if p.peer.device.isSwitch && !p.down {
				r.exits[p.number].link = routing.Link(len(f.wiring.Wires))
				w := routing.Wire{
					From: routing.Node(v), To: p.peer.device.node, Port: strconv.Itoa(int(p.number)), VCs: 1,
					ToPort: strconv.Itoa(int(p.peer.number)),
				}
				f.wiring.Wires = append(f.wiring.Wires, w)
				f.cables = append(f.cables, Cable{Out: p.number, In: p.peer.number})
			}
		}
	}
}

func (f *placement) placeHosts(planned bool) {
	f.wiring.Hosts, f.hostFacts = slices.Grow(f.wiring.Hosts, len(f.hosts)), make([]Host, 0, len(f.hosts))
	for e, p := range f.hosts {
		d, socket := p.device, cmp.Or(p.peer, p)
		host := routing.Host{Name: d.name, At: socket.device.node, Manager: e >= f.trueHosts}
		host.Port = strconv.Itoa(int(socket.number))
		if p.guid != 0 && !planned {
			host.ID = p.guid.String()
		}
		if !d.isSwitch && len(cabled(d)) > 1 {
			host.Name += ":" + strconv.Itoa(int(p.number))
		}
		for i := range 1 << p.lmc {
			if !planned {
				host.Addresses = append(host.Addresses, host.Name+" (LID "+strconv.Itoa(int(p.lid)+i)+")")
			}
			f.lids, f.owner = append(f.lids, uint16(int(p.lid)+i)), append(f.owner, routing.Endpoint(e))
		}
		f.wiring.Hosts = append(f.wiring.Hosts, host)
		if !p.down {
			f.routers[host.At].exits[socket.number].host = routing.Endpoint(e)
		}
		f.hostFacts = append(f.hostFacts, Host{
			Owner: p.owner(), Port: p.number, SwitchPort: socket.number, IsAggregator: d.isAggregator(), Down: p.down,
		})
	}
}
