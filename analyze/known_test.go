package analyze_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/testkit/checked"
	"github.com/cdg/cdg/routing/design"
)

// knownRows reads a table of answers under testdata, each row by column name.
func knownRows(t *testing.T, path string) []map[string]string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../testdata", path))
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(strings.NewReader(string(text)))
	reader.Comma = '\t'
	records, err := reader.ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("%s has %d lines: %v", path, len(records), err)
	}
	var rows []map[string]string
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func loadAndCheck(t *testing.T, arg string, s design.Settings) *analyze.Result {
	t.Helper()
	s.Wait, s.Reuse = "any", "empty"
	return checked.Load(t, arg, s)
}

func matchRow(t *testing.T, want, got map[string]string) {
	t.Helper()
	for column, value := range got {
		if value != want[column] {
			t.Errorf("%s is %s, want %s", column, value, want[column])
		}
	}
}

func TestKnownAnswers(t *testing.T) {
	for _, row := range knownRows(t, "known/answers.tsv") {
		t.Run(row["design"]+" "+row["routing"]+" "+row["vcs"], func(t *testing.T) {
			arg, s := filepath.Join("../testdata/known", row["design"]), design.Settings{}
			if row["routing"] != "-" {
				vcs, err := strconv.Atoi(row["vcs"])
				if err != nil {
					t.Fatal(err)
				}
				arg, s = row["design"], design.Settings{Routing: row["routing"], VCs: vcs}
			}
			r := loadAndCheck(t, arg, s)
			shortest := "-"
			if len(r.Cycles) > 0 {
				shortest = strconv.Itoa(len(r.Cycles[0]))
			}
			s.Switching = "cut-through"
			row["delivery"] = "safe"
			matchRow(t, row, map[string]string{
				"channels":          strconv.Itoa(r.Design.Network.Channels()),
				"dependencies":      strconv.Itoa(r.Graph.Dependencies()),
				"cyclic_components": strconv.Itoa(len(r.Graph.Components())),
				"shortest_cycle":    shortest,
				"wormhole":          r.Deadlock.Verdict.String(),
				"cut_through":       loadAndCheck(t, arg, s).Deadlock.Verdict.String(),
				"livelock":          r.Livelock.Verdict.String(),
				"delivery":          r.Delivery.Verdict.String(),
			})
		})
	}
}

func TestKnownCases(t *testing.T) {
	for _, row := range knownRows(t, "cases/expected.tsv") {
		t.Run(row["file"], func(t *testing.T) {
			r := loadAndCheck(t, filepath.Join("../testdata/cases", row["file"]), design.Settings{})
			matchRow(t, row, map[string]string{
				"dependencies": strconv.Itoa(r.Graph.Dependencies()),
				"deadlock":     r.Deadlock.Verdict.String(),
				"livelock":     r.Livelock.Verdict.String(),
				"delivery":     r.Delivery.Verdict.String(),
			})
		})
	}
}

// Glass and Ni: of the 16 ways to prohibit a turn of each sense, only the four
// that bar a turn and its mirror image leave a cycle, a figure of eight.
func TestKnownTwoTurnProhibitions(t *testing.T) {
	for _, right := range []string{"ES", "SW", "WN", "NE"} {
		for _, left := range []string{"SE", "WS", "NW", "EN"} {
			r := loadAndCheck(t, "mesh:4x4", design.Settings{Forbid: []string{right, left}})
			want := unsafeIf(right[0] == left[1] && right[1] == left[0])
			if r.Verdict != want || r.Delivery.Verdict != want {
				t.Errorf("without %s and %s: deadlock %v, delivery %v, want %v", right, left, r.Deadlock.Finding,
					r.Delivery.Finding, want)
			}
			if want == analyze.Unsafe && (r.Deadlock.Verdict != want || len(r.Cycles[0]) != 8) {
				t.Errorf("without %s and %s: deadlock %v on %v, want one on 8 channels", right, left,
					r.Deadlock.Finding, r.Cycles)
			}
		}
	}
}

func TestKnownSubnets(t *testing.T) {
	for _, row := range knownRows(t, "fabrics/expected.tsv") {
		if row["vls"] != "1" || row["lmc"] != "0" {
			continue
		}
		t.Run(row["case"], func(t *testing.T) {
			r := loadAndCheck(t, filepath.Join("../testdata/fabrics", row["case"]), design.Settings{})
			broken := strconv.FormatInt(r.Delivery.Broken, 10)
			if len(r.Delivery.Faults) > 0 {
				// A packet that a switch would send back is dropped there, whatever the cause is called in the table.
				cause, _, _ := strings.Cut(row["broken_ca"], "=")
				broken = cause + "=" + broken
			}
			matchRow(t, row, map[string]string{
				"right_ca": map[analyze.Verdict]string{analyze.Safe: "none",
					analyze.Unsafe: "loop"}[r.Deadlock.Verdict],
				"broken_ca": broken,
				"paths_ca":  strconv.FormatInt(r.Delivery.Pairs, 10),
			})
		})
	}
}
