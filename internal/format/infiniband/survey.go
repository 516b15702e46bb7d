package infiniband

import (
	"bytes"
	"context"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/slice"
)

// form is a kind of dump. Among tables and among lane maps, the more exact comes later.
type form int

const (
	unknownForm form = iota
	subnetList
	discovery
	linkList   // iblinkinfo
	database   // .db_csv
	groupDump  // .far, which has the static tables too
	routeDump  // opensm.fdbs
	tableDump  // opensm-lfts.dump: what OpenSM meant to load
	switchDump // ibroute and dump_fts: what the switches hold
	levelList
	packedLanes
	laneDump // which has the hosts' maps too
	multicastDump
	multicastGrid // ibroute -M and dump_fts -M
	memberDump    // opensm-sa.dump
	unmodelled    // other dumps of adaptive routing, private tables and VL-to-VL maps
	configuration
	compressed // otherwise than by gzip
	zipArchive
	tarArchive
)

type sign struct {
	form  form
	match func() *regexp.Regexp
}

// The first line that shows a form decides. Names serve for files whose layout
// is not known, and for empty or garbled ones, which must not pass unnoticed.
//
//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	contentSigns = []sign{
		{subnetList, pattern(`^\{~*(SW|CA|Rt)\S*~.*NodeGUID:`)},
		{discovery, pattern(
			`^(DR~+path~.*->|` + listedPort + `|(Switch~+\d+~+|\[\d+\].*)` + quotedNode + `.*#.*\blid~)`)},
		{linkList, pattern(`(^|~)` + linkArrow)},
		{database, pattern(`^START_(NODES|PORTS|LINKS)~*$`)},
		{routeDump, fdbsHeading},
		{tableDump, pattern(`^Unicast~+lids~*\[.*\bguid~+0x\w+~*\('.*'\)`)},
		{switchDump, lftHeading},
		{levelList, pattern(`^0x[0-9a-f]{5,16}~+\d+~+\d+~*$`)},
		{levelList, recordHeading},
		{packedLanes, pattern(`^0x[0-9a-f]{5,16}~+\d+~+\d+~+0x[0-9a-f]{2}~`)},
		{laneDump, laneHeading},
		{multicastGrid, pattern(`^Multicast~+mlids`)},
		{memberDump, pattern(`^MC~Group~0x`)},
		{multicastDump, pattern(`^(M?LID[\s;,:]+Out~+Port\(s|M?LID~*:~*Out~+Port|0x[c-f][0-9a-f]{3}[\s;,:]+0x)`)},
		{groupDump, farGroups},
		{unmodelled, pattern(`^(dump_ar\b|PLFT_NUM:?~*[1-9])`)},
	}
	farName        = pattern(`\.far$`)
	unmodelledName = pattern(`\.(far|far_flid|ar|plft|vl2vl)\b|(^|[-_.])ar[-_.]|adaptive.*\.(dump|txt|conf)$`)
	nameSigns      = []sign{
		{subnetList, pattern(`\.lst$`)},
		{discovery, pattern(`netdiscover.*\.(txt|out)$|netdiscover$`)},
		{linkList, pattern(`^iblinkinfo.*\.(txt|out)$|iblinkinfo$`)},
		{database, pattern(`\.db_csv$`)},
		{routeDump, pattern(`\.fdbs$`)},
		{tableDump, pattern(`lfts\.dump$`)},
		{multicastGrid, pattern(`^(dump_mfts|(dump_fts|ibroute)[-_.]+M\b).*\.(txt|out)$`)},
		{switchDump, pattern(`^(dump_l?fts|ibroute).*\.(txt|out)$`)},
		{levelList, pattern(`\.psl$|path-records`)},
		{packedLanes, pattern(`\.slvl$`)},
		{laneDump, pattern(`sl2vl\.dump$`)},
		{multicastDump, pattern(`\.mcfdbs$`)},
		{memberDump, pattern(`^opensm-sa\.dump$`)},
		{configuration, pattern(`^opensm.*\.conf$`)},
		{compressed, pattern(`\.(xz|bz2|zst)$`)},
	}
)

// formOf recognises a file by its first lines or, failing that, by its name.
func formOf(disk *files.Disk, path string) form {
	form := recognise(filepath.Base(files.Unpacked(path)), disk.Head(path, bufferBytes))
	if form == unknownForm && disk.CheckArchive(path) != nil {
		return compressed
	}
	return form
}

func recognise(name string, head []byte) form {
	if form := packingOf(head); form != unknownForm {
		return form
	}
	if farName().MatchString(name) {
		return groupDump
	}
	l := newLines(context.Background(), bytes.NewReader(head))
	for seen := 0; seen < 40 && l.next(); seen++ {
		start := l.text[:min(len(l.text), 1024)]
		for _, s := range contentSigns {
			isLookalike := s.form == routeDump || s.form == groupDump // of the dumps that are not modelled
			if s.match().Match(start) && (!isLookalike || !unmodelledName().MatchString(name)) {
				return s.form
			}
		}
	}
	return formOfName(name)
}

func formOfName(name string) form {
	if farName().MatchString(name) {
		return groupDump
	}
	if unmodelledName().MatchString(name) {
		return unmodelled
	}
	for _, s := range nameSigns {
		if s.match().MatchString(name) {
			return s.form
		}
	}
	return unknownForm
}

// dump is a file and its form.
type dump struct {
	path string
	form form
}

func dumpAt(disk *files.Disk, path string) dump { return dump{path, formOf(disk, path)} }

func pathsOf(dumps []dump) []string { return slice.Map(dumps, func(d dump) string { return d.path }) }

// role is the forms that serve one purpose.
type role struct {
	first, last form
	name, forms string
}

//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	topologyRole = role{subnetList, database, "topology",
		"opensm-subnet.lst, a .db_csv file or the output of ibnetdiscover or iblinkinfo"}
	adaptiveRole = role{first: groupDump, last: groupDump}
	tablesRole   = role{groupDump, switchDump, "tables",
		"opensm.fdbs, opensm-lfts.dump or the output of ibroute or dump_fts"}
	levelsRole     = role{levelList, levelList, "path SLs", "rows of a source's GUID, a decimal LID and an SL"}
	lanesRole      = role{packedLanes, laneDump, "SL-to-VL maps", "a .slvl file or opensm-sl2vl.dump"}
	multicastRole  = role{multicastDump, multicastGrid, "multicast tables", "opensm.mcfdbs or the output of dump_fts -M"}
	membersRole    = role{first: memberDump, last: memberDump, name: "multicast groups"}
	optionsRole    = role{first: configuration, last: configuration, name: "options"}
	unmodelledRole = role{first: unmodelled, last: unmodelled}
	packedRole     = role{first: compressed, last: tarArchive}
)

func (r role) has(f form) bool { return r.first <= f && f <= r.last }

func (r role) among(dumps []dump) []dump {
	return slices.DeleteFunc(slices.Clone(dumps), func(d dump) bool { return !r.has(d.form) })
}

// survey lists the dumps in dir, in order of name and without hidden files.
func survey(disk *files.Disk, dir string) (dumps []dump, err error) {
	entries, err := disk.ReadDir(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		// A dangling link stays in the list, so that reading it says what is wrong.
		if e.Name()[0] == '.' || !files.IsArchive(path) && isSpecial(disk, path) {
			continue
		}
		if d := dumpAt(disk, path); d.form != unknownForm {
			dumps = append(dumps, d)
		}
	}
	return dumps, files.Unreadable(dir, err)
}

func isFile(disk *files.Disk, path string) bool {
	info, err := disk.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isSpecial reports whether path is a folder, a pipe or the like.
func isSpecial(disk *files.Disk, path string) bool {
	info, err := disk.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// IsDump reports whether a file that starts with head is a topology or unicast tables.
func IsDump(path string, head []byte) bool {
	form := recognise(filepath.Base(files.Unpacked(path)), head)
	return topologyRole.first <= form && form <= tablesRole.last
}

// Holds reports whether a folder has a topology, and whether it has unicast tables.
func Holds(disk *files.Disk, dir string) (topology, tables bool) {
	dumps, _ := survey(disk, dir) // an unreadable folder holds nothing
	return len(topologyRole.among(dumps)) > 0, len(tablesRole.among(dumps)) > 0
}

// Dumps lists the files in a folder that are dumps of any kind.
func Dumps(disk *files.Disk, dir string) []string {
	dumps, _ := survey(disk, dir)
	return pathsOf(slices.DeleteFunc(dumps, func(d dump) bool { return packedRole.has(d.form) }))
}
