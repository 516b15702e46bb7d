package ethernet

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/routing"
)

// This file makes the one forwarding table of a switch from its dumps.

// table is the routes in one file. Many share an action.
type table struct {
	path    string
	byLine  bool // each route has a line of its own
	routes  []route
	actions []action
	known   map[string]int32 // the actions, by their text
}

type route struct {
	prefix       prefixID
	action, line int32
}

type effect uint8

const (
	forwards effect = iota
	discards
	owns    // the prefix is an address of the switch
	nothing // no packet is routed by it
)

// action is all of a route but its prefix.
type action struct {
	at       routing.Line // of the first route that has it
	does     effect
	hops     []nextHop
	group    int // the object of ip nexthop that has the hops, if the route does not
	table    string
	metric   int64
	source   netip.Addr
	protocol string // as FRR names it
	onLink   bool   // its gateways need not be in a connected subnet
	six      bool   // it shows that its default route is that of IPv6
	odd      string // why it cannot be followed
}

// nextHop has no gateway if the destination is on the interface.
type nextHop struct {
	gateway netip.Addr
	dev     string
	down    bool
}

func (t *table) learn(text string, a action) int32 {
	t.known[text], t.actions = int32(len(t.actions)), append(t.actions, a)
	return int32(len(t.actions) - 1)
}

func (a *action) byBGP() bool { return a.protocol == "bgp" }

func (a *action) connected() bool { return a.protocol == "connected" }

func (h nextHop) direct() bool { return !h.gateway.IsValid() }

func (d *device) lineOf(r route) routing.Line {
	return routing.Line{File: d.actions[r.action].at.File, Number: int(r.line)}
}

// find gives the route for exactly p.
func find(routes []route, p prefixID) (route, bool) {
	i, found := slices.BinarySearchFunc(routes, p, func(r route, p prefixID) int { return int(r.prefix - p) })
	if !found {
		return route{}, false
	}
	return routes[i], true
}

// choose takes each address family from the first dump that has it, and holds the others against that.
func (d *device) choose(prefixes *prefixTree) error {
	for _, byLine := range []bool{true, false} {
		for _, t := range d.tables {
			if t.byLine != byLine {
				continue
			}
			if err := d.expandGroups(t); err != nil {
				return err
			}
			d.merge(prefixes, d.best(prefixes, d.mainRoutes(prefixes, t)))
		}
	}
	for family, routes := range prefixes.families(d.routes) {
		if sign := d.hasFamily[family]; sign != "" && len(routes) == 0 {
			d.doubt("%s shows routes of IPv%d, and no dump of %s has them in a form that is read", sign, 4+2*family, d.name)
		}
	}
	d.tables = nil
	return nil
}

func (d *device) expandGroups(t *table) error {
	for i := range t.actions {
		a := &t.actions[i]
		if a.group == 0 {
			continue
		}
		for _, id := range append([]int{a.group}, d.groups[a.group].members...) {
			g, known := d.groups[id]
			if !known {
				return files.Errorf(t.path, a.at.Number, "the route uses next hop %d, which no file of %s has; "+
					"collect it with ip nexthop, together with the routes", id, d.name)
			}
			a.hops, a.does, a.odd = append(a.hops, g.hops...), max(a.does, g.does), cmp.Or(a.odd, g.odd)
			a.onLink = a.onLink || g.onLink
		}
	}
	return nil
}

// mainRoutes gives those that forward the hosts' traffic, and notes what the others show.
func (d *device) mainRoutes(prefixes *prefixTree, t *table) []route {
	main, first := "", int32(len(d.actions))
	if !slices.ContainsFunc(t.actions, func(a action) bool { return a.table != t.actions[0].table }) &&
		len(t.actions) > 0 && !manages(t.actions[0].table) {
		main = t.actions[0].table // the dump is that of one VRF
	}
	d.actions = append(d.actions, t.actions...)
	direct := make([]bool, len(t.actions))
	for i, a := range t.actions {
		direct[i] = slices.ContainsFunc(a.hops, nextHop.direct)
		if a.table != main && !manages(a.table) && a.does == forwards {
			d.aside = append(d.aside, a)
		}
	}
	kept := t.routes[:0]
	for _, r := range t.routes {
		a, isDirect := &t.actions[r.action], direct[r.action]
		r.prefix, r.action = prefixes.sorted[r.prefix], r.action+first
		p := prefixes.all[r.prefix]
		if isDirect {
			d.learnAddresses(p, a)
		}
		if a.table == "local" {
			d.hasLocal[familyOf(p)] = true
		}
		if a.table != main || a.does >= owns || !routable(p) {
			continue
		}
		if kept = append(kept, r); isDirect {
			d.attached = append(d.attached, r)
		}
	}
	return kept
}

func (d *device) learnAddresses(p netip.Prefix, a *action) {
	for _, h := range a.hops {
		i := d.iface(h.dev)
		switch {
		case a.does == owns && p.IsSingleIP():
			i.addresses = append(i.addresses, p)
		case a.does == forwards && h.direct():
			i.subnets, i.down = ordered.Add(i.subnets, p), i.down || h.down
			if a.connected() && p.Contains(a.source) {
				i.addresses = append(i.addresses, netip.PrefixFrom(a.source, p.Bits()))
			}
		}
	}
}

// best keeps the route of the least metric for each prefix. Equal ones are all taken, as IPv6 hashes among them.
func (d *device) best(prefixes *prefixTree, routes []route) []route {
	place := make([]int32, len(prefixes.all)) // from 1
	count := 0
	for i, r := range routes {
		if place[r.prefix] == 0 {
			place[r.prefix], count = int32(i+1), count+1
			continue
		}
		held := &routes[place[r.prefix]-1]
		switch old, rival := d.actions[held.action], d.actions[r.action]; {
		case rival.metric < old.metric && rival.odd == "" && old.odd == "":
			*held = r
		case rival.metric == old.metric, rival.odd != "", old.odd != "":
			old.hops, old.odd = ordered.Add(slices.Clip(old.hops), rival.hops...), cmp.Or(old.odd, rival.odd)
			old.does = min(old.does, rival.does)
			held.action, d.actions = int32(len(d.actions)), append(d.actions, old)
		}
	}
	sorted := make([]route, 0, count)
	for _, i := range place {
		if i > 0 {
			sorted = append(sorted, routes[i-1])
		}
	}
	return sorted
}

// families divides routes that are in order into those of IPv4 and those of IPv6.
func (t *prefixTree) families(routes []route) [2][]route {
	six, _ := slices.BinarySearchFunc(routes, 33, func(r route, bits int) int {
		return t.all[r.prefix].Addr().BitLen() - bits
	})
	return [2][]route{routes[:six], routes[six:]}
}

func (d *device) merge(prefixes *prefixTree, more []route) {
	if d.routes == nil {
		d.routes = more
		return
	}
	held := prefixes.families(d.routes)
	for family, routes := range prefixes.families(more) {
		if len(held[family]) == 0 {
			held[family] = routes
		} else if len(routes) > 0 {
			d.compare(prefixes, held[family], routes)
		}
	}
	d.routes = slices.Concat(held[0], held[1])
}

// outcome is what two dumps must agree on: the interfaces to other switches, and anything out of the ordinary.
func (a *action) outcome() string {
	var words []string
	for _, h := range a.hops {
		if !h.direct() && !manages(h.dev) {
			words = append(words, fmt.Sprint(h.dev, h.down))
		}
	}
	if a.does == discards {
		words = append(words, "discarded")
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ") + a.odd
}

// compare doubts two dumps that do different things with a prefix.
func (d *device) compare(prefixes *prefixTree, a, b []route) {
	exits := make([]string, len(d.actions))
	for i := range d.actions {
		exits[i] = d.actions[i].outcome()
	}
	for _, pair := range [][2][]route{{a, b}, {b, a}} {
		for _, r := range pair[0] {
			other, found := find(pair[1], r.prefix)
			if found && exits[r.action] != exits[other.action] || !found && exits[r.action] != "" {
				d.doubt("%s and %s differ on %s; collect them again while the routes are steady, or keep one",
					d.lineOf(r), d.lineOf(pair[1][0]).File, prefixes.all[r.prefix])
				return
			}
		}
	}
}

// inUse yields each action by which d forwards, once.
func (d *device) inUse(yield func(int32, *action) bool) {
	used := make([]bool, len(d.actions))
	for _, r := range d.routes {
		used[r.action] = true
	}
	for i := range d.actions {
		if used[i] && !yield(int32(i), &d.actions[i]) {
			return
		}
	}
}
