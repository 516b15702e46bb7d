package testkit_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// These tests run on random designs that combine features. One that fails is shrunk, and printed as its files.
// For other designs, or more, give -rapid.seed=N or -rapid.checks=N.

// budget is small, so that a search that cannot end costs little.
const budget = 100_000

// unfit has the refusals that depend on where packets can go, which the generator does not foresee.
// Such a design is skipped. Any other error fails the test.
var unfit = []string{
	"no packet ever holds it",           // a dependency
	"no receiver other than its sender", // a group, after a failure
	"no traffic is left",                // after a failure
	"is never sent",                     // a class
}

// trial is a run of one property.
type trial struct {
	*testing.T
	dir  string
	seen map[string]int
}

// forAll tries a property on half so many designs, or on twice as many if the tests are to be thorough.
func forAll(t *testing.T, cases int, s scope, property func(*trial, *drafter)) *trial {
	t.Helper()
	if testkit.Thorough() {
		cases *= 2
	} else {
		cases /= 2
	}
	setDefault(t, "rapid.checks", plain(cases))
	setDefault(t, "rapid.seed", "1")
	setDefault(t, "rapid.nofailfile", "true")
	setDefault(t, "rapid.shrinktime", "5s")
	run := &trial{t, t.TempDir(), map[string]int{}}
	rapid.Check(t, func(t *rapid.T) {
		// Within a generator, single draws stay out of the log.
		g := rapid.Custom(s.draft).Draw(t, "design")
		g.dice = dice{t}
		property(run, g)
	})
	if skipped := run.seen["unfit"]; 4*skipped > run.seen["loaded"] {
		t.Errorf("%d designs were unfit, and only %d loaded", skipped, run.seen["loaded"])
	}
	return run
}

// setDefault gives a flag a value for one test, unless the command line has.
func setDefault(t *testing.T, name, value string) {
	f := flag.Lookup(name)
	if f.Value.String() != f.DefValue {
		return
	}
	set := func(value string) {
		if err := f.Value.Set(value); err != nil {
			t.Fatal(err)
		}
	}
	set(value)
	t.Cleanup(func() { set(f.DefValue) })
}

func (run *trial) load(d declared) (*routing.Design, error) {
	for name, text := range d.files() {
		if err := os.WriteFile(filepath.Join(run.dir, name), []byte(text), 0o600); err != nil {
			run.Fatal(err)
		}
	}
	return design.Load(run.Context(), filepath.Join(run.dir, designFile), design.Settings{})
}

func (run *trial) check(g *drafter, d declared) *analyze.Result {
	loaded, err := run.load(d)
	var r *analyze.Result
	if err == nil {
		r, err = analyze.Check(run.Context(), loaded, analyze.Options{Budget: budget})
	}
	if err == nil {
		run.seen["loaded"]++
		return r
	}
	if slices.ContainsFunc(unfit, func(cause string) bool { return strings.Contains(err.Error(), cause) }) {
		run.seen["unfit"]++
		g.Skip(err)
	}
	g.Fatal(err)
	return nil
}

// note counts the verdicts of a design, overall and for each of its features.
func (run *trial) note(d declared, r *analyze.Result) {
	for property, verdict := range verdictsOf(r) {
		run.seen[property+" "+verdict.String()]++
	}
	for _, f := range features {
		if d.has(f) {
			run.seen[string(f)+" "+r.Deadlock.Verdict.String()]++
		}
	}
}

// expect fails unless each of the events has occurred, since a property holds of no designs too.
func (run *trial) expect(events ...string) {
	run.Helper()
	for _, event := range events {
		if run.seen[event] == 0 && !run.Failed() {
			run.Errorf("no design had %q among %v", event, run.seen)
		}
	}
}

func (run *trial) expectEveryFeatureAndVerdict() {
	run.Helper()
	for _, subject := range append(each(features, plain), properties...) {
		run.expect(subject+" safe", subject+" unsafe")
	}
}

var properties = []string{"deadlock", "livelock", "delivery", "boxes"}

func verdictsOf(r *analyze.Result) map[string]analyze.Verdict {
	verdicts := map[string]analyze.Verdict{
		"deadlock": r.Deadlock.Verdict, "livelock": r.Livelock.Verdict, "delivery": r.Delivery.Verdict,
		"boxes": analyze.Safe,
	}
	if r.Partitions != nil {
		verdicts["boxes"] = r.Partitions.Boxes.Verdict
	}
	return verdicts
}

var update = flag.Bool("update", false, "rewrite the manual's table of what combines")

// The manual's table comes from loading a design with each pair of features.
func TestWhatCombines(t *testing.T) {
	const page, start, end = "../../docs/concepts/model.md", "<!-- combinations -->\n", "<!-- end -->\n"
	run := &trial{T: t, dir: t.TempDir()}
	table := "| Feature | Is refused with |\n|---|---|\n"
	for _, a := range features {
		var without []string
		for _, b := range features {
			if rivals(a, b) {
				continue
			}
			loads := run.loadsTogether(a, b)
			if loads != combine(a, b) {
				t.Errorf("%s with %s: loading gives %v, and the generator expects otherwise", a, b, loads)
			}
			if !loads {
				without = append(without, string(b))
			}
		}
		table += fmt.Sprintf("| %s | %s |\n", a, cmp.Or(strings.Join(without, ", "), "none"))
	}
	text, err := os.ReadFile(page)
	before, rest, _ := strings.Cut(string(text), start)
	old, after, _ := strings.Cut(rest, end)
	if err == nil && *update {
		old, err = table, os.WriteFile(page, []byte(before+start+table+end+after), 0o600)
	}
	if err != nil || old != table {
		t.Errorf("%s is out of date (%v); run this test with -update", page, err)
	}
}

func (run *trial) loadsTogether(a, b feature) bool {
	for seed := range 5 {
		d := rapid.Custom(scope{with: []feature{a, b}, only: true}.draft).Example(seed).declared
		if _, err := run.load(d); err == nil {
			return true
		}
	}
	return false
}

func TestCombinedDesigns(t *testing.T) {
	run := forAll(t, testkit.Pick(400, 600), scope{}, func(run *trial, g *drafter) {
		r := run.check(g, g.declared)
		run.note(g.declared, r)
		run.countUndecided(g, r)
		if !g.has(withOverlap) { // evidence is for one set of jobs
			run.confirm(g, r)
		}
		run.replay(g, r)
		if g.judgeable() {
			judge(g, r)
		}
	})
	run.expectEveryFeatureAndVerdict()
	run.expect("deadlock undecided", "replayed")
	for _, kind := range []string{"designs", "wormhole trees"} {
		t.Logf("of %d %s, %d are undecided for want of a proof and %d by an open fact",
			run.seen[kind], kind, run.seen[kind+" unproved"], run.seen[kind+" open"])
	}
	if unproved := run.seen["designs unproved"]; 200*unproved > run.seen["designs"] {
		t.Errorf("%d of %d designs are undecided for want of a proof", unproved, run.seen["designs"])
	}
}

// countUndecided counts the designs that end undecided, given a tenth of the default budget.
func (run *trial) countUndecided(g *drafter, r *analyze.Result) {
	if r.Verdict == analyze.Undecided {
		var err error
		r, err = analyze.Check(run.Context(), r.Design, analyze.Options{Budget: analyze.DefaultBudget / 10})
		if err != nil {
			g.Fatal(err)
		}
	}
	kinds := []string{"designs"}
	if g.has(withTree) && g.switching == "wormhole" {
		kinds = append(kinds, "wormhole trees")
	}
	for _, kind := range kinds {
		run.seen[kind]++
		switch open := r.Deadlock.Open; {
		case r.Verdict != analyze.Undecided:
		case open != nil && open.SafeWith != "" && open.Example.Deadlock.Verdict == analyze.Unsafe:
			run.seen[kind+" open"]++
		default:
			run.seen[kind+" unproved"]++
		}
	}
}

func (run *trial) confirm(g *drafter, r *analyze.Result) {
	o, err := verify.Confirm(run.Context(), r.Design, r.Evidence())
	if err != nil {
		g.Fatalf("the evidence is rejected: %v", err)
	}
	shown := fmt.Sprint(o.Deadlock, o.Livelock, o.Delivery, o.Verdict())
	claimed := strings.Join(each([]analyze.Verdict{r.Deadlock.Verdict, r.Livelock.Verdict, r.Delivery.Verdict,
		r.Verdict}, plain), "")
	if shown != claimed {
		g.Fatalf("the verdicts are %s, and their evidence shows %s", claimed, shown)
	}
}

// replay runs every witness of r in the simulator.
func (run *trial) replay(g *drafter, r *analyze.Result) {
	if r.Deadlock.Verdict == analyze.Unsafe && r.Deadlock.Witness == nil {
		g.Fatal("the deadlock has no witness")
	}
	if r.Deadlock.Open != nil {
		run.replay(g, r.Deadlock.Open.Example)
	}
	for _, found := range append(slices.Clip(r.Deadlock.Variants), r.Deadlock) {
		if found.Witness == nil || g.has(withOverlap) && found.Flow != r.Deadlock.Flow {
			continue // a variant may be of another set of jobs
		}
		d := *r.Design
		d.Flow = found.Flow
		result, err := livelock.Replay(run.Context(), &d, found.Witness, livelock.Config{Cycles: 50})
		if err != nil || result.Outcome != livelock.Deadlock {
			g.Fatalf("under %+v the witness does not replay: %v", found.Flow, err)
		}
		run.seen["replayed"]++
	}
}

// Under cut-through the oracle is exact, and a check is cheap.
func TestEachFeatureAgreesWithTheOracle(t *testing.T) {
	for _, f := range features {
		if f == withCircuit {
			continue
		}
		t.Run(string(f), func(t *testing.T) {
			s := scope{with: []feature{f}, switching: "cut-through"}
			run := forAll(t, testkit.Pick(30, 50), s, func(run *trial, g *drafter) {
				if !g.judgeable() {
					g.Skip("beyond the oracle")
				}
				r := run.check(g, g.declared)
				run.note(g.declared, r)
				judge(g, r)
			})
			run.expect("deadlock safe", "deadlock unsafe")
		})
	}
}

func judge(g *drafter, r *analyze.Result) {
	got, allowed := verdictsOf(r), g.allowed(g.truth())
	for _, property := range slices.Sorted(maps.Keys(allowed)) {
		if !slices.Contains(allowed[property], got[property]) {
			g.Fatalf("%s is %v, and the oracle allows %v", property, got[property], allowed[property])
		}
	}
}

// allowed gives the verdicts that agree with what the oracle found.
func (d declared) allowed(found truth) map[string][]analyze.Verdict {
	safe, unsafe := []analyze.Verdict{analyze.Safe}, []analyze.Verdict{analyze.Unsafe}
	notSafe := []analyze.Verdict{analyze.Unsafe, analyze.Undecided}
	exactly := func(faulty bool) []analyze.Verdict {
		switch {
		case !faulty:
			return safe
		case d.has(withTransition): // the fault may need a router to switch back
			return notSafe
		}
		return unsafe
	}
	allowed := map[string][]analyze.Verdict{
		"livelock": exactly(found.loops), "delivery": exactly(found.strands), "boxes": exactly(found.leavesBox),
	}
	if found.loops && !found.strands { // it is a delivery fault only if the loop has no way out
		delete(allowed, "delivery")
	}
	mildest, harshest := found.stuck[cmp.Or(d.wait, "any")], found.stuck[cmp.Or(d.wait, "one")]
	switch whole := d.switching == "cut-through" || d.switching == "store-and-forward"; {
	case whole && mildest:
		allowed["deadlock"] = notSafe // the oracle does not ask whether the state can be reached
	case whole && harshest:
		allowed["deadlock"] = []analyze.Verdict{analyze.Undecided}
	case whole:
		allowed["deadlock"] = safe
	case d.switching == "wormhole" && (harshest || d.reuse != "empty" && found.stuck["one"]):
		allowed["deadlock"] = notSafe // a worm may be one flit long
	case !found.stuck["one"] && !d.has(withTree, withTwoPath):
		allowed["deadlock"] = safe // there is no cycle
	}
	if d.has(withTransition) && d.has(withTree) && d.multicast.order == "" { // no proof covers a tree that meets both
		for _, property := range []string{"deadlock", "livelock", "delivery"} {
			if allowed[property] != nil {
				allowed[property] = append(slices.Clip(allowed[property]), analyze.Undecided)
			}
		}
	}
	return allowed
}
