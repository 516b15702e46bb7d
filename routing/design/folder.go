package design

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing/format"
)

// Listing is what some DESIGN arguments stand for.
type Listing struct {
	// Designs has each argument or, for a folder that is no subnet's, the designs of every kind in and below it.
	Designs []string
	// Within has the path of each design from the folder that was named, or else its bare name.
	Within map[string]string
	// Others is the rest of a folder that might be part of a design, and its linked folders.
	Others []string

	// Disk reads the folders. If it is nil, Add makes one.
	Disk *files.Disk

	seen map[string]bool
}

// Add expands arg, in the order of names and without hidden entries. Finding no design is an error.
// A design is listed once, however often it is named.
func (l *Listing) Add(arg string) error {
	if l.seen == nil {
		l.seen, l.Within = map[string]bool{}, map[string]string{}
		l.Disk = cmp.Or(l.Disk, new(files.Disk))
	}
	designs, others, err := expand(l.Disk, arg)
	l.Others = append(l.Others, others...)
	for _, path := range designs {
		if l.seen[entryOf(path)] {
			continue
		}
		l.seen[entryOf(path)], l.Designs = true, append(l.Designs, path)
		l.Within[path] = filepath.Base(path)
		if below, err := filepath.Rel(arg, path); err == nil && below != "." {
			l.Within[path] = below
		}
	}
	return err
}

// Unread is those of Others that might have been taken as checked, though they are not among the inputs.
func (l *Listing) Unread(inputs []string) []string {
	read := map[string]bool{}
	for _, path := range inputs {
		read[physical(path)], read[physical(filepath.Dir(path))] = true, true
	}
	return slices.DeleteFunc(slices.Clone(l.Others), func(path string) bool { return read[physical(path)] })
}

func expand(disk *files.Disk, arg string) (designs, others []string, err error) {
	if !disk.IsFolder(arg) || arg == Stdin {
		return []string{arg}, nil, nil
	}
	found, err := walk(disk, arg)
	designs = found.with(always)
	// A dump beside design files may be just their topology.
	if held := heldIn(disk, arg); held == format.Topology|format.Routing || held != 0 && designs == nil {
		return []string{arg}, slices.Concat(designs, found.with(unnamed)), nil
	}
	found.openArchives(disk)
	found.settle(disk)
	designs, others = found.with(always), found.with(part)
	if err != nil || designs != nil {
		return designs, others, err
	}
	cause := "the folder has no design: no design file, table, path list, file of another tool, " +
		"InfiniBand dumps or switches' routes"
	if others != nil {
		cause += "; to check " + others[0] + ", name it"
	}
	return nil, nil, files.At(arg, 0, errors.New(cause))
}

type folderEntry struct {
	path string
	standing
}

type folderEntries []folderEntry

func (all folderEntries) with(s standing) (paths []string) {
	for _, entry := range all {
		if entry.standing == s {
			paths = append(paths, entry.path)
		}
	}
	return paths
}

// openArchives makes a design of each archive that is one. The folder of a subnet never pays for this.
func (all folderEntries) openArchives(disk *files.Disk) {
	for i, entry := range all {
		if files.IsArchive(entry.path) && heldIn(disk, entry.path) == format.Topology|format.Routing {
			all[i].standing = unnamed
		}
	}
}

// settle makes a part of each entry that another design names, and a design of the rest.
// A folder of dumps is named if all of them are.
func (all folderEntries) settle(disk *files.Disk) {
	if all.with(unnamed) == nil {
		return
	}
	named := map[string]bool{}
	for _, entry := range all {
		if entry.standing != always && (entry.standing != unnamed || !formatAt(disk, entry.path).Includes) {
			continue
		}
		for _, path := range partsOf(disk, entry.path) {
			if path = physical(path); path != physical(entry.path) {
				named[path] = true
			}
		}
	}
	unused := func(path string) bool { return !named[physical(path)] }
	for i, entry := range all {
		switch {
		case entry.standing != unnamed:
		case slices.ContainsFunc(existing(disk, []string{entry.path}), unused):
			all[i].standing = always
		default:
			all[i].standing = part
		}
	}
}

// physical gives each file one name, as far as it can be found.
func physical(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return path
}

// entryOf is physical for the folder alone. Two links to one design file differ, as its paths start from the link.
func entryOf(path string) string {
	dir, name := filepath.Split(path)
	return filepath.Join(physical(dir+"."), name)
}

// IsFolderOfDesigns reports whether arg is a folder, and no subnet's. It may be empty.
func IsFolderOfDesigns(arg string) bool {
	designs, _, _ := expand(new(files.Disk), arg)
	return !slices.Equal(designs, []string{arg})
}

// walk goes on past a folder that it cannot read.
func walk(disk *files.Disk, dir string) (found folderEntries, err error) {
	entries, err := disk.ReadDir(dir)
	if err != nil {
		return nil, files.At(dir, 0, errors.Unwrap(err))
	}
	if !os.IsPathSeparator(dir[len(dir)-1]) {
		dir += "/"
	}
	for _, entry := range entries {
		switch path := files.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			below, fault := walk(disk, path)
			found, err = append(found, below.under(disk, path)...), errors.Join(err, fault)
		case files.IsArchive(path), entry.Type()&fs.ModeSymlink != 0 && disk.IsFolder(path):
			found = append(found, folderEntry{path, part})
		default:
			found = append(found, folderEntry{path, standingOf(disk, path)})
		}
	}
	return found, err
}

// under puts their folder before the entries if it is a design itself. Its own files are then just its parts.
func (all folderEntries) under(disk *files.Disk, dir string) folderEntries {
	kind := formatOfFolder(disk, dir)
	whole := kind.Holds(disk, dir) == format.Topology|format.Routing
	if !whole && !kind.ImpliesNetwork() {
		return all
	}
	if whole {
		own := kind.Files(disk, dir)
		all = slices.DeleteFunc(all, func(e folderEntry) bool {
			return e.standing == unnamed && slices.Contains(own, filepath.Clean(e.path))
		})
	}
	return slices.Insert(all, 0, folderEntry{dir, unnamed})
}

// Inputs is the files that arg and its description name, which no output may
// replace even if the design cannot be built. f is nil if Describe gave none.
func Inputs(arg string, f *designfile.File) []string {
	names, disk := []string{arg}, new(files.Disk)
	if f != nil {
		disk = cmp.Or(f.Disk, disk)
		for _, ref := range f.Refs() {
			names = append(names, ref.Value)
		}
	}
	return existing(disk, names)
}

// Replaced is the files that f named before flags replaced them. They are still a part of the design.
func Replaced(f *designfile.File) []string {
	if f == nil {
		return nil
	}
	return existing(f.Disk, f.Replaced)
}

// existing gives the files among names, and for a folder those that its format reads.
func existing(disk *files.Disk, names []string) (paths []string) {
	for _, name := range names {
		if files.IsArchive(name) {
			paths = append(paths, name) // even if it is damaged
		}
		if info, err := disk.Stat(name); err == nil && info.IsDir() {
			paths = append(paths, formatOfFolder(disk, name).Files(disk, name)...)
		} else if err == nil {
			paths = append(paths, name)
		}
	}
	return paths
}
