// Package booksim reads BookSim 2's configuration and anynet files, and models
// what its routing functions do with them, slips included.
//
// What BookSim draws by lot is drawn here at the source and kept in the header
// state. A blocked packet is never offered both outcomes, since it could then
// wait for whichever comes free: an escape that BookSim does not have.
package booksim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
)

// The largest files that are read.
const (
	MaxConfigBytes = 1 << 20
	MaxAnynetBytes = 16 << 20
)

const maxValueBytes = 16 << 10

// Config is a configuration file, over BookSim's defaults.
type Config struct {
	// Notes are what its reader should know of how it was read.
	Notes []string

	// Faults has the first in the file, or in the use of its values.
	files.Faults
	keys  map[string]key
	given map[string]Value
}

// Value is the value of a key. Line is 0 for a default.
type Value struct {
	Text string
	Line int
}

// rawLines splits at any kind of line end.
func rawLines(text []byte) []string {
	return strings.Split(strings.ReplaceAll(files.Unix(string(text)), "\u00a0", " "), "\n")
}

// lines is rawLines without comments. A // inside a word is part of a path.
func lines(text []byte) []string {
	all := rawLines(text)
	for i, line := range all {
		line, _, _ = strings.Cut(line, "#")
		for at := 0; at+1 < len(line); at++ {
			switch {
			case line[at:at+2] != "//":
			case pathBefore(line[:at]):
				for at < len(line) && !strings.ContainsRune(wordEnds, rune(line[at])) {
					at++
				}
			default:
				line = line[:at]
			}
		}
		all[i] = strings.TrimSpace(line)
	}
	return all
}

const wordEnds = " \t=;"

// pathBefore reports whether text ends in a word that is not a number.
func pathBefore(text string) bool {
	word := text[strings.LastIndexAny(text, wordEnds)+1:]
	return strings.Trim(word, "0123456789.") != "" || strings.HasSuffix(word, ".")
}

// looksLikeConfig reports whether the start of a file assigns to a key of BookSim.
func looksLikeConfig(start []byte) bool {
	known := keys()
	for _, line := range lines(start) {
		name, rest, _ := strings.Cut(line, "=")
		if _, ok := known[strings.ToLower(strings.TrimSpace(name))]; ok && strings.Contains(rest, ";") {
			return true
		}
	}
	return false
}

// opens reports whether the very first statement of a file is BookSim's, as that of a log or of a page of text is not.
func opens(start []byte) bool {
	all := lines(start)
	i := slices.IndexFunc(all, func(line string) bool { return line != "" })
	return i >= 0 && (looksLikeConfig([]byte(all[i])) || looksLikeAnynet([]byte(all[i])))
}

func parseConfig(file string, text []byte) *Config {
	c := &Config{Faults: files.Faults{File: file}, keys: keys(), given: map[string]Value{}}
	var statement strings.Builder
	begun := 0 // the line of the statement that is open
	for i, line := range lines(text) {
		if line != "" && begun == 0 && len(c.given) == 0 && c.isTitle(line) {
			c.Notes = skipped(file, i+1, c.Notes)
			continue
		}
		for line != "" && !c.Failed() {
			part, rest, ended := strings.Cut(line, ";")
			line = strings.TrimSpace(rest)
			if part != "" {
				statement.WriteString(part + " ")
				begun = cmp.Or(begun, i+1)
			}
			if ended && begun != 0 {
				c.Check(begun, c.assign(statement.String(), begun))
				statement.Reset()
				begun = 0
			}
		}
	}
	switch {
	case begun != 0:
		c.Fail(begun, "%.60q does not end in a semicolon; "+
			"add one, or see whether the file was cut off", strings.TrimSpace(statement.String()))
	case len(c.given) == 0:
		c.Fail(0,
			"the file sets nothing; a BookSim configuration has lines such as \"topology = mesh;\"")
	}
	return c
}

func (c *Config) isTitle(line string) bool {
	first, _, _ := strings.Cut(strings.Fields(line)[0], ":")
	_, isKey := c.keys[strings.ToLower(first)]
	return !isKey && !strings.ContainsAny(line, "=;")
}

// skipped notes the first line of a title.
func skipped(file string, line int, notes []string) []string {
	if notes != nil {
		return notes
	}
	return []string{fmt.Sprintf("%s:%d was skipped as a title; BookSim itself would stop there", file, line)}
}

var (
	wholeNumber = regexp.MustCompile(`^-?[0-9]{1,10}$`)
	realNumber  = regexp.MustCompile(`^-?([0-9]*\.)?[0-9]{1,20}([eE][+-]?[0-9]{1,2})?$`)
)

func (c *Config) assign(statement string, line int) error {
	name, content, ok := strings.Cut(statement, "=")
	name, content = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(content)
	k, known := c.keys[name]
	switch {
	case !ok || name == "":
		return fmt.Errorf("%.60q is not a setting; write name = value;", strings.TrimSpace(statement))
	case !known:
		if near := text.Closest(name, slices.Sorted(maps.Keys(c.keys))); near != "" {
			return fmt.Errorf("BookSim has no key %q (did you mean %q?)", name, near)
		}
		return fmt.Errorf("BookSim has no key %.60q; if your copy adds it and it has no bearing on deadlock, remove it",
			name)
	case content == "":
		return fmt.Errorf("%s has no value; give one or remove it", name)
	case len(content) > maxValueBytes && k.form != path:
		return fmt.Errorf("the value of %s is longer than the limit of %d bytes", name, maxValueBytes)
	case strings.Contains(content, "="):
		return fmt.Errorf("a semicolon is missing after the value of %s", name)
	}
	if len(content) > 2 && content[0] == '"' && content[len(content)-1] == '"' {
		content = content[1 : len(content)-1]
	}
	if k.form != path {
		content = strings.ToLower(content)
	}
	if err := k.form.check(content); err != nil {
		return fmt.Errorf("%s takes %w, not %.60q", name, err, content)
	}
	// BookSim stores a key's number apart from its list or word, and reads the number only if there is neither.
	earlier := c.given[name]
	if k.form.twofold() && earlier.Text != "" && isNumber(content) && !isNumber(earlier.Text) {
		c.Notes = append(c.Notes, fmt.Sprintf("as in BookSim, %s at %s:%d wins over the later number %s",
			c.setting(name), c.File, earlier.Line, content))
		return nil
	}
	c.given[name] = Value{content, line}
	return nil
}

func isNumber(text string) bool { return realNumber.MatchString(text) }

// twofold reports whether a key takes both a number and something else.
func (f form) twofold() bool { return f == wholes || f == reals || f == seed }

// entries flattens a list in braces. Any other value is its own single entry.
func entries(text string) []string {
	if !strings.HasPrefix(text, "{") {
		return []string{text}
	}
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("{}, \t", r) })
}

func (f form) check(text string) error {
	all := func(number *regexp.Regexp) bool {
		list := entries(text)
		return len(list) > 0 && strings.Count(text, "{") == strings.Count(text, "}") &&
			!slices.ContainsFunc(list, func(entry string) bool { return !number.MatchString(entry) })
	}
	switch {
	case f == whole && !wholeNumber.MatchString(text):
		return errors.New("a whole number")
	case f == seed && text != "time" && !wholeNumber.MatchString(text):
		return errors.New("a whole number or time")
	case f == wholes && !all(wholeNumber):
		return errors.New("a whole number, or a list such as {1,4}")
	case f == reals && !all(realNumber):
		return errors.New("a number such as 0.25, or a list in braces")
	}
	return nil
}

// Get is the value of a key.
func (c *Config) Get(name string) Value {
	if v, ok := c.given[name]; ok {
		return v
	}
	return Value{Text: c.keys[name].usual}
}

// number is the value of a numeric key for a traffic class. The last entry of a list serves the classes after it.
func (c *Config) number(name string, class int) float64 {
	list := entries(c.Get(name).Text)
	x, _ := strconv.ParseFloat(list[min(class, len(list)-1)], 64) // assign has checked the form
	return x
}

func (c *Config) whole(name string) int { return int(c.number(name, 0)) }

// is reports whether a key has the given value, however its number is spelt.
func (c *Config) is(name, text string) bool {
	x, err := strconv.ParseFloat(text, 64)
	y, other := strconv.ParseFloat(c.Get(name).Text, 64)
	return c.Get(name).Text == text || err == nil && other == nil && x == y
}

func (c *Config) setting(name string) string { return name + " = " + c.Get(name).Text }

// blame notes a fault in the value of a key.
func (c *Config) blame(name, format string, args ...any) {
	c.Fail(c.Get(name).Line, "%s: %s", c.setting(name), fmt.Sprintf(format, args...))
}
