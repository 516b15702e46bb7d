package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// longRun is the seconds past which one run is steady enough.
const longRun = 10

// usage is what one process took.
type usage struct {
	seconds float64
	memory  int64 // peak, in MB
}

// build compiles a command into the scratch folder.
func (b *bench) build(ctx context.Context, pkg string) (program string, err error) {
	program = filepath.Join(b.dir, path.Base(pkg))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", program, pkg).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return program, nil
}

// measure runs a program in the scratch folder, and gives its median run. The
// output must match want, so that a run that failed fast is not taken for a fast one.
func (b *bench) measure(ctx context.Context, want, program string, args ...string) (usage, error) {
	var runs []usage
	for len(runs) == 0 || len(runs) < b.runs && runs[0].seconds < longRun {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir, cmd.Env = b.dir, append(os.Environ(), b.env...)
		start := time.Now()
		out, err := cmd.CombinedOutput()
		took := time.Since(start).Seconds()
		if cmd.ProcessState == nil || ctx.Err() != nil {
			return usage{}, cmp.Or(ctx.Err(), err)
		}
		if !regexp.MustCompile(want).Match(out) {
			return usage{}, fmt.Errorf("the output of %s does not match %q:\n%s", program, want, out)
		}
		runs = append(runs, usage{took, peakMB(cmd.ProcessState)})
	}
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.seconds, b.seconds) })
	return runs[len(runs)/2], nil
}

// run is measure for a command line of cdg.
func (b *bench) run(ctx context.Context, want, line string) (usage, error) {
	return b.measure(ctx, want, b.cdg, strings.Fields(line)...)
}

// onCores is b with its Go programs held to so many cores.
func (b *bench) onCores(n int) *bench {
	held := *b
	held.env = []string{fmt.Sprint("GOMAXPROCS=", n)}
	return &held
}
