package report

import (
	"io"

	"github.com/cdg/cdg/internal/term"
	"github.com/cdg/cdg/routing"
)

// Route is the report of the route command.
type Route struct {
	Schema  int    `json:"schema"`
	Design  string `json:"design"`
	Routing string `json:"routing"`
	// OK is false if a pair is broken or connections conflict.
	OK    bool   `json:"ok"`
	Paths []Path `json:"paths"`
	RouteFabric
	RouteEmbedding
	Notes []string `json:"notes"`
}

// Path is one route, by the names of the routers on it.
type Path struct {
	From  string   `json:"from"`
	To    string   `json:"to"`
	Nodes []string `json:"nodes"`
}

// NewRoute starts a report on d.
func NewRoute(d *routing.Design) *Route {
	r := &Route{Schema: Schema, Design: d.Name, Routing: d.Routing.Name, OK: true, Paths: []Path{}, Notes: append([]string{}, d.Notes...)}
	r.Conflicts = []Conflict{}
	return r
}

// Text prints the report for a person.
func (r *Route) Text(w io.Writer, colour bool) error {
	p := &term.Page{Colour: colour}
	p.Styled(term.Bold, "%s, routing %s", r.Design, r.Routing)
	r.fabricText(p)
	r.embeddingText(p)
	_, err := io.WriteString(w, p.String())
	return err
}
