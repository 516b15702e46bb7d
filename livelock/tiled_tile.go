package livelock

import (
	"slices"

	"github.com/cdg/cdg/routing"
)

// tile is some routers with at most 64 input lanes and 64 output lanes. A set of either is a word.
// A port is known by its first lane, and a turn is the lane after the last winner.
type tile struct {
	// Of the inputs: those that have a flit; whose front packet has begun, asks for a lane, or may send;
	// whose next flit is a head; and whose options are in lists.
	filled, busy, asking, active, heads, listed uint64
	// shared has at least the inputs whose output port another input holds a lane of.
	shared                uint64
	portFirsts, portLasts uint64
	held                  uint64 // outputs
	inputs, outputs       uint8
	firstRouter           routing.Node
	firstPlace            int // of its inputs, among those of its region

	flits, credits counters // of the inputs, and of the outputs

	laneTurn [64]uint8 // by input port
	portTurn [64]uint8 // by output port
	ins      [64]tileInput
	users    [64]uint64 // by output port: the inputs that hold its lanes
	outs     [64]tileOutput
	fronts   [64]tileFront
	lists    *[64][]laneOption
}

// tileInput is what moving a flit needs.
type tileInput struct {
	// The bits that a flit and its credit set, counted from the present row of the board.
	ahead, back   int32
	left          int32 // of the front packet
	out, outPort  uint8
	port, portEnd uint8
}

// tileFront is what a packet needs once at each router.
type tileFront struct {
	options uint64
	since   int64 // when the head began to ask
	lane    laneID
	router  routing.Node
	packet  packetID
	hop     int32
	passed  int32
	popped  uint16 // packets taken from its line
	// turn is among the outputs, of which firstOut is its router's first.
	turn, firstOut uint8
}

type tileOutput struct {
	lane   laneID
	ahead  int32
	pushed uint16 // packets put in its line
	// holder is the input that holds it or, while it is free, has the best claim.
	port, holder, turn uint8
}

// runTile is buffered.step for the tile whose words start at word in each row, and are due now.
func (t *tiled) runTile(r *region, tl *tile, due *[tileWords]uint64, word int) {
	tl.filled = tl.flits.add(due[flitWord], t.digits)
	credited := tl.credits.add(due[creditWord], t.digits)
	t.board[t.rowAfter(t.Timing.Route)+word+routedWord] |= tl.filled &^ tl.busy
	tl.busy |= tl.filled
	for set := due[routedWord]; set != 0; set &= set - 1 {
		t.askAt(r, tl, lowest(set))
	}
	if tl.asking |= due[routedWord]; tl.asking != 0 {
		t.board[t.rowAfter(t.Timing.VC)+word+grantedWord] |= t.grantLanes(tl)
	}
	tl.active |= due[grantedWord]
	*due = [tileWords]uint64{}
	ready := tl.active & tl.filled
	for dry := tl.held &^ credited; dry != 0; dry &= dry - 1 {
		ready &^= 1 << (tl.outs[lowest(dry)].holder & 63)
	}
	if ready != 0 {
		t.sendFlits(r, tl, tl.grantOutputs(tl.grantInputs(ready)))
	}
}

// askAt has the head at input k, now routed, ask for a lane.
func (t *tiled) askAt(r *region, tl *tile, k uint8) {
	f := &tl.fronts[k&63]
	f.packet = *t.inLine(f.lane, f.popped)
	p := &t.packets[f.packet]
	f.popped++
	f.since, f.passed, f.hop, tl.ins[k&63].left = t.now, 0, p.hops, p.flits
	tl.heads |= 1 << (k & 63)
	at := place{int(f.router - r.firstRouter), tl.firstPlace + int(k)}
	if m := r.menus.find(t.keyOf(p, f.lane), at); m != nil && m.steady && !t.commits {
		f.options = m.mask << (f.firstOut & 63)
		return
	}
	if tl.lists == nil {
		tl.lists = new([64][]laneOption)
	}
	list := t.options(tl.lists[k][:0], &r.pilot, &r.menus, p, f.lane, at)
	f.options = t.setOf(f, list)
	if t.commits && len(list) > 0 {
		list = append(list[:0], t.commitTo(list, t.pickAt(tl, k, list), f.lane, f.since)...)
		f.options = t.setOf(f, list)
	}
	tl.lists[k] = list
	tl.listed |= 1 << k
}

// setOf is the outputs among the options of an input.
func (t *tiled) setOf(f *tileFront, list []laneOption) (set uint64) {
	for _, o := range list {
		set |= 1 << (f.firstOut + uint8(t.placeOf[o.lane]))
	}
	return set
}

// freeFor is the outputs that can be granted to a packet.
func (t *tiled) freeFor(tl *tile, flits int32) uint64 {
	return tl.credits.atLeast(t.roomFor(flits), t.digits) &^ tl.held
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

// grantLanes is the VC allocator, and gives the inputs that have won.
func (t *tiled) grantLanes(tl *tile) (won uint64) {
	free, claimed := ^tl.held, uint64(0)
	if t.grantAt > 0 && !t.whole {
		free = t.freeFor(tl, 0)
	}
	for set := tl.asking; set != 0; set &= set - 1 {
		k := lowest(set)
		f := &tl.fronts[k]
		if t.whole {
			free = t.freeFor(tl, tl.ins[k].left)
		}
		if f.options&free == 0 {
			continue
		}
		o := inTurn(f.options&free, f.turn)
		if out := &tl.outs[o]; claimed>>o&1 == 0 || tl.beats(k, out) {
			out.holder = k
		}
		claimed |= 1 << o
	}
	tl.held |= claimed
	for set := claimed; set != 0; set &= set - 1 {
		o := lowest(set)
		out := &tl.outs[o]
		k := out.holder & 63
		in, users := &tl.ins[k], &tl.users[out.port&63]
		in.out, in.outPort, in.ahead = o, out.port, out.ahead
		out.turn, tl.fronts[k].turn = k+1, o+1
		tl.shared |= *users | bit(*users != 0)<<k
		*users |= 1 << k
		won |= 1 << k
	}
	tl.asking &^= won
	for set := tl.asking; set != 0 && claimed != 0; set &= set - 1 {
		f := &tl.fronts[lowest(set)]
		f.passed += int32(bit(f.options&claimed != 0))
	}
	return won
}

// beats reports whether input k has a better claim to a lane than the best so far.
func (tl *tile) beats(k uint8, out *tileOutput) bool {
	mine, theirs := tl.fronts[k].passed, tl.fronts[out.holder].passed
	if mine != theirs && max(mine, theirs) > longWait {
		return mine > theirs
	}
	return (k-out.turn)&63 < (out.holder-out.turn)&63
}

// grantInputs keeps one of the ready lanes of each input port.
func (tl *tile) grantInputs(ready uint64) uint64 {
	// With its last bit set no port borrows from the next, so one subtraction clears the lowest bit of each.
	for later := ready & ((ready | tl.portLasts) - tl.portFirsts); later != 0; {
		in := &tl.ins[lowest(later)]
		port := span(in.port, in.portEnd)
		ready = ready&^port | 1<<inTurn(ready&port, tl.laneTurn[in.port&63])
		later &^= port
	}
	return ready
}

// grantOutputs keeps one of the requests to each output port.
func (tl *tile) grantOutputs(requests uint64) uint64 {
	for contested := requests & tl.shared; contested != 0; {
		port := tl.ins[lowest(contested)].outPort & 63
		rivals := requests & tl.users[port]
		requests = requests&^rivals | 1<<inTurn(rivals, tl.portTurn[port])
		contested &^= rivals
	}
	return requests
}

// sendFlits moves a flit from each of some inputs.
func (t *tiled) sendFlits(r *region, tl *tile, winners uint64) {
	board, now, wrap := t.board, t.rowAfter(0)<<6, len(t.board)<<6-1
	var spent, tails uint64
	for set := winners; set != 0; set &= set - 1 {
		k := lowest(set)
		in := &tl.ins[k]
		ahead, back := (now+int(in.ahead))&wrap, (now+int(in.back))&wrap
		board[ahead>>6] |= 1 << (ahead & 63)
		board[back>>6] |= 1 << (back & 63)
		tl.laneTurn[in.port&63], tl.portTurn[in.outPort&63] = k+1, in.portEnd
		in.left--
		spent |= 1 << (in.out & 63)
		tails |= bit(in.left == 0) << k
	}
	tl.filled = tl.flits.take(winners, t.digits)
	tl.credits.take(spent, t.digits)
	for set := winners & tl.heads; set != 0; set &= set - 1 {
		t.sendHeadAt(r, tl, lowest(set))
	}
	tl.heads, tl.listed = tl.heads&^winners, tl.listed&^winners
	tl.busy, tl.active, tl.shared = tl.busy&^tails, tl.active&^tails, tl.shared&^tails
	for set := tails; set != 0; set &= set - 1 {
		k := lowest(set)
		in := &tl.ins[k]
		tl.held &^= 1 << (in.out & 63)
		tl.users[in.outPort&63] &^= 1 << k
		if tl.outs[in.out&63].lane >= t.firstExit {
			r.arrived = append(r.arrived, tl.fronts[k].packet)
		}
	}
}

// sendHeadAt does what is left to do when the flit that leaves input k is a head.
func (t *tiled) sendHeadAt(r *region, tl *tile, k uint8) {
	f, out := &tl.fronts[k&63], &tl.outs[tl.ins[k&63].out&63]
	if until := t.now - int64(t.Timing.VC); f.lane >= t.firstEntry {
		t.waited[f.lane-t.firstEntry] = max(t.waited[f.lane-t.firstEntry], until-f.since)
	} else if waited := until - max(f.since, t.Warmup); waited > 0 {
		t.result.Waiting[f.lane] += waited
	}
	if out.lane >= t.firstExit {
		return
	}
	if tl.listed>>(k&63)&1 == 1 {
		list := tl.lists[k]
		t.packets[f.packet].state = int(list[t.optionFor(out.lane, list, f)].state)
	}
	t.push(out.lane, &out.pushed, f.packet)
	if int64(f.hop) < t.manyHops {
		t.moved(f.packet, routing.Channel(out.lane))
	} else {
		r.watched = append(r.watched, hop{f.packet, routing.Channel(out.lane)})
	}
}
