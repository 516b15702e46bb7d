// Package output writes the files that commands produce. A file is written under
// a temporary name and renamed once it is whole, so a failed run leaves nothing
// half written, and a path that is one of the run's inputs is refused.
package output

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File is a path and the function that writes its content.
type File struct {
	Path  string
	Write func(io.Writer) error
}

// Write replaces the file at path with what write gives, or leaves it as it was.
// A device or a pipe is written directly.
func Write(path string, inputs []string, write func(io.Writer) error) error {
	return WriteAll(inputs, File{path, write})
}

// Check reports a path that Write would refuse, so that a command can fail before long work.
func Check(path string, inputs []string) error {
	_, err := locate(path, inputs)
	return err
}

// WriteAll is Write for several files: none is replaced until all are written.
func WriteAll(inputs []string, files ...File) error {
	targets := make([]target, len(files))
	for i, f := range files {
		var err error
		if targets[i], err = locate(f.Path, inputs); err != nil {
			return err
		}
		for _, earlier := range targets[:i] {
			if earlier.path == targets[i].path && !earlier.direct {
				return fmt.Errorf("two outputs would both go to %s; give each its own file", f.Path)
			}
		}
	}
	defer func() {
		for _, t := range targets {
			if t.remove != nil {
				t.remove() // gone already if it was renamed
			}
		}
	}()
	// What goes to a stream cannot be taken back, so streams come last.
	for _, direct := range []bool{false, true} {
		for i, f := range files {
			if targets[i].direct != direct {
				continue
			}
			if err := targets[i].fill(f); err != nil {
				return err
			}
		}
	}
	pending.Lock() // so that Abandon finds all in place, or none
	defer pending.Unlock()
	for i, t := range targets {
		if t.direct {
			continue
		}
		if err := os.Rename(t.temporary, t.path); err != nil {
			return failed(files[i].Path, err)
		}
	}
	return nil
}

// target is where a file really goes.
type target struct {
	path, temporary string
	remove          func()
	old             fs.FileInfo // nil for a new file
	direct          bool
	stream          *os.File // standard output or error, if path is one of them
}

func locate(path string, inputs []string) (target, error) {
	t := target{path: path}
	info, err := os.Stat(path)
	switch {
	case path == "":
		return t, errors.New("the output needs a file name")
	case errors.Is(err, fs.ErrNotExist):
		dir, name := filepath.Split(path)
		if dir, err = resolve(cmp.Or(dir, ".")); err != nil {
			return t, fmt.Errorf("cannot write %s: its folder does not exist", path)
		}
		t.path = filepath.Join(dir, name)
		return t, nil
	case err != nil:
		return t, failed(path, err)
	case info.IsDir():
		return t, fmt.Errorf("cannot write %s: it is a folder; name a file", path)
	}
	t.old, t.direct = info, !info.Mode().IsRegular()
	for _, in := range inputs {
		if other, err := os.Stat(in); err == nil && !t.direct && os.SameFile(info, other) {
			return t, fmt.Errorf("will not overwrite %s, which is an input; choose another name", path)
		}
	}
	if other, err := os.Stdin.Stat(); err == nil && !t.direct && os.SameFile(info, other) {
		return t, fmt.Errorf("will not overwrite %s, which is standard input; choose another name", path)
	}
	// /dev/stdout may lead to a regular file, which the shell holds open.
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if other, err := stream.Stat(); err == nil && os.SameFile(info, other) {
			t.direct, t.stream = true, stream
			break
		}
	}
	if !t.direct {
		t.path, err = resolve(path)
	}
	return t, failed(path, err)
}

func resolve(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (t *target) fill(f File) (err error) {
	out := t.stream
	if out == nil {
		if out, err = t.open(); err != nil {
			return failed(f.Path, err)
		}
		defer func() { err = cmp.Or(err, failed(f.Path, out.Close())) }()
	}
	if t.old != nil && !t.direct {
		if err := out.Chmod(t.old.Mode().Perm()); err != nil {
			return failed(f.Path, err)
		}
	}
	buffered := bufio.NewWriter(out)
	err = f.Write(buffered)
	if err != nil && !errors.As(err, new(*fs.PathError)) {
		return err
	}
	return cmp.Or(failed(f.Path, buffered.Flush()), err)
}

func (t *target) open() (f *os.File, err error) {
	if t.direct {
		return os.OpenFile(t.path, os.O_WRONLY, 0)
	}
	t.temporary = filepath.Join(filepath.Dir(t.path), ".cdg-"+rand.Text())
	t.remove, err = Temporary(t.temporary, func() error {
		f, err = os.OpenFile(t.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	return f, err
}

// failed words err with the user's path in place of the temporary one. It keeps nil.
func failed(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
}
