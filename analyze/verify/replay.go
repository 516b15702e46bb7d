package verify

import (
	"fmt"
	"math"
	"slices"

	"github.com/cdg/cdg/routing"
)

// mostFlits keeps sums of sizes from overflowing.
const mostFlits = 1 << 24

// message is a packet under replay.
type message struct {
	at     routing.Position // of its head
	flits  int
	unsent int      // flits still at the source
	pieces []*piece // tail first
}

// piece is the flits of one packet in one buffer.
type piece struct {
	owner   *message
	channel routing.Channel
	flits   int
}

// stage is the network under replay. Each buffer is a queue, front first.
type stage struct {
	*checker
	flow      routing.FlowControl
	size      int
	queues    map[routing.Channel][]*piece
	messages  []*message
	committed map[routing.Channel]bool
}

// replay runs a schedule from the empty network, and confirms that no packet can then move.
func (k *checker) replay(flow routing.FlowControl, plan *Schedule) error {
	s := &stage{checker: k, flow: flow, size: plan.Buffer, queues: map[routing.Channel][]*piece{}, committed: map[routing.Channel]bool{}}
	switch {
	case flow.Switching == routing.PipelinedCircuit:
		return rejectf("a pipelined circuit never waits, so it cannot deadlock")
	case flow.Switching == routing.Bufferless:
		return rejectf("a packet that is deflected never waits, so it cannot deadlock")
	case len(plan.Packets) == 0:
		return rejectf("the schedule has no packets")
	case flow.Switching == routing.Circuit:
		s.size = 1
	case s.size < 1 || s.size > mostFlits:
		return rejectf("a buffer holds 1 to %d flits, not %d", mostFlits, s.size)
	}
	for i, p := range plan.Packets {
		if err := s.create(p); err != nil {
			return about(fmt.Sprint("packet ", i), err)
		}
	}
	for i, move := range plan.Moves {
		if err := s.move(move); err != nil {
			return about(fmt.Sprint("move ", i), err)
		}
	}
	for i, p := range plan.Packets {
		if err := s.confirmStuck(s.messages[i], p); err != nil {
			return about(fmt.Sprintf("packet %d, after the last move", i), err)
		}
	}
	return nil
}

func (s *stage) create(p Packet) error {
	switch {
	case s.flow.Switching == routing.Circuit:
		p.Flits = math.MaxInt // its tail never leaves the source
	case p.Flits < 1 || p.Flits > mostFlits:
		return rejectf("a packet has 1 to %d flits, not %d", mostFlits, p.Flits)
	case s.flow.Switching.WholePackets() && p.Flits > s.size:
		return rejectf("under %v switching it must fit a buffer", s.flow.Switching)
	case s.flow.Bubble && (2*p.Flits > s.size || len(s.messages) > 0 && p.Flits != s.messages[0].flits):
		return rejectf("bubbles need packets of one size, and buffers that take two")
	}
	at, err := s.travel(&Trip{Flow: p.Flow})
	s.messages = append(s.messages, &message{at: at, flits: p.Flits, unsent: p.Flits})
	return err
}

func (s *stage) room(c routing.Channel) int {
	room := s.size
	for _, p := range s.queues[c] {
		room -= p.flits
	}
	return room
}

func (s *stage) inFront(p *piece) bool { return s.queues[p.channel][0] == p }

// behind reports whether other flits stand before the head of m in its buffer.
func (s *stage) behind(m *message) bool {
	return len(m.pieces) > 0 && !s.inFront(m.pieces[len(m.pieces)-1])
}

// grantable reports whether c may be given to another packet, with or without room for it.
func (s *stage) grantable(c routing.Channel) bool {
	queue := s.queues[c]
	if len(queue) == 0 || s.flow.Switching.WholePackets() {
		return true
	}
	last := queue[len(queue)-1]
	return reusesTail(s.flow) && last.owner.unsent == 0 && last.owner.pieces[0] == last
}

func (s *stage) canEnter(m *message, c routing.Channel) bool {
	need := 1
	if s.flow.Switching.WholePackets() {
		need = m.flits
	}
	if l, _ := s.net.LinkOf(c); s.flow.Bubble && s.net.OnRing(l) && (m.at.In == routing.NoChannel || s.net.NextOnRing(m.at.In) != c) {
		need *= 2
	}
	return s.grantable(c) && s.room(c) >= need
}

func (s *stage) move(move Move) error {
	if move.Packet < 0 || move.Packet >= len(s.messages) {
		return rejectf("there is no packet %d", move.Packet)
	}
	m := s.messages[move.Packet]
	to, err := s.step(m.at, move.Hop)
	switch {
	case err != nil:
		return err
	case s.behind(m):
		return rejectf("%s cannot move: it is behind another", s.packet(m.at))
	case !s.canEnter(m, to.In):
		return rejectf("%s cannot enter %s, which is taken or has too little room", s.packet(m.at), move.Channel)
	}
	head := &piece{owner: m, channel: to.In}
	m.at, m.pieces, s.queues[to.In] = to, append(m.pieces, head), append(s.queues[to.In], head)
	for moved := true; moved && s.ctx.Err() == nil; {
		moved = false
		for _, other := range s.messages {
			moved = s.closeUp(other) || moved
		}
	}
	return s.ctx.Err()
}

// closeUp advances the flits of m where there is room, and releases what its tail has left.
func (s *stage) closeUp(m *message) (moved bool) {
	for i, p := range slices.Backward(m.pieces) {
		from := &m.unsent
		if i > 0 {
			from = &m.pieces[i-1].flits // in front, since the head has left that buffer
		}
		if *from > 0 {
			n := min(*from, s.room(p.channel))
			*from, p.flits, moved = *from-n, p.flits+n, moved || n > 0
		}
	}
	for m.unsent == 0 && m.pieces[0].flits == 0 {
		c := m.pieces[0].channel
		m.pieces, s.queues[c] = m.pieces[1:], s.queues[c][1:]
	}
	return moved
}

// confirmStuck confirms that m lies where it is said to, and cannot move unless another packet does.
func (s *stage) confirmStuck(m *message, claim Packet) error {
	var holds, offered []string
	for _, p := range m.pieces {
		holds = append(holds, s.net.ChannelName(p.channel))
	}
	switch {
	case holds == nil:
		return rejectf("it was never injected")
	case !slices.Equal(holds, claim.Holds):
		return rejectf("it holds %q, not %q", holds, claim.Holds)
	case len(claim.Waits) == 0 && s.behind(m):
		return nil
	case len(claim.Waits) == 0:
		return rejectf("it waits for nothing, and is behind no other packet")
	}
	hops, err := s.eval.Hops(m.at)
	if err != nil {
		return err
	}
	escape := "" // something that it could do in place of waiting
	for _, h := range hops {
		if h.Link == routing.NoLink {
			escape = "leave the network"
			continue
		}
		name := s.net.ChannelName(s.net.Channel(h.Link, h.VC))
		if offered = append(offered, name); !slices.Contains(claim.Waits, name) {
			escape = "take " + name
		}
	}
	for _, name := range claim.Waits {
		if !slices.Contains(offered, name) {
			return rejectf("it is not offered %q", name)
		}
		if s.canEnter(m, s.channels[name]) {
			return rejectf("it is not blocked: it can enter %s", name)
		}
	}
	c, single := s.channels[claim.Waits[0]], len(claim.Waits) == 1
	switch {
	case escape == "", single && s.flow.Wait == routing.WaitOne:
		return nil
	case single && reusesTail(s.flow) && s.grantable(c) && !s.committed[c] && !s.behind(m):
		s.committed[c] = true
		return nil
	}
	return rejectf("it is not bound to wait for %q: it may also %s", claim.Waits, escape)
}
