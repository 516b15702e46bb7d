package pathlist

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

const routingName = "path list"

// step is what a packet does at one place in its route.
type step struct {
	at  routing.Node
	out routing.Channel // NoChannel at the end
}

// route is one line, bound to a network.
type route struct {
	source      routing.Endpoint
	dest        routing.Address
	state, line int32 // state is that of its first step
}

// routes is a path list bound to a network.
type routes struct {
	file   string
	net    *routing.Network
	steps  []step    // by header state
	listed []route   // in the order of the file, and so of their states
	from   [][]int32 // by source: its routes, in order of destination
	to     []routing.Destinations
}

type binder struct {
	*list
	net      *routing.Network
	links    *format.Finder
	endpoint func(string) (routing.Endpoint, error)
	address  func(string) (routing.Address, error)
	nodeOf   []routing.Node          // by term, once known
	isHost   []bool                  // by term
	channels map[hop]routing.Channel // those found so far
}

// hostNames is the names of the endpoints and the addresses of n that are not those of routers too.
func hostNames(n *routing.Network) map[string]bool {
	names := map[string]bool{}
	for e := range routing.Endpoint(n.Endpoints()) {
		names[n.EndpointName(e)] = true
	}
	for a := range routing.Address(n.Addresses()) {
		names[n.AddressName(a)] = true
	}
	for v := range routing.Node(n.Nodes()) {
		delete(names, n.NodeName(v))
	}
	return names
}

func bind(l *list, n *routing.Network) *routes {
	hosts := hostNames(n)
	b := binder{
		list: l, net: n, links: format.NewFinder(n), endpoint: format.Endpoints(n), address: format.Addresses(n),
		nodeOf: slices.Repeat([]routing.Node{routing.NoNode}, len(l.terms)), channels: map[hop]routing.Channel{},
		isHost: slice.Map(l.terms, func(t term) bool { return hosts[t.name] }),
	}
	r := &routes{
		file: l.File, net: n, steps: make([]step, 0, len(l.places)), listed: make([]route, 0, len(l.paths)),
		from: make([][]int32, n.Endpoints()), to: make([]routing.Destinations, n.Endpoints()),
	}
	for i, p := range l.paths {
		err := b.add(r, p)
		if i == 0 && len(r.steps) == 0 {
			if _, named := n.NodeNamed(l.terms[0].name); !named {
				err = files.OrTitle(err)
			}
		}
		l.Check(int(p.line), err)
		if l.Failed() {
			return r
		}
	}
	destOf := func(i int32) routing.Address { return r.listed[i].dest }
	for e, own := range r.from {
		slices.SortFunc(own, func(i, j int32) int { return cmp.Or(int(destOf(i)-destOf(j)), int(i-j)) })
		r.to[e] = n.Destinations(slice.Map(own, destOf)...)
	}
	return r
}

func (b *binder) add(r *routes, p path) error {
	terms := b.termsOf(p)
	head, end := terms[0], terms[len(terms)-1]
	first, last := &b.terms[head], &b.terms[end]
	// A host with a name of its own may stand before the first router, or after the last.
	if b.isHost[head] {
		terms = terms[1:]
	}
	if b.isHost[end] {
		terms = terms[:len(terms)-1]
	}
	if len(terms) == 0 {
		return fmt.Errorf("the route names no router between %q and %q", first.name, last.name)
	}
	state := len(r.steps)
	for _, t := range terms {
		if b.nodeOf[t] == routing.NoNode {
			var err error
			if b.nodeOf[t], err = b.net.FindNode(b.terms[t].name); err != nil {
				return err
			}
		}
		r.steps = append(r.steps, step{b.nodeOf[t], routing.NoChannel})
	}
	steps := r.steps[state:]
	for i, t := range terms[1:] {
		var err error
		if steps[i].out, err = b.channel(hop{terms[i], t}); err != nil {
			return err
		}
	}
	source, noSource := b.endpoint(first.name)
	dest, noDest := b.address(last.name)
	if err := cmp.Or(noSource, noDest); err != nil {
		return err
	}
	r.from[source] = append(r.from[source], int32(len(r.listed)))
	r.listed = append(r.listed, route{source, dest, int32(state), p.line})
	return cmp.Or(b.attached(source, steps[0].at), b.attached(b.net.Owner(dest), steps[len(steps)-1].at))
}

// channel is the one that a hop between known routers takes.
func (b *binder) channel(h hop) (routing.Channel, error) {
	if c, found := b.channels[h]; found {
		return c, nil
	}
	from, vc := b.terms[h.from], b.terms[h.to].vc
	links, err := b.links.Find(format.Named{From: b.nodeOf[h.from], To: b.nodeOf[h.to], Port: from.port})
	if err != nil {
		return 0, err
	}
	if len(links) > 1 {
		return 0, fmt.Errorf("a route takes one link from %q; write a route for each port", from.name)
	}
	if err := format.HasVC(b.net, links[0], vc); err != nil {
		return 0, err
	}
	b.channels[h] = b.net.Channel(links[0], vc)
	return b.channels[h], nil
}

func (b *binder) attached(e routing.Endpoint, v routing.Node) error {
	if n := b.net; n.Router(e) != v {
		return fmt.Errorf("endpoint %q is attached to router %q, not to %q",
			n.EndpointName(e), n.NodeName(n.Router(e)), n.NodeName(v))
	}
	return nil
}

// between lists the routes of one pair.
func (r *routes) between(source routing.Endpoint, dest routing.Address) []int32 {
	own := r.from[source]
	first := sort.Search(len(own), func(i int) bool { return r.listed[own[i]].dest >= dest })
	end := sort.Search(len(own), func(i int) bool { return r.listed[own[i]].dest > dest })
	return own[first:end]
}

func (r *routes) stepsOf(route int32) []step {
	if int(route)+1 == len(r.listed) {
		return r.steps[r.listed[route].state:]
	}
	return r.steps[r.listed[route].state:r.listed[route+1].state]
}

func (r *routes) start(p *routing.Packet) {
	choices := r.between(p.Source(), p.Dest())
	if len(choices) == 0 {
		p.Begin(unlisted) // other traffic was asked for, and it must show as undelivered
	}
	for _, i := range choices {
		p.Begin(int(r.listed[i].state))
	}
}

// unlisted is the state of a packet that has no route.
const unlisted = -1

func (r *routes) stepAt(v routing.Node, state int) (s step, found bool) {
	if state < 0 || state >= len(r.steps) {
		return s, false
	}
	return r.steps[state], r.steps[state].at == v
}

func (r *routes) route(p *routing.Packet) {
	if s, found := r.stepAt(p.At(), p.State()); found {
		r.offer(p, s.out, p.State()+1)
	}
}

// offer lets a packet take out, or leave if that is NoChannel.
func (r *routes) offer(p *routing.Packet, out routing.Channel, state int) {
	if out == routing.NoChannel {
		p.Deliver()
		return
	}
	l, vc := r.net.LinkOf(out)
	p.GoAs(l, vc, state)
}

func (r *routes) origin(at routing.Position) []routing.Line {
	if _, found := r.stepAt(at.At, at.State); !found {
		return []routing.Line{{File: r.file}}
	}
	next := sort.Search(len(r.listed), func(i int) bool { return int(r.listed[i].state) > at.State })
	return []routing.Line{{File: r.file, Number: int(r.listed[next-1].line)}}
}
