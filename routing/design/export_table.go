package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/format/table"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
	"github.com/cdg/cdg/routing/format"
)

// This file writes any design out as a routing table, alone or with a design file.
//
// The rows come from the reachable states. For one router, destination and
// header state, the packets are divided by as few conditions as make each group
// agree on its hops. The groups are disjoint, so no rows overlap, and a packet
// with no route is a group of its own, so no wider row lends it one.

// ExportTable prints the reachable part of d's routing. It refuses a design with a
// fault that the table, read alone, would hide.
func ExportTable(ctx context.Context, w io.Writer, d *routing.Design) error {
	t, err := tabulate(ctx, d)
	if err != nil {
		return err
	}
	for _, s := range slices.Concat(t.g.Starts, t.g.Unstarted) {
		if t.g.Space.Meets(s.Dests, t.net.OwnedBy(s.Source)) {
			return fmt.Errorf("%s sends to itself, and a table alone cannot say so; "+
				"write a design file with -o FILE.yaml, which can", t.net.EndpointName(s.Source))
		}
	}
	t.routerNames = routersNameHosts(t.net)
	return t.write(ctx, w)
}

// routersNameHosts reports whether each endpoint and address can go by its router's name, as it
// does in a table read alone. A table read with its topology takes either name.
func routersNameHosts(n *routing.Network) bool {
	findEndpoint, findAddress := format.Endpoints(n), format.Addresses(n)
	for e := range routing.Endpoint(n.Endpoints()) {
		name := n.NodeName(n.Router(e))
		if found, err := findEndpoint(name); err != nil || found != e {
			return false
		}
		for a, end := n.AddressesOf(e); a < end; a++ {
			if found, err := findAddress(name); err != nil || found != a {
				return false
			}
		}
	}
	return true
}

func (t *tabulator) endpointName(e routing.Endpoint) string {
	if t.routerNames {
		return t.net.NodeName(t.net.Router(e))
	}
	return t.net.EndpointName(e)
}

func (t *tabulator) addressName(a routing.Address) string {
	if t.routerNames {
		return t.endpointName(t.net.Owner(a))
	}
	return t.net.AddressName(a)
}

// tabulator turns reachable states into rows.
type tabulator struct {
	g       *cdg.States
	net     *routing.Network
	eval    *routing.Evaluator
	ports   []string // by link; empty where the neighbour's name is enough
	columns table.Columns
	// stateful says that rows name the header state, and lost is a state that no
	// packet has: it stands for those that the routing starts in none.
	stateful bool
	lost     int
	// whole, stateless and withTopology are as in ListTable.
	whole, stateless, withTopology bool
	// starts and unstarted are those of the graph, by router.
	starts, unstarted [][]cdg.Start
	// announce gives a start row to each packet that has no first hop. A table read
	// alone would otherwise not know of a source or destination with no routes at all.
	announce    bool
	routerNames bool   // hosts go by the names of their routers
	drop        string // the word for it in next
	byDest      [][]packet
	touched     []routing.Address // those that have packets in byDest
	emit        func(*table.Record) error
}

// tabulate explores d, and makes a first pass over its rows to find the columns.
func tabulate(ctx context.Context, d *routing.Design) (*tabulator, error) {
	t, err := newTabulator(ctx, d)
	if err != nil {
		return nil, err
	}
	return t, t.findColumns(ctx)
}

func (t *tabulator) findColumns(ctx context.Context) error {
	return t.rows(ctx, func(r *table.Record) error { t.columns.Include(r); return nil })
}

func newTabulator(ctx context.Context, d *routing.Design) (*tabulator, error) {
	if d.Transition != nil {
		return nil, errors.New("transition-from cannot apply: a table holds one routing; export each alone")
	}
	if doubts := slices.Concat(d.Doubts, d.Gaps); len(doubts) > 0 {
		return nil, fmt.Errorf("cannot export a design that is only partly understood, "+
			"since the copy could pass as safe: %s", doubts[0])
	}
	g, err := cdg.Explore(ctx, d)
	if err != nil {
		return nil, err
	}
	if g.Branches {
		return nil, errors.New("cannot export a multicast routing: a table offers alternatives, not copies")
	}
	first := d.Declared().Messages[0]
	if len(d.Messages) > 1 || first.Name != "" || first.Routing.Label != nil || d.Waits != nil {
		return nil, errors.New("cannot export message classes, partitions, multicast or declared dependencies: " +
			"a table takes each packet to its own destination; export the design without them")
	}
	if err := refuseOpen(ctx, d); err != nil {
		return nil, err
	}
	n := d.Network
	t := &tabulator{
		g: g, net: n, eval: routing.NewEvaluator(g.Routed()), byDest: make([][]packet, n.Addresses()),
		starts: byRouter(n, g.Starts), unstarted: byRouter(n, g.Unstarted), stateful: len(g.Unstarted) > 0,
	}
	err = cmp.Or(checkNames(n.Nodes(), n.NodeName), checkNames(n.Endpoints(), n.EndpointName),
		checkNames(n.Addresses(), n.AddressName), t.namePorts())
	if err != nil {
		return nil, err
	}
	t.drop = t.keyword("drop")
	t.survey()
	return t, nil
}

func (t *tabulator) write(ctx context.Context, w io.Writer) error {
	out, err := table.NewWriter(w, t.columns)
	if err != nil {
		return err
	}
	if err := t.rows(ctx, out.Write); err != nil {
		return err
	}
	return out.Flush()
}

func byRouter(n *routing.Network, starts []cdg.Start) [][]cdg.Start {
	all := make([][]cdg.Start, n.Nodes())
	for _, s := range starts {
		all[n.Router(s.Source)] = append(all[n.Router(s.Source)], s)
	}
	return all
}

func checkNames[T ~int32](count int, name func(T) string) error {
	for i := range count {
		if err := table.CheckName(name(T(i))); err != nil {
			return err
		}
	}
	return nil
}

// namePorts finds, for each link that needs one, a port that the reader takes for that link.
func (t *tabulator) namePorts() error {
	links := format.NewFinder(t.net)
	t.ports = make([]string, t.net.Links())
	for l := range routing.Link(t.net.Links()) {
		w := t.net.Wire(l)
		// With no port, a hop from a router to itself would read as delivery.
		if len(links.Between(w.From, w.To)) == 1 && w.From != w.To {
			continue
		}
		for _, port := range []string{"0", w.Name, w.Port} {
			found, _ := links.Find(format.Named{From: w.From, To: w.To, Port: port}) // a port that fails finds nothing
			if port != "" && table.CheckName(port) == nil && slices.Equal(found, []routing.Link{l}) {
				t.ports[l] = port
			}
		}
		if t.ports[l] == "" {
			return fmt.Errorf("a table cannot tell link %s from those beside it; give it a port of its own",
				t.net.LinkName(l))
		}
	}
	return nil
}

// survey settles what depends on the whole graph.
func (t *tabulator) survey() {
	used := map[int]bool{0: true}
	for _, p := range t.g.Places {
		used[int(p.State)] = true
	}
	t.stateful = t.stateful || len(used) > 1
	for used[t.lost] {
		t.lost++
	}
	calc := t.g.Space.Calc()
	var wanted, routed addrset.Set
	for v, starts := range t.starts {
		sends := false
		for _, s := range starts {
			moving := calc.Minus(s.Dests, t.g.Places[s.Place].Stranded)
			wanted, routed = calc.Or(wanted, s.Dests), calc.Or(routed, moving)
			sends = sends || !calc.Within(moving, t.net.OwnedBy(t.net.EndpointsAt(routing.Node(v))...))
		}
		t.announce = t.announce || len(starts) > 0 && !sends
	}
	t.announce = t.announce || !calc.Within(wanted, routed)
}

// refuseOpen refuses a design whose verdict depends on a fact that it leaves open, as the copy would state one value.
// Flow control is no such fact: it stays open in the copy.
func refuseOpen(ctx context.Context, d *routing.Design) error {
	if len(d.Open.Facts) == 0 {
		return nil
	}
	r, err := analyze.Check(ctx, d, analyze.Options{NoStarvation: true})
	if err != nil {
		return err
	}
	for _, open := range []*analyze.Open{r.Deadlock.Open, r.Livelock.Open, r.Delivery.Open} {
		for _, fact := range d.Open.Facts {
			same := func(f routing.Fact) bool { return f.Name == fact.Name }
			if open != nil && slices.ContainsFunc(open.Facts, same) {
				return fmt.Errorf("cannot export while the verdict depends on %s, since the copy could pass as safe; "+
					"settle it with %s", fact.Name, fact.Settle)
			}
		}
	}
	return nil
}
