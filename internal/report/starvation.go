package report

import (
	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/routing"
)

// Starvation is the finding on starvation: if unsafe, the packet that waits, where and for what, and its rivals.
type Starvation struct {
	Finding
	Router string `json:"router,omitempty"`
	// Waits is the channels that the arbiter hands out. It is left out if that is the way out to an endpoint.
	Waits  []string    `json:"waits,omitempty"`
	Victim *Contender  `json:"victim,omitempty"`
	Rivals []Contender `json:"rivals,omitempty"`
}

// Contender is a flow, and the channels by which it comes to the arbiter. It has none if its source is there.
type Contender struct {
	Flow
	WayIn []string `json:"way_in"`
}

// newStarvation is nil if the design does not say who wins a conflict.
func newStarvation(r *analyze.Result) *Starvation {
	if r.Starvation == nil {
		return nil
	}
	s, shown := &Starvation{Finding: Finding(r.Starvation.Finding)}, r.Example(analyze.OnStarvation)
	siege, n := shown.Starvation.Siege, newNamer(shown)
	if siege == nil {
		return s
	}
	contender := func(trip []routing.Position) Contender {
		return Contender{n.flow(trip[len(trip)-1]), append([]string{}, n.path(trip[1:])...)}
	}
	s.Router, s.Waits, s.Victim = n.NodeName(siege.Head().At), n.channels(siege.Waits), new(contender(siege.Victim))
	for _, rival := range siege.Rivals {
		s.Rivals = append(s.Rivals, contender(rival))
	}
	return s
}

func (d *Design) describeStarvation(b *blocks) {
	s := d.Starvation
	if s == nil || s.Victim == nil {
		return
	}
	d.introduce(b, analyze.OnStarvation)
	output := "the way out of the network"
	if len(s.Waits) > 0 {
		output = abridge(s.Waits, shownChannels, ", ")
	}
	b.line("  They meet at %s, at the arbiter for %s:", s.Router, output)
	t := b.table(3, "packet", "comes by", "and", routedBy)
	row := func(c Contender, fate string) {
		way := "its source"
		if len(c.WayIn) > 0 {
			way = abridge(c.WayIn, shownChannels, ", ")
		}
		t.row(c.String(), way, fate, c.place())
	}
	row(*s.Victim, "waits")
	for _, rival := range first(s.Rivals, shownPackets) {
		row(rival, "wins")
	}
	b.more(len(s.Rivals) - shownPackets)
	if len(s.Rivals) == 1 {
		b.line("  With packets of one flit and links of equal delay, the next arrives just as the VC has emptied.")
	} else {
		b.line("  With packets that are long enough, one rival is always back before another has passed.")
	}
	d.describeModule(b, analyze.OnStarvation)
}
