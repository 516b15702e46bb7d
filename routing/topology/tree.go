package topology

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/spec"
	"github.com/cdg/cdg/routing"
)

const maxLevels = 20

func trees() []builtin {
	arity := spec.Option{Name: "arity", Values: "N", Summary: "children of each router (default 2)"}
	levels := spec.Option{Name: "levels", Values: "N", Summary: "levels of switches (default 3)"}
	hosts := hostsOption("leaf")
	return []builtin{
		family(tree, "tree:LEVELS", "tree:3,arity=4",
			"a complete tree whose leaves are the endpoints (default 3 levels)", arity, hosts),
		family(leafSpine, "leafspine:LxS", "leafspine:4x2",
			"L leaves, the only endpoints, each joined to S spines", hosts).alias("leaf-spine"),
		family(fatTree, "fattree:K", "fattree:4", "a fat tree of K-port switches whose leaves are the endpoints "+
			"(default 4 ports)", levels, hosts).alias("fat-tree"),
	}
}

// tiered makes routers tier by tier, from the leaves up, and gives the first of each tier.
func tiered(s *spec.Spec, widths []int, cables int) (w routing.Wiring, first []int, err error) {
	hosts, routers := hostCount(s), 0
	for _, width := range widths {
		first, routers = append(first, routers), times(routers+width)
	}
	w, err = sized(s, routers, times(2, cables), times(widths[0], hosts))
	if err != nil {
		return w, nil, err
	}
	for tier, width := range widths {
		prefix := fmt.Sprintf("t%ds", tier)
		switch {
		case tier == 0:
			prefix = "leaf"
		case tier == 1 && len(widths) == 2:
			prefix = "spine"
		}
		w.Nodes = append(w.Nodes, numbered(prefix, width)...)
		w.Tiers = append(w.Tiers, slices.Repeat([]int{tier}, width)...)
	}
	attach(&w, widths[0], hosts)
	return w, first, nil
}

func tree(s *spec.Spec) (routing.Wiring, error) {
	levels, arity := s.Size("the number of levels", 3, 2, maxLevels), s.Int("arity", 2, 2, routing.MaxNodes)
	widths, cables := []int{1}, 0
	for len(widths) < levels {
		widths = slices.Insert(widths, 0, times(widths[0], arity))
		cables = times(cables + widths[0])
	}
	w, first, err := tiered(s, widths, cables)
	if err != nil {
		return w, err
	}
	for tier, width := range widths[:levels-1] {
		for i := range width {
			join(&w, first[tier]+i, first[tier+1]+i/arity)
		}
	}
	return w, nil
}

func leafSpine(s *spec.Spec) (routing.Wiring, error) {
	widths := s.Sides("the number of leaves or spines", nil, 1, routing.MaxNodes)
	if s.Err() == nil && len(widths) != 2 {
		return routing.Wiring{}, errors.New("it takes two numbers, leaves and spines; write it like leafspine:4x2")
	}
	w, first, err := tiered(s, widths, times(widths...))
	if err != nil {
		return w, err
	}
	for leaf := range widths[0] {
		for spine := range widths[1] {
			join(&w, leaf, first[1]+spine)
		}
	}
	return w, nil
}

// fatTree numbers the switches of a tier in base K/2. A link up from tier t may
// change digit t alone, and the top tier serves two such trees.
func fatTree(s *spec.Spec) (routing.Wiring, error) {
	ports, levels := s.Size("the number of ports", 4, 2, routing.MaxNodes), s.Int("levels", 3, 2, maxLevels)
	if ports%2 != 0 {
		return routing.Wiring{}, fmt.Errorf("half of a switch's ports go up, so their number must be even; try %d",
			ports+1)
	}
	half := ports / 2
	top := times(slices.Repeat([]int{half}, levels-1)...)
	w, first, err := tiered(s, append(slices.Repeat([]int{times(2, top)}, levels-1), top), times(levels-1, top, ports))
	if err != nil {
		return w, err
	}
	for tier, stride := 0, 1; tier < levels-1; tier, stride = tier+1, stride*half {
		for i := range 2 * top {
			for digit := range half {
				above := i + (digit-i/stride%half)*stride
				if tier == levels-2 {
					above %= top
				}
				join(&w, first[tier]+i, first[tier+1]+above)
			}
		}
	}
	return w, nil
}
