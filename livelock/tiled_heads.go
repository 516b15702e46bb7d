package livelock

import (
	"slices"

	"github.com/cdg/cdg/routing"
)

// askAll has the heads that have just been routed ask for lanes. Each loop fetches what the next one needs.
func (t *tiled) askAll(r *region) {
	found := sized(r.found, len(r.heads))
	for _, at := range r.heads {
		tl := &t.tiles[at>>6]
		f := &tl.fronts[at&63]
		f.packet, f.since, f.passed = *t.inLine(f.lane, f.popped), t.now, 0
		f.popped++
	}
	for j, at := range r.heads {
		tl := &t.tiles[at>>6]
		f := &tl.fronts[at&63]
		p := &t.packets[f.packet]
		f.hop, tl.ins[at&63].left = p.hops, p.flits
		found[j] = r.menus.find(t.keyOf(p, f.lane), r.placeOf(tl, at))
	}
	for j, at := range r.heads {
		tl := &t.tiles[at>>6]
		if f, m := &tl.fronts[at&63], &r.menus.all[found[j]]; m.steady && !t.commits {
			f.options = m.mask << (f.firstOut & 63)
		} else {
			t.listOptions(r, tl, uint8(at&63), r.placeOf(tl, at))
		}
	}
	r.found = found
}

func (r *region) placeOf(tl *tile, at slot) place {
	return place{int(tl.fronts[at&63].router - r.firstRouter), tl.firstPlace + int(at&63)}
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

// sendHeads does what is left to do for the heads that have been sent, and lists those that cross a link.
func (t *tiled) sendHeads(r *region) {
	tiles, until, onward := t.tiles, t.now-int64(t.Timing.VC), uint64(0)
	for _, at := range r.heads {
		tl, k := &tiles[at>>6], at&63
		f, o := &tl.fronts[k], tl.ins[k].out&63
		f.turn, tl.outs[o].turn = o+1, uint8(k+1) // neither arbiter runs again before the tail has left
		f.waited, f.longest = f.waited+max(0, until-max(f.since, t.Warmup)), max(f.longest, until-f.since)
		r.heads[onward] = at
		onward += ^tl.exits >> o & 1
	}
	for _, at := range r.heads[:onward] {
		tl, k := &tiles[at>>6], at&63
		f, out := &tl.fronts[k], &tl.outs[tl.ins[k].out&63]
		p := &t.packets[f.packet]
		if tl.listed>>k&1 == 1 {
			p.state = int(tl.lists[k][t.optionFor(out.lane, tl.lists[k], f)].state)
		}
		t.push(out.lane, &out.pushed, f.packet)
		switch {
		case int64(p.hops) >= t.manyHops || p.journey != 0:
			r.watched = append(r.watched, hop{f.packet, routing.Channel(out.lane)})
		case out.inner || t.Heat:
			t.moved(f.packet, routing.Channel(out.lane))
		default:
			p.hops++
		}
	}
}
