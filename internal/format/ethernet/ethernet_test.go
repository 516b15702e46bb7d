package ethernet_test

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing/design"
)

// example is a folder of the manual: four leaves under two spines.
func example(t testing.TB, name string) folder {
	paths, err := filepath.Glob("../../../docs/examples/roce/" + name + "/*")
	must(t, err)
	f := folder{}
	for _, path := range paths {
		f[filepath.Base(path)] = string(testkit.File(t, path))
	}
	return f
}

// edit changes the files whose names match a pattern. With no old text it appends, and may make the file.
type edit struct{ file, old, new string }

const removed = "\x00"

func (f folder) with(t testing.TB, edits ...edit) folder {
	f = maps.Clone(f)
	for _, e := range edits {
		before := maps.Clone(f)
		if !strings.Contains(e.file, "*") {
			f[e.file] += ""
		}
		for name, content := range f {
			switch matched, _ := filepath.Match(e.file, name); {
			case !matched:
			case e.new == removed:
				delete(f, name)
			case e.old == "":
				f[name] += e.new
			default:
				f[name] = regexp.MustCompile(e.old).ReplaceAllString(content, e.new)
			}
		}
		if maps.Equal(f, before) {
			t.Fatalf("%q changes nothing", e)
		}
	}
	return f
}

// outcome gives the error, or the three verdicts and what they rest on.
func (f folder) outcome(t testing.TB, s design.Settings) string {
	d, err := f.load(t, s)
	if err != nil {
		return "error: " + err.Error()
	}
	r, err := analyze.Check(t.Context(), d, analyze.Options{})
	must(t, err)
	return fmt.Sprintf("%v %v %v, %d links, %d of %d pairs lost; %s", r.Deadlock.Verdict, r.Livelock.Verdict,
		r.Delivery.Verdict, d.Network.Links(), r.Delivery.Broken, r.Delivery.Pairs,
		strings.Join(d.Doubts, "; "))
}

const (
	allSafe = "^safe safe safe, "
	doubted = "^undecided undecided undecided, .*"
)

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestASecondDumpCannotHideWhatTheFirstLacks(t *testing.T) {
	whole := example(t, "healthy")
	whole["spine1.routes2.txt"] = whole["spine1.routes.txt"]
	expect(t, whole.outcome(t, design.Settings{}), allSafe)
	for _, e := range []edit{
		{"spine1.routes2.txt", "", "blackhole 10.1.2.128/25\n"},
		{"spine1.routes2.txt", `(10.1.2.0/24.*)`, "$1 rt_offload_failed"},
		{"spine1.routes2.txt", `(10.1.2.0/24.*)`, "$1 linkdown"},
		{"spine1.routes2.txt", `(10.1.2.0/24)`, "$1 tos 0x10"},
	} {
		expect(t, whole.with(t, e).outcome(t, design.Settings{}), doubted+"differ on 10.1.2.")
	}
}

func TestMeanings(t *testing.T) {
	const toLeaf2 = `10.1.2.0/24 proto bgp metric 20\n.*\n.*\n`
	whole := example(t, "healthy")
	for name, c := range map[string]struct {
		want  string
		edits []edit
	}{
		"as it is": {allSafe + "16 links, 0 of 12 ", nil},
		"a default route for all": {allSafe + "16 links, 0 of 12 ", []edit{
			{"leaf1.routes.txt", `10.1.[34].0/24 proto.*\n.*\n.*\n`, ""}, {"leaf1.routes.txt", "10.1.2.0/24", "default"},
		}},
		"a default route of IPv6 is none of IPv4": {"^safe safe unsafe, 16 links, 1 of 12", []edit{
			{"leaf1.routes.txt", toLeaf2, "default via 10.2.1.2 dev swp51 metric 1 pref medium\n"},
		}},
		"a longer prefix sends some hosts round a loop": {"^unsafe unsafe .* of 15 ", []edit{
			{"spine1.routes.txt", "", "10.1.2.128/25 via 10.2.1.3 dev swp1\n"},
		}},
		"one address is discarded": {"^safe safe unsafe, 16 links, 3 of 15", []edit{
			{"spine1.routes.txt", "", "blackhole 10.1.2.7 proto static\n"},
		}},
		"halves hide the whole": {allSafe + "16 links, 0 of 15", []edit{
			{"spine1.routes.txt", `10.1.2.0/24( .*\n)`, "blackhole 10.1.2.0/24\n10.1.2.0/25${1}10.1.2.128/25$1"},
		}},
		"halves in another table hide nothing": {"^safe safe unsafe, 16 links, 3 of 12", []edit{
			{"spine1.routes.txt", `10.1.2.0/24 .*\n`, "blackhole 10.1.2.0/25 table 7\nblackhole 10.1.2.128/25 table 7\n"},
		}},
		"a higher metric is not used": {allSafe, []edit{
			{"spine1.routes.txt", "", "10.1.2.0/24 via 10.2.1.3 dev swp1 metric 21\n"},
		}},
		"a lower metric is": {"^unsafe unsafe", []edit{
			{"spine1.routes.txt", "", "10.1.2.0/24 via 10.2.1.3 dev swp1 metric 19\n"},
		}},
		"a dead route gives way to a shorter one": {allSafe, []edit{
			{"leaf1.routes.txt", toLeaf2, "10.1.2.0/24 via 10.2.1.2 dev swp51 dead linkdown\ndefault via 10.2.2.2 dev swp52\n"},
		}},
		"a next hop that is down": {doubted + "leaf1:swp51, which is down", []edit{
			{"leaf1.routes.txt", `(10.1.2.0/24.*\n.*)`, "$1 linkdown"},
		}},
		"a route that the hardware lacks": {doubted + "failed to install in the hardware", []edit{
			{"spine1.routes.txt", `(10.1.2.0/24.*)`, "$1 rt_offload_failed"},
		}},
		"management is left out": {allSafe + "16 links, 0 of 12 ", []edit{
			{"*.routes.txt", "", "default via 192.168.0.1 dev eth0\n192.168.0.0/24 dev eth0 proto kernel\n"},
			{"*.routes.txt", "", "default via 192.168.1.1 dev ma1 table mgmt\n"},
		}},
		"hosts on eth0 count if they are routed": {allSafe + "16 links, 0 of 12 ", []edit{{"leaf1.routes.txt", "vlan10", "eth0"}}},
		"hosts on a dummy count":                 {allSafe + "16 links, 0 of 12 ", []edit{{"leaf1.routes.txt", "vlan10", "dummy0"}}},
		"a host on a subnet of two": {allSafe + "16 links, 0 of 12 ", []edit{
			{"*.routes.txt", `10.1.1.0/24`, "10.1.1.0/31"}, {"leaf1.routes.txt", "vlan10", "swp1"},
		}},
		"two leaves share a subnet": {allSafe + "16 links, 0 of 12 ", []edit{
			{"leaf[12].routes.txt*", `10.1.[12].0/24 proto.*\n.*\n.*\n`, ""}, {"*.routes.txt", `10\.1\.2\.`, "10.1.1."},
		}},
		"all is in one VRF": {allSafe, []edit{{"*.routes.txt", " proto ", " table red proto "}}},
		"next-hop objects": {allSafe, []edit{
			{"leaf1.routes.txt", toLeaf2, "10.1.2.0/24 nhid 9 proto bgp\n"},
			{"leaf1.nexthops.txt", "", "id 7 via 10.2.1.2 dev swp51 scope link\nid 9 group 7,2 proto zebra\n"},
		}},
		"an edge has hosts behind it": {allSafe + "16 links, 0 of 18 ", []edit{
			{"leaf1.routes.txt", "", "default via 10.9.0.1 dev swp9\n10.9.0.0/31 dev swp9 proto kernel src 10.9.0.0\n"},
			{"leaf[234].routes.txt*", `(10.1.1.0/24( proto.*\n.*\n.*\n))`, "${1}default$2"},
			{"spine*.routes.txt", `(10.1.1.0/24( .*\n))`, "${1}default$2"},
			{"ports.txt", "", "edge leaf1:swp9 # the firewall\n"},
		}},

		"an unknown gateway": {doubted + "gateway 10.1.1.9 behind leaf1:vlan10 is no switch", []edit{
			{"leaf1.routes.txt", "", "10.7.0.0/24 via 10.1.1.9 dev vlan10\n"},
		}},
		"a missing switch behind eth0": {doubted + "by leaf1:eth0", []edit{
			{"leaf1.routes.txt", `(10.1.2.0/24.*\n)`, "$1\tnexthop via 10.5.0.1 dev eth0\n"},
		}},
		"a leaf has lost its subnet": {doubted + "10.1.1.0/24, which is on no switch", []edit{
			{"leaf1.routes.txt", `10.1.1.0/24 dev.*\n`, "default via 10.2.1.2 dev swp51\n"},
		}},
		"a server among the switches": {doubted + "gpu1 has no hosts", []edit{
			{"leaf1.routes.txt", "", "10.5.0.0/31 dev swp1 proto kernel src 10.5.0.0\n"},
			{"gpu1.routes.txt", "", "default via 10.5.0.0 dev rail0\n10.5.0.0/31 dev rail0 proto kernel src 10.5.0.1\n"},
		}},
		"a switch with no cable": {doubted + "spine3 has no cable", []edit{
			{"spine3.routes.txt", "", "10.0.0.3 dev lo proto kernel\n"},
		}},
		"another VRF": {doubted + "table red", []edit{{"leaf1.routes.txt", "", "default via 10.2.1.2 dev swp51 table red\n"}}},
		"a tunnel": {doubted + "enters a tunnel", []edit{
			{"spine1.routes.txt", "10.1.2.0/24 via", "10.1.2.0/24 encap mpls 100 via"},
		}},
		"a source route": {doubted + "depends on the source", []edit{
			{"spine1.routes.txt", "", "10.1.2.0/24 tos 0x68 via 10.2.1.5 dev swp2 metric 99\n"},
		}},
		"EVPN":                    {doubted + "EVPN", []edit{{"leaf1.bgp.json", `^\{`, `{"l2VpnEvpn": {"peers": {"swp51": {}}},`}}},
		"a VLAN between switches": {doubted + "leaf1 reaches spine1 by a VLAN", []edit{{"leaf1.routes.txt", "swp51", "vlan51"}}},
		"an address with no route": {doubted + "2001:db8::1/64 on leaf1:vlan10", []edit{
			{"leaf1.addr.json", "", `[{"ifname":"vlan10","addr_info":[{"local":"2001:db8::1","prefixlen":64}]}]`},
		}},
		"a family only as FRR's text": {doubted + "IPv6", []edit{
			{"leaf1.routes6.txt", "", "Codes: K - kernel route, C - connected, S - static, R - RIPng,\n"},
		}},
		"two dumps differ": {doubted + "differ on 10.1.2.0/24", []edit{
			{"leaf1.routes2.txt", "", "10.1.2.0/24 via 10.2.1.2 dev swp51\n"},
		}},
		"a bridge between switches": {doubted + "LLDP has other on leaf1:swp51", []edit{
			{"leaf1.lldp.txt", "", "LLDP neighbors:\nInterface: swp51, via: LLDP\n  SysName: other\n"},
		}},
		"LLDP against the addresses": {doubted + "leaf1:swp51 leads to several switches", []edit{
			{"leaf1.lldp.txt", "", "LLDP neighbors:\nInterface: swp51, via: LLDP\n  SysName: spine2.example.org\n"},
		}},
		"a file of a switch that is not read": {doubted + "leaf1.more is named for a switch", []edit{{"leaf1.more", "", "hm"}}},

		"a failed command": {`leaf1.routes6.txt:1: .*Connection refused`, []edit{
			{"leaf1.routes6.txt", "", "ssh: Connection refused\n"},
		}},
		"an empty dump":    {"no file has the routes of switch spine2", []edit{{"spine2.routes.txt", `(?s).+`, ""}}},
		"an unknown word":  {`spine1.routes.txt:2: "by" is no word`, []edit{{"spine1.routes.txt", "2.0/24 via", "2.0/24 by"}}},
		"host bits":        {`spine1.routes.txt:2: "10.1.2.1/24" is no prefix`, []edit{{"spine1.routes.txt", "2.0/24", "2.1/24"}}},
		"a missing object": {"leaf1.routes.txt:2: .*next hop 9", []edit{{"leaf1.routes.txt", toLeaf2, "10.1.2.0/24 nhid 9\n"}}},
		"a bad role":       {"ports.txt:1: a line is edge or ignore", []edit{{"ports.txt", "", "edge swp1\n"}}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, whole.with(t, c.edits...).outcome(t, design.Settings{}), c.want) })
	}
}

// Traffic that is spread over two VLANs of one cable still fills one buffer.
func TestSubinterfacesShareTheirPort(t *testing.T) {
	f := example(t, "two-down").with(t,
		edit{"leaf3.routes.txt", `(10.1.2.0/24 via) 10.2.1.6 dev swp51`, "$1 10.3.0.0 dev swp51.7"},
		edit{"leaf3.routes.txt", `(10.1.1.0/24 via) 10.2.2.6 dev swp52`, "$1 10.3.0.2 dev swp52.7"},
		edit{"leaf3.routes.txt", "", "10.3.0.0/31 dev swp51.7 proto kernel\n10.3.0.2/31 dev swp52.7 proto kernel\n"},
		edit{"spine1.routes.txt", "", "10.3.0.0/31 dev swp3.7 proto kernel\n"},
		edit{"spine2.routes.txt", "", "10.3.0.2/31 dev swp3.7 proto kernel\n"})
	expect(t, f.outcome(t, design.Settings{}), "^unsafe safe safe, 12 links, 0 of 12 pairs lost; $")
}

func TestAMissingSwitchIsNeverSafe(t *testing.T) {
	unique, shared := lab(t, "unique"), lab(t, "shared")
	for _, whole := range []folder{
		healthy(unique, "routes.txt"), healthy(unique, "frr-routes.json", "lldp.json"), healthy(shared, "frr-routes.json"),
	} {
		expect(t, whole.outcome(t, design.Settings{}), allSafe)
		for _, name := range []string{"leaf1", "spine3", "core2"} {
			expect(t, whole.with(t, edit{name + ".*", "", removed}).outcome(t, design.Settings{}), "^undecided undecided")
		}
	}
}

func TestACutOffDumpIsNeverSafe(t *testing.T) {
	for _, whole := range []folder{example(t, "healthy"), example(t, "two-down")} {
		for _, name := range []string{"leaf3.routes.txt", "spine1.routes.txt"} {
			for end := 0; end < len(whole[name])-2; end++ {
				if end%testkit.Pick(53, 7) != 0 && whole[name][end-1] != '\n' {
					continue
				}
				cut := maps.Clone(whole)
				cut[name] = whole[name][:end]
				// The last line of the example has only the subnet of a link.
				lastLine := strings.Count(whole[name][end:], "\n") == 1 && strings.HasSuffix(cut[name], " ")
				if got := cut.outcome(t, design.Settings{}); !lastLine && strings.HasPrefix(got, "safe safe safe") {
					t.Errorf("%s is safe when it ends in %q", name, cut[name][max(0, end-60):])
				}
			}
		}
	}
	whole := healthy(lab(t, "shared"), "frr-routes.json", "routes.json", "addresses.json", "bgp.json")
	for _, name := range []string{"frr-routes", "routes", "addresses", "bgp"} {
		name = "spine1." + name + ".json"
		for _, end := range []int{1, 40, len(whole[name]) / 2, len(strings.TrimSpace(whole[name])) - 1} {
			cut := maps.Clone(whole)
			cut[name] = whole[name][:end]
			expect(t, cut.outcome(t, design.Settings{}), "^error: .*"+name)
		}
	}
}

// Text that is cut between two lines looks whole, and may have lost only one of several next hops.
func TestADumpOfAllTablesShowsWhereItEnds(t *testing.T) {
	whole := healthy(lab(t, "unique"), "routes.txt", "lldp.json")
	for _, name := range []string{"spine1.routes.txt", "leaf1.routes.txt"}[:testkit.Samples(1, 2)] {
		cut, kept := maps.Clone(whole), ""
		for line := range strings.Lines(whole[name][:strings.Index(whole[name], "local ::1")]) {
			kept += line
			cut[name] = kept
			if got := cut.outcome(t, design.Settings{}); strings.HasPrefix(got, "safe") {
				t.Errorf("%s ends in %q, and gives %s", name, line, got)
			}
		}
	}
}

func TestARouteInAnotherKindOfFileIsNotDropped(t *testing.T) {
	const route = `[{"dst":"10.1.2.0/25","gateway":"10.2.1.3","dev":"swp1"}]`
	for _, start := range []string{`[{"ifname":"lo"}]`, `[{"id":1,"dev":"swp1"}]`} {
		joined := edit{"spine1.more.json", "", start + strings.Repeat(" ", 5000) + "\n" + route}
		expect(t, example(t, "healthy").with(t, joined).outcome(t, design.Settings{}), "^error: .*json:2: a route follows")
	}
}

func TestAMissingFamilyIsNeverSafe(t *testing.T) {
	f := healthy(lab(t, "unique"), "frr-routes.json", "frr-routes6.json", "lldp.json")
	f = f.with(t, edit{"spine1.frr-routes6.json", "", removed})
	expect(t, f.outcome(t, design.Settings{}), "^undecided undecided .*sends IPv6 to spine1, and no dump")
}

func TestAnArchiveIsItsFolder(t *testing.T) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for name, content := range example(t, "two-down").with(t, edit{"leaf1.nexthops.txt", "", "\n"}) {
		must(t, archive.WriteHeader(&tar.Header{Name: "night/" + name, Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		must(t, err)
	}
	must(t, archive.Close())
	path := filepath.Join(t.TempDir(), "night.tar")
	must(t, os.WriteFile(path, packed.Bytes(), 0o600))
	for _, s := range []design.Settings{{}, {Reroute: "bgp", Fail: []string{"leaf3-spine1"}}} {
		d, err := design.Load(t.Context(), path, s)
		must(t, err)
		r, err := analyze.Check(t.Context(), d, analyze.Options{})
		must(t, err)
		want := analyze.Unsafe
		if s.Fail != nil {
			want = analyze.Safe
		}
		testkit.Equal(t, "deadlock", r.Deadlock.Verdict, want)
	}
}

func TestPredictionsThatCannotBeTrusted(t *testing.T) {
	whole, s := example(t, "healthy"), design.Settings{Fail: []string{"leaf1-spine1"}, Reroute: "bgp"}
	expect(t, whole.outcome(t, s), allSafe)
	for want, e := range map[string]edit{
		doubted + "leaf2 sends 10.1.3.0/24 by swp52, where": {"leaf2.routes.txt", `(10.1.3.0/24.*\n).*\n`, "$1"},
		doubted + "frr.conf:2 changes the choice":           {"spine1.frr.conf", "", "router bgp 1\n neighbor x allowas-in\n"},
		doubted + "leaf1 has iBGP":                          {"leaf1.bgp.json", "65001", "65101"},
		"^undecided undecided .*is a route of ospf":         {"*.routes.txt", "proto bgp", "proto ospf"},
		"no file has the AS of leaf4":                       {"leaf4.bgp.json", "", removed},
	} {
		expect(t, whole.with(t, e).outcome(t, s), want)
	}
}

// A prefix is announced by whoever the routes lead to, so a leaf may have only a default route.
func TestPredictionsFollowTheLongestMatch(t *testing.T) {
	f := example(t, "healthy").with(t,
		edit{"leaf*.routes.txt", `(?s)(10.1.\d.0/24 proto bgp metric 20\n(\t[^\n]*\n\t[^\n]*\n))`, "${1}default proto bgp\n$2"})
	s := design.Settings{Fail: []string{"leaf1-spine1", "leaf2-spine2"}, Reroute: "bgp:one-as=spine*"}
	// The default route now takes the two pairs to a spine that has no route for them.
	expect(t, f.outcome(t, s), "^safe safe unsafe, 16 links, 2 of 12 pairs lost; $")
}

func TestRealSwitches(t *testing.T) {
	f := folder{"ports.txt": "edge exit*:swp5 exit*:swp6\n"}
	for kind, name := range map[string]string{"routes": "routes.output", "lldp": "lldp.output"} {
		content, err := os.ReadFile(filepath.Join(os.Getenv("CDG_CORPUS"), "clusters", "cumulus", name))
		if err != nil {
			t.Skip("needs clusters/cumulus under CDG_CORPUS")
		}
		var records []struct{ Hostname, Data string }
		must(t, json.Unmarshal([]byte(strings.ReplaceAll(string(content), "][", ",")), &records))
		for _, r := range records {
			if regexp.MustCompile("^(leaf|spine|exit)").MatchString(r.Hostname) {
				f[r.Hostname+"."+kind+".txt"] = r.Data
			}
		}
	}
	expect(t, f.outcome(t, design.Settings{}), "^safe safe ")
}

func FuzzRead(f *testing.F) {
	for _, content := range healthy(lab(f, "unique")).with(f, edit{"[cs]*", "", removed}, edit{"leaf[234]*", "", removed}) {
		f.Add(content[:min(len(content), 1500)])
	}
	f.Add(`{"10.1.1.0/24":[{"installed":true,"nexthops":[{"fib":true,"ip":"10.2.0.1","interfaceName":"swp1"}]}]}`)
	f.Add(`[{"dst":"default","nexthops":[{"gateway":"10.2.0.1","dev":"swp1"}]}]`)
	f.Add(`[{"id":1,"group":[{"id":2}]},{"id":2,"dev":"swp1"}]`)
	f.Add(`[{"ifname":"swp1","master":"b","addr_info":[{"local":"10.2.0.0","prefixlen":31}]}]`)
	f.Add(`{"lldp":{"interface":{"swp1":{"chassis":{"b":{}},"port":{"id":{"type":"ifname","value":"swp1"}}}}}}`)
	f.Add(`{"routerId":"1","as":1,"peers":{"swp1":{"hostname":"b","state":"Established"}}}`)
	f.Add("LLDP neighbors:\nInterface: swp1,\n SysName: b\n PortID: ifname swp1\n")
	f.Add(`{"lldp":[{"interface":[{"name":"swp1","chassis":[{"id":[{}],"name":[{"value":"b"}]}]}]}]}`)
	f.Add("router bgp 1\n neighbor swp1 allowas-in\n")
	f.Add("Codes: K - kernel route, R - RIPng,\n")
	f.Add("edge a:swp* b:?\nignore a:x\n")
	const routes = "10.1.%d.0/24 dev v\n10.1.%d.0/24 via 10.2.0.%[2]d dev swp1\n10.2.0.0/31 dev swp1 proto kernel\n"
	dir := f.TempDir()
	write := func(t testing.TB, name, text string) {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	write(f, "a.txt", fmt.Sprintf(routes, 0, 1))
	write(f, "b.txt", fmt.Sprintf(routes, 1, 0))
	const summary = `{"as":%d,"peers":{"10.2.0.%d":{"state":"Established"}}}`
	write(f, "a.bgp.json", fmt.Sprintf(summary, 1, 1))
	write(f, "b.bgp.json", fmt.Sprintf(summary, 2, 0))
	f.Fuzz(func(t *testing.T, text string) {
		roles := ""
		if strings.HasPrefix(text, "edge") {
			roles, text = text, ""
		}
		write(t, "a.0.txt", text)
		write(t, "ports.txt", roles)
		for _, s := range []design.Settings{{}, {Routing: "bgp"}} {
			d, err := design.Load(t.Context(), dir, s)
			if err != nil {
				testkit.Refused(t, err, dir)
				return
			}
			_, err = analyze.Check(t.Context(), d, analyze.Options{})
			must(t, err)
		}
	})
}
