package design

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/algorithm"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/topology"
)

// tinyFormat reads "tiny TOPOLOGY ROUTING" from a .yaml file, or from the file "run" of a folder.
func tinyFormat() format.Format {
	whole := format.Topology | format.Routing
	return format.Format{
		Name: "tiny file", Roles: whole | format.Design, Exts: []string{".yaml"}, Adapts: true,
		Sniff: func(_ string, head []byte) bool { return strings.HasPrefix(string(head), "tiny ") },
		Files: func(_ *files.Disk, dir string) []string { return []string{filepath.Join(dir, "run")} },
		Holds: func(_ *files.Disk, dir string) format.Role {
			if _, err := os.Stat(filepath.Join(dir, "run")); err != nil {
				return 0
			}
			return whole
		},
		Read: readTiny,
	}
}

func readTiny(ctx context.Context, in *format.Input) (*format.Parts, error) {
	path := in.Path
	if in.Disk.IsFolder(path) {
		path = filepath.Join(path, "run")
	}
	content, err := in.ReadFile(path, 100)
	if err != nil {
		return nil, err
	}
	var shape, routes string
	if _, err := fmt.Sscanf(string(content), "tiny %s %s", &shape, &routes); err != nil {
		return nil, err
	}
	p := &format.Parts{Defaults: &designfile.File{Switching: designfile.Text{Value: "cut-through"}}}
	p.Assumes = []string{"a tiny world"}
	if p.Network = in.Network; p.Network == nil {
		p.Network, err = topology.New(shape)
	}
	if err == nil && in.As == format.Routing {
		p.Routing, p.Network, err = algorithm.New(ctx, routes, p.Network, in.VCs)
	}
	return p, err
}

// withTinyFormat lists the format, and goes to a folder with files of it.
func withTinyFormat(t *testing.T) {
	listed := formats
	formats = append([]format.Format{tinyFormat()}, listed...)
	t.Cleanup(func() { formats = listed })
	t.Chdir(t.TempDir())
	if err := os.Mkdir("out", 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"cycle.yaml": "tiny ring:5 shortest", "tree.yaml": "tiny mesh:3x3 up-down", "out/run": "tiny ring:5 shortest",
		"both.yaml": "topology: cycle.yaml\nrouting: tree.yaml",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFormatIsOneEntryOfTheList(t *testing.T) {
	withTinyFormat(t)
	for name, c := range map[string]struct {
		arg       string
		s         Settings
		deadlock  analyze.Verdict
		switching routing.Switching
		sources   []string
	}{
		"a design": {"cycle.yaml", Settings{}, analyze.Unsafe, routing.CutThrough, []string{"cycle.yaml"}},
		"a flag wins": {"tree.yaml", Settings{Switching: "wormhole"}, analyze.Safe, routing.Wormhole,
			[]string{"tree.yaml"}},
		"a topology": {"cycle.yaml", Settings{Routing: "up-down"}, analyze.Safe, routing.CutThrough,
			[]string{"cycle.yaml"}},
		"a routing": {"ring:5", Settings{Routing: "tree.yaml"}, analyze.Safe, routing.Wormhole,
			[]string{"tree.yaml"}},
		"a folder": {"out", Settings{}, analyze.Unsafe, routing.CutThrough,
			[]string{"out", filepath.Join("out", "run")}},
		"two parts": {
			"both.yaml", Settings{}, analyze.Safe, routing.Wormhole, []string{"both.yaml", "cycle.yaml", "tree.yaml"},
		},
	} {
		d, err := Load(t.Context(), c.arg, c.s)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		r, err := analyze.Check(t.Context(), d, analyze.Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if r.Deadlock.Verdict != c.deadlock || d.Flow.Switching != c.switching {
			t.Errorf("%s is %v under %v", name, r.Deadlock.Verdict, d.Flow.Switching)
		}
		if !slices.Equal(d.Sources, c.sources) || !slices.Equal(d.Assumes, []string{"a tiny world"}) {
			t.Errorf("%s was read from %q, and assumes %q", name, d.Sources, d.Assumes)
		}
	}
	var l Listing
	if err := l.Add("."); err != nil ||
		!slices.Equal(l.Designs, []string{"both.yaml", "cycle.yaml", "out", "tree.yaml"}) {
		t.Errorf("the folder has the designs %q (%v)", l.Designs, err)
	}
}

func TestAFormatThatAdaptsIsBoundAgainFromWhatWasRead(t *testing.T) {
	withTinyFormat(t)
	f, err := Describe("tree.yaml", Settings{})
	if err != nil {
		t.Fatal(err)
	}
	h, err := NewHealthy(t.Context(), f, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("tree.yaml", []byte("tiny"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, cable := range h.Cables {
		d, err := h.Without(t.Context(), []string{cable.Name})
		if err != nil {
			t.Fatal(err)
		}
		r, err := analyze.Check(t.Context(), d, analyze.Options{})
		if err != nil || r.Delivery.Verdict != analyze.Safe {
			t.Errorf("without %s, packets are lost (%v)", cable.Name, err)
		}
	}
	if len(h.Cables) != 12 {
		t.Errorf("a 3x3 mesh has %d cables", len(h.Cables))
	}
}

func TestEachSettingNamesAKey(t *testing.T) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if field.Name == "Disk" {
			continue
		}
		var s Settings
		switch v := reflect.ValueOf(&s).Elem().FieldByIndex(field.Index); v.Kind() {
		case reflect.String:
			v.SetString("x")
		case reflect.Int:
			v.SetInt(1)
		case reflect.Slice:
			v.Set(reflect.ValueOf([]string{"x"}))
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
		default: // Stdin and Keys
			continue
		}
		if flags, err := s.flags(); err != nil || len(flags) != 1 {
			t.Errorf("%s gives %v (%v)", field.Name, flags, err)
		}
	}
}
