// Package table reads and writes routing tables as CSV.
//
// Reading has three steps: the text becomes rows of numbered names; the names
// are bound to a network, given or implied; and each router's destinations are
// put in classes with equal rules, so that the analysis treats a class at once.
package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// MaxBytes is the size of the largest table.
const MaxBytes = 1 << 30

// Format is the format of tables.
func Format() format.Format {
	return format.Format{
		Name: "table", Doc: "The next hops of each router, by destination.",
		Roles: format.Routing | format.Design, Exts: []string{".csv", ".tsv"}, Keys: []string{"match"},
		Alone: func(_ string, head []byte) bool { return len(head) == 0 || hasColumn(headerOf(head), "at") },
		Read:  read,
	}
}

// matching settles rows with different conditions that match one packet: it refuses the table,
// takes the earliest, or offers them all.
type matching int

const (
	matchOne matching = iota
	matchFirst
	matchAll
)

func parseMatch(word string) (matching, error) {
	words := []string{matchOne: "", matchFirst: "first", matchAll: "all"}
	if i := slices.Index(words, strings.ToLower(strings.TrimSpace(word))); i >= 0 {
		return matching(i), nil
	}
	return 0, fmt.Errorf("unknown match %q (%s)", word, text.Hint(word, words[1:]))
}

func read(ctx context.Context, in *format.Input) (*format.Parts, error) {
	content, err := in.Text(MaxBytes)
	if err != nil {
		return nil, err
	}
	s := newSheet(ctx, in.Name())
	s.parse(&cellReader{Records: files.Records{Rest: files.ComposedBytes(content)}})
	return s.parts(in)
}

// parts gives a network that differs from the input's if the table needs other VCs.
func (s *sheet) parts(in *format.Input) (*format.Parts, error) {
	match, err := parseMatch(in.Keys.Match.Value)
	if err := cmp.Or(err, format.CheckVCs(in.VCs)); err != nil {
		return nil, err
	}
	if len(s.rows) == 0 {
		s.Fail(0, "the table is empty below its header; add a row for each route")
	}
	p := new(format.Parts)
	s.refuseComments(in.Network)
	s.markRows(in.Network, match)
	switch {
	case s.Failed():
	case in.Network == nil:
		s.refusePatterns()
		s.imply(p, in)
	default:
		p.Network, err = format.WithVCs(in.Network, in.VCs, s.highestVC+1)
		s.Check(0, err)
	}
	if s.Failed() {
		return nil, s.Err()
	}
	t := compileSheet(s, p.Network, match)
	if s.Failed() {
		return nil, s.Err()
	}
	p.Name, p.Routing = in.Name(), routing.Routing{Name: "table", Route: t.route, Origin: t.origin}
	if t.starts != nil {
		p.Routing.Start = t.start
	}
	return p, nil
}
