package analyze_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// agreed is the verdict that all have, or else Undecided.
func agreed(verdicts []analyze.Verdict) analyze.Verdict {
	if len(slices.Compact(slices.Clone(verdicts))) == 1 {
		return verdicts[0]
	}
	return analyze.Undecided
}

// statedFlows lists every flow control that f may stand for.
func statedFlows(f routing.FlowControl) (all []routing.FlowControl) {
	for _, wait := range []routing.Wait{routing.WaitAny, routing.WaitPort, routing.WaitOne} {
		for _, reuse := range []routing.Reuse{routing.ReuseEmpty, routing.ReuseTail} {
			if (f.Wait == routing.WaitOpen || f.Wait == wait) && (f.Reuse == routing.ReuseOpen || f.Reuse == reuse) {
				all = append(all, routing.FlowControl{Switching: f.Switching, Wait: wait, Reuse: reuse})
			}
		}
	}
	return all
}

// randomFamily leaves open which of two designs is meant, and how many of its sources send.
func randomFamily(seed uint64) *routing.Design {
	rng := rand.New(rand.NewPCG(seed, 14))
	shape := testkit.Options{
		Routers: 4, Chords: 2, Always: testkit.Adaptive, Maybe: testkit.Deliverable&^testkit.SomeTraffic |
			testkit.MissingRoutes,
	}
	designs := []*routing.Design{testkit.Random(seed, shape).Design, testkit.Random(seed+1000, shape).Design}
	at := func(_ context.Context, choice []int) (*routing.Design, error) {
		d := *designs[choice[0]]
		net := d.Network
		d.Traffic.To = func(source routing.Endpoint) routing.Destinations {
			var to []routing.Address
			for a := range routing.Address(net.Addresses()) {
				if net.Owner(a) != source && int(source) <= 2*choice[1] {
					to = append(to, a)
				}
			}
			return net.Destinations(to...)
		}
		return &d, nil
	}
	d, _ := at(context.Background(), []int{0, 0})
	d.Open = routing.Family{At: at, Facts: []routing.Fact{
		{Name: "design", Values: []string{"a", "b"}[:1+rng.IntN(2)], Settle: "--design"},
		{Name: "senders", Values: []string{"few", "some", "many"}[:1+rng.IntN(3)], Settle: "--senders", Ordered: true,
			DeadlockOnly: rng.IntN(2) == 0},
	}}
	d.Flow = routing.FlowControl{
		Switching: routing.Switching(rng.IntN(2)), Wait: routing.Wait(rng.IntN(4) * rng.IntN(2)),
	}
	if d.Flow.Switching == routing.Wormhole {
		d.Flow.Reuse = routing.Reuse(rng.IntN(2))
	}
	return d
}

func TestOpenFactsGiveWhatEveryReadingAgreesOn(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range testkit.Samples(100, 400) {
		d := randomFamily(seed)
		var each [3][]analyze.Verdict
		for _, choice := range d.Open.Choices() {
			member, _ := d.Open.At(t.Context(), choice)
			for _, member.Flow = range statedFlows(d.Flow) {
				r := checkWith(t, member, analyze.Options{})
				each[0] = append(each[0], r.Deadlock.Verdict)
				if choice[1] == 0 || !d.Open.Facts[1].DeadlockOnly {
					each[1], each[2] = append(each[1], r.Livelock.Verdict), append(each[2], r.Delivery.Verdict)
				}
			}
		}
		r := checkWith(t, d, analyze.Options{})
		confirmed, err := verify.Confirm(t.Context(), d, r.Evidence())
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		claims := []verify.Verdict{confirmed.Deadlock, confirmed.Livelock, confirmed.Delivery}
		for p, got := range []analyze.Finding{r.Deadlock.Finding, r.Livelock.Finding, r.Delivery.Finding} {
			if want := agreed(each[p]); got.Verdict != want || string(claims[p]) != want.String() {
				t.Errorf("seed %d, property %d: %v, confirmed as %v, but the readings give %v", seed, p, got,
					claims[p], each[p])
			}
			seen[fmt.Sprint(p, got.Verdict)]++
		}
		open := r.Deadlock.Open
		if open != nil && slices.Contains(each[0], analyze.Unsafe) && open.Example.Deadlock.Witness == nil {
			t.Errorf("seed %d: %s comes with no deadlock", seed, open.FailsWith)
		}
	}
	requireShown(t, seen, "0 safe", "0 unsafe", "0 undecided", "2 safe", "2 unsafe", "2 undecided")
}

func TestEvidenceThatLacksAReadingShowsNothing(t *testing.T) {
	t.Parallel()
	tried := 0
	for seed := range uint64(100) {
		d := randomFamily(seed)
		r := checkWith(t, d, analyze.Options{})
		e := r.Evidence()
		if r.Deadlock.Verdict != analyze.Safe || e.Readings == nil {
			continue
		}
		tried, e.Readings = tried+1, nil
		if o, err := verify.Confirm(t.Context(), d, e); err != nil || o.Deadlock != verify.Undecided {
			t.Errorf("seed %d: %+v, %v", seed, o, err)
		}
	}
	if tried < 3 {
		t.Errorf("only %d designs were safe under several readings", tried)
	}
}

func TestADeadlockUnderPartOfTheValuesProvesNothing(t *testing.T) {
	for arg, want := range map[string]analyze.Verdict{"ring:4": analyze.Undecided, "ring:3": analyze.Safe} {
		d := exactDesign(t, arg, design.Settings{})
		d.Open.Facts = []routing.Fact{{Name: "lanes", Values: []string{"one lane"}, Settle: "-c", Partial: true,
			DeadlockOnly: true}}
		d.Open.At = func(context.Context, []int) (*routing.Design, error) { return d, nil }
		r := checkWith(t, d, analyze.Options{})
		o, err := verify.Confirm(t.Context(), d, r.Evidence())
		if err != nil || r.Verdict != want || string(o.Verdict()) != want.String() {
			t.Errorf("%s: %v, confirmed as %+v, %v", arg, r.Deadlock.Finding, o, err)
		}
	}
}
