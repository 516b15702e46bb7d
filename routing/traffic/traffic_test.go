package traffic_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/traffic"
)

func pairs(net *routing.Network, t routing.Traffic, err error) string {
	if err != nil {
		return err.Error()
	}
	var all []string
	for e := range routing.Endpoint(net.Endpoints()) {
		for a := range net.Members(t.To(e)) {
			all = append(all, fmt.Sprint(e, ">", a))
		}
	}
	return strings.Join(all, " ") + "."
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ net, pattern, want string }{
		{"mesh:3x3", "transpose", "1>3 2>6 3>1 5>7 6>2 7>5."},
		{"ring:4", "Transpose", "1>2 2>1."},
		{"ring:4", "bitcomp", "0>3 1>2 2>1 3>0."},
		{"ring:8", "bitrev", "1>4 3>6 4>1 6>3."},
		{"ring:8", "shuffle", "1>2 2>4 3>6 4>1 5>3 6>5."},
		{"ring:5", "tornado", "0>2 1>3 2>4 3>0 4>1."},
		{"mesh:3x2", "neighbor", "0>4 1>5 2>3 3>1 4>2 5>0."},
		{"mesh:2x2", "hotspot:(1,1)", "0>3 1>3 2>3."},
		{"mesh:2x2", "tornado", "traffic tornado: no endpoint sends"},
		{"ring:6", "bitrev", "traffic bitrev: the number of endpoints must be a power of two"},
		{"mesh:4x2", "transpose", "traffic transpose: it needs a square grid"},
		{"ring:4", "tornado:2", "traffic tornado takes no argument"},
		{"ring:4", "tornade", `unknown traffic "tornade" (did you mean "tornado"?)`},
	} {
		net := network(t, "%s", c.net)
		sent, err := traffic.Pattern(c.pattern, net)
		if got := pairs(net, sent, err); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s on %s: got %s, want %s", c.pattern, c.net, got, c.want)
		}
	}
}

func TestFiles(t *testing.T) {
	const clean = "0>3 1>2."
	net := network(t, "mesh:2x2")
	for text, want := range map[string]string{
		"0,3\n1,2\n":                                       clean,
		"# flows\r\n0  3\r\n\r\n1\t2":                      clean,
		"(0,0) -> (1, 1)\r1->2":                            clean,
		"My flows;;\n;;\nRate;Dst;Src\n0,5;3;0\n1;2;1\n;;": clean,
		"source,dest\n\"(0,0)\",\"(1,1)\"\n1,2,":           clean,
		"*,0":                                              "1>0 2>0 3>0.",
		"9,3\n1,2":                                         `f:1: there is no endpoint "9"`,
		"0,9\nsource,dest\n1,2":                            `f:1: there is no endpoint "9"`,
		"0,3\n1":                                           "f:2: a flow needs a source and a destination",
		"0 1 2":                                            "f:1: the line has 3 values",
		"source,dest\n":                                    "f: no endpoint sends",
	} {
		sent, err := traffic.Read(t.Context(), "f", []byte(text), net)
		if got := pairs(net, sent, err); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
