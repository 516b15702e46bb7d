package table

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// FolderFormat is the format of a folder with a table for each router.
func FolderFormat() format.Format {
	return format.Format{
		Name: "folder of tables", Doc: "A table for each router, in a file named after it.",
		Roles: format.Routing | format.Design, Keys: []string{"match"}, Files: tablesIn, Read: readFolder,
		Holds: func(disk *files.Disk, dir string) format.Role {
			ofOneRouter := func(path string) bool {
				header := headerOf(disk.Head(path, format.HeadBytes))
				return header != nil && !hasColumn(header, "at")
			}
			if slices.ContainsFunc(tablesIn(disk, dir), ofOneRouter) {
				return format.Routing
			}
			return 0
		},
	}
}

func tablesIn(disk *files.Disk, dir string) (paths []string) {
	entries, _ := disk.ReadDir(dir) // a folder that cannot be read holds no table
	for _, entry := range entries {
		if name := entry.Name(); slices.Contains(Format().Exts, files.Ext(name)) && !strings.HasPrefix(name, ".") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// folder is the files of one sheet, whose lines count on from one to the next. Each has the lines before it.
type folder []routing.Line

// place is a line of the sheet as one of its file.
func (f folder) place(name string, line int32) routing.Line {
	i := sort.Search(len(f), func(i int) bool { return f[i].Number >= int(line) }) - 1
	if i < 0 {
		return routing.Line{File: name, Number: int(line)}
	}
	return routing.Line{File: f[i].File, Number: int(line) - f[i].Number}
}

// routerOf is the name that a file gives its router.
func routerOf(path string) string {
	name := filepath.Base(files.Unpacked(path))
	return files.Composed(strings.TrimSuffix(name, filepath.Ext(name)))
}

// refuseTwinFiles refuses two files that name one router in different ways. Their rows would pass for alternatives.
func (s *sheet) refuseTwinFiles(n *routing.Network) {
	seen := map[routing.Node]string{}
	for _, start := range s.folder {
		v, err := n.FindNode(routerOf(start.File))
		if err != nil {
			continue // its rows say so
		}
		if seen[v] != "" {
			s.Fail(start.Number+1, "%s is for the same router; keep one", seen[v])
		}
		seen[v] = start.File
	}
}

func readFolder(ctx context.Context, in *format.Input) (*format.Parts, error) {
	s, lines, left := newSheet(ctx, in.Name()), 0, int64(MaxBytes)
	seen := map[string]string{}
	for _, path := range tablesIn(in.Disk, in.Path) {
		content, err := in.ReadFile(path, left)
		router := routerOf(path)
		switch {
		case err != nil:
			return nil, err
		case seen[router] != "":
			return nil, files.Errorf(path, 0, "%s is for the same router; keep one", seen[router])
		case headerOf(content[:min(len(content), format.HeadBytes)]) == nil:
			return nil, files.Errorf(path, 0,
				"the table has no header; start it with a row such as dest,next, or move it")
		}
		r := &cellReader{files.Records{Rest: files.ComposedBytes(content), Passed: lines}, router, lines}
		s.folder = append(s.folder, routing.Line{File: path, Number: lines})
		s.parse(r)
		seen[router], lines, left = path, r.Passed+1, left-int64(len(content))
	}
	parts, err := s.parts(in)
	if fault, ok := errors.AsType[*files.Error](err); ok {
		place := s.folder.place(fault.File, int32(fault.Line))
		fault.File, fault.Line = place.File, place.Number
	}
	return parts, err
}
