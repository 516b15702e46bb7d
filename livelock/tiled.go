package livelock

import (
	"context"
	"errors"
	"math/bits"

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
	widest  int        // the most lanes of a port

	// board has a row for each of the coming cycles, with a byte for each flit and credit that then arrives.
	// Those of a tile lie together, and after the tiles come the credits of the hosts.
	board []byte
	row   int // a power of two, as is the length of the board
	// stages has, for each of the coming cycles and each tile, the heads that then end a stage.
	stages [][]stageEnds

	// lines holds the packets whose heads are in a lane or on the way to it: a ring of 1<<depth for each.
	lines  []packetID
	depth  int
	pushed []uint16 // by lane of a host
	copy   *buffered
}

// The bytes of a tile in a row of the board: flits come to its inputs, and credits to its outputs.
const flitBytes, creditBytes, tileBytes = 0, 64, 128

type stageEnds struct{ routed, granted uint64 }

// slot is 64 times the number of a tile, plus that of a bit in its words.
type slot int32

// region is the tiles that one task runs, with all that it writes to.
type region struct {
	pilot
	menus       menus
	first, end  int // of its tiles
	firstRouter routing.Node

	// What the stages of a cycle hand on.
	awake []int // tiles
	heads []slot
	found []uint8 // their menus
	list  []laneOption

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
	credits, lanes := t.board[t.rowAfter(0)+len(t.tiles)*tileBytes:], t.lanes[t.firstEntry:t.firstExit]
	for first := 0; first < len(lanes); first += 64 {
		for set := collect((*[64]byte)(credits[first:])); set != 0; set &= set - 1 {
			lanes[first+bits.TrailingZeros64(set)].credits++
		}
	}
	t.feed()
	for _, sent := range t.begun {
		t.push(sent.lane, &t.pushed[sent.lane-t.firstEntry], sent.packet)
	}
	then := t.board[t.rowAfter(int(t.entryFlight())):]
	for _, i := range t.fed {
		then[t.inputOf[i].byteIn(tileBytes)+flitBytes] = 1
	}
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

// runRegion is buffered.step. What a head needs lies all over memory, so the heads of a batch of
// tiles are listed first and handled in short loops, where the processor fetches for several at once.
func (t *tiled) runRegion(r *region) {
	const batch = 32
	for first := r.first; first < r.end; first += batch {
		t.receive(r, first, min(first+batch, r.end))
		t.askAll(r)
		t.allocate(r)
		t.sendHeads(r)
	}
}

// stagesAfter is the stages that end so many cycles from now.
func (t *tiled) stagesAfter(cycles int) []stageEnds {
	return t.stages[(int(t.now)+cycles)&(len(t.stages)-1)]
}

// flitsIn implements buffers.
func (t *tiled) flitsIn(c routing.Channel) int32 {
	at := t.inputOf[c]
	t.count(&t.tiles[at>>6], 0, 0)
	return t.tiles[at>>6].flits.at(uint8(at&63), t.digits)
}
