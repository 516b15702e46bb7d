package design

import (
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
)

// Mentioned is the files that a design which could not be loaded may have meant to read: those among
// the words of its command line, and those that they name in turn. It parses nothing, and errs towards too many.
func Mentioned(words ...string) (paths []string) {
	seen, disk := map[string]bool{}, new(files.Disk)
	for len(words) > 0 {
		path := words[0]
		words = words[1:]
		if _, err := disk.Stat(path); err != nil || seen[entryOf(path)] {
			continue
		}
		seen[entryOf(path)] = true
		dir, _ := filepath.Split(path)
		paths = append(paths, existing(disk, []string{path})...)
		switch kind := formatAt(disk, path); {
		case disk.IsFolder(path):
			paths = append(paths, filepath.Join(path, "opensm.conf"))
		case kind.Includes, kind.Name == "":
			for _, phrase := range phrasesIn(disk, path) {
				words = append(words, dir+phrase, phrase)
			}
		}
	}
	return paths
}

// phrasesIn gives all that could be the name of a file in a damaged design file or BookSim configuration.
func phrasesIn(disk *files.Disk, path string) (phrases []string) {
	if info, err := disk.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // a pipe cannot be read again
	}
	f, err := disk.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(files.Decode(f), designfile.MaxBytes)) // what was read will do
	quotedOrPlain := regexp.MustCompile(`"[^"]*"|'[^']*'|[^][{},:=;#"'\x00]+`)
	for line := range strings.Lines(files.Unix(string(text))) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			continue
		}
		_, value, _ := strings.Cut(line, ":")
		for _, phrase := range append(quotedOrPlain.FindAllString(line, -1), value) {
			phrase = strings.Trim(phrase, "\"' \t")
			phrases = append(append(phrases, phrase), strings.Fields(phrase)...)
		}
	}
	slices.Sort(phrases)
	return slices.DeleteFunc(slices.Compact(phrases), func(phrase string) bool { return phrase == "" })
}
