package known_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/routing/design"
)

const fourNodes = "c=4; xr=2; yr=2; x=4; y=4;"

// The counts are of the distinct pairs of channels that BookSim's own traces showed in a row.
func TestOtherTopologiesMatchBookSimTraces(t *testing.T) {
	for _, c := range []struct {
		topology string
		k, n     int
		function string
		vcs      int
		more     string
		want     int
	}{
		{"cmesh", 2, 2, "dor", 1, fourNodes, 4}, {"cmesh", 4, 2, "dor", 1, fourNodes, 80},
		{"cmesh", 6, 2, "dor", 1, fourNodes, 240}, {"cmesh", 4, 2, "xy_yx", 2, fourNodes, 160},
		{"cmesh", 3, 2, "dor_no_express", 1, fourNodes, 28}, {"cmesh", 4, 2, "xy_yx_no_express", 2, fourNodes, 136},
		{"flatfly", 3, 2, "ran_min", 1, "", 36}, {"flatfly", 2, 4, "ran_min", 1, "", 96},
		{"flatfly", 3, 2, "xyyx", 2, "", 72}, {"flatfly", 2, 3, "adaptive_xyyx", 2, fourNodes, 48},
		{"flatfly", 3, 2, "valiant", 2, "", 198}, {"flatfly", 2, 3, "valiant", 2, fourNodes, 112},
		{"flatfly", 2, 3, "ugal", 2, fourNodes, 56},
		{"fattree", 2, 3, "nca", 1, "", 48}, {"fattree", 2, 3, "anca", 1, "", 48},
		{"dragonflynew", 1, 1, "min", 2, "", 12}, {"dragonflynew", 2, 1, "min", 2, "", 432},
		{"dragonflynew", 1, 1, "ugal", 3, "vc_buf_size=10;", 12}, {"fattree", 3, 3, "nca", 1, "", 270},
		{"fly", 2, 3, "dest_tag", 1, "", 16 + 2*16}, // with those of the links from the inputs and to the outputs
	} {
		d := grid(t, c.topology, c.k, c.n, c.function, c.vcs, c.more)
		if got := sure(cdg.Build(t.Context(), d)).Dependencies(); got != c.want {
			t.Errorf("%v: %d dependencies", c, got)
		}
		if got := sure(analyze.Check(t.Context(), d, analyze.Options{})).Verdict; got != analyze.Safe {
			t.Errorf("%v: %v", c, got)
		}
	}
}

func TestOtherTopologiesRefused(t *testing.T) {
	const cmesh, flatfly = "topology=cmesh; routing_function=dor;", "topology=flatfly; routing_function=ran_min;"
	const dragonfly, byPort = "topology=dragonflynew; k=1; n=1;", "routing_function=ugal_pni;"
	for text, want := range map[string]string{
		cmesh:                                  "c = 1: for topology = cmesh it must be 4",
		cmesh + fourNodes + "k=3;":             "express links of an odd side",
		cmesh + fourNodes + "k=999998;":        "past the limit",
		flatfly + "c=2;":                       "c is their product",
		flatfly + "x=4;":                       "unless y is the same",
		flatfly + "n=5;":                       "from 1 to 4",
		flatfly + fourNodes + "k=3;":           "must divide",
		flatfly + byPort:                       "c is the same as k",
		flatfly + "routing_function=ugal_pnj;": "no such function",
		dragonfly + "routing_function=ugal;":   "num_vcs is 3",
		dragonfly + "n=2;":                     "it must be 1",
		"topology=fly; k=2000000000; n=20;":    "k = 2000000000: ",
		"topology=fattree; k=0;":               "k = 0: ",

		flatfly + fourNodes + byPort + "k=4; num_vcs=6;": "at least 7 VCs",
		dragonfly + "routing_function=min; num_vcs=1;":   "at least 2 VCs",
	} {
		_, err := design.Load(t.Context(), write(t, "f.cfg", text), design.Settings{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// Whatever shape is accepted must deliver every packet, but for the express links that overshoot.
func FuzzShapes(f *testing.F) {
	functions := strings.Fields(`cmesh/dor cmesh/dor_no_express cmesh/xy_yx_no_express flatfly/ran_min flatfly/xyyx
		flatfly/valiant flatfly/ugal flatfly/ugal_pni flatfly/ugal_xyyx fly/dest_tag fattree/nca
		dragonflynew/min dragonflynew/ugal`)
	for i := range functions {
		f.Add(uint8(i), uint8(2), uint8(2), uint8(2), uint8(2), uint8(4))
		f.Add(uint8(i), uint8(2), uint8(1), uint8(1), uint8(3), uint8(3))
	}
	f.Fuzz(func(t *testing.T, which, k, n, side, row, vcs uint8) {
		topology, function, _ := strings.Cut(functions[int(which)%len(functions)], "/")
		text := fmt.Sprintf("topology=%s; routing_function=%s; k=%d; n=%d; num_vcs=%d; vc_buf_size=16; "+
			"c=%d; xr=%d; yr=%[7]d; x=%d; y=%[8]d;", topology, function, k%5, n%4, vcs%9, side%3*(side%3), side%3,
			row%9)
		d, err := design.Load(t.Context(), write(t, "f.cfg", text), design.Settings{})
		if err != nil || d.Network.Nodes() > 64 {
			return
		}
		if got := sure(analyze.Check(t.Context(), d, analyze.Options{})).Delivery.Verdict; got != analyze.Safe {
			t.Errorf("%s: delivery is %v", text, got)
		}
	})
}
