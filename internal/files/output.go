package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
)

// This file writes the files that commands produce, and loses none of the user's.
//
// A run tells its [Plan] what it will write and what it reads, as soon as it knows, and so learns
// of a mistake before the long work. A file is written under a temporary name and renamed once it
// is whole, so a failed run leaves nothing half written.

// Output is a path and the function that writes its content.
type Output struct {
	Path  string
	Write func(io.Writer) error
}

// Copy is the output that writes the bytes of the file at source to path.
func (d *Disk) Copy(source, path string) Output {
	return Output{path, func(w io.Writer) error {
		in, err := d.openRaw(source)
		if err != nil {
			return err
		}
		defer func() { _ = in.Close() }()
		_, err = io.Copy(w, in)
		return err
	}}
}

// ErrInput is in the refusal of an output that is also an input.
var ErrInput = errors.New("is an input")

// Plan is the files that one run reads, and those that the user has asked it to write.
// The zero value is ready for use, by any number of goroutines.
type Plan struct {
	mu      sync.Mutex
	inputs  []fs.FileInfo
	outputs []target
	named   []string // the paths given to Add
	folder  *folder
}

// Add plans files that the user named, and reports one that cannot be written. It skips empty paths.
func (p *Plan) Add(paths ...string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, path := range paths {
		if path == "" {
			continue
		}
		if err := p.add(path); err != nil {
			return err
		}
		p.named = append(p.named, path)
	}
	return nil
}

func (p *Plan) add(path string) error {
	t, err := p.locate(path)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(p.outputs, t.collides) {
		return fmt.Errorf("two outputs would both go to %s; give each its own file", path)
	}
	p.outputs = append(p.outputs, t)
	return t.probe()
}

// Protect records files that the run reads, and reports a planned output that is one of them.
func (p *Plan) Protect(inputs ...string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := len(p.inputs)
	for _, path := range inputs {
		if info, err := os.Stat(OnDisk(path)); err == nil {
			p.inputs = append(p.inputs, info)
		}
	}
	for _, t := range p.outputs {
		if err := t.spares(p.inputs[before:]); err != nil {
			return err
		}
	}
	return nil
}

// Replaces reports whether a planned file exists already. If none does, no input is at risk.
func (p *Plan) Replaces() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.outputs, func(t target) bool { return t.old != nil && !t.direct })
}

// locate is the function of that name, which also refuses an input.
func (p *Plan) locate(path string) (target, error) {
	t, err := locate(path)
	return t, cmp.Or(t.spares(p.inputs), err)
}

// Write writes files that belong together: none is replaced until all are whole. A device or
// a pipe is written directly. A file that is not in the plan replaces nothing but its own bytes.
func (p *Plan) Write(files ...Output) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(files, p.fillsFolder) {
		return p.writeFolder(files)
	}
	return p.write(files)
}

func (p *Plan) write(files []Output) error {
	targets := make([]target, len(files))
	defer func() {
		for _, t := range targets {
			if t.remove != nil {
				t.remove() // gone already if it was renamed
			}
		}
	}()
	for i, f := range files {
		var err error
		if targets[i], err = p.locate(f.Path); err != nil {
			return err
		}
	}
	// What goes to a stream cannot be taken back, so streams come last.
	for _, direct := range []bool{false, true} {
		for i, f := range files {
			t := &targets[i]
			if t.direct != direct {
				continue
			}
			if err := p.fill(t, f); err != nil {
				return err
			}
		}
	}
	pending.Lock() // so that Abandon finds all in place, or none
	defer pending.Unlock()
	for _, t := range targets {
		if t.direct {
			continue
		}
		if err := os.Rename(t.temporary, t.path); err != nil {
			return failed(t.name, err)
		}
	}
	return nil
}

func (p *Plan) fill(t *target, f Output) error {
	planned := slices.ContainsFunc(p.outputs, func(o target) bool { return o.path == t.path })
	if planned || t.old == nil {
		return t.fill(f)
	}
	if t.direct {
		return unnamed(t.name)
	}
	if err := t.fill(f); err != nil {
		return err
	}
	if digest(t.path) != digest(t.temporary) {
		return unnamed(t.name)
	}
	return nil
}
