package draw

import (
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/digraph"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// mostCycleBoxes is the longest cycle that is drawn whole.
const mostCycleBoxes = 24

// cycleStep is a channel of a cycle, and the flow that leads from it to the next.
type cycleStep struct {
	channel routing.Channel
	label   routing.Label
	packet  int  // the number of its group in the witness, which gives it its colour in every view
	waits   bool // the packet does not have the next channel
	// aside says that the next channel is awaited on another branch, which holds up this one.
	aside  bool
	toSend string // the other classes that it would take the next channel as
}

// Cycle draws one cycle of dependencies, the witness's if there is one, with the flow behind each edge.
func Cycle(r *analyze.Result) *scene.Scene {
	r, _ = r.Shown()
	steps, witnessed := chosenCycle(r)
	n := r.Design.Network
	s := &scene.Scene{Title: "A cycle of dependencies in " + title(r.Design), Caption: deadlockCaption(r)}
	if steps == nil {
		s.Title = "No cycle of dependencies in " + title(r.Design)
		s.Label("The dependency graph is acyclic. The cdg view shows the order that proves it.", scene.Point{})
		return s
	}
	onward := "a packet of this flow may hold one channel and ask for the next"
	if witnessed {
		onward = "the packet holds the next channel too"
	}
	s.Say("The cycle has %s. Each edge names a flow that makes it.", text.Count(len(steps), "channel"))
	labels := text.Each(steps, func(step cycleStep) string { return n.ChannelName(step.channel) })
	if len(steps) > mostCycleBoxes {
		s.Say("Cut down to its first %d and its last.", mostCycleBoxes-2)
		cut := text.Number(len(steps)-mostCycleBoxes+1) + " more"
		labels = append(labels[:mostCycleBoxes-2], cut, labels[len(labels)-1])
		steps = append(steps[:mostCycleBoxes-1], steps[len(steps)-1])
		steps[mostCycleBoxes-2].channel = routing.NoChannel
	}

	// Clockwise in two columns, which leaves the outside free for the flows, however long their names.
	box, rows := pt(widestLabel(labels)+20, 24), (len(steps)+1)/2
	for i, label := range labels {
		at := pt(box.X+70, 68*float64(i))
		if i >= rows {
			at = pt(0, 68*float64(len(steps)-1-i))
		}
		s.Nodes = append(s.Nodes, scene.Node{Label: label, At: at, Size: box, Shape: scene.Box, Fill: scene.Shade})
	}
	for i, step := range steps {
		j := (i + 1) % len(steps)
		from, to := s.Nodes[i], s.Nodes[j]
		e := Pen{Colour: scene.Faint, Width: 2, Dashed: step.waits}.arrow(i, j, dependencyPath(from, to, 0))
		if len(steps) == 2 {
			e.Path = dependencyPath(from, to, -10)
		}
		if step.channel != routing.NoChannel {
			flow := flowName(step.label)
			if step.toSend != "" {
				flow += ", to send " + step.toSend
			} else if step.aside {
				flow += ", on another branch"
			}
			e.Colour, e.Tooltip = scene.Colour(step.packet), flow
			at, width := from.At.Add(to.At).Times(0.5), scene.TextWidth(flow, scene.FontSize)
			switch {
			case j == 0:
				at.Y -= 28
			case i != rows-1 && i < rows:
				at.X += width/2 + 8
			case i != rows-1:
				at.X -= width/2 + 8
			default:
				at.Y = from.At.Y + 28
			}
			if i == j {
				at.Y -= 16
			}
			s.Label(flow, at)
		}
		s.Edges = append(s.Edges, e)
	}
	s.Legend = []scene.Key{patch("channel", scene.Shade)}
	if slices.ContainsFunc(steps, func(step cycleStep) bool { return !step.waits }) {
		s.Legend = append(s.Legend, scene.Key{Text: onward, Width: 2})
	}
	if witnessed {
		s.Legend = append(s.Legend, scene.Key{Text: "the packet waits for the next channel", Width: 2, Dashed: true})
	}
	return s
}

// chosenCycle is a cycle of the witness or else a shortest one, or nil if the graph is acyclic.
func chosenCycle(r *analyze.Result) (steps []cycleStep, witnessed bool) {
	if steps = cycleOfWitness(r); steps != nil {
		return steps, true
	}
	return shortestCycle(r), false
}

// shortestCycle is nil if the graph is acyclic.
func shortestCycle(r *analyze.Result) (steps []cycleStep) {
	if len(r.Cycles) == 0 {
		return nil
	}
	cycle := r.Cycles[0]
	for i, c := range cycle {
		flow, _ := r.Graph.Flow(c, cycle[(i+1)%len(cycle)])
		steps = append(steps, cycleStep{channel: c, label: analyze.LabelAt(r.Design, flow), packet: i})
	}
	return steps
}

// cycleOfWitness is a shortest cycle among the dependencies that the packets of the witness make.
func cycleOfWitness(r *analyze.Result) (steps []cycleStep) {
	if r.Deadlock.Witness == nil {
		return nil
	}
	next, made := make([][]routing.Channel, r.Design.Network.Channels()), map[[2]routing.Channel]cycleStep{}
	packets := analyze.TraceWitness(r.Design, r.Deadlock.Witness)
	groupOf := GroupOf(Groups(r.Design.Network, packets, 0))
	for number, p := range packets {
		eachStep(p, func(step cycleStep, onward []routing.Channel) {
			step.packet = groupOf[number]
			for _, to := range onward {
				from := step.channel
				at, known := slices.BinarySearch(next[from], to)
				if !known && (p.Forks || r.Graph.HasEdgeFromTo(int64(from), int64(to))) {
					next[from], made[[2]routing.Channel{from, to}] = slices.Insert(next[from], at, to), step
				}
			}
		})
	}
	cycle := digraph.New(next).ShortCycle()
	for i, c := range cycle {
		steps = append(steps, made[[2]routing.Channel{c, cycle[(i+1)%len(cycle)]}])
	}
	return steps
}

// eachStep visits the channels that p holds, with those that each depends on.
func eachStep(p analyze.TracedPacket, visit func(step cycleStep, onward []routing.Channel)) {
	for k, part := range p.Parts {
		if len(part.Holds) == 0 {
			continue
		}
		last := len(part.Holds) - 1
		for i, c := range part.Holds[:last] {
			visit(cycleStep{channel: c, label: part.Label}, part.Holds[i+1:i+2])
		}
		for j, other := range p.Parts {
			step := cycleStep{channel: part.Holds[last], label: part.Label, waits: true}
			switch {
			case other.Parent == k && other.Holds != nil:
				step.waits = false
				visit(step, other.Holds[:1])
			case j == k || other.Parent == k:
				step.toSend = text.Join(part.As, "or")
				visit(step, other.Waits)
			case p.Forks:
				step.aside = true
				visit(step, other.Waits)
			}
		}
	}
}
