package infiniband

import (
	"bytes"
	"errors"
	"strings"
)

var errNotACable = errors.New("the line is cut off, or is not a cable in the form " +
	"{ SW ... PN:01 } { CA ... PN:01 } PHY=4x LOG=ACT SPD=2.5")

// modelFields takes four digits of DevID, which OpenSM pads on the right at the far end of a cable.
var modelFields = pattern(`VenID:([0-9a-f]{1,8})~+DevID:([0-9a-f]{1,4})`) //nolint:gochecknoglobals // a constant

// parseSubnetList reads opensm-subnet.lst, which has a line for each direction of each cable.
func (t *topology) parseSubnetList(l *lines) {
	heads := knownHeads{}
	var state linkState
	t.hasStates = true
	for l.next() {
		if len(t.ports) == 0 && l.text[0] != '{' && !bytes.Contains(bytes.ToUpper(l.text), []byte("GUID:")) {
			continue // a title
		}
		near, rest := heads.parseEnd(l, l.text)
		far, rest := heads.parseEnd(l, rest)
		if state.text != string(rest) { // most lines end like the last
			state = parseState(string(rest))
		}
		if !state.whole {
			l.fail(errNotACable)
		}
		t.canAdapt = t.canAdapt || near.canAdapt
		t.cable(l, near, far, !state.active)
	}
}

// linkState is what follows the ends of a cable.
type linkState struct {
	text   string
	whole  bool
	active bool // a link that is down, in Init or Armed carries no data
}

func parseState(text string) linkState {
	upper := strings.ToUpper(text)
	has := func(part string) bool { return strings.Contains(upper, part) }
	return linkState{text: text, whole: has("LOG=") && has("SPD=") && !has("{"), active: has("LOG=ACT")}
}

// knownHeads has what the start of each end says, which recurs for every cable of its node.
type knownHeads map[string]*end

// parseEnd reads "{ TYPE Key:hex ... {description} LID:hex PN:hex }".
func (known knownHeads) parseEnd(l *lines, text []byte) (e end, rest []byte) {
	text, opened := cutWord(skipGap(text), "{")
	head, text, _ := bytes.Cut(skipGap(text), []byte("{"))
	// A description is free text, braces included, so its end is found by what follows it.
	for length := 0; rest == nil; length++ {
		next := bytes.IndexByte(text[length:], '}')
		if !opened || next < 0 {
			l.fail(errNotACable)
			return e, nil
		}
		length += next
		e.description, rest = bytes.TrimSpace(text[:length]), e.parseTail(text[length+1:])
	}
	node, seen := known[string(head)]
	if !seen {
		node = new(parseHead(l, head))
		known[string(head)] = node
	}
	e.isSwitch, e.portCount, e.node, e.guid = node.isSwitch, node.portCount, node.node, node.guid
	e.canAdapt = node.canAdapt
	return e, rest
}

// parseHead reads "TYPE Key:hex ...".
func parseHead(l *lines, head []byte) (e end) {
	kind, head := cutField(head)
	kind, _, _ = bytes.Cut(kind, []byte("-"))
	switch {
	case bytes.EqualFold(kind, []byte("SW")):
		e.isSwitch = true
		if m := modelFields().FindSubmatch(head); m != nil {
			e.canAdapt = canAdapt(uint64(hexOf(m[1])), uint64(hexOf(m[2])))
		}
	case !bytes.EqualFold(kind, []byte("CA")) && !bytes.EqualFold(kind, []byte("Rt")):
		l.failf("unknown node type %q (choose from SW, CA, Rt)", kind)
	}
	var values [3]uint64
	for i, key := range [...]string{"Ports:", "NodeGUID:", "PortGUID:"} {
		for found := false; !found; {
			if len(head) == 0 {
				l.failf("an end of the cable lacks %s with a hexadecimal number", key)
				return e
			}
			if values[i], head, found = keyedHex(head, key); !found {
				_, head = cutField(head)
			}
		}
	}
	e.portCount, e.node, e.guid = int(min(values[0], NoPort+1)), guid(values[1]), guid(values[2])
	return e
}

// parseTail reads "LID:hex PN:hex }" and gives what follows, or nil if text is not that.
func (e *end) parseTail(text []byte) []byte {
	address, text, hasLID := keyedHex(text, "LID:")
	number, text, hasPort := keyedHex(text, "PN:")
	text, closed := cutWord(text, "}")
	if !hasLID || !hasPort || !closed || max(address, number) > 0xFFFF {
		return nil
	}
	e.lid, e.number = int(address), int(number)
	return text
}

func keyedHex(text []byte, key string) (v uint64, rest []byte, ok bool) {
	if rest, ok = cutWord(skipGap(text), key); ok {
		v, rest, ok = hexField(rest)
	}
	if !ok {
		return 0, text, false
	}
	return v, skipGap(rest), true
}

func cutField(text []byte) (field, rest []byte) {
	i := 0
	for i < len(text) && !isGap(text[i]) {
		i++
	}
	return text[:i], skipGap(text[i:])
}
