package fabric

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cdg/cdg/internal/digraph"
	"github.com/cdg/cdg/internal/fix"
	"github.com/cdg/cdg/internal/fix/acyclic"
	"github.com/cdg/cdg/internal/fix/vcs"
	"github.com/cdg/cdg/internal/words"
	"github.com/cdg/cdg/routing"
)

// maxPaths bounds the paths that get an SL each: their file takes 25 bytes for one.
const maxPaths = 1 << 25

// levels is an SL for each path.
type levels struct {
	count int
	// groupOf gives the group of each endpoint, and of the SL by group and address.
	groupOf []int32
	of      [][]uint8
}

func (l *levels) sl(e routing.Endpoint, a routing.Address) uint8 { return l.of[l.groupOf[e]][a] }

// groups puts together the senders that must, or may as well, share their SLs: the
// ports of one node, since the file names the node, and nodes on the same switches.
func (m *model) groups() (groupOf []int32, switches [][]routing.Node) {
	attached := map[uint64][]routing.Node{}
	for e, h := range m.facts.Hosts {
		attached[h.NodeGUID] = append(attached[h.NodeGUID], m.net.Router(routing.Endpoint(e)))
	}
	numbers := map[string]int32{}
	for _, h := range m.facts.Hosts {
		at := slices.Compact(slices.Sorted(slices.Values(attached[h.NodeGUID])))
		key := fmt.Sprint(at)
		if _, known := numbers[key]; !known {
			numbers[key], switches = int32(len(switches)), append(switches, at)
		}
		groupOf = append(groupOf, numbers[key])
	}
	return groupOf, switches
}

// knots lists the turns in use that lie on a cycle, and gives the index of each turn among them, or -1.
func (m *model) knots() (edges []acyclic.Edge, index []int32) {
	used, next := m.usage().turns, make([][]routing.Channel, m.net.Links())
	for _, turn := range m.fixed {
		used[turn]++
	}
	for i, e := range m.turns {
		if used[i] > 0 {
			next[e.From] = append(next[e.From], e.To)
		}
	}
	_, cyclic := digraph.New(next).Components()
	knot := make([]int, m.net.Links())
	for i, component := range cyclic {
		for _, l := range component {
			knot[l] = i + 1
		}
	}
	index = slices.Repeat([]int32{-1}, len(m.turns))
	for i, e := range m.turns {
		if used[i] > 0 && knot[e.From] > 0 && knot[e.From] == knot[e.To] {
			index[i], edges = int32(len(edges)), append(edges, e)
		}
	}
	return edges, index
}

// layer gives each path one of at most limit SLs, so that the paths of no SL make a cycle.
func (m *model) layer(ctx context.Context, limit int) (*levels, error) {
	net := m.net
	if paths := int64(net.Endpoints()) * int64(net.Addresses()); paths > maxPaths {
		return nil, fix.Refuse("a list of path SLs would have %s lines, and the limit is %s", words.Number(paths), words.Number(maxPaths))
	}
	groupOf, switches := m.groups()
	edges, index := m.knots()
	if len(edges) > 0 && limit < 2 {
		return nil, fix.Refuse("--max-vcs 1 leaves no second VL to move a path to; try --by tables")
	}
	// Paths with the same turns are packed as one. Path 0 has none.
	uses, numbers, pathOf := [][]int32{nil}, map[string]int32{"": 0}, make([]int32, 0, net.Addresses()*len(switches))
	t := m.newTree()
	var turns []int32
	var key []byte
	for a := range routing.Address(net.Addresses()) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		m.follow(t, m.facts.Switches, a)
		for _, starts := range switches {
			turns, key = turns[:0], key[:0]
			for _, v := range starts {
				for ; t.hops[v] > 1; v = net.To(t.next[v]) {
					if turn, _ := m.turnAfter(t, v); index[turn] >= 0 {
						turns, key = append(turns, index[turn]), binary.AppendUvarint(key, uint64(turn))
					}
				}
			}
			if _, known := numbers[string(key)]; !known {
				numbers[string(key)], uses = int32(len(uses)), append(uses, slices.Clone(turns))
			}
			pathOf = append(pathOf, numbers[string(key)])
		}
	}
	// Multicast is packed as one more path, and its lane becomes SL 0.
	var groups []int32
	for _, turn := range m.fixed {
		if index[turn] >= 0 {
			groups = append(groups, index[turn])
		}
	}
	if groups != nil {
		uses = append(uses, groups)
	}
	lanes, err := vcs.Pack(ctx, net.Links(), edges, uses[1:], limit, func(path int32) string {
		at := slices.Index(pathOf, path+1)
		if at < 0 {
			return "multicast"
		}
		return net.EndpointName(routing.Endpoint(slices.Index(groupOf, int32(at%len(switches))))) + " to " + net.AddressName(routing.Address(at/len(switches)))
	})
	if err != nil {
		return nil, err
	}
	for lane, paths := range lanes {
		if groups != nil && slices.Contains(paths, int32(len(uses)-2)) {
			lanes[0], lanes[lane] = lanes[lane], lanes[0]
			break
		}
	}
	laneOf := make([]uint8, len(uses))
	for lane, paths := range lanes {
		for _, path := range paths {
			laneOf[path+1] = uint8(lane)
		}
	}
	found := &levels{count: max(1, len(lanes)), groupOf: groupOf, of: make([][]uint8, len(switches))}
	for i, path := range pathOf {
		row := &found.of[i%len(switches)]
		*row = append(*row, laneOf[path])
	}
	return found, nil
}
