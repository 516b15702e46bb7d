package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing/design"
)

type netlistCommand struct {
	Arg    string      `arg:"" name:"design" help:"A design file whose routing is a Verilog module."`
	Output string      `short:"o" placeholder:"FILE" help:"Write it here, and not to the file under the key netlist."`
	Design designFlags `embed:"" group:"design"`
}

func (*netlistCommand) Help() string {
	return `Examples:

	cdg netlist router.yaml
	cdg netlist router.yaml -o router.netlist

Exit codes: 0 written, 2 bad input or usage.`
}

func (c *netlistCommand) Run(ctx context.Context, con *console) error {
	s := c.Design.on(c.Arg)
	file, err := design.Describe(s.arg, design.Settings{Keys: s.flags, Disk: &con.disk})
	if err != nil {
		return err
	}
	for _, m := range file.Modules() {
		c.Output, m.Netlist = cmp.Or(c.Output, m.Netlist.Value), designfile.Ref{}
	}
	if c.Output == "" && file.Modules() != nil {
		return errors.New("name the file to write: add \"netlist: FILE\" under routing, or give -o FILE")
	}
	if err := cmp.Or(con.files.Add(c.Output), con.files.Protect(design.Inputs(s.arg, file)...)); err != nil {
		return err
	}
	text, sources, err := design.Netlist(ctx, file)
	if err := cmp.Or(err, con.files.Protect(sources...)); err != nil {
		return err
	}
	return con.files.Write(files.Output{Path: c.Output, Write: func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}})
}
