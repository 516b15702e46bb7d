package report

import (
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// Part is a run of the channels that a packet holds: one branch of a multicast, or one message of a transaction.
type Part struct {
	Flow
	// Parent is the part that it continues, counted from 0, or -1 for the first.
	Parent int      `json:"parent"`
	Holds  []string `json:"holds"`
	// Waits are alternatives. The packet needs one channel for each part that waits.
	Waits []string `json:"waits"`
}

// shownParts bounds the rows of one packet in text.
const shownParts = 12

// labelled is the flow that a whole label names.
func labelled(l routing.Label) Flow { return Flow{Class: l.Class, Source: l.From, Dest: l.To} }

func (n namer) blocked(m routing.Scheduled, p analyze.TracedPacket) Blocked {
	b := Blocked{Flow: n.flow(p.Head), Flits: m.Flits, Holds: n.channels(m.Holds), Waits: n.channels(m.Waits)}
	for _, part := range p.Parts {
		b.ToSend = ordered.Add(b.ToSend, part.As...)
		if len(p.Parts) > 1 {
			holds, waits := n.channels(part.Holds), n.channels(part.Waits)
			b.Parts = append(b.Parts, Part{labelled(part.Label), part.Parent, holds, waits})
		}
	}
	return b
}

// together is a group of the packets as one, whose channels have ranges of VCs.
func (n namer) together(packets []Blocked, g draw.Group) Blocked {
	b := packets[g.Packets[0]]
	b.Holds, b.Waits, b.Parts, b.Lines, b.others = nil, nil, slices.Clone(b.Parts), nil, len(g.Packets)-1
	for _, i := range g.Packets {
		b.Lines = ordered.Add(b.Lines, packets[i].Lines...)
	}
	for k, part := range g.Parts {
		holds, waits := n.wires(part.Holds), n.wires(part.Waits)
		b.Holds, b.Waits = append(b.Holds, holds...), ordered.Add(b.Waits, waits...)
		if b.Parts != nil {
			b.Parts[k].Holds, b.Parts[k].Waits = holds, waits
		}
	}
	return b
}

func (n namer) wires(list []draw.Wire) []string {
	return text.Each(list, func(w draw.Wire) string { return w.Name(n.Network) })
}

// howMany follows the name of a flow, if it stands for other packets too.
func howMany(others int) string {
	if others == 0 {
		return ""
	}
	return " (" + text.Count(others+1, "packet") + ")"
}

// awaits says what the packet waits for, with at most limit alternatives in a row.
func (b Blocked) awaits(limit int) string {
	var each []string
	for _, part := range b.Parts {
		if len(part.Waits) > 0 {
			each = append(each, abridge(part.Waits, limit, " or "))
		}
	}
	switch {
	case len(b.Waits) == 0:
		return "the packet ahead of it"
	case len(each) > 1:
		return strings.Join(each, ", and ")
	}
	return abridge(b.Waits, limit, " or ") + b.purpose()
}

func (b Blocked) purpose() string {
	if b.ToSend == nil {
		return ""
	}
	return ", to send " + text.Join(b.ToSend, "or")
}

// rows has a name, what is held and what is awaited for the packet, or else for each part, as a tree.
func (b Blocked) rows() (rows [][]string) {
	if b.Parts == nil {
		return [][]string{{b.String(), abridge(b.Holds, shownInCell, ", "), b.awaits(shownInCell)}}
	}
	indents := make([]string, len(b.Parts))
	for i, part := range b.Parts {
		name, waits := part.String(), abridge(part.Waits, shownInCell, " or ")
		if waits != "" {
			waits += b.purpose()
		}
		if part.Parent >= 0 {
			if name == b.Parts[part.Parent].String() {
				name = "branch"
			}
			joint, below := "└ ", "  "
			if slices.ContainsFunc(b.Parts[i+1:], func(later Part) bool { return later.Parent == part.Parent }) {
				joint, below = "├ ", "│ "
			}
			name, indents[i] = indents[part.Parent]+joint+name, indents[part.Parent]+below
		}
		rows = append(rows, []string{name, abridge(part.Holds, shownInCell, ", "), waits})
	}
	return rows
}

// tree is the parts of the packet as lines of text, if it has any.
func (b Blocked) tree() string {
	if b.Parts == nil {
		return ""
	}
	var lines []string
	for _, row := range b.rows() {
		if row[1] != "" {
			row[0] += " holds " + row[1]
		}
		if row[2] != "" {
			row[0] += " waits for " + row[2]
		}
		lines = append(lines, text.Printable(row[0]))
	}
	return strings.Join(lines, "\n")
}

// packetTable prints packets, each with the lines that route it.
func packetTable(out *blocks, packets []Blocked) {
	t := out.table(3, "packet", "holds", "waits for", routedBy)
	for _, b := range packets {
		rows, place := b.rows(), b.place()
		rows[0][0] += howMany(b.others)
		if more := len(rows) - shownParts; more > 1 {
			rows = append(rows[:shownParts], []string{"(" + text.Number(more) + " more)", "", b.awaits(shownInCell)})
		}
		for _, row := range rows {
			t.row(row[0], orDash(row[1]), row[2], place)
			place = ""
		}
	}
}
