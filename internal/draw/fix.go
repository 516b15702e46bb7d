package draw

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// Beyond these, the marks of a fix would hide each other.
const (
	mostTurnsAtRouter = 3
	mostAddedChannels = 64 // unless the network is a grid
)

const changedTint = "#f9d9c0"

// Fix draws a design before and after its best fix. With no fix, it draws the design and says why.
func Fix(r *repair.Result) *scene.Scene {
	before, shown := findingOverlay(r.Before)
	if len(r.Fixes) == 0 {
		note := "No fix was found."
		if r.Before.Verdict == analyze.Safe {
			note = "No fix is needed."
		}
		before.Caption = append(before.Caption, note)
		return Map(shown.Design.Network, before)
	}
	fix := &r.Fixes[0]
	o := Overlay{Title: "After: " + fix.After.Verdict.String()}
	o.Caption = append([]string{text.Sentence(fix.Summary)}, caveats(fix.After)...)
	old, n := r.Before.Design.Network, fix.After.Design.Network
	steps, _ := chosenCycle(shown)
	var cycle []routing.Link
	for _, step := range steps {
		if l := linkOf(shown.Design.Network, step.channel); int(l) < min(old.Links(), n.Links()) {
			cycle = append(cycle, l)
		}
	}
	markProhibited(&o, n, fix.Prohibited, cycle)
	markAddedVCs(&o, old, fix, cycle)
	markNewTables(&o, fix.NewTables)
	o.Focus = fixFocus(n, o, cycle)
	before.Title = "Before: " + r.Before.Verdict.String()
	before.half, o.half = true, true
	return scene.Panels("A fix for "+title(r.Before.Design), Map(shown.Design.Network, before), Map(n, o))
}

// markProhibited crosses out the turns. Where they would crowd, it counts them, and crosses out those of the cycle.
func markProhibited(o *Overlay, n *routing.Network, turns []repair.Turn, cycle []routing.Link) {
	if len(turns) == 0 {
		return
	}
	pen := Pen{Colour: scene.Colour(0), Width: 1.4, Crossed: true, Tooltip: "prohibited"}
	counts := make([]int, n.Nodes())
	for _, t := range turns {
		counts[n.To(t.In)]++
	}
	crowded := slices.Max(counts) > mostTurnsAtRouter
	for _, t := range turns {
		if i := slices.Index(cycle, t.In); !crowded || i >= 0 && cycle[(i+1)%len(cycle)] == t.Out {
			o.Turns = append(o.Turns, TurnMark{From: t.In, To: t.Out, Pen: pen})
			o.explain(pen.key("prohibited turn (×)"))
		}
	}
	if total := text.Count(len(turns), "turn"); !strings.Contains(o.Caption[0], total) {
		o.say("It prohibits %s.", total)
	}
	if !crowded {
		return
	}
	for node, count := range counts {
		if count > 0 {
			label := "×" + strconv.Itoa(count)
			o.Routers = append(o.Routers, RouterMark{Router: routing.Node(node), Fill: changedTint, Label: label})
		}
	}
	o.say("Only the turns on the deadlock's cycle are drawn.")
	o.explain(patch("router with prohibited turns, as counted", changedTint))
}

// markNewTables tints the switches that get another forwarding table.
func markNewTables(o *Overlay, switches []routing.Node) {
	for _, v := range switches {
		o.Routers = append(o.Routers, RouterMark{Router: v, Fill: changedTint})
		o.explain(patch("switch with a new table", changedTint))
	}
}

// markAddedVCs picks out the channels that old does not have, in a colour for each VC.
func markAddedVCs(o *Overlay, old *routing.Network, fix *repair.Fix, cycle []routing.Link) {
	n := fix.After.Design.Network
	first, _ := old.VCRange()
	_, most := n.VCRange()
	for vc := first; vc < most; vc++ {
		var added []routing.Channel
		for l := range routing.Link(min(old.Links(), n.Links())) {
			if old.VCs(l) <= vc && vc < n.VCs(l) {
				added = append(added, n.Channel(l, vc))
			}
		}
		meaning := "added VC " + strconv.Itoa(vc)
		if fix.By == repair.Escape {
			meaning += ", an escape"
		}
		o.addChannels(added, Pen{Colour: scene.Colour(1 + vc - first), Width: 2}, meaning)
	}
	if len(o.Channels) > 0 {
		o.say("It adds %s.", text.Count(len(o.Channels), "channel"))
	}
	offCycle := func(mark ChannelMark) bool { return !slices.Contains(cycle, linkOf(n, mark.Channel)) }
	if n.Grid() == nil && len(o.Channels) > mostAddedChannels {
		if kept := slices.DeleteFunc(slices.Clone(o.Channels), offCycle); len(kept) > 0 {
			o.Channels, o.Caption = kept, append(o.Caption, "Only those on the deadlock's cycle are coloured.")
		}
	}
}

// fixFocus keeps a cut-down picture of the fix where the deadlock was, if the fix changes anything there.
func fixFocus(n *routing.Network, o Overlay, cycle []routing.Link) []routing.Node {
	changed := map[routing.Node]bool{}
	for _, t := range o.Turns {
		changed[n.To(t.From)] = true
	}
	for _, mark := range o.Channels {
		changed[n.From(linkOf(n, mark.Channel))] = true
	}
	for _, mark := range o.Routers {
		changed[mark.Router] = true
	}
	var focus []routing.Node
	for _, l := range cycle {
		focus = append(focus, n.From(l))
	}
	if !slices.ContainsFunc(focus, func(node routing.Node) bool { return changed[node] }) {
		return nil
	}
	return focus
}
