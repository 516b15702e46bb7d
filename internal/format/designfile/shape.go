package designfile

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/token"
)

const (
	noValue     = "this entry has no value, like %d before it, which is the limit; fill them in or remove them"
	tooManyKeys = "a mapping may have at most %d keys; use a list"
)

// marks counts the punctuation, which bounds the tokens of a text without cutting it into them.
func marks(text string) (count int) {
	for _, mark := range []string{"[", "{", ",", ":", "#", "- ", "-\n"} {
		count += strings.Count(text, mark)
	}
	return count
}

// checkShape refuses, before the parser sees them, a second document and the shapes that make it slow.
func checkShape(tokens token.Tokens) error {
	type level struct{ column, keys int }
	var open []level
	var brackets []bracket
	empty, begun, ended := 0, false, false
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(t *token.Token) bool { return t.Type == token.CommentType })
	for i, t := range tokens {
		switch t.Type {
		case token.DocumentHeaderType, token.DocumentEndType:
			ended = begun
			continue
		case token.SequenceStartType, token.MappingStartType:
			brackets = append(brackets, bracket{mapping: t.Type == token.MappingStartType})
		case token.CollectEntryType, token.SequenceEndType, token.MappingEndType:
			if len(brackets) == 0 {
				break
			}
			top := &brackets[len(brackets)-1]
			if top.endEntry(tokens[i-1]) {
				if empty++; empty > maxEmpty {
					return errorAt(t.Position.Line, noValue+", and put coordinates in quotes", maxEmpty)
				}
			}
			if top.keys > maxKeys {
				return errorAt(t.Position.Line, tooManyKeys, maxKeys)
			}
			if t.Type != token.CollectEntryType {
				brackets = brackets[:len(brackets)-1]
			}
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			begun = true
			if t.Type == token.MappingValueType && i > 0 && len(tokens[i-1].Value) > maxKeyBytes {
				return errorAt(t.Position.Line, "the key is longer than the limit of %d bytes", maxKeyBytes)
			}
			if len(brackets) > 0 {
				brackets[len(brackets)-1].valued = true
				break
			}
			column, isKey := t.Position.Column, t.Type == token.MappingValueType && i > 0
			if isKey {
				column = tokens[i-1].Position.Column
			}
			for len(open) > 0 && open[len(open)-1].column > column {
				open = open[:len(open)-1]
			}
			if len(open) == 0 || open[len(open)-1].column < column {
				open = append(open, level{column: column})
			}
			if i+1 < len(tokens) && leftEmpty(tokens[i+1], column, isKey) {
				if empty++; empty > maxEmpty {
					return errorAt(t.Position.Line, noValue, maxEmpty)
				}
			}
			if top := &open[len(open)-1]; isKey {
				if top.keys++; top.keys > maxKeys {
					return errorAt(t.Position.Line, tooManyKeys, maxKeys)
				}
			}
		}
		switch {
		case ended:
			return errorAt(t.Position.Line, "a second YAML document starts here; put each design in a file of its own")
		case len(brackets)+len(open) > maxDepth:
			return errorAt(t.Position.Line, "the nesting is deeper than the limit of %d levels", maxDepth)
		}
	}
	return nil
}

// leftEmpty reports whether next starts something else than the value of the key or the entry at column.
func leftEmpty(next *token.Token, column int, isKey bool) bool {
	if isKey && next.Type == token.SequenceEntryType { // a list may line up with its key
		return next.Position.Column < column
	}
	return next.Position.Column <= column
}

// bracket is an open [ or {.
type bracket struct {
	mapping bool
	keys    int
	valued  bool // whether the entry so far has a colon
}

// endEntry counts the entry that ends after the token last, and reports whether it is a key with no value.
func (b *bracket) endEntry(last *token.Token) (empty bool) {
	if last.Type == token.MappingStartType || last.Type == token.CollectEntryType {
		return false
	}
	empty = last.Type == token.MappingValueType || b.mapping && !b.valued
	if b.valued = false; b.mapping {
		b.keys++
	}
	return empty
}
