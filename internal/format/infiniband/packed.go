package infiniband

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
)

// packingOf recognises a file that gzip alone does not make text of.
func packingOf(head []byte) form {
	const tarMagicAt = 257
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	// xz, lzma, zstd, lz4, lzip, compress, 7-Zip, and gzip once more.
	streams := []string{
		"\xfd7zXZ\x00", "\x5d\x00\x00", "\x28\xb5\x2f\xfd", "\x04\x22\x4d\x18",
		"LZIP\x01", "\x1f\x9d", "7z\xbc\xaf", "\x1f\x8b",
	}
	switch {
	case slices.ContainsFunc(streams, starts), starts("BZh") && bytes.Index(head, []byte("1AY&SY")) == len("BZh9"):
		return compressed
	case starts("PK\x03\x04"):
		return zipArchive
	case len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")) && head[tarMagicAt-1] == 0:
		return tarArchive
	}
	return unknownForm
}

func errPacked(disk *files.Disk, path string) error {
	const cause = "this file may hold a dump, but is an archive or is compressed, and not by gzip; " +
		"unpack it, or move it out of the folder"
	return cmp.Or(disk.CheckArchive(path), files.Errorf(path, 0, cause))
}

// refusePacked refuses a folder with a file that cannot be read as it is, and might change the verdict.
func refusePacked(disk *files.Disk, dumps []dump) error {
	for _, d := range packedRole.among(dumps) {
		_, err := disk.Stat(strings.TrimSuffix(d.path, filepath.Ext(d.path)))
		if isUnpacked := err == nil && filepath.Ext(d.path) != "" && d.form == compressed; isUnpacked {
			continue
		}
		if d.form == compressed {
			return errPacked(disk, d.path)
		}
		contents := func(path string) ([]dump, error) { return tarContents(disk, path) }
		if d.form == zipArchive {
			contents = zipContents
		}
		held, err := contents(d.path)
		// Like a subfolder, an archive with a topology is a fabric of its own.
		if err != nil || len(held) > 0 && len(topologyRole.among(held)) == 0 {
			return errPacked(disk, d.path)
		}
	}
	return nil
}

// zipContents and tarContents list the dumps in an archive, at least as far as its first topology.
func zipContents(name string) (held []dump, err error) {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	for _, member := range archive.File {
		content, err := member.Open()
		if err != nil {
			return nil, err
		}
		held = withMember(held, member.Name, content)
		_ = content.Close() // it was only read
	}
	return held, nil
}

func tarContents(disk *files.Disk, name string) (held []dump, err error) {
	f, err := disk.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for archive := tar.NewReader(f); len(topologyRole.among(held)) == 0; {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		held = withMember(held, member.Name, archive)
	}
	return held, nil
}

func withMember(held []dump, name string, content io.Reader) []dump {
	head, _ := io.ReadAll(io.LimitReader(files.Decode(content), bufferBytes)) // a damaged one still has its name
	if form := recognise(path.Base(name), head); form != unknownForm {
		return append(held, dump{name, form})
	}
	return held
}
