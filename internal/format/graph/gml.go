package graph

import (
	"cmp"
	"context"
	"html"
	"strings"
	"unicode"
)

func (g *graph) parseGML(ctx context.Context, source string) (*item, error) {
	open := []*item{{}}
	var pending *item         // a key that waits for its value
	lists := map[string]int{} // of the graph, by key
	for line, rest := 1, source; rest != ""; {
		n := 1
		switch c := rest[0]; {
		case c <= ' ':
		case c == '#':
			comment, _, _ := strings.Cut(rest, "\n")
			n = len(comment)
		case c == ']' && pending != nil:
			return nil, g.errorf(pending.line, "%.60q has no value; GML is a list of keys, each with a value", pending.key)
		case c == ']' && len(open) > 1:
			if open = open[:len(open)-1]; ctx.Err() != nil {
				return nil, ctx.Err()
			}
		case pending == nil && c != '_' && !unicode.IsLetter(rune(c)):
			found, _, _ := strings.Cut(rest, "\n")
			return nil, g.errorf(line, "%.40q stands where GML expects a key; check the quotes and brackets before it", found)
		case c == '[':
			if len(open) == 2 {
				lists[pending.key]++
			}
			if err := g.checkSize(line, lists["node"], lists["edge"]); err != nil {
				return nil, err
			}
			if open, pending = append(open, pending), nil; len(open) > maxDepth {
				return nil, g.tooDeep(line)
			}
		case c == '"':
			value, _, closed := strings.Cut(rest[1:], `"`)
			if !closed {
				return nil, g.errorf(line, "the quoted text does not end; close it")
			}
			n, pending.value, pending = len(value)+2, html.UnescapeString(value), nil
		default:
			for n < len(rest) && rest[n] > ' ' && !strings.ContainsRune(`[]"`, rune(rest[n])) {
				n++
			}
			if top := open[len(open)-1]; pending == nil {
				pending = &item{key: strings.ToLower(rest[:n]), line: line}
				top.items = append(top.items, pending)
			} else if pending.value, pending = rest[:n], nil; isSection(rest[:n]) && strings.HasPrefix(strings.TrimSpace(rest[n:]), "[") {
				return nil, g.errorf(line, "the key before %q has no value; remove it, or start its line with #", rest[:n])
			}
		}
		line, rest = line+strings.Count(rest[:n], "\n"), rest[n:]
	}
	if last := cmp.Or(pending, open[len(open)-1]); last != open[0] {
		return nil, g.errorf(last.line, "the file ends inside %.60q; it may be cut off", last.key)
	}
	return open[0], nil
}

func isSection(word string) bool { return word == "graph" || word == "node" || word == "edge" }

func (g *graph) readGML(ctx context.Context, source string) error {
	root, err := g.parseGML(ctx, source)
	if err != nil {
		return err
	}
	top, err := g.only(root, "GML")
	if err != nil {
		return err
	}
	for _, it := range root.items {
		if it.key == "node" || it.key == "edge" {
			return g.errorf(it.line, "this %s is outside the graph; check the brackets before it", it.key)
		}
	}
	directed, err := g.flag(top, "directed", false)
	if err != nil {
		return err
	}
	if g.multigraph, err = g.flag(top, "multigraph", false); err != nil {
		return err
	}
	groups := map[string]bool{}
	for _, it := range top.all("node") {
		var attrs nodeAttrs
		for _, a := range it.items {
			attrs.set(a.key, a.value)
		}
		if it.get("isgroup") == "1" {
			groups[it.get("id")] = true
		} else if err := g.declare(it.get("id"), it.line, attrs); err != nil {
			return err
		}
	}
	drawn := false
	for _, it := range top.all("edge") {
		e := edge{line: it.line}
		if e.directed, err = g.flag(it, "directed", directed); err != nil {
			return err
		}
		if look := it.find("graphics"); look != nil && e.directed && root.get("creator") == "yFiles" && look.get("arrow") == "" {
			e.dir = arrows(look.get("sourcearrow"), look.get("targetarrow"))
			drawn = drawn || e.dir != "forward"
		}
		for _, a := range it.items {
			e.set(a.key, a.value)
		}
		if err := g.join(e, it.get("source"), it.get("target"), groups); err != nil {
			return err
		}
	}
	if drawn {
		g.notes = append(g.notes, arrowsNote)
	}
	return nil
}

// flag reads a key of it that is on or off.
func (g *graph) flag(it *item, key string, otherwise bool) (bool, error) {
	found := it.all(key)
	if len(found) == 0 {
		return otherwise, nil
	}
	return g.truth(found[0].line, strings.TrimPrefix(key, "@"), found[0].value)
}
