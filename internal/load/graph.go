package load

import (
	"context"
	"errors"

	"github.com/cdg/cdg/routing"
)

func (b *builder) readGraph(context.Context, string) (*routing.Network, error) {
	return nil, errors.ErrUnsupported
}
