package livelock

import "github.com/cdg/cdg/routing"

// tile is some routers with at most 64 input lanes and 64 output lanes. A set of either is a word.
// A port is known by its first lane, and a turn is the lane after the last winner.
type tile struct {
	// Of the inputs: those that have a flit; whose front packet has begun, asks for a lane, or may send;
	// whose next flit is a head; and whose options are in lists.
	filled, busy, asking, active, heads, listed uint64
	// shared has at least the inputs whose output port another input holds a lane of.
	shared                uint64
	portFirsts, portLasts uint64
	held, credited, exits uint64 // outputs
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
	waited  int64 // by all heads in the measured cycles or, in the lane of a host, by the one that waited longest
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

// receive takes in the flits and credits that are due at some tiles, and lists the heads that have been routed.
func (t *tiled) receive(r *region, first, end int) {
	now, routed := t.board[t.rowAfter(0):], t.board[t.rowAfter(t.Timing.Route):]
	for n := first; n < end; n++ {
		tl, due := &t.tiles[n], (*[tileWords]uint64)(now[n*tileWords:])
		if due[flitWord]|due[creditWord]|tl.busy|tl.filled == 0 {
			continue
		}
		tl.filled, tl.credited = tl.flits.add(due[flitWord], t.digits), tl.credits.add(due[creditWord], t.digits)
		routed[n*tileWords+routedWord] |= tl.filled &^ tl.busy
		tl.busy, tl.asking, tl.heads = tl.busy|tl.filled, tl.asking|due[routedWord], tl.heads|due[routedWord]
		r.awake, r.heads = append(r.awake, n), appendSlots(r.heads, n, due[routedWord])
	}
}

// allocate runs the allocators of tile n, and sends its flits.
func (t *tiled) allocate(r *region, n int) {
	tl, due := &t.tiles[n], (*[tileWords]uint64)(t.board[t.rowAfter(0)+n*tileWords:])
	if tl.asking != 0 {
		t.board[t.rowAfter(t.Timing.VC)+n*tileWords+grantedWord] |= t.grantLanes(tl)
	}
	tl.active |= due[grantedWord]
	*due = [tileWords]uint64{}
	ready := tl.active & tl.filled
	for dry := tl.held &^ tl.credited; dry != 0; dry &= dry - 1 {
		ready &^= 1 << (tl.outs[lowest(dry)].holder & 63)
	}
	if ready != 0 {
		winners := tl.grantOutputs(tl.grantInputs(ready))
		r.heads, tl.heads = appendSlots(r.heads, n, winners&tl.heads), tl.heads&^winners
		t.sendFlits(r, tl, winners)
	}
}

// freeFor is the outputs that can be granted to a packet.
func (t *tiled) freeFor(tl *tile, flits int32) uint64 {
	return tl.credits.atLeast(t.roomFor(flits), t.digits) &^ tl.held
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
	tl.busy, tl.active, tl.shared = tl.busy&^tails, tl.active&^tails, tl.shared&^tails
	for set := tails; set != 0; set &= set - 1 {
		k := lowest(set)
		in := &tl.ins[k]
		tl.held &^= 1 << (in.out & 63)
		tl.users[in.outPort&63] &^= 1 << k
		if tl.exits>>(in.out&63)&1 == 1 {
			r.arrived = append(r.arrived, tl.fronts[k].packet)
		}
	}
}
