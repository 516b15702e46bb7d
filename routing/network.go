package routing

import (
	"cmp"
	"slices"
	"sort"

	"github.com/cdg/cdg/routing/addrset"
)

// The parts of a network are numbered from 0, in the order of its Wiring.
type (
	// Node is a router.
	Node int32
	// Link is one direction of a connection between routers.
	Link int32
	// Channel is a resource that a packet can hold: one virtual channel (VC) of a
	// link, or of a buffer inside a router. They are numbered link by link.
	Channel int32
	// Endpoint is a host that sends and receives through one router.
	Endpoint int32
	// Address is a destination. An endpoint may own several, each routed on its own.
	Address int32
)

// The absent value of each part.
const (
	NoNode     Node     = -1
	NoLink     Link     = -1
	NoChannel  Channel  = -1
	NoEndpoint Endpoint = -1
)

// Network is routers, the links between them and the endpoints on them. It is
// immutable, and safe for concurrent use. Do not change a slice that it returns.
// Like a slice, it may panic if given the number of a part that it does not have.
type Network struct {
	name          string
	nodes         []string
	ids           map[string]string
	from, to      []Node
	labels        []label
	labelAt       []int32   // by link, its place in labels from 1, or 0; nil if none has one
	bridges       bool      // some inner link joins two routers
	firstChannel  []Channel // for each link, and one past the last
	channelLink   []Link
	out, in       index[Link] // of the working links
	wired         index[Link] // out, with the failed links too
	ordered       bool        // the links out of each router are in the order of those that they enter
	failed        []bool      // by link; nil if none has
	failedRouters []Node      // ascending
	hosts         []Host      // nil if there is one at each router
	hostsAt       index[Endpoint]
	firstAddress  []Address // for each endpoint, and one past the last
	owner         []Endpoint
	tiers, groups []int
	planes        []Plane
	terminals     []Node // ascending
	parts         []*Inlay
	space         addrset.Space
	grid          *geometry
	nodesByName   func() map[string]Node
}

type label struct {
	name, port, toPort string
	inner              bool
	weight, latency    int
	width              float64
}

func (n *Network) label(l Link) label {
	if n.labelAt == nil || n.labelAt[l] == 0 {
		return label{}
	}
	return n.labels[n.labelAt[l]-1]
}

func (n *Network) setLabel(l Link, to label) {
	if n.labelAt == nil {
		// As a rule all links have labels, or few.
		n.labelAt, n.labels = make([]int32, n.Links()), make([]label, 0, min(n.Links()-int(l), 1<<15))
	}
	if n.labelAt[l] == 0 {
		n.labels = append(n.labels, label{})
		n.labelAt[l] = int32(len(n.labels))
	}
	n.labels[n.labelAt[l]-1] = to
}

// index lists items by router.
type index[T ~int32] struct {
	first []int32
	items []T
}

func newIndex[T ~int32](nodes int, at []Node) index[T] {
	x := index[T]{make([]int32, nodes+1), make([]T, len(at))}
	for _, v := range at {
		x.first[v+1]++
	}
	for v := range nodes {
		x.first[v+1] += x.first[v]
	}
	next := slices.Clone(x.first)
	for i, v := range at {
		x.items[next[v]] = T(i)
		next[v]++
	}
	return x
}

func (x index[T]) of(v Node) []T { return x.items[x.first[v]:x.first[v+1]:x.first[v+1]] }

// Name is the name given in the wiring.
func (n *Network) Name() string { return n.name }

// Nodes is the number of routers.
func (n *Network) Nodes() int { return len(n.nodes) }

// Links is the number of directed links.
func (n *Network) Links() int { return len(n.from) }

// Channels is the number of channels, used or not.
func (n *Network) Channels() int { return len(n.channelLink) }

// Endpoints is the number of endpoints.
func (n *Network) Endpoints() int { return len(n.firstAddress) - 1 }

// Addresses is the number of addresses.
func (n *Network) Addresses() int { return len(n.owner) }

// Wire describes link l.
func (n *Network) Wire(l Link) Wire {
	label := n.label(l)
	return Wire{
		From: n.from[l], To: n.to[l], VCs: n.VCs(l), Name: label.name, Port: label.port, Inner: label.inner,
		Failed: n.Failed(l), Weight: label.weight, Latency: label.latency, Width: label.width, ToPort: label.toPort,
	}
}

// Weight is that of l, or 1 if it has none.
func (n *Network) Weight(l Link) int { return cmp.Or(n.label(l).weight, 1) }

// Inner reports whether l is a resource and no cable; see [Wire].
func (n *Network) Inner(l Link) bool { return n.from[l] == n.to[l] || n.bridges && n.label(l).inner }

// From is the router that l leaves.
func (n *Network) From(l Link) Node { return n.from[l] }

// To is the router that l enters.
func (n *Network) To(l Link) Node { return n.to[l] }

// VCs is the number of virtual channels on l.
func (n *Network) VCs(l Link) int { return int(n.firstChannel[l+1] - n.firstChannel[l]) }

// VCRange gives the fewest and the most VCs on any link.
func (n *Network) VCRange() (fewest, most int) {
	fewest, most = MaxVCs, 1
	for l := range Link(n.Links()) {
		fewest, most = min(fewest, n.VCs(l)), max(most, n.VCs(l))
	}
	return min(fewest, most), most
}

// Out lists the working links that leave v, in ascending order.
func (n *Network) Out(v Node) []Link { return n.out.of(v) }

// In lists the working links that enter v, in ascending order.
func (n *Network) In(v Node) []Link { return n.in.of(v) }

// Between is the first working link from a to b, or else a failed one, or else NoLink.
func (n *Network) Between(a, b Node) Link {
	const few = 16 // for which a scan is quicker
	found, links := NoLink, n.Wired(a)
	if n.ordered && len(links) > few {
		first := sort.Search(len(links), func(i int) bool { return n.to[links[i]] >= b })
		end := first
		for end < len(links) && n.to[links[end]] == b {
			end++
		}
		links = links[first:end]
	}
	for _, l := range links {
		if n.to[l] != b {
			continue
		}
		found = l
		if !n.Failed(l) {
			break
		}
	}
	return found
}

// Channel is virtual channel vc of l.
func (n *Network) Channel(l Link, vc int) Channel { return n.firstChannel[l] + Channel(vc) }

// LinkOf gives the link and the VC that make up c.
func (n *Network) LinkOf(c Channel) (l Link, vc int) {
	l = n.channelLink[c]
	return l, int(c - n.firstChannel[l])
}

// Router is the router that e is attached to.
func (n *Network) Router(e Endpoint) Node {
	if n.hosts == nil {
		return Node(e)
	}
	return n.hosts[e].At
}

// EndpointsAt lists the endpoints attached to v.
func (n *Network) EndpointsAt(v Node) []Endpoint { return n.hostsAt.of(v) }

// Owner is the endpoint that a belongs to.
func (n *Network) Owner(a Address) Endpoint { return n.owner[a] }

// AddressesOf gives the addresses of e: those from first up to, but without, end.
func (n *Network) AddressesOf(e Endpoint) (first, end Address) {
	return n.firstAddress[e], n.firstAddress[e+1]
}

// Forwards reports whether v passes on what others send, as all nodes but terminals do.
func (n *Network) Forwards(v Node) bool {
	_, terminal := slices.BinarySearch(n.terminals, v)
	return !terminal
}

// Manages reports whether e is a manager; see [Host].
func (n *Network) Manages(e Endpoint) bool { return n.hosts != nil && n.hosts[e].Manager }

// Tier is the level of v in a tree-like network, or -1 if the network has none.
func (n *Network) Tier(v Node) int {
	if n.tiers == nil {
		return -1
	}
	return n.tiers[v]
}

// Group is the group of v, or -1 if the network has none.
func (n *Network) Group(v Node) int {
	if n.groups == nil {
		return -1
	}
	return n.groups[v]
}

// HasFailures reports whether a link or a router has failed.
func (n *Network) HasFailures() bool { return n.failed != nil }

// Failed reports whether l is a link that has failed, alone or with one of its routers.
func (n *Network) Failed(l Link) bool { return uint(l) < uint(len(n.failed)) && n.failed[l] }

// FailedRouter reports whether v has failed.
func (n *Network) FailedRouter(v Node) bool {
	_, found := slices.BinarySearch(n.failedRouters, v)
	return found
}

// Wired is Out with the failed links too.
func (n *Network) Wired(v Node) []Link { return n.wired.of(v) }

// Distances gives the fewest links from each router to the router to, or the number of routers if there is no way.
func (n *Network) Distances(to Node) []int {
	hops := slices.Repeat([]int{n.Nodes()}, n.Nodes())
	hops[to] = 0
	for queue := []Node{to}; len(queue) > 0; queue = queue[1:] {
		for _, l := range n.In(queue[0]) {
			if v := n.From(l); hops[v] == n.Nodes() {
				hops[v], queue = hops[queue[0]]+1, append(queue, v)
			}
		}
	}
	return hops
}

// HostVCs is the VCs between router v and a host: the most that a plane of a link out of v has.
func (n *Network) HostVCs(v Node) int {
	widest := 1
	for _, l := range n.Wired(v) {
		for plane := range max(1, len(n.Planes())) {
			first, end := n.PlaneVCs(l, plane)
			widest = max(widest, end-first)
		}
	}
	return widest
}

// Taker is the endpoint that a packet is delivered to by exit, a hop that crosses no link, or else NoEndpoint.
func (n *Network) Taker(at Position, exit Hop) Endpoint {
	switch {
	case !n.Delivers(exit, at.At, at.Dest):
		return NoEndpoint
	case exit.Due:
		return exit.Host
	}
	return n.Owner(at.Dest)
}
