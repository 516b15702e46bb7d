package testkit_test

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// layers are those of the manual's page on architecture, lowest first.
var layers = [][]string{
	{
		"internal/digraph", "internal/files", "internal/netlist", "internal/ordered", "internal/slice",
		"internal/text", "internal/work", "routing/addrset",
	},
	{"routing"},
	{"analyze/verify", "livelock"},
	{"internal/shortest", "internal/spec", "routing/algorithm", "routing/multistage", "routing/topology",
		"routing/traffic"},
	{"routing/format", "internal/format/*", "internal/format/*/known", "internal/script", "internal/testkit"},
	{"cdg", "cdg/internal/lower"},
	{"routing/compose", "internal/multicast", "internal/diff", "internal/partition", "internal/protocol"},
	{"routing/design"},
	{"analyze", "analyze/internal/*"},
	{"analyze/*", "analyze/repair/*", "analyze/repair/internal/*", "livelock/experiment", "internal/testkit/checked"},
	{"internal/report", "internal/draw", "internal/draw/*"},
	{"cmd/cdg", "internal/bench", "internal/bench/*"},
}

const modelLayer, checkerLayer = 1, 2

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, pkg)
			return matched
		})
	})
}

// forbidden says why one package may not import another, or is empty.
func forbidden(from, to string) string {
	isReader := func(pkg string) bool { return path.Dir(pkg) == "internal/format" && path.Base(pkg) != "designfile" }
	switch {
	case from == "routing/design" && to == "analyze": // it places a shared resource where a proof holds
		return ""
	case layerOf(to) > layerOf(from):
		return "that is a higher layer"
	case layerOf(from) == checkerLayer && layerOf(to) > modelLayer:
		return "the checkers share only the model with the engine, and nothing with each other"
	case isReader(from) && isReader(to):
		return "a reader stands alone"
	}
	return ""
}

func TestImportsPointDown(t *testing.T) {
	listing := goTool(t, "../..", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	edges := 0
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], module+"/")
		if layerOf(from) < 0 {
			t.Errorf("%s is in no layer", from)
			continue
		}
		for _, imported := range paths[1:] {
			to, ours := strings.CutPrefix(imported, module+"/")
			if !ours {
				continue
			}
			edges++
			if why := forbidden(from, to); why != "" {
				t.Errorf("%s imports %s, but %s", from, to, why)
			}
		}
	}
	if edges == 0 {
		t.Errorf("no import was found in\n%s", listing)
	}
}
