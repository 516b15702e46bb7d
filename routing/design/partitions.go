package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/internal/partition"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/compose"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/topology"
)

// partitions makes the design of the jobs. If they overlap it has the routes of one set, and stands for all.
func (b *builder) partitions(ctx context.Context) (err error) {
	b.d = new(routing.Design)
	if b.machine, err = b.divide(ctx); err == nil {
		b.d = b.machine.Design(b.machine.Running())
	}
	return err
}

// withJobs builds the design with only some jobs running.
func (b *builder) withJobs(ctx context.Context, jobs []*partition.Job) (*routing.Design, error) {
	some := b.again(*b.f)
	some.f.Partitions.Chosen.Value = strings.Join(partition.Names(jobs), ",")
	return some.build(ctx)
}

// reach gives each endpoint the only addresses that it can send to, or is nil if that is all.
func (b *builder) reach() func(routing.Endpoint) routing.Destinations {
	if b.machine == nil {
		return nil
	}
	return b.machine.Reach()
}

// placeJobs gives m its jobs, on links with so many VCs or, for 0, as many as each needs.
// failed, if not nil, is the machine after its failures.
func (b *builder) placeJobs(ctx context.Context, m *partition.Machine, vcs int, failed *routing.Network) error {
	jobs := jobBuilder{builder: b, m: m, vcs: vcs, failed: failed}
	healthy := m.Jobs
	jobs.grids, jobs.built, m.Jobs = map[string]*routing.Network{}, map[string]*partition.Job{}, nil
	for i, entry := range b.f.Partitions.Jobs {
		j, err := jobs.job(ctx, entry)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return b.f.At(entry.Line, fmt.Errorf("job %s: %w", entry.Name.Value, err))
		}
		if failed != nil && b.f.Reroute.Value != "" {
			keepTraffic(j, healthy[i])
		}
		m.Jobs = append(m.Jobs, j)
	}
	return nil
}

// keepTraffic lets a rerouted job send what it sent before: a pair that a new list leaves out has lost its route.
func keepTraffic(j, before *partition.Job) {
	if j.Program == nil || !j.Listed {
		return
	}
	if before.Listed && compose.SameNetwork(before.Sees.Net, j.Sees.Net) == nil {
		j.Traffic = compose.BothTraffics(
			&routing.Design{Traffic: before.Traffic}, &routing.Design{Network: j.Sees.Net, Traffic: j.Traffic})
		return
	}
	j.Traffic, j.Listed = routing.Traffic{}, false
}

// settleVCs gives all links the VCs that the most demanding job needs. Each routing must know of them.
func (b *builder) settleVCs(ctx context.Context, m *partition.Machine) (vcs int, err error) {
	vcs = b.f.VCs.Value
	if err := b.placeJobs(ctx, m, vcs, nil); err != nil {
		return 0, err
	}
	fewest, most := routing.MaxVCs, max(1, vcs)
	for _, j := range m.Jobs {
		if j.Program != nil {
			low, high := j.Sees.Net.VCRange()
			fewest, most = min(fewest, low), max(most, high)
		}
	}
	if vcs == 0 && fewest < most {
		err = b.placeJobs(ctx, m, most, nil)
	}
	return most, err
}

// failJobs routes each job on what the failures leave of it.
func (b *builder) failJobs(ctx context.Context, m *partition.Machine, vcs int) error {
	net, note, err := b.failed()
	if err != nil {
		return err
	}
	if err := b.placeJobs(ctx, m, vcs, net); err != nil {
		return err
	}
	how, answer := "; a job's routes are worked out again if its routing can, and else are stale", recomputed
	if reroute := b.f.Reroute.Value; reroute != "" {
		how, answer = "; every job is rerouted by "+reroute, rerouted
	}
	b.d.Network, b.d.Notes, b.d.Assumes = net, append(b.d.Notes, note+how), append(b.d.Assumes, Dropped)
	failureCaveats(b.d, b.f, answer)
	return nil
}

func (b *builder) divide(ctx context.Context) (*partition.Machine, error) {
	f := b.f
	if err := b.partitionSettings(); err != nil {
		return nil, err
	}
	if err := b.topology(ctx); err != nil {
		return nil, err
	}
	if err := partition.Fits(b.d.Network); err != nil {
		return nil, f.At(f.Topology.Line, err)
	}
	m := &partition.Machine{Base: b.d}
	vcs, err := b.settleVCs(ctx, m)
	if err == nil && len(f.Fail) > 0 {
		err = b.failJobs(ctx, m, vcs)
	}
	if err != nil {
		return nil, err
	}
	if b.d.Network, err = compose.WithVCs(b.d.Network, func(routing.Link) int { return vcs }); err != nil {
		return nil, whole(f, err)
	}
	b.d.Sources = b.sources
	if err := b.machineFlow(ctx, m); err != nil {
		return nil, err
	}
	if chosen := f.Partitions.Chosen; chosen.Value != "" {
		m, err := m.Choose(strings.Split(chosen.Value, ","))
		return m, f.At(chosen.Line, err)
	}
	return m, nil
}

func (b *builder) machineFlow(ctx context.Context, m *partition.Machine) error {
	if m.Example() == nil {
		return whole(b.f, errors.New("every box is a single router, so there is nothing to check"))
	}
	// Flow control is checked against a whole design.
	some := &builder{f: b.f, d: m.Design(nil)}
	if err := some.flow(ctx); err != nil {
		return err
	}
	if b.d.Flow = some.d.Flow; b.d.Flow.Switching == routing.Bufferless {
		return b.f.At(b.f.Partitions.Jobs[0].Line, errors.New("partitions cannot apply under bufferless switching, "+
			"where a packet may be deflected out of any box"))
	}
	return nil
}

// partitionSettings refuses what does not go with partitions.
func (b *builder) partitionSettings() error {
	f, entries := b.f, b.f.Partitions.Jobs
	switch {
	case entries == nil:
		return f.At(f.Partitions.Chosen.Line, errors.New("jobs cannot apply: the design has no partitions"))
	case len(entries) > partition.MaxJobs:
		return f.At(entries[partition.MaxJobs].Line,
			fmt.Errorf("there are %d jobs; the limit is %d", len(entries), partition.MaxJobs))
	case !f.Topology.Given() || f.Topology.InPlace() || f.Topology.IsPath:
		return f.At(entries[0].Line, errors.New("partitions need a topology that is a mesh, torus, "+
			"ring or hypercube, such as \"topology: mesh:4x4\""))
	case f.VCs.Value > routing.MaxVCs:
		return f.At(f.VCs.Line, tooManyVCs(f.VCs.Value))
	}
	if f.Endpoints != nil || f.Chosen != nil || !reflect.ValueOf(f.Dumps).IsZero() {
		const cause = "partitions have one endpoint at each router, and take no keys for InfiniBand; leave those out"
		return f.At(entries[0].Line, errors.New(cause))
	}
	lines := map[string]int{}
	var routes, sends, tables bool
	for _, j := range entries {
		if first, twice := lines[j.Name.Value]; twice {
			return f.At(j.Line,
				fmt.Errorf("job %q is already on line %d; give each a name of its own", j.Name.Value, first))
		}
		lines[j.Name.Value] = j.Line
		routes = routes || j.Routing.Value == ""
		sends = sends || !j.Traffic.Given()
		tables = tables || formatOf(cmp.Or(j.Routing, f.Routing)).Takes("match")
	}
	switch {
	case !routes && f.Routing.Value != "":
		return f.At(f.Routing.Line,
			fmt.Errorf("routing %s cannot apply: every job has a routing of its own", f.Routing.Value))
	case !sends && f.Traffic.Given():
		return f.At(f.Traffic.Line, errors.New("traffic cannot apply: every job has traffic of its own"))
	case !tables && f.Match.Value != "":
		return f.At(f.Match.Line,
			errors.New("match cannot apply: it is for the rows of a table, and no job is routed by one"))
	}
	return nil
}

// jobBuilder makes the jobs of a machine, with one program for all that differ only in their place.
type jobBuilder struct {
	*builder
	m      *partition.Machine
	vcs    int
	failed *routing.Network
	grids  map[string]*routing.Network
	built  map[string]*partition.Job
}

func (b *jobBuilder) job(ctx context.Context, entry designfile.Job) (*partition.Job, error) {
	machine := b.d.Network
	corner, sides, err := partition.ParseBox(machine, entry.At.Value, entry.Size.Value)
	if err != nil {
		return nil, err
	}
	j := &partition.Job{Name: entry.Name.Value, Box: partition.View{Origin: corner}}
	if j.Box.Net, err = b.box(sides, false); err != nil {
		return nil, err
	}
	// Errors get the line of the job, so this file has none.
	own := designfile.File{
		Topology: b.f.Topology, Routing: cmp.Or(entry.Routing, b.f.Routing), VCs: designfile.Number{Value: b.vcs},
		Traffic: entry.Traffic,
	}
	if b.failed != nil {
		own.Routing = cmp.Or(b.f.Reroute, own.Routing)
	}
	own.Routing.Line = 0
	if !own.Traffic.Given() {
		own.Traffic = b.f.Traffic
	}
	switch kind := formatOf(own.Routing); {
	case own.Routing.Value == "":
		return nil, errors.New("it has no routing; give it one, or add a line such as \"routing: xy\" for all")
	case own.Routing.Value == Stdin, !kind.Is(format.Routing), kind.Is(format.Topology) && kind.Name != builtInSpec:
		return nil, fmt.Errorf("routing %s is not a spec, or a file with a table (.csv, .tsv), "+
			"a path list (.paths) or a script (.star)", own.Routing.Value)
	case kind.Takes("match"):
		own.Match.Value = b.f.Match.Value
	}
	sees := strings.ToLower(strings.TrimSpace(entry.Sees.Value))
	if j.Sees, err = b.view(sees, j.Box); err != nil || j.Box.Net.Nodes() == 1 {
		return j, err
	}
	key := fmt.Sprintf("%v %q %q %q %v", sides, sees, own.Routing.Key(), own.Traffic.Value, own.Traffic.Flows)
	if twin := b.built[key]; twin != nil {
		j.Sees.Net, j.Program = twin.Sees.Net, twin.Program
		if sees == "machine" {
			j.Program = new(*twin.Program) // what the machine's routing does depends on the place
		}
		return j, nil
	}
	portable, err := b.program(ctx, j, &own, sees)
	if portable && b.failed == nil {
		b.built[key] = j
	}
	return j, err
}

// program gives j its routing and traffic, and reports whether they suit a job in another place too.
func (b *jobBuilder) program(
	ctx context.Context, j *partition.Job, own *designfile.File, sees string,
) (portable bool, err error) {
	d, err := b.routeOn(ctx, own, j.Sees)
	portable = true
	if err != nil && sees == "" {
		// A routing for a torus has nothing to cross in a box without wrap links, and a file may
		// name routers beyond its box.
		other, otherErr := b.box(j.Box.Net.Grid().Sides, true)
		if formatOf(own.Routing).ImpliesNetwork() {
			other, otherErr = b.beyond(j.Box.Origin)
			portable = false
		}
		if otherErr == nil {
			second, otherErr := b.routeOn(ctx, own, partition.View{Net: other, Origin: j.Sees.Origin})
			if otherErr == nil {
				d, err = second, nil
			}
		}
	}
	if err != nil {
		return false, err
	}
	j.Sees.Net = d.Network
	j.Program = &partition.Program{Routing: d.Routing, Traffic: d.Traffic, Listed: d.Traffic.To != nil}
	b.d.AddRemarks("job "+j.Name+": ", d)
	if own.Traffic.Given() {
		sender := &builder{f: &designfile.File{Traffic: own.Traffic}, d: &routing.Design{Network: j.Box.Net}}
		sender.f.Traffic.Line, sender.f.Traffic.Flows = 0, slices.Clone(own.Traffic.Flows)
		for i := range sender.f.Traffic.Flows {
			sender.f.Traffic.Flows[i].Line = 0
		}
		err = sender.traffic(ctx)
		j.Traffic, j.Listed, b.sources = sender.d.Traffic, false, append(b.sources, sender.sources...)
	} else if j.Listed && sees != "machine" {
		if source, dest, found := b.m.Stray(j); found {
			err = fmt.Errorf("%s has a route from %s to %s, and a job sends only within its box; "+
				"its coordinates start at zero at the box's corner", own.Routing.Value, source, dest)
		}
	}
	return portable, err
}

func (b *jobBuilder) routeOn(ctx context.Context, f *designfile.File, sees partition.View) (*routing.Design, error) {
	own := &builder{f: f, d: &routing.Design{Network: sees.Net}}
	err := own.settings(ctx)
	if err == nil {
		err = own.routing(ctx)
	}
	b.sources, b.cased = ordered.Add(b.sources, own.sources...), b.cased || own.cased
	if err != nil || b.failed == nil {
		return own.d, err
	}
	sees.Net = own.d.Network
	left, err := sees.Failing(b.failed)
	if err != nil || !own.adapts(sees.Net) && (b.f.Reroute.Value == "" || !own.adapts(left)) {
		return own.d, err
	}
	own.d.Network = left
	return own.d, own.recompute(ctx, own)
}

// view is the network that the key sees names.
func (b *jobBuilder) view(sees string, box partition.View) (w partition.View, err error) {
	machine, sides := b.d.Network, box.Net.Grid().Sides
	switch sees {
	case "", "box":
		return box, nil
	case "machine":
		return partition.View{Net: machine, Origin: make([]int, len(sides))}, nil
	case "mesh", "torus", "ring":
		sees += ":" + partition.Size(sides)
	}
	w.Origin = box.Origin
	if !strings.Contains(sees, ":") {
		return w, fmt.Errorf("unknown sees %q (choose from box, machine, mesh, torus, or a topology such as %s)", sees,
			machine.Name())
	}
	if w.Net, err = b.grid(sees); err != nil {
		return w, err
	}
	fits := partition.Fits(w.Net) == nil && len(w.Net.Grid().Sides) == len(sides)
	for dim := 0; fits && dim < len(sides); dim++ {
		side := w.Net.Grid().Sides[dim]
		fits = sides[dim] <= side && side <= machine.Grid().Sides[dim]
	}
	if !fits {
		return w, fmt.Errorf("sees %s cannot apply: it must be a mesh or a torus from the size of the box, %s, "+
			"to that of the machine, %s",
			sees, partition.Size(sides), partition.Size(machine.Grid().Sides))
	}
	return w, nil
}

func (b *jobBuilder) grid(spec string) (net *routing.Network, err error) {
	if net = b.grids[spec]; net == nil {
		net, err = topology.New(spec)
		b.grids[spec] = net
	}
	return net, err
}

// beyond is as much of the machine as coordinates from corner can name.
func (b *jobBuilder) beyond(corner []int) (*routing.Network, error) {
	g := b.d.Network.Grid()
	sides := slices.Clone(g.Sides)
	for dim := range sides {
		if !g.Wraps(dim) {
			sides[dim] -= corner[dim]
		}
	}
	return b.box(sides, false)
}

// box is the network of a box, which keeps the wrap links of each dimension that it spans.
// With none it is a mesh, unless it should stay a torus like its machine.
func (b *jobBuilder) box(sides []int, torus bool) (*routing.Network, error) {
	machine, size := b.d.Network, partition.Size(sides)
	g := machine.Grid()
	open, wraps := make([]bool, len(sides)), false
	for dim, side := range sides {
		open[dim] = side < g.Sides[dim]
		wraps = wraps || !open[dim] && g.Wraps(dim)
	}
	byNumber := strings.HasPrefix(machine.Name(), "hypercube") && len(sides) > 1
	kind, key := "torus:", "box "+size
	if byNumber || g.Kind == routing.Mesh || !wraps && !torus {
		kind = "mesh:"
	}
	switch {
	case !slices.Contains(open, true):
		return machine, nil
	case kind == "mesh:" && !byNumber:
		return b.grid(kind + size)
	case b.grids[key] != nil:
		return b.grids[key], nil
	}
	net, err := b.grid(kind + size)
	if err != nil {
		return nil, err
	}
	w := net.Wiring()
	if byNumber { // as the routers of a hypercube go
		w.Nodes = machine.Wiring().Nodes[:len(w.Nodes)]
	} else {
		w.Grid.Open = open
		w.Wires = slices.DeleteFunc(w.Wires, func(wire routing.Wire) bool {
			dim, sign := net.Heading(net.Between(wire.From, wire.To))
			return open[dim] && net.Coord(wire.To, dim) != net.Coord(wire.From, dim)+sign
		})
	}
	b.grids[key], err = routing.NewNetwork(w)
	return b.grids[key], err
}
