package pathlist

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/routing"
)

// maxPlaces is what an analysis can follow, since each place in a route is a header state.
const maxPlaces = 1 << 24

// term is one word of a route: a router, the VC of the hop into it and the port of the hop out.
type term struct {
	name, port string
	vc         int
	line       int // the first that has it
}

// path is one line. Its terms are those of the list's places from first up to end.
type path struct{ line, first, end int32 }

// hop is two terms in a row, by their numbers.
type hop struct{ from, to int32 }

// list is a path list as written.
type list struct {
	files.Faults
	terms     []term
	places    []int32 // the numbers of the terms, route after route
	paths     []path
	highestVC int
}

func (l *list) termsOf(p path) []int32 { return l.places[p.first:p.end] }

// hops yields each hop once, with the first line that has it.
func (l *list) hops(yield func(hop, int) bool) {
	seen := map[hop]bool{}
	for _, p := range l.paths {
		for i := p.first + 1; i < p.end; i++ {
			h := hop{l.places[i-1], l.places[i]}
			if seen[h] {
				continue
			}
			if seen[h] = true; !yield(h, int(p.line)) {
				return
			}
		}
	}
}

func parse(ctx context.Context, file, text string, n *routing.Network) *list {
	p := &parser{numbers: map[string]int32{}}
	p.File, p.Stopped = file, ctx.Err
	if n == nil {
		p.routers = map[string]bool{}
	} else {
		p.isName = hostNames(n)
		for v := range routing.Node(n.Nodes()) {
			p.isName[n.NodeName(v)] = true
		}
	}
	// Room for the usual list spares the copies of a growing one.
	lines := min(strings.Count(text, "\n")+1, len(text)/len("a b\n"), maxPlaces/2)
	p.paths, p.places = make([]path, 0, lines), make([]int32, 0, min(lines+strings.Count(text, " "), maxPlaces))
	for number, line := range files.Lines(files.Composed(text)) {
		p.Check(number, p.addLine(line, number))
		if p.Failed() {
			return &p.list
		}
	}
	p.Check(0, p.comments.Refuse(file, func(name string) bool { return p.routers[name] || p.isName[name] }))
	if len(p.paths) == 0 {
		p.Fail(0, "the path list is empty; write one route a line, such as a b c")
	} else if n == nil && files.Titled(p.names) {
		p.Check(int(p.paths[0].line), files.ErrTitle)
	}
	return &p.list
}

func (p *parser) addLine(line string, number int) error {
	if err := files.CheckLine(line); err != nil {
		return err
	}
	words, comment, err := split(p.words[:0], unlist(line))
	p.comments.Add(number, comment)
	p.words = words
	switch {
	case err != nil, len(words) == 0:
		return err
	case len(p.places)+len(words) > maxPlaces:
		return fmt.Errorf("the routes have more than the limit of %d nodes in all; write them as a table", maxPlaces)
	case len(words) == 1:
		return fmt.Errorf("the route %q has one node and so no hop; add the others, or start a title with #", words[0])
	}
	first := len(p.places)
	for _, word := range words {
		term, err := p.number(word, number)
		if err != nil {
			return err
		}
		p.places = append(p.places, term)
	}
	terms, last := p.places[first:], len(words)-1
	switch {
	case p.terms[terms[0]].vc != 0:
		return fmt.Errorf("%q starts the route, so no hop leads into it; "+
			"write the VC after the node that the hop enters", words[0])
	case p.terms[terms[last]].port != "":
		return fmt.Errorf("%q ends the route, so no hop leaves it; write the port after the node that the hop leaves",
			words[last])
	}
	p.paths = append(p.paths, path{int32(number), int32(first), int32(len(p.places))})
	return nil
}

// number gives the number of a word's term, and adds that if it is new.
func (p *parser) number(word string, line int) (int32, error) {
	if number, known := p.numbers[word]; known {
		return number, nil
	}
	word = strings.Clone(word) // or else a name would keep the whole text in memory
	t, err := parseTerm(word, p.isName)
	if err == nil && p.routers != nil {
		p.routers[t.name], err = true, punctuated(t.name)
	}
	if err == nil && len(p.routers) > files.MaxRouters {
		err = fmt.Errorf("the routes name more than the limit of %d routers", files.MaxRouters)
	}
	t.line, p.numbers[word] = line, int32(len(p.terms))
	p.terms, p.highestVC = append(p.terms, t), max(p.highestVC, t.vc)
	return p.numbers[word], err
}

// names yields the names in each route.
func (l *list) names(yield func([]string) bool) {
	var names []string
	for _, p := range l.paths {
		names = names[:0]
		for _, t := range l.termsOf(p) {
			names = append(names, l.terms[t].name)
		}
		if !yield(names) {
			return
		}
	}
}

// unlist takes the brackets and the apostrophes off a route that is printed as a list, such as ['a', 'b'].
func unlist(line string) string {
	list := strings.Trim(line, " \t\n,")
	if len(list) < 2 || list[0] != '[' && list[0] != '{' || strings.IndexAny(list, "]}") != len(list)-1 {
		return line
	}
	return strings.ReplaceAll(list[1:len(list)-1], "'", `"`)
}

// punctuated refuses a name with part of a list or of an arrow in it. As a router of its own, it could hide a cycle.
func punctuated(name string) error {
	unbalanced := func(pair string) bool { return strings.Count(name, pair[:1]) != strings.Count(name, pair[1:]) }
	if unbalanced("[]") || unbalanced("{}") || unbalanced("<>") || strings.Trim(name, "<>-=←↔⇒") == "" {
		return fmt.Errorf("%q is punctuation, or has some left in it; "+
			"write one route a line, first node first, such as a -> b -> c", name)
	}
	return nil
}

// split appends the words of a line, and gives any comment. Brackets and quotes keep a name whole.
func split(words []string, line string) (_ []string, comment string, _ error) {
	// A spreadsheet quotes a comment that holds a separator.
	if cell := strings.Trim(line, " \t\n,;"); strings.HasPrefix(cell, `"`) && files.IsComment(cell[1:]) &&
		strings.HasSuffix(cell, `"`) && !strings.Contains(strings.ReplaceAll(cell[1:len(cell)-1], `""`, ""), `"`) {
		return words, "", nil
	}
	for {
		for size := separator(line); size > 0; size = separator(line) {
			line = line[size:]
		}
		if line == "" || files.IsComment(line) {
			return words, line, nil
		}
		word, end, err := firstWord(line)
		if err != nil {
			return nil, "", err
		}
		line = line[end:]
		if word != "" {
			words = append(words, word)
		}
	}
}

// firstWord gives the word that a line starts with, and where it ends.
func firstWord(line string) (word string, end int, _ error) {
	for end < len(line) && isPlain(line[end]) {
		end++
	}
	if end == len(line) || separator(line[end:]) > 0 {
		return line[:end], end, nil
	}
	for end < len(line) && separator(line[end:]) == 0 {
		if i := strings.IndexByte(`("`, line[end]); i >= 0 {
			length := strings.IndexByte(line[end+1:], `)"`[i])
			if length < 0 {
				return "", 0, fmt.Errorf("a %c is opened and never closed", line[end])
			}
			end += 1 + length
		}
		_, size := utf8.DecodeRuneInString(line[end:])
		end += size
	}
	word = strings.TrimSpace(strings.ReplaceAll(line[:end], `"`, ""))
	if strings.HasPrefix(word, "(") {
		word = strings.ReplaceAll(word, ", ", ",")
	}
	return word, end, nil
}

// isPlain holds for letters, digits and other bytes that can neither part words nor join them.
func isPlain(b byte) bool { return '-' < b && b < utf8.RuneSelf && b != ';' }

// separator is the length of the separator that text starts with, or 0.
func separator(text string) int {
	if text == "" || isPlain(text[0]) {
		return 0
	}
	if strings.HasPrefix(text, "->") || strings.HasPrefix(text, "-->") {
		return strings.IndexByte(text, '>') + 1
	}
	if r, size := utf8.DecodeRuneInString(text); r == ',' || r == ';' || r == '→' || unicode.IsSpace(r) {
		return size
	}
	return 0
}

// parseTerm reads name, name/vc, name:port, or both in either order. Ports need
// a network, whose own names may hold / and : as well.
func parseTerm(word string, isName map[string]bool) (term, error) {
	t, hasVC := term{name: word}, false
	if err := files.LostCell(word); err != nil {
		return t, err
	}
	if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
		return t, fmt.Errorf("the name %.60q is not plain text; save the file as UTF-8, with no colour codes", word)
	}
	for !isName[t.name] {
		slash, colon := strings.LastIndexByte(t.name, '/'), strings.LastIndexByte(t.name, ':')
		switch {
		case len(isName) > 0 && t.port == "" && colon > max(slash, 0) && colon+1 < len(t.name):
			t.name, t.port = t.name[:colon], t.name[colon+1:]
		case slash >= 0 && !hasVC:
			vc, err := strconv.Atoi(t.name[slash+1:])
			if err != nil || vc < 0 || vc >= routing.MaxVCs || slash == 0 {
				return t, fmt.Errorf("cannot read %q; write a node, or node/VC with a VC from 0 to %d",
					word, routing.MaxVCs-1)
			}
			t.name, t.vc, hasVC = t.name[:slash], vc, true
		default:
			return t, nil
		}
	}
	return t, nil
}

// parser reads a list line by line.
type parser struct {
	list
	numbers  map[string]int32 // of the terms
	isName   map[string]bool  // in the network, if there is one
	routers  map[string]bool  // those named so far, if there is none
	words    []string
	comments files.Comments
}
