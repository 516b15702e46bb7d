package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/internal/testkit"
)

// collect runs the manual's recipe, with its part on lanes or without, and gives the folder of dumps.
func collect(t *testing.T, s *testkit.Subnet, options []string, lanes bool) string {
	t.Helper()
	blocks := readManualPage(t, "../../docs/guides/operators.md").blocks
	script := "OPTIONS='" + strings.Join(options, " ") + "'\n" + blocks[0].text
	if lanes {
		script += blocks[1].text
	}
	s.Shell(t, script)
	return filepath.Join(s.Dir, "dumps")
}

func expectExit(t *testing.T, want exitCode, args ...string) string {
	t.Helper()
	out, code := runShown(t, append([]string{"cdg"}, args...))
	if code != want {
		t.Fatalf("cdg %s exits %d, want %d:\n%s", strings.Join(args, " "), code, want, out)
	}
	return out
}

// repaired fixes dumps, and gives the options that the report says to start OpenSM with.
func repaired(t *testing.T, dumps string) []string {
	t.Helper()
	var found struct{ Load []report.Step }
	out := expectExit(t, exitOK, "fix", dumps, "-o", filepath.Join(t.TempDir(), "fixed"), "--format", "json")
	must(t, json.Unmarshal([]byte(out), &found))
	for _, step := range found.Load {
		if words, _ := shellWords(step.Command); len(words) > 0 && words[0] == "opensm" {
			return words[1:]
		}
	}
	t.Fatalf("no step starts OpenSM:\n%s", out)
	return nil
}

// expectSafe loads a fix, and has both cdg and ibdmchk check what comes of it.
func expectSafe(t *testing.T, topology string, groups [][]uint64, options []string) {
	t.Helper()
	s := testkit.Sweep(t, topology, groups, options...)
	dumps := collect(t, s, options, false)
	found := expectExit(t, exitOK, "check", dumps)
	if !strings.Contains(found, fmt.Sprint(len(groups), " multicast group")) {
		t.Errorf("not every group was checked:\n%s", found)
	}
	expectExit(t, exitOK, "check", dumps, "-a")
	peer := exec.CommandContext(t.Context(), testkit.NeedOpenSM(t, "ibdmchk"),
		"-s", "opensm-subnet.lst", "-f", "opensm.fdbs", "-m", "opensm.mcfdbs", "-M", "-a")
	peer.Dir = s.Dir
	out, _ := peer.CombinedOutput() // it crashes after its verdict
	if !strings.Contains(string(out), "no credit loops found") {
		t.Errorf("ibdmchk says:\n%s", out)
	}
}

func TestARepairHoldsOnceOpenSMLoadsIt(t *testing.T) {
	for seed := range testkit.Samples(1, 12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			top := testkit.RandomSubnet(r, 20+r.IntN(10))
			dumps := collect(t, testkit.Sweep(t, top.Text, nil), nil, false)
			expectExit(t, exitUnsafe, "check", dumps, "-a")
			options := repaired(t, dumps)
			// The tables alone hold with IPoIB's group, which the dumps did not have.
			expectSafe(t, top.Text, [][]uint64{top.Hosts}, options[:slices.Index(options, "-w")])
			// With the hop weights, any group may come.
			expectSafe(t, top.Text, testkit.Groups(r, 10, top.Hosts), options)
		})
	}
}

func TestTheRecipeCollectsTheLinks(t *testing.T) {
	topology, err := os.ReadFile("../../testdata/fabrics/ring7-dualport-lash/ibnetdiscover.txt")
	must(t, err)
	options := []string{"-R", "updn"}
	s := testkit.Sweep(t, string(topology), nil, options...)
	dumps := collect(t, s, options, false)
	verdicts := func() string {
		out, _ := runShown(t, []string{"cdg", "check", dumps})
		return strings.Join(regexp.MustCompile(`\d+ dependencies|(?m)^  \w+ +(safe|UNSAFE).*`).FindAllString(out, -1), "\n")
	}
	want := verdicts()
	must(t, os.Remove(filepath.Join(dumps, "ibnetdiscover.txt")))
	recipe := readManualPage(t, "../../docs/guides/operators.md").blocks[2].text
	for _, script := range []string{recipe, strings.Replace(recipe, " -l", "", 1)} {
		s.Shell(t, script)
		if got := verdicts(); got != want || want == "" {
			t.Errorf("%s gives\n%s\nand ibnetdiscover\n%s", script, got, want)
		}
	}
}

func TestTheRecipeCollectsTheLanes(t *testing.T) {
	topology, err := os.ReadFile("../../testdata/fabrics/ring5-minhop/ibnetdiscover.txt")
	must(t, err)
	options := []string{"-R", "lash", "-Q"}
	dumps := collect(t, testkit.StartOpenSM(t, string(topology), nil, options...), options, true)
	if out := expectExit(t, exitOK, "check", dumps, "-a"); !strings.Contains(out, "2 VCs") {
		t.Errorf("LASH needs two lanes on a ring:\n%s", out)
	}
	must(t, os.Remove(filepath.Join(dumps, "fabric.psl")))
	if out, code := runShown(t, []string{"cdg", "check", dumps}); code == exitOK {
		t.Errorf("the verdict does not rest on the path SLs:\n%s", out)
	}
}
