package designfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/text"
)

// Expect is the verdicts wanted, in lower case: one for the Whole design, or else one for each property named.
type Expect struct{ Whole, Deadlock, Livelock, Delivery, Starvation, Boxes Text }

// Limits caps the VCs of a link and the links of a route.
type Limits struct{ VCs, Hops Number }

// Simulate asks check for a run with the keys of [Simulation]. Line is 0 if the key is left out.
type Simulate struct {
	On   bool
	Line int
}

// Verdict gives the verdict that word names, in lower case.
func Verdict(word string) (string, error) {
	verdict, verdicts := strings.ToLower(strings.TrimSpace(word)), []string{"safe", "unsafe", "undecided"}
	if !slices.Contains(verdicts, verdict) {
		return "", fmt.Errorf("unknown verdict %q (%s)", word, text.Hint(word, verdicts))
	}
	return verdict, nil
}

func readVerdict(v *value) Text {
	verdict, err := Verdict(v.asText().Value)
	v.need(err == nil, "%w", err)
	return Text{verdict, v.line}
}

func (e *Expect) keys() []key {
	verdict := func(t *Text) field { return bind(t, readVerdict, Text.yaml) }
	return []key{
		{"deadlock", verdict(&e.Deadlock)}, {"livelock", verdict(&e.Livelock)},
		{"delivery", verdict(&e.Delivery)}, {"starvation", verdict(&e.Starvation)}, {"boxes", verdict(&e.Boxes)},
	}
}

func readExpect(v *value) (e Expect) {
	if v.kind == scalar && !slices.Contains(namesOf(e.keys()), strings.ToLower(v.text)) {
		return Expect{Whole: readVerdict(v)}
	}
	v.asRecord(e.keys())
	v.need(e != Expect{}, "expect takes safe, unsafe or undecided, or one for each property, as in {deadlock: unsafe}")
	return e
}

func (e Expect) yaml() string { return e.Whole.yaml() + section(e.keys()) }

func (l *Limits) keys() []key { return []key{{"vcs", number(&l.VCs)}, {"hops", number(&l.Hops)}} }

func readLimits(v *value) (l Limits) {
	v.asRecord(l.keys())
	v.need(l != Limits{}, "limits takes vcs, hops or both, as in {vcs: 2, hops: 14}")
	return l
}

// readSimulate puts the keys below simulate with the file's other simulator keys, so that sim repeats the run.
func (f *File) readSimulate(v *value) {
	on, known := v.truth()
	f.Simulate = Simulate{on || v.kind == mapping, v.line}
	v.need(known || v.kind == mapping, "simulate takes true, false or the simulator's keys, as in {load: 0.3, seed: 7}")
	v.asRecord(f.simulateKeys())
}

// simulateKeys gives those that may stand below simulate.
func (f *File) simulateKeys() (keys []key) {
	for _, k := range f.Keys() {
		if k.Group >= Offered || k.Name == "injection" {
			keys = append(keys, key{k.Name, k.field})
		}
	}
	return keys
}

// checkSimulate refuses a key that stands both below simulate and beside it.
func checkSimulate(root *value) {
	below := root.find("simulate")
	if below == nil || root.Failed() {
		return
	}
	for _, inner := range below.items {
		if beside := root.find(inner.label); beside != nil {
			inner.fail("the key %q is given twice, here and on line %d; keep one", inner.label, beside.line)
		}
	}
}
