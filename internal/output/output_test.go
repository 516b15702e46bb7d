package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error { _, err := io.WriteString(w, s); return err }
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFolder compares the working directory with a list of name=content.
func wantFolder(t *testing.T, want string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	var got []string
	for _, e := range entries {
		content, err := os.ReadFile(e.Name())
		must(t, err)
		got = append(got, e.Name()+"="+string(content))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the folder holds %v, want %s", got, want)
	}
}

func TestAllOrNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("a", nil, text("old")))
	broken := errors.New("broken")
	if err := WriteAll(nil, File{"a", text("new")}, File{"b", func(io.Writer) error { return broken }}); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	wantFolder(t, "a=old")
	must(t, WriteAll(nil, File{"a", text("1")}, File{"b", text("2")}))
	wantFolder(t, "a=1 b=2")
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("in", nil, text("kept")))
	must(t, os.Link("in", "link"))
	for path, want := range map[string]string{"./in": "is an input", "link": "is an input", ".": "is a folder", "no/x": "does not exist", "./first": "two outputs"} {
		if err := WriteAll([]string{"in"}, File{"first", text("x")}, File{path, text("x")}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
	wantFolder(t, "in=kept link=kept")
}

func TestLinkAndModeSurvive(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("real", nil, 0o600))
	if err := os.Symlink("real", "link"); err != nil {
		t.Skip(err)
	}
	must(t, Write("link", nil, text("new")))
	wantFolder(t, "link=new real=new")
	if info, err := os.Stat("real"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestPipeIsWrittenDirectly(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer func() { _ = r.Close() }()
	path := fmt.Sprint("/dev/fd/", w.Fd())
	if _, err := os.Stat(path); err != nil {
		t.Skip(err)
	}
	must(t, errors.Join(Write(path, nil, text("through")), w.Close()))
	if got, err := io.ReadAll(r); string(got) != "through" {
		t.Errorf("got %q, %v", got, err)
	}
}
