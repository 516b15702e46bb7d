package booksim

import "testing"

func TestConfigSpellings(t *testing.T) {
	for _, text := range []string{
		"num_vcs=3;", "num_vcs = 9;\r\nNUM_VCS\t=\t3 ;// three\r\n", "My network\n\nnum_vcs = 3;",
		"k = 4; num_vcs =\n3// three\n;;", "# k = 1;\rnum_vcs = 3;",
		"network_file = a//b; num_vcs = 3; packet_size = {{1,4},{2}}; injection_rate = 1e-3; seed = time;",
	} {
		c := parseConfig("f", []byte(text))
		c.refuse()
		if err := c.Err(); err != nil || c.VCs() != 3 {
			t.Errorf("%q: %v", text, err)
		}
	}
}
