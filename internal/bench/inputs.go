package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/cdg/cdg/internal/files"
)

// writeSplitNorth writes north-last on VC 0 with north on VC 1 as well, which
// is safe under cut-through, so that only the exact search finds its deadlock.
func writeSplitNorth(dir string) error {
	const side = 16
	return writeText(filepath.Join(dir, "split-north-16x16.csv"), func(printf printer) {
		printf("at,dest,next,vc\n")
		for at := range side * side {
			for dest := range side * side {
				x, y, dx, dy := at%side, at/side, dest%side-at%side, dest/side-at/side
				row := func(permitted bool, nextX, nextY, vc int) {
					if permitted {
						printf("x%dy%d,x%dy%d,x%dy%d,%d\n", x, y, x+dx, y+dy, nextX, nextY, vc)
					}
				}
				row(dx > 0, x+1, y, 0)
				row(dx < 0, x-1, y, 0)
				row(dy < 0, x, y-1, 0)
				row(dy > 0 && dx == 0, x, y+1, 0)
				row(dy > 0, x, y+1, 1)
			}
		}
	})
}

func writeModuleDesign(dir string) error { return meshModule(dir, mesh{64, 64}) }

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
