package load

import "context"

func (b *builder) multicast(context.Context) error { return nil }
