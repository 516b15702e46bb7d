package designfile

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the schema and the manual's tables of keys")

// generated puts text in the place of the group of pattern, in the file at path.
func generated(t *testing.T, path, pattern, text string) {
	t.Helper()
	old := strings.ReplaceAll(readText(t, path), "\r\n", "\n")
	at := regexp.MustCompile(pattern).FindStringSubmatchIndex(old)
	switch {
	case at == nil:
		t.Fatalf("%s has no part that matches %s", path, pattern)
	case old[at[2]:at[3]] == text:
	case !*update:
		t.Errorf("%s is out of date: run go test ./internal/format/designfile -run TestKeys -update", path)
	default:
		if err := os.WriteFile(path, []byte(old[:at[2]]+text+old[at[3]:]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestKeysInTheManual(t *testing.T) {
	rows := map[string]string{}
	for _, k := range new(File).Keys() {
		page, usage := "design-files.md", ""
		if k.Group >= Offered || k.Name == "injection" {
			page = "sim.md"
		}
		if k.Takes != NoFlag {
			usage = "`" + strings.TrimSpace("--"+k.Name+" "+strings.ReplaceAll(k.Shown, "|", `\|`)) + "`"
		}
		if k.Short != "" {
			usage += ", `-" + k.Short + "`"
		}
		rows[page] += fmt.Sprintf("| `%s` | %s | %s |\n", k.Name, usage, k.Help)
	}
	for page, text := range rows {
		generated(t, projectRoot+"docs/reference/"+page, `\| Key \| Flag \| Meaning \|\n.*\n((?:\|.*\n)*)`, text)
	}
}

// TestKeysInTheSchema gives a key the shape of its flag's value, unless $defs has one under its name and "Key".
func TestKeysInTheSchema(t *testing.T) {
	var schema struct {
		Defs map[string]json.RawMessage `json:"$defs"`
	}
	if err := json.Unmarshal([]byte(readText(t, schemaPath)), &schema); err != nil {
		t.Fatal(err)
	}
	shapes := map[Takes]string{
		NoFlag: "text", One: "string", Many: "texts", Count: "count", Integer: "text", OnOff: "switch",
	}
	var all, simulator []string
	for _, k := range new(File).Keys() {
		shape := shapes[k.Takes]
		if schema.Defs[k.Name+"Key"] != nil {
			shape = k.Name + "Key"
		} else if _, err := Parse("f", []byte(k.Name+": [1]")); k.Takes == One && err == nil {
			shape = "texts"
		}
		entry := fmt.Sprintf(`    %q: {"description": %q, "$ref": "#/$defs/%s"`, k.Name, k.Help, shape)
		if k.Shown != "" && k.Shown == strings.ToLower(k.Shown) {
			entry += `, "examples": ["` + strings.ReplaceAll(k.Shown, "|", `", "`) + `"]`
		}
		all = append(all, entry+"}")
		if k.Group >= Offered || k.Name == "injection" {
			simulator = append(simulator, fmt.Sprintf(`        %q: {"$ref": "#/properties/%s"}`, k.Name, k.Name))
		}
	}
	generated(t, schemaPath, `(?s)\n  "properties": \{\n(.*?)\n  \},`, strings.Join(all, ",\n"))
	const below = `(?s)"simulate": \{\n      "type": "object",\n      "properties": \{\n(.*?)\n      \},`
	generated(t, schemaPath, below, strings.Join(simulator, ",\n"))
}

func TestAFlagSetsItsKeyAndNoOther(t *testing.T) {
	for _, k := range new(File).flagged() {
		given, words := "7", []string{"7"}
		if k.Takes == OnOff {
			given, words = "true", nil
		}
		f, flags := new(File), Flags{k.Name: {given}}
		if err := flags.Check(); err != nil {
			t.Fatal(err)
		}
		f.Override(flags)
		var written strings.Builder
		if err := f.Write(&written, "."); err != nil {
			t.Fatal(err)
		}
		back, err := Parse("f", []byte(written.String()))
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(back.given(), []string{k.Name}) || !strings.Contains(written.String(), given) {
			t.Errorf("--%s is written as %q", k.Name, written.String())
		}
		if got := flags.Words(k.Group); len(got) == 0 || !slices.Equal(got[1:], words) {
			t.Errorf("--%s is repeated as %q", k.Name, got)
		}
	}
}

func TestFlagsAreChecked(t *testing.T) {
	for cause, flags := range map[string]Flags{
		"no key":        {"classes": {"request"}},
		"one value":     {"wait": {"any", "one"}},
		"at least 1":    {"vcs": {"two"}},
		"true or false": {"bubble": {"maybe"}},
	} {
		if err := flags.Check(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v gives %v, want %q", flags, err, cause)
		}
	}
}
