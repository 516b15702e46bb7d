package ethernet

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

// This file tells the files of a folder apart. The name of one gives its switch, and the content gives its kind.

const (
	// MaxBytes is the size of the largest file.
	MaxBytes  = 256 << 20
	headBytes = 4 << 10
)

// kind is the output of one command.
type kind struct {
	sign   *regexp.Regexp // of its start
	routes bool
	read   func(*dump)
}

//nolint:gochecknoglobals // a constant, of a type that Go has no constants for
var kinds = []kind{
	{regexp.MustCompile(`(?m)\A[^{]*\{\s*("[^"]*"\s*:\s*\{\s*)?"[\da-fA-F:.]+\\?/\d+"\s*:\s*\[`), true, (*dump).frrRoutes},
	{regexp.MustCompile(`(?s)\[\s*\{.*"dst"\s*:.*"(gateway|dev|nhid|protocol|flags)"|` +
		`\[\s*\{.*"(gateway|dev)"\s*:.*"dst"\s*:`), true, (*dump).kernelJSON},
	{regexp.MustCompile(`(?m)^[ \t]*([a-z]+ +)?(default|[\da-fA-F]*[:.][\da-fA-F:.]+(/\d+)?)[ \t]+` +
		`(via|dev|proto|nhid|table|metric)[ \t]`), true, (*dump).kernelText},
	{regexp.MustCompile(`"(ifname|addr_info)"\s*:`), false, (*dump).addresses},
	{regexp.MustCompile(`\{\s*"lldp"\s*:`), false, (*dump).lldpJSON},
	{regexp.MustCompile(`(?m)^LLDP neighbors:`), false, (*dump).lldpText},
	{regexp.MustCompile(`(?s)"(routerId|peers)"\s*:.*"(as|remoteAs)"\s*:|"as"\s*:\s*\d+.*"peers"`), false, (*dump).summary},
	{regexp.MustCompile(`\[\s*\{\s*"id"\s*:\s*\d+\s*,\s*"(dev|group|gateway|via|blackhole)"`), false, (*dump).groupsJSON},
	{regexp.MustCompile(`(?m)^id \d+ (dev|group|via|blackhole)\b`), false, (*dump).groupsText},
	{regexp.MustCompile(`(?m)^(frr (version|defaults)|router bgp) `), false, (*dump).configuration},
	{regexp.MustCompile(`(?m)^Codes: K - kernel`), false, (*dump).frrText},
}

// kindOf gives the zero kind for text that is none of them.
func kindOf(content string) kind {
	head := files.Unix(content[:min(len(content), headBytes)])
	if strings.Contains(head, `"schema"`) || strings.Contains(head, `"cdg_evidence"`) { // an output of ours
		return kind{}
	}
	for _, k := range kinds {
		if k.sign.MatchString(head) {
			return k
		}
	}
	return kind{}
}

// holdsRoutes is asked of the files of any folder. Few have a word of a route, which spares them the slow patterns.
func holdsRoutes(disk *files.Disk, path string) bool {
	if files.IsArchive(path) { // the routes in it are those of another folder
		return false
	}
	head := string(disk.Head(path, headBytes))
	has := func(word string) bool { return strings.Contains(head, word) }
	marked := has(`"`) && has("{") || slices.ContainsFunc(strings.Fields(head), func(word string) bool {
		return slices.Contains([]string{"via", "dev", "proto", "nhid", "table", "metric"}, word)
	})
	return marked && kindOf(head).routes
}

// filesIn lists the files of a folder that may be dumps, with those that cannot be opened.
func filesIn(disk *files.Disk, dir string) (paths []string) {
	entries, _ := disk.ReadDir(dir) // a folder that cannot be read holds no dump
	others := strings.Fields(".yaml .yml .md .html .xml .svg .png .pdf .dot .csv .tsv .sh .py")
	for _, entry := range entries {
		name := entry.Name()
		path, regular := filepath.Join(dir, name), entry.Type().IsRegular()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := disk.Stat(path)
			regular = err != nil || info.Mode().IsRegular()
		}
		if regular && name[0] != '.' && !slices.Contains(others, files.Ext(name)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// dump is one file that is being read into its switch.
type dump struct {
	files.Faults
	*device
	text     string
	prefixes *prefixCache
	table    *table
	// counted is an offset in text, and line the line that it is on.
	counted, line int
}

func (f *dump) at(line int) routing.Line { return routing.Line{File: f.File, Number: line} }

func (c *cluster) readFolder(ctx context.Context) error {
	var all []*device
	byName := map[string]*device{}
	for _, path := range filesIn(c.disk, c.dir) {
		base := filepath.Base(path)
		name := stem(base)
		key := strings.ToLower(name)
		if strings.EqualFold(base, rolesFile) {
			c.sources = append(c.sources, path)
			if err := c.roles.read(c.disk, path); err != nil {
				return err
			}
			continue
		}
		if byName[key] == nil {
			byName[key] = &device{name: name, interfaces: map[string]*iface{}, groups: map[int]nextHopGroup{}}
			all = append(all, byName[key])
		}
		byName[key].files = append(byName[key].files, path)
	}
	slices.SortFunc(all, func(a, b *device) int { return format.Compare(a.name, b.name) })
	caches := slice.Make(work.Workers(), func(int) *prefixCache { return c.prefixes.newCache() })
	unread := make([][]string, len(all))
	err := work.For(ctx, len(all), func(worker, i int) (err error) {
		unread[i], err = all[i].readFiles(ctx, c.disk, caches[worker])
		return err
	})
	for _, d := range all {
		if len(d.tables) > 0 {
			c.named[strings.ToLower(d.name)] = routing.Node(len(c.switches))
			c.switches, c.sources = append(c.switches, d), append(c.sources, d.files...)
		}
	}
	if skipped := slices.Concat(unread...); len(skipped) > 0 {
		c.Notes = append(c.Notes, "not read: "+text.Some(skipped, 3, filepath.Base))
	}
	c.prefixes.sort()
	return err
}

// readFiles reads the dumps of d. If it has none it is no switch, and its files are unread.
func (d *device) readFiles(ctx context.Context, disk *files.Disk, prefixes *prefixCache) (unread []string, err error) {
	const mend = "collect them with ip route, ip -j route or vtysh -c 'show ip route json'"
	sign := "" // a file that shows d to be a switch
	for _, path := range d.files {
		head := string(disk.Head(path, headBytes))
		k := kindOf(head)
		if k.read == nil {
			named, err := namedLikeDump(disk, path, head)
			if err != nil {
				return nil, err
			}
			if named {
				sign = cmp.Or(sign, path)
			} else {
				unread = append(unread, path)
			}
			continue
		}
		content, err := disk.ReadFile(path, MaxBytes)
		if err != nil {
			return nil, err
		}
		f := &dump{Faults: files.Faults{File: path, Stopped: ctx.Err}, device: d, prefixes: prefixes, line: 1}
		f.text, sign = files.Unix(string(content)), cmp.Or(sign, path)
		if k.routes {
			f.table = &table{path: path, known: map[string]int32{}}
			d.tables = append(d.tables, f.table)
		}
		if k.read(f); f.Failed() {
			return nil, f.Err()
		}
	}
	if sign != "" && len(d.tables) == 0 {
		return nil, files.Errorf(sign, 0, "no file has the routes of switch %s; %s", d.name, mend)
	}
	if sign == "" {
		return unread, nil
	}
	for _, path := range unread {
		d.doubt("%s is named for a switch, and is no dump that cdg reads; move it out of the folder", path)
	}
	return nil, nil
}

// namedLikeDump reports whether a file of no known kind was meant as a dump, and is empty or says nothing new.
// Any other such file has the message of a command that failed.
func namedLikeDump(disk *files.Disk, path, head string) (bool, error) {
	_, rest, _ := strings.Cut(strings.ToLower(filepath.Base(path)), ".")
	has := func(word string) bool { return strings.Contains(rest, word) }
	named := slices.ContainsFunc([]string{"route", "addr", "lldp", "bgp", "nexthop"}, has)
	if _, err := disk.Stat(path); err != nil {
		return false, files.Unreadable(path, err)
	}
	if strings.Trim(head, "[]{} \t\r\n") == "" && strings.Count(head, "[")+strings.Count(head, "{") ==
		strings.Count(head, "]")+strings.Count(head, "}") {
		_, err := disk.ReadFile(path, MaxBytes) // it may only look empty
		return named || rest == "json", err
	}
	if !named || has("conf") {
		return named, nil
	}
	line, _, _ := strings.Cut(strings.TrimSpace(files.Unix(head)), "\n")
	return false, files.Errorf(path, 1, "this is no dump that cdg reads (it starts %.60q); "+
		"collect it again, or move it out of the folder", line)
}

// configuration looks in FRR's for what would make BGP choose other than the shortest path without a loop.
func (f *dump) configuration() {
	for number, line := range files.Lines(f.text) {
		for _, word := range []string{"allowas-in", "as-override", "remove-private-AS", "local-as", "set as-path",
			"set local-preference", "set weight", "set metric", "as-path ignore", "advertise-map", "match as-path"} {
			if strings.Contains(line, word) && !strings.ContainsAny(strings.TrimSpace(line)[:1], "!#") {
				f.policy = cmp.Or(f.policy, f.at(number))
			}
		}
	}
}
