package design

import (
	"cmp"
	"context"
	"encoding"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/partition"
	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/multistage"
	"github.com/cdg/cdg/routing/traffic"
)

// Build makes the design that f, a result of Describe, stands for. Its Sources
// are the files that were read. stdin is read only for the routing "-".
func Build(ctx context.Context, f *designfile.File, stdin io.Reader) (*routing.Design, error) {
	return (&builder{f: f, stdin: stdin}).build(ctx)
}

func (b *builder) build(ctx context.Context) (*routing.Design, error) {
	if b.kept == nil {
		b.kept = new(kept)
		// A file may say what would take over, for its sweeps; as a flag it can only be a slip.
		if reroute := b.f.Reroute; reroute.Value != "" && reroute.Line == 0 && len(b.f.Fail) == 0 {
			return nil, fmt.Errorf("reroute %s cannot apply: nothing has failed; "+
				"name a part with --fail, or try them all with cdg sweep", reroute.Value)
		}
	}
	if b.f.Path != "" {
		b.sources = []string{b.f.Path}
	}
	steps := []step{
		b.oneHardware, b.describeOld, b.messages, b.multicast, b.resources, b.overrides,
		b.arbitration, b.voids, b.finish,
	}
	if err := run(ctx, steps); err != nil {
		return nil, err
	}
	return b.d, nil
}

// messages makes the design of the unicast traffic.
func (b *builder) messages(ctx context.Context) error {
	if b.f.Classes != nil {
		return b.classes(ctx)
	}
	return run(ctx, append(b.trafficSteps(), b.restrictions, b.transition))
}

// trafficSteps make one routing, and say who sends.
func (b *builder) trafficSteps() []step {
	if b.f.Partitions.Given() {
		return []step{b.partitions, b.silence}
	}
	return []step{b.routed, b.flow, b.traffic, b.silence}
}

// finish tells the design where it came from, and how to build the others that it stands for.
func (b *builder) finish(context.Context) error {
	b.settleSenders()
	b.d.Sources, b.d.Open = b.sources, b.family()
	if b.d.Transition != nil && (Layered(b.f) || b.machine != nil) {
		b.d.Transition = &routing.Transition{Ends: b.ends}
	}
	if b.machine == nil {
		return nil
	}
	f := b.f
	if Layered(f) || b.old != nil || len(f.Fail)+len(f.Forbid)+len(f.Changes) > 0 {
		b.machine.Build = b.withJobs
	}
	b.d.Jobs = b.machine
	return nil
}

// again is a builder for a variant of the file, which reads nothing a second time.
func (b *builder) again(f designfile.File) *builder {
	return &builder{
		f: &f, stdin: b.stdin, kept: b.kept, stated: slices.Clip(b.stated),
		rerouteAnyway: b.rerouteAnyway, isEnd: b.isEnd,
	}
}

type step func(context.Context) error

func run(ctx context.Context, steps []step) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

type builder struct {
	f        *designfile.File
	stdin    io.Reader
	d        *routing.Design
	sources  []string
	ownVCs   map[routing.Link]designfile.Link
	capacity format.Capacity
	facts    *infiniband.Facts
	cased    bool          // see format.Parts
	routes   format.Format // of the routing, once that is read
	open     []format.OpenFact
	stated   []string         // the facts that are no longer open, if this is a reading
	kept     *kept            // what earlier builds have read, if this is one of many
	old      *designfile.File // the design of transition-from
	machine  *partition.Machine
	answers  []string // how each routing has met the failures
	// rerouteAnyway has reroute take over although nothing has failed.
	rerouteAnyway bool
	// isEnd marks one end of a change of routes, which need not use all that the change declares.
	isEnd bool
}

func specNames(docs []spec.Doc) []string {
	var names []string
	for _, doc := range docs {
		names = append(append(names, doc.Name), doc.Aliases...)
	}
	return names
}

// whole places err in the design file, if there is one.
func whole(f *designfile.File, err error) error {
	if f.Path == "" {
		return err
	}
	return files.At(f.Path, 0, err)
}

// settings refuses what is wrong or cannot apply, before any long work.
func (b *builder) settings(context.Context) error {
	f, routes := b.f, formatOf(b.f.Routing)
	switch {
	case f.VCs.Value > routing.MaxVCs:
		return f.At(f.VCs.Line, tooManyVCs(f.VCs.Value))
	case f.Match.Value != "" && !routes.Takes("match") && !formatOf(f.Reroute).Takes("match"):
		const cause = "match cannot apply: it is for the rows of a table, and the routing is %s"
		return f.At(f.Match.Line, fmt.Errorf(cause, f.Routing.Value))
	case f.Match.Value != "" && !slices.Contains([]string{"first", "all"}, strings.ToLower(f.Match.Value)):
		return f.At(f.Match.Line, fmt.Errorf("unknown match %q (choose from first, all)", f.Match.Value))
	case f.VNets.Value != "" && f.TransitionFrom.Value == "" && !routes.Takes("vnets") &&
		!formatOf(f.Topology.Ref).Takes("vnets"):
		return f.At(f.VNets.Line, errors.New("vnets cannot apply: it is for a configuration of gem5"))
	case !routes.Is(format.Routing):
		const cause = "routing %s is not a table (.csv, .tsv), a path list (.paths) or a script (.star)"
		return cmp.Or(refuseForeign(b.f.Disk, f.Routing.Value), f.At(f.Routing.Line, fmt.Errorf(cause, f.Routing.Value)))
	case !routes.Is(format.Design) && !f.Topology.Given():
		const cause = "routing %s needs a topology; add a line such as \"topology: mesh:4x4\""
		return f.At(f.Routing.Line, whole(f, fmt.Errorf(cause, f.Routing.Value)))
	}
	if err := b.subnetSettings(); err != nil {
		return err
	}
	return b.readFlow(&routing.FlowControl{})
}

func (b *builder) readFlow(flow *routing.FlowControl) error {
	fields := []encoding.TextUnmarshaler{&flow.Switching, &flow.Wait, &flow.Reuse}
	for i, given := range []designfile.Text{b.f.Switching, b.f.Wait, b.f.Reuse} {
		if given.Value == "" {
			continue
		}
		if err := fields[i].UnmarshalText([]byte(given.Value)); err != nil {
			return b.f.At(given.Line, err)
		}
	}
	if b.f.Bubble != nil {
		flow.Bubble = *b.f.Bubble
	}
	for _, part := range b.f.Topology.Parts {
		flow.Bubble = flow.Bubble || bubbles(b.f, part)
	}
	policies, err := Priorities(b.f)
	if len(policies) > 1 {
		return b.f.At(b.f.Priority.Line, errors.New("priority takes one policy here; only cdg sim compares several"))
	} else if len(policies) == 1 {
		flow.Priority = policies[0]
	}
	return err
}

func (b *builder) flow(context.Context) error {
	flow := &b.d.Flow
	if b.f.Routing.Deflects() || len(b.f.Fail) > 0 && b.f.Reroute.Deflects() {
		flow.Switching = routing.Bufferless
	}
	if err := b.readFlow(flow); err != nil {
		return err
	}
	b.commitToPort(b.facts)
	if flow.Reuse == routing.ReuseTail && flow.Switching != routing.Wormhole {
		const cause = "reuse tail cannot apply: it is about wormhole VCs, and the switching is %v"
		return b.f.At(b.f.Reuse.Line, fmt.Errorf(cause, flow.Switching))
	}
	return whole(b.f, b.d.Validate())
}

func (b *builder) traffic(ctx context.Context) (err error) {
	t, net := b.f.Traffic, b.d.Network
	switched := multistage.Derive(net)
	switch {
	case t.Flows != nil:
		flows := traffic.NewFlows(net)
		for _, flow := range t.Flows {
			for _, dest := range flow.To {
				if err := flows.Add(flow.From, dest); err != nil {
					return b.f.At(flow.Line, err)
				}
			}
		}
		b.d.Traffic, err = flows.Traffic("the listed flows")
	case isLogical(t):
		b.d.Traffic, err = b.placedTraffic(ctx)
	case t.IsPath:
		var text []byte
		if text, err = b.readFile(t.Value, traffic.MaxBytes); err == nil {
			b.d.Traffic, err = traffic.Read(ctx, t.Value, text, net)
		}
	case t.Value != "" && switched != nil:
		b.d.Traffic, err = traffic.PatternAcross(t.Value, switched)
	case t.Value != "":
		b.d.Traffic, err = traffic.Pattern(t.Value, net)
	}
	if err == nil && b.facts != nil {
		b.d.Traffic, err = amongChosen(b.f, net, b.d.Traffic)
	}
	if err == nil && switched != nil {
		b.d.Traffic, err = traffic.Forwards(b.d.Traffic, switched)
	}
	if err != nil {
		return b.f.At(t.Line, err)
	}
	return whole(b.f, traffic.Check(b.d.Traffic, net))
}
