package routing

import (
	"slices"
)

// This file lists what verdicts rest on and what they leave out, for the
// analysis and the evidence checker alike. What the input leaves open is not
// among these: each of its values is tried.

// ProofNeeds is what following a design's packets has shown.
type ProofNeeds struct {
	Forks        bool // some packet goes on along two branches
	AlikeBuffers bool // the proof needs them all of one size
	Fair         bool // starvation has been ruled out
}

// Assumes lists what the verdicts on d rest on.
func Assumes(d *Design, p ProofNeeds) []string {
	all := slices.Concat([]string{traffic(d.Traffic)}, flow(d.Flow))
	switch switching := d.Flow.Switching; {
	case !p.Forks || !switching.Waits():
	case switching.WholePackets() && len(d.Doubts) > 0: // one may be that they are copied together
	case switching.WholePackets():
		all = append(all, "branches are copied independently")
	default:
		all = append(all, "a branch that waits holds up the others", "a source sends one multicast at a time")
	}
	if d.Transition != nil {
		all = append(all, "each router switches once and in any order",
			"a waiting packet may keep its route or be routed afresh")
	}
	if p.AlikeBuffers {
		all = append(all, "all buffers have the same size")
	}
	if p.Fair {
		all = append(all, fairness(d.Flow)...)
	}
	return slices.Concat(all, []string{"destinations always consume"}, d.Assumes)
}

// fairness lists what [Fair] takes for granted.
func fairness(f FlowControl) (all []string) {
	switch {
	case f.Switching == Bufferless:
		return nil
	case f.Priority == RoundRobin:
		all = append(all, "every arbiter serves first a packet that it has long passed over")
	default:
		all = append(all, "every arbiter ranks a packet from when it enters its first router")
	}
	if f.Switching.WholePackets() {
		all = append(all, "all packets need the same room in a buffer")
	}
	return all
}

// StarvationCaveat is the first entry of NotChecked, where starvation has no verdict.
const StarvationCaveat = "starvation"

// NotChecked lists what the verdicts on d leave out, given whether one of them is on starvation.
func NotChecked(d *Design, starvation bool) (all []string) {
	if !starvation {
		all = append(all, StarvationCaveat)
	}
	if d.Flow.Switching != Bufferless {
		all = append(all, "lost credits", "shared buffers and waits that the design does not declare")
	}
	return append([]string{}, slices.Concat(all, d.NotChecked, d.Doubts)...)
}

func traffic(t Traffic) string {
	switch {
	case t.To == nil:
		return "all pairs"
	case t.Name == "":
		return "only the given traffic"
	}
	return "only traffic of " + t.Name
}

func flow(f FlowControl) (all []string) {
	if f.Switching == Bufferless {
		return []string{"sources inject only into spare links",
			"the top packet takes a shortest way and is let out first"}
	}
	noEffect := " has no effect under " + f.Switching.String()
	switch {
	case f.Switching == PipelinedCircuit && f.Wait > WaitAny:
		all = append(all, "wait "+f.Wait.String()+noEffect)
	case f.Wait != WaitOpen:
		all = append(all, "wait "+f.Wait.String())
	}
	switch {
	case f.Switching == Wormhole && f.Reuse != ReuseOpen:
		all = append(all, "reuse "+f.Reuse.String())
	case f.Reuse == ReuseTail:
		all = append(all, "reuse tail"+noEffect)
	}
	if f.Switching == PipelinedCircuit {
		all = append(all, "a random back-off before a failed probe tries again")
	}
	if f.Bubble {
		all = append(all, "every packet takes a slot of the largest size", "buffers of two slots or more")
	}
	return all
}

// TakenForGranted lists what is assumed by a command that takes d as it is, and tries no other value of an open fact.
func TakenForGranted(d *Design) []string {
	first := make([]int, len(d.Open.Facts))
	return slices.Concat(d.Assumes, d.Open.Values(first))
}
