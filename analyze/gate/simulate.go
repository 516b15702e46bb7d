package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

// simulate reports the first run, in the order given, that goes wrong.
func simulate(ctx context.Context, d *routing.Design, configs []livelock.Config) (Test, error) {
	tests, each := make([]Test, len(configs)), ctx
	if len(configs) > 1 {
		each = work.WithListener(ctx, nil)
	}
	err := work.For(ctx, len(configs), func(_, i int) (err error) {
		tests[i], err = run(each, d, configs[i])
		work.Report(ctx, "simulating", int64(i), int64(len(configs)))
		return err
	})
	if err != nil {
		return Test{}, err
	}
	if worst := Worst(tests); worst != Passed {
		return tests[slices.IndexFunc(tests, func(t Test) bool { return t.Status == worst })], nil
	}
	faults := "deadlock"
	if slices.ContainsFunc(configs, func(c livelock.Config) bool { return c.Recovery != "" }) {
		faults = "lasting deadlock"
	}
	runs := text.Count(len(configs), "run")
	return newTest(Simulate, Passed, "no %s, livelock or starvation in %s", faults, runs), nil
}

func run(ctx context.Context, d *routing.Design, c livelock.Config) (Test, error) {
	which := fmt.Sprintf("at load %g with seed %d", c.Load, c.Seed)
	if c.Trace != nil {
		which = fmt.Sprintf("under %s with seed %d", c.Trace.Name, c.Seed)
	} else if c.Load == 0 {
		which = fmt.Sprintf("in a batch with seed %d", c.Seed)
	}
	r, err := livelock.Run(ctx, d, c)
	switch astray, lost := errors.AsType[*livelock.AstrayError](err); {
	case lost:
		return newTest(Simulate, Failed, "%s, %v", which, astray), nil
	case err != nil:
		return Test{}, err
	case r.Outcome.Fault():
		return newTest(Simulate, Failed, "%s %s, in a run of %s", r.Outcome, which, text.Count(r.Cycles, "cycle")), nil
	case r.Delivered == 0 || r.Unfinished:
		const message = "the run %s ended with %s delivered and %d on the way; give it more cycles"
		return newTest(Simulate, Undecided, message, which, text.Count(r.Delivered, "packet"), r.InFlight), nil
	}
	return Test{Name: Simulate, Status: Passed}, nil
}
