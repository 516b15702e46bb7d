// Package parallel spreads a loop over all cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers is the number of goroutines that For uses at most.
func Workers() int { return runtime.NumCPU() }

// For calls body for each i below n, in no fixed order. Calls with the same
// worker, a number below Workers, never overlap. It returns the error of the
// lowest i that fails, so that the outcome does not depend on the cores.
func For(ctx context.Context, n int, body func(worker, i int) error) error {
	workers := min(Workers(), runtime.GOMAXPROCS(0), n)
	chunk := max(1, min(64, n/(8*max(1, workers))))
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
