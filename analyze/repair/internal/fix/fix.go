// Package fix holds what the kinds of repair share. Each kind, in a package
// below this one, proposes changes in the form of a design file; [Problem.Try]
// builds and checks them from scratch, so what is shown is what gets written.
package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/compose"
	"github.com/cdg/cdg/routing/design"
)

// Problem is a design that delivers every packet, but is not proved safe.
type Problem struct {
	Before *analyze.Result
	// Check is how a repaired design is checked.
	Check analyze.Options
	// MaxVCs is the most VCs that a link may end up with, or 0 for no limit.
	MaxVCs int
	// FixedVCs says that the routers cannot change the VC of a packet just anywhere.
	FixedVCs bool
	// File is what the design was built from, or nil if that is not known.
	File *designfile.File
	// Required has the hops that pairs must keep. The driver sees to that; a search may use it to aim better.
	Required []Detour
}

// TryFile builds and checks an amended copy of the design's file. One that cannot be built is a Refusal.
func (p Problem) TryFile(ctx context.Context, f *designfile.File) (*analyze.Result, error) {
	d, err := Build(ctx, f)
	if err != nil {
		return nil, err
	}
	return analyze.Check(ctx, d, p.Check)
}

// Build is TryFile with no check.
func Build(ctx context.Context, f *designfile.File) (*routing.Design, error) {
	if f.Routing.Value == design.Stdin {
		return nil, Refuse("the design must be built anew, and its table came on standard input; " +
			"save the table to a file first")
	}
	d, err := design.Build(ctx, f, nil)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, Refusal(err.Error())
	}
	return d, nil
}

// Try makes the changes and checks the result.
func (p Problem) Try(ctx context.Context, changes ...designfile.Change) (*analyze.Result, error) {
	d, err := design.Apply(ctx, p.Before.Design, changes...)
	if err != nil {
		return nil, err
	}
	return analyze.Check(ctx, d, p.Check)
}

// Proposal is a repair that Try has found safe.
type Proposal struct {
	// Method tells apart the proposals of one kind, in a word or two, such as "dateline".
	Method string
	// Summary says what to build, in a line.
	Summary string
	Changes []designfile.Change
	After   *analyze.Result
	// Needs has the wait and the reuse that the repair depends on, where the design leaves them open.
	Needs routing.FlowControl
	// File is the whole repaired design, in place of Changes, where classes, multicast or resources lie
	// on top of the routing. Alone is then the check of the repaired routing without them, if that changed.
	File  *designfile.File
	Alone *analyze.Result
	// Set has the keys of a tool's own file that the repair changes, and Reroutes says that File has another routing.
	Set      []designfile.Setting
	Reroutes bool
	// Shortcut, if set, says which listed route loses a detour.
	Shortcut string
	// Listing, if set, is the repaired routing as a table or a path list. Where there are no Changes it takes their place.
	Listing *design.Listed
	// Changed counts the entries in which it differs from the user's, and Entries has the first of them.
	Changed int
	Entries []Entry
	// RoutesBy is what the routers must look at, or 0 if the routing stays.
	RoutesBy measure.RoutesBy
	// Networks lists the message classes of each virtual network.
	Networks [][]string
	// Prohibited lists the turns that the changes take away.
	Prohibited []compose.Turn
	// Ranking names the routers or the links in the order that prohibits them, if one does.
	Ranking []string
	// AtLeast is a proved lower bound on the turns, the VCs on a link or the networks that any
	// repair of this kind needs; 0 if there is none. Minimum says that this one meets it.
	AtLeast int
	Minimum bool
}

// Entry is a changed entry of a table or, where At is a source, the changed routes of a pair.
type Entry struct {
	At   string   `json:"at"`
	Dest string   `json:"dest"`
	Was  []string `json:"was"`
	Now  []string `json:"now"`
}

// State writes the flow control that a repair needs into f.
func State(f *designfile.File, needs routing.FlowControl) {
	f.Wait.Value, f.Reuse.Value = cmp.Or(needs.Wait.String(), f.Wait.Value), cmp.Or(needs.Reuse.String(), f.Reuse.Value)
}

// Refusal is the error of a kind of repair that cannot work, or found nothing. It says why.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refuse words a Refusal.
func Refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// Refused reports whether err is a Refusal.
func Refused(err error) bool { return errors.As(err, new(Refusal)) }

// Flaw says why a checked design is not safe.
func Flaw(r *analyze.Result) string {
	for _, f := range []analyze.Finding{r.Delivery.Finding, r.Livelock.Finding, r.Deadlock.Finding} {
		if f.Verdict != analyze.Safe {
			return f.Verdict.String() + " (" + f.Reason + ")"
		}
	}
	if p := r.Partitions; p != nil && p.Boxes.Verdict != analyze.Safe {
		return p.Boxes.Verdict.String() + " (" + p.Boxes.Reason + ")"
	}
	return ""
}

// ErrTransition refuses a design that is a change of routes.
var ErrTransition = errors.New("transition-from cannot apply: a repair is for one routing; " +
	"fix each alone, and change by way of a routing that is safe with both")
