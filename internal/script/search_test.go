package script_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/script"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/topology"
)

func TestShortestWithNoRuleIsCloser(t *testing.T) {
	broken := must(topology.New("random:12")).Wiring()
	broken.Wires[0].Failed, broken.Wires[7].Failed = true, true
	for _, net := range []*routing.Network{must(routing.NewNetwork(broken)), must(topology.New("rails:2x2,units=2"))} {
		walk := func(top, hops string) string {
			text := top + "\ndef route(p): return DELIVER if p.arrived else " + hops
			return fmt.Sprint(testkit.Walk(t, must(testkit.Read(t.Context(), script.Format(), "s.star", text,
				format.Input{Network: net}))))
		}
		testkit.Equal(t, net.Name(), walk("all = net.shortest(lambda at, state: at.neighbours)", "all.hops(p)"),
			walk("", "p.closer"))
	}
}

func TestSearchesAndTheirFaults(t *testing.T) {
	const none = "\ndef route(p): return []"
	for text, want := range map[string]string{
		"fail(net.distances(net.nodes[1]))":                             "{1: 0, 0: 1, 2: 1, 4: 2, 3: 2}",
		"fail(net.distances(net.nodes[:3]))":                            "{0: 0, 1: 0, 2: 0, 4: 1, 3: 1}",
		"net.distances(3)":                                              "s.star:1: net.distances takes a router",
		"net.shortest(lambda at, s: None)":                              "s.star:1: lambda returned None",
		"net.shortest(lambda at, s: net.nodes[2])":                      "router 0 has no link to 2",
		"def f(at, s):\n  return at.nme\nnet.shortest(f)":               "s.star:2: a router has no .nme",
		"def route(p): net.shortest(len)":                               "call it once, at the top level",
		"t = net.shortest(lambda at, s: E, 1)\ndef route(p): t.hops(p)": "in state 0; add that to its states",
		"t = net.shortest(lambda at, s: E)\nt.hops(1)":                  "hops takes the packet",
	} {
		if !strings.Contains(text, "def route") {
			text += none
		}
		_, err := check(t.Context(), "ring:5", text, 0)
		testkit.Refused(t, err, want)
	}
}
