package livelock

import (
	"context"
	"errors"
	"math/bits"
	"sync/atomic"

	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
)

// tiled is the network of buffered under round-robin, made fast. The two are equal in every cycle.
//
// A tile is a few routers whose lanes fit the bits of a word, so that each stage handles them all at once.
// Nothing crosses a link in less than two cycles, so within a cycle the regions of tiles and the hosts are
// independent, and run on all cores. What concerns the run as a whole is left to the end of the cycle.
type tiled struct {
	// buffered gives the numbers of the lanes, and runs the hosts. Its routers stay empty.
	*buffered
	tiles   []tile
	regions []*region
	crew    *work.Crew // nil on one core
	shareAt int        // the packets in the network from which the crew runs a cycle
	inputOf []slot     // by lane
	digits  int        // of the counters

	// board has a row of words for each of the coming cycles, with a bit for each thing that then falls due.
	board    []uint64
	row      int // words; a power of two, as is the length of the board
	hostWord int // where in a row the credits of the hosts start

	// lines holds the packets whose heads are in a lane or on the way to it: a ring of 1<<depth for each.
	lines  []packetID
	depth  int
	pushed []uint16 // by lane of a host
	copy   *buffered
}

// The words that a tile has in a row of the board. Credits come to its outputs, and the rest to its inputs.
const (
	flitWord = iota
	creditWord
	routedWord
	grantedWord
	tileWords
)

// slot is 64 times the number of a tile, plus that of a bit in its words.
type slot int32

// region is the tiles that one task runs, with all that it writes to.
type region struct {
	pilot
	menus       menus
	first, end  int // of its tiles
	firstRouter routing.Node
	// It sets the bits of others in words of its own, which start at outbox, and hands them to their targets in time.
	outbox  int
	targets []int

	awake   []int // scratch: tiles
	heads   []slot
	asks    []ask
	list    []laneOption
	arrived []packetID
	watched []hop // heads that have come far, or are followed
	_       [64]byte
}

// hop is a packet and the channel that its head is sent into.
type hop struct {
	packet packetID
	into   routing.Channel
}

// errUntiled says that the run needs the plain routers.
var errUntiled = errors.New("the design does not fit tiles")

// sharedFrom is the packets in the network from which a cycle is worth spreading over cores.
const sharedFrom = 500

// useTiles puts tiles in the place of the plain routers, if they can do what the run needs. Call the result after it.
func (s *sim) useTiles(ctx context.Context) (stop func()) {
	b, ok := s.fabric.(*buffered)
	if !ok || !b.suitsTiles() {
		return func() {}
	}
	cores := work.Cores(ctx)
	t, err := newTiled(b, regionsPerCore*cores*int(bit(cores > 1)), leastRegion)
	if err != nil {
		return func() {}
	}
	s.fabric = t
	return t.hire(min(cores, len(t.regions)))
}

func (b *buffered) suitsTiles() bool {
	plainFlow := b.evenHanded && !b.stored && !b.design.Flow.Bubble && b.Recovery == "" && b.LastResort == nil
	// Short packets can starve a long one of room, which only the plain routers look for.
	mayStarve := b.whole && (b.ClassFlits != nil || b.Trace != nil)
	// A declared wait leads to any exit, and a batch is searched for a state that repeats.
	return plainFlow && !mayStarve && b.design.Waits == nil && !b.Batched()
}

// hire has so many workers run the regions.
func (t *tiled) hire(workers int) (stop func()) {
	if workers == 1 {
		return func() {}
	}
	t.crew = work.NewCrew(workers, len(t.regions), func(i int) { t.runRegion(t.regions[i]) })
	return t.crew.Stop
}

func (t *tiled) step() {
	t.reserve(len(t.sources))
	if t.crew != nil && t.inFlight >= t.shareAt {
		t.crew.Round(t.runHosts)
	} else {
		t.runHosts()
		for _, r := range t.regions {
			t.runRegion(r)
		}
	}
	for _, r := range t.regions {
		t.fail(r.err)
		for _, h := range r.watched {
			t.moved(h.packet, h.into)
		}
		for _, id := range r.arrived {
			t.deliver(id, t.now+t.host.flight)
		}
		r.watched, r.arrived = r.watched[:0], r.arrived[:0]
	}
}

// rowAfter is the place on the board of the cycle so many from now.
func (t *tiled) rowAfter(cycles int) int { return (int(t.now) + cycles) * t.row & (len(t.board) - 1) }

// runHosts lets the hosts of the plain network send, and puts what they have sent on the board.
func (t *tiled) runHosts() {
	credits := t.board[t.rowAfter(0)+t.hostWord:][:(t.firstExit-t.firstEntry+63)/64]
	for w, word := range credits {
		for ; word != 0; word &= word - 1 {
			t.lanes[int(t.firstEntry)+w<<6+bits.TrailingZeros64(word)].credits++
		}
	}
	clear(credits)
	t.feed()
	for _, i := range t.after(t.entryFlight()).flits {
		if f := &t.fronts[i]; f.first != noVisit {
			t.push(i, &t.pushed[i-t.firstEntry], t.dequeueVisit(f))
		}
	}
	soon, next := t.after(1), t.board[t.rowAfter(1):]
	for _, i := range soon.flits {
		at := t.inputOf[i]
		atomic.OrUint64(&next[at>>6*tileWords+flitWord], 1<<(at&63))
	}
	soon.flits = soon.flits[:0]
}

// push adds a packet to the line of lane i, which has had so many before.
func (t *tiled) push(i laneID, pushed *uint16, id packetID) {
	*t.inLine(i, *pushed) = id
	*pushed++
}

// inLine is the place of the n-th packet to enter lane i.
func (t *tiled) inLine(i laneID, n uint16) *packetID {
	return &t.lines[int(i)<<t.depth+int(n)&(1<<t.depth-1)]
}

// runRegion is buffered.step. What a head needs lies all over memory, so the heads of many
// tiles are listed first and handled in short loops, where the processor fetches for several at once.
func (t *tiled) runRegion(r *region) {
	const batch = 32
	for first := r.first; first < r.end; first += batch {
		r.awake, r.heads = r.awake[:0], r.heads[:0]
		t.receive(r, first, min(first+batch, r.end))
		t.askAll(r)
		r.heads = r.heads[:0]
		for _, n := range r.awake {
			t.allocate(r, n)
		}
		t.sendHeads(r)
	}
	// All that reaches the next cycle was sent before this one, so only handovers write to those words now.
	next := t.board[t.rowAfter(1):]
	for k, word := range next[r.outbox:][:len(r.targets)] {
		if word != 0 {
			atomic.OrUint64(&next[r.targets[k]], word)
			next[r.outbox+k] = 0
		}
	}
}

// flitsIn implements buffers.
func (t *tiled) flitsIn(c routing.Channel) int32 {
	at := t.inputOf[c]
	return t.tiles[at>>6].flits.at(uint8(at&63), t.digits)
}
