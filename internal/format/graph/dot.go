package graph

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/awalterschulze/gographviz"
	"github.com/awalterschulze/gographviz/ast"

	"github.com/cdg/cdg/routing"
)

// dotWalk follows the statements of a DOT file in the order of its text.
type dotWalk struct {
	*graph
	directed, strict bool
	lines            []int // of the edge operators still to come
	written          int   // edges so far, with those that strict drops
	first            map[[2]routing.Node]int
	repeats          []string
}

// scope is a graph or a subgraph.
type scope struct {
	parent  *scope
	node    nodeAttrs
	edge    edgeAttrs
	members []routing.Node
	has     map[routing.Node]bool
	inner   map[string]*scope
}

func (g *graph) readDOT(ctx context.Context, source string) error {
	text, lines, err := g.scanDOT(source)
	if err != nil {
		return err
	}
	tree, err := gographviz.Parse(text)
	if err != nil {
		return g.dotError(err)
	}
	w := dotWalk{graph: g, directed: tree.Type == ast.DIGRAPH, strict: tree.Strict, lines: lines, first: map[[2]routing.Node]int{}}
	g.edges = make([]edge, 0, len(lines))
	if err := w.statements(ctx, tree.StmtList, &scope{}); err != nil {
		return err
	}
	g.note("the graph is strict, so repeated edges count as one link: %s", w.repeats)
	g.settleCompassPoints()
	return nil
}

func unquote(id ast.ID) string {
	s := string(id)
	switch {
	case strings.HasPrefix(s, `"`):
		if s = s[1 : len(s)-1]; strings.Contains(s, `\`) {
			return strings.NewReplacer(`\"`, `"`, "\\\n", "", `\\`, `\\`).Replace(s)
		}
	case strings.HasPrefix(s, "<"):
		return s[1 : len(s)-1]
	}
	return s
}

func apply(list ast.AttrList, set func(key, value string)) {
	for _, a := range slices.Concat(list...) {
		// A label is for the eye: it may hold a record, markup or an escape.
		switch key, value := unquote(a.Field), unquote(a.Value); strings.ToLower(key) {
		case "label":
		case "tailport", "headport":
			port, _, _ := strings.Cut(value, ":")
			set(key, port)
		default:
			set(key, value)
		}
	}
}

func (w *dotWalk) statements(ctx context.Context, list ast.StmtList, s *scope) error {
	for _, stmt := range list {
		var err error
		switch stmt := stmt.(type) {
		case ast.NodeAttrs:
			apply(ast.AttrList(stmt), s.node.set)
		case ast.EdgeAttrs:
			apply(ast.AttrList(stmt), s.edge.set)
		case ast.GraphAttrs:
			err = w.settings(slices.Concat(stmt...))
		case *ast.Attr:
			err = w.settings(ast.AList{stmt})
		case *ast.NodeStmt:
			v := w.member(stmt.NodeID.ID, s)
			apply(stmt.Attrs, w.nodes[v].set)
		case *ast.SubGraph:
			_, err = w.ends(ctx, stmt, s)
		case *ast.EdgeStmt:
			err = w.chain(ctx, stmt, s)
		}
		if err := cmp.Or(err, ctx.Err(), w.checkSize(0, len(w.nodes), 0)); err != nil {
			return err
		}
	}
	return nil
}

func (w *dotWalk) settings(list ast.AList) (err error) {
	for _, a := range list {
		if strings.EqualFold(unquote(a.Field), "multigraph") && err == nil {
			w.multigraph, err = w.truth(0, "multigraph", unquote(a.Value))
		}
	}
	return err
}

func (w *dotWalk) member(id ast.ID, s *scope) routing.Node {
	v := w.mention(unquote(id), 0, s.node)
	for ; s.parent != nil && !s.has[v]; s = s.parent {
		s.has[v], s.members = true, append(s.members, v)
	}
	return v
}

// ends gives the nodes at one end of an edge: one, or all those of a subgraph.
func (w *dotWalk) ends(ctx context.Context, at ast.Location, s *scope) ([]routing.Node, error) {
	sub, ok := at.(*ast.SubGraph)
	if !ok {
		return []routing.Node{w.member(at.GetID(), s)}, nil
	}
	name := unquote(sub.ID) // the parser makes one up where there is none
	if s.inner == nil {
		s.inner = map[string]*scope{}
	}
	if s.inner[name] == nil {
		s.inner[name] = &scope{parent: s, node: s.node, edge: s.edge, has: map[routing.Node]bool{}}
	}
	err := w.statements(ctx, sub.StmtList, s.inner[name])
	return s.inner[name].members, err
}

func portOf(at ast.Location) string {
	if !at.IsNode() {
		return ""
	}
	return tidy(unquote(at.GetPort().ID1))
}

func (w *dotWalk) chain(ctx context.Context, stmt *ast.EdgeStmt, s *scope) error {
	tail := stmt.Source
	tails, err := w.ends(ctx, tail, s)
	if err != nil {
		return err
	}
	own := s.edge
	apply(stmt.Attrs, own.set)
	for _, step := range stmt.EdgeRHS {
		e := edge{directed: w.directed, edgeAttrs: own}
		if len(w.lines) > 0 {
			e.line, w.lines = w.lines[0], w.lines[1:]
		}
		if bool(step.Op) != w.directed {
			return w.errorf(e.line, "%v does not belong in this kind of graph; a digraph takes -> and a graph takes --", step.Op)
		}
		heads, err := w.ends(ctx, step.Destination, s)
		if err != nil {
			return err
		}
		if len(tails) > 0 && len(heads) > (maxEdges-w.written)/len(tails) {
			return w.tooManyEdges(e.line)
		}
		e.fromPort, e.toPort = cmp.Or(portOf(tail), e.fromPort), cmp.Or(portOf(step.Destination), e.toPort)
		for i := range len(tails) * len(heads) {
			e.from, e.to = tails[i/len(heads)], heads[i%len(heads)]
			w.put(e, stmt.Attrs)
		}
		tail, tails = step.Destination, heads
	}
	return nil
}

// put adds e or, in a strict graph that has it already, gives that edge the attributes.
func (w *dotWalk) put(e edge, attrs ast.AttrList) {
	w.written++
	if w.strict {
		ends := [2]routing.Node{e.from, e.to}
		if !w.directed {
			slices.Sort(ends[:])
		}
		if i, repeated := w.first[ends]; repeated {
			apply(attrs, w.edges[i].set)
			w.repeats = append(w.repeats, fmt.Sprintf("%s to %s on line %d", tidy(w.nodes[e.from].id), tidy(w.nodes[e.to].id), e.line))
			return
		}
		w.first[ends] = len(w.edges)
	}
	w.edges = append(w.edges, e)
}

// settleCompassPoints keeps n, e, s, w and the like as the names of ports, unless
// one of them leads to two nodes. They then only say where to draw an edge.
func (g *graph) settleCompassPoints() {
	type side struct {
		at      routing.Node
		point   string
		arrives bool
	}
	isPoint := func(port string) bool {
		return slices.Contains([]string{"n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_"}, port)
	}
	far := map[side]routing.Node{}
	shared := func(s side, to routing.Node) bool {
		if !isPoint(s.point) {
			return false
		}
		other, used := far[s]
		far[s] = to
		return used && other != to
	}
	if !slices.ContainsFunc(g.edges, func(e edge) bool {
		return shared(side{e.from, e.fromPort, false}, e.to) || shared(side{e.to, e.toPort, e.directed && cmp.Or(e.dir, "forward") == "forward"}, e.from)
	}) {
		return
	}
	for i := range g.edges {
		for _, port := range []*string{&g.edges[i].fromPort, &g.edges[i].toPort} {
			if isPoint(*port) {
				*port = ""
			}
		}
	}
	g.notes = append(g.notes, "compass points are not read as ports, because several edges share one")
}
