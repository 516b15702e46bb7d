package draw

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/words"
)

// sideBySide is one picture of several, each with its own title, caption and legend: a colour may mean one thing here and another there.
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
		legend := panelLegend(p.Legend, widths[i])
		s.Include(legend, scene.Point{X: x, Y: 44 + line*float64(lines) + tallest})
		_, end := legend.Bounds()
		x += max(widths[i], end.X) + gap
	}
	return s
}

func panelLegend(keys []scene.Key, width float64) *scene.Scene {
	const sample, gap = 30, 14
	s, column := &scene.Scene{}, sample+8+gap+widestLabel(words.Each(keys, func(k scene.Key) string { return k.Text }))
	columns := max(1, int((width+gap)/column))
	for i, k := range keys {
		at := scene.Point{X: column * float64(i%columns), Y: 17 * float64(i/columns)}
		end := at.Add(scene.Point{X: sample})
		if k.Fill != "" {
			s.Nodes = append(s.Nodes, scene.Node{Shape: scene.Square, At: at.Add(end).Times(0.5), Size: scene.Point{X: sample, Y: 11}, Fill: k.Fill, Stroke: k.Colour, Width: k.Width})
		} else {
			s.Edges = append(s.Edges, scene.Edge{From: scene.Loose, To: scene.Loose, Path: scene.Line(at, end), Arrow: true, Dashed: k.Dashed, Colour: k.Colour, Width: k.Width})
		}
		s.Write(k.Text, end.Add(scene.Point{X: 8}), scene.FontSize, false)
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
