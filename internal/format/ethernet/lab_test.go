package ethernet_test

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lab gives the files of an archive by their paths. It has a folder for each run of scripts/frr-lab, with FRR 8.4.4:
// "healthy", and the kernel's routes after each set of failures.
func lab(t testing.TB, name string) map[string]string {
	packed, err := new(files.Disk).Open("testdata/" + name + ".tar.gz")
	must(t, err)
	defer packed.Close()
	all := map[string]string{}
	for archive := tar.NewReader(packed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		var content bytes.Buffer
		_, err = content.ReadFrom(archive)
		must(t, err)
		all[header.Name] = content.String()
	}
}

// healthy has those dumps of the whole lab whose names end in one of kinds.
func healthy(all map[string]string, kinds ...string) folder {
	f := folder{}
	for path, content := range all {
		if name, ok := strings.CutPrefix(path, "healthy/"); ok {
			if _, kind, _ := strings.Cut(name, "."); kinds == nil || slices.Contains(kinds, kind) {
				f[name] = content
			}
		}
	}
	return f
}

type folder map[string]string

func (f folder) load(t testing.TB, s design.Settings) (*routing.Design, error) {
	dir := t.TempDir()
	for name, content := range f {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return design.Load(t.Context(), dir, s)
}

// kernelPorts gives the interfaces of each prefix in the output of ip -j route.
func kernelPorts(t *testing.T, dump string) map[string][]string {
	var routes []struct {
		Dst, Dev, Protocol string
		Nexthops           []struct{ Dev string }
	}
	must(t, json.Unmarshal([]byte(dump), &routes))
	ports := map[string][]string{}
	for _, r := range routes {
		if r.Protocol == "bgp" && r.Dev != "" {
			ports[r.Dst] = []string{r.Dev}
		}
		for _, h := range r.Nexthops {
			ports[r.Dst] = append(ports[r.Dst], h.Dev)
		}
		slices.Sort(ports[r.Dst])
	}
	return ports
}

// sameAsKernel holds every hop of d against the dumps in one folder of a lab.
func sameAsKernel(t *testing.T, d *routing.Design, all map[string]string, state string) {
	t.Helper()
	net, evaluator := d.Network, routing.NewEvaluator(d)
	testkit.Equal(t, "switches and links", []int{net.Nodes(), net.Links()}, []int{10, 32})
	for v := range routing.Node(net.Nodes()) {
		want := kernelPorts(t, all[state+"/"+net.NodeName(v)+".routes.json"])
		for a := range routing.Address(net.Addresses()) {
			hops, err := evaluator.Hops(routing.Position{At: v, In: routing.NoChannel, Dest: a})
			must(t, err)
			var got []string
			for _, h := range hops {
				if h.Link != routing.NoLink {
					got = append(got, net.Wire(h.Link).Port)
				}
			}
			slices.Sort(got)
			testkit.Equal(t, state+": "+net.NodeName(v)+" to "+net.AddressName(a), got, want[net.AddressName(a)])
		}
	}
}

func TestPredictionsAreTheRoutesOfFRR(t *testing.T) {
	// Where only the cores share an AS, two of the twelve sets leave a route to a tie.
	for name, predictable := range map[string]int{"unique": 12, "shared": 12, "cores": 10} {
		t.Run(name, func(t *testing.T) {
			all, compared := lab(t, name), 0
			whole := healthy(all, "routes.txt", "bgp.json")
			for path := range all {
				failed, ok := strings.CutSuffix(path, "/leaf1.routes.json")
				if !ok || failed == "healthy" {
					continue
				}
				d, err := whole.load(t, design.Settings{Fail: strings.Split(failed, ","), Reroute: "bgp"})
				must(t, err)
				if len(d.Doubts) > 0 {
					expect(t, strings.Join(d.Doubts, "; "), "^the route of core1 to leaf. depends on [^;]*$")
					continue
				}
				sameAsKernel(t, d, all, failed)
				compared++
			}
			testkit.Equal(t, "sets of failures that were predicted", compared, predictable)
		})
	}
}

func TestEachKindOfDumpGivesTheSameDesign(t *testing.T) {
	for name, choices := range map[string][][]string{
		"shared": {nil, {"routes.txt"}, {"routes.json"}, {"frr-routes.json"}, {"frr-routes.json", "addresses.json"}},
		"unique": {
			nil, {"routes.txt"}, {"routes.json", "lldp.json"}, {"frr-routes.json", "frr-routes6.json", "lldp.json"},
			{"frr-routes.json", "frr-routes6.json", "addresses.json"}, {"frr-routes.json", "frr-routes6.json", "bgp.json"},
		},
	} {
		all := lab(t, name)
		for _, kinds := range choices {
			t.Run(name+" "+strings.Join(kinds, " "), func(t *testing.T) {
				d, err := healthy(all, kinds...).load(t, design.Settings{})
				must(t, err)
				sameAsKernel(t, d, all, "healthy")
				r, err := analyze.Check(t.Context(), d, analyze.Options{})
				must(t, err)
				testkit.Equal(t, r.Deadlock.Reason, r.Verdict, analyze.Safe)
			})
		}
	}
}
