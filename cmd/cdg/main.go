// Command cdg tells whether the routing of an interconnection network can
// deadlock, livelock or lose packets, and shows why.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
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

// unsafeIf is the outcome of a command that has printed its report.
func unsafeIf(fault bool) error {
	if fault {
		return exitUnsafe
	}
	return nil
}

// console is what a command may touch of the world.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	columns        int // of the terminal on standard output, or 0
	colour         bool
	meter          *meter
	disk           files.Disk
	files          files.Plan
	networks       []*routing.Network // those that the report may name
}

func main() {
	con := &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(int(run(con.guard(con.attach(context.Background())), con, os.Args[1:])))
}

func run(ctx context.Context, con *console, args []string) exitCode {
	if len(args) > 0 && args[0] == "help" {
		args = append(args[1:], "--help")
	}
	stdout := &watchedWriter{to: con.stdout}
	con.stdout = stdout
	exit := func(code int) { os.Exit(int(con.ending(ctx, exitCode(code), stdout.err))) }
	parser := newParser(args, kong.Writers(con.stdout, con.stderr),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(con), kong.Exit(exit))
	command, err := parser.Parse(args)
	if err != nil {
		help := "cdg"
		if at, ok := errors.AsType[*kong.ParseError](err); ok && at.Context != nil && at.Context.Selected() != nil {
			help += " " + at.Context.Selected().Name
		}
		return con.ending(ctx, fmt.Errorf("%w\nsee %s --help", err, help), stdout.err)
	}
	err = command.Run()
	return con.ending(ctx, err, stdout.err)
}

func (con *console) complain(err error) {
	con.meter.clear()
	prefix := "cdg: "
	for line := range strings.Lines(err.Error()) {
		if line == "\n" {
			prefix = "" // what follows a blank line is there to be copied
		}
		_, _ = fmt.Fprintln(con.stderr, prefix+text.Printable(strings.TrimSuffix(line, "\n")))
	}
}

// noteUnused says which flags had no bearing on what a command made, and why.
func (con *console) noteUnused(flags []string, why string) {
	if len(flags) > 0 {
		con.complain(fmt.Errorf("note: %s had no effect: %s", text.Join(flags, "and"), why))
	}
}
