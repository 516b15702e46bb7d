package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/routing"
)

// isDump reports whether ref names one dump, and isFolder whether it names a folder.
func isDump(ref designfile.Ref) bool { return IsInfiniBand(ref) && !isFolder(ref) }
func isFolder(ref designfile.Ref) bool {
	return ref.IsPath && ref.Value != Stdin && ref.Disk.IsFolder(ref.Value)
}

// Subnet is Build for a design whose topology is an InfiniBand fabric, with its
// facts. For any other design it builds nothing, and all three results are nil.
func Subnet(ctx context.Context, f *designfile.File) (*routing.Design, *infiniband.Facts, error) {
	if !IsInfiniBand(f.Routing) && !IsInfiniBand(f.Topology.Ref) {
		return nil, nil, nil
	}
	b := builder{f: f}
	d, err := b.build(ctx)
	return d, b.facts, err
}

// resolveSubnet finds the files of a fabric's keys. Unless there is a folder for
// them to amend, the subnet becomes the topology and the tables the routing.
func resolveSubnet(f *designfile.File) error {
	keys := &f.Dumps
	takeMulticastFile(f)
	for _, ref := range keys.Refs() {
		if ref.Value == "" {
			continue
		}
		dir := f.Dir(ref.Line)
		if filepath.IsAbs(ref.Value) {
			dir = ""
		}
		ref.Value, ref.IsPath, ref.Disk = dir+filepath.FromSlash(ref.Value), true, f.Disk
		if _, err := f.Disk.Stat(ref.Value); errors.Is(err, fs.ErrNotExist) {
			return f.At(ref.Line, fmt.Errorf("%s: the file does not exist%s", ref.Value, similarFile(f.Disk, ref.Value)))
		}
	}
	for _, move := range []struct {
		from, to *designfile.Ref
		given    bool
		expected string
	}{
		{&keys.Subnet, &f.Topology.Ref, f.Topology.Given(),
			"topology; expected opensm-subnet.lst, a .db_csv file or the output of ibnetdiscover or iblinkinfo"},
		{&keys.Tables, &f.Routing, f.Routing.Value != "",
			"tables; expected opensm.fdbs, opensm-lfts.dump or the output of ibroute or dump_fts"},
	} {
		switch {
		case move.from.Value == "", move.given && !isDump(*move.to):
		case !IsInfiniBand(*move.from):
			return f.At(move.from.Line,
				files.Errorf(move.from.Value, 0, "this is no ordinary file with InfiniBand %s", move.expected))
		default:
			*move.to, *move.from = *move.from, designfile.Ref{}
		}
	}
	return nil
}

// takeMulticastFile reads a bare word under multicast as the name of a file, if there is one and no such method.
func takeMulticastFile(f *designfile.File) {
	word := f.Multicast.Method
	info, err := f.Disk.Stat(f.Dir(word.Line) + word.Value)
	if err == nil && !info.IsDir() && methodOf(f.Multicast) == "" {
		f.Dumps.Multicast, f.Multicast = designfile.Ref{Text: word}, designfile.Multicast{}
	}
}

// subnetSettings refuses what cannot apply to a fabric, and a fabric's keys on anything else.
func (b *builder) subnetSettings() error {
	f := b.f
	routed, wired := IsInfiniBand(f.Routing), IsInfiniBand(f.Topology.Ref)
	for _, key := range f.Dumps.Given() {
		if !routed && !wired {
			return whole(f,
				fmt.Errorf("%s cannot apply: it is for an InfiniBand fabric, and the design is not one", key))
		} else if !routed && !slices.Contains([]string{"subnet", "lmc", "switch-paths", "reply-sl"}, key) {
			return whole(f, fmt.Errorf("%s cannot apply: it goes with a fabric's own tables, and the routing is %s",
				key, f.Routing.Value))
		}
	}
	switch {
	case !routed:
	case f.Topology.Given() && !wired:
		return f.At(f.Routing.Line, fmt.Errorf("routing %s cannot apply: "+
			"InfiniBand tables route only the fabric that they were dumped from", f.Routing.Value))
	case !wired && isDump(f.Routing):
		return f.At(f.Routing.Line, fmt.Errorf("routing %s needs the fabric's topology; "+
			"name it under topology, or with --subnet", f.Routing.Value))
	case f.VCs.Value != 0:
		return f.At(f.VCs.Line, errors.New("vcs cannot apply: the dumps of an InfiniBand fabric fix its lanes"))
	case f.Endpoints != nil:
		return whole(f, errors.New("endpoints cannot apply: the dumps of an InfiniBand fabric fix its hosts"))
	}
	return nil
}

// readSubnet reads the fabric that the design names: with its tables if they are the routing.
func (b *builder) readSubnet(ctx context.Context) (d *routing.Design, err error) {
	f, keys := b.f, b.f.Dumps
	named := infiniband.Files{
		Topology: keys.Subnet.Value, Tables: keys.Tables.Value, Multicast: keys.Multicast.Value,
		PathSLs: keys.PathSLs.Value, SL2VL: keys.SL2VL.Value, ByCables: routesByCables(f), Disk: f.Disk,
	}
	if keys.LMC.Value != "" {
		lmc, err := strconv.Atoi(keys.LMC.Value)
		named.LMC = &lmc
		if err != nil || lmc < 0 || lmc > infiniband.MaxLMC {
			return nil, f.At(keys.LMC.Line,
				fmt.Errorf("lmc must be a whole number from 0 to %d, not %q", infiniband.MaxLMC, keys.LMC.Value))
		}
	}
	top, routes := f.Topology.Value, f.Routing.Value
	if isFolder(f.Topology.Ref) {
		named.Folder = top
	} else if named.Topology == "" {
		named.Topology = top
	}
	routed := IsInfiniBand(f.Routing)
	switch {
	case !routed:
	case named.Folder == "" && isFolder(f.Routing):
		named.Folder = routes
	case named.Tables == "" && !b.f.Disk.Same(top, routes):
		named.Tables = routes
	}
	reading, err := b.reading()
	if err != nil {
		return nil, err
	}
	subnet, err := cmp.Or(b.kept, new(kept)).subnet(ctx, named, routed)
	if err != nil {
		return nil, err
	}
	reading.Roots = b.rootFinder(subnet)
	if d, b.facts, err = subnet.Design(ctx, reading); err != nil {
		return nil, err
	}
	b.leaveSwitchPathsOpen(d, reading.Paths, routed)
	if routed {
		b.leaveDumpsOpen(subnet.Open())
		b.leaveAdaptiveOpen()
	}
	b.sources = append(b.sources, d.Sources...)
	if b.facts.Groups > 0 {
		return d, refuseWithGroups(f)
	}
	return d, nil
}

// subnetKey names the dumps of a subnet, and says whether its tables are wanted.
type subnetKey struct {
	files  infiniband.Files // without the LMC
	lmc    int              // -1 if it is not given
	routed bool
}

// subnet parses dumps once, for all the designs that are made of them.
func (k *kept) subnet(ctx context.Context, files infiniband.Files, routed bool) (*infiniband.Subnet, error) {
	key := subnetKey{files, -1, routed}
	if files.LMC != nil {
		key.files.LMC, key.lmc = nil, *files.LMC
	}
	return k.subnets.get(key, func() (*infiniband.Subnet, error) {
		if routed {
			return infiniband.Read(ctx, files)
		}
		return infiniband.ReadTopology(ctx, files)
	})
}

// refuseWithGroups refuses the settings under which following a fabric's multicast one copy at a
// time could miss a deadlock.
func refuseWithGroups(f *designfile.File) error {
	const mend = "to check unicast alone, name an empty file with -m"
	var switching routing.Switching
	s := f.Switching
	stated := s.Value != "" && switching.UnmarshalText([]byte(s.Value)) == nil
	if stated && switching != routing.CutThrough && switching != routing.StoreAndForward {
		return f.At(s.Line, fmt.Errorf("switching %s cannot apply: "+
			"a fabric's multicast is checked only where a buffer holds a whole packet; %s", s.Value, mend))
	}
	if f.Traffic.Value != "" || len(f.Chosen)+len(f.Traffic.Flows)+len(f.Forbid)+len(f.Changes) > 0 ||
		f.Resources.Given() {
		return whole(f, errors.New("endpoints, traffic, forbid, changes, resources and dependencies cannot apply: "+
			"the fabric has multicast groups, which they do not describe; "+mend))
	}
	return nil
}

// HasSubnetTables reports whether f is routed by the tables of an InfiniBand fabric.
func HasSubnetTables(f *designfile.File) bool {
	return IsInfiniBand(f.Routing) || f.Routing.Value == "" && IsInfiniBand(f.Topology.Ref)
}

// hasGroups reports whether the design is a subnet with multicast groups.
func (b *builder) hasGroups() bool { return b.facts != nil && b.facts.Groups > 0 }
