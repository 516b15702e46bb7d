// Package protocol declares message classes: it lays their virtual networks side by side
// on the links, and gives each endpoint an inbox and an outbox, as a rule for each network.
//
// Those are inner links. A message that causes another goes from its last channel to its inbox, and from there to
// the other's outbox. So the dependencies between messages (Song and Pinkston, 2003) become ones between channels.
package protocol

import (
	"context"
	"fmt"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/compose"
)

// MaxClasses is the most classes that a protocol may have.
const MaxClasses = 64

// Class is one kind of message.
type Class struct {
	Name string
	// Causes indexes the classes that a receiver may have to send before it takes another message.
	Causes []int
	To     routing.Target
	// ToSelf says that it goes to its own sender, through the queues of that.
	ToSelf bool
	// Senders and Receivers have an entry for each endpoint. Nil means all of them.
	Senders, Receivers []bool
	// Listed says that the user named each of the senders, and so expects each to send.
	Listed bool
	// Design routes the class by itself. Its traffic limits the class only where that begins a transaction.
	Design *routing.Design
	// Plane, Network and Queue index the protocol's planes, networks and queues.
	Plane, Network, Queue int
	// VCs gives, for each VC of Design, the one that it is on its plane. Nil means
	// that the networks lie side by side on each link, each as wide as its classes need.
	VCs []int
}

// Protocol is message classes on one topology.
type Protocol struct {
	Classes  []Class
	Planes   []string // the names of the physical copies of the cables, if there are such
	Networks []string // the names of the virtual networks, those of one plane after another
	Queues   []string // the names of the pairs of inbox and outbox at each endpoint
	VCs      int      // on each wire, where the classes list theirs
	// Within, if set, gives the only addresses that an endpoint can send anything to.
	Within func(routing.Endpoint) routing.Destinations
}

// ClassError is a fault of one class.
type ClassError struct {
	Class int
	error
}

func (p Protocol) errorf(class int, format string, args ...any) error {
	return &ClassError{class, fmt.Errorf("class %s "+format, append([]any{p.Classes[class].Name}, args...)...)}
}

// Order tells, for each two classes, whether the first leads to the second by one cause or more.
type Order [][]bool

// NewOrder closes causes, which lists for each class those that it causes directly.
func NewOrder(causes [][]int) Order {
	o := make(Order, len(causes))
	for c, next := range causes {
		o[c] = make([]bool, len(causes))
		for _, n := range next {
			o[c][n] = true
		}
	}
	for via := range o {
		for a := range o {
			for b := range o {
				o[a][b] = o[a][b] || o[a][via] && o[via][b]
			}
		}
	}
	return o
}

// Begins reports whether a transaction may begin with class c: nothing leads to
// it, or it is the first of a cycle that nothing else leads to.
func (o Order) Begins(c int) bool {
	for other := range o {
		if o[other][c] && (other < c || !o[c][other]) {
			return false
		}
	}
	return true
}

// Cyclic lists the classes that lead to themselves.
func (o Order) Cyclic() (classes []int) {
	for c := range o {
		if o[c][c] {
			classes = append(classes, c)
		}
	}
	return classes
}

// layout is a protocol on its network.
type layout struct {
	Protocol
	order         Order
	net           *routing.Network
	inbox, outbox [][]routing.Link // by queue and endpoint
	offsets       [][]int          // the first VC of each network on each link
}

// Declare makes the design in which p runs, with a message for each class.
func Declare(ctx context.Context, p Protocol) (*routing.Design, error) {
	causes := make([][]int, len(p.Classes))
	for i, class := range p.Classes {
		causes[i] = class.Causes
	}
	c := &layout{Protocol: p, order: NewOrder(causes)}
	if err := c.wire(); err != nil {
		return nil, err
	}
	first := p.Classes[0].Design
	d := &routing.Design{Name: first.Name, Network: c.net, Flow: first.Flow, Transition: first.Transition}
	for i, class := range p.Classes {
		if class.Design.Flow.Wait != first.Flow.Wait {
			d.Flow.Wait = routing.WaitOpen // one router serves them all
		}
		m := class.Design.Declared().Messages[0]
		m.Name, m.Causes, m.MayEnd = class.Name, class.Causes, c.order[i][i]
		m.Inbox, m.Outbox, m.Lanes = c.inbox[class.Queue], c.outbox[class.Queue], c.lanes(&class)
		if err := c.pair(i, &m); err != nil {
			return nil, err
		}
		d.Messages = append(d.Messages, m)
	}
	d.Traffic = c.traffic(d.Messages)
	c.describe(d)
	if err := d.Validate(); err != nil {
		return nil, err
	}
	return d, c.checkSent(ctx, d)
}

// refuseTooLarge holds the classes together to the limit of one network, since each is explored on its own channels.
func (c *layout) refuseTooLarge() error {
	total := int64(0)
	for _, class := range c.Classes {
		total += int64(class.Design.Network.Channels())
	}
	if total > routing.MaxChannels {
		return fmt.Errorf("the %d classes have %d channels together, more than the limit of %d; "+
			"use a smaller network, or fewer classes or VCs", len(c.Classes), total, routing.MaxChannels)
	}
	return nil
}

// wire builds the network. It leaves out a queue in which no message waits for
// another, since that could only pass messages on.
func (c *layout) wire() error {
	base := c.Classes[0].Design.Network
	for i, class := range c.Classes {
		if compose.SameNetwork(base, class.Design.Network) != nil {
			return c.errorf(i, "is routed on other links or to other addresses than class %s; "+
				"give the design a topology for both", c.Classes[0].Name)
		}
	}
	if err := c.refuseTooLarge(); err != nil {
		return err
	}
	w := base.Wiring()
	c.divide(&w)
	c.inbox, c.outbox = make([][]routing.Link, len(c.Queues)), make([][]routing.Link, len(c.Queues))
	add := func(queues [][]routing.Link, n int, kind string) {
		if len(c.Queues) > 1 {
			kind += "[" + c.Queues[n] + "]"
		}
		for e := routing.Endpoint(len(queues[n])); int(e) < base.Endpoints(); e++ {
			at := base.Router(e)
			queues[n] = append(queues[n], routing.Link(len(w.Wires)))
			w.Wires = append(w.Wires, routing.Wire{
				From: at, To: at, Name: kind + "@" + base.EndpointName(e), Inner: true,
			})
		}
	}
	for _, class := range c.Classes {
		for _, next := range class.Causes {
			add(c.inbox, class.Queue, "inbox")
			add(c.outbox, c.Classes[next].Queue, "outbox")
		}
	}
	var err error
	c.net, err = routing.NewNetwork(w)
	return err
}

// divide lays the planes side by side among the VCs of each link, and the networks within their planes.
func (c *layout) divide(w *routing.Wiring) {
	for _, name := range c.Planes {
		w.Planes = append(w.Planes, routing.Plane{Name: name})
	}
	c.offsets = make([][]int, len(c.Networks))
	classesOf := make([][]Class, len(c.Networks))
	for _, class := range c.Classes {
		classesOf[class.Network] = append(classesOf[class.Network], class)
	}
	for l := range routing.Link(len(w.Wires)) {
		used, first, plane := 0, 0, -1
		for n := range c.Networks {
			members := classesOf[n]
			if members == nil {
				continue
			}
			if members[0].Plane != plane {
				first, plane = used, members[0].Plane
			}
			if w.Planes != nil && len(w.Planes[plane].First) == int(l) {
				w.Planes[plane].First = append(w.Planes[plane].First, first)
			}
			if members[0].VCs != nil {
				c.offsets[n], used = append(c.offsets[n], first), first+c.VCs
				continue
			}
			c.offsets[n] = append(c.offsets[n], used)
			for _, class := range members {
				used = max(used, c.offsets[n][l]+class.Design.Network.VCs(l))
			}
		}
		w.Wires[l].VCs = used
	}
}

// lanes says where each channel of a class's own design lies in the whole.
func (c *layout) lanes(class *Class) (lanes []routing.Lane) {
	own := class.Design.Network
	for channel := range routing.Channel(own.Channels()) {
		l, vc := own.LinkOf(channel)
		lanes = append(lanes, routing.Lane{Link: l, VC: c.outer(class, l, vc)})
	}
	return lanes
}

func (c *layout) outer(class *Class, l routing.Link, vc int) int {
	if class.VCs != nil {
		vc = class.VCs[vc]
	}
	return vc + c.offsets[class.Network][l]
}
