package draw

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
)

// Group is the packets of a deadlock that differ only in their VCs. Pictures and reports show them as one.
type Group struct {
	// Packets are their places in the deadlock.
	Packets []int
	Parts   []GroupPart
}

// GroupPart is the same part of each packet of a group.
type GroupPart struct {
	routing.Label
	// Holds has a wire for each hop, and Waits one for each alternative.
	Holds, Waits []Wire
}

// Wire is some VCs of one link and plane, ascending.
type Wire []routing.Channel

// Groups gathers packets in the order of their first members. The first apart of them do not join each other.
func Groups(net *routing.Network, packets []analyze.TracedPacket, apart int) (groups []Group) {
	found := map[string]int{}
	for i, p := range packets {
		key := likeness(net, p)
		at, known := found[key]
		if !known || i < apart {
			at, groups = len(groups), append(groups, Group{Parts: make([]GroupPart, len(p.Parts))})
			found[key] = at
		}
		g := &groups[at]
		g.Packets = append(g.Packets, i)
		for k, part := range p.Parts {
			g.Parts[k].add(net, part)
		}
	}
	return groups
}

// likeness is all that is shown of a packet but its VCs.
func likeness(net *routing.Network, p analyze.TracedPacket) string {
	var key []byte
	for _, part := range p.Parts {
		wires := func(c routing.Channel) routing.Channel { return firstOfWire(net, c) }
		waits := slices.Compact(slices.Sorted(slices.Values(slice.Map(part.Waits, wires))))
		key = fmt.Appendf(key, "%#v %d %q %v %v", part.Label, part.Parent, part.As, slice.Map(part.Holds, wires), waits)
	}
	return string(key)
}

func (g *GroupPart) add(net *routing.Network, part analyze.TracedPart) {
	if g.Holds == nil {
		g.Label, g.Holds = part.Label, make([]Wire, len(part.Holds))
	}
	for hop, c := range part.Holds {
		g.Holds[hop] = g.Holds[hop].with(c)
	}
	for _, c := range part.Waits {
		at := slices.IndexFunc(g.Waits, func(w Wire) bool { return firstOfWire(net, w[0]) == firstOfWire(net, c) })
		if at < 0 {
			at, g.Waits = len(g.Waits), append(g.Waits, nil)
		}
		g.Waits[at] = g.Waits[at].with(c)
	}
}

func firstOfWire(net *routing.Network, c routing.Channel) routing.Channel {
	l := linkOf(net, c)
	first, _ := net.PlaneVCs(l, net.PlaneOf(c))
	return net.Channel(l, first)
}

func (w Wire) with(c routing.Channel) Wire {
	if at, known := slices.BinarySearch(w, c); !known {
		return slices.Insert(w, at, c)
	}
	return w
}

// Name is that of a channel, with ranges for its VC: a->b/0-3,7.
func (w Wire) Name(net *routing.Network) string {
	name := net.ChannelName(w[0])
	if len(w) == 1 {
		return name
	}
	var runs []string
	base := firstOfWire(net, w[0])
	for len(w) > 0 {
		last := 0
		for last+1 < len(w) && w[last+1] == w[last]+1 {
			last++
		}
		run := strconv.Itoa(int(w[0] - base))
		if last > 0 {
			run += "-" + strconv.Itoa(int(w[last]-base))
		}
		runs, w = append(runs, run), w[last+1:]
	}
	return name[:strings.LastIndex(name, "/")+1] + strings.Join(runs, ",")
}

// GroupOf gives the place of each packet's group.
func GroupOf(groups []Group) map[int]int {
	places := map[int]int{}
	for at, g := range groups {
		for _, packet := range g.Packets {
			places[packet] = at
		}
	}
	return places
}
