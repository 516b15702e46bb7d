package trace

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/traffic"
)

// names finds the ends of a packet.
type names struct {
	design    *routing.Design
	endpoints func(string) ([]routing.Endpoint, error)
	addresses func(string) ([]routing.Address, error)
	// numbered says that a number stands for the endpoint in that place, which it does unless some name is a number.
	numbered bool
	sources  map[string]routing.Endpoint
	dests    map[string]routing.Address
}

func newNames(d *routing.Design) *names {
	net := d.Network
	n := &names{
		design: d, endpoints: traffic.Endpoints(net), addresses: traffic.Addresses(net), numbered: true,
		sources: map[string]routing.Endpoint{}, dests: map[string]routing.Address{},
	}
	for e := range routing.Endpoint(net.Endpoints()) {
		n.numbered = n.numbered && !isWhole([]byte(net.EndpointName(e)))
	}
	for a := range routing.Address(net.Addresses()) {
		n.numbered = n.numbered && !isWhole([]byte(net.AddressName(a)))
	}
	for v := range routing.Node(net.Nodes()) {
		n.numbered = n.numbered && !isWhole([]byte(net.NodeName(v)))
	}
	return n
}

// flow gives the flow between two names, if the design allows it.
func (n *names) flow(source, dest []byte) (f livelock.Flow, err error) {
	if f.Source, err = remembered(n.sources, source, n.source); err != nil {
		return f, err
	}
	if f.Dest, err = remembered(n.dests, dest, n.dest); err != nil {
		return f, err
	}
	if net := n.design.Network; net.Owner(f.Dest) != f.Source && !n.design.Sends(f.Source, f.Dest) {
		return f, fmt.Errorf("the design's traffic does not let %s send to %s",
			net.EndpointName(f.Source), net.AddressName(f.Dest))
	}
	return f, nil
}

func remembered[T routing.Endpoint | routing.Address](
	known map[string]T, name []byte, find func(string) (T, error),
) (T, error) {
	if found, ok := known[string(name)]; ok {
		return found, nil
	}
	found, err := find(string(name))
	// One endpoint has any number of spellings.
	if err == nil && len(known) < files.MaxRouters {
		known[string(name)] = found
	}
	return found, err
}

// spelled puts the name of an endpoint for its number, which a data frame may have written as 1.0.
func (n *names) spelled(name string) (string, error) {
	net := n.design.Network
	place, err := strconv.ParseUint(strings.TrimSuffix(name, ".0"), 10, 63)
	switch {
	case err != nil || !n.numbered:
		return name, nil
	case place >= uint64(net.Endpoints()):
		return "", fmt.Errorf("there is no endpoint %s; their numbers run from 0 to %d", name, net.Endpoints()-1)
	}
	return net.EndpointName(routing.Endpoint(place)), nil
}

func (n *names) source(name string) (routing.Endpoint, error) {
	name, err := n.spelled(name)
	if err != nil {
		return 0, err
	}
	all, err := n.endpoints(name)
	if err != nil {
		return 0, err
	}
	if len(all) > 1 {
		return 0, fmt.Errorf("router %q has %d endpoints; name one of them", name, len(all))
	}
	return all[0], nil
}

// dest is the first address of an endpoint that has several.
func (n *names) dest(name string) (routing.Address, error) {
	name, err := n.spelled(name)
	if err != nil {
		return 0, err
	}
	all, err := n.addresses(name)
	if err != nil {
		return 0, err
	}
	if net := n.design.Network; net.Owner(all[0]) != net.Owner(all[len(all)-1]) {
		return 0, fmt.Errorf("router %q has several endpoints; name one of them", name)
	}
	return all[0], nil
}
