package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

func drawBenchmarks() []benchmark {
	return []benchmark{{"what `--draw` adds to `check mesh:64x64`", "20% or 0.2 s, 1 MB", drawingCost}}
}

func drawingCost(ctx context.Context, b *bench) (result, error) {
	plain, err := b.measure(ctx, deadlocks, b.cdg, "check", "mesh:64x64")
	if err != nil {
		return result{}, err
	}
	drawn, err := b.measure(ctx, deadlocks, b.cdg, "check", "mesh:64x64", "--draw", "mesh.svg")
	if err != nil {
		return result{}, err
	}
	svg, err := os.Stat(filepath.Join(b.dir, "mesh.svg"))
	if err != nil {
		return result{}, err
	}
	added := (drawn.time - plain.time).Seconds()
	return result{
		fmt.Sprintf("%+.0f%%, %+.3f s, an SVG of %d kB", 100*added/plain.time.Seconds(), added, svg.Size()/1000),
		added < max(0.2, 0.2*plain.time.Seconds()) && svg.Size() < 1e6,
	}, nil
}
