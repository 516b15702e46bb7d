package design

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/multicast"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
)

// Healthy is a design whose files have been read, so that many failures can be tried on it.
type Healthy struct {
	// Design is the file as it stands. It is rerouted only if the file names failures of its own.
	Design *routing.Design
	// Cables and Routers are the parts that still work, in the order of the network.
	Cables, Routers []Part
	// Multicast says that Design is a subnet with multicast groups, which no failure case follows.
	Multicast bool

	built *builder
}

// NewHealthy builds f, a result of Describe, which may name a reroute and no failure.
func NewHealthy(ctx context.Context, f *designfile.File, stdin io.Reader) (*Healthy, error) {
	b := &builder{f: f, stdin: stdin, kept: new(kept)}
	d, err := b.build(ctx)
	if err != nil {
		return nil, err
	}
	h := &Healthy{Design: d, Multicast: b.hasGroups(), built: b}
	failureCaveats(h.Design, f, h.Response()) // it speaks for all its failures
	h.Cables, h.Routers = newPartFinder(h.Design.Network, b.facts).working()
	return h, nil
}

// Without builds the design with more parts failed, just as if they ended its list under fail.
// It reads no file, and is safe for concurrent use.
func (h *Healthy) Without(ctx context.Context, parts []string) (*routing.Design, error) {
	f := *h.built.f
	f.Fail = slices.Concat(f.Fail, entries(parts))
	return h.built.again(f).build(ctx)
}

func entries(parts []string) []designfile.Text {
	return slice.Map(parts, func(part string) designfile.Text { return designfile.Text{Value: part} })
}

// Rerouted builds the design as its reroute would leave it if nothing more failed.
func (h *Healthy) Rerouted(ctx context.Context) (*routing.Design, error) {
	b := h.built.again(*h.built.f)
	b.rerouteAnyway = true
	return b.build(ctx)
}

// Response says how the routing meets a failure: "recomputed", "stale", "rerouted", or "mixed" where classes differ.
func (h *Healthy) Response() string {
	if len(h.built.answers) == 1 {
		return h.built.answers[0]
	}
	return "mixed"
}

// kept holds what does not depend on the failures. Each entry is made once, by whoever asks first.
type kept struct {
	files    once[string, []byte]
	made     once[[2]string, any] // see format.Keep
	subnets  once[subnetKey, *infiniband.Subnet]
	hardware once[string, hardware] // by the file of a tool, and the keys that it is read under
	wholes   once[wholeKey, *intact]
	old      once[wholeKey, *builder]      // the routing of transition-from
	oldKept  once[struct{}, *kept]         // what that has read
	guide    once[string, multicast.Guide] // by class and set of jobs
}

type wholeKey struct {
	classKey
	trial, vnets string
}

type once[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]func() (V, error)
}

func (o *once[K, V]) get(key K, create func() (V, error)) (V, error) {
	o.mu.Lock()
	if o.entries == nil {
		o.entries = map[K]func() (V, error){}
	}
	if o.entries[key] == nil {
		o.entries[key] = sync.OnceValues(create)
	}
	entry := o.entries[key]
	o.mu.Unlock()
	return entry()
}
