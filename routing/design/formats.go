package design

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/booksim"
	"github.com/cdg/cdg/internal/format/containerlab"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/format/ethernet"
	"github.com/cdg/cdg/internal/format/floogen"
	"github.com/cdg/cdg/internal/format/gem5"
	"github.com/cdg/cdg/internal/format/graph"
	"github.com/cdg/cdg/internal/format/infiniband"
	"github.com/cdg/cdg/internal/format/noxim"
	"github.com/cdg/cdg/internal/format/ns3"
	"github.com/cdg/cdg/internal/format/pathlist"
	"github.com/cdg/cdg/internal/format/table"
	"github.com/cdg/cdg/internal/format/verilog"
	"github.com/cdg/cdg/internal/script"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/topology"
)

// formats lists all that cdg reads. A file is of the first that takes it, so one that
// sniffs files of a shared extension goes before the format that takes them all.
//
//nolint:gochecknoglobals // a constant, of a type that Go has no constants for
var formats = []format.Format{
	floogen.Format(),
	gem5.Format(),
	noxim.Format(),
	noxim.TableFormat(),
	containerlab.Format(),
	{Name: designFile, Doc: "The keys above.", Roles: format.Design, Includes: true,
		Exts: []string{".yaml", ".yml", ".json"}, Read: readDesignFile},
	table.Format(),
	table.FolderFormat(),
	ethernet.Format(),
	pathlist.Format(),
	script.Format(),
	verilog.Format(),
	ns3.Format(),
	graph.Format(),
	infiniBandFormat(),
	booksim.Format(),
}

// The formats that this package knows by name.
const (
	builtInSpec = "spec"
	designFile  = "design file"
	infiniBand  = "dump of InfiniBand"
)

// formatOf tells what ref names. For a file that it cannot tell, the result has no name and no role.
func formatOf(ref designfile.Ref) format.Format {
	switch {
	case ref.Module != nil:
		return firstFormat(func(f format.Format) bool { return f.Block })
	case ref.Content != "":
		return formatNamed(ref.Value)
	case ref.Value == Stdin:
		return table.Format()
	case !ref.IsPath:
		return format.Format{Name: builtInSpec, Roles: format.Topology | format.Routing, Read: readSpec}
	}
	return formatAt(cmp.Or(ref.Disk, new(files.Disk)), ref.Value)
}

func formatAt(disk *files.Disk, path string) format.Format {
	info, err := disk.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return formatOfFolder(disk, path)
	case err != nil, !info.Mode().IsRegular(): // a pipe cannot be read twice
		return formatNamed(path)
	}
	head := sync.OnceValue(func() []byte { return disk.Head(path, format.HeadBytes) })
	return firstFormat(func(f format.Format) bool {
		if f.Sniff == nil {
			return hasExt(f, path)
		}
		return (f.Exts == nil || hasExt(f, path)) && f.Sniff(path, head())
	})
}

// formatNamed goes by the name of a file alone.
func formatNamed(path string) format.Format {
	return firstFormat(func(f format.Format) bool { return f.Sniff == nil && hasExt(f, path) })
}

// formatOfFolder leaves to InfiniBand any folder that no other format takes: its reader says what is missing.
func formatOfFolder(disk *files.Disk, dir string) format.Format {
	f := firstFormat(func(f format.Format) bool {
		return f.Name != infiniBand && f.Holds != nil && f.Holds(disk, dir) != 0
	})
	if f.Name == "" {
		return infiniBandFormat()
	}
	return f
}

// heldIn tells which of a topology and a routing a folder has.
func heldIn(disk *files.Disk, dir string) format.Role {
	return formatOfFolder(disk, dir).Holds(disk, dir)
}

func firstFormat(takes func(format.Format) bool) format.Format {
	if i := slices.IndexFunc(formats, takes); i >= 0 {
		return formats[i]
	}
	return format.Format{}
}

func hasExt(f format.Format, path string) bool { return slices.Contains(f.Exts, files.Ext(path)) }

func readDesignFile(_ context.Context, in *format.Input) (*format.Parts, error) {
	f, err := designfile.Read(in.Path)
	return &format.Parts{Defaults: f}, err
}

func readSpec(ctx context.Context, in *format.Input) (p *format.Parts, err error) {
	p = new(format.Parts)
	if in.As == format.Topology {
		p.Network, err = topology.New(in.Path)
		return p, err
	}
	p.Routing, p.Network, err = algorithm.New(ctx, in.Path, in.Network, in.VCs)
	if like := likeEngine(in.Path); err != nil && like != "" {
		const cause = "%s is an engine of OpenSM, which cdg does not run; name the dumps of its tables, or %s"
		err = fmt.Errorf(cause, in.Path, like)
	}
	return p, err
}

// likeEngine says which routing comes nearest to the engine of OpenSM with this name, if there is such an engine.
func likeEngine(name string) string {
	switch strings.ToLower(name) {
	case "minhop", "sssp":
		return "minimal, which permits every shortest path"
	case "updn", "dnup", "ftree":
		return "up-down, which also goes up and then down but may choose other paths"
	case "lash", "dfsssp", "nue", "torus-2qos":
		return "up-down, which has no credit loop either but takes other paths, on one lane"
	}
	return ""
}

// infiniBandFormat has no Read: several keys name the dumps of one subnet, and failures, changes
// of routes and repairs need its facts. The builder reads it.
func infiniBandFormat() format.Format {
	return format.Format{
		Name: infiniBand, Doc: "The topology or the tables of a subnet, or a folder with both.",
		Roles: format.Topology | format.Routing | format.Design,
		Sniff: infiniband.IsDump,
		Files: infiniband.Dumps,
		Holds: func(disk *files.Disk, dir string) (held format.Role) {
			wired, routed := infiniband.Holds(disk, dir)
			if wired {
				held |= format.Topology
			}
			if routed {
				held |= format.Routing
			}
			return held
		},
	}
}

// IsInfiniBand reports whether ref names a dump of a subnet, or a folder of them.
func IsInfiniBand(ref designfile.Ref) bool { return formatOf(ref).Name == infiniBand }
