package design

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/routing/format"
)

// standing is what a file in a folder is to a check of that folder.
type standing int

const (
	foreign standing = iota // nothing that cdg reads
	part                    // at most a part of a design, such as a graph or a file of flows
	unnamed                 // a design, unless another one names it as its part
	always                  // a design
)

// standingOf goes by the content where an extension is shared with other files, such as reports and logs.
func standingOf(disk *files.Disk, path string) standing {
	named := formatNamed(path)
	if named.Name == designFile && files.Ext(path) != ".json" && formatAt(disk, path).Alone == nil {
		return always
	}
	if info, err := disk.Stat(path); err == nil && info.Mode().IsRegular() {
		head := disk.Head(path, format.HeadBytes)
		alone := func(f format.Format) bool {
			return f.Alone != nil && (hasExt(f, path) || f.Exts == nil && named.Name == "") && f.Alone(path, head)
		}
		switch {
		case slices.ContainsFunc(formats, alone):
			return unnamed
		case named.Name == designFile:
			return standingOfJSON(head)
		case named.Name == "" && infiniband.IsDump(path, head):
			return part
		}
	}
	if named.Name == "" {
		return foreign
	}
	return part
}

// standingOfJSON warns of a file that is no JSON, and yet may have been meant as a design.
func standingOfJSON(head []byte) standing {
	if startsDesign(head) {
		return always
	}
	if !bytes.Contains(head, []byte("topology")) && !bytes.Contains(head, []byte("routing")) {
		return foreign
	}
	err := json.NewDecoder(bytes.NewReader(head)).Decode(new(json.RawMessage))
	if _, isBroken := errors.AsType[*json.SyntaxError](err); isBroken {
		return part
	}
	return foreign
}

// startsDesign reports whether JSON is an object with a network or a routing.
// cdg's own outputs open with their version.
func startsDesign(start []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(start))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return false
	}
	for {
		token, err := decoder.Token()
		name, _ := token.(string)
		switch key := strings.ToLower(name); {
		case err != nil, key == "schema", key == "cdg_evidence":
			return false
		case key == "topology", key == "routing", key == "subnet":
			return true
		}
		if decoder.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
}

// partsOf is the files and folders that the design at path names. A design that cannot be read names none.
func partsOf(disk *files.Disk, path string) []string {
	f, _ := Describe(path, Settings{Disk: disk})
	if f == nil {
		return nil
	}
	dir, _ := filepath.Split(path)
	used := *f
	if formatOf(f.Topology.Ref).Is(format.Routing) && f.Routing.Value != "" {
		used.Topology.Ref = designfile.Ref{} // the routes there are checked only if they are the routing too
	}
	parts := Inputs("", &used)
	if old := f.TransitionFrom.Value; old != "" {
		parts = append(parts, existing(disk, []string{files.Join(dir, old)})...)
	}
	for _, ref := range []designfile.Ref{used.Topology.Ref, f.Routing} {
		if kind := formatOf(ref); kind.Includes && kind.Name != designFile {
			reader := builder{f: &designfile.File{Disk: disk}}
			if _, err := reader.read(context.Background(), kind, reader.input(ref.Value, format.Design)); err == nil {
				parts = append(parts, reader.sources...)
			}
		}
	}
	return parts
}
