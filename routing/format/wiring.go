package format

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// This file ties the names in a file of routes to a network: it builds the
// network that such a file implies, or finds the file's links in a given one.

// AnyPort stands for each of the links between two routers.
const AnyPort = "*"

// Compare orders names as people do, with r2 before r10.
func Compare(a, b string) int {
	for x, y := a, b; x != "" || y != ""; {
		if x == "" || y == "" {
			return len(x) - len(y)
		}
		restX, restY := pastDigits(x), pastDigits(y)
		if len(restX) == len(x) || len(restY) == len(y) {
			if x[0] != y[0] {
				return cmp.Compare(x[0], y[0])
			}
			x, y = x[1:], y[1:]
			continue
		}
		i, j := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
		if c := cmp.Or(len(i)-len(j), strings.Compare(i, j)); c != 0 {
			return c
		}
		x, y = restX, restY
	}
	return strings.Compare(a, b)
}

func pastDigits(s string) string {
	for s != "" && '0' <= s[0] && s[0] <= '9' {
		s = s[1:]
	}
	return s
}

// Named is a link as a file names it. An empty Port leaves the choice open.
type Named struct {
	From, To routing.Node
	Port     string
}

// Implied holds the highest VC named on each link.
type Implied map[Named]int

// Add names a VC of a link.
func (m Implied) Add(l Named, vc int) {
	if l.Port == AnyPort {
		l.Port = ""
	}
	if highest, ok := m[l]; !ok || vc > highest {
		m[l] = max(vc, 0)
	}
}

// Wires lists the links in an order that does not depend on the file's. Each
// has vcs VCs, or those that it needs if vcs is 0.
func (m Implied) Wires(vcs int) []routing.Wire {
	links := slices.SortedFunc(maps.Keys(m), func(a, b Named) int {
		if a.From != b.From || a.To != b.To {
			return int(cmp.Or(a.From-b.From, a.To-b.To))
		}
		return Compare(a.Port, b.Port)
	})
	wires := make([]routing.Wire, 0, len(links))
	for i, l := range links {
		if l.Port == "" && i+1 < len(links) && links[i+1].From == l.From && links[i+1].To == l.To {
			continue // it is one of the links that have a port
		}
		needs := 1 + max(m[l], m[Named{From: l.From, To: l.To}])
		wires = append(wires, routing.Wire{From: l.From, To: l.To, Port: l.Port, VCs: cmp.Or(vcs, needs)})
	}
	return wires
}

// CheckVCs refuses a setting of vcs that no link can have. 0 is no setting.
func CheckVCs(vcs int) error {
	if vcs < 0 || vcs > routing.MaxVCs {
		return fmt.Errorf("vcs is %d; a link takes 1 to %d", vcs, routing.MaxVCs)
	}
	return nil
}

// WithVCs is n with vcs VCs on each link. If vcs is 0, a network that has one VC
// throughout gets as many as the routes need, and any other keeps its own.
func WithVCs(n *routing.Network, vcs, needed int) (*routing.Network, error) {
	fewest, most := n.VCRange()
	if vcs == 0 && most == 1 {
		vcs = needed
	}
	if vcs == 0 || fewest == vcs && most == vcs {
		return n, nil
	}
	return n.WithVCs(func(routing.Link) int { return vcs })
}

// HasVC refuses a VC that link l lacks.
func HasVC(n *routing.Network, l routing.Link, vc int) error {
	if vc >= n.VCs(l) {
		return fmt.Errorf("link %s has no VC %d (it has %d, numbered from 0); set vcs to %d or more",
			n.LinkName(l), vc, n.VCs(l), vc+1)
	}
	return nil
}

// Finder finds links by name, in time that does not grow with a router's degree.
type Finder struct {
	net     *routing.Network
	between map[[2]routing.Node][]routing.Link
	byPort  map[Named]routing.Link
}

// NewFinder returns a Finder for n.
func NewFinder(n *routing.Network) *Finder {
	f := &Finder{n, make(map[[2]routing.Node][]routing.Link, n.Links()), map[Named]routing.Link{}}
	for l := range routing.Link(n.Links()) {
		w := n.Wire(l)
		ends := [2]routing.Node{w.From, w.To}
		f.between[ends] = append(f.between[ends], l)
		if w.Port != "" {
			f.byPort[Named{w.From, w.To, w.Port}] = l
		}
		if _, taken := f.byPort[Named{w.From, w.To, w.Name}]; w.Name != "" && !taken {
			f.byPort[Named{w.From, w.To, w.Name}] = l
		}
	}
	return f
}

// Between lists the links from a to b.
func (f *Finder) Between(a, b routing.Node) []routing.Link { return f.between[[2]routing.Node{a, b}] }

// Find gives the one link that l means, or each of them for AnyPort. A port is a
// link's port, its name or, unless the ports are numbers too, its index among
// the parallel links.
func (f *Finder) Find(l Named) ([]routing.Link, error) {
	n, links := f.net, f.Between(l.From, l.To)
	if len(links) == 0 {
		return nil, f.noLink(l)
	}
	if l.Port == AnyPort || l.Port == "" && len(links) == 1 {
		return links, nil
	}
	if link, ok := f.byPort[l]; ok {
		return []routing.Link{link}, nil
	}
	ports, byIndex := make([]string, len(links)), true
	for i, link := range links {
		ports[i] = cmp.Or(n.Wire(link).Port, n.Wire(link).Name, strconv.Itoa(i))
		if number, err := strconv.Atoi(ports[i]); err == nil && number != i {
			byIndex = false
		}
	}
	if i, err := strconv.Atoi(l.Port); err == nil && byIndex && i >= 0 && i < len(links) {
		return links[i : i+1], nil
	}
	from, to, choices := n.NodeName(l.From), n.NodeName(l.To), text.List(ports, 12)
	if l.Port == "" {
		return nil, fmt.Errorf("router %q has %d links to %q; give the port of one (%s)", from, len(links), to, choices)
	}
	return nil, fmt.Errorf("router %q has no port %q to %q (choose from %s)", from, l.Port, to, choices)
}

func (f *Finder) noLink(l Named) error {
	n := f.net
	var neighbours []string
	for _, link := range n.Out(l.From) {
		if f.Between(l.From, n.To(link))[0] == link {
			neighbours = append(neighbours, n.NodeName(n.To(link)))
		}
	}
	mend := "no link leaves it"
	if len(neighbours) > 0 {
		mend = "its neighbours are " + text.List(neighbours, 12)
	}
	return fmt.Errorf("router %q has no link to %q (%s)", n.NodeName(l.From), n.NodeName(l.To), mend)
}

// Addresses returns a function that finds an address of n by its name, or by
// that of a router which has no other.
func Addresses(n *routing.Network) func(name string) (routing.Address, error) {
	at := func(v routing.Node) []routing.Address { return AddressesOf(n, n.EndpointsAt(v)) }
	return finder(n, "address", n.Addresses(), n.AddressName, at)
}

// AddressesOf lists the addresses of some endpoints.
func AddressesOf(n *routing.Network, endpoints []routing.Endpoint) (all []routing.Address) {
	for _, e := range endpoints {
		for a, end := n.AddressesOf(e); a < end; a++ {
			all = append(all, a)
		}
	}
	return all
}

// Endpoints is Addresses for endpoints.
func Endpoints(n *routing.Network) func(name string) (routing.Endpoint, error) {
	return finder(n, "endpoint", n.Endpoints(), n.EndpointName, n.EndpointsAt)
}

func finder[T ~int32](
	n *routing.Network, kind string, count int, nameOf func(T) string, at func(routing.Node) []T,
) func(string) (T, error) {
	names, byName := make([]string, count), make(map[string]T, count)
	for i := range names {
		names[i] = nameOf(T(i))
		byName[names[i]] = T(i)
	}
	return func(name string) (T, error) {
		if found, ok := byName[name]; ok {
			return found, nil
		}
		v, err := n.FindNode(name)
		if err != nil {
			return 0, fmt.Errorf("there is no %s %q (%s)", kind, name, text.Hint(name, names))
		}
		here := at(v)
		switch len(here) {
		case 0:
			return 0, fmt.Errorf("router %q has no %s; attach an endpoint to it in the topology, or include it in endpoints",
				name, kind)
		case 1:
			return here[0], nil
		}
		choices := text.Each(here, nameOf)
		return 0, fmt.Errorf("router %q has more than one %s; name one of %s", name, kind, text.List(choices, 12))
	}
}
