package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cdg/cdg/analyze/sweep"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing/design"
)

// record fills the report, and names each harmful case by the command that shows its evidence.
func (r *sweepRun) record(ctx context.Context, file *designfile.File, plan *sweep.Plan, result *sweep.Result) error {
	s := r.report
	s.Name, s.Command, s.Notes = r.subject.arg, r.command(), plan.Notes
	s.Cases, s.Assumes, s.NotChecked, s.Harmful = result.Cases, result.Assumes, result.NotChecked, []report.Case{}
	failures, _ := plan.Family.(*sweep.Failures)
	sizes, _ := plan.Family.(*sweep.Sizes)
	if sizes != nil {
		s.Name += ", " + file.Routing.Value + " routing"
		for i := range sizes.Len() {
			s.Sizes = append(s.Sizes, sizes.Name(i))
		}
	} else if err := r.recordHealthy(ctx, file, failures, result.Healthy); err != nil {
		return files.At(r.subject.arg, 0, err)
	}
	for _, c := range result.Harmful {
		row, alone := report.Case{Number: c.Index + 1}, r.subject
		if sizes != nil {
			arg, routes := sizes.Size(c.Index)
			alone = alone.with("routing", cmp.Or(routes, alone.flags.Get("routing")))
			if row.Size = c.Name; alone.flags.Get("topology") == "" {
				alone.arg = arg
			} else if arg != alone.arg {
				alone = alone.with("topology", arg)
			}
		} else {
			row.Failed = failures.Failed(c.Index)
			alone = alone.with("fail", slices.Concat(alone.flags["fail"], row.Failed)...)
		}
		row.Outcome = report.NewOutcome(c.Outcome, r.checkCommand(alone))
		s.Harmful = append(s.Harmful, row)
	}
	s.Tally()
	r.out.draw(func() *scene.Scene { return drawParts(s, failures) })
	if s.Shard != nil {
		return s.Seal()
	}
	return nil
}

// recordHealthy says what is swept, and how the design fares before it.
func (r *sweepRun) recordHealthy(
	ctx context.Context, file *designfile.File, f *sweep.Failures, h *sweep.Healthy,
) error {
	s := r.subject
	if len(file.Fail) == 0 {
		s = s.with("reroute") // it has nothing to answer yet
	}
	healthy, err := report.NewHealthy(ctx, h.Checked, report.NewOutcome(h.Outcome, r.checkCommand(s)))
	r.report.Failures = &report.Failures{
		Part: f.Part(), Each: f.Each, Parts: len(f.Parts), Sets: f.Sets.String(), Healthy: healthy,
		Routes: f.Healthy.Response(), Reroute: file.Reroute.Value,
		RerouteAlone: report.NewOutcome(h.Reroute, "").Unsafe(),
	}
	if f.Sampled() {
		r.report.Failures.Seed = &f.Seed
	}
	return err
}

func drawParts(s *report.Sweep, f *sweep.Failures) *scene.Scene {
	named := map[string]design.Part{}
	for _, p := range f.Parts {
		named[p.Name] = p
	}
	weak := make([]draw.Weakness, len(s.Critical))
	for i, c := range s.Critical {
		weak[i] = draw.Weakness{
			Links: named[c.Name].Links, Router: named[c.Name].Router, Cases: c.Cases,
			Stuck: c.Deadlocked+c.Livelocked > 0, Cut: c.Disconnected > 0, Lost: c.Broken,
		}
	}
	title := fmt.Sprintf("The %ss that matter in %s", s.Failures.Part, s.Name)
	caption := []string{s.Scope() + ".", s.Failures.Response(), "Result: " + s.Headline() + "."}
	return draw.Sweep(f.Healthy.Design.Network, title, caption, weak)
}

// command runs the whole sweep. It has every flag that bears on the report, in one order.
func (r *sweepRun) command() string {
	words := slices.Concat([]string{"cdg", "sweep"}, r.subject.args(),
		r.FailLinks.words("--fail-links"), r.FailRouters.words("--fail-routers"), r.Sample.words("--sample"))
	if r.Sample > 0 {
		words = append(words, "--seed", strconv.FormatUint(r.failing().Seed, 10))
	}
	return text.Command(slices.Concat(words, r.Proof.words(), r.Pass.words())...)
}

// checkCommand gives a case the same verdict and exit code as the sweep does.
func (r *sweepRun) checkCommand(s subject) string {
	return text.Command(slices.Concat([]string{"cdg", "check"}, s.args(), r.Proof.words(), r.Pass.words())...)
}

// digestReader sums what is read through it.
type digestReader struct {
	from io.Reader
	sum  hash.Hash
	used bool
}

func (r *digestReader) Read(p []byte) (int, error) {
	r.used = true
	return io.TeeReader(r.from, r.sum).Read(p)
}

// digests stands for all that was read, so that a merge can tell that the shards read the same.
func digests(stdin *digestReader, paths []string) ([]report.Digest, error) {
	all := []report.Digest{}
	if stdin.used {
		all = append(all, report.Digest{File: "stdin", SHA256: hex.EncodeToString(stdin.sum.Sum(nil))})
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slice.Map(paths, files.OnDisk)))) {
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			continue // the list has its files
		}
		if err != nil || !info.Mode().IsRegular() {
			const cause = "shards must read plain files, which can be compared; save this to one"
			return nil, files.At(path, 0, errors.New(cause))
		}
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, f)
		if err := errors.Join(err, f.Close()); err != nil {
			return nil, err
		}
		all = append(all, report.Digest{File: filepath.ToSlash(path), SHA256: hex.EncodeToString(sum.Sum(nil))})
	}
	return all, nil
}
