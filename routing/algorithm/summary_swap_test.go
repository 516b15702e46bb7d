package algorithm_test

import (
	"testing"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/topology"
)

// The functions of valiant and ugal are closures of the same code.
func TestSummaryDoesNotOutliveItsFunctions(t *testing.T) {
	net, err := topology.New("mesh:3x3")
	if err != nil {
		t.Fatal(err)
	}
	build := func(name string) routing.Routing {
		r, _, err := algorithm.New(t.Context(), name, net, 2)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	r := build("valiant")
	if s, err := r.Summary(t.Context()); s == nil {
		t.Fatalf("valiant has no summary: %v", err)
	}
	r.Start = build("ugal").Start
	if s, _ := r.Summary(t.Context()); s != nil {
		t.Error("the summary of valiant stands for the starts of ugal")
	}
}
