package verify

import (
	"github.com/cdg/cdg/routing"
)

// Version is the latest version of the evidence format. It adds headers to version 1.
const Version = 2

// VersionFor is the lowest version that can hold the evidence on d.
func VersionFor(d *routing.Design) int {
	if d.Messages == nil {
		return 1
	}
	return Version
}

// Evidence backs the verdicts on one design. Its JSON form is the evidence file.
// Channels, endpoints and addresses go by their names.
type Evidence struct {
	Version  int      `json:"cdg_evidence"`
	Design   Subject  `json:"design"`
	Deadlock Deadlock `json:"deadlock"`
	// Variants are deadlock verdicts under one flow control each, which need not be the design's.
	Variants []Deadlock `json:"variants,omitempty"`
	Livelock Livelock   `json:"livelock"`
	Delivery Delivery   `json:"delivery"`
	// Starvation is there if the design says who wins a conflict.
	Starvation *Starvation `json:"starvation,omitempty"`
	// Readings back the verdicts under other values of what the design leaves open. All else is about its first values.
	Readings []Reading `json:"readings,omitempty"`
}

// Reading is the evidence under one value of each fact in [routing.Design.Open].
type Reading struct {
	Values   []string  `json:"values"`
	Evidence *Evidence `json:"evidence"`
}

// Subject identifies a design. Its name is only a reminder.
type Subject struct {
	Name         string `json:"name"`
	Channels     int    `json:"channels"`
	Dependencies int    `json:"dependencies"`
	Pairs        int64  `json:"pairs"`
	Digest       string `json:"digest"`
}

// Verdict is what a piece of evidence claims.
type Verdict string

// The verdicts. Undecided claims nothing.
const (
	Safe      Verdict = "safe"
	Unsafe    Verdict = "unsafe"
	Undecided Verdict = "undecided"
)

// Deadlock is the evidence on deadlock. If safe, it has an order or a removal,
// unless nothing waits under its switching; if unsafe, a schedule.
type Deadlock struct {
	Verdict Verdict             `json:"verdict"`
	Flow    routing.FlowControl `json:"flow"`
	// Order lists every channel after all those that it depends on.
	Order []string `json:"order,omitempty"`
	// Removal takes away every channel, each when it is in no stuck state among those still there.
	Removal  []Removal `json:"removal,omitempty"`
	Schedule *Schedule `json:"schedule,omitempty"`
}

// Rule is the reason for a removal.
type Rule string

// The rules. Each speaks of the channels not yet removed, those of its own step included.
const (
	// Drains takes the step's channels one at a time: no packet in the channel is
	// blocked by those channels or, as a worm, can go on through them to where it is.
	Drains Rule = "drains"
	// Bubble takes channels of one ring together: every packet in them has a way
	// out, or can go on along the ring.
	Bubble Rule = "bubble"
	// Search takes one at a time: an exhaustive search from the channel finds no stuck
	// state, or under wormhole switching none that a move could have led to.
	Search Rule = "search"
)

// Removal is one step of a proof.
type Removal struct {
	Rule     Rule     `json:"rule"`
	Channels []string `json:"channels"`
}

// Schedule is a [routing.Schedule] by name.
type Schedule struct {
	Buffer  int      `json:"buffer"`
	Packets []Packet `json:"packets"`
	Moves   []Move   `json:"moves"`
}

// Flow is a packet as it is injected.
type Flow struct {
	Source string `json:"source"`
	Dest   string `json:"dest"`
	State  int    `json:"state"`
	Header Header `json:"header,omitzero"`
}

// Header is a [routing.Header] by name.
type Header struct {
	Message    int32  `json:"message,omitempty"`
	From       string `json:"from,omitempty"`
	To         string `json:"to,omitempty"`
	Old        bool   `json:"old,omitempty"`
	Unrouted   bool   `json:"unrouted,omitempty"`
	Then       int32  `json:"then,omitempty"`
	Resource   int32  `json:"resource,omitempty"`
	LeftAt     string `json:"left_at,omitempty"`
	Left       string `json:"left,omitempty"`
	Dependency int32  `json:"dependency,omitempty"`
	Served     bool   `json:"served,omitempty"`
}

// Packet is a [routing.Scheduled] by name.
type Packet struct {
	Flow
	Flits int      `json:"flits"`
	Holds []string `json:"holds"`
	Waits []string `json:"waits"`
}

// Hop enters a channel, and leaves the header in a state.
type Hop struct {
	Channel string `json:"channel"`
	State   int    `json:"state"`
	Header  Header `json:"header,omitzero"`
}

// Move is a hop of one packet, counted from 0.
type Move struct {
	Packet int `json:"packet"`
	Hop
}

// Trip is a packet and its hops.
type Trip struct {
	Flow
	Hops []Hop `json:"hops"`
}

// Livelock is the evidence on livelock. If unsafe, the last hop of Loop repeats
// an earlier one. If safe, the checker follows every packet to see that none can.
type Livelock struct {
	Verdict Verdict `json:"verdict"`
	Loop    *Trip   `json:"loop,omitempty"`
}

// Delivery is the evidence on delivery. If unsafe, Stranded ends where the packet
// can no longer arrive, or can leave for another endpoint; or the packet has no
// state to start in. The checker follows every packet to count the broken pairs.
type Delivery struct {
	Verdict  Verdict `json:"verdict"`
	Broken   int64   `json:"broken"`
	Stranded *Trip   `json:"stranded,omitempty"`
}

// Starvation is the evidence on starvation. If unsafe, it is a [routing.Siege] by name.
// If safe, it rests on the policy of the design and on the other verdicts.
type Starvation struct {
	Verdict Verdict  `json:"verdict"`
	Victim  *Trip    `json:"victim,omitempty"`
	Rivals  []Trip   `json:"rivals,omitempty"`
	Waits   []string `json:"waits,omitempty"`
}
