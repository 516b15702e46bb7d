package known_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing/design"
)

var update = flag.Bool("update", false, "run Yosys, and save the netlists in testdata")

// known is a design in testdata, perhaps with one change to its files, and what cdg must say of it.
type known struct {
	name, design string
	from, to     string
	// want is the verdicts on deadlock, livelock and delivery, or a part of the error.
	want   string
	broken int64
}

const allSafe = "safe safe safe"

const edged = "mesh:3x3\nendpoints: [{name: cpu, at: \"(0,0)\"}, {name: memory, "

var knowns = []known{
	{name: "xy_onehot", want: allSafe},
	{name: "dateline", want: allSafe},
	{name: "west_first_credits", want: allSafe},
	{name: "swapped_compare", want: "safe safe unsafe", broken: 54},
	{name: "lookahead_off_by_one", want: "unsafe unsafe unsafe", broken: 96},
	{name: "escape_lost", want: "unsafe safe safe"},
	{"compare_mended", "swapped_compare", "(COL > col)", "(col > COL)", allSafe, 0},
	{"lookahead_mended", "lookahead_off_by_one", "y - 2'd2", "y - 2'd1", allSafe, 0},
	{"escape_mended", "escape_lost", "xy_port & chosen;", "xy_port;", allSafe, 0},
	{"escape_in_time", "escape_lost", "ty: p.dest.y}", "ty: p.dest.y, prefer_y: each}", allSafe, 0},
	{"dateline_dropped", "dateline", "wraps | straight & in_vc", "1'b0", "unsafe safe safe", 0},
	{"two_at_once", "xy_onehot", "column && to_y > here_y", "to_y > here_y", "safe safe unsafe", 72},
	{"ports_swapped", "xy_onehot", "+y, -y]", "-y, +y]", "safe safe unsafe", 192},
	{"too_narrow", "xy_onehot", "mesh:4x4", "mesh:5x4", "does not fit the input's 2 bits", 0},
	{"no_register_edge", "west_first_credits", "cycles: 1", "cycles: 0", "a register has no value yet", 0},
	{"vc_unlisted", "escape_lost", "vcs: 2", "vcs: 1", "that no port and VC stands for", 0},
	{"vcs_unstated", "dateline", "vcs: 2", "", "does not say how many there are", 0},

	{"edge_endpoint", "xy_onehot", "mesh:4x4", edged + `at: "(2,2)", side: +y}]`, allSafe, 0},
	{"edge_out_of_turn", "xy_onehot", "mesh:4x4", edged + `at: "(2,1)", side: +x}]`, "safe safe unsafe", 1},

	{name: "second_local", want: "unsafe safe safe"},
	{"locals_alike", "second_local", "IN == 1 || ", "", allSafe, 0},
	{name: "table_by_parameter", want: allSafe},
	{"table_changed", "table_by_parameter", "2 // back", "1 // back", "safe safe unsafe", 1},
	{name: "one_way", want: "safe safe unsafe", broken: 1},

	{name: "array_range", want: "dir is unknown for a packet at (0,0) bound for (3,0)"},
	{name: "bit_range", want: "bit_range.sv:5: dir is unknown"},
	{name: "black_box", want: "dir is unknown"},
	{name: "div_zero", want: "div_zero.sv:4: dir is unknown"},
	{name: "full_case", want: "full_case.sv:5: dir is unknown"},
	{name: "ifdef_synth", want: "synthesis and simulation see different code"},
	{name: "latch", want: "a latch keeps"},
	{name: "misaligned", want: "tx is read 1 cycle after"},
	{name: "two_drivers", want: "two drivers"},
	{name: "unique_case", want: "two items of a unique or parallel case"},
	{name: "x_default", want: "x_default.sv:5: dir is unknown"},
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// write copies the files of k to a new folder, and gives the path of the design.
func (k known) write(t *testing.T, netlist string) string {
	t.Helper()
	name, dir, changed := k.name, t.TempDir(), k.from == ""
	if k.design != "" {
		name = k.design
	}
	for _, path := range must(filepath.Glob("testdata/" + name + ".*"))(t) {
		text := string(must(os.ReadFile(path))(t))
		if k.from != "" && strings.Contains(text, k.from) {
			text, changed = strings.Replace(text, k.from, k.to, 1), true
		}
		if filepath.Ext(path) == ".yaml" {
			text = strings.Replace(text, "routing:\n", "wait: any\nreuse: empty\nrouting:\n"+netlist, 1)
		}
		must(0, os.WriteFile(filepath.Join(dir, filepath.Base(path)), []byte(text), 0o600))(t)
	}
	if !changed {
		t.Fatalf("no file has %q", k.from)
	}
	return filepath.Join(dir, name+".yaml")
}

// judge holds a design against what is known of it, and gives its result if it has one.
func (k known) judge(t *testing.T, path string) *analyze.Result {
	t.Helper()
	d, err := design.Load(t.Context(), path, design.Settings{})
	var r *analyze.Result
	if err == nil {
		r, err = analyze.Check(t.Context(), d, analyze.Options{})
	}
	if err != nil {
		if !strings.Contains(err.Error(), k.want) {
			t.Errorf("got the error %q, want %q", err, k.want)
		}
		return nil
	}
	got := r.Deadlock.Verdict.String() + " " + r.Livelock.Verdict.String() + " " + r.Delivery.Verdict.String()
	if got != k.want || r.Delivery.Broken != k.broken {
		t.Errorf("got %s with %d broken pairs, want %s with %d", got, r.Delivery.Broken, k.want, k.broken)
	}
	if err := verify.Check(t.Context(), d, r.Evidence()); err != nil {
		t.Error(err)
	}
	return r
}

func TestSavedNetlists(t *testing.T) {
	for _, k := range knowns {
		t.Run(k.name, func(t *testing.T) {
			saved := must(filepath.Abs("testdata/netlists/" + k.sources() + ".json"))(t)
			if *update && k.sources() == k.name {
				f := must(design.Describe(k.write(t, ""), design.Settings{}))(t)
				text, _, err := design.Netlist(t.Context(), f)
				must(0, err)(t)
				must(0, os.WriteFile(saved, text, 0o600))(t)
			}
			t.Setenv("PATH", "")
			k.judge(t, k.write(t, "  netlist: "+filepath.ToSlash(saved)+"\n"))
		})
	}
}

// sources names the case whose netlist serves k: its own, unless it changes only the design file.
func (k known) sources() string {
	text, _ := os.ReadFile("testdata/" + k.design + ".yaml") // a case with no change has no such file
	if k.from != "" && strings.Contains(string(text), k.from) {
		return k.design
	}
	return k.name
}

// Only read_slang keeps all of the index of an array of wires. Without it the verdict cannot be safe.
func TestIndexPastAnArrayOfWires(t *testing.T) {
	testkit.Need(t, "yosys")
	k := known{design: "xy_onehot", from: "assign req = ", want: "req is unknown",
		to: "wire [4:0] row [0:1], xy; assign req = row[to_x]; assign row[0] = xy; assign row[1] = xy; assign xy = "}
	d, err := design.Load(t.Context(), k.write(t, ""), design.Settings{})
	must(0, err)(t)
	if _, err = analyze.Check(t.Context(), d, analyze.Options{}); err != nil {
		k.judge(t, k.write(t, ""))
	} else if missed := strings.Join(d.Doubts, "; "); !strings.Contains(missed, "an index of row may be out of range") {
		t.Errorf("the doubts are only %s", missed)
	}
}

// Left alone, read_slang only warns of it, and the module is checked with its default.
func TestMisspeltParameter(t *testing.T) {
	testkit.Need(t, "yosys")
	k := known{design: "xy_onehot", from: "  take:", to: "  parameters: {WIDE: 2}\n  take:", want: "WIDE"}
	k.judge(t, k.write(t, ""))
}

func TestStaleTable(t *testing.T) {
	k := known{design: "table_by_parameter", from: "2 // back", to: "1", want: "it is stale"}
	saved := must(filepath.Abs("testdata/netlists/table_by_parameter.json"))(t)
	k.judge(t, k.write(t, "  netlist: "+filepath.ToSlash(saved)+"\n"))
}

// Icarus Verilog must see, in the sources, each hop that cdg reports from the netlist.
func TestYosysAndIcarus(t *testing.T) {
	testkit.Need(t, "yosys")
	testkit.Need(t, "iverilog")
	for _, k := range knowns {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			path := k.write(t, "")
			r := k.judge(t, path)
			if r == nil || r.Verdict == analyze.Safe {
				return
			}
			var bench strings.Builder
			modules := must(design.Describe(path, design.Settings{}))(t).Modules()
			found := must(report.NewDesign(t.Context(), r, report.Request{}))(t)
			must(0, found.Testbench(&bench, "bench.v", modules))(t)
			if said := simulate(t, bench.String(), modules[0].Sources[0].Value); !strings.Contains(said, "CONFIRMED") {
				t.Errorf("the testbench says\n%s", said)
			}
			i := slices.IndexFunc(knowns, func(m known) bool {
				return m.design == k.name && strings.HasSuffix(m.name, "mended")
			})
			if i < 0 {
				return
			}
			mended := strings.TrimSuffix(knowns[i].write(t, ""), ".yaml") + ".v"
			if said := simulate(t, bench.String(), mended); !strings.Contains(said, "DIFFERENT") {
				t.Errorf("on the mended module the testbench says\n%s", said)
			}
		})
	}
}

func simulate(t *testing.T, bench, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bench")
	must(0, os.WriteFile(path+".v", []byte(bench), 0o600))(t)
	compile := exec.CommandContext(t.Context(), "iverilog", "-g2012", "-s", "cdg_replay", "-o", path, path+".v", source)
	if said, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	run := exec.CommandContext(t.Context(), "vvp", path)
	run.Dir = filepath.Dir(source)  // where $readmemh looks
	said, _ := run.CombinedOutput() // it fails where the outputs differ
	return string(said)
}
