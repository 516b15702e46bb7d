package files

import (
	"bytes"
	"errors"
	"fmt"
)

// Records splits CSV text into records without copying it. Unlike
// encoding/csv, it allows spaces round a quoted cell and before a comment.
type Records struct {
	Rest      []byte
	Separator byte
	Line      int // where the record starts
	Passed    int // line ends read
	Cells     [][]byte
	Comments  Comments
}

var errOpenQuote = errors.New("a quote is opened and never closed")

// maxCells is the width of a spreadsheet.
const maxCells = 1 << 14

// Next reads the next record that is neither blank nor a comment.
func (r *Records) Next() (found bool, err error) {
	for len(r.Rest) > 0 {
		r.Line, r.Cells = r.Passed+1, r.Cells[:0]
		r.skipSpaces()
		if IsComment(r.Rest) {
			r.Comments.Add(r.Line, string(r.SkipLine()))
			continue
		}
		for more := true; more; {
			if more, err = r.cell(); err != nil {
				return false, err
			}
			if len(r.Cells) > maxCells {
				return false, fmt.Errorf("the row has more than the limit of %d cells; "+
					"put each entry on a line of its own", maxCells)
			}
		}
		// A spreadsheet quotes a comment that holds a separator, and pads it with empty cells.
		if Filled(r.Cells[1:]) > 0 || len(r.Cells[0]) > 0 && !IsComment(r.Cells[0]) {
			return true, nil
		}
	}
	return false, nil
}

// Filled counts the cells that are not empty.
func Filled(cells [][]byte) (count int) {
	for _, c := range cells {
		count += min(len(c), 1)
	}
	return count
}

func (r *Records) skipSpaces() {
	for len(r.Rest) > 0 && (r.Rest[0] == ' ' || r.Rest[0] == '\t' && r.Separator != '\t') {
		r.Rest = r.Rest[1:]
	}
}

// SkipLine passes the rest of the line, which it returns, and its end.
func (r *Records) SkipLine() []byte {
	end := bytes.IndexAny(r.Rest, "\r\n")
	if end < 0 {
		end = len(r.Rest)
	}
	line := r.Rest[:end]
	r.Rest = bytes.TrimPrefix(bytes.TrimPrefix(r.Rest[end:], []byte("\r")), []byte("\n"))
	r.Passed++
	return line
}

// cell reads one cell, and reports whether the record has more.
func (r *Records) cell() (more bool, err error) {
	r.skipSpaces()
	var text []byte
	quoted := len(r.Rest) > 0 && r.Rest[0] == '"'
	if quoted {
		if text, err = r.quoted(); err != nil {
			return false, err
		}
	}
	end := 0
	for end < len(r.Rest) && r.Rest[end] != r.Separator && r.Rest[end] != '\n' && r.Rest[end] != '\r' {
		end++
	}
	switch plain := bytes.TrimSpace(r.Rest[:end]); {
	case !quoted:
		text = plain
	case len(plain) > 0:
		return false, errors.New(`text follows a closing quote; ` +
			`quote the whole cell, and write a quote inside it as ""`)
	}
	if len(text) > 0 && text[0] == '\'' && IsFormula(string(text)) {
		text = text[1:]
	}
	r.Cells, r.Rest = append(r.Cells, text), r.Rest[end:]
	if len(r.Rest) > 0 && r.Rest[0] == r.Separator {
		r.Rest = r.Rest[1:]
		return true, nil
	}
	r.SkipLine()
	return false, nil
}

func (r *Records) quoted() ([]byte, error) {
	for end, doubled := 1, false; ; end, doubled = end+2, true {
		i := bytes.IndexByte(r.Rest[end:], '"')
		if i < 0 {
			return nil, errOpenQuote
		}
		end += i
		if end+1 < len(r.Rest) && r.Rest[end+1] == '"' {
			continue
		}
		text := r.Rest[1:end]
		r.Rest, r.Passed = r.Rest[end+1:], r.Passed+bytes.Count(text, []byte("\n"))
		if doubled {
			text = bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
		}
		return bytes.TrimSpace(text), nil
	}
}

// SplitLine gives the cells of one line, or nil if it is no record.
func SplitLine(line []byte, separator byte) [][]byte {
	r := Records{Rest: line, Separator: separator}
	if found, _ := r.Next(); !found {
		return nil
	}
	return r.Cells
}
