package load

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/input"
)

// Listing is what a DESIGN argument stands for.
type Listing struct {
	// Designs is the argument itself or, for a folder that is no fabric, the design files in and below it.
	Designs []string
	// Others is the rest of a folder that might be a design: tables, path lists, fabrics and linked folders.
	Others []string
}

// List expands arg, in the order of names and without hidden entries. Finding no design is an error.
func List(arg string) (l Listing, err error) {
	info, err := os.Stat(arg)
	if err != nil || !info.IsDir() || arg == Stdin {
		return Listing{Designs: []string{arg}}, nil //nolint:nilerr // Describe says what is wrong with it
	}
	// A dump beside design files may be just their topology.
	topology, tables := infiniband.Holds(arg)
	if err := l.walk(arg); topology && tables || (topology || tables) && l.Designs == nil {
		return Listing{Designs: []string{arg}, Others: l.Designs}, nil
	} else if err != nil {
		return l, err
	}
	if len(l.Designs) > 0 {
		return l, nil
	}
	cause := "the folder has no design: no .yaml file, and no InfiniBand dump such as opensm-subnet.lst"
	if len(l.Others) > 0 {
		cause += "; to check " + l.Others[0] + ", name it"
	}
	return Listing{}, input.At(arg, 0, errors.New(cause))
}

// IsFolderOfDesigns reports whether arg is a folder, and no fabric. It may be empty.
func IsFolderOfDesigns(arg string) bool {
	l, _ := List(arg)
	return !slices.Equal(l.Designs, []string{arg})
}

// walk goes on past a folder that it cannot read.
func (l *Listing) walk(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return input.At(dir, 0, errors.Unwrap(err))
	}
	// Joining by hand keeps "..", which may lead out of a symbolic link.
	if !os.IsPathSeparator(dir[len(dir)-1]) {
		dir += "/"
	}
	for _, entry := range entries {
		path := strings.TrimPrefix(dir+entry.Name(), "./")
		switch kind := kindOfName(path); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			if topology, tables := infiniband.Holds(path); topology && tables {
				l.Others = append(l.Others, path)
			}
			err = errors.Join(err, l.walk(path))
		case kind == designKind:
			l.Designs = append(l.Designs, path)
		case kind != otherKind, entry.Type()&fs.ModeSymlink != 0 && isDir(path):
			l.Others = append(l.Others, path)
		}
	}
	return err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Inputs is the files that arg and its description name, which no output may
// replace even if the design cannot be built. f is nil if Describe gave none.
func Inputs(arg string, f *designfile.File) (paths []string) {
	names := []string{arg}
	if f != nil {
		names = append(names, f.Topology.Value, f.Routing.Value, f.Reroute.Value, f.TransitionFrom.Value, f.Traffic.Value, f.Traffic.Placement.Value, f.Sim.Pattern.Value)
		for _, class := range f.Classes {
			names = append(names, class.Routing.Value)
		}
		for _, ref := range append(f.Fabric.Refs(), f.Partitions.Refs()...) {
			names = append(names, ref.Value)
		}
	}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			paths = append(paths, infiniband.Dumps(name)...)
		} else if err == nil {
			paths = append(paths, name)
		}
	}
	return paths
}
