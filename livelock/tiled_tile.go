package livelock

import "github.com/cdg/cdg/routing"

// tile is some routers with at most 64 input lanes and 64 output lanes. A set of either is a word.
// A port is known by its first lane, and a turn is the lane after the last winner.
type tile struct {
	// Of the inputs: those that have a flit; whose front packet has begun, asks for a lane, or may send;
	// whose next flit is a head; and whose options are in lists.
	filled, busy, asking, active, heads, listed uint64
	// next is the inputs that come after the last winner of their port, and so before the others.
	next                  uint64
	portFirsts, portLasts uint64
	// Of the outputs: those that a packet holds, that have a credit, and that are exits; and the ports with several users.
	held, credited, exits, shared uint64
	// The inputs that have sent a flit, and the outputs that have spent a credit, which the counters have yet to hear.
	sent, spent     uint64
	inputs, outputs uint8
	firstRouter     routing.Node
	firstPlace      int // of its inputs, among those of its region

	flits, credits counters // of the inputs, and of the outputs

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
	// waited is the measured cycles of all its heads, and longest the most of one.
	waited, longest int64
	lane            laneID
	router          routing.Node
	packet          packetID
	hop             int32
	passed          int32
	popped          uint16 // packets taken from its line
	// turn is among the outputs, of which firstOut is its router's first.
	turn, firstOut uint8
}

type tileOutput struct {
	lane   laneID
	ahead  int32
	pushed uint16 // packets put in its line
	// holder is the input that holds it or, while it is free, has the best claim.
	port, holder, turn uint8
	inner              bool
}

// count brings the counters and the turns of a tile up to date, with the flits and credits that have come.
func (t *tiled) count(tl *tile, flits, credits uint64) {
	tl.next = tl.next&^tl.andBelow(tl.sent, t.widest) | tl.andAbove(tl.sent, t.widest)&^tl.sent
	tl.filled, tl.credited = tl.flits.count(flits, tl.sent, t.digits), tl.credits.count(credits, tl.spent, t.digits)
	tl.sent, tl.spent = 0, 0
}

// freeFor is the outputs that can be granted to a packet.
func (t *tiled) freeFor(tl *tile, flits int32) uint64 {
	if room := t.roomFor(flits); room > 0 {
		return tl.credits.atLeast(room, t.digits) &^ tl.held
	}
	return ^tl.held
}

// andBelow adds to some inputs those before them in their ports, and andAbove those after them.
func (tl *tile) andBelow(set uint64, widest int) uint64 {
	for within, step := ^tl.portLasts, uint(1); step < uint(widest); step *= 2 {
		set |= set >> (step & 63) & within
		within &= within >> (step & 63)
	}
	return set
}

func (tl *tile) andAbove(set uint64, widest int) uint64 {
	for within, step := ^tl.portFirsts, uint(1); step < uint(widest); step *= 2 {
		set |= set << (step & 63) & within
		within &= within << (step & 63)
	}
	return set
}
