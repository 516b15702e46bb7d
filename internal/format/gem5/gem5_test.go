package gem5

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

type testLink struct {
	from, to, weight int
	vnets            string
}

// config has a controller at each router. network and router are more lines for those objects.
func config(routers int, links []testLink, network, router string) string {
	var body, routerList, extList, intList string
	for v := range routers {
		routerList, extList = fmt.Sprintf("%s n.r%d", routerList, v), fmt.Sprintf("%s n.e%d", extList, v)
		body += fmt.Sprintf("[n.r%d]\nrouter_id=%[1]d\n%s\n[n.e%[1]d]\next_node=c%[1]d\nint_node=n.r%[1]d\n", v, router)
	}
	for i, l := range links {
		intList += fmt.Sprint(" n.i", i)
		body += fmt.Sprintf("[n.i%d]\nsrc_node=n.r%d\ndst_node=n.r%d\nweight=%d\nsupported_vnets=%s\n",
			i, l.from, l.to, l.weight, l.vnets)
	}
	return fmt.Sprintf("[n]\n%s\nnumber_of_virtual_networks=2\nrouters=%s\next_links=%s\nint_links=%s\n%s",
		network, routerList, extList, intList, body)
}

const garnet = "type=GarnetNetwork\nrouting_algorithm=0\nvcs_per_vnet=1"

func load(t testing.TB, text, class, order string) (*format.Parts, error) {
	t.Helper()
	return readParts(t.Context(), &format.Input{
		Path: "config.ini", As: format.Routing, Class: class,
		Keys: &designfile.File{VNets: designfile.Text{Value: order}},
		Once: func(string, func() ([]byte, error)) ([]byte, error) { return []byte(text), nil },
	})
}

// nextRouters is the rule of a routing table by Floyd and Warshall's distances, for links in any order.
func nextRouters(routers int, links []testLink, at, dest int, anyWeight, draws bool) (next []int) {
	dist := make([][]int, routers)
	for v := range dist {
		dist[v] = slices.Repeat([]int{1 << 20}, routers)
		dist[v][v] = 0
	}
	for _, l := range links {
		dist[l.from][l.to] = l.weight
	}
	for via := range dist {
		for a := range dist {
			for b := range dist {
				dist[a][b] = min(dist[a][b], dist[a][via]+dist[via][b])
			}
		}
	}
	links = slices.DeleteFunc(slices.Clone(links), func(l testLink) bool {
		return l.from != at || l.weight+dist[l.to][dest] != dist[at][dest]
	})
	for _, l := range links {
		if anyWeight || !slices.ContainsFunc(links, func(k testLink) bool { return k.weight < l.weight }) {
			next = append(next, l.to)
		}
	}
	if slices.Sort(next); !draws {
		return next[:min(1, len(next))]
	}
	return next
}

func randomLinks(random *rand.Rand, routers int, restricted bool) (links []testLink) {
	for _, pair := range random.Perm(routers * routers) {
		l := testLink{from: pair / routers, to: pair % routers, weight: 1 + random.IntN(3)}
		if restricted {
			l.vnets = []string{"", "0", "1", "0 1"}[random.IntN(4)]
		}
		if l.from != l.to && random.IntN(2) == 0 {
			links = append(links, l)
		}
	}
	return links
}

func TestTablesAgreeWithAnOracle(t *testing.T) {
	const routers, simple, unit = 6, "type=SimpleNetwork\n", "\n[u]\ntype=WeightBased\nadaptive_routing="
	for _, c := range []struct {
		name, network, router, more, order string
		anyWeight, draws                   bool
	}{
		{"garnet, unordered", garnet, "", "", "unordered", false, true},
		{"garnet, ordered", garnet, "", "", "ordered", false, false},
		{"garnet, by its buffers", garnet, "", "[c0.b]\nordered=false", "", false, true},
		{"old switch", simple, "", "", "unordered", true, false},
		{"old adaptive switch", simple + "adaptive_routing=true", "", "", "unordered", true, true},
		{"switch", simple, "routing_unit=u", unit + "false", "unordered", false, false},
		{"adaptive switch", simple, "routing_unit=u", unit + "true", "unordered", true, true},
		{"adaptive switch, ordered", simple, "routing_unit=u", unit + "true", "ordered", false, false},
	} {
		for seed := range uint64(20) {
			links := randomLinks(rand.New(rand.NewPCG(seed, 1)), routers, c.network == garnet)
			p, err := load(t, config(routers, links, c.network, c.router)+c.more, "vnet1", c.order)
			if err != nil {
				t.Fatal(c.name, err)
			}
			links = slices.DeleteFunc(links, func(l testLink) bool { return l.vnets == "0" })
			for pair := range routers * routers {
				at, dest := pair/routers, pair%routers
				got, want := offered(t, p, at, dest), nextRouters(routers, links, at, dest, c.anyWeight, c.draws)
				if !slices.Equal(got, want) {
					t.Errorf("%s, seed %d: from %d to %d by %v, want %v", c.name, seed, at, dest, got, want)
				}
			}
		}
	}
}

func offered(t *testing.T, p *format.Parts, at, dest int) (next []int) {
	t.Helper()
	position := routing.Position{At: routing.Node(at), In: routing.NoChannel, Dest: routing.Address(dest)}
	hops, err := routing.NewEvaluator(&p.Design).Hops(position)
	if err != nil {
		t.Fatal(err)
	}
	for _, hop := range hops {
		if hop.Link != routing.NoLink {
			next = append(next, int(p.Network.To(hop.Link)))
		}
	}
	slices.Sort(next)
	return next
}

// The ports of this 2x2 mesh are named, and its weights would give YX.
func TestXYGoesByPortNames(t *testing.T) {
	links := []testLink{{0, 1, 2, ""}, {0, 2, 1, ""}, {1, 3, 1, ""}, {2, 3, 2, ""}, {3, 2, 2, ""}, {2, 0, 1, ""}}
	text := config(4, links, "type=GarnetNetwork\nrouting_algorithm=1\nnum_rows=2 # rows\nvcs_per_vnet=1", "")
	for i, port := range []string{"East", "North", "North", "East", "West", "South"} {
		section := fmt.Sprintf("[n.i%d]\n", i)
		text = strings.Replace(text, section, section+"src_outport="+port+"\n", 1)
	}
	p, err := load(t, text, "", "")
	if err != nil {
		t.Fatal(err)
	}
	for pair, want := range map[[2]int][]int{{0, 3}: {1}, {1, 3}: {3}, {3, 0}: {2}, {2, 0}: {0}, {1, 0}: nil} {
		if got := offered(t, p, pair[0], pair[1]); !slices.Equal(got, want) {
			t.Errorf("%v goes by %v, want %v", pair, got, want)
		}
	}
}

func TestParametersOfAFork(t *testing.T) {
	for line, want := range map[string]int{"escape_vc=true": 1, "escape_vc=false": 0, "G=1\ng=2": 0, "Num_Rows=1": 0} {
		p, err := load(t, strings.Replace(pair(), "[n]", "[n]\n"+line, 1), "", "")
		if err != nil || len(p.Doubts) != want {
			t.Errorf("with %q: got %v, %v", line, p, err)
		}
	}
}

func pair() string { return config(2, []testLink{{0, 1, 1, ""}, {1, 0, 2, ""}}, garnet, "") }

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"routing_algorithm=0", "routing_algorithm=2", "config.ini:3: routing_algorithm=2 is C++"},
		{"routing_algorithm=0", "routing_algorithm=1", "needs num_rows"},
		{"weight=2", "weight=0", `weight is "0"`},
		{"weight=2", "weight=2\nweight=3", "another value"},
		{"router_id=1", "router_id=0", "already on line"},
		{"supported_vnets=", "supported_vnets=2", "numbers from 0 to 1"},
		{"[n.i1]", "[n.i2]", "does not have"},
		{"ext_node=c1", "ext_node=c0", "two external links"},
		{"src_node=n.r1\ndst_node=n.r0", "src_node=n.r0\ndst_node=n.r1", "join the same routers"},
		{"GarnetNetwork", "BooksimNetwork", "only GarnetNetwork and SimpleNetwork"},
		{"int_links=", "links=", "no Ruby network"},
		{"[n.i1]", "[other]\nint_links=\n[n.i1]", "second network"},
	} {
		_, err := load(t, strings.Replace(pair(), c[0], c[1], 1), "", "")
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func pairInJSON() string {
	type object = map[string]any
	text, _ := json.MarshalIndent(object{"path": "root", "network": object{
		"path": "n", "type": "GarnetNetwork", "routing_algorithm": 0, "vcs_per_vnet": 3,
		"number_of_virtual_networks": 2,
		"routers":                    []object{{"path": "b", "router_id": 1}, {"path": "a", "router_id": 0}},
		"ext_links": []object{
			{"path": "e0", "ext_node": "s.c0", "int_node": "a"}, {"path": "e1", "ext_node": "s.c1", "int_node": "b"},
		},
		"int_links": []object{{"path": "i", "src_node": "b", "dst_node": "a", "weight": 7,
			"supported_vnets": []int{1}}},
	}}, "", " ")
	return string(text)
}

func TestJSONKeepsLines(t *testing.T) {
	p, err := load(t, pairInJSON(), "vnet1", "")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := p.Network.Wire(0), (routing.Wire{From: 1, To: 0, VCs: 3, Weight: 7}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	cited := p.Routing.Origin(routing.Position{At: 1, Dest: 0})
	if len(cited) != 1 || !strings.Contains(strings.Split(pairInJSON(), "\n")[cited[0].Number-1], `"weight": 7`) {
		t.Errorf("cites %v", cited)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(pair())
	f.Add(pairInJSON())
	f.Add(strings.Replace(pair(), "routing_algorithm=0", "routing_algorithm=1\nnum_rows=1", 1))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := load(t, text, "vnet0", ""); err == nil {
			offered(t, p, 0, 1)
		}
	})
}

// The buffers that a file has lost may be unordered.
func TestOrderIsOpenInAFileThatIsCutOff(t *testing.T) {
	const first = "[c0]\nchildren=a b\n[c0.a]\nordered=true\n"
	for rest, want := range map[string]bool{first: false, first + "[c0.b]\nordered=true\n": true} {
		m, err := read("config.ini", []byte(pair()+rest))
		if err != nil {
			t.Fatal(err)
		}
		if _, known := m.ordered(new(designfile.File)); known != want {
			t.Errorf("with %q the order is known: %v", rest, known)
		}
	}
}
