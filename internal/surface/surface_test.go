package surface_test

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	// Between them these import every public package, so that a change to one runs the tests again.
	_ "github.com/cdg/cdg/analyze/gate"
	_ "github.com/cdg/cdg/analyze/repair"
	_ "github.com/cdg/cdg/routing/design"
)

const module = "github.com/cdg/cdg"

var update = flag.Bool("update", false, "rewrite testdata/surface.txt")

func TestSurface(t *testing.T) {
	var lines []string
	for _, p := range publicPackages(t) {
		for _, name := range p.Scope().Names() {
			if o := p.Scope().Lookup(name); o.Exported() {
				lines = append(lines, describe(o)...)
			}
		}
	}
	for _, line := range lines {
		if strings.Contains(line, "/internal/") || strings.Contains(line, unexported) {
			t.Errorf("a library user cannot name a type in: %s", line)
		}
	}
	const listing = "testdata/surface.txt"
	if *update && !t.Failed() {
		if err := os.WriteFile(listing, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	promised := strings.FieldsFunc(read(t, listing), func(r rune) bool { return r == '\n' })
	for _, line := range promised {
		if !slices.Contains(lines, line) {
			t.Errorf("promised, and gone or changed: %s", line)
		}
	}
	for _, line := range lines {
		if !slices.Contains(promised, line) {
			t.Errorf("new; if it is meant to stay for good, run this test with -update: %s", line)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func goTool(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var complaint strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &complaint, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &complaint)
	}
	return string(out)
}

// publicPackages loads, as the compiler sees them, the packages that another module may import.
func publicPackages(t *testing.T) (public []*types.Package) {
	paths := strings.Fields(goTool(t, "../..", "list", "-e", "-find", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./..."))
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path+"/", "/internal/") })
	files := strings.Split(goTool(t, "../..", append([]string{"list", "-f", "{{.Export}}", "-export"}, paths...)...), "\n")
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[slices.Index(paths, path)])
	})
	for _, path := range paths {
		p, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		public = append(public, p)
	}
	return public
}

const unexported = "(unexported type)"

// spell writes a type. An internal package keeps its whole path, and an unexported type is marked.
func spell(t types.Type, from *types.Package) string {
	text := types.TypeString(t, func(p *types.Package) string {
		switch {
		case p == from:
			return "\x00"
		case strings.Contains(p.Path(), "/internal/"):
			return p.Path()
		}
		return p.Name()
	})
	parts := strings.Split(text, "\x00.")
	for i, part := range parts[1:] {
		if !token.IsExported(part) {
			parts[i+1] = unexported + part
		}
	}
	return strings.Join(parts, "")
}

// describe gives a line for an exported name, and one for each field and method that it offers.
func describe(o types.Object) []string {
	p := o.Pkg()
	name := strings.TrimPrefix(p.Path(), module+"/") + "." + o.Name()
	switch o := o.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s %s = %s", name, spell(o.Type(), p), o.Val().ExactString())}
	case *types.TypeName:
		lines := members(name, o.Type(), p)
		if o.IsAlias() {
			// The alias is the public name of its type.
			target := spell(types.Unalias(o.Type()), p)
			for i := range lines {
				lines[i] = strings.ReplaceAll(lines[i], target, o.Name())
			}
		}
		return lines
	}
	return []string{name + " " + spell(o.Type(), p)}
}

func members(name string, t types.Type, p *types.Package) []string {
	lines := []string{name + " type " + spell(t.Underlying(), p)}
	if s, ok := t.Underlying().(*types.Struct); ok {
		lines = append([]string{name + " type struct"}, fields(name, s, p)...)
	}
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m.Obj().Exported() {
			lines = append(lines, name+"."+m.Obj().Name()+" method "+spell(m.Type(), p))
		}
	}
	return lines
}

func fields(name string, s *types.Struct, p *types.Package) (lines []string) {
	for i := range s.NumFields() {
		f := s.Field(i)
		if f.Exported() {
			line := name + "." + f.Name() + " field " + spell(f.Type(), p)
			if key, ok := reflect.StructTag(s.Tag(i)).Lookup("json"); ok {
				line += " json:" + key
			}
			lines = append(lines, line)
		} else if f.Embedded() {
			// Its exported fields are promoted.
			inner := f.Type()
			if pointer, ok := inner.(*types.Pointer); ok {
				inner = pointer.Elem()
			}
			if promoted, ok := inner.Underlying().(*types.Struct); ok {
				lines = append(lines, fields(name, promoted, p)...)
			}
		}
	}
	return lines
}
