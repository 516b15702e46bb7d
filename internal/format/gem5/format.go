// Package gem5 reads the Ruby network of a gem5 run, Garnet or SimpleNetwork, from its config.ini or config.json.
//
// Those files list every object of the run with its parameters. They give the routers, the links and the
// weights from which gem5 works out its tables. What only C++ or the protocol's code holds is asked of the user.
package gem5

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

const maxBytes = 256 << 20

// Format is the format of config.ini, config.json and the folder that has them.
func Format() format.Format {
	return format.Format{
		Name: "gem5 configuration", Doc: "The config.ini or config.json of a gem5 run, or its m5out folder.",
		Roles: format.Topology | format.Routing | format.Design, Keys: []string{"vnets"}, ByClass: true,
		Exts: []string{".ini", ".json"}, Sniff: sniff, Alone: sniff, Files: configsIn, Read: readParts,
		Tool: "gem5",
		Holds: func(disk *files.Disk, dir string) format.Role {
			if configsIn(disk, dir) == nil {
				return 0
			}
			return format.Topology | format.Routing
		},
	}
}

func sniff(path string, head []byte) bool {
	sign := `(?i)(^|[\r\n])\s*(eventq_index|int_links|type)\s*=`
	if files.Ext(path) == ".json" {
		sign = `"(cxx_class|int_links)"\s*:`
	}
	return regexp.MustCompile(sign).Match(head)
}

// configsIn lists the configurations in an output folder, the one to read first.
func configsIn(disk *files.Disk, dir string) (paths []string) {
	for _, name := range []string{"config.ini", "config.ini.gz", "config.json", "config.json.gz"} {
		path := filepath.Join(dir, name)
		if info, err := disk.Stat(path); err == nil && info.Mode().IsRegular() &&
			sniff(path, disk.Head(path, format.HeadBytes)) {
			paths = append(paths, path)
		}
	}
	return paths
}

func readParts(ctx context.Context, in *format.Input) (*format.Parts, error) {
	path := append(configsIn(in.Disk, in.Path), in.Path)[0]
	text, err := in.ReadFile(path, maxBytes)
	if err != nil {
		return nil, err
	}
	m, err := read(path, text)
	if err = cmp.Or(err, checkOrder(in.Keys)); err != nil {
		return nil, err
	}
	if err := in.Apply(m.set); err != nil {
		return nil, err
	}
	if in.As == format.Design {
		return m.defaults(in.Keys), nil
	}
	p := &format.Parts{Design: routing.Design{Flow: m.flow(in.Keys)}}
	m.remark(in, p)
	if in.As == format.Routing {
		return p, m.bind(ctx, in, p)
	}
	return p, m.topology(in, p)
}

// topology gives the network, and the part of it that the class of in may use.
func (m *model) topology(in *format.Input, p *format.Parts) error {
	vnet, err := m.vnetOf(in)
	if err != nil {
		return err
	}
	if p.Network, err = routing.NewNetwork(m.wiring); err != nil {
		return files.At(m.File, 0, err)
	}
	p.Capacity = format.Capacity{StatesVCs: true, Networks: m.vnets, Barred: m.barred(vnet)}
	if in.Keys.Endpoints == nil && in.Keys.Chosen == nil {
		p.Traffic = m.traffic(p.Network, vnet)
	}
	if addsHops(in.Keys) {
		m.doubtRestrictions(p)
	}
	if fewest, most := p.Network.VCRange(); fewest != most {
		for l := range routing.Link(p.Network.Links()) {
			p.FixedVCs = append(p.FixedVCs, l)
		}
	}
	return nil
}

// flow is gem5's flow control. A head picks its port once, and Garnet grants a VC only when it is idle.
func (m *model) flow(keys *designfile.File) routing.FlowControl {
	flow := routing.FlowControl{Wait: routing.WaitPort}
	if !m.garnet {
		flow.Switching = routing.StoreAndForward
	}
	switching := flow.Switching
	_ = switching.UnmarshalText([]byte(keys.Switching.Value)) // a slip in its name is reported elsewhere
	switch {
	case keys.Routing.Deflects(), !switching.Waits():
		return routing.FlowControl{}
	case m.garnet && switching == routing.Wormhole:
		flow.Reuse = routing.ReuseEmpty
	}
	return flow
}

// bind routes the file's own links, of which some may have failed.
func (m *model) bind(ctx context.Context, in *format.Input, p *format.Parts) (err error) {
	net := in.Network
	if net == nil {
		if net, err = routing.NewNetwork(m.wiring); err != nil {
			return files.At(m.File, 0, err)
		}
	}
	same := func(a, b routing.Wire) bool { return a.From == b.From && a.To == b.To && a.Weight == b.Weight }
	if net.Nodes() != len(m.routers) || !slices.EqualFunc(net.Wiring().Wires, m.wiring.Wires, same) {
		return fmt.Errorf("routing %s cannot apply: it routes only its own network; name it as the design, "+
			"or use the routing lightest", in.Path)
	}
	vnet, err := m.vnetOf(in)
	if err != nil {
		return err
	}
	if in.Class != "" && in.VCs == 0 && !in.FixedVCs {
		p.Network, err = m.narrowed(net, vnet)
	} else {
		p.Network, err = format.WithVCs(net, in.VCs, 1)
	}
	if err != nil {
		return err
	}
	if in.Keys.Endpoints == nil && net.Endpoints() == len(m.ports) {
		p.Traffic = m.traffic(p.Network, vnet)
	}
	_, p.Doubts = m.forked()
	return m.route(ctx, in.Keys, p, vnet)
}

// defaults gives the classes and the simulator's keys.
func (m *model) defaults(flags *designfile.File) *format.Parts {
	f := new(designfile.File)
	if flags.Protocol.Name.Value == "" {
		f.Classes = m.classes()
	}
	if m.flow(flags).Reuse == routing.ReuseEmpty {
		f.Sim = m.simulation()
	}
	return &format.Parts{Defaults: f, Remedies: m.remedies()}
}

// simulation has the sizes of a data message. No verdict depends on them, so one that is odd is left out.
func (m *model) simulation() (s designfile.Simulation) {
	const most, blockBytes = 1 << 12, 64
	size := func(o *object, key string) int {
		n, _ := strconv.Atoi(o.text(key))
		return max(0, min(n, most))
	}
	setting := func(n int, o *object, key string) designfile.Text {
		if n == 0 {
			return designfile.Text{}
		}
		return designfile.Text{Value: strconv.Itoa(min(n, most)), Line: o.lineOf(key)}
	}
	s.Buffer = setting(size(m.net, "buffers_per_data_vc"), m.net, "buffers_per_data_vc")
	if flit := size(m.net, "ni_flit_size"); flit > 0 {
		bytes := cmp.Or(size(m.net, "data_msg_size"), blockBytes) + size(m.net, "control_msg_size")
		s.Packet = setting((bytes+flit-1)/flit, m.net, "ni_flit_size")
	}
	s.RouterDelay = setting(min(size(m.routers[0], "latency"), most/4), m.routers[0], "latency")
	return s
}
