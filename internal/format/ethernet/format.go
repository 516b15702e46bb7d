// Package ethernet reads the routes of a lossless Ethernet, from a folder with the dumps of each switch.
//
// The dumps of a switch give its forwarding table. The gateways in those tables give the cables, and the connected
// subnets that are no cables give the hosts. A destination is a range of addresses that no prefix of any switch
// divides, so the longest match is the same for all of it. Whatever might carry traffic that is not modelled is a doubt.
package ethernet

import (
	"context"
	"errors"
	"slices"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// Name is that of the format.
const Name = "folder of switches' routes"

// Format is the format of these folders.
func Format() format.Format {
	return format.Format{
		Name: Name, Doc: "The routes, addresses and neighbours of each switch of a lossless Ethernet.",
		Roles: format.Topology | format.Routing | format.Design, Files: filesIn, Read: read,
		Holds: func(disk *files.Disk, dir string) format.Role {
			if slices.ContainsFunc(filesIn(disk, dir), func(path string) bool { return holdsRoutes(disk, path) }) {
				return format.Topology | format.Routing
			}
			return 0
		},
	}
}

func read(ctx context.Context, in *format.Input) (*format.Parts, error) {
	if in.As == format.Design {
		return new(format.Parts), nil
	}
	c, p, err := open(ctx, in)
	if err != nil || in.As == format.Topology {
		return p, err
	}
	return p, c.bind(ctx, p, "ECMP", c.dumped)
}

// open gives the cluster in a folder, and its parts but for the routing.
func open(ctx context.Context, in *format.Input) (*cluster, *format.Parts, error) {
	c, err := format.Keep(in, Name, func() (*cluster, error) { return load(ctx, in.Disk, in.Path) })
	if err != nil {
		return nil, nil, err
	}
	in.Sources = append(in.Sources, c.sources...)
	p := &format.Parts{Design: *c.Copy()}
	if in.Network != nil {
		if !sameCables(in.Network, c.Network) {
			return nil, nil, files.At(in.Path, 0, errors.New("these routes are for other switches or cables than "+
				"the topology has; name the folder alone as the design"))
		}
		if p.Network, err = format.WithVCs(in.Network, in.VCs, 1); err != nil {
			return nil, nil, err
		}
	}
	return c, p, p.Lossless(in)
}

func sameCables(a, b *routing.Network) bool {
	x, y := a.Wiring(), b.Wiring()
	return slices.Equal(x.Nodes, y.Nodes) && slices.EqualFunc(x.Wires, y.Wires, func(v, w routing.Wire) bool {
		return v.From == w.From && v.To == w.To && v.Port == w.Port
	})
}
