package routing

import (
	"context"
	"unsafe"
)

// Summary is a routing that has the very routes and choices of another, in far fewer header states. The
// engine explores it in place of the other. The evidence checker and the simulator never see it.
type Summary struct {
	Routing
	// Restate turns the header states of a trip, from its source on, into ones that the other routing gives it.
	Restate func(trip []Position)
	// Countable says that each way to start stands for one route of the other, so that loads come out the same.
	Countable bool
}

// summarizer remembers which functions it stands for, since a caller may put others in their place.
type summarizer struct {
	make         func(context.Context) (*Summary, error)
	route, start unsafe.Pointer
}

// identity tells apart even closures of the same code, such as the routes of two path lists, which reflect does not.
func identity(f func(*Packet)) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&f)) }

// WithSummary is r with a way to make its Summary, which holds for as long as r keeps its Route and Start.
func (r Routing) WithSummary(make func(context.Context) (*Summary, error)) Routing {
	r.summarizer = &summarizer{make, identity(r.Route), identity(r.Start)}
	return r
}

// Summary is nil if r has none.
func (r Routing) Summary(ctx context.Context) (*Summary, error) {
	s := r.summarizer
	if s == nil || s.route != identity(r.Route) || s.start != identity(r.Start) {
		return nil, nil
	}
	return s.make(ctx)
}

// Compact is d with the Summary of its routing in place of that, if it is Countable. Otherwise it is d.
func (d *Design) Compact(ctx context.Context) (*Design, error) {
	if d.Messages != nil {
		return d, nil
	}
	s, err := d.Routing.Summary(ctx)
	if s == nil || !s.Countable {
		return d, err
	}
	return s.In(d), nil
}

// In is a copy of d that s routes.
func (s *Summary) In(d *Design) *Design {
	other := d.Copy()
	other.Routing = s.Routing
	return other
}
