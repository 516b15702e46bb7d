package lower_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/testkit"
)

// fault is a statement that breaks the lowering of one feature, put before a line of its source.
type fault struct{ name, file, before, statement, example string }

var faults = []fault{
	{"a request causes nothing", "message.go", "if h.State == 0 {", "h.State = 0", "request-reply"},
	{"a message skips its inbox", "message.go", "if m.Inbox == nil {", "return append(into, exit)", "handshake"},
	{"a caused message is not sent", "lower.go", "caused := l.causes", "if h.Message > 0 { return }", "read-write"},
	{"a class keeps to VC 0", "message.go", "for _, moved.Old = range", "lane.VC = 0", "request-reply-split"},
	{"multicast is not sent", "lower.go", "caused := l.causes", "if m.Copied { return }", "broadcast-tree"},
	{"branches are alternatives", "message.go", "for _, moved.Old = range", "hop.Branch = 0", "broadcast-tree"},
	{"a worm ends at its first copy", "message.go", "for _, moved.Old = range",
		"if m.Copied && in().Link != routing.NoLink { continue }", "two-path-xy"},
	{"a resource guards no link", "resource.go", "if l.guardOf[in] == g {", "return -1", "resource-bridge"},
	{"a pool is never taken", "resource.go", "if l.guardOf[in] == g {", "return -1", "resource-pool"},
	{"a dependency stops nobody", "resource.go", "for _, i := range l.waitsOf", "return", "dependency"},
	{"every router has switched", "message.go", "var room [8]routing.Hop", "h.Old = false", "transition-xy-yx"},
	{"no router has switched", "message.go", "var room [8]routing.Hop", "h.Old = true", "transition-west-first"},
}

// The evidence checker runs the declared design, so it must notice a lowering that means something else.
func TestVerifyRejectsABrokenLowering(t *testing.T) {
	testkit.SkipUnlessThorough(t) // it compiles most of the program again
	judge := buildJudge(t)
	for i, f := range faults {
		example := "../../../docs/examples/" + f.example + ".yaml"
		for number, want := range map[int]string{0: "confirmed", i + 1: "rejected"} {
			got, err := exec.CommandContext(t.Context(), judge, strconv.Itoa(number), example).CombinedOutput()
			if err != nil || string(got) != want {
				t.Errorf("%s, with fault %d: got %q (%v), want %s", f.name, number, got, err, want)
			}
		}
	}
}

// buildJudge compiles testdata/judge with all the faults in place, each behind its number.
func buildJudge(t *testing.T) string {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	sources := map[string]string{"fault.go": "package lower\n\nvar Fault int\n"}
	for i, f := range faults {
		if sources[f.file] == "" {
			text, err := os.ReadFile(f.file)
			must(err)
			sources[f.file] = string(text)
		}
		if strings.Count(sources[f.file], f.before) != 1 {
			t.Fatalf("%s: %s no longer has %q once", f.name, f.file, f.before)
		}
		broken := fmt.Sprintf("if Fault == %d { %s }\n%s", i+1, f.statement, f.before)
		sources[f.file] = strings.Replace(sources[f.file], f.before, broken, 1)
	}
	dir, replace := t.TempDir(), map[string]string{}
	for name, text := range sources {
		replace[name] = filepath.Join(dir, name)
		must(os.WriteFile(replace[name], []byte(text), 0o600))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	must(err)
	list, judge := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "judge.exe")
	must(os.WriteFile(list, overlay, 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", list, "-o", judge, "./testdata/judge")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return judge
}
