package subnet

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/routing"
)

// folder is the temporary home of a fix's files.
type folder struct {
	path     string
	names    []string
	settings infiniband.Settings
	newTrees bool
	remove   func()
}

// files gives the whole fabric after a fix, by name.
func (j *job) files(p proposal) []files.Output {
	list := append(slices.Clone(p.written),
		files.Output{Path: Configuration, Write: p.settings.Write},
		files.Output{Path: MCFDBs, Write: func(w io.Writer) error { return j.facts.WriteMCFDBs(w, p.multicast.trees) }})
	if tree := p.multicast.broadcast; tree != nil {
		list = append(list, files.Output{Path: HopWeights, Write: func(w io.Writer) error {
			return j.facts.WriteHopWeights(w, tree)
		}})
	}
	for _, path := range slices.Concat(j.Topology, p.kept) {
		name := filepath.Base(path)
		for slices.ContainsFunc(list, func(f files.Output) bool { return f.Path == name }) {
			name = "other-" + name
		}
		list = append(list, j.disk.Copy(path, name))
	}
	return list
}

// try writes the fixed fabric to a folder, and adds the fix if what is read back is safe.
func (r *Result) try(ctx context.Context, j *job, p proposal) (err error) {
	dir := filepath.Join(os.TempDir(), "cdg-fix-"+rand.Text())
	remove, err := files.Temporary(dir, func() error { return os.Mkdir(dir, 0o700) })
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			remove()
		}
	}()
	list := j.files(p)
	var names []string
	for i, f := range list {
		names, list[i].Path = append(names, f.Path), filepath.Join(dir, f.Path)
	}
	if err := new(files.Plan).Write(list...); err != nil {
		return err
	}
	d, facts, err := j.Read(ctx, Reading{Folder: dir})
	if err != nil {
		return fmt.Errorf("reading back the repair by %s: %w", p.By, err)
	}
	if was, is := j.Design.Network, d.Network; is.Links() != was.Links() || is.Addresses() != was.Addresses() {
		return fmt.Errorf("internal error: the repair by %s reads back as another fabric", p.By)
	}
	d.Name = j.Design.Name
	p.qualify(d)
	if p.After, err = analyze.Check(ctx, d, j.Check); err != nil {
		return err
	}
	if p.After.Verdict != analyze.Safe {
		return fix.Refuse("even then the fabric is %s", fix.Flaw(p.After))
	}
	if err := j.checkWhole(ctx, p, dir, facts); err != nil {
		return err
	}
	if j.before == nil {
		p.Cost.VCs = 1
	} else if p.Cost, err = j.cost(ctx, p.After, facts); err != nil {
		return err
	}
	// The paths of switches may take lanes that those of hosts do not.
	more := max(0, p.settings.Lanes-p.Cost.VCs)
	p.Cost.VCs, p.Cost.AddedVCs = p.Cost.VCs+more, p.Cost.AddedVCs+more
	p.Cost.AddedBuffers += more * j.net.Links()
	r.Fixes = append(r.Fixes, p.Fix)
	r.folders[p.By] = folder{dir, names, p.settings, p.multicast.replaces(j.facts.Trees), remove}
	return nil
}

// checkWhole confirms that all the paths which a fix covers make no loop. It reads the
// form of the tables that the first check passed over, which must say the same.
func (j *job) checkWhole(ctx context.Context, p proposal, dir string, checked *infiniband.Facts) error {
	reading := Reading{Folder: dir, Whole: true}
	if !j.keepsEngine(p.By) {
		reading.Tables = filepath.Join(dir, FDBs)
	}
	d, facts, err := j.Read(ctx, reading)
	if err != nil {
		return fmt.Errorf("reading back the repair by %s: %w", p.By, err)
	}
	for v := range facts.Switches {
		if differ(&facts.Switches[v], &checked.Switches[v], facts.LIDs) {
			return fmt.Errorf("internal error: %s and %s differ", FDBs, LFTs)
		}
	}
	whole, err := analyze.Check(ctx, d, j.Check)
	if err == nil && whole.Deadlock.Verdict != analyze.Safe {
		return fix.Refuse("with the paths of switches, even then the fabric is %s", fix.Flaw(whole))
	}
	return err
}

// cost compares the unicast routes before and after: a multicast copy is no route between a pair.
func (j *job) cost(ctx context.Context, after *analyze.Result, facts *infiniband.Facts) (_ repair.Cost, err error) {
	if j.unicast == nil {
		if j.unicast, err = unicast(ctx, j.before, j.Facts); err != nil {
			return repair.Cost{}, err
		}
	}
	if after, err = unicast(ctx, after, facts); err != nil {
		return repair.Cost{}, err
	}
	return repair.CostOf(ctx, j.unicast, after)
}

func unicast(ctx context.Context, r *analyze.Result, facts *infiniband.Facts) (*analyze.Result, error) {
	if len(facts.Trees) == 0 {
		return r, nil
	}
	d := infiniband.Unicast(r.Design)
	d.Open = routing.Family{}
	return analyze.Check(ctx, d, analyze.Options{Budget: -1})
}

func differ(a, b *infiniband.Switch, lids []uint16) bool {
	return slices.ContainsFunc(lids, func(lid uint16) bool { return a.Port(lid) != b.Port(lid) })
}

// first is the folder of the first fix.
func (r *Result) first() folder { return r.folders[r.Fixes[0].By] }

// Names lists the files of the whole fabric after the first fix.
func (r *Result) Names() []string { return r.first().names }

// File gives one file of the first fix, by its name, to be written at path.
func (r *Result) File(name, path string) files.Output {
	return new(files.Disk).Copy(filepath.Join(r.first().path, name), path)
}

// NewTrees reports whether the first fix changes the tree of a dumped multicast group.
func (r *Result) NewTrees() bool { return r.first().newTrees }

// Close removes the files of the fixes.
func (r *Result) Close() {
	for _, f := range r.folders {
		f.remove()
	}
}
