package booksim

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cdg/cdg/routing"
)

func seedWith(f *testing.F, pattern string) {
	paths, _ := filepath.Glob("../../../testdata/booksim/" + pattern)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
}

func FuzzConfig(f *testing.F) {
	seedWith(f, "*.cfg")
	f.Add([]byte("classes=2; use_read_write={0,1}; read_reply_end_vc=-1; packet_size={{1,4},2}; " +
		"traffic=hotspot({3}); seed=time; sim_type=batch;"))
	f.Fuzz(func(t *testing.T, text []byte) {
		looksLikeConfig(text)
		c := parseConfig("f", text)
		c.refuse()
		if c.Failed() {
			return
		}
		(&Model{Config: c}).Simulation()
		spans := c.spans(c.VCs(), 1)
		if c.Failed() {
			return
		}
		for _, s := range spans {
			if s.first < 0 || s.size() < 1 || s.last >= c.VCs() {
				t.Errorf("span %v with %d VCs", s, c.VCs())
			}
		}
	})
}

// Whatever is accepted must be a network in which the first hops lead everywhere.
func FuzzAnynet(f *testing.F) {
	seedWith(f, "*.anynet")
	f.Add([]byte("node 0 router 0 2\nrouter 0 node 1 3 router 1 router 1 4\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		looksLikeAnynet(text)
		a, err := parseAnynet("f", text)
		if err != nil {
			return
		}
		net, err := routing.NewNetwork(a.Wiring)
		if err != nil {
			t.Fatal(err)
		}
		for v, l := range a.firstHops(net, 0) {
			if (l == routing.NoLink) != (v == 0) {
				t.Errorf("the first hop to router %d is %d", v, l)
			}
		}
	})
}
