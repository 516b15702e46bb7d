package livelock

import (
	"math/bits"
	"slices"

	"github.com/cdg/cdg/routing"
)

const (
	// Regions are several for each core, so that the work comes out even, yet not so small that most flits leave them.
	regionsPerCore, leastRegion = 8, 16
	// Past these sizes, which only very long links or buffers reach, the plain routers take less memory.
	mostBoardWords, mostLinePlaces = 1 << 24, 1 << 26
)

// newTiled lays the routers of b out on tiles, in up to so many regions of at least so many tiles.
func newTiled(b *buffered, regions, least int) (*tiled, error) {
	t := &tiled{
		buffered: b, inputOf: make([]slot, b.firstExit), shareAt: sharedFrom,
		depth: bits.Len(uint(b.Buffer - 1)), digits: bits.Len(uint(b.Buffer)),
		pushed: make([]uint16, b.firstExit-b.firstEntry),
	}
	outputOf, err := t.placeRouters()
	if err != nil {
		return nil, err
	}
	t.divide(max(1, min(regions, len(t.tiles)/least)))
	t.hostWord = len(t.tiles) * tileWords
	words := t.hostWord + (len(t.pushed)+63)/64
	// The first pass learns the words that each region needs, and with them the length of a row.
	for _, r := range t.regions {
		r.outbox = words + cacheLineWords
		t.connect(r, outputOf)
		words = r.outbox + len(r.targets)
	}
	t.row = 1 << bits.Len(uint(words))
	if t.row*len(b.wheel) > mostBoardWords || int(b.firstExit)<<t.depth > mostLinePlaces {
		return nil, errUntiled
	}
	for _, r := range t.regions {
		t.connect(r, outputOf)
	}
	t.board, t.lines = make([]uint64, t.row*len(b.wheel)), make([]packetID, int(b.firstExit)<<t.depth)
	return t, nil
}

const cacheLineWords = 8

// placeRouters fills tiles with routers in order, and gives the slot of each lane as an output.
// The inputs of a router are in order of lane, and so are its outputs: that is the order in which they take turns.
func (t *tiled) placeRouters() (outputOf []slot, err error) {
	inputs := make([][]laneID, t.net.Nodes())
	for i := range t.firstExit {
		inputs[t.routerOf[i]] = append(inputs[t.routerOf[i]], i)
	}
	var starts []int // the first router of each tile
	ins, outs := 64, 64
	for v, in := range inputs {
		if max(len(in), len(t.outputs[v])) > 64 {
			return nil, errUntiled
		}
		if v == 0 || ins+len(in) > 64 || outs+len(t.outputs[v]) > 64 {
			starts, ins, outs = append(starts, v), 0, 0
		}
		ins, outs = ins+len(in), outs+len(t.outputs[v])
	}
	t.tiles, outputOf = make([]tile, len(starts)), make([]slot, len(t.lanes))
	for n, end := range slices.Concat(starts[1:], []int{len(inputs)}) {
		tl := &t.tiles[n]
		tl.firstRouter = routing.Node(starts[n])
		for v := starts[n]; v < end; v++ {
			for _, i := range inputs[v] {
				t.inputOf[i] = slot(n<<6 + int(tl.inputs))
				t.addInput(tl, i)
			}
			for _, i := range t.outputs[v] {
				outputOf[i] = slot(n<<6 + int(tl.outputs))
				t.addOutput(tl, i)
			}
		}
		for range t.Buffer {
			tl.credits.add(span(0, tl.outputs), t.digits)
		}
	}
	return outputOf, nil
}

// addInput gives lane i the next input of a tile, before the outputs of its router are added.
func (t *tiled) addInput(tl *tile, i laneID) {
	k := tl.inputs
	tl.inputs++
	tl.fronts[k] = tileFront{lane: i, router: t.routerOf[i], firstOut: tl.outputs}
	first := k
	if k > 0 && t.lanes[tl.fronts[k-1].lane].port == t.lanes[i].port {
		first = tl.ins[k-1].port
	}
	tl.portFirsts |= 1 << first
	tl.portLasts = tl.portLasts&^span(first, k) | 1<<k
	for j := first; j <= k; j++ {
		tl.ins[j].port, tl.ins[j].portEnd = first, k+1
	}
}

func (t *tiled) addOutput(tl *tile, i laneID) {
	k := tl.outputs
	tl.outputs++
	tl.outs[k] = tileOutput{lane: i, port: k}
	tl.exits |= bit(i >= t.firstExit) << k
	if k > 0 && t.lanes[tl.outs[k-1].lane].port == t.lanes[i].port {
		tl.outs[k].port = tl.outs[k-1].port
	}
}

// divide shares the tiles out among so many regions.
func (t *tiled) divide(regions int) {
	for k := range regions {
		r := &region{first: k * len(t.tiles) / regions, end: (k + 1) * len(t.tiles) / regions}
		r.steps, r.firstRouter = routing.NewStepper(t.design), t.tiles[r.first].firstRouter
		endRouter := routing.Node(t.net.Nodes())
		if r.end < len(t.tiles) {
			endRouter = t.tiles[r.end].firstRouter
		}
		places := place{router: int(endRouter - r.firstRouter)}
		for n := r.first; n < r.end; n++ {
			t.tiles[n].firstPlace = places.lane
			places.lane += int(t.tiles[n].inputs)
		}
		r.menus = newMenus(places, t.menus.budget/t.net.Nodes()*places.router)
		t.regions = append(t.regions, r)
	}
}

// connect tells each lane of a region which bit of the board its flits and its credits set.
func (t *tiled) connect(r *region, outputOf []slot) {
	r.targets = nil
	inOutbox := map[int]int{}
	mark := func(cycles int64, word int, at slot) int32 {
		if word < r.first*tileWords || word >= r.end*tileWords {
			if _, known := inOutbox[word]; !known {
				inOutbox[word], r.targets = r.outbox+len(r.targets), append(r.targets, word)
			}
			word = inOutbox[word]
		}
		return int32((int(cycles)*t.row+word)<<6) + int32(at&63)
	}
	ofTile := func(cycles int64, word int, at slot) int32 { return mark(cycles, int(at>>6)*tileWords+word, at) }
	for n := r.first; n < r.end; n++ {
		tl := &t.tiles[n]
		for k := range tl.inputs {
			i := tl.fronts[k].lane
			if refund, host := t.ports[t.lanes[i].port].refund, slot(i-t.firstEntry); host >= 0 {
				tl.ins[k].back = mark(refund, t.hostWord+int(host>>6), host)
			} else {
				tl.ins[k].back = ofTile(refund, creditWord, outputOf[i])
			}
		}
		for k := range tl.outputs {
			out := &tl.outs[k]
			if p := &t.ports[t.lanes[out.lane].port]; out.lane < t.firstExit {
				out.ahead = ofTile(p.flight, flitWord, t.inputOf[out.lane])
			} else { // an exit sinks its flit, and only the credit comes back
				out.ahead = ofTile(p.flight+p.refund, creditWord, outputOf[out.lane])
			}
		}
	}
}
