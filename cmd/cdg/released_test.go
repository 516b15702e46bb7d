package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/format/designfile"
)

// released holds files that a released cdg wrote. Its write.sh says how.
const released = "../../testdata/released"

// releasedCheck is what must stay the same in a report of check. Wording may change.
type releasedCheck struct {
	Passed  bool
	Designs []struct {
		Verdict, Switching                            string
		Bubble                                        bool
		VCs, Nodes, Endpoints, Channels, Dependencies int
		Components                                    int `json:"cyclic_components"`
		Deadlock, Livelock                            struct{ Verdict string }
		Delivery                                      struct {
			Verdict       string
			Pairs, Broken int
		}
	}
}

// releasedSweep is what must stay the same in a report of sweep.
type releasedSweep struct {
	Verdict, Command                                      string
	Passed                                                bool
	Cases, Harmless, Deadlocked, Livelocked, Disconnected int
	Failures                                              struct{ Healthy releasedCase }
	Harmful                                               []releasedCase
}

type releasedCase struct {
	Case, Broken, Exit           int
	Verdict, Size, Command       string
	Failed, Assumes              []string
	Deadlock, Livelock, Delivery struct{ Verdict, Reason string }
}

// stated gives the flags that say what the release took for granted, for the cases whose verdict depends on it.
func stated(name string) []string {
	switch name {
	case "escape", "escape-added", "search", "bubble", "exported":
		return []string{"--wait", "any", "--reuse", "empty"}
	case "deflection":
		return []string{"--injection", "throttle"}
	case "infiniband-lfts", "infiniband-fdbs", "infiniband-sls", "infiniband-keys":
		return []string{"--no-switch-paths", "--reply-sl", "own"}
	}
	return nil
}

func readReleased(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// agreesWith runs a command, and compares the fields of T in its JSON with those in a stored file.
func agreesWith[T releasedCheck | releasedSweep](t *testing.T, stored string, args ...string) {
	t.Helper()
	var got, want T
	if err := json.Unmarshal(readReleased(t, stored), &want); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	code := run(t.Context(), &console{stdout: &stdout, stderr: &stderr}, append(args, "--format", "json"))
	if err := json.Unmarshal(stdout.Bytes(), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("cdg %s exits %d\n got %+v\nwant %+v\n%s", strings.Join(args, " "), code, got, want, &stderr)
	}
}

func TestReleasedDesignsAndEvidence(t *testing.T) {
	t.Chdir(released)
	for line := range strings.Lines(string(readReleased(t, "cases.tsv"))) {
		words := strings.Fields(line)
		name, args := words[0], words[1:]
		t.Run(name, func(t *testing.T) {
			agreesWith[releasedCheck](t, name+".report.json", slices.Concat([]string{"check"}, args, stated(name))...)
			design := slices.DeleteFunc(args, func(arg string) bool { return arg == "--strict" })
			verify := slices.Concat([]string{"verify"}, design, []string{name + ".evidence.json"})
			var out bytes.Buffer
			if code := run(t.Context(), &console{stdout: &out, stderr: &out}, verify); code != exitOK {
				t.Errorf("cdg %s exits %d\n%s", strings.Join(verify, " "), code, &out)
			}
		})
	}
}

// Keys that bear on no figure of a check, such as the simulator's, must not be lost either.
func TestReleasedDesignFilesKeepEveryKey(t *testing.T) {
	t.Chdir(released)
	names, _ := filepath.Glob("*.yaml")
	written := slices.DeleteFunc(names, func(name string) bool {
		return !bytes.HasPrefix(readReleased(t, name), []byte("version: 1"))
	})
	if len(written) == 0 {
		t.Fatal("no design file was found")
	}
	for _, name := range written {
		file, err := designfile.Read(name)
		if err != nil {
			t.Fatal(err)
		}
		var again strings.Builder
		if err := file.Write(&again, "."); err != nil {
			t.Fatal(err)
		}
		if want := string(readReleased(t, name)); !slices.Equal(strings.Fields(again.String()), strings.Fields(want)) {
			t.Errorf("%s was\n%s\nand is read as\n%s", name, want, &again)
		}
	}
}

func TestReleasedShardsMerge(t *testing.T) {
	t.Chdir(released)
	for _, name := range []string{"cables", "routers", "table", "sizes"} {
		agreesWith[releasedSweep](t, name+".merged.json", "sweep", "--merge", name+".shard2.json", name+".shard1.json")
	}
}
