package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Stream is Records for a file of any length. Rest has the whole lines of the part that is at hand.
type Stream struct {
	Records
	// Suspect, if set, may refuse a comment that Next passes and that could be data.
	Suspect func(comment []byte) error
	name    string
	from    io.Reader
	partial []byte // the start of the line after Rest
	ended   bool
}

const streamPart = 1 << 16

// NewStream reads the unpacked bytes of a file, which errors call name.
func NewStream(name string, r io.Reader) *Stream {
	return &Stream{name: name, from: &textReader{from: Decode(r), name: name}}
}

// Next reads the next record that is neither blank nor a comment. Comments are not kept.
func (s *Stream) Next() (found bool, err error) {
	for {
		rest, passed := s.Rest, s.Passed
		found, err = s.Records.Next()
		if err := s.vetComments(); err != nil {
			return false, err
		}
		switch {
		case s.ended || found || err != nil && !errors.Is(err, errOpenQuote):
			return found, At(s.name, s.Line, err)
		case err != nil && len(rest) > maxLine:
			return false, At(s.name, s.Line, err)
		case err != nil:
			s.Rest, s.Passed = rest, passed
		}
		if err := s.fill(); err != nil {
			return false, err
		}
	}
}

func (s *Stream) vetComments() error {
	passed := s.Comments
	s.Comments = nil
	for i := 0; i < len(passed) && s.Suspect != nil; i++ {
		if err := s.Suspect([]byte(passed[i].text)); err != nil {
			return At(s.name, passed[i].line, err)
		}
	}
	return nil
}

// Unread puts back the line that NextLine has just given.
func (s *Stream) Unread(line []byte) {
	s.Rest, s.Passed = slices.Concat(line, []byte("\n"), s.Rest), s.Line-1
}

// NextLine reads the next line as it stands, and sets Line.
func (s *Stream) NextLine() (line []byte, found bool, err error) {
	for len(s.Rest) == 0 {
		if s.ended {
			return nil, false, nil
		}
		if err := s.fill(); err != nil {
			return nil, false, err
		}
	}
	s.Line = s.Passed + 1
	return s.SkipLine(), true, nil
}

// fill adds to Rest the lines that end in the next part of the file.
func (s *Stream) fill() error {
	if len(s.partial) > maxLine {
		return At(s.name, s.Passed+1, fmt.Errorf("the line is longer than the limit of %d MB", maxLine>>20))
	}
	part := bytes.NewBuffer(slices.Grow(slices.Clip(s.partial), streamPart+bytes.MinRead))
	_, err := io.CopyN(part, s.from, streamPart)
	if s.ended = errors.Is(err, io.EOF); err != nil && !s.ended {
		return Unreadable(s.name, err)
	}
	text, end := part.Bytes(), part.Len()
	if !s.ended {
		// A last "\r" may be half of a line's end.
		end = bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1
	}
	lines := ComposedBytes(text[:end:end])
	if len(s.Rest) > 0 {
		lines = slices.Concat(s.Rest, lines)
	}
	s.Rest, s.partial = lines, text[end:]
	return nil
}
