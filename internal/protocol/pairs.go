package protocol

import (
	"slices"

	"github.com/cdg/cdg/internal/inside"
	"github.com/cdg/cdg/routing"
)

func among(set []bool, e routing.Endpoint) bool { return set == nil || set[e] }

// pair finds who receives each class, and who begins transactions with whom.
func (c *compiled) pair() error {
	net, calc := c.net, inside.Of(c.net).Space.Calc()
	c.receivers, c.opens = make([]routing.Destinations, len(c.Classes)), make([][]routing.Destinations, len(c.Classes))
	for i, class := range c.Classes {
		var receivers []routing.Endpoint
		for e := range routing.Endpoint(net.Endpoints()) {
			if among(class.Receivers, e) {
				receivers = append(receivers, e)
			}
		}
		if c.receivers[i] = net.OwnedBy(receivers...); !c.order.Begins(i) {
			continue
		}
		if class.To != ToAny && !c.order[i][i] {
			return c.errorf(i, "goes back to an earlier sender, but no class causes it; name it under the causes of one, or remove its to")
		}
		c.opens[i] = make([]routing.Destinations, net.Endpoints())
		for e := range routing.Endpoint(net.Endpoints()) {
			switch to := class.Design.Traffic.To; {
			case !among(class.Senders, e):
			case to == nil:
				c.opens[i][e] = calc.Minus(c.receivers[i], net.OwnedBy(e))
			default:
				c.opens[i][e] = calc.And(c.receivers[i], to(e))
			}
		}
	}
	return c.checkSent()
}

// checkSent refuses a class that is never sent, which a slip in its senders or
// receivers would cause, and which would then pass for harmless.
func (c *compiled) checkSent() error {
	net := c.net
	// A role is an endpoint's part in a class. Following roles and not pairs errs towards "sent".
	sends, gets := make([][]bool, len(c.Classes)), make([][]bool, len(c.Classes))
	origins, calc := make([][]bool, len(c.Classes)), inside.Of(net).Space.Calc()
	for i := range c.Classes {
		sends[i], gets[i] = make([]bool, net.Endpoints()), make([]bool, net.Endpoints())
		var all routing.Destinations
		for e, dests := range c.opens[i] {
			all, sends[i][e] = calc.Or(all, dests), !dests.Empty()
		}
		origins[i] = slices.Clone(sends[i])
		for a := range net.Members(all) {
			gets[i][net.Owner(a)] = true
		}
	}
	for range len(c.Classes) + 1 {
		for i, class := range c.Classes {
			for _, n := range class.Causes {
				next := c.Classes[n]
				back := map[Target][]bool{ToSender: sends[i], ToOrigin: origins[i]}[next.To]
				caused := false
				for e := range routing.Endpoint(net.Endpoints()) {
					if gets[i][e] && among(next.Senders, e) {
						sends[n][e], caused = true, true
					}
				}
				for e := range routing.Endpoint(net.Endpoints()) {
					origins[n][e] = origins[n][e] || caused && origins[i][e]
					if !caused || !among(back, e) || !among(next.Receivers, e) {
						continue
					}
					first, end := net.AddressesOf(e)
					if first == end && back != nil {
						return c.errorf(n, "goes back to %s, which has no address; give it one, or leave it out of the receivers", net.EndpointName(e))
					}
					gets[n][e] = gets[n][e] || first < end
				}
			}
		}
	}
	for i, class := range c.Classes {
		from, to := slices.Index(sends[i], true), slices.Index(gets[i], true)
		alone := from == to && !slices.Contains(sends[i][from+1:], true) && !slices.Contains(gets[i][to+1:], true)
		switch {
		case c.opens[i] != nil && from < 0:
			return c.errorf(i, "is never sent: its senders, its receivers and the traffic leave no pair")
		case from < 0:
			return c.errorf(i, "is never sent: none of its senders receives a class that causes it")
		case to < 0, alone && c.opens[i] == nil && class.To == ToAny:
			return c.errorf(i, "is never sent: it cannot go to any of its receivers")
		}
	}
	return nil
}

// traffic is the pairs that begin a transaction.
func (c *compiled) traffic() routing.Traffic {
	calc, sets := inside.Of(c.net).Space.Calc(), make([]routing.Destinations, c.net.Endpoints())
	t := routing.Traffic{To: func(source routing.Endpoint) routing.Destinations { return sets[source] }}
	everybody := true
	for i, class := range c.Classes {
		for e, dests := range c.opens[i] {
			sets[e] = calc.Or(sets[e], dests)
		}
		switch {
		case c.opens[i] == nil:
		case class.Design.Traffic.To != nil:
			t.Name, everybody = class.Design.Traffic.Name, false
		case class.Senders == nil && class.Receivers == nil:
			return routing.Traffic{}
		}
	}
	if everybody {
		t.Name = "the classes' senders and receivers"
	}
	return t
}
