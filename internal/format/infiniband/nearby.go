package infiniband

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/cdg/cdg/internal/files"
)

// below lists the dumps in the subfolders of dir that hold no fabric of their own.
func below(disk *files.Disk, dir string) (dumps []dump) {
	entries, _ := disk.ReadDir(dir) // survey has read it
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if e.Name()[0] == '.' || files.IsArchive(path) || !disk.IsFolder(path) {
			continue
		}
		held, _ := survey(disk, path) // such as lost+found
		if len(topologyRole.among(held)) == 0 {
			dumps = append(dumps, held...)
		}
	}
	return dumps
}

// followTables puts what lies with tables that were named in place of the folder's own, kind by kind, if they are
// a folder elsewhere or in that of another fabric. The path SLs of one fabric never serve the tables of another.
func (r *reader) followTables() {
	dir := home(r.Disk, r.Tables)
	if r.Tables == "" || r.Disk.Same(dir, r.Folder) {
		return
	}
	theirs, _ := survey(r.Disk, dir) // the tables are read later, with any error
	// A folder that holds the first is where the user works, whatever lies about in it.
	isFabric := len(topologyRole.among(theirs)) > 0 && !encloses(dir, r.Folder)
	if !isFabric && (dir != r.Tables || goesWith(r.Disk, dir, r.Folder)) {
		return
	}
	if dir != r.Tables {
		r.displaced = r.everywhere(optionsRole)
	}
	theirsBelow := below(r.Disk, dir)
	kinds := []role{optionsRole, levelsRole, lanesRole, multicastRole, membersRole, adaptiveRole, unmodelledRole}
	for _, role := range kinds {
		top, under := role.among(theirs), role.among(theirsBelow)
		replaces := len(top)+len(under) > 0 && role != unmodelledRole || role == levelsRole && isFabric
		isReplaced := func(d dump) bool { return replaces && role.has(d.form) }
		r.dumps = append(slices.DeleteFunc(r.dumps, isReplaced), top...)
		r.below = append(slices.DeleteFunc(r.below, isReplaced), under...)
		r.sources = slices.Concat(r.sources, pathsOf(top), pathsOf(under))
	}
}

func encloses(dir, inner string) bool {
	dir, first := filepath.Abs(dir)
	inner, second := filepath.Abs(inner)
	within, third := filepath.Rel(dir, inner)
	return cmp.Or(first, second, third) == nil && filepath.IsLocal(within)
}

// everywhere lists the dumps for a role in the folder, and then those in its subfolders.
func (r *reader) everywhere(role role) []dump { return role.among(slices.Concat(r.dumps, r.below)) }

// doubtBelow doubts path SLs or maps in a subfolder. They are not read: those of a repair would hide the loop.
func (r *reader) doubtBelow(role role, named, flag string) {
	if dumps := role.among(r.below); named == "" && len(dumps) > 0 {
		r.doubt("%s has %s, which were not read; name the right ones with %s, or move these away",
			dumps[0].path, role.name, flag)
	}
}

// home is the folder of a file that was named, or the folder that was.
func home(disk *files.Disk, named string) string {
	if disk.IsFolder(named) {
		return named
	}
	return filepath.Dir(named)
}

// beside lists the files for a role that has no flag, in the home of a file that was named.
// It goes by their names, since that folder may be full of other things.
func beside(disk *files.Disk, named string, role role) (dumps []dump) {
	if named == "" {
		return nil
	}
	dir := home(disk, named)
	entries, _ := disk.ReadDir(dir) // a file may be readable where its folder is not
	for _, e := range entries {
		d := dump{filepath.Join(dir, e.Name()), formOfName(files.Unpacked(e.Name()))}
		if role.has(d.form) && !disk.IsFolder(d.path) {
			dumps = append(dumps, d)
		}
	}
	return dumps
}

// goesWith reports whether a file that was named is in a folder, or in a subfolder there.
func goesWith(disk *files.Disk, named, folder string) bool {
	return disk.Same(folder, home(disk, named)) || disk.Same(folder, home(disk, named)+string(filepath.Separator)+"..")
}
