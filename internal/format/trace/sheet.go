package trace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

// Limits on a file of packets.
const (
	maxCycle = 1 << 40
	maxFlits = 1 << 12
	maxID    = 64 // bytes
	// maxBack is how far above a packet the one that it waits for may be.
	maxBack = 1 << 17
)

// field is the meaning of a column.
type field int

const (
	fieldCycle field = iota
	fieldSource
	fieldDest
	fieldSize
	fieldClass
	fieldID
	fieldAfter
	fieldOther
)

func fieldNames() []string {
	return []string{"cycle", "source", "dest", "size", "class", "id", "after"}
}

func fieldOf(title []byte) field {
	switch strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(string(title))) {
	case "cycle", "time":
		return fieldCycle
	case "source", "src", "from":
		return fieldSource
	case "dest", "dst", "destination", "to":
		return fieldDest
	case "size", "flits":
		return fieldSize
	case "class":
		return fieldClass
	case "id":
		return fieldID
	case "after", "depends", "depends_on":
		return fieldAfter
	}
	return fieldOther
}

// header is the columns of a file of packets.
type header struct {
	fields []field
	unused []string // the titles of those that mean nothing here
	width  int      // up to the last with a title
}

// isHeader reports whether most of the columns that a trace needs are named. Any
// sentence may have "from" and "to", so words with spaces between them must name all.
func isHeader(cells [][]byte, separator byte) bool {
	var named [fieldOther + 1]int
	for _, cell := range cells[:min(len(cells), 64)] {
		named[fieldOf(cell)] = 1
	}
	needed := named[fieldCycle] + named[fieldSource] + named[fieldDest]
	return needed == 3 || needed == 2 && separator != ' '
}

func parseHeader(cells [][]byte) (*header, error) {
	h := &header{}
	for i, cell := range cells {
		f := fieldOf(cell)
		switch {
		case f != fieldOther && slices.Contains(h.fields, f):
			return nil, fmt.Errorf("there are two columns for %s; remove one", fieldNames()[f])
		case f == fieldOther && len(cell) > 0:
			h.unused = append(h.unused, string(cell))
		}
		h.fields = append(h.fields, f)
		if len(cell) > 0 {
			h.width = i + 1
		}
	}
	for f := range fieldDest + 1 {
		if !slices.Contains(h.fields, f) {
			return nil, fmt.Errorf("the header has no column %q; a trace needs cycle, source and dest", fieldNames()[f])
		}
	}
	if slices.Contains(h.fields, fieldAfter) && !slices.Contains(h.fields, fieldID) {
		return nil, errors.New("after names a packet by its id, and the header has no column id; add one")
	}
	return h, nil
}

// sheet reads the rows of a file of packets.
type sheet struct {
	*header
	name    string
	in      *files.Stream
	names   *names
	classes []string
	cycle   int64 // of the row before
	count   int64
	// recent has the place of each id of the last maxBack packets, and ids has those in a ring.
	recent map[string]int64
	ids    []string
}

func newSheet(name string, in *files.Stream, h *header, d *routing.Design) *sheet {
	s := &sheet{header: h, name: name, in: in, names: newNames(d), classes: livelock.ClassNames(d)}
	if slices.Contains(h.fields, fieldAfter) {
		s.recent = map[string]int64{}
	}
	in.Suspect = s.refuseRow
	return s
}

// refuseRow refuses a comment that is a whole row as it stands, such as one whose id is #1.
func (s *sheet) refuseRow(comment []byte) error {
	cells := split(comment[1:], s.in.Separator)
	if len(cells) == 0 {
		return nil
	}
	cells[0] = slices.Concat(comment[:1], cells[0])
	c, misplaced := s.place(cells)
	_, noCycle := whole("cycle", c[fieldCycle], 0, maxCycle)
	_, noFlow := s.names.flow(c[fieldSource], c[fieldDest])
	if isRow := cmp.Or(misplaced, noCycle, noFlow) == nil; !isRow {
		return nil
	}
	return fmt.Errorf("the line starts with %.40q, so it could be a packet or a comment; "+
		"take the # from a packet, or put a space after that of a comment", cells[0])
}

// packets yields the rows, and ends at the first fault.
func (s *sheet) packets(yield func(livelock.Timed, error) bool) {
	for {
		cells, err := s.next()
		if cells == nil && err == nil {
			return
		}
		var p livelock.Timed
		if err == nil {
			p, err = s.packet(cells)
		}
		// Files that were joined repeat their header.
		if err != nil && s.repeatsHeader(cells) {
			continue
		}
		if !yield(p, files.At(s.name, s.in.Line, err)) || err != nil {
			return
		}
	}
}

func (s *sheet) repeatsHeader(cells [][]byte) bool {
	h, err := parseHeader(cells)
	return err == nil && slices.Equal(h.fields, s.fields)
}

// next is nil at the end.
func (s *sheet) next() ([][]byte, error) {
	if s.in.Separator != ' ' {
		if found, err := s.in.Next(); !found {
			return nil, err
		}
		return s.in.Cells, nil
	}
	for {
		line, found, err := s.in.NextLine()
		if !found {
			return nil, err
		}
		switch cells := bytes.Fields(line); {
		case len(cells) == 0 || string(cells[0]) == "#":
		case !files.IsComment(cells[0]):
			return cells, nil
		default:
			if err := s.refuseRow(line); err != nil {
				return nil, err
			}
		}
	}
}

// place sorts the cells of a row by meaning.
func (s *sheet) place(cells [][]byte) (c [fieldOther + 1][]byte, err error) {
	for i, cell := range cells {
		switch {
		case len(cell) == 0:
		case cell[0] == '(' && bytes.IndexByte(cell, ')') < 0 && i < s.width && s.fields[i] != fieldOther:
			return c, fmt.Errorf(`the name that starts %.40q is split; put it in quotes, as in "(1,2)"`, cell)
		case i >= s.width:
			return c, fmt.Errorf("cell %d, %.40q, has no column in the header; "+
				"remove it, or quote a cell that holds the separator", i+1, cell)
		case s.fields[i] != fieldOther:
			c[s.fields[i]], err = cell, cmp.Or(err, files.LostCell(cell))
		}
	}
	for f := range fieldDest + 1 {
		if len(c[f]) == 0 {
			return c, fmt.Errorf("the row has no %s; give it the cells that the header names", fieldNames()[f])
		}
	}
	return c, err
}

func (s *sheet) packet(cells [][]byte) (p livelock.Timed, err error) {
	c, err := s.place(cells)
	if err != nil {
		return p, err
	}
	if p.Cycle, err = whole("cycle", c[fieldCycle], 0, maxCycle); err != nil {
		return p, err
	}
	if p.Cycle < s.cycle {
		return p, fmt.Errorf("cycle %d comes after cycle %d; sort the rows by cycle", p.Cycle, s.cycle)
	}
	if p.Flow, err = s.names.flow(c[fieldSource], c[fieldDest]); err != nil {
		return p, err
	}
	if len(c[fieldSize]) > 0 {
		flits, err := whole("size, in flits,", c[fieldSize], 1, maxFlits)
		if err != nil {
			return p, err
		}
		p.Flits = int(flits)
	}
	if p.Message, p.Class, err = s.class(c[fieldClass]); err != nil {
		return p, err
	}
	s.cycle, p.Line = p.Cycle, s.in.Line
	if s.recent != nil {
		p.After, err = s.link(c[fieldID], c[fieldAfter])
	}
	return p, err
}

// class reads the name of a message class, or else a rank.
func (s *sheet) class(cell []byte) (message string, rank int, err error) {
	if len(cell) == 0 {
		return "", 0, nil
	}
	if i := slices.IndexFunc(s.classes, func(name string) bool { return name == string(cell) }); i >= 0 {
		return s.classes[i], 0, nil
	}
	n, err := whole("class", cell, 0, math.MaxInt16)
	switch {
	case err == nil:
	case s.classes == nil:
		err = fmt.Errorf("%w, since the design has no message classes", err)
	default:
		err = fmt.Errorf("the design has no class %.40q (%s)", cell, text.Hint(string(cell), s.classes))
	}
	return "", int(n), err
}

// link counts back to the nearest packet whose id is after, and then notes the id of this one.
func (s *sheet) link(id, after []byte) (back int, err error) {
	// A data frame writes whole numbers as 1.0 in a column that has gaps.
	plain := func(cell []byte) []byte {
		if digits, cut := bytes.CutSuffix(cell, []byte(".0")); cut && isWhole(digits) {
			return digits
		}
		return cell
	}
	id, after = plain(id), plain(after)
	if len(id) > maxID {
		return 0, fmt.Errorf("the id is longer than the limit of %d bytes", maxID)
	}
	if len(after) > 0 && string(after) != "-" {
		place, found := s.recent[string(after)]
		if !found {
			return 0, fmt.Errorf("after is %.40q, which is the id of none of the %s packets above; "+
				"name one of those, or leave the cell empty", after, text.Number(min(s.count, maxBack)))
		}
		back = int(s.count - place)
	}
	slot := s.count % maxBack
	if s.count < maxBack {
		s.ids = append(s.ids, "")
	} else if old := s.ids[slot]; s.recent[old] == s.count-maxBack {
		delete(s.recent, old)
	}
	s.ids[slot] = string(id)
	s.recent[s.ids[slot]] = s.count
	s.count++
	return back, nil
}
