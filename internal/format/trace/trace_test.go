package trace_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/cdg/cdg/internal/format/trace"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

func mesh(t testing.TB) *routing.Design {
	d, err := design.Load(t.Context(), "mesh:3x2", design.Settings{Routing: "xy"})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// read gives a table's lines without a rate one of 0.25.
func read(ctx context.Context, d *routing.Design, text string) (*livelock.Trace, error) {
	f, err := trace.Read(ctx, "t.csv", d, func() (io.Reader, func(), error) {
		return strings.NewReader(text), func() {}, nil
	})
	switch {
	case err != nil:
		return nil, err
	case f.Table != nil:
		return f.Table.Trace(0.25)
	}
	return f.Trace, nil
}

// packets gives those before a cycle.
func packets(t *testing.T, text string, until int64) (all []livelock.Timed) {
	t.Helper()
	found, err := read(t.Context(), mesh(t), text)
	if err != nil {
		t.Fatalf("%.200q: %v", text, err)
	}
	for p, err := range found.Packets(1) {
		if err != nil {
			t.Fatal(err)
		}
		if p.Cycle >= until {
			break
		}
		if p.Line = 0; p.Source != routing.NoEndpoint {
			all = append(all, p)
		}
	}
	return all
}

func TestEverySpellingOfATraceReadsAlike(t *testing.T) {
	want := []livelock.Timed{
		{Flow: livelock.Flow{Source: 0, Dest: 5}, Cycle: 3, Flits: 2},
		{Flow: livelock.Flow{Source: 5, Dest: 1, Class: 1}, Cycle: 7, After: 1},
	}
	for _, text := range []string{
		"cycle,source,dest,size,class,id,after\n3,0,5,2,0,a,\n7,5,1,,1,b,a\n",
		"\ufeffRun 7\r\n\r\nTime;Src;Dst;Flits;Class;ID;Depends on\r\n3;(0,0);(2,1);2;;a\r\n;;;\r\n7;5;1;;1;;a",
		"id,after,destination,source,cycle,size,class,note\n1,-,\"(2,1)\",0,3,2,,\"x\ny\"\n2,1.0,1.0,5.0,7.0,,1\n",
		"# cycle,source,dest,size,class,id,after\n3,0,5,2,0,a,\n#4,0,1,2,0,c,\n7,5,1,,1,b,a",
		"# dest,source,cycle\nid,cycle,source,dest,size,class,after\na,3,0,5,2\n# c,4,0,1\n#a remark\nb,7,5,1,,1,a\n",
		"# a comment\ncycle\tsource\tdest\tsize\tclass\tid\tafter\n3\t0\t5\t2\t\ta\n" +
			"cycle\tsource\tdest\tsize\tclass\tid\tafter\n7\t5\t1\t\t1\tb\ta\n",
	} {
		testkit.Equal(t, text, packets(t, text, 100), want)
	}
}

func TestAHeaderInACommentIsNoTableOfNoxim(t *testing.T) {
	testkit.Equal(t, "packets", len(packets(t, "# cycle src dst\n0 1 0\n1 2 1\n2 3 0\n", 100)), 3)
	testkit.Equal(t, "a table's", len(packets(t, "# a packet at a time, from 0 to 1\n0 1 1\n", 100)), 100)
}

// Rows and quoted cells cross the ends of the parts in which a file is read.
func TestALongTraceLosesNoRow(t *testing.T) {
	const count = 20_000
	var text strings.Builder
	text.WriteString("cycle,source,dest,id,after,note\r\n0,0,1,0\r\n")
	for i := 1; i < count; i++ {
		fmt.Fprintf(&text, "%d,%d,5,%d,%d,\"a\r\nb\"\r\n", i, i%5, i, i/2)
	}
	all := packets(t, text.String(), count)
	testkit.Equal(t, "packets", len(all), count)
	for i, p := range all {
		if p.Cycle != int64(i) || int(p.Source) != i%5 || p.After != i-i/2 {
			t.Fatalf("packet %d is %+v", i, p)
		}
	}
}

func TestABadTraceIsRefused(t *testing.T) {
	const header = "cycle,source,dest,size,class,id,after\n"
	for text, want := range map[string]string{
		"":                                "the trace has no header",
		"0,1,2\n":                         "t.csv:1: the trace has no header",
		header:                            "the trace has no packets",
		"cycle,source\n":                  `t.csv:1: the header has no column "dest"`,
		"cycle,src,dst,to\n":              "two columns for dest",
		"cycle,src,dst,after\n":           "no column id",
		header + "5,0,1\n4,0,1\n":         "t.csv:3: cycle 4 comes after cycle 5",
		header + "1.5,0,1\n":              `t.csv:2: cycle is "1.5"`,
		header + "0,0,6\n":                "t.csv:2: there is no endpoint 6",
		header + "0,0\n":                  "t.csv:2: the row has no dest",
		header + "0,(0,0),(1,0)\n":        "put it in quotes",
		header + "0,0,1,0\n":              `size, in flits, is "0"`,
		header + "0,0,1,1,reply\n":        "the design has no message classes",
		header + "0,0,1,1,0,a,a\n":        `after is "a"`,
		header + "0,0,1,1,0,a,,extra\n":   "has no column in the header",
		header + "0,0,\"1\n":              "t.csv:2: a quote is opened and never closed",
		"id,cycle,src,dst\n#1,0,0,3\n":    `t.csv:2: the line starts with "#1"`,
		"id cycle src dst\n#1 0 0 3\n":    `t.csv:2: the line starts with "#1"`,
		"# cycle src dst\n0 1 0\n1 9 0\n": "t.csv:3: there is no endpoint 9",
		"0 1 0.1\n2\n":                    "t.csv:2: the line must have 2 to 7 numbers",
		"0 1 2\n":                         `t.csv:1: pir is "2"`,
		"0 1 0.1 0.1 9 9\n":               "t_off must be more than t_on",
		"0 1 0.1 0.1 0 9 9\n":             "t_period must be more than t_off",
		"0 1 0\n1 0 0.1 0.1 0 1000\n":     "no line ever sends",
	} {
		_, err := read(t.Context(), mesh(t), text)
		testkit.Refused(t, err, want)
	}
}

// Noxim's clock starts at its reset_time of 1000, and a line is on strictly between t_on and t_off.
func TestATableSendsOnlyInItsWindows(t *testing.T) {
	var got []int64
	for _, p := range packets(t, "% src dst\n0 1 1 1 2 5 30\n3 4 1 1 1040 1042\n", 60) {
		got = append(got, p.Cycle)
	}
	testkit.Equal(t, "cycles", got, []int64{23, 24, 41, 53, 54})
}

func TestATableSendsAtItsRates(t *testing.T) {
	const cycles = 100_000
	// With por, the share p of cycles with a packet has p = (1-p) pir + p por. A source sends one packet at most.
	want := map[[2]int]float64{{0, 1}: 0.1, {0, 2}: 0.2, {1, 0}: 0.25, {2, 0}: 0.2, {3, 0}: 0.7, {3, 1}: 0.3}
	got := map[[2]int]float64{}
	for _, p := range packets(t, "0 1 0.1\n1 0\n2 0 0.1 0.6\n3 0 0.7\n3 1 0.7\n0 2 0.2 -1\n", cycles) {
		got[[2]int{int(p.Source), int(p.Dest)}] += 1.0 / cycles
	}
	for flow, rate := range want {
		if math.Abs(got[flow]-rate) > 0.01 || len(got) != len(want) {
			t.Errorf("%v has the rate %v, want %v", flow, got[flow], rate)
		}
	}
}

func TestADefaultRunSeesEveryLineOfATable(t *testing.T) {
	for line, start := range map[string]int64{"1 0 1 1 90000": 89_001, "1 0 1 1 0 500 90000": 89_001, "1 0": 0} {
		found, err := read(t.Context(), mesh(t), "0 1\n"+line)
		if err != nil || found.Span != 2*start {
			t.Errorf("%s: got %+v, %v; want twice %d cycles", line, found, err, start)
		}
	}
}

// Whatever is accepted must run.
func FuzzRead(f *testing.F) {
	f.Add("cycle,source,dest,size,class,id,after\n3,0,5,2,0,a,\n7,\"(2,1)\",1,,1,b,a\n")
	f.Add("title\ntime src dst\n0 1 1\n# c\n99 2 3")
	f.Add("% c\n0 1 0.1 0.5 2 5 30\n3 4\n")
	d := mesh(f)
	f.Fuzz(func(t *testing.T, text string) {
		found, err := read(t.Context(), d, text)
		if err != nil {
			testkit.Refused(t, err, "t.csv:")
		} else if _, err := livelock.Run(t.Context(), d, livelock.Config{Trace: found, Cycles: 200}); err != nil {
			t.Error(err)
		}
	})
}
