package livelock

import (
	"math/bits"

	"github.com/cdg/cdg/routing"
)

// buffered is a network of input-queued routers with VCs and credits.
//
// It has no routers and no flits as objects. A buffer is a count of flits and a
// queue of packets, whatever is on a wire is an event in a timing wheel, and each
// stage of a cycle visits only the buffers that have work for it.
type buffered struct {
	routers
	outlets
	feeding
	menus     menus
	standings []standing

	lanes      []lane
	fronts     []front
	exits      []laneID // the first of each endpoint on each plane, and the end of the last
	ports      []port   // the wires of the links, then the hosts, then the exits
	hosts      []host
	wake       []int64 // the next cycle in which each host has something to do
	visits     []visit
	spareVisit int32

	wheel    []events
	waiting  []laneID // heads that want a lane
	sending  []uint64 // lanes that have a flit, and a lane to send it to
	eligible []laneID // scratch: those of them with a credit
	claimed  []int32  // scratch: what the arbiters have requests for

	evenHanded bool     // all inputs take turns
	shortest   int32    // the fewest flits of any packet that has been routed
	holdUntil  int64    // sources start no packet up to this cycle
	resending  int      // packets in the hosts' queues
	heads      []laneID // of a replay: where the head of each packet is
	steered    laneID   // of a replay: the one lane that may ask
	graph      waitGraph
	// guide, in the replay of a starvation, narrows the options of each head as it begins to ask.
	guide func(laneID, []laneOption) []laneOption
}

// outlets ties the lanes to the routers.
type outlets struct {
	routerOf []routing.Node // by lane: where it ends
	outputs  [][]laneID     // by router: the lanes that leave it, in ascending order
	placeOf  []laneID       // by lane: its index among those
}

// phase is how far the packet at the front of a lane has come.
type phase uint8

const (
	idle    phase = iota // there is none, or too little of it has arrived
	routed               // its head is in the routing stage
	asking               // it wants a lane
	granted              // it has one, and is in the VC stage
	active               // its flits may ask for the switch
)

// lane is what moving a flit needs to know of a VC.
type lane struct {
	// As its sender sees it: the room, and the flits still to be sent by the packet that holds it.
	credits, owed int32
	flits         int32  // that have arrived, and not left
	left          int32  // of the front packet, yet to leave
	out           laneID // where they go
	port, outPort int32
	phase         phase
	head          bool   // the next flit to leave is a head
	grants        uint16 // how often it has been granted; it wraps round
}

// front is the rest of a VC, needed once for each packet.
type front struct {
	options     []laneOption
	offered     []laneOption // of which options is all or a part
	since       int64        // when the head began to ask
	first, last int32        // the queue of visits
	packet      packetID
	at          routing.Node
	state       int32 // the header state of the hop that it asks for, or was granted
	// passed counts the rivals served in a row, and seen is the grants of its options when it last looked.
	passed, seen int32
	took         laneID // the lane that it was granted last
	// As an output: the best request of this cycle, and the last winner.
	claim, turn laneID
}

// standing is the rank of the packet at the front of a lane, which holds for the cycles before until.
type standing struct{ rank, until int64 }

// port has the arbiters of a link: among its lanes where it ends, and among the inputs where it starts.
type port struct {
	wire
	laneTurn, claim laneID
	turn            int32
}

// visit is a packet's place in the queue of a lane, from when its head is sent there until its tail leaves.
type visit struct {
	packet    packetID
	hop, next int32
}

const noVisit = -1

// events is what falls due in one cycle.
type events struct{ flits, credits, routed, granted []laneID }

func (s *events) lists() [4]*[]laneID {
	return [...]*[]laneID{&s.flits, &s.credits, &s.routed, &s.granted}
}

func newBuffered(s *sim) (*buffered, error) {
	r, err := newRouters(s)
	if err != nil {
		return nil, err
	}
	b := &buffered{routers: r, spareVisit: noVisit, holdUntil: -1, steered: noLane, shortest: maxFlits}
	// A lane's turn may always come while its narrow output is taken, so there its wait is counted too.
	b.evenHanded = s.takesTurns && s.Injection == "" && !b.paced
	longest := max(b.longest, int64(s.Timing.Route), int64(s.Timing.VC))
	b.wheel = make([]events, 1<<bits.Len64(uint64(longest)))
	hosts := b.endpointRouters()
	if s.Recovery == Reroute {
		for v := range routing.Node(s.net.Nodes()) {
			hosts = append(hosts, v)
		}
	}
	b.wire(hosts)
	return b, nil
}

// wire lays out the lanes, with a host on each of the given routers.
func (b *buffered) wire(hosts []routing.Node) {
	net := b.net
	b.lanes, b.fronts, b.ports, b.hosts, b.exits = nil, nil, nil, nil, nil
	addPort := func(w wire) { b.ports = append(b.ports, port{wire: w, laneTurn: noLane, claim: noLane, turn: -1}) }
	addLane := func(at routing.Node, port int32) {
		b.lanes = append(b.lanes, lane{credits: int32(b.Buffer), out: noLane, port: port})
		b.fronts = append(b.fronts, front{at: at, first: noVisit, took: noLane, claim: noLane, turn: noLane})
	}
	addHostPort := func(at routing.Node) {
		for range b.net.HostVCs(at) {
			addLane(at, int32(len(b.ports)))
		}
		addPort(b.host)
	}
	for _, w := range b.wires {
		addPort(w)
	}
	for i := range b.firstEntry {
		addLane(net.To(b.link(i)), b.wireOf[i])
	}
	for _, v := range hosts {
		first := laneID(len(b.lanes))
		addHostPort(v)
		b.hosts = append(b.hosts, host{first: first, end: laneID(len(b.lanes)), lane: laneID(len(b.lanes) - 1)})
	}
	b.firstExit = laneID(len(b.lanes))
	for _, v := range b.endpointRouters() {
		b.exits = append(b.exits, laneID(len(b.lanes)))
		addHostPort(v)
	}
	b.exits = append(b.exits, laneID(len(b.lanes)))
	b.wake, b.sending = make([]int64, len(hosts)), make([]uint64, (b.firstExit+63)/64)
	b.standings, b.eligible = make([]standing, b.firstExit), make([]laneID, b.firstExit)
	b.menus = newMenus(place{net.Nodes(), int(b.firstExit)}, cacheBytes)
	b.findOutlets()
}

func (b *buffered) findOutlets() {
	b.outlets = outlets{outputs: make([][]laneID, b.net.Nodes()), placeOf: make([]laneID, len(b.lanes))}
	for i := range laneID(len(b.lanes)) {
		from := b.fronts[i].at
		b.routerOf = append(b.routerOf, from)
		if i < b.firstEntry {
			from = b.net.From(b.link(i))
		} else if i < b.firstExit {
			continue
		}
		b.placeOf[i], b.outputs[from] = laneID(len(b.outputs[from])), append(b.outputs[from], i)
	}
}

// after is the events of the cycle so many from now.
func (b *buffered) after(cycles int64) *events { return &b.wheel[int(b.now+cycles)&(len(b.wheel)-1)] }

func (b *buffered) step() {
	lanes, due := b.lanes, b.after(0)
	for _, i := range due.credits {
		lanes[i].credits++
	}
	for _, i := range due.flits {
		l := &lanes[i]
		l.flits++
		b.sending[i>>6] |= bit(l.phase == active) << (i & 63)
		if l.phase == idle {
			b.begin(i, 0)
		}
	}
	b.feed()
	for _, sent := range b.begun {
		b.enqueue(sent.lane, sent.packet)
	}
	entering := b.after(b.entryFlight())
	entering.flits = append(entering.flits, b.fed...)
	for _, i := range due.routed {
		b.ask(i)
	}
	b.allocateLanes()
	for _, i := range due.granted {
		lanes[i].phase = active
		b.sending[i>>6] |= 1 << (i & 63)
	}
	due.flits, due.credits, due.routed, due.granted = due.flits[:0], due.credits[:0], due.routed[:0], due.granted[:0]
	for round := range b.rounds {
		b.allocateSwitch(round)
	}
}

// bit lets the hot loops compute where a branch would be guessed wrong half the time.
func bit(yes bool) uint64 {
	if yes {
		return 1
	}
	return 0
}

// begin starts routing the packet at the front of an idle lane after a delay, if enough of it is there.
func (b *buffered) begin(i laneID, delay int64) {
	l, f := &b.lanes[i], &b.fronts[i]
	id := b.visits[f.first].packet
	size := b.packets[id].flits
	if b.stored && l.flits < size {
		return
	}
	f.packet, l.left, l.head, l.phase = id, size, true, routed
	b.shortest = min(b.shortest, size)
	then := b.after(delay + int64(b.Timing.Route))
	then.routed = append(then.routed, i)
}

// sendHead does what is left to do when the flit that leaves lane i is a head.
func (b *buffered) sendHead(i laneID) {
	l, f := &b.lanes[i], &b.fronts[i]
	l.head = false
	b.countWait(i, b.now-int64(b.Timing.VC))
	if l.out < b.firstExit {
		b.packets[f.packet].state = int(f.state)
		b.moved(f.packet, routing.Channel(l.out))
		b.enqueue(l.out, f.packet)
	}
}

// sendTail frees lane i for the next packet.
func (b *buffered) sendTail(i laneID) {
	l, f := &b.lanes[i], &b.fronts[i]
	if l.out >= b.firstExit {
		b.deliver(f.packet, b.now+b.host.flight)
	}
	v := f.first
	f.first, b.visits[v].next, b.spareVisit = b.visits[v].next, b.spareVisit, v
	l.phase = idle
	if l.flits > 0 {
		b.begin(i, 1)
	}
}

func (b *buffered) enqueue(i laneID, id packetID) {
	v := b.spareVisit
	if v == noVisit {
		v, b.visits = int32(len(b.visits)), append(b.visits, visit{next: noVisit})
	}
	b.spareVisit, b.visits[v] = b.visits[v].next, visit{id, b.packets[id].hops, noVisit}
	f := &b.fronts[i]
	if f.first == noVisit {
		f.first = v
	} else {
		b.visits[f.last].next = v
	}
	f.last = v
}

// countWait adds the measured cycles that the head in lane i has waited.
func (b *buffered) countWait(i laneID, until int64) {
	if waited := until - max(b.fronts[i].since, b.Warmup); waited > 0 && i < b.firstEntry {
		b.result.Waiting[i] += waited
	} else if i >= b.firstEntry {
		b.tally.inject(b.packets[b.fronts[i].packet].Source, until-b.fronts[i].since)
	}
}

// closeWaits counts the heads that are still waiting when the run ends.
func (b *buffered) closeWaits() {
	for i := range b.firstExit {
		if l := &b.lanes[i]; l.phase >= asking && l.head {
			b.countWait(i, b.now)
		}
	}
}
