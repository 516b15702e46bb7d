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
	survey *survey // nil if menus are only learnt packet by packet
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

// menuKey is what a menu depends on besides the place. Its kind is below 0 if more than that may count.
type menuKey struct{ kind, dest int }

// keyOf is the key of p at the front of lane i.
func (r *routers) keyOf(p *packet, i laneID) menuKey {
	if p.carried != nil || p.local {
		return r.messageKey(p, i)
	}
	return menuKey{p.state, int(p.Dest)}
}

// messageKey is keyOf in a design with messages. Only one that is between two cables follows its routing alone.
func (r *routers) messageKey(p *packet, i laneID) menuKey {
	if i >= r.firstEntry || r.inner[i] {
		return menuKey{kind: -1}
	}
	c := &p.carried[p.state]
	h := &c.header
	if h.Guard != 0 || h.Bound != 0 {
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
	if uint(key.kind) >= cachedKinds || i >= b.firstEntry && p.absorbedFrom != routing.NoChannel {
		key.kind = -1
	}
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
		if cell := m.cells(key.kind, at, reads.In, b.net.Addresses()); cell.table != nil {
			n := m.number()
			*cell.of(key.dest) = n
			if m.survey != nil && n != 0 && e == routing.NoEndpoint {
				b.surveyAt(m, p.position(v, in, p.state), at)
			}
		}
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

// column is the bytes of one place in a table, which is nil if there was no room for it.
type column struct {
	table        []uint8
	width, place int
}

func (c column) of(dest int) *uint8 { return &c.table[dest*c.width+c.place] }

func (m *menus) cells(kind int, at place, byLane bool, dests int) column {
	if kind >= len(m.tables) {
		m.tables = append(m.tables, make([]menuTables, kind+1-len(m.tables))...)
	}
	table, c := &m.tables[kind].byRouter, column{width: m.places.router, place: at.router}
	if byLane {
		table, c = &m.tables[kind].byLane, column{width: m.places.lane, place: at.lane}
	}
	if size := dests * c.width; *table == nil && size <= m.budget {
		*table, m.budget = make([]uint8, size), m.budget-size
	}
	c.table = *table
	return c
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
