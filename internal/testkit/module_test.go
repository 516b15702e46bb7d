package testkit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	// Between them these import every package that the manual shows, so that a change to one runs the tests again.
	_ "github.com/cdg/cdg/analyze/gate"
	_ "github.com/cdg/cdg/analyze/repair"
)

const module = "github.com/cdg/cdg"

func TestManualProgramRunsInItsOwnModule(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```go\n(package main\n.*?)```.*?```text\n(.*?)```").FindStringSubmatch(read(t,
		"../../docs/reference/library.md"))
	if blocks == nil {
		t.Fatal("docs/reference/library.md has no program followed by its output")
	}
	program, want := blocks[1], blocks[2]
	if lines := strings.Count(program, "\n"); lines >= 60 {
		t.Errorf("the program has %d lines, and the manual promises fewer than 60", lines)
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// With the requirements of cdg copied, nothing has to be fetched. A workspace would need those of its requirements.
	mod := strings.Replace(read(t, "../../go.mod"), "module "+module, "module example.com/own", 1)
	dir := t.TempDir()
	for name, text := range map[string]string{"main.go": program, "go.mod": mod, "go.sum": read(t, "../../go.sum")} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	goTool(t, dir, "mod", "edit", "-require="+module+"@v0.0.0", "-replace="+module+"="+checkout)
	if got := goTool(t, dir, "run", "."); got != want {
		t.Errorf("the program prints\n%s\nand the manual says\n%s", got, want)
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
