package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/text"
)

// shownHops bounds the routers and the rows of one path in text.
const shownHops = 40

// Document has the figures of many pairs or the paths of one, and what is known of a multistage network or embedding.
func (r *Route) Document() *Document {
	s := &section{status: statusOf(r.OK), assumes: r.Assumes, notChecked: r.NotChecked}
	b := &s.body
	b.heading(r.Title())
	if r.Figures != nil {
		r.describeFigures(b)
		r.describePairs(b)
	} else {
		for _, pair := range r.Pairs {
			r.describePair(b, pair)
		}
	}
	r.describeMultistage(b)
	if r.Embedding != nil {
		r.Embedding.describe(b)
	}
	b.gap()
	for _, note := range r.Notes {
		b.line("note: %s", note)
	}
	return single(s)
}

// Title names the design and its routing.
func (r *Route) Title() string {
	if r.Routing == "" || r.Routing == r.Design {
		return r.Design
	}
	return r.Design + ", " + r.Routing + " routing"
}

func (r *Route) describeFigures(b *blocks) {
	f := r.Figures
	b.gap()
	t, broken := b.table(3), cell{Text: "none"}
	if f.Delivery.Broken > 0 {
		broken = cell{text.Number(f.Delivery.Broken), bad}
	}
	t.row("pairs", strings.TrimSpace(text.Number(f.Delivery.Pairs)+" "+f.scope))
	t.row("broken pairs").mark(broken)
	if r.Diameter != nil {
		least, about := "", ""
		if f.Sampled > 0 {
			least, about = "at least ", "about "
		}
		t.row("diameter", least+text.Count(*r.Diameter, "hop"))
		t.row("mean hops", about+strconv.FormatFloat(math.Round(f.MeanHops*1000)/1000, 'f', -1, 64))
		paths := hugeFigure(f.MostPaths)
		if f.FewestPaths != f.MostPaths {
			paths = fmt.Sprintf("%s to %s, mean %s", hugeFigure(f.FewestPaths), paths, hugeFigure(f.MeanPaths))
		}
		if f.Sampled > 0 {
			paths += ", in the sample"
		}
		if f.Longest != nil {
			t.row("longest path", least+text.Count(*f.Longest, "hop"))
			t.row("paths per pair", paths)
		} else {
			t.row("longest path", "no bound: a packet can loop, so the figures below are of shortest paths alone")
			t.row("shortest paths per pair", paths)
		}
	}
	if l := f.Busiest; l != nil {
		content := l.Link + " carries " + text.Plural(text.Figure(l.Pairs), "pair")
		if l.Ties > 0 {
			content += ", tied with " + text.Count(l.Ties, "other link")
		}
		t.row("busiest link", content)
	} else if f.Sampled > 0 {
		sample := text.Count(f.Sampled, "destination")
		t.row("busiest link", "unknown: a sample of "+sample+" cannot show it; --exact measures all")
	}
	b.gap()
	f.Delivery.describe(b)
}

func hugeFigure(x float64) string {
	if x == math.MaxFloat64 {
		return "too many to sum"
	}
	return text.Figure(x)
}

func (r *Route) describePairs(b *blocks) {
	b.gap()
	t := b.table(3, "pair", "paths", "hops", "first path")
	for _, pair := range r.Pairs {
		t.row(pair.name(), shortCount(pair.Count), orDash(pair.hops()))
		if pair.Broken {
			t.mark(cell{"BROKEN: " + pair.Faults[0].explain(), bad})
		} else if pair.paths != nil {
			t.rest(abridge(pair.paths[0].Nodes, shownChannels, " -> "))
		}
	}
}

func (pair RoutePair) name() string {
	return Flow{Class: pair.Class, Source: pair.From, Dest: pair.To}.String()
}

func (pair RoutePair) hops() string {
	switch {
	case pair.Shortest == nil:
		return ""
	case pair.Longest == nil:
		return text.Number(*pair.Shortest) + " or more"
	case *pair.Longest > *pair.Shortest:
		return text.Number(*pair.Shortest) + " to " + text.Number(*pair.Longest)
	}
	return text.Number(*pair.Shortest)
}

// shortCount writes a decimal count in full, or if it is very long by its first digits.
func shortCount(digits string) string {
	if digits == infinite {
		return "infinitely many"
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return text.Number(n)
	}
	lead, _ := strconv.ParseFloat(digits[:1]+"."+digits[1:6], 64)
	return fmt.Sprintf("about %.2fe%d", lead, len(digits)-1)
}

// Summary says in one line how many paths the pair has.
func (pair RoutePair) Summary() string {
	if pair.Shortest == nil {
		return pair.name() + ": no path"
	}
	paths, hops := text.Plural(shortCount(pair.Count), "path"), text.Plural(pair.hops(), "hop")
	summary := pair.name() + ": " + paths + " of " + hops
	if pair.CountWithVCs != pair.Count {
		summary += " (" + shortCount(pair.CountWithVCs) + " if each choice of VCs counts)"
	}
	return summary
}

func (path Path) explain() string {
	return "the packet " + Fault{Cause: path.Cause, At: path.Nodes[len(path.Nodes)-1], Failed: path.Failed}.explain()
}

func (r *Route) describePair(b *blocks, pair RoutePair) {
	b.gap()
	b.line("%s", pair.Summary())
	for _, fault := range pair.Faults {
		b.gap()
		b.styled(bad, "BROKEN: %s", fault.explain())
		r.describePath(b, "its way", fault)
	}
	if pair.Loop != nil {
		b.gap()
		b.styled(doubt, "The packet can loop, though it need not.")
		r.describePath(b, "a loop", *pair.Loop)
	}
	b.gap()
	for i, path := range pair.paths {
		r.describePath(b, fmt.Sprintf("path %d, %s", i+1, text.Count(path.length, "hop")), path)
	}
	if pair.Count != strconv.Itoa(len(pair.paths)) {
		b.gap()
		b.line("Shortest paths come first; --list-paths N lists more.")
	}
}

// describePath prints the routers of a path, and a table of its hops if that says more.
func (r *Route) describePath(b *blocks, name string, path Path) {
	again := ""
	if path.LoopsTo != nil {
		again = ", and again from " + path.Hops[*path.LoopsTo].At
	}
	b.line("%s: %s%s", name, abridge(path.Nodes, shownHops, " -> "), again)
	vc, state := "VC", "state"
	if r.lanes {
		vc, state = "VL", "SL"
	}
	stateful := func(hop PathHop) bool { return !slices.Equal(hop.States, []int{0}) }
	states := r.lanes || !slices.Equal(path.States, []int{0}) || slices.ContainsFunc(path.Hops, stateful)
	more := func(hop PathHop) bool { return states || !hop.plain || hop.Messages != nil || hop.Lines != nil }
	if path.Lines == nil && !slices.ContainsFunc(path.Hops, more) {
		return
	}
	t := b.table(3, "at", "link", vc, state, "message", routedBy)
	for _, hop := range path.Hops {
		inState := ""
		if states {
			inState = runs(hop.States)
		}
		t.row(hop.At, hop.Link, runs(hop.VCs), inState, abridge(hop.Messages, 3, " or "))
		t.rest(Flow{Lines: hop.Lines}.place())
	}
	if path.Lines != nil {
		t.row(path.Nodes[len(path.Nodes)-1], "(end)", "", "", "", Flow{Lines: path.Lines}.place())
	}
	if cut := len(t.rows) - shownHops; cut > 1 {
		t.rows = slices.Replace(t.rows, shownHops-1, len(t.rows)-1, []cell{{Text: "(" + text.Number(cut) + " more)"}})
	}
	b.gap()
}

// runs writes ascending numbers, with three or more in a row as "0..3".
func runs(numbers []int) string {
	var parts []string
	for i := 0; i < len(numbers); i++ {
		text, last := strconv.Itoa(numbers[i]), i
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		if last-i >= 2 {
			text, i = text+".."+strconv.Itoa(numbers[last]), last
		}
		parts = append(parts, text)
	}
	return abridge(parts, shownInCell, ", ")
}
