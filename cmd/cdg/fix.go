package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/input"
	"github.com/cdg/cdg/internal/load"
	"github.com/cdg/cdg/internal/output"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/routing"
)

type fixCommand struct {
	Arg      string      `arg:"" name:"design" help:"Any design that check takes."`
	By       []string    `placeholder:"turns|vcs|escape" help:"The kinds of repair to try. By default, all."`
	MaxVCs   count       `name:"max-vcs" placeholder:"N" help:"The most VCs that a link may end up with."`
	Product  string      `name:"output" short:"o" placeholder:"FILE" help:"Write the best fix as a .yaml design."`
	Draw     string      `placeholder:"FILE" help:"Draw the design before and after the best fix: .svg, .dot, .png or .pdf."`
	Simulate bool        `help:"Also simulate the throughput before and after each fix: at saturation, unless a load is given."`
	Proof    proofFlags  `embed:""`
	Output   formatFlags `embed:""`
	Design   designFlags `embed:"" group:"design"`
	Runs     runFlags    `embed:"" group:"sim"`
}

func (*fixCommand) Help() string {
	return `Examples:

	cdg fix ring:4 --draw fix.svg
	cdg fix mesh:8x8 --by turns -o fixed.yaml
	cdg fix torus:8x8 --routing dor --by vcs --max-vcs 2
	cdg fix mesh:4x4 --simulate --pattern transpose

Exit codes: 0 a fix was found or none is needed, 1 none was found, 2 bad input or usage.`
}

func (c *fixCommand) options() (o repair.Options, flags []string) {
	o = repair.Options{MaxVCs: int(c.MaxVCs), Check: c.Proof.options()}
	for _, by := range c.By {
		o.By, flags = append(o.By, repair.Kind(strings.ToLower(by))), append(flags, "--by", by)
	}
	if c.MaxVCs > 0 {
		flags = append(flags, "--max-vcs", strconv.Itoa(int(c.MaxVCs)))
	}
	if c.Proof.Strict {
		flags = append(flags, "--strict")
	}
	runs := c.Runs.over(designfile.Simulation{})
	return o, append(flags, runs.Flags()...)
}

func (c *fixCommand) Run(ctx context.Context, con *console) error {
	if _, err := c.Output.files(textAndJSON(&report.Repairs{})); err != nil {
		return err
	}
	writePicture, err := besideReport(ctx, c.Draw)
	if err != nil {
		return err
	}
	file, err := load.DescribeWith(c.Arg, c.Design.settings(con), c.Runs.over(c.Design.simulation()))
	if err != nil {
		return err
	}
	switch ext := strings.ToLower(filepath.Ext(c.Product)); {
	case c.Product == "":
	case ext != ".yaml" && ext != ".yml":
		return fmt.Errorf("-o %s: a fix is a design file, so its name must end in .yaml; cdg export gives its table", c.Product)
	case file.Routing.Value == load.Stdin:
		return fmt.Errorf("-o %s: the fix would refer to a table on standard input; save the table to a file first", c.Product)
	}
	d, plan, err := build(ctx, con, c.Arg, file)
	if err != nil {
		return err
	}
	if c.Simulate && len(plan.Configs) > 1 {
		return errors.New("--simulate takes one load and one seed; cdg sim compares several")
	}
	noteSimulation(d, file)
	options, flags := c.options()
	result, err := repair.Find(ctx, d, options)
	if err != nil {
		return input.At(c.Arg, 0, err)
	}
	failed := result.Before.Verdict != analyze.Safe && len(result.Fixes) == 0
	ask := report.FixRequest{Request: report.Request{Args: c.Design.args(c.Arg)}, Flags: flags}
	var products []output.File
	if c.Product != "" && !failed {
		if len(result.Fixes) > 0 {
			file.Changes = append(file.Changes, result.Fixes[0].Changes()...)
		}
		// The verdicts that were expected are those of the design before its fix.
		file.Expect = designfile.Expect{}
		ask.Written = c.Product
		products = append(products, output.File{Path: c.Product, Write: func(w io.Writer) error { return file.Write(w, filepath.Dir(c.Product)) }})
	}
	if c.Draw != "" {
		products = append(products, writePicture.File(c.Draw, draw.Fix(result)))
	}
	found, err := report.NewRepairs(ctx, result, ask)
	if err != nil {
		return err
	}
	if c.Simulate && result.Before.Delivery.Verdict != analyze.Unsafe {
		designs := []*routing.Design{d}
		for _, fix := range result.Fixes {
			designs = append(designs, fix.After.Design)
		}
		runs, err := plan.Throughput(ctx, designs)
		if err != nil {
			return input.At(c.Arg, 0, err)
		}
		found.AddThroughput(plan.Pattern, runs)
	}
	if err := c.Output.emit(con, textAndJSON(found), d.Sources, products...); err != nil || !failed {
		return err
	}
	return exitUnsafe
}
