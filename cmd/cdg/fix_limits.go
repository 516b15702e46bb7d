package main

import (
	"context"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/analyze/repair"
)

// keepWithinHops drops the fixes that check would fail for a route of more than most links; 0 sets no limit.
func keepWithinHops(ctx context.Context, r *repair.Result, most int) error {
	if most == 0 {
		return nil
	}
	return dropFixes(r, func(fix repair.Fix) (string, error) {
		why, err := overHops(ctx, fix.After, most)
		if why != "" {
			why = "what it found is over the limit on hops: " + why
		}
		return why, err
	})
}

// overHops says how a design fails a limit of most links on a route, or is empty.
func overHops(ctx context.Context, r *analyze.Result, most int) (string, error) {
	tests, err := gate.Apply(ctx, r, gate.Rules{MaxHops: most})
	if err != nil || most == 0 || tests[len(tests)-1].Status == gate.Passed {
		return "", err
	}
	return tests[len(tests)-1].Message, nil
}

// dropFixes takes out the fixes for which objection gives a reason. A kind that loses all of its fixes is refused with the first.
func dropFixes(r *repair.Result, objection func(repair.Fix) (string, error)) error {
	var kept []repair.Fix
	var refusals []repair.Refusal
	for _, fix := range r.Fixes {
		switch reason, err := objection(fix); {
		case err != nil:
			return err
		case reason == "":
			kept = append(kept, fix)
		case !slices.ContainsFunc(refusals, func(old repair.Refusal) bool { return old.By == fix.By }):
			refusals = append(refusals, repair.Refusal{By: fix.By, Reason: reason})
		}
	}
	r.Fixes, r.Refusals = kept, append(r.Refusals, slices.DeleteFunc(refusals, func(refusal repair.Refusal) bool {
		return slices.ContainsFunc(kept, func(fix repair.Fix) bool { return fix.By == refusal.By })
	})...)
	return nil
}
