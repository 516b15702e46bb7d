package livelock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// largest is the most flits that a packet can have.
func (c *Config) largest() int {
	most := c.Packet
	for _, flits := range c.ClassFlits {
		most = max(most, flits)
	}
	if c.Trace != nil {
		most = max(most, c.Trace.Largest)
	}
	return most
}

// ClassNames lists the message classes of d.
func ClassNames(d *routing.Design) (names []string) {
	for _, m := range d.Messages {
		if m.Name != "" {
			names = ordered.Add(names, m.Name)
		}
	}
	return names
}

// checkClassFlits refuses a size that no packet could get.
func (c *Config) checkClassFlits(d *routing.Design) error {
	known := ClassNames(d)
	for _, f := range c.Flows {
		known = ordered.Add(known, strconv.Itoa(f.Class))
	}
	for _, class := range slices.Sorted(maps.Keys(c.ClassFlits)) {
		rank, err := strconv.Atoi(class)
		traced := c.Trace != nil && err == nil && strconv.Itoa(rank) == class
		switch flits := c.ClassFlits[class]; {
		case flits < 1 || flits > maxFlits:
			return fmt.Errorf("a packet of class %s takes 1 to %d flits, not %d", class, maxFlits, flits)
		case traced || slices.Contains(known, class):
		case known == nil:
			return fmt.Errorf("packet gives a size to class %q, but neither the design nor its flows have classes",
				class)
		default:
			return fmt.Errorf("packet gives a size to the unknown class %q (%s)", class, text.Hint(class, known))
		}
	}
	return nil
}

// flitsOf is the size of a packet of f: that of the message that it starts as, or else that of its rank.
func (s *sim) flitsOf(f Flow, start *routing.Position) int32 {
	if s.ClassFlits == nil {
		return int32(s.Packet)
	}
	var ofMessage int
	if start != nil {
		ofMessage = s.ClassFlits[s.design.Messages[start.Header.Message].Name]
	}
	return int32(cmp.Or(ofMessage, s.ClassFlits[strconv.Itoa(f.Class)], s.Packet))
}

// drawStart settles which message a packet starts as, before it has to ask for room. It draws among those
// of a name or, with none, among the unicasts. The result is nil if injection is left to decide.
func (s *sim) drawStart(f Flow, name string) (*routing.Position, error) {
	var starts []routing.Position
	if s.design.Messages != nil && s.design.Sends(f.Source, f.Dest) {
		var err error
		if starts, err = s.steps.Starts(f.Source, f.Dest); err != nil {
			return nil, err
		}
	}
	if name == "" {
		starts = s.unicasts(starts)
	} else {
		starts = slices.DeleteFunc(starts, func(at routing.Position) bool {
			return s.design.Messages[at.Header.Message].Name != name
		})
	}
	switch {
	case len(starts) > 0:
		return &starts[s.sources[f.Source].random.IntN(len(starts))], nil
	case name == "":
		return nil, nil
	}
	return nil, fmt.Errorf("%s does not send class %s to %s unprompted; list only the first message of a "+
		"transaction, or let it among the senders of the class",
		s.net.EndpointName(f.Source), name, s.net.AddressName(f.Dest))
}

// resizes reports whether a message may cause one of another size.
func (s *sim) resizes() bool {
	stated := s.Trace != nil && s.Trace.Largest > 0
	for class := range s.ClassFlits {
		stated = stated || !slices.Contains(ClassNames(s.design), class)
	}
	for _, m := range s.design.Messages {
		for _, caused := range m.Causes {
			if stated || s.causedFlits(int32(caused)) != int32(cmp.Or(s.ClassFlits[m.Name], s.Packet)) {
				return true
			}
		}
	}
	return false
}

// checkResizing refuses what the one fabric that can change the size of a packet lacks.
func (s *sim) checkResizing() error {
	flow := s.design.Flow
	buffers := flow.Switching == routing.Wormhole || flow.Switching.WholePackets()
	if !buffers || flow.Bubble || s.Injection != "" || s.Recovery != "" {
		return errors.New("a message that causes one of another size is simulated only with buffers, " +
			"and without bubble, injection and recovery; give those classes one size")
	}
	return nil
}

// causedFlits is the size of a message that another has caused.
func (s *sim) causedFlits(message int32) int32 {
	return int32(cmp.Or(s.ClassFlits[s.design.Messages[message].Name], s.Packet))
}

// flitsAfter is the size of the packet of st once it has taken o.
func (t *trees) flitsAfter(st *stay, o laneOption) int32 {
	if !t.resizing || o.lane >= t.firstExit {
		return st.flits
	}
	if h := t.packets[st.packet].carries(int(o.state)).header; h.Caused {
		return t.causedFlits(h.Message)
	}
	return st.flits
}

// sends reports whether the next flit of b goes into a buffer. A message that causes a shorter
// one loses its first flits, so that the two end together.
func (b *branch) sends() bool { return b.to != nil && b.of.flits-b.copied <= b.to.flits }

// stretches reports whether b keeps the last flit of a message, because a longer one is still being sent for it.
func (b *branch) stretches() bool {
	return b.to != nil && b.copied == b.of.flits-1 && b.to.sent < b.to.flits
}
