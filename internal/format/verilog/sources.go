package verilog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/netlist"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// Limits on the sources of a module.
const (
	maxSourceBytes = 64 << 20
	maxSources     = 4096
)

// sources is all the text that a module is made from. Yosys gets copies, under names
// that cdg chooses, so that no path of the user's stands in its script.
type sources struct {
	in    *format.Input
	block *designfile.Module
	paths []string // by the number of the copy
	texts []string
	// listed is the copies to read, in order. The others are included, or hold the data of a table.
	listed  []string
	defines string
	named   *regexp.Regexp
	// tables has the data that $readmem may be given by a parameter. It cannot be renamed, so the key is its name.
	tables map[string]string
}

func copyName(i int) string { return "f" + strconv.Itoa(i) + ".sv" }

func isIdentifier(name string) bool {
	return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_$]*$`).MatchString(name)
}

func readSources(in *format.Input, block *designfile.Module) (*sources, error) {
	s := &sources{in: in, block: block}
	s.named = regexp.MustCompile("(`include\\s*|\\$readmem[hb]\\s*\\(\\s*)\"([^\"\n]+)\"")
	for _, ref := range block.Sources {
		name, err := s.add(ref.Value)
		if err != nil {
			return nil, files.At(block.File, ref.Line, err)
		}
		if !slices.Contains(s.listed, name) {
			s.listed = append(s.listed, name)
		}
	}
	for _, macro := range block.Define {
		if !isIdentifier(macro.Name) || strings.ContainsAny(macro.Value, "\r\n\\") {
			return nil, files.Errorf(block.File, macro.Line,
				"a macro has a name and one line of text, which %q does not", macro.Name)
		}
		s.defines += "`define " + macro.Name + " " + macro.Value + "\n"
	}
	return s, nil
}

// add reads a file and those that it names, and gives the name of its copy.
func (s *sources) add(path string) (string, error) {
	i := slices.Index(s.paths, path)
	switch {
	case i >= 0:
		return copyName(i), nil
	case len(s.paths) == maxSources:
		return "", fmt.Errorf("the module has more than the limit of %d source files", maxSources)
	}
	text, err := s.in.ReadFile(path, maxSourceBytes)
	i = len(s.paths)
	s.paths, s.texts = append(s.paths, path), append(s.texts, "")
	copied := s.named.ReplaceAllStringFunc(files.Unix(string(text)), func(mention string) string {
		parts := s.named.FindStringSubmatch(mention)
		found := s.find(parts[2], path)
		if found == "" || err != nil {
			return mention // it may stand in a comment, or in code that is left out
		}
		var name string
		name, err = s.add(found)
		return parts[1] + `"` + name + `"`
	})
	s.texts[i] = copied + "\n"
	return copyName(i), err
}

// addTables reads the files of data that the sources or the settings name, if a $readmem has no literal name.
// Only the usual endings count, so that none can pass for a file of cdg's or a plugin of Yosys's.
func (s *sources) addTables(settings []string) error {
	if !slices.ContainsFunc(s.texts, regexp.MustCompile(`\$readmem[hb]\s*\(\s*[^\s"]`).MatchString) {
		return nil
	}
	s.tables = map[string]string{}
	literal := regexp.MustCompile(`"([^"\n]+\.(?:hex|mem|vmem|bin|dat|txt))"`)
	for _, mention := range literal.FindAllStringSubmatch(s.allText(settings), -1) {
		name := mention[1]
		path := s.find(name, s.paths[0])
		if path == "" {
			continue // Yosys will say so, if it is needed
		}
		text, err := s.in.ReadFile(path, maxSourceBytes)
		if err != nil {
			return err
		}
		s.tables[name] = files.Unix(string(text))
	}
	return nil
}

// allText is everything that may name a file.
func (s *sources) allText(settings []string) string {
	return strings.Join(slices.Concat(s.texts, settings), "\n") + s.defines
}

// unhashed gives a path by which Yosys may read a file that cdg has no copy of, or is empty. Yosys
// runs in a folder of its own, so that takes a name that is worked out, and a path from the root.
func (s *sources) unhashed(settings []string) string {
	all := s.allText(settings)
	if !regexp.MustCompile("(`include|\\$readmem[hb]\\s*\\()\\s*[^\\s\"]").MatchString(all) {
		return ""
	}
	for _, literal := range regexp.MustCompile(`"([^"\n]*)"`).FindAllStringSubmatch(all, -1) {
		if _, isTable := s.tables[literal[1]]; filepath.IsAbs(literal[1]) && !isTable {
			return literal[1]
		}
	}
	return ""
}

// find looks for a file beside the one that names it, in the folders to include, and beside the design file.
func (s *sources) find(name, from string) string {
	dirs := []string{filepath.Dir(from)}
	for _, ref := range s.block.Include {
		dirs = append(dirs, ref.Value)
	}
	for _, dir := range append(dirs, filepath.Dir(s.block.File)) {
		path := files.Join(dir+string(filepath.Separator), name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

// hash changes with all that bears on a netlist, but for the values of the parameters.
func (s *sources) hash() string {
	all := fmt.Appendf(nil, "%q %q %q %q", s.block.Top.Value, s.defines, s.listed, s.texts)
	if len(s.tables) > 0 {
		all = fmt.Appendf(all, " %q", s.tables)
	}
	sum := sha256.Sum256(all)
	return hex.EncodeToString(sum[:])
}

func (s *sources) isDefined(macro string) bool {
	return slices.ContainsFunc(s.block.Define, func(b designfile.Binding) bool { return b.Name == macro })
}

// tellsSynthesis reports whether a simulator may see other code than synthesis does.
func (s *sources) tellsSynthesis() bool {
	return !s.isDefined("SYNTHESIS") && slices.ContainsFunc(s.texts, regexp.MustCompile(`\bSYNTHESIS\b`).MatchString)
}

// line is a place in a copy, as one in the user's file.
func (s *sources) line(p netlist.Place) routing.Line {
	for i, path := range s.paths {
		if filepath.Base(p.File) == copyName(i) {
			return routing.Line{File: path, Number: p.Line}
		}
	}
	return routing.Line{File: s.paths[0]}
}

// inUsersWords puts the paths back into a message of Yosys.
func (s *sources) inUsersWords(message string) string {
	return regexp.MustCompile(`(\./)?\bf\d+\.sv\b`).ReplaceAllStringFunc(message, func(name string) string {
		return s.line(netlist.Place{File: name}).File
	})
}
