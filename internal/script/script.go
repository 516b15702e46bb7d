// Package script makes a routing of a Starlark file that defines route(p), and
// perhaps start(p) and vcs; or an arbiter of one that defines grant(c, state).
//
// The file is rewritten before it is compiled, for two ends. The destination's
// coordinates stay unknown until the script branches on them, so that one run
// serves many destinations (lazy.go). And operations that can make large values
// are measured before they run (guard.go).
package script

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// MaxBytes is the size of the largest script.
const MaxBytes = 1 << 20

// Format is the format of scripts.
func Format() format.Format {
	return format.Format{
		Name: "script", Doc: "A routing function in Starlark.",
		Roles: format.Routing, Exts: []string{".star"}, Adapts: true,
		Read: read,
	}
}

// program is a loaded script. Its values are frozen, so any number of calls may run at once.
type program struct {
	file         string
	world        *world
	stopped      func() error
	printed      atomic.Int64 // lines
	route, start *starlark.Function
	calls        sync.Pool
	growth       growth
}

// read runs the script's top level, and gives its routing and the network with
// the VCs that it needs. Once ctx ends, so does any long call of the routing.
func read(ctx context.Context, in *format.Input) (*format.Parts, error) {
	text, err := in.Text(MaxBytes)
	if err != nil {
		return nil, err
	}
	s, parts := &program{file: in.Name(), world: newWorld(ctx, in.Network), stopped: ctx.Err}, new(format.Parts)
	s.calls.New = func() any { return s.newCall() }
	globals, err := s.load(files.ComposedBytes(text))
	if err != nil {
		return nil, err
	}
	net, err := withVCs(globals["vcs"], in)
	r := routing.Routing{Name: s.file, Route: func(p *routing.Packet) { s.run(p, s.route, (*call).offer) }}
	if s.start != nil {
		r.Start = func(p *routing.Packet) { s.run(p, s.start, (*call).begin) }
	}
	r.Origin = func(at routing.Position) []routing.Line { return s.origin(net, at) }
	parts.Routing, parts.Network = r, net
	return parts, files.At(s.file, 0, err)
}

// execute runs the top level, and freezes what it defines.
func (s *program) execute(content []byte) (starlark.StringDict, *survey, error) {
	options := syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}
	tree, err := options.Parse(s.file, content, 0)
	if err != nil {
		return nil, nil, s.sourceError(err, content)
	}
	survey, err := newSurvey(tree)
	if err != nil {
		return nil, nil, s.sourceError(err, content)
	}
	tree.Stmts = rewriter{survey: survey}.block(tree.Stmts)
	names := s.world.predeclared()
	compiled, err := starlark.FileProgram(tree, names.Has)
	if err != nil {
		return nil, nil, s.sourceError(err, content)
	}
	c := s.newCall()
	c.reset(nil, maxLoadSteps)
	c.heapLimit = heapBytes() + maxLoadBytes
	globals, err := compiled.Init(&c.thread, names)
	if err != nil {
		return nil, nil, c.place(err, 0, "")
	}
	globals.Freeze()
	return globals, survey, nil
}

func (s *program) load(content []byte) (starlark.StringDict, error) {
	globals, survey, err := s.execute(content)
	if err != nil {
		return nil, err
	}
	if s.route, err = s.entry(globals, "route"); err != nil {
		return nil, err
	}
	if s.start, err = s.entry(globals, "start"); err != nil {
		return nil, err
	}
	// A misspelt start would leave states unchecked.
	for _, name := range survey.unused {
		if meant := text.Closest(name.Name, []string{"route", "start"}); meant != "" && !globals.Has(meant) {
			return nil, files.Errorf(s.file, int(name.NamePos.Line), "nothing calls %s (did you mean %q?)",
				name.Name, meant)
		}
	}
	if s.route == nil {
		return nil, files.Errorf(s.file, 0,
			"the script defines no route; add \"def route(p):\", which returns the permitted hops")
	}
	return globals, nil
}

// entry is the function of one packet that has the given name, or nil if the name is not defined.
func (s *program) entry(globals starlark.StringDict, name string) (*starlark.Function, error) {
	f, ok := globals[name].(*starlark.Function)
	switch {
	case !globals.Has(name):
		return nil, nil
	case !ok:
		return nil, files.Errorf(s.file, 0, "%s has type %s; define it as \"def %s(p):\"",
			name, globals[name].Type(), name)
	case f.NumParams() == 0, f.NumParams() > 1 && f.ParamDefault(1) == nil:
		return nil, files.Errorf(s.file, int(f.Position().Line),
			"%s must take one argument, the packet; write \"def %s(p):\"", name, name)
	}
	return f, nil
}

func withVCs(declared starlark.Value, in *format.Input) (*routing.Network, error) {
	needed := 1
	if declared != nil {
		var ok bool
		if needed, ok = smallInt(declared); !ok || needed < 1 || needed > routing.MaxVCs {
			return nil, fmt.Errorf("vcs is %s; make it a whole number from 1 to %d", brief(declared), routing.MaxVCs)
		}
	}
	if in.VCs > 0 && in.VCs < needed {
		return nil, fmt.Errorf("the script needs %d VCs, not %d; set vcs to %d or leave it out", needed, in.VCs, needed)
	}
	return format.WithVCs(in.Network, in.VCs, needed)
}

// sourceError places a fault that was found before the script ran.
func (s *program) sourceError(err error, text []byte) error {
	var one syntax.Error
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		one = syntax.Error(list[0])
	} else if !errors.As(err, &one) {
		return files.At(s.file, 0, err)
	}
	lines := strings.Split(string(text), "\n")
	switch line := strings.TrimSpace(lines[max(0, min(int(one.Pos.Line), len(lines))-1)]); {
	case strings.HasPrefix(line, "import "), strings.HasPrefix(line, "from "):
		one.Msg = "a script cannot import; put all that it needs in this file"
	case one.Msg == "excessive nesting":
		one.Msg = fmt.Sprintf(tooDeep, maxNesting)
	case strings.Contains(one.Msg, "**"):
		one.Msg += " (Starlark has no power operator; write 1 << n, or the number itself)"
	case strings.Contains(line, " is None"), strings.Contains(line, " is not None"):
		one.Msg += " (Starlark has no \"is\"; write == None or != None)"
	case strings.Contains(one.Msg, "does not associate"):
		one.Msg += "; write a < b and b < c"
	}
	return files.At(s.file, int(one.Pos.Line), errors.New(one.Msg))
}

// origin gives the return statements that route a packet.
func (s *program) origin(net *routing.Network, at routing.Position) []routing.Line {
	var lines []routing.Line
	note := func(p *routing.Packet) {
		lines = ordered.Add(lines, routing.Line{File: s.file, Number: s.run(p, s.route, (*call).offer)})
	}
	eval := routing.NewEvaluator(&routing.Design{Network: net, Routing: routing.Routing{Route: note}})
	if _, err := eval.Hops(at); err != nil {
		return nil
	}
	return lines
}
