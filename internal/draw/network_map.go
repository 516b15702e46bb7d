package draw

import (
	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/routing"
)

// Map draws net in its natural shape, with o on it.
func Map(_ *routing.Network, o Overlay) *scene.Scene {
	return &scene.Scene{Title: o.Title, Caption: o.Caption, Legend: o.Legend}
}

// Network draws the topology with the finding on it.
func Network(r *analyze.Result) *scene.Scene { return Cycle(r) }
