package report

import (
	"context"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// Design is the findings on one design.
type Design struct {
	Name    string          `json:"name"`
	Verdict analyze.Verdict `json:"verdict"`
	Routing string          `json:"routing"`
	routing.FlowControl
	FewestVCs        int        `json:"fewest_vcs"`
	VCs              int        `json:"vcs"`
	Nodes            int        `json:"nodes"`
	Endpoints        int        `json:"endpoints"`
	Channels         int        `json:"channels"`
	Dependencies     int        `json:"dependencies"`
	CyclicComponents int        `json:"cyclic_components"`
	Cycles           [][]string `json:"cycles"`
	// Planes has the physical copies of the network, if the design has such.
	Planes []Plane `json:"planes,omitempty"`
	// Listed is the cycles that were asked for, with the flow behind each edge.
	Listed   [][]Edge `json:"listed_cycles,omitzero"`
	Deadlock Deadlock `json:"deadlock"`
	Livelock Livelock `json:"livelock"`
	Delivery Delivery `json:"delivery"`
	// Starvation is there if the design says who wins a conflict.
	Starvation *Starvation `json:"starvation,omitempty"`
	// Open has an entry for each verdict that depends on what the input leaves open.
	Open       []Open   `json:"open,omitempty"`
	Notes      []string `json:"notes"`
	Assumes    []string `json:"assumes"`
	NotChecked []string `json:"not_checked"`
	Next       string   `json:"next"`
	Gate       Gate     `json:"gate,omitzero"`
	// ModuleHops has what a Verilog module did at each hop of each example.
	ModuleHops []ModuleHop `json:"module_hops,omitempty"`
	// Partitions is the findings on the jobs, if the machine is divided among some.
	Partitions *Partitions `json:"partitions,omitempty"`
	// Baseline is what has changed since the design given by --baseline.
	Baseline *Baseline `json:"baseline,omitempty"`

	findings     []analyze.PropertyFinding
	lines        map[analyze.Property][]routing.Line // behind the example of each
	args         []string
	changing     bool // the design is a change of routes
	illustration *illustration
}

// Finding is the verdict on one property.
type Finding struct {
	Verdict analyze.Verdict `json:"verdict"`
	Reason  string          `json:"reason"`
}

// Deadlock is the finding on deadlock.
type Deadlock struct {
	Finding
	Witness  *Witness  `json:"witness,omitempty"`
	Escape   []string  `json:"escape,omitempty"`
	Suspects []string  `json:"suspects,omitempty"`
	Variants []Variant `json:"variants,omitempty"`
}

// Variant is the deadlock verdict under another flow control.
type Variant struct {
	Under string `json:"under"`
	Finding
}

// Witness is a deadlock, and the moves that lead to it.
type Witness struct {
	Buffer  int       `json:"buffer"`
	Packets []Blocked `json:"packets"`
	Moves   []Move    `json:"moves"`

	flow   routing.FlowControl
	groups []Blocked // Packets as they are shown
}

// Flow names a packet, and the lines of the user's file that route it at the place in question.
type Flow struct {
	// Class is the kind of message, where the design tells kinds apart.
	Class  string `json:"class,omitempty"`
	Source string `json:"source"`
	Dest   string `json:"dest"`
	Lines  []Line `json:"lines,omitempty"`
}

// Line is a place in a file.
type Line struct {
	File   string `json:"file"`
	Number int    `json:"line,omitempty"`
}

// Blocked is one packet of a deadlock.
type Blocked struct {
	Flow
	Flits int      `json:"flits"`
	Holds []string `json:"holds"`
	Waits []string `json:"waits"`
	// ToSend is the classes of the message that it must send before it can be consumed.
	ToSend []string `json:"to_send,omitempty"`
	// Parts divides Holds and Waits, if the packet forks or is several messages.
	Parts []Part `json:"parts,omitempty"`

	others int // packets that it stands for too, which differ only in their VCs
}

// Move takes the head of a packet, counted from 0, into a channel.
type Move struct {
	Packet  int    `json:"packet"`
	Channel string `json:"channel"`
}

// Edge is a dependency, and a flow that makes it.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	Flow
}

// Livelock is the finding on livelock: if unsafe, a packet, its way into a loop, and the loop.
type Livelock struct {
	Finding
	Packet *Flow    `json:"packet,omitempty"`
	WayIn  []string `json:"way_in,omitempty"`
	Loop   []string `json:"loop,omitempty"`
}

// Request is what the user asked for beyond the verdicts.
type Request struct {
	// Args names the design and its settings on a command line.
	Args []string
	// Cycles is the number of cycles to list.
	Cycles int
	// Evidence is the file that the evidence goes to, if any.
	Evidence string
}

// NewDesign puts r in the user's words.
func NewDesign(ctx context.Context, r *analyze.Result, ask Request) (*Design, error) {
	n := newNamer(r)
	d := &Design{
		Name: r.Design.Name, Verdict: r.Verdict, Routing: r.Design.Routing.Name, FlowControl: r.Design.Flow.Mildest(),
		Nodes: n.Nodes(), Endpoints: n.Endpoints(), Channels: measure.Channels(n.Network),
		Dependencies: r.Graph.Dependencies(), CyclicComponents: len(r.Cycles), Cycles: make([][]string, len(r.Cycles)),
		Open: newOpens(r), Notes: append([]string{}, r.Design.Notes...), Assumes: r.Assumes, NotChecked: r.NotChecked,
		findings: r.Findings(), lines: map[analyze.Property][]routing.Line{},
		args: ask.Args, changing: r.Design.Transition != nil,
	}
	d.FewestVCs, d.VCs = measure.VCs(n.Network)
	d.Planes = planesOf(r)
	if err := d.addFindings(ctx, r); err != nil {
		return nil, err
	}
	for i, cycle := range r.Cycles {
		d.Cycles[i] = n.channels(cycle)
	}
	if ask.Cycles > 0 {
		cycles, err := r.Graph.Cycles(ctx, ask.Cycles)
		if err != nil {
			return nil, err
		}
		d.Listed = make([][]Edge, len(cycles))
		for i, cycle := range cycles {
			for k, from := range cycle {
				to := cycle[(k+1)%len(cycle)]
				at, _ := r.Graph.Flow(from, to)
				d.Listed[i] = append(d.Listed[i], Edge{n.ChannelName(from), n.ChannelName(to), n.flow(at)})
			}
		}
	}
	if r.Partitions != nil {
		d.setPartitions(r.Partitions)
	}
	d.Next = d.nextStep(ask)
	return d, nil
}

// addFindings gives each property its verdict, and the example of the design that shows it best.
func (d *Design) addFindings(ctx context.Context, r *analyze.Result) (err error) {
	for _, f := range d.findings {
		d.lines[f.Property] = r.Lines(f.Property)
		d.addModuleHops(f.Property, r.Example(f.Property))
	}
	shown := r.Example(analyze.OnDeadlock)
	d.Deadlock = Deadlock{Finding: Finding(r.Deadlock.Finding), Escape: newNamer(r).channels(r.Deadlock.Escape)}
	if suspects := shown.Deadlock.Suspects; suspects != nil {
		d.Deadlock.Suspects = newNamer(shown).channels(suspects)
	}
	if w := shown.Deadlock.Witness; w != nil {
		d.Deadlock.Witness = newNamer(shown).witness(w, shown.Deadlock.Flow)
	}
	for _, v := range r.Deadlock.Variants {
		d.Deadlock.Variants = append(d.Deadlock.Variants, Variant{v.Flow.Beside(r.Design.Flow), Finding(v.Finding)})
	}
	d.Livelock.Finding = Finding(r.Livelock.Finding)
	shown = r.Example(analyze.OnLivelock)
	if l := shown.Livelock; l.Trip != nil {
		n := newNamer(shown)
		d.Livelock.Packet = new(n.flow(l.Round()...))
		d.Livelock.WayIn, d.Livelock.Loop = n.path(l.Trip[1:l.Loop]), n.path(l.Round())
	}
	d.Starvation = newStarvation(r)
	d.Delivery, err = newDelivery(ctx, r.Example(analyze.OnDelivery))
	d.Delivery.Finding = Finding(r.Delivery.Finding)
	return err
}

// finding is nil if the design does not raise that question.
func (d *Design) finding(p analyze.Property) *analyze.PropertyFinding {
	for i, f := range d.findings {
		if f.Property == p {
			return &d.findings[i]
		}
	}
	return nil
}

// command is a line that runs another command on the same design.
func (d *Design) command(name string, more ...string) string {
	args := d.args
	if p := d.Partitions; p != nil && p.Shown != nil && (name != "check" || more != nil) {
		args = slices.Concat(args, jobsFlag(p.Shown)) // only a plain check covers every set
	}
	return text.Command(slices.Concat([]string{"cdg", name}, args, more)...)
}

func (d *Design) leavesBox() bool {
	return d.Partitions != nil && d.Partitions.Boxes.Verdict == analyze.Unsafe
}

func (d *Design) routesAreSafe() bool {
	return analyze.Worst(d.Deadlock.Verdict, d.Livelock.Verdict, d.Delivery.Verdict) == analyze.Safe
}

func (d *Design) nextStep(ask Request) string {
	switch {
	case ask.Evidence != "" && d.Verdict != analyze.Undecided:
		return d.command("verify", ask.Evidence)
	case d.Verdict == analyze.Undecided && d.Open != nil:
		return d.settling()
	case d.leavesBox():
		return "mend the routes above, then " + d.command("check")
	case d.changing && (d.Verdict == analyze.Unsafe || d.Verdict == analyze.Undecided && len(d.Cycles) > 0):
		return "stop the traffic for the change, or make it in two steps, by way of a routing that is safe with both"
	case d.Switching == routing.Bufferless && d.Delivery.Verdict == analyze.Safe && d.Livelock.Verdict != analyze.Safe:
		return d.command("sim") + ", or declare a priority with a guarantee, such as oldest-first"
	case d.Delivery.Verdict == analyze.Unsafe, d.Livelock.Verdict == analyze.Unsafe:
		return "mend the routes above, then " + d.command("check")
	case d.Deadlock.Verdict == analyze.Unsafe:
		if d.Deadlock.Witness.flow != d.FlowControl {
			return d.command("fix", "--strict")
		}
		return d.command("fix")
	case d.Deadlock.Suspects != nil:
		return d.command("check", "--budget", "5m") + ", or " + d.command("fix") + " for a design that is easy to prove"
	case d.Starvation != nil && d.Starvation.Verdict == analyze.Unsafe:
		return d.command("fix")
	case d.Starvation != nil && d.Verdict != analyze.Safe && d.routesAreSafe():
		return d.command("sim", "--load", "1") + ", or " + d.command("fix") + " for a policy with a guarantee"
	case d.Verdict == analyze.Undecided:
		return "supply what was not checked, then " + d.command("check")
	}
	return d.command("check", "--evidence", "proof.json")
}

// namer puts the parts of one design into words.
type namer struct {
	design *routing.Design
	*routing.Network
}

func newNamer(r *analyze.Result) namer { return namer{r.Design, r.Design.Network} }

func (n namer) channels(list []routing.Channel) []string { return text.Each(list, n.ChannelName) }

// flow names the packet at the given positions, with the lines that route it there.
func (n namer) flow(at ...routing.Position) Flow {
	f := labelled(analyze.LabelAt(n.design, at[0]))
	f.Lines = distinctLines(analyze.LinesAt(n.design, at...))
	return f
}

func distinctLines(all []routing.Line) (lines []Line) {
	for _, line := range all {
		lines = append(lines, Line{line.File, line.Number})
	}
	return unique(lines)
}

func (l Line) own() routing.Line { return routing.Line{File: l.File, Number: l.Number} }

func (n namer) path(trip []routing.Position) []string {
	return text.Each(trip, func(at routing.Position) string { return n.ChannelName(at.In) })
}

func (n namer) witness(s *routing.Schedule, flow routing.FlowControl) *Witness {
	w := &Witness{Buffer: s.Buffer, flow: flow}
	for _, m := range s.Moves {
		w.Moves = append(w.Moves, Move{m.Packet, n.ChannelName(m.Channel)})
	}
	traced := analyze.TraceWitness(n.design, s)
	for i, p := range traced {
		w.Packets = append(w.Packets, n.blocked(s.Packets[i], p))
	}
	for _, g := range draw.Groups(n.Network, traced, 0) {
		w.groups = append(w.groups, n.together(w.Packets, g))
	}
	return w
}
