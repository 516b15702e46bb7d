// Package files reads and writes users' files. An input is unpacked, decoded and bounded, and its
// errors have a place. An output is planned before the work starts, and replaces no input.
package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a fault at a place in a user's file.
type Error struct {
	File string
	Line int // from 1; 0 for the file as a whole
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// At places err in a file, unless it has a place already. It keeps nil.
func At(file string, line int, err error) error {
	if err == nil || errors.As(err, new(*Error)) {
		return err
	}
	return &Error{file, line, err}
}

// Errorf words a fault at a place in a file.
func Errorf(file string, line int, format string, args ...any) error {
	return At(file, line, fmt.Errorf(format, args...))
}

// Faults keeps the first fault in a file, so that the parts of its reader can return plain values.
// What they read after a fault is thrown away, and their long loops end at it.
type Faults struct {
	File string
	// Stopped, if it is set, gives the end of a context, which counts as a fault.
	Stopped func() error
	first   error
}

// Fail notes a fault on a line, or with 0 in the file as a whole.
func (f *Faults) Fail(line int, format string, args ...any) {
	f.Check(line, fmt.Errorf(format, args...))
}

// Check is Fail for an error, which may be nil.
func (f *Faults) Check(line int, err error) { f.first = cmp.Or(f.first, At(f.File, line, err)) }

// Err is the first fault, or nil.
func (f *Faults) Err() error {
	if f.first == nil && f.Stopped != nil {
		f.first = f.Stopped()
	}
	return f.first
}

// Failed reports whether there is a fault.
func (f *Faults) Failed() bool { return f.Err() != nil }

// Unreadable places an error of the system in a file, without its own mention of the path. It keeps nil.
func Unreadable(path string, err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	return At(path, 0, err)
}

// Decode gives r as UTF-8 with no byte-order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadFile returns the decoded text of a file that has at most limit bytes once it is unpacked.
func (d *Disk) ReadFile(path string, limit int64) ([]byte, error) {
	f, err := d.openRaw(path)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	defer func() { _ = f.Close() }()
	return ReadAll(path, f, limit)
}

// ReadFile is [Disk.ReadFile] for a file that is read on its own.
func ReadFile(path string, limit int64) ([]byte, error) { return new(Disk).ReadFile(path, limit) }

// ReadAll is ReadFile for an open stream, which errors call name.
func ReadAll(name string, r io.Reader, limit int64) ([]byte, error) {
	unpacked, packed, err := unpack(r)
	if err != nil {
		return nil, Unreadable(name, err)
	}
	// Growing one block would take twice the memory, so a file gets its room at once, and a stream gets it in parts.
	room := int64(64 << 10)
	if f, ok := r.(*os.File); ok && !packed {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			room = info.Size() + bytes.MinRead
			if info.Size() > limit {
				return nil, tooLarge(name, limit)
			}
		}
	}
	limited := &io.LimitedReader{R: unpacked, N: limit + 1}
	text := &textReader{from: Decode(limited), name: name}
	for parts := [][]byte(nil); ; room = min(2*room, 16<<20) {
		part := bytes.NewBuffer(make([]byte, 0, room+bytes.MinRead))
		_, err := io.CopyN(part, text, room)
		parts = append(parts, part.Bytes())
		switch {
		case limited.N == 0:
			return nil, tooLarge(name, limit)
		case err == nil:
		case !errors.Is(err, io.EOF):
			return nil, Unreadable(name, err)
		case len(parts) == 1:
			return parts[0], nil
		default:
			return bytes.Join(parts, nil), nil
		}
	}
}

// Unix gives text with every line ended by "\n" alone.
func Unix(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// textReader fails at a NUL byte. No text has one, and some parsers would take it for the end of the file.
type textReader struct {
	from  io.Reader
	name  string
	lines int
}

func (t *textReader) Read(p []byte) (int, error) {
	n, err := t.from.Read(p)
	before, _, found := bytes.Cut(p[:n], []byte{0})
	t.lines += bytes.Count(before, []byte{'\n'})
	if found {
		return 0, Errorf(t.name, t.lines+1,
			"this line has a NUL byte, so the file is damaged or is not text; save it as UTF-8")
	}
	return n, err
}

func tooLarge(name string, limit int64) error {
	return Errorf(name, 0, "the file is larger than the limit of %d MB for its kind", limit>>20)
}
