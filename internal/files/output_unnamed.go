package files

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A run may write files that the user did not name: one beside a named file, or those in a named folder.
// It replaces such a file only if nothing is lost: the bytes are the same, or a stamp from an earlier run
// shows that it wrote them.

// stamps is the file in which a folder keeps the stamps of its other files.
const stamps = ".cdg-stamps"

func unnamed(path string) error {
	return fmt.Errorf("will not overwrite %s, which you did not name; "+
		"move it away, or choose another name for the output", path)
}

// digest is the SHA-256 of a regular file. It is empty for any other, and for one that cannot be read.
func digest(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	hash := sha256.New()
	if new(Disk).Copy(path, "").Write(hash) != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// vouches reports whether the file at holder has a stamp of what is now at path.
func vouches(holder, path string) bool {
	sum := digest(path)
	if sum == "" || digest(holder) == "" {
		return false
	}
	text, err := os.ReadFile(holder)
	return err == nil && bytes.Contains(text, []byte(sum))
}

// Stamp is the words by which a holder vouches for the file at path, whose SHA-256 is sum.
func Stamp(path string, sum []byte) string {
	return fmt.Sprintf("cdg may replace %q while its SHA-256 is %x", filepath.Base(path), sum)
}

// Stamped gives files and then holder, which ends with a stamp of each of them: a comment after "#".
func Stamped(holder Output, files ...Output) []Output {
	var lines bytes.Buffer
	var all []Output
	for _, f := range files {
		all = append(all, Output{f.Path, func(w io.Writer) error {
			hash := sha256.New()
			err := f.Write(io.MultiWriter(w, hash))
			fmt.Fprintln(&lines, "#", Stamp(f.Path, hash.Sum(nil)))
			return err
		}})
	}
	return append(all, Output{holder.Path, func(w io.Writer) error {
		if err := holder.Write(w); err != nil {
			return err
		}
		_, err := lines.WriteTo(w)
		return err
	}})
}

// AddBeside plans the file at named, and one at side that goes with it. See [Stamped].
func (p *Plan) AddBeside(named, side string) error {
	if err := p.Add(named); err != nil {
		return err
	}
	return p.AddSide(named, side)
}

// AddSide is AddBeside where named is planned already.
func (p *Plan) AddSide(named, side string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := os.Lstat(side); err != nil || vouches(named, side) {
		return p.add(side)
	}
	if _, err := p.locate(side); err != nil {
		return err
	}
	if _, err := os.Stat(named); err != nil {
		return unnamed(side)
	}
	return nil // the pair may be that of the same run, which only the new bytes can show
}

// folder is one that the user named, with the files that an earlier run left in it.
type folder struct {
	path    string
	earlier []string
}

// fillsFolder tells a file of the planned folder from a report that the user has put in it.
func (p *Plan) fillsFolder(f Output) bool {
	return p.folder != nil && filepath.Dir(f.Path) == p.folder.path && !slices.Contains(p.named, f.Path)
}

// AddFolder plans a folder that will hold the files of one Write. Apart from hidden
// files it must be new, empty, or as an earlier run left it.
func (p *Plan) AddFolder(path string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.folder = &folder{path: filepath.Clean(path)}
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p.add(p.folder.path) // a folder can be made where a file can
	}
	if err != nil {
		return failed(path, err)
	}
	holder := filepath.Join(path, stamps)
	for _, entry := range entries {
		old := filepath.Join(path, entry.Name())
		if entry.Name()[0] == '.' {
			continue
		}
		if !entry.Type().IsRegular() || !vouches(holder, old) {
			return fmt.Errorf("cannot write %s: the folder has %s, which cdg did not write as it is now; "+
				"name a new folder", path, entry.Name())
		}
		if err := p.add(old); err != nil {
			return err
		}
		p.folder.earlier = append(p.folder.earlier, old)
	}
	return p.add(holder)
}

// writeFolder leaves in the folder these files, and no earlier one.
func (p *Plan) writeFolder(files []Output) error {
	dir := p.folder.path
	err := os.Mkdir(dir, 0o777)
	if err == nil {
		defer func() { _ = os.Remove(dir) }() // fails, as it should, once the files are there
	} else if !errors.Is(err, fs.ErrExist) {
		return failed(dir, err)
	}
	holder := Output{filepath.Join(dir, stamps), func(io.Writer) error { return nil }}
	if err := p.write(Stamped(holder, files...)); err != nil {
		return err
	}
	for _, old := range p.folder.earlier {
		if slices.ContainsFunc(files, func(f Output) bool { return filepath.Clean(f.Path) == old }) {
			continue
		}
		if _, err := p.locate(old); err != nil {
			return err
		}
		if err := os.Remove(old); err != nil {
			return failed(old, err)
		}
	}
	return nil
}
