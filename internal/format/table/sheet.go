package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/routing"
)

// word is the number of a cell's text. The first few are fixed.
type word int32

const (
	wordEmpty word = iota
	wordStar
	wordDash
)

// maxWords allows for the most routers, and as many addresses.
const maxWords = 2 * files.MaxRouters

// unset is a condition that anything meets, or a header state left unchanged.
const unset = math.MinInt32

// pool numbers equal values alike, in order of first sight.
type pool[T comparable] struct {
	values  []T
	numbers map[T]int32
	last    int32
}

func (p *pool[T]) number(v T) int32 {
	if len(p.values) > 0 && p.values[p.last] == v {
		return p.last
	}
	var known bool
	if p.last, known = p.numbers[v]; !known {
		if p.numbers == nil {
			p.numbers = map[T]int32{}
		}
		p.last = int32(len(p.values))
		p.values, p.numbers[v] = append(p.values, v), p.last
	}
	return p.last
}

// guard is the conditions of a row besides at and dest, as written.
type guard struct {
	from, inPort, src word
	inVC, state       int32
}

// action is the result of a row, as written.
type action struct {
	next, port    word
	vc, state     int32
	starts, drops bool
}

// routes reports whether next is a router or -, and no keyword.
func (a action) routes() bool { return !a.starts && !a.drops }

type sheetRow struct {
	at, dest            word
	guard, action, line int32
}

// sheet is a table as written, with no meaning given to its names yet.
type sheet struct {
	files.Faults
	words     pool[string]
	guards    pool[guard]
	actions   pool[action]
	rows      []sheetRow
	comments  files.Comments
	highestVC int
	folder    folder // nil for one file
}

func (s *sheet) text(w word) string { return s.words.values[w] }

func (s *sheet) fail(line int32, format string, args ...any) { s.Fail(int(line), format, args...) }

func newSheet(ctx context.Context, name string) *sheet {
	s := &sheet{Faults: files.Faults{File: name, Stopped: ctx.Err}}
	for _, fixed := range []string{"", "*", "-"} {
		s.words.number(fixed)
	}
	return s
}

// parse adds the rows that r reads.
func (s *sheet) parse(r *cellReader) {
	r.Comments = s.comments
	fields := r.header(&s.Faults)
	s.rows = slices.Grow(s.rows, min(bytes.Count(r.Rest, []byte("\n")), len(r.Rest)/12))
	for found := true; found && !s.Failed(); {
		var err error
		if found, err = r.Next(); found {
			err = s.add(fields, r)
		}
		s.Check(r.Line, err)
		if len(s.words.values) > maxWords {
			s.Fail(r.Line, "the table has more than the limit of %d different names", maxWords)
		}
	}
	s.comments = r.Comments
}

// place sorts the cells of a record by meaning.
func place(fields []field, cells [][]byte, into *[fieldUnnamed + 1][]byte) error {
	for i, c := range cells {
		if len(c) > 0 && (c[0] == '#' || c[0] == '(') && i < len(fields) && fields[i] < fieldRemark {
			if err := damaged(c); err != nil {
				return err
			}
		}
		switch {
		case i < len(fields) && fields[i] != fieldUnnamed:
			into[fields[i]] = c
		case len(c) > 0:
			return fmt.Errorf("cell %d, %q, has no column in the header; "+
				"remove it, or quote a cell that holds the separator", i+1, c)
		}
	}
	for _, f := range fields[min(len(cells), len(fields)):] {
		if f < fieldRemark {
			return fmt.Errorf("the row ends before column %q; "+
				"give it all %d cells, separated as in the header", fieldNames()[f], len(fields))
		}
	}
	return nil
}

// damaged refuses a cell that a spreadsheet has lost, or that is half of some coordinates.
func damaged(cell []byte) error {
	if cell[0] == '(' && bytes.IndexByte(cell, ')') < 0 {
		return fmt.Errorf(`the name that starts %q is split at its comma; `+
			`put it in quotes, as in "(1,2)", or separate the cells with semicolons`, cell)
	}
	return files.LostCell(cell)
}

func (s *sheet) add(fields []field, r *cellReader) error {
	cells, line := r.Cells, r.Line
	var c [fieldUnnamed + 1][]byte
	if err := place(fields, cells, &c); err != nil {
		return err
	}
	if len(c[fieldAt]) == 0 {
		c[fieldAt] = []byte(r.router)
	}
	if spells(c[fieldDest], "dest") && spells(c[fieldNext], "next") && (r.router != "" || spells(c[fieldAt], "at")) {
		if again, err := parseHeader(cells, r.router != ""); err != nil || !slices.Equal(again, fields) {
			return errors.New("a second header differs from the first; give the whole table the same columns")
		}
		return nil
	}
	var err error
	number := func(f field, low, high int) int32 {
		if err != nil || len(c[f]) == 0 || string(c[f]) == "*" {
			return unset
		}
		// Data frames write whole numbers as 1.0 in a column that has gaps.
		v, bad := strconv.Atoi(string(bytes.TrimSuffix(c[f], []byte(".0"))))
		if bad != nil || v < low || v > high {
			err = fmt.Errorf("%s is %q; it must be a whole number from %d to %d", fieldNames()[f], c[f], low, high)
		}
		return int32(v)
	}
	g := guard{
		from: s.pattern(c[fieldFrom]), inPort: s.pattern(c[fieldInPort]), src: s.pattern(c[fieldSrc]),
		inVC: number(fieldInVC, 0, routing.MaxVCs-1), state: number(fieldState, unset+1, math.MaxInt32),
	}
	a := action{
		next: s.pattern(c[fieldNext]), port: s.word(c[fieldPort]),
		vc: max(0, number(fieldVC, 0, routing.MaxVCs-1)), state: number(fieldNextState, unset+1, math.MaxInt32),
	}
	if string(c[fieldVC]) == "*" {
		a.vc = routing.AnyVC
	}
	at, dest := s.pattern(c[fieldAt]), s.pattern(c[fieldDest])
	switch {
	case err != nil:
		return err
	case a.next == wordStar:
		return errors.New("the row has no next hop; name a neighbour, or write - to deliver here")
	case at == wordDash || dest == wordDash || g.src == wordDash:
		return errors.New("- is not a name for at, dest or src; write * to match anything")
	case g.from == wordDash && (g.inVC > 0 || g.inPort != wordStar && g.inPort != wordDash):
		return errors.New("a packet just injected (from is -) has in_vc 0 and no in_port, so this row matches nothing")
	case g.from == wordDash:
		g.inVC, g.inPort = unset, wordStar
	case g.from == wordStar && g.inPort != wordStar:
		return errors.New("in_port chooses among the links from one neighbour; name it in the from column")
	}
	s.highestVC = max(s.highestVC, int(a.vc), int(g.inVC))
	s.rows = append(s.rows, sheetRow{at, dest, s.guards.number(g), s.actions.number(a), int32(line)})
	return nil
}

func spells(cell []byte, word string) bool { return bytes.EqualFold(cell, []byte(word)) }

func (s *sheet) word(cell []byte) word {
	if len(cell) == 0 {
		return wordEmpty
	}
	if w, known := s.words.numbers[string(cell)]; known {
		return word(w)
	}
	return word(s.words.number(string(cell)))
}

// pattern is word for a cell that matches anything when it is empty.
func (s *sheet) pattern(cell []byte) word { return max(wordStar, s.word(cell)) }

// marks gives the words that are a keyword of the next column. A router with
// that name keeps it, so the keyword may also stand in brackets.
func (s *sheet) marks(keyword string, n *routing.Network) map[word]bool {
	marks, bracketed := map[word]bool{}, "("+keyword+")"
	for w, text := range s.words.values {
		if strings.EqualFold(text, bracketed) || strings.EqualFold(text, keyword) && !s.isRouter(word(w), n) {
			marks[word(w)] = true
		}
	}
	return marks
}

// markRows finds the rows that give a first state, and those that drop the packet.
func (s *sheet) markRows(n *routing.Network, match matching) {
	starts, drops := s.marks("start", n), s.marks("drop", n)
	for i, a := range s.actions.values {
		s.actions.values[i].starts, s.actions.values[i].drops = starts[a.next], drops[a.next]
	}
	for _, r := range s.rows {
		switch a, g := s.actions.values[r.action], s.guards.values[r.guard]; {
		case a.drops && (a.vc > 0 || a.port > wordStar || a.state != unset):
			s.fail(r.line, "a row that drops the packet has no port, vc or next_state; leave them empty")
		case a.drops && match == matchAll:
			s.fail(r.line, "drop offers nothing, so it cannot be one of the offers of match all; "+
				"set match to first, or remove the row")
		case !a.starts:
		case a.state == unset:
			s.fail(r.line, "a start row needs next_state, the state in which the packet may start")
		case g.from > wordDash || g.inVC > 0 || g.state != unset && g.state != 0 || a.vc > 0 || a.port > wordStar:
			s.fail(r.line, "a start row takes only at, src, dest and next_state; leave its other cells empty")
		}
	}
}

// refuseComments refuses a row that its first name makes a comment.
func (s *sheet) refuseComments(n *routing.Network) {
	s.Check(0, s.comments.Refuse(s.File, func(name string) bool {
		_, used := s.words.numbers[name]
		if !used && n != nil {
			_, used = n.NodeNamed(name)
		}
		return used
	}))
}

func (s *sheet) isRouter(w word, n *routing.Network) bool {
	if n != nil {
		_, named := n.NodeNamed(s.text(w))
		return named
	}
	return slices.ContainsFunc(s.rows, func(r sheetRow) bool { return r.at == w || r.dest == w })
}

// staysPut reports a row that sends every packet for a router from that router
// to itself, which is how many generated tables say "deliver".
func (s *sheet) staysPut(r sheetRow) bool {
	a, g := s.actions.values[r.action], s.guards.values[r.guard]
	return r.at == r.dest && r.at == a.next && a.port == wordEmpty && a.vc == 0 && a.state == unset &&
		g == guard{wordStar, wordStar, wordStar, unset, unset}
}
