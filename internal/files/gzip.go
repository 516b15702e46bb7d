package files

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const gzipMagic = "\x1f\x8b"

// Unpacked is the name that a file would have after gunzip.
func Unpacked(path string) string {
	if ext := filepath.Ext(path); strings.EqualFold(ext, ".gz") {
		return strings.TrimSuffix(path, ext)
	}
	return path
}

// Ext is the extension that gives a file's kind, in lower case: ".csv" for "A.CSV.gz".
func Ext(path string) string { return strings.ToLower(filepath.Ext(Unpacked(path))) }

// Opened is an open file. Read gives its unpacked bytes, and fails if its archive is damaged or cut off.
type Opened struct {
	io.Reader
	// Packed says that the file is compressed or lies in an archive, so that Disk is of no use.
	Packed bool
	Disk   *os.File
	raw    io.Closer
}

// Open opens a file that may be compressed, whatever its name.
func (d *Disk) Open(path string) (*Opened, error) {
	raw, err := d.openRaw(path)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	f := &Opened{raw: raw}
	if f.Reader, f.Packed, err = unpack(raw); err != nil {
		f.Close()
		return nil, Unreadable(path, err)
	}
	f.Disk, _ = raw.(*os.File)
	f.Packed = f.Packed || f.Disk == nil
	return f, nil
}

// Close cannot lose anything, as the file was only read.
func (f *Opened) Close() { _ = f.raw.Close() }

// Head is up to size bytes of the decoded start of a file, to tell its kind by. It is short if reading fails.
func (d *Disk) Head(path string, size int64) []byte {
	f, err := d.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(Decode(f), size))
	return head
}

// CheckArchive gives the fault, if any, that keeps the start of a compressed file from being read.
func (d *Disk) CheckArchive(path string) error {
	if Unpacked(path) == path {
		return nil
	}
	f, err := d.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(io.Discard, io.LimitReader(f, 1<<20))
	return At(path, 0, err)
}

func unpack(r io.Reader) (_ io.Reader, packed bool, err error) {
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(len(gzipMagic))
	switch {
	case errors.Is(err, io.EOF): // a terminal would not say so twice
		return strings.NewReader(string(start)), false, nil
	case string(start) != gzipMagic:
		return buffered, false, err
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, true, damaged(err)
	}
	return archive{unpacked}, true, nil
}

// archive explains the faults of a gzip stream.
type archive struct{ *gzip.Reader }

func (a archive) Read(p []byte) (int, error) {
	n, err := a.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

// damaged does not wrap err, which a reader could take for the end of the file.
func damaged(err error) error {
	return fmt.Errorf("the gzip archive is damaged or cut off (%s); copy or compress it again", err.Error())
}
