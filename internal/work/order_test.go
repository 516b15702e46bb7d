package work

import (
	"context"
	"fmt"
	"slices"
	"testing"
)

func TestInOrderFinishesInTurnUpToTheFirstFailure(t *testing.T) {
	for _, workers := range []int{1, 2, 7} {
		prepared, finished := make([]int, workers), []int{}
		err := InOrder(t.Context(), workers, 100, func(ctx context.Context, worker, i int) error {
			if i > 5 {
				<-ctx.Done()
			}
			if prepared[worker] = i; i >= 5 {
				return fmt.Errorf("at %d", i)
			}
			return nil
		}, func(worker, _ int) error {
			finished = append(finished, prepared[worker])
			return nil
		})
		if fmt.Sprint(err) != "at 5" || !slices.Equal(finished, []int{0, 1, 2, 3, 4}) {
			t.Errorf("%d workers finished %v, and gave %v", workers, finished, err)
		}
	}
}
