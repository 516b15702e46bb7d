package livelock

import (
	"slices"

	"github.com/cdg/cdg/routing"
)

// ask is a head that has been routed, on its way through askAll.
type ask struct {
	key  menuKey
	at   place
	menu uint8
}

// askAll has the heads that a region has listed ask for lanes.
func (t *tiled) askAll(r *region) {
	asks := slices.Grow(r.asks[:0], len(r.heads))[:len(r.heads)]
	for j, at := range r.heads {
		tl := &t.tiles[at>>6]
		f := &tl.fronts[at&63]
		f.packet, f.since, f.passed = *t.inLine(f.lane, f.popped), t.now, 0
		f.popped++
		asks[j].at = place{int(f.router - r.firstRouter), tl.firstPlace + int(at&63)}
	}
	for j, at := range r.heads {
		tl := &t.tiles[at>>6]
		f := &tl.fronts[at&63]
		p := &t.packets[f.packet]
		f.hop, tl.ins[at&63].left, asks[j].key = p.hops, p.flits, t.keyOf(p, f.lane)
	}
	for j := range asks {
		asks[j].menu = r.menus.find(asks[j].key, asks[j].at)
	}
	for j, at := range r.heads {
		tl := &t.tiles[at>>6]
		if f, m := &tl.fronts[at&63], &r.menus.all[asks[j].menu]; m.steady && !t.commits {
			f.options = m.mask << (f.firstOut & 63)
		} else {
			t.listOptions(r, tl, uint8(at&63), asks[j].at)
		}
	}
	r.asks = asks
}

// listOptions serves an input whose options are more than a set of lanes that is remembered.
func (t *tiled) listOptions(r *region, tl *tile, k uint8, at place) {
	f := &tl.fronts[k]
	p := &t.packets[f.packet]
	r.list = t.options(r.list[:0], &r.pilot, &r.menus, p, f.lane, at)
	list := r.list
	f.options = t.setOf(f, list)
	if t.commits && len(list) > 0 {
		list = t.commitTo(list, t.pickAt(tl, k, list), f.lane, f.since)
		f.options = t.setOf(f, list)
	}
	if !slices.ContainsFunc(list, func(o laneOption) bool { return o.state != int32(p.state) }) {
		return
	}
	if tl.lists == nil {
		tl.lists = new([64][]laneOption)
	}
	tl.lists[k] = append(tl.lists[k][:0], list...)
	tl.listed |= 1 << k
}

// setOf is the outputs among the options of an input.
func (t *tiled) setOf(f *tileFront, list []laneOption) (set uint64) {
	for _, o := range list {
		set |= 1 << (f.firstOut + uint8(t.placeOf[o.lane]))
	}
	return set
}

// pickAt is buffered.pick for input k, whose options are in list.
func (t *tiled) pickAt(tl *tile, k uint8, list []laneOption) int {
	f := &tl.fronts[k]
	free := f.options & t.freeFor(tl, tl.ins[k].left)
	if free == 0 {
		return -1
	}
	return t.optionFor(tl.outs[inTurn(free, f.turn)].lane, list, f)
}

// optionFor is the index of the option by which f takes a lane. One that is offered in several states goes by lot.
func (t *tiled) optionFor(i laneID, list []laneOption, f *tileFront) int {
	first := slices.IndexFunc(list, func(o laneOption) bool { return o.lane == i })
	end := first + 1
	for end < len(list) && list[end].lane == i {
		end++
	}
	return first + t.lot(end-first, f.lane, f.since)
}

// sendHeads does what is left to do for the heads that a region has sent.
func (t *tiled) sendHeads(r *region) {
	until := t.now - int64(t.Timing.VC)
	for _, at := range r.heads {
		tl, k := &t.tiles[at>>6], at&63
		f, out := &tl.fronts[k], &tl.outs[tl.ins[k].out&63]
		if f.lane >= t.firstEntry {
			f.waited = max(f.waited, until-f.since)
		} else {
			f.waited += max(0, until-max(f.since, t.Warmup))
		}
		listed := tl.listed>>k&1 == 1
		tl.listed &^= 1 << k
		if out.lane >= t.firstExit {
			continue
		}
		if listed {
			t.packets[f.packet].state = int(tl.lists[k][t.optionFor(out.lane, tl.lists[k], f)].state)
		}
		t.push(out.lane, &out.pushed, f.packet)
		if int64(f.hop) < t.manyHops && t.packets[f.packet].journey == 0 {
			t.moved(f.packet, routing.Channel(out.lane))
		} else {
			r.watched = append(r.watched, hop{f.packet, routing.Channel(out.lane)})
		}
	}
}
