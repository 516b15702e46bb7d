package livelock

import "slices"

// receive takes in the flits and credits that are due at some tiles, and lists the heads that have been routed.
func (t *tiled) receive(r *region, first, end int) {
	board, now, then := t.board[t.rowAfter(0):], t.stagesAfter(0), t.stagesAfter(t.Timing.Route)
	r.awake, r.heads = r.awake[:0], r.heads[:0]
	for n := first; n < end; n++ {
		tl, due := &t.tiles[n], (*[tileBytes]byte)(board[n*tileBytes:])
		flits, credits := collect((*[64]byte)(due[flitBytes:])), collect((*[64]byte)(due[creditBytes:]))
		if flits|credits|tl.busy|tl.filled == 0 {
			continue
		}
		t.count(tl, flits, credits)
		then[n].routed |= tl.filled &^ tl.busy
		routed := now[n].routed
		tl.busy, tl.asking, tl.heads, tl.listed = tl.busy|tl.filled, tl.asking|routed, tl.heads|routed, tl.listed&^routed
		r.awake, r.heads = append(r.awake, n), appendSlots(r.heads, n, routed)
	}
}

// allocate runs the allocators of the tiles that are awake, sends their flits, and lists the heads among those.
func (t *tiled) allocate(r *region) {
	now, then := t.stagesAfter(0), t.stagesAfter(t.Timing.VC)
	r.heads = r.heads[:0]
	for _, n := range r.awake {
		tl := &t.tiles[n]
		if tl.asking != 0 {
			then[n].granted |= t.grantLanes(tl)
		}
		tl.active |= now[n].granted
		now[n] = stageEnds{}
		tl.sent = tl.grantOutputs(tl.grantInputs(t.widest))
		r.heads, tl.heads = appendSlots(r.heads, n, tl.sent&tl.heads), tl.heads&^tl.sent
		r.arrived = tl.sendTails(r.arrived, tl.sendFlits(t.board, t.rowAfter(0)))
	}
}

// grantLanes has each head take the next free lane in its turn, from an earlier head if it has the better claim.
// It gives the inputs that have won.
func (t *tiled) grantLanes(tl *tile) (won uint64) {
	free, held := t.freeFor(tl, 0), tl.held
	for set := tl.asking; set != 0; set &= set - 1 {
		k := lowest(set)
		f, in := &tl.fronts[k], &tl.ins[k]
		if t.whole {
			free = t.freeFor(tl, in.left)
		}
		if f.options&free == 0 {
			continue
		}
		o := inTurn(f.options&free, f.turn)
		out := &tl.outs[o]
		port := out.port & 63
		if held>>o&1 == 1 {
			if !tl.beats(k, out) {
				continue
			}
			won, tl.users[port] = won&^(1<<(out.holder&63)), tl.users[port]&^(1<<(out.holder&63))
		}
		in.out, in.outPort, in.ahead, out.holder = o, port, out.ahead, k
		tl.shared |= bit(tl.users[port] != 0) << port
		held, won, tl.users[port] = held|1<<o, won|1<<k, tl.users[port]|1<<k
	}
	for set := tl.asking &^ won; set != 0; set &= set - 1 {
		f := &tl.fronts[lowest(set)]
		f.passed += int32(bit(f.options&held&^tl.held != 0))
	}
	tl.held, tl.asking = held, tl.asking&^won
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

// grantInputs gives, for each input port, the next lane in turn that has a flit and a credit.
func (tl *tile) grantInputs(widest int) uint64 {
	ready := tl.active & tl.filled
	for dry := tl.held &^ tl.credited; dry != 0; dry &= dry - 1 {
		ready &^= 1 << (tl.outs[lowest(dry)].holder & 63)
	}
	ready &= tl.next | ^tl.andBelow(ready&tl.next, widest)
	// With its last bit set no port borrows from the next, so one subtraction finds the lowest bit of each.
	return ready &^ ((ready | tl.portLasts) - tl.portFirsts)
}

// grantOutputs keeps, for each output port, the next request in turn.
func (tl *tile) grantOutputs(requests uint64) uint64 {
	var losers uint64
	for set := tl.shared; set != 0; set &= set - 1 {
		port := lowest(set)
		rivals := requests & tl.users[port]
		later := rivals &^ (1<<(tl.portTurn[port]&63) - 1)
		if later == 0 {
			later = rivals
		}
		losers |= rivals ^ later&-later
	}
	return requests &^ losers
}

// sendFlits puts the flits of the winners and their credits on the board, and gives the inputs that have sent a tail.
func (tl *tile) sendFlits(board []byte, now int) (tails uint64) {
	var spent uint64
	wrap := len(board) - 1
	_ = board[wrap]
	for set := tl.sent; set != 0; set &= set - 1 {
		in := &tl.ins[lowest(set)]
		board[(now+int(in.ahead))&wrap], board[(now+int(in.back))&wrap] = 1, 1
		tl.portTurn[in.outPort&63] = in.portEnd
		spent |= 1 << (in.out & 63)
		in.left--
		tails |= set & -set & uint64((int64(in.left)-1)>>63)
	}
	tl.spent = spent
	return tails
}

// sendTails frees the lanes that tails have left and taken, and adds the packets that have arrived to a list.
func (tl *tile) sendTails(arrived []packetID, tails uint64) []packetID {
	held, shared, n := tl.held, tl.shared, uint64(len(arrived))
	arrived = slices.Grow(arrived, 64)[:n+64]
	for set := tails; set != 0; set &= set - 1 {
		k := lowest(set)
		in := &tl.ins[k]
		arrived[n] = tl.fronts[k].packet
		n += tl.exits >> (in.out & 63) & 1
		users := tl.users[in.outPort&63] &^ (set & -set)
		tl.users[in.outPort&63] = users
		held &^= 1 << (in.out & 63)
		shared &^= bit(users&(users-1) == 0) << (in.outPort & 63)
	}
	tl.held, tl.shared, tl.busy, tl.active = held, shared, tl.busy&^tails, tl.active&^tails
	return arrived[:n]
}
