// Package topology builds the built-in networks from specs such as "mesh:8x8".
// Each family works out its size and checks it against the model's limits
// before it allocates anything.
package topology

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/multistage"
)

type builder func(*spec.Spec) (routing.Wiring, error)

type builtin struct {
	doc   spec.Doc
	build builder
}

// family describes a built-in by its usage, such as "ring:N", which starts with its name.
func family(build builder, usage, example, summary string, options ...spec.Option) builtin {
	name, _, _ := strings.Cut(usage, ":")
	return builtin{spec.Doc{Name: name, Usage: usage, Example: example, Summary: summary, Options: options}, build}
}

func (b builtin) alias(name string) builtin {
	b.doc.Aliases = []string{name}
	return b
}

func builtins() []builtin {
	return append(direct(), slice.Map(multistage.Families(), fromMultistage)...)
}

// direct lists the families whose links go both ways or round.
func direct() []builtin {
	return slices.Concat(grids(), trees(), dragonflies(), clusters(), regularGraphs())
}

// List describes the built-in topologies.
func List() []routing.Builtin {
	return slice.Map(builtins(), func(b builtin) spec.Doc { return b.doc })
}

// New builds the network that text names. It has one VC on each link, and its
// links are ordered by the routers that they leave and then enter. Those of a
// switch fabric are in the order of its elements' ports.
func New(text string) (*routing.Network, error) {
	s, err := spec.Parse(text, "topology", List())
	if err != nil {
		return nil, err
	}
	w, err := builtins()[s.Index].build(s)
	if err != nil {
		return nil, fmt.Errorf("topology %q: %w", text, err)
	}
	w.Name = strings.TrimSpace(text)
	if s.Index < len(direct()) {
		sortLinks(&w)
	}
	return routing.NewNetwork(w)
}

// sortLinks orders links by the routers that they leave, with a counting sort, and then by those that they enter.
func sortLinks(w *routing.Wiring) {
	next := make([]int32, len(w.Nodes)+1) // the place of each router's next link
	for _, l := range w.Bare {
		next[l[0]+1]++
	}
	for v := range w.Nodes {
		next[v+1] += next[v]
	}
	entered := make([]routing.Node, len(w.Bare))
	for _, l := range w.Bare {
		entered[next[l[0]]] = l[1]
		next[l[0]]++
	}
	w.Bare = w.Bare[:0]
	for v := range w.Nodes {
		own := entered[len(w.Bare):next[v]]
		slices.Sort(own)
		for _, to := range own {
			addLink(w, v, int(to))
		}
	}
}

// times multiplies counts. It stops at a number above every limit, and so cannot overflow.
func times(factors ...int) int {
	product := int64(1)
	for _, f := range factors {
		product = min(product*int64(f), 1<<28)
	}
	return int(product)
}

// fits gives the first fault of s, or else refuses a network that is too large.
func fits(s *spec.Spec, routers, links, endpoints int) error {
	const tooMany = "it has more %s than the limit of %d; choose a smaller size"
	switch {
	case s.Err() != nil:
		return s.Err()
	case routers > routing.MaxNodes:
		return fmt.Errorf(tooMany, "routers", routing.MaxNodes)
	case links > routing.MaxChannels:
		return fmt.Errorf(tooMany, "channels", routing.MaxChannels)
	case endpoints > routing.MaxAddresses:
		return fmt.Errorf(tooMany, "endpoints", routing.MaxAddresses)
	}
	return nil
}

// sized is an empty wiring with room for a network, if that fits.
func sized(s *spec.Spec, routers, links, endpoints int) (routing.Wiring, error) {
	if err := fits(s, routers, links, endpoints); err != nil {
		return routing.Wiring{}, err
	}
	return routing.Wiring{Bare: make([][2]routing.Node, 0, links)}, nil
}

func numbered(prefix string, count int) []string {
	return slice.Make(count, func(i int) string { return prefix + strconv.Itoa(i) })
}

func addLink(w *routing.Wiring, a, b int) {
	w.Bare = append(w.Bare, [2]routing.Node{routing.Node(a), routing.Node(b)})
}

func join(w *routing.Wiring, a, b int) {
	addLink(w, a, b)
	addLink(w, b, a)
}

func hostsOption(where string) spec.Option {
	return spec.Option{Name: "hosts", Values: "N", Summary: "endpoints on each " + where + " (default 1)"}
}

func hostCount(s *spec.Spec) int { return s.Int("hosts", 1, 1, routing.MaxAddresses) }

// attach puts hosts on the first routers. A router's only host takes its name.
func attach(w *routing.Wiring, routers, each int) {
	for v, name := range w.Nodes[:routers] {
		names := []string{name}
		if each > 1 {
			names = numbered(name+"h", each)
		}
		for _, host := range names {
			w.Hosts = append(w.Hosts, routing.Host{Name: host, At: routing.Node(v)})
		}
	}
}
