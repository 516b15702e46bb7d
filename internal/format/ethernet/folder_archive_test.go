package ethernet_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cdg/cdg/internal/format/ethernet"
)

func TestTheRoutesInAnArchiveAreNotThoseOfItsFolder(t *testing.T) {
	for name, want := range map[string]bool{"leaf.txt": true, "night.tar": false} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte("10.0.0.0/24 via 10.1.0.1 dev eth0\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if held := ethernet.Format().Holds(nil, dir) != 0; held != want {
			t.Errorf("a folder with %s holds routes: %v", name, held)
		}
	}
}
