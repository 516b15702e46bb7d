package fabric

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"math/bits"
	"os"
	"path/filepath"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/internal/fix"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/output"
	"github.com/cdg/cdg/routing"
)

// folder is the temporary home of a fix's files.
type folder struct {
	path   string
	remove func()
}

// try writes the fixed fabric to a folder, and adds the fix if what is read back is safe.
func (r *Result) try(ctx context.Context, f Fabric, p proposal, check analyze.Options) (err error) {
	dir := filepath.Join(os.TempDir(), "cdg-fix-"+rand.Text())
	remove, err := output.Temporary(dir, func() error { return os.Mkdir(dir, 0o700) })
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			remove()
		}
	}()
	files := append(slices.Clone(p.written), configuration(f)...)
	for _, path := range p.kept {
		name := filepath.Base(path)
		for slices.ContainsFunc(files, func(f output.File) bool { return f.Path == name }) {
			name = "other-" + name
		}
		files = append(files, copyOf(path, name))
	}
	for i := range files {
		files[i].Path = filepath.Join(dir, files[i].Path)
	}
	if err := output.WriteAll(nil, files...); err != nil {
		return err
	}
	d, facts, err := f.Reread(ctx, dir, "")
	if err == nil && p.By == Tables {
		err = sameInFDBs(ctx, f, dir, facts)
	}
	if err != nil {
		return fmt.Errorf("reading back the repair by %s: %w", p.By, err)
	}
	if was, is := f.Design.Network, d.Network; is.Links() != was.Links() || is.Addresses() != was.Addresses() {
		return fmt.Errorf("internal error: the repair by %s reads back as another fabric", p.By)
	}
	d.Name = f.Design.Name
	if p.After, err = analyze.Check(ctx, d, check); err != nil {
		return err
	}
	if p.After.Verdict != analyze.Safe {
		return fix.Refuse("even then the fabric is %s", fix.Flaw(p.After))
	}
	compared := [2]*analyze.Result{r.Before, p.After}
	for i := 0; i < len(compared) && len(facts.GroupTurns) > 0; i++ {
		// A copy is no route between a pair.
		if compared[i], err = analyze.Check(ctx, infiniband.Unicast(compared[i].Design), analyze.Options{Budget: -1}); err != nil {
			return err
		}
	}
	if p.Cost, err = repair.CostOf(ctx, compared[0], compared[1]); err != nil {
		return err
	}
	r.Fixes, r.folders = append(r.Fixes, p.Fix), append(r.folders, folder{dir, remove})
	return nil
}

// sameInFDBs confirms that the form of the tables which the reader passed over says the same.
func sameInFDBs(ctx context.Context, f Fabric, dir string, checked *infiniband.Facts) error {
	_, facts, err := f.Reread(ctx, dir, filepath.Join(dir, FDBs))
	if err != nil {
		return err
	}
	for v := range facts.Switches {
		if differ(&facts.Switches[v], &checked.Switches[v], facts.LIDs) {
			return fmt.Errorf("internal error: %s and %s differ", FDBs, LFTs)
		}
	}
	return nil
}

func differ(a, b *infiniband.Switch, lids []uint16) bool {
	return slices.ContainsFunc(lids, func(lid uint16) bool { return a.Port(lid) != b.Port(lid) })
}

// configuration gives the LMC a file, if it is above 0: not every topology states it.
func configuration(f Fabric) []output.File {
	for e, host := range f.Facts.Hosts {
		if first, end := f.Design.Network.AddressesOf(routing.Endpoint(e)); !host.IsSwitch && end-first > 1 {
			return []output.File{{Path: "opensm.conf", Write: func(w io.Writer) error {
				_, err := fmt.Fprintln(w, "lmc", bits.Len(uint(end-first))-1)
				return err
			}}}
		}
	}
	return nil
}

func copyOf(source, path string) output.File {
	return output.File{Path: path, Write: func(w io.Writer) error {
		in, err := os.Open(source)
		if err != nil {
			return err
		}
		defer func() { _ = in.Close() }()
		_, err = io.Copy(w, in)
		return err
	}}
}

// File gives one file of the first fix, by its name, to be written at path.
func (r *Result) File(name, path string) output.File {
	return copyOf(filepath.Join(r.folders[0].path, name), path)
}

// Folder gives the whole fabric after the first fix, to be written in dir.
func (r *Result) Folder(dir string) (files []output.File, err error) {
	entries, err := os.ReadDir(r.folders[0].path)
	for _, entry := range entries {
		files = append(files, r.File(entry.Name(), filepath.Join(dir, entry.Name())))
	}
	return files, err
}

// Close removes the files of the fixes.
func (r *Result) Close() {
	for _, f := range r.folders {
		f.remove()
	}
}
