package work

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// This file spreads a loop over all cores.

// Workers is the number of goroutines that For uses at most.
func Workers() int { return runtime.NumCPU() }

// Cores is the goroutines that a loop under ctx may keep busy.
func Cores(ctx context.Context) int {
	if ctx.Value(nested{}) != nil {
		return 1
	}
	return min(Workers(), runtime.GOMAXPROCS(0))
}

// For calls body for each i below n, in no fixed order. Calls with the same
// worker, a number below Workers, never overlap. It returns the error of the
// lowest i that fails, so that the outcome does not depend on the cores.
func For(ctx context.Context, n int, body func(worker, i int) error) error {
	workers := min(Cores(ctx), n)
	return spread(ctx, workers, max(1, min(64, n/(8*max(1, workers)))), n, body)
}

// nested marks a context whose loops stay on their goroutine.
type nested struct{}

// Alone keeps the loops of a job on its goroutine.
func Alone(ctx context.Context) context.Context { return context.WithValue(ctx, nested{}, true) }

// Jobs is For for bodies that are long, and have loops of their own. Each goes to the
// first of so many workers that is free, and keeps its loops to that worker. Only the
// last few spread theirs, as cores fall idle.
func Jobs(ctx context.Context, workers, n int, body func(ctx context.Context, i int) error) error {
	alone := Alone(ctx)
	return spread(ctx, min(workers, n), 1, n, func(_, i int) error {
		if workers > 1 && i >= n-workers {
			return body(ctx, i)
		}
		return body(alone, i)
	})
}

func spread(ctx context.Context, workers, chunk, n int, body func(worker, i int) error) error {
	var (
		next     atomic.Int64
		mu       sync.Mutex
		failedAt = n
		failure  error
	)
	work := func(worker int) {
		for ctx.Err() == nil {
			first := int(next.Add(int64(chunk))) - chunk
			if first >= n {
				return
			}
			for i := first; i < min(n, first+chunk); i++ {
				if err := body(worker, i); err != nil {
					// Chunks are handed out in order, so every lower i is already taken.
					next.Store(int64(n))
					mu.Lock()
					if i < failedAt {
						failedAt, failure = i, err
					}
					mu.Unlock()
					return
				}
			}
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
	if err := ctx.Err(); err != nil {
		return err
	}
	return failure
}
