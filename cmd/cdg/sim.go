package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cdg/cdg/internal/draw"
	"github.com/cdg/cdg/internal/draw/scene"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

type simCommand struct {
	Arg            string      `arg:"" optional:"" name:"design" help:"Any design that check takes."`
	Replay         string      `placeholder:"EVIDENCE" help:"Drive the deadlock in a file of cdg check --evidence into place, and show that nothing moves."`
	FindSaturation bool        `help:"Search for the load at which latency reaches three times that at zero load."`
	PerSource      bool        `help:"List the figures of every source."`
	Draw           string      `placeholder:"FILE" help:"Draw where packets waited, and any fault: .svg, .dot, .png or .pdf."`
	Plot           string      `placeholder:"FILE" help:"Chart latency against load, and service by source: .svg, .png or .pdf."`
	Heat           string      `placeholder:"FILE" help:"Draw how busy each link was, and how full its buffers: .svg, .dot, .png or .pdf."`
	Timeline       string      `placeholder:"FILE" help:"Write where some packets were in each cycle, as JSON that Perfetto opens."`
	Follow         []string    `placeholder:"PACKETS" sep:"none" help:"The packets of the timeline: a number, a range such as 10-20, or a flow such as 'a->*'. May be repeated."`
	Output         formatFlags `embed:""`
	Design         designFlags `embed:"" group:"design"`
}

func (*simCommand) Help() string {
	return `With --load, sources inject all the time. With --pattern or --batch and no load, they send one batch. ` +
		`With none of the three, the traffic is uniform at load 0.5.

--priority, --load and --seed take lists with commas, and give one table.

Examples:

	cdg sim ring:4
	cdg sim mesh:8x8 --routing xy --pattern transpose --load 0.05,0.1,0.15 --seeds 5
	cdg sim mesh:8x8 --routing deflection --load 0.2 --priority oldest-first,golden
	cdg sim mesh:8x8 --routing xy --load 0.1,0.2,0.3 --plot load.svg --draw waiting.svg
	cdg sim mesh:8x8 --routing xy --find-saturation
	cdg sim mesh:8x8 --routing xy --trace packets.csv --heat use.svg --timeline packets.json
	cdg check ring:4 --evidence proof.json; cdg sim ring:4 --replay proof.json

Exit codes: 0 ok, unsettled or saturated, 1 deadlock, livelock, starvation or a lost packet, 2 bad input or usage.`
}

func (c *simCommand) Run(ctx context.Context, con *console) error {
	out, err := c.plan(ctx, con)
	if err != nil {
		return err
	}
	heat, err := draw.WriterFor(ctx, c.Heat)
	if err != nil {
		return err
	}
	s := c.Design.on(c.Arg)
	file, err := s.describe(con)
	if err != nil {
		return err
	}
	policies, err := design.Priorities(file)
	if err != nil {
		return err
	}
	if len(policies) > 1 {
		// Other commands take only one.
		file.Priority.Value, s = policies[0].String(), s.with("priority")
	}
	d, plan, err := s.build(ctx, con, file)
	if err != nil {
		return err
	}
	if err := c.observe(plan, d); err != nil {
		return err
	}
	start := time.Now()
	ask := report.SimRequest{Args: s.verdictArgs(), Flags: s.flags, Replay: c.Replay, PerSource: c.PerSource}
	var runs []experiment.Run
	switch {
	case c.FindSaturation && len(policies) > 1:
		err = errors.New("--find-saturation is for one policy; give one priority")
	case c.FindSaturation:
		if ask.Saturation, err = plan.FindSaturation(ctx, d); err == nil {
			runs = ask.Saturation.Runs
		}
	case c.Replay == "":
		runs, err = plan.Compare(ctx, d, policies)
	default:
		if err = fitsReplay(s.flags, plan, policies); err == nil {
			runs, err = c.replay(ctx, con, d, plan)
		}
	}
	if _, astray := errors.AsType[*livelock.AstrayError](err); astray && c.Replay == "" {
		check := text.Command(append([]string{"cdg", "check"}, s.verdictArgs()...)...)
		con.complain(fmt.Errorf("%s: %w\nto list the broken routes: %s", s.arg, err, check))
		return exitUnsafe
	}
	if err != nil {
		return err
	}
	took := time.Since(start)
	found := report.NewSim(plan, runs, ask)
	out.draw(func() *scene.Scene { return drawWorst(draw.Sim, runs, found) })
	if c.Heat != "" {
		out.products = append(out.products, heat.File(c.Heat, drawWorst(draw.Usage, runs, found)))
	}
	if c.Timeline != "" {
		run := runs[worstOf(runs, found)]
		found.AddTimeline(run)
		out.products = append(out.products, report.TimelineFile(c.Timeline, run))
	}
	if c.Plot != "" {
		out.products = append(out.products, report.PlotFile(c.Plot, found))
	}
	if err := out.emit(found); err != nil {
		return err
	}
	con.showSpeed(runs, took)
	return unsafeIf(found.Outcome.Fault())
}

// plan refuses the outputs that cannot be written.
func (c *simCommand) plan(ctx context.Context, con *console) (*outputs, error) {
	switch {
	case c.Replay != "" && (c.FindSaturation || c.Heat+c.Timeline != ""):
		return nil, errors.New("--find-saturation, --heat and --timeline cannot apply: --replay has no traffic; " +
			"--draw shows its deadlock")
	case c.Follow != nil && c.Timeline == "":
		return nil, errors.New("--follow chooses the packets of a timeline; add --timeline FILE")
	case c.Heat == "-" || c.Timeline == "-":
		return nil, errors.New("standard output has the report; name a file for --heat or --timeline")
	}
	if c.Plot != "" {
		if c.Replay != "" {
			return nil, errors.New("--plot cannot apply: --replay has no load and delivers nothing; " +
				"--draw shows its deadlock")
		}
		if err := report.CheckPlot(c.Plot); err != nil {
			return nil, err
		}
	}
	out, err := c.Output.plan(ctx, con, nil, c.Draw, c.Plot, c.Heat, c.Timeline)
	return out, cmp.Or(err, con.files.Protect(c.Replay))
}

// observe has the runs keep what the heat map and the timeline show.
func (c *simCommand) observe(plan *experiment.Plan, d *routing.Design) error {
	if c.Heat != "" {
		plan.MeasureUsage()
	}
	if c.Timeline == "" {
		return nil
	}
	return plan.Follow(d.Network, c.Follow)
}

// worstOf is the run with the worst outcome, at the highest load that had it.
func worstOf(runs []experiment.Run, found *report.Sim) int {
	worst := -1
	for i, run := range runs {
		if run.Outcome == found.Outcome && (worst < 0 || run.Config.Load > runs[worst].Config.Load) {
			worst = i
		}
	}
	return worst
}

func drawWorst(
	picture func(run experiment.Run, pattern, reason string) *scene.Scene, runs []experiment.Run, found *report.Sim,
) *scene.Scene {
	worst := worstOf(runs, found)
	s := picture(runs[worst], found.Pattern, found.Runs[worst].Reason)
	if len(runs) > 1 {
		which := "One of " + text.Count(len(runs), "run") + ": the worst outcome, at the highest load that had it."
		s.Caption = slices.Insert(s.Caption, 0, which)
	}
	return s
}

// fitsReplay refuses the flags that a replay has no use for.
func fitsReplay(flags designfile.Flags, plan *experiment.Plan, policies []routing.Priority) error {
	for _, flag := range flags.Names(designfile.Offered, designfile.Run) {
		if !slices.Contains([]string{"--cycles", "--seed", "--router-delay", "--link-delay", "--delays"}, flag) {
			const why = "--replay runs the packets and buffers of the witness, and nothing else"
			return fmt.Errorf("%s cannot apply: %s", flag, why)
		}
	}
	seeds := flags.Get("seed") != "" && plan.Configs[0].Seed != plan.Configs[len(plan.Configs)-1].Seed
	if len(policies) > 1 || seeds {
		return errors.New("--replay is one run; give one priority and one seed")
	}
	return nil
}

func (c *simCommand) replay(
	ctx context.Context, con *console, d *routing.Design, plan *experiment.Plan,
) ([]experiment.Run, error) {
	evidence, err := readEvidence(con, c.Replay, c.Arg)
	if err != nil {
		return nil, err
	}
	run, err := plan.Replay(ctx, d, evidence)
	return []experiment.Run{run}, files.At(c.Replay, 0, err)
}

// showSpeed writes to a terminal only, so that saved output is the same each time.
func (con *console) showSpeed(runs []experiment.Run, took time.Duration) {
	if con.meter == nil {
		return
	}
	var cycles int64
	for _, run := range runs {
		cycles += run.Cycles
	}
	rate := text.Number(int64(float64(cycles) / max(took.Seconds(), 1e-6)))
	_, _ = fmt.Fprintf(con.stderr, "%s in %.2f s, %s a second\n", text.Count(cycles, "cycle"), took.Seconds(), rate)
}
