// Package known tests whole BookSim designs against known answers. Beside the tests of the reader itself, these
// would have Go compile every package above the reader once more.
package known
