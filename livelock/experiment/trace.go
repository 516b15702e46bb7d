package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cdg/cdg/internal/format/trace"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

// fitTrace refuses the keys that a trace leaves no room for.
func (r *reader) fitTrace(loads []float64) {
	s := r.file.Sim
	if s.Pattern.Value+s.Batch.Value+s.MulticastShare.Value != "" || s.Pattern.Flows != nil {
		r.fail(s.Trace.Text, errors.New("a trace is all the traffic; give no pattern, batch or multicast-share with it"))
	}
	if len(loads) > 1 && s.Load.Line == 0 {
		r.fail(s.Load, errors.New("a trace sets its own load, so there is no list of them to run"))
	}
}

// addTrace reads the trace, and gives p a config for each seed.
func (p *Plan) addTrace(ctx context.Context, d *routing.Design, c livelock.Config, loads []float64, seeds []uint64) error {
	s := p.file.Sim
	f, err := trace.Load(ctx, s.Trace.Value, d)
	if err != nil {
		return err
	}
	p.Pattern, p.Sources, p.Notes = "the trace "+s.Trace.Value, []string{s.Trace.Value}, append(p.Notes, f.Notes...)
	// A trace that a flag gives takes the place of the load of a design file.
	replaced := s.Trace.Line == 0 && s.Load.Line > 0
	if loads != nil && !replaced && (f.Table == nil || f.Table.Rated()) {
		return errors.New("load cannot apply: the trace says when each packet is sent")
	}
	c.Trace = f.Trace
	if f.Table != nil {
		var rate float64
		if loads != nil {
			rate = loads[0] / float64(cmp.Or(c.ClassFlits["0"], c.Packet, livelock.DefaultPacket(d)))
		}
		if c.Trace, err = f.Table.Trace(rate); err != nil {
			return err
		}
		if s.Warmup.Value == "" {
			c.Warmup = defaultWarmup
		}
		p.Pattern = "the traffic table " + s.Trace.Value
		p.Notes = append(p.Notes, fmt.Sprintf("the clock of the table stands at %d in cycle 0, "+
			"as after Noxim's default reset_time", trace.ResetTime))
	}
	for _, c.Seed = range seeds {
		p.Configs = append(p.Configs, c)
	}
	return nil
}
