package format

import (
	"errors"
	"io"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
)

// Stdin is the path of standard input.
const Stdin = "-"

// Input is a file or folder to read, and the design that names it.
type Input struct {
	Path string
	As   Role
	// Content, if set, stands for the file at Path.
	Content string
	// Keys is what the design states or, for a Design, what the flags do. A reader must not change it.
	Keys *designfile.File
	// Class names the message class to route, for a format that is ByClass. It is empty in a design with none.
	Class string
	// VNet names the virtual network of that class, if the design does.
	VNet string
	// Module is the keys of a Verilog routing, or nil.
	Module *designfile.Module

	// Network is what a Routing is to route, failures included. It is nil if the design has no topology.
	Network *routing.Network
	// VCs is the number that each link must get, or 0 for what it has or the routes need.
	VCs int
	// FixedVCs says that some links of Network have a number of their own.
	FixedVCs bool

	// Disk opens all files and folders, so that an archive is unpacked once.
	Disk  *files.Disk
	Stdin io.Reader
	// Once calls create only the first time that any build of the design asks for key. So the cases
	// of a sweep and the readings of open facts share a file, or the output of a program.
	Once func(key string, create func() ([]byte, error)) ([]byte, error)
	// Kept is Once for [Keep].
	Kept func(key [2]string, create func() (any, error)) (any, error)
	// Sources is the files that were read, which no output may replace.
	Sources []string
}

// Name is what errors call the input.
func (in *Input) Name() string {
	if in.Path == Stdin {
		return "stdin"
	}
	return in.Path
}

// Text is ReadFile for the input itself.
func (in *Input) Text(limit int64) ([]byte, error) {
	switch {
	case in.Content != "":
		return []byte(in.Content), nil
	case in.Path != Stdin:
		return in.ReadFile(in.Path, limit)
	case in.Stdin == nil:
		return nil, errors.New("\"-\" names a table on standard input, and there is none")
	}
	return in.Once(Stdin, func() ([]byte, error) { return files.ReadAll(in.Name(), in.Stdin, limit) })
}

// ReadFile gives a file of at most limit bytes, unpacked and as UTF-8, and adds it to Sources.
// The text is shared, and must not be changed.
func (in *Input) ReadFile(path string, limit int64) ([]byte, error) {
	in.Sources = append(in.Sources, path)
	return in.Once(path, func() ([]byte, error) { return in.Disk.ReadFile(path, limit) })
}

// Keep is Once for what a format has made of its input, where that is far smaller than the text.
func Keep[T any](in *Input, name string, create func() (T, error)) (T, error) {
	kept, err := in.Kept([2]string{name, in.Path}, func() (any, error) { return create() })
	value, _ := kept.(T)
	return value, err
}
