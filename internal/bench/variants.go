package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// twice measures one command line with each of two endings.
func (b *bench) twice(ctx context.Context, want, line, one, other string) (first, second usage, err error) {
	if first, err = b.run(ctx, want, line+" "+one); err == nil {
		second, err = b.run(ctx, want, line+" "+other)
	}
	return first, second, err
}

const saturated = "sim mesh:8x8 --routing xy --load 1"

func saturatedMemory(ctx context.Context, b *bench) (string, error) {
	short, long, err := b.twice(ctx, `delivered +[0-9,]+ packets`, saturated, "--cycles 50000", "--cycles 500000")
	return fmt.Sprintf("%d MB, then %d MB", short.memory, long.memory), err
}

func drawingCost(ctx context.Context, b *bench) (string, error) {
	plain, drawn, err := b.twice(ctx, deadlocks, "check mesh:64x64", "", "--draw mesh.svg")
	if err != nil {
		return "", err
	}
	svg, err := os.Stat(filepath.Join(b.dir, "mesh.svg"))
	if err != nil {
		return "", err
	}
	added := drawn.seconds - plain.seconds
	return fmt.Sprintf("%+.0f%%, %+.3f s, an SVG of %d kB", 100*added/plain.seconds, added, svg.Size()/1000), nil
}

// pageCost is the time of a check with an HTML report, as a multiple of that without.
func pageCost(line, want string) benchmark {
	return benchmark{"`" + line + "` as HTML, beside text", func(ctx context.Context, b *bench) (string, error) {
		plain, page, err := b.twice(ctx, want, line, "", "--report html=page.html")
		return fmt.Sprintf("%.2f times as long", page.seconds/plain.seconds), err
	}}
}

func sweepOnTwoWorkers(ctx context.Context, b *bench) (string, error) {
	one, two, err := b.twice(ctx, `\b512 `, "sweep torus:16x16 --routing up-down --fail-links 1 --workers", "1", "2")
	return fmt.Sprintf("%.2f times as fast", one.seconds/two.seconds), err
}

const largeRun = "sim mesh:64x64 --routing xy --vcs 2 --reuse tail --load 0.025 --cycles 10000"

func simOnTwoCores(ctx context.Context, b *bench) (string, error) {
	one, err := b.onCores(1).run(ctx, `outcome +ok`, largeRun)
	if err != nil {
		return "", err
	}
	two, err := b.onCores(2).run(ctx, `outcome +ok`, largeRun)
	return fmt.Sprintf("%.2f times as fast", one.seconds/two.seconds), err
}
