package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cdg/cdg/routing/algorithm"
)

func TestCompletion(t *testing.T) {
	root := newParser(nil).Model.Node
	for line, want := range map[string]string{
		"s":                                "sim sweep synth",
		"help ch":                          "check",
		"completion ":                      "bash fish zsh",
		"completion bash ":                 "",
		"list rou":                         "routings",
		"check me":                         "/ mesh:",
		"check ring:4 tor":                 "/ torus:",
		"check random:16,":                 "/ random:16,degree= random:16,seed=",
		"draw ring:4 ":                     "",
		"verify --vcs 2 --strict ring:4 r": "/",
		"check --routi":                    "--routing",
		"check --no-b":                     "--no-bubble",
		"check -- --rout":                  "/",
		"check --routing west":             "/ west-first",
		"check --routing=west":             "--routing=west-first /--routing=",
		"check --vcs ":                     "",
		"check --nonsense=":                "",
		"check --wait ":                    "any one port",
		"check -s ":                        "/",
		"check --format j":                 "json junit",
		"fix --format j":                   "json",
		"check --report h":                 "html=",
		"check --report html=a":            "/html=",
		"check --only deadlock,l":          "deadlock,livelock",
		"check --placement ":               "/ gray hamiltonian identity interleaved",
		"check --switching ": "bufferless circuit cut-through " +
			"pipelined-circuit store-and-forward wormhole",
		"fix --by ":            "as escape networks priority settings sls tables turns vcs",
		"draw --view ":         "cdg cycle network turns",
		"sim --delays vc=1,cr": "vc=1,credit= vc=1,crossbar=",
	} {
		if got := strings.Join(complete(root, strings.Split(line, " ")), " "); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
	if got, want := complete(root, []string{"check", "--routing", ""}), len(algorithm.List())+1; len(got) != want {
		t.Errorf("--routing has %d completions, want %d", len(got), want)
	}
}

// TestCompletedValuesAreKnown fails when a flag's help is reworded so that its values are lost or misread.
func TestCompletedValuesAreKnown(t *testing.T) {
	root, tried := newParser(nil).Model.Node, map[string]bool{}
	for _, command := range root.Children {
		for _, flag := range command.Flags {
			kind, _, _ := strings.Cut(flag.PlaceHolder, "|")
			free := []string{
				"", "N", "K", "CYCLES", "FLITS", "SHARE", "STEPS", "I/N", "TURN", "PART", "JOB,...", "ENDPOINT", "LIST",
				"PAIRS", "KEY=VALUE", "N,CLASS=N,...", "PACKETS",
			}
			if slices.Contains(free, kind) || tried[flag.Help] {
				continue
			}
			tried[flag.Help] = true
			values := complete(root, []string{command.Name, "--" + flag.Name, ""})
			if len(values) == 0 {
				t.Errorf("%s --%s %s has no completion", command.Name, flag.Name, flag.PlaceHolder)
			}
			for _, value := range values {
				if !slices.Contains(listedIn(flag.Help, ""), value) {
					continue
				}
				var out bytes.Buffer
				_ = run(t.Context(), &console{stdout: &out, stderr: &out}, []string{
					command.Name, "ring:3", "--" + flag.Name, value,
				})
				if strings.Contains(out.String(), "unknown") {
					t.Errorf("%s --%s %s: %s", command.Name, flag.Name, value, &out)
				}
			}
		}
	}
}

func TestCompletionInBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil && os.Getenv("CDG_REQUIRE_TOOLS") == "" {
		t.Skip("needs bash")
	}
	// Each call has the line, and its words as bash breaks them.
	const script = `source <(cdg completion bash)
try() {
  COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
  local last=${!#}
  _cdg cdg "${last#[:=]}"
  echo "${COMPREPLY[*]}"
}
try 'cdg ch' cdg ch
try 'cdg check me' cdg check me
try 'cdg check ring:4  --wait ' cdg check ring : 4 --wait ''
try 'cdg check --wait=' cdg check --wait =
try 'cdg check random:9,de' cdg check random : 9,de
`
	shell := exec.CommandContext(t.Context(), "bash", "-c", script)
	shell.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(shell.Dir, "mesh.yaml"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	const want = "check\nmesh: mesh.yaml\nany one port\nany one port\n9,degree=\n"
	if out, err := shell.CombinedOutput(); err != nil || string(out) != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, out, want)
	}
}
