package experiment

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

// KneeFactor is how many times its latency at zero load a network has when it is saturated.
const KneeFactor = 3

const (
	searchSeeds = 4
	// By default a run measures searchCycles, or a multiple of those that is at least searchTrips times the
	// latency at zero load. Its warm-up is a quarter as long.
	searchCycles, searchTrips = 20_000, 300
	// lightLoad stands for zero load, if the network saturates at lightShare times that or more.
	lightLoad, lightShare = 0.01, 4
	leastLoad             = 1e-4
	// resolution is the width, as a share of the load, to which a search narrows its bracket.
	resolution = 0.01
)

// Saturation is the load at which the mean latency reaches KneeFactor times that at zero load, or a fault begins.
type Saturation struct {
	// Load is the mean over Seeds searches. Margin is half its 95% confidence interval, plus what they left open.
	Load, Margin float64
	Seeds        int
	ZeroLoad     float64 // the latency there
	// Runs has those of the first search by load, and then the first fault of any other.
	Runs []Run
}

// FindSaturation bisects the load, once for each seed. Each search has its own random numbers,
// so their spread covers all that chance does to the result.
func (p *Plan) FindSaturation(ctx context.Context, d *routing.Design) (*Saturation, error) {
	configs, err := p.searchConfigs()
	if err != nil {
		return nil, err
	}
	searches := make([]search, len(configs))
	var done atomic.Int64
	err = work.For(ctx, len(configs), func(_, i int) error {
		searches[i] = search{design: d, config: configs[i], ownWarmup: byFlag(p.file.Sim.Warmup)}
		err := searches[i].run(work.Alone(work.WithListener(ctx, nil)))
		work.Report(ctx, "finding the saturation", done.Add(1), int64(len(configs)))
		return err
	})
	if err != nil {
		return nil, err
	}
	found := &Saturation{Seeds: len(searches), Runs: searches[0].runs}
	slices.SortFunc(found.Runs, func(a, b Run) int { return cmp.Compare(a.Config.Load, b.Config.Load) })
	faulty := func(r Run) bool { return r.Outcome.Fault() }
	var loads []float64
	for _, s := range searches {
		loads = append(loads, (s.below+s.above)/2)
		found.Margin = max(found.Margin, (s.above-s.below)/2)
		found.ZeroLoad += s.zeroLoad / float64(len(searches))
		if i := slices.IndexFunc(s.runs, faulty); i >= 0 && !slices.ContainsFunc(found.Runs, faulty) {
			found.Runs = append(found.Runs, s.runs[i])
		}
	}
	estimate := NewEstimate(loads)
	found.Load, found.Margin = estimate.Mean, found.Margin+*estimate.Margin
	return found, nil
}

func byFlag(t designfile.Text) bool { return t.Value != "" && t.Line == 0 }

// searchConfigs has a config for each seed.
func (p *Plan) searchConfigs() (configs []livelock.Config, err error) {
	s, first := p.file.Sim, p.Configs[0]
	switch {
	case first.Trace != nil:
		return nil, errors.New("--find-saturation cannot apply: a trace sets its own load")
	case byFlag(s.Load), byFlag(s.Batch):
		return nil, errors.New("--find-saturation picks the loads itself; give no --load or --batch with it")
	}
	for _, c := range p.Configs {
		// The length that a file gives is for its own load, and a run that is too short puts the saturation too high.
		if !byFlag(s.Cycles) {
			c.Cycles = 0
		}
		if c.Load == first.Load {
			configs = append(configs, c)
		}
	}
	if len(configs) == 1 && byFlag(s.Seeds) {
		return nil, errors.New("--find-saturation needs two seeds or more, to tell its uncertainty")
	}
	if len(configs) == 1 {
		configs = slices.Repeat(configs, searchSeeds)
		for i := range configs {
			configs[i].Seed += uint64(i)
		}
	}
	return configs, nil
}

// search is the bisection for one seed. The network is saturated at the load above, and not at the one below.
type search struct {
	design       *routing.Design
	config       livelock.Config
	ownWarmup    bool  // a flag gave one
	cycles       int64 // of a run, unless a flag gave them
	zeroLoad     float64
	below, above float64
	runs         []Run
}

func (s *search) run(ctx context.Context) error {
	s.above, s.cycles = 1, searchCycles
	if err := s.lengthen(ctx); err != nil {
		return err
	}
	for light := lightLoad; light >= leastLoad; light /= lightShare {
		r, err := s.try(ctx, light)
		if err != nil {
			return err
		}
		if r.Outcome.Fault() || r.Outcome == livelock.Saturated {
			s.below, s.above = 0, light
			continue
		}
		if r.Delivered == 0 {
			return errors.New("no packet arrived at a light load, so there is no latency to compare with; " +
				"give more cycles")
		}
		s.zeroLoad, s.below = r.Latency.Mean, light
		if err := s.bisect(ctx); err != nil || s.below >= lightShare*light {
			return err
		}
	}
	return nil
}

// lengthen gives the queues of a slow network the time to fill.
func (s *search) lengthen(ctx context.Context) error {
	r, err := s.try(ctx, lightLoad)
	if err != nil || s.config.Cycles != 0 {
		return err
	}
	// The light load may be too much already, so the best-served source stands for it.
	trip := math.Inf(1)
	for _, source := range r.Sources {
		if source.Delivered > 0 {
			trip = min(trip, source.Latency.Mean)
		}
	}
	if times := math.Ceil(searchTrips * trip / searchCycles); times > 1 && r.Delivered > 0 {
		s.cycles, s.runs = int64(times)*searchCycles, nil
	}
	return nil
}

func (s *search) bisect(ctx context.Context) error {
	for s.above-s.below > resolution*s.below {
		// A run costs the more the higher its load, and the answer may be of any magnitude. Three digits read well.
		middle := math.Sqrt(s.below * s.above)
		scale := math.Pow10(3 - int(math.Ceil(math.Log10(middle))))
		load := math.Round(middle*scale) / scale
		if load <= s.below || load >= s.above {
			return nil
		}
		r, err := s.try(ctx, load)
		switch {
		case err != nil:
			return err
		case r.Outcome.Fault() || r.Outcome == livelock.Saturated || r.Latency.Mean >= KneeFactor*s.zeroLoad:
			s.above = load
		default:
			s.below = load
		}
	}
	return nil
}

// try runs a load, unless it has been run.
func (s *search) try(ctx context.Context, load float64) (*livelock.Result, error) {
	if i := slices.IndexFunc(s.runs, func(r Run) bool { return r.Config.Load == load }); i >= 0 {
		return s.runs[i].Result, nil
	}
	c := s.config
	c.Load, c.Batch, c.Cycles = load, 0, cmp.Or(c.Cycles, s.cycles)
	if !s.ownWarmup {
		c.Warmup = c.Cycles / 4
	}
	r, err := livelock.Run(ctx, s.design, c)
	if err == nil {
		s.runs = append(s.runs, Run{s.design, r})
	}
	return r, err
}
