package load

import (
	"context"

	"github.com/cdg/cdg/internal/escape"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
)

// Apply returns d with the changes made, just as if they ended its design file.
func Apply(ctx context.Context, d *routing.Design, changes ...designfile.Change) (*routing.Design, error) {
	b := builder{f: &designfile.File{Changes: changes}, d: d}
	err := b.changes(ctx)
	return b.d, err
}

func (b *builder) changes(ctx context.Context) (err error) {
	for _, c := range b.f.Changes {
		switch {
		case c.Forbid != nil:
			err = b.restrict(ctx, c.Forbid, c.Reroute)
		case c.Escape.Value != "":
			b.d, err = escape.Add(ctx, b.d, c.Escape.Value)
		case c.Split != nil:
			err = b.split(ctx, c.Split)
		case c.Lanes != nil:
			err = b.lanes(ctx, c.Lanes)
		}
		if err != nil {
			return b.f.At(c.Line, err)
		}
	}
	return nil
}
