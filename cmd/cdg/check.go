package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze/gate"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/analyze/repair/subnet"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

type checkCommand struct {
	Designs    []string    `arg:"" optional:"" name:"design" help:"A topology such as mesh:8x8, a design file (.yaml), a table (.csv, or - for standard input), a path list (.paths), a graph, a file of BookSim, gem5, Noxim, floogen, ns-3 or containerlab, a folder or tar archive of InfiniBand or Ethernet dumps, or a folder of designs."`
	ListCycles count       `placeholder:"N" help:"List the N shortest cycles, with the flow behind each edge."`
	Evidence   string      `placeholder:"FILE" help:"Write the proofs and examples as JSON, for cdg verify."`
	Draw       string      `placeholder:"FILE" help:"Draw the network with the finding on it: .svg, .dot, .png or .pdf."`
	Testbench  string      `placeholder:"FILE" help:"Write Verilog that replays the hops of each finding on the route module."`
	Gate       gateFlags   `embed:""`
	Proof      proofFlags  `embed:""`
	Output     formatFlags `embed:"" set:"formats=text, json, markdown, junit, github or html"`
	Design     designFlags `embed:"" group:"design"`
}

// mostListed bounds --list-cycles and --list-paths.
const mostListed = 100_000

func (*checkCommand) Help() string {
	return `Examples:

	cdg check ring:4
	cdg check torus:8x8 --routing dateline
	cdg check mesh:8x8 --forbid NW --forbid SW
	cdg check routes.csv --switching cut-through --format json
	cdg check designs/ --format github --report junit=cdg.xml
	cdg check -s opensm-subnet.lst -f opensm.fdbs
	cdg check designs/ --baseline old/designs/

A design file or the flags may state the verdicts expected, limits and a simulation; ` +
		`the exit code then says whether the design met them.

Exit codes: 0 safe or as expected, 1 unsafe or failed, 2 bad input or usage, 3 undecided. ` +
		`Among several designs, 2 outranks 1, which outranks 3.`
}

// checkRun is what one run of check has gathered.
type checkRun struct {
	*checkCommand
	con      *console
	out      *outputs
	list     design.Listing
	baseline *cdg.Graph // if --baseline names one design

	report *report.Check
	inputs []string
	tests  []gate.Test
}

func (c *checkCommand) Run(ctx context.Context, con *console) error {
	if c.Designs == nil {
		subnet := c.Design.on("").arg
		if subnet == "" {
			return fmt.Errorf("%w\nsee cdg check --help", design.ErrUnnamed)
		}
		c.Designs = []string{subnet}
	}
	r := &checkRun{checkCommand: c, con: con, report: report.NewCheck()}
	r.list.Disk = &con.disk
	for _, arg := range c.Designs {
		if err := r.list.Add(arg); err != nil {
			r.fail(arg, err)
		}
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if err := r.checkAll(ctx); err != nil {
		return err
	}
	if unread := r.list.Unread(r.inputs); r.report.Errors == nil && len(unread) > 0 {
		const warning = "not checked, as no design uses it: %s; name it to check it"
		con.complain(fmt.Errorf(warning, text.Some(unread, 5, filepath.ToSlash)))
	}
	switch err := r.out.emit(r.report); {
	case err != nil:
		return err
	case r.report.Errors != nil:
		return exitBadInput
	case gate.Worst(r.tests) == gate.Undecided:
		return exitUndecided
	}
	return unsafeIf(gate.Worst(r.tests) == gate.Failed)
}

// prepare finds the mistakes in the flags, before any long work.
func (r *checkRun) prepare(ctx context.Context) (err error) {
	switch several := len(r.list.Designs) > 1; {
	case r.ListCycles > mostListed:
		return fmt.Errorf("--list-cycles: the limit is %d", mostListed)
	case r.Evidence != "" && several:
		return errors.New("--evidence holds one design; check them one at a time")
	case r.Testbench != "" && several:
		return errors.New("--testbench replays one design; check them one at a time")
	case r.Draw != "" && several:
		return errors.New("--draw shows one design; check them one at a time, or use --report html=FILE")
	}
	if err := r.Gate.validate(); err != nil {
		return err
	}
	formats := []string{"markdown", "junit", "github", "html"}
	if r.out, err = r.Output.plan(ctx, r.con, formats, r.Draw, r.Evidence, r.Testbench); err != nil {
		return err
	}
	return r.con.files.Protect(slices.Concat(r.list.Designs, r.list.Others, []string{r.Gate.Baseline})...)
}

// checkAll describes every design before it checks the first, to refuse an output that is an input of any.
func (r *checkRun) checkAll(ctx context.Context) error {
	args := r.list.Designs
	described, faults := make([]*designfile.File, len(args)), make([]error, len(args))
	for i, arg := range args {
		described[i], faults[i] = r.Design.on(arg).describe(r.con)
		if errors.Is(faults[i], files.ErrInput) {
			return faults[i]
		}
		r.inputs = append(r.inputs, design.Inputs(arg, described[i])...)
	}
	r.loadBaseline(ctx)
	for i, arg := range args {
		err := faults[i]
		if err == nil {
			err = r.check(ctx, r.Design.on(arg), described[i])
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, files.ErrInput) && len(args) == 1:
			return err
		case err != nil:
			r.fail(arg, err)
		}
	}
	return nil
}

// fail records a design that could not be checked. The others go on.
func (r *checkRun) fail(arg string, err error) {
	if alone := slices.Equal(r.Designs, []string{arg}); !alone && !strings.Contains(err.Error(), arg) {
		err = fmt.Errorf("%s: %w", arg, err)
	}
	r.spare(r.Design.on(arg).args()...)
	r.con.complain(err)
	r.report.AddError(report.NewError(arg, err))
}

// spare keeps the reports, which are still written, off the files of a design that could not be loaded.
func (r *checkRun) spare(args ...string) {
	if r.con.files.Replaces() {
		_ = r.con.files.Protect(design.Mentioned(args...)...) // the write will say it
	}
}

// check adds the findings on a design to the report, with the products that were asked for.
func (r *checkRun) check(ctx context.Context, s subject, file *designfile.File) error {
	r.Gate.apply(file)
	if flags := s.flags.Names(designfile.Run); flags != nil && !file.Simulate.On {
		return needsSimulate(flags)
	}
	if r.Testbench != "" && file.Modules() == nil {
		return errors.New("--testbench cannot apply: the routing is not read from Verilog")
	}
	built, err := gate.Build(ctx, s.arg, file, r.con.stdin)
	if err != nil {
		return err
	}
	r.inputs = append(r.inputs, built.Design.Sources...)
	r.con.networks = append(r.con.networks, built.Design.Network)
	if err := cmp.Or(r.con.files.Protect(built.Design.Sources...), r.fitsJobs(built)); err != nil {
		return err
	}
	result, tests, err := built.Check(ctx, r.Proof.options(), r.Gate.rules())
	if err != nil {
		return err
	}
	ask := report.Request{Args: s.args(), Cycles: int(r.ListCycles), Evidence: r.Evidence}
	found, err := report.NewDesign(ctx, result, ask)
	if err != nil {
		return err
	}
	r.out.draw(func() *scene.Scene { return draw.Network(result) })
	if err := r.compare(ctx, s.arg, result, found); err != nil {
		return err
	}
	found.SetGate(tests, file)
	if slices.Contains(r.out.formats, "html") {
		repairs := func() (*repair.Result, error) { return r.repairs(ctx, file, result.Design) }
		if err := found.Illustrate(ctx, result, repairs); err != nil {
			return err
		}
	}
	if r.Evidence != "" {
		write := func(w io.Writer) error { return report.JSON(w, result.Evidence()) }
		r.out.products = append(r.out.products, files.Output{Path: r.Evidence, Write: write})
	}
	r.addTestbench(found, file)
	r.report.Add(found)
	r.tests = append(r.tests, tests...)
	return nil
}

func (r *checkRun) addTestbench(found *report.Design, file *designfile.File) {
	switch {
	case r.Testbench == "":
	case found.ModuleHops == nil:
		r.con.noteUnused([]string{"--testbench"}, "there is no finding to replay")
	default:
		write := func(w io.Writer) error { return found.Testbench(w, r.Testbench, file.Modules()) }
		r.out.products = append(r.out.products, files.Output{Path: r.Testbench, Write: write})
	}
}

// needsSimulate refuses the flags of a run, where none is to be made.
func needsSimulate(flags []string) error {
	if slices.Contains(flags, "--cycles") {
		return errors.New("--cycles is the length of a simulation; " +
			"add --simulate, or list cycles of dependencies with cdg check --list-cycles N")
	}
	return fmt.Errorf("%s is for the simulator; add --simulate", flags[0])
}

// fitsJobs refuses a flag that is about a single design, if s has several sets of jobs.
func (r *checkRun) fitsJobs(s *gate.Subject) error {
	switch {
	case r.Evidence != "":
		return s.NeedsOneSet("--evidence")
	case r.Draw != "":
		return s.NeedsOneSet("--draw")
	case r.baseline != nil:
		return s.NeedsOneSet("--baseline")
	case r.ListCycles > 0:
		return s.NeedsOneSet("--list-cycles")
	}
	return nil
}

// repairs finds what fix would: for a subnet, only what its switches can do.
func (r *checkRun) repairs(ctx context.Context, file *designfile.File, d *routing.Design) (*repair.Result, error) {
	options := repair.Within(file, r.Proof.options()).AttainableBy(d)
	routed, err := subnet.Of(ctx, file)
	if err != nil {
		return nil, err
	}
	if routed == nil {
		design.Remember(d, file)
		return repair.Find(ctx, d, options)
	}
	routed.Design.Name = d.Name
	found, err := subnet.Find(ctx, *routed, options)
	if err != nil {
		return nil, err
	}
	found.Close()
	return found.Result, nil
}
