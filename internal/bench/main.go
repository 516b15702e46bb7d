// Command bench times whole runs of cdg beside their peers, and prints the two
// Markdown tables of docs/dev/performance.md: the figures, and growth with size.
// Run it from the project's root, on an idle machine:
//
//	go run ./internal/bench [-only REGEXP] [-runs N] [-yardstick PROGRAM]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
)

// benchmark is one row of the table of figures.
type benchmark struct {
	name string
	// run gives the figure in words, or errSkipped if it lacks its peer or its input.
	run func(ctx context.Context, b *bench) (string, error)
}

var errSkipped = errors.New("skipped")

// bench is what benchmarks share.
type bench struct {
	cdg, dir  string // the binary, and a scratch folder
	runs      int
	env       []string // added for each program
	peer      string   // a yardstick to use in place of the built-in one
	yardstick float64  // its seconds, once they are known
}

func main() {
	only := flag.String("only", "", "run the benchmarks whose names match this regular expression")
	b := &bench{}
	flag.IntVar(&b.runs, "runs", 3, "take the median of this many runs, or of one that takes over 10 s")
	flag.StringVar(&b.peer, "yardstick", "",
		"a program to run, with the argument 256, in place of the built-in yardstick")
	flag.Parse()
	if b.peer != "" && filepath.Base(b.peer) != b.peer {
		// Programs run in the scratch folder.
		b.peer, _ = filepath.Abs(b.peer)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.all(ctx, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) all(ctx context.Context, only string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	marks := slices.DeleteFunc(benchmarks(), func(mark benchmark) bool { return !wanted.MatchString(mark.name) })
	grown := growths(wanted)
	if len(marks)+len(grown) == 0 {
		return fmt.Errorf("no benchmark matches %q", only)
	}
	if b.dir, err = os.MkdirTemp("", "cdg-bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	if b.cdg, err = b.build(ctx, "./cmd/cdg"); err != nil {
		return err
	}
	if err := b.printFigures(ctx, marks); err != nil {
		return err
	}
	return b.printGrowth(ctx, grown)
}

func (b *bench) printFigures(ctx context.Context, marks []benchmark) error {
	if len(marks) == 0 {
		return nil
	}
	fmt.Println("| Benchmark | Measured |\n|---|---|")
	for _, mark := range marks {
		figure, err := mark.run(ctx, b)
		if errors.Is(err, errSkipped) {
			figure = err.Error()
		} else if err != nil {
			return fmt.Errorf("%s: %w", mark.name, err)
		}
		fmt.Printf("| %s | %s |\n", mark.name, figure)
	}
	fmt.Println()
	if b.yardstick > 0 {
		fmt.Printf("The yardstick took %.2f s. Built by %s for %s/%s, on %d cores.\n\n",
			b.yardstick, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	}
	return nil
}
