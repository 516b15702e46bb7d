package experiment

import (
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

// Run is one simulation, and the design that it ran.
type Run struct {
	Design *routing.Design
	*livelock.Result
}

// Compare runs every config of p on d under each policy in turn; with none, under d's own.
func (p *Plan) Compare(ctx context.Context, d *routing.Design, policies []routing.Priority) ([]Run, error) {
	if len(policies) == 0 {
		return runAll(ctx, []*routing.Design{d}, p.Configs)
	}
	designs := make([]*routing.Design, len(policies))
	for i, policy := range policies {
		designs[i] = new(*d)
		designs[i].Flow.Priority = policy
	}
	return runAll(ctx, designs, p.Configs)
}

// Throughput runs the first config of p on each design, at saturation unless a load was given.
// A design that switches otherwise than the first gets buffers that fit its flow control.
func (p *Plan) Throughput(ctx context.Context, designs []*routing.Design) ([]Run, error) {
	c := p.Configs[0]
	if p.file.Sim.Load.Value == "" && c.Trace == nil {
		c = p.at(c, 1)
	}
	return runEach(ctx, len(designs), func(i int) (*routing.Design, livelock.Config) {
		own, first, fitted := designs[i].Flow, designs[0].Flow, c
		if own.Switching != first.Switching || own.Bubble != first.Bubble {
			fitted.Buffer = 0
		}
		return designs[i], fitted
	})
}

func runAll(ctx context.Context, designs []*routing.Design, configs []livelock.Config) ([]Run, error) {
	return runEach(ctx, len(designs)*len(configs), func(i int) (*routing.Design, livelock.Config) {
		return designs[i/len(configs)], configs[i%len(configs)]
	})
}

func runEach(ctx context.Context, n int, at func(i int) (*routing.Design, livelock.Config)) ([]Run, error) {
	runs, each := make([]Run, n), ctx
	if len(runs) > 1 {
		each = work.Alone(work.WithListener(ctx, nil))
	}
	var done atomic.Int64
	err := work.For(ctx, len(runs), func(_, i int) (err error) {
		d, c := at(i)
		runs[i].Design = d
		runs[i].Result, err = livelock.Run(each, d, c)
		work.Report(ctx, "simulating", done.Add(1), int64(len(runs)))
		return err
	})
	return runs, err
}

// Estimate is the mean of some samples, and half the width of its 95% confidence interval.
type Estimate struct {
	Mean float64 `json:"mean"`
	// Margin is nil for a single sample.
	Margin *float64 `json:"ci95,omitempty"`
}

// NewEstimate takes the samples to be independent, and uses Student's t.
func NewEstimate(samples []float64) Estimate {
	mean, deviation := stat.MeanStdDev(samples, nil)
	n := float64(len(samples))
	if n < 2 {
		return Estimate{Mean: mean}
	}
	t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
	return Estimate{mean, new(t * deviation / math.Sqrt(n))}
}
