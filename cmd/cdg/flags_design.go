package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/livelock/experiment"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// designFlags are the keys of a design file that have flags.
type designFlags struct {
	kong.Plugins
	WithMulticast bool `group:"infiniband" short:"M" help:"Check multicast, as is done anyway. For the command lines of ibdmchk; no key."`
}

// newDesignFlags makes a flag of each key up to the group last.
func newDesignFlags(last designfile.KeyGroup) designFlags {
	groups := []string{designfile.InfiniBand: "infiniband", designfile.Offered: "sim", designfile.Run: "sim"}
	types := []reflect.Type{
		designfile.One: reflect.TypeFor[string](), designfile.Many: reflect.TypeFor[[]string](),
		designfile.Count: reflect.TypeFor[count](), designfile.Integer: reflect.TypeFor[*int](),
		designfile.OnOff: reflect.TypeFor[*bool](),
	}
	options := map[designfile.Takes]string{designfile.Many: `sep:"none"`, designfile.OnOff: `negatable:""`}
	var fields []reflect.StructField
	for _, k := range new(designfile.File).Keys() {
		if k.Takes == designfile.NoFlag || k.Group > last {
			continue
		}
		tag := fmt.Sprintf("name:%q short:%q group:%q placeholder:%q help:%q %s",
			k.Name, k.Short, groups[k.Group], k.Shown, k.Help, options[k.Takes])
		name := strings.ToUpper(strings.ReplaceAll(k.Name, "-", ""))
		fields = append(fields, reflect.StructField{Name: name, Type: types[k.Takes], Tag: reflect.StructTag(tag)})
	}
	return designFlags{Plugins: kong.Plugins{reflect.New(reflect.StructOf(fields)).Interface()}}
}

// on is the design that the flags make of arg, for which -s may stand in.
func (f *designFlags) on(arg string) subject {
	flags := designfile.FlagsIn(reflect.ValueOf(f.Plugins[0]).Elem())
	return subject{cmp.Or(arg, flags.Get("subnet")), flags, f.WithMulticast}
}

// subject is a design as a command line names it.
type subject struct {
	arg           string
	flags         designfile.Flags
	withMulticast bool
}

// with gives s with other values for a flag, or without it.
func (s subject) with(name string, values ...string) subject {
	s.flags = s.flags.With(name, values...)
	return s
}

// describe gives the design file that says the same as s, and keeps the outputs off the files that it names.
func (s subject) describe(con *console) (*designfile.File, error) {
	file, err := design.Describe(s.arg, design.Settings{Keys: s.flags, Disk: &con.disk})
	if err == nil && s.withMulticast && !design.HasSubnetTables(file) {
		err = errors.New("--with-multicast cannot apply: it is for the tables of an InfiniBand fabric; " +
			"name a method with --multicast, such as tree")
	}
	// A file that a flag replaces for this run is still a part of the design.
	inputs := append(design.Inputs(s.arg, file), design.Replaced(file)...)
	return file, errors.Join(err, con.files.Protect(inputs...))
}

// build gives file its meaning, for a command that takes one set of jobs.
func (s subject) build(
	ctx context.Context, con *console, file *designfile.File,
) (*routing.Design, *experiment.Plan, error) {
	d, plan, err := experiment.Load(ctx, s.arg, file, con.stdin)
	if err == nil {
		con.networks = append(con.networks, d.Network)
		err = con.files.Protect(d.Sources...)
	}
	if err == nil && d.Jobs != nil {
		err = files.At(s.arg, 0, d.Jobs.Overlap())
	}
	return d, plan, err
}

// load is describe and then build.
func (s subject) load(ctx context.Context, con *console) (*routing.Design, *designfile.File, error) {
	file, err := s.describe(con)
	if err != nil {
		return nil, nil, err
	}
	d, _, err := s.build(ctx, con, file)
	return d, file, err
}

// args gives the words that name the same design to another command.
func (s subject) args() []string {
	return append(s.verdictArgs(), s.flags.Words(designfile.Offered)...)
}

// verdictArgs is args without what only the simulator reads.
func (s subject) verdictArgs() []string {
	if s.arg == s.flags.Get("subnet") {
		s = s.with("subnet")
	}
	if len(s.arg) > 1 && strings.HasPrefix(s.arg, "-") {
		s.arg = "./" + s.arg
	}
	return append([]string{s.arg}, s.flags.Words(designfile.Routes, designfile.FlowControl, designfile.InfiniBand)...)
}
