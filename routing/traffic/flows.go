package traffic

import (
	"fmt"
	"slices"
	"sync"

	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// Everybody, in a flow, stands for every endpoint but the one at the other end.
const Everybody = "*"

// Flows gathers the pairs of a traffic by name.
type Flows struct {
	directory
	to       [][]routing.Address // by source
	toAll    []bool              // by source
	fromAll  []routing.Address
	allToAll bool
	wide     map[[2]string]bool // the flows so far that stand for several pairs
}

// NewFlows returns an empty list of flows on net.
func NewFlows(net *routing.Network) *Flows {
	return &Flows{
		directory: newDirectory(net), wide: map[[2]string]bool{},
		to: make([][]routing.Address, net.Endpoints()), toAll: make([]bool, net.Endpoints()),
	}
}

// Add lets source, an endpoint or a router, send to dest, which may also be an address.
func (f *Flows) Add(source, dest string) error {
	var sources []routing.Endpoint
	var dests []routing.Address
	var err error
	if source != Everybody {
		if sources, err = f.endpoints(source); err != nil {
			return err
		}
	}
	if dest != Everybody {
		if dests, err = f.addresses(dest); err != nil {
			return err
		}
	}
	// Between routers with many endpoints, each repeat of a flow would add all their pairs again.
	if len(sources) > 1 || len(dests) > 1 {
		if f.wide[[2]string{source, dest}] {
			return nil
		}
		f.wide[[2]string{source, dest}] = true
	}
	if source == Everybody {
		f.fromAll, f.allToAll = append(f.fromAll, dests...), f.allToAll || dest == Everybody
	}
	for _, e := range sources {
		f.to[e], f.toAll[e] = append(f.to[e], dests...), f.toAll[e] || dest == Everybody
	}
	return nil
}

// Traffic is the flows added so far.
func (f *Flows) Traffic(name string) (routing.Traffic, error) {
	net, sets := f.net, make([]routing.Destinations, len(f.to))
	calc, all, common := net.Space().Calc(), net.Space().All(), net.Destinations(f.fromAll...)
	for e := range sets {
		implied := common
		if f.allToAll || f.toAll[e] {
			implied = all
		}
		sets[e] = calc.Or(calc.Minus(implied, net.OwnedBy(routing.Endpoint(e))), net.Destinations(f.to[e]...))
	}
	t := bySource(name, sets)
	return t, Check(t, net)
}

func bySource(name string, sets []routing.Destinations) routing.Traffic {
	return routing.Traffic{Name: name, To: func(source routing.Endpoint) routing.Destinations { return sets[source] }}
}

// Endpoints returns a function that gives the endpoint of a name, or else those of the router of that name.
func Endpoints(net *routing.Network) func(name string) ([]routing.Endpoint, error) {
	return newDirectory(net).endpoints
}

// directory finds endpoints and addresses by name. It reads the names only once one is asked for.
type directory struct {
	net      *routing.Network
	endpoint func() map[string]routing.Endpoint
	address  func() map[string]routing.Address
}

func newDirectory(net *routing.Network) directory {
	return directory{net, byName(net.Endpoints(), net.EndpointName), byName(net.Addresses(), net.AddressName)}
}

func byName[T ~int32](count int, name func(T) string) func() map[string]T {
	return sync.OnceValue(func() map[string]T {
		index := make(map[string]T, count)
		for i := range T(count) {
			index[name(i)] = i
		}
		return index
	})
}

// endpoints gives the endpoint of that name, or else those of the router of that name.
func (d directory) endpoints(name string) ([]routing.Endpoint, error) {
	if e, ok := d.endpoint()[name]; ok {
		return []routing.Endpoint{e}, nil
	}
	v, err := d.net.FindNode(name)
	switch {
	case err != nil:
		names := slice.Make(d.net.Endpoints(), d.net.EndpointName)
		return nil, fmt.Errorf("there is no endpoint %q (%s)", name, text.Hint(name, names))
	case len(d.net.EndpointsAt(v)) == 0:
		return nil, fmt.Errorf("router %q has no endpoint, so it neither sends nor receives", name)
	}
	return d.net.EndpointsAt(v), nil
}

func (d directory) oneEndpoint(name string) (routing.Endpoint, error) {
	all, err := d.endpoints(name)
	if err != nil {
		return 0, err
	}
	if len(all) > 1 {
		return 0, fmt.Errorf("router %q has %d endpoints; name one of them", name, len(all))
	}
	return all[0], nil
}

// knows reports whether a name can stand in a flow.
func (d directory) knows(name string) bool {
	if _, isEndpoint := d.endpoint()[name]; isEndpoint || name == Everybody {
		return true
	}
	_, isRouter := d.net.NodeNamed(name)
	return isRouter
}

func (d directory) addresses(name string) ([]routing.Address, error) {
	if a, ok := d.address()[name]; ok {
		return []routing.Address{a}, nil
	}
	owners, err := d.endpoints(name)
	if err != nil {
		return nil, err
	}
	owned := d.net.OwnedBy(owners...)
	if owned.Empty() {
		return nil, fmt.Errorf("%q has no address, so nothing can be sent to it", name)
	}
	return slices.Collect(d.net.Members(owned)), nil
}

// Addresses returns a function that gives the address of a name, or else those of the endpoint or router of that name.
func Addresses(net *routing.Network) func(name string) ([]routing.Address, error) {
	return newDirectory(net).addresses
}
