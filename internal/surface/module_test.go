package surface_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestManualProgramRunsInItsOwnModule(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```go\n(package main\n.*?)```.*?```text\n(.*?)```").FindStringSubmatch(read(t, "../../docs/library.md"))
	if blocks == nil {
		t.Fatal("docs/library.md has no program followed by its output")
	}
	program, want := blocks[1], blocks[2]
	if lines := strings.Count(program, "\n"); lines >= 60 {
		t.Errorf("the program has %d lines, and the manual promises fewer than 60", lines)
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// With the requirements of cdg copied, nothing has to be fetched.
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
