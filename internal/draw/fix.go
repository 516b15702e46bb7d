package draw

import (
	"slices"
	"strconv"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/words"
	"github.com/cdg/cdg/routing"
)

// Fix draws a design before and after its best fix, side by side. With no fix, it draws the design and says why.
func Fix(r *repair.Result) *scene.Scene {
	before := Network(r.Before)
	if len(r.Fixes) == 0 {
		note := "No fix was found."
		if r.Before.Verdict == analyze.Safe {
			note = "No fix is needed."
		}
		before.Caption = append(before.Caption, note)
		return before
	}
	fix := &r.Fixes[0]
	o := Overlay{Title: "After: " + fix.After.Verdict.String(), Caption: []string{asSentence(fix.Summary)}}
	markProhibited(&o, fix.Prohibited)
	markAddedVCs(&o, r.Before.Design.Network, fix)
	o.Focus = fixFocus(r.Before, fix.After.Design.Network, o)
	before.Title = "Before: " + r.Before.Verdict.String()
	return sideBySide("A fix for "+designAndRouting(r.Before), before, Map(fix.After.Design.Network, o))
}

func markProhibited(o *Overlay, turns []repair.Turn) {
	if len(turns) == 0 {
		return
	}
	pen := Pen{Colour: scene.Ink, Width: 1.4, Crossed: true, Tooltip: "prohibited"}
	for _, t := range turns {
		o.Turns = append(o.Turns, TurnMark{From: t.In, To: t.Out, Pen: pen})
	}
	o.Caption = append(o.Caption, "It prohibits "+words.Count(len(turns), "turn")+".")
	o.Legend = append(o.Legend, scene.Key{Text: "prohibited turn (×)", Colour: pen.Colour, Width: pen.Width})
}

// markAddedVCs picks out the channels that old does not have, in a colour for each VC.
func markAddedVCs(o *Overlay, old *routing.Network, fix *repair.Fix) {
	n := fix.After.Design.Network
	first, _ := old.VCRange()
	_, most := n.VCRange()
	for vc := first; vc < most; vc++ {
		pen, marks := Pen{Colour: scene.Colour(1 + vc - first), Width: 2, Tooltip: "added"}, len(o.Channels)
		for l := range routing.Link(n.Links()) {
			if old.VCs(l) <= vc && vc < n.VCs(l) {
				o.Channels = append(o.Channels, ChannelMark{Channel: n.Channel(l, vc), Pen: pen})
			}
		}
		text := "added VC " + strconv.Itoa(vc)
		if fix.By == repair.Escape {
			text += ", an escape"
		}
		if len(o.Channels) > marks {
			o.Legend = append(o.Legend, scene.Key{Text: text, Colour: pen.Colour, Width: pen.Width})
		}
	}
	if len(o.Channels) > 0 {
		o.Caption = append(o.Caption, "It adds "+words.Count(len(o.Channels), "channel")+".")
	}
}

// fixFocus keeps a cut-down picture of the fix where the deadlock was, if the fix changes anything there.
func fixFocus(before *analyze.Result, n *routing.Network, o Overlay) []routing.Node {
	changed := map[routing.Node]bool{}
	for _, t := range o.Turns {
		changed[n.To(t.From)] = true
	}
	for _, mark := range o.Channels {
		l, _ := n.LinkOf(mark.Channel)
		changed[n.From(l)] = true
	}
	steps, _ := chosenCycle(before)
	var focus []routing.Node
	for _, step := range steps {
		l, _ := before.Design.Network.LinkOf(step.channel)
		focus = append(focus, n.From(l))
	}
	if !slices.ContainsFunc(focus, func(node routing.Node) bool { return changed[node] }) {
		return nil
	}
	return focus
}
