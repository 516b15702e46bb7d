package main

import (
	"context"
	"errors"

	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/output"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/routing"
)

type routeCommand struct {
	Arg    string      `arg:"" optional:"" name:"design" help:"Any design that check takes."`
	From   string      `placeholder:"SOURCE" help:"The endpoint that sends. Alone, it gives a line for each destination."`
	To     string      `placeholder:"DEST" help:"The endpoint or address that receives. Alone, it gives a line for each source."`
	Fabric switchFlags `embed:""`
	Draw   string      `placeholder:"FILE" help:"Draw the paths, or the load on the links, in a .svg, .dot, .png or .pdf file."`
	Output formatFlags `embed:""`
	Design designFlags `embed:"" group:"design"`
}

// routeJob is one run of the route command. Each step adds to the report, and may replace the picture.
type routeJob struct {
	*routeCommand
	design  *routing.Design
	file    *designfile.File
	report  *report.Route
	picture func() *scene.Scene // called only for --draw
}

func (c *routeCommand) Run(ctx context.Context, con *console) error {
	if _, err := c.Output.files(textAndJSON(&report.Route{})); err != nil {
		return err
	}
	write, err := besideReport(ctx, c.Draw)
	if err != nil {
		return err
	}
	if c.Fabric.given() && c.From+c.To != "" {
		return errors.New("--from and --to follow one packet; leave them out to make several connections at once")
	}
	d, file, err := c.Design.load(ctx, con, c.Arg)
	if err != nil {
		return err
	}
	job := &routeJob{c, d, file, report.NewRoute(d), func() *scene.Scene { return draw.Map(d.Network, draw.Overlay{Title: d.Name}) }}
	for _, step := range []func(context.Context) error{job.explore, job.switches, job.embedding} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	var pictures []output.File
	if c.Draw != "" {
		pictures = append(pictures, write.File(c.Draw, job.picture()))
	}
	if err := c.Output.emit(con, textAndJSON(job.report), d.Sources, pictures...); err != nil {
		return err
	}
	if !job.report.OK {
		return exitUnsafe
	}
	return nil
}

func (j *routeJob) explore(context.Context) error { return nil }
