package infiniband

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/work"
)

const (
	maxLineBytes = 1 << 20
	bufferBytes  = 1 << 16
	pieceBytes   = 1 << 22
	noBreakSpace = "\u00a0"
)

// pattern compiles expr when it is first needed. Case does not matter, and ~
// stands for whatever separates fields.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?i)" + strings.ReplaceAll(expr, "~", `[\s;,]`))
	})
}

// lines yields the lines of a text that are not blank, comments or chatter, without their indent.
type lines struct {
	ctx    context.Context //nolint:containedctx // it lives for one read
	r      io.Reader
	buffer []byte
	rest   []byte
	err    error // io.EOF once the buffer holds the end
	fault  error // the first that the parser found, after which there are no more lines

	text    []byte // lasts until the next line is asked for
	number  int
	opens   bool // the text starts its file, so a title may come first
	unended bool // the line is the last, and has no line end
}

func newLines(ctx context.Context, r io.Reader) *lines {
	return &lines{ctx: ctx, r: r, buffer: make([]byte, bufferBytes), opens: true}
}

func (l *lines) next() bool {
	for l.fault == nil {
		end := bytes.IndexByte(l.rest, '\n')
		switch {
		case end >= 0:
			l.text, l.rest = l.rest[:end], l.rest[end+1:]
		case l.err == nil:
			l.fill()
			continue
		case len(l.rest) > 0 && errors.Is(l.err, io.EOF):
			l.text, l.rest, l.unended = l.rest, nil, l.rest[len(l.rest)-1] != '\r'
		default:
			return false
		}
		l.number++
		if l.text = tidy(skipGap(l.text)); len(l.text) > 0 && l.text[0] != '#' {
			return true
		}
	}
	return false
}

//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	// chatter is a shell's prompt, or the advice of an outdated script.
	chatter = pattern(`^(\(\S+\) )?(\[[\w.-]+@[^\]]*\] ?|[\w.-]+@[\w.-]+([: ]\S+)? ?|` +
		`[\w.-]+:[\x7e/]\S* ?|-?\w*sh-[\d.]+)?[#$%>](\s|$)|` +
		`^\*\*\* WARNING \*\*\*: this command has been replaced`)
	// escapeCode sets a terminal's colour, mode or title.
	escapeCode = pattern(`\x1b(\[[\d;?]*[a-z]|\][^\a]*\a)`)
)

// tidy removes from a line what a terminal adds to a dump.
func tidy(line []byte) []byte {
	// The bulk of any dump is let through without the patterns.
	if len(line) == 0 || line[0]-'0' < 10 || line[0] == '{' || line[0] == '[' && len(line) > 1 && line[1]-'0' < 10 {
		return line
	}
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = skipGap(escapeCode().ReplaceAll(line, nil))
	}
	if bytes.ContainsAny(line, "#$%>*") && chatter().Match(line) {
		return nil
	}
	return line
}

func (l *lines) fill() {
	if len(l.rest) >= maxLineBytes {
		l.number, l.err = l.number+1, errors.New("the line is longer than 1 MB; this is not a text dump")
		return
	}
	if len(l.rest) == len(l.buffer) {
		l.buffer = make([]byte, 2*len(l.buffer))
	}
	if l.err = l.ctx.Err(); l.err == nil {
		var read int
		kept := copy(l.buffer, l.rest)
		read, l.err = l.r.Read(l.buffer[kept:])
		l.rest = l.buffer[:kept+read]
	}
	// Mail and web pages turn spaces into non-breaking ones.
	if bytes.IndexByte(l.rest, noBreakSpace[0]) >= 0 {
		l.rest = l.rest[:copy(l.rest, bytes.ReplaceAll(l.rest, []byte(noBreakSpace), []byte(" ")))]
	}
	// Text with no line feed may end its lines with carriage returns alone.
	if bytes.IndexByte(l.rest, '\n') < 0 {
		for i := range len(l.rest) - 1 {
			if l.rest[i] == '\r' {
				l.rest[i] = '\n'
			}
		}
	}
}

// fail notes a fault, which may be nil, on the present line.
func (l *lines) fail(err error) { l.fault = cmp.Or(l.fault, err) }

func (l *lines) failf(format string, args ...any) { l.fail(fmt.Errorf(format, args...)) }

// outcome is the fault of a parser that has stopped, or else that of the reading.
func (l *lines) outcome() error {
	if errors.Is(l.err, io.EOF) {
		return l.fault
	}
	return cmp.Or(l.fault, l.err)
}

// readLines runs parse over a file, and places its error at the line that it stopped on.
func readLines(ctx context.Context, disk *files.Disk, path string, parse func(*lines)) error {
	f, err := disk.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	l := newLines(ctx, files.Decode(f))
	parse(l)
	return files.At(path, l.number, l.outcome())
}

// piece is what a parser made of a stretch of a file, whose lines it numbered from 1.
type piece[T any] struct {
	value  T
	before int // lines
}

// readPieces is readLines for a large file: it cuts it before lines that pass
// starts, and parses the pieces on all cores without ever holding their text.
func readPieces[T any](
	ctx context.Context, disk *files.Disk, path string, starts func([]byte) bool, parse func(*lines) T,
) ([]piece[T], error) {
	f, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.Packed {
		l := newLines(ctx, files.Decode(f))
		whole := parse(l)
		return []piece[T]{{value: whole}}, files.At(path, l.number, l.outcome())
	}
	cuts, err := findCuts(ctx, f.Disk, starts)
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	count, size := len(cuts)-1, cuts[len(cuts)-1]
	pieces, lengths, errs := make([]piece[T], count), make([]int, count), make([]error, count)
	buffers := make([][]byte, work.Workers())
	var done atomic.Int64
	_ = work.For(ctx, count, func(worker, i int) error { // errs has every failure, with its piece
		if buffers[worker] == nil {
			buffers[worker] = make([]byte, bufferBytes)
		}
		stretch := io.NewSectionReader(f.Disk, cuts[i], cuts[i+1]-cuts[i])
		l := &lines{ctx: ctx, r: stretch, buffer: buffers[worker], opens: i == 0}
		if l.opens {
			l.r = files.Decode(l.r)
		}
		pieces[i].value = parse(l)
		lengths[i], errs[i] = l.number, l.outcome()
		work.Report(ctx, "reading "+filepath.Base(path), done.Add(stretch.Size()), size)
		return errs[i]
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	before := 0
	for i := range pieces {
		pieces[i].before, before = before, before+lengths[i]
		if errs[i] != nil {
			return nil, files.At(path, before, errs[i])
		}
	}
	return pieces, nil
}

// findCuts gives the offsets at which pieces start, and the file's size. No line
// of a UTF-16 file passes starts, so such a file stays whole for its decoder.
func findCuts(ctx context.Context, f *os.File, starts func([]byte) bool) ([]int64, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	cuts, buffer := []int64{0}, make([]byte, bufferBytes)
	for at := int64(pieceBytes); at < info.Size() && ctx.Err() == nil; {
		read, err := f.ReadAt(buffer, at)
		if read == 0 {
			return nil, err
		}
		// The first and the last line in the buffer may be partial.
		offset, step := bytes.IndexByte(buffer[:read], '\n')+1, int64(read)
		for line := range bytes.Lines(buffer[offset:read]) {
			if line[len(line)-1] == '\n' && starts(skipGap(line)) {
				cuts, step = append(cuts, at+int64(offset)), int64(offset)+pieceBytes
				break
			}
			offset += len(line)
		}
		at += step
	}
	return append(cuts, info.Size()), nil
}

func isGap(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == ';' || c == ',' }

func skipGap(text []byte) []byte {
	for len(text) > 0 && isGap(text[0]) {
		text = text[1:]
	}
	return text
}

// skipColon passes the gap between two fields, which may have a colon in it.
func skipColon(text []byte) []byte {
	for len(text) > 0 && (isGap(text[0]) || text[0] == ':') {
		text = text[1:]
	}
	return text
}

func startsHex(text []byte) bool { return len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'x' }

// hexDigit is above 15 for a byte that is no digit.
func hexDigit(c byte) byte {
	if c-'0' < 10 {
		return c - '0'
	}
	if letter := c | 0x20 - 'a'; letter < 6 {
		return letter + 10
	}
	return 0xFF
}

// hexField reads a field of hexadecimal digits. It fails on one that is empty, too long or runs into other text.
func hexField(text []byte) (v uint64, rest []byte, ok bool) {
	i := 0
	for ; i < len(text); i++ {
		digit := hexDigit(text[i])
		if digit > 15 {
			break
		}
		v = v<<4 | uint64(digit)
	}
	return v, text[i:], i > 0 && i <= 16 && endsField(text[i:])
}

// prefixedHex is hexField for a field that starts with 0x.
func prefixedHex(text []byte) (v uint64, rest []byte, ok bool) {
	if !startsHex(text) {
		return 0, text, false
	}
	return hexField(text[2:])
}

// decimalField is hexField for decimal digits.
func decimalField(text []byte) (v int, rest []byte, ok bool) {
	i := 0
	for ; i < len(text) && text[i]-'0' < 10; i++ {
		v = v*10 + int(text[i]-'0')
	}
	return v, text[i:], i > 0 && i <= 9 && endsField(text[i:])
}

func endsField(rest []byte) bool {
	return len(rest) == 0 || isGap(rest[0]) || rest[0] == ':' || rest[0] == '#' || rest[0] == '}'
}

// cutWord is bytes.CutPrefix in any case.
func cutWord(text []byte, word string) (rest []byte, found bool) {
	if len(text) >= len(word) && (string(text[:len(word)]) == word || bytes.EqualFold(text[:len(word)], []byte(word))) {
		return text[len(word):], true
	}
	return text, false
}

// hexOf and decimalOf read digits that a pattern has vouched for.
func hexOf(digits []byte) guid {
	v, _, _ := hexField(digits)
	return guid(v)
}

func decimalOf(digits []byte) int {
	v, _, _ := decimalField(digits)
	return v
}
