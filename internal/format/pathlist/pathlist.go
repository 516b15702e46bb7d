// Package pathlist reads a list of routes, one a line.
//
// Every place in every route is a header state of its own, so routes never mix
// where they cross, and a route may pass a router more than once. The
// engine explores a summary, in which routes that end alike share their states.
package pathlist

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// MaxBytes is the size of the largest path list.
const MaxBytes = 256 << 20

// imply builds the network of a list that stands alone. Its endpoints are where routes start or end.
func (l *list) imply(vcs int) (*routing.Network, error) {
	nodeOf := map[string]routing.Node{}
	for _, t := range l.terms {
		nodeOf[t.name] = 0
	}
	w := routing.Wiring{Name: l.File, Nodes: slices.SortedFunc(maps.Keys(nodeOf), format.Compare)}
	for v, name := range w.Nodes {
		nodeOf[name] = routing.Node(v)
	}
	nodes := slice.Map(l.terms, func(t term) routing.Node { return nodeOf[t.name] })
	l.refusePorts(nodeOf)
	links, endpoint := l.links(w.Nodes, nodes), make([]bool, len(w.Nodes))
	for _, p := range l.paths {
		endpoint[nodes[l.places[p.first]]], endpoint[nodes[l.places[p.end-1]]] = true, true
	}
	w.Wires = links.Wires(vcs)
	if slices.Contains(endpoint, false) {
		for v, name := range w.Nodes {
			if endpoint[v] {
				w.Hosts = append(w.Hosts, routing.Host{Name: name, At: routing.Node(v)})
			}
		}
	}
	return routing.NewNetwork(w)
}

// links gives those that the routes cross. It refuses a hop from a router to itself, which is the mark of a file in
// some other format, and names that differ only in letter case with no hop between them. nodes is by term.
func (l *list) links(names []string, nodes []routing.Node) format.Implied {
	links, twins, firstLine := format.Implied{}, files.TwinsOf(names), make([]int, len(names))
	for h, line := range l.hops {
		from, to := nodes[h.from], nodes[h.to]
		if from == to && !l.Failed() {
			l.Fail(line, "the route goes from %q to itself, "+
				"so this may be no path list; write each router once, or give a topology with such a link", names[to])
		}
		links.Add(format.Named{From: from, To: to}, l.terms[h.to].vc)
		twins.Apart(int(from), int(to))
		firstLine[from], firstLine[to] = cmp.Or(firstLine[from], line), cmp.Or(firstLine[to], line)
	}
	v, err := twins.Refuse(names, "give the topology, with this list as its routing")
	l.Check(max(firstLine[v], firstLine[twins[v]]), err)
	return links
}

// refusePorts refuses a:1 beside a, which would pass for two routers and could hide a cycle.
func (l *list) refusePorts(routers map[string]routing.Node) {
	for _, t := range l.terms {
		router := t.name[:max(0, strings.LastIndexByte(t.name, ':'))]
		if _, found := routers[router]; found && !l.Failed() {
			l.Fail(t.line, "%q looks like a port of router %q, and ports need a topology; "+
				"give one, with this list as its routing", t.name, router)
		}
	}
}
