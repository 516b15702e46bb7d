package known_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

const samples = "../../../../testdata/booksim/"

func sure[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func grid(t *testing.T, topology string, k, n int, function string, vcs int, more string) *routing.Design {
	t.Helper()
	text := fmt.Sprintf("topology=%s; k=%d; n=%d; routing_function=%s; num_vcs=%d; %s", topology, k, n, function, vcs,
		more)
	return sure(design.Load(t.Context(), write(t, "net", text), design.Settings{}))
}

func TestExpectedVerdicts(t *testing.T) {
	rows := slices.Collect(strings.Lines(string(sure(os.ReadFile(samples + "expected.tsv")))))[1:]
	if len(rows) != 6 {
		t.Fatalf("found %d rows", len(rows))
	}
	for _, row := range rows {
		cells := strings.Split(row, "\t")
		got := sure(analyze.Check(t.Context(), sure(design.Load(t.Context(), samples+cells[0], design.Settings{})),
			analyze.Options{}))
		want := map[string]analyze.Verdict{"yes": analyze.Unsafe, "no": analyze.Safe}[cells[1]]
		if got.Verdict != want || got.Deadlock.Verdict != want {
			t.Errorf("%s is %v, want %v", cells[0], got.Verdict, want)
		}
	}
}

// The counts are of the distinct pairs of channels that BookSim's own traces showed in a row, over some 10,000 packets.
func TestDependenciesMatchBookSimTraces(t *testing.T) {
	const replies = `use_read_write=1; read_request_end_vc=1; write_request_begin_vc=1; write_request_end_vc=2;
		read_reply_begin_vc=-1; read_reply_end_vc=-1; write_reply_begin_vc=-1; write_reply_end_vc=-1;`
	tangle := write(t, "tangle", `router 0 node 0 router 1 1 router 9 1
		router 1 node 1 router 0 2 router 9 2
		router 2 node 2 router 0 2 router 3 1
		router 3 node 3 router 1 2 router 7 1
		router 4 node 4 router 3 2 router 3 1
		router 5 node 5 router 3 2 router 8 1
		router 6 node 6 router 5 1 router 5 1
		router 7 node 7 router 5 1 router 9 1
		router 8 node 8 router 0 1 router 9 1
		router 9 node 9 router 7 2 router 6 2`)
	for _, c := range []struct {
		topology string
		k, n     int
		function string
		vcs      int
		more     string
		want     int
	}{
		{"mesh", 3, 2, "dor", 2, "", 112}, {"mesh", 3, 2, "min_adapt", 2, "", 84},
		{"mesh", 3, 2, "xy_yx", 2, "", 56}, {"mesh", 3, 2, "xy_yx", 3, "", 200}, {"mesh", 2, 3, "xy_yx", 2, "", 48},
		{"mesh", 3, 2, "romm", 2, "", 100}, {"mesh", 3, 2, "romm", 3, "", 288}, {"mesh", 3, 1, "valiant", 2, "", 16},
		{"torus", 4, 2, "dim_order", 2, "", 164}, {"torus", 6, 1, "dim_order", 3, "", 60},
		{"torus", 5, 1, "dim_order", 6, replies, 60},
		{"torus", 4, 2, "dim_order_bal", 2, "", 208}, {"torus", 7, 1, "dim_order_bal", 2, "", 20},
		{"torus", 8, 1, "dim_order_bal", 2, "", 24},
		{"torus", 6, 1, "min_adapt", 4, "", 41}, {"anynet", 8, 2, "min", 1, "network_file=" + tangle + ";", 45},
	} {
		got := sure(cdg.Build(t.Context(), grid(t, c.topology, c.k, c.n, c.function, c.vcs, c.more))).Dependencies()
		if got != c.want {
			t.Errorf("%v: %d dependencies", c, got)
		}
	}
}

// A packet that could wait on both outcomes of a lot would have an escape that BookSim lacks.
func TestLotsAreNotAlternatives(t *testing.T) {
	for _, d := range []*routing.Design{
		grid(t, "torus", 4, 2, "dim_order", 2, ""), grid(t, "torus", 6, 2, "dim_order_bal", 2, ""),
		grid(t, "mesh", 3, 2, "xy_yx", 2, ""),
	} {
		eval, drawn := routing.NewEvaluator(d), false
		for dest := routing.Address(1); int(dest) < d.Network.Addresses(); dest++ {
			outcomes := map[routing.Channel]bool{}
			for _, state := range slices.Clone(sure(eval.Starts(0, dest))) {
				hops := sure(eval.Hops(routing.Position{In: routing.NoChannel, State: state, Dest: dest}))
				if len(hops) != 1 {
					t.Fatalf("%s offers %v", d.Routing.Name, hops)
				}
				outcomes[d.Network.Channel(hops[0].Link, hops[0].VC)] = true
			}
			drawn = drawn || len(outcomes) > 1
		}
		if !drawn {
			t.Errorf("%s draws no lot", d.Routing.Name)
		}
	}
}

func TestVerdictsTurnOnDetails(t *testing.T) {
	for name, c := range map[string]struct {
		d    *routing.Design
		want analyze.Verdict
	}{
		"only self-traffic closes this cycle": {
			grid(t, "mesh", 2, 1, "valiant", 2, ""), analyze.Unsafe,
		},
		"the middle VC has both orders": {
			grid(t, "mesh", 3, 2, "xy_yx", 3, ""), analyze.Unsafe,
		},
		"a head commits to a full VC": {
			grid(t, "torus", 6, 1, "min_adapt", 4, ""), analyze.Unsafe,
		},
		"it waits for an empty one": {
			grid(t, "torus", 6, 1, "min_adapt", 4, "wait_for_tail_credit=1;"), analyze.Safe,
		},
		"the default ranges overlap": {
			grid(t, "mesh", 3, 2, "xy_yx", 16, "use_read_write=1;"), analyze.Unsafe,
		},
		"a batch writes all the same": {grid(t, "mesh", 3, 2, "xy_yx", 16,
			"use_read_write=1; write_fraction=0.0; sim_type=batch;"), analyze.Unsafe},
		"a list wins over a later number": {
			grid(t, "mesh", 3, 2, "xy_yx", 16, "use_read_write={1}; use_read_write=0;"), analyze.Unsafe,
		},
		"and over an earlier one": {
			grid(t, "mesh", 3, 2, "xy_yx", 16, "use_read_write=1; use_read_write={0};"), analyze.Safe,
		},
		"two VCs are only the escape": {
			grid(t, "torus", 4, 2, "min_adapt", 2, ""), analyze.Safe,
		},
		"but not without writes": {
			grid(t, "mesh", 3, 2, "xy_yx", 16, "use_read_write=1; write_fraction=0.0;"), analyze.Safe,
		},
	} {
		if got := sure(analyze.Check(t.Context(), c.d, analyze.Options{})).Verdict; got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const mesh = "topology = mesh; routing_function = dor;\n"
	for name, cases := range map[string]map[string]string{
		"f.cfg": {
			"":       "f.cfg: the file sets nothing",
			"k = 4;": "gives no routing",
			mesh + "num_vc = 2;": `f.cfg:2: BookSim has no key "num_vc" ` +
				`(did you mean "num_vcs"?)`,
			mesh + "num_vcs = 2":                            "f.cfg:2: \"num_vcs = 2\" does not end in a semicolon",
			mesh + "k = 2\nn = 2;":                          "f.cfg:2: a semicolon is missing after the value of k",
			mesh + "k = 2.5;":                               "k takes a whole number",
			mesh + "k = 9999; n = 9;":                       "k = 9999: ",
			mesh + "packet_size = {};":                      "packet_size takes",
			mesh + "vc_busy_when_full = 1;":                 "f.cfg:2: vc_busy_when_full = 1: this bears on deadlock",
			mesh + "buffer_policy = shared;":                "buffer_policy = shared: this bears",
			mesh + "topology = qtree;":                      "topology = qtree: cdg does not model it",
			mesh + "topology = torus;":                      "routing_function = dor: cdg models no such function",
			mesh + "topology = anynet;":                     "network_file = ",
			mesh + "use_read_write=1;num_vcs=8;":            "read_reply_end_vc = 13: ",
			mesh + "use_read_write=1; read_reply_subnet=1;": "f.cfg:2: read_reply_subnet = 1: there is only subnet 0",
			"routing_function = valiant;":                   "aborts",
			"routing_function=dim_order; k=2;":              "doubles every link",

			"routing_function = min_adapt; num_vcs = 3;": "at least 4 VCs",
		},
		"f.anynet": {
			"":                                 "names no router",
			"router 0 node 0 router":           "f.anynet:1: the line ends after",
			"router 0 node 0\nrouter 1 node 1": "f.anynet:2: no links lead from router 0 to router 1",
			"router 0 node 0 node 1 router 2":  "a router 2 but no router 1",
			"router 0 node 0\nrouter 1 node 0": "node 0 is on router 0 already",
			"router 0 node 0\nnode 0 node 1":   "only to a router",
			"router 0 node 0 node 1 5":         "one-way link from router 0 to router 1",
			"router 0 node 0 router 1 # row 3": `f.anynet:1: BookSim has no comments here, ` +
				`and would read "3" as a latency`,
			"router 0 node 0 // not router 1 now":     "would read a link",
			"router 0 node 0 router 1 0":              "a latency is",
			"router 0 node 0 node 1\nrouter 0 host 1": `f.anynet:2: found "host"`,
		},
	} {
		for text, want := range cases {
			_, err := design.Load(t.Context(), write(t, name, text), design.Settings{})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}
