package routing

import (
	"errors"
	"fmt"
)

// Arbiter settles conflicts in place of a priority policy, in routers with buffers. Only the simulator can run one.
type Arbiter struct {
	// Name is what reports call it.
	Name string
	// Start gives the function that serves one run, and may keep state. That returns the index of the winner.
	Start func(*Network) func(*Contest) (int, error)
}

func (f FlowControl) validateArbiter() error {
	switch {
	case f.Arbiter == nil:
	case f.Arbiter.Start == nil:
		return errors.New("the arbiter has no Start function")
	case f.Switching != Wormhole && !f.Switching.WholePackets():
		return fmt.Errorf("arbiter cannot apply: %v switching has no VC and switch allocators", f.Switching)
	case f.Priority != NoPriority || f.Injection != "":
		return errors.New("an arbiter takes the place of priority and injection; keep one or the other")
	}
	return nil
}

// Contest is the requests that meet at one arbiter of a router, in one cycle of a simulation.
type Contest struct {
	Stage Stage
	// Arbiter tells apart the arbiters of one stage, in the whole network.
	Arbiter int
	At      Node
	Cycle   int64
	// Requests has at least one, in order of input and then of VC. Sources come last.
	Requests []Request
}

// Stage is what an arbiter hands out.
type Stage string

// The stages, in the order in which a head meets them.
const (
	VCStage     Stage = "vc"     // an output VC, to a packet
	InputStage  Stage = "input"  // an input's turn at the switch, to one of its VCs
	OutputStage Stage = "output" // an output, to one input for one flit
)

// Request is a packet that asks an arbiter.
type Request struct {
	// In is where it is, or NoChannel at its source. Out is what it asks for, or NoChannel to leave the network.
	In, Out Channel
	// VC is the one that it is on, which at its source is one of the host's link.
	VC int
	// Lane numbers its buffer, in the whole network and in the order of Requests.
	Lane   int
	Source Endpoint
	Dest   Address
	// Class is that of its flow, and Age the cycles since its injection.
	Class int
	Age   int64
	// Head says that the flit which asks is the first of its packet.
	Head bool
}
