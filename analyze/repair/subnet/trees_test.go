package subnet

import (
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// dumped reads what OpenSM wrote, and confirms that it built a tree for each group.
func dumped(t *testing.T, s *testkit.Subnet, groups int) *model {
	t.Helper()
	dumps := designfile.Ref{Text: designfile.Text{Value: s.Dir}, IsPath: true}
	file := &designfile.File{Routing: dumps}
	file.Topology.Ref = dumps
	d, facts, err := design.Subnet(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	if len(facts.Trees) != groups {
		t.Fatalf("OpenSM built %d trees for %d groups", len(facts.Trees), groups)
	}
	return newModel(d.Network, facts)
}

func TestTreesAreThoseOfOpenSM(t *testing.T) {
	for seed := range testkit.Samples(1, 40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 2))
			top := testkit.RandomSubnet(r, 4+r.IntN(30))
			ofHosts := append(testkit.Groups(r, 12, top.Hosts), top.Hosts)
			groups := slices.Concat(ofHosts, testkit.Groups(r, 4, slices.Concat(top.Hosts, top.Switches)))

			// The members come from the trees of another engine, which has a builder of its own.
			old := testkit.Sweep(t, top.Text, groups, "-R", "sssp,no_fallback")
			b := dumped(t, old, len(groups)).newBuilder()
			fromFile := []string{"-R", infiniband.FileEngine, "-U", filepath.Join(old.Dir, LFTs)}
			built := dumped(t, testkit.Sweep(t, top.Text, groups, fromFile...), len(groups)).facts.Trees
			for i, predicted := range b.rebuilt() {
				if !hasTree(built[i:i+1], predicted.Rows) {
					t.Errorf("OpenSM built\n%v, and the prediction was\n%v", built[i], predicted)
				}
			}

			all, _ := b.broadcast()
			weights := filepath.Join(t.TempDir(), HopWeights)
			write := func(w io.Writer) error { return b.facts.WriteHopWeights(w, all) }
			if err := new(files.Plan).Write(files.Output{Path: weights, Write: write}); err != nil {
				t.Fatal(err)
			}
			pinned := dumped(t, testkit.Sweep(t, top.Text, groups, append(fromFile, "-w", weights)...), len(groups))
			var inTree []routing.Link
			for _, row := range all {
				inTree = append(inTree, b.links(row)...)
			}
			for i, tree := range pinned.facts.Trees {
				if got := len(b.members(tree)); got != len(groups[i]) {
					t.Errorf("under the hop weights, group %d reaches %d of %d members", i, got, len(groups[i]))
				}
				for _, row := range tree.Rows {
					for _, l := range b.links(row) {
						if !slices.Contains(inTree, l) {
							t.Errorf("under the hop weights, group %d takes %s", i, b.net.LinkName(l))
						}
					}
				}
			}
		})
	}
}
