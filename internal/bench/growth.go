package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/text"
)

// growth is one command on an input of a usual size, and on one with ten times the routers.
type growth struct {
	line, want string // MESH in line stands for the topology, and ROUTERS for its size
	side       int    // of the usual mesh, which is square and even
	input      input  // writes the files that line names, if any
	setup      string // a line to run first, untimed
}

// growths gives the rows that are wanted. Each also answers to the word "growth".
func growths(wanted *regexp.Regexp) []growth {
	const wrote, duato = `^(Wrote.*\n)?$`, " --routing duato --wait any --reuse empty"
	all := []growth{
		{line: "check MESH --routing xy", want: provedSafe, side: 64},
		{line: "check MESH" + duato, want: provedSafe, side: 32},
		{line: "check MESH --routing minimal --format html", want: `How it deadlocks`, side: 32},
		{line: "check MESH --routing xy --baseline yx.yaml", want: provedSafe, side: 16, input: withKeys("yx.yaml", yx)},
		{line: "fix MESH --routing minimal", want: `Fixes, best first`, side: 12},
		{line: "fix mixed.paths", want: `Fixes, best first`, side: 6, input: pathList("mixed.paths", mesh.mixed)},
		{line: "synth random:ROUTERS,degree=8", want: `lower bound`, side: 4},
		{
			line: "verify MESH --routing xy proof.json", want: `Confirmed`, side: 12,
			setup: "check MESH --routing xy --evidence proof.json",
		},
		{line: "sim MESH --routing xy --load 0.005", want: `outcome +ok`, side: 16},
		{line: "sim MESH --routing xy --trace trace.csv.gz", want: `the whole trace arrived`, side: 8, input: meshTrace},
		{line: "draw MESH --routing xy -o mesh.svg", want: wrote, side: 32},
		{line: "export MESH --routing xy -o mesh.csv", want: wrote, side: 12},
		{line: "route MESH --routing xy", want: `busiest link`, side: 16},
		{line: "sweep MESH --routing up-down --fail-links 1", want: `Safe in every case`, side: 6},
		{line: "netlist xy.yaml -o xy.netlist", want: wrote, side: 16, input: meshModule},

		{line: "check mesh.edges --routing up-down", want: provedSafe, side: 16, input: edgeList},
		{line: "check mesh.dot --routing up-down", want: provedSafe, side: 16, input: dotGraph},
		{line: "check mesh.gml --routing up-down", want: provedSafe, side: 16, input: gmlGraph},
		{line: "check mesh.graphml --routing up-down", want: provedSafe, side: 16, input: graphML},
		{line: "check xy.csv", want: provedSafe, side: 12, input: xyTable},
		{line: "check xy.paths", want: provedSafe, side: 8, input: pathList("xy.paths", mesh.next)},
		{line: "check MESH --routing xy.star", want: provedSafe, side: 32, input: example("xy.star")},
		{line: "check xy.yaml", want: provedSafe, side: 16, input: meshModule},
		{line: "check booksim.cfg", want: provedSafe, side: 32, input: bookSimMesh},
		{line: "check mesh.anynet --routing up-down", want: provedSafe, side: 16, input: anynet},
		{line: "check config.ini", want: provedSafe, side: 16, input: gem5Mesh},
		{line: "check noxim.yaml", want: provedSafe, side: 32, input: noximMesh},
		{line: "check floogen-xy.yml", want: provedSafe, side: 10, input: floogenMesh("xy")},
		{line: "check floogen-id.yml", want: provedSafe, side: 10, input: floogenMesh("id")},
		{line: "check infiniband", want: provedSafe, side: 12, input: subnetDumps},
		{line: "check ethernet", want: provedSafe, side: 8, input: routeDumps},
		{line: "check replies.yaml", want: provedSafe, side: 16, input: withKeys("replies.yaml", replies)},
		{line: "check directory.yaml", want: provedSafe, side: 8, input: withKeys("directory.yaml", directory)},
		{line: "check MESH --routing xy --multicast tree", want: deadlocks, side: 8},
		{line: "check two-path.yaml", want: provedSafe, side: 8, input: withKeys("two-path.yaml", twoPath)},
	}
	return slices.DeleteFunc(all, func(g growth) bool { return !wanted.MatchString("growth " + g.line) })
}

func (b *bench) printGrowth(ctx context.Context, rows []growth) error {
	for i, g := range rows {
		if i == 0 {
			fmt.Println("| Command | Routers | Time | Memory | Time for ten times the routers | Memory |")
			fmt.Println("|---|---|---|---|---|---|")
		}
		figures, err := g.figures(ctx, b)
		if errors.Is(err, errSkipped) {
			figures = err.Error() + " | | |"
		} else if err != nil {
			return fmt.Errorf("%s: %w", g.line, err)
		}
		fmt.Printf("| `%s` | %s | %s |\n", g.line, text.Number(g.side*g.side), figures)
	}
	return nil
}

func (g growth) figures(ctx context.Context, b *bench) (string, error) {
	small, err := g.measure(ctx, *b, mesh{g.side, g.side})
	if err != nil {
		return "", err
	}
	once := *b
	once.runs = 1
	large, err := g.measure(ctx, once, mesh{g.side * 5 / 2, g.side * 4})
	return fmt.Sprintf("%.3f s | %d MB | %.3f s (x%.1f) | %d MB (x%.1f)", small.seconds, small.memory,
		large.seconds, large.seconds/small.seconds,
		large.memory, float64(large.memory)/float64(max(1, small.memory))), err
}

// measure runs the row in a folder of its own.
func (g growth) measure(ctx context.Context, b bench, m mesh) (u usage, err error) {
	if b.dir, err = os.MkdirTemp(b.dir, "growth"); err != nil {
		return u, err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	if g.input != nil {
		if err := g.input(b.dir, m); err != nil {
			return u, err
		}
	}
	fill := strings.NewReplacer("MESH", m.String(), "ROUTERS", fmt.Sprint(m.routers())).Replace
	if g.setup != "" {
		if _, err := b.run(ctx, provedSafe, fill(g.setup)); err != nil {
			return u, err
		}
	}
	return b.run(ctx, g.want, fill(g.line))
}
