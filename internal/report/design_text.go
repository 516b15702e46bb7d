package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// routedBy heads the column of the user's lines.
const routedBy = "routed by"

// section says all that check has found.
func (d *Design) section() *section {
	s := &section{
		name: d.Name, status: statusOf(d.Gate.Passed), findings: d.findings, tests: d.Gate.Tests,
		head: d.head(), assumes: d.Assumes, notChecked: without(d.NotChecked, routing.StarvationCaveat),
		warnings: d.warnings(), illustration: d.illustration,
	}
	s.example.styled(doubt, "%s", d.caveat())
	if w := d.Deadlock.Witness; w != nil {
		d.introduce(&s.example, analyze.OnDeadlock)
		shown, left := w.shown(), len(w.Packets)
		packetTable(&s.example, shown)
		for _, b := range shown {
			left -= 1 + b.others
		}
		s.example.more(left)
		w.remark(&s.body)
		d.describeModule(&s.body, analyze.OnDeadlock)
	} else if d.Deadlock.Suspects != nil {
		s.body.line("  suspects: %s", abridge(d.Deadlock.Suspects, shownChannels, ", "))
	}
	d.describeCycles(&s.body)
	if l := d.Livelock; l.Packet != nil {
		d.introduce(&s.body, analyze.OnLivelock)
		t := s.body.table(3, "packet", "can circle through", routedBy)
		t.row(l.Packet.String(), abridge(l.Loop, shownChannels, ", "), l.Packet.place())
		d.describeModule(&s.body, analyze.OnLivelock)
	}
	d.describeRoutes(&s.body)
	d.describeStarvation(&s.body)
	if d.Baseline != nil {
		s.news = d.Baseline.news()
		d.Baseline.describe(&s.changes)
	}
	simulated := slices.ContainsFunc(d.Gate.Tests, func(t Test) bool { return t.Name == string(gate.Simulate) })
	if d.Starvation == nil && !simulated {
		s.otherCaveats.line("Starvation is not checked: %s", d.command("sim"))
	}
	s.closing.line("Next: %s", d.Next)
	return s
}

// title describes the design in a line.
func (d *Design) title() string {
	size := text.Count(d.Dependencies, "dependency")
	if p := d.Partitions; p != nil && p.Shown != nil {
		size = text.Count(len(p.Jobs), "job") + " that may overlap"
	}
	return fmt.Sprintf("%s: %s, %s", d.subject(), text.Count(d.Channels, "channel"), size)
}

func (d *Design) subject() string {
	vcs := text.Count(d.VCs, "VC")
	if d.FewestVCs != d.VCs {
		vcs = fmt.Sprintf("%d to %s", d.FewestVCs, vcs)
	}
	if d.Planes != nil {
		vcs = text.Count(len(d.Planes), "plane") + " of " + vcs
	}
	parts := []string{d.Name, d.Routing + " routing", d.Switching.String(), vcs}
	if d.Bubble {
		parts[2] += " with bubbles"
	}
	if d.Switching == routing.Bufferless {
		parts = parts[:3]
	}
	parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" || s == " routing" })
	return strings.Join(parts, ", ")
}

func (d *Design) head() (b blocks) {
	b.heading(d.title(), append(d.planesNote(), d.Notes...)...)
	b.gap()
	b.findings(d.findings)
	b.gap()
	return b
}

// introduce starts the example of a property with the values that it needs, if any.
func (d *Design) introduce(b *blocks, p analyze.Property) {
	b.gap()
	if values := d.finding(p).Member; values != "" {
		b.line("  With %s:", values)
	}
}

// describeRoutes shows the packets that go astray, and those that leave their boxes.
func (d *Design) describeRoutes(b *blocks) {
	if d.Delivery.Faults != nil {
		d.introduce(b, analyze.OnDelivery)
		d.Delivery.describe(b)
		d.describeModule(b, analyze.OnDelivery)
	}
	if d.Partitions != nil {
		d.Partitions.describe(b)
	}
}

func (f Flow) String() string {
	if f.Class != "" {
		return f.Class + " from " + f.Source + " to " + f.Dest
	}
	return f.Source + " to " + f.Dest
}

// place writes the lines, naming each file once.
func (f Flow) place() string {
	var parts []string
	for i, line := range f.Lines {
		if i > 0 && line.File == f.Lines[i-1].File && line.Number > 0 {
			parts = append(parts, strconv.Itoa(line.Number))
		} else {
			parts = append(parts, line.own().String())
		}
	}
	return abridge(parts, shownInCell, ", ")
}

// shown is the packets for a screenful. A cycle that is cut off explains little, so one of up to twice the usual rows
// is whole. A longer one keeps the packets that wait to send a message, as they are what closes it.
func (w *Witness) shown() []Blocked {
	if len(w.groups) <= 2*shownPackets {
		return w.groups
	}
	rest := slices.Clone(w.groups[shownPackets:])
	senders := slices.DeleteFunc(rest, func(b Blocked) bool { return b.ToSend == nil })
	return slices.Concat(w.groups[:shownPackets], first(senders, shownPackets))
}

// remark says what the table of packets does not: their sizes, and that they need bringing into place.
func (w *Witness) remark(b *blocks) {
	var sizes []int
	held := 0
	for _, packet := range w.Packets {
		sizes, held = append(sizes, packet.Flits), held+len(packet.Holds)
	}
	slices.Sort(sizes)
	switch f := w.flow; {
	case f.Switching == routing.Wormhole && f.Reuse == routing.ReuseTail:
		lengths := text.Some(slices.Compact(sizes), shownInCell, strconv.Itoa)
		b.line("  With buffers of %s and packets of %s, each head is granted a full VC and waits for it.",
			text.Count(w.Buffer, "flit"), text.Plural(lengths, "flit"))
	case f.Wait == routing.WaitOne:
		b.line("  Each packet has committed to that one channel.")
	case f.Wait == routing.WaitPort:
		b.line("  Each packet has committed to that port.")
	case f.Bubble:
		b.line("  Each buffer has room for two packets, and a packet enters a ring only where both places are free.")
	}
	if len(w.Moves) > held {
		b.line("  Some cross other channels first: --format json has the %s that bring them into place.",
			text.Count(len(w.Moves), "move"))
	}
}

func edgeTable(b *blocks, asks string, edges []Edge) {
	t := b.table(3, "packet", "holds", asks, routedBy)
	for _, e := range edges {
		t.row(e.String(), e.From, e.To, e.place())
	}
}

func (d *Design) describeCycles(b *blocks) {
	const shownCycles = 3
	for i, cycle := range d.Listed {
		b.gap()
		b.line("  cycle %d, of %s:", i+1, text.Count(len(cycle), "channel"))
		edgeTable(b, "may ask for", cycle)
	}
	witnessed := d.Deadlock.Witness != nil && (len(d.Cycles) == 1 || d.Open != nil)
	if d.Listed != nil || d.Deadlock.Verdict == analyze.Safe || witnessed {
		return
	}
	b.gap()
	for i, cycle := range first(d.Cycles, shownCycles) {
		b.line("  cycle %d: %s", i+1, abridge(cycle, shownChannels, ", "))
	}
	if more := len(d.Cycles) - shownCycles; more > 0 {
		b.line("  and %s more; --list-cycles N lists them", text.Number(more))
	}
}

// caveat says how the deadlock verdict changes under other flow control, or is empty.
func (d *Design) caveat() string {
	var parts []string
	under := map[analyze.Verdict][]string{}
	for _, v := range d.Deadlock.Variants {
		under[v.Verdict] = append(under[v.Verdict], v.Under)
	}
	if fails := under[analyze.Unsafe]; fails != nil {
		parts = append(parts, "deadlocks under "+text.Join(fails, "or"))
	}
	if unsure := under[analyze.Undecided]; unsure != nil {
		parts = append(parts, "is not proved safe under "+text.Join(unsure, "or"))
	}
	if parts == nil || d.Deadlock.Verdict != analyze.Safe {
		return ""
	}
	return "The pass rests on the stated flow control: it " + text.Join(parts, "and") + ". --strict shows why."
}
