package work

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Crew runs the same few tasks again and again, in rounds that are too short to start goroutines for.
// A task tends to stay with one worker, and so its data with one core.
type Crew struct {
	task    func(i int)
	taken   []padded // by task: the last round in which it was
	round   padded
	done    padded // tasks, in all rounds
	workers int
	wake    chan struct{}
	group   sync.WaitGroup
}

// padded keeps a counter on a cache line of its own.
type padded struct {
	atomic.Int64
	_ [120]byte
}

// NewCrew makes a crew of so many workers, the caller among them, for the tasks below n. It must be stopped.
func NewCrew(workers, n int, task func(i int)) *Crew {
	c := &Crew{task: task, taken: make([]padded, n), workers: workers, wake: make(chan struct{}, workers-1)}
	for worker := 1; worker < workers; worker++ {
		c.group.Go(func() {
			for range c.wake {
				c.help(worker)
			}
		})
	}
	return c
}

// Round calls first and runs each task once, all at the same time. It never waits for a worker that has no core.
func (c *Crew) Round(first func()) {
	round := c.round.Add(1)
	for len(c.wake) < cap(c.wake) {
		c.wake <- struct{}{}
	}
	first()
	c.take(0, round)
	for spins := 1; c.done.Load() < round*int64(len(c.taken)); spins++ {
		if spins%patience == 0 {
			runtime.Gosched()
		}
	}
}

// patience is how often a worker looks before it gives up its core: for some tens of microseconds.
const patience = 1 << 16

// help takes part in rounds for as long as they come quickly.
func (c *Crew) help(worker int) {
	for last, spins := int64(0), 0; spins < patience; spins++ {
		if round := c.round.Load(); round != last {
			c.take(worker, round)
			last, spins = round, 0
		}
	}
}

// take runs the tasks of a round that are still free: its own share from the far end, and then the others'.
func (c *Crew) take(worker int, round int64) {
	n := len(c.taken)
	i, step := worker*n/c.workers, 1
	if worker%2 == 1 {
		i, step = (worker+1)*n/c.workers-1, n-1
	}
	var ran int64
	for range n {
		if c.taken[i].Load() == round-1 && c.taken[i].CompareAndSwap(round-1, round) {
			c.task(i)
			ran++
		}
		i = (i + step) % n
	}
	c.done.Add(ran)
}

// Stop ends the workers.
func (c *Crew) Stop() {
	close(c.wake)
	c.group.Wait()
}
