package design_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/testkit/checked"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

const subnets = "../../testdata/fabrics"

func read(t *testing.T, files infiniband.Files) design.Dump {
	t.Helper()
	return readPaths(t, files, infiniband.HostPaths)
}

func readPaths(t *testing.T, files infiniband.Files, paths infiniband.Paths) design.Dump {
	t.Helper()
	subnet, err := infiniband.Read(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	d, facts, err := subnet.Design(t.Context(), infiniband.Reading{Paths: paths})
	if err != nil {
		t.Fatal(err)
	}
	return design.Dump{Design: d, Facts: facts}
}

func edges(r *analyze.Result) (list []string) {
	net := r.Design.Network
	for c := range routing.Channel(net.Channels()) {
		for _, next := range r.Graph.Next(c) {
			list = append(list, net.ChannelName(c)+" "+net.ChannelName(next))
		}
	}
	return list
}

func TestADumpChangedToItselfIsItself(t *testing.T) {
	for _, name := range []string{"fattree2-k4-blackhole", "mesh3x3-fwdloop", "ring4-lmc1-sssp", "ring7-dualport-lash",
		"torus5x5-torus2qos"} {
		for paths := range infiniband.AllPaths + 1 {
			f := readPaths(t, infiniband.Files{Folder: filepath.Join(subnets, name)}, paths)
			d, err := design.MixDumps(t.Context(), f, f)
			must(t, err)
			got, want := checked.Design(t, d), checked.Design(t, f.Design)
			if !slices.Equal(edges(got), edges(want)) || got.Delivery.Broken != want.Delivery.Broken ||
				got.Deadlock.Verdict != want.Deadlock.Verdict || got.Livelock.Verdict != want.Livelock.Verdict ||
				got.Delivery.Verdict != want.Delivery.Verdict {
				t.Errorf("%s, paths %v: got %v, %v and %v, want %v, %v and %v", name, paths,
					got.Deadlock.Finding, got.Livelock.Finding, got.Delivery.Finding, want.Deadlock.Finding,
					want.Livelock.Finding, want.Delivery.Finding)
			}
		}
	}
}

// without reads a fabric that lacks the cables that name all the given devices, and the table of a switch that is gone.
func without(t *testing.T, name string, devices ...string) design.Dump {
	t.Helper()
	folder := filepath.Join(subnets, name)
	filter := func(file, separator string, drop func(string) bool) string {
		text, err := os.ReadFile(filepath.Join(folder, file))
		if err != nil {
			t.Fatal(err)
		}
		path, kept := filepath.Join(t.TempDir(),
			file), slices.DeleteFunc(strings.SplitAfter(string(text), separator), drop)
		if err := os.WriteFile(path, []byte(strings.Join(kept, "")), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	files := infiniband.Files{
		Folder: folder,
		Topology: filter("opensm-subnet.lst", "\n", func(line string) bool {
			return !slices.ContainsFunc(devices, func(device string) bool { return !strings.Contains(line, device) })
		}),
		Tables: filter("opensm-lfts.dump", "lids dumped\n", func(table string) bool {
			return len(devices) == 1 && strings.Contains(table, "('"+devices[0]+"')")
		}),
	}
	if name == "torus5x5-torus2qos" {
		ofNode3 := func(line string) bool { return strings.Contains(line, "0002c90300b0003") }
		files.PathSLs, files.SL2VL = filter("fabric.psl", "\n", ofNode3), filter("fabric.slvl", "\n", ofNode3)
	}
	return read(t, files)
}

// The tables are the same in both dumps, so the change must have the routes of the new one, whatever it lacks.
func TestPartsThatOnlyTheOldDumpHas(t *testing.T) {
	for _, c := range []struct {
		subnet  string
		devices []string
		says    string
	}{
		{"ring8-updn", []string{"sw003", "sw004"}, "the new dump lacks 1 cable (sw003:4->sw004)"},
		{"ring8-updn", []string{"sw003"}, "hosts that only the old dump has (node0006 HCA-1 and node0007 HCA-1)"},
		{"torus5x5-torus2qos", []string{"node0003"}, "hosts that only the old dump has (node0003 HCA-1)"},
	} {
		after := without(t, c.subnet, c.devices...)
		d, err := design.MixDumps(t.Context(),
			read(t, infiniband.Files{Folder: filepath.Join(subnets, c.subnet)}), after)
		must(t, err)
		got, want := checked.Design(t, d), checked.Design(t, after.Design)
		if !slices.Equal(edges(got), edges(want)) || got.Delivery.Broken != want.Delivery.Broken {
			t.Errorf("without %v: %d dependencies and %d broken pairs, want %d and %d", c.devices, len(edges(got)),
				got.Delivery.Broken, len(edges(want)), want.Delivery.Broken)
		}
		if said := strings.Join(slices.Concat(d.Notes, d.NotChecked), "\n"); !strings.Contains(said, c.says) {
			t.Errorf("without %v: no word of %q in\n%s", c.devices, c.says, said)
		}
		if err := verify.Check(t.Context(), d, got.Evidence()); err != nil {
			t.Error(err)
		}
	}
}

func TestANewSwitchDropsPacketsUntilItHasItsTable(t *testing.T) {
	after := read(t, infiniband.Files{Folder: filepath.Join(subnets, "ring8-updn")})
	d, err := design.MixDumps(t.Context(), without(t, "ring8-updn", "sw003"), after)
	must(t, err)
	r := checked.Design(t, d)
	if r.Delivery.Verdict != analyze.Unsafe || !strings.Contains(strings.Join(d.Notes, "\n"), "(sw003) drops") {
		t.Errorf("delivery is %v, with the notes %q", r.Delivery.Finding, d.Notes)
	}
}
