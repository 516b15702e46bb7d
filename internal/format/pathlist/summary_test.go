package pathlist_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
)

// wanderings is routes among so few routers that they cross, repeat and end alike.
func wanderings(dice *rand.Rand) string {
	var text strings.Builder
	routers := 3 + dice.IntN(4)
	for range 1 + dice.IntN(14) {
		at := dice.IntN(routers)
		fmt.Fprintf(&text, "r%d", at)
		for range 1 + dice.IntN(4) {
			at = (at + 1 + dice.IntN(2)) % routers
			fmt.Fprintf(&text, " r%d/%d", at, dice.IntN(4)/3)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// The evidence checker follows the routes as they are listed, and so knows nothing of the summary.
func TestSummaryHasTheListedRoutes(t *testing.T) {
	verdicts := map[analyze.Verdict]int{}
	for seed := range testkit.Samples(200, 5000) {
		text := wanderings(rand.New(rand.NewPCG(seed, 0)))
		d := read(t, text, nil)
		if seed%4 == 0 && d.Network.Endpoints() > 1 {
			d.Traffic = routing.Traffic{} // with pairs that have no route
		}
		r, err := analyze.Check(t.Context(), d, analyze.Options{})
		if err == nil {
			err = verify.Check(t.Context(), d, r.Evidence())
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		verdicts[r.Deadlock.Verdict]++
	}
	if verdicts[analyze.Safe] < 20 || verdicts[analyze.Unsafe] < 20 {
		t.Errorf("the lists are one-sided: %v", verdicts)
	}
}

func TestRoutesThatFormATableTakeOneState(t *testing.T) {
	g, err := cdg.Build(t.Context(), read(t, "a b c d\nb c d\nc d\na b c\nd a b\nc d a b", nil))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range g.States.Places {
		testkit.Equal(t, "state", p.State, 0)
	}
}
