package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/input"
	"github.com/cdg/cdg/internal/output"
	"github.com/cdg/cdg/internal/report"
)

type checkCommand struct {
	Designs    []string    `arg:"" name:"design" help:"A topology such as mesh:8x8, a design file (.yaml), a table (.csv, or - for standard input), a path list (.paths) or a folder of InfiniBand dumps."`
	ListCycles count       `placeholder:"N" help:"List the N shortest cycles, with the flow behind each edge."`
	Evidence   string      `placeholder:"FILE" help:"Write the proofs and examples as JSON, for cdg verify."`
	Proof      proofFlags  `embed:""`
	Output     formatFlags `embed:""`
	Design     designFlags `embed:"" group:"design"`
}

const mostListedCycles = 100_000

func (*checkCommand) Help() string {
	return `Examples:

	cdg check ring:4
	cdg check torus:8x8 --routing dateline
	cdg check mesh:8x8 --forbid NW --forbid SW
	cdg check routes.csv --switching cut-through --format json

Exit codes: 0 safe, 1 unsafe, 2 bad input or usage, 3 undecided.`
}

func (c *checkCommand) Run(ctx context.Context, con *console) error {
	if c.ListCycles > mostListedCycles {
		return fmt.Errorf("--list-cycles: the limit is %d", mostListedCycles)
	}
	if c.Evidence != "" && len(c.Designs) > 1 {
		return errors.New("--evidence holds one design; check them one at a time")
	}
	if _, err := c.Output.files(textAndJSON(&report.Check{})); err != nil {
		return err
	}
	var designs []*report.Design
	var inputs []string
	var products []output.File
	for _, arg := range c.Designs {
		d, file, err := c.Design.load(ctx, con, arg)
		if err != nil {
			return err
		}
		noteSimulation(d, file)
		inputs = append(inputs, d.Sources...)
		result, err := analyze.Check(ctx, d, c.Proof.options())
		if err != nil {
			return input.At(arg, 0, err)
		}
		if c.Evidence != "" {
			products = append(products, output.File{Path: c.Evidence, Write: func(w io.Writer) error { return report.JSON(w, result.Evidence()) }})
		}
		found, err := report.NewDesign(ctx, result, report.Request{Args: c.Design.args(arg), Cycles: int(c.ListCycles), Evidence: c.Evidence})
		if err != nil {
			return err
		}
		designs = append(designs, found)
	}
	all := report.NewCheck(designs)
	if err := c.Output.emit(con, textAndJSON(all), inputs, products...); err != nil {
		return err
	}
	return exitFor(all.Verdict)
}
