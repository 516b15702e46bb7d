package report

import "github.com/cdg/cdg/internal/term"

// RouteFabric is the part of a route report that is about a switch fabric.
type RouteFabric struct {
	Elements  int        `json:"elements,omitempty"`
	Conflicts []Conflict `json:"conflicts"`
}

// Conflict is connections that need the same line.
type Conflict struct{}

func (r *Route) fabricText(*term.Page) {}
