package ethernet

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/routing"
)

// This file reads what FRR prints for show ip route json, and for show bgp summary json.

type frrRoute struct {
	Protocol, VrfName string
	Table             int
	Installed         bool
	Selected, Queued  bool
	Offloaded         *bool // false only if the hardware refused it
	Distance, Metric  int64
	Nexthops          []struct {
		IP, InterfaceName                   string
		Fib, Recursive, Unreachable, OnLink bool
		Labels, Seg6                        json.RawMessage
	}
}

func (f *dump) frrRoutes() {
	f.table.byLine = true
	var key []byte
	var member func(int) int
	inVRF := false
	member = func(i int) int {
		line, end := f.lineAt(i), f.pastValue(i)
		quoted := f.text[i:end]
		_, i = f.expect(end, ":")
		if strings.HasPrefix(f.text[i:], "{") && !inVRF { // as show ip route vrf all prints
			inVRF = true
			defer func() { inVRF = false }()
			return f.members(i, "{}", member)
		}
		end = f.pastValue(i)
		before, after, _ := strings.Cut(f.text[i:end], quoted)
		key = append(append(key[:0], before...), after...)
		id, known := f.table.known[string(key)]
		if !known {
			id = f.table.learn(string(key), f.frrAction(line, decode[[]frrRoute](f, f.lineAt(i), f.text[i:end])))
		}
		prefix := strings.ReplaceAll(strings.Trim(quoted, `"`), `\/`, "/")
		f.table.routes = append(f.table.routes, route{f.prefix(line, prefix), id, int32(line)})
		return end
	}
	f.documents("{}", member)
}

// frrText takes from the table that FRR prints for people only which family it has. The JSON has the same routes.
func (f *dump) frrText() {
	for family, sign := range []string{"R - RIP,", "R - RIPng"} {
		if strings.Contains(f.text, sign) {
			f.hasFamily[family] = f.File
		}
	}
}

const notOffloaded = "has failed to install in the hardware"

// frrAction joins the installed routes to one prefix.
func (f *dump) frrAction(line int, routes []frrRoute) action {
	a := action{at: f.at(line), does: nothing}
	for _, r := range routes {
		if r.Queued || r.Selected && !r.Installed {
			a.odd = "is not installed yet, or has failed to install"
		}
		if r.VrfName != "default" && r.VrfName != "" {
			a.table = r.VrfName
		} else if r.Table != 254 && r.Table != 0 {
			a.table = strconv.Itoa(r.Table)
		}
		if !r.Installed {
			continue
		}
		a.protocol = r.Protocol
		if r.Offloaded != nil && !*r.Offloaded {
			a.odd = notOffloaded
		}
		for _, h := range r.Nexthops {
			switch {
			case !h.Fib, h.Recursive: // those that a recursive one resolves to follow it
			case h.Unreachable:
				a.does = discards
			case h.InterfaceName == "":
				f.Fail(line, "a next hop has no interfaceName; collect the file again")
			default:
				a.does, a.hops = forwards, append(a.hops, nextHop{gateway: f.address(line, h.IP), dev: h.InterfaceName})
			}
			a.onLink = a.onLink || h.OnLink
			if h.Labels != nil || h.Seg6 != nil {
				a.odd = "enters a tunnel"
			}
		}
		if a.does == nothing {
			a.odd = "is installed with no next hop"
		}
		if r.Protocol == "local" {
			a.does = owns
		}
	}
	if a.odd != "" && a.does == nothing {
		a.does = forwards
	}
	return a
}

// speaker is the BGP of one switch.
type speaker struct {
	as    string // empty if it is not known
	peers []peer
}

// peer is the far end of a session that is up.
type peer struct {
	name, hostname string // the name is its address or, if it has none, the interface
	internal       bool
	at             routing.Line
}

type frrSummary struct {
	As    json.RawMessage
	Peers map[string]struct {
		Hostname, State string
		RemoteAs        json.RawMessage
		LocalAs         json.RawMessage
		PfxRcd          int
	}
	Ipv4Unicast, Ipv6Unicast, L2VpnEvpn *frrSummary
}

func (f *dump) summary() {
	whole := decode[frrSummary](f, 1, f.text)
	if whole.L2VpnEvpn != nil && len(whole.L2VpnEvpn.Peers) > 0 {
		f.doubt("%s shows EVPN, whose tunnels are not followed", f.File)
	}
	for family, s := range []*frrSummary{whole.Ipv4Unicast, whole.Ipv6Unicast, &whole} {
		if s == nil || s.As == nil {
			continue
		}
		f.bgp.as = string(s.As)
		for _, name := range slices.Sorted(maps.Keys(s.Peers)) {
			p := s.Peers[name]
			if p.LocalAs != nil && string(p.LocalAs) != f.bgp.as {
				f.policy = f.at(0)
			}
			if p.PfxRcd > 0 && s != &whole {
				f.hasFamily[family] = f.File
			}
			if p.State == "Established" {
				f.bgp.peers = append(f.bgp.peers, peer{name, p.Hostname, string(p.RemoteAs) == f.bgp.as, f.at(0)})
			}
		}
	}
	if f.bgp.as == "" {
		f.Fail(0, "this has no AS of a unicast family; collect it with vtysh -c 'show bgp summary json', for one VRF")
	}
}
