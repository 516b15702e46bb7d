package table

import (
	"errors"
	"strings"
	"testing"
)

func TestWriterPrintsOnlyFilledColumnsAndQuotes(t *testing.T) {
	records := []Record{{At: "#a", Dest: `b"`, Next: `b"`, InVC: "0", VC: "1"}, {At: `b"`, Dest: "(0,1)", Next: "(0,1)"}}
	var columns Columns
	for i := range records {
		columns.Include(&records[i])
	}
	var b strings.Builder
	w, err := NewWriter(&b, columns)
	if err := errors.Join(err, w.Write(&records[0]), w.Write(&records[1]), w.Flush()); err != nil {
		t.Fatal(err)
	}
	const want = `at,dest,in_vc,next,vc
"#a","b""",0,"b""",1
"b""","(0,1)",*,"(0,1)",0
`
	if b.String() != want {
		t.Errorf("got\n%s", &b)
	}
	d, err := Read(t.Context(), "t.csv", []byte(want), Options{})
	if err != nil || d.Network.Nodes() != 3 || d.Network.NodeName(0) != "#a" {
		t.Errorf("read back as %v, %v", d, err)
	}
}
