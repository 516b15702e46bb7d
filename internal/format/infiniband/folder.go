// Package infiniband reads the dumps of an InfiniBand subnet manager.
//
// A reader for each kind of file gives a topology or a set of forwarding tables,
// in terms of GUIDs and LIDs; assemble then checks them against each other and
// builds the design. A dump that is incomplete, or has signs of routes that the
// tables do not describe, is refused or gives the design a doubt.
package infiniband

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/input"
	"github.com/cdg/cdg/routing"
)

const (
	topologyName = "opensm-subnet.lst"
	tablesName   = "opensm.fdbs"
	maxLineBytes = 1 << 20
)

// IsFolder reports whether dir is a folder with a topology or a table dump in it.
func IsFolder(dir string) bool {
	names, _ := listFiles(dir)
	return len(candidates(names, topologyName))+len(candidates(names, tablesName)) > 0
}

// ReadFolder builds the design of the fabric dumped in dir, for traffic between hosts on one lane.
func ReadFolder(ctx context.Context, dir string) (*routing.Design, error) {
	d, _, err := Read(ctx, dir)
	return d, err
}

// Read is ReadFolder with the facts.
func Read(ctx context.Context, dir string) (*routing.Design, *Facts, error) {
	names, err := listFiles(dir)
	if err != nil {
		return nil, nil, err
	}
	lst, err := choose(dir, names, topologyName)
	if err != nil {
		return nil, nil, err
	}
	fdbs, err := choose(dir, names, tablesName)
	if err != nil {
		return nil, nil, err
	}
	doubts, err := survey(ctx, dir, names)
	if err != nil {
		return nil, nil, err
	}
	top, err := readFile(ctx, lst, readSubnetList)
	if err != nil {
		return nil, nil, err
	}
	tables, err := readFile(ctx, fdbs, readUnicastDump)
	if err != nil {
		return nil, nil, err
	}
	f := &fabric{file: fdbs}
	d, err := f.design(ctx, dir, top, tables)
	if err != nil {
		return nil, nil, err
	}
	d.Doubts = append(d.Doubts, doubts...)
	return d, f.facts(d.Network), nil
}

// listFiles names the ordinary files in dir, hidden ones aside.
func listFiles(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		// A dangling link stays in the list, so that reading it says what is wrong.
		if info, err := os.Stat(filepath.Join(dir, e.Name())); (err != nil || info.Mode().IsRegular()) && e.Name()[0] != '.' {
			names = append(names, e.Name())
		}
	}
	return names, fileError(dir, err)
}

// candidates is the file with the usual name or, failing that, those with its extension.
func candidates(names []string, usual string) []string {
	if slices.Contains(names, usual) {
		return []string{usual}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !strings.EqualFold(filepath.Ext(name), filepath.Ext(usual))
	})
}

func choose(dir string, names []string, usual string) (path string, err error) {
	switch found := candidates(names, usual); len(found) {
	case 0:
		return "", input.At(dir, 0, fmt.Errorf("the folder has no %s; OpenSM writes it when run with -D 0x43", usual))
	case 1:
		return filepath.Join(dir, found[0]), nil
	default:
		return "", input.At(dir, 0, fmt.Errorf("the folder has %s; keep one, or name it %s", strings.Join(found, " and "), usual))
	}
}

func fileError(path string, err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	return input.At(path, 0, err)
}

func readFile[T any](ctx context.Context, path string, read func(context.Context, string, io.Reader) (T, error)) (result T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return result, fileError(path, err)
	}
	defer func() { _ = f.Close() }()
	return read(ctx, path, input.Decode(bufio.NewReaderSize(f, 1<<16)))
}

// eachLine visits the lines that are neither blank nor comments, without their
// indent, and places any error. A line lasts only until visit returns.
func eachLine(ctx context.Context, file string, r io.Reader, visit func(line []byte, number int) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<16), maxLineBytes)
	number := 0
	for lines.Scan() {
		if number++; number%4096 == 1 && ctx.Err() != nil {
			return ctx.Err()
		}
		if line := skipBlanks(lines.Bytes()); len(line) > 0 && line[0] != '#' {
			if err := visit(line, number); err != nil {
				return input.At(file, number, err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return input.At(file, number+1, errors.New("the line is longer than 1 MB; this is not a text dump"))
	}
	return fileError(file, lines.Err())
}

func skipBlanks(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t' || text[0] == '\r') {
		text = text[1:]
	}
	return text
}
