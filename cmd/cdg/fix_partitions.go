package main

import (
	"context"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/report"
)

// keepInBoxes holds r to what check asks of partitions: a design or a fix with a route out of its box is not safe.
// It gives the findings on the jobs before any repair, or nil if file has no partitions.
func keepInBoxes(ctx context.Context, file *designfile.File, r *repair.Result, o repair.Options) (*report.Partitions, error) {
	m, err := machine(ctx, file)
	if m == nil || err != nil {
		return nil, err
	}
	survey, err := explain(ctx, m, file, r.Before, o.Check)
	if err != nil {
		return nil, err
	}
	reason := "what it found sends routes out of their boxes"
	if survey.Leavers() != nil {
		before := *r.Before
		before.Verdict = analyze.Unsafe
		r.Before, reason = &before, "routes would still leave their boxes; mend them first"
	}
	return report.NewPartitions(survey), dropFixes(r, func(fix repair.Fix) (string, error) {
		after, err := m.Explain(ctx, fix.After, o.Check, true)
		if err != nil || after.Leavers() == nil {
			return "", err
		}
		return reason, nil
	})
}
