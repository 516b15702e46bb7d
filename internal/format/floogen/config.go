package floogen

import (
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.yaml.in/yaml/v3"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing/format"
)

// The limits of a file.
const (
	maxBytes = 4 << 20
	maxParts = 4096 // routers, and endpoints
	maxPorts = 255
	// maxSearched is maxParts under ID and SRC, which take a search for each pair.
	maxSearched = 1200
	// maxFollowed is the endpoints under SRC where the analysis has to follow each apart.
	maxFollowed = 512
)

type algorithm int

const (
	xy algorithm = iota
	yx
	xyMirrored
	yxMirrored
	idTable
	sourceRoutes
)

func (a algorithm) String() string {
	return [...]string{"XY", "YX", "XY_MIRRORED", "YX_MIRRORED", "ID", "SRC"}[a]
}

func (a algorithm) byCoordinates() bool { return a < idTable }
func (a algorithm) mirrored() bool      { return a == xyMirrored || a == yxMirrored }

// decoupling says how wide reads are kept from wide writes.
type decoupling int

const (
	shared decoupling = iota
	byVC
	byWire
)

// bus is a set of an endpoint's AXI interfaces. A network of type axi has only the narrow one.
type bus uint8

const (
	narrow bus = 1 << iota
	wide
)

// network is what a file describes.
type network struct {
	path, name string
	algorithm  algorithm
	routedOn   int // the line of route_algo
	decoupling decoupling
	hasWide    bool
	trunks     []trunk
	// byAddress says that a destination is cut out of the address, and not looked up.
	byAddress  bool
	collective bool
	portBits   int
	// crossed lists the routers at which floogen numbers the inputs otherwise than the outputs.
	crossed []*node
	graph
}

// read gives the network of a file.
func read(in *format.Input, content []byte) (*network, error) {
	r := &reader{Faults: files.Faults{File: in.Path}}
	r.resolved, r.replaced = map[string]starlark.Value{}, map[string]*yaml.Node{}
	if err := in.Apply(r.set); err != nil {
		return nil, err
	}
	top := r.record(r.parse(content),
		"name description network_type params routing protocols endpoints routers connections")
	r.params = r.record(top.get("params"), "")
	n := &network{path: in.Path, name: r.text(r.need(top, "name")), graph: graph{byName: map[string]*node{}}}
	n.hasWide = r.choice(r.need(top, "network_type"), "network_type", "axi", "narrow-wide") == 1
	r.routing(n, r.need(top, "routing"))
	buses := r.protocols(r.need(top, "protocols"), n.hasWide)
	for _, item := range r.list(r.need(top, "routers")) {
		r.routers(n, r.record(item, "name array tree xy_id_offset auto_connect degree"))
	}
	for _, item := range r.list(r.need(top, "endpoints")) {
		const keys = "name description array num addr_range xy_id_offset mgr_port_protocol sbr_port_protocol"
		r.endpoints(n, r.record(item, keys), buses)
	}
	r.connections(n, r.list(r.need(top, "connections")))
	for _, step := range []func(*network){r.checkParts, r.assignPorts, r.assignCoordinates} {
		if !r.Failed() {
			step(n)
		}
	}
	return n, r.Err()
}

func (r *reader) routing(n *network, section *yaml.Node) {
	m := r.record(section,
		"route_algo use_id_table rob_idx_bits port_id_bits num_vc_id_bits decouple_rw vc_impl collective")
	maps.Copy(m.values, r.replaced)
	given := r.need(m, "route_algo")
	if given == nil {
		return
	}
	n.routedOn = given.Line
	n.algorithm = algorithm(r.choice(given, "route_algo", "XY XYRouting", "YX YXRouting",
		"XY_MIRRORED XYRoutingMirrored", "YX_MIRRORED YXRoutingMirrored", "ID IdTable", "SRC SourceRouting"))
	n.decoupling = decoupling(r.choice(m.get("decouple_rw"), "decouple_rw", "None false", "Vc", "Phys true"))
	if n.algorithm.mirrored() && (!n.hasWide || n.decoupling != byWire) {
		r.Fail(given.Line, "%v needs network_type narrow-wide and decouple_rw Phys; set both", n.algorithm)
	}
	n.byAddress = !r.flag(m, "use_id_table", true)
	if n.byAddress && n.algorithm != xy && n.algorithm != idTable {
		r.Fail(m.values["use_id_table"].Line, "under %v FlooNoC needs its address map; set use_id_table to true",
			n.algorithm)
	}
	n.portBits = 1
	if bits := m.get("port_id_bits"); bits != nil {
		n.portBits = r.integer(bits, 0, 32)
	}
	if bits := m.get("num_vc_id_bits"); r.integer(bits, 0, 32) > 0 {
		r.Fail(bits.Line, "num_vc_id_bits asks for FlooNoC's VC router, which cdg does not model; set it to 0")
	}
	const switches, reductions = "en_narrow_multicast en_wide_multicast en_barrier ",
		"en_narrow_reduction en_wide_reduction"
	collective := r.record(m.get("collective"), switches+reductions)
	for key := range strings.FieldsSeq(switches + reductions) {
		value := collective.get(key)
		if value != nil && (value.Kind != yaml.ScalarNode || r.flag(collective, key, false)) {
			n.collective = true
		}
	}
}

// protocols gives the bus of each protocol.
func (r *reader) protocols(section *yaml.Node, hasWide bool) map[string]bus {
	buses := map[string]bus{}
	for _, item := range r.list(section) {
		m := r.record(item,
			"name description protocol type direction data_width addr_width id_width user_width type_prefix")
		r.choice(r.need(m, "protocol"), "protocol", "AXI4")
		name, on := r.text(r.need(m, "name")), narrow
		if hasWide {
			on <<= r.choice(r.need(m, "type"), "type", "narrow", "wide")
		}
		if buses[name] == 0 { // floogen takes the first of a name
			buses[name] = on
		}
	}
	return buses
}

// buses reads the protocols of one side of an endpoint.
func (r *reader) buses(list *yaml.Node, known map[string]bus) (all bus) {
	for _, item := range r.list(list) {
		name := r.text(item)
		if known[name] == 0 {
			r.Fail(item.Line, "there is no protocol %q (%s)", name, text.Hint(name, slices.Sorted(maps.Keys(known))))
		}
		all |= known[name]
	}
	if list != nil && all == 0 {
		r.Fail(list.Line, "the list of protocols is empty; name one, or remove the key")
	}
	return all
}

// offset reads xy_id_offset, which only routings by coordinates use.
func (r *reader) offset(n *network, m record) coordinates {
	if !n.algorithm.byCoordinates() {
		return coordinates{}
	}
	given := r.record(m.get("xy_id_offset"), "x y port_id")
	part := func(key string) int { return r.integer(given.get(key), -1<<20, 1<<20) }
	return coordinates{part("x"), part("y"), part("port_id")}
}
