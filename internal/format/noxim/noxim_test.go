package noxim

import (
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/topology"
)

const (
	mesh = "mesh_dim_x: 5\nmesh_dim_y: 3\nrouting_algorithm: "
	hubs = `XY
use_winoc: true
Hubs:
  defaults: {rx_radio_channels: [0], tx_radio_channels: [0]}
  0: {attached_nodes: [1, 2]}
  1: {attached_nodes: [14]}
  2: {attached_nodes: [13], rx_radio_channels: [1], tx_radio_channels: [1]}
`
	rows = "% a comment\n 0 0->0 3             0->1,0->2,\n"
)

func load(t testing.TB, text string) (*format.Parts, error) {
	t.Helper()
	return readParts(t.Context(), &format.Input{
		Path: "noxim.yaml", As: format.Routing, Keys: new(designfile.File),
		Once: func(string, func() ([]byte, error)) ([]byte, error) { return []byte(text), nil },
	})
}

func offered(t *testing.T, d *routing.Design, from, at routing.Node, dest routing.Address) (next []routing.Node) {
	t.Helper()
	in := routing.NoChannel
	if from != at {
		in = d.Network.Channel(d.Network.Between(from, at), 0)
	}
	hops, err := routing.NewEvaluator(d).Hops(routing.Position{At: at, In: in, Dest: dest})
	if err != nil {
		t.Fatal(err)
	}
	for _, hop := range hops {
		next = append(next, d.Network.To(hop.Link))
	}
	slices.Sort(next)
	return next
}

// The mesh, with Noxim's north at the top:
//
//	 0  1  2  3  4
//	 5  6  7  8  9
//	10 11 12 13 14
func TestHops(t *testing.T) {
	type nodes = []routing.Node
	for _, c := range []struct {
		algorithm string
		from, at  routing.Node
		dest      routing.Address
		want      nodes
	}{
		{"XY", 7, 7, 0, nodes{6}}, {"XY", 7, 7, 12, nodes{12}},
		{"WEST_FIRST", 7, 7, 10, nodes{6}}, {"WEST_FIRST", 7, 7, 4, nodes{2, 8}},
		{"NORTH_LAST", 7, 7, 4, nodes{8}}, {"NORTH_LAST", 7, 7, 10, nodes{6, 12}},
		{"NEGATIVE_FIRST", 7, 7, 0, nodes{6}}, {"NEGATIVE_FIRST", 7, 7, 4, nodes{2, 8}},
		{"NEGATIVE_FIRST", 7, 7, 10, nodes{6, 12}}, {"NEGATIVE_FIRST", 7, 7, 14, nodes{12}},
		{"ODD_EVEN", 7, 7, 4, nodes{2, 8}}, {"ODD_EVEN", 6, 7, 4, nodes{8}}, {"ODD_EVEN", 12, 7, 4, nodes{2, 8}},
		{"ODD_EVEN", 7, 8, 4, nodes{3}}, {"ODD_EVEN", 6, 6, 4, nodes{1, 7}},
		{"ODD_EVEN", 8, 8, 0, nodes{7}}, {"DYAD", 8, 7, 0, nodes{2, 6}},
		{hubs, 0, 1, 14, nodes{14}}, {hubs, 14, 14, 2, nodes{2}}, {hubs, 0, 0, 14, nodes{1}},
		{hubs, 1, 1, 13, nodes{2}}, {hubs, 1, 1, 2, nodes{2}},
	} {
		p, err := load(t, mesh+c.algorithm)
		if err != nil {
			t.Fatal(err)
		}
		if got := offered(t, &p.Design, c.from, c.at, c.dest); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestRefusedConfigurations(t *testing.T) {
	for text, want := range map[string]string{
		"MINE":                 `noxim.yaml:3: routing_algorithm "MINE"`,
		"XY\ntopology: OMEGA":  "only MESH",
		"XY\nmesh_dim_x: 4":    "already on line 1",
		"XY\nmesh_dim_z: 4":    "mesh_dim_z",
		"XY\nuse_winco: true":  "use_winoc",
		"XY\nuse_winoc: maybe": "true or false",
		"TABLE_BASED":          "no such file",

		hubs + "  3: {attached_nodes: [2]}":                         "already attached to hub 0",
		hubs + "  3: {attached_nodes: [15]}":                        "from 0 to 14",
		hubs + "  3: {attached_nodes: [9], tx_radio_channels: [5]}": "Noxim aborts",
	} {
		if _, err := load(t, mesh+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %q: got %v, want %q", text, err, want)
		}
	}
}

func TestMixingOnTheRadioIsADoubt(t *testing.T) {
	for more, want := range map[string]int{
		"": 0, "n_virtual_channels: 2": 1, "RadioChannels: {defaults: {mac_policy: [TOKEN_HOLD, 10]}}": 1,
	} {
		if p, err := load(t, mesh+hubs+more); err != nil || len(p.Doubts) != want {
			t.Errorf("with %q: got %v, %v", more, p, err)
		}
	}
}

func square(t testing.TB) *routing.Network {
	t.Helper()
	net, err := topology.New("mesh:2x2")
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func TestTables(t *testing.T) {
	for line, want := range map[string]string{
		"1 0->1 3              1->3,":  "first character",
		" 1 0->1 3 1->3,":              "after 22 characters",
		" 1 0->1 3             1->3":   "comma",
		" 1 0->1 3             1->2,":  "no link 1->2",
		" 1 0->2 3             1->3,":  "does not enter",
		" 1 0->1 3             0->1,":  "does not leave",
		" 1 0->1 4             1->3,":  "no node 4",
		"%" + strings.Repeat("-", 130): "stops reading",
	} {
		_, err := readTable("t", rows+line, square(t))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "t:3:") {
			t.Errorf("with %q: got %v, want %q", line, err, want)
		}
	}
	table, err := readTable("t", rows+"\n 1 0->1 3             1->3,\n", square(t))
	if err != nil {
		t.Fatal(err)
	}
	d := &routing.Design{Network: table.net, Routing: table.routing()}
	if got := offered(t, d, 0, 0, 3); !slices.Equal(got, []routing.Node{1, 2}) {
		t.Errorf("the first row gives %v", got)
	}
	if got := offered(t, d, 0, 1, 3); got != nil || table.notes == nil {
		t.Errorf("a row after an empty line gives %v, with the notes %v", got, table.notes)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(mesh + hubs)
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := load(t, text); err == nil && p.Routing.Route == nil {
			t.Error("no routing, and no error")
		}
	})
}

func FuzzTable(f *testing.F) {
	f.Add(rows)
	net := square(f)
	f.Fuzz(func(t *testing.T, text string) {
		if table, err := readTable("t", text, net); err == nil && len(table.rows) == 0 {
			t.Error("no rows, and no error")
		}
	})
}

func TestKeysOfAFork(t *testing.T) {
	for line, want := range map[string]int{
		"escape_vc: true": 1, "escape_vc: no": 0, "faulty_links: [[0, 1]]": 1, "faulty_links: []": 0, "default_ttl: 3": 0,
	} {
		p, err := load(t, mesh+"XY\n"+line)
		if err != nil || len(p.Doubts) != want {
			t.Errorf("with %q: got %v, %v", line, p, err)
		}
	}
}
