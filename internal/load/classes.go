package load

import "context"

func (b *builder) classes(context.Context) error { return nil }
