package infiniband

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
)

// reader gathers a subnet from its files.
type reader struct {
	Files
	Subnet
	dumps       []dump  // in the folder
	below       []dump  // in its subfolders
	displaced   []dump  // its options, if one file of tables has brought others
	lmc         *int    // of every host, if a setting gives it
	tableFaults []error // of the tables that were not used
}

func newReader(files Files) (r *reader, err error) {
	r = &reader{Files: files, Subnet: Subnet{disk: files.Disk, folder: files.Folder}}
	if r.Folder == "" {
		return r, nil
	}
	if r.dumps, err = survey(r.Disk, r.Folder); err != nil {
		return nil, err
	}
	r.below = below(r.Disk, r.Folder)
	all := slices.Concat(r.dumps, r.below)
	r.sources = pathsOf(all)
	r.followTables()
	return r, refusePacked(r.Disk, all)
}

// find gives the dumps for a role: the one that was named, or else those in the folder.
func (r *reader) find(role role, named string) ([]dump, error) {
	if named == "" {
		return role.among(r.dumps), nil
	}
	info, err := r.Disk.Stat(named)
	if err != nil {
		return nil, files.Unreadable(named, err)
	}
	var dumps []dump
	switch {
	case info.IsDir():
		if dumps, err = survey(r.Disk, named); err != nil {
			return nil, err
		}
	case info.Mode().IsRegular():
		if dumps = []dump{dumpAt(r.Disk, named)}; packedRole.has(dumps[0].form) {
			return nil, errPacked(r.Disk, named)
		}
	default:
		return nil, files.Errorf(named, 0, "a dump must be an ordinary file; save it to one")
	}
	if err := refusePacked(r.Disk, dumps); err != nil {
		return nil, err
	}
	if dumps = role.among(dumps); len(dumps) == 0 {
		return nil, files.Errorf(named, 0, "this holds no %s; expected %s", role.name, role.forms)
	}
	return dumps, nil
}

func (r *reader) lacks(role role, mend string) error {
	return files.Errorf(cmp.Or(r.Folder, r.Topology), 0, "the fabric has no %s, such as %s; %s",
		role.name, role.forms, mend)
}

func (r *reader) use(role role, paths ...string) {
	r.read, r.sources = append(r.read, r.from(role, paths)), append(r.sources, paths...)
}

// from says in words which files served. One from outside the folder has its path.
func (s *Subnet) from(r role, paths []string) string {
	name := filepath.Base(paths[0])
	if s.folder != "" && !goesWith(s.disk, paths[0], s.folder) {
		name = paths[0]
	}
	text := r.name + " from " + name
	if len(paths) > 1 {
		text += fmt.Sprintf(" and %d more files", len(paths)-1)
	}
	return text
}

// candidate is what one of several dumps for a role says.
type candidate[T any] struct {
	path      string
	value     T
	exactness int
	err       error
}

// choose takes the most exact of the candidates, and doubts it if another differs.
func choose[T any](
	r *reader, role role, flag string, all []candidate[T], differs func(best, other T) string,
) (best T, err error) {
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
		used, unused := filepath.Base(first.path), filepath.Base(other.path)
		switch what := differs(first.value, other.value); {
		case what == "":
		case other.exactness == first.exactness:
			return best, files.Errorf(other.path, 0, "this file and %s disagree on %s; keep one, or name one with %s",
				used, what, flag)
		default:
			r.doubt("%s, which was not used, differs from %s on %s; name the right one with %s",
				unused, used, what, flag)
		}
	}
	r.use(role, first.path)
	return first.value, nil
}

func (r *reader) doubtUnused(err error) {
	r.doubt("a dump that was not used is damaged, or is of another sweep (%v)", err)
}

func (r *reader) topology(ctx context.Context) error {
	dumps, err := r.find(topologyRole, r.Topology)
	if err != nil {
		return err
	}
	if len(dumps) == 0 {
		return r.lacks(topologyRole, "add one, or name it with --subnet")
	}
	var all []candidate[*topology]
	for _, d := range dumps {
		c := candidate[*topology]{path: d.path, exactness: -1}
		if c.value, c.err = readTopology(ctx, r.Disk, d); c.err == nil {
			c.exactness = c.value.exactness()
		}
		all = append(all, c)
	}
	r.idleCables = shareStates(all)
	if r.top, err = choose(r, topologyRole, "--subnet", all, (*topology).differs); err != nil {
		return err
	}
	if down := r.top.downCables(); down != nil {
		r.note("no data crosses the cables that are not active, at %s", text.Some(down, 3, (*port).String))
	}
	hasStates := false
	for _, c := range all {
		if c.err == nil {
			r.top.canAdapt, hasStates = r.top.canAdapt || c.value.canAdapt, hasStates || c.value.hasStates
		}
	}
	if r.top.planned {
		r.note("no port has a LID, so this is taken as a planned topology")
	} else if !hasStates {
		r.assume("every cable is active")
	}
	if err := r.options(ctx); err != nil {
		return err
	}
	if r.lmc = r.LMC; r.lmc == nil && !r.top.hasLMC {
		r.lmc = r.conf.lmc()
	}
	if r.lmcKnown = r.lmc != nil || r.top.hasLMC; !r.lmcKnown {
		r.assume("LMC 0")
	}
	return nil
}

// shareStates marks a cable that is not active in one topology as such in all. Not every form can say so.
// It reports whether there is one between switches.
func shareStates(all []candidate[*topology]) (betweenSwitches bool) {
	down := map[[2]plug]bool{}
	for _, c := range all {
		if c.err == nil {
			for _, p := range c.value.downCables() {
				down[p.plugs()], down[p.peer.plugs()] = true, true
				betweenSwitches = betweenSwitches || p.device.isSwitch && p.peer.device.isSwitch
			}
		}
	}
	for _, c := range all {
		if c.err == nil && len(down) > 0 {
			for _, p := range c.value.ports {
				p.down = down[p.plugs()]
			}
		}
	}
	return betweenSwitches
}

// tableFile is the tables in one file.
type tableFile []*forwarding

// readTables gives the files of each form: the most exact first, and those of subfolders last.
// It runs beside topology, and keeps to its own fields.
func (r *reader) readTables(ctx context.Context) (forms [][]tableFile, err error) {
	dumps, err := r.find(tablesRole, r.Tables)
	if err != nil {
		return nil, err
	}
	if err := r.readFars(ctx, slices.Concat(dumps, r.dumps, r.below, r.ofSameSweep())); err != nil {
		return nil, err
	}
	places := [][]dump{dumps}
	if r.Tables == "" {
		places = append(places, r.below)
	}
	for _, dumps := range places {
		for form := tablesRole.last; form >= routeDump; form-- {
			var files []tableFile
			for _, d := range (role{first: form, last: form}).among(dumps) {
				tables, err := readTables(ctx, r.Disk, d.path)
				switch {
				case err == nil:
					files = append(files, tables)
				case forms == nil:
					return nil, err
				default:
					r.tableFaults = append(r.tableFaults, err)
				}
			}
			if files != nil {
				forms = append(forms, files)
			}
		}
	}
	if forms == nil && r.far != nil {
		return [][]tableFile{{slice.Map(r.far.read, func(b *farBlock) *forwarding { return b.forwarding })}}, nil
	}
	if forms == nil && !r.ByCables {
		return nil, r.lacks(tablesRole, howToDump+", or name them with --tables, or choose a routing with --routing")
	}
	return forms, nil
}

func (r *reader) levels(ctx context.Context) error {
	r.doubtBelow(levelsRole, r.PathSLs, "--path-sls")
	dumps, err := r.find(levelsRole, r.PathSLs)
	if len(dumps) == 0 {
		return err
	}
	var all []candidate[*pathLevels]
	for _, d := range dumps {
		c := candidate[*pathLevels]{path: d.path, exactness: -1}
		if c.value, c.err = readLevels(ctx, r.Disk, d.path, r.top, len(r.owners)); c.err == nil {
			c.exactness = map[bool]int{true: 1}[c.value.byPort]
		}
		all = append(all, c)
	}
	file, err := choose(r, levelsRole, "--path-sls", all, func(a, b *pathLevels) string {
		if what := a.differs(b, r.top); what != "" || a.byPort != b.byPort {
			return what
		}
		return b.differs(a, r.top)
	})
	if err != nil {
		return err
	}
	r.sls = r.tabulate(file)
	if file.guessed {
		r.assume("a port's GUID is its node's plus its number")
	}
	// The SLs as they were read outweigh all else, and would set the pace of the collector for the analysis.
	runtime.GC()
	return nil
}

func (r *reader) lanes(ctx context.Context) error {
	r.doubtBelow(lanesRole, r.SL2VL, "--sl2vl")
	dumps, err := r.find(lanesRole, r.SL2VL)
	if len(dumps) == 0 {
		return err
	}
	var all []candidate[*laneMaps]
	for _, d := range dumps {
		c := candidate[*laneMaps]{path: d.path, exactness: int(d.form)}
		c.value, c.err = readLanes(ctx, r.Disk, d.path, r.top)
		all = append(all, c)
	}
	r.maps, err = choose(r, lanesRole, "--sl2vl", all, func(a, b *laneMaps) string { return a.differs(b, r.top) })
	if err == nil {
		r.foldMaps()
	}
	return err
}

// stemOf is a path without its extension. ibdiagnet gives all the files of a sweep one stem.
func stemOf(path string) string {
	return strings.TrimSuffix(files.Unpacked(path), filepath.Ext(files.Unpacked(path)))
}

// ofSameSweep lists the dumps of adaptive routing beside tables that were named:
// those with their stem, or else any .far, .plft or .vl2vl file.
func (r *reader) ofSameSweep() (dumps []dump) {
	if r.Tables == "" {
		return nil
	}
	for _, ext := range []string{".far", ".ar", ".plft", ".vl2vl", ".far.gz", ".ar.gz", ".plft.gz", ".vl2vl.gz"} {
		if path := stemOf(r.Tables) + ext; isFile(r.Disk, path) {
			dumps = append(dumps, dump{path, formOfName(files.Unpacked(ext))})
		}
	}
	if dumps == nil {
		other := func(d dump) bool { return files.Ext(d.path) != ".plft" && files.Ext(d.path) != ".vl2vl" }
		private := slices.DeleteFunc(beside(r.Disk, r.Tables, unmodelledRole), other)
		dumps = append(beside(r.Disk, r.Tables, adaptiveRole), private...)
	}
	return slices.DeleteFunc(dumps, func(d dump) bool {
		return slices.ContainsFunc(slices.Concat(r.dumps, r.below), func(known dump) bool {
			return r.Disk.Same(known.path, d.path)
		})
	})
}

// isAbridged reports whether d is the .ar file of a sweep whose .far file, the full form of it, was read.
func (r *reader) isAbridged(d dump) bool {
	isFull := func(path string) bool { return stemOf(path) == stemOf(d.path) }
	return files.Ext(d.path) == ".ar" && r.far != nil && slices.ContainsFunc(r.far.files, isFull)
}

// omissions looks for routes that the design does not model.
func (r *reader) omissions(ctx context.Context) error {
	if r.conf != nil {
		r.assume("the subnet manager runs as opensm.conf says")
	}
	dumps := slices.Concat(r.dumps, r.below, r.ofSameSweep())
	for _, d := range dumps {
		if d.form != unmodelled || r.isAbridged(d) {
			continue
		}
		filled := false
		err := readLines(ctx, r.Disk, d.path, func(l *lines) {
			for l.next() {
				filled = filled || !farVersion().Match(l.text)
			}
		})
		if err != nil {
			return err
		}
		if filled {
			r.doubt("%s describes adaptive routing, private tables or VL-to-VL maps, which are not checked",
				filepath.Base(d.path))
		}
	}
	return nil
}

// Parts is the dumps that a copy of a fabric needs, by what they give.
type Parts struct{ Topology, Tables, Lanes, Multicast []string }

// PartsOf sorts out the dumps of a fabric that Read has accepted: for each purpose
// those that files names, or else those among the design's sources.
func PartsOf(files Files, sources []string) Parts {
	paths := slices.Compact(slices.Sorted(slices.Values(sources)))
	r := &reader{Files: Files{Disk: files.Disk}}
	r.dumps = slice.Map(paths, func(path string) dump { return dumpAt(r.Disk, path) })
	of := func(role role, named string) []string {
		dumps, err := r.find(role, named)
		if err != nil { // a folder that has them in a subfolder, or an empty multicast table
			dumps = role.among(r.dumps)
		}
		return pathsOf(dumps)
	}
	return Parts{
		Topology: of(topologyRole, files.Topology), Tables: of(tablesRole, files.Tables),
		Lanes: of(lanesRole, files.SL2VL), Multicast: of(multicastRole, files.Multicast),
	}
}
