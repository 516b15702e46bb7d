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
	mostBoardBytes, mostLinePlaces = 1 << 28, 1 << 26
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
	t.row = 1 << bits.Len(uint(len(t.tiles)*tileBytes+len(t.pushed)+63))
	if t.row*len(b.wheel) > mostBoardBytes || int(b.firstExit)<<t.depth > mostLinePlaces {
		return nil, errUntiled
	}
	t.connect(outputOf)
	t.board, t.lines = make([]byte, t.row*len(b.wheel)), make([]packetID, int(b.firstExit)<<t.depth)
	for range 1 << bits.Len(uint(max(t.Timing.Route, t.Timing.VC))) {
		t.stages = append(t.stages, make([]stageEnds, len(t.tiles)))
	}
	return t, nil
}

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
			t.count(tl, 0, span(0, tl.outputs))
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
	t.widest = max(t.widest, int(k+1-first))
	tl.portFirsts |= 1 << first
	tl.portLasts = tl.portLasts&^span(first, k) | 1<<k
	for j := first; j <= k; j++ {
		tl.ins[j].port, tl.ins[j].portEnd = first, k+1
	}
}

func (t *tiled) addOutput(tl *tile, i laneID) {
	k := tl.outputs
	tl.outputs++
	tl.outs[k] = tileOutput{lane: i, port: k, inner: i < t.firstEntry && t.inner[i]}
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
		r.menus.survey = newSurvey(t.design)
		t.regions = append(t.regions, r)
	}
}

// connect tells each lane which byte of the board its flits and its credits set.
func (t *tiled) connect(outputOf []slot) {
	after := func(cycles int64, place int) int32 { return int32(int(cycles)*t.row + place) }
	for n := range t.tiles {
		tl := &t.tiles[n]
		for k := range tl.inputs {
			i := tl.fronts[k].lane
			if refund := t.ports[t.lanes[i].port].refund; i >= t.firstEntry {
				tl.ins[k].back = after(refund, len(t.tiles)*tileBytes+slot(i-t.firstEntry).byteIn(64))
			} else {
				tl.ins[k].back = after(refund, outputOf[i].byteIn(tileBytes)+creditBytes)
			}
		}
		for k := range tl.outputs {
			out := &tl.outs[k]
			if p := &t.ports[t.lanes[out.lane].port]; out.lane < t.firstExit {
				out.ahead = after(p.flight, t.inputOf[out.lane].byteIn(tileBytes)+flitBytes)
			} else { // an exit sinks its flit, and only the credit comes back
				out.ahead = after(p.flight+p.refund, outputOf[out.lane].byteIn(tileBytes)+creditBytes)
			}
		}
	}
}
