// Package floogen reads the YAML from which floogen generates a FlooNoC.
//
// It builds the graph that floogen builds, in the same order, and searches it as floogen does, since ties
// between shortest paths decide verdicts. The routing is then the hardware's: a port is selected by
// coordinates, a table or a source route, and the packet goes to whatever is attached there.
package floogen

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// ownKey finds a key that no design file has.
var ownKey = regexp.MustCompile(`(?m)^(?:connections|(?:[ \t]*|\{.*,\s*|\{\s*)["']?network_type["']?)[ \t]*:`)

// Format is the format of floogen's configurations.
func Format() format.Format {
	return format.Format{
		Name: "floogen file", Doc: "The YAML from which floogen generates a FlooNoC.",
		Roles: format.Topology | format.Routing | format.Design, ByClass: true, Keys: []string{"dma"},
		Exts: []string{".yml", ".yaml"}, Sniff: sniff, Alone: sniff, Read: readParts, Tool: "floogen",
	}
}

func sniff(_ string, head []byte) bool { return ownKey.MatchString(files.Unix(string(head))) }

func readParts(ctx context.Context, in *format.Input) (*format.Parts, error) {
	content, err := in.Text(maxBytes)
	if err != nil {
		return nil, err
	}
	n, err := read(in, content)
	if err != nil {
		return nil, err
	}
	if in.As == format.Design {
		return n.defaults(in.Keys)
	}
	p := n.caveats(in)
	w, wires := n.wiring()
	if p.Network, err = routing.NewNetwork(w); err != nil {
		return nil, files.At(in.Path, 0, err)
	}
	if in.As == format.Topology {
		p.Capacity.StatesVCs = true
		p.Network, err = format.WithVCs(p.Network, in.Keys.VCs.Value, 1)
		return p, err
	}
	return p, n.bind(ctx, in, p, wires)
}

// defaults gives the classes, and the FIFOs of floogen's routers: two flits at each end of a link, a cycle in each.
func (n *network) defaults(flags *designfile.File) (*format.Parts, error) {
	if flags.Protocol.Name.Value != "" {
		return nil, files.Errorf(n.path, 0,
			"protocol cannot apply: the file gives the classes of AXI, and their planes; "+
				"for others, name it as the topology and the routing of a design file")
	}
	dmas, err := n.dmas(flags.DMA)
	if err != nil {
		return nil, flags.At(flags.DMA[0].Line, err)
	}
	f := new(designfile.File)
	f.Sim.RouterDelay.Value, f.Sim.LinkDelay.Value = "1", "1"
	if isWormhole(flags) {
		f.Sim.Buffer.Value = "4"
	}
	f.Classes, err = n.classes(dmas)
	return &format.Parts{Defaults: f, Remedies: n.remedies()}, err
}

func isWormhole(keys *designfile.File) bool {
	return keys.Switching.Value == "" || strings.EqualFold(keys.Switching.Value, routing.Wormhole.String())
}

// caveats gives the flow control, and what a verdict on the file rests on.
func (n *network) caveats(in *format.Input) *format.Parts {
	p := new(format.Parts)
	p.Flow.Wait = routing.WaitOne
	if isWormhole(in.Keys) {
		p.Flow.Reuse = routing.ReuseTail
	}
	p.Assumes = []string{
		"a manager takes read data without first writing unless --dma names it", "a manager always takes B",
		"a subordinate answers without sending a request of its own",
		"a write's address and data travel as one packet", "no atomic transactions",
	}
	if n.byAddress {
		p.Assumes = append(p.Assumes, "each address holds the ID of its endpoint, as use_id_table is false")
	}
	if n.collective {
		p.Doubts = append(p.Doubts, "collective enables multicasts, barriers or reductions, which are not modelled")
	}
	if n.crossed != nil {
		p.Doubts = append(p.Doubts, "floogen numbers the inputs of "+labels(n.crossed)+
			" otherwise than the outputs, which miswires them; give their connections src_dir and dst_dir")
	}
	both := func(e *node) bool { return e.manages&e.serves&wide != 0 }
	if n.decoupling == byVC && in.Class == channelsOf(wide).copy && slices.ContainsFunc(n.endpoints, both) {
		p.Doubts = append(p.Doubts,
			"under decouple_rw Vc a DMA's writes share an arbiter with its read data, which is not modelled")
	}
	return p
}

func labels(nodes []*node) string {
	return text.Some(nodes, 3, func(v *node) string { return v.label })
}

// hints explain what a user of the file's routing may not expect, in terms of the keys that change it.
func (n *network) hints(class string) (notes []string) {
	outside := where(n.endpoints, func(e *node) bool { return e.links[0].back.port < eject })
	if n.algorithm.byCoordinates() && len(outside) > 0 {
		notes = append(notes, "the coordinates of "+labels(outside)+" are one step beyond their routers'; "+
			"a packet leaves by the first edge port that it meets, and has no route where its turn is tied off; "+
			"route_algo ID or SRC reaches every port")
	}
	unlisted := where(n.endpoints, func(e *node) bool { return e.serves == 0 && e.manages != 0 })
	if n.algorithm == idTable && len(unlisted) > 0 {
		notes = append(notes, "floogen's ID tables list only subordinates, so every router sends responses for "+
			labels(unlisted)+" to port 0; add a sbr_port_protocol, or use route_algo SRC")
	}
	if n.decoupling == shared && class == channelsOf(wide).copy {
		notes = append(notes, "a DMA's writes share the plane wide with its read data; decouple_rw Phys parts them")
	}
	return notes
}

// bind routes one class on the file's own network, with the VCs and the failures that the design gives it.
func (n *network) bind(ctx context.Context, in *format.Input, p *format.Parts, wires []*link) (err error) {
	response, known := isResponse(in.Class)
	switch {
	case in.Network != nil && !sameNetwork(in.Network, p.Network):
		return fmt.Errorf("routing %s cannot apply: it routes only its own routers and endpoints; "+
			"name it as the topology too", in.Path)
	case n.algorithm.mirrored() && in.Class == "":
		return fmt.Errorf("%v routes requests and responses differently, so it is no one routing", n.algorithm)
	case n.algorithm.mirrored() && !known:
		return fmt.Errorf("%v routes requests and responses differently, and class %q is neither; "+
			"name it after an AXI channel, such as AR or wideR, or give it a routing", n.algorithm, in.Class)
	case in.Network != nil:
		p.Network = in.Network
	}
	if p.Network, err = format.WithVCs(p.Network, in.VCs, 1); err != nil {
		return err
	}
	p.Notes = append(p.Notes, n.hints(in.Class)...)
	plane, err := newPlane(ctx, in, n, wires, response)
	p.Routing = routing.Routing{Name: plane.order.String(), Route: plane.route, Origin: plane.origin}
	return err
}

func sameNetwork(given, own *routing.Network) bool {
	a, b := given.Wiring(), own.Wiring()
	sameEnds := func(x, y routing.Wire) bool { return x.From == y.From && x.To == y.To }
	sameHost := func(x, y routing.Host) bool { return x.Name == y.Name && x.At == y.At && len(x.Addresses) <= 1 }
	return slices.Equal(a.Nodes, b.Nodes) && slices.EqualFunc(a.Wires, b.Wires, sameEnds) &&
		slices.EqualFunc(a.Hosts, b.Hosts, sameHost) && given.Addresses() == own.Addresses()
}
