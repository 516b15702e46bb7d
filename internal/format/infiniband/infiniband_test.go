package infiniband

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ft "github.com/cdg/cdg/internal/format/table/formattest"
	"github.com/cdg/cdg/routing"
)

const fabrics = "../../../testdata/fabrics/"

func dump(t testing.TB, fabric string) (lst, fdbs string) {
	return string(ft.File(t, fabrics+fabric+"/"+topologyName)), string(ft.File(t, fabrics+fabric+"/"+tablesName))
}

// fromFiles reads a folder of the two dumps and further files, given as name and text.
func fromFiles(t *testing.T, lst, fdbs string, more ...string) (*routing.Design, error) {
	dir := t.TempDir()
	for files := append([]string{topologyName, lst, tablesName, fdbs}, more...); len(files) > 0; files = files[2:] {
		if err := os.WriteFile(filepath.Join(dir, files[0]), []byte(files[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return ReadFolder(t.Context(), dir)
}

func fromText(t *testing.T, lst, fdbs string) (*routing.Design, error) {
	top, err := readSubnetList(t.Context(), "lst", strings.NewReader(lst))
	if err != nil {
		return nil, err
	}
	tables, err := readUnicastDump(t.Context(), "fdbs", strings.NewReader(fdbs))
	if err != nil {
		return nil, err
	}
	return assemble(t.Context(), "fabric", top, tables)
}

func TestReferenceFabrics(t *testing.T) {
	rows := ft.Rows(t, fabrics+"expected.tsv")
	ft.Equal(t, "fabrics", len(rows), 16)
	for _, row := range rows {
		t.Run(row["case"], func(t *testing.T) {
			ft.Equal(t, "is a folder", IsFolder(fabrics+row["case"]), true)
			d, err := ReadFolder(t.Context(), fabrics+row["case"])
			lst, fdbs := dump(t, row["case"])
			want := row["right_ca"]
			switch {
			case row["lmc"] != "0":
				ft.Refused(t, err, "the LMC is above 0")
				_, err = fromText(t, lst, fdbs)
				ft.Refused(t, err, "is routed, but no port has it")
				return
			case row["vls"] != "1":
				ft.Refused(t, err, "one lane")
				d, err = fromText(t, lst, fdbs)
				want = row["ibdmchk_nosl_ca"]
			}
			if err != nil {
				t.Fatal(err)
			}
			w, broken := ft.Walk(t, d), "0"
			if w.Stranded > 0 {
				broken = fmt.Sprint("no_route=", w.Stranded)
			} else if w.Looping > 0 {
				broken = fmt.Sprint("fwdloop=", w.Looping)
			}
			ft.Equal(t, "loop", w.Cyclic, want == "loop")
			ft.Equal(t, "broken", broken, row["broken_ca"])
			ft.Equal(t, "paths", w.Pairs, row["paths_ca"])
			ft.Equal(t, "switches", d.Network.Nodes(), row["switches"])
			ft.Equal(t, "doubts", d.Doubts, "[]")
		})
	}
	ft.Equal(t, "a folder of folders", IsFolder(fabrics), false)
}

func TestNamesAndOrigins(t *testing.T) {
	lst, fdbs := dump(t, "ring5-minhop")
	d, err := fromText(t, strings.NewReplacer("{sw003}", "{x {y} z}", "{sw004}", "{x {y} z}").Replace(lst), strings.Replace(fdbs, "0x0001 : 001  : 01   : yes\n", "", 1))
	if err != nil {
		t.Fatal(err)
	}
	ft.Equal(t, "link", d.Network.LinkName(1), "sw000:3->x {y} z 0x0002c90300a00004")
	ft.Equal(t, "address", d.Network.AddressName(0), "node0000 HCA-1 (LID 1)")
	ft.Equal(t, "missing row", d.Routing.Origin(routing.Position{Dest: 0}), "[fdbs:1]")
	ft.Equal(t, "row of LID 10", d.Routing.Origin(routing.Position{Dest: 4}), "[fdbs:11]")
	ft.Equal(t, "switching", d.Flow.Switching, "cut-through")
}

func TestWrongHostAndUncabledPort(t *testing.T) {
	lst, fdbs := dump(t, "ring8-updn") // two hosts on each switch, on ports 1 and 2
	for port, want := range map[string]int{"002": 1, "000": 0, "255": 0} {
		d, err := fromText(t, lst, strings.Replace(fdbs, "0x0001 : 001", "0x0001 : "+port, 1))
		if err != nil {
			t.Fatal(err)
		}
		hops, _ := routing.NewEvaluator(d).Hops(routing.Position{In: routing.NoChannel})
		ft.Equal(t, port+" hops", len(hops), want)
		ft.Equal(t, port+" stranded", ft.Walk(t, d).Stranded, 15)
	}
}

func TestVariants(t *testing.T) {
	lst, fdbs := dump(t, "ring5-minhop")
	var want ft.Walked
	for i, change := range []func(string) string{
		func(s string) string { return s },
		func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		func(s string) string { return "My fabric\n# by hand\n" + strings.ReplaceAll(s, "\n", " \n\n\t") },
		strings.NewReplacer("dump_ucast", "__osm_ucast_mgr_dump_ucast", "0x000A", "0xa", "LID:000A", "LID:000a", ": 01   : yes", ": HOPS UNKNOWN").Replace,
		strings.TrimSpace,
	} {
		d, err := fromFiles(t, change(lst), change(fdbs))
		if err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			want = ft.Walk(t, d)
		}
		ft.Equal(t, fmt.Sprint("variant ", i), fmt.Sprint(ft.Walk(t, d), d.Doubts), fmt.Sprint(want, []string{}))
	}
}

func TestCutOffDumpsAreNeverClean(t *testing.T) {
	lst, fdbs := dump(t, "fattree2-k4-blackhole")
	for cut := range strings.LastIndex(lst, "SPD=") {
		if cut%97 == 0 || lst[cut-1] == '\n' {
			_, err := fromText(t, lst[:cut], fdbs)
			ft.Refused(t, err, "lst")
		}
	}
	for cut := range strings.LastIndex(fdbs, "0x") + len("0x0001 : 001 ") {
		if cut%7 != 0 && fdbs[cut-1] != '\n' {
			continue
		}
		if d, err := fromText(t, lst, fdbs[:cut]); err == nil && d.Doubts == nil {
			t.Errorf("tables cut to %d bytes pass", cut)
		}
	}
}

func TestRefusalsAndDoubts(t *testing.T) {
	lst, fdbs := dump(t, "ring5-minhop")
	otherList, otherTables := dump(t, "ring8-updn")
	if d, err := fromText(t, otherList, fdbs); err != nil || len(d.Doubts) == 0 || !strings.Contains(d.Doubts[0], "no table for sw005, sw006, sw007") {
		t.Errorf("the tables of a smaller fabric give %+v, %v", d, err)
	}
	for _, c := range []struct{ lst, fdbs, want string }{
		{"", fdbs, "lst: the file lists no cables"},
		{lst, "", "fdbs: the file has no table"},
		{lst, otherTables, "same sweep"},
		{lst, fdbs + fdbs, "fdbs:61: switch \"sw000\" has a table on line 1"},
		{lst, fdbs + "PLFT_NUM: 1\n", "fdbs:61: the switch has several private tables"},
		{lst, strings.Replace(fdbs, "0x0001 : 001", "0x0001 : 010", 1), "fdbs:3: switch \"sw000\" has 3 ports, so no port 10"},
		{lst, strings.Replace(fdbs, "0x0003 :", "0x0001 :", 1), "fdbs:5: LID 0x0001 comes after"},
		{strings.ReplaceAll(lst, "LID:0007", "LID:0001"), fdbs, "has LID 1, which"},
	} {
		_, err := fromText(t, c.lst, c.fdbs)
		ft.Refused(t, err, c.want)
	}
	for _, c := range []struct{ name, text, want string }{
		{"a.slvl", "0x1 0 1 0x01", "a.slvl:1: this file maps"},
		{"opensm-sl2vl.dump", "Switch 0x1, base LID 2, \"a:1\"\n0 1 : 0 0\n1 1 : 0 1", "dump:3: this row maps"},
		{"opensm-sl2vl.dump", "0 1 : 0 0", "[]"},
		{"wiring.txt", "caguid=0x1\n[1] # lid 4 lmc 2", "wiring.txt:2: the LMC"},
		{"opensm.mcfdbs", "Switch 0x1\nLID : Out Port(s)\n0xC000 : 0x001", "[opensm.mcfdbs has multicast routes"},
		{"opensm.mcfdbs", "Switch 0x1\nLID : Out Port(s)\n0xC000 :\n", "[]"},
		{"ibdiagnet2.far", "Switch 0x1", "[ibdiagnet2.far describes adaptive"},
	} {
		d, err := fromFiles(t, lst, fdbs, c.name, c.text)
		if err == nil {
			err = fmt.Errorf("%v", d.Doubts)
		}
		ft.Refused(t, err, c.want)
	}
}

func TestRowsCostNoAllocation(t *testing.T) {
	text := []byte("dump_ucast_routes: Switch 0x1\n")
	for address := range 40000 {
		text = fmt.Appendf(text, "0x%04X : 001  : 01   : yes\n", address+1)
	}
	if got := testing.AllocsPerRun(1, func() { _, _ = readUnicastDump(t.Context(), "fdbs", bytes.NewReader(text)) }); got > 1000 {
		t.Errorf("%v allocations for 40000 rows", got)
	}
}

func fuzzDumps(t *testing.T, lst, fdbs string) {
	if d, err := fromText(t, lst, fdbs); err == nil && ft.Walk(t, d).Pairs == 0 {
		t.Error("a fabric with no traffic was accepted")
	}
}

func FuzzSubnetList(f *testing.F) {
	lst, fdbs := dump(f, "ring5-minhop")
	f.Add(lst)
	f.Fuzz(func(t *testing.T, text string) { fuzzDumps(t, text, fdbs) })
}

func FuzzUnicastDump(f *testing.F) {
	lst, fdbs := dump(f, "ring5-minhop")
	f.Add(fdbs)
	f.Add("dump_ucast_routes: Switch 0x0002c90300a00000\nPLFT_NUM: 0\n0x1 : UNREACHABLE\n0xA : 003 : HOPS UNKNOWN")
	f.Fuzz(func(t *testing.T, text string) { fuzzDumps(t, lst, text) })
}
