package cdg

import (
	"context"
	"slices"

	"github.com/cdg/cdg/cdg/internal/lower"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// This file follows transactions from message to message, as sets of pairs and without their routes.

// pairs has a set of addresses for each sender. Nil has none.
type pairs []addrset.Set

// talk is the messages of a design, and where they get to.
type talk struct {
	*routing.Design
	ctx   context.Context
	calc  *addrset.Calc
	opens []pairs // by message
	// arrives has, by message, the pairs that can reach their inbox. It is nil if all are taken to.
	arrives []pairs
	// copies has the receivers of each multicast that reaches an inbox.
	copies []copied
}

type copied struct {
	message   int
	from      routing.Endpoint
	dest      int
	receivers addrset.Set
}

func newTalk(ctx context.Context, d *routing.Design) *talk {
	t := &talk{Design: d, ctx: ctx, calc: d.Network.Space().Calc()}
	for i := range d.Messages {
		t.opens = append(t.opens, lower.Opens(d, &d.Messages[i]))
	}
	return t
}

func hasCauses(d *routing.Design) bool {
	return slices.ContainsFunc(d.Messages, func(m routing.Message) bool { return m.Causes != nil })
}

// Sent gives, for each message of d and each sender, the addresses that it goes to if every message arrives.
func Sent(ctx context.Context, d *routing.Design) ([][]routing.Destinations, error) {
	t := newTalk(ctx, d)
	sent := t.causes().Pairs
	for i, opens := range t.opens {
		sent[i], _ = t.join(sent[i], opens)
	}
	return sent, ctx.Err()
}

// join adds more to all, and reports whether that has grown.
func (t *talk) join(all, more pairs) (_ pairs, grown bool) {
	for e, dests := range more {
		if all == nil {
			all = make(pairs, len(more))
		}
		if !t.calc.Within(dests, all[e]) {
			all[e], grown = t.calc.Or(all[e], dests), true
		}
	}
	return all, grown
}

// eachOrigin visits the transactions of each endpoint in turn or, with NoEndpoint, all at once if no message goes back
// to one.
func (t *talk) eachOrigin(visit func(origin routing.Endpoint, opens []pairs)) {
	if !slices.ContainsFunc(t.Messages, func(m routing.Message) bool { return m.To == routing.ToOrigin }) {
		visit(routing.NoEndpoint, t.opens)
		return
	}
	for e := 0; e < t.Network.Endpoints() && t.ctx.Err() == nil; e++ {
		own := make([]pairs, len(t.opens))
		for i, opens := range t.opens {
			if !opens[e].Empty() {
				own[i] = make(pairs, len(opens))
				own[i][e] = opens[e]
			}
		}
		visit(routing.Endpoint(e), own)
	}
}

// causes finds the caused messages: the least sets that hold all that any arrival leads to.
func (t *talk) causes() lower.Causes {
	c := lower.Causes{Pairs: make([][]routing.Destinations, len(t.Messages)), Served: map[lower.Service]bool{}}
	if !hasCauses(t.Design) {
		return c
	}
	served := map[[2]int]pairs{} // by cause and caused message
	t.eachOrigin(func(origin routing.Endpoint, opens []pairs) {
		sent, todo := make([]pairs, len(opens)), []int(nil)
		for i := range opens {
			sent[i], _ = t.join(nil, opens[i])
			todo = append(todo, i)
		}
		for ; len(todo) > 0 && t.ctx.Err() == nil; todo = todo[1:] {
			cause := todo[0]
			for _, next := range t.Messages[cause].Causes {
				caused, edge := t.caused(t.received(cause, sent[cause]), next, origin), [2]int{cause, next}
				served[edge], _ = t.join(served[edge], caused)
				var grown bool
				sent[next], grown = t.join(sent[next], caused)
				if grown && !slices.Contains(todo[1:], next) {
					todo = append(todo, next)
				}
			}
		}
	})
	for edge, caused := range served {
		c.Pairs[edge[1]], _ = t.join(c.Pairs[edge[1]], caused)
		for e, dests := range caused {
			if !dests.Empty() {
				c.Served[lower.Service{Endpoint: routing.Endpoint(e), Cause: edge[0], Sent: edge[1]}] = true
			}
		}
	}
	return c
}

// received gives, for each sender, the addresses whose inboxes the given pairs of a message can reach.
func (t *talk) received(message int, sent pairs) pairs {
	got := slices.Clone(sent)
	for e, dests := range got {
		switch {
		case t.arrives != nil:
			got[e] = t.calc.And(dests, t.arrives[message][e])
		case t.Messages[message].Copied && !dests.Empty():
			got[e] = t.calc.All()
		}
	}
	for _, c := range t.copies {
		if c.message == message && sent != nil && t.calc.Has(sent[c.from], c.dest) {
			got[c.from] = t.calc.Or(got[c.from], c.receivers)
		}
	}
	return got
}

// caused gives the pairs of message next that its receivers send, on getting got in a transaction of origin.
func (t *talk) caused(got pairs, next int, origin routing.Endpoint) pairs {
	m, net := &t.Messages[next], t.Network
	caused := make(pairs, net.Endpoints())
	if m.To == routing.ToSender {
		for e, senders := range t.reversed(got) {
			caused[e] = t.calc.And(senders, m.Among(routing.Endpoint(e)))
		}
		return caused
	}
	var receivers addrset.Set
	for _, dests := range got {
		receivers = t.calc.Or(receivers, dests)
	}
	targets := t.targets(m, origin)
	for a := range net.Members(receivers) {
		caused[net.Owner(a)] = t.calc.And(targets, m.Among(net.Owner(a)))
	}
	return caused
}

// targets is the addresses that m may go to in a transaction of origin, unless it goes to the sender.
func (t *talk) targets(m *routing.Message, origin routing.Endpoint) addrset.Set {
	if m.To == routing.ToOrigin {
		return t.Network.OwnedBy(origin)
	}
	return t.calc.All()
}

// reversed gives each endpoint the addresses of those that send to it.
func (t *talk) reversed(sent pairs) pairs {
	net, space := t.Network, t.Network.Space()
	add := func(b *addrset.Builder, e int) {
		for a, end := net.AddressesOf(routing.Endpoint(e)); a < end; a++ {
			b.Add(int(a))
		}
	}
	// A sender to most addresses is noted at those that it leaves out, so that all pairs are not quadratic.
	all, toMost := space.All(), space.Builder()
	exceptions := slices.Repeat([]addrset.Builder{space.Builder()}, net.Endpoints())
	for from, dests := range sent {
		most, noted := 2*space.Count(dests) > space.Size(), dests
		if most {
			add(&toMost, from)
			noted = t.calc.Minus(all, dests)
		}
		last := routing.NoEndpoint
		for a := range net.Members(noted) {
			if e := net.Owner(a); e != last && (!most || !space.Meets(dests, net.OwnedBy(e))) {
				add(&exceptions[e], from)
			}
			last = net.Owner(a)
		}
	}
	back, usual := make(pairs, net.Endpoints()), toMost.Set()
	for e := range back {
		if odd := exceptions[e].Set(); !net.OwnedBy(routing.Endpoint(e)).Empty() {
			back[e] = t.calc.Or(t.calc.Minus(usual, odd), t.calc.Minus(odd, usual))
		}
	}
	return back
}

// observe learns from g which messages reach their inboxes, and reports whether all do just that.
func (t *talk) observe(g *States) (all bool, err error) {
	inboxes := func(stage lower.Stage) func(PlaceID) addrset.Set {
		return func(p PlaceID) (dests addrset.Set) {
			if g.header(g.Places[p].State).Stage == stage {
				dests = g.Places[p].Dests
			}
			return dests
		}
	}
	arriving, err := g.Leading(t.ctx, inboxes(lower.Arrived))
	if err != nil {
		return false, err
	}
	copying, err := g.Leading(t.ctx, inboxes(lower.ArrivedAsCopy))
	t.arrives, all = g.byMessage(t.calc, arriving), copying == nil
	for _, s := range g.Starts {
		message := g.header(g.Places[s.Place].State).Message
		all = all && (t.Messages[message].Causes == nil || t.calc.Within(s.Dests, t.arrives[message][s.Source]))
		for dest := range g.Space.Members(t.calc.And(s.Dests, copying.At(s.Place))) {
			t.copies = append(t.copies, copied{message, s.Source, dest, g.receivers(s.Place, dest)})
		}
	}
	return all, err
}

// byMessage gives the pairs of each message that start at marked packets.
func (g *States) byMessage(calc *addrset.Calc, marks Marked) []pairs {
	all := make([]pairs, max(1, len(g.Design.Messages)))
	for i := range all {
		all[i] = make(pairs, g.Net.Endpoints())
	}
	for _, s := range g.Starts {
		own := &all[g.header(g.Places[s.Place].State).Message][s.Source]
		*own = calc.Or(*own, calc.And(s.Dests, marks.At(s.Place)))
	}
	return all
}

// receivers is the addresses of the endpoints whose inboxes the copies of a packet can reach from p.
func (g *States) receivers(p PlaceID, dest int) addrset.Set {
	var found []routing.Endpoint
	seen := map[PlaceID]bool{}
	for todo := []PlaceID{p}; len(todo) > 0; todo = todo[1:] {
		for _, m := range g.MovesFrom(todo[0]) {
			if seen[m.To] || !g.Space.Has(m.Dests, dest) {
				continue
			}
			seen[m.To] = true
			h := g.header(g.Places[m.To].State)
			if h.Stage != lower.ArrivedAsCopy {
				todo = append(todo, m.To)
				continue
			}
			inbox, _ := g.Net.LinkOf(m.Channel)
			found = append(found, g.Net.QueueOf(g.Design.Messages[h.Message].Inbox, inbox))
		}
	}
	return g.Net.OwnedBy(found...)
}

// Broken counts the pairs whose packet, or a message that it leads to, can start unrouted or be among the marked.
func (g *States) Broken(ctx context.Context, astray Marked) (count int64, err error) {
	calc := g.Space.Calc()
	for _, dests := range g.BrokenPairs(ctx, astray) {
		count += int64(calc.Count(dests))
	}
	return count, ctx.Err()
}

// BrokenPairs gives, for each source, the destinations that Broken counts. It is incomplete if ctx ends.
func (g *States) BrokenPairs(ctx context.Context, astray Marked) []addrset.Set {
	calc := g.Space.Calc()
	failing := g.byMessage(calc, astray)
	broken := failing[0]
	if g.talk != nil {
		t := *g.talk
		t.ctx, t.calc, broken = ctx, calc, make(pairs, len(broken))
		t.eachOrigin(func(origin routing.Endpoint, opens []pairs) {
			for i, doomed := range t.doomed(failing, origin) {
				for e, dests := range opens[i] {
					broken[e] = calc.Or(broken[e], calc.And(dests, doomed[e]))
				}
			}
		})
	}
	for _, s := range g.Unstarted {
		broken[s.Source] = calc.Or(broken[s.Source], s.Dests)
	}
	return broken
}

// doomed gives the pairs of each message that are failing, or lead to one that is in a transaction of origin.
func (t *talk) doomed(failing []pairs, origin routing.Endpoint) []pairs {
	doomed := make([]pairs, len(failing))
	for i := range failing {
		doomed[i] = slices.Clone(failing[i])
	}
	for again := true; again && t.ctx.Err() == nil; {
		again = false
		for i, m := range slices.Backward(t.Messages) {
			for _, next := range m.Causes {
				_, grown := t.join(doomed[i], t.reaching(i, t.causing(doomed[next], next, origin)))
				again = again || grown
			}
		}
	}
	return doomed
}

// causing undoes caused: it gives, for each sender, the receivers that would go on to send one of the pairs of next.
func (t *talk) causing(sent pairs, next int, origin routing.Endpoint) pairs {
	m, allowed := &t.Messages[next], make(pairs, len(sent))
	for e, dests := range sent {
		allowed[e] = t.calc.And(dests, m.Among(routing.Endpoint(e)))
	}
	if m.To == routing.ToSender {
		return t.reversed(allowed)
	}
	var senders []routing.Endpoint
	targets := t.targets(m, origin)
	for e, dests := range allowed {
		if t.calc.Meets(dests, targets) {
			senders = append(senders, routing.Endpoint(e))
		}
	}
	return slices.Repeat(pairs{t.Network.OwnedBy(senders...)}, len(sent))
}

// reaching undoes received: it gives the pairs of a message that can reach an inbox among got.
func (t *talk) reaching(message int, got pairs) pairs {
	sent := make(pairs, len(got))
	for e, receivers := range got {
		sent[e] = t.calc.And(receivers, t.arrives[message][e])
	}
	for _, c := range t.copies {
		if c.message == message && t.calc.Meets(c.receivers, got[c.from]) {
			sent[c.from] = t.calc.Or(sent[c.from], t.calc.One(c.dest))
		}
	}
	return sent
}
