package design

import (
	"context"
	"fmt"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/routing"
)

// This file gives each shared resource a router to lie at.
//
// A packet elsewhere sets out for the resource before it has it, and so gives up its other hops,
// which a real one keeps. That can add a deadlock and hides none, so a proof for any placement holds.

// mostPlacements bounds the designs that are tried.
const mostPlacements = 16

// resource is a guard before it has a place.
type resource struct {
	name     string
	capacity int
	links    []routing.Link
	exits    []routing.Node
}

// users lists the routers at which packets may need r.
func (r resource) users(net *routing.Network) []routing.Node {
	users := slices.Clone(r.exits)
	for _, l := range r.links {
		users = append(users, net.From(l))
	}
	return users
}

// home is the first user that works, or else any router that does. At one that has failed, no packet could get to r.
func (r resource) home(net *routing.Network) routing.Node {
	candidates := r.users(net)
	for v := range routing.Node(net.Nodes()) {
		candidates = append(candidates, v)
	}
	return candidates[max(0, slices.IndexFunc(candidates, func(v routing.Node) bool { return !net.FailedRouter(v) }))]
}

func addInnerLink(w *routing.Wiring, name string, from, to routing.Node, vcs int) routing.Link {
	w.Wires = append(w.Wires, routing.Wire{From: from, To: to, VCs: vcs, Name: name, Inner: true})
	return routing.Link(len(w.Wires) - 1)
}

// guarded is d with each resource at its home.
func guarded(d *routing.Design, resources []resource, homes []routing.Node) (_ *routing.Design, err error) {
	net, w, out := d.Network, d.Network.Wiring(), d.Declared()
	for i, r := range resources {
		g := routing.Guard{
			Links: r.links, Exits: r.exits, To: map[routing.Node]routing.Link{}, Back: map[routing.Node]routing.Link{},
		}
		g.Link = addInnerLink(&w, r.name, homes[i], homes[i], r.capacity)
		for _, v := range r.users(net) {
			if _, done := g.To[v]; !done && v != homes[i] {
				g.To[v] = addInnerLink(&w, net.NodeName(v)+"=>"+r.name, v, homes[i], r.capacity)
				g.Back[v] = addInnerLink(&w, r.name+"=>"+net.NodeName(v), homes[i], v, r.capacity)
			}
		}
		out.Guards = append(out.Guards, g)
	}
	out.Network, err = routing.NewNetwork(w)
	return out, err
}

// placements lists homes for the resources: their first users, and then
// routers where some packet has a choice between a resource and another hop.
func placements(ctx context.Context, d *routing.Design, resources []resource) ([][]routing.Node, error) {
	g, err := cdg.Explore(ctx, d)
	if err != nil {
		return nil, err
	}
	ways, first := [][]routing.Node{nil}, []routing.Node{}
	for _, r := range resources {
		homes := r.choosers(g)
		first = append(first, r.home(g.Net))
		if homes == nil {
			homes = first[len(first)-1:]
		}
		var longer [][]routing.Node
		for _, way := range ways {
			for _, v := range homes {
				longer = append(longer, append(slices.Clip(way), v))
			}
		}
		ways = longer[:min(len(longer), mostPlacements-1)]
	}
	ways = slices.DeleteFunc(ways, func(way []routing.Node) bool { return slices.Equal(way, first) })
	return slices.Insert(ways, 0, first), nil
}

// choosers lists the routers at which some packet may take r, but need not.
func (r resource) choosers(g *cdg.States) (routers []routing.Node) {
	calc, users := g.Space.Calc(), r.users(g.Net)
	for id, place := range g.Places {
		if !slices.Contains(users, place.At) || slices.Contains(routers, place.At) {
			continue
		}
		for _, moves := range g.Needs(calc, cdg.PlaceID(id)) {
			dests := map[bool]routing.Destinations{} // by whether r guards their hop
			if !g.Branches {
				dests[slices.Contains(r.exits, place.At)] = place.Delivered
			}
			for _, m := range moves {
				l, _ := g.Net.LinkOf(m.Channel)
				behind := slices.Contains(r.links, l)
				dests[behind] = calc.Or(dests[behind], m.Dests)
			}
			if calc.Meets(dests[true], dests[false]) {
				routers = append(routers, place.At)
				break
			}
		}
	}
	return routers
}

// bestPlacement gives the first design that cannot deadlock, or else the first of all, and reports whether its
// verdict is sure. So that does not depend on the order in which a resource lists its links.
// Only a router that waits for any hop can tell the designs apart.
func bestPlacement(ctx context.Context, designs []*routing.Design) (best *routing.Design, sure bool, err error) {
	for i := 0; i < len(designs) && len(designs) > 1; i++ {
		mildest := *designs[i]
		mildest.Flow.Wait, mildest.Flow.Reuse, mildest.Doubts = routing.WaitAny, routing.ReuseEmpty, nil
		result, err := analyze.Check(ctx, &mildest, analyze.Options{NoStarvation: true})
		if err != nil {
			return nil, false, fmt.Errorf("resources: %w", err)
		}
		if result.Deadlock.Verdict == analyze.Safe {
			return designs[i], true, nil
		}
		if witness := result.Deadlock.Witness; witness != nil && !gaveUpAHop(&mildest, witness) {
			return designs[0], true, nil
		}
	}
	return designs[0], len(designs) == 1, nil
}

// gaveUpAHop reports whether some packet of a deadlock has set out for a resource, and left a hop that is free.
func gaveUpAHop(d *routing.Design, deadlock *routing.Schedule) bool {
	net, steps := d.Network, routing.NewStepper(d)
	holder, held := map[routing.Channel]int{}, map[routing.Channel]routing.Move{}
	for i, packet := range deadlock.Packets {
		for _, c := range packet.Holds {
			holder[c] = i + 1
		}
	}
	for _, m := range deadlock.Moves {
		if holder[m.Channel] == m.Packet+1 {
			held[m.Channel] = m
		}
	}
	for c, m := range held {
		packet := deadlock.Packets[m.Packet]
		at := net.Entered(routing.Position{Source: packet.Source, Dest: packet.Dest}, c, m.State, m.Header)
		way, _ := net.LinkOf(c)
		if m.Header.Guard == 0 || !waitsAfter(d, way, m.Header, packet.Waits) {
			continue
		}
		offers, _ := steps.Step(at.BeforeGuard()) // the check has been here
		branch := offers[slices.IndexFunc(offers, func(o routing.Offer) bool { return o.Link == way })].Branch
		spare := func(o routing.Offer) bool { return o.Branch == branch && o.Link != way && isFree(d, o, holder) }
		if slices.ContainsFunc(offers, spare) {
			return true
		}
	}
	return false
}

// waitsAfter reports whether way leads to the resource that h names, and waits has that resource.
func waitsAfter(d *routing.Design, way routing.Link, h routing.Header, waits []routing.Channel) bool {
	g := d.Guards[h.Guard-1]
	to, apart := g.To[h.LeftAt]
	return apart && to == way && slices.ContainsFunc(waits, func(c routing.Channel) bool {
		l, _ := d.Network.LinkOf(c)
		return l == g.Link
	})
}

// isFree reports whether a packet could take o, or the resource that it leads to.
func isFree(d *routing.Design, o routing.Offer, holder map[routing.Channel]int) bool {
	if o.Header.Guard == 0 {
		return o.Link == routing.NoLink || holder[d.Network.Channel(o.Link, o.VC)] == 0
	}
	return holder[d.Network.Channel(d.Guards[o.Header.Guard-1].Link, o.VC)] == 0
}
