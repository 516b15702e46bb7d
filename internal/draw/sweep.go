package draw

import (
	"strconv"

	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/words"
	"github.com/cdg/cdg/routing"
)

// Weakness is a cable or router whose failure does harm in some cases of a sweep.
type Weakness struct {
	Links  []routing.Link
	Router routing.Node // NoNode for a cable
	// Cases counts the harmful cases that it is in. Stuck says that one deadlocks or livelocks, and Cut that one loses pairs.
	Cases      int
	Stuck, Cut bool
}

// Sweep draws net with its weaknesses, which come worst first.
func Sweep(net *routing.Network, title string, caption []string, weak []Weakness) *scene.Scene {
	o := Overlay{Title: title, Caption: caption}
	meanings := []string{"in a case that deadlocks or livelocks", "in cases that only disconnect", "in cases with no verdict"}
	colours, fills := []string{scene.Colour(0), scene.Colour(1), scene.Colour(3)}, []string{"#f4b183", "#9dc9e8", "#ebc9dc"}
	keys, counted := make([]scene.Key, len(meanings)), len(weak) > 0 && weak[0].Cases > 1
	for _, w := range weak {
		kind, label := 2, ""
		if w.Stuck {
			kind = 0
		} else if w.Cut {
			kind = 1
		}
		if counted {
			label = strconv.Itoa(w.Cases)
		}
		if w.Router != routing.NoNode {
			keys[kind] = scene.Key{Text: "router " + meanings[kind], Colour: colours[kind], Fill: fills[kind]}
			o.Routers = append(o.Routers, RouterMark{w.Router, fills[kind], colours[kind], label})
			continue
		}
		keys[kind] = scene.Key{Text: "cable " + meanings[kind], Colour: colours[kind], Width: 2.4}
		pen := Pen{Colour: colours[kind], Width: 1 + 2*float64(w.Cases)/float64(weak[0].Cases), Label: label, Tooltip: words.Count(w.Cases, "harmful case")}
		for _, l := range w.Links {
			o.Links, pen.Label = append(o.Links, LinkMark{l, pen}), ""
		}
	}
	for _, key := range keys {
		if key.Text != "" {
			o.Legend = append(o.Legend, key)
		}
	}
	if counted {
		o.Caption = append(o.Caption, "A number beside a part counts the harmful cases that it is in.")
	}
	return Map(net, o)
}
