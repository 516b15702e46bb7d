// Package algorithm builds the built-in routings from specs such as "dor:order=yx".
//
// Each is an ordinary routing function that asks as little as it can about the
// destination, and keeps what it must remember in the header state, so that the
// analysis can treat many packets as one. A routing names classes of VCs, and
// each link divides the VCs that it has among them.
package algorithm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/multistage"
)

type builtin struct {
	doc   spec.Doc
	build func(context.Context, request) (plan, error)
}

// request is a routing asked for on a network.
type request struct {
	*spec.Spec
	net *routing.Network
	vcs int // those asked for, or else the fewest on any link
}

// plan is a routing and the VCs that it needs.
type plan struct {
	route, start func(*routing.Packet)
	vcs          int   // 0 means 1
	tiers        []int // if it has worked them out, so that they outlast a failure
	shares       bool  // whether it runs on fewer, with classes sharing a VC
	summary      func(context.Context) (*routing.Summary, error)
}

func builtins() []builtin {
	return slices.Concat(shortestPaths(), dimensionOrders(), turnModels(), escapes(), reversals(), upDowns(),
		hamiltonians(), inOuts(), detours(), dragonflyPluses(), deflections(), tags(), nearestExits(), borderGateways())
}

// List describes the built-in routings.
func List() []routing.Builtin {
	return slice.Map(builtins(), func(b builtin) routing.Builtin {
		// One that takes no argument is used, and as a rule shown, by its bare name.
		b.doc.Usage, b.doc.Example = b.doc.Name, cmp.Or(b.doc.Example, b.doc.Name)
		return b.doc
	})
}

// New builds the routing that text names, for net with vcs VCs on each link. If
// vcs is 0, links keep the VCs that they have, raised to what the routing needs.
// It returns the network with those VCs: net itself if nothing changed. The
// routing also runs on any copy of that network with more VCs.
func New(ctx context.Context, text string, net *routing.Network, vcs int) (routing.Routing, *routing.Network, error) {
	s, err := spec.Parse(text, "routing", List())
	if err != nil {
		return routing.Routing{}, nil, err
	}
	if s.Doc.Name == NearestExit {
		inPart := func(part *routing.Inlay, inside string) (routing.Routing, *routing.Network, error) {
			return New(ctx, inside, part.Net, vcs)
		}
		return NewInParts(ctx, text, net, vcs, inPart)
	}
	p, net, err := build(ctx, s, net, vcs)
	if err != nil {
		return routing.Routing{}, nil, fmt.Errorf("routing %q: %w", text, err)
	}
	r := routing.Routing{Name: strings.TrimSpace(text), Route: p.route, Start: p.start}
	if p.summary != nil {
		r = r.WithSummary(p.summary)
	}
	return r, net, nil
}

func build(ctx context.Context, s *spec.Spec, net *routing.Network, vcs int) (plan, *routing.Network, error) {
	if net == nil || net.Nodes() == 0 {
		return plan{}, nil, errors.New("it needs a network")
	}
	if vcs < 0 || vcs > routing.MaxVCs {
		return plan{}, nil, fmt.Errorf("vcs is %d, but a link takes 1 to %d", vcs, routing.MaxVCs)
	}
	if int64(vcs)*int64(net.Links()) > routing.MaxChannels {
		return plan{}, nil, routing.ErrTooManyChannels
	}
	fewest, most := net.VCRange()
	p, err := builtins()[s.Index].build(ctx, request{s, net, cmp.Or(vcs, fewest)})
	switch {
	case s.Err() != nil:
		return p, nil, s.Err()
	case err != nil:
		return p, nil, err
	case vcs > 0 && vcs < p.vcs && !p.shares:
		return p, nil, fmt.Errorf("it needs %d VCs here, not %d; set vcs to %d or leave it out", p.vcs, vcs, p.vcs)
	}
	if vcs == 0 && fewest < p.vcs || vcs > 0 && (vcs != fewest || vcs != most) {
		given := net
		net, err = given.WithVCs(func(l routing.Link) int { return cmp.Or(vcs, max(given.VCs(l), p.vcs)) })
	}
	if err == nil && p.tiers != nil && net.Tier(0) < 0 {
		w := net.Wiring()
		w.Tiers = p.tiers
		net, err = routing.NewNetwork(w)
	}
	return p, net, err
}

// misfit is the error for a network of the wrong shape.
func (r request) misfit(needs, mend string) error {
	if multistage.Derive(r.net) != nil {
		mend = "minimal"
	}
	if r.net.Parts() != nil {
		mend = NearestExit + ":inside=" + r.Doc.Name
	}
	return fmt.Errorf("it needs %s, which %s is not; try %s", needs, cmp.Or(r.net.Name(), "this network"), mend)
}

// needMesh refuses all but a mesh, which must have two dimensions if flat is set.
func (r request) needMesh(flat bool) error {
	needs := "a mesh or a hypercube"
	if flat {
		needs = "a mesh of two dimensions"
	}
	switch g := r.net.Grid(); {
	case g == nil:
		return r.misfit(needs, "up-down")
	case g.Kind == routing.HyperX:
		return r.misfit(needs, "dor")
	case g.Kind != routing.Mesh:
		return r.misfit(needs, "dateline")
	case flat && len(g.Sides) != 2:
		return r.misfit(needs, "negative-first")
	}
	return nil
}

// goClass permits l on the VCs of one of several classes. Each class has an
// equal run of them, the later classes taking any left over. With too few VCs,
// neighbouring classes share one.
func goClass(p *routing.Packet, l routing.Link, class, classes, state int) {
	if l < 0 {
		p.Go(l, 0)
		return
	}
	vcs := p.Network().VCs(l)
	first := class * vcs / classes
	for vc := first; vc == first || vc < (class+1)*vcs/classes; vc++ {
		p.GoAs(l, vc, state)
	}
}
