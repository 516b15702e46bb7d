package draw

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cdg/cdg/internal/draw/scene"
)

// sideBySide is one picture of several, each under its own title and caption, with one legend.
func sideBySide(title string, panels ...*scene.Scene) *scene.Scene {
	const narrowest, gap, line = 300, 44, 15
	s := &scene.Scene{Title: title}
	widths, captions := make([]float64, len(panels)), make([][]string, len(panels))
	var lines int
	var tallest float64
	for i, p := range panels {
		low, high := p.Bounds()
		widths[i], tallest = max(high.X-low.X, narrowest, 1.12*scene.TextWidth(p.Title, 12)), max(tallest, high.Y-low.Y)
		for _, text := range p.Caption {
			captions[i] = append(captions[i], captionLines(text, widths[i])...)
		}
		lines = max(lines, len(captions[i]))
	}
	x := 0.0
	for i, p := range panels {
		s.Write(p.Title, scene.Point{X: x}, 12, true)
		for j, text := range captions[i] {
			s.Write(text, scene.Point{X: x, Y: 18 + line*float64(j)}, scene.FontSize, false)
		}
		low, high := p.Bounds()
		s.Include(p, scene.Point{X: x + (widths[i]-(high.X-low.X))/2, Y: 26 + line*float64(lines) + (tallest-(high.Y-low.Y))/2})
		x += widths[i] + gap
		for _, key := range p.Legend {
			if !slices.Contains(s.Legend, key) {
				s.Legend = append(s.Legend, key)
			}
		}
	}
	return s
}

func captionLines(text string, width float64) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && scene.TextWidth(lines[last]+" "+word, scene.FontSize) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func asSentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
