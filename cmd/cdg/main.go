// Command cdg tells whether the routing of an interconnection network can
// deadlock, livelock or lose packets, and shows why.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/memory"
	"github.com/cdg/cdg/internal/term"
)

// exitCode, as an error, ends a command that has already said why.
type exitCode int

const (
	exitOK          exitCode = 0
	exitUnsafe      exitCode = 1
	exitBadInput    exitCode = 2
	exitUndecided   exitCode = 3
	exitInterrupted exitCode = 130
	exitClosedPipe  exitCode = 141
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func exitFor(v analyze.Verdict) error {
	switch v {
	case analyze.Safe:
		return nil
	case analyze.Unsafe:
		return exitUnsafe
	default:
		return exitUndecided
	}
}

type commands struct {
	Check  checkCommand  `cmd:"" help:"Give verdicts on deadlock, livelock and delivery."`
	Fix    fixCommand    `cmd:"" help:"Find repairs, check them and weigh them."`
	Verify verifyCommand `cmd:"" help:"Confirm the evidence for a verdict, with a separate checker."`
	Sim    simCommand    `cmd:"" help:"Simulate, to see latency, throughput, livelock and starvation."`
	Sweep  sweepCommand  `cmd:"" help:"Check every failure of cables or routers, or every size in a range."`
	Route  routeCommand  `cmd:"" help:"Show the paths between endpoints, the figures of a routing, or the setting of a switch."`
	Draw   drawCommand   `cmd:"" help:"Draw the network, its dependencies, a cycle or its turns."`
	Export exportCommand `cmd:"" help:"Write the routing as a table."`
	List   listCommand   `cmd:"" help:"List the built-in names and their options."`

	Completion completionCommand `cmd:"" help:"Print the script that completes commands in bash, zsh or fish."`

	Version kong.VersionFlag `help:"Print the version."`
}

const description = `Tells whether the routing of an interconnection network can deadlock, livelock or lose packets, and shows why.

Examples:

	cdg check ring:4
	cdg check mesh:8x8 --routing west-first
	cdg check routes.csv

Exit codes: 0 safe or done, 1 unsafe or failed, 2 bad input or usage, 3 undecided.`

// console is what a command may touch of the world.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	colour         bool
	meter          *meter
}

func main() {
	if code, done := memory.Supervise((&console{stderr: os.Stderr}).outOfMemory); done {
		os.Exit(code)
	}
	con := &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(int(run(con.guard(con.attach(context.Background())), con, os.Args[1:])))
}

func run(ctx context.Context, con *console, args []string) exitCode {
	if len(args) > 0 && args[0] == "help" {
		args = append(args[1:], "--help")
	}
	stdout := &watchedWriter{to: con.stdout}
	con.stdout = stdout
	parser := newParser(kong.Writers(con.stdout, con.stderr), kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(con),
		kong.Exit(func(code int) { os.Exit(int(con.ending(ctx, exitCode(code), stdout.err))) }))
	command, err := parser.Parse(args)
	if err != nil {
		help := "cdg"
		if at := (*kong.ParseError)(nil); errors.As(err, &at) && at.Context != nil && at.Context.Selected() != nil {
			help += " " + at.Context.Selected().Name
		}
		return con.ending(ctx, fmt.Errorf("%w\nsee %s --help", err, help), stdout.err)
	}
	err = command.Run()
	return con.ending(ctx, err, stdout.err)
}

func newParser(more ...kong.Option) *kong.Kong {
	return kong.Must(&commands{}, append(more,
		kong.Name("cdg"), kong.Description(description), kong.Vars{"version": "cdg " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.ExplicitGroups([]kong.Group{
			{Key: "design", Title: "Design (each wins over the same key of a design file):"},
			{Key: "sim", Title: "Simulation (keys of a design file too; none narrows a verdict):"},
		}),
	)...)
}

func (con *console) complain(err error) {
	con.meter.clear()
	for line := range strings.Lines(err.Error()) {
		_, _ = fmt.Fprintln(con.stderr, "cdg:", term.Printable(strings.TrimSuffix(line, "\n")))
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
