package load

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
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
	d, facts, err := infiniband.Read(ctx, dir)
	if err != nil {
		return nil, err
	}
	b.facts = facts
	dumps, err := dumpsIn(dir)
	b.sources = append(b.sources, d.Sources...)
	for _, path := range dumps {
		if !slices.Contains(b.sources, path) {
			b.sources = append(b.sources, path)
		}
	}
	return d, err
}

func dumpsIn(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if strings.HasPrefix(name, "opensm") || slices.Contains([]string{".lst", ".fdbs", ".dump"}, filepath.Ext(name)) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func isDump(string) bool { return false }

// Fabric is Build for a design whose topology is an InfiniBand fabric, with its
// facts. For any other design it builds nothing, and all three results are nil.
func Fabric(ctx context.Context, f *designfile.File) (*routing.Design, *infiniband.Facts, error) {
	if kindOf(f.Routing) != folderKind && kindOf(f.Topology.Ref) != folderKind {
		return nil, nil, nil
	}
	b := builder{f: f}
	d, err := b.build(ctx)
	return d, b.facts, err
}
