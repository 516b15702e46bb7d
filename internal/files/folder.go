package files

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// This file has a tar archive read as its folder: "night.tgz/opensm.conf" is a path like any other.
// Readers get that by using a Disk, and not package os.

// Disk reads files and folders. It keeps the last few archives unpacked, since telling the format of a folder
// opens each of its files many times; a nil Disk keeps none. It is safe for concurrent use.
type Disk struct {
	mu   sync.Mutex
	held []heldArchive
}

type heldArchive struct {
	file fs.FileInfo
	root *member
	err  error
}

// IsArchive reports whether path is a tar archive on disk. It goes by the name.
func IsArchive(path string) bool {
	if ext := Ext(path); ext != ".tar" && ext != ".tgz" {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// splitArchive divides a path into an archive and the path within it. The first is empty if there is none.
func splitArchive(path string) (archive, within string) {
	for end := 1; end <= len(path); end++ {
		if (end == len(path) || os.IsPathSeparator(path[end])) && IsArchive(path[:end]) {
			return path[:end], "." + filepath.ToSlash(path[end:])
		}
	}
	return "", ""
}

// OnDisk is the file that holds path: itself, or its archive.
func OnDisk(path string) string {
	if archive, _ := splitArchive(path); archive != "" {
		return archive
	}
	return path
}

// memberAt is nil, with no error, for a path that leads through no archive.
func (d *Disk) memberAt(path string) (*member, error) {
	archive, within := splitArchive(path)
	if archive == "" {
		return nil, nil
	}
	root, err := d.unpacked(archive)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	if m := root.find(within); m != nil {
		return m, nil
	}
	return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
}

// Stat is [os.Stat], for which an archive is a folder.
func (d *Disk) Stat(path string) (fs.FileInfo, error) {
	switch m, err := d.memberAt(path); {
	case err != nil:
		return nil, err
	case m != nil:
		return m, nil
	}
	return os.Stat(path)
}

// ReadDir is [os.ReadDir], for an archive too. An archive in a folder is listed as a file.
func (d *Disk) ReadDir(path string) ([]fs.DirEntry, error) {
	switch m, err := d.memberAt(path); {
	case err != nil:
		return nil, err
	case m != nil:
		return m.entries(), nil
	}
	return os.ReadDir(path)
}

// IsFolder reports whether path is a folder, or an archive that can be read as one.
func (d *Disk) IsFolder(path string) bool {
	info, err := d.Stat(path)
	return err == nil && info.IsDir()
}

// Same reports whether two paths lead to one file or folder.
func (d *Disk) Same(a, b string) bool {
	d = cmp.Or(d, new(Disk)) // two paths into an archive must meet the same members
	first, errA := d.Stat(a)
	second, errB := d.Stat(b)
	return errA == nil && errB == nil && (first == second || os.SameFile(first, second))
}

// openRaw gives the bytes of a file, which may be an archive or lie in one.
func (d *Disk) openRaw(path string) (io.ReadCloser, error) {
	if IsArchive(path) {
		return os.Open(path)
	}
	switch m, err := d.memberAt(path); {
	case err != nil:
		return nil, err
	case m == nil:
		return os.Open(path)
	case m.IsDir():
		return nil, errors.New("is a directory")
	default:
		return io.NopCloser(bytes.NewReader(m.content)), nil
	}
}

func (d *Disk) unpacked(path string) (*member, error) {
	if d == nil {
		d = new(Disk)
	}
	const most = 3 // a design, its baseline and the design that it changes from
	info, err := os.Stat(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, a := range d.held {
		if os.SameFile(a.file, info) && a.file.Size() == info.Size() && a.file.ModTime().Equal(info.ModTime()) {
			return a.root, a.err
		}
	}
	f, err := d.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	root, err := readTar(f, maxArchiveBytes)
	d.held = slices.Insert(d.held[:min(len(d.held), most-1)], 0, heldArchive{info, root, err})
	return root, err
}
