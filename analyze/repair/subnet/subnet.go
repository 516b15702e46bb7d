// Package subnet repairs an InfiniBand fabric by what its switches can do: other
// forwarding tables, or a service level (SL) for each path. A fix is the dumps that the
// fabric will give once OpenSM has loaded it, the multicast trees that OpenSM builds included.
// They are written to a temporary folder, read back and checked, and only then offered.
package subnet

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// The kinds of repair of a fabric.
const (
	Tables             = repair.Tables
	SLs    repair.Kind = "sls"
)

// The names of the files that a fix writes.
const (
	LFTs    = "opensm-lfts.dump"
	FDBs    = "opensm.fdbs"
	PathSLs = "fabric.psl"
	SLToVL  = "fabric.slvl"
	// MCFDBs has the multicast trees that were predicted, and HopWeights keeps all groups on one of them.
	MCFDBs        = "opensm.mcfdbs"
	HopWeights    = "hop-weights.txt"
	Configuration = "opensm.conf"
)

// usualVLs is the data lanes that most switches have.
const usualVLs = 8

// Routed is a design that the tables of a fabric route.
type Routed struct {
	Design *routing.Design
	Facts  *infiniband.Facts
	infiniband.Parts
	// NoMulticast says that no host will join a group, and OwnReplySL that a reply does not take its request's SL.
	NoMulticast, OwnReplySL bool
	// StaysAdaptive says that the user has stated adaptive routing, so a fix may not turn it off.
	StaysAdaptive bool
	// Alone says that the tables or the SLs will be used without the rest of the fix's folder.
	Alone bool
	// Read reads a fabric with the settings that gave Design.
	Read func(context.Context, Reading) (*routing.Design, *infiniband.Facts, error)
	// disk has the dumps.
	disk *files.Disk
	// weights, if set, has the traffic that new tables are balanced for.
	weights *Routed
}

// Reading says what [Routed.Read] reads. The zero value is the fabric itself.
type Reading struct {
	Folder, Tables string
	// Whole takes in the paths from and to switches, unless the user has ruled them out.
	// Managers takes them in even so.
	Whole, Managers bool
}

// Result is the repairs of a fabric, tables first. Close removes their files.
type Result struct {
	*repair.Result
	folders map[repair.Kind]folder
}

// Kind gives the name that a fabric has for a kind of repair.
func Kind(by repair.Kind) repair.Kind {
	if by == repair.VCs {
		return SLs
	}
	return by
}

// Find is [repair.Find] for a fabric.
func Find(ctx context.Context, f Routed, o repair.Options) (_ *Result, err error) {
	if f.Design.Transition != nil {
		return nil, fix.ErrTransition
	}
	kinds := []repair.Kind{Tables, SLs, repair.Turns, repair.Escape}
	var asked []repair.Kind
	for _, by := range o.By {
		asked = append(asked, Kind(by))
		if !slices.Contains(kinds, Kind(by)) {
			return nil, fmt.Errorf("unknown kind of repair %q (%s)",
				by, text.Hint(string(by), []string{string(Tables), string(SLs)}))
		}
	}
	if asked == nil {
		asked = kinds[:2]
	}
	o.Check.NoStarvation = true // no file of a subnet holds a policy
	before, err := analyze.Check(ctx, f.Design, o.Check)
	if err != nil {
		return nil, err
	}
	r := &Result{Result: &repair.Result{Before: before}, folders: map[repair.Kind]folder{}}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	if before.Verdict == analyze.Safe {
		return r, r.KeepWithinHops(ctx, o.MaxHops)
	}
	whole, facts, err := f.Read(ctx, Reading{Whole: true})
	if err != nil {
		return nil, err
	}
	j := &job{Routed: f, Options: o, model: newModel(whole.Network, facts), before: before, doubts: whole.Doubts}
	for _, by := range kinds {
		if !slices.Contains(asked, by) {
			continue
		}
		p, err := j.propose(ctx, by)
		if err == nil {
			err = r.try(ctx, j, p)
		}
		if fix.Refused(err) {
			r.Refusals = append(r.Refusals, repair.Refusal{By: by, Reason: err.Error()})
		} else if err != nil {
			return nil, err
		}
	}
	return r, r.KeepWithinHops(ctx, o.MaxHops)
}

// job is a search for the fixes of one fabric. Its model has all the paths that a fix covers.
type job struct {
	Routed
	repair.Options
	*model
	// before is the check of the fabric, and unicast, once it is needed, the same without multicast.
	before, unicast *analyze.Result
	doubts          []string
	// synthesis is set, and before is not, where tables are made from nothing.
	synthesis *synthesis
}

// proposal is a fix that is yet to be checked.
type proposal struct {
	repair.Fix
	multicast multicast
	settings  infiniband.Settings
	// kept is the dumps to copy, and written the new files, by name.
	kept    []string
	written []files.Output
}

// broken reports whether some path is known not to arrive.
func (j *job) broken() bool {
	return j.before != nil && (j.before.Delivery.Verdict == analyze.Unsafe || j.before.Livelock.Verdict == analyze.Unsafe)
}

// propose gives a fix that holds with as many multicast trees as it can.
func (j *job) propose(ctx context.Context, by repair.Kind) (p proposal, err error) {
	switch {
	case by == repair.Turns:
		return p, fix.Refuse("an InfiniBand switch routes by the destination alone, so it cannot prohibit a turn; " +
			"try --by tables")
	case by == repair.Escape:
		return p, fix.Refuse("an InfiniBand switch has one output for each packet, so it cannot offer an escape; " +
			"try --by sls")
	case j.StaysAdaptive:
		return p, fix.Refuse("adaptive routing would override new tables, and leave the paths that SLs are chosen for; " +
			"check other groups with --adaptive or --roots, or turn it off and fix with --adaptive off")
	case len(j.doubts) > 0:
		return p, fix.Refuse("no repair could be proved, since the fabric is only partly understood: %s", j.doubts[0])
	case j.broken() && (by == SLs || len(j.By) == 0):
		return p, fix.Refuse("routes are missing or wrong, which a repair must not cover up; " +
			"mend them first, or ask for new ones with --by tables")
	case by == SLs && j.refuseGroupSLs() != nil:
		return p, j.refuseGroupSLs()
	}
	if err := j.refuseEngine(by); err != nil {
		return p, err
	}
	multicasts, err := j.multicasts(by)
	if err != nil {
		return p, err
	}
	search := j.newLevels
	if j.synthesis != nil {
		search = j.synthesize
	} else if by == Tables {
		search = j.newTables
	}
	for _, c := range multicasts {
		if j.hold(c) {
			p, err = search(ctx, c)
		} else {
			err = fix.Refuse("the multicast trees make a cycle of their own; " +
				"write the fix to a folder, which has hop weights that put them on one tree")
		}
		if !fix.Refused(err) {
			p.By, p.multicast = by, c
			if p.settings.Static {
				p.Summary += "; adaptive routing must be off"
			}
			p.settings.ResetHops = c.broadcast != nil && !j.facts.PlainHops()
			break
		}
	}
	return p, err
}

func (j *job) refuseGroupSLs() error {
	if slices.ContainsFunc(j.facts.Trees, func(t infiniband.Tree) bool { return t.SLs > 1 }) {
		return fix.Refuse("new SLs leave room for multicast on SL 0, and a group has another; try tables on one VL")
	}
	return nil
}

// refuseEngine refuses to leave the tables to an engine that is not likely to make them again.
func (j *job) refuseEngine(by repair.Kind) error {
	const mend = "; write the fix to a folder, which has the tables too"
	switch engine := j.facts.LaneEngine(); {
	case !j.keepsEngine(by):
	case j.facts.Adaptive.Possible():
		return fix.Refuse("the engine may route adaptively, off the paths that the SLs are chosen for" + mend)
	case engine != "":
		return fix.Refuse("the engine %s has SLs of its own, and may route otherwise on other lanes"+mend, engine)
	case j.facts.IdleCables:
		return fix.Refuse("a cable is not active, and the engine will route over it once it is" + mend)
	}
	return nil
}

// tables gives the files of the tables in switches.
func (j *job) tables(ctx context.Context, switches []infiniband.Switch) []files.Output {
	facts := *j.facts
	facts.Switches = switches
	return []files.Output{
		{Path: LFTs, Write: func(w io.Writer) error { return facts.WriteLFTs(ctx, w) }},
		{Path: FDBs, Write: func(w io.Writer) error { return facts.WriteFDBs(ctx, w) }},
	}
}

func (j *job) newTables(ctx context.Context, _ multicast) (p proposal, err error) {
	found, err := j.reroute(ctx)
	if err != nil {
		return p, err
	}
	changed := func(v routing.Node) bool { return differ(&found.switches[v], &j.facts.Switches[v], j.facts.LIDs) }
	p.NewTables = slice.Where(len(found.switches), changed)
	p.Method, p.Summary = "rerouted", "new forwarding tables"
	p.Summary += fmt.Sprintf(": another port in %s of %s entries, on %d of %d switches",
		text.Number(found.entries), text.Number(j.net.Nodes()*j.net.Addresses()), len(p.NewTables), j.net.Nodes())
	if found.mended > 0 {
		p.Summary += "; this mends " + text.Count(found.mended, "broken path")
	}
	// The SLs of the old engine go with it, and a check on one lane holds for any that follow.
	p.settings, p.written = j.facts.Settings(), j.tables(ctx, found.switches)
	if j.broken() {
		p.kept, p.settings.Kept = j.Lanes, j.facts.MapLines() // they may be what drops the packets
	}
	return p, nil
}

// addLevels gives p the files of path SLs on so many lanes.
func (j *job) addLevels(ctx context.Context, p *proposal, lanes int, sl func(routing.Endpoint, routing.Address) uint8) {
	p.settings.Lanes = lanes
	p.written = append(p.written,
		files.Output{Path: PathSLs, Write: func(w io.Writer) error { return j.facts.WritePathSLs(ctx, w, sl) }},
		files.Output{Path: SLToVL, Write: func(w io.Writer) error { return j.facts.WriteSLToVL(ctx, w, lanes) }})
}

func (j *job) newLevels(ctx context.Context, c multicast) (p proposal, err error) {
	limit := usualVLs
	if j.MaxVCs > 0 {
		limit = min(j.MaxVCs, infiniband.ManagementVL)
	}
	layer := j.layer
	if c.apart {
		layer = j.layerApart
	}
	found, err := layer(ctx, limit, j.OwnReplySL)
	if err != nil {
		return p, err
	}
	var moved, paths int64
	for e := range routing.Endpoint(j.net.Endpoints()) {
		for a := range routing.Address(j.net.Addresses()) {
			if j.net.Owner(a) != e {
				paths, moved = paths+1, moved+int64(min(1, found.sl(e, a)))
			}
		}
	}
	p.settings = j.facts.Settings()
	p.Method = "lanes"
	j.addLevels(ctx, &p, found.count, found.sl)
	p.Summary = fmt.Sprintf("path SLs on %s: SL 0 for all but %s of %s",
		text.Count(found.count, "VL"), text.Number(moved), text.Count(paths, "path"))
	if c.apart {
		p.Summary = fmt.Sprintf("path SLs on %s, with SL 0 left to multicast", text.Count(found.count, "VL"))
	}
	if found.count > 1 {
		p.AtLeast, p.Minimum = 2, found.count == 2
	}
	if j.Alone {
		p.kept = slices.Concat(j.Tables, j.Multicast) // of those that disagree, any may be loaded
	} else {
		p.written = append(p.written, j.tables(ctx, j.facts.Switches)...)
	}
	return p, nil
}
