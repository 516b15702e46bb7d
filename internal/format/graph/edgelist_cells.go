package graph

import (
	"slices"
	"strings"
)

// arrowDir is the dir that an arrow stands for, or "".
func arrowDir(arrow string) string {
	switch arrow {
	case "->":
		return "forward"
	case "<-":
		return "back"
	case "<->", "--":
		return "both"
	}
	return ""
}

// cut splits a line of an edge list. It fails if a quote or a bracket stays open.
func cut(text string) (r row, ok bool) {
	// In mask, what quotes and brackets hold cannot be taken for a separator.
	mask, quoted, depth := []byte(text), false, 0
	for i := 0; i < len(mask); i++ {
		switch c := mask[i]; {
		case c == '"':
			quoted = !quoted
		case !quoted && c == '(':
			depth++
		case !quoted && c == ')' && depth > 0:
			depth--
		case quoted, depth > 0:
			mask[i] = 'x'
		case c == '{':
			if r.dict, mask = text[i:], mask[:i]; !strings.Contains(r.dict, "}") {
				return r, false
			}
		case c == '#' && i > 0 && (mask[i-1] == ' ' || mask[i-1] == '\t'):
			mask = mask[:i]
		}
	}
	if quoted || depth > 0 {
		return r, false
	}
	shape := string(mask)
	text = text[:len(shape)]
	for _, arrow := range []string{"<->", "->", "<-", " -- "} {
		if i := strings.Index(shape, arrow); i >= 0 {
			r.arrow = strings.TrimSpace(arrow)
			r.cells = append([]string{cell(text[:i])}, cells(text[i+len(arrow):], shape[i+len(arrow):])...)
			return r, true
		}
	}
	r.cells, r.prose = cells(text, shape), !strings.ContainsAny(strings.TrimRight(shape, " \t;,"), "\t;,")
	return r, true
}

// cells splits text at the first of tab, semicolon and comma that separates anything in shape, or else at spaces.
func cells(text, shape string) (all []string) {
	shape = strings.TrimRight(shape, " \t;,")
	separator := " "
	if i := slices.IndexFunc([]string{"\t", ";", ","}, func(s string) bool { return strings.Contains(strings.TrimSpace(shape), s) }); i >= 0 {
		separator = "\t;,"[i : i+1]
	}
	if words := strings.Fields(shape); separator == "," && len(words) == 3 && strings.Count(shape, ",") == 1 &&
		strings.Contains(words[2], ",") && isNumber(strings.Replace(words[2], ",", ".", 1)) {
		separator = " " // the comma is in a weight
	}
	if separator == " " {
		shape = strings.ReplaceAll(shape, "\t", " ")
	}
	for part := range strings.SplitSeq(shape, separator) {
		if value := cell(text[:len(part)]); value != "" || separator != " " {
			all = append(all, value)
		}
		text = text[min(len(part)+1, len(text)):]
	}
	for len(all) > 0 && all[len(all)-1] == "" {
		all = all[:len(all)-1]
	}
	return all
}

func cell(text string) string {
	if text = strings.TrimSpace(text); len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		text = strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	return tidy(text)
}
