package topology

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

func clusters() []builtin {
	return []builtin{
		family(dragonflyPlus, "dragonfly+:LxS", "dragonfly+:2x2,groups=3",
			"groups of L leaves under S spines, with the spines of every two groups joined (default 2x2)",
			spec.Option{Name: "global", Values: "H", Summary: "most links from a spine to other groups (default L)"},
			spec.Option{Name: "links", Values: "N", Summary: "cables between two groups, at most S (default 1)"},
			spec.Option{Name: "groups", Values: "G", Summary: "number of groups (default S*H/N+1, the most)"},
			hostsOption("leaf"),
		).alias("megafly"),
		family(rails, "rails:SxG", "rails:2x4,units=2",
			"a rail-optimised fat tree: units of S servers with G GPUs, and a leaf for each GPU number (default 2x4)",
			spec.Option{Name: "units", Values: "N", Summary: "units, each with its own G leaves (default 1)"},
			spec.Option{Name: "spines", Values: "N", Summary: "spines, each joined to every leaf (default S)"},
		),
	}
}

// twoSides reads a size such as 4x2.
func twoSides(s *spec.Spec, what string, fallback ...int) (a, b int, err error) {
	sides := s.Sides("the number of "+what, fallback, 1, routing.MaxNodes)
	if s.Err() == nil && len(sides) != 2 {
		return 0, 0, fmt.Errorf("it takes two numbers, of %s; write it like %s", what, s.Doc.Example)
	}
	if s.Err() != nil {
		return 0, 0, s.Err()
	}
	return sides[0], sides[1], nil
}

// addTier adds routers to a tier, and gives the first.
func addTier(w *routing.Wiring, tier int, names []string) int {
	w.Nodes, w.Tiers = append(w.Nodes, names...), append(w.Tiers, slices.Repeat([]int{tier}, len(names))...)
	return len(w.Nodes) - len(names)
}

// dragonflyPlus is Dragonfly+ (Shpiner and others, 2017). All leaves come before the spines.
func dragonflyPlus(s *spec.Spec) (w routing.Wiring, err error) {
	leaves, spines, err := twoSides(s, "leaves and spines", 2, 2)
	if err != nil {
		return w, err
	}
	global, links, hosts := s.Int("global", leaves, 1, routing.MaxNodes), s.Int("links", 1, 1, spines), hostCount(s)
	most := times(spines, global)/links + 1
	groups := s.Int("groups", most, 2, routing.MaxNodes)
	wires := times(2, groups, leaves, spines) + times(groups, groups-1, links)
	w, err = sized(s, times(groups, leaves+spines), wires, times(groups, leaves, hosts))
	if err != nil {
		return w, err
	}
	if groups > most {
		return w, fmt.Errorf("%d spines with %d global links each can join at most %d groups; "+
			"raise global, or lower groups or links", spines, global, most)
	}
	for tier, count := range []int{leaves, spines} {
		for g := range groups {
			addTier(&w, tier, numbered(fmt.Sprintf("g%d%c", g, "ls"[tier]), count))
			w.Groups = append(w.Groups, slices.Repeat([]int{g}, count)...)
		}
	}
	spine := func(g, i int) int { return groups*leaves + g*spines + i%spines }
	// A group deals its cables to the groups that follow it round its spines.
	gate := func(from, to, k int) int { return spine(from, (to-from-1+groups)%groups*links+k) }
	for g := range groups {
		for i := range leaves * spines {
			join(&w, g*leaves+i/spines, spine(g, i))
		}
		for i := range g * links {
			join(&w, gate(g, i/links, i%links), gate(i/links, g, i%links))
		}
	}
	attach(&w, groups*leaves, hosts)
	return w, nil
}

// rails joins each GPU to the switch inside its server, which lies below it, and to the leaf of its rail.
func rails(s *spec.Spec) (w routing.Wiring, err error) {
	each, gpus, err := twoSides(s, "servers and GPUs", 2, 4)
	if err != nil {
		return w, err
	}
	units, spines := s.Int("units", 1, 1, routing.MaxNodes), s.Int("spines", each, 0, routing.MaxNodes)
	servers, leaves := times(units, each), times(units, gpus)
	all := times(servers, gpus)
	w, err = sized(s, servers+all+leaves+spines, 4*all+times(2, leaves, spines), all)
	if err != nil {
		return w, err
	}
	if all < 2 {
		return w, errors.New("one GPU has nobody to send to; write it like " + s.Doc.Example)
	}
	addTier(&w, 0, numbered("nv", servers))
	for server := range servers {
		addTier(&w, 1, numbered(fmt.Sprintf("s%dg", server), gpus))
	}
	for unit := range units {
		addTier(&w, 2, numbered(fmt.Sprintf("u%drail", unit), gpus))
	}
	firstLeaf, firstSpine := servers+all, addTier(&w, 3, numbered("spine", spines))
	for i := range all {
		gpu, server := servers+i, i/gpus
		join(&w, gpu, server)
		join(&w, gpu, firstLeaf+server/each*gpus+i%gpus)
		w.Terminals = append(w.Terminals, routing.Node(gpu))
		w.Hosts = append(w.Hosts, routing.Host{Name: w.Nodes[gpu], At: routing.Node(gpu)})
	}
	for i := range leaves * spines {
		join(&w, firstLeaf+i/spines, firstSpine+i%spines)
	}
	return w, nil
}
