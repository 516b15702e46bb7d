// Package report turns results into findings in the user's words, and prints
// them. A report is plain data with every name resolved: it is the JSON output,
// and every other format is made from it.
package report

import (
	"encoding/json"
	"io"

	"github.com/cdg/cdg/analyze"
)

// Schema is the version of the JSON output.
const Schema = 1

// Check is the report of the check command.
type Check struct {
	Schema  int             `json:"schema"`
	Verdict analyze.Verdict `json:"verdict"`
	// Passed says that every design was read, and passed its gate.
	Passed  bool      `json:"passed"`
	Designs []*Design `json:"designs"`
	// Errors has the designs that could not be read or checked.
	Errors []Error `json:"errors,omitempty"`
}

// NewCheck gathers the reports on several designs.
func NewCheck(designs ...*Design) *Check {
	c := &Check{Schema: Schema, Verdict: analyze.Safe, Passed: true, Designs: []*Design{}}
	for _, d := range designs {
		c.Add(d)
	}
	return c
}

// Add adds a design whose gate is set.
func (c *Check) Add(d *Design) {
	c.Designs, c.Verdict, c.Passed = append(c.Designs, d), analyze.Worst(c.Verdict, d.Verdict), c.Passed && d.Gate.Passed
}

// AddError adds a design that has no verdict, after which the whole cannot be safe.
func (c *Check) AddError(e Error) {
	c.Errors, c.Verdict, c.Passed = append(c.Errors, e), analyze.Worst(c.Verdict, analyze.Undecided), false
}

// JSON prints a report.
func JSON[T any](w io.Writer, report T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(report)
}
