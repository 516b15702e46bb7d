package measure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// RoutesBy is what a router may look at to choose a hop. Each value includes those before it.
type RoutesBy int

// The zero value is unstated.
const (
	ByDestination RoutesBy = iota + 1
	ByInput                // the port and the VC that the packet came by
	BySource
	ByHeader // a state that routers set and read
)

func routesByNames() []string { return []string{"", "destination", "input", "source", "header"} }

func (b RoutesBy) String() string {
	if b < 0 || b > ByHeader {
		return "invalid"
	}
	return routesByNames()[b]
}

// MarshalText gives the value of --routes-by.
func (b RoutesBy) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText reads the value of --routes-by.
func (b *RoutesBy) UnmarshalText(word []byte) error {
	i := slices.Index(routesByNames(), strings.ToLower(strings.TrimSpace(string(word))))
	if i < 1 {
		return fmt.Errorf("unknown value %q (%s)", word, text.Hint(string(word), routesByNames()[1:]))
	}
	*b = RoutesBy(i)
	return nil
}

// Form is the least that routers must be able to do, to hold a routing. It goes by what the
// packets that can occur are offered, and not by how the routing is written.
type Form struct {
	By RoutesBy
	// VCChanges lists the links that a packet can enter on another VC than it came by.
	VCChanges []routing.Link
	// Laned says that some packet takes a VC above 0, and Adaptive that some has a choice of links.
	Laned, Adaptive bool
}

// FormOf measures a design with one message and no multicast.
func FormOf(g *cdg.States) Form {
	f, calc := Form{By: ByDestination}, g.Space.Calc()
	arrivals, changes := make([][]arrival, g.Net.Nodes()), make([]bool, g.Net.Links())
	for _, s := range g.Starts {
		at := g.Places[s.Place].At
		arrivals[at] = append(arrivals[at], arrival{inlet{routing.NoChannel, s.Source}, s.Source, s.Place, s.Dests})
	}
	for _, h := range g.Holds {
		at := g.Places[h.Place].At
		arrivals[at] = append(arrivals[at], arrival{inlet{h.Channel, routing.NoEndpoint}, h.Source, h.Place, h.Dests})
		_, came := g.Net.LinkOf(h.Channel)
		f.Laned = f.Laned || came > 0
		for _, m := range g.MovesFrom(h.Place) {
			l, vc := g.Net.LinkOf(m.Channel)
			changes[l] = changes[l] || vc != came && g.Space.Meets(h.Dests, m.Dests)
		}
	}
	for _, here := range arrivals {
		for f.By < ByHeader && !agree(g, calc, here, f.By) {
			f.By++
		}
	}
	for p := range cdg.PlaceID(len(g.Places)) {
		f.Adaptive = f.Adaptive || offersLinks(g, p)
	}
	for l, changed := range changes {
		if changed {
			f.VCChanges = append(f.VCChanges, routing.Link(l))
		}
	}
	return f
}

// inlet is a channel into a router, or an endpoint at it.
type inlet struct {
	channel  routing.Channel
	endpoint routing.Endpoint
}

// arrival is the packets that come to a place by one inlet.
type arrival struct {
	inlet  inlet
	source routing.Endpoint
	place  cdg.PlaceID
	dests  addrset.Set
}

// agree reports whether packets that look the same to a router are offered the same there.
func agree(g *cdg.States, calc *addrset.Calc, all []arrival, by RoutesBy) bool {
	// Those whose source is not known may have any, so none can be told apart by it.
	if by == BySource && slices.ContainsFunc(all, func(a arrival) bool { return a.source == routing.NoEndpoint }) {
		by = ByInput
	}
	type look struct {
		inlet  inlet
		source routing.Endpoint
	}
	alike := map[look][]arrival{}
	for _, a := range all {
		key := [...]look{ByInput: {inlet: a.inlet}, BySource: {a.inlet, a.source}}[by]
		alike[key] = append(alike[key], a)
	}
	for _, group := range alike {
		if !offeredAlike(g, calc, group) {
			return false
		}
	}
	return true
}

// offeredAlike reports whether the arrivals that share a destination are offered the same for it.
func offeredAlike(g *cdg.States, calc *addrset.Calc, all []arrival) bool {
	if !slices.ContainsFunc(all, func(a arrival) bool { return a.place != all[0].place }) {
		return true
	}
	destsAt := map[cdg.PlaceID]addrset.Set{}
	for _, a := range all {
		destsAt[a.place] = calc.Or(destsAt[a.place], a.dests)
	}
	var known addrset.Set
	offered := map[routing.Channel]addrset.Set{}
	for place, here := range destsAt {
		offers := map[routing.Channel]addrset.Set{routing.NoChannel: calc.And(here, g.Places[place].Delivered)}
		for _, m := range g.MovesFrom(place) {
			offers[m.Channel] = calc.Or(offers[m.Channel], calc.And(here, m.Dests))
		}
		for c, dests := range offered {
			if !calc.Within(calc.And(dests, here), offers[c]) {
				return false
			}
		}
		for c, dests := range offers {
			if !calc.Within(calc.And(dests, known), offered[c]) {
				return false
			}
			offered[c] = calc.Or(offered[c], dests)
		}
		known = calc.Or(known, here)
	}
	return true
}

// offersLinks reports whether some packet at p is offered two links.
func offersLinks(g *cdg.States, p cdg.PlaceID) bool {
	moves := g.MovesFrom(p)
	for i, a := range moves {
		first, _ := g.Net.LinkOf(a.Channel)
		for _, b := range moves[:i] {
			if second, _ := g.Net.LinkOf(b.Channel); first != second && g.Space.Meets(a.Dests, b.Dests) {
				return true
			}
		}
	}
	return false
}
