package livelock

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/testkit"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/design"
)

// tsvRows reads a table under testdata, without its header.
func tsvRows(path string) (rows [][]string) {
	for line := range strings.Lines(string(sure(os.ReadFile("../testdata/" + path)))) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return rows[1:]
}

func TestEveryKnownWitnessReplays(t *testing.T) {
	replayed := map[routing.FlowControl]int{}
	flows := append(bufferedFlows(), routing.FlowControl{Switching: routing.CutThrough, Bubble: true})
	for _, row := range append(tsvRows("known/answers.tsv"), []string{"torus:4x4", "minimal", "1"}) {
		arg, s := "../testdata/known/"+row[0], design.Settings{}
		if row[1] != "-" {
			arg, s = row[0], design.Settings{Routing: row[1], VCs: sure(strconv.Atoi(row[2]))}
		}
		d := sure(design.Load(t.Context(), arg, s))
		if d.Network.Links() > 64 && !testkit.Thorough() {
			continue
		}
		for _, d.Flow = range flows {
			if d.Validate() != nil {
				continue // bubbles without a ring
			}
			d.Flow = d.Flow.Mildest()
			witness := sure(analyze.Check(t.Context(), d, analyze.Options{})).Deadlock.Witness
			if witness == nil {
				continue
			}
			replayed[d.Flow]++
			r, err := Replay(t.Context(), d, witness, Config{Cycles: 100})
			if err != nil || r.Outcome != Deadlock || r.Delivered != 0 {
				t.Errorf("%v under %+v: %v", row[:3], d.Flow, err)
			}
		}
	}
	if len(replayed) != len(flows) {
		t.Errorf("some flow control had no witness: %v", replayed)
	}
}

func TestReplayRefusesFalseWitnesses(t *testing.T) {
	d := sure(design.Load(t.Context(), "uniring:4", design.Settings{Routing: "dor", VCs: 1}))
	for want, spoil := range map[string]func(*routing.Schedule){
		"move 0: packet":     func(w *routing.Schedule) { w.Moves[0].Channel = (w.Moves[0].Channel + 1) % 4 },
		"does not exist":     func(w *routing.Schedule) { w.Moves[0].Packet = 99 },
		"cannot start":       func(w *routing.Schedule) { w.Packets[0].State = 1 },
		"does not lie where": func(w *routing.Schedule) { w.Moves = w.Moves[:len(w.Moves)-1] },
		"it is taken": func(w *routing.Schedule) {
			first := w.Moves[0]
			w.Packets, w.Moves = append(w.Packets, w.Packets[first.Packet]), append(w.Moves, routing.Move{
				Packet: len(w.Packets), Channel: first.Channel,
			})
		},
		"does not end in a deadlock": func(w *routing.Schedule) {
			w.Packets, w.Moves = w.Packets[:1],
				slices.DeleteFunc(w.Moves, func(m routing.Move) bool { return m.Packet > 0 })
		},
	} {
		witness := sure(analyze.Check(t.Context(), d, analyze.Options{})).Deadlock.Witness
		spoil(witness)
		if _, err := Replay(t.Context(), d, witness, Config{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
