package topology

import (
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

func dragonflies() []builtin {
	return []builtin{family(dragonfly, "dragonfly:A", "dragonfly:4,global=2",
		"groups of A fully joined routers, with one link between every two groups (default 4)",
		spec.Option{Name: "global", Values: "H", Summary: "most links from a router to other groups (default A/2)"},
		spec.Option{Name: "groups", Values: "G", Summary: "number of groups (default A*H+1, the most)"},
		hostsOption("router"),
	)}
}

func dragonfly(s *spec.Spec) (routing.Wiring, error) {
	size, hosts := s.Size("the number of routers in a group", 4, 1, routing.MaxNodes), hostCount(s)
	global := s.Int("global", max(1, size/2), 1, routing.MaxNodes)
	most := times(size, global) + 1
	groups := s.Int("groups", most, 2, routing.MaxNodes)
	routers := times(size, groups)
	w, err := sized(s, routers, times(routers, size-1)+times(groups, groups-1), times(routers, hosts))
	if err != nil {
		return w, err
	}
	if groups > most {
		return w, fmt.Errorf("%d routers with %d global links each can join at most %d groups; "+
			"raise global or lower groups", size, global, most)
	}
	// A group deals the groups that follow it evenly among its routers.
	gate := func(from, to int) int { return from*size + (to-from-1+groups)%groups*size/(groups-1) }
	for g := range groups {
		w.Nodes = append(w.Nodes, numbered(fmt.Sprintf("g%dr", g), size)...)
		w.Groups = append(w.Groups, slices.Repeat([]int{g}, size)...)
		for a := range size {
			for b := range a {
				join(&w, g*size+a, g*size+b)
			}
		}
		for h := range g {
			join(&w, gate(g, h), gate(h, g))
		}
	}
	if hosts > 1 {
		attach(&w, routers, hosts)
	}
	return w, nil
}
