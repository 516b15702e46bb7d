package infiniband

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// sign is a kind of file that can show that the unicast tables on one lane are not the whole story.
type sign struct {
	name    *regexp.Regexp // of the file, in lower case
	opening *regexp.Regexp // or in its first bytes
	shows   func(line []byte) bool
	refusal error  // if the verdict could be wrong either way
	doubt   string // if a loop in the tables would still be a loop
}

func signs() []sign {
	re, always := regexp.MustCompile, func([]byte) bool { return true }
	const oneLane = "only fabrics on one lane can be checked; to check the tables as if all traffic used one, move this file out of the folder"
	return []sign{
		{name: re(`\.psl\b|path-records`), shows: always, refusal: errors.New("this file gives paths their service levels, and " + oneLane)},
		{name: re(`\.(slvl|vl2vl)\b`), shows: always, refusal: errors.New("this file maps traffic to virtual lanes, and " + oneLane)},
		{name: re(`sl2vl`), opening: re(`(?m)^#in out :`), shows: mapsToOtherLanes, refusal: errors.New("this row maps traffic to virtual lanes other than 0, and " + oneLane)},
		{
			name: re(`netdiscover|^opensm\.conf$`), opening: re(`(?m)^(switch|ca)guid=`), shows: re(`(?i)\blmc\s+0*[1-9]`).Match,
			refusal: errors.New("the LMC is above 0, so ports have several LIDs, each with its own routes; only fabrics with LMC 0 can be checked"),
		},
		{name: re(`\.mcfdbs\b`), shows: re(`(?i)^0x[0-9a-f]+\s*:\s*\S`).Match, doubt: "has multicast routes, which are not checked"},
		{name: re(`\.(far|ar|plft)\b|(^|[-_.])ar[-_.]|adaptive`), shows: always, doubt: "describes adaptive routing or private tables, which are not checked"},
	}
}

func mapsToOtherLanes(line []byte) bool {
	ports, lanes, found := bytes.Cut(line, []byte(":"))
	return found && len(bytes.Trim(ports, "0123456789 \t")) == 0 && len(bytes.Trim(lanes, "0 \t\r")) > 0
}

// survey looks through the files of a folder for signs of routes that are not modelled.
func survey(ctx context.Context, dir string, names []string) (doubts []string, err error) {
	kinds := signs()
	for _, name := range names {
		path := filepath.Join(dir, name)
		// A file that cannot be read matters only if its name says so, and then it fails below.
		opening, _ := readFile(ctx, path, func(_ context.Context, _ string, r io.Reader) ([]byte, error) {
			return io.ReadAll(io.LimitReader(r, 4096))
		})
		if slices.Contains([]string{".lst", ".fdbs"}, strings.ToLower(filepath.Ext(name))) {
			continue
		}
		for _, s := range kinds {
			if !s.name.MatchString(strings.ToLower(name)) && (s.opening == nil || !s.opening.Match(opening)) {
				continue
			}
			found, err := readFile(ctx, path, s.search)
			if err != nil {
				return nil, err
			}
			if found {
				doubts = append(doubts, fmt.Sprintf("%s %s", name, s.doubt))
			}
		}
	}
	return doubts, nil
}

// search reports whether a file shows the sign, or refuses it at the line that does.
func (s sign) search(ctx context.Context, file string, r io.Reader) (found bool, err error) {
	err = eachLine(ctx, file, r, func(line []byte, _ int) error {
		if found || !s.shows(line) {
			return nil
		}
		found = true
		return s.refusal
	})
	return found, err
}
