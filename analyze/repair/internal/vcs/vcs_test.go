package vcs_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/analyze/repair/internal/vcs"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/compose"
	"github.com/cdg/cdg/routing/design"
)

const testdata = "../../../../testdata/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func problem(t *testing.T, arg string, s design.Settings) fix.Problem {
	t.Helper()
	f, err := design.Describe(arg, s)
	must(t, err)
	d, err := design.Build(t.Context(), f, nil)
	must(t, err)
	before, err := analyze.Check(t.Context(), d, analyze.Options{})
	must(t, err)
	return fix.Problem{Before: before}
}

func most(d *routing.Design) int {
	_, n := d.Network.VCRange()
	return n
}

// routes lists the sequences of links that each pair may take, by the naive analysis.
func routes(t *testing.T, d *routing.Design) (map[string]bool, *testkit.Answer) {
	t.Helper()
	answer, err := testkit.Analyze(d)
	must(t, err)
	all := map[string]bool{}
	var walk func(way string, states map[*testkit.State]bool)
	walk = func(way string, states map[*testkit.State]bool) {
		next := map[routing.Link]map[*testkit.State]bool{}
		for s := range states {
			if s.Delivered {
				all[way] = true
			}
			for _, n := range s.Next {
				l, _ := d.Network.LinkOf(n.In)
				if next[l] == nil {
					next[l] = map[*testkit.State]bool{}
				}
				next[l][n] = true
			}
		}
		for l, states := range next {
			walk(fmt.Sprint(way, " ", l), states)
		}
	}
	for _, s := range answer.States {
		if s.In == routing.NoChannel {
			walk(fmt.Sprint(s.Source, " to ", s.Dest, ":"), map[*testkit.State]bool{s: true})
		}
	}
	return all, answer
}

// confirm writes a proposal as YAML, reads it back, and holds the result against the naive analysis.
func confirm(t *testing.T, before *routing.Design, p fix.Proposal) {
	t.Helper()
	var text bytes.Buffer
	must(t, (&designfile.File{Changes: p.Changes}).Write(&text, "."))
	f, err := designfile.Parse("fixed.yaml", text.Bytes())
	must(t, err)
	d, err := design.Apply(t.Context(), before, f.Changes...)
	must(t, err)
	if d.Network.Channels() != p.After.Design.Network.Channels() {
		t.Errorf("%s reads back with other channels:\n%s", p.Method, &text)
	}
	if d.Network.Nodes() > 100 {
		return
	}
	was, _ := routes(t, before)
	is, answer := routes(t, d)
	if len(was) == 0 || !maps.Equal(was, is) {
		t.Errorf("%s turns %d routes into %d", p.Method, len(was), len(is))
	}
	if left := answer.WormholeLeft(); len(left) > 0 {
		t.Errorf("%s leaves the channels %v open to deadlock", p.Method, left)
	}
	for _, s := range answer.States {
		if p.Method == "lanes" && most(before) == 1 && s.In != routing.NoChannel {
			lane, _ := compose.LaneOf(s.State)
			if _, vc := d.Network.LinkOf(s.In); vc != lane {
				t.Fatalf("a packet of lane %d is on VC %d", lane, vc)
			}
		}
	}
}

func TestKnownDesigns(t *testing.T) {
	fabric := t.TempDir()
	for _, name := range []string{"opensm-subnet.lst", "opensm.fdbs"} {
		data, err := os.ReadFile(testdata + "fabrics/random16-lash/" + name)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(fabric, name), data, 0o600))
	}
	for _, c := range []struct {
		design, routing string
		vcs             int
		split, lanes    int // the most VCs that each may take
		says            string
	}{
		{"uniring:4", "dor", 0, 2, 2, "dateline: VC 1 from the link 3->0 on"},
		{"uniring:4", "shortest", 0, 2, 2, "dateline"},
		{"torus:8x8", "dor", 0, 2, 2, "dateline"},
		{testkit.Pick("torus:5x5", "torus:8x8"), "dor", 2, 2, 2, "dateline"},
		{"ring:5", "minimal", 4, 4, 4, "dateline"},
		{testkit.Pick("torus:4x4x4", "torus:6x6x6"), "dor", 0, 2, 3, "dateline"},
		{"mesh:4x4", "minimal", 0, 2, 2, "first hop west"},
		{"mesh:3x3x3", "minimal", 0, 3, 4, ""},
		{"torus:5x5", "minimal", 0, 3, 4, ""},
		{"hypercube:4", "minimal", 0, 3, 8, ""},
		{"mesh:4x4", "o1turn", 1, 2, 2, ""},
		{testkit.Pick("random:50,degree=4", "random:150,degree=4"), "shortest", 0, 3, 6, ""},
		{testdata + "cases/dateline-reset-6.csv", "", 0, 2, 2, ""},
		{testdata + "cases/joined-meshes.paths", "", 0, 2, 2, ""},
		{fabric, "", 0, 2, 2, ""},
	} {
		t.Run(filepath.Base(c.design)+" "+c.routing, func(t *testing.T) {
			settings := design.Settings{Routing: c.routing, VCs: c.vcs}
			if c.design == fabric {
				settings.SwitchPaths = new(false)
			}
			p := problem(t, c.design, settings)
			got, err := vcs.Propose(t.Context(), p)
			must(t, err)
			if len(got) != 2 || got[1].Method != "lanes" || !strings.Contains(got[0].Summary, c.says) {
				t.Fatalf("got %d proposals, the first %q", len(got), got[0].Summary)
			}
			for i, want := range []int{c.split, c.lanes} {
				has := most(got[i].After.Design)
				t.Log(has, got[i].Summary)
				if has > want || got[i].Minimum != (has == 2) {
					t.Errorf("%s takes %d VCs (minimum: %v), want at most %d", got[i].Method, has, got[i].Minimum, want)
				}
				confirm(t, p.Before.Design, got[i])
			}
		})
	}
}

func TestOnlyLinksInNeedGetVCs(t *testing.T) {
	got, err := vcs.Propose(t.Context(), problem(t, "uniring:4", design.Settings{Routing: "dor"}))
	must(t, err)
	net := got[0].After.Design.Network
	if net.Channels() != 7 || net.VCs(net.Between(2, 3)) != 1 {
		t.Errorf("got %d channels, want 7: no packet goes on to 2->3 after the dateline", net.Channels())
	}
}

func TestBudget(t *testing.T) {
	p := problem(t, "hypercube:5", design.Settings{Routing: "minimal"})
	p.MaxVCs = 2
	got, err := vcs.Propose(t.Context(), p)
	must(t, err)
	if q := got[0]; most(q.After.Design) != 2 || len(q.Prohibited) == 0 || q.After.Verdict != analyze.Safe {
		t.Errorf("got %q with %d prohibitions", q.Summary, len(q.Prohibited))
	}
	after, err := p.Try(t.Context(), got[0].Changes...)
	must(t, err)
	if after.Verdict != analyze.Safe {
		t.Errorf("the changes together give %v", after.Verdict)
	}
	p.MaxVCs = 1
	_, err = vcs.Propose(t.Context(), p)
	if !errors.As(err, new(fix.Refusal)) || !strings.Contains(err.Error(), "--by turns") {
		t.Errorf("a budget of 1 gives %v", err)
	}
}

func TestManyLanesOnlyWhereTheyAreWanted(t *testing.T) {
	plain := problem(t, "hypercube:5", design.Settings{Routing: "minimal"})
	budgeted, fixed := plain, plain
	budgeted.MaxVCs, fixed.FixedVCs = 16, true
	for i, p := range []fix.Problem{plain, budgeted, fixed} {
		got, err := vcs.Propose(t.Context(), p)
		must(t, err)
		last := got[len(got)-1]
		if many := most(last.After.Design) > 8; many != (i > 0) {
			t.Errorf("case %d: got %q", i, last.Summary)
		}
	}
}

func TestRandomDesigns(t *testing.T) {
	fixed := 0
	for seed := range testkit.Samples(100, 200) {
		d := testkit.Random(seed, testkit.Options{Routers: 8, Maybe: testkit.Deliverable}).Design
		d.Flow.Switching = []routing.Switching{routing.Wormhole, routing.CutThrough, routing.Circuit}[seed%3]
		before, err := analyze.Check(t.Context(), d, analyze.Options{})
		must(t, err)
		if before.Verdict == analyze.Safe {
			continue
		}
		got, err := vcs.Propose(t.Context(), fix.Problem{Before: before})
		if before.Livelock.Verdict != analyze.Safe {
			if !errors.As(err, new(fix.Refusal)) {
				t.Errorf("seed %d: a livelock gives %v", seed, err)
			}
			continue
		}
		if err != nil || got[0].Method == "lanes" ||
			len(got) == 1 && !strings.Contains(got[0].Summary, "cycle on their own") {
			t.Fatalf("seed %d: got %v, %v", seed, got, err)
		}
		for _, p := range got {
			confirm(t, d, p)
		}
		fixed++
	}
	if fixed < 20 {
		t.Errorf("only %d designs needed a fix", fixed)
	}
}

func TestBadEntries(t *testing.T) {
	for _, c := range [][3]string{
		{"split: 2", "4", "needs layers"},
		{"split:\n      layers: 2\n      steps:\n        - link: [3->0]", "7", `unknown key "link"`},
		{"split:\n      layers: 2\n      steps:\n        - links: [0->2]", "7", "no link to"},
		{"split:\n      layers: 2\n      steps:\n        - turns: [0 1 3]", "7", "no link to"},
		{"split:\n      layers: 999\n      steps: [{peaks: true}]", "5", "at most 256"},
		{"lanes: {}", "4", "either by or paths"},
		{"lanes:\n      by: [wrap y]", "5", "has no"},
		{"lanes:\n      paths:\n        - {to: 1, lane: 1}", "6", "write paths as"},
		{"lanes:\n      paths:\n        - {to: 9, lane: 1, from: [0]}", "6", `no address "9"`},
		{"lanes:\n      paths:\n        - {to: 1, digits: 011}", "6", "each of the 4 endpoints"},
		{"lanes:\n      paths:\n        - {to: 1, digits: 0?10}", "6", "each of the 4 endpoints"},
		{"lanes:\n      paths:\n        - {to: 1, digits: 0011}\n        - {to: 1, lane: 2, from: 3}", "7",
			"lane 1 already"},
	} {
		f, err := designfile.Parse("d.yaml", []byte("topology: uniring:4\nrouting: dor\nchanges:\n  - "+c[0]+"\n"))
		if err == nil {
			_, err = design.Build(t.Context(), f, nil)
		}
		if got := fmt.Sprint(err); !strings.Contains(got, "d.yaml:"+c[1]+":") || !strings.Contains(got, c[2]) {
			t.Errorf("%q gives %v, want %q on line %s", c[0], err, c[2], c[1])
		}
	}
}

func TestOriginSurvives(t *testing.T) {
	p := problem(t, testdata+"cases/dateline-reset-6.csv", design.Settings{})
	got, err := vcs.Propose(t.Context(), p)
	must(t, err)
	for _, q := range got {
		_, answer := routes(t, q.After.Design)
		if slices.ContainsFunc(answer.States, func(s *testkit.State) bool {
			return len(s.Next) > 0 && len(q.After.Design.Routing.Origin(s.Position)) == 0
		}) {
			t.Errorf("after %s a hop has no line in the table", q.Method)
		}
	}
}
