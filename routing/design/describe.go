package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/topology"
	"github.com/cdg/cdg/routing/traffic"
)

// This file makes a design from what the user gave, in two steps. [Describe]
// restates any DESIGN argument and its settings as one design file, which a
// command can change and write out. [Build] gives that file its meaning.

// Stdin is the name of the table on standard input.
const Stdin = format.Stdin

// resolve tells a path, which starts from dir and must exist, from a spec with one of the given names.
func resolve(disk *files.Disk, text designfile.Text, dir string, specs []string) (designfile.Ref, error) {
	path := files.Join(dir, text.Value)
	info, err := disk.Stat(path)
	name, _, hasArgs := strings.Cut(text.Value, ":")
	ext := strings.TrimPrefix(filepath.Ext(text.Value), ".")
	looksLikePath := strings.ContainsAny(text.Value, `/\`) || !hasArgs && strings.ContainsFunc(ext, unicode.IsLetter)
	hasFormat := formatNamed(text.Value).Name != ""
	isSpec := (!hasFormat || hasArgs && err != nil) && slices.Contains(specs, strings.ToLower(name))
	switch {
	case text.Value == "", text.Value == Stdin:
	case isSpec && (hasArgs || err != nil || !info.IsDir() || heldIn(disk, path) == 0):
	case err == nil:
		return designfile.Ref{Text: designfile.Text{Value: path, Line: text.Line}, IsPath: true, Disk: disk}, nil
	case !looksLikePath && !hasFormat:
	case errors.Is(err, fs.ErrNotExist):
		return designfile.Ref{}, fmt.Errorf("%s: the file does not exist%s", path, similarFile(disk, path))
	default:
		return designfile.Ref{}, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	text.Value = files.Composed(text.Value) // a spec may name a router
	return designfile.Ref{Text: text}, nil
}

// similarFile suggests the file beside path that it may be a slip for.
func similarFile(disk *files.Disk, path string) string {
	dir, name := filepath.Split(path)
	entries, _ := disk.ReadDir(dir + ".") // an unreadable folder only costs the hint
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	if near := text.Closest(name, names); near != "" {
		return fmt.Sprintf(" (did you mean %q?)", dir+near)
	}
	return ""
}

// ErrUnnamed is the error for an empty argument.
var ErrUnnamed = errors.New("no design was named; give a topology such as mesh:4x4, a file, " +
	"or a fabric's topology with -s")

// ErrUnrouted is in the error for a design that lacks only a routing.
var ErrUnrouted = errors.New("no routing")

// StandIn is a routing that fits any network, for a design whose own is yet to be made.
const StandIn = "shortest"

// Describe gives the design file that says what arg and s say together. Its paths start from the working directory.
func Describe(arg string, s Settings) (*designfile.File, error) {
	flags, err := s.flags()
	if err != nil {
		return nil, err
	}
	disk := cmp.Or(s.Disk, new(files.Disk))
	if subnet := flags.Get("subnet"); subnet != "" && (arg == "" || arg == subnet) {
		return complete(subnet, &designfile.File{Disk: disk}, flags)
	}
	if strings.TrimSpace(arg) == "" {
		return nil, ErrUnnamed
	}
	f, err := restate(disk, arg, flags)
	if err != nil {
		return nil, cmp.Or(refuseForeign(disk, arg), err)
	}
	f.Disk = disk
	return complete(arg, f, flags)
}

// restate gives the design file that says what arg does.
func restate(disk *files.Disk, arg string, flags designfile.Flags) (*designfile.File, error) {
	topologies := specNames(topology.List())
	ref, err := resolve(disk, designfile.Text{Value: arg}, "", topologies)
	if err != nil {
		return nil, err
	}
	refuse := func(cause string) (*designfile.File, error) { return nil, files.At(arg, 0, errors.New(cause)) }
	f, routes := &designfile.File{}, flags.Get("routing")
	switch kind := formatOf(ref); {
	case kind.Name == builtInSpec:
		if !strings.Contains(arg, ":") && text.Closest(arg, topologies) == "" {
			const cause = "%s: the file does not exist%s, nor is it a topology (%s)"
			return nil, fmt.Errorf(cause, arg, similarFile(disk, arg), text.Hint(arg, topologies))
		}
		f.Topology.Ref, f.Routing.Value = ref, "minimal"
	case kind.Name == infiniBand && isFolder(ref):
		f.Topology.Ref, f.Routing = ref, ref
	case kind.Name == infiniBand, kind.Roles == format.Topology && routes != "":
		f.Topology.Ref = ref
	case kind.ImpliesNetwork():
		if routes != "" {
			return nil, fmt.Errorf("routing %s cannot apply: %s is itself a routing; "+
				"to use it on a topology, name that as the design and this file as the routing", routes, arg)
		}
		f.Routing = ref
	case kind.Is(format.Design), kind.Block:
		return readDefaults(kind, ref, flags)
	case kind.Is(format.Topology):
		const cause = "this is a topology, and gives %w; name one, such as --routing up-down, or a table"
		return nil, files.At(arg, 0, fmt.Errorf(cause, ErrUnrouted))
	case kind.Is(format.Routing):
		return refuse("a " + kind.Name + " is a routing, and needs a topology; " +
			"name one as the design, as in mesh:4x4 --routing " + arg)
	default:
		if err := disk.CheckArchive(ref.Value); err != nil {
			return nil, err
		}
		if slices.Contains([]string{".xz", ".bz2", ".zst", ".zip"}, files.Ext(ref.Value)) {
			return refuse("only tar and gzip are read as they are; unpack this file")
		}
		return refuse("cannot tell what kind of file this is; name it .yaml for a design, .csv or .tsv for a table, " +
			".paths for a path list, or .dot, .graphml, .gml or .edges for a graph")
	}
	return f, nil
}

// readDefaults gives the keys of a file that is a whole design.
func readDefaults(kind format.Format, ref designfile.Ref, flags designfile.Flags) (*designfile.File, error) {
	reader := builder{f: &designfile.File{Disk: ref.Disk}}
	reader.f.Override(flags)
	p, err := kind.Read(context.Background(), reader.input(ref.Value, format.Design))
	if err != nil {
		return nil, err
	}
	f := cmp.Or(p.Defaults, new(designfile.File))
	f.Path = ref.Value
	if kind.Is(format.Topology) {
		f.Topology.Ref, f.Routing, f.Implied = ref, ref, slices.Clone(f.Classes)
	}
	return f, nil
}

// complete lays the flags over f, which arg gave, and finds its paths.
func complete(arg string, f *designfile.File, flags designfile.Flags) (*designfile.File, error) {
	override(f, flags)
	if err := addProtocol(f); err != nil {
		return f, err
	}
	if err := resolveAll(f); err != nil {
		return f, err
	}
	separateClasses(f)
	if err := implyClasses(f); err != nil {
		return f, err
	}
	switch err := cmp.Or(checkGrouping(f), resolveSubnet(f)); {
	case err != nil, f.Routing.Value != "", f.Classes != nil, f.Partitions.Given():
		return f, err
	case routesByCables(f) && IsInfiniBand(f.Topology.Ref):
		f.Routing = f.Topology.Ref
		return f, nil
	case f.Path == "":
		return f, files.At(arg, 0, fmt.Errorf("this dump alone gives %w; a topology dump needs its tables "+
			"(-f FILE) or a routing (such as --routing up-down), and tables need their topology (-s FILE)", ErrUnrouted))
	}
	return f, files.At(arg, 0, fmt.Errorf("the design gives %w; "+
		"add a line such as \"routing: minimal\" or \"routing: table.csv\"", ErrUnrouted))
}

// override lays flags over f. What belonged to a value that they replace goes with it.
func override(f *designfile.File, flags designfile.Flags) {
	before := map[*designfile.Ref]designfile.Ref{}
	for _, ref := range f.Refs() {
		before[ref] = *ref
	}
	if routes := flags.Get("routing"); routes != "" {
		f.Dumps.DropTables()
		if _, err := f.Disk.Stat(routes); err != nil { // the key stays with other tables of the subnet
			f.Dumps.Adaptive = designfile.Text{}
		}
		if routes != Stdin && !formatNamed(routes).Takes("match") {
			f.Match = designfile.Text{}
		}
	}
	sent := designfile.Traffic{Placement: f.Traffic.Placement}
	sent.Value = flags.Get("traffic")
	if sent.Given() && !isLogical(sent) {
		f.Traffic.Placement = designfile.Ref{}
	}
	if flags.Get("load") != "" {
		f.Sim.Batch = designfile.Text{}
	}
	if flags.Get("batch") != "" {
		f.Sim.Load, f.Sim.Warmup = designfile.Text{}, designfile.Text{}
	}
	if flags.Get("trace") != "" {
		f.Sim.Pattern, f.Sim.Batch, f.Sim.MulticastShare = designfile.Traffic{}, designfile.Text{}, designfile.Text{}
	}
	if flags.Get("pattern")+flags.Get("batch") != "" {
		f.Sim.Trace = designfile.Ref{}
	}
	if strings.Contains(flags.Get("seed"), ",") {
		f.Sim.Seeds = designfile.Text{}
	}
	if flags.Get("arbiter") != "" {
		f.Priority, f.Sim.Injection = designfile.Text{}, designfile.Text{}
	}
	if flags.Get("priority") != "" {
		f.Sim.Arbiter = designfile.Ref{}
	}
	f.Override(flags)
	for _, ref := range f.Refs() {
		if old := before[ref]; old.Value != "" && old != *ref {
			f.Replaced = append(f.Replaced, files.Join(f.Dir(old.Line), old.Value))
		}
	}
}

// resolveAll finds the paths in f. Those on a line of the file start from its folder.
func resolveAll(f *designfile.File) error {
	type place struct {
		ref   *designfile.Ref
		specs []string
	}
	topologies, routings, patterns := specNames(topology.List()), specNames(algorithm.List()), traffic.Names()
	senders := slices.Concat(patterns, topologies)
	places := []place{
		{&f.Topology.Ref, topologies}, {&f.Routing, routings}, {&f.Traffic.Ref, senders},
		{&f.Sim.Pattern.Ref, patterns}, {&f.Reroute, routings}, {&f.Multicast.Routing, routings},
		{&f.Roots, nil}, {&f.Sim.Trace, nil}, {&f.Sim.Arbiter, nil},
	}
	for i := range f.Topology.Parts {
		part := &f.Topology.Parts[i]
		places = append(places, place{&part.Topology, topologies}, place{&part.Routing, routings})
	}
	for i := range f.Classes {
		places = append(places, place{&f.Classes[i].Routing, routings})
	}
	for i := range f.Partitions.Jobs {
		job := &f.Partitions.Jobs[i]
		places = append(places, place{&job.Routing, routings}, place{&job.Traffic.Ref, senders})
	}
	for _, m := range f.Modules() {
		for _, ref := range m.Refs() {
			if ref.Value != "" {
				ref.Value, ref.IsPath = files.Join(f.Dir(ref.Line), ref.Value), true
			}
		}
	}
	for _, p := range places {
		if p.ref.Module != nil {
			continue
		}
		resolved, err := resolve(f.Disk, p.ref.Text, f.Dir(p.ref.Line), p.specs)
		if err != nil {
			return f.At(p.ref.Line, err)
		}
		*p.ref = resolved
	}
	return resolvePlacement(f)
}
