package infiniband

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/cdg/cdg/internal/input"
)

// readUnicastDump reads opensm.fdbs. Its rows, which can number tens of millions, cost no allocation.
func readUnicastDump(ctx context.Context, file string, r io.Reader) ([]*forwarding, error) {
	heading := regexp.MustCompile(`(?i)dump_ucast_routes:\s*Switch\s+0x([0-9a-f]{1,16})\s*$`)
	filler := regexp.MustCompile(`(?i)^(LID\s*:\s*Port\b|PLFT_NUM:\s*0\s*$)`)
	var tables []*forwarding
	var current *forwarding
	err := eachLine(ctx, file, r, func(line []byte, number int) error {
		if len(line) > 1 && line[0] == '0' && line[1]|0x20 == 'x' {
			address, port, err := parseRow(line[2:])
			if err != nil {
				return err
			}
			if current == nil {
				return errors.New("this row comes before the first switch's heading, so the start of the file is missing; dump the fabric again")
			}
			return current.add(address, port, number)
		}
		match := heading.FindSubmatch(line)
		switch {
		case match != nil:
			id, _ := strconv.ParseUint(string(match[1]), 16, 64) // the pattern has vouched for it
			next := &forwarding{guid: guid(id), file: file, line: number}
			if current != nil {
				next.ports = make([]uint8, 0, min(len(current.ports), 8*(number-current.line)))
			}
			current, tables = next, append(tables, next)
		case filler.Match(line):
		case bytes.HasPrefix(line, []byte("PLFT_NUM")):
			return errors.New("the switch has several private tables; only fabrics with one table on each switch can be checked")
		case current != nil:
			return errNotARow
		}
		if len(tables) > maxUnicastLID {
			return errors.New("the file has more tables than a subnet has LIDs")
		}
		return nil
	})
	if err == nil && len(tables) == 0 {
		err = input.At(file, 0, errors.New(`the file has no table, which would start "dump_ucast_routes: Switch 0x..."; run OpenSM with -D 0x43 to dump them`))
	}
	return tables, err
}

var errNotARow = errors.New("the line is cut off, or is neither a switch's heading nor a row in the form 0x0001 : 002 : 01 : yes")

// parseRow reads "hex : decimal : ..." or "hex : UNREACHABLE".
func parseRow(text []byte) (lid, uint8, error) {
	address, text, ok := leadingNumber(text, 16)
	if !ok || len(text) == 0 || text[0] != ':' {
		return 0, 0, errNotARow
	}
	port, text, ok := leadingNumber(skipBlanks(text[1:]), 10)
	switch {
	case !ok && bytes.EqualFold(bytes.TrimSpace(text), []byte("UNREACHABLE")):
		port = noPort
	case !ok || len(text) == 0 || text[0] != ':': // without the colon, the port may have lost digits
		return 0, 0, errNotARow
	case port > noPort:
		return 0, 0, fmt.Errorf("there is no port %d; ports run from 0 to 254", port)
	}
	if address > maxUnicastLID {
		return 0, 0, fmt.Errorf("LID 0x%X is not a unicast address; those end at 0xBFFF", address)
	}
	return lid(address), uint8(port), nil
}

// leadingNumber reads a number of at most 8 digits and the blanks after it.
func leadingNumber(text []byte, base uint32) (v uint32, rest []byte, ok bool) {
	i := 0
	for ; i < len(text) && i < 8; i++ {
		digit := uint32(text[i] - '0')
		if digit > 9 {
			if digit = uint32((text[i]|0x20)-'a') + 10; digit >= base {
				break
			}
		}
		v = v*base + digit
	}
	return v, skipBlanks(text[i:]), i > 0
}
