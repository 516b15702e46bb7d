package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	provedSafe = `deadlock +safe`
	deadlocks  = `deadlock +UNSAFE`
)

func checkBenchmarks() []benchmark {
	return []benchmark{
		besideYardstick("check ring:4", deadlocks, "0.004"),
		besideYardstick("check mesh:256x256 --routing xy", provedSafe, "0.25, 500 MB"),
		{"the same with XY written as a user's Go function", "0.5, 500 MB", ownRouting},
		besideYardstick("check mesh:64x64 --routing duato", provedSafe, "0.5"),
		besideYardstick("check mesh:128x128 --routing duato", provedSafe, "2"),
		besideYardstick("check torus:32x32x32 --routing dateline", provedSafe, "1"),
		besideYardstick("check hypercube:14 --routing e-cube", provedSafe, "1"),
		besideYardstick("check mesh:32x32 --routing valiant", provedSafe, "1"),
		besideYardstick("check mesh:1024x1024 --routing xy", provedSafe, "none"),
		besideYardstick("check split-north-16x16.csv", deadlocks, "1", writeSplitNorth),
	}
}

func ownRouting(ctx context.Context, b *bench) (string, error) {
	program := filepath.Join(b.dir, "ownxy")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", program, "./internal/bench/ownxy").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	u, err := b.measure(ctx, fmt.Sprint("^safe ", yardstickDependencies), program)
	if err != nil {
		return "", err
	}
	return b.ratio(ctx, u)
}

// writeSplitNorth writes north-last on VC 0 with north on VC 1 as well, which
// is safe under cut-through, so that only the exact search finds its deadlock.
func writeSplitNorth(_ context.Context, b *bench) error {
	const side = 16
	var table strings.Builder
	table.WriteString("at,dest,next,vc\n")
	for at := range side * side {
		for dest := range side * side {
			x, y, dx, dy := at%side, at/side, dest%side-at%side, dest/side-at/side
			row := func(permitted bool, nextX, nextY, vc int) {
				if permitted {
					fmt.Fprintf(&table, "x%dy%d,x%dy%d,x%dy%d,%d\n", x, y, x+dx, y+dy, nextX, nextY, vc)
				}
			}
			row(dx > 0, x+1, y, 0)
			row(dx < 0, x-1, y, 0)
			row(dy < 0, x, y-1, 0)
			row(dy > 0 && dx == 0, x, y+1, 0)
			row(dy > 0, x, y+1, 1)
		}
	}
	return os.WriteFile(filepath.Join(b.dir, "split-north-16x16.csv"), []byte(table.String()), 0o600)
}
