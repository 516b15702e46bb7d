package cdg

import (
	"fmt"
	"iter"
	"slices"

	"github.com/cdg/cdg/cdg/internal/lower"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// Trip is one packet and the way that it has come, from the start of its transaction.
type Trip struct {
	Source routing.Endpoint
	Dest   routing.Address
	Start  PlaceID
	Holds  []HoldID
	later  []addrset.Set // for each caused message in turn, where it may be going
}

// Positions lists where the packet of t is at its source, and after each hop.
func (g *States) Positions(t Trip) []routing.Position {
	state, header := g.Header(g.Places[t.Start].Key)
	list := []routing.Position{g.Net.Injected(t.Source, t.Dest, state, header)}
	for _, h := range t.Holds {
		at := list[len(list)-1]
		state, header := g.Header(g.Holds[h].Key)
		switch {
		case header.Bound != 0:
		case at.Header.Then != 0 && header.Then == 0:
			header.Caused = true
			header.From, header.To = g.causedEnds(at, g.Holds[h].Channel, t.later[0])
			t.later = t.later[1:]
		default:
			header.Caused, header.From, header.To = at.Header.Caused, at.Header.From, at.Header.To
		}
		list = append(list, g.Net.Entered(at, g.Holds[h].Channel, state, header))
	}
	if g.summary != nil {
		g.summary.Restate(list)
	}
	return list
}

// causedEnds picks the ends of the message that enters an outbox, bound for one of dests, after its cause.
func (g *States) causedEnds(cause routing.Position, outbox routing.Channel, dests addrset.Set) (routing.Endpoint,
	routing.Address) {
	m := &g.Design.Messages[cause.Header.Then-1]
	back, _ := cause.Ends()
	if m.To == routing.ToOrigin {
		back = cause.Source
	}
	if m.To != routing.ToAny {
		dests = g.Space.Calc().And(dests, g.Net.OwnedBy(back))
	}
	l, _ := g.Net.LinkOf(outbox)
	return g.Net.QueueOf(m.Outbox, l), routing.Address(g.Space.First(dests))
}

// Packets is some of the packets in a hold: those bound for Dests, whose transactions can go on in a certain way.
type Packets struct {
	Dests addrset.Set
	// senders and origins, unless empty, have the addresses of those that may have sent the message, and begun the
	// transaction.
	senders, origins addrset.Set
	later            []addrset.Set
}

// Tracer finds how packets get to where they can be.
type Tracer struct {
	g    *States
	calc *addrset.Calc
	// Work counts the steps of all its searches.
	Work int64
}

// NewTracer returns a Tracer for use by one goroutine.
func (g *States) NewTracer() *Tracer { return &Tracer{g: g, calc: g.Space.Calc()} }

// Along narrows some packets to those that can be in h. What a message in an inbox causes may depend on who sent it.
func (t *Tracer) Along(h HoldID, some Packets) Packets {
	g := t.g
	header := g.header(g.Holds[h].State)
	l, _ := g.Net.LinkOf(g.Holds[h].Channel)
	if header.Stage != lower.Arrived && header.Stage != lower.ArrivedAsCopy || header.State == 0 {
		return some
	}
	e, next := g.Net.QueueOf(g.Design.Messages[header.Message].Inbox, l), &g.Design.Messages[header.State-1]
	if e == routing.NoEndpoint {
		return some
	}
	return t.sending(some, next, next.Among(e))
}

// sending narrows some packets to those whose receiver can send next to one of dests.
func (t *Tracer) sending(some Packets, next *routing.Message, dests addrset.Set) Packets {
	back := map[routing.Target]*addrset.Set{routing.ToSender: &some.senders, routing.ToOrigin: &some.origins}[next.To]
	if back == nil {
		return some
	}
	if t.g.Net.Addresses() != t.g.Net.Endpoints() {
		var owners []routing.Endpoint
		for a := range t.g.Net.Members(dests) {
			owners = append(owners, t.g.Net.Owner(a))
		}
		dests = t.g.Net.OwnedBy(owners...)
	}
	if !back.Empty() {
		dests = t.calc.And(dests, *back)
	}
	if dests.Empty() {
		return Packets{}
	}
	*back = dests
	return some
}

func (t *Tracer) among(endpoints addrset.Set, e routing.Endpoint) bool {
	return endpoints.Empty() || t.calc.Meets(endpoints, t.g.Net.OwnedBy(e))
}

// Back yields each hold that some packets can have come from into h, with those that can.
// From an outbox it leads back to the inbox of a cause.
func (t *Tracer) Back(h HoldID, some Packets) iter.Seq2[HoldID, Packets] {
	return func(yield func(HoldID, Packets) bool) { t.back(h, some, yield) }
}

func (t *Tracer) back(h HoldID, some Packets, yield func(HoldID, Packets) bool) bool {
	g := t.g
	for _, id := range g.MovesInto(h) {
		m := g.Moves[id]
		here := t.calc.And(some.Dests, m.Dests)
		t.Work += int64(1 + len(g.HoldsAt(m.From)))
		for _, before := range g.HoldsAt(m.From) {
			earlier := some
			earlier.Dests = t.calc.And(here, g.Holds[before].Dests)
			earlier = t.Along(before, earlier)
			if !earlier.Dests.Empty() && !yield(before, earlier) {
				return false
			}
		}
		for _, s := range g.StartsAt(m.From) {
			if g.Caused(g.Starts[s]) && !t.backToCause(m.Channel, g.Starts[s], here, some, yield) {
				return false
			}
		}
	}
	return true
}

// backToCause goes on from the stubs that stand in an outbox for those of some packets that s starts for dests.
func (t *Tracer) backToCause(outbox routing.Channel, s Start, dests addrset.Set, some Packets,
	yield func(HoldID, Packets) bool) bool {
	g := t.g
	dests = t.calc.And(dests, s.Dests)
	if dests.Empty() || !t.among(some.senders, s.Source) {
		return true
	}
	message := g.header(g.Places[s.Place].State).Message
	for h, end := g.HoldsOf(outbox); h < end; h++ {
		if stub := g.header(g.Holds[h].State); stub.Stage != lower.Stub || stub.State != message+1 {
			continue
		}
		cause := Packets{Dests: g.Holds[h].Dests, origins: some.origins,
			later: slices.Concat([]addrset.Set{dests}, some.later)}
		if !t.back(h, t.sending(cause, &g.Design.Messages[message], dests), yield) {
			return false
		}
	}
	return true
}

// Into finds a shortest trip that ends with h, for one of some packets. Before h it
// uses only channels that open allows; nil allows all. Of the possible
// destinations it prefers one at the router near, which makes examples easy to follow.
func (t *Tracer) Into(h HoldID, some Packets, near routing.Node, open func(routing.Channel) bool) (Trip, bool) {
	type step struct {
		hold HoldID
		some Packets
		next int // the step that it leads to
	}
	g := t.g
	steps := []step{{h, t.Along(h, some), -1}}
	seen := map[visit]addrset.Set{newVisit(h, steps[0].some): some.Dests}
	// Through causes a hold can be visited for many senders, and a search that may fail need not try all.
	for i := 0; i < len(steps) && (open == nil || g.lowered == nil || i < 1<<12+4*len(g.Holds)); i++ {
		for _, id := range g.MovesInto(steps[i].hold) {
			if trip, ok := t.injected(g.Moves[id].From, g.Moves[id].Dests, steps[i].some, near); ok {
				for k := i; k >= 0; k = steps[k].next {
					trip.Holds = append(trip.Holds, steps[k].hold)
				}
				return trip, true
			}
		}
		for before, earlier := range t.Back(steps[i].hold, steps[i].some) {
			key := newVisit(before, earlier)
			earlier.Dests = t.calc.Minus(earlier.Dests, seen[key])
			if !earlier.Dests.Empty() && (open == nil || open(g.Holds[before].Channel)) {
				seen[key] = t.calc.Or(seen[key], earlier.Dests)
				steps = append(steps, step{before, earlier, i})
			}
		}
	}
	return Trip{}, false
}

// visit is a hold, and who must have sent the packets that a search has brought to it.
type visit struct {
	hold    HoldID
	senders string
}

func newVisit(h HoldID, some Packets) visit {
	if some.senders.Empty() && some.origins.Empty() {
		return visit{hold: h}
	}
	return visit{h, fmt.Sprint(some.senders, some.origins)}
}

// To finds a short trip to p for one of dests, which must all be able to get there.
func (t *Tracer) To(p PlaceID, dests addrset.Set) Trip {
	trip, ok := t.injected(p, dests, Packets{Dests: dests}, t.g.Places[p].At)
	for _, h := range t.g.HoldsAt(p) {
		if some := t.calc.And(dests, t.g.Holds[h].Dests); !ok && !some.Empty() {
			trip, ok = t.Into(h, Packets{Dests: some}, t.g.Places[p].At, nil)
		}
	}
	return trip
}

// injected finds one of some packets that begins a transaction at p, for one of dests.
func (t *Tracer) injected(p PlaceID, dests addrset.Set, some Packets, near routing.Node) (Trip, bool) {
	for _, s := range t.g.StartsAt(p) {
		start := t.g.Starts[s]
		if t.g.Caused(start) || !t.among(some.senders, start.Source) || !t.among(some.origins, start.Source) {
			continue
		}
		fit := t.calc.And(t.calc.And(dests, some.Dests), start.Dests)
		if fit.Empty() {
			continue
		}
		if nearby := t.calc.And(fit, t.g.Net.OwnedBy(t.g.Net.EndpointsAt(near)...)); !nearby.Empty() {
			fit = nearby
		}
		return Trip{Source: start.Source, Dest: routing.Address(t.calc.First(fit)), Start: p, later: some.later}, true
	}
	return Trip{}, false
}

// Across finds the positions of a packet from its injection until it holds from, and is offered to.
func (t *Tracer) Across(from, to routing.Channel) []routing.Position {
	g := t.g
	var best Trip
	for h, end := g.HoldsOf(from); h < end && len(best.Holds) != 1; h++ {
		for _, m := range g.MovesFrom(g.Holds[h].Place) {
			if m.Channel != to || !g.Space.Meets(g.Holds[h].Dests, m.Dests) {
				continue
			}
			trip, ok := t.Into(h, Packets{Dests: t.calc.And(g.Holds[h].Dests, m.Dests)}, g.Places[m.To].At, nil)
			if ok && (best.Holds == nil || len(trip.Holds) < len(best.Holds)) {
				best = trip
			}
		}
	}
	if best.Holds == nil {
		return nil
	}
	return g.Positions(best)
}
