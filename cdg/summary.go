package cdg

import (
	"context"

	"github.com/cdg/cdg/routing"
)

// exploreSummary is Explore, but of the summary of the routing if that has one.
func exploreSummary(ctx context.Context, d *routing.Design) (*States, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	if d.Messages != nil {
		return exploreDeclared(ctx, d)
	}
	summary, err := d.Routing.Summary(ctx)
	if err != nil {
		return nil, err
	}
	if summary == nil {
		return explorePlain(ctx, d)
	}
	g, err := explorePlain(ctx, summary.In(d))
	if err != nil {
		return nil, err
	}
	g.Design, g.summary = d, summary
	return g, nil
}

// Countable is g, or its Literal if a route of g may stand for several.
func (g *States) Countable(ctx context.Context) (*States, error) {
	if g.summary != nil && g.summary.Countable {
		return g, nil
	}
	return g.Literal(ctx)
}

// Literal is g with the routing's own header states in its keys, for those who rewrite them.
// The States of a [Graph] may have those of a [routing.Summary].
func (g *States) Literal(ctx context.Context) (*States, error) {
	if g.summary == nil {
		return g, nil
	}
	return explorePlain(ctx, g.Design)
}
