package compose_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/compose"
)

func follow(t *testing.T, d *routing.Design) *testkit.Answer {
	t.Helper()
	a, err := testkit.Analyze(d)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// without is the sample less the turns, with its dead ends left in.
func without(s *testkit.Sample, turns []compose.Turn) *routing.Design {
	d := *s.Design
	d.Routing.Route = func(p *routing.Packet) {
		at := routing.Position{At: p.At(), In: routing.NoChannel, State: p.State(), Source: p.Source(), Dest: p.Dest()}
		in, vc := p.In()
		if in != routing.NoLink {
			at.In = d.Network.Channel(in, vc)
		}
		for _, h := range s.Offered(at) {
			if !slices.Contains(turns, compose.Turn{In: in, Out: h.Link}) {
				p.Offer(h)
			}
		}
	}
	return &d
}

func randomTurns(net *routing.Network, seed uint64) []compose.Turn {
	rng := rand.New(rand.NewPCG(seed, 2))
	turns := make([]compose.Turn, 1+rng.IntN(4))
	for i := range turns {
		in := routing.Link(rng.IntN(net.Links()))
		out := net.Out(net.To(in))
		turns[i] = compose.Turn{In: in, Out: out[rng.IntN(len(out))]}
	}
	return turns
}

func positions(states []*testkit.State, drop func(*testkit.State) bool) (list []routing.Position) {
	for _, s := range states {
		if drop == nil || !drop(s) {
			list = append(list, s.Position)
		}
	}
	return list
}

func TestForbidMatchesNaivePruning(t *testing.T) {
	designs, pruned := testkit.Samples(400, 1000), uint64(0)
	for seed := range designs {
		s := testkit.Random(seed, testkit.Options{Maybe: testkit.All})
		turns := randomTurns(s.Network, seed)
		d, err := compose.Restrict(t.Context(), s.Design, turns, compose.Nowhere)
		if err != nil {
			t.Fatal(err)
		}
		before, cut, got := follow(t, s.Design), follow(t, without(s, turns)), follow(t, d)
		deadEnd := func(at *testkit.State) bool { return !at.Arrives && before.At[at.Position].Arrives }
		lost := map[[2]int32]bool{}
		for _, at := range cut.States {
			switch {
			case at.In == routing.NoChannel:
				if want := !deadEnd(at) || s.Routing.Start == nil; want != (got.At[at.Position] != nil) {
					t.Fatalf("seed %d: the start %+v should be kept: %v", seed, at.Position, want)
				}
			case deadEnd(at):
				l, _ := s.Network.LinkOf(at.In)
				lost[[2]int32{int32(l), int32(at.Dest)}] = true
			}
		}
		for _, at := range got.States {
			naive := cut.At[at.Position]
			if naive == nil {
				t.Fatalf("seed %d: no packet should get to %+v", seed, at.Position)
			}
			have, want := positions(at.Next, nil), positions(naive.Next, deadEnd)
			if !slices.Equal(have, want) || at.Delivered != naive.Delivered || at.Misdelivered != naive.Misdelivered {
				t.Fatalf("seed %d: %+v goes on to %v, want %v", seed, at.Position, have, want)
			}
		}
		want := "no dead end"
		if len(lost) > 0 {
			want = fmt.Sprintf("; %d hop", len(lost))
			pruned++
		}
		if !strings.Contains(d.Notes[0], want) {
			t.Fatalf("seed %d: the note %q lacks %q", seed, d.Notes[0], want)
		}
	}
	if 10*pruned < designs {
		t.Errorf("only %d designs had dead ends", pruned)
	}
}
