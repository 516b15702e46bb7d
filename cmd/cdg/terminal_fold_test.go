package main

import (
	"strings"
	"testing"
)

func TestOnlyATerminalGetsFoldedText(t *testing.T) {
	for _, columns := range []int{0, 80, 200} {
		var out strings.Builder
		con := &console{stdout: &out, stderr: &out, columns: columns}
		code := run(t.Context(), con, []string{"check", "mesh:3x3", "--routing", "duato"})
		widest := 0
		for line := range strings.SplitSeq(out.String(), "\n") {
			widest = max(widest, len(line))
		}
		if fits := widest <= 100; fits != (columns > 0) || code != exitUndecided {
			t.Errorf("with %d columns the exit code is %d, and the report\n%s", columns, code, out.String())
		}
	}
}
