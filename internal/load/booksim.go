package load

import (
	"context"
	"errors"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
)

func isBookSim(string) bool { return false }
func isAnynet(string) bool  { return false }

func describeBookSim(designfile.Ref, Settings) (*designfile.File, error) {
	return nil, errors.ErrUnsupported
}

func (b *builder) booksimNetwork(context.Context, string) (*routing.Network, error) {
	return nil, errors.ErrUnsupported
}

func (b *builder) booksimRouting(context.Context, int) error { return errors.ErrUnsupported }
