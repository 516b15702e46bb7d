package floogen

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// sourceTables is the routes of SRC. Those to one endpoint that enter a router by one port mostly leave it by one
// too. A table then has that port, and the analysis need not follow each source apart.
type sourceTables struct {
	endpoints []*node
	routes    func() [][]byte // the ports of each pair
	firstRow  []int           // by router: the row of its port 0
	rows      []byte          // for each port of each router, the way out for each endpoint, or bySource
}

// bySource is in a table where the routes differ, or there is none.
const bySource = endOfRoute

func newSourceTables(ctx context.Context, in *format.Input, n *network) (*sourceTables, error) {
	routes, err := in.Once("\x00routes of "+in.Path, func() ([]byte, error) { return n.sourceRoutes(ctx) })
	if err != nil {
		return nil, err
	}
	t := emptySourceTables(n, routes)
	t.rows, err = in.Once("\x00tables of "+in.Path, func() ([]byte, error) {
		if parted := t.fill(routes); parted && len(n.endpoints) > maxFollowed {
			return nil, files.Errorf(n.path, n.routedOn, "some routes of SRC meet and part again, and then the limit "+
				"is %d endpoints; check a smaller network, or use ID", maxFollowed)
		}
		return t.rows, nil
	})
	return t, err
}

func emptySourceTables(n *network, routes []byte) *sourceTables {
	t := &sourceTables{endpoints: n.endpoints, firstRow: []int{0}}
	t.routes = sync.OnceValue(func() [][]byte { return bytes.Split(routes, []byte{endOfRoute}) })
	for i, v := range n.routers {
		t.firstRow = append(t.firstRow, t.firstRow[i]+len(v.ports))
	}
	return t
}

// fill makes the rows, and reports whether some routes that share an entry differ in it.
func (t *sourceTables) fill(routes []byte) (parted bool) {
	count := len(t.endpoints)
	t.rows = slices.Repeat([]byte{bySource}, t.firstRow[len(t.firstRow)-1]*count)
	seen, pair := make([]bool, len(t.rows)), 0
	for route := range bytes.SplitSeq(routes[:len(routes)-1], []byte{endOfRoute}) {
		l := t.endpoints[pair/count].links[0]
		for _, port := range route {
			entry := (t.firstRow[l.to.number]+l.back.port)*count + pair%count
			if !seen[entry] {
				t.rows[entry], seen[entry] = port, true
			} else if t.rows[entry] != port {
				t.rows[entry], parted = bySource, true
			}
			l = l.to.ports[port]
		}
		pair++
	}
	return parted
}

// port is that by which a packet leaves a router that it entered by in, or noPort.
func (t *sourceTables) port(packet *routing.Packet, at *node, in int) int {
	if in != noPort {
		row := t.rows[(t.firstRow[at.number]+in)*len(t.endpoints):][:len(t.endpoints)]
		if port := routing.Lookup(packet, row); port != bySource {
			return int(port)
		}
	}
	return t.onRoute(packet.Source(), packet.Dest(), at)
}

// onRoute is the port by which the route of a pair leaves a router, or noPort.
func (t *sourceTables) onRoute(source routing.Endpoint, dest routing.Address, at *node) int {
	v := t.endpoints[source].links[0].to
	for _, port := range t.routes()[int(source)*len(t.endpoints)+int(dest)] {
		if v == at {
			return int(port)
		}
		v = v.ports[port].to
	}
	return noPort
}
