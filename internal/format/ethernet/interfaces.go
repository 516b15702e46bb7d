package ethernet

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
)

// This file tells what each interface is, from ip -j addr, from its name, and from what the user says of it.

type kernelInterface struct {
	Ifname, Link, Master, Operstate string
	Dst                             string // of a route
	LinkType                        string `json:"link_type"`
	Flags                           []string
	Linkinfo                        struct {
		Kind string `json:"info_kind"`
	}
	Addresses []struct {
		Local     string
		Prefixlen int
	} `json:"addr_info"`
}

func (f *dump) addresses() {
	records(f, func(line int, r kernelInterface) {
		f.refuseRoute(line, r.Dst)
		if r.Ifname == "" { // a filter leaves empty records
			return
		}
		i := f.iface(r.Ifname)
		i.parent, i.master, i.listed = r.Link, r.Master, f.at(line)
		i.down = strings.HasSuffix(r.Operstate, "DOWN") || r.Operstate == "NOTPRESENT"
		i.bonded = slices.Contains(r.Flags, "SLAVE") && r.Master != "" && slices.Contains(r.Flags, "BROADCAST")
		i.tunnel = startsWith(r.LinkType, "none", "gre", "ipip", "sit", "tunnel") ||
			startsWith(r.Linkinfo.Kind, "vxlan", "geneve", "gre")
		if r.Master != "" && !i.bonded {
			f.iface(r.Master).bridge = true
		}
		for _, a := range r.Addresses {
			if a.Local != "" {
				i.addresses = append(i.addresses, netip.PrefixFrom(f.address(line, a.Local), a.Prefixlen))
			}
		}
	})
}

// refuseRoute keeps a route from being dropped with a file whose start shows it to be of another kind.
func (f *dump) refuseRoute(line int, dst string) {
	if dst != "" {
		f.Fail(line, "a route follows the output of another command; save each command to a file of its own")
	}
}

func startsWith(name string, starts ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) })
}

// port is the interface whose buffers dev uses: that under a subinterface, and the bond over one of its members.
func (d *device) port(dev string) string {
	if i := d.interfaces[dev]; i != nil && i.parent != "" {
		// The two ends of a veth name each other.
		if parent := d.interfaces[i.parent]; parent != nil && parent.parent != dev {
			dev = i.parent
		}
	}
	dev, _, _ = strings.Cut(dev, ".")
	if i := d.interfaces[dev]; i != nil && i.bonded {
		return i.master
	}
	return dev
}

// bridged reports whether a bridge chooses the port for dev.
func (d *device) bridged(dev string) bool {
	port := d.port(dev)
	i := d.interfaces[port]
	return i != nil && i.bridge || startsWith(port, "vlan", "br", "irb")
}

func (d *device) tunnels(dev string) bool {
	i := d.interfaces[dev]
	return i != nil && i.tunnel || startsWith(dev, "vxlan", "vni", "vtep", "gre", "tun", "wg")
}

func isLoopback(dev string) bool {
	return strings.TrimRight(dev, "0123456789") == "lo" || startsWith(dev, "loopback", "dummy")
}

// manages reports whether the name of a table or an interface is one that management usually has.
func manages(name string) bool {
	return name == "eth0" || name == "docker0" || startsWith(name, "mgmt", "management")
}

// rolesFile is the name of the file in which users say what is behind a port.
const rolesFile = "ports.txt"

// portRoles has tests for SWITCH:INTERFACE.
type portRoles struct{ edge, ignore []func(string) bool }

func (r *portRoles) read(disk *files.Disk, path string) error {
	content, err := disk.ReadFile(path, 1<<20)
	for number, line := range files.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		list := map[string]*[]func(string) bool{"edge": &r.edge, "ignore": &r.ignore}[strings.ToLower(words[0])]
		if list == nil || len(words) < 2 || slices.ContainsFunc(words[1:], lacksPort) {
			return files.Errorf(path, number, "a line is edge or ignore, and then ports, as in: edge border*:swp49")
		}
		*list = append(*list, text.Globs(words[1:]...))
	}
	return err
}

func lacksPort(word string) bool { return !strings.Contains(word, ":") }

func (d *device) listedIn(tests []func(string) bool, dev string) bool {
	return slices.ContainsFunc(tests, func(matches func(string) bool) bool {
		return matches(d.name+":"+dev) || matches(d.name+":"+d.port(dev))
	})
}

// isEdge reports whether the user says that all behind dev is hosts.
func (c *cluster) isEdge(d *device, dev string) bool { return d.listedIn(c.roles.edge, dev) }

// isAside reports whether dev carries no lossless traffic, unless it turns out to lead to a switch.
func (c *cluster) isAside(d *device, dev string) bool {
	i := d.interfaces[dev]
	managed := manages(dev) || i != nil && manages(i.master)
	return managed && !c.isEdge(d, dev) || d.listedIn(c.roles.ignore, dev)
}
