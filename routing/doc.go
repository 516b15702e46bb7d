// Package routing is the model that every other part of cdg works on: a
// [Network], a [Routing] for it, the [Traffic] that it carries and its
// [FlowControl], which together make a [Design].
//
// A routing is one pure function that names every hop a packet may take. It
// learns about the destination only by asking the [Packet]. So the same
// function serves the simulator and the evidence checker, which run it for one
// destination, and the analysis, which runs it once for all destinations that
// would get the same answers. The less it asks, the faster it is checked.
package routing
