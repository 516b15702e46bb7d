// Command bench times whole runs of cdg beside their peers, and prints the ratios
// as the Markdown table of docs/performance.md. Run it from the project's root,
// on an idle machine:
//
//	go run ./internal/bench [-only REGEXP] [-runs N]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// benchmark is one row of the table.
type benchmark struct {
	name   string
	target string
	// run gives the figure, or errSkipped.
	run func(ctx context.Context, b *bench) (string, error)
}

var errSkipped = errors.New("skipped")

// bench is what benchmarks share.
type bench struct {
	cdg, dir  string // the binary, and a scratch folder
	runs      int
	peer      string // a yardstick to use in place of the built-in one
	yardstick time.Duration
}

func main() {
	only := flag.String("only", "", "run the benchmarks whose names match this regular expression")
	b := &bench{}
	flag.IntVar(&b.runs, "runs", 3, "take the median of this many runs")
	flag.StringVar(&b.peer, "yardstick", "", "a program to run, with the argument 256, in place of the built-in yardstick")
	flag.Parse()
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
	if b.dir, err = os.MkdirTemp("", "cdg-bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	b.cdg = filepath.Join(b.dir, "cdg")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", b.cdg, "./cmd/cdg").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	fmt.Println("| Benchmark | Measured | Target |\n|---|---|---|")
	for _, mark := range benchmarks() {
		if !wanted.MatchString(mark.name) {
			continue
		}
		figure, err := mark.run(ctx, b)
		if errors.Is(err, errSkipped) {
			figure = err.Error()
		} else if err != nil {
			return fmt.Errorf("%s: %w", mark.name, err)
		}
		fmt.Printf("| %s | %s | %s |\n", mark.name, figure, mark.target)
	}
	if b.yardstick > 0 {
		fmt.Printf("\nThe yardstick took %.2f s.\n", b.yardstick.Seconds())
	}
	return nil
}

// usage is what one process took.
type usage struct {
	time   time.Duration
	memory int64 // peak, in MB
	output string
}

// measure runs a program in the scratch folder, and gives its median run. The
// output must match want, so that a run that failed fast is not taken for a fast one.
func (b *bench) measure(ctx context.Context, want, program string, args ...string) (usage, error) {
	var runs []usage
	for range max(1, b.runs) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir = b.dir
		start := time.Now()
		out, err := cmd.CombinedOutput()
		took := time.Since(start)
		if cmd.ProcessState == nil || ctx.Err() != nil {
			return usage{}, err
		}
		if !regexp.MustCompile(want).Match(out) {
			return usage{}, fmt.Errorf("the output of %s does not match %q:\n%s", program, want, out)
		}
		runs = append(runs, usage{took, peakMB(cmd.ProcessState), string(out)})
	}
	slices.SortFunc(runs, func(a, b usage) int { return int(a.time - b.time) })
	return runs[len(runs)/2], nil
}

// ratio words u as a share of the yardstick's time.
func (b *bench) ratio(ctx context.Context, u usage) (string, error) {
	if b.yardstick == 0 {
		var err error
		if b.yardstick, err = b.timeYardstick(ctx); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%.2g of the yardstick, %d MB", u.time.Seconds()/b.yardstick.Seconds(), u.memory), nil
}

// besideYardstick is the benchmark of one cdg command line. Each of setup runs first, untimed.
func besideYardstick(line, want, target string, setup ...func(context.Context, *bench) error) benchmark {
	return benchmark{"`" + line + "`", target, func(ctx context.Context, b *bench) (string, error) {
		for _, prepare := range setup {
			if err := prepare(ctx, b); err != nil {
				return "", err
			}
		}
		u, err := b.measure(ctx, want, b.cdg, strings.Fields(line)...)
		if err != nil {
			return "", err
		}
		return b.ratio(ctx, u)
	}}
}
