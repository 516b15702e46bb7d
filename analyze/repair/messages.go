package repair

import (
	"cmp"
	"context"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// layered reports whether classes, multicast or declared resources lie on top of
// the routing of a design. Turns, VCs and an escape must go under those.
func layered(p fix.Problem) bool {
	if f := p.File; f != nil {
		return design.Layered(f)
	}
	return p.Before.Design.Messages != nil || p.Before.Graph.States.Branches
}

func hasMessages(f *designfile.File) bool {
	return f != nil && (f.Classes != nil || f.Multicast.Method.Value != "")
}

var errNoFile = fix.Refuse("a design with classes, multicast or declared resources is repaired from its design file; " +
	"load it from one, and change nothing afterwards")

// unchangedFile is the file of p, or nil if repairs would be built from it and the
// design has been changed since it was loaded. They would be repairs of another design.
func (o Options) unchangedFile(ctx context.Context, p fix.Problem) (*designfile.File, error) {
	lists := o.As != "" || o.Routers.RoutesBy != 0 || slices.Contains(o.By, Tables) || design.ListingKind(p.File) != ""
	if p.File == nil || !design.Layered(p.File) && !lists {
		return p.File, nil
	}
	return unchanged(ctx, p)
}

// unchanged is the file of p if that still builds its design, and else nil.
func unchanged(ctx context.Context, p fix.Problem) (*designfile.File, error) {
	again, err := p.TryFile(ctx, p.File)
	if fix.Refused(err) {
		return p.File, nil // each kind of repair will give this reason
	} else if err != nil {
		return nil, err
	}
	again.Design.Name = p.Before.Design.Name
	flow := again.Design.Flow
	if flow.Arbiter != nil {
		flow.Arbiter = p.Before.Design.Flow.Arbiter // each build loads its own
	}
	if flow != p.Before.Design.Flow || again.Evidence().Design != p.Before.Evidence().Design {
		return nil, nil
	}
	return p.File, nil
}

func proposeNetworks(ctx context.Context, p fix.Problem) ([]fix.Proposal, error) {
	switch {
	case p.File == nil && layered(p):
		return nil, errNoFile
	case !hasMessages(p.File):
		return nil, fix.Refuse("the design has no message classes and no multicast to put on virtual networks")
	case p.File.Classes == nil:
		return proposeForMulticast(ctx, p)
	}
	return proposeForClasses(ctx, p)
}

// underneath repairs the routing of a layered design as if it were alone, and then puts the layers back.
type underneath struct {
	plain *analyze.Result // checked once, for all kinds
}

func (u *underneath) proposer(propose proposer) proposer {
	return func(ctx context.Context, p fix.Problem) (proposals []fix.Proposal, refusal error) {
		alone, err := u.problem(ctx, p)
		if err != nil {
			return nil, err
		}
		found, err := propose(ctx, alone)
		if err != nil {
			return nil, err
		}
		for _, proposal := range found {
			whole, err := relayer(ctx, p, u.plain.Design, proposal)
			switch {
			case err == nil:
				proposals = append(proposals, whole)
			case fix.Refused(err):
				refusal = err
			default:
				return nil, err
			}
		}
		if proposals != nil {
			return proposals, nil
		}
		return nil, refusal
	}
}

// withoutLayers is p with only the routing that lies under its layers, which is not yet checked.
func withoutLayers(ctx context.Context, p fix.Problem) (_ fix.Problem, err error) {
	f := p.File
	if f == nil {
		return p, errNoFile
	}
	if slices.ContainsFunc(f.Classes, func(c designfile.Class) bool { return c.Routing.Value != "" }) {
		return p, fix.Refuse("a change would apply to every class, and some have a routing of their own; " +
			"check and fix each routing alone")
	}
	plain := *f
	plain.Classes, plain.Multicast, plain.Resources = nil, designfile.Multicast{}, designfile.Resources{}
	if m := f.Multicast; design.FollowsUnicast(m) {
		// The routing must also serve the pairs of the multicast, which copies add to its traffic.
		plain.Multicast = designfile.Multicast{
			Method: designfile.Text{Value: "copies"}, Group: m.Group, Groups: m.Groups,
		}
	}
	if f.Classes != nil {
		plain.VCs = designfile.Number{Value: design.ClassVCs(f)}
		if plain.Traffic, err = design.ClassTraffic(ctx, f); err != nil {
			return p, err
		}
	}
	d, err := fix.Build(ctx, &plain)
	p.Before, p.File = &analyze.Result{Design: d}, nil
	return p, err
}

// problem is p without its layers.
func (u *underneath) problem(ctx context.Context, p fix.Problem) (fix.Problem, error) {
	f := p.File
	if u.plain == nil {
		alone, err := withoutLayers(ctx, p)
		if err != nil {
			return p, err
		}
		if u.plain, err = analyze.Check(ctx, alone.Before.Design, p.Check); err != nil {
			return p, err
		}
	}
	if u.plain.Verdict == analyze.Safe {
		var layers []string
		for i, given := range []bool{f.Classes != nil, f.Resources.Given(), f.Multicast.Method.Value != ""} {
			if given {
				layers = append(layers, []string{"the classes", "the declared resources", "the multicast"}[i])
			}
		}
		return p, fix.Refuse("the routing is safe by itself; the fault comes with %s", text.Join(layers, "and"))
	}
	p.Before, p.File = u.plain, nil
	return p, beyondRepair(u.plain)
}

// relayer makes a repair of the routing one of the whole design, with the virtual networks that it then needs.
func relayer(ctx context.Context, p fix.Problem, plain *routing.Design, alone fix.Proposal) (fix.Proposal, error) {
	f := *p.File
	if alone.Changes != nil {
		alone.Changes[0].Why.Value = cmp.Or(alone.Changes[0].Why.Value, alone.Summary)
		f.Changes = slices.Concat(f.Changes, alone.Changes)
	} else if listed, err := design.WithListing(plain, p.File, alone.Listing); err != nil {
		return alone, asRefusal(ctx, err)
	} else {
		f = *listed
	}
	fix.State(&f, alone.Needs)
	// Its bound holds for the routing alone.
	whole := alone
	whole.Alone, whole.File, whole.Changes, whole.AtLeast, whole.Minimum = alone.After, &f, nil, 0, false
	// Planes may keep the classes apart already.
	apart := f.Classes == nil
	var err error
	if apart || f.Classes[0].Plane.Value != "" {
		if whole.After, err = p.TryFile(ctx, &f); err != nil && (apart || !fix.Refused(err)) {
			return whole, err
		}
		apart = apart || err == nil && whole.After.Verdict == analyze.Safe
	}
	if !apart {
		p.File = &f
		found, err := proposeForClasses(ctx, p)
		if err != nil {
			return whole, err
		}
		whole.Summary += "; and " + found[0].Summary
		whole.File, whole.After, whole.Networks = found[0].File, found[0].After, found[0].Networks
		return whole, nil
	}
	if whole.After.Verdict != analyze.Safe {
		return whole, fix.Refuse("with its routing repaired the design is still %s", fix.Flaw(whole.After))
	} else if _, vcs := measure.VCs(whole.After.Design.Network); p.MaxVCs > 0 && vcs > p.MaxVCs {
		return whole, fix.Refuse("the repair takes %d VCs, and --max-vcs is %d", vcs, p.MaxVCs)
	}
	return whole, nil
}

// cost is that of a repair of a layered design, whose routes are those of its routing alone.
func (u *underneath) cost(ctx context.Context, before *analyze.Result, proposal fix.Proposal) (Cost, error) {
	cost := buffersOf(before, proposal.After)
	if proposal.Set == nil && proposal.Networks == nil && proposal.Alone == nil {
		cost.AddedBuffers = max(0, cost.AddedBuffers) // what goes is a declared resource or wait, and no buffer
	}
	if proposal.Reroutes {
		was, is := before.Graph.States, proposal.After.Graph.States
		if before.Design.Messages != nil || !alike(was, is) {
			return cost, nil
		}
		return CostOf(ctx, before, proposal.After)
	}
	if proposal.Alone == nil {
		cost.Routes = &RouteCost{}
		return cost, nil
	}
	alone, err := CostOf(ctx, u.plain, proposal.Alone)
	cost.Routes = alone.Routes
	return cost, err
}
