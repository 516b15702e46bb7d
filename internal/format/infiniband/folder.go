// Package infiniband reads the dumps of an InfiniBand fabric.
//
// A parser for each form of dump gives a topology, forwarding tables, path SLs or
// SL-to-VL maps, in terms of GUIDs and LIDs. These are checked against each other
// and become a design, in which a packet's header state is its SL and a VC is a VL.
// The copies of multicast packets have further states.
// A dump that is incomplete, or has signs of routes that the tables do not
// describe, is refused or gives the design a doubt.
package infiniband

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/input"
	"github.com/cdg/cdg/routing"
)

// Files names the dumps of a fabric. A file that is named wins over those of its kind in Folder.
type Files struct {
	Folder                    string
	Topology, Tables          string // a file, or a folder
	Multicast, PathSLs, SL2VL string
	LMC                       *int
	// SwitchPaths adds the paths from and to switches.
	SwitchPaths bool
}

// Read builds the design of a fabric as its tables route it.
func Read(ctx context.Context, files Files) (*routing.Design, *Facts, error) {
	r, err := newReader(files)
	if err != nil {
		return nil, nil, err
	}
	var sets [][]*forwarding
	var tablesErr error
	done := make(chan struct{})
	early, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer close(done)
		sets, tablesErr = r.readTables(early)
	}()
	if err = r.topology(ctx); err != nil {
		stop()
	}
	<-done
	if err := cmp.Or(err, tablesErr); err != nil {
		return nil, nil, err
	}
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return r.tables(ctx, sets) }, r.levels, r.lanes, r.multicast, r.omissions,
	} {
		if err := step(ctx); err != nil {
			return nil, nil, err
		}
	}
	return r.routed(ctx)
}

// ReadTopology builds the design of a fabric's cables and hosts, with no routing.
func ReadTopology(ctx context.Context, files Files) (*routing.Design, *Facts, error) {
	r, err := newReader(files)
	if err == nil {
		err = r.topology(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	return r.design(1)
}

// reader gathers a fabric from its files.
type reader struct {
	Files
	fabric
	dumps  []dump         // in the folder
	groups []*groupTables // those that have a group

	read                               []string // what was used, in words
	notes, assumes, notChecked, doubts []string
	gaps, sources                      []string
	tableFaults                        []error // of the tables that were not used
}

func newReader(files Files) (r *reader, err error) {
	r = &reader{Files: files}
	if r.Folder != "" {
		if r.dumps, err = survey(r.Folder); err == nil {
			err = refusePacked(r.Folder)
		}
	}
	for _, d := range r.dumps {
		r.sources = append(r.sources, d.path)
	}
	return r, err
}

// find gives the dumps for a role: the one that was named, or else those in the folder.
func (r *reader) find(role role, named string) ([]dump, error) {
	if named == "" {
		return role.among(r.dumps), nil
	}
	info, err := os.Stat(named)
	if err != nil {
		return nil, fileError(named, err)
	}
	var dumps []dump
	switch {
	case info.IsDir():
		if dumps, err = survey(named); err != nil {
			return nil, err
		}
	case info.Mode().IsRegular():
		dumps = []dump{{named, formOf(named)}}
	default:
		return nil, input.At(named, 0, errors.New("a dump must be an ordinary file; save it to one"))
	}
	if dumps = role.among(dumps); len(dumps) == 0 {
		return nil, input.At(named, 0, fmt.Errorf("this holds no %s; expected %s", role.name, role.forms))
	}
	return dumps, nil
}

func (r *reader) lacks(role role, mend string) error {
	return input.At(cmp.Or(r.Folder, r.Topology), 0, fmt.Errorf("the fabric has no %s, such as %s; %s", role.name, role.forms, mend))
}

func (r *reader) use(role role, paths ...string) {
	what := filepath.Base(paths[0])
	if len(paths) > 1 {
		what += fmt.Sprintf(" and %d more files", len(paths)-1)
	}
	r.read, r.sources = append(r.read, role.name+" from "+what), append(r.sources, paths...)
}

// candidate is what one of several dumps for a role says.
type candidate[T any] struct {
	path      string
	value     T
	exactness int
	err       error
}

// choose takes the most exact of the candidates, and reports how the others differ from it.
func choose[T any](r *reader, role role, flag string, all []candidate[T], differs func(best, other T) string) (best T, err error) {
	slices.SortStableFunc(all, func(a, b candidate[T]) int { return b.exactness - a.exactness })
	first := all[0]
	if first.err != nil {
		return best, first.err
	}
	for _, other := range all[1:] {
		if other.err != nil {
			r.doubtUnused(other.err)
			continue
		}
		what := differs(first.value, other.value)
		if what != "" && other.exactness == first.exactness {
			return best, input.At(other.path, 0, fmt.Errorf("this file and %s disagree on %s; keep one, or name one with %s", filepath.Base(first.path), what, flag))
		}
		r.noteDifference(first.path, other.path, what)
	}
	r.use(role, first.path)
	return first.value, nil
}

func (r *reader) noteDifference(used, other, what string) {
	if what != "" {
		r.notes = append(r.notes, fmt.Sprintf("the files disagree: %s, which was not used, differs from %s on %s", filepath.Base(other), filepath.Base(used), what))
	}
}

func (r *reader) doubtUnused(err error) {
	r.doubts = append(r.doubts, fmt.Sprintf("a dump that was not used is damaged, or is of another sweep (%v)", err))
}

func (r *reader) topology(ctx context.Context) error {
	dumps, err := r.find(topologyRole, r.Topology)
	if err != nil {
		return err
	} else if len(dumps) == 0 {
		return r.lacks(topologyRole, "add one, or name it with --subnet")
	}
	var all []candidate[*topology]
	for _, d := range dumps {
		c := candidate[*topology]{path: d.path, exactness: -1}
		parse := map[form]func(*topology, *lines) error{subnetList: parseSubnetList, discovery: parseDiscovery}[d.form]
		if c.value, c.err = readTopology(ctx, d.path, parse); c.err == nil {
			c.exactness = c.value.exactness()
		}
		all = append(all, c)
	}
	if r.top, err = choose(r, topologyRole, "--subnet", all, (*topology).differs); err != nil {
		return err
	}
	lmc := r.LMC
	for _, d := range r.dumps {
		if d.form != configuration || lmc != nil || r.top.hasLMC {
			continue
		}
		if m, err := firstMatch(ctx, d.path, lmcSetting()); err != nil {
			return err
		} else if m != nil {
			lmc, r.read = new(decimalOf([]byte(m[1]))), append(r.read, "LMC from "+filepath.Base(d.path))
		}
	}
	if r.lmcKnown = lmc != nil || r.top.hasLMC; !r.lmcKnown {
		r.assumes = append(r.assumes, "LMC 0")
	}
	if r.owners, err = r.top.owners(lmc); err != nil {
		return err
	}
	return r.place()
}

// readTables gives the tables of each form, the most exact first. It runs beside topology, and keeps to its own fields.
func (r *reader) readTables(ctx context.Context) (sets [][]*forwarding, err error) {
	dumps, err := r.find(tablesRole, r.Tables)
	if err != nil {
		return nil, err
	}
	if len(dumps) == 0 {
		dumps = r.tablesBelow()
	}
	if len(dumps) == 0 {
		return nil, r.lacks(tablesRole, howToDump+", or name them with --tables, or choose a routing with --routing")
	}
	for form := tablesRole.last; form >= tablesRole.first; form-- {
		var set []*forwarding
		for _, d := range (role{first: form, last: form}).among(dumps) {
			tables, err := readTables(ctx, d.path)
			if err != nil && sets == nil {
				return nil, err
			} else if err != nil {
				r.tableFaults = append(r.tableFaults, err)
			}
			set = append(set, tables...)
		}
		if set != nil {
			sets = append(sets, set)
		}
	}
	return sets, nil
}

// tablesBelow finds a file for each switch in the subfolders that hold no fabric of their own.
func (r *reader) tablesBelow() (dumps []dump) {
	entries, _ := os.ReadDir(r.Folder) // survey has read it
	for _, e := range entries {
		if e.IsDir() && e.Name()[0] != '.' {
			if below, _ := survey(filepath.Join(r.Folder, e.Name())); len(topologyRole.among(below)) == 0 {
				dumps = append(dumps, tablesRole.among(below)...)
			}
		}
	}
	return dumps
}

func (r *reader) levels(ctx context.Context) error {
	dumps, err := r.find(levelsRole, r.PathSLs)
	if len(dumps) == 0 {
		return err
	}
	var all []candidate[*pathLevels]
	for _, d := range dumps {
		c := candidate[*pathLevels]{path: d.path, exactness: -1}
		if c.value, c.err = readLevels(ctx, d.path, r.top, len(r.owners)); c.err == nil {
			c.exactness = map[bool]int{true: 1}[c.value.byPort]
		}
		all = append(all, c)
	}
	r.sls, err = choose(r, levelsRole, "--path-sls", all, func(a, b *pathLevels) string {
		if what := a.differs(b, r.top); what != "" || a.byPort != b.byPort {
			return what
		}
		return b.differs(a, r.top)
	})
	return err
}

func (r *reader) lanes(ctx context.Context) error {
	dumps, err := r.find(lanesRole, r.SL2VL)
	if len(dumps) == 0 {
		return err
	}
	var all []candidate[*laneMaps]
	for _, d := range dumps {
		c := candidate[*laneMaps]{path: d.path, exactness: int(d.form)}
		c.value, c.err = readLanes(ctx, d.path, r.top)
		all = append(all, c)
	}
	r.maps, err = choose(r, lanesRole, "--sl2vl", all, func(a, b *laneMaps) string { return a.differs(b, r.top) })
	return err
}

// omissions looks for routes that the design does not model.
func (r *reader) omissions(ctx context.Context) error {
	dumps := r.dumps
	// ibdiagnet gives all the files of a sweep one stem.
	for _, ext := range []string{".far", ".ar", ".plft", ".vl2vl"} {
		d := dump{strings.TrimSuffix(r.Tables, filepath.Ext(r.Tables)) + ext, unmodelled}
		if _, err := os.Stat(d.path); err == nil && r.Tables != "" && !slices.Contains(dumps, d) {
			dumps = append(dumps, d)
		}
	}
	for _, d := range dumps {
		if d.form != unmodelled {
			continue
		}
		if found, err := firstMatch(ctx, d.path, pattern(`.`)()); err != nil {
			return err
		} else if found != nil {
			r.doubts = append(r.doubts, filepath.Base(d.path)+" describes adaptive routing, private tables or VL-to-VL maps, which are not checked")
		}
	}
	return nil
}
