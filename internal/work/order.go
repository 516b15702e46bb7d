package work

import (
	"context"
	"sync"
)

// InOrder runs prepare for each i below n on so many workers, and after each its finish on the same worker. The
// calls of finish never overlap, and come in ascending order of i. The first failure in that order ends the
// loop, and the context of the calls of prepare that are under way.
func InOrder(ctx context.Context, workers, n int,
	prepare func(ctx context.Context, worker, i int) error, finish func(worker, i int) error) error {
	inner, stop := context.WithCancel(ctx)
	defer stop()
	var (
		turn    int
		failure error
	)
	passed := sync.NewCond(new(sync.Mutex))
	return spread(ctx, min(workers, n), 1, n, func(worker, i int) error {
		err := prepare(inner, worker, i)
		passed.L.Lock()
		defer passed.L.Unlock()
		for turn != i {
			passed.Wait()
		}
		if failure == nil {
			failure = err
		}
		if failure == nil {
			failure = finish(worker, i)
		}
		if failure != nil {
			stop()
		}
		turn++
		passed.Broadcast()
		return failure
	})
}
