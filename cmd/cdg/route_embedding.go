package main

import "context"

// embedding adds the figures of a logical topology that is placed on the network.
func (j *routeJob) embedding(context.Context) error { return nil }
