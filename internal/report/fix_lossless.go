package report

import (
	"slices"
	"strconv"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/text"
)

// Lossless is what a repair of a lossless Ethernet adds.
type Lossless struct {
	Rules []repair.Rule `json:"rules,omitempty"`
	// SharedAS has the switches of each new AS.
	SharedAS [][]string `json:"shared_as,omitempty"`
	// Broken counts the pairs that lose their route. CutOff has the source and destination of up to 10,000.
	Broken int64       `json:"broken,omitempty"`
	CutOff [][2]string `json:"cut_off,omitempty"`
}

func newLossless(f repair.Fix) Lossless {
	return Lossless{f.Rules, f.SharedAS, f.After.Delivery.Broken, f.CutOff}
}

// promise says what holds for all of the fixes.
func (r *Repairs) promise() string {
	if slices.ContainsFunc(r.Fixes, func(f Fix) bool { return f.Broken > 0 }) {
		return "is free of deadlock and livelock"
	}
	switch {
	case r.Design.Starvation == nil:
		return "is safe on all three counts"
	case slices.ContainsFunc(r.Fixes, func(f Fix) bool { return f.Verdict != analyze.Safe }):
		return "is safe but for any starvation that it names"
	}
	return "is safe on all four counts"
}

// shownRules is how many switches the text lists.
const shownRules = 20

func (f Lossless) describeLossless(b *blocks) {
	if f.Broken > 0 {
		lost := text.Each(f.CutOff[:min(len(f.CutOff), shownInCell)], func(p [2]string) string {
			return p[0] + " to " + p[1]
		})
		if more := f.Broken - int64(len(lost)); more > 0 {
			lost = append(lost, text.Number(more)+" more")
		}
		b.styled(bad, "     This cuts off %s: %s.", text.Count(f.Broken, "pair"), text.Join(lost, "and"))
	}
	ports := func(names []string) string { return text.Some(names, shownInCell, func(s string) string { return s }) }
	for _, rule := range f.Rules[:min(len(f.Rules), shownRules)] {
		line := ""
		for i, names := range rule.Lossless {
			line += "; priority " + strconv.Itoa(i+1) + " is lossless on " + ports(names)
		}
		if len(rule.Bounce) > 0 {
			line += "; one up between " + ports(rule.Bounce)
		}
		b.line("     %s:%s.", rule.Switch, line[1:])
	}
	if len(f.Rules) > shownRules {
		b.line("     --format json has the rules of all %s.", text.Count(len(f.Rules), "switch"))
	}
}
