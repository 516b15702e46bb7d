package repair

import (
	"context"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/internal/diff"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// This file keeps repairs of a routing to what the routers can hold, and restates them as tables or path lists.

// maxPairsUnderChanges is the longest path list whose fix is written as changes. Under changes
// it is explored hop by hop, not by its summary, so the fix of a longer one is a new list.
const maxPairsUnderChanges = 1 << 15

// Entry is a changed entry of a table or, where At is a source, the changed routes of a pair.
type Entry = fix.Entry

// held is propose without what the routers cannot hold, and with the rest as listings where the user has or wants one.
func (o Options) held(by Kind, listed string, propose proposer) proposer {
	if by == Networks || by == Settings {
		return o.heldWhole(propose)
	}
	return func(ctx context.Context, p fix.Problem) (kept []fix.Proposal, refusal error) {
		h, err := o.Routers.settle(p.Before, listed)
		if err != nil {
			return nil, err
		}
		var found []fix.Proposal
		p.FixedVCs = h.changes != nil
		if by == Tables {
			found, err = h.proposeTables(ctx, p)
		} else {
			found, err = propose(ctx, p)
		}
		if by == VCs && h.named != nil && err == nil {
			var datelines []fix.Proposal
			datelines, err = h.proposeDatelines(ctx, p)
			found = slices.Concat(datelines, found)
		}
		if err != nil {
			return nil, err
		}
		// To name a kind of repair is to ask for what it needs.
		if slices.Contains(o.By, by) && o.Routers.RoutesBy == 0 {
			h.by = measure.ByHeader
		}
		if slices.Contains(o.By, by) && o.Routers.VCChange == nil {
			h.changes = nil
		}
		for _, proposal := range found {
			// Turns keep the changes of VC that the routing made; if it made none, they come from rerouting.
			switch err := h.fit(ctx, p, &proposal, o.As, by == Turns && h.own.VCChanges != nil); {
			case err == nil:
				kept = append(kept, proposal)
			case !fix.Refused(err):
				return nil, err
			case refusal == nil:
				refusal = err
			}
		}
		if kept != nil {
			return kept, nil
		}
		return nil, refusal
	}
}

// heldWhole is held for repairs of the whole design file, which are judged only if they have another routing.
func (o Options) heldWhole(propose proposer) proposer {
	return func(ctx context.Context, p fix.Problem) ([]fix.Proposal, error) {
		found, err := propose(ctx, p)
		return slices.DeleteFunc(found, func(proposal fix.Proposal) bool {
			judged := o.Routers.RoutesBy != 0 && proposal.Reroutes && proposal.After.Design.Messages == nil
			return judged && measure.FormOf(proposal.After.Graph.States).By > o.Routers.RoutesBy
		}), err
	}
}

// fit refuses a proposal that the routers cannot hold. as is the kind of listing that is wanted, if any.
func (h hardware) fit(ctx context.Context, p fix.Problem, proposal *fix.Proposal, as string, keepsVCs bool) error {
	form := measure.FormOf(proposal.After.Graph.States)
	if as == "" && proposal.After.Design.Messages != nil {
		return nil // no listing can hold it
	}
	if as == "" && (h.listed == design.Paths || form.By == measure.ByHeader) && h.by == measure.BySource {
		as = design.Paths
	} else if as == "" {
		as = h.listed
	}
	if as == design.Paths && (h.listed != design.Paths || p.Before.Delivery.Pairs > maxPairsUnderChanges) {
		proposal.Changes = nil // they may need the header, or cost more than the list
	}
	if as == design.Paths {
		if err := restate(ctx, p, proposal, as, form); err != nil {
			return err
		}
		form = measure.FormOf(proposal.After.Graph.States)
		form.By = min(form.By, measure.BySource)
	}
	if err := h.refuse(proposal.After.Design.Network, form, keepsVCs); err != nil {
		return err
	}
	proposal.RoutesBy = form.By
	if as == design.Table {
		if err := restate(ctx, p, proposal, as, form); err != nil {
			return err
		}
	}
	if as == "" || as != h.listed {
		return nil
	}
	return listChanges(ctx, p.Before, proposal)
}

// restate gives a proposal a listing, which it reads back and checks. A table says the same as
// the proposal's changes. A path list takes one route where those offer several.
func restate(ctx context.Context, p fix.Problem, proposal *fix.Proposal, kind string, form measure.Form) (err error) {
	if proposal.Listing != nil && proposal.Listing.Kind == kind {
		return nil
	}
	d := proposal.After.Design
	if kind == design.Paths && proposal.Needs != (routing.FlowControl{}) {
		return fix.Refuse("it needs a choice on the way, which a listed route does not have")
	}
	if kind == design.Paths {
		proposal.Listing, err = design.ListPaths(ctx, d)
	} else {
		proposal.Listing, err = listTable(ctx, p, d, form.By < measure.ByHeader)
	}
	if err != nil {
		return asRefusal(ctx, err)
	}
	return readBack(ctx, p, proposal)
}

// listTable gives the table of d, which is to replace the routing of p.
func listTable(ctx context.Context, p fix.Problem, d *routing.Design, stateless bool) (*design.Listed, error) {
	withTopology := p.File != nil && p.File.Topology.Given()
	return design.ListTable(ctx, d, design.TableOptions{Stateless: stateless, WithTopology: withTopology})
}

// readBack checks the design that the listing of a proposal routes.
func readBack(ctx context.Context, p fix.Problem, proposal *fix.Proposal) error {
	f, err := design.WithListing(p.Before.Design, p.File, proposal.Listing)
	if err != nil {
		return asRefusal(ctx, err)
	}
	fix.State(f, proposal.Needs)
	if proposal.After, err = p.TryFile(ctx, f); err != nil {
		return err
	}
	proposal.After.Design.Name = p.Before.Design.Name
	if proposal.After.Verdict != analyze.Safe {
		return fix.Refuse("with the new routes the design is still %s", fix.Flaw(proposal.After))
	}
	return nil
}

func asRefusal(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fix.Refusal(err.Error())
}

// listChanges says how the listing of a proposal differs from the user's.
func listChanges(ctx context.Context, before *analyze.Result, proposal *fix.Proposal) error {
	after := proposal.After
	if proposal.Listing.Kind == design.Paths {
		return listRoutes(ctx, before.Design, proposal)
	}
	match := diff.Match(before.Design.Network, after.Design.Network)
	found, err := match.Entries(ctx, before.Graph.States, after.Graph.States)
	if found == nil {
		return err
	}
	proposal.Changed = found.Count
	for _, e := range found.Listed {
		proposal.Entries = append(proposal.Entries, Entry{At: e.Router, Dest: e.Dest, Was: e.Was, Now: e.Now})
	}
	return nil
}

func listRoutes(ctx context.Context, before *routing.Design, proposal *fix.Proposal) error {
	was, err := design.Routes(ctx, before)
	if err != nil {
		return asRefusal(ctx, err)
	}
	now, err := design.Routes(ctx, proposal.After.Design)
	if err != nil {
		return asRefusal(ctx, err)
	}
	// Both have the same pairs, in the same order.
	take := func(routes *[]design.Route, pair design.Route) (lines []string) {
		for len(*routes) > 0 && (*routes)[0].Source == pair.Source && (*routes)[0].Dest == pair.Dest {
			lines, *routes = append(lines, (*routes)[0].Line), (*routes)[1:]
		}
		slices.Sort(lines)
		return slices.Compact(lines)
	}
	for net := before.Network; len(was) > 0; {
		pair := was[0]
		e := Entry{
			At: net.EndpointName(pair.Source), Dest: net.AddressName(pair.Dest),
			Was: take(&was, pair), Now: take(&now, pair),
		}
		if !slices.Equal(e.Was, e.Now) {
			proposal.Entries = append(proposal.Entries, e)
		}
	}
	proposal.Changed = len(proposal.Entries)
	return nil
}
