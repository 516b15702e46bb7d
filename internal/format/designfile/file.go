// Package designfile reads and writes design files: YAML that names a network,
// its routing, its traffic and its flow control.
//
// A [File] holds what the user typed, each value with its line, and gives it no
// meaning; package design does that. Scalars stay text, so a router called 010 or
// no keeps its name. Each key is one entry of [File.Keys].
package designfile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cdg/cdg/internal/files"
)

// Version is the version of the format.
const Version = 1

// File is the content of a design file. A zero field is a key left out.
type File struct {
	Path              string // where it was read, for errors
	Name, Description Text
	Topology          Topology
	Endpoints         []Endpoint
	// Chosen has patterns for the names of the endpoints that send and receive, in place of Endpoints.
	Chosen                        []Text
	Roots                         Ref
	Routing                       Ref
	Dumps                         Dumps
	VCs                           Number
	Switching, Wait, Reuse, Match Text
	VNets                         Text
	Set                           []Setting
	Bubble                        *bool
	Priority                      Text
	Traffic                       Traffic
	Sim                           Simulation
	Forbid                        []Turn
	Fail                          []Text
	Reroute, TransitionFrom       Ref
	Partitions                    Partitions
	Protocol                      Protocol
	DMA                           []Text
	Classes                       []Class
	Multicast                     Multicast
	Resources                     Resources
	Changes                       []Change
	Expect                        Expect
	Limits                        Limits
	Simulate                      Simulate

	// Implied is the classes that the file of the topology or the routing gave. While Classes is still that,
	// Write leaves it out, so that the design goes on following that file.
	Implied []Class
	// Replaced has the values, taken as paths, that flags have replaced. Their files still belong to the design.
	Replaced []string
	// Disk reads the files that it names, and holds their archives for as long as the design is in use.
	Disk *files.Disk
}

// Refs gives every value that may name a file.
func (f *File) Refs() []*Ref {
	refs := f.keyRefs()
	for _, m := range f.Modules() {
		refs = append(refs, m.Refs()...)
	}
	return refs
}

// Modules lists the routings that are read from Verilog.
func (f *File) Modules() (modules []*Module) {
	for _, ref := range f.keyRefs() {
		if ref.Module != nil {
			modules = append(modules, ref.Module)
		}
	}
	return modules
}

func (f *File) keyRefs() []*Ref {
	refs := []*Ref{
		&f.Topology.Ref, &f.Roots, &f.Routing, &f.Reroute, &f.TransitionFrom, &f.Multicast.Routing,
		&f.Traffic.Ref, &f.Traffic.Placement, &f.Sim.Pattern.Ref, &f.Sim.Trace, &f.Sim.Arbiter,
	}
	for i := range f.Topology.Parts {
		refs = append(refs, &f.Topology.Parts[i].Topology, &f.Topology.Parts[i].Routing)
	}
	for i := range f.Classes {
		refs = append(refs, &f.Classes[i].Routing)
	}
	for i := range f.Partitions.Jobs {
		refs = append(refs, &f.Partitions.Jobs[i].Routing, &f.Partitions.Jobs[i].Traffic.Ref)
	}
	return append(refs, f.Dumps.Refs()...)
}

// RoutingInForce is the routing, or the reroute if a part has failed and there is one.
func (f *File) RoutingInForce() Ref {
	if len(f.Fail) > 0 {
		return cmp.Or(f.Reroute, f.Routing)
	}
	return f.Routing
}

// Amended reports whether forbid or changes alter the routing.
func (f *File) Amended() bool { return len(f.Forbid)+len(f.Changes) > 0 }

// Dir is the folder from which a path on a line of f starts. With line 0 that is the working directory, "".
func (f *File) Dir(line int) string {
	if line == 0 {
		return ""
	}
	dir, _ := filepath.Split(f.Path)
	return dir
}

// Simulation is the simulator's keys. None of them narrows a check, but some bear on starvation. Load and Seed
// may be lists, which are kept with commas between their entries.
type Simulation struct {
	Pattern                       Traffic
	Trace, Arbiter                Ref
	Load, Batch, Packet, Buffer   Text
	MulticastShare, LastResort    Text
	Injection, Recovery           Text
	Cycles, Warmup, Seed, Seeds   Text
	MaxAge, Patience              Text
	RouterDelay, LinkDelay, Delay Text
	SelfTraffic                   *bool
}

// Given names the keys that have a value.
func (s *Simulation) Given() []string { return (&File{Sim: *s}).given() }

// Text is a scalar as it was typed. Line is 0 if it came from no file.
type Text struct {
	Value string
	Line  int
}

// Number is a positive whole number, or 0 if none was given.
type Number struct{ Value, Line int }

// Ref is a spec or the name of a file.
type Ref struct {
	Text
	// IsPath says that Value is a path from the working directory. Read never sets
	// it; Write restates such a path from the folder of the file that it writes.
	IsPath bool
	// Disk is that of the file, if Value is a path.
	Disk *files.Disk
	// Module is set for a routing that is read from Verilog. Value is then only its name.
	Module *Module
	// Class is the message class whose routes are meant, in a file that has them for each.
	Class string
	// VNet is the name of the virtual network of that class.
	VNet string
	// Content, if set, is the text of a file that is yet to be written.
	Content string
}

// Key is equal for two references to the same thing.
func (r Ref) Key() string { return fmt.Sprintf("%s %p %s %s", r.Value, r.Module, r.Class, r.VNet) }

// Deflects reports whether r names the built-in routing that has no buffers.
func (r Ref) Deflects() bool {
	name, _, _ := strings.Cut(r.Value, ":")
	return !r.IsPath && r.Module == nil && strings.EqualFold(strings.TrimSpace(name), "deflection")
}

// At places err at a line of f. With line 0 the value came from elsewhere, and err stays as it is.
func (f *File) At(line int, err error) error {
	if line == 0 {
		return err
	}
	return files.At(f.Path, line, err)
}

// Texts gives values that are on no line of a file.
func Texts(values []string) (texts []Text) {
	for _, value := range values {
		texts = append(texts, Text{Value: value})
	}
	return texts
}
