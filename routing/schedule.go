package routing

// Schedule takes packets from an empty network into a given arrangement.
//
// Its moves happen one after another. After each, the flits of every packet
// close up behind their head as far as the buffers allow, and a channel is
// released once its packet's tail has left it. A circuit releases nothing.
type Schedule struct {
	// Buffer is the size of each channel's buffer, in flits.
	Buffer  int
	Packets []Message
	Moves   []Move
}

// Message is one packet of a schedule.
type Message struct {
	Source Endpoint
	Dest   Address
	State  int // the header state that it starts in
	Flits  int
	// Holds is where the packet lies after the last move, tail first.
	Holds []Channel
	// Waits is what it then waits for: every channel that it is offered or, under
	// WaitOne and ReuseTail, the one that it commits to. It is empty for a packet
	// that only fills a buffer, behind another.
	Waits []Channel
}

// Move advances the head of a packet into a channel. A packet's first move injects it.
type Move struct {
	Packet  int // an index into Packets
	Channel Channel
	State   int // the header state after the move
}
