package experiment_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

var allCurves = flag.Bool("curves", false, "compare with all of BookSim's curves")

const tolerance = 0.03

func sure[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func number(cell string) float64 { return sure(strconv.ParseFloat(cell, 64)) }

func load(t *testing.T, name, text string, s design.Settings) (*routing.Design, *experiment.Plan) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	d, plan, err := experiment.Load(t.Context(), name, sure(design.Describe(path, s)), nil)
	if err != nil {
		t.Fatal(err)
	}
	return d, plan
}

// curve is one of BookSim's.
type curve struct{ variant, topology, routing, traffic, reuse string }

// load reads the configuration that BookSim ran.
func (c curve) load(t *testing.T) (*routing.Design, *experiment.Plan) {
	t.Helper()
	const config = `topology = %s; k = 8; n = 2; routing_function = %s; traffic = %s; wait_for_tail_credit = %s;
num_vcs = 2; vc_buf_size = 8; packet_size = 4; use_noc_latency = 0;`
	var s design.Settings
	if c.variant == "all_options" {
		s.Routing = "duato:sticky"
	}
	return load(t, "curve.cfg", fmt.Sprintf(config, c.topology, c.routing, c.traffic, c.reuse), s)
}

// Past 80% of the knee, BookSim's own seeds differ by more than the tolerance.
func TestBookSimLatency(t *testing.T) {
	type point struct{ load, latency float64 }
	curves := map[curve][]point{}
	for _, row := range testkit.Rows(t, "../../testdata/booksim/curves.tsv") {
		if row["state"] == "stable" {
			c := curve{row["variant"], row["topology"], row["routing"], row["traffic"], row["wait_for_tail_credit"]}
			curves[c] = append(curves[c], point{number(row["offered"]), number(row["packet_latency"])})
		}
	}
	testkit.Equal(t, "curves", len(curves), 16)
	for c, points := range curves {
		knee := points[len(points)-1].load
		points = slices.DeleteFunc(points, func(p point) bool { return p.load > 0.8*knee+1e-9 })
		flitsOfASource := 2500.0
		if !*allCurves && !testkit.Thorough() {
			points, flitsOfASource = points[len(points)-1:], 1000
		}
		d, plan := c.load(t)
		for _, p := range points {
			config := plan.Configs[0]
			config.Load, config.Warmup, config.Cycles = p.load, 1000, int64(flitsOfASource/p.load)
			off := sure(livelock.Run(t.Context(), d, config)).Latency.Mean/p.latency - 1
			t.Logf("%v at %v: %+.1f%%", c, p.load, 100*off)
			if math.Abs(off) > tolerance {
				t.Errorf("%v at %v: latency is %+.1f%% off BookSim's %v", c, p.load, 100*off, p.latency)
			}
		}
	}
}

func TestBookSimSaturation(t *testing.T) {
	rows := testkit.Rows(t, "../../testdata/booksim/saturation.tsv")
	switch {
	case *allCurves:
	case testkit.Thorough():
		rows = rows[:2]
	default:
		t.Skip("needs CDG_THOROUGH or -curves")
	}
	for _, row := range rows {
		c := curve{"stock", row["topology"], "dim_order", row["traffic"], row["wait_for_tail_credit"]}
		want := (number(row["seed1"]) + number(row["seed2"]) + number(row["seed3"]) + number(row["seed4"])) / 4
		d, plan := c.load(t)
		found := sure(plan.FindSaturation(t.Context(), d))
		off := found.Load/want - 1
		t.Logf("%v: %.4f ±%.4f, BookSim %.4f, %+.1f%%", c, found.Load, found.Margin, want, 100*off)
		if math.Abs(off) > tolerance {
			t.Errorf("%v: the saturation is %v, and BookSim's %v", c, found.Load, want)
		}
	}
}
