package report

import "github.com/cdg/cdg/internal/term"

// RouteEmbedding is the part of a route report that is about a placed logical topology.
type RouteEmbedding struct{}

func (r *Route) embeddingText(*term.Page) {}
