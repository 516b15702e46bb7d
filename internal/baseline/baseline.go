// Package baseline compares the dependencies of a design with those of an earlier one.
package baseline

import (
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/inside"
	"github.com/cdg/cdg/routing"
)

// Dependency is an edge of a dependency graph.
type Dependency struct{ From, To routing.Channel }

// Change is how a dependency graph differs from an earlier one, in the channels of the later.
type Change struct {
	// Added is the dependencies that are new, and Closing those of them that lie on a cycle.
	Added, Closing []Dependency
	// Removed counts the dependencies that are gone.
	Removed int
}

// Compare matches the channels of two graphs by name.
func Compare(before, after *cdg.Graph) Change {
	was, is := inside.Of(before).States.Net, inside.Of(after).States.Net
	byName := make(map[string]routing.Channel, was.Channels())
	for c := range routing.Channel(was.Channels()) {
		byName[was.ChannelName(c)] = c
	}
	earlier := make([]int64, is.Channels()) // -1 for a new channel
	for c := range routing.Channel(is.Channels()) {
		earlier[c] = -1
		if old, ok := byName[is.ChannelName(c)]; ok {
			earlier[c] = int64(old)
		}
	}
	component := make([]int, is.Channels()) // from 1; 0 for a channel on no cycle
	for i, channels := range after.Components() {
		for _, c := range channels {
			component[c] = i + 1
		}
	}
	change := Change{Removed: before.Dependencies()}
	for from := range routing.Channel(is.Channels()) {
		for _, to := range after.Next(from) {
			if earlier[from] >= 0 && earlier[to] >= 0 && before.HasEdgeFromTo(earlier[from], earlier[to]) {
				change.Removed--
				continue
			}
			change.Added = append(change.Added, Dependency{from, to})
			if component[from] != 0 && component[from] == component[to] {
				change.Closing = append(change.Closing, Dependency{from, to})
			}
		}
	}
	return change
}
