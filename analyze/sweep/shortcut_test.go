package sweep

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing/design"
)

// randomDesign writes a design file of routers in layers, with parallel, one-way and sideways links here and there.
func randomDesign(rng *rand.Rand) string {
	pick := func(values ...string) string { return values[rng.IntN(len(values))] }
	var file strings.Builder
	file.WriteString("topology:\n  links:\n")
	link := func(a, b int, both bool) {
		const entry = "    - {from: r%d, to: r%d, port: p%d}\n"
		fmt.Fprintf(&file, entry, a, b, file.Len())
		if both {
			fmt.Fprintf(&file, entry, b, a, file.Len())
		}
	}
	leaves, spines, tops := 2+rng.IntN(3), 2+rng.IntN(2), rng.IntN(3)
	layers := []int{0, leaves, leaves + spines, leaves + spines + tops}
	for layer := range 2 {
		for a := layers[layer]; a < layers[layer+1]; a++ {
			for b := layers[layer+1]; b < layers[layer+2]; b++ {
				if a == layers[layer] || b == layers[layer+1] || rng.IntN(4) > 0 {
					link(a, b, true)
					if rng.IntN(6) == 0 {
						link(a, b, rng.IntN(2) == 0)
					}
				}
			}
		}
	}
	for range rng.IntN(3) {
		a := rng.IntN(layers[3])
		link(a, (a+1+rng.IntN(layers[3]-1))%layers[3], true)
	}
	file.WriteString("endpoints:\n")
	for v := range layers[3] {
		if v < leaves || rng.IntN(10) == 0 {
			fmt.Fprintf(&file, "  - {name: h%d, at: r%d}\n", v, v)
		}
	}
	routings := []string{"up-down", "up-down", "up-down:root=r1", "minimal", "shortest", "lightest"}
	fmt.Fprintf(&file, "routing: %q\n", pick(routings...))
	file.WriteString(pick("", "", fmt.Sprintf("reroute: %q\n", pick(routings...))))
	file.WriteString(pick("", "", "", fmt.Sprintf("fail: [r%d]\n", rng.IntN(layers[3]))))
	file.WriteString(pick("", "", "", "vcs: 2\n", "switching: cut-through\n", "priority: round-robin\n"))
	return file.String()
}

// plain hides from Run that its cases are failures, so each is checked from scratch.
type plain struct{ Family }

func TestTheShortcutChangesNoResult(t *testing.T) {
	var taken, refused uint64
	rounds := testkit.Samples(100, 3000)
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "design.yaml")
	for seed := range rounds {
		rng := rand.New(rand.NewPCG(seed, 1))
		file := randomDesign(rng)
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		failing := Failing{Each: 1 + rng.IntN(2), Routers: rng.IntN(3) == 0, Sample: 12, Seed: seed}
		f, err := NewFailures(ctx, path, design.Settings{}, failing)
		if err != nil {
			if strings.Contains(err.Error(), "no traffic is left") || strings.Contains(err.Error(), "cannot fail") {
				continue
			}
			t.Fatalf("%v in\n%s", err, file)
		}
		got, err := Run(ctx, f, Options{})
		if err != nil {
			t.Fatalf("%v in\n%s", err, file)
		}
		want, _ := Run(ctx, plain{f}, Options{})
		got.Verdict, got.Healthy = want.Verdict, nil // these speak of the healthy design too
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v gives\n%+v, and from scratch\n%+v, in\n%s", failing, got, want, file)
		}
		_, short, _ := f.judgeHealthy(ctx, Options{})
		for i := 0; short != nil && i < f.Len(); i++ {
			if short.kind(ctx, i) == nil {
				refused++
				continue
			}
			taken++
			requireNarrowed(t, short, i, file)
		}
	}
	if min(taken, refused) < rounds {
		t.Errorf("%d cases took the shortcut, and %d were refused it", taken, refused)
	}
}

// requireNarrowed holds a case to the argument itself: it is safe, and has no dependency that is new.
func requireNarrowed(t *testing.T, s *shortcut, i int, file string) {
	t.Helper()
	c, checked := try(t.Context(), s.failures, i, Options{})
	if c.harmful() {
		t.Fatalf("the shortcut passes %+v in\n%s", c, file)
	}
	old, err := s.states.Dependencies(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, from := range checked.Graph.Order() {
		for _, to := range checked.Graph.Next(from) {
			if !slices.Contains(old.Out(from), to) {
				t.Fatalf("%s, channel %d depends on %d, as it did not before, in\n%s", c.Name, from, to, file)
			}
		}
	}
}
