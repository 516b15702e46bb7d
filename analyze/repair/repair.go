// Package repair finds the ways out for a design that can deadlock: prohibited
// turns, more VCs, an escape, or virtual networks for its message classes. Each is checked
// from scratch, for every property and under the design's own flow control, and comes with its cost.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/analyze/repair/internal/turns"
	"github.com/cdg/cdg/analyze/repair/internal/vcs"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// Kind is a kind of repair.
type Kind string

// The kinds of repair.
const (
	Turns  Kind = "turns"  // prohibit turns
	VCs    Kind = "vcs"    // keep every route, and split channels into VCs
	Escape Kind = "escape" // keep every route, and add an escape
	// Networks keeps every route, and puts message classes, or multicast, on virtual networks.
	Networks Kind = "networks"
	// Settings changes keys of the design, such as its flow control, or those of the tool whose file it is.
	Settings Kind = "settings"
	// Tables gives other entries in destination tables.
	Tables Kind = "tables"
)

// Options adjust Find. The zero value is the default.
type Options struct {
	// By limits the kinds of repair; empty means all.
	By []Kind
	// MaxVCs is the most VCs that a link may end up with, and MaxHops the most links of a route; 0 means no limit.
	MaxVCs, MaxHops int
	Routers         Routers
	// As, if it is ".csv" or ".paths", asks only for repairs that such a file holds.
	As string
	// Check is how the design and its repairs are checked.
	Check analyze.Options
}

// Result is the repairs for one design.
type Result struct {
	Before *analyze.Result
	// Fixes are best first: those that a tool's own file can state, those that ask nothing new of the routers, those
	// that lengthen no route, then those with the fewest VCs, buffers, lost routes and load. A safe design has none.
	Fixes []Fix
	// Refusals say why a kind gave no fix.
	Refusals []Refusal
}

// Unrepaired reports whether the design needs a fix and has none.
func (r *Result) Unrepaired() bool { return r.Before.Verdict != analyze.Safe && len(r.Fixes) == 0 }

// Refusal is why a kind of repair cannot work, or found nothing.
type Refusal struct {
	By     Kind   `json:"by"`
	Reason string `json:"reason"`
}

// Turn is a pair of links, the second of which starts where the first ends.
type Turn struct{ In, Out routing.Link }

// Fix is one repair.
type Fix struct {
	By Kind
	// Method tells apart the fixes of one kind, and Summary says what to build.
	Method, Summary string
	// After is the check of the repaired design, which is After.Design.
	After *analyze.Result
	// Needs has the wait and the reuse that the fix depends on, where the design left them open. After states them.
	Needs      routing.FlowControl
	Prohibited []Turn
	// Ranking names the routers, from the top down, or the links, in the order that prohibits those turns, if one does.
	Ranking []string
	// Rules are those of a repair by Priority. SharedAS has the switches of each AS in a repair by OneAS, which
	// alone may leave pairs with no route: CutOff names the first of them.
	Rules    []Rule
	SharedAS [][]string
	CutOff   [][2]string
	// Networks lists the message classes of each virtual network.
	Networks [][]string
	// AtLeast is a proved lower bound on the turns, the VCs on a link or the networks that
	// such a repair needs; 0 if there is none. Minimum says that this one meets it.
	AtLeast int
	Minimum bool
	Cost    Cost
	// Set has the keys to change, if the design is a file of a tool such as BookSim, and those alone make the fix.
	Set []Setting
	// Caution says what to settle before building it, if anything.
	Caution string
	// RoutesBy is what the routers must look at, or 0 if the fix leaves the routing as it is.
	RoutesBy measure.RoutesBy
	// Changed counts the entries of the user's table or path list that differ, and Entries has the first of them.
	Changed int
	Entries []Entry
	// NewTables has the switches of an InfiniBand fabric whose forwarding tables change.
	NewTables []routing.Node

	standing standing
	// The fix in the terms of a design file: changes to add, or a whole new file.
	changes []designfile.Change
	file    *designfile.File
	listing *design.Listed
}

// Amend makes the fix in file, which the design was built from.
func (f *Fix) Amend(file *designfile.File) {
	if f.file != nil {
		*file = *f.file
	}
	file.Changes = slices.Concat(file.Changes, f.changes)
	fix.State(file, f.Needs)
}

type proposer func(context.Context, fix.Problem) ([]fix.Proposal, error)

// Find checks d and, unless it is safe, looks for repairs.
//
// Message classes, multicast and declared resources are rebuilt around a repaired
// routing, so a design with those must be as design.Load gave it.
func Find(ctx context.Context, d *routing.Design, o Options) (*Result, error) {
	if wantsLossless(d, o) {
		return findLossless(ctx, d, o)
	}
	if err := o.refuse(d); err != nil {
		return nil, err
	}
	kinds := []Kind{Networks, Tables, Turns, VCs, Escape, Settings}
	proposers := map[Kind]proposer{
		Networks: proposeNetworks, Turns: turns.Propose, VCs: vcs.Propose, Escape: proposeEscape,
		Settings: settings{asked: len(o.By) > 0}.propose,
	}
	for _, by := range o.By {
		if !slices.Contains(kinds, by) {
			names := text.Each(kinds, func(k Kind) string { return string(k) })
			return nil, fmt.Errorf("unknown kind of repair %q (%s)", by, text.Hint(string(by), names))
		}
	}
	before, err := analyze.Check(ctx, d, o.Check)
	if err != nil {
		return nil, err
	}
	r := &Result{Before: before}
	if before.Verdict == analyze.Safe {
		return r, r.KeepWithinHops(ctx, o.MaxHops)
	}
	p, under := fix.Problem{Before: before, Check: o.Check, MaxVCs: o.MaxVCs, File: design.Remembered(d)}, &underneath{}
	if p.File, err = o.unchangedFile(ctx, p); err != nil {
		return nil, err
	}
	if p.Before, err = searchable(ctx, p); err != nil {
		return nil, err
	}
	p.Check.NoStarvation = true
	if onlyArbitration(before) {
		if err := r.addFair(ctx, p, under, o); err != nil {
			return nil, err
		}
		return r, r.KeepWithinHops(ctx, o.MaxHops)
	}
	hops, listed := &required{file: p.File}, design.ListingKind(p.File)
	kinds = slices.DeleteFunc(kinds, func(by Kind) bool { return !o.wants(by, p.File) })
	seek := func(by Kind, found *Result) error {
		propose := hops.keptBy(o.held(by, listed, proposers[by]))
		if by != Networks && by != Settings && layered(p) {
			propose = under.proposer(propose)
		}
		return found.add(ctx, by, propose, p, under, o.As)
	}
	// The kinds are sought side by side, unless they take turns to fill in hops and under.
	loop := work.Alone(ctx)
	if !layered(p) {
		if err := hops.find(ctx, p.Before); err != nil {
			return nil, err
		}
		loop = ctx
	}
	each := slices.Repeat([]Result{{Before: before}}, len(kinds))
	if err := work.For(loop, len(kinds), func(_, i int) error { return seek(kinds[i], &each[i]) }); err != nil {
		return nil, err
	}
	for _, found := range each {
		r.Fixes, r.Refusals = append(r.Fixes, found.Fixes...), append(r.Refusals, found.Refusals...)
	}
	all := slices.Clone(r.Fixes)
	r.Fixes = slices.DeleteFunc(r.Fixes, func(f Fix) bool { return slices.ContainsFunc(all, f.wastesVCs) })
	for i := 0; i < len(r.Fixes) && before.Starvation != nil; i++ {
		if o.As != "" && (d.Flow.Arbiter != nil || d.Flow.Injection != "") {
			p.File = nil // a listing holds no policy, and a flag cannot take a key away
		}
		if err := r.Fixes[i].makeFair(ctx, p); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(r.Fixes, func(a, b Fix) int {
		return cmp.Or(cmp.Compare(a.standing, b.standing), a.Cost.compare(b.Cost))
	})
	return r, r.KeepWithinHops(ctx, o.MaxHops)
}

// searchable is the check that repairs start from. They rewrite header states, so its graph has those of its routing.
// A path list has one for each hop of each route, so its summary stands in: the repairs are listed and checked anew.
func searchable(ctx context.Context, p fix.Problem) (_ *analyze.Result, err error) {
	if design.ListingKind(p.File) == design.Paths && !layered(p) {
		compact, err := p.Before.Design.Compact(ctx)
		if err != nil {
			return nil, err
		}
		if compact != p.Before.Design {
			return analyze.Check(ctx, compact, p.Check)
		}
	}
	p.Before.Graph.States, err = p.Before.Graph.States.Literal(ctx)
	return p.Before, err
}

// wants reports whether a kind was named or, if none was, suits the design of file.
func (o Options) wants(by Kind, file *designfile.File) bool {
	switch {
	case len(o.By) > 0:
		return slices.Contains(o.By, by)
	case by == Networks:
		return hasMessages(file)
	case by == Tables:
		return design.ListingKind(file) == design.Table || o.Routers.RoutesBy == measure.ByDestination
	}
	return true
}

// refuse refuses a design that has no one routing, and limits that cannot be kept.
func (o Options) refuse(d *routing.Design) error {
	switch {
	case o.MaxVCs < 0 || o.MaxHops < 0:
		return errors.New("a limit cannot be negative")
	case d == nil || d.Network == nil:
		return nil // whatever uses it gives the error
	case d.Transition != nil:
		return fix.ErrTransition
	case d.Jobs != nil && d.Jobs.Overlap() != nil:
		return d.Jobs.Overlap()
	}
	if _, has := measure.VCs(d.Network); o.MaxVCs > 0 && has > o.MaxVCs {
		return fmt.Errorf("the design has %d VCs on a link already, more than the %d allowed; lower its vcs first",
			has, o.MaxVCs)
	}
	return nil
}

// newFix is a proposal with no cost yet. It gives a fix.Refusal if a listing of the kind as cannot hold it.
func newFix(by Kind, p fix.Problem, proposal fix.Proposal, as string) (f *Fix, err error) {
	if as != "" && (proposal.Listing == nil || proposal.Networks != nil) {
		return nil, fix.Refuse("a %s file holds only routes; write the fix to a .yaml file", as)
	}
	f = &Fix{
		By: by, Method: proposal.Method, Summary: proposal.Summary, After: proposal.After, Needs: proposal.Needs,
		AtLeast: proposal.AtLeast, Minimum: proposal.Minimum, Networks: proposal.Networks,
		RoutesBy: proposal.RoutesBy, Changed: proposal.Changed, Entries: proposal.Entries,
		Ranking: proposal.Ranking, Set: proposal.Set,
		changes: proposal.Changes, file: proposal.File, listing: proposal.Listing,
	}
	f.standing, f.Caution = standingOf(by, p, proposal)
	for _, t := range proposal.Prohibited {
		f.Prohibited = append(f.Prohibited, Turn(t))
	}
	switch {
	case f.file != nil:
	case f.changes != nil:
		f.changes[0].Why.Value = cmp.Or(f.changes[0].Why.Value, f.Summary)
	default:
		f.file, err = design.WithListing(p.Before.Design, p.File, f.listing)
	}
	return f, err
}

func (r *Result) add(ctx context.Context, by Kind, propose proposer, p fix.Problem, under *underneath, as string) error {
	var proposals []fix.Proposal
	err := beyondRepair(r.Before)
	if onlyArbitration(r.Before) {
		err = nil
	}
	// The search for networks names a cycle of classes itself.
	if err == nil || by == Settings && mayBeSet(p) || by == Networks && r.Before.Delivery.Verdict == analyze.Undecided {
		proposals, err = propose(ctx, p)
	}
	if fix.Refused(err) || errors.Is(err, cdg.ErrTooLarge) {
		r.Refusals = append(r.Refusals, Refusal{by, err.Error()})
	} else if err != nil {
		return err
	}
	for _, proposal := range proposals {
		f, err := newFix(by, p, proposal, as)
		if fix.Refused(err) {
			r.Refusals = append(r.Refusals, Refusal{by, err.Error()})
			continue
		} else if err != nil {
			return err
		}
		if proposal.File != nil {
			f.Cost, err = under.cost(ctx, r.Before, proposal)
		} else {
			f.Cost, err = CostOf(ctx, r.Before, f.After)
		}
		if err != nil {
			return err
		}
		if f.After.Verdict != analyze.Safe || p.MaxVCs > 0 && f.Cost.VCs > p.MaxVCs {
			return fmt.Errorf("internal error: the repair by %s does not pass its own check", by)
		}
		r.Fixes = append(r.Fixes, *f)
	}
	return nil
}

// wastesVCs reports whether f is a split that needs prohibitions too, and saves less than a tenth
// of the turns of a fix with no split.
func (f *Fix) wastesVCs(plain Fix) bool {
	lengthens := func(c Cost) bool { return c.Routes != nil && c.Routes.Lengthened > 0 }
	savesLittle := len(f.Prohibited) > 0 && 10*len(f.Prohibited) > 9*len(plain.Prohibited)
	return f.By == VCs && plain.By == Turns && savesLittle && (lengthens(f.Cost) || !lengthens(plain.Cost))
}

// beyondRepair refuses a design whose fault no repair may cover up.
func beyondRepair(before *analyze.Result) error {
	if before.Design.Flow.Switching == routing.Bufferless {
		return fix.Refuse("without buffers nothing waits, and a livelock is cured by the priority; " +
			"try --priority oldest-first")
	}
	if p := before.Partitions; p != nil && p.Boxes.Verdict != analyze.Safe {
		return fix.Refuse("routes would still leave their boxes; mend them first")
	}
	switch before.Delivery.Verdict {
	case analyze.Unsafe:
		return fix.Refuse("routes are missing or wrong, which a repair must not cover up; mend them first")
	case analyze.Undecided:
		return fix.Refuse("no repair could be proved: delivery is %s", before.Delivery.Reason)
	}
	return nil
}
