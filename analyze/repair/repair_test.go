package repair_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

func find(t *testing.T, d *routing.Design) *repair.Result {
	t.Helper()
	r, err := repair.Find(t.Context(), d, repair.Options{})
	if err != nil {
		t.Fatalf("%s: %v", d.Name, err)
	}
	onlyDeadlock := r.Before.Deadlock.Verdict == analyze.Unsafe &&
		analyze.Worst(r.Before.Livelock.Verdict, r.Before.Delivery.Verdict) == analyze.Safe
	if onlyDeadlock && len(r.Fixes) == 0 || r.Before.Delivery.Verdict != analyze.Safe && len(r.Fixes) > 0 {
		t.Errorf("%s, %+v: %d fixes, with the refusals %v", d.Name, d.Flow, len(r.Fixes), r.Refusals)
	}
	for _, f := range r.Fixes {
		if c := f.Cost.Routes; c != nil && len(f.Prohibited) == 0 && (c.Lost != 0 || c.Lengthened != 0) {
			t.Errorf("%s: the fix by %s changes routes: %+v", d.Name, f.By, c)
		}
	}
	return r
}

// proved fails unless d is safe by the engine and by the checker.
func proved(t *testing.T, d *routing.Design, pairs int64) {
	t.Helper()
	r, err := analyze.Check(t.Context(), d, analyze.Options{})
	if err != nil || r.Verdict != analyze.Safe || r.Delivery.Pairs != pairs {
		t.Fatalf("%s: got %+v, %v", d.Name, r, err)
	}
	if err := verify.Check(t.Context(), d, r.Evidence()); err != nil {
		t.Errorf("%s: %v", d.Name, err)
	}
}

// Every fix of every known design is written out, read back from another folder, and verified.
func TestKnownDesigns(t *testing.T) {
	t.Parallel()
	answers, err := os.ReadFile("../../testdata/known/answers.tsv")
	if err != nil {
		t.Fatal(err)
	}
	cases := map[[3]string]bool{}
	for _, line := range strings.Split(strings.TrimSpace(string(answers)), "\n")[1:] {
		if row := strings.Split(line, "\t"); row[7] == "unsafe" && row[1] == "-" {
			cases[[3]string{"../../testdata/known/" + row[0]}] = true
		} else if row[7] == "unsafe" {
			cases[[3]string(row[:3])] = true
		}
	}
	files, _ := filepath.Glob("../../testdata/cases/*.[cp]*")
	for _, file := range files {
		cases[[3]string{file}] = true
	}
	fixes := 0
	for c := range cases {
		file, err := design.Describe(c[0],
			design.Settings{Routing: c[1], VCs: slices.Index([]string{"", "1", "2"}, c[2])})
		if err != nil {
			t.Fatal(err)
		}
		d, err := design.Build(t.Context(), file, nil)
		if err != nil {
			t.Fatal(err)
		}
		if d.Network.Links() > 32 && !testkit.Thorough() {
			delete(cases, c)
			continue
		}
		d.Name = strings.Join(c[:], " ")
		r := find(t, d)
		for _, f := range r.Fixes {
			dir, text := t.TempDir(), &strings.Builder{}
			amended := *file
			f.Amend(&amended)
			if err := amended.Write(text, dir); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, "fixed.yaml"), []byte(text.String()), 0o600); err != nil {
				t.Fatal(err)
			}
			fixed, err := design.Load(t.Context(), filepath.Join(dir, "fixed.yaml"), design.Settings{})
			if err != nil {
				t.Fatalf("%s: %v in\n%s", d.Name, err, text)
			}
			proved(t, fixed, r.Before.Delivery.Pairs)
			fixes++
		}
	}
	if fixes < max(20, len(cases)) {
		t.Errorf("only %d fixes for %d designs", fixes, len(cases))
	}
}

func TestRandomDesigns(t *testing.T) {
	t.Parallel()
	flows := []routing.FlowControl{
		{}, {Switching: routing.CutThrough}, {Wait: routing.WaitOne}, {Reuse: routing.ReuseTail},
		{Switching: routing.Circuit},
	}
	repaired := 0
	for seed := range testkit.Samples(55, 150) {
		d := testkit.Random(seed, testkit.Options{Routers: 7, Chords: 4, Maybe: testkit.Deliverable}).Design
		d.Flow = flows[seed%uint64(len(flows))]
		r := find(t, d)
		for _, f := range r.Fixes {
			proved(t, f.After.Design, r.Before.Delivery.Pairs)
			repaired++
		}
	}
	if repaired < 50 {
		t.Errorf("only %d fixes were tried", repaired)
	}
}

func within(t *testing.T, spec string, vcs int, by repair.Kind) *repair.Result {
	t.Helper()
	d, err := design.Load(t.Context(), spec, design.Settings{VCs: vcs})
	if err != nil {
		t.Fatal(err)
	}
	r, err := repair.Find(t.Context(), d, repair.Options{By: []repair.Kind{by}, MaxVCs: 2})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Datelines and dimension order fit any torus into two VCs, with no detour.
func TestTorusWithinTwoVCs(t *testing.T) {
	t.Parallel()
	for _, spec := range []string{"torus:5x5", "torus:5x5x3"}[:testkit.Samples(1, 2)] {
		r := within(t, spec, 0, repair.VCs)
		if len(r.Fixes) == 0 || r.Fixes[0].Cost.Routes.Lengthened != 0 {
			t.Fatalf("%s: got %d fixes, and none without detours", spec, len(r.Fixes))
		}
		proved(t, r.Fixes[0].After.Design, r.Before.Delivery.Pairs)
	}
}

func TestEscapeOverBudgetSaysWhatFits(t *testing.T) {
	t.Parallel()
	r := within(t, "mesh:3x3", 2, repair.Escape)
	if len(r.Refusals) != 1 || !strings.HasSuffix(r.Refusals[0].Reason, "try --vcs 1") {
		t.Errorf("got the refusals %v", r.Refusals)
	}
	if r := within(t, "mesh:3x3", 1, repair.Escape); len(r.Fixes) != 1 {
		t.Errorf("the advice gives %d fixes", len(r.Fixes))
	}
}

func TestLongOneWayRingSaysWhy(t *testing.T) {
	t.Parallel()
	r := within(t, "uniring:200", 0, repair.Turns)
	if len(r.Refusals) != 1 || !strings.Contains(r.Refusals[0].Reason, "some pair's only way") {
		t.Errorf("got the refusals %v", r.Refusals)
	}
}
