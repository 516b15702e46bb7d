package files

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tarOf gives an archive in which each file holds its own name.
func tarOf(t testing.TB, headers ...tar.Header) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, h := range headers {
		var content []byte
		if h.Typeflag == 0 {
			content = []byte(h.Name)
		}
		h.Size = int64(len(content))
		err := w.WriteHeader(&h)
		if _, writeErr := w.Write(content); errors.Join(err, writeErr) != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func nightArchive(t testing.TB) []byte {
	return tarOf(t, tar.Header{Name: "./var/dumps/a"}, tar.Header{Name: "/var/dumps/sub/b"}, tar.Header{Name: "._var"},
		tar.Header{Name: "var/dumps/c", Typeflag: tar.TypeLink, Linkname: "var/dumps/a"})
}

func TestAnArchiveIsItsInnermostFolder(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(nightArchive(t))
	path := filepath.Join(t.TempDir(), "night.tar.gz")
	if err := errors.Join(err, w.Close(), os.WriteFile(path, packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	var disk Disk
	if entries, err := disk.ReadDir(path); len(entries) != 3 || !disk.IsFolder(filepath.Join(path, "sub")) {
		t.Errorf("the folder has %v, %v", entries, err)
	}
	for name, want := range map[string]string{"a": "./var/dumps/a", "sub/b": "/var/dumps/sub/b", "c": "./var/dumps/a"} {
		if got, err := disk.ReadFile(filepath.Join(path, name), 100); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
	if _, err := disk.Stat(filepath.Join(path, "a", "b")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file below a file: %v", err)
	}
}

func TestABadArchiveIsRefused(t *testing.T) {
	whole := nightArchive(t)
	for want, archive := range map[string][]byte{
		"outside":        tarOf(t, tar.Header{Name: "../a"}),
		"is a link":      tarOf(t, tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "b"}),
		"and a folder":   tarOf(t, tar.Header{Name: "a"}, tar.Header{Name: "a/b"}),
		"more follows":   append(tarOf(t), whole...),
		"than the limit": append(tarOf(t), make([]byte, 1<<16)...),
	} {
		if _, err := readTar(bytes.NewReader(archive), 1<<16); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for end := 0; end < len(whole); end += 128 {
		if _, err := readTar(bytes.NewReader(whole[:end]), 1<<16); err == nil {
			t.Errorf("the first %d of %d bytes pass", end, len(whole))
		}
	}
}

func FuzzTar(f *testing.F) {
	f.Add(nightArchive(f))
	f.Fuzz(func(t *testing.T, archive []byte) {
		root, err := readTar(bytes.NewReader(archive), 1<<16)
		if err != nil {
			return
		}
		for _, entry := range root.entries() {
			if !fs.ValidPath(entry.Name()) || root.find(entry.Name()) == nil {
				t.Errorf("the entry %q is listed, and cannot be opened", entry.Name())
			}
		}
	})
}

func TestOnlyItsOwnDiskKeepsAnArchive(t *testing.T) {
	path := filepath.Join(t.TempDir(), "night.tar")
	if err := os.WriteFile(path, nightArchive(t), 0o600); err != nil {
		t.Fatal(err)
	}
	var own, other Disk
	first, _ := own.Stat(path)
	again, _ := own.Stat(path)
	apart, err := other.Stat(path)
	if err != nil || first != again || first == apart {
		t.Errorf("unpacked once for one disk: %v; anew for another: %v; %v", first == again, first != apart, err)
	}
}
