package infiniband

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// readSubnetList reads opensm-subnet.lst, which has a line for each direction of each cable.
func readSubnetList(ctx context.Context, file string, r io.Reader) (*topology, error) {
	t := newTopology(file)
	// A description is free text, braces included, so an end is found by what follows it.
	closing := regexp.MustCompile(`(?i)^\}\s*LID:([0-9a-f]{1,4})\s+PN:([0-9a-f]{1,2})\s*\}`)
	err := eachLine(ctx, file, r, func(line []byte, number int) error {
		if len(t.ports) == 0 && !bytes.Contains(bytes.ToUpper(line), []byte("GUID:")) && line[0] != '{' {
			return nil // a title
		}
		var ends [2]*port
		rest := string(line)
		for i := range ends {
			var err error
			if ends[i], rest, err = t.readEnd(rest, closing, number); err != nil {
				return err
			}
		}
		state := strings.ToUpper(rest)
		if !strings.Contains(state, "LOG=") || !strings.Contains(state, "SPD=") || strings.Contains(state, "{") {
			return errNotACable
		}
		return t.cable(ends[0], ends[1], strings.Contains(state, "LOG=DWN"))
	})
	if err != nil {
		return nil, err
	}
	return t, t.complete()
}

var errNotACable = errors.New("the line is cut off, or is not a cable in the form { SW ... PN:01 } { CA ... PN:01 } PHY=4x LOG=ACT SPD=2.5")

// readEnd reads "{ TYPE Key:hex ... {description} LID:hex PN:hex }".
func (t *topology) readEnd(text string, closing *regexp.Regexp, line int) (p *port, rest string, err error) {
	text, opened := strings.CutPrefix(strings.TrimSpace(text), "{")
	head, text, _ := strings.Cut(text, "{")
	fields := strings.Fields(strings.ToUpper(head))
	var tail []string
	length := 0
	for ; length < len(text); length++ {
		if text[length] == '}' {
			if tail = closing.FindStringSubmatch(text[length:min(len(text), length+64)]); tail != nil {
				break
			}
		}
	}
	if !opened || len(fields) == 0 || tail == nil {
		return nil, "", errNotACable
	}
	d := device{description: strings.TrimSpace(text[:length])}
	switch kind := strings.TrimSuffix(fields[0], "-SM"); kind {
	case "SW", "CA", "RT":
		d.isSwitch = kind == "SW"
	default:
		return nil, "", fmt.Errorf("unknown node type %q (choose from SW, CA, Rt)", fields[0])
	}
	id, err := hexField(fields, "NodeGUID:", 64)
	if err != nil {
		return nil, "", err
	}
	ports, err := hexField(fields, "Ports:", 8)
	if err != nil {
		return nil, "", err
	}
	d.guid, d.portCount = guid(id), uint8(ports)
	// The pattern has vouched for these two.
	address, _ := strconv.ParseUint(tail[1], 16, 16)
	number, _ := strconv.ParseUint(tail[2], 16, 8)
	p, err = t.port(d, uint8(number), lid(address), line)
	if id, _ := hexField(fields, "PortGUID:", 64); err == nil {
		p.guid = guid(id)
	}
	return p, text[length+len(tail[0]):], err
}

func hexField(fields []string, key string, bits int) (uint64, error) {
	upper := strings.ToUpper(key)
	for _, f := range fields {
		if digits, found := strings.CutPrefix(f, upper); found {
			if v, err := strconv.ParseUint(digits, 16, bits); err == nil {
				return v, nil
			}
		}
	}
	return 0, fmt.Errorf("an end of the cable lacks %s with a hexadecimal number", key)
}
