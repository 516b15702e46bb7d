package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
)

// cellReader reads the records of a table.
type cellReader struct {
	files.Records
	// router is the one that the whole file is for, or empty. The lines of such a file count on from before.
	router string
	before int
}

// field is the meaning of a column.
type field int

const (
	fieldAt field = iota
	fieldDest
	fieldNext
	fieldFrom
	fieldInPort
	fieldInVC
	fieldSrc
	fieldState
	fieldPort
	fieldVC
	fieldNextState
	fieldRemark
	fieldUnnamed
)

func fieldNames() []string {
	return []string{"at", "dest", "next", "from", "in_port", "in_vc", "src", "state", "port", "vc", "next_state"}
}

func fieldOf(title []byte) (f field, known bool) {
	word := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(string(title)))
	switch word {
	case "":
		return fieldUnnamed, true
	case "comment", "comments", "note", "notes", "remark", "remarks", "description":
		return fieldRemark, true
	}
	i := slices.Index(fieldNames(), word)
	return field(i), i >= 0
}

// header reads up to and including the header row, which settles the separator.
func (r *cellReader) header(faults *files.Faults) []field {
	var titles []files.Records
	for len(r.Rest) > 0 && len(titles) < files.MaxTitleLines {
		line := r.SkipLine()
		if content := bytes.Trim(line, " \t,;\""); len(content) == 0 || files.IsComment(content) {
			continue
		}
		for _, r.Separator = range []byte(",;\t") {
			cells := files.SplitLine(line, r.Separator)
			if !isHeader(cells) {
				continue
			}
			for _, title := range titles {
				width := files.Filled(cells)
				if width > 2 && files.Filled(files.SplitLine(title.Rest, r.Separator)) == width {
					faults.Fail(title.Line, "this looks like a row, "+
						"but the header is on line %d; move it below, or start it with # if it is a title",
						r.Passed-r.before)
				}
			}
			fields, err := parseHeader(cells, r.router != "")
			faults.Check(r.Passed, err)
			return fields
		}
		titles = append(titles, files.Records{Rest: line, Line: r.Passed})
	}
	if len(titles) == 0 {
		faults.Fail(0, "the table is empty; it needs a header such as at,dest,next and a row for each route")
		return nil
	}
	faults.Fail(titles[0].Line, "the table has no header; "+
		"start it with a row that names the columns at, dest and next, separated by commas, semicolons or tabs")
	return nil
}

// headerOf gives the cells of a table's header, right or wrong, in the start of a file. It is nil for other CSV.
func headerOf(start []byte) [][]byte {
	r := files.Records{Rest: start}
	for count := 0; len(r.Rest) > 0 && count < 10*files.MaxTitleLines; count++ {
		line := r.SkipLine()
		for _, separator := range []byte(",;\t") {
			// A file of flows may have src and dest too.
			if cells := files.SplitLine(line, separator); isHeader(cells) && hasColumn(cells, "next") {
				return cells
			}
		}
	}
	return nil
}

func hasColumn(header [][]byte, name string) bool {
	return slices.ContainsFunc(header, func(cell []byte) bool { return spells(cell, name) })
}

// isHeader reports whether two cells are the names of columns.
func isHeader(cells [][]byte) bool {
	named := 0
	for _, c := range cells[:min(len(cells), 64)] {
		if f, known := fieldOf(c); known && f < fieldRemark {
			named++
		}
	}
	return named >= 2
}

func parseHeader(cells [][]byte, ofOneRouter bool) ([]field, error) {
	var fields []field
	for _, c := range cells {
		f, known := fieldOf(c)
		switch {
		case !known:
			return nil, fmt.Errorf("unknown column %q (%s)", c, text.Hint(string(c), append(fieldNames(), "comment")))
		case f < fieldRemark && slices.Contains(fields, f):
			return nil, fmt.Errorf("column %q appears twice; remove one", c)
		}
		fields = append(fields, f)
	}
	for f := range fieldNext + 1 {
		switch {
		case slices.Contains(fields, f), f == fieldAt && ofOneRouter:
		case f == fieldAt:
			return nil, errors.New(`the header has no column "at"; a table needs at, dest and next, ` +
				"unless it is one router's and you name the folder of all")
		default:
			return nil, fmt.Errorf("the header has no column %q; a table needs at, dest and next", fieldNames()[f])
		}
	}
	return fields, nil
}
