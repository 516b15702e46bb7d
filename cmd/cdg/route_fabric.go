package main

import "context"

// switchFlags ask a switch fabric for several connections at once.
type switchFlags struct{}

func (f *switchFlags) given() bool { return false }

// switches adds what is known of a switch fabric.
func (j *routeJob) switches(context.Context) error { return nil }
