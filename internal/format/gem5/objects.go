package gem5

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
)

// This file reads config.ini and config.json into one form: gem5's objects, each under its path.

type object struct {
	path   string
	line   int
	params map[string]param
}

// param is a value as config.ini has it: a list has spaces between its entries, and an object is its path.
type param struct {
	text string
	line int
}

func (o *object) text(key string) string { return o.params[key].text }

func (o *object) has(key string) bool {
	_, found := o.params[key]
	return found
}

// lineOf is that of a parameter, or else of the object.
func (o *object) lineOf(key string) int {
	if o.has(key) {
		return o.params[key].line
	}
	return o.line
}

// dump is the objects of a file.
type dump struct {
	files.Faults
	all    []*object
	byPath map[string]*object
	stock  map[string]bool // the keys of stockParams
}

func parse(file string, text []byte) *dump {
	d := &dump{Faults: files.Faults{File: file}, byPath: map[string]*object{}, stock: map[string]bool{}}
	for key := range strings.FieldsSeq(stockParams) {
		d.stock[key] = true
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		d.readJSON([]byte(files.Unix(string(text))))
	} else {
		d.readINI(string(text))
	}
	return d
}

func (d *dump) add(o *object) {
	if first := d.byPath[o.path]; first != nil {
		d.Fail(o.line, "%q is already on line %d; keep one", o.path, first.line)
	}
	d.all, d.byPath[o.path] = append(d.all, o), o
}

func (d *dump) set(o *object, key string, p param) {
	if lower := strings.ToLower(key); d.stock[lower] { // others may differ by case alone
		key = lower
	}
	if first, twice := o.params[key]; twice && first.text != p.text {
		d.Fail(p.line, "%q has another value on line %d; keep one", key, first.line)
	}
	o.params[key] = p
}

// readINI is by hand because libraries keep no line numbers.
func (d *dump) readINI(text string) {
	var current *object
	for number, line := range files.Lines(text) {
		line, _, _ = strings.Cut(line, " #")
		line, _, _ = strings.Cut(line, " ;")
		line = strings.TrimSpace(line)
		key, value, isParam := strings.Cut(line, "=")
		switch {
		case d.Failed():
			return
		case line == "", line[0] == '#', line[0] == ';':
		case line[0] == '[' && strings.HasSuffix(line, "]"):
			current = &object{strings.TrimSpace(line[1 : len(line)-1]), number, map[string]param{}}
			d.add(current)
		case isParam && current != nil:
			d.set(current, strings.TrimSpace(key), param{strings.TrimSpace(value), number})
		default:
			d.Fail(number, "this line is neither a [section] nor a key=value in one; start a comment with #")
		}
	}
}

const maxDepth = 64

type jsonReader struct {
	*dump
	*json.Decoder
	text    []byte
	counted int64 // the offset up to which lines are counted
	line    int
}

func (d *dump) readJSON(text []byte) {
	r := jsonReader{dump: d, Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	r.UseNumber()
	r.value(0)
	if _, err := r.Token(); !errors.Is(err, io.EOF) {
		d.Fail(r.line, "there is more after the configuration; keep one to a file")
	}
}

func (r *jsonReader) next() json.Token {
	token, err := r.Token()
	r.line += bytes.Count(r.text[r.counted:r.InputOffset()], []byte("\n"))
	r.counted = r.InputOffset()
	if err != nil {
		r.Fail(r.line, "the JSON is broken or cut off after this line (%v); take the file as gem5 wrote it", err)
	}
	return token
}

// value gives the text of the next value, and adds the objects in it.
func (r *jsonReader) value(depth int) string {
	if depth > maxDepth {
		r.Fail(r.line, "values are nested more than %d deep; take the file as gem5 wrote it", maxDepth)
		return ""
	}
	switch token := r.next(); token {
	case nil:
		return "Null"
	case json.Delim('{'):
		return r.object(depth)
	case json.Delim('['):
		var entries []string
		for !r.Failed() && r.More() {
			entries = append(entries, r.value(depth+1))
		}
		r.next()
		return strings.Join(entries, " ")
	default:
		return fmt.Sprint(token)
	}
}

func (r *jsonReader) object(depth int) string {
	o := &object{line: r.line, params: map[string]param{}}
	for !r.Failed() && r.More() {
		key, _ := r.next().(string)
		line := r.line
		r.set(o, key, param{r.value(depth + 1), line})
	}
	r.next()
	if !o.has("path") { // a port
		return o.text("peer")
	}
	o.path = o.text("path")
	r.add(o)
	return o.path
}

// need is the text of a parameter that gem5 always writes.
func (d *dump) need(o *object, key string) string {
	if !o.has(key) {
		d.Fail(o.line, "%s has no %s; take the file as gem5 wrote it, from a release of 2017 or later", o.path, key)
	}
	return o.text(key)
}

// number is a parameter within a range, or least after a fault.
func (d *dump) number(o *object, key string, least, most int) int {
	n, err := strconv.Atoi(d.need(o, key))
	if err != nil || n < least || n > most {
		d.Fail(o.lineOf(key), "%s is %q; give a whole number from %d to %d", key, o.text(key), least, most)
		return least
	}
	return n
}

// flag is false if the parameter is left out.
func (d *dump) flag(o *object, key string) bool {
	on, err := strconv.ParseBool(o.text(key))
	if err != nil && o.has(key) {
		d.Fail(o.lineOf(key), "%s is %q; write true or false", key, o.text(key))
	}
	return on
}

// listed gives the objects that a parameter names.
func (d *dump) listed(o *object, key string) (found []*object) {
	seen := map[string]bool{}
	for path := range strings.FieldsSeq(d.need(o, key)) {
		switch {
		case d.byPath[path] == nil:
			d.Fail(o.lineOf(key), "%s names %q, which the file does not have; is it cut off?", key, path)
		case seen[path]:
			d.Fail(o.lineOf(key), "%s names %q twice; keep one", key, path)
		default:
			found, seen[path] = append(found, d.byPath[path]), true
		}
	}
	return found
}

// lacksObjects reports whether a child of some object is missing, as in a config.ini that was cut off or trimmed.
func (d *dump) lacksObjects() bool {
	for _, o := range d.all {
		for child := range strings.FieldsSeq(o.text("children")) {
			path := strings.TrimPrefix(o.path+"."+child, "root.")
			if child != "Null" && d.byPath[path] == nil {
				return true
			}
		}
	}
	return false
}
