package tables

import (
	"context"
	"slices"

	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// Fits gives a fix.Refusal if the tables of net would be too large.
func Fits(net *routing.Network) error {
	if entries := int64(net.Nodes()) * int64(net.Addresses()); entries > MaxEntries {
		return fix.Refuse("the tables would have %s entries, and the limit is %s",
			text.Number(entries), text.Number(MaxEntries))
	}
	return nil
}

// Dests gives the destinations of some traffic. The paths from and to managers need a route, and carry no load.
// It gives a fix.Refusal if they are too many, or some pair has no path.
func Dests(ctx context.Context, net *routing.Network, traffic routing.Traffic) ([]Dest, error) {
	if err := Fits(net); err != nil {
		return nil, err
	}
	dests := make([]Dest, net.Addresses())
	for e := range routing.Endpoint(net.Endpoints()) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for a := range net.Members(traffic.From(net, e)) {
			d := &dests[a]
			if d.Pairs == nil {
				*d = Dest{Address: a, Home: net.Router(net.Owner(a)), Pairs: slices.Repeat([]int32{Silent}, net.Nodes())}
			}
			pairs := &d.Pairs[net.Router(e)]
			*pairs = max(*pairs, 0)
			if !net.Manages(e) && !net.Manages(net.Owner(a)) {
				*pairs++
			}
		}
	}
	dests = slices.DeleteFunc(dests, func(d Dest) bool { return d.Pairs == nil })
	return dests, joined(net, dests)
}

func joined(net *routing.Network, dests []Dest) error {
	reaches, home := make([]bool, net.Nodes()), routing.NoNode
	for _, d := range dests {
		if d.Home != home {
			clear(reaches)
			home, reaches[d.Home] = d.Home, true
			for queue := []routing.Node{home}; len(queue) > 0; queue = queue[1:] {
				for _, l := range net.In(queue[0]) {
					if v := net.From(l); !reaches[v] && (queue[0] == home || net.Forwards(queue[0])) {
						reaches[v], queue = true, append(queue, v)
					}
				}
			}
		}
		for v, pairs := range d.Pairs {
			if pairs != Silent && !reaches[v] {
				return fix.Refuse("no working cables lead from %s to %s, so no tables can join them",
					net.NodeName(routing.Node(v)), net.NodeName(home))
			}
		}
	}
	return nil
}
