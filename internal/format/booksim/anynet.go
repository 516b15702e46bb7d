package booksim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/routing"
)

const (
	maxLatency = 1 << 20
	maxItems   = 1 << 16 // routers, and nodes
)

// item is a router or a node.
type item struct {
	router bool
	id     int
}

type pair struct{ from, to int }

type anynetParser struct {
	files.Faults
	line    int
	routers map[int]int // the line that first names each
	nodes   map[int]int
	home    map[int]int // the router of each node
	latency map[pair]int
	// linked is the pairs that are joined; stray those that only the latency of a node names, with its line.
	linked map[pair]bool
	stray  map[pair]int
	notes  []string
}

func fields(line string) []string {
	return strings.FieldsFunc(strings.ToLower(line), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r)
	})
}

func hasItem(words []string) bool {
	for i := 1; i < len(words); i++ {
		if _, err := readItem(words[i-1:]); err == nil {
			return true
		}
	}
	return false
}

// looksLikeAnynet reports whether the start of a file has a line that links a router or a node.
func looksLikeAnynet(start []byte) bool {
	return slices.ContainsFunc(lines(start), func(line string) bool {
		words := fields(line)
		return len(words) >= 4 && hasItem(words[:2]) && hasItem(words[2:4])
	})
}

// parseAnynet reads an anynet file, which errors call file. Router 3 is called r3, and node 3 is the endpoint n3.
func parseAnynet(file string, text []byte) (*Model, error) {
	p := anynetParser{
		Faults: files.Faults{File: file}, routers: map[int]int{}, nodes: map[int]int{}, home: map[int]int{},
		latency: map[pair]int{}, linked: map[pair]bool{}, stray: map[pair]int{},
	}
	raw := rawLines(text)
	for i, line := range lines(text) {
		p.line = i + 1
		switch words := fields(line); {
		case len(words) == 0, p.Failed():
		case len(p.routers)+len(p.nodes) == 0 && !hasItem(words):
			p.notes = skipped(file, p.line, p.notes)
		default:
			comment := strings.TrimPrefix(strings.TrimSpace(raw[i]), line)
			p.Check(p.line, checkComment(comment))
			p.read(words)
		}
	}
	return p.finish(), p.Err()
}

// checkComment refuses a comment with which BookSim would run another network. It has no comments here, and reads
// each word as a latency. Any other comment leaves a latency of 0, at which it stops.
func checkComment(comment string) error {
	words := strings.Fields(comment)
	switch last := len(words) - 1; {
	case hasItem(words):
		return fmt.Errorf("BookSim has no comments here, and would read a link from %.40q; remove it",
			strings.TrimSpace(comment))
	case last > 0 && unicode.IsDigit(rune(words[last][0])):
		return fmt.Errorf("BookSim has no comments here, and would read %.40q as a latency; remove the comment",
			words[last])
	}
	return nil
}

func readItem(words []string) (item, error) {
	if words[0] != "router" && words[0] != "node" {
		return item{}, fmt.Errorf("found %.40q where router or node belongs, as in \"router 0 node 0 router 1\"",
			words[0])
	}
	if len(words) == 1 {
		return item{}, fmt.Errorf("the line ends after %q; add its number, or see whether the file was cut off",
			words[0])
	}
	id, err := strconv.Atoi(words[1])
	if err != nil || id < 0 || id >= maxItems {
		return item{}, fmt.Errorf("a %s takes a number from 0 to the limit of %d, not %.40q",
			words[0], maxItems-1, words[1])
	}
	return item{words[0] == "router", id}, nil
}

func (p *anynetParser) declare(words []string) item {
	it, err := readItem(words)
	p.Check(p.line, err)
	seen := p.nodes
	if it.router {
		seen = p.routers
	}
	seen[it.id] = cmp.Or(seen[it.id], p.line)
	return it
}

func (p *anynetParser) read(words []string) {
	head := p.declare(words)
	for i := 2; i < len(words) && !p.Failed(); i += 2 {
		other := p.declare(words[i:])
		p.join(head, other)
		if i+2 < len(words) && !unicode.IsLetter(rune(words[i+2][0])) {
			p.slow(head, other, words[i+2])
			i++
		}
	}
}

func (p *anynetParser) join(a, b item) {
	if b.router && !a.router {
		a, b = b, a
	}
	switch home, attached := p.home[b.id]; {
	case !a.router:
		p.Fail(p.line, "node %d is linked to node %d; a node attaches only to a router", a.id, b.id)
	case !b.router && attached && home != a.id:
		p.Fail(p.line, "node %d is on router %d already, and cannot be on router %d too", b.id, home, a.id)
	case !b.router:
		p.home[b.id] = a.id
	case a.id != b.id: // no shortest path takes a link from a router to itself
		forth, back := pair{a.id, b.id}, pair{b.id, a.id}
		p.latency[forth], p.latency[back] = 1, cmp.Or(p.latency[back], 1)
		p.linked[forth], p.linked[back] = true, true
	}
}

// slow sets a latency. BookSim takes the second item to be of the other kind if either is a node.
func (p *anynetParser) slow(head, other item, word string) {
	latency, err := strconv.Atoi(word)
	way := pair{head.id, other.id}
	switch {
	case err != nil || latency < 1 || latency > maxLatency:
		p.Fail(p.line, "a latency is a whole number from 1 to %d, not %.40q", maxLatency, word)
	case head.id == other.id:
		return
	case !head.router:
		p.Fail(p.line, "BookSim takes the latency %d to attach node %d to router %d as well; remove it",
			latency, other.id, head.id)
	case !other.router:
		p.stray[way] = p.line
	}
	p.latency[way] = latency
}

// gapless refuses numbers that do not run from 0 without a gap.
func (p *anynetParser) gapless(kind string, seen map[int]int) {
	if len(seen) == 0 {
		p.Fail(0, "the file names no %s; an anynet file has lines such as \"router 0 node 0 router 1\"", kind)
	}
	for want, id := range slices.Sorted(maps.Keys(seen)) {
		if id != want {
			p.Fail(seen[id],
				"there is a %s %d but no %[1]s %[3]d; number them from 0 without gaps", kind, id, want)
			return
		}
	}
}

func (p *anynetParser) finish() *Model {
	p.gapless("router", p.routers)
	p.gapless("node", p.nodes)
	if p.Failed() {
		return nil
	}
	a := &Model{Wiring: routing.Wiring{Name: p.File}, Notes: p.notes}
	w := &a.Wiring
	w.Nodes = slice.Make(len(p.routers), func(v int) string { return "r" + strconv.Itoa(v) })
	for e := range len(p.nodes) {
		home, attached := p.home[e]
		if !attached {
			p.Fail(p.nodes[e], "node %d is on no router; name one after it", e)
		}
		w.Hosts = append(w.Hosts, routing.Host{Name: "n" + strconv.Itoa(e), At: routing.Node(home)})
	}
	next := make([][]int, len(p.routers))
	byEnds := func(a, b pair) int { return cmp.Or(a.from-b.from, a.to-b.to) }
	for _, way := range slices.SortedFunc(maps.Keys(p.latency), byEnds) {
		line := p.stray[way]
		if !p.linked[way] {
			p.Fail(line, "BookSim takes the latency after node %d to add a one-way link "+
				"from router %d to router %[1]d; remove it", way.to, way.from)
			return nil
		}
		if line != 0 {
			a.Notes = append(a.Notes, fmt.Sprintf("at %s:%d, as in BookSim, the latency after node %d goes to the "+
				"link from router %d to router %[3]d", p.File, line, way.to, way.from))
		}
		link := routing.Wire{From: routing.Node(way.from), To: routing.Node(way.to)}
		if p.latency[way] > 1 { // the others take the delay of a link, which a flag may change
			link.Latency = min(p.latency[way], routing.MaxWeight)
		}
		w.Wires = append(w.Wires, link)
		a.latency, next[way.from] = append(a.latency, p.latency[way]), append(next[way.from], way.to)
	}
	if len(p.nodes) == 1 {
		p.Fail(0, "the file names one node, so nothing is sent; see whether it was cut off")
	}
	p.checkConnected(next)
	return a
}

func (p *anynetParser) checkConnected(next [][]int) {
	reached := make([]bool, len(next))
	reached[0] = true
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for _, v := range next[queue[0]] {
			if !reached[v] {
				reached[v], queue = true, append(queue, v)
			}
		}
	}
	if v := slices.Index(reached, false); v >= 0 {
		p.Fail(p.routers[v],
			"no links lead from router 0 to router %d; BookSim needs the routers connected", v)
	}
}
