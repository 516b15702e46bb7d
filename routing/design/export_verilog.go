package design

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/verilog"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// This file writes a routing as a Verilog module, and confirms the module by reading it back.
//
// A module knows of a packet only its router, its destination and its way in. A routing may keep a header state
// or ask for the source, so long as the packets that agree on those three are offered the same hops.

// IsVerilog reports whether path is the name for a module that is written.
func IsVerilog(path string) bool { return strings.EqualFold(filepath.Ext(path), ".v") }

// BindingPath is where [VerilogFiles] puts the design file that binds the module at path.
func BindingPath(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + ".yaml" }

// VerilogFiles gives the routing of d as a module for path, and then a design file that binds it and has the rest
// of d. It writes neither; plan them with [files.Plan.AddBeside]. Read through Yosys, they have the dependencies
// and the verdicts of d. from, which may be nil, is as for [Export].
func VerilogFiles(ctx context.Context, path string, d *routing.Design, from *designfile.File) ([]files.Output, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	from = cmp.Or(from, &designfile.File{})
	if err := refuseFairerCopy(d, from); err != nil {
		return nil, err
	}
	f, err := describe(d, from)
	if err != nil {
		return nil, err
	}
	f.Sim, f.Expect, f.Limits, f.Simulate = from.Sim, from.Expect, from.Limits, from.Simulate
	keepSides(f, d.Network)
	table, err := moduleTable(ctx, d, f)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	module, block, err := table.Module(path, fmt.Sprintf("%s, %s routing", d.Name, d.Routing.Name))
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	f.Routing = designfile.Ref{Text: block.Top, Module: block}
	var binding bytes.Buffer
	if err := f.Write(&binding, filepath.Dir(path)); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(binding.Bytes())
	module += verilog.Comment(files.Stamp(BindingPath(path), sum[:])) + "\n"
	if err := readBack(ctx, d, f, module); err != nil {
		return nil, fmt.Errorf("cannot confirm %s by reading it back: %w", path, err)
	}
	return []files.Output{holding(path, module), holding(BindingPath(path), binding.String())}, nil
}

func holding(path, content string) files.Output {
	return files.Output{Path: path, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}}
}

// keepSides leaves endpoints on their edge ports, if f keeps the grid. To a table they are like any other.
func keepSides(f *designfile.File, n *routing.Network) {
	if !n.HasEdges() || f.Topology.Value == "" {
		return
	}
	f.Endpoints = endpoints(n, n.Wiring().Hosts)
	for e := range f.Endpoints {
		f.Endpoints[e].Side = n.Side(routing.Endpoint(e)).String()
	}
}

// moduleTable gathers the routes of d, by the ports of the network that a reader of f will have.
func moduleTable(ctx context.Context, d *routing.Design, f *designfile.File) (*verilog.Table, error) {
	b := &builder{f: f, d: &routing.Design{}, kept: new(kept)}
	if err := b.topology(ctx); err != nil {
		return nil, err
	}
	net, err := format.WithVCs(b.d.Network, f.VCs.Value, 1)
	if err != nil {
		return nil, err
	}
	table, err := verilog.NewTable(net)
	if err != nil {
		return nil, err
	}
	t, err := tabulate(ctx, d)
	if err != nil {
		return nil, err
	}
	next := cdg.PlaceID(0)
	for v := range routing.Node(t.net.Nodes()) {
		for ; int(next) < len(t.g.Places) && t.g.Places[next].At == v; next++ {
			t.gatherWays(next)
		}
		err := t.drain(ctx, v, func(dest routing.Address, all []packet) error {
			routes, err := t.byWayIn(v, dest, all)
			if err != nil {
				return err
			}
			return table.Add(v, dest, routes)
		})
		if err != nil {
			return nil, err
		}
	}
	return table, nil
}

// gatherWays files the packets of a place under each channel and each source by which they come to it.
func (t *tabulator) gatherWays(id cdg.PlaceID) {
	place := &t.g.Places[id]
	for _, h := range t.g.HoldsAt(id) {
		hold := &t.g.Holds[h]
		t.gather(hold.Dests, packet{in: hold.Channel, source: place.Source, state: int(place.State), place: id})
	}
	for _, s := range t.g.StartsAt(id) {
		start := &t.g.Starts[s]
		t.gather(start.Dests, packet{in: routing.NoChannel, source: start.Source, state: int(place.State), place: id})
	}
}

// byWayIn gives a route for each way into v, and refuses packets that came alike and part.
func (t *tabulator) byWayIn(v routing.Node, dest routing.Address, all []packet) (routes []verilog.Route, err error) {
	if err := t.evaluate(v, dest, all); err != nil {
		return nil, err
	}
	for i := range all {
		all[i].hops = slices.Compact(slice.Map(all[i].hops, func(h routing.Hop) routing.Hop {
			h.State = 0
			return h
		}))
	}
	wayIn := func(p packet) int {
		if p.in == routing.NoChannel {
			return -1 - int(p.source)
		}
		return int(p.in)
	}
	for _, alike := range groups(all, wayIn) {
		if disagree(alike) {
			return nil, t.refuseHeader(v, dest, alike)
		}
		in, vc := t.arrival(alike[0])
		routes = append(routes, verilog.Route{In: in, VC: vc, Source: alike[0].source, Hops: alike[0].hops})
	}
	return routes, nil
}

// refuseHeader says what the routing tells some packets apart by.
func (t *tabulator) refuseHeader(v routing.Node, dest routing.Address, alike []packet) error {
	need := "header state"
	if slices.ContainsFunc(groups(alike, func(p packet) int { return p.state }), disagree) {
		need = "the source after the first hop"
	}
	var way string
	if p := alike[0]; p.in == routing.NoChannel {
		way = "from " + t.net.EndpointName(p.source)
	} else {
		way = "by " + t.net.ChannelName(p.in)
	}
	return fmt.Errorf("the routing needs %s, which the module is not given: packets for %s that come to %s %s "+
		"are offered different hops; write a table with -o FILE.yaml, which can hold that",
		need, t.net.AddressName(dest), t.net.NodeName(v), way)
}

// readBack writes f and its module to a temporary folder, loads them as any other input, and compares that with d.
func readBack(ctx context.Context, d *routing.Design, f *designfile.File, module string) error {
	dir := filepath.Join(os.TempDir(), "cdg-export-"+rand.Text())
	remove, err := files.Temporary(dir, func() error { return os.Mkdir(dir, 0o700) })
	if err != nil {
		return err
	}
	defer remove()
	moved := *f
	moved.Routing.Module = f.Routing.Module.Clone()
	source := &moved.Routing.Module.Sources[0].Value
	*source = filepath.Join(dir, filepath.Base(*source))
	binding := files.Output{Path: BindingPath(*source), Write: func(w io.Writer) error { return moved.Write(w, dir) }}
	if err := new(files.Plan).Write(holding(*source, module), binding); err != nil {
		return err
	}
	copied, err := Load(ctx, binding.Path, Settings{})
	if err != nil {
		return err
	}
	return sameFindings(ctx, d, copied)
}

// sameFindings gives the first thing in which the check of a copy differs from that of d.
func sameFindings(ctx context.Context, d, copied *routing.Design) error {
	want, err := analyze.Check(ctx, d, analyze.Options{NoStarvation: true})
	if err != nil {
		return err
	}
	got, err := analyze.Check(ctx, copied, analyze.Options{NoStarvation: true})
	if err != nil {
		return err
	}
	if !slices.Equal(dependencies(want), dependencies(got)) {
		return errors.New("its dependencies are not those of the design")
	}
	summary := func(r *analyze.Result) string {
		return fmt.Sprintf("deadlock %v, livelock %v and delivery %v, with %d of %d pairs broken",
			r.Deadlock.Verdict, r.Livelock.Verdict, r.Delivery.Verdict, r.Delivery.Broken, r.Delivery.Pairs)
	}
	if summary(got) != summary(want) {
		return fmt.Errorf("it has %s, and the design has %s", summary(got), summary(want))
	}
	return nil
}

// dependencies lists them by link and VC, since a copy may have more VCs than are used.
func dependencies(r *analyze.Result) (all [][2]routing.Lane) {
	lane := func(c routing.Channel) routing.Lane {
		l, vc := r.Design.Network.LinkOf(c)
		return routing.Lane{Link: l, VC: vc}
	}
	for c := range routing.Channel(r.Design.Network.Channels()) {
		for _, next := range r.Graph.Next(c) {
			all = append(all, [2]routing.Lane{lane(c), lane(next)})
		}
	}
	return all
}
