package infiniband

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
)

const (
	fabrics = "../../../testdata/fabrics/"
	lst     = "opensm-subnet.lst"
	fdbs    = "opensm.fdbs"
	lfts    = "opensm-lfts.dump"
	fts     = "dump_fts.txt"
	full    = "ibnetdiscover.txt"
	ports   = "ports.txt"
	dual    = "ring7-dualport-lash"
)

// folder is the text of each file.
type folder map[string]string

// dumps gives some files of a reference fabric. The form of ibnetdiscover -p is derived.
func dumps(t testing.TB, fabric string, names ...string) folder {
	f := folder{}
	for _, name := range names {
		if name != ports {
			f[name] = string(testkit.File(t, fabrics+fabric+"/"+name))
			continue
		}
		top, err := readTopology(t.Context(), nil, dump{fabrics + fabric + "/" + lst, subnetList})
		if err != nil {
			t.Fatal(err)
		}
		f[name] = "DR path slid 0; dlid 0; 0 -> new Channel Adapter {1} portnum 1 lid 0-0 \"\"\n" +
			"SW     7  9 0x00066a00eb002c9d 4x SDR    'no cable'\n"
		side := func(p *port) string {
			return fmt.Sprintf("%s %5d %2d %v", map[bool]string{true: "SW", false: "CA"}[p.device.isSwitch], p.lid,
				p.number, p.guid)
		}
		for _, p := range top.ports {
			f[name] += fmt.Sprintf("%s 4x QDR - %s ( '%s' - '%s' )\n", side(p), side(p.peer), p.device.description,
				p.peer.device.description)
		}
	}
	return f
}

// with changes the first match in a file, or with no old text sets the file.
func (f folder) with(name, old, text string) folder {
	changed := folder{name: text}
	for other := range f {
		if other != name {
			changed[other] = f[other]
		} else if old != "" {
			changed[name] = strings.Replace(f[name], old, text, 1)
		}
	}
	return changed
}

func (f folder) save(t testing.TB, dir string) string {
	for name, text := range f {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func designOf(t testing.TB, files Files, reading Reading) (*routing.Design, *Facts, error) {
	subnet, err := Read(t.Context(), files)
	if err != nil {
		return nil, nil, err
	}
	return subnet.Design(t.Context(), reading)
}

func (f folder) read(t testing.TB) (*routing.Design, error) {
	d, _, err := designOf(t, Files{Folder: f.save(t, t.TempDir())}, Reading{})
	return d, err
}

func (f folder) design(t testing.TB) *routing.Design {
	t.Helper()
	d, err := f.read(t)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// Every combination of files gives the reference answers. All forms of a fabric share its numbering,
// so one walk, and a comparison of what was read, serves for them all.
func TestReferenceFabrics(t *testing.T) {
	rows := testkit.Rows(t, fabrics+"expected.tsv")
	testkit.Equal(t, "fabrics", len(rows), 16)
	for _, row := range rows {
		t.Run(row["case"], func(t *testing.T) {
			t.Parallel()
			dir := fabrics + row["case"] + "/"
			lmc, _ := strconv.Atoi(row["lmc"])
			read := func(files Files, paths Paths) (*routing.Design, *Facts) {
				d, facts, err := designOf(t, files, Reading{Paths: paths})
				if err != nil || len(d.Doubts) > 0 || strings.Contains(fmt.Sprint(d.Notes), "disagree") {
					t.Fatalf("%+v: %v, %+v", files, err, d)
				}
				return d, facts
			}
			var want string
			for _, scope := range []string{"all", "ca"} {
				d, facts := read(Files{Folder: dir}, map[string]Paths{"all": AllPaths}[scope])
				w, broken := testkit.Walk(t, d), row["broken_"+scope]
				testkit.Equal(t, "loop "+scope, w.Cyclic, row["right_"+scope] == "loop")
				// The one forwarding loop is between neighbours, which drop what they would send back.
				testkit.Equal(t, "broken "+scope, w.Stranded, broken[strings.Index(broken, "=")+1:])
				testkit.Equal(t, "looping "+scope, w.Looping, 0)
				testkit.Equal(t, "paths "+scope, w.Pairs, row["paths_"+scope])
				want = routesOf(d, facts)
			}
			portList := filepath.Join(dumps(t, row["case"], ports).save(t, t.TempDir()), ports)
			for i, topology := range []string{dir + lst, dir + full, portList} {
				for k, tables := range []string{fdbs, lfts, fts} {
					files := Files{Topology: topology, Tables: dir + tables, LMC: &lmc}
					if row["vls"] != "1" {
						files.PathSLs = dir + cmp.Or(map[string]string{dual: "by-port.psl"}[row["case"]], "fabric.psl")
						files.SL2VL = dir + []string{"fabric.slvl", "opensm-sl2vl.dump"}[(i+k)%2]
					}
					if got := routesOf(read(files, HostPaths)); got != want {
						t.Errorf("%+v gives other routes", files)
					}
				}
			}
		})
	}
}

// routesOf is the wiring, the table entries, the lanes and the SLs of a design.
func routesOf(d *routing.Design, facts *Facts) string {
	text, n, eval := fmt.Append(nil, facts.Cables, facts.LIDs), d.Network, routing.NewEvaluator(d)
	for l, cable := range facts.Cables {
		for _, next := range n.Out(n.To(routing.Link(l))) {
			text = append(text, byte(n.To(next)),
				byte(facts.Switches[n.From(next)].VL(cable.In, facts.Cables[next].Out, 1)))
		}
	}
	for a, address := range facts.LIDs {
		for _, s := range facts.Switches {
			text = append(text, s.Port(address))
		}
		for e := range routing.Endpoint(n.Endpoints()) {
			sls, _ := eval.Starts(e, routing.Address(a))
			for _, sl := range sls {
				text = append(text, byte(sl))
			}
		}
	}
	return string(text)
}

func TestSLsByNodeAllowBothOnEachPort(t *testing.T) {
	d := dumps(t, dual, lst, fdbs, "fabric.psl").design(t)
	testkit.Equal(t, "loop", testkit.Walk(t, d).Cyclic, true)
	testkit.Equal(t, "said", strings.Contains(fmt.Sprint(d.Notes), "key the file by port GUID"), true)
}

func pathRecords(psl string) (text string) {
	last := ""
	for line := range strings.Lines(psl) {
		fields := strings.Fields(line)
		if fields[0] != last {
			last, text = fields[0],
				text+fmt.Sprintf("Channel Adapter %s, base LID 1, \"x\", port 1\n# LID  : SL : MTU : RATE\n"+
					"0x0100 : UNREACHABLE\n", fields[0])
		}
		address, _ := strconv.Atoi(fields[1])
		text += fmt.Sprintf("0x%04X : %-2s : 4   : 3\n", address, fields[2])
	}
	return text
}

// Between them these sets have a file of each form.
func everyForm(t testing.TB) []folder {
	records := pathRecords(dumps(t, dual, "by-port.psl")["by-port.psl"])
	return []folder{
		dumps(t, dual, lst, fdbs, "by-port.psl", "fabric.slvl"),
		dumps(t, dual, full, fts, "opensm-sl2vl.dump").with("records", "", records),
		dumps(t, dual, ports, lfts, "by-port.psl"),
	}
}

func TestVariantsGiveTheCleanResult(t *testing.T) {
	want := testkit.Walk(t, dumps(t, dual, lst, fdbs, "by-port.psl").design(t))
	gaps := regexp.MustCompile(`[ \t]+`)
	for name, vary := range map[string]func(string) string{
		"CRLF and BOM": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00"
		},
		"blanks": func(s string) string {
			return "My fabric, Monday\n\n" + strings.ReplaceAll(s, "\n", "  \n\n  ")
		},
		"CR":         func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"upper case": strings.ToUpper,
		"lower case": strings.ToLower,
		"tabs":       func(s string) string { return gaps.ReplaceAllString(s, "\t") },
		"semicolons": func(s string) string { return gaps.ReplaceAllString(s, ";") },
	} {
		for i, clean := range everyForm(t) {
			f := folder{}
			for _, text := range clean {
				f[fmt.Sprint("file", len(f))] = vary(text)
			}
			d, err := f.read(t)
			if err != nil {
				t.Errorf("%s, set %d: %v", name, i, err)
			} else if got := testkit.Walk(t, d); d.Doubts != nil || got.Cyclic || got.Stranded > 0 ||
				len(got.Dependencies) != len(want.Dependencies) {
				t.Errorf("%s, set %d: got %v with %v", name, i, got, d.Doubts)
			}
		}
	}
}

func TestCutOffDumpsNeverPass(t *testing.T) {
	for _, f := range everyForm(t) {
		dir := f.save(t, t.TempDir())
		files := Files{Folder: dir}
		for name, text := range f {
			end := len(text) - 300
			for cut := end; cut > 0; cut -= end / 3 {
				for _, at := range []int{cut, cut + strings.IndexByte(text[cut:], '\n') + 1} {
					folder{name: text[:at]}.save(t, dir)
					d, _, err := designOf(t, files, Reading{Paths: AllPaths})
					if err == nil && d.Doubts == nil && at < len(text) {
						t.Errorf("%s cut to %d bytes passes", name, at)
					}
				}
			}
			f.save(t, dir)
		}
	}
}

func TestRefusalsDoubtsAndNotes(t *testing.T) {
	ring, other := dumps(t, "ring5-minhop", lst, fdbs), dumps(t, "ring8-updn", lst, fdbs)
	both := dumps(t, "ring5-minhop", lst, full, fdbs, fts)
	routes := dumps(t, "ring5-minhop", lst, fts)
	for _, c := range []struct {
		files folder
		want  string
	}{
		{ring.with(lst, "", ""), "error .*lst: the file lists no cables"},
		{ring.with(fdbs, "", ""), "error .*fdbs: the file has no table"},
		{ring.with("a.psl", "", ""), "error .*gives no path its SL"},
		{ring.with("a.slvl", "", ""), "error .*maps no switch"},
		{ring.with("a.psl.xz", "", "x"), "error .*compressed"},
		{ring.with(fdbs, "", other[fdbs]), "error .*same sweep"},
		{ring.with(fdbs, "", ring[fdbs]+ring[fdbs]), `error .*fdbs:61: switch "sw000" has a table on line 1`},
		{ring.with(fdbs, "0x0001 : 001", "0x0001 : 010"), `error .*fdbs:3: switch "sw000" has 3 ports, so no port 10`},
		{ring.with(fdbs, "0x0003 :", "0x0001 :"), "error .*fdbs:5: LID 0x0001 comes after"},
		{ring.with(lst, "", strings.ReplaceAll(ring[lst], "LID:0007", "LID:0001")), "error .*has LID 1, which"},
		{ring.with("a.psl", "", "0x0002c90300b00000 9 16\n"), "error .*psl:1: there is no SL 16"},
		{ring.with("a.psl", "", "0x0002c90300b00000 9 1\n0x0002c90300b00000 9 1 4\n"), "error .*psl:2: the line"},
		{ring.with("a.psl", "", "0x0002c90300c00000 9 1\n"), "error .*has no node or port"},
		{ring.with("b.fdbs", "", strings.Replace(ring[fdbs], "0x0001 : 001", "0x0001 : 002", 1)),
			`doubt \[\].*opensm.fdbs differs from b.fdbs`},
		{ring.with(lst, "", other[lst]), "doubt .*no table for sw005, sw006, sw007"},
		{ring.with(fdbs, "", ring[fdbs]+"PLFT_NUM: 1\n0x0001 : 002 : 00\n"), "doubt .*private tables"},
		{ring.with("a.psl", "", "0x0002c90300b00000 9 1\n"), "doubt .*no SL for 19 paths"},
		{ring.with("ibdiagnet2.plft", "", "Switch 0x1"), "doubt .*describes adaptive"},
		{dumps(t, "ring4-lmc1-sssp", lst, fdbs), "doubt .*--lmc 1"},
		{dumps(t, "fattree2-k4-parallel-lmc2-updn", lst, fts), "doubt .*--lmc 2"},
		{dumps(t, "ring4-lmc1-sssp", lst, fdbs).with("opensm.conf", "", "lmc 1\n"),
			`doubt \[\].*options from opensm.conf`},
		{routes.with(fts, "0x0002 ", "0x0001 009 :\n0x0002 "), "error .*no port 9"},
		{routes.with(fts, "0x0002 ", "0x0001 001 :\n0x0002 "), "doubt .*rows are missing or repeated"},
		{both.with(fdbs, "0x0001 : 001", "0x0001 : 002"),
			`doubt \[\].*opensm.fdbs differs from dump_fts.txt on LID 1 at sw000`},
		{both.with(lst, "", other[lst]), `doubt \[opensm-subnet.lst, which was not used, differs`},
		{both.with(fdbs, "", ""), "doubt .*not used is damaged"},
		{ring.with(lst, "", strings.ReplaceAll(ring[lst], "LID:0007", "LID:0000")), "left out 1 host port with no LID"},
	} {
		d, err := c.files.read(t)
		got := fmt.Sprint("error ", err)
		if err == nil {
			got = fmt.Sprint("doubt ", d.Doubts, d.Notes)
		}
		if !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestNamesAndOrigins(t *testing.T) {
	f := dumps(t, "ring5-minhop", lst, fdbs).with(fdbs, "0x0001 : 001  : 01   : yes\n", "")
	f[lst] = strings.NewReplacer("{sw003}", "{x {y} z}", "{sw004}", "{x {y} z}").Replace(f[lst])
	d := f.design(t)
	testkit.Equal(t, "link", d.Network.LinkName(1), "sw000:3->x {y} z 0x0002c90300a00004")
	testkit.Equal(t, "address", d.Network.AddressName(0), "node0000 HCA-1 (LID 1)")
	testkit.Equal(t, "missing row", d.Routing.Origin(routing.Position{Dest: 0})[0].Number, 1)
	testkit.Equal(t, "row of LID 10", d.Routing.Origin(routing.Position{Dest: 4})[0].Number, 11)
	testkit.Equal(t, "switching", d.Flow.Switching, "cut-through")
}

func TestWrongHostAndUncabledPort(t *testing.T) {
	f := dumps(t, "ring8-updn", lst, fdbs) // two hosts on each switch, on ports 1 and 2
	for port, want := range map[string]int{"002": 1, "000": 0, "255": 0} {
		d := f.with(fdbs, "0x0001 : 001", "0x0001 : "+port).design(t)
		hops, _ := routing.NewEvaluator(d).Hops(routing.Position{In: routing.NoChannel})
		testkit.Equal(t, "hops by port "+port, len(hops), want)
		testkit.Equal(t, "broken by port "+port, testkit.Walk(t, d).Stranded, 15)
	}
}

func TestVL15Discards(t *testing.T) {
	const maps = "opensm-sl2vl.dump"
	f := dumps(t, dual, lst, fdbs, maps) // every path on SL 0; 14 host ports
	for row, want := range map[string]int{
		"2   1   : 0 ": 1,  // from one host to its neighbour
		"0   0   : 0 ": 13, // all that a host sends
		"0   1   : 0 ": 0,  // only what the switch sends
	} {
		d := f.with(maps, row, strings.Replace(row, ": 0", ": 15", 1)).design(t)
		testkit.Equal(t, "discarded by "+row, testkit.Walk(t, d).Stranded, want)
	}
}

func TestAFileForEachSwitch(t *testing.T) {
	f := dumps(t, "ring5-minhop", full, fts)
	want := testkit.Walk(t, f.design(t))
	for i, table := range strings.Split(f[fts], "Unicast")[1:] {
		f[fmt.Sprint("switch", i)] = "Unicast" + table
	}
	delete(f, fts)
	testkit.Equal(t, "walk", testkit.Walk(t, f.design(t)), want)
}

func TestPiecesKeepTheirLines(t *testing.T) {
	const rows = 40000
	var table []byte
	for address := range rows {
		table = fmt.Appendf(table, "0x%04X : 001  : 01   : yes\n", address+1)
	}
	text := strings.Repeat("dump_ucast_routes: Switch 0x1\n"+string(table), 6)
	path := filepath.Join(folder{fdbs: text, "bad": text + "0xZ\n"}.save(t, t.TempDir()), fdbs)
	var tables []*forwarding
	if got := testing.AllocsPerRun(1, func() { tables, _ = readTables(t.Context(), nil, path) }); got > 2000 {
		t.Errorf("%v allocations for %d rows", got, 6*rows)
	}
	testkit.Equal(t, "tables", len(tables), 6)
	testkit.Equal(t, "in a later piece", tables[5].shift > 0, true)
	testkit.Equal(t, "last line", tables[5].lineOf(rows), 6*(rows+1))
	_, err := readTables(t.Context(), nil, filepath.Join(filepath.Dir(path), "bad"))
	testkit.Refused(t, err, fmt.Sprintf("bad:%d: ", 6*(rows+1)+1))
}

// fuzz varies one file of a fabric. Whatever is accepted must be a design that can be followed.
func fuzz(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	base := dumps(f, "ring5-minhop", lst, fdbs)
	dir := base.save(f, f.TempDir())
	f.Fuzz(func(t *testing.T, text string) {
		folder{name: text}.save(t, dir)
		if d, _, err := designOf(t, Files{Folder: dir}, Reading{}); err == nil && testkit.Walk(t, d).Pairs == 0 {
			t.Error("a fabric with no traffic was accepted")
		}
	})
}

func FuzzSubnetList(f *testing.F) { fuzz(f, lst, dumps(f, "ring5-minhop", lst)[lst]) }

func FuzzDiscovery(f *testing.F) {
	seeds := dumps(f, "ring5-minhop", full, ports)
	fuzz(f, full, seeds[full], seeds[ports])
}

func FuzzTables(f *testing.F) {
	seeds := dumps(f, "ring5-minhop", fdbs, lfts, fts)
	fuzz(f, fdbs, seeds[fdbs], seeds[lfts], seeds[fts],
		"dump_ucast_routes: Switch 0x0002c90300a00000\nPLFT_NUM: 0\n0x1 : UNREACHABLE\n0xA : 003 : HOPS UNKNOWN")
}

func FuzzGroups(f *testing.F) {
	fuzz(f, groups, "", heading(0)+"0xC000 : 0x001 0x002 0x003\n"+heading(1)+"0xc000   0x000 0x002 0x003\n0xFFFE :\n")
}

func FuzzPathSLs(f *testing.F) {
	const rows = "0x0002c90300b00000 9 1\n0x0002c90300b00000 10 15\n0x0002c90300b00011 1 3\n"
	fuzz(f, "a.psl", rows, pathRecords(rows))
}

func FuzzLaneMaps(f *testing.F) {
	const row = "0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 15\n"
	fuzz(f, "a.slvl", "0x0002c90300a00000 1 2 0x11 0x23 0x45 0x67 0x01 0x23 0x45 0xf7\n",
		"Switch 0x0002c90300a00000, base LID 2, \"a\"\n1 2 : "+row+
			"Channel Adapter 0x0002c90300b00001, base LID 1, \"b\"\n0 0 : "+row)
}
