package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Read parses an evidence file. It refuses another version, an unknown field, a
// missing section and trailing data. Whether the evidence is true is for [Check].
func Read(r io.Reader) (*Evidence, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	var top map[string]json.RawMessage
	if err := json.Unmarshal(text, &top); err != nil {
		return nil, fmt.Errorf("not evidence, which is one JSON object: %w", err)
	}
	switch version := string(top["cdg_evidence"]); version {
	case "1", fmt.Sprint(Version):
	case "":
		return nil, errors.New(`not evidence: it has no "cdg_evidence" field`)
	default:
		return nil, fmt.Errorf("the evidence has version %.20s, and only versions 1 to %d can be read", version,
			Version)
	}
	e, decoder := &Evidence{}, json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(e); err != nil {
		return nil, fmt.Errorf("malformed evidence: %w", err)
	}
	required := []string{
		"design.channels", "design.dependencies", "design.pairs", "design.digest",
		"deadlock.verdict", "deadlock.flow", "livelock.verdict", "delivery.verdict", "delivery.broken",
	}
	for _, path := range required {
		name, field, _ := strings.Cut(path, ".")
		var section map[string]*json.RawMessage
		if json.Unmarshal(top[name], &section) != nil || section == nil {
			return nil, fmt.Errorf("malformed evidence: the section %q is missing", name)
		}
		if section[field] == nil {
			return nil, fmt.Errorf("malformed evidence: the section %q has no %q", name, field)
		}
	}
	for _, v := range e.verdicts() {
		if !v.known() {
			return nil, fmt.Errorf("malformed evidence: the verdict %q is not safe, unsafe or undecided", v)
		}
	}
	return e, nil
}

func (e *Evidence) verdicts() []Verdict {
	all := []Verdict{e.Deadlock.Verdict, e.Livelock.Verdict, e.Delivery.Verdict}
	for _, variant := range e.Variants {
		all = append(all, variant.Verdict)
	}
	if e.Starvation != nil {
		all = append(all, e.Starvation.Verdict)
	}
	return all
}

func (v Verdict) known() bool { return v == Safe || v == Unsafe || v == Undecided }
