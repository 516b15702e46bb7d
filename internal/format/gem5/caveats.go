package gem5

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// stockParams is what gem5 itself writes for a network, its routers, its links and its buffers.
const stockParams = `type name path cxx_class children eventq_index clk_domain power_model power_state default_p_state
	p_state_clk_gate_bins p_state_clk_gate_max p_state_clk_gate_min
	topology ruby_system number_of_virtual_networks control_msg_size data_msg_size routers netifs ext_links int_links
	master slave in_port out_port num_rows ni_flit_size vcs_per_vnet buffers_per_data_vc buffers_per_ctrl_vc
	routing_algorithm enable_fault_model fault_model garnet_deadlock_threshold
	adaptive_routing buffer_size endpoint_bandwidth int_link_buffers physical_vnets_channels physical_vnets_bandwidth
	router_id latency virt_nets width port_buffers routing_unit int_routing_latency ext_routing_latency
	link_id weight bandwidth_factor supported_vnets src_node dst_node src_outport dst_inport ext_node int_node buffers
	network_link credit_link network_links credit_links ordered peer`

// stockBridge matches the parameters of the bridges at the ends of a link, which only delay and resize flits.
const stockBridge = `^(src|dst|ext|int|rx|tx|nic|rtr)_(cdc|serdes|clip|net_bridge|cred_bridge)$`

// remark adds to p what the file cannot show, and what it has that is not modelled.
func (m *model) remark(in *format.Input, p *format.Parts) {
	if in.Class == "" && m.vnets > 1 && len(m.distinct()) == 1 {
		p.Notes = append(p.Notes, fmt.Sprintf("the %d virtual networks of gem5 have the same links, "+
			"and buffers of their own; what is checked or counted for one holds for each", m.vnets))
	}
	p.NotChecked = append(p.NotChecked, "waits between virtual networks that only the protocol's code shows")
	if !m.garnet {
		p.NotChecked = append(p.NotChecked, "messages that a switch copies to several links")
	}
	if !m.garnet && m.net.text("buffer_size") == "0" {
		p.Assumes = append(p.Assumes, "finite buffers (with buffer_size=0 gem5's never fill)")
	}
	if unknown, _ := m.forked(); unknown != nil {
		p.NotChecked = append(p.NotChecked, "parameters that stock gem5 does not have ("+text.List(unknown, 6)+")")
	}
}

// forked lists the parameters that are not gem5's own, and gives a doubt for each that seems to steer packets.
func (m *model) forked() (unknown, doubts []string) {
	bridge, steers := regexp.MustCompile(stockBridge), format.Steering()
	objects := append([]*object{m.net}, m.routers...)
	for _, l := range slices.Concat(m.cables, m.ports) {
		objects = append(objects, l.object)
	}
	seen, doubted := map[string]bool{}, map[string]bool{}
	for _, o := range objects {
		for _, key := range slices.Sorted(maps.Keys(o.params)) {
			if m.stock[key] || bridge.MatchString(key) {
				continue
			}
			if !seen[key] {
				unknown, seen[key] = append(unknown, key), true
			}
			if !doubted[key] && steers(key, o.text(key)) {
				doubted[key] = true
				doubts = append(doubts, fmt.Sprintf("%s (%s) may change the routes; give them with --routing",
					key, routing.Line{File: m.File, Number: o.lineOf(key)}))
			}
		}
	}
	return unknown, doubts
}

// addsHops reports whether the changes of a design give hops that its routing does not.
func addsHops(keys *designfile.File) bool {
	return slices.ContainsFunc(keys.Changes, func(c designfile.Change) bool {
		return c.Reroute.Value != "" || c.Escape.Value != ""
	})
}

// doubtRestrictions is for such changes, which do not know what each link carries.
func (m *model) doubtRestrictions(p *format.Parts) {
	i := slices.IndexFunc(m.cables, func(l link) bool { return l.carries != m.everyVNet() })
	if i >= 0 {
		at := routing.Line{File: m.File, Number: m.cables[i].lineOf("supported_vnets")}
		p.Doubts = append(p.Doubts, fmt.Sprintf("some links carry only their supported_vnets (%s), "+
			"and the changes are given them all", at))
	}
}
