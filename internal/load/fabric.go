package load

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/routing"
)

func isFabric(path string, info fs.FileInfo) bool { return info.IsDir() && infiniband.IsFolder(path) }

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// readFabric reads an InfiniBand folder. Every dump in it counts as an input, read or not.
func (b *builder) readFabric(ctx context.Context, dir string) (*routing.Design, error) {
	d, err := infiniband.ReadFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	b.sources = append(b.sources, d.Sources...)
	for _, entry := range entries {
		name, path := strings.ToLower(entry.Name()), filepath.Join(dir, entry.Name())
		isDump := strings.HasPrefix(name, "opensm") || slices.Contains([]string{".lst", ".fdbs", ".dump"}, filepath.Ext(name))
		if isDump && !slices.Contains(b.sources, path) {
			b.sources = append(b.sources, path)
		}
	}
	return d, err
}
