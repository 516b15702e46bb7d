package designfile

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

const (
	projectRoot = "../../../"
	schemaPath  = projectRoot + "docs/schema/design.schema.json"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func validator(t *testing.T) func(text string) error {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var doc any
		if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
			return err
		}
		return schema.Validate(doc)
	}
}

func TestSchemaHasTheReadersKeys(t *testing.T) {
	type object struct{ Properties map[string]json.RawMessage }
	var schema struct {
		object
		Defs map[string]object `json:"$defs"`
	}
	if err := json.Unmarshal([]byte(readText(t, schemaPath)), &schema); err != nil {
		t.Fatal(err)
	}
	want := map[string][]string{"": namesOf(new(File).keys()), "simulate": namesOf(new(File).simulateKeys())}
	// The reader lists the keys of a small mapping when it meets an unknown one.
	for def, form := range map[string]string{
		"topology": "topology: X", "link": "topology: {links: [X]}", "endpoint": "endpoints: [X]",
		"rankedFlow": "pattern: [X]",
		"class":      "classes: [X]", "expect": "expect: X", "limits": "limits: X", "change": "changes: [X]",
		"split": "changes: [{split: X}]",
		"step":  "changes: [{split: {steps: [X]}}]", "lanes": "changes: [{lanes: X}]",
		"paths": "changes: [{lanes: {paths: [X]}}]", "job": "partitions: [X]",
	} {
		_, err := Parse("f", []byte(strings.Replace(form, "X", "{zzzzzzzzzz: 1}", 1)))
		if err == nil {
			t.Fatalf("%s takes an unknown key", def)
		}
		_, list, _ := strings.Cut(strings.TrimSuffix(err.Error(), ")"), "choose from ")
		want[def] = strings.Split(list, ", ")
	}
	schema.Defs[""] = schema.object
	want["module"] = namesOf(new(Module).keys())
	want["multicastKey"] = namesOf(new(Multicast).keys())
	for def, o := range schema.Defs {
		slices.Sort(want[def])
		if got := slices.Sorted(maps.Keys(o.Properties)); !slices.Equal(got, want[def]) {
			t.Errorf("%q: the schema has %v, the reader %v", def, got, want[def])
		}
	}
}

// TestSchemaTakesRealDesigns covers the examples, the manual and the command's scripts, as typed and as written back.
func TestSchemaTakesRealDesigns(t *testing.T) {
	validate := validator(t)
	for pattern, design := range map[string]string{
		"docs/examples/*.yaml":            `(?s)(.+)`,
		"docs/examples/verilog/*.yaml":    `(?s)(.+)`,
		"docs/*/*.md":                     "(?s)```yaml\n(.*?)```",
		"cmd/cdg/testdata/script/*.txtar": `(?m)^-- \S+\.ya?ml --\n((?:(?:[^-\n].*|-[^-\n].*|)\n)*)`,
	} {
		paths, err := filepath.Glob(projectRoot + pattern)
		tried := 0
		for _, path := range paths {
			for _, match := range regexp.MustCompile(design).FindAllStringSubmatch(readText(t, path), -1) {
				f, err := Parse(path, []byte(match[1]))
				if err != nil { // bad on purpose, or no design
					continue
				}
				var written strings.Builder
				if err := f.Write(&written, "."); err != nil {
					t.Fatal(err)
				}
				for _, text := range []string{match[1], written.String()} {
					if err := validate(text); err != nil {
						t.Errorf("%s: %v in\n%s", path, err, text)
					}
				}
				tried++
			}
		}
		if tried == 0 {
			t.Errorf("no design in %s (%v)", pattern, err)
		}
	}
}

func TestSchemaAndReaderRefuse(t *testing.T) {
	validate := validator(t)
	for text, cause := range map[string]string{
		"topolgy: ring:4":              `did you mean "topology"`,
		"vcs: 0":                       "whole number",
		"expect: unsaf":                `did you mean "unsafe"`,
		"expect: deadlock":             "{deadlock: unsafe}",
		"expect: [safe]":               "{deadlock: unsafe}",
		"expect: {}":                   "{deadlock: unsafe}",
		"expect:":                      "no value",
		"expect: {deadlock: true}":     "unknown verdict",
		"expect: {throughput: safe}":   "unknown key",
		"limits: 2":                    "{vcs: 2, hops: 14}",
		"limits: {hops: -1}":           "whole number",
		"simulate:":                    "true, false or",
		"simulate: {routing: xy}":      "unknown key",
		"changes: [{why: no reason}]":  "a change is one key",
		"topology: {links: [{to: a}]}": "both from and to",
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("reading %q gives %v, want %q", text, err, cause)
		}
		if validate(text) == nil {
			t.Errorf("the schema takes %q", text)
		}
	}
}

func TestGateKeysAreWrittenBack(t *testing.T) {
	for typed, want := range map[string]string{
		"Expect: UNSAFE\nsimulate: no":                     "expect: unsafe\n",
		"expect: {Livelock: Undecided}\nlimits: {hops: 3}": "expect:\n  livelock: undecided\nlimits:\n  hops: 3\n",
		"multicast: {method: tree, ejection: Unlimited}":   "multicast:\n  method: tree\n  ejection: unlimited\n",
		"wait: port":                     "wait: port\n",
		"simulate: {seed: 7}\nload: 0.2": "load: 0.2\nseed: 7\nsimulate: true\n",
	} {
		f, err := Parse("f", []byte(typed))
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		if err := f.Write(&got, "."); err != nil || got.String() != "version: 1\n"+want {
			t.Errorf("%q is written as %q (%v)", typed, got.String(), err)
		}
	}
}
