package traffic_test

import (
	"errors"
	"testing"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/routing/traffic"
)

// FuzzRead wants traffic that can be listed, or an error that names the file.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"src,dest\n0,3\n1,2\n", "Flows\n\nsrc;dest\n\"(0,0)\";(1,1)\n", "# pairs\n0 3\n1\t*\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		net := network(t, "mesh:2x2")
		got, err := traffic.Read(t.Context(), "flows.csv", text, net)
		if placed := new(files.Error); err != nil && !errors.As(err, &placed) {
			t.Errorf("the error has no place: %v", err)
		} else if err == nil && pairs(net, got, nil) == "." {
			t.Error("the file was accepted, and nothing is sent")
		}
	})
}
