package work

import (
	"slices"
	"testing"
)

func TestCrewRunsEachTaskOnceInEachRound(t *testing.T) {
	for _, workers := range []int{2, 3, 7} {
		runs, firsts := make([]int, 5), 0
		crew := NewCrew(workers, len(runs), func(i int) { runs[i]++ })
		for round := 1; round <= 300; round++ {
			crew.Round(func() { firsts++ })
			if firsts != round || slices.Min(runs) != round || slices.Max(runs) != round {
				t.Fatalf("%d workers, round %d: the tasks ran %v times", workers, round, runs)
			}
		}
		crew.Stop()
	}
}
