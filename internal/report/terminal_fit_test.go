package report

import (
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/text"
)

func TestFoldedCommandsStayWhole(t *testing.T) {
	long := strings.Repeat("x", 40)
	check := text.Command("cdg", "check", "it's "+long, "--fail", "a, b;"+strings.Repeat(long, 6), "--fail", long)
	load := text.Command("opensm", "-U", long, "-w", long, "-M", long)
	var b blocks
	b.line("Next: %s, or %s", check, check)
	b.command("    " + load)
	b.table(2, "harm", "to see why").row("deadlocked", check)
	out := b.text(&screen{}, false)
	if !fits(out) {
		t.Errorf("too wide:\n%s", out)
	}
	// As a shell reads it, a backslash joins two lines, and two quoted parts that touch are one.
	var whole []string
	for line := range strings.Lines(strings.NewReplacer("'\\\n'", "", "\\\n", "").Replace(out)) {
		whole = append(whole, strings.Join(strings.Fields(line), " "))
	}
	want := []string{"Next:", check, "or", check, load, "harm deadlocked", "to see why " + check}
	if strings.Join(whole, "\n") != strings.Join(want, "\n") {
		t.Errorf("a shell reads %q, want %q", whole, want)
	}
}

func TestFoldingKeepsNamesAndCounts(t *testing.T) {
	const name = "Mellanox  Aggregation Node"
	s, end := &screen{spaced: map[string]bool{}, spaces: map[around]bool{}}, strings.Repeat("y", 64)
	s.add(name)
	for width := range screenWidth {
		var b blocks
		b.line("%s from %s has 1,024 pairs on %s->%s.", strings.Repeat("x", width), name, end, end)
		out := b.text(s, false)
		for _, part := range []string{name, "1,024 pairs", end + "->\n"} {
			if !fits(out) || !strings.Contains(out, part) {
				t.Fatalf("want %q whole, within the screen:\n%s", part, out)
			}
		}
	}
}
