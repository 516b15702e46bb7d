package cdg

import (
	"context"
	"errors"

	"github.com/cdg/cdg/cdg/internal/lower"
	"github.com/cdg/cdg/routing"
)

// This file explores a design with messages, and reads what was found in the terms of its declaration.

// exploreDeclared takes every message to arrive. If one does not, it looks again without what that would cause.
func exploreDeclared(ctx context.Context, d *routing.Design) (*States, error) {
	if err := refuseTooManyOpenings(ctx, d); err != nil {
		return nil, err
	}
	t := newTalk(ctx, d)
	g, err := t.explore()
	if err != nil || !hasCauses(d) {
		return g, err
	}
	if all, err := t.observe(g); all || err != nil {
		return g, err
	}
	return t.explore()
}

// refuseTooManyOpenings is refuseTooManyStarts for each message alone, since lowering would visit every start.
func refuseTooManyOpenings(ctx context.Context, d *routing.Design) error {
	for i := range d.Messages {
		m := &d.Messages[i]
		if m.Routing.Start == nil {
			continue
		}
		alone := &routing.Design{Network: m.Network, Routing: m.Routing, Traffic: routing.Listed("", lower.Opens(d, m))}
		if err := newExplorer(alone, detail{}).refuseTooManyStarts(ctx); errors.Is(err, ErrTooLarge) {
			return err
		}
	}
	return ctx.Err()
}

func (t *talk) explore() (*States, error) {
	lowered, err := lower.New(t.ctx, t.Design, t.causes())
	if err != nil {
		return nil, err
	}
	g, err := explorePlain(t.ctx, lowered.Design)
	if err != nil {
		return nil, err
	}
	g.Design, g.lowered, g.talk, g.Pairs = t.Design, lowered, t, 0
	for e := range routing.Endpoint(g.Net.Endpoints()) {
		g.Pairs += int64(t.calc.Count(t.Traffic.From(g.Net, e)))
	}
	return g, nil
}

// Routed is a design with one routing, whose header states the keys hold.
func (g *States) Routed() *routing.Design {
	switch {
	case g.lowered != nil:
		return g.lowered.Design
	case g.summary != nil:
		return g.summary.In(g.Design)
	}
	return g.Design
}

func (g *States) header(state int32) lower.Header {
	if g.lowered == nil {
		return lower.Header{State: int(state)}
	}
	return g.lowered.Unpack(int(state))
}

// Header gives the state of the routing and the header that k stands for, but for the ends of a caused message.
func (g *States) Header(k Key) (state int, header routing.Header) {
	if g.lowered == nil {
		return int(k.State), header
	}
	return g.lowered.Declared(g.header(k.State))
}

// Bound reports whether a declared dependency has stopped the packets with key k, which takes them off their routes.
func (g *States) Bound(k Key) bool {
	return len(g.Design.Waits) > 0 && g.header(k.State).Stage >= lower.Bound
}

// Caused reports whether the packets of s are messages that others cause.
func (g *States) Caused(s Start) bool {
	stage := g.header(g.Places[s.Place].State).Stage
	return stage == lower.Prompted || stage == lower.PromptedUnrouted
}

// Stub reports whether the packets with key k only stand in an outbox for the message that they cause.
func (g *States) Stub(k Key) bool { return g.header(k.State).Stage == lower.Stub }
