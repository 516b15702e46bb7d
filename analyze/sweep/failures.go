package sweep

import (
	"context"
	"fmt"
	"io"
	"math/big"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// Failing says what fails in each case of [Failures].
type Failing struct {
	// Each is the number of cables, or with Routers of routers.
	Each    int
	Routers bool
	// Sample, if there are more sets than that, tries only so many, picked by Seed.
	Sample int
	Seed   uint64
}

// Part is "cable" or "router".
func (f Failing) Part() string {
	if f.Routers {
		return "router"
	}
	return "cable"
}

// Failures is a design without each set of some parts. No case is the healthy design itself.
type Failures struct {
	Failing
	Healthy *design.Healthy
	// Parts are those that may fail, and Sets the ways to pick among them.
	Parts []design.Part
	Sets  *big.Int

	sets     Sets
	reroutes bool // the cases have a reroute that the healthy design does not use
}

// NewFailures reads the design that arg and s name, as [design.Load] does, and only once.
func NewFailures(ctx context.Context, arg string, s design.Settings, failing Failing) (*Failures, error) {
	file, err := design.Describe(arg, s)
	if err != nil {
		return nil, err
	}
	return failuresOf(ctx, arg, file, s.Stdin, failing)
}

const (
	mostCases = 1_000_000_000 // more than any number of shards could try
	mostInRun = 1_000_000     // unless a sample asks for more
)

func failuresOf(
	ctx context.Context, name string, file *designfile.File, stdin io.Reader, failing Failing,
) (*Failures, error) {
	if failing.Sample > mostCases {
		return nil, fmt.Errorf("the limit of a sample is %s", text.Number(mostCases))
	}
	if file.Partitions.Given() {
		return nil, errPartitions
	}
	healthy, err := design.NewHealthy(ctx, file, stdin)
	if err != nil {
		return nil, err
	}
	if _, err := experiment.Attach(ctx, name, file, healthy.Design); err != nil {
		return nil, err
	}
	f := &Failures{Failing: failing, Healthy: healthy, Parts: healthy.Cables}
	f.reroutes = file.Reroute.Value != "" && len(file.Fail) == 0
	if failing.Routers {
		f.Parts = healthy.Routers
	}
	if failing.Each < 1 || failing.Each > len(f.Parts) {
		return nil, fmt.Errorf("%d cannot fail: the network has only %s", failing.Each, f.parts())
	}
	f.sets = NewSets(len(f.Parts), failing.Each)
	f.Sets = f.sets.Count()
	if !f.Sampled() && f.Sets.Cmp(big.NewInt(mostCases)) > 0 {
		return nil, fmt.Errorf("%s give %s sets, and a sweep takes at most %s; try some with --sample 1000",
			f.parts(), text.Magnitude(f.Sets.String()), text.Number(mostCases))
	}
	return f, nil
}

func (f *Failures) parts() string { return text.Count(len(f.Parts), f.Part()) }

// Sampled reports whether only some of the sets are cases.
func (f *Failures) Sampled() bool { return f.Sample > 0 && f.Sets.Cmp(big.NewInt(int64(f.Sample))) > 0 }

// Len is the number of cases.
func (f *Failures) Len() int {
	if f.Sampled() {
		return f.Sample
	}
	return int(f.Sets.Int64())
}

// Failed names the parts that are out in case i, as the key fail reads them.
func (f *Failures) Failed(i int) []string {
	name := func(k int) string { return f.Parts[k].Name }
	if f.Sampled() {
		return text.Each(f.sets.Shuffled(i, f.Seed), name)
	}
	return text.Each(f.sets.At(i), name)
}

// At builds case i.
func (f *Failures) At(ctx context.Context, i int) (string, *routing.Design, error) {
	failed := f.Failed(i)
	d, err := f.Healthy.Without(ctx, failed)
	return "without " + text.Join(failed, "and"), d, err
}

// Healthy is how a design fares before the failures of a sweep.
type Healthy struct {
	Outcome
	// Checked has the caveats that all cases share too.
	Checked *analyze.Result
	// Reroute is how the reroute fares if nothing fails, so that no case is blamed for its faults.
	// It is zero if there is none or it cannot be built, which the cases will say.
	Reroute Outcome
}

func (f *Failures) judgeHealthy(ctx context.Context, o Options) (*Healthy, *shortcut, error) {
	if f.Sample == 0 && f.Len()/max(1, o.Of) > mostInRun {
		return nil, nil, fmt.Errorf("%s give %s sets, and one run takes at most %s; try some with --sample 1000, "+
			"or divide them with --shard I/N", f.parts(), text.Number(f.Len()), text.Number(mostInRun))
	}
	checked, outcome := judge(ctx, f.Healthy.Design, o)
	if outcome.Err != nil {
		return nil, nil, files.At(f.Healthy.Design.Name, 0, outcome.Err)
	}
	if !slices.Contains(checked.Assumes, design.Dropped) {
		checked.Assumes = append(checked.Assumes, design.Dropped)
	}
	if f.Healthy.Multicast {
		checked.NotChecked = append(checked.NotChecked, design.MulticastAfterFailure)
	}
	h := &Healthy{Outcome: outcome, Checked: checked}
	base := checked
	if f.reroutes {
		base = nil
		if d, err := f.Healthy.Rerouted(ctx); err == nil {
			base, h.Reroute = judge(ctx, d, o)
		}
	}
	return h, newShortcut(f, base, o.Rules), nil
}
