// Package hush drops a warning that Starlark logs as it is initialised, if the
// process has a limit on its address space. It would open the output of every
// command, with or without a script, and nobody can act on it.
//
// Go initialises packages in the order of their paths as far as imports allow, so
// this one, which imports nothing that Starlark does not, comes first.
package hush

import (
	"io"
	"log"
	"strings"
)

type filter struct{ to io.Writer }

func (f filter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "Starlark failed to allocate") {
		return len(line), nil
	}
	return f.to.Write(line)
}

func init() { log.SetOutput(filter{log.Writer()}) } //nolint:gochecknoinits // the warning comes before main

// End gives the standard logger its own output back.
func End() {
	if f, ok := log.Writer().(filter); ok {
		log.SetOutput(f.to)
	}
}
