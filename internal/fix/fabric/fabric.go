// Package fabric repairs an InfiniBand fabric by what its switches can do: other
// forwarding tables, or a service level (SL) for each path. A fix is files. They are
// written to a temporary folder, read back and checked, and only then offered.
package fabric

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/fix"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/output"
	"github.com/cdg/cdg/internal/suggest"
	"github.com/cdg/cdg/internal/words"
	"github.com/cdg/cdg/routing"
)

// The kinds of repair of a fabric.
const (
	Tables repair.Kind = "tables"
	SLs    repair.Kind = "sls"
)

// The names of the files that a fix writes.
const (
	LFTs    = "opensm-lfts.dump"
	FDBs    = "opensm.fdbs"
	PathSLs = "fabric.psl"
	SLToVL  = "fabric.slvl"
)

// usualVLs is the data lanes that most switches have.
const usualVLs = 8

// Fabric is a design that the tables of a fabric route.
type Fabric struct {
	Design *routing.Design
	Facts  *infiniband.Facts
	infiniband.Parts
	// Reread reads another folder with the settings that gave Design: with the named tables, if any.
	Reread func(ctx context.Context, dir, tables string) (*routing.Design, *infiniband.Facts, error)
}

// Result is the repairs of a fabric, tables first. Close removes their files.
type Result struct {
	*repair.Result
	folders []folder // by fix
}

// Kind gives the name that a fabric has for a kind of repair.
func Kind(by repair.Kind) repair.Kind {
	if by == repair.VCs {
		return SLs
	}
	return by
}

// Find is [repair.Find] for a fabric.
func Find(ctx context.Context, f Fabric, o repair.Options) (_ *Result, err error) {
	if f.Design.Transition != nil {
		return nil, fix.ErrTransition
	}
	kinds := []repair.Kind{Tables, SLs, repair.Turns, repair.Escape}
	var asked []repair.Kind
	for _, by := range o.By {
		if asked = append(asked, Kind(by)); !slices.Contains(kinds, Kind(by)) {
			return nil, fmt.Errorf("unknown kind of repair %q (%s)", by, suggest.Hint(string(by), []string{string(Tables), string(SLs)}))
		}
	}
	if asked == nil {
		asked = kinds[:2]
	}
	before, err := analyze.Check(ctx, f.Design, o.Check)
	if err != nil {
		return nil, err
	}
	r := &Result{Result: &repair.Result{Before: before}}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	for _, by := range kinds {
		if before.Verdict == analyze.Safe || !slices.Contains(asked, by) {
			continue
		}
		err := r.add(ctx, by, f, o)
		if errors.As(err, new(fix.Refusal)) {
			r.Refusals = append(r.Refusals, repair.Refusal{By: by, Reason: err.Error()})
		} else if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// proposal is a fix that is yet to be checked: the files to keep, and the new ones by name.
type proposal struct {
	repair.Fix
	kept    []string
	written []output.File
}

func (r *Result) add(ctx context.Context, by repair.Kind, f Fabric, o repair.Options) (err error) {
	var p proposal
	switch arrives := r.Before.Delivery.Verdict == analyze.Safe && r.Before.Livelock.Verdict == analyze.Safe; {
	case by == repair.Turns:
		return fix.Refuse("an InfiniBand switch routes by the destination alone, so it cannot prohibit a turn; try --by tables")
	case by == repair.Escape:
		return fix.Refuse("an InfiniBand switch has one output for each packet, so it cannot offer an escape; try --by sls")
	case len(f.Design.Doubts) > 0:
		return fix.Refuse("no repair could be proved, since the fabric is only partly understood: %s", f.Design.Doubts[0])
	case groupsLoop(f.Design.Network, f.Facts):
		return fix.Refuse("the multicast tables make a cycle of their own, and no repair changes them; have the subnet manager build the groups on one tree")
	case !arrives && (by == SLs || len(o.By) == 0):
		return fix.Refuse("routes are missing or wrong, which a repair must not cover up; mend them first, or ask for new ones with --by tables")
	case by == Tables:
		p, err = newTables(ctx, f, o.MaxVCs)
	default:
		p, err = newLevels(ctx, f, o.MaxVCs)
		if r.Before.Deadlock.Verdict == analyze.Unsafe && p.Cost.VCs > 1 {
			p.AtLeast, p.Minimum = 2, p.Cost.VCs == 2
		}
	}
	if err != nil {
		return err
	}
	p.By = by
	return r.try(ctx, f, p, o.Check)
}

func newTables(ctx context.Context, f Fabric, maxVCs int) (p proposal, err error) {
	net := f.Design.Network
	if _, has := net.VCRange(); maxVCs > 0 && has > maxVCs {
		return p, fix.Refuse("new tables keep the %d VLs in use, and --max-vcs allows %d", has, maxVCs)
	}
	found, err := newModel(net, f.Facts).reroute(ctx)
	if err != nil {
		return p, err
	}
	switches := 0
	for v := range found.switches {
		if differ(&found.switches[v], &f.Facts.Switches[v], f.Facts.LIDs) {
			switches++
		}
	}
	p.Method, p.Summary = "rerouted", "new forwarding tables"
	if found.reserve == reserveUpDown {
		p.Method, p.Summary = "up-down", "new forwarding tables, rerouted up/down from "+net.NodeName(found.root)
	}
	p.Summary += fmt.Sprintf(": another port in %s of %s entries, on %d of %d switches",
		words.Number(found.entries), words.Number(net.Nodes()*net.Addresses()), switches, net.Nodes())
	if found.mended > 0 {
		p.Summary += "; this mends " + words.Count(found.mended, "broken path")
	}
	facts := *f.Facts
	facts.Switches = found.switches
	write := infiniband.Writer{Network: net, Facts: &facts}
	p.kept, p.written = slices.Concat(f.Topology, f.Multicast, f.Levels), []output.File{
		{Path: LFTs, Write: func(w io.Writer) error { return write.LFTs(ctx, w) }},
		{Path: FDBs, Write: func(w io.Writer) error { return write.FDBs(ctx, w) }},
	}
	return p, nil
}

func newLevels(ctx context.Context, f Fabric, maxVCs int) (p proposal, err error) {
	limit := usualVLs
	if maxVCs > 0 {
		limit = min(maxVCs, infiniband.ManagementVL)
	}
	net := f.Design.Network
	found, err := newModel(net, f.Facts).layer(ctx, limit)
	if err != nil {
		return p, err
	}
	var moved, paths int64
	for e := range routing.Endpoint(net.Endpoints()) {
		for a := range routing.Address(net.Addresses()) {
			if net.Owner(a) != e {
				paths, moved = paths+1, moved+int64(min(1, found.sl(e, a)))
			}
		}
	}
	lanes := make([]string, infiniband.ServiceLevels)
	for sl := range lanes {
		lanes[sl] = strconv.Itoa(sl % found.count)
	}
	p.Method, p.Cost.VCs = "lanes", found.count
	p.Summary = fmt.Sprintf("path SLs on %s: SL 0 for all but %s of %s, with qos_sl2vl %s",
		words.Count(found.count, "VL"), words.Number(moved), words.Count(paths, "path"), strings.Join(lanes, ","))
	write := infiniband.Writer{Network: net, Facts: f.Facts}
	p.kept, p.written = slices.Concat(f.Topology, f.Multicast, f.Tables), []output.File{
		{Path: PathSLs, Write: func(w io.Writer) error { return write.PathSLs(ctx, w, found.sl) }},
		{Path: SLToVL, Write: func(w io.Writer) error { return write.SLToVL(ctx, w, found.count) }},
	}
	return p, nil
}
