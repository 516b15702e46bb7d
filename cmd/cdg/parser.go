package main

import (
	"runtime/debug"

	"github.com/alecthomas/kong"

	"github.com/cdg/cdg/internal/format/designfile"
)

const description = `Tells whether the routing of an interconnection network can deadlock, livelock, starve ` +
	`or lose packets, and shows why.

Examples:

	cdg check ring:4
	cdg check mesh:8x8 --routing west-first
	cdg check routes.csv

Exit codes: 0 safe or done, 1 unsafe or failed, 2 bad input or usage, 3 undecided.`

// commands gives every command or, if args start with one that needs no other, only that.
// Reading the flags of them all would take longer than checking a small design.
func commands(args []string) (chosen []kong.Option) {
	keys, withRuns := newDesignFlags(designfile.Offered), newDesignFlags(designfile.Run)
	for _, c := range []struct {
		name  string
		flags interface{ Help() string }
		help  string
	}{
		{"check", &checkCommand{Design: withRuns}, "Give verdicts on deadlock, livelock, delivery and starvation."},
		{"fix", &fixCommand{Design: withRuns}, "Find repairs, check them and weigh them."},
		{"synth", &synthCommand{Design: keys}, "Make a safe, balanced routing for a topology."},
		{"verify", &verifyCommand{Design: keys}, "Confirm the evidence for a verdict, with a separate checker."},
		{"sim", &simCommand{Design: withRuns}, "Simulate, to see latency, throughput, livelock and starvation."},
		{"sweep", &sweepCommand{Design: keys}, "Check every failure of cables or routers, or every size in a range."},
		{"route", &routeCommand{Design: keys},
			"Show the paths between endpoints, the figures of a routing, or the setting of a switch."},
		{"draw", &drawCommand{Design: keys}, "Draw the network, its dependencies, a cycle or its turns."},
		{"export", &exportCommand{Design: keys}, "Write the routing as a table or a Verilog module."},
		{"netlist", &netlistCommand{Design: keys},
			"Save the netlist of a Verilog routing, for machines without Yosys."},
		{"list", &listCommand{}, "List the built-in names and their options."},
		{"completion", &completionCommand{}, "Print the script that completes commands in bash, zsh or fish."},
	} {
		command := kong.DynamicCommand(c.name, c.help, "", c.flags)
		if len(args) > 0 && args[0] == c.name && c.name != "completion" {
			return []kong.Option{command}
		}
		chosen = append(chosen, command)
	}
	return chosen
}

// newParser gives a parser for args. With none it knows every command.
func newParser(args []string, more ...kong.Option) *kong.Kong {
	var root struct {
		Version kong.VersionFlag `help:"Print the version."`
	}
	return kong.Must(&root, append(append(commands(args), more...),
		kong.Name("cdg"), kong.Description(description), kong.Vars{"version": "cdg " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.ExplicitGroups([]kong.Group{
			{Key: "design", Title: "Design (each wins over the same key of a design file):"},
			{Key: "infiniband", Title: "InfiniBand (keys of a design file too):"},
			{Key: "sim", Title: "Simulation (keys of a design file too; none narrows a verdict):"},
		}),
	)...)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
