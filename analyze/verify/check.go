// Package verify holds the format of evidence, and a checker that confirms it.
//
// The checker shares only the model in package routing with the analysis. It steps through
// the design as it was declared, one destination at a time, tests each step of a proof
// against every packet, and replays each example. It is meant to be read.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/cdg/cdg/routing"
)

// Rejection is the error for evidence that does not hold.
type Rejection struct {
	// Reason says what is untrue.
	Reason string
	// OtherFlow is set if the evidence is for this network and routing, but another flow control.
	OtherFlow bool
}

func (r *Rejection) Error() string { return r.Reason }

func rejectf(format string, args ...any) error {
	return &Rejection{Reason: fmt.Sprintf(format, args...)}
}

// about names the claim that a rejection concerns.
func about(claim string, err error) error {
	if r := (*Rejection)(nil); errors.As(err, &r) {
		return rejectf("%s: %s", claim, r.Reason)
	}
	return err
}

type checker struct {
	ctx    context.Context
	design *routing.Design
	net    *routing.Network
	steps  *routing.Stepper
	numbers

	// What following every packet has shown.
	destinations []int // by channel
	// by channel, a bit for each of those; nil unless a message can change its destination
	counted         []big.Int
	next            [][]routing.Channel // by channel
	pairs, broken   int64
	branches, forks bool // some packet has branches; two of them stay in the network
	trees           forest
	anyVC           bool   // they are trees only for packets that wait for any VC of a link
	looping, astray string // a packet that can loop, and one that can fail to arrive
	leaving         string // a packet that is out of the box of its job
	withheld        string // without buffers, a packet that is not offered every output
}

// confirm tests the claims of e on the first reading of d.
func confirm(ctx context.Context, d *routing.Design, e *Evidence) (*checker, error) {
	net := d.Network
	if e == nil {
		return nil, rejectf("there is no evidence")
	}
	if e.Version < 1 || e.Version > Version {
		return nil, rejectf("the evidence has version %d, not 1 to %d", e.Version, Version)
	}
	if e.Design.Channels != net.Channels() {
		return nil, otherDesign("channels", e.Design.Channels, net.Channels())
	}
	k := &checker{
		ctx: ctx, design: d, net: net, steps: routing.NewStepper(d), numbers: newNumbers(net),
		destinations: make([]int, net.Channels()), next: make([][]routing.Channel, net.Channels()),
	}
	if d.Messages != nil {
		k.counted = make([]big.Int, net.Channels())
	}
	if e.packed(d) {
		e = k.migrated(e)
	}
	claims := append([]Deadlock{e.Deadlock}, e.Variants...)
	proofs := make([]*proof, len(claims))
	for i, claim := range claims {
		if claim.Verdict == Safe {
			proofs[i] = k.newProof(claim)
		}
	}
	err := k.eachDestination(func(g *graph) error {
		k.tally(g)
		k.trees.add(g)
		k.noteExit(g)
		if d.Flow.Switching == routing.Bufferless {
			k.noteWithheld(g)
		}
		for _, p := range proofs {
			if p != nil && p.fault == nil {
				p.fault = p.test(g)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(k.subject(e), k.scope(e)); err != nil {
		return nil, err
	}
	for i, claim := range claims {
		name := "deadlock"
		if i > 0 {
			name = fmt.Sprintf("deadlock under wait %v and reuse %v", claim.Flow.Wait, claim.Flow.Reuse)
		}
		if err := k.deadlock(claim, proofs[i]); err != nil {
			return nil, about(name, err)
		}
	}
	return k, cmp.Or(about("livelock", k.livelock(e.Livelock)), about("delivery", k.delivery(e.Delivery)),
		about("starvation", k.starvation(e.Starvation)))
}

func otherDesign[T int | int64](what string, claimed, found T) error {
	return rejectf("the evidence is for another design: that has %d %s, and this has %d", claimed, what, found)
}

// subject confirms that e speaks of this design.
func (k *checker) subject(e *Evidence) error {
	dependencies := 0
	for _, next := range k.next {
		dependencies += len(next)
	}
	destinations := func(c routing.Channel) int { return k.destinations[c] }
	sum := Digest(k.design, destinations, func(c routing.Channel) []routing.Channel { return k.next[c] })
	switch {
	case e.Design.Dependencies != dependencies:
		return otherDesign("dependencies", e.Design.Dependencies, dependencies)
	case e.Design.Pairs != k.pairs:
		return otherDesign("communicating pairs", e.Design.Pairs, k.pairs)
	case e.Design.Digest != sum && !e.packed(k.design): // that counted the destinations of transactions
		return rejectf("the evidence is for another design: the counts agree, " +
			"but the channels' names or the routes over them differ")
	case bearing(e.Deadlock.Flow) != bearing(k.design.Flow):
		return &Rejection{OtherFlow: true, Reason: fmt.Sprintf("the evidence is for %s, and the design has %s",
			describe(e.Deadlock.Flow), describe(k.design.Flow.Mildest()))}
	}
	return nil
}

func describe(f routing.FlowControl) string {
	if f.Switching == routing.Bufferless {
		return fmt.Sprintf("%v switching (priority %v)", f.Switching, f.Priority)
	}
	bubbles := ""
	if f.Bubble {
		bubbles = " with bubbles"
	}
	return fmt.Sprintf("%v switching%s (wait %v, reuse %v)", f.Switching, bubbles, f.Wait, f.Reuse)
}

// scope refuses the verdicts that no evidence could back.
func (k *checker) scope(e *Evidence) error {
	for _, v := range e.verdicts() {
		switch {
		case !v.known():
			return rejectf("the verdict %q is not safe, unsafe or undecided", v)
		case v != Undecided && k.branches && k.design.Flow.Switching == routing.Bufferless:
			return rejectf("the routing copies packets along several branches, " +
				"which no evidence covers without buffers")
		case v != Undecided && k.withheld != "":
			return rejectf("bufferless switching needs every output on offer, and %s lacks one", k.withheld)
		case v == Safe && len(k.design.Doubts) > 0:
			return rejectf("nothing can be called safe, since %s", k.design.Doubts[0])
		}
	}
	return nil
}

func (k *checker) deadlock(claim Deadlock, p *proof) error {
	under := *k.design
	under.Flow.Wait, under.Flow.Reuse = claim.Flow.Wait, claim.Flow.Reuse
	switch {
	case bearing(under.Flow) != bearing(claim.Flow) || under.Validate() != nil:
		return rejectf("a variant may differ from the design only in wait and reuse, and this is for %s",
			describe(claim.Flow))
	case claim.Verdict == Undecided:
		return nil
	case claim.Verdict == Safe && claim.Schedule != nil:
		return rejectf("it is called safe, yet has a schedule that leads to a deadlock")
	case claim.Verdict == Safe && k.forks && !claim.Flow.Switching.Waits():
		return rejectf("no proof covers probes that both fork and backtrack")
	case claim.Verdict == Safe && p == nil:
		return nil
	case claim.Verdict == Safe && p.fault != nil:
		return p.fault
	case claim.Verdict == Safe && k.forks:
		return p.coversForks(claim.Flow)
	case claim.Verdict == Safe:
		return p.search()
	case claim.Schedule == nil || len(claim.Order)+len(claim.Removal) > 0:
		return rejectf("it is called unsafe, which takes a schedule and no proof of safety")
	}
	return k.replay(claim.Flow, claim.Schedule)
}

func (k *checker) livelock(claim Livelock) error {
	switch {
	case claim.Verdict == Undecided:
		return nil
	case claim.Verdict == Unsafe && k.outranksLoops():
		return rejectf("it is called unsafe, but priority %v rules livelock out", k.design.Flow.Priority)
	case claim.Verdict == Safe && k.looping != "" && !k.outranksLoops():
		return rejectf("it is called safe, but %s can move for ever", k.looping)
	case (claim.Verdict == Unsafe) != (claim.Loop != nil):
		return rejectf("a loop goes with the verdict unsafe, and only with that")
	case claim.Verdict == Safe:
		return nil
	}
	return k.confirmLoop(claim.Loop)
}

func (k *checker) confirmLoop(t *Trip) error {
	trip, err := k.travel(t)
	if err != nil {
		return err
	}
	last := len(trip) - 1
	first := slices.Index(trip, trip[last])
	if first == last || trip[last].Header.Bound != 0 {
		return rejectf("the loop does not end in a channel and header state that it had before")
	}
	// It goes round twice, so that no router can serve it with both tables.
	return k.inOrder(slices.Concat(trip, trip[first+1:]), false)
}

func (k *checker) delivery(claim Delivery) error {
	switch {
	case claim.Verdict == Undecided:
		return nil
	case claim.Verdict == Safe && k.broken > 0:
		return rejectf("it is called safe, but %s can fail to arrive", k.astray)
	case claim.Broken != k.broken:
		return rejectf("the number of broken pairs is %d, not %d", k.broken, claim.Broken)
	case (claim.Verdict == Unsafe) != (claim.Stranded != nil):
		return rejectf("a stranded packet goes with the verdict unsafe, and only with that")
	case claim.Verdict == Safe:
		return nil
	}
	return k.confirmStranded(claim.Stranded)
}

func (k *checker) confirmStranded(t *Trip) error {
	starts, err := k.starts(t.Flow)
	if err != nil || len(starts) == 0 && len(t.Hops) == 0 {
		return err
	}
	trip, err := k.travel(t)
	if err != nil {
		return err
	}
	at, g := trip[len(trip)-1], k.newGraph()
	g.bySource = true
	end, err := g.visit(at, 0)
	if err != nil {
		return err
	}
	g.judge()
	if end.arrives && !end.misdelivers {
		return rejectf("%s is not stranded: it can still arrive", k.packet(at))
	}
	return k.inOrder(trip[:slices.Index(trip, at)+1], true)
}

// packet names a packet and where it is.
func (k *checker) packet(at routing.Position) string {
	from, to := at.Ends()
	name := fmt.Sprintf("a packet from %s to %s", k.net.EndpointName(from), k.net.AddressName(to))
	if at.In != routing.NoChannel {
		name += " in " + k.net.ChannelName(at.In)
	}
	return name
}
