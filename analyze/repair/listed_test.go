package repair_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing/design"
)

// leavesOnATriangle lists the routes of all pairs of leaves, which hang in turn from three hubs on a one-way ring.
func leavesOnATriangle(leaves int) []byte {
	var list strings.Builder
	for from := range leaves {
		for to := range leaves {
			if from == to {
				continue
			}
			fmt.Fprintf(&list, "leaf%d", from)
			for hub := from; hub%3 != to%3; hub++ {
				fmt.Fprintf(&list, " hub%d", hub%3)
			}
			fmt.Fprintf(&list, " hub%d leaf%d\n", to%3, to)
		}
	}
	return []byte(list.String())
}

func TestOnlyALongPathListIsWrittenAnew(t *testing.T) {
	t.Parallel()
	for leaves, want := range map[int]string{6: "[fixed.yaml]", 182: "[fixed-routes.paths fixed.yaml]"} {
		list, dir := filepath.Join(t.TempDir(), "all.paths"), t.TempDir()
		if err := os.WriteFile(list, leavesOnATriangle(leaves), 0o600); err != nil {
			t.Fatal(err)
		}
		d, err := design.Load(t.Context(), list, design.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		r, err := repair.Find(t.Context(), d, repair.Options{By: []repair.Kind{repair.VCs}})
		if err != nil || len(r.Fixes) == 0 {
			t.Fatalf("%d leaves: got %+v, %v", leaves, r, err)
		}
		path := filepath.Join(dir, "fixed.yaml")
		outputs, err := r.Fixes[0].Files(t.Context(), path, *design.Remembered(d))
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, o := range outputs {
			var content strings.Builder
			if err := o.Write(&content); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(o.Path, []byte(content.String()), 0o600); err != nil {
				t.Fatal(err)
			}
			names = append(names, filepath.Base(o.Path))
		}
		testkit.Equal(t, "the files", names, want)
		fixed, err := design.Load(t.Context(), path, design.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		proved(t, fixed, int64(leaves*(leaves-1)))
	}
}
