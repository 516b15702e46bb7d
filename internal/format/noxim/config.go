package noxim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

const (
	maxConfigBytes = 1 << 20
	maxNodes       = 1 << 16
)

// section is a YAML mapping.
type section struct {
	keys   []string
	values map[string]*yaml.Node
	line   int
}

// lineOf is that of a key, or else of the section.
func (s section) lineOf(key string) int {
	if v := s.values[key]; v != nil {
		return v.Line
	}
	return s.line
}

// text is the value of a key, or "" if it has none.
func (s section) text(key string) string {
	if v := s.values[key]; v != nil {
		return v.Value
	}
	return ""
}

// config is a configuration of a mesh.
type config struct {
	files.Faults
	section
	width, height, vcs   int
	algorithm, selection string
	radio                radio
}

func readConfig(in *format.Input, content []byte) (*config, error) {
	file := in.Path
	c := &config{Faults: files.Faults{File: file}}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, files.At(file, 0, err)
	}
	if len(document.Content) == 0 {
		return nil, files.Errorf(file, 0, "the file is empty; start from one of Noxim's config_examples")
	}
	c.section = c.sectionOf(document.Content[0])
	if err := in.Apply(c.set); err != nil {
		return nil, err
	}
	if topology := c.text("topology"); topology != "" && !strings.EqualFold(topology, "MESH") {
		c.Fail(c.lineOf("topology"), "topology %q is not read, only MESH; "+
			"for a delta network use a built-in one, such as omega:8", topology)
	}
	c.width, c.height = c.number("mesh_dim_x", 2, maxNodes), c.number("mesh_dim_y", 2, maxNodes)
	if nodes := int64(c.width) * int64(c.height); nodes > maxNodes {
		c.Fail(c.lineOf("mesh_dim_y"), "the mesh has %d nodes; the limit is %d", nodes, maxNodes)
	}
	c.vcs, c.selection = 1, "RANDOM"
	if c.values["n_virtual_channels"] != nil {
		c.vcs = c.number("n_virtual_channels", 1, routing.MaxVCs)
	}
	if c.values["selection_strategy"] != nil {
		c.selection = strings.ToUpper(c.text("selection_strategy"))
	}
	c.algorithm = strings.ToUpper(c.need(algorithmKey))
	if c.flag("use_winoc") && !c.Failed() {
		c.readRadio()
	}
	return c, c.Err()
}

// sectionOf takes nil for an empty mapping. Keys are in lower case.
func (c *config) sectionOf(node *yaml.Node) section {
	s := section{values: map[string]*yaml.Node{}}
	if node == nil || node.Tag == "!!null" {
		return s
	}
	s.line = node.Line
	if node.Kind != yaml.MappingNode {
		c.Fail(node.Line, "keys with values belong here, each as \"key: value\" on a line of its own")
		return s
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := strings.ToLower(pair[0].Value), pair[1]
		if first := s.values[key]; first != nil {
			c.Fail(pair[0].Line, "%q is already on line %d; keep one", pair[0].Value, first.Line)
		}
		if key == "<<" {
			c.Fail(pair[0].Line, "merged keys are not read; write them out")
		}
		if value.Alias != nil {
			value = value.Alias
		}
		s.keys, s.values[key] = append(s.keys, key), value
	}
	return s
}

func (c *config) need(key string) string {
	if c.values[key] == nil {
		c.Fail(0, "this configuration of Noxim has no %s; add it", key)
	}
	return c.text(key)
}

// number is a key within a range, or least after a fault.
func (c *config) number(key string, least, most int) int {
	if c.need(key); c.Failed() {
		return least
	}
	return c.whole(key, c.values[key], least, most)
}

func (c *config) whole(what string, node *yaml.Node, least, most int) int {
	n, err := strconv.ParseInt(node.Value, 0, 32) // as in yaml-cpp, 010 is 8
	if err != nil || int(n) < least || int(n) > most {
		c.Fail(node.Line, "%s is %q; give a whole number from %d to %d", what, node.Value, least, most)
		return least
	}
	return int(n)
}

// flag is false if the key is left out.
func (c *config) flag(key string) bool {
	word := strings.ToLower(c.text(key))
	on := slices.Contains([]string{"true", "yes", "y", "on"}, word)
	if !on && c.values[key] != nil && !slices.Contains([]string{"false", "no", "n", "off"}, word) {
		c.Fail(c.lineOf(key), "%s is %q; write true or false", key, c.text(key))
	}
	return on
}

const stockKeys = `topology mesh_dim_x mesh_dim_y n_delta_tiles buffer_depth flit_size r2h_link_length r2r_link_length
	n_virtual_channels routing_algorithm routing_table_filename dyad_threshold selection_strategy hubs radiochannels
	clock_period_ps reset_time simulation_time stats_warm_up_time detailed max_volume_to_be_drained show_buffer_stats
	use_winoc winoc_dst_hops use_wirxsleep verbose_mode trace_mode trace_filename min_packet_size max_packet_size
	packet_injection_rate probability_of_retransmission traffic_distribution traffic_table_filename
	traffic_hardcoded_filename`

// unknown lists the keys that Noxim does not read. It refuses a slip for a key that is left out.
func (c *config) unknown() (keys []string) {
	stock := strings.Fields(stockKeys)
	for _, key := range c.keys {
		if slices.Contains(stock, key) {
			continue
		}
		if near := text.Closest(key, stock); near != "" && c.values[near] == nil {
			c.Fail(c.lineOf(key), "unknown key %q (did you mean %q?)", key, near)
		}
		if key == "mesh_dim_z" && c.text(key) != "1" {
			c.Fail(c.lineOf(key), "mesh_dim_z is from a fork of Noxim, and is not read; "+
				"name a topology such as mesh:4x4x4, and give its routing with --routing")
		}
		keys = append(keys, key)
	}
	return keys
}

// doubtFork gives a doubt for each key of a fork that seems to steer packets.
func (c *config) doubtFork() (doubts []string) {
	steers := format.Steering()
	for _, key := range c.unknown() {
		entries := strconv.Itoa(len(c.values[key].Content)) // a list or a mapping is on unless it is empty
		if steers(key, cmp.Or(c.text(key), entries)) {
			doubts = append(doubts, fmt.Sprintf("%s (%s) may change the routes; give them with --routing",
				key, routing.Line{File: c.File, Number: c.lineOf(key)}))
		}
	}
	return doubts
}
