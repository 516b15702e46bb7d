// Package infiniband reads the dumps of an InfiniBand fabric.
//
// A parser for each form of dump gives a topology, forwarding tables, path SLs or
// SL-to-VL maps, in terms of GUIDs and LIDs. These are checked against each other and
// become a [Subnet]. Each [Reading] of what they leave open makes a design of it, in which
// a packet's header state is its SL and a VC is a VL. The copies of multicast packets have further states.
// Adaptive routing adds a group of ports to each row of the tables.
// A dump that is incomplete, or has signs of routes that the tables do not
// describe, is refused or gives the design a doubt.
package infiniband

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
)

// Files names the dumps of a fabric. A file that is named wins over those of its kind in Folder.
type Files struct {
	Disk                      *files.Disk
	Folder                    string
	Topology, Tables          string // a file, or a folder
	Multicast, PathSLs, SL2VL string
	LMC                       *int
	// ByCables says that adaptive groups will route the fabric, so it need have no tables.
	ByCables bool
}

// Subnet is what the dumps of a fabric say. It never changes, so all readings share it.
type Subnet struct {
	placement // with every endpoint that a reading can have
	caveats
	name    string
	folder  string   // that was named, if any
	read    []string // what was used, in words
	sources []string
	disk    *files.Disk

	top      *topology
	owners   []*port // by LID
	lmcKnown bool
	conf     options
	confFile string
	// replacedRule is that of the adaptive engine in opensm.conf, if the tables are taken not to be that engine's.
	replacedRule Grouping
	// idleCables says that a cable between switches is not active.
	idleCables bool
	// Dumps that disagree each have an entry in these, the most exact first.
	tableSets []*tableSet
	groupSets []*groupTables
	tableless bool // there are none, and the one set only delivers
	far       *farDump

	sls  *pathTable // nil for SL 0
	maps *laneMaps  // nil for those that OpenSM would load
	// mapsDisputed says that opensm.conf has OpenSM load other maps than those.
	mapsDisputed bool
	joined       map[lid]*membership
	ownerOf      []Owner
}

// caveats is what a design's reader should know, as routing.Design has it.
type caveats struct{ notes, assumes, notChecked, doubts, gaps []string }

func (c *caveats) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func (c *caveats) doubt(format string, args ...any) {
	c.doubts = append(c.doubts, fmt.Sprintf(format, args...))
}

func (c *caveats) assume(what string) { c.assumes = append(c.assumes, what) }

func (c *caveats) add(more caveats) {
	c.notes, c.assumes = append(c.notes, more.notes...), append(c.assumes, more.assumes...)
	c.notChecked = append(c.notChecked, more.notChecked...)
	c.doubts, c.gaps = append(c.doubts, more.doubts...), append(c.gaps, more.gaps...)
}

// Read reads a fabric with its tables.
func Read(ctx context.Context, files Files) (*Subnet, error) {
	r, err := newReader(files)
	if err != nil {
		return nil, err
	}
	var forms [][]tableFile
	var tablesErr error
	early, stop := context.WithCancel(ctx)
	defer stop()
	var beside sync.WaitGroup
	beside.Go(func() { forms, tablesErr = r.readTables(early) })
	if err = r.topology(ctx); err != nil {
		stop()
	}
	// Only blocks of LIDs need the tables, so as a rule the parts are numbered while those are read.
	place := r.place
	if err == nil && (r.lmc == nil || *r.lmc == 0) {
		fault := r.place(nil)
		place = func([]tableFile) error { return fault }
	}
	beside.Wait()
	if err := cmp.Or(err, tablesErr); err != nil {
		return nil, err
	}
	tables := func(ctx context.Context) error { return r.placeWithTables(ctx, forms, place) }
	steps := []func(context.Context) error{tables, r.placeFar, r.levels, r.lanes, r.multicast, r.omissions}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	r.compareMaps()
	return r.finish(), nil
}

func (r *reader) placeWithTables(ctx context.Context, forms [][]tableFile, place func([]tableFile) error) error {
	if forms == nil {
		err := place(nil)
		if err == nil {
			r.withoutTables()
		}
		return err
	}
	if r.top.planned {
		return files.Errorf(r.top.file, 0, "no port has a LID, so tables cannot route this topology; "+
			"dump the fabric once the subnet manager has brought it up")
	}
	if err := place(forms[0]); err != nil {
		return err
	}
	return r.tables(ctx, forms)
}

// ReadTopology reads a fabric's cables and hosts. Its designs have no routing.
func ReadTopology(ctx context.Context, files Files) (*Subnet, error) {
	r, err := newReader(files)
	if err != nil {
		return nil, err
	}
	if err := r.topology(ctx); err != nil {
		return nil, err
	}
	if err := r.place(nil); err != nil {
		return nil, err
	}
	return r.finish(), nil
}

func (r *reader) finish() *Subnet {
	s := r.Subnet
	slices.Sort(s.sources)
	s.name, s.sources = cmp.Or(r.Folder, r.Topology), slices.Compact(s.sources)
	s.ownerOf = slice.Map(s.owners, (*port).owner)
	return &s
}
