package verify

import (
	"slices"

	"github.com/cdg/cdg/routing"
)

// noteWithheld looks for a packet that is not offered every link of its router or, at its destination, delivery.
func (k *checker) noteWithheld(g *graph) {
	for _, p := range g.places {
		all := p.delivers || p.At != k.net.Router(k.net.Owner(p.Dest))
		for _, l := range k.net.Out(p.At) {
			all = all && slices.ContainsFunc(p.next, func(n *place) bool { return n.In == k.net.Channel(l, 0) })
		}
		if !all && k.withheld == "" {
			k.withheld = k.packet(p.Position)
		}
	}
}

// outranksLoops reports whether a priority policy keeps packets from going round the routing's loops for ever.
// The top packet can take any output, so it needs only a way to its destination.
func (k *checker) outranksLoops() bool {
	holds, _ := k.design.Flow.Priority.Guarantee()
	return k.design.Flow.Switching == routing.Bufferless && holds && k.withheld == "" && k.broken == 0
}

// bearing is f without what only starvation depends on, and with nothing left open.
func bearing(f routing.FlowControl) routing.FlowControl {
	policy := f.Priority
	if f = f.WithoutArbitration(); f.Switching == routing.Bufferless {
		f.Priority = policy
	}
	return f.Mildest()
}
