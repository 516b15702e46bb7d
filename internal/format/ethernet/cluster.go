package ethernet

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// cluster is all that a folder says. It does not change once it is loaded.
type cluster struct {
	// Design has the network, and the notes and caveats.
	routing.Design
	disk     *files.Disk
	dir      string
	sources  []string
	switches []*device // by node
	named    map[string]routing.Node
	roles    portRoles
	prefixes prefixTree
	subnets  map[netip.Prefix][]end
	owners   map[netip.Addr][]end
	// destinations has, by the name of each address of the network, what it stands for.
	destinations map[string]destination
}

// device is one switch.
type device struct {
	name       string
	files      []string
	tables     []*table
	interfaces map[string]*iface
	groups     map[int]nextHopGroup
	neighbours []neighbour
	bgp        speaker
	hasFamily  [2]string    // a file that shows it to route IPv4, and IPv6
	textDump   string       // a file with its routes as text, which has no mark at its end
	hasLocal   [2]bool      // a dump has its table local, of IPv4 and of IPv6
	policy     routing.Line // where its configuration changes the choice of BGP

	routes   []route // one for each prefix that it forwards by, in their order
	actions  []action
	attached []route // those with no gateway, whether or not they are in use
	aside    []action
	doubts   []string
	links    map[nextHop]routing.Link
	ports    map[string]bool // those with a cable to another switch
}

// iface is an interface, as far as the dumps show it.
type iface struct {
	addresses      []netip.Prefix // with their host bits
	subnets        []netip.Prefix // that have a connected route, in any table
	parent, master string
	bonded, bridge bool
	tunnel, down   bool
	listed         routing.Line // in a dump of addresses
}

func (d *device) iface(name string) *iface {
	if d.interfaces[name] == nil {
		d.interfaces[strings.Clone(name)] = new(iface)
	}
	return d.interfaces[name]
}

func (d *device) doubt(format string, args ...any) {
	d.doubts = append(d.doubts, fmt.Sprintf(format, args...))
}

// mostDoubts is how many a report gives in full.
const mostDoubts = 3

func load(ctx context.Context, disk *files.Disk, dir string) (*cluster, error) {
	c := &cluster{disk: disk, dir: dir, named: map[string]routing.Node{}}
	if err := c.readFolder(ctx); err != nil {
		return nil, err
	}
	err := work.For(ctx, len(c.switches), func(_, v int) error { return c.switches[v].choose(&c.prefixes) })
	if err != nil {
		return nil, err
	}
	w := routing.Wiring{Name: dir, Nodes: text.Each(c.switches, func(d *device) string { return d.name })}
	w.Wires = c.cable()
	w.Hosts = c.findHosts()
	c.mindTheRest()
	c.mindIdlers(w.Wires, w.Hosts)
	c.mindTextEnds()
	c.mindFamilies(w.Wires)
	var doubts []string
	for _, d := range c.switches {
		doubts = append(doubts, d.doubts...)
	}
	c.Doubts = abridged(append(doubts, c.Doubts...))
	if len(w.Hosts) < 2 {
		cause := "fewer than two switches have a subnet of hosts, so there is no traffic to check; " +
			"give the routes of every switch, from the VRF that the hosts are in"
		return nil, files.Errorf(dir, 0, "%s", strings.Join(append([]string{cause}, c.Doubts...), "\n"))
	}
	c.Network, err = routing.NewNetwork(w)
	c.Assumes = append(c.Assumes, "hosts use one lossless priority", "no bridge lies between neighbours")
	c.NotChecked = append(c.NotChecked, "bridged, flooded and tunnelled traffic, and the switches' own", "policy routing")
	return c, files.At(dir, 0, err)
}

func abridged(remarks []string) []string {
	if remarks = slices.Compact(remarks); len(remarks) <= mostDoubts {
		return remarks
	}
	return append(remarks[:mostDoubts:mostDoubts], text.Number(len(remarks)-mostDoubts)+" more of the kind")
}

// switchNamed finds a switch by a host name, which may have a domain.
func (c *cluster) switchNamed(name string) (routing.Node, bool) {
	v, ok := c.named[strings.ToLower(stem(name))]
	return v, ok
}

func stem(name string) string {
	name, _, _ = strings.Cut(name, ".")
	return files.Composed(name)
}
