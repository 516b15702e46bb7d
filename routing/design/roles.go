package design

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/shortest"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// This file applies the keys that give nodes a role: who sends, and who is at the top.

// chosen marks the endpoints that match a pattern of f, by their own names or by those of their routers.
func chosen(f *designfile.File, net *routing.Network) ([]bool, error) {
	names := slice.Make(net.Endpoints(), func(e int) string { return net.EndpointName(routing.Endpoint(e)) })
	marks := make([]bool, len(names))
	for _, pattern := range f.Chosen {
		matches, found := text.Globs(pattern.Value), false
		for e, name := range names {
			if matches(name) || matches(net.NodeName(net.Router(routing.Endpoint(e)))) {
				marks[e], found = true, true
			}
		}
		if !found {
			return nil, f.At(pattern.Line, fmt.Errorf("endpoints %q matches no endpoint (there are %s); "+
				"only * and ? are wildcards", pattern.Value, text.List(names, 6)))
		}
	}
	return marks, nil
}

// withChosen is net with only the endpoints that f chooses.
func withChosen(f *designfile.File, net *routing.Network) (*routing.Network, error) {
	if f.Chosen == nil {
		return net, nil
	}
	marks, err := chosen(f, net)
	if err != nil {
		return nil, err
	}
	w := net.Wiring()
	all := w.Hosts
	if all == nil {
		all = slice.Make(net.Nodes(), func(v int) routing.Host {
			return routing.Host{Name: w.Nodes[v], At: routing.Node(v)}
		})
	}
	w.Hosts = slice.Map(slice.Where(len(all), func(e int) bool { return marks[e] }), func(e int) routing.Host {
		return all[e]
	})
	return routing.NewNetwork(w)
}

// amongChosen is t without the hosts that f does not choose. Managers go on talking to those that it does.
func amongChosen(f *designfile.File, net *routing.Network, t routing.Traffic) (routing.Traffic, error) {
	if f.Chosen == nil {
		return t, nil
	}
	marks, err := chosen(f, net)
	if err != nil {
		return t, err
	}
	kept := slice.Where(len(marks), func(e routing.Endpoint) bool { return marks[e] || net.Manages(e) })
	calc, among, sets := net.Space().Calc(), net.OwnedBy(kept...), make([]routing.Destinations, len(marks))
	for _, e := range kept {
		sets[e] = calc.And(t.From(net, e), among)
	}
	patterns := text.Each(f.Chosen, func(p designfile.Text) string { return p.Value })
	return routing.Listed("the hosts named "+text.Join(patterns, "or"), sets), nil
}

// addRoots gives the network the tiers that the key roots implies.
func (b *builder) addRoots() error {
	ref := b.f.Roots
	if ref.Value == "" {
		return nil
	} else if b.d.Network == nil {
		return b.f.At(ref.Line, errors.New("roots cannot apply: the design has no topology"))
	}
	roots, err := b.roots(ref, b.d.Network, b.facts)
	if err == nil {
		w := b.d.Network.Wiring()
		w.Tiers = shortest.TiersBelow(b.d.Network, roots)
		b.d.Network, err = routing.NewNetwork(w)
	}
	return b.f.At(ref.Line, err)
}

// maxRootsBytes is far more than a line for each switch takes.
const maxRootsBytes = 16 << 20

// roots lists the routers that ref names. A file is like OpenSM's root_guid_file.
func (b *builder) roots(
	ref designfile.Ref, net *routing.Network, facts *infiniband.Facts,
) (roots []routing.Node, err error) {
	if !ref.IsPath {
		matches := text.Globs(ref.Value)
		if roots = slice.Where(net.Nodes(), func(v routing.Node) bool {
			return matches(net.NodeName(v))
		}); len(roots) == 0 {
			return nil, fmt.Errorf("roots %q is no file, and matches the name of no router", ref.Value)
		}
		return roots, nil
	}
	content, err := b.readFile(ref.Value, maxRootsBytes)
	if err != nil {
		return nil, err
	}
	finder := newPartFinder(net, facts)
	for number, line := range files.Lines(string(content)) {
		name, _, _ := strings.Cut(line, "#")
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		v := finder.router(name)
		if v == routing.NoNode {
			v = finder.router(strings.Fields(name)[0]) // OpenSM reads a GUID, and ignores what follows
		}
		if v == routing.NoNode {
			return nil, files.Errorf(ref.Value, number, "no switch has the name or the GUID %q", name)
		}
		roots = append(roots, v)
	}
	if roots == nil {
		return nil, files.Errorf(ref.Value, 0, "the file names no root; give a GUID or a name on each line")
	}
	return slices.Compact(slices.Sorted(slices.Values(roots))), nil
}
