package load

import "context"

func (b *builder) resources(context.Context) error { return nil }
