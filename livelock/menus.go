package livelock

import (
	"math"
	"slices"

	"github.com/cdg/cdg/routing"
)

// menus remembers what the routing has offered at some routers. A menu counts lanes from the first that leaves
// its router, so routers share their menus and a byte names one. A table of bytes stays in the processor's cache.
type menus struct {
	all    []menu // the first stands for none
	tables []menuTables
	places place // how many there are of each
	budget int   // the bytes that tables may still take
	draft  []laneOption
}

// menuTables serves one header state of one message. It names a menu for each destination
// and router or, where the routing asked how the packet came, for each destination and lane.
type menuTables struct{ byRouter, byLane []uint8 }

// place numbers a lane and its router, among those that one menus serves.
type place struct{ router, lane int }

// menu has options whose lane is a place among a router's outputs, and whose state is added to the packet's.
type menu struct {
	mask    uint64 // the places, if the router has at most 64
	steady  bool   // no option changes the state
	options []laneOption
}

const (
	cachedKinds = 1 << 12
	cacheBytes  = 64 << 20
)

func newMenus(places place, budget int) menus {
	return menus{all: make([]menu, 1), places: places, budget: budget}
}

// menuKey is what a menu depends on besides the place. Its kind is -1 if more than that may count.
type menuKey struct{ kind, dest int }

// keyOf is the key of p at the front of lane i.
func (r *routers) keyOf(p *packet, i laneID) menuKey {
	key := menuKey{p.state, int(p.Dest)}
	switch {
	case p.local, i >= r.firstEntry && p.absorbedFrom != routing.NoChannel:
		return menuKey{kind: -1}
	case p.carried != nil:
		key = r.messageKey(p, i)
	}
	if uint(key.kind) >= cachedKinds {
		key.kind = -1
	}
	return key
}

// messageKey is keyOf in a design with messages. Only one that is between two cables follows its routing alone.
func (r *routers) messageKey(p *packet, i laneID) menuKey {
	c := &p.carried[p.state]
	h := &c.header
	if i >= r.firstEntry || r.inner[i] || h.Guard != 0 || h.Bound != 0 || c.state < 0 {
		return menuKey{kind: -1}
	}
	key := menuKey{2*(c.state*len(r.design.Messages)+int(h.Message)) + int(bit(h.Old)), int(p.Dest)}
	if h.Caused {
		key.dest = int(h.To)
	}
	return key
}

// find gives the number of a menu, or 0 if none is remembered.
func (m *menus) find(key menuKey, at place) (n uint8) {
	if uint(key.kind) >= uint(len(m.tables)) {
		return 0
	}
	t := &m.tables[key.kind]
	if t.byRouter != nil {
		n = t.byRouter[key.dest*m.places.router+at.router]
	}
	if t.byLane != nil && n == 0 {
		n = t.byLane[key.dest*m.places.lane+at.lane]
	}
	return n
}

// options appends to list, in ascending order, what p may take from the front of lane i.
func (b *buffered) options(list []laneOption, by *pilot, m *menus, p *packet, i laneID, at place) []laneOption {
	key, v := b.keyOf(p, i), b.routerOf[i]
	if n := m.find(key, at); n != 0 {
		for _, o := range m.all[n].options {
			list = append(list, laneOption{b.outputs[v][o.lane], b.shifted(p, o.state)})
		}
		return list
	}
	in, e := routing.Channel(i), routing.NoEndpoint
	if i >= b.firstEntry {
		in = p.absorbedFrom
	}
	for _, h := range b.routeBy(by, p, v, in) {
		if h.Link == routing.NoLink {
			e = b.taker(p, h, v)
		} else {
			list = append(list, b.option(h))
		}
	}
	if e != routing.NoEndpoint {
		n := b.hostOf(e, b.planeOf(p, p.state))
		for exit := b.exits[n]; exit < b.exits[n+1]; exit++ {
			list = append(list, laneOption{exit, int32(p.state)})
		}
	}
	reads := by.steps.RoutingReads()
	// Whether a packet must take a resource depends on the link that it came by.
	reads.In = reads.In || b.design.Guards != nil
	elsewhere := e != routing.NoEndpoint && b.net.Router(e) != v
	if key.kind >= 0 && !reads.Source && !elsewhere && len(list) > 0 && b.draftMenu(m, p, list) {
		m.remember(key, at, reads.In, b.net.Addresses())
	}
	return list
}

// shifted is the state of p after an option of a menu.
func (s *sim) shifted(p *packet, by int32) int32 {
	if by == 0 {
		return int32(p.state)
	}
	c := p.carries(p.state)
	c.state = int(int32(c.state) + by)
	return int32(s.number(p, c))
}

// draftMenu restates the options of p in m.draft, and reports whether they hold for all with its key.
func (b *buffered) draftMenu(m *menus, p *packet, list []laneOption) bool {
	now := p.carries(p.state)
	m.draft = m.draft[:0]
	for _, o := range list {
		then := p.carries(int(o.state))
		if p.carried != nil && (then.header != now.header || o.lane >= b.firstExit || b.inner[o.lane]) {
			return false
		}
		m.draft = append(m.draft, laneOption{b.placeOf[o.lane], int32(then.state) - int32(now.state)})
	}
	return true
}

// remember enters the draft under a key, if there is room.
func (m *menus) remember(key menuKey, at place, byLane bool, dests int) {
	if key.kind >= len(m.tables) {
		m.tables = append(m.tables, make([]menuTables, key.kind+1-len(m.tables))...)
	}
	table, width, column := &m.tables[key.kind].byRouter, m.places.router, at.router
	if byLane {
		table, width, column = &m.tables[key.kind].byLane, m.places.lane, at.lane
	}
	if *table == nil {
		if dests*width > m.budget {
			return
		}
		*table, m.budget = make([]uint8, dests*width), m.budget-dests*width
	}
	(*table)[key.dest*width+column] = m.number()
}

// number gives the draft its byte, which is 0 once all are taken.
func (m *menus) number() uint8 {
	made := menu{steady: true}
	for _, o := range m.draft {
		made.mask, made.steady = made.mask|1<<(o.lane&63), made.steady && o.state == 0
	}
	for n := range m.all {
		if m.all[n].mask == made.mask && slices.Equal(m.all[n].options, m.draft) {
			return uint8(n)
		}
	}
	if len(m.all) > math.MaxUint8 {
		return 0
	}
	made.options = slices.Clone(m.draft)
	m.all = append(m.all, made)
	return uint8(len(m.all) - 1)
}
