package booksim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// Format is the format of configurations and of bare anynet files.
func Format() format.Format {
	return format.Format{
		Name: "BookSim file", Doc: "A configuration of BookSim 2, or an anynet file.",
		Roles: format.Topology | format.Routing | format.Design, Includes: true, Tool: "BookSim",
		Sniff: func(path string, head []byte) bool {
			return isConfig(path, head) || files.Ext(path) == ".anynet" || looksLikeAnynet(head)
		},
		Alone: func(path string, head []byte) bool {
			return files.Ext(path) == ".anynet" || opens(head) || files.Ext(path) == ".cfg" && looksLikeConfig(head)
		},
		Read: readParts,
	}
}

func isConfig(path string, head []byte) bool {
	return looksLikeConfig(head) || files.Ext(path) == ".cfg" && !looksLikeAnynet(head)
}

func readParts(ctx context.Context, in *format.Input) (*format.Parts, error) {
	read := readAnynet
	if isConfig(in.Path, in.Disk.Head(in.Path, format.HeadBytes)) {
		read = readConfig
	}
	m, err := read(in, in.Path)
	if err != nil {
		return nil, err
	}
	if m.Config == nil && len(in.Keys.Set) > 0 {
		return nil, files.Errorf(in.Path, 0, "set cannot apply: an anynet file has no keys")
	}
	if in.As == format.Design {
		return &format.Parts{Defaults: m.defaults(in.Keys), Remedies: m.remedies()}, nil
	}
	p := m.flowControl(in)
	if in.As == format.Routing {
		return p, m.bind(ctx, in, p)
	}
	if m.Config != nil && in.Keys.Path == in.Path {
		if _, lacks := m.Simulation(); lacks != nil {
			p.Notes = append(p.Notes, format.NotSimulated+strings.Join(lacks, "; "))
		}
	}
	p.Capacity.StatesVCs = m.Config != nil
	p.Network, err = routing.NewNetwork(withVCs(m.Wiring, in.Keys.VCs.Value))
	return p, files.At(in.Path, 0, err)
}

// switchingOf is the switching that a design will have. A slip in its name is reported elsewhere.
func switchingOf(keys *designfile.File) (s routing.Switching) {
	if keys.Routing.Deflects() {
		s = routing.Bufferless
	}
	_ = s.UnmarshalText([]byte(keys.Switching.Value))
	return s
}

// defaults restates a configuration, leaving out what the flags give no meaning.
func (m *Model) defaults(flags *designfile.File) *designfile.File {
	c, f := m.Config, new(designfile.File)
	if c == nil {
		return f
	}
	f.Sim, _ = m.Simulation()
	f.Wait.Value = wait.String()
	f.VCs = designfile.Number{Value: c.VCs(), Line: c.Get("num_vcs").Line}
	switch switching := switchingOf(flags); {
	case switching == routing.Wormhole:
		f.Reuse = designfile.Text{Value: c.Reuse().String(), Line: c.Get("wait_for_tail_credit").Line}
	case switching == routing.Bufferless:
		f.VCs, f.Sim.Buffer, f.Sim.Packet = designfile.Number{Value: 1}, designfile.Text{}, designfile.Text{}
	case !switching.WholePackets():
		f.Sim.Buffer = designfile.Text{}
	}
	if f.Sim.Buffer.Value == "" {
		f.Sim.LastResort = designfile.Text{}
	}
	if flags.Traffic.Given() {
		f.Sim.Pattern, f.Sim.SelfTraffic = designfile.Traffic{}, nil
	}
	return f
}

// flowControl gives what a design must not lose by naming the file as only one of its parts.
func (m *Model) flowControl(in *format.Input) *format.Parts {
	c, keys, p := m.Config, in.Keys, &format.Parts{Design: routing.Design{Notes: m.Notes}}
	if c == nil {
		return p
	}
	replaces := func(given, own string) {
		p.Notes = append(p.Notes, given+" replaces "+own+" of "+in.Path)
	}
	p.Flow.Wait, p.Flow.MixedSizes, p.Flow.Unfair = wait, c.mixesSizes(), c.unfair()
	if given := wait; given.UnmarshalText([]byte(keys.Wait.Value)) == nil && given != wait {
		replaces("wait "+given.String(), "wait "+wait.String()+" of the router")
	}
	if switchingOf(keys) == routing.Wormhole {
		p.Flow.Reuse = c.Reuse()
		if given := c.Reuse(); given.UnmarshalText([]byte(keys.Reuse.Value)) == nil && given != c.Reuse() {
			replaces("reuse "+given.String(), "wait_for_tail_credit = "+c.Get("wait_for_tail_credit").Text)
		}
	}
	if vcs := keys.VCs.Value; vcs != 0 && vcs != c.VCs() {
		replaces(fmt.Sprint("vcs ", vcs), fmt.Sprint("num_vcs = ", c.VCs()))
	}
	return p
}

// bind routes the file's own wiring, with its VCs and its grid. Another topology only gives names and endpoints.
func (m *Model) bind(ctx context.Context, in *format.Input, p *format.Parts) (err error) {
	w := m.Wiring
	if in.Network != nil {
		given := in.Network.Wiring()
		sameEnds := func(a, b routing.Wire) bool { return a.From == b.From && a.To == b.To }
		if in.FixedVCs || len(given.Nodes) != len(w.Nodes) || !slices.EqualFunc(given.Wires, w.Wires, sameEnds) {
			return fmt.Errorf("routing %s cannot apply: it routes only its own network, %s; name it as the design",
				in.Path, w.Name)
		}
		w.Name, w.Nodes, w.Hosts = given.Name, given.Nodes, given.Hosts
	}
	if p.Network, err = routing.NewNetwork(withVCs(w, in.VCs)); err != nil {
		return files.At(in.Path, 0, err)
	}
	m.buffer, _ = strconv.Atoi(in.Keys.Sim.Buffer.Value) // a slip in it is reported elsewhere
	if p.Routing, err = m.Routing(ctx, p.Network); err != nil {
		return files.At(in.Path, 0, err)
	}
	if m.Config == nil {
		return nil
	}
	return m.qualify(in.Keys, p)
}

// qualify notes what a user of the routing function may not expect of it, and sees that no packet of
// BookSim's is left out of the check.
func (m *Model) qualify(keys *designfile.File, p *format.Parts) error {
	c := m.Config
	if c.is("routing_function", "min_adapt") {
		p.Notes = append(p.Notes, "BookSim keeps only the first option of each priority, "+
			"so its min_adapt follows dimension-order paths; --routing duato:sticky checks one that keeps them all")
	}
	if c.Replies() {
		p.Notes = append(p.Notes,
			"as in BookSim, an endpoint takes in every request, however many replies it has yet to send")
	}
	if c.is("topology", "dragonflynew") && c.is("routing_function", "ugal") && !m.canDetour() {
		const most = ugalThreshold / ugalVCs
		p.Assumes = append(p.Assumes, fmt.Sprintf("buffers of at most %d flits", most))
		p.Notes = append(p.Notes, fmt.Sprintf("the size of buffers does bear on BookSim's ugal: with up to %d flits "+
			"it never takes a detour, and with more it can deadlock", most))
	}
	selfCrosses := c.is("topology", "mesh") && c.is("routing_function", "valiant")
	switch self := keys.Sim.SelfTraffic; {
	case keys.Traffic.Given() && c.Replies():
		return errors.New("traffic cannot apply: under use_read_write, replies go the other way too; leave it out")
	case keys.Traffic.Given(), !selfCrosses:
		return nil
	case self != nil && !*self:
		return errors.New("BookSim's valiant sends self-traffic through the network, where it bears on deadlock; " +
			"to leave it out, set traffic to all")
	}
	all := p.Network.Space().All()
	p.Traffic.Name = "all pairs, and each endpoint to itself"
	p.Traffic.To = func(routing.Endpoint) routing.Destinations { return all }
	return nil
}
