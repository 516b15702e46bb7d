package subnet

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// Of builds the design of f if it is a subnet under its own tables. Otherwise it gives nil.
func Of(ctx context.Context, f *designfile.File) (*Routed, error) {
	switch {
	case !design.IsInfiniBand(f.RoutingInForce()):
		return nil, nil
	case len(f.Fail) > 0:
		return nil, errors.New("fail cannot apply: the fix of a fabric is tables or SLs for the cables in its dump; " +
			"dump it after the failure, or add --reroute shortest for a fix of that routing")
	case f.Traffic.Given(), f.Amended():
		return nil, errors.New("traffic, forbid and changes cannot apply: " +
			"the fix of a fabric is its own tables or SLs, for all pairs")
	case f.Resources.Given():
		return nil, errors.New("resources and dependencies cannot apply: the fix of a fabric weighs only its cables; " +
			"fix it without them, and check the result with them")
	}
	return routed(ctx, f)
}

// Cabled builds the design of f if its network is a subnet as it was dumped, whatever its routing. Otherwise it gives nil.
func Cabled(ctx context.Context, f *designfile.File) (*Routed, error) {
	if !design.IsInfiniBand(f.Topology.Ref) || len(f.Fail)+len(f.Forbid) > 0 || design.Layered(f) || f.Endpoints != nil {
		return nil, nil
	}
	whole := *f
	whole.Traffic, whole.Chosen, whole.Changes, whole.VCs = designfile.Traffic{}, nil, nil, designfile.Number{}
	r, err := routed(ctx, &whole)
	if err != nil || r.Facts.Planned {
		return nil, err
	}
	if !f.Traffic.Given() && f.Chosen == nil {
		return r, nil
	}
	whole.Traffic, whole.Chosen, whole.Routing = f.Traffic, f.Chosen, designfile.Ref{Text: designfile.Text{Value: design.StandIn}}
	whole.Dumps.DropTables()
	r.weights, err = routed(ctx, &whole)
	return r, err
}

func routed(ctx context.Context, f *designfile.File) (*Routed, error) {
	d, facts, err := design.Subnet(ctx, f)
	if err != nil {
		return nil, err
	}
	keys := f.Dumps
	parts := infiniband.PartsOf(infiniband.Files{
		Topology: cmp.Or(keys.Subnet.Value, f.Topology.Value), Tables: cmp.Or(keys.Tables.Value, f.Routing.Value),
		Multicast: keys.Multicast.Value, SL2VL: keys.SL2VL.Value, Disk: f.Disk,
	}, d.Sources)
	read := func(ctx context.Context, r Reading) (*routing.Design, *infiniband.Facts, error) {
		if r == (Reading{Whole: true}) && keys.SwitchPaths != nil {
			return d, facts, nil
		}
		return design.Subnet(ctx, r.restate(*f))
	}
	multicast, err := os.Stat(keys.Multicast.Value)
	return &Routed{
		Design: d, Facts: facts, Parts: parts, Read: read, StaysAdaptive: design.StatesAdaptive(f), disk: f.Disk,
		NoMulticast: err == nil && multicast.Size() == 0, OwnReplySL: strings.EqualFold(keys.ReplySL.Value, "own"),
	}, nil
}

// restate changes f into the design file that gives r.
func (r Reading) restate(f designfile.File) *designfile.File {
	keys := &f.Dumps
	switch {
	case r.Managers:
		keys.SwitchPaths = new(true)
	case !r.Whole || keys.SwitchPaths != nil:
	case r.Folder == "":
		// This has the same endpoints as -a, and does not doubt old SLs that leave out the switches.
		keys.Trial.SwitchPaths = true
	default:
		keys.SwitchPaths = new(true)
	}
	if r.Folder != "" {
		f.Topology.Ref = designfile.Ref{Text: designfile.Text{Value: r.Folder}, IsPath: true}
		f.Routing, keys.Subnet = f.Topology.Ref, designfile.Ref{}
		keys.DropTables()
		keys.Tables.Value = r.Tables
	}
	return &f
}
