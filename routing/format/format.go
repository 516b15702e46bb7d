// Package format is the contract between cdg and the readers of file formats, and what those readers share.
//
// A reader is a [Format]. It is given an [Input], which says in which [Role] the design names
// the file, and gives [Parts]. Package design lists the formats, and puts their parts together.
package format

import (
	"context"
	"slices"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
)

// Role is what a file can stand for. Roles combine with |.
type Role uint8

// A format that is a Routing and a Design, and no Topology, implies its network where none is given.
const (
	Topology Role = 1 << iota // the value of the key topology
	Routing                   // that of routing, or of reroute
	Design                    // the argument of a command, with nothing else
)

// HeadBytes is how much of the start of a file tells its format: enough to get past its opening comments.
const HeadBytes = 64 << 10

// Format is a kind of file or folder.
type Format struct {
	// Name is a noun that reads well after "a", and Doc says in a sentence what such a file holds.
	Name, Doc string
	Roles     Role
	// A file is of this format if it has one of Exts and passes Sniff. Either may be left out.
	Exts  []string
	Sniff func(path string, head []byte) bool
	// Alone reports whether a file that turns up in a folder is a design to check. If it is nil, none is.
	Alone func(path string, head []byte) bool
	// Holds and Files are for a format of folders: which of Topology and Routing one has, and its files.
	Holds func(disk *files.Disk, dir string) Role
	Files func(disk *files.Disk, dir string) []string

	// Keys lists those that apply to this format and not to all, such as match.
	Keys []string
	// Tool names the program whose file this is, if the key set can replace its keys. Such a format is a Design.
	Tool string
	// Includes says that a file may name others, which are then its parts and no designs of their own.
	Includes bool
	// Adapts says that its routes are worked out from the links, so it is read again after a failure.
	Adapts bool
	// ByClass says that its links or routes differ by message class, so it is read for each, with Input.Class.
	ByClass bool
	// Block says that a design names it by keys of its own, which are in Input.Module.
	Block bool
	// WholeRoutes says that it gives routes from end to end, and no rule for each router.
	WholeRoutes bool

	// Read gives the parts that the role of the input needs. It may give more.
	Read func(context.Context, *Input) (*Parts, error)
}

// Is reports whether f can stand for role.
func (f Format) Is(role Role) bool { return f.Roles&role != 0 }

// ImpliesNetwork reports whether f lists routes, which alone also say what is linked and who sends.
func (f Format) ImpliesNetwork() bool { return f.Roles == Routing|Design }

// Takes reports whether key is one of f's own.
func (f Format) Takes(key string) bool { return slices.Contains(f.Keys, key) }

// Parts is what a file adds to a design.
type Parts struct {
	// Design has a Network for a Topology. For a Routing it has that too, with the VCs that the
	// routes need. Any traffic, flow control, notes and caveats in it are added to the design.
	routing.Design
	// FixedVCs lists the links of a Topology whose VCs the file gives. No routing may raise them.
	FixedVCs []routing.Link
	// Capacity is what else a Topology says that its network has.
	Capacity Capacity
	// Unstated is what the file leaves open.
	Unstated []OpenFact
	// Adapts says that this routing depends on what has failed, though others of its format need not.
	Adapts bool
	// Cased says that its header states hold a choice that the router ahead does not make.
	Cased bool
	// Defaults has the keys that a Design states, if any. Flags win over them.
	Defaults *designfile.File
	// Remedies are for a Design that is a tool's file.
	Remedies []Remedy
}

// NotSimulated starts the note on the settings of a tool's file that the simulator cannot follow.
const NotSimulated = "the simulator does not model these: "

// Capacity bounds the routings and the classes that a design puts on a Topology.
type Capacity struct {
	// StatesVCs says that even one VC is the file's own number. Only the key vcs, or a repair, raises it.
	StatesVCs bool
	// Networks is the number of virtual networks, or 0 if the file does not say.
	Networks int
	// Barred marks, by link, those that do not carry the class of the input. It is nil if all do.
	Barred []bool
}

// OpenFact is a fact of which the parts take the first value.
type OpenFact struct {
	routing.Fact
	// State writes one of the values into a copy of the keys. It may replace their fields, but
	// not change what those point to.
	State func(keys *designfile.File, value int)
}
