package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/compose"
)

// transition turns a design with one routing into the change to it from an older one.
func (b *builder) transition(ctx context.Context) (err error) {
	if b.old != nil {
		b.d, err = b.mix(ctx)
	}
	return b.aboutOld(err)
}

func (b *builder) aboutOld(err error) error {
	if err == nil {
		return nil
	}
	from := b.f.TransitionFrom
	return b.f.At(from.Line, fmt.Errorf("transition-from %s: %w", from.Value, err))
}

func (b *builder) mix(ctx context.Context) (*routing.Design, error) {
	for _, routes := range []designfile.Ref{b.f.Routing, b.old.Routing} {
		if formatOf(routes).WholeRoutes {
			const cause = "%s lists whole routes, " +
				"and does not say what a router does with a packet that another routing brought; give a table"
			return nil, fmt.Errorf(cause, routes.Value)
		}
	}
	trial := b.trialKey() + b.f.Partitions.Chosen.Value
	key := wholeKey{classKey{b.old.Routing.Key(), b.old.VCs.Value}, trial, b.f.VNets.Value}
	old, err := b.kept.old.get(key, func() (*builder, error) {
		old := b.oldBuilder()
		return old, run(ctx, append(old.trafficSteps(), old.restrictions))
	})
	if err != nil {
		return nil, err
	}
	if old.cased || b.cased {
		return nil, errors.New("a Verilog module with free inputs cannot be mixed with another routing; bind them all")
	}
	b.sources = ordered.Add(b.sources, old.sources...)
	b.adopt(old)
	b.commitToPort(old.facts)
	d, err := mixBuilt(ctx, old.unicast(), b.unicast())
	if err != nil {
		return nil, err
	}
	return d, cmp.Or(old.addGroups(ctx, d, true), b.addGroups(ctx, d, false))
}

// oldBuilder is for the old design as it was before the failures of the new one, so that its routes are stale.
func (b *builder) oldBuilder() *builder {
	f, flow := *b.old, b.d.Flow
	// The hardware is the same.
	f.Switching.Value, f.Bubble = cmp.Or(f.Switching.Value, flow.Switching.String()), cmp.Or(f.Bubble, &flow.Bubble)
	f.Wait.Value, f.Reuse.Value = cmp.Or(f.Wait.Value, flow.Wait.String()), cmp.Or(f.Reuse.Value, flow.Reuse.String())
	f.Dumps.Trial, f.Partitions.Chosen = b.f.Dumps.Trial, b.f.Partitions.Chosen
	inheritAdaptive(&f, b.f)
	if formatOf(f.Routing).Takes("vnets") {
		f.VNets = cmp.Or(f.VNets, b.f.VNets)
	}
	old := &builder{f: &f}
	old.kept, _ = b.kept.oldKept.get(struct{}{}, func() (*kept, error) { return new(kept), nil })
	if f.Path != "" {
		old.sources = []string{f.Path}
	}
	return old
}

// ends builds the whole designs before and after the change.
func (b *builder) ends(ctx context.Context) (before, after *routing.Design, err error) {
	old, now := b.oldBuilder(), b.again(*b.f)
	old.isEnd, now.isEnd = true, true
	if before, err = old.build(ctx); err != nil {
		return nil, nil, b.aboutOld(err)
	}
	now.f.TransitionFrom = designfile.Ref{}
	if after, err = now.build(ctx); err != nil {
		return nil, nil, err
	}
	before.Flow, after.Flow = b.d.Flow, b.d.Flow
	return before, after, nil
}

// unicast is b without the multicast groups of an InfiniBand subnet.
func (b *builder) unicast() *builder {
	if !b.hasGroups() {
		return b
	}
	const doubt = "no proof covers a multicast that meets both tables; " +
		"to check unicast alone, name an empty file with -m"
	plain := *b
	plain.d = infiniband.Unicast(b.d)
	plain.d.Doubts, plain.d.Open = append(slices.Clip(b.d.Doubts), doubt), routing.Family{}
	return &plain
}

// addGroups adds to the change d the multicast groups of one of its ends, as far as that end's tables reach.
func (b *builder) addGroups(ctx context.Context, d *routing.Design, old bool) error {
	if !b.hasGroups() || compose.SameNetwork(b.d.Network, d.Network) != nil {
		return nil
	}
	net, both, groups := b.d.Network, b.d.Routing, b.d.Routing
	groups.Start = func(p *routing.Packet) {
		for _, state := range p.ConsultStart(nil, both) {
			if state >= infiniband.ServiceLevels {
				p.Begin(state)
			}
		}
	}
	calc, carriers := net.Space().Calc(), make([]routing.Destinations, net.Endpoints())
	m := routing.Message{Network: net, Traffic: routing.Listed("", carriers), Routing: groups, Copied: true}
	if old {
		m.Routing, m.Old = m.Old, m.Routing
	}
	d.Messages = append(d.Messages, m)
	return routing.EachStart(ctx, net, groups, func(e routing.Endpoint, _ int, dests routing.Destinations) {
		carriers[e] = calc.Or(carriers[e], dests)
	})
}

func mixBuilt(ctx context.Context, old, b *builder) (*routing.Design, error) {
	if old.asDumped() && b.asDumped() {
		return MixDumps(ctx, Dump{Design: old.d, Facts: old.facts}, Dump{Design: b.d, Facts: b.facts})
	}
	for _, facts := range []*infiniband.Facts{old.facts, b.facts} {
		if facts != nil && (facts.HasSLs || facts.HasLanes) {
			return nil, errors.New("a fabric with path SLs or SL-to-VL maps can change only from one dump to " +
				"another, with no other change to either")
		}
	}
	before, after := old.anyHeader(), b.anyHeader()
	if old.facts != nil && b.facts != nil {
		before, after = old.facts.WithoutBounces(before), b.facts.WithoutBounces(after)
	}
	d, err := compose.Change(ctx, before, after)
	if err != nil {
		return nil, err
	}
	for _, end := range []*builder{old, b} {
		if len(end.f.Changes) > 0 && end.d.Network.Channels() < d.Network.Channels() {
			return nil, errors.New("a design with changes does not say what becomes of a packet on a VC that it " +
				"lacks; export it as a table first")
		}
	}
	if len(b.f.Fail) > 0 {
		d.Notes = append(d.Notes,
			"the old routes are those from before the failure, and their own verdicts are for the healthy network")
	}
	if d.Traffic.To != nil {
		d.Traffic = amongSurvivors(d.Network, d.Traffic)
	}
	return d, nil
}

// anyHeader is the design, where a fabric's own tables pass on the header state of another routing.
// They would take it for an SL.
func (b *builder) anyHeader() *routing.Design {
	f := b.f
	if !IsInfiniBand(f.Routing) || f.Reroute.Value != "" && len(f.Fail) > 0 || len(f.Forbid)+len(f.Changes) > 0 {
		return b.d
	}
	d, tables := *b.d, b.d.Routing
	d.Routing.Route = func(p *routing.Packet) {
		var room [4]routing.Hop
		for _, h := range p.Consult(room[:0], tables.Route, routing.AsState(0)) {
			h.State = p.State()
			p.Offer(h)
		}
	}
	if tables.Origin != nil {
		d.Routing.Origin = func(at routing.Position) []routing.Line {
			at.State = 0
			return tables.Origin(at)
		}
	}
	return &d
}

// asDumped reports whether the design is a fabric just as its dumps have it.
func (b *builder) asDumped() bool {
	f := b.f
	return IsInfiniBand(f.Routing) && f.Reroute.Value == "" && !listsTraffic(f) &&
		len(f.Fail)+len(f.Forbid)+len(f.Changes) == 0
}

// describeOld finds the design file of the design that routers switch from.
func (b *builder) describeOld(ctx context.Context) (err error) {
	if b.f.TransitionFrom.Value == "" {
		return nil
	}
	if b.old, err = oldFile(b.f); err == nil {
		err = cmp.Or(b.keepHardware(ctx), inherit(b.old, b.f))
	}
	return b.aboutOld(err)
}

func errOtherHardware(key string) error {
	return fmt.Errorf("the designs differ in their %s, and only routes can change while traffic runs; "+
		"give both the same", key)
}

// inherit gives old what the new design declares beside its routes, since only routes can change while traffic runs.
func inherit(old, now *designfile.File) error {
	stated, wanted := declarations(old), declarations(now)
	for _, key := range slices.Sorted(maps.Keys(stated)) {
		if stated[key] != declarations(new(designfile.File))[key] && stated[key] != wanted[key] {
			return errOtherHardware(key)
		}
	}
	unrouted := withoutRoutings(now)
	if old.Classes == nil {
		old.Classes = unrouted.Classes
	}
	if !old.Partitions.Given() {
		old.Partitions = unrouted.Partitions
	}
	if old.Classes != nil {
		old.VCs, old.Traffic = now.VCs, now.Traffic
	}
	old.Multicast, old.Resources = now.Multicast, now.Resources
	return nil
}

func withoutRoutings(f *designfile.File) (out designfile.File) {
	out.Classes, out.Partitions.Jobs = slices.Clone(f.Classes), slices.Clone(f.Partitions.Jobs)
	for i := range out.Classes {
		out.Classes[i].Routing = designfile.Ref{}
	}
	for i := range out.Partitions.Jobs {
		out.Partitions.Jobs[i].Routing = designfile.Ref{}
	}
	return out
}

// declarations writes out each thing that f declares beside its routes.
func declarations(f *designfile.File) map[string]string {
	unrouted := withoutRoutings(f)
	parts := map[string]designfile.File{
		"classes": {Classes: unrouted.Classes}, "partitions": {Partitions: unrouted.Partitions},
		"multicast": {Multicast: f.Multicast}, "resources or dependencies": {Resources: f.Resources},
	}
	if f.Classes != nil {
		parts["vcs"], parts["traffic"] = designfile.File{VCs: f.VCs}, designfile.File{Traffic: f.Traffic}
	}
	written := map[string]string{}
	for _, key := range []string{"classes", "partitions", "multicast", "resources or dependencies", "vcs", "traffic"} {
		var text strings.Builder
		part := parts[key]
		_ = part.Write(&text, "") // a builder takes all
		written[key] = text.String()
	}
	return written
}

func oldFile(f *designfile.File) (*designfile.File, error) {
	from := f.TransitionFrom
	ref, err := resolve(f.Disk, designfile.Text{Value: from.Value}, f.Dir(from.Line), specNames(algorithm.List()))
	if err != nil {
		return nil, err
	}
	old := &designfile.File{
		Disk:     f.Disk,
		Topology: f.Topology, Routing: ref, Endpoints: f.Endpoints, Chosen: f.Chosen, Roots: f.Roots,
		Traffic: f.Traffic, Path: f.Path,
		Dumps: designfile.Dumps{
			Subnet: f.Dumps.Subnet, LMC: f.Dumps.LMC, SwitchPaths: f.Dumps.SwitchPaths, ReplySL: f.Dumps.ReplySL,
		},
	}
	switch kind := formatOf(ref); {
	case ref.Value == Stdin:
		return nil, errors.New("the old routing cannot come from standard input; name a file")
	case kind.Name == designFile:
		if old, err = Describe(ref.Value, Settings{Disk: f.Disk}); err != nil {
			return nil, err
		} else if old.TransitionFrom.Value != "" {
			return nil, errors.New("that design is itself a change of routes; name one of its two ends")
		}
	case isFolder(ref):
		old.Topology, old.Dumps.Subnet = designfile.Topology{}, designfile.Ref{}
		old.Topology.Ref = ref
		fallthrough
	case kind.Name == infiniBand:
		old.Dumps.Multicast = f.Dumps.Multicast
		if !isFolder(ref) && IsInfiniBand(f.Routing) {
			old.Dumps.PathSLs, old.Dumps.SL2VL = f.Dumps.PathSLs, f.Dumps.SL2VL
		}
	case !f.Topology.Given() && (!kind.ImpliesNetwork() || kind.WholeRoutes):
		return nil, errors.New("the new table has no topology for the old routing to run on; " +
			"name one as the design, and the table with --routing")
	default:
		old.VCs = f.VCs
		if kind.Takes("match") {
			old.Match = f.Match
		}
	}
	return old, nil
}
