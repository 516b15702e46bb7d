package routing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cdg/cdg/internal/ordered"
)

// Design is everything that a verdict depends on. Any number of goroutines may use one
// at once. A result keeps a pointer to its design, so change a copy, not one that was checked.
type Design struct {
	Name    string // what the user called it: a spec or a path
	Network *Network
	Routing Routing
	Traffic Traffic
	Flow    FlowControl
	// Messages, if set, are the kinds of packet, and Routing then has only a name. Guards and Waits need them.
	Messages []Message
	Guards   []Guard
	Waits    []Dependency
	// Jam, if set, is what its users call a deadlock, such as "PFC deadlock".
	Jam string
	// Notes are facts about the design that its reader should know, such as hops left out.
	Notes []string
	// Assumes lists what was taken for granted in reading the design, and
	// NotChecked what was left out.
	Assumes, NotChecked []string
	// Doubts are signs of routes that the design does not model. While there is
	// one, nothing is called safe.
	Doubts []string
	// Gaps say where routes were lost in reading, and show as broken paths. The verdicts
	// are on the routes that remain, so a gate does not pass on one that is safe.
	Gaps []string
	// Open has what the input leaves open, beside the flow control. This design is its first
	// member. Clear it in a copy whose network, routing or traffic you replace.
	Open Family
	// Jobs, if set, divides the network among jobs. Only design.Load makes such a design.
	Jobs Jobs
	// Sources are the files that the design was read from, which no output may replace.
	Sources []string
	// Transition, if set, says that the design is a change of routes while traffic runs.
	// Only design.Load makes such a design; setting this on another is an error.
	Transition *Transition
	// File, if set, is the design file that it was built from, which a repair amends.
	File File
	// Barred lists, for each link, those that a packet is forbidden to turn into. It is nil if none is.
	Barred [][]Link
}

// File is a design as its user would write it. Package design has the only kind.
type File interface {
	// Write gives its text, with paths that start from dir.
	Write(w io.Writer, dir string) error
}

// Transition is a change in which each router switches once from the old routing of each message to the new.
type Transition struct {
	// Ends gives the designs before and after it.
	Ends func(context.Context) (before, after *Design, err error)
	// Held lists routers that keep one routing throughout: the new if true.
	Held map[Node]bool
}

// Routing says where packets may go.
type Routing struct {
	Name string
	// Route offers every hop that the packet may take; choosing among them is not
	// its job. Offering none strands the packet. It must be pure: it is called many
	// times, from many goroutines, and may depend only on what it asks of the packet.
	// A check refuses one that it catches giving two answers, but cannot catch all.
	Route func(p *Packet)
	// Start, if set, names with [Packet.Begin] each header state in which a source
	// may start the packet. Without it packets start in state 0.
	Start func(p *Packet)
	// Origin, if set, gives the lines of the user's file that route a packet, or none.
	Origin func(at Position) []Line
	// Modelled says that, though it cites the user's lines, its header states are cdg's own, like a built-in's.
	Modelled bool
	// Label, if set, says what a packet stands for at a position, where header states tell kinds of message apart.
	Label func(at Position) Label

	summarizer *summarizer
}

// Label names a message in reports. An empty field adds nothing to the packet's source and destination.
type Label struct {
	Class    string // such as "reply" or "broadcast"
	From, To string
}

// Line is a place in a user's file.
type Line struct {
	File   string
	Number int // from 1; 0 for the file as a whole
	// Probe, on the first line of a hop that a hardware module has routed, is what the module did.
	Probe *Probe
}

// Probe is one evaluation of a hardware module.
type Probe struct {
	Inputs, Outputs []Pin
	Does            string // such as "asks for +x"
	// Bench gives Verilog that declares an instance of the given name, and statements that repeat the evaluation on it.
	Bench func(name string) (declarations, statements string)
}

// Pin is a port of a module, or some bits of one, and its value.
type Pin struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (p Pin) String() string { return p.Name + "=" + p.Value }

func (l Line) String() string {
	if l.Number == 0 {
		return l.File
	}
	return fmt.Sprintf("%s:%d", l.File, l.Number)
}

// Traffic says who may send to whom. The zero value lets every endpoint send to
// every address but its own.
type Traffic struct {
	Name string
	// To gives the addresses that source may send to, as a set made by the design's network. It must be pure.
	To func(source Endpoint) Destinations
}

// Has reports whether source may send to dest, in the network n.
func (t Traffic) Has(n *Network, source Endpoint, dest Address) bool {
	if t.To == nil {
		return n.Owner(dest) != source
	}
	return n.space.Has(t.To(source), int(dest))
}

// From is the addresses that source may send to, in the network n.
func (t Traffic) From(n *Network, source Endpoint) Destinations {
	if t.To == nil {
		return n.space.Calc().Minus(n.space.All(), n.OwnedBy(source))
	}
	return t.To(source)
}

// Listed is the traffic in which each source sends to its entry of to.
func Listed(name string, to []Destinations) Traffic {
	return Traffic{name, func(source Endpoint) Destinations { return to[source] }}
}

// Sends reports whether source may send to dest.
func (d *Design) Sends(source Endpoint, dest Address) bool {
	return d.Traffic.Has(d.Network, source, dest)
}

// remarks gives the lists of notes and caveats.
func (d *Design) remarks() []*[]string {
	return []*[]string{&d.Notes, &d.Assumes, &d.NotChecked, &d.Doubts, &d.Gaps}
}

// AddRemarks gives d the notes and caveats of part that it lacks, each after prefix.
func (d *Design) AddRemarks(prefix string, part *Design) {
	d.Jam = cmp.Or(d.Jam, part.Jam)
	for i, list := range d.remarks() {
		for _, remark := range *part.remarks()[i] {
			*list = ordered.Add(slices.Clip(*list), prefix+remark)
		}
	}
}

// Copy is d in a shallow copy, whose notes and caveats may be appended to.
func (d *Design) Copy() *Design {
	out := *d
	for _, list := range out.remarks() {
		*list = slices.Clip(*list)
	}
	return &out
}

// Validate reports a design that lacks a part, or whose parts do not go together.
func (d *Design) Validate() error {
	switch {
	case d == nil:
		return errors.New("the design is nil")
	case d.Network == nil || d.Network.Nodes() == 0:
		return errors.New("the design has no network; make one with routing.NewNetwork")
	case d.Jobs != nil && d.Jobs.Overlap() != nil:
		return d.Jobs.Overlap()
	}
	if err := cmp.Or(d.validateMessages(), d.Traffic.validate(d.Network), d.Open.validate()); err != nil {
		return err
	}
	return d.Flow.validate(d.Network)
}

func (t Traffic) validate(n *Network) (err error) {
	var source Endpoint
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the traffic fails for source %s: it panicked: %v", n.EndpointName(source), cause)
		}
	}()
	for ; t.To != nil && int(source) < n.Endpoints(); source++ {
		if !n.space.Fits(t.To(source)) {
			return fmt.Errorf("the traffic gives source %s the destinations of another network", n.EndpointName(source))
		}
	}
	return nil
}
