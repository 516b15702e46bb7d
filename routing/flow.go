package routing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/text"
)

// FlowControl says how packets hold and wait for channels. The zero value is
// wormhole switching, with Wait and Reuse left open: a check then tries each of their values.
type FlowControl struct {
	Switching Switching `json:"switching"`
	Wait      Wait      `json:"wait"`
	Reuse     Reuse     `json:"reuse"`
	// Bubble lets a packet enter a ring of a torus, by injection, a turn or a
	// change of VC, only if the buffer has room for two.
	Bubble bool `json:"bubble"`
	// Priority says which packet wins a conflict. It bears on starvation and, without buffers, on livelock.
	Priority Priority `json:"priority,omitempty"`
	// The rest bears only on starvation. Arbiter, if set, takes the place of Priority and Injection.
	Injection Injection `json:"injection,omitempty"`
	Arbiter   *Arbiter  `json:"-"`
	// MixedSizes says that packets are known to differ in size.
	// HostDelay says that the links of hosts have a delay of their own.
	MixedSizes bool `json:"-"`
	HostDelay  bool `json:"-"`
	// Unfair, if set, says which setting of the user's own file outranks any Priority.
	Unfair string `json:"-"`
}

// Switching says what a packet holds while it waits.
type Switching int

// The kinds of switching.
const (
	Wormhole         Switching = iota // a packet may lie across many channels
	CutThrough                        // a blocked packet fits in one buffer
	StoreAndForward                   // and moves on only once it is all there
	Circuit                           // a probe holds every channel from its source on
	PipelinedCircuit                  // a probe that backtracks in place of waiting
	Bufferless                        // a packet never waits: it is deflected
)

// Wait says what a blocked packet waits for.
type Wait int

// The ways to wait.
const (
	WaitOpen Wait = iota // not stated
	WaitAny              // whichever offered channel comes free first
	WaitPort             // any offered VC of the one link that it has committed to
	WaitOne              // the one offered channel that it has committed to
)

// Reuse says when a wormhole VC is granted to the next packet.
type Reuse int

// The times of reuse.
const (
	ReuseOpen  Reuse = iota // not stated
	ReuseEmpty              // when its buffer has emptied
	ReuseTail               // when the last tail has entered it, even if it is full
)

func (Switching) names() []string {
	return []string{"wormhole", "cut-through", "store-and-forward", "circuit", "pipelined-circuit", "bufferless"}
}
func (Wait) names() []string  { return []string{"", "any", "port", "one"} }
func (Reuse) names() []string { return []string{"", "empty", "tail"} }

type setting interface {
	~int
	names() []string
}

func defined[T setting](v T) bool { return v >= 0 && int(v) < len(v.names()) }

func nameOf[T setting](v T) string {
	if !defined(v) {
		return fmt.Sprint(int(v))
	}
	return v.names()[v]
}

func parse[T setting](v *T, key string, content []byte) error {
	word := strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(string(content))))
	i := slices.Index((*v).names(), word)
	if i < 0 || word == "" {
		choices := slices.DeleteFunc((*v).names(), func(name string) bool { return name == "" })
		return fmt.Errorf("unknown %s %q (%s)", key, content, text.Hint(word, choices))
	}
	*v = T(i)
	return nil
}

func (s Switching) String() string { return nameOf(s) }
func (w Wait) String() string      { return nameOf(w) }
func (r Reuse) String() string     { return nameOf(r) }

// MarshalText gives the name used in design files.
func (s Switching) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// MarshalText gives the name used in design files.
func (w Wait) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// MarshalText gives the name used in design files.
func (r Reuse) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads the name used in design files.
func (s *Switching) UnmarshalText(text []byte) error { return parse(s, "switching", text) }

// UnmarshalText reads the name used in design files.
func (w *Wait) UnmarshalText(text []byte) error { return parse(w, "wait", text) }

// UnmarshalText reads the name used in design files.
func (r *Reuse) UnmarshalText(text []byte) error { return parse(r, "reuse", text) }

// WholePackets reports whether a blocked packet lies in a single buffer.
func (s Switching) WholePackets() bool { return s == CutThrough || s == StoreAndForward }

// Waits reports whether a packet ever waits for a channel, in place of backtracking or being deflected.
func (s Switching) Waits() bool { return s != PipelinedCircuit && s != Bufferless }

// Mildest is f with the values that deadlock least in place of those that it leaves open. The simulator runs that.
func (f FlowControl) Mildest() FlowControl {
	f.Wait, f.Reuse = max(f.Wait, WaitAny), max(f.Reuse, ReuseEmpty)
	return f
}

// Beside names the settings in which f differs from own at its mildest, such as "wait one".
func (f FlowControl) Beside(own FlowControl) string {
	var settings []string
	own = own.Mildest()
	if f.Wait != own.Wait {
		settings = append(settings, "wait "+f.Wait.String())
	}
	if f.Reuse != own.Reuse {
		settings = append(settings, "reuse "+f.Reuse.String())
	}
	return strings.Join(settings, " and ")
}

// Commits reports whether a blocked packet can be bound to a single one of the channels that it is offered.
func (f FlowControl) Commits() bool {
	return f.Wait == WaitOne || f.Switching == Wormhole && f.Reuse == ReuseTail
}

func (f FlowControl) validate(n *Network) error {
	if err := cmp.Or(f.Injection.Validate(), f.validateArbiter()); err != nil {
		return err
	}
	switch {
	case !defined(f.Switching) || !defined(f.Wait) || !defined(f.Reuse) || !defined(f.Priority):
		return fmt.Errorf("unknown flow control: switching %v, wait %v, reuse %v, priority %v", f.Switching, f.Wait,
			f.Reuse, f.Priority)
	case f.Switching == Bufferless:
		return f.validateBufferless(n)
	case f.Bubble && !f.Switching.WholePackets():
		return fmt.Errorf("bubble flow control counts whole packets, so it does not work under %v switching; "+
			"use cut-through or store-and-forward", f.Switching)
	case f.Bubble && !n.HasRings():
		return errors.New("bubble flow control protects the rings of a ring or torus topology, " +
			"and this network has none")
	}
	return nil
}

// validateBufferless leaves it to whatever runs the routing to see that it offers every output.
func (f FlowControl) validateBufferless(n *Network) error {
	switch _, vcs := n.VCRange(); {
	case f.Wait > WaitAny:
		return fmt.Errorf("wait %v cannot apply: under bufferless switching nothing waits", f.Wait)
	case f.Reuse > ReuseEmpty:
		return fmt.Errorf("reuse %v cannot apply: bufferless switching has no buffers", f.Reuse)
	case f.Bubble:
		return errors.New("bubble cannot apply: bufferless switching has no buffers")
	case vcs > 1:
		return fmt.Errorf("a VC is a buffer, so bufferless switching takes one on each link, not %d; "+
			"leave vcs out, and use the routing deflection", vcs)
	}
	for v := range Node(n.Nodes()) {
		if in, out := len(n.In(v)), len(n.Out(v)); in != out {
			return fmt.Errorf("bufferless switching needs as many links out of each router as in, "+
				"but %s has %d in and %d out", n.NodeName(v), in, out)
		}
	}
	return nil
}

// HasRings reports whether some link is [Network.OnRing].
func (n *Network) HasRings() bool {
	for l := range Link(n.Links()) {
		if n.OnRing(l) {
			return true
		}
	}
	return false
}

// OnRing reports whether l runs along a dimension that wraps. In a part, it must be one with bubbles.
func (n *Network) OnRing(l Link) bool {
	if p := n.partOfLink(l); p != nil {
		return !p.NoBubble && p.Alone.OnRing(p.Link(l))
	}
	if n.grid == nil || n.Inner(l) {
		return false
	}
	dim, _ := n.Heading(l)
	return n.grid.Wraps(dim)
}

// NextOnRing is the channel that follows c on its ring, straight ahead and on
// the same VC, or NoChannel.
func (n *Network) NextOnRing(c Channel) Channel {
	l, vc := n.LinkOf(c)
	if !n.OnRing(l) {
		return NoChannel
	}
	next := n.ahead(l)
	if next == NoLink || vc >= n.VCs(next) {
		return NoChannel
	}
	return n.Channel(next, vc)
}

// ahead is the link that follows l, which is on a ring, or NoLink.
func (n *Network) ahead(l Link) Link {
	p := n.partOfLink(l)
	if p == nil {
		dim, sign := n.Heading(l)
		return n.Step(n.to[l], dim, sign)
	}
	if next := p.Alone.ahead(p.Link(l)); next != NoLink {
		return p.FirstLink + next
	}
	return NoLink
}
