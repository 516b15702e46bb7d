package designfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/cdg/cdg/internal/input"
)

// Limits on a design file.
const (
	MaxBytes    = 8 << 20
	maxDepth    = 32
	maxKeys     = 4096    // in one mapping; the parser's time grows with their square
	maxEmpty    = 64      // values left out; the parser moves the rest of the file for each
	maxKeyBytes = 1024    // the parser copies a key for each value below it
	maxAliased  = 1 << 20 // values that aliases stand for, in all
	maxMarks    = 1 << 20 // of punctuation
)

const firstLook = 64 << 10 // bytes

type kind int

const (
	scalar kind = iota
	list
	mapping
)

// value is a YAML node with its aliases resolved.
type value struct {
	kind  kind
	line  int
	text  string // "" for a value left empty
	bare  bool   // a scalar with no quotes
	label string // the key that it stands under
	items []*value
	size  int // values in it, itself included
}

// errorf places a fault at v. Parse adds the name of the file.
func (v *value) errorf(format string, args ...any) error { return errorAt(v.line, format, args...) }

func errorAt(line int, format string, args ...any) error {
	return &input.Error{Line: line, Err: fmt.Errorf(format, args...)}
}

func parseTree(text string) (root *value, err error) {
	defer func() {
		if cause := recover(); cause != nil { // a fault of the YAML library must not end the program
			err = errorAt(0, "this is not valid YAML (%v)", cause)
		}
	}()
	text = input.Unix(text)
	// The lexer cannot be stopped, and takes hundreds of bytes for a token. So it sees the start
	// of a long file first, and the rest only if that is not too much.
	if len(text) > 8*firstLook {
		if err := checkShape(lexer.Tokenize(text[:firstLook])); err != nil {
			return nil, err
		}
	}
	if marks(text) > maxMarks {
		return nil, errorAt(0, "the file has more than the limit of %d of the marks [ { , : # and -; put links in a graph file, and flows in a file of their own", maxMarks)
	}
	tokens := lexer.Tokenize(text)
	if err := checkShape(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if syntax := yaml.Error(nil); errors.As(err, &syntax) && syntax.GetToken() != nil {
		return nil, errorAt(syntax.GetToken().Position.Line, "this is not valid YAML: %s", syntax.GetMessage())
	} else if err != nil {
		return nil, errorAt(0, "this is not valid YAML: %w", err)
	}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			return (&converter{anchors: map[string]*value{}}).convert(doc.Body, 1)
		}
	}
	return nil, errorAt(0, "the file is empty; a design needs a topology and a routing")
}

type converter struct {
	anchors map[string]*value
	aliased int
}

// convert turns a node into a value. line places a node that has no text.
func (c *converter) convert(node ast.Node, line int) (*value, error) {
	v := &value{line: line, size: 1}
	if node == nil || node.GetToken() == nil || node.GetToken().Type == token.ImplicitNullType {
		return v, nil
	}
	t := node.GetToken()
	v.line = t.Position.Line
	switch n := node.(type) {
	case *ast.AnchorNode:
		anchored, err := c.convert(n.Value, v.line)
		c.anchors[n.Name.GetToken().Value] = anchored
		return anchored, err
	case *ast.AliasNode:
		anchored := c.anchors[n.Value.GetToken().Value]
		if anchored == nil {
			return nil, v.errorf("there is no anchor %q; put text that starts with * in quotes", n.Value.GetToken().Value)
		}
		if c.aliased += anchored.size; c.aliased > maxAliased {
			return nil, v.errorf("aliases stand for more than the limit of %d values", maxAliased)
		}
		*v = *anchored
	case *ast.TagNode:
		return nil, v.errorf("YAML tags such as %s have no meaning here; put text that starts with ! in quotes", t.Value)
	case *ast.SequenceNode:
		v.kind = list
		for _, item := range n.Values {
			if err := c.add(v, "", item, v.line); err != nil {
				return nil, err
			}
		}
		v.items = joinCoordinates(v.items)
	case *ast.MappingNode:
		return v, c.fill(v, n.Values...)
	case *ast.MappingValueNode:
		return v, c.fill(v, n)
	case *ast.LiteralNode:
		v.text = strings.TrimSpace(n.Value.Value)
	case ast.ScalarNode:
		v.text, v.bare = t.Value, t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
	default:
		return nil, v.errorf("this form of YAML has no meaning in a design file")
	}
	return v, nil
}

func (c *converter) fill(v *value, pairs ...*ast.MappingValueNode) error {
	v.kind = mapping
	seen := make(map[string]int, len(pairs))
	for _, pair := range pairs {
		if pair.Key.IsMergeKey() {
			return errorAt(pair.Key.GetToken().Position.Line, "merge keys (<<) are not read; write the keys out")
		}
		name, err := c.convert(pair.Key, v.line)
		if err != nil {
			return err
		}
		if first, twice := seen[name.text]; twice {
			return name.errorf("the key %q is given twice, first on line %d; keep one", name.text, first)
		}
		seen[name.text] = name.line
		if err := c.add(v, name.text, pair.Value, name.line); err != nil {
			return err
		}
		v.items[len(v.items)-1].line = name.line
	}
	return nil
}

func (c *converter) add(v *value, label string, node ast.Node, line int) error {
	item, err := c.convert(node, line)
	if err != nil {
		return err
	}
	item.label = label
	v.items, v.size = append(v.items, item), v.size+item.size
	return nil
}

// joinCoordinates mends [(0,1), (1,1)], which YAML cuts at every comma.
func joinCoordinates(items []*value) []*value {
	var joined []*value
	for i := 0; i < len(items); i++ {
		v, parts := *items[i], []string{items[i].text}
		depth := func(s string) int { return strings.Count(s, "(") - strings.Count(s, ")") }
		for open := depth(v.text); v.bare && open > 0 && i+1 < len(items) && items[i+1].bare && items[i+1].line == v.line; {
			i++
			parts, open = append(parts, items[i].text), open+depth(items[i].text)
		}
		v.text = strings.Join(parts, ",")
		joined = append(joined, &v)
	}
	return joined
}
