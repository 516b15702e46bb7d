package main

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/analyze/measure"
	"github.com/cdg/cdg/analyze/repair"
	"github.com/cdg/cdg/analyze/repair/subnet"
	"github.com/cdg/cdg/analyze/verify"
	"github.com/cdg/cdg/internal/report"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

// jsonOutputs has a line for each command with JSON output: its report, and
// arguments whose output must fit. Each gets docs/schema/COMMAND.schema.json.
// $EX is docs/examples, and $TMP has the files of TestOutputSchemas.
var jsonOutputs = []jsonOutput{
	outputOf[report.Check]("check", "ring:4 --list-cycles 2", "mesh:3x3 --routing duato",
		"mesh:3x3 --routing deflection", "$TMP/lost.csv", "$EX/triangle.paths $TMP/absent.yaml",
		"$TMP/absent.yaml $TMP/absent.csv", "$EX/ring4.yaml --baseline $EX/ring4-forbid.yaml",
		"ring:4 --baseline ring:4"),
	outputOf[report.Repairs]("fix", "ring:4 --simulate --cycles 50 --warmup 10 -o $TMP/fixed.yaml",
		"mesh:2x2 --routing xy", "$TMP/lost.csv", "$EX/triangle.paths"),
	outputOf[report.Synthesis]("synth", "ring:4 -o $TMP/made.csv", "uniring:3"),
	outputOf[report.Sim]("sim", "ring:4 --replay $TMP/proof.json",
		"ring:4 --load 0.1,0.9 --seeds 2 --recovery discard --cycles 200 --warmup 10", "$EX/livelock-batch.yaml",
		"$EX/starved-vc.yaml"),
	outputOf[report.Verify]("verify", "ring:4 $TMP/proof.json", "ring:5 $TMP/proof.json",
		"ring:4 $TMP/proof.json --wait one"),
	outputOf[report.Sweep]("sweep", "leafspine:4x2 --fail-links 2",
		"mesh:3x3 --routing xy --fail-routers 2 --sample 3 --shard 1/2", "ring:3..4 --shard 3/3", "fattree:2..4",
		"ring:3..4"),
	outputOf[report.Route]("route", "mesh:3x3 --routing duato --from 0 --to 4",
		"mesh:3x3 --routing deflection --from 0", "mesh:3x3 --routing xy --fail 0-1 --to 2",
		"$EX/request-reply.yaml --from 0 --to 3", "$TMP/lost.csv",
		"ring:16 --traffic hypercube --placement interleaved", "mesh:3x3 --routing deflection --traffic ring:4",
		"ncube:8 --connect 4:0,6:4", "clos:6,k=2 --permutation random", "omega:4"),
	outputOf[report.List]("list", "", "mesh"),
}

type jsonOutput struct {
	command string
	report  reflect.Type
	runs    []string
}

func outputOf[T any](command string, runs ...string) jsonOutput {
	return jsonOutput{command, reflect.TypeFor[T](), runs}
}

func addEnum[T any](enums map[reflect.Type]*jsonschema.Schema, values ...T) {
	s := &jsonschema.Schema{Type: "string"}
	for _, v := range values {
		s.Enum = append(s.Enum, fmt.Sprint(v))
	}
	enums[reflect.TypeFor[T]()] = s
}

// settings is every value of T, found as those whose names read back.
func settings[T ~int, P interface {
	*T
	encoding.TextUnmarshaler
}]() (all []T) {
	for v := range T(32) {
		if P(new(T)).UnmarshalText(fmt.Append(nil, v)) == nil {
			all = append(all, v)
		}
	}
	return all
}

func (o jsonOutput) schema() ([]byte, error) {
	enums := map[reflect.Type]*jsonschema.Schema{}
	addEnum(enums, analyze.Safe, analyze.Unsafe, analyze.Undecided)
	addEnum(enums, verify.Safe, verify.Unsafe, verify.Undecided)
	addEnum(enums, settings[measure.RoutesBy]()...)
	addEnum(enums, analyze.NoStart, analyze.NoRoute, analyze.WrongEndpoint, analyze.Trapped)
	addEnum(enums, repair.Turns, repair.VCs, repair.Escape, repair.Networks, repair.Settings, subnet.Tables, subnet.SLs)
	addEnum(enums, livelock.OK, livelock.Unsettled, livelock.Saturated, livelock.Starvation, livelock.Livelock,
		livelock.Deadlock)
	addEnum(enums, livelock.ThroughFirst, livelock.FairQueue, livelock.Throttled)
	addEnum(enums, livelock.Discard, livelock.Reroute)
	addEnum(enums, settings[routing.Switching]()...)
	addEnum(enums, settings[routing.Wait]()...)
	addEnum(enums, settings[routing.Reuse]()...)
	addEnum(enums, settings[routing.Priority]()...)
	s, err := jsonschema.ForType(o.report, &jsonschema.ForOptions{TypeSchemas: enums})
	if err != nil {
		return nil, err
	}
	forbidNull(s, true)
	if setting := s.Properties["setting"]; setting != nil {
		setting.Properties["verdict"].Enum = []any{"set", "blocked", "undecided"}
	}
	s.Schema, s.Title = "https://json-schema.org/draft/2020-12/schema", "The output of cdg "+o.command+" --format json"
	s.Properties["schema"].Const = jsonschema.Ptr[any](report.Schema)
	data, err := json.MarshalIndent(s, "", "  ")
	return append(data, '\n'), err
}

// forbidNull states what Go's types cannot: no list is null, nor an item of one, nor a field that may be left out.
func forbidNull(s *jsonschema.Schema, here bool) {
	if len(s.Types) == 2 && (here || s.Items != nil) {
		s.Type, s.Types = s.Types[1], nil
	}
	if s.Items != nil {
		forbidNull(s.Items, true)
	}
	for name, field := range s.Properties {
		forbidNull(field, !slices.Contains(s.Required, name))
	}
}

// printed runs cdg and gives its standard output, which may not be empty.
func printed(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(t.Context(), &console{stdout: &stdout, stderr: &stderr}, args)
	if stdout.Len() == 0 {
		t.Fatalf("cdg %q printed nothing, and ended with code %d: %s", args, code, &stderr)
	}
	return stdout.String()
}

func TestOutputSchemas(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "lost.csv"), []byte("at,dest,next\na,b,b\nb,a,a\na,c,b\nb,c,a\nc,a,a\n"),
		0o600))
	printed(t, "check", "ring:4", "--evidence", filepath.Join(dir, "proof.json"))
	places := strings.NewReplacer("$EX", "../../docs/examples", "$TMP", dir)
	for _, o := range jsonOutputs {
		t.Run(o.command, func(t *testing.T) {
			want, err := o.schema()
			must(t, err)
			path := "../../docs/schema/" + o.command + ".schema.json"
			if *update {
				must(t, os.WriteFile(path, want, 0o644))
			}
			if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
				t.Fatalf("%s is out of date: run go test ./cmd/cdg -run TestOutputSchemas -update", path)
			}
			// Each command of a script starts this binary again, so it links no validator that is slow to start.
			var written jsonschema.Schema
			must(t, json.Unmarshal(want, &written))
			schema, err := written.Resolve(nil)
			must(t, err)
			validate := func(text string) error {
				var value map[string]any
				if err := json.Unmarshal([]byte(text), &value); err != nil {
					return err
				}
				return schema.Validate(value)
			}
			for _, line := range o.runs {
				args := []string{o.command, "--format", "json"}
				for _, word := range strings.Fields(line) {
					args = append(args, places.Replace(word))
				}
				out := printed(t, args...)
				if err := validate(out); err != nil {
					t.Errorf("cdg %s %s: %v", o.command, line, err)
				}
				for _, key := range []string{`"schema": `, `"verdict": "`, `"outcome": "`} {
					if wrong := strings.Replace(out, key, key+"9", 1); wrong != out && validate(wrong) == nil {
						t.Errorf("cdg %s %s: the schema takes %s9…", o.command, line, key)
					}
				}
			}
		})
	}
}
