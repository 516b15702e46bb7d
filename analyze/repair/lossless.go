package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
	"github.com/cdg/cdg/routing/format"
)

// This file finds the repairs that a lossless Ethernet can load. Its switches cannot prohibit a turn, or keep an escape.

// The kinds of repair for a lossless Ethernet.
const (
	Priority Kind = "priority" // keep every route, and move a packet that bounces to another lossless priority
	OneAS    Kind = "as"       // give the switches of a tier one AS, so that BGP has no path that bounces
)

func isForEthernet(by Kind) bool { return by == Priority || by == OneAS }

// wantsLossless reports whether o asks for those repairs, or leaves the choice to a design that has no others.
func wantsLossless(d *routing.Design, o Options) bool {
	if d == nil || len(o.By) > 0 {
		return slices.ContainsFunc(o.By, isForEthernet)
	}
	return isLossless(d)
}

func isLossless(d *routing.Design) bool {
	return d != nil && d.Jam == format.PFCDeadlock && d.Messages == nil && d.Jobs == nil && d.Transition == nil
}

func findLossless(ctx context.Context, d *routing.Design, o Options) (*Result, error) {
	switch other := slices.IndexFunc(o.By, func(by Kind) bool { return !isForEthernet(by) }); {
	case !isLossless(d):
		return nil, errors.New("the repairs by priority and as are for a lossless Ethernet with one routing")
	case other >= 0:
		return nil, fmt.Errorf("the repairs by priority and as cannot be tried together with %s", o.By[other])
	case o.MaxVCs < 0 || o.MaxHops < 0:
		return nil, errors.New("a limit cannot be negative")
	}
	o.Check.NoStarvation = true // these repairs leave the arbiters as they are
	before, err := analyze.Check(ctx, d, o.Check)
	if err != nil {
		return nil, err
	}
	r := &Result{Before: before}
	p := fix.Problem{Before: before, Check: o.Check, MaxVCs: o.MaxVCs, File: design.Remembered(d)}
	finders := map[Kind]func(context.Context, fix.Problem) (Fix, error){Priority: byPriority, OneAS: byOneAS}
	for _, by := range []Kind{Priority, OneAS} {
		if before.Verdict == analyze.Safe || len(o.By) > 0 && !slices.Contains(o.By, by) {
			continue
		}
		var f Fix
		if err = beyondRepair(before); err == nil {
			f, err = finders[by](ctx, p)
		}
		if fix.Refused(err) || errors.Is(err, cdg.ErrTooLarge) {
			r.Refusals = append(r.Refusals, Refusal{by, err.Error()})
			continue
		}
		if err == nil {
			f.Cost, err = CostOf(ctx, before, f.After)
		}
		if err != nil {
			return nil, err
		}
		r.Fixes = append(r.Fixes, f)
	}
	slices.SortStableFunc(r.Fixes, func(a, b Fix) int {
		return cmp.Or(cmp.Compare(a.After.Delivery.Broken, b.After.Delivery.Broken), a.Cost.compare(b.Cost))
	})
	return r, r.KeepWithinHops(ctx, o.MaxHops)
}

// tiersOf gives the tiers that net has, or else each switch's distance from the nearest with hosts.
func tiersOf(net *routing.Network) []int {
	tiers := make([]int, net.Nodes())
	var queue []routing.Node
	for v := range routing.Node(net.Nodes()) {
		if tiers[v] = net.Tier(v); tiers[v] < 0 && len(net.EndpointsAt(v)) > 0 {
			tiers[v], queue = 0, append(queue, v)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, l := range net.Wired(queue[0]) {
			if to := net.To(l); tiers[to] < 0 {
				tiers[to], queue = tiers[queue[0]]+1, append(queue, to)
			}
		}
	}
	return tiers
}
