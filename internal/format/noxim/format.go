// Package noxim reads the YAML configurations of the Noxim simulator, and its routing tables.
//
// Node y*mesh_dim_x + x lies at (x, y). A source draws a packet's VC, and no router changes it.
// The algorithms follow Noxim's code, and its radio hubs are links that lead straight to a destination.
package noxim

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/topology"
)

// Format is the format of configurations.
func Format() format.Format {
	return format.Format{
		Name: "Noxim configuration", Doc: "The YAML file that Noxim takes with -config.",
		Roles: format.Topology | format.Routing | format.Design, Includes: true, Tool: "Noxim",
		Exts: []string{".yaml", ".yml"}, Sniff: isConfig, Alone: isConfig, Read: readParts,
	}
}

func isConfig(_ string, head []byte) bool {
	const key = `(?i)(^|[\r\n])\{?["']?(mesh_dim_[xy]|n_delta_tiles|selection_strategy)["']?\s*:`
	const indented = `(?i)\bmesh_dim_x["']?\s*:(?s:.*)\brouting_algorithm["']?\s*:`
	return regexp.MustCompile(key + "|" + indented).Match(head)
}

// TableFormat is the format of routing tables.
func TableFormat() format.Format {
	return format.Format{
		Name: "Noxim table", Doc: "The routing table of Noxim's TABLE_BASED, for a mesh.",
		Roles: format.Routing, Sniff: isTable, Read: readTableParts,
	}
}

func isTable(_ string, head []byte) bool {
	if !bytes.Contains(head, []byte("->")) { // any file may be asked, and the pattern is slow to refuse one
		return false
	}
	return regexp.MustCompile(`(?m)` + rowStart + `\d+->\d`).MatchString(files.Unix(string(head)))
}

func readParts(_ context.Context, in *format.Input) (*format.Parts, error) {
	content, err := in.Text(maxConfigBytes)
	if err != nil {
		return nil, err
	}
	c, err := readConfig(in, content)
	if err != nil {
		return nil, err
	}
	p := &format.Parts{Design: routing.Design{Flow: flow(in.Keys, c.selection)}}
	p.Flow.MixedSizes = c.text("min_packet_size") != c.text("max_packet_size")
	p.Assumes = []string{"no option on Noxim's command line replaces a key"}
	if unknown := c.unknown(); c.Failed() {
		return nil, c.Err()
	} else if unknown != nil {
		p.NotChecked = []string{"keys that stock Noxim does not read (" + text.List(unknown, 6) + ")"}
	}
	switch in.As {
	case format.Design:
		if c.algorithm == tableBased {
			in.Sources = append(in.Sources, c.tablePath(in))
		}
		return &format.Parts{Defaults: c.defaults(in.Keys), Remedies: c.remedies()}, nil
	case format.Routing:
		return p, c.bind(in, p)
	}
	if c.radio.hops != nil && in.Keys.Routing.Value != in.Path {
		p.NotChecked = append(p.NotChecked, "the radio, which only the file's own routing takes")
	}
	if _, lacks := c.simulation(); lacks != nil && in.Keys.Path == in.Path {
		p.Notes = []string{format.NotSimulated + strings.Join(lacks, "; ")}
	}
	p.Capacity.StatesVCs = true
	p.Network, err = c.mesh()
	return p, err
}

func wormhole(keys *designfile.File) bool {
	given := keys.Switching.Value
	return !keys.Routing.Deflects() && (given == "" || strings.EqualFold(given, routing.Wormhole.String()))
}

// flow is Noxim's flow control. A head reserves an output as soon as the last tail has left it. Until then it
// is routed again in each cycle, but NOP may name the same busy output each time. Any other selection is left open.
func flow(keys *designfile.File, selection string) (f routing.FlowControl) {
	if !wormhole(keys) {
		return f
	}
	waits := map[string]routing.Wait{"RANDOM": routing.WaitAny, "BUFFER_LEVEL": routing.WaitAny,
		"NOP": routing.WaitPort}
	return routing.FlowControl{Reuse: routing.ReuseTail, Wait: waits[selection]}
}

func (c *config) defaults(flags *designfile.File) *designfile.File {
	f := new(designfile.File)
	f.Sim, _ = c.simulation()
	if !wormhole(flags) {
		f.Sim.Buffer, f.Sim.Packet = designfile.Text{}, designfile.Text{}
	}
	if flags.Traffic.Given() {
		f.Sim.Pattern = designfile.Traffic{}
	}
	return f
}

// mesh names each router by Noxim's number for it.
func (c *config) mesh() (*routing.Network, error) {
	net, err := topology.New(fmt.Sprintf("mesh:%dx%d", c.width, c.height))
	if err != nil {
		return nil, err
	}
	w := net.Wiring()
	w.Name = c.File
	for id := range w.Nodes {
		w.Nodes[id] = strconv.Itoa(id)
	}
	for l := range w.Wires {
		w.Wires[l].VCs = c.vcs
	}
	net, err = routing.NewNetwork(w)
	return net, files.At(c.File, 0, err)
}

// meshOf is the network to route, with as many VCs on every link.
func meshOf(in *format.Input, net *routing.Network) (*routing.Network, error) {
	if grid := net.Grid(); grid == nil || grid.Kind != routing.Mesh || len(grid.Sides) != 2 {
		return nil, fmt.Errorf("routing %s cannot apply: Noxim routes a mesh of two dimensions, such as mesh:4x4",
			in.Path)
	}
	if fewest, most := net.VCRange(); in.VCs == 0 && fewest != most {
		return nil, fmt.Errorf("routing %s cannot apply: in Noxim all links have the same number of VCs; "+
			"set vcs once, for all", in.Path)
	}
	return format.WithVCs(net, in.VCs, 1)
}

const tableBased = "TABLE_BASED"

func (c *config) bind(in *format.Input, p *format.Parts) (err error) {
	net := in.Network
	if net == nil {
		if net, err = c.mesh(); err != nil {
			return err
		}
	}
	if p.Network, err = meshOf(in, net); err != nil {
		return err
	}
	if !slices.Equal(net.Grid().Sides, []int{c.width, c.height}) {
		return fmt.Errorf("routing %s cannot apply: it is for mesh:%dx%d; name it as the design", in.Path, c.width,
			c.height)
	}
	if err := c.route(in, p); err != nil {
		return err
	}
	_, vcs := p.Network.VCRange()
	p.Routing.Start, p.Routing.Modelled = drawVC(vcs), true
	p.Doubts = c.doubtFork()
	if c.radio.hops != nil {
		p.Assumes = append(p.Assumes, "the radio acts as a private link between each two tiles that it joins")
		p.Doubts = append(p.Doubts, c.doubtRadio(vcs)...)
		p.Network, p.Routing, err = c.withRadio(p.Network, p.Routing)
	}
	return files.At(c.File, 0, err)
}

func (c *config) route(in *format.Input, p *format.Parts) error {
	line := c.lineOf(algorithmKey)
	if rule := rules()[c.algorithm]; rule != nil {
		p.Routing = routing.Routing{Name: c.algorithm, Route: rule.route,
			Origin: func(routing.Position) []routing.Line { return []routing.Line{{File: c.File, Number: line}} }}
		return nil
	}
	if c.algorithm != tableBased {
		known := append(slices.Sorted(maps.Keys(rules())), tableBased)
		return files.Errorf(c.File, line, "routing_algorithm %q is none of Noxim's for a mesh (%s); if it is C++ of "+
			"your own, say what it does with --routing", c.algorithm, text.Hint(c.algorithm, known))
	}
	const key = "routing_table_filename"
	if _, err := in.Disk.Stat(c.tablePath(in)); err != nil || c.text(key) == "" {
		return files.Errorf(c.File, cmp.Or(c.lineOf(key), line), "%s is %q, and there is no such file here or beside "+
			"the configuration; mend it, or name the table with --routing", key, c.text(key))
	}
	if _, err := in.Disk.Stat(c.beside()); err == nil && !in.Disk.Same(c.tablePath(in), c.beside()) {
		p.Notes = append(p.Notes, fmt.Sprintf("the table is %s in the working directory, as for Noxim, and not %s",
			c.tablePath(in), c.beside()))
	}
	return routeByTable(in, c.tablePath(in), p)
}

// tablePath looks in the working directory, as Noxim does, and then beside the configuration.
func (c *config) tablePath(in *format.Input) string {
	path := c.text("routing_table_filename")
	if _, err := in.Disk.Stat(path); err == nil {
		return path
	}
	return c.beside()
}

func (c *config) beside() string {
	dir, _ := filepath.Split(c.File)
	return files.Join(dir, c.text("routing_table_filename"))
}

func routeByTable(in *format.Input, path string, p *format.Parts) error {
	content, err := in.ReadFile(path, maxTableBytes)
	if err != nil {
		return err
	}
	t, err := readTable(path, string(content), p.Network)
	if err != nil {
		return err
	}
	p.Routing, p.Notes = t.routing(), append(p.Notes, t.notes...)
	return nil
}

func readTableParts(_ context.Context, in *format.Input) (p *format.Parts, err error) {
	p = &format.Parts{Design: routing.Design{Flow: flow(in.Keys, "")}}
	if p.Network, err = meshOf(in, in.Network); err != nil {
		return nil, err
	}
	err = routeByTable(in, in.Path, p)
	_, vcs := p.Network.VCRange()
	p.Routing.Start, p.Routing.Modelled = drawVC(vcs), true
	return p, err
}
