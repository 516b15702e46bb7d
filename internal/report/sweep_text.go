package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/text"
)

// shownCases bounds the rows of each kind of harm, so that a rare kind is not crowded out.
const shownCases = 12

// Document is one section, with a test for each case that does not pass.
func (s *Sweep) Document() *Document {
	headline, healthy := s.Headline(), s.healthy()
	out := &section{
		name: s.Name, status: statusOf(s.Exit() == 0), tests: s.failing(),
		whole:      &Test{Name: "sweep", Passed: s.Exit() == 0, Message: headline, detail: s.Command},
		assumes:    slices.Concat(healthy.Assumes, without(s.Assumes, healthy.Assumes...)),
		notChecked: slices.Concat(healthy.NotChecked, without(s.NotChecked, healthy.NotChecked...)),
	}
	if out.status == passed && (len(s.Harmful) > 0 || healthy.Verdict != analyze.Safe) {
		out.warnings = append(out.warnings, warning{"sweep", headline})
	}
	if out.status == passed && healthy.Caveat != "" {
		out.warnings = append(out.warnings, warning{"deadlock of the healthy design", healthy.Caveat})
	}
	out.closing.styled(verdictCell(s.Verdict).Style, "%s", text.Sentence(headline))
	if h := s.Shard; h != nil {
		out.status, out.whole.Name = min(out.status, partial), fmt.Sprintf("shard %d of %d", h.Index, h.Of)
		out.head.styled(doubt, "Shard %d of %d: only %s of %s. This is no verdict on the whole sweep.",
			h.Index, h.Of, text.Part(s.Cases, h.Cases), text.Count(h.Cases, "case"))
		out.closing.line("Next: write every shard with --report json=FILE, then cdg sweep --merge FILE...")
	}
	if s.Failures == nil {
		out.notChecked = append(out.notChecked, "other sizes")
	} else {
		healthy.describe(&out.head)
	}
	s.describeCounts(&out.body)
	s.describeCases(&out.body)
	s.describeCritical(&out.body)
	out.body.gap()
	out.body.sentences(s.Notes...)
	return &Document{command: "cdg sweep", headline: headline, sections: []*section{out}}
}

// failing has the healthy design and the cases, where they do not pass.
func (s *Sweep) failing() (tests []Test) {
	add := func(name string, o Outcome) {
		if o.Exit != 0 {
			detail := o.why() + "\n" + o.Command
			tests = append(tests, Test{Name: name, Message: o.harm().Text, refused: o.Error != "", detail: detail})
		}
	}
	add("healthy", s.healthy().Outcome)
	for _, c := range s.worstFirst() {
		add(c.Label(), c.Outcome)
	}
	return tests
}

func (h Healthy) describe(b *blocks) {
	b.heading(h.Title, h.Notes...)
	b.gap()
	verdict := verdictCell(h.Verdict)
	if h.Verdict == analyze.Safe {
		b.line("The healthy design is safe.")
	} else {
		b.styled(verdict.Style, "The design is %s already, before any of these failures: %s", verdict.Text, h.Command)
	}
	b.findings(h.findings())
	if h.Caveat != "" {
		b.styled(doubt, "%s", h.Caveat)
	}
}

// Scope says which cases the sweep has.
func (s *Sweep) Scope() string {
	f, cases := s.Failures, s.Cases
	if s.Shard != nil {
		cases = s.Shard.Cases
	}
	if f == nil {
		return s.Name + ": " + text.Count(cases, "size")
	}
	failing := fmt.Sprintf("Failing %d of %s", f.Each, text.Count(f.Parts, f.Part))
	if f.Seed != nil {
		return fmt.Sprintf("%s: a sample of %s among %s sets, with seed %d",
			failing, text.Number(cases), text.Magnitude(f.Sets), *f.Seed)
	}
	return failing + " in every way: " + text.Count(cases, "case")
}

// Response says what becomes of the routes after a failure.
func (f *Failures) Response() string {
	switch f.Routes {
	case "recomputed":
		return "Routes are recomputed for each case."
	case "rerouted":
		if f.RerouteAlone != nil {
			return fmt.Sprintf("Each case is rerouted by %s, which is unsafe (%s) even with nothing failed: "+
				"the harm need not come from the %ss.", f.Reroute, strings.Join(f.RerouteAlone, ", "), f.Part)
		}
		return "Each case is rerouted by " + f.Reroute + "."
	case "stale":
		return "Routes stay stale, so a failure can only lose some; --reroute ROUTING replaces them."
	}
	return "The routes of some classes are recomputed, and those of others stay stale."
}

func (s *Sweep) describeCounts(b *blocks) {
	b.heading(s.Scope())
	if s.Failures != nil {
		b.line("%s", s.Failures.Response())
	}
	t, sum := b.table(2), s.Harmless
	if s.Failures == nil {
		t.row("safe", text.Number(s.Harmless), abridge(s.safeSizes(), shownChannels, ", "))
	} else {
		t.row("harmless", text.Number(s.Harmless))
	}
	counts := []int{s.Deadlocked, s.Livelocked, s.Disconnected, s.Starved, s.Undecided, s.Refused}
	for i, name := range []string{"deadlocked", "livelocked", "disconnected", "starved", "undecided", "refused"} {
		sum += counts[i]
		if name != "refused" && name != "starved" || counts[i] > 0 {
			t.row(name, text.Number(counts[i]))
		}
	}
	if sum > s.Cases {
		b.line("A case with several harms counts under each.")
	}
}

func (s *Sweep) safeSizes() (safe []string) {
	for i, size := range s.Sizes {
		_, harmful := slices.BinarySearchFunc(s.Harmful, i+1, func(c Case, number int) int { return c.Number - number })
		if !harmful && (s.Shard == nil || i%s.Shard.Of == s.Shard.Index-1) {
			safe = append(safe, size)
		}
	}
	return safe
}

// harm says in a few words what is wrong.
func (o Outcome) harm() cell {
	if o.Error != "" {
		return cell{"refused", bad}
	}
	var harms []string
	for _, f := range o.findings() {
		switch {
		case f.Verdict == analyze.Undecided:
			harms = append(harms, string(f.Property)+" undecided")
		case f.Verdict == analyze.Unsafe && f.Property == analyze.OnDelivery:
			harms = append(harms, "disconnected")
		case f.Verdict == analyze.Unsafe:
			harms = append(harms, string(f.Property))
		}
	}
	if harms == nil {
		return cell{"routes lost in reading", doubt}
	}
	return cell{strings.Join(harms, ", "), verdictCell(o.Verdict).Style}
}

// why has a line for each finding that is not safe.
func (o Outcome) why() string {
	if o.Error != "" {
		return o.Error
	}
	var lines []string
	for _, f := range o.findings() {
		if f.Verdict != analyze.Safe {
			lines = append(lines, fmt.Sprintf("%s is %s: %s", f.Property, f.Verdict, f.Reason))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "routes were lost in reading, so the verdicts may not hold")
}

// worstFirst is the harmful cases: of failures, those that deadlock or livelock and then those that lose most pairs.
// Sizes stay in order.
func (s *Sweep) worstFirst() []Case {
	if s.Failures == nil {
		return s.Harmful
	}
	stuck := func(c Case) int { return max(c.Deadlock.fails(), c.Livelock.fails()) }
	byHarm := func(a, b Case) int { return cmp.Or(stuck(b)-stuck(a), cmp.Compare(b.Broken, a.Broken)) }
	return slices.SortedStableFunc(slices.Values(s.Harmful), byHarm)
}

func (s *Sweep) describeCases(b *blocks) {
	b.gap()
	t, shown := b.table(2, "harm", "pairs lost", "to see why"), map[string]int{}
	worse := slices.DeleteFunc(slices.Clone(s.worstFirst()), func(c Case) bool { return !s.worse(c) })
	var refusals []Case
	for _, c := range worse {
		harm, lost := c.harm(), ""
		if shown[harm.Text]++; shown[harm.Text] > shownCases {
			continue
		}
		if c.Broken > 0 {
			lost = text.Number(c.Broken)
		} else if s.Disconnected > 0 {
			lost = "-"
		}
		t.row().mark(harm).rest(lost, c.Command)
		if c.Error != "" {
			refusals = append(refusals, c)
		}
	}
	b.more(len(worse) - len(t.rows))
	if f := s.Failures; f != nil && len(worse) > 0 && f.Healthy.Broken > 0 && f.Routes == "stale" && f.Part == "cable" {
		b.line("The pairs lost include the %s lost already.", text.Number(f.Healthy.Broken))
	}
	if n := len(s.Harmful) - len(worse); n > 0 {
		b.line("Not listed, as no worse than the design already is: %s. --format json lists all.",
			text.Count(n, "case"))
	}
	undecided := func(c Case) bool {
		return c.Verdict == analyze.Undecided && c.with(analyze.Undecided) != nil && s.worse(c)
	}
	if i := slices.IndexFunc(s.Harmful, undecided); i >= 0 {
		why, _, _ := strings.Cut(s.Harmful[i].why(), "\n")
		b.line("The first that is undecided, %s: %s.", s.Harmful[i].Label(), why)
	}
	if refusals != nil {
		b.gap()
		b.line("Refused, and so not checked:")
		t = b.table(2)
		for _, c := range refusals {
			t.row(c.Label(), strings.ReplaceAll(c.Error, "\n", "; "))
		}
	}
}

func (s *Sweep) describeCritical(b *blocks) {
	// With one failure to a case, the rows have said it all.
	if s.Critical == nil || s.Failures.Each == 1 {
		return
	}
	b.gap()
	b.line("The %ss that matter most:", s.Failures.Part)
	t := b.table(2, s.Failures.Part, "harmful cases", "deadlocked", "livelocked", "disconnected")
	for _, c := range first(s.Critical, shownPackets) {
		t.row(c.Name).rest(text.Each([]int{c.Cases, c.Deadlocked, c.Livelocked, c.Disconnected}, text.Number)...)
	}
	b.more(len(s.Critical) - shownPackets)
}

// Headline sums up the sweep in a line, with no full stop.
func (s *Sweep) Headline() string {
	noun, unsafe := "case", 0
	if s.Failures == nil {
		noun = "size"
	}
	for _, c := range s.Harmful {
		unsafe += one(c.Verdict == analyze.Unsafe)
	}
	all := text.Count(s.Cases, noun)
	var parts []string
	if healthy := s.healthy(); healthy.Verdict != analyze.Safe {
		parts = append(parts, healthy.Verdict.String()+" even when healthy")
	} else if healthy.Exit != 0 {
		parts = append(parts, "undecided even when healthy")
	}
	counts := []int{unsafe, len(s.Harmful) - unsafe - s.Refused, s.Refused}
	for i, what := range []string{"unsafe", "undecided", "refused"} {
		if counts[i] > 0 {
			parts = append(parts, fmt.Sprintf("%s in %s of %s", what, text.Part(counts[i], s.Cases), all))
		}
	}
	if s.FirstUnsafe != "" {
		parts = append(parts, "the first to fail is "+s.FirstUnsafe)
	}
	switch {
	case s.Shard != nil && parts == nil:
		return "no harm in this shard's " + all
	case s.Shard != nil:
		return "in this shard alone: " + strings.Join(parts, "; ")
	case parts != nil && s.Passed:
		parts = append(parts, "--only or --allow-undecided lets it pass")
	case parts == nil && s.Failures != nil && s.Failures.Seed != nil:
		return "safe in the sample of " + all + "; the other sets were not tried"
	case parts == nil:
		return "safe in every " + noun
	}
	return strings.Join(parts, "; ")
}
