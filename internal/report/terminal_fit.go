package report

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

const (
	screenWidth = 100
	// longName is the length past which a name crowds the lines that it is in.
	longName = 16
)

// screen folds text to its width, and never within a name. A nil screen folds nothing, so in a pipe
// each sentence and each row is one line, for a script to search.
type screen struct {
	spaced  map[string]bool // the names that hold spaces
	spaces  map[around]bool
	columns int // of the terminal, or 0
}

// around places a name about one of its spaces, by the bytes before that and the bytes from there on.
type around struct{ before, after int }

// Fit keeps the text of the document within 100 columns, if it is for a terminal or one of the networks that it
// is about has long names. A table may use all the columns of the terminal, which are 0 if there is none.
func (d *Document) Fit(columns int, networks ...*routing.Network) *Document {
	s, long := &screen{spaced: map[string]bool{}, spaces: map[around]bool{}, columns: columns}, false
	for _, n := range networks {
		for v := range routing.Node(n.Nodes()) {
			long = s.add(n.NodeName(v)) > longName || long
		}
		for e := range routing.Endpoint(n.Endpoints()) {
			long = s.add(n.EndpointName(e)) > longName || long
		}
	}
	if !long && columns == 0 {
		return d
	}
	for _, n := range networks {
		for a := range routing.Address(n.Addresses()) {
			s.add(n.AddressName(a))
		}
		for l := range routing.Link(n.Links()) {
			s.add(n.Wire(l).Name)
		}
	}
	d.screen = s
	for _, section := range d.sections {
		s.add(section.name)
		section.screen = s
	}
	return d
}

// add learns a name, and gives its width.
func (s *screen) add(name string) int {
	if strings.Contains(name, " ") {
		name = text.Printable(name)
		s.spaced[name] = true
		for i, c := range name {
			if c == ' ' {
				s.spaces[around{i, len(name) - i}] = true
			}
		}
	}
	return utf8.RuneCountInString(name)
}

// inName reports whether the space at i is a part of a name.
func (s *screen) inName(line string, i int) bool {
	for at := range s.spaces {
		if at.before <= i && i+at.after <= len(line) && s.spaced[line[i-at.before:i+at.after]] {
			return true
		}
	}
	return false
}

// endsInNumber finds a count, which stays with its noun.
var endsInNumber = regexp.MustCompile(`(^| )[0-9,]*[0-9]$`)

// words cuts prose at each space that is in no name and follows no count.
func (s *screen) words(line string) (words []string) {
	start := 0
	for i, c := range line {
		if c == ' ' && !s.inName(line, i) && !endsInNumber.MatchString(line[start:i]) {
			words, start = append(words, line[start:i]), i+1
		}
	}
	return append(words, line[start:])
}

// shellWords cuts a command at each space outside quotes.
func shellWords(command string) (words []string) {
	start, quoted := 0, false
	for i, c := range command {
		if c == '\'' && (quoted || i == 0 || command[i-1] != '\\') {
			quoted = !quoted
		}
		if c == ' ' && !quoted {
			words, start = append(words, command[start:i]), i+1
		}
	}
	return append(words, command[start:])
}

// fill puts as many words on each line as fit in width. Later lines start with indent.
func fill(words []string, width int, indent string) []string {
	lines := []string{words[0]}
	for _, word := range words[1:] {
		last := &lines[len(lines)-1]
		switch fits := utf8.RuneCountInString(*last+word) < width; {
		case fits || strings.TrimSpace(*last) == "":
			*last += " " + word
		case word != "":
			*last = strings.TrimRight(*last, " ")
			lines = append(lines, indent+word)
		}
	}
	return lines
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " "))] }

// foldProse breaks a line between words. A channel that is too long for any line breaks after its arrow.
func (s *screen) foldProse(line string, width int, indent string) (lines []string) {
	for _, one := range fill(s.words(line), width, indent) {
		if from, to, isChannel := strings.Cut(one, "->"); isChannel && utf8.RuneCountInString(one) > width {
			lines, one = append(lines, from+"->"), indent+to
		}
		lines = append(lines, one)
	}
	return lines
}

// foldCommand continues a command as a shell would have it.
func foldCommand(command string, width int) []string {
	const continued = ` \`
	lines := fill(shellWords(command), width-len(continued), indentOf(command)+"  ")
	for i := range len(lines) - 1 {
		lines[i] += continued
	}
	return lines
}

// continuedWord finds a quoted word of a command on a line of its own.
var continuedWord = regexp.MustCompile(`\\\n *'[^'\n]*'`)

// splitWords breaks each word of a command that no line can hold. The rest must start at the margin, where a
// shell joins it on again.
func (s *screen) splitWords(lines string) string {
	if s == nil {
		return lines
	}
	return continuedWord.ReplaceAllStringFunc(lines, func(match string) string {
		const room = screenWidth - len(` \`)
		out, rest := "\\\n", []rune(strings.TrimPrefix(match, "\\\n"))
		for len(rest) > room {
			out += string(rest[:room-2]) + "'\\\n"
			rest = append([]rune{'\''}, rest[room-2:]...)
		}
		return out + string(rest)
	})
}

// commandStart finds a command of ours in a line. A sentence that only mentions one has a full stop.
var commandStart = regexp.MustCompile(`(^| )cdg [a-z]+ .*[^.]$`)

// fold breaks a line that is too wide. Each command in it, which a comma ends, gets lines of its own.
func (s *screen) fold(line string, width int, indent string) (lines []string) {
	if utf8.RuneCountInString(line) <= width {
		return []string{line}
	}
	for {
		at := commandStart.FindStringIndex(line)
		if at == nil {
			return append(lines, s.foldProse(line, width, indent)...)
		}
		if prose := strings.TrimRight(line[:at[0]], " "); prose != "" {
			lines = append(lines, s.foldProse(prose, width, indent)...)
		}
		words := shellWords(strings.TrimSpace(line[at[0]:]))
		last := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, ",") })
		if last < 0 || last == len(words)-1 {
			return append(lines, foldCommand(indent+strings.Join(words, " "), width)...)
		}
		command := strings.TrimSuffix(strings.Join(words[:last+1], " "), ",")
		lines = append(lines, foldCommand(indent+command, width)...)
		line = indent + strings.Join(words[last+1:], " ")
	}
}

func (s *screen) paragraph(b block, colour bool) string {
	line := text.Printable(b.Text)
	var lines []string
	switch {
	case s == nil || b.width() <= screenWidth:
		return b.text(colour) + "\n"
	case b.isCommand:
		lines = foldCommand(line, screenWidth)
	default:
		lines = s.fold(line, screenWidth, indentOf(line)+"  ")
	}
	var out strings.Builder
	for _, one := range lines {
		out.WriteString(cell{one, b.Style}.text(colour) + "\n")
	}
	return out.String()
}

// table lays t out in columns if it fits, folding the last if that has half the screen. Otherwise each row
// becomes a record, with a line for each cell.
func (s *screen) table(t *table, colour bool) string {
	if s == nil || fits(t.text(false)) || t.titles != nil && fitsIn(t.text(false), s.columns) {
		return t.text(colour)
	}
	rows := t.Rows()
	if folded := s.foldLast(rows, t.gap); fits(folded.text(false)) {
		return folded.text(colour)
	}
	var out []string
	if t.titles == nil {
		for _, row := range rows {
			line := strings.Join(text.Each(row, func(c cell) string { return c.Text }), "  ")
			out = append(out, s.paragraph(block{cell: cell{Text: "  " + line}}, colour))
		}
		return strings.Join(out, "")
	}
	var records [][]cell
	for i, row := range rows[1:] {
		if i > 0 {
			records = append(records, nil)
		}
		for k, c := range row {
			if c.Text != "" {
				records = append(records, []cell{rows[0][k], c})
			}
		}
	}
	return s.foldLast(records, 2).text(colour)
}

// foldLast is a table in which the last cell of each row runs on below itself, unless it has little room.
func (s *screen) foldLast(rows [][]cell, gap int) *table {
	widths, folded := map[int]int{}, &table{gap: gap}
	for _, row := range rows {
		for k := range len(row) - 1 {
			widths[k] = max(widths[k], row[k].width())
		}
	}
	for _, row := range rows {
		last, room := len(row)-1, screenWidth-2
		for k := range last {
			room -= widths[k] + gap
		}
		if last < 0 || room < screenWidth/2 {
			folded.row().mark(row...)
			continue
		}
		for i, line := range s.fold(text.Printable(row[last].Text), room, "") {
			lead, part := make([]cell, last), cell{line, row[last].Style}
			if i == 0 {
				lead = row[:last]
			} else if part.width() > room {
				lead = nil // a long word may start at the margin
			}
			folded.row().mark(lead...).mark(part)
		}
	}
	return folded
}

func fits(lines string) bool { return fitsIn(lines, screenWidth) }

func fitsIn(lines string, width int) bool {
	tooWide := func(line string) bool { return utf8.RuneCountInString(line) > width }
	return !slices.ContainsFunc(strings.Split(lines, "\n"), tooWide)
}
