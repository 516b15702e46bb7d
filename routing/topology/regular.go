package topology

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cdg/cdg/internal/shortest"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

func regularGraphs() []builtin {
	return []builtin{
		family(circulant, "circulant:N", "circulant:16,steps=1+4",
			"N routers in a circle, each joined to those some steps away (default 16)",
			spec.Option{Name: "steps", Values: "A+B...",
				Summary: "the distances joined (default 1 and the square root of N)"}),
		family(random, "random:N", "random:100,degree=4,seed=1",
			"a connected random graph of N routers, all of one degree (default 16)",
			spec.Option{Name: "degree", Values: "D", Summary: "neighbours of each router (default 4)"},
			spec.Option{Name: "seed", Values: "N", Summary: "which graph (default 1)"}),
	}
}

// chords lists once each pair of routers that lie one of steps apart on a circle.
func chords(routers int, steps []int) [][2]int {
	pairs := make([][2]int, 0, routers*len(steps))
	for _, step := range steps {
		for v := range chordCount(routers, step) {
			pairs = append(pairs, [2]int{v, (v + step) % routers})
		}
	}
	return pairs
}

func chordCount(routers, step int) int {
	if 2*step == routers {
		return step
	}
	return routers
}

func circulant(s *spec.Spec) (routing.Wiring, error) {
	routers, links := s.Size("the number of routers", 16, 3, routing.MaxNodes), 0
	steps := s.Ints("steps", []int{1, int(math.Sqrt(float64(routers)))}, 1, routers-1)
	for i, step := range steps {
		steps[i] = min(step, routers-step) // the same links, seen from their other ends
	}
	slices.Sort(steps)
	steps = slices.Compact(steps)
	for _, step := range steps {
		links = times(links + 2*chordCount(routers, step))
	}
	w, err := sized(s, routers, links, routers)
	if err != nil {
		return routing.Wiring{}, err
	}
	w.Nodes = numbered("", routers)
	for _, pair := range chords(routers, steps) {
		join(&w, pair[0], pair[1])
	}
	return w, nil
}

// random starts from a circulant. It leaves the ring alone, which keeps the graph
// connected, swaps the ends of the other links, which keeps every degree, and
// then renumbers the routers.
func random(s *spec.Spec) (routing.Wiring, error) {
	routers := s.Size("the number of routers", 16, 3, routing.MaxNodes)
	degree, seed := s.Int("degree", min(4, routers-1), 2, routers-1), s.Int("seed", 1, 0, math.MaxInt)
	w, err := sized(s, routers, times(routers, degree), routers)
	if err != nil {
		return routing.Wiring{}, err
	}
	// Mixing the links of a graph that no routing could take would only delay its refusal.
	if int64(routers)*int64(degree)*int64(routers) > shortest.MaxBits {
		return routing.Wiring{}, fmt.Errorf("its hops times its routers are past the limit of %d for shortest paths; "+
			"choose fewer routers or a lower degree", shortest.MaxBits)
	}
	if routers*degree%2 != 0 {
		return routing.Wiring{}, fmt.Errorf("%d routers of degree %d leave one end of a link over; "+
			"make either number even", routers, degree)
	}
	steps := slice.Make(degree/2, func(i int) int { return i + 1 })
	if degree%2 != 0 {
		steps = append(steps, routers/2)
	}
	pairs, dice := chords(routers, steps), rand.New(rand.NewPCG(uint64(seed), 0))
	swapEnds(pairs, routers, dice)
	w.Nodes = numbered("", routers)
	number := dice.Perm(routers)
	for _, pair := range pairs {
		join(&w, number[pair[0]], number[pair[1]])
	}
	return w, nil
}

// swapEnds mixes all but the first kept pairs, never making a loop or a parallel link.
func swapEnds(pairs [][2]int, kept int, dice *rand.Rand) {
	const rounds = 8
	key := func(a, b int) int64 { return int64(min(a, b))<<32 | int64(max(a, b)) }
	joined := make(map[int64]bool, len(pairs))
	for _, pair := range pairs {
		joined[key(pair[0], pair[1])] = true
	}
	free := pairs[kept:]
	for turn := range rounds * len(free) {
		i, j, end := turn%len(free), dice.IntN(len(free)), dice.IntN(2)
		a, b, c, d := free[i][0], free[i][1], free[j][end], free[j][1-end]
		if a == c || b == d || joined[key(a, c)] || joined[key(b, d)] {
			continue
		}
		delete(joined, key(a, b))
		delete(joined, key(c, d))
		joined[key(a, c)], joined[key(b, d)] = true, true
		free[i], free[j] = [2]int{a, c}, [2]int{b, d}
	}
}
