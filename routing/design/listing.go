package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/pathlist"
	"github.com/cdg/cdg/routing"
)

// This file writes a routing as a table or a path list in memory, and puts that in place of a design's own.

// The kinds of listing, by their extensions.
const (
	Table = ".csv"
	Paths = ".paths"
)

// ListingKind is Table or Paths if the routes of f come from such a file, and else empty.
func ListingKind(f *designfile.File) string {
	switch {
	case f == nil:
		return ""
	case formatOf(f.RoutingInForce()).Takes("match"):
		return Table
	case formatOf(f.RoutingInForce()).Name == pathlist.Format().Name:
		return Paths
	}
	return ""
}

// Listed is a listing: the text of a table or a path list.
type Listed struct {
	Kind, Text string
	net        *routing.Network // whose VCs it uses
}

// outgrows reports whether l was made for more VCs on some link than n has there.
func (l *Listed) outgrows(n *routing.Network) bool {
	for link := range routing.Link(min(n.Links(), l.net.Links())) {
		if l.net.VCs(link) > n.VCs(link) {
			return true
		}
	}
	return false
}

// File is the output that writes l at path.
func (l *Listed) File(path string) files.Output {
	return files.Output{Path: path, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, l.Text)
		return err
	}}
}

// TableOptions shape the table of [ListTable].
type TableOptions struct {
	// Stateless leaves out the header states, which must then make no difference.
	Stateless bool
	// WithTopology says that the table will not be read alone, so its rows need not show who sends.
	WithTopology bool
}

// ListTable gives the table of d. If d goes by the destination alone, that has its unused entries too.
func ListTable(ctx context.Context, d *routing.Design, o TableOptions) (*Listed, error) {
	t, err := newTabulator(ctx, d)
	if err != nil {
		return nil, err
	}
	t.whole = !t.stateful && ReadsOnlyDestination(t.g)
	t.stateless, t.stateful, t.withTopology = o.Stateless, t.stateful && !o.Stateless, o.WithTopology
	t.routerNames = routersNameHosts(t.net)
	if err := t.findColumns(ctx); err != nil {
		return nil, err
	}
	var text strings.Builder
	err = t.write(ctx, &text)
	return &Listed{Table, text.String(), t.net}, err
}

// ReadsOnlyDestination reports whether the routing of g, which has one message, never asks for a packet's input or source.
// A host asks for the input so as not to forward, which is no part of the routing.
func ReadsOnlyDestination(g *cdg.States) bool {
	if g.BySource || !g.ByIn {
		return !g.BySource
	}
	eval := routing.NewEvaluator(g.Routed())
	for _, p := range g.Places {
		if !g.Net.Forwards(p.At) {
			continue
		}
		for dest := range g.Net.Members(p.Dests) {
			_, err := eval.Hops(routing.Position{At: p.At, In: p.Channel, State: int(p.State), Dest: dest})
			if err != nil || eval.Reads().In {
				return false
			}
		}
	}
	return true
}

// wholeRows asks v for every destination, whether or not such a packet comes there.
func (t *tabulator) wholeRows(v routing.Node) error {
	for dest := range routing.Address(t.net.Addresses()) {
		all := []packet{{in: routing.NoChannel}}
		// A routing need not have an answer for a packet that it never meets.
		if err := t.evaluate(v, dest, all); err != nil || len(all[0].hops) == 0 {
			continue
		}
		if err := t.hopRows(t.record(v, dest), v, dest, 0, all[0].hops); err != nil {
			return err
		}
	}
	return nil
}

// Route is one line of a path list.
type Route struct {
	Source routing.Endpoint
	Dest   routing.Address
	Line   string
}

// Routes gives a route for each way in which d starts a packet. Of several hops it takes the
// one whose link has the fewest routes so far. Every route of d must arrive.
func Routes(ctx context.Context, d *routing.Design) (routes []Route, err error) {
	if d, err = d.Compact(ctx); err != nil {
		return nil, err
	}
	t, err := newTabulator(ctx, d)
	if err != nil {
		return nil, err
	}
	load, size := make([]int, t.net.Links()), 0
	for _, s := range t.g.Starts {
		for dest := range t.net.Members(s.Dests) {
			lanes, err := t.walk(s.Place, dest, load)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			line := pathlist.Line(t.net, t.ports, s.Source, dest, lanes)
			if size += len(line) + 1; size > pathlist.MaxBytes {
				return nil, errors.New("the routes are too many for a path list; write a table")
			}
			routes = append(routes, Route{s.Source, dest, line})
		}
	}
	slices.SortStableFunc(routes, func(a, b Route) int { return cmp.Or(int(a.Source-b.Source), int(a.Dest-b.Dest)) })
	return routes, nil
}

func (t *tabulator) walk(at cdg.PlaceID, dest routing.Address, load []int) (lanes []routing.Lane, err error) {
	var offered []cdg.Move
	for came := 0; len(lanes) <= len(t.g.Places); {
		if t.g.Space.Has(t.g.Places[at].Delivered, int(dest)) {
			return lanes, nil
		}
		offered = offered[:0]
		for _, m := range t.g.MovesFrom(at) {
			if t.g.Space.Has(m.Dests, int(dest)) {
				offered = append(offered, m)
			}
		}
		if len(offered) == 0 {
			return nil, errors.New("a path list cannot hold a packet with no route")
		}
		changes := func(vc int) int { return min(1, vc^came) }
		move := slices.MinFunc(offered, func(a, b cdg.Move) int {
			linkA, vcA := t.net.LinkOf(a.Channel)
			linkB, vcB := t.net.LinkOf(b.Channel)
			return cmp.Or(changes(vcA)-changes(vcB), load[linkA]-load[linkB])
		})
		link, vc := t.net.LinkOf(move.Channel)
		load[link]++
		lanes, at, came = append(lanes, routing.Lane{Link: link, VC: vc}), move.To, vc
	}
	return nil, errors.New("a path list cannot hold a route that never ends")
}

// ListPaths gives the path list of [Routes].
func ListPaths(ctx context.Context, d *routing.Design) (*Listed, error) {
	routes, err := Routes(ctx, d)
	var text strings.Builder
	for _, r := range routes {
		text.WriteString(r.Line + "\n")
	}
	return &Listed{Paths, text.String(), d.Network}, err
}

// WithListing is f, the file of d, with l in place of its routing and its changes. What only the old
// routing said, such as the links of a table alone, is spelt out. f may be nil.
func WithListing(d *routing.Design, f *designfile.File, l *Listed) (*designfile.File, error) {
	own, err := describe(d, cmp.Or(f, new(designfile.File)))
	if f == nil {
		f = own
	}
	if err != nil && (f == nil || !f.Topology.Given()) {
		return nil, err
	}
	next := *f
	if !f.Topology.Given() {
		next.Topology, next.Endpoints, next.Chosen, next.Fail = own.Topology, own.Endpoints, nil, own.Fail
		next.VCs = own.VCs
	}
	stated := f.Traffic.Given() || f.Classes != nil || l.Kind == Paths && ListingKind(f) == Paths
	if !stated && !allSurvivorsSend(d) {
		next.Traffic.Flows, _ = flows(d)
	}
	if l.outgrows(d.Network) {
		_, had := d.Network.VCRange()
		_, needs := l.net.VCRange()
		next.SetVCs(max(had, needs))
	}
	next.Routing = designfile.Ref{Text: designfile.Text{Value: "routes" + l.Kind}, IsPath: true, Content: l.Text}
	next.Reroute, next.Match, next.Changes = designfile.Ref{}, designfile.Text{}, nil
	next.Dumps.DropTables()
	return &next, nil
}

// allSurvivorsSend reports whether the traffic of d is the default: all pairs, but for those of failed routers.
func allSurvivorsSend(d *routing.Design) bool {
	all := amongSurvivors(d.Network, routing.Traffic{})
	for e := range routing.Endpoint(d.Network.Endpoints()) {
		if !d.Traffic.From(d.Network, e).Equal(all.From(d.Network, e)) {
			return false
		}
	}
	return true
}

// ListingPath is where [Files] puts the listing of a design file at path.
func ListingPath(path, kind string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + "-routes" + kind
}

// Files gives the design file f at path and, if f has one from WithListing, that listing beside it.
func Files(path string, f designfile.File) []files.Output {
	holder := files.Output{Path: path, Write: func(w io.Writer) error { return f.Write(w, filepath.Dir(path)) }}
	if f.Routing.Content == "" {
		return []files.Output{holder}
	}
	l := &Listed{Kind: files.Ext(f.Routing.Value), Text: f.Routing.Content}
	f.Routing.Value = ListingPath(path, l.Kind)
	return files.Stamped(holder, l.File(f.Routing.Value))
}

// Links finds the links that some names stand for, written as under split.
func Links(net *routing.Network, names []string) (map[routing.Link]bool, error) {
	b := builder{f: new(designfile.File)}
	set, err := b.linkSet(&turnFinder{net: net}, designfile.Texts(names)...)
	if err != nil {
		return nil, fmt.Errorf("--vc-change: %w", err)
	}
	return set, nil
}
