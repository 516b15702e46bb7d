package routing

import "fmt"

// Injection is how a source competes with the traffic that passes through its router.
type Injection string

// The ways to inject. The zero value leaves it to the priority policy, or for
// bufferless switching means ThroughFirst.
const (
	ThroughFirst Injection = "through-first" // only what through traffic leaves; a source can starve
	FairQueue    Injection = "fair"          // a source takes turns with through traffic
	Throttled    Injection = "throttle"      // through-first, but other sources hold back for one that has waited long
)

// Validate refuses a way to inject that does not exist.
func (i Injection) Validate() error {
	if i != "" && i != ThroughFirst && i != FairQueue && i != Throttled {
		return fmt.Errorf("unknown injection %q (choose from %s, %s, %s)", i, ThroughFirst, FairQueue, Throttled)
	}
	return nil
}

// Arbitrated reports whether f says who wins a conflict, so that starvation can be judged.
func (f FlowControl) Arbitrated() bool { return f.Priority != NoPriority || f.Arbiter != nil }

// WithoutArbitration is f without what bears only on who wins a conflict.
func (f FlowControl) WithoutArbitration() FlowControl {
	f.Priority, f.Injection, f.Arbiter = NoPriority, "", nil
	f.MixedSizes, f.HostDelay, f.Unfair = false, false, ""
	return f
}

// BoundsWaits reports whether arbiters with buffers pass over a packet only finitely often under p, in the network n.
func (p Priority) BoundsWaits(n *Network) bool {
	if p != ByVC {
		return p == RoundRobin || p == OldestFirst || p == Deadline
	}
	return n.Channels() == n.Links()
}

// Fair reports whether the arbitration of d serves every packet that waits, and says why or why not.
// Copies says that some packet of d has branches.
//
// With buffers, take the packets that wait for ever. A channel that one of them wants cannot come free again and
// again, or the policy would grant it. So those packets hold all that they want, which is a deadlock. A design that is
// fair therefore starves nothing if it is also free of deadlock and livelock, and strands no packet.
func Fair(d *Design, copies bool) (holds bool, why string) {
	f := d.Flow
	switch {
	case f.Arbiter != nil:
		return false, "the arbiter is the script " + f.Arbiter.Name + ", which only a simulation can run"
	case f.Unfair != "":
		return false, f.Unfair
	case f.Switching == Bufferless:
		return f.fairWithoutBuffers()
	case f.Switching == Circuit || f.Switching == PipelinedCircuit:
		return false, "no policy has a guarantee for the probes of circuits"
	case !f.Priority.BoundsWaits(d.Network):
		return false, f.Priority.unbounded()
	case f.Injection != "" && f.Injection != FairQueue:
		return false, fmt.Sprintf("under injection %s, through traffic outranks a source", f.Injection)
	case f.Bubble:
		return false, "a packet that enters a ring needs room for two, and those on the ring can keep taking the first place"
	case copies:
		return false, "a multicast needs several outputs, and no policy has a guarantee that it gets them all"
	case f.MixedSizes && f.Switching.WholePackets():
		return false, "short packets can keep taking the room in a buffer that a long one waits for"
	case f.Priority == RoundRobin && unevenWidths(d.Network):
		return false, "links differ in width, so the turn of a packet may always come while its link is taken"
	case f.Priority == ByVC && d.Open.Facts != nil:
		return false, "priority vc has a guarantee only with one VC, which the input leaves open"
	case f.Priority == RoundRobin:
		return true, "a packet that waits gets its turn"
	case f.Priority == Deadline:
		return true, "only packets injected before its deadline can outrank one"
	case f.Priority == ByVC:
		return true, "there is one VC, so only the packets injected before one outrank it"
	}
	return true, "only the packets injected before one outrank it"
}

// fairWithoutBuffers is about sources, since nothing else waits.
func (f FlowControl) fairWithoutBuffers() (holds bool, why string) {
	if bounded, why := f.Priority.Guarantee(); !bounded {
		return false, fmt.Sprintf("priority %v has no guarantee: %s", f.Priority, why)
	}
	if f.Injection != FairQueue && f.Injection != Throttled {
		return false, "through traffic cannot stop, and can keep a source out unless injection is fair or throttle"
	}
	return true, "other sources hold back for one that waits, and the network then empties"
}

// unbounded says why p does not bound waits.
func (p Priority) unbounded() string {
	switch p {
	case NoPriority:
		return "no priority is declared"
	case Random, GoldenPacket:
		return fmt.Sprintf("under priority %v a packet is served with probability 1, but can lose any number of lots", p)
	}
	return fmt.Sprintf("under priority %v, new packets can outrank one that waits without end", p)
}

func unevenWidths(n *Network) bool {
	for l := range Link(n.Links()) {
		if width := n.Wire(l).Width; width != 0 && width != 1 {
			return true
		}
	}
	return false
}

// Siege is an example of starvation: rivals that outrank a packet take turns at all that it waits for.
// Each trip lists the positions of a packet from its source to the router where they meet.
type Siege struct {
	Victim []Position
	// Rivals send without end. One that is alone sends packets of one flit, and others send long ones.
	Rivals [][]Position
	// Waits is the channels that they all ask for, of one link. It is empty if they ask to leave the network.
	Waits []Channel
}

// Head is where the victim waits.
func (s *Siege) Head() Position { return s.Victim[len(s.Victim)-1] }
