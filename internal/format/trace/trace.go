// Package trace reads timed traffic for the simulator: packets in CSV, and the traffic tables of Noxim.
//
// A file of packets is read once to check it, and again by each run as time passes. Neither keeps its rows.
package trace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strconv"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

// File is a file that has been checked. It has either Trace or Table.
type File struct {
	Trace *livelock.Trace
	Table *Table
	// Notes are what the reader of a run should know.
	Notes []string
}

// Opener gives the bytes of a file from their start, and the way to let go of them.
type Opener func() (r io.Reader, done func(), err error)

// Load checks the file at path as traffic for d.
func Load(ctx context.Context, path string, d *routing.Design) (*File, error) {
	var disk files.Disk
	info, err := disk.Stat(path)
	if path == "-" || err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice|fs.ModeSocket) != 0 {
		return nil, files.Errorf(path, 0, "a trace is read more than once, so it cannot come through a pipe; "+
			"save it to a file, which may be compressed with gzip")
	}
	return Read(ctx, path, d, func() (io.Reader, func(), error) {
		f, err := disk.Open(path)
		if err != nil {
			return nil, nil, err
		}
		return f, f.Close, nil
	})
}

// Read is Load for any source of bytes, which errors call name.
func Read(ctx context.Context, name string, d *routing.Design, open Opener) (*File, error) {
	r, done, err := open()
	if err != nil {
		return nil, err
	}
	defer done()
	in := files.NewStream(name, r)
	columns, firstRow, err := findStart(name, in)
	switch {
	case err != nil:
		return nil, err
	case columns == nil:
		table, err := readTable(ctx, name, in, firstRow, newNames(d))
		return &File{Table: table}, err
	}
	t := &livelock.Trace{Name: name, Packets: func(uint64) iter.Seq2[livelock.Timed, error] {
		return packets(name, d, open)
	}}
	count := 0
	for p, err := range newSheet(name, in, columns, d).packets {
		if count++; err == nil && count%1024 == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return nil, err
		}
		t.Largest, t.Ranked, t.Span = max(t.Largest, p.Flits), t.Ranked || p.Class != 0, p.Cycle
	}
	if count == 0 {
		return nil, files.Errorf(name, 0, "the trace has no packets; give each a row below the header")
	}
	f := &File{Trace: t}
	if columns.unused != nil {
		f.Notes = []string{fmt.Sprintf("not read from %s: %s; a trace has %s",
			name, text.Join(columns.unused, "and"), text.Join(fieldNames(), "and"))}
	}
	return f, nil
}

// packets reads a file of packets from its start.
func packets(name string, d *routing.Design, open Opener) iter.Seq2[livelock.Timed, error] {
	return func(yield func(livelock.Timed, error) bool) {
		r, done, err := open()
		if err != nil {
			yield(livelock.Timed{}, err)
			return
		}
		defer done()
		in := files.NewStream(name, r)
		columns, _, err := findStart(name, in)
		if err == nil && columns == nil {
			err = files.Errorf(name, 0, "the file changed while it was being read")
		}
		if err != nil {
			yield(livelock.Timed{}, err)
			return
		}
		newSheet(name, in, columns, d).packets(yield)
	}
}

var errNoHeader = errors.New("the trace has no header; start it with a row such as cycle,source,dest,size, " +
	"or give a traffic table of Noxim, whose lines are numbers with spaces between them")

// findStart reads up to the header of a file of packets, or else gives the first row of a table of Noxim.
func findStart(name string, in *files.Stream) (_ *header, firstRow []byte, err error) {
	title := 0         // the first line that is neither
	var comment []byte // the last one, where NumPy writes its header
	for titles := 0; titles <= files.MaxTitleLines; {
		line, found, err := in.NextLine()
		if err != nil {
			return nil, nil, err
		}
		if !found {
			break
		}
		content := bytes.Trim(line, " \t,;\"")
		if files.IsComment(content) {
			comment = bytes.TrimLeft(content, "# ")
		}
		if len(content) == 0 || content[0] == '%' || files.IsComment(content) {
			continue
		}
		for _, in.Separator = range []byte(",;\t ") {
			if cells := split(line, in.Separator); isHeader(cells, in.Separator) {
				h, err := parseHeader(cells)
				return h, nil, files.At(name, in.Line, err)
			}
		}
		if h := commentedHeader(in, comment, line); h != nil {
			in.Unread(line)
			return h, nil, nil
		}
		words := bytes.Fields(line)
		if len(words) >= 2 && isWhole(words[0]) && isWhole(words[1]) {
			return nil, line, nil
		}
		if first := bytes.FieldsFunc(content, isSeparator); len(first) >= 3 && isWhole(first[0]) {
			return nil, nil, files.At(name, in.Line, errNoHeader)
		}
		if titles++; title == 0 {
			title = in.Line
		}
	}
	return nil, nil, files.At(name, title, errNoHeader)
}

// commentedHeader is the header in a comment that has a title for each cell of the row below, or nil.
func commentedHeader(in *files.Stream, comment, row []byte) *header {
	for _, in.Separator = range []byte(",;\t ") {
		titles := split(comment, in.Separator)
		if h, err := parseHeader(titles); err == nil && len(titles) == len(split(row, in.Separator)) {
			return h
		}
	}
	return nil
}

func isSeparator(c rune) bool { return c == ',' || c == ';' || c == '\t' || c == '"' }

func split(line []byte, separator byte) [][]byte {
	if separator == ' ' {
		return bytes.Fields(line)
	}
	return files.SplitLine(line, separator)
}

func isWhole(word []byte) bool {
	_, err := strconv.ParseUint(string(word), 10, 63)
	return err == nil
}

// whole reads a number, which a data frame may have written as 1.0.
func whole(what string, cell []byte, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(string(bytes.TrimSuffix(cell, []byte(".0"))), 10, 64)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%s is %.40q; it must be a whole number from %d to %d, in plain digits",
			what, cell, least, most)
	}
	return n, nil
}
