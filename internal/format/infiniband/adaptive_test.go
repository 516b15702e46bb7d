package infiniband

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
)

const (
	dbCSV = "ibdiagnet2.db_csv"
	far   = "ibdiagnet2.far"
	tree  = "fattree3-k4-ftree"
	mesh  = "mesh4x4-dor"
)

func topologyOf(t testing.TB, fabric string) *topology {
	top, err := readTopology(t.Context(), nil, dump{fabrics + fabric + "/" + full, discovery})
	if err != nil {
		t.Fatal(err)
	}
	return top
}

// databaseOf writes a topology as ibdiagnet 2 is said to.
func databaseOf(top *topology) string {
	nodes := "NodeDesc,NumPorts,NodeType,NodeGUID,DeviceID,VendorID\n"
	ports := "NodeGuid,PortGuid,PortNum,LID,LMC,PortState,FECActv\n"
	links := "NodeGuid1,PortNum1,NodeGuid2,PortNum2\n"
	for _, id := range slices.Sorted(maps.Keys(top.devices)) {
		d := top.devices[id]
		nodes += fmt.Sprintf("%q,%d,%d,%v,0,0\n", d.description, d.portCount, map[bool]int{false: 1, true: 2}[d.isSwitch], id)
		for _, p := range d.ports {
			if p == nil {
				continue
			}
			address := map[bool]lid{true: p.lid}[p == p.addressed()]
			ports += fmt.Sprintf("%v,%v,%d,%d,%d,4,N/A\n", id, p.guid, p.number, address, p.lmc)
			if p.peer != nil && id < p.peer.device.guid {
				links += fmt.Sprintf("%v,%d,%v,%d\n", id, p.number, p.peer.device.guid, p.peer.number)
			}
		}
	}
	return "# made for a test\n\nSTART_NODES\n" + nodes + "END_NODES\n\nSTART_PORTS\n" + ports + "END_PORTS\n\n" +
		"START_LINKS\n" + links + "END_LINKS\n\nSTART_PM_INFO\nNodeGUID,Errors\n0x1,N/A\nEND_PM_INFO\n"
}

// turnRule says whether a path may go on by a port, and whether it has then gone down.
type turnRule func(p *port, descended bool) (permitted, descends bool)

func anyTurn(*port, bool) (permitted, descends bool) { return true, false }

// upThenDown ranks the switches by their distance from some roots, and then by GUID.
func upThenDown(roots []*device) turnRule {
	return func(p *port, descended bool) (bool, bool) {
		depth := func(d *device) int {
			least := 99
			for _, root := range roots {
				least = min(least, hopsBetween(d, root, false, anyTurn))
			}
			return least
		}
		from, to := p.device, p.peer.device
		down := cmp.Or(depth(to)-depth(from), cmp.Compare(to.guid, from.guid)) > 0
		return down || !descended, down
	}
}

func hopsBetween(from, to *device, descended bool, rule turnRule) int {
	type place struct {
		at        *device
		descended bool
	}
	hops := map[place]int{{from, descended}: 0}
	for queue := []place{{from, descended}}; len(queue) > 0; queue = queue[1:] {
		if queue[0].at == to {
			return hops[queue[0]]
		}
		for _, p := range cabled(queue[0].at) {
			if !p.peer.device.isSwitch {
				continue
			}
			permitted, descends := rule(p, queue[0].descended)
			next := place{p.peer.device, descends}
			if _, seen := hops[next]; permitted && !seen {
				hops[next], queue = hops[queue[0]]+1, append(queue, next)
			}
		}
	}
	return 99
}

// farOf writes the tables of a fabric, with groups that it finds by a search for each switch and destination.
func farOf(t testing.TB, fabric string, top *topology, rule turnRule) string {
	tables, err := readTables(t.Context(), nil, fabrics+fabric+"/"+fdbs)
	owners, ownersErr := top.owners(nil, nil)
	if err := cmp.Or(err, ownersErr); err != nil {
		t.Fatal(err)
	}
	text := "File version: 2\n"
	for _, table := range tables {
		from, groups, rows := top.devices[table.guid], "", ""
		for address, owner := range owners {
			if owner == nil {
				continue
			}
			to, state := cmp.Or(owner.peer, owner).device, "Static"
			for _, p := range cabled(from) {
				if !p.peer.device.isSwitch || owner.device.isSwitch || table.port(lid(address)) == NoPort {
					continue
				}
				_, descends := rule(p, false)
				if 1+hopsBetween(p.peer.device, to, descends, rule) == hopsBetween(from, to, false, rule) {
					groups, state = groups+fmt.Sprintf("%-8d %-10d %d,\n", address, p.number, p.number), "Free"
				}
			}
			rows += fmt.Sprintf("0x%04x  %-12d %-10s %d\n", address, table.port(lid(address)), state, address)
		}
		text += fmt.Sprintf("\nSwitch %v\nen_sl: 0,1,2\nGroups Definition:\nGroup    Sub Group  Ports\n-------\n%s\n"+
			"LFT Definition:\nPLFT_NUM: 0 top: 0x%04x\nLID     Static Port  Lid State  Group\n-------\n%s",
			table.guid, groups, len(owners)-1, rows)
	}
	return text
}

// sweepOf is the folder of ibdiagnet 2 for a fabric that takes any shortest path.
func sweepOf(t testing.TB, fabric string) folder {
	top := topologyOf(t, fabric)
	return dumps(t, fabric, fdbs).with(dbCSV, "", databaseOf(top)).with(far, "", farOf(t, fabric, top, anyTurn))
}

// A mesh has a dependency for each pair of a switch's cables. A tree has none from down to up.
func TestGroupsGiveTheKnownDependencies(t *testing.T) {
	for _, c := range []struct {
		fabric  string
		rule    Grouping
		edges   int
		verdict analyze.Verdict
	}{
		{mesh, Minimal, 4*2*1 + 8*3*2 + 4*4*3, analyze.Unsafe},
		{mesh, Parallel, 68, analyze.Safe},
		{tree, UpDown, 8*(4*3-2) + 4*4*3, analyze.Safe},
		{"fattree2-k4-parallel-lmc2-updn", Parallel, 2 * 8 * 6, analyze.Safe},
	} {
		d, _ := dumps(t, c.fabric, full, fts).under(t, Reading{Adaptive: c.rule})
		r := checked(t, d)
		testkit.Equal(t, c.fabric+" dependencies", r.Graph.Dependencies(), c.edges)
		testkit.Equal(t, c.fabric+" by the oracle", len(testkit.Walk(t, d).Dependencies), c.edges)
		testkit.Equal(t, c.fabric+" verdict", r.Verdict, c.verdict)
		testkit.Equal(t, c.fabric+" wait", d.Flow.Wait, routing.WaitPort)
	}
}

func TestGroupsFromCablesAreThoseOfAPlainSearch(t *testing.T) {
	for fabric, roots := range map[string][]routing.Node{
		mesh: {5}, "ring7-dualport-lash": {2}, "ring8-updn": {0, 3}, "fattree2-k4-parallel-lmc2-updn": {0},
	} {
		bare, top := dumps(t, fabric, full, fdbs), topologyOf(t, fabric)
		named := func(*routing.Network, *Facts) ([]routing.Node, error) { return roots, nil }
		var devices []*device
		for _, v := range roots {
			devices = append(devices, top.devices[bare.subnet(t).routers[v].device.guid])
		}
		for name, rule := range map[Grouping]turnRule{Minimal: anyTurn, UpDown: upThenDown(devices)} {
			got, _ := bare.under(t, Reading{Adaptive: name, Roots: named})
			want := bare.with(far, "", farOf(t, fabric, top, rule)).design(t)
			testkit.Equal(t, fabric+" doubts", want.Doubts, "[]")
			testkit.Equal(t, fabric+" "+string(name), testkit.Walk(t, got), testkit.Walk(t, want))
		}
	}
}

func TestWhatChoosesTheGroups(t *testing.T) {
	plain := dumps(t, tree, full, fts)
	capable := plain.with(full, "devid=0x0\nsysimgguid=0x2c90300a", "devid=0xd2f0\nsysimgguid=0x2c90300a")
	for _, c := range []struct {
		files folder
		conf  string
		want  string
	}{
		{plain, "", "static"},
		{capable, "", "open up-down"},
		{capable, "lmc 0", "open up-down"},
		{capable, "routing_engine ftree", "static"},
		{plain, "routing_engine ar_ftree", "adaptive"},
		{plain, "routing_engine ar_updn\nar_mode 0", "static"},
		{plain, "routing_engine ftree,ar_minhop", "open minimal"},
		{plain, "routing_engine ar_updn,ar_minhop", "doubt"},
		{plain, "routing_engine dfp2", "doubt"},
		{plain, "ar_mode 3", "open up-down"},
		{dumps(t, "ring8-updn", full, fts), "routing_engine ar_updn", "doubt"},
		{sweepOf(t, tree), "routing_engine dfp2", "adaptive"},
		{capable.with(far, "", "File version: 2\n"), "", "open up-down"},
	} {
		if c.conf != "" {
			c.files = c.files.with(conf, "", c.conf+"\n")
		}
		d, facts := c.files.under(t, Reading{})
		got := "static"
		switch {
		case d.Doubts != nil:
			got = "doubt"
		case facts.Adaptive.Open != "":
			got = "open " + string(facts.Adaptive.Open)
		case facts.Adaptive.Extra != nil:
			got = "adaptive"
		}
		testkit.Equal(t, c.conf, got, c.want)
	}
}

func TestOnlyTheSLsOfTheMaskAdapt(t *testing.T) {
	f := dumps(t, "random16-lash", lst, fdbs, "fabric.psl", "fabric.slvl") // SLs 0 and 1
	edges := func(mask string) int {
		text := "routing_engine ar_minhop\nar_sl_mask " + mask + "\n"
		return len(testkit.Walk(t, f.with(conf, "", text).design(t)).Dependencies)
	}
	static := len(testkit.Walk(t, f.design(t)).Dependencies)
	testkit.Equal(t, "an SL that is not in use", edges("0x4"), static)
	testkit.Equal(t, "one SL, then both", static < edges("0x1") && edges("0x1") < edges("0x3"), true)
}

func TestAGroupMendsNoBrokenRow(t *testing.T) {
	f := dumps(t, mesh, lst, fdbs).with(fdbs, "0x0020 : 002", "0x0020 : 001")
	d, _ := f.under(t, Reading{Adaptive: Minimal})
	testkit.Equal(t, "delivery", checked(t, d).Delivery.Verdict, analyze.Unsafe)
	testkit.Equal(t, "gaps", len(d.Gaps), 1)
}

func TestADatabaseIsTheSameTopology(t *testing.T) {
	for _, fabric := range []string{dual, "ring4-lmc1-sssp", "fattree2-k4-parallel-lmc2-updn"} {
		want, wantFacts := dumps(t, fabric, full, fdbs).under(t, Reading{Paths: AllPaths})
		f := dumps(t, fabric, fdbs).with("topology", "", databaseOf(topologyOf(t, fabric)))
		got, facts := f.under(t, Reading{Paths: AllPaths})
		testkit.Equal(t, fabric, routesOf(got, facts) == routesOf(want, wantFacts), true)
		testkit.Equal(t, "hosts", facts.Hosts, wantFacts.Hosts)
	}
}

func linkLists(t testing.TB) []string {
	return []string{
		string(testkit.File(t, "testdata/iblinkinfo.txt")), string(testkit.File(t, "testdata/iblinkinfo-l.txt")),
	}
}

func TestALinkListIsTheSameTopology(t *testing.T) {
	want, wantFacts := dumps(t, tree, full, fts).under(t, Reading{Paths: AllPaths})
	for _, list := range linkLists(t) {
		f := dumps(t, tree, fts).with("links", "", list)
		got, facts := f.under(t, Reading{Paths: AllPaths})
		testkit.Equal(t, "routes", routesOf(got, facts) == routesOf(want, wantFacts), true)
		idle := f.with("links", "Active/", "Initialize/").design(t)
		testkit.Equal(t, "pairs of a host in Init", testkit.Walk(t, idle).Stranded >= 15, true)
		_, facts = f.with("links", "2.5 Gbps", "53.125 Gbps").under(t, Reading{})
		testkit.Equal(t, "at HDR", facts.Adaptive.Open, UpDown)
	}
}

func TestAPlannedTopologyNeedsNoLIDs(t *testing.T) {
	f := dumps(t, tree, full)
	f[full] = regexp.MustCompile(`lid \d+`).ReplaceAllString(f[full], "lid 0")
	d, _, err := designOf(t, Files{Folder: f.save(t, t.TempDir()), ByCables: true}, Reading{Adaptive: UpDown})
	if err != nil {
		t.Fatal(err)
	}
	w := testkit.Walk(t, d)
	testkit.Equal(t, "walk", fmt.Sprint(w.Pairs, len(w.Dependencies), w.Stranded, w.Cyclic), "240 128 0 false")
	_, err = f.with(fts, "", dumps(t, tree, fts)[fts]).read(t)
	testkit.Refused(t, err, "no port has a LID")
}

// Whatever is left of a file is refused, doubted, or gives the same dependencies.
func TestACutSweepNeverPasses(t *testing.T) {
	ring := sweepOf(t, "ring5-minhop")
	alone := folder{dbCSV: ring[dbCSV], far: ring[far]}
	for _, c := range []struct {
		files folder
		name  string
		step  int
	}{
		{ring, dbCSV, 23}, {ring, far, 19}, {alone, far, 19},
		{dumps(t, tree, fdbs).with("iblinkinfo", "", linkLists(t)[0]), "iblinkinfo", 397},
		{dumps(t, tree, fdbs).with("iblinkinfo", "", linkLists(t)[1]), "iblinkinfo", 397},
	} {
		want, dir, text := testkit.Walk(t, c.files.design(t)), c.files.save(t, t.TempDir()), c.files[c.name]
		// A .far file with no switch is that of a fabric with no adaptive routing.
		for end := len(text) - 2; end > len("File version: 2\n\n"); end -= c.step * testkit.Pick(3, 1) {
			for _, at := range []int{end, strings.LastIndexByte(text[:end], '\n') + 1} {
				d, _, err := designOf(t, Files{Folder: folder{c.name: text[:at]}.save(t, dir)}, Reading{})
				if err == nil && d.Doubts == nil && strings.Contains(text[:at], "0x") {
					testkit.Equal(t, fmt.Sprint(c.name, " cut to ", at), testkit.Walk(t, d), want)
				}
			}
		}
	}
}

func TestFaultsOfASweep(t *testing.T) {
	f, links := sweepOf(t, "ring5-minhop"), dumps(t, tree, fdbs).with("iblinkinfo", "", linkLists(t)[0])
	blocks := strings.Split(f[far], "\nSwitch")
	const private = "PLFT_NUM: 1 top: 0x0001\nLID Static Port Lid State Group\n0x0001 1 Static 0\n"
	for _, c := range []struct {
		files folder
		want  string
	}{
		{f, `doubt \[\]`},
		{f.with("ibdiagnet2.ar", "", "dump_ar: Switch 0x1\n"), `doubt \[\]`},
		{f.with("other.ar", "", "dump_ar: Switch 0x1\n"), "doubt .*other.ar describes"},
		{f.with(far+"_flid", "", f[far]), "doubt .*far_flid describes"},
		{f.with(far, "\nSwitch"+blocks[2], ""), "doubt .*no adaptive groups for sw001"},
		{f.with(far, "", f[far]+private), "doubt .*private tables .* sw004"},
		{f.with(far, "0x0001  1 ", "0x0001  2 "), "doubt .*static ports are not those"},
		{f.with(far, " 2,\n", " 1,\n"), "doubt .*sw000 have a port with no working cable, or with the wrong host"},
		{f.with(far, " 2,\n", " 2,9\n"), "doubt .*sw000 have a port with no working cable"},
		{f.with(far, " 2,\n", " 2-3\n"), `error .*far:8: the line is cut off`},
		{f.with(far, " 2,\n", " 0\n"), `error .*far:8: a group cannot have port 0`},
		{f.with(far, "", ""), "error .*far: the file is empty"},
		{f.with(far, "Free ", "Often"), "error .*unknown state"},
		{f.with(far, "Free       7", "Free       70"), "error .*has no group 70"},
		{f.with(far, "Sub Group", "Weight"), "error .*far:6: the line"},
		{f.with(far, "", f[far]+"\nSwitch"+blocks[1]), "error .*has groups at .* already"},
		{f.with(far, "a00000\n", "a00099\n"), "error .*same sweep"},
		{f.with(dbCSV, "END_PORTS\n", ""), "error .*no END_PORTS"},
		{f.with(dbCSV, "LMC", "Mask"), "error .*no column LMC"},
		{f.with(dbCSV, ",4,N/A", ",up,N/A"), `error .*PortState is "up"`},
		{f.with(dbCSV, "0x0002c90300a00000,2,0x0002c90300a00001,2\n", ""), "error .*LINKS has no cable for it"},
		{f.with(dbCSV, "\"sw000\",3,2,0x0002c90300a00000,0,0\n", ""), "error .*not in NODES"},
		{f.with(dbCSV, "", f[dbCSV]+f[dbCSV]), "error .*there twice"},
		{f.with(lst, "", dumps(t, "ring8-updn", lst)[lst]), "doubt .*lst, which was not used, differs"},
		{links.with("iblinkinfo", "Switch: 0x0002c90300a00006 sw006:\n", ""), "error .*dump the fabric again"},
		{links.with("iblinkinfo", "", links["iblinkinfo"]+links["iblinkinfo"]), "error .*keep one dump"},
	} {
		d, err := c.files.read(t)
		got := fmt.Sprint("error ", err)
		if err == nil {
			got = fmt.Sprint("doubt ", d.Doubts)
		}
		if !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	d, _ := f.with(far, "", f[far]+private).under(t, Reading{Adaptive: Static})
	testkit.Equal(t, "private tables under static routing", len(d.Doubts), 1)
}

func FuzzDatabase(f *testing.F) { fuzz(f, dbCSV, sweepOf(f, "ring5-minhop")[dbCSV]) }

func FuzzFar(f *testing.F) { fuzz(f, far, sweepOf(f, "ring5-minhop")[far]) }

func FuzzLinkInfo(f *testing.F) {
	const link = "==( 4X 2.5 Gbps Active/ LinkUp)==>"
	fuzz(f, "iblinkinfo",
		"CA: a:\n0x2 1 1[ ] "+link+" 2 1[ ] \"s\" ( )\nSwitch: 0x1 s:\n2 1[ ] "+link+" 1 1[ ] \"a\" ( )\n"+
			"2 2[ ] ==( Down/ Polling)==> [ ] \"\" ( )\n",
		"0x2 \"a\" 1 1[ ] "+link+" 0x1 2 1[ ] \"s\" ( )\n0x1 \"s\" 2 1[ ] "+link+" 0x2 1 1[ ] \"a\" ( )\n"+
			"0x1 \"s\" 2 2[ ] ==( Down/ Polling)==> [ ] \"\" ( )\n")
}
