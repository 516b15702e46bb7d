// Package checked gives tests the verdicts of a design that must load and check without an error.
// It stands apart from testkit, which does not use the engine.
package checked

import (
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// Design checks d with the default options.
func Design(t *testing.T, d *routing.Design) *analyze.Result {
	t.Helper()
	r, err := analyze.Check(t.Context(), d, analyze.Options{})
	if err != nil {
		t.Fatalf("%s: %v", d.Name, err)
	}
	return r
}

// Load checks the design that an argument of the command names.
func Load(t *testing.T, arg string, s design.Settings) *analyze.Result {
	t.Helper()
	d, err := design.Load(t.Context(), arg, s)
	if err != nil {
		t.Fatal(err)
	}
	return Design(t, d)
}
