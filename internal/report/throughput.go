package report

import (
	"fmt"

	"strconv"

	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/livelock/experiment"
)

// Throughput is one simulation of a design, before or after a repair.
type Throughput struct {
	Outcome livelock.Outcome `json:"outcome"`
	Pattern string           `json:"pattern"`
	Load    float64          `json:"load"`
	Cycles  int64            `json:"cycles"`
	livelock.Figures
}

// AddThroughput takes a run of the design as it was, and then one for each fix.
func (r *Repairs) AddThroughput(pattern string, runs []experiment.Run) {
	for i, run := range runs {
		t := &Throughput{run.Outcome, pattern, run.Config.Load, run.Cycles, run.Figures}
		if i == 0 {
			r.Simulated = t
		} else {
			r.Fixes[i-1].Simulated = t
		}
	}
}

func (r *Repairs) describeThroughput(b *blocks) {
	if r.Simulated == nil {
		return
	}
	b.gap()
	traffic := r.Simulated.Pattern
	if r.Simulated.Load > 0 {
		traffic += fmt.Sprint(" at load ", r.Simulated.Load)
	}
	b.line("Simulated throughput, in flits per source per cycle: %s.", traffic)
	b.gap()
	rows := b.table(3, "", "accepted", "outcome")
	add := func(name string, t *Throughput) {
		accepted, outcome := text.Figure(t.Accepted), outcomeCell(t.Outcome)
		if t.Outcome == livelock.Deadlock {
			outcome.Text += " by cycle " + text.Number(t.Cycles)
			if t.Delivered > 0 {
				accepted += " until then"
			}
		}
		rows.row(name, accepted).mark(outcome)
	}
	add("before", r.Simulated)
	for i, f := range r.Fixes {
		if f.Simulated != nil {
			add("fix "+strconv.Itoa(i+1), f.Simulated)
		}
	}
}
