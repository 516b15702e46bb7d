// Package design makes a [routing.Design]: [Load] from anything that a command of
// cdg takes, and [New] from a network and a routing of one's own.
package design

import (
	"cmp"
	"context"
	"io"
	"maps"
	"reflect"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/multistage"
)

// Settings are the keys of a design file, given from outside. A zero field is not
// given; any other wins over the file's key. Paths start from the working directory.
type Settings struct {
	Routing        string // a spec, a table, a path list or a script
	VCs            int    // on each link
	Switching      string
	Wait           string
	Reuse          string
	Priority       string
	Match          string   // what overlapping rows of a table mean: first or all
	Traffic        string   // a pattern, a file of flows or a logical topology
	Placement      string   // of that topology: identity, gray, hamiltonian, interleaved or a file
	Forbid         []string // turns, each by direction, by three nodes or by two links
	Fail           []string // cables, links and routers that are out
	Reroute        string   // the routing that takes over after those failures
	TransitionFrom string   // the routing or design that routers are switching over from
	Jobs           string   // the jobs of its partitions that run, with commas between them
	Bubble         *bool
	Stdin          io.Reader // holds the table called "-"
	// Disk, if set, is shared with other designs, so that they unpack an archive once.
	Disk *files.Disk

	// These name the dumps of an InfiniBand subnet, and win over those in its folder.
	Subnet, Tables, Multicast, PathSLs, SL2VL string
	LMC                                       *int   // each host port has 2^LMC LIDs
	SwitchPaths                               *bool  // whether switches send and receive; nil leaves it open
	ReplySL                                   string // "same" as the request's or its "own"; empty leaves it open

	// Keys gives any key that has a flag, by its name and as that flag would. The fields above win over it.
	Keys map[string][]string
}

// flags gives the settings by the names of their keys.
func (s Settings) flags() (designfile.Flags, error) {
	flags := designfile.Flags{}
	maps.Copy(flags, s.Keys)
	maps.Copy(flags, designfile.FlagsIn(reflect.ValueOf(s)))
	return flags, flags.Check()
}

// Load reads the design that arg names: a topology spec such as "mesh:4x4", a
// design file (.yaml, .yml), a table (.csv, .tsv, or "-" for s.Stdin), a path
// list (.paths), a graph file, a BookSim configuration, or an InfiniBand dump or a
// folder of them. It may be empty if s names a subnet. A spec is routed by "minimal"
// unless s says otherwise. A setting that cannot apply is an error.
func Load(ctx context.Context, arg string, s Settings) (*routing.Design, error) {
	f, err := Describe(arg, s)
	if err != nil {
		return nil, err
	}
	d, err := Build(ctx, f, s.Stdin)
	if err != nil {
		return nil, err
	}
	d.Name = cmp.Or(arg, s.Subnet, designfile.Flags(s.Keys).Get("subnet"))
	Remember(d, f)
	return d, nil
}

// New is the design in which r routes net under wormhole switching. Every endpoint
// sends to every other or, on a multistage network, every input to every output.
// Set the design's Traffic or Flow for anything else.
func New(net *routing.Network, r routing.Routing) *routing.Design {
	if net == nil || net.Nodes() == 0 {
		return &routing.Design{Routing: r} // whatever uses it gives the error
	}
	d := &routing.Design{Name: net.Name(), Network: net, Routing: r}
	if switched := multistage.Derive(net); switched != nil {
		d.Traffic = switched.Traffic()
	}
	return d
}

// Remember notes in d the file that it was built from, for a repair to amend.
func Remember(d *routing.Design, f *designfile.File) { d.File = f }

// Remembered is the file given to Remember, or nil.
func Remembered(d *routing.Design) *designfile.File {
	f, _ := d.File.(*designfile.File)
	return f
}

// Layered reports whether f lays classes, multicast or declared resources on top of its routing.
func Layered(f *designfile.File) bool {
	return f.Classes != nil || f.Multicast.Method.Value != "" || f.Resources.Given()
}
