package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

// Replay drives the witness of e for d's flow control into place, and lets the
// network run. The witness sets the traffic and the sizes. It is an error if no deadlock follows.
// Evidence with no such witness may have an example of starvation, which is then run.
func (p *Plan) Replay(ctx context.Context, d *routing.Design, e *verify.Evidence) (Run, error) {
	named, err := witness(e, d.Flow)
	if err != nil && e.Starvation != nil && e.Starvation.Victim != nil {
		return p.replaySiege(ctx, d, e)
	} else if err != nil {
		return Run{}, err
	}
	s, err := e.Witness(named, d)
	if err != nil {
		return unfit(err)
	}
	c := p.Configs[0]
	result, err := livelock.Replay(ctx, d, s, livelock.Config{Timing: c.Timing, Cycles: c.Cycles, Seed: c.Seed})
	switch {
	case err != nil:
		return unfit(err)
	case result.Outcome != livelock.Deadlock:
		return unfit(errors.New("once in place, its packets move on"))
	}
	return Run{d, result}, nil
}

func (p *Plan) replaySiege(ctx context.Context, d *routing.Design, e *verify.Evidence) (Run, error) {
	siege, err := e.Siege(d)
	if err != nil {
		return unfit(err)
	}
	result, err := livelock.ReplaySiege(ctx, d, siege, p.Configs[0])
	if err != nil {
		return unfit(err)
	}
	return Run{d, result}, nil
}

func unfit(err error) (Run, error) {
	return Run{}, fmt.Errorf("the witness does not fit this design: %w\n"+
		"name the design and its flags as they were given to cdg check", err)
}

func witness(e *verify.Evidence, flow routing.FlowControl) (*verify.Schedule, error) {
	var others []string
	for _, found := range slices.Concat([]verify.Deadlock{e.Deadlock}, e.Variants) {
		if found.Schedule == nil {
			continue
		}
		flags := strings.Join(FlagsBetween(flow, found.Flow), " ")
		if flags == "" {
			return found.Schedule, nil
		}
		others = append(others, flags)
	}
	if others != nil {
		return nil, fmt.Errorf("the witness is for another flow control; add %s", strings.Join(others, ", or "))
	}
	for _, reading := range e.Readings {
		if reading.Evidence != nil && reading.Evidence.Deadlock.Schedule != nil {
			return nil, fmt.Errorf("the witness is for %s; state that, and write the evidence again",
				strings.Join(reading.Values, " and "))
		}
	}
	return nil, fmt.Errorf("there is no deadlock to replay, and no starvation: the verdict on deadlock is %s", e.Deadlock.Verdict)
}

// FlagsBetween gives the flags that turn one flow control into another. The priority has no bearing on a witness.
func FlagsBetween(from, to routing.FlowControl) []string {
	var flags []string
	from, to = from.Mildest(), to.Mildest()
	if from.Switching != to.Switching {
		flags = append(flags, "--switching", to.Switching.String())
	}
	if from.Wait != to.Wait {
		flags = append(flags, "--wait", to.Wait.String())
	}
	if from.Reuse != to.Reuse {
		flags = append(flags, "--reuse", to.Reuse.String())
	}
	if from.Bubble != to.Bubble {
		flags = append(flags, map[bool]string{true: "--bubble", false: "--no-bubble"}[to.Bubble])
	}
	return flags
}
