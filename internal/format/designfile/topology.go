package designfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
)

// Topology is a Ref, or else routers and links in place.
type Topology struct {
	Ref
	Nodes []Text // nil if the links imply them
	Parts []Part // in place of Nodes: the networks that the links join
	Links []Link
	// Lines and Elements give a multistage network instead.
	Lines    Number
	Elements []Element
}

// InPlace reports whether the file spells the topology out.
func (t Topology) InPlace() bool { return len(t.Nodes)+len(t.Parts)+len(t.Links) > 0 || t.ByElements() }

// ByElements reports whether the file gives a multistage network by its lines and elements.
func (t Topology) ByElements() bool { return t.Lines.Value+len(t.Elements) > 0 }

// Given reports whether the file has a topology.
func (t Topology) Given() bool { return t.Value != "" || t.InPlace() }

// Link is a link of a topology in place, or with Both a link each way.
type Link struct {
	Name, From, To, Port string
	VCs, Weight, Latency int
	Width                float64
	Both                 bool
	Line                 int
}

// Endpoint is a host. Without a Name it is called like its router.
type Endpoint struct {
	Name, At  string
	Side      string   // the edge port of a grid that it is on, such as -x
	Addresses []string // nil for one address, named like the endpoint
	Line      int
}

// Element is an element of a multistage network, given by the lines that it joins.
type Element struct {
	Joins []int
	Line  int
}

func (t *Topology) keys() []key {
	return []key{
		{"nodes", bind(&t.Nodes, readNodes, writeNodes)},
		{"parts", bind(&t.Parts, readParts, writeParts)},
		{"links", bind(&t.Links, readLinks, func(links []Link) string { return block(links, Link.yaml) })},
		{"lines", number(&t.Lines)},
		{"elements", listOf(&t.Elements, readElement, func(e Element) string { return row(e.Joins, strconv.Itoa) })},
	}
}

func (t Topology) yaml() string { return cmp.Or(section(t.keys()), t.Text.yaml()) }

func readTopology(v *value) (t Topology) {
	if v.kind == scalar {
		t.Text = v.asText()
		return t
	}
	v.need(v.kind == mapping, "topology takes a spec such as mesh:4x4, or the keys nodes and links")
	t.Line = v.line
	v.asKeys(t.keys())
	v.need(t.InPlace(), "the topology has no nodes and no links")
	v.need(t.Parts == nil || t.Nodes == nil && !t.ByElements(), "parts give the routers; keep only links beside them")
	if t.Nodes == nil && t.Parts == nil {
		ends := make([]Text, 0, 2*len(t.Links))
		for _, l := range t.Links {
			ends = append(ends, Text{l.From, l.Line}, Text{l.To, l.Line})
		}
		v.refuseTwins(ends, true, "list the routers under nodes")
	}
	return t
}

func readNodes(v *value) []Text {
	if v.kind != scalar {
		return each(v, (*value).asName)
	}
	if v.positive() == 0 || v.positive() > routing.MaxNodes {
		v.fail("nodes takes a list of names such as [a, b, c], or a count from 1 to %d", routing.MaxNodes)
		return nil
	}
	return slice.Make(v.positive(), func(i int) Text { return Text{strconv.Itoa(i), v.line} })
}

func writeNodes(nodes []Text) string {
	if line := inline(nodes, Text.quoted); len(line) <= 91 {
		return line
	}
	return block(nodes, Text.quoted)
}

func readLinks(v *value) []Link {
	if v.kind == mapping {
		return slice.Map(v.items, readNamedLink)
	}
	return each(v, readLink)
}

// readNamedLink reads `name: a -> b`.
func readNamedLink(v *value) Link {
	l := readLink(v)
	v.need(l.Name == "", "the link has two names, %q and %q; keep one", v.label, l.Name)
	l.Name = v.label
	return l
}

func (l *Link) keys() []key {
	return []key{
		{"name", name(&l.Name)}, {"from", name(&l.From)}, {"to", name(&l.To)},
		{"port", name(&l.Port)}, {"vcs", count(&l.VCs)}, {"both", on(&l.Both)},
		{"weight", count(&l.Weight)}, {"latency", count(&l.Latency)}, {"width", width(&l.Width)},
	}
}

// width is in flits a cycle. A link that is four times as narrow as a flit has 0.25, or 1/4.
func width(flits *float64) field {
	read := func(v *value) float64 {
		text := v.asText().Value
		above, below, _ := strings.Cut(text, "/")
		x, _ := strconv.ParseFloat(above, 64)
		y, _ := strconv.ParseFloat(cmp.Or(below, "1"), 64)
		v.need(x/y >= routing.MinWidth && x/y <= routing.MaxWidth,
			"width is the flits that a link carries in a cycle, from %v to %v, not %q; "+
				"for 32 wires under flits of 128 bits write 32/128", routing.MinWidth, routing.MaxWidth, text)
		return x / y
	}
	return bind(flits, read, unlessZero(func(x float64) string { return " " + strconv.FormatFloat(x, 'f', -1, 64) }))
}

func readLink(v *value) Link {
	if v.kind != mapping {
		from, to, both, ok := cutArrow(v.text)
		v.need(ok, `write a link as "a -> b" for one way, "a <-> b" for both, or {from: a, to: b}`)
		return Link{From: from, To: to, Both: both, Line: v.line}
	}
	if len(v.items) == 1 {
		if _, _, _, ok := cutArrow(v.items[0].text); ok {
			return readNamedLink(v.items[0])
		}
	}
	l := Link{Line: v.line}
	v.asKeys(l.keys())
	v.need(l.From != "" && l.To != "", "a link needs both from and to")
	return l
}

func (l Link) yaml() string {
	if short, ok := arrow(l.From, l.To, l.Both); ok && l == (Link{From: l.From, To: l.To, Both: l.Both, Line: l.Line}) {
		return short
	}
	return braces(l.keys())
}

// cutArrow reads two names with one arrow or dash between them.
func cutArrow(text string) (from, to string, both, ok bool) {
	text = files.Composed(text)
	arrows := []string{"<-->", "<->", "-->", "->", "<--", "<-", " -- ", " - "}
	for _, arrow := range arrows {
		if from, to, ok = strings.Cut(text, arrow); !ok {
			continue
		}
		from, to = strings.TrimSpace(from), strings.TrimSpace(to)
		back, forth := strings.HasPrefix(arrow, "<"), strings.HasSuffix(arrow, ">")
		if back && !forth {
			from, to = to, from
		}
		inName := func(a string) bool { return strings.Contains(from, a) || strings.Contains(to, a) }
		return from, to, back == forth, from != "" && to != "" && !slices.ContainsFunc(arrows, inName)
	}
	return "", "", false, false
}

// arrow gives the short form of a link or a flow, if that reads back the same.
func arrow(from, to string, both bool) (string, bool) {
	text := from + " -> " + to
	if both {
		text = from + " <-> " + to
	}
	a, b, ways, ok := cutArrow(text)
	return quote(text), ok && a == from && b == to && ways == both
}

func readElement(v *value) Element {
	v.need(v.kind == list, "write an element as the list of the lines that it joins, such as [0, 1]")
	return Element{v.indices("a line of an element"), v.line}
}

func (e *Endpoint) keys() []key {
	addresses := names(&e.Addresses)
	if e.Addresses != nil { // an empty list is not the default
		addresses.write = func() string { return " " + row(e.Addresses, quote) }
	}
	return []key{{"name", name(&e.Name)}, {"at", name(&e.At)}, {"side", name(&e.Side)}, {"addresses", addresses}}
}

func readEndpoint(v *value) Endpoint {
	if v.kind != mapping {
		return Endpoint{At: v.asString(), Line: v.line}
	}
	e := Endpoint{Line: v.line}
	v.asKeys(e.keys())
	v.need(e.At != "", "an endpoint needs at, the name of its router")
	return e
}

func (e Endpoint) yaml() string {
	if e.Addresses == nil && e.Name == "" && e.Side == "" {
		return quote(e.At)
	}
	return braces(e.keys())
}

// vcsField has a flag that also replaces the number of each link.
func (f *File) vcsField() field {
	return number(&f.VCs).flag(Count, func(v []string) {
		vcs, _ := strconv.Atoi(v[0]) // a Count is a number
		f.SetVCs(vcs)
	})
}

// SetVCs gives each link so many VCs, even one that states its own. A copy of f keeps its links.
func (f *File) SetVCs(vcs int) {
	f.VCs, f.Topology.Links = Number{Value: vcs}, slices.Clone(f.Topology.Links)
	for i := range f.Topology.Links {
		f.Topology.Links[i].VCs = 0
	}
}

// failField has a flag that adds to the list.
func (f *File) failField() field {
	return listOf(&f.Fail, (*value).asName, Text.quoted).flag(Many, func(parts []string) {
		f.Fail = append(f.Fail, slice.Map(parts, typed)...)
	})
}

func (f *File) topologyField() field {
	set := func(v []string) { f.Topology = Topology{Ref: Ref{Text: Text{Value: v[0]}}} }
	return bind(&f.Topology, readTopology, Topology.yaml).flag(One, set)
}

// endpointsField takes a list of hosts, or patterns if any entry has a wildcard.
func (f *File) endpointsField() field {
	hosts, patterns := listOf(&f.Endpoints, readEndpoint, Endpoint.yaml), words(&f.Chosen)
	isPattern := func(v *value) bool { return v.kind == scalar && strings.Contains(v.text, "*") }
	isHost := func(v *value) bool { return v.kind != scalar }
	read := func(v *value) {
		switch {
		case v.kind == mapping && v.find("named") != nil:
			v.asKeys([]key{{"named", filled(patterns)}})
		case isPattern(v) || v.kind == list && slices.ContainsFunc(v.items, isPattern) &&
			!slices.ContainsFunc(v.items, isHost):
			patterns.read(v)
		default:
			hosts.read(v)
		}
	}
	write := func() string { return cmp.Or(hosts.write(), section([]key{{"named", patterns}})) }
	return field{read, write, Many, func(v []string) { f.Chosen, f.Endpoints = slice.Map(v, typed), nil }}
}
