// Package experiment turns the simulator's keys of a design file into runs, carries
// them out on all cores, and sums them up over seeds. The order of the runs, and
// each result, depends only on the file.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

const (
	defaultLoad   = 0.5
	defaultWarmup = 1000
	maxRuns       = 10_000
	maxCycles     = 1 << 40
)

// Plan is what a design file asks of the simulator.
type Plan struct {
	// Configs has one entry for each load and, within that, each seed.
	Configs []livelock.Config
	// Pattern names the traffic, and Notes are what its reader should know.
	Pattern string
	Notes   []string
	// Sources are the files that were read.
	Sources []string

	file *designfile.File
}

// New reads the simulator's keys of f, whose design is d. A load makes the injection
// dynamic; a pattern or a batch without one, static; and with none of the three it is uniform at load 0.5.
func New(ctx context.Context, f *designfile.File, d *routing.Design) (*Plan, error) {
	r, s := reader{file: f}, f.Sim
	c := livelock.Config{
		Batch: int(r.whole("batch", s.Batch, 1, 1<<20)), Buffer: int(r.whole("buffer", s.Buffer, 1, 1<<13)),
		Cycles: r.whole("cycles", s.Cycles, 1, maxCycles), Warmup: r.whole("warmup", s.Warmup, 0, maxCycles),
		MaxAge: r.whole("max-age", s.MaxAge, 1, maxCycles), Patience: r.whole("patience", s.Patience, 1, maxCycles),
		SelfTraffic: s.SelfTraffic != nil && *s.SelfTraffic, Timing: r.timing(), MulticastShare: r.share(),
		Recovery: choice(&r, "recovery", s.Recovery, []livelock.Recovery{livelock.Discard, livelock.Reroute, "none"},
			map[string]string{"drop": "discard", "resend": "discard"}),
	}
	c.Packet, c.ClassFlits = r.sizes()
	c.LastResort = list(&r, "last-resort", s.LastResort, func(word string) (int, bool) {
		vc, err := strconv.Atoi(word)
		return vc, err == nil
	}, "the number of a VC")
	if c.Recovery == "none" {
		c.Recovery = ""
	}
	loads, seeds := r.loads(), r.seeds()
	switch {
	case s.Trace.Value != "":
		r.fitTrace(loads)
	case loads != nil && c.Batch != 0:
		r.fail(s.Batch, errors.New("give a load or a batch, not both"))
	case loads == nil && (c.Batch != 0 || s.Pattern.Value != "" || s.Pattern.Flows != nil):
		loads = []float64{0}
	case loads == nil:
		loads = []float64{defaultLoad}
	}
	if len(loads)*len(seeds) > maxRuns {
		r.fail(s.Load, fmt.Errorf("the loads and seeds make more than %d runs", maxRuns))
	}
	if r.err != nil {
		return nil, r.err
	}
	p := &Plan{file: f, Notes: append(simplifications(f), linkNotes(f, d)...)}
	if s.Trace.Value != "" {
		return p, f.At(s.Trace.Line, p.addTrace(ctx, d, c, loads, seeds))
	}
	var err error
	if c.Flows, err = p.flows(ctx, d, c.SelfTraffic); err != nil {
		return nil, f.At(s.Pattern.Line, err)
	}
	for _, load := range loads {
		for _, c.Seed = range seeds {
			p.Configs = append(p.Configs, p.at(c, load))
		}
	}
	return p, nil
}

// simplifications says where a run differs from the hardware that f describes.
func simplifications(f *designfile.File) (notes []string) {
	if slices.ContainsFunc(f.Classes, func(c designfile.Class) bool { return len(c.Causes) > 1 }) {
		notes = append(notes, "a message with several causes leads to one of them at a time, "+
			"so a receiver that sends all makes more traffic than this")
	}
	if f.Resources.Dependencies != nil {
		notes = append(notes, "a packet that makes a declared wait ends there, "+
			"so the figures below do not describe the network; only a fault counts")
	}
	return notes
}

// at is c at another load.
func (p *Plan) at(c livelock.Config, load float64) livelock.Config {
	c.Load = load
	if load > 0 {
		c.Batch = 0
		if p.file.Sim.Warmup.Value == "" {
			c.Warmup = defaultWarmup
		}
	}
	return c
}

// reader reads the values of keys, and keeps the first fault.
type reader struct {
	file *designfile.File
	err  error
}

func (r *reader) fail(at designfile.Text, err error) { r.err = cmp.Or(r.err, r.file.At(at.Line, err)) }

// whole reads a number, which may be written as 1e6. It is 0 if t is not given.
func (r *reader) whole(key string, t designfile.Text, least, most int64) int64 {
	if t.Value == "" {
		return 0
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(t.Value), 64)
	if err != nil || x != math.Trunc(x) || x < float64(least) || x > float64(most) {
		r.fail(t, fmt.Errorf("%s must be a whole number from %d to %d, not %q", key, least, most, t.Value))
		return 0
	}
	return int64(x)
}

func choice[T ~string](r *reader, key string, t designfile.Text, known []T, spellings map[string]string) T {
	word := strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(t.Value)))
	word = cmp.Or(spellings[word], word)
	if t.Value != "" && !slices.Contains(known, T(word)) {
		names := text.Each(known, func(name T) string { return string(name) })
		r.fail(t, fmt.Errorf("unknown %s %q (%s)", key, t.Value, text.Hint(word, names)))
	}
	return T(word)
}

// list reads the entries of t, refusing one that is given twice.
func list[T comparable](r *reader, key string, t designfile.Text, read func(string) (T, bool), want string) (all []T) {
	seen := map[T]bool{}
	for word := range strings.SplitSeq(t.Value, ",") {
		x, ok := read(strings.TrimSpace(word))
		switch {
		case t.Value == "":
			return nil
		case !ok:
			r.fail(t, fmt.Errorf("%s must be %s, or a list of those with commas, not %q", key, want, t.Value))
			return nil
		case seen[x]:
			r.fail(t, fmt.Errorf("%s lists %v twice; keep one", key, x))
		}
		seen[x], all = true, append(all, x)
	}
	return all
}

func (r *reader) loads() []float64 {
	return list(r, "load", r.file.Sim.Load, func(word string) (float64, bool) {
		x, err := strconv.ParseFloat(word, 64)
		return x, err == nil && x > 0 && x <= 1
	}, "flits per source per cycle, above 0 and at most 1, such as 0.3")
}

// sizes reads the key packet: the usual size, which is 0 if it is not given, and those of some classes.
func (r *reader) sizes() (usual int, byClass map[string]int) {
	t := r.file.Sim.Packet
	if !strings.Contains(t.Value, "=") {
		return int(r.whole("packet", t, 1, 1<<12)), nil
	}
	byClass = map[string]int{}
	for entry := range strings.SplitSeq(t.Value, ",") {
		class, value, named := strings.Cut(entry, "=")
		class, what := strings.TrimSpace(class), "packet"
		if named {
			what = "the packet of class " + class
		} else {
			class, value = "", entry
		}
		if byClass[class] != 0 || value == "" || named && class == "" {
			r.fail(t, fmt.Errorf("packet takes one size, and one for each class, as in 4,reply=8; not %q", t.Value))
		}
		byClass[class] = int(r.whole(what, designfile.Text{Value: value, Line: t.Line}, 1, 1<<12))
	}
	usual = byClass[""]
	delete(byClass, "")
	return usual, byClass
}

// share is nil if it is not given.
func (r *reader) share() *float64 {
	t := r.file.Sim.MulticastShare
	if t.Value == "" {
		return nil
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(t.Value), 64)
	if err != nil || !(x >= 0 && x <= 1) {
		r.fail(t, fmt.Errorf("multicast-share must be a number from 0 to 1, such as 0.1, not %q", t.Value))
	}
	return &x
}

func (r *reader) seeds() []uint64 {
	s := r.file.Sim
	seeds := list(r, "seed", s.Seed, func(word string) (uint64, bool) {
		x, err := strconv.ParseUint(word, 10, 64)
		return x, err == nil
	}, "a whole number from 0 up")
	count := r.whole("seeds", s.Seeds, 1, maxRuns)
	if len(seeds) > 1 && count > 0 {
		r.fail(s.Seeds, errors.New("give a list under seed or a number of seeds, not both"))
	}
	if seeds == nil {
		seeds = []uint64{1}
	}
	for int64(len(seeds)) < count {
		seeds = append(seeds, seeds[len(seeds)-1]+1)
	}
	return seeds
}

// timing is nil if no delay is given.
func (r *reader) timing() *livelock.Timing {
	const most = 1 << 10
	s, t := r.file.Sim, livelock.DefaultTiming()
	if s.RouterDelay.Value+s.LinkDelay.Value+s.Delay.Value == "" {
		return nil
	}
	// A shorter router loses its stages in the order in which real ones do.
	if n := int(r.whole("router-delay", s.RouterDelay, 1, most)); n > 0 {
		t.Route, t.VC, t.Crossbar = max(0, n-3), min(1, max(0, n-2)), min(1, n-1)
	}
	t.Link = cmp.Or(int(r.whole("link-delay", s.LinkDelay, 1, most)), t.Link)
	if s.Delay.Value == "" {
		return &t
	}
	stages := map[string]*int{"route": &t.Route, "vc": &t.VC, "switch": &t.Switch, "crossbar": &t.Crossbar,
		"link": &t.Link, "credit": &t.Credit, "host": &t.Host}
	for entry := range strings.SplitSeq(s.Delay.Value, ",") {
		name, value, _ := strings.Cut(strings.ToLower(entry), "=")
		name = strings.TrimSpace(name)
		rival := s.RouterDelay
		switch name {
		case "link":
			rival = s.LinkDelay
		case "credit", "host":
			rival = designfile.Text{}
		}
		switch {
		case stages[name] == nil || value == "":
			r.fail(s.Delay, fmt.Errorf("delays takes each of route, vc, switch, crossbar, link, host and credit "+
				"at most once, as in route=0,link=2; not %q", entry))
		case rival.Value != "" && rival.Line == 0 && s.Delay.Line > 0: // a flag wins over a file
		case rival.Value != "" && (rival.Line == 0) == (s.Delay.Line == 0):
			r.fail(s.Delay, fmt.Errorf("delays sets %s, and so does router-delay or link-delay; keep one", name))
		default:
			delay := designfile.Text{Value: value, Line: s.Delay.Line}
			*stages[name] = int(r.whole("the delay of "+name, delay, 0, most))
			delete(stages, name)
		}
	}
	return &t
}
