package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/topology"
)

const randomGraph = "random:1000,degree=8"

// writePaths lists a shortest path for each pair of randomGraph. Ties go by the destination, as in a table, or by lot.
func writePaths(name string, byLot bool) func(dir string) error {
	return func(dir string) error {
		n, err := topology.New(randomGraph)
		if err != nil {
			return err
		}
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		list, dice := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 0))
		for dest := range routing.Node(n.Nodes()) {
			nearer := nearerTo(n, dest)
			for at := range routing.Node(n.Nodes()) {
				if at == dest {
					continue
				}
				for at != dest {
					_, _ = fmt.Fprintf(list, "r%d ", at)
					tie := int(dest)
					if byLot {
						tie = dice.Int()
					}
					at = nearer[at][tie%len(nearer[at])]
				}
				_, _ = fmt.Fprintf(list, "r%d\n", dest)
			}
		}
		return errors.Join(list.Flush(), file.Close())
	}
}

// nearerTo gives each router's neighbours on a shortest path to dest.
func nearerTo(n *routing.Network, dest routing.Node) [][]routing.Node {
	hops := n.Distances(dest)
	return slice.Make(n.Nodes(), func(v routing.Node) (nearer []routing.Node) {
		for _, l := range n.Out(v) {
			if hops[n.To(l)] < hops[v] {
				nearer = append(nearer, n.To(l))
			}
		}
		return nearer
	})
}
