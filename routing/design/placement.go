package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/multistage"
	"github.com/cdg/cdg/routing/traffic"
)

// isLogical reports whether t is a logical topology. An edge list reads as flows too, and is those unless it is placed.
func isLogical(t designfile.Traffic) bool {
	if formatNamed(t.Value).Roles == format.Topology {
		return t.Placement.Value != "" || !strings.HasPrefix(files.Ext(t.Value), ".edge")
	}
	return !t.IsPath && traffic.LogicalFamily(t.Value) != ""
}

// resolvePlacement finds the file of a placement, and refuses one that has nothing to place.
func resolvePlacement(f *designfile.File) (err error) {
	given := f.Traffic.Placement.Text
	switch {
	case given.Value == "":
		return nil
	case slices.ContainsFunc(f.Partitions.Jobs, func(j designfile.Job) bool { return j.Traffic.Given() }):
		return f.At(given.Line, errors.New("placement cannot be combined with a job that has traffic of its own; "+
			"give all jobs one logical topology, or list the flows"))
	case !isLogical(f.Traffic):
		return f.At(given.Line, fmt.Errorf("placement %s cannot apply: the traffic is no logical topology; "+
			"set traffic to one, such as ring, mesh:4x4 or hypercube", given.Value))
	}
	f.Traffic.Placement, err = resolve(f.Disk, given, f.Dir(given.Line), traffic.PlacementMethods())
	return f.At(given.Line, err)
}

// Placed reports whether the traffic of f is a logical topology.
func Placed(f *designfile.File) bool { return isLogical(f.Traffic) }

// Embedding gives the logical topology of f, which is Placed, on net, the network of its design.
func Embedding(ctx context.Context, f *designfile.File, net *routing.Network) (*traffic.Embedding, error) {
	return (&builder{f: f, kept: new(kept)}).embedding(ctx, net)
}

func (b *builder) placedTraffic(ctx context.Context) (routing.Traffic, error) {
	if multistage.Derive(b.d.Network) != nil {
		return routing.Traffic{}, errors.New("a logical topology needs endpoints that both send and receive, " +
			"and a switch fabric has inputs and outputs; list the flows")
	}
	e, err := b.embedding(ctx, b.d.Network)
	if err != nil {
		return routing.Traffic{}, err
	}
	return e.Traffic(b.d.Network)
}

func (b *builder) embedding(ctx context.Context, net *routing.Network) (*traffic.Embedding, error) {
	t := b.f.Traffic
	logical, err := b.logical(ctx, net)
	if err != nil {
		return nil, b.f.At(t.Line, fmt.Errorf("traffic: %w", err))
	}
	method := cmp.Or(t.Placement.Value, "identity")
	e := &traffic.Embedding{Logical: logical, Placement: method}
	switch {
	case t.Placement.IsPath:
		var text []byte
		if text, err = b.readFile(method, traffic.MaxBytes); err == nil {
			e.At, err = traffic.ReadPlacement(method, text, logical, net)
		}
	case t.IsPath && strings.EqualFold(method, "identity"):
		e, err = byName(logical, net)
	default:
		e, err = traffic.Place(method, logical, net)
	}
	if b.f.Path == "" { // the errors of a job get its line
		return e, err
	}
	return e, b.f.At(t.Placement.Line, err)
}

func (b *builder) logical(ctx context.Context, net *routing.Network) (*routing.Network, error) {
	t := b.f.Traffic
	if !t.IsPath {
		return traffic.Logical(t.Value, net)
	}
	g, err := b.read(ctx, formatNamed(t.Value), b.input(t.Value, format.Topology))
	if err != nil {
		return nil, err
	}
	for _, note := range g.Notes {
		if b.d != nil {
			b.d.Notes = ordered.Add(b.d.Notes, "traffic: "+note)
		}
	}
	return g.Network, nil
}

// byName puts each node of a graph on the endpoint of its name, since the order in a file is chance.
func byName(logical, net *routing.Network) (*traffic.Embedding, error) {
	e, find := &traffic.Embedding{Logical: logical, Placement: "identity"}, traffic.Endpoints(net)
	for v := range routing.Node(logical.Nodes()) {
		there, err := find(logical.NodeName(v))
		if err == nil && len(there) > 1 {
			err = fmt.Errorf("router %q has %d endpoints", logical.NodeName(v), len(there))
		}
		if err != nil {
			return nil, fmt.Errorf("placement identity puts each node of a graph on the endpoint of its name, "+
				"and %w; use a placement file", err)
		}
		e.At = append(e.At, there[0])
	}
	return e, nil
}
