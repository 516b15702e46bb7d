package verify_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

const known = "../../testdata/known/"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func load(t testing.TB, arg string, s design.Settings) *routing.Design {
	if strings.HasSuffix(arg, ".csv") {
		arg = known + "tables/" + strings.TrimPrefix(arg, "tables/")
	}
	d := must(design.Load(t.Context(), arg, s))
	d.Flow = d.Flow.Mildest()
	return d
}

// reread copies evidence by way of its file.
func reread(e *verify.Evidence) *verify.Evidence {
	return must(verify.Read(bytes.NewReader(must(json.Marshal(e)))))
}

func evidence(t testing.TB, d *routing.Design) *verify.Evidence {
	return reread(must(analyze.Check(t.Context(), d, analyze.Options{Budget: 200_000})).Evidence())
}

// holds reports whether e is accepted, and fails on any error but a rejection.
func holds(t testing.TB, d *routing.Design, e *verify.Evidence) bool {
	t.Helper()
	err := verify.Check(t.Context(), d, e)
	if r := (*verify.Rejection)(nil); err != nil && !errors.As(err, &r) {
		t.Fatal(err)
	}
	return err == nil
}

func TestKnownAnswersVerify(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(known+"answers.tsv")))), "\n")
	for _, line := range lines[1:] {
		row := strings.Split(line, "\t")
		for i, switching := range []string{"wormhole", "cut-through"} {
			s := design.Settings{Switching: switching}
			if row[1] != "-" {
				s.Routing, s.VCs = row[1], must(strconv.Atoi(row[2]))
			}
			d := load(t, row[0], s)
			if d.Network.Links() > 100 && !testkit.Thorough() {
				continue
			}
			e := reread(must(analyze.Check(t.Context(), d, analyze.Options{})).Evidence())
			if err := verify.Check(t.Context(), d, e); err != nil || string(e.Deadlock.Verdict) != row[7+i] {
				t.Errorf("%v under %s is %s: %v", row[:3], switching, e.Deadlock.Verdict, err)
			}
		}
	}
}

var flows = []routing.FlowControl{
	{}, {Wait: routing.WaitOne}, {Reuse: routing.ReuseTail}, {Wait: routing.WaitOne, Reuse: routing.ReuseTail},
	{Switching: routing.CutThrough}, {Switching: routing.StoreAndForward, Wait: routing.WaitOne,
		Reuse: routing.ReuseTail},
	{Switching: routing.Circuit}, {Switching: routing.Circuit, Wait: routing.WaitOne},
	{Switching: routing.PipelinedCircuit},
	{Switching: routing.CutThrough, Bubble: true}, {Switching: routing.CutThrough, Bubble: true, Wait: routing.WaitOne},
	{Wait: routing.WaitPort}, {Switching: routing.CutThrough, Bubble: true, Wait: routing.WaitPort},
}

// eachRandom gives seeded designs under each flow control, with their evidence.
func eachRandom(t *testing.T, seeds uint64, use func(name string, d *routing.Design, e *verify.Evidence)) {
	var rings []*routing.Network
	for _, spec := range []string{"uniring:3", "uniring:4", "ring:4", "ring:5", "torus:3x2"} {
		rings = append(rings, load(t, spec, design.Settings{}).Network)
	}
	for _, flow := range flows {
		for seed := range seeds {
			o := testkit.Options{Maybe: []testkit.Features{testkit.All, testkit.Deliverable}[seed%2]}
			if flow.Bubble {
				o.Network = rings[seed%uint64(len(rings))]
			}
			d := testkit.Random(seed, o).Design
			d.Flow = flow.Mildest()
			use(fmt.Sprintf("seed %d under %+v", seed, flow), d, evidence(t, d))
		}
	}
}

func TestRandomDesignsVerify(t *testing.T) {
	seen := map[string]bool{}
	eachRandom(t, testkit.Samples(50, 200), func(name string, d *routing.Design, e *verify.Evidence) {
		if err := verify.Check(t.Context(), d, e); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, step := range e.Deadlock.Removal {
			seen[string(step.Rule)] = true
		}
		seen["deadlock "+string(e.Deadlock.Verdict)], seen["livelock "+string(e.Livelock.Verdict)],
			seen["delivery "+string(e.Delivery.Verdict)] = true, true, true
	})
	for _, kind := range []string{"drains", "bubble", "search", "deadlock unsafe", "livelock unsafe",
		"delivery unsafe"} {
		if !seen[kind] {
			t.Errorf("no design had evidence of the kind %q", kind)
		}
	}
}

func TestBubblesVerify(t *testing.T) {
	bubble := true
	for name, want := range map[string]verify.Verdict{"dor": verify.Safe, "minimal": verify.Unsafe} {
		d := load(t, "torus:4x4", design.Settings{Routing: name, VCs: 1, Switching: "cut-through", Bubble: &bubble})
		e := evidence(t, d)
		if err := verify.Check(t.Context(), d, e); err != nil || e.Deadlock.Verdict != want {
			t.Errorf("%s is %s: %v", name, e.Deadlock.Verdict, err)
		}
		if d.Flow.Bubble, e.Deadlock.Flow.Bubble, e.Variants = false, false, nil; want == verify.Safe &&
			holds(t, d, e) {
			t.Errorf("the proof for %s holds without bubbles", name)
		}
	}
}

func TestOtherDesignIsRejected(t *testing.T) {
	e := evidence(t, load(t, "mesh:4x4", design.Settings{Routing: "xy"}))
	for want, s := range map[string]design.Settings{
		"channels": {Routing: "xy", VCs: 2}, "dependencies": {Routing: "west-first"}, "routes": {Routing: "yx"},
		"wait one": {Routing: "xy", Wait: "one"},
	} {
		var r *verify.Rejection
		if err := verify.Check(t.Context(), load(t, "mesh:4x4", s), e); !errors.As(err, &r) ||
			!strings.Contains(r.Reason, want) || r.OtherFlow != (s.Wait != "") {
			t.Errorf("with %+v: got %v, want a rejection that names %s", s, err, want)
		}
	}
}

func TestIncompleteModelIsNeverSafe(t *testing.T) {
	d := load(t, "mesh:3x3", design.Settings{Routing: "xy"})
	e, doubted := evidence(t, d), *d
	doubted.Doubts = []string{"a table was left out"}
	if holds(t, &doubted, e) || !holds(t, &doubted, evidence(t, &doubted)) {
		t.Errorf("with doubts %q, only the undecided evidence should hold", doubted.Doubts)
	}
}

func TestCancellationIsNoRejection(t *testing.T) {
	d := load(t, "ring:4", design.Settings{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := verify.Check(ctx, d, evidence(t, d)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestReadIsStrict(t *testing.T) {
	good := string(must(json.Marshal(evidence(t, load(t, "ring:4", design.Settings{})))))
	change := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for _, c := range [][2]string{
		{"", "not evidence"}, {"[]", "not evidence"}, {`{"schema":1}`, "not evidence"}, {good + "{}", "not evidence"},
		{change(`"cdg_evidence":1`, `"cdg_evidence":3`), "version 3"},
		{change(`"buffer"`, `"bufer"`), "unknown field"},
		{change(`"livelock":{"verdict":"safe"},`, ""), `"livelock" is missing`},
		{change(`,"broken":0`, ""), `no "broken"`},
		{change(`"unsafe"`, `"fine"`), `verdict "fine"`},
	} {
		if _, err := verify.Read(strings.NewReader(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("got %v, want %s", err, c[1])
		}
	}
}

// Whatever the file, a verdict that is confirmed must be the true one.
func FuzzCheck(f *testing.F) {
	var designs []*routing.Design
	var truths []*verify.Evidence
	for _, table := range []string{"wormhole-only", "needs-exact-search", "breaks-on-early-reuse",
		"waits-for-own-tail"} {
		d := load(f, table+".csv", design.Settings{})
		designs, truths = append(designs, d), append(truths, evidence(f, d))
		f.Add(must(json.Marshal(evidence(f, d))))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		e, err := verify.Read(bytes.NewReader(text))
		if err != nil {
			return
		}
		wrong := func(got, want verify.Verdict) bool { return got != want && got != verify.Undecided }
		for i, truth := range truths {
			if holds(t, designs[i], e) &&
				(wrong(e.Deadlock.Verdict, truth.Deadlock.Verdict) || wrong(e.Livelock.Verdict,
					truth.Livelock.Verdict) || wrong(e.Delivery.Verdict, truth.Delivery.Verdict)) {
				t.Errorf("a false verdict holds for %s", designs[i].Name)
			}
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for _, c := range [][2]string{{"mesh:16x16", "duato"}, {"mesh:32x32", "duato"}, {"torus:10x10x10", "dateline"}} {
		b.Run(c[0]+" "+c[1], func(b *testing.B) {
			d := load(b, c[0], design.Settings{Routing: c[1]})
			e := evidence(b, d)
			for b.Loop() {
				if !holds(b, d, e) {
					b.Fatal("rejected")
				}
			}
		})
	}
}
