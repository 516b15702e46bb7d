package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/text"
)

// Document is a report in words, with no layout. Every output but JSON is written from one.
type Document struct {
	command, headline string
	// properties are the columns of a table with a row for each section. Without any there is no such table.
	properties []analyze.Property
	sections   []*section
	screen     *screen
}

// section is what a command has to say of one design, or of one family of them.
type section struct {
	name     string
	status   status
	findings []analyze.PropertyFinding
	tests    []Test
	// whole, if the tests are only the cases that fail, stands for all cases.
	whole *Test
	// warnings are what a pass might be taken to vouch for, and does not.
	warnings []warning
	// These are read in order. The HTML page has its own form of the example.
	news, head, example, body, changes blocks
	assumes, notChecked                []string
	otherCaveats, closing              blocks
	illustration                       *illustration
	screen                             *screen
}

// status is how a section bears on the exit code. The worst comes first.
type status int

const (
	unchecked status = iota
	failed
	partial
	passed
)

func statusOf(pass bool) status {
	if pass {
		return passed
	}
	return failed
}

func (s status) String() string {
	return [...]string{"could not be checked", "failed", "in part", "passed"}[s]
}

func (s status) cell() cell {
	return [...]cell{{"ERROR", bad}, {"FAILED", bad}, {"in part", doubt}, {"passed", good}}[s]
}

type warning struct{ about, text string }

func (w warning) String() string { return text.Sentence(w.text) }

func single(s *section) *Document { return &Document{sections: []*section{s}} }

func (d *Document) worstFirst() []*section {
	byStatus := func(a, b *section) int { return int(a.status - b.status) }
	return slices.SortedStableFunc(slices.Values(d.sections), byStatus)
}

// verdicts has a cell for each of the properties.
func (s *section) verdicts(properties []analyze.Property) []cell {
	cells := slices.Repeat([]cell{{Text: "-"}}, len(properties))
	for _, f := range s.findings {
		cells[slices.Index(properties, f.Property)] = verdictCell(f.Verdict)
	}
	return cells
}

func (s *section) failures() []Test {
	return slices.DeleteFunc(slices.Clone(s.tests), func(t Test) bool { return t.Passed })
}

// caveats says what the verdicts rest on, and what they leave out.
func (s *section) caveats() (b blocks) {
	if len(s.assumes) > 0 {
		b.line("Assumes %s.", strings.Join(s.assumes, ", "))
	}
	if len(s.notChecked) > 0 {
		b.line("Not checked: %s.", strings.Join(s.notChecked, "; "))
	}
	return append(b, s.otherCaveats...)
}

// style is what a piece of text means, which each writer shows in its own way.
type style string

const (
	plain style = ""
	good  style = "safe"
	bad   style = "unsafe"
	doubt style = "undecided"
	faint style = "faint"
	bold  style = "bold"
)

// cell is a piece of text in one style.
type cell struct {
	Text  string
	Style style
}

func verdictCell(v analyze.Verdict) cell {
	switch v {
	case analyze.Safe:
		return cell{"safe", good}
	case analyze.Unsafe:
		return cell{"UNSAFE", bad}
	default:
		return cell{"UNDECIDED", doubt}
	}
}

// block is a paragraph or a table. With neither it is a gap between groups of those.
type block struct {
	cell
	Table *table
	// isCommand says that the text is for a shell, all of it.
	isCommand bool
}

type blocks []block

func (b *blocks) gap() { *b = append(*b, block{}) }

func (b *blocks) line(format string, args ...any) { b.styled(plain, format, args...) }

func (b *blocks) styled(s style, format string, args ...any) {
	*b = append(*b, block{cell: cell{fmt.Sprintf(format, args...), s}})
}

// command adds a line to copy into a shell.
func (b *blocks) command(line string) {
	*b = append(*b, block{cell: cell{Text: line}, isCommand: true})
}

// heading starts a group with a title, and the notes on it.
func (b *blocks) heading(title string, notes ...string) {
	b.gap()
	b.styled(bold, "%s", title)
	b.sentences(notes...)
}

// sentences has a paragraph for each that is not empty.
func (b *blocks) sentences(each ...string) {
	for _, s := range each {
		if s != "" {
			b.line("%s", text.Sentence(s))
		}
	}
}

func (b *blocks) findings(all []analyze.PropertyFinding) {
	t := b.table(2)
	for i, f := range all {
		if i > 0 && f.Finding == all[i-1].Finding {
			f.Reason = "for the same reason"
		}
		t.row(string(f.Property)).mark(verdictCell(f.Verdict)).rest(f.Reason)
	}
}

// more counts the rows that were left out, if any were.
func (b *blocks) more(count int) {
	if count > 0 {
		b.line("  and %s more; --format json lists them all", text.Number(count))
	}
}

// table adds one with no rows yet, whose columns are gap spaces apart in text.
func (b *blocks) table(gap int, titles ...string) *table {
	t := &table{gap: gap, titles: titles}
	*b = append(*b, block{Table: t})
	return t
}

type table struct {
	gap    int
	titles []string
	rows   [][]cell
}

// row starts a row, which mark and rest continue.
func (t *table) row(texts ...string) *table {
	t.rows = append(t.rows, nil)
	return t.rest(texts...)
}

func (t *table) mark(cells ...cell) *table {
	last := len(t.rows) - 1
	t.rows[last] = append(t.rows[last], cells...)
	return t
}

func (t *table) rest(texts ...string) *table {
	for _, s := range texts {
		t.mark(cell{Text: s})
	}
	return t
}

// Rows gives the titles and then the rows, without the columns that have only a title.
func (t *table) Rows() [][]cell {
	if t.titles == nil || t.rows == nil {
		return t.rows
	}
	rows := make([][]cell, 1+len(t.rows))
	for k, title := range t.titles {
		if !slices.ContainsFunc(t.rows, func(row []cell) bool { return k < len(row) && row[k].Text != "" }) {
			continue
		}
		rows[0] = append(rows[0], cell{title, faint})
		for i, row := range t.rows {
			if k < len(row) {
				rows[i+1] = append(rows[i+1], row[k])
			}
		}
	}
	return rows
}

// orDash fills a cell that has nothing to say.
func orDash(s string) string { return cmp.Or(s, "-") }
