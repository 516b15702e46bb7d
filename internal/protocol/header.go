package protocol

import (
	"errors"
	"math"
	"sort"

	"github.com/cdg/cdg/routing"
)

// party says where one end of a message is written. The analysis follows all
// destinations of a packet at once, so an end that is the packet's own costs nothing.
type party uint8

const (
	named  party = iota // in the header
	source              // it is the packet's source
	dest                // it is the packet's destination
)

// shape is a class, with the places of its ends.
type shape struct {
	class    int
	from, to party
}

// stage is a range of header numbers, with the number of values that each field takes.
type stage struct {
	shape
	first                      int
	froms, tos, origins, nexts int
}

// header is a header state, unpacked.
type header struct {
	*stage
	sender, origin routing.Endpoint
	target         routing.Address
	next           int // in an inbox: 1 + the index among the class's causes of what follows, or 0; elsewhere 0 or unrouted
	inner          int // the header state of the class's routing
}

// unrouted marks a message that the routing of its class does not start.
const unrouted = 1

// opening is the shape in which class begins a transaction.
func (c *compiled) opening(class int) shape {
	for _, next := range c.Classes[class].Causes {
		if c.Classes[next].To == ToSender {
			return shape{class, named, dest}
		}
	}
	return shape{class, source, dest}
}

// after is the shape of class next when a message of shape s causes it.
func (c *compiled) after(s shape, next int) shape {
	if c.Classes[next].To == ToSender {
		return shape{next, s.to, s.from}
	}
	return shape{next, s.to, named}
}

// plan numbers the headers of every shape that can occur.
func (c *compiled) plan() error {
	c.stageOf = map[shape]int{}
	add := func(s shape) {
		if _, known := c.stageOf[s]; !known {
			c.stageOf[s], c.stages = len(c.stages), append(c.stages, stage{shape: s})
		}
	}
	for class := range c.Classes {
		if c.opens[class] != nil {
			add(c.opening(class))
		}
	}
	total := 0.0
	for i := 0; i < len(c.stages); i++ {
		class := c.stages[i].class
		for _, next := range c.Classes[class].Causes {
			add(c.after(c.stages[i].shape, next))
		}
		s := &c.stages[i]
		s.first, s.froms, s.tos, s.origins, s.nexts = int(total), 1, 1, 1, 1+max(unrouted, len(c.Classes[class].Causes))
		if s.from == named {
			s.froms = c.net.Endpoints()
		}
		if s.to == named {
			s.tos = c.net.Addresses()
		}
		for later, leads := range c.order[class] {
			if leads && c.Classes[later].To == ToOrigin {
				s.origins = c.net.Endpoints()
			}
		}
		if total += float64(s.froms) * float64(s.tos) * float64(s.origins*s.nexts); total > math.MaxInt32 {
			return errors.New("the classes, with their senders and receivers, do not fit a header of 32 bits; check the protocol on a smaller network")
		}
	}
	c.headers = int(total)
	return nil
}

// pack drops the fields that the stage has no use for. The evaluator refuses a result beyond 32 bits.
func (c *compiled) pack(h header) int {
	n := int(h.origin) % h.origins
	n = n*h.tos + int(h.target)%h.tos
	n = n*h.froms + int(h.sender)%h.froms
	return h.inner*c.headers + h.first + n*h.nexts + h.next
}

func (c *compiled) unpack(state int) (h header) {
	n := (state%c.headers + c.headers) % c.headers
	h.inner = (state - n) / c.headers
	h.stage = &c.stages[sort.Search(len(c.stages), func(i int) bool { return c.stages[i].first > n })-1]
	n -= h.first
	n, h.next = n/h.nexts, n%h.nexts
	n, h.sender = n/h.froms, routing.Endpoint(n%h.froms)
	h.origin, h.target = routing.Endpoint(n/h.tos), routing.Address(n%h.tos)
	return h
}

// ends gives the sender and the target of the message that a packet stands for.
func (c *compiled) ends(h header, at routing.Position) (routing.Endpoint, routing.Address) {
	switch h.from {
	case source:
		h.sender = at.Source
	case dest:
		h.sender = c.net.Owner(at.Dest)
	}
	if h.to == dest {
		h.target = at.Dest
	}
	return h.sender, h.target
}

func (c *compiled) label(at routing.Position) routing.Label {
	h := c.unpack(at.State)
	from, to := c.ends(h, at)
	return routing.Label{Class: c.Classes[h.class].Name, From: c.net.EndpointName(from), To: c.net.AddressName(to)}
}

func (c *compiled) origin(at routing.Position) []routing.Line {
	h := c.unpack(at.State)
	class := &c.Classes[h.class]
	if class.Design.Routing.Origin == nil {
		return nil
	}
	own := routing.Position{At: at.At, In: routing.NoChannel, State: h.inner}
	own.Source, own.Dest = c.ends(h, at)
	if at.In != routing.NoChannel {
		switch l, vc := c.net.LinkOf(at.In); {
		case l < c.cables:
			own.In = class.Design.Network.Channel(l, c.inner(class, l, vc))
		case c.isQueue(c.inbox[class.Queue], l):
			return nil
		}
	}
	return class.Design.Routing.Origin(own)
}
