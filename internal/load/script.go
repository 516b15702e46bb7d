package load

import (
	"context"
	"errors"
)

func (b *builder) script(context.Context, int) error { return errors.ErrUnsupported }
