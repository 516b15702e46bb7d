package design

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/topology"
	"github.com/cdg/cdg/routing/traffic"
)

// TablePath is where Design puts the table of the design file at path.
func TablePath(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + ".csv" }

// Export writes a design file at path and its table beside it, both or neither.
// They check to the same counts and verdicts as d, and the design file has the
// keys of from that are for the simulator and the gate.
func Export(ctx context.Context, path string, d *routing.Design, from *designfile.File) error {
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".yaml" && ext != ".yml" {
		return fmt.Errorf("cannot write a design to %s: its name must end in .yaml", path)
	}
	if err := refuseFairerCopy(d, from); err != nil {
		return err
	}
	var plan files.Plan
	if err := plan.Protect(d.Sources...); err != nil {
		return err
	}
	if err := plan.AddBeside(path, TablePath(path)); err != nil {
		return err
	}
	t, err := tabulate(ctx, d)
	if err != nil {
		return err
	}
	f, err := describe(d, from)
	if err != nil {
		return err
	}
	f.Routing.Value, f.Routing.IsPath, f.Sim = TablePath(path), true, from.Sim
	f.Sim.Injection.Value = string(d.Flow.Injection)
	if arbiter := d.Flow.Arbiter; arbiter != nil {
		f.Sim.Arbiter = designfile.Ref{Text: designfile.Text{Value: arbiter.Name}, IsPath: true}
	}
	f.Expect, f.Limits, f.Simulate = from.Expect, from.Limits, from.Simulate
	return plan.Write(files.Stamped(
		files.Output{Path: path, Write: func(w io.Writer) error { return f.Write(w, filepath.Dir(path)) }},
		files.Output{Path: TablePath(path), Write: func(w io.Writer) error { return t.write(ctx, w) }})...)
}

// refuseFairerCopy refuses a design whose guarantee against starvation is void by something that no key states.
func refuseFairerCopy(d *routing.Design, from *designfile.File) error {
	stated := d.Copy()
	stated.Flow.MixedSizes, stated.Flow.Unfair = mixesSizes(from.Sim), ""
	fair, why := routing.Fair(d, false)
	if copyIsFair, _ := routing.Fair(stated, false); fair || !copyIsFair {
		return nil
	}
	return fmt.Errorf("cannot export the priority, since the copy could pass as free of starvation: %s; "+
		"export the design without it", why)
}

// describe gives all of d but its routing. A pattern, like bubble flow control, may need
// the coordinates that only a spec gives; links then all get the most VCs, used or not.
func describe(d *routing.Design, from *designfile.File) (*designfile.File, error) {
	n, f := d.Network, &designfile.File{}
	about := fmt.Sprintf("Exported from %s, %s routing", d.Name, d.Routing.Name)
	f.Description.Value = strings.Join(slices.Concat([]string{about}, d.Notes, d.Assumes), "; ")
	if d.NotChecked != nil {
		f.Description.Value += "; not checked: " + strings.Join(d.NotChecked, "; ")
	}
	f.Switching.Value, f.Wait.Value = d.Flow.Switching.String(), d.Flow.Wait.String()
	if d.Flow.Switching == routing.Wormhole {
		f.Reuse.Value = d.Flow.Reuse.String()
	}
	if d.Flow.Priority != routing.NoPriority {
		f.Priority.Value = d.Flow.Priority.String()
	}

	w := n.Wiring()
	fewest, most := n.VCRange()
	built := builtIn(w)
	parts, joined := exportedParts(n, from)
	pattern := from.Sim.Pattern.Value != ""
	alike := fewest == most || built != nil && n.Grid() != nil && (pattern || d.Flow.Bubble) || joined && d.Flow.Bubble
	if alike {
		f.VCs.Value = most
	}
	var implied []routing.Host
	if built != nil && alike {
		f.Topology.Value, implied = w.Name, built.Hosts
	} else if joined && alike {
		f.Topology = parts
		if from.Endpoints == nil {
			implied = w.Hosts
		}
	} else if d.Flow.Bubble {
		return nil, errors.New("cannot export bubble flow control on this network: " +
			"only a topology spec says where the rings are")
	} else {
		f.Topology = spellOut(w, fewest != most)
	}
	if d.Flow.Bubble {
		f.Bubble = &d.Flow.Bubble
	}

	var err error
	if f.Fail, err = failures(n.Wiring()); err != nil {
		return nil, err
	}
	if !slices.EqualFunc(w.Hosts, implied, sameHost) {
		f.Endpoints = endpoints(n, w.Hosts)
	}
	if flows, everyPair := flows(d); !everyPair {
		f.Traffic.Flows = flows
	}
	return f, traffic.Check(d.Traffic, n)
}

// failures names the failed parts as a reader of the file will. To that, the way
// to a resource is a link like any other, and a cable beside it goes by a port.
func failures(w routing.Wiring) (parts []designfile.Text, err error) {
	w.Grid, w.Parts, w.Hosts = nil, nil, nil
	for l := range w.Wires {
		w.Wires[l].Inner = false
	}
	n, err := routing.NewNetwork(w)
	if err != nil {
		return nil, err
	}
	for _, v := range w.Failed {
		parts = append(parts, designfile.Text{Value: n.NodeName(v)})
	}
	for l := range routing.Link(n.Links()) {
		if n.Failed(l) && !n.FailedRouter(n.From(l)) && !n.FailedRouter(n.To(l)) {
			parts = append(parts, designfile.Text{Value: n.LinkName(l)})
		}
	}
	return parts, nil
}

// builtIn is the wiring of the spec that w is named after, if it has the same routers and links.
func builtIn(w routing.Wiring) *routing.Wiring {
	n, err := topology.New(w.Name)
	if err != nil || !sameParts(n.Wiring(), w) {
		return nil
	}
	return new(n.Wiring())
}

func sameHost(a, b routing.Host) bool {
	return a.Name == b.Name && a.At == b.At && slices.Equal(a.Addresses, b.Addresses) &&
		(a.Addresses == nil) == (b.Addresses == nil)
}

func spellOut(w routing.Wiring, withVCs bool) (t designfile.Topology) {
	for _, name := range w.Nodes {
		t.Nodes = append(t.Nodes, designfile.Text{Value: name})
	}
	for _, wire := range w.Wires {
		l := designfile.Link{Name: wire.Name, From: w.Nodes[wire.From], To: w.Nodes[wire.To], Port: wire.Port}
		if withVCs {
			l.VCs = wire.VCs
		}
		t.Links = append(t.Links, l)
	}
	return t
}

func endpoints(n *routing.Network, hosts []routing.Host) (all []designfile.Endpoint) {
	for e := range routing.Endpoint(n.Endpoints()) {
		entry := designfile.Endpoint{At: n.NodeName(n.Router(e))}
		if name := n.EndpointName(e); name != entry.At {
			entry.Name = name
		}
		if hosts != nil {
			entry.Addresses = hosts[e].Addresses
		}
		all = append(all, entry)
	}
	return all
}

// flows lists the traffic of d by source, and says whether it is the default.
func flows(d *routing.Design) (all []designfile.Flow, everyPair bool) {
	n, everyPair := d.Network, true
	for e := range routing.Endpoint(n.Endpoints()) {
		if d.Traffic.To == nil || d.Traffic.To(e).Equal(routing.Traffic{}.From(n, e)) {
			all = append(all, designfile.Flow{From: n.EndpointName(e), To: []string{traffic.Everybody}})
		} else {
			all, everyPair = appendFlow(all, n, e, d.Traffic.To(e)), false
		}
	}
	return all, everyPair
}

// appendFlow appends the flow from e to dests, unless there are none.
func appendFlow(
	all []designfile.Flow, n *routing.Network, e routing.Endpoint, dests routing.Destinations,
) []designfile.Flow {
	if dests.Empty() {
		return all
	}
	to := text.Each(slices.Collect(n.Members(dests)), n.AddressName)
	return append(all, designfile.Flow{From: n.EndpointName(e), To: to})
}
