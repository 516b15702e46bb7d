package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/cdg/cdg/internal/files"
)

// writeSplitNorth writes north-last on VC 0 with north on VC 1 as well, which
// is safe under cut-through, so that only the exact search finds its deadlock.
func writeSplitNorth(dir string) error {
	const side = 16
	file, err := os.Create(filepath.Join(dir, "split-north-16x16.csv"))
	if err != nil {
		return err
	}
	// The table is not held in memory, since Linux counts a parent's peak in that of its children.
	table := bufio.NewWriter(file)
	_, _ = table.WriteString("at,dest,next,vc\n")
	for at := range side * side {
		for dest := range side * side {
			x, y, dx, dy := at%side, at/side, dest%side-at%side, dest/side-at/side
			row := func(permitted bool, nextX, nextY, vc int) {
				if permitted {
					_, _ = fmt.Fprintf(table, "x%dy%d,x%dy%d,x%dy%d,%d\n", x, y, x+dx, y+dy, nextX, nextY, vc)
				}
			}
			row(dx > 0, x+1, y, 0)
			row(dx < 0, x-1, y, 0)
			row(dy < 0, x, y-1, 0)
			row(dy > 0 && dx == 0, x, y+1, 0)
			row(dy > 0, x, y+1, 1)
		}
	}
	return errors.Join(table.Flush(), file.Close())
}

// writeModuleDesign puts the example of a Verilog module on a large mesh. Yosys counts in its time.
func writeModuleDesign(dir string) error {
	const design = `topology: mesh:64x64
routing:
  verilog: xy.v
  top: xy
  parameters: {W: 6}
  ports: [local, +x, -x, +y, -y]
  inputs: {x: p.x, y: p.y, dest_x: p.dest.x, dest_y: p.dest.y}
  take: request[port]
`
	if _, err := exec.LookPath("yosys"); err != nil {
		return fmt.Errorf("%w: needs yosys", errSkipped)
	}
	return os.WriteFile(filepath.Join(dir, "xy-64x64.yaml"), []byte(design), 0o600)
}

func copyExample(name string) func(dir string) error {
	return func(dir string) error {
		return new(files.Plan).Write(new(files.Disk).Copy(filepath.Join("docs", "examples", name),
			filepath.Join(dir, filepath.Base(name))))
	}
}

// inCorpus is the absolute path of a file of the corpus, or errSkipped.
func inCorpus(name string) (string, error) {
	path := filepath.Join(os.Getenv("CDG_CORPUS"), name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: needs %s under CDG_CORPUS", errSkipped, name)
	}
	return filepath.Abs(path)
}
