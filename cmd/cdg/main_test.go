package main

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cdg/cdg/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) { testscript.Main(suite{m}, map[string]func(){"cdg": main}) }

// suite runs the tests. The cdg that a script starts keeps the collector of the real program.
type suite struct{ m *testing.M }

func (s suite) Run() int { return testkit.Run(s.m) }

// TestScripts runs testdata/script. There, $ROOT is the project's root, and
// "exits N PROGRAM ARGS" runs a program that must end with exit code N.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("CDG_CORPUS", os.Getenv("CDG_CORPUS"))
			env.Setenv("GORACE", "atexit_sleep_ms=0") // or the race detector adds a second to each command
			return nil
		},
		Condition: condition,
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// condition answers [thorough], for the slow part of a script, and [race], since the race detector takes more memory
// than a test's cap allows.
func condition(name string) (bool, error) {
	if name == "thorough" {
		return testkit.Thorough(), nil
	}
	if name != "race" {
		return false, errors.New("unknown condition " + name)
	}
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}), nil
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits N PROGRAM ARGS")
	}
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func TestColour(t *testing.T) {
	for _, colour := range []bool{false, true} {
		var out bytes.Buffer
		code := run(t.Context(), &console{stdout: &out, stderr: &out, colour: colour}, []string{"check", "ring:4"})
		if got := strings.Contains(out.String(), "\x1b[1;31mUNSAFE"); got != colour || code != exitUnsafe {
			t.Errorf("with colour %v, the report is\n%q", colour, out.String())
		}
	}
}
