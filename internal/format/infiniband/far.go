package infiniband

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/ordered"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// This file reads the .far file of ibdiagnet 2: for each switch, its groups and its tables.
// The layout is known only at second hand, so any other is refused.

//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	farVersion   = pattern(`^File~+version:~*\d+~*$`)
	farSwitch    = pattern(`^Switch~+0x([0-9a-f]{1,16})\b`)
	farGroups    = pattern(`^Groups~+Definition:~*$`)
	farGroupHead = pattern(`^Group~+Sub~*Group~+(WHBF~+)?Ports~*$`)
	farTables    = pattern(`^LFT~+Definition:~*$`)
	farTable     = pattern(`^PLFT_NUM:~*(\d{1,5})~+top:~*0x[0-9a-f]{1,4}~*$`)
	farTableHead = pattern(`^LID~+Static~+Port~+Lid~+State~+Group~*$`)
	farRule      = pattern(`^-+~*$`)

	errFarLayout = errors.New("the line is cut off, or is not one that cdg knows at this place in a .far file; " +
		"dump it again, or move the file away and state the groups with --adaptive")
)

// noGroup stands for a row that keeps to its static port.
const noGroup = -1

// farBlock is what a .far file says of one switch.
type farBlock struct {
	*forwarding
	groups  map[int32][]uint8 // the ports of all the sub-groups of each
	groupOf []int32           // by LID
}

// farPart is where in a switch's block a line lies.
type farPart int

const (
	beforeSwitch farPart = iota
	inSettings
	beforeGroups
	inGroups
	beforeTable
	beforeRows
	inRows
)

type farParser struct {
	*lines
	blocks  []*farBlock
	part    farPart
	columns int  // of a group, before its ports
	further bool // the rows are those of another private table
	held    int
}

// readFar gives the blocks of a file. It has none if no switch routes adaptively.
func readFar(ctx context.Context, disk *files.Disk, path string) (blocks []*farBlock, err error) {
	err = readLines(ctx, disk, path, func(l *lines) {
		p := farParser{lines: l}
		for l.next() {
			p.parseLine()
		}
		if l.number == 0 {
			l.failf("the file is empty; dump it again, or move it away if the fabric has no adaptive routing")
		}
		if p.part != beforeSwitch && p.part != inRows {
			l.failf("the file ends before the table of its last switch; dump it again")
		}
		blocks = p.blocks
	})
	for i, b := range blocks {
		b.file, b.last = path, i == len(blocks)-1
	}
	return blocks, err
}

func (p *farParser) block() *farBlock { return p.blocks[len(p.blocks)-1] }

func (p *farParser) parseLine() {
	switch line := p.text; {
	case p.part == inRows && startsHex(line):
		p.parseRow()
	case p.part == inGroups && line[0]-'0' < 10:
		p.parseGroup()
	case farSwitch().Match(line) && (p.part == beforeSwitch || p.part == inRows):
		p.openBlock(hexOf(farSwitch().FindSubmatch(line)[1]))
	case farRule().Match(line), p.part == beforeSwitch && farVersion().Match(line):
	case p.part == inSettings && farGroups().Match(line):
		p.part = beforeGroups
	case p.part == inSettings && !startsHex(line) && !farSwitch().Match(line):
		// A setting can only make a switch use less of its groups.
	case p.part == beforeGroups && farGroupHead().Match(line):
		p.part, p.columns = inGroups, 2+min(1, len(farGroupHead().FindSubmatch(line)[1]))
	case (p.part == inGroups || p.part == inRows) && farTables().Match(line):
		p.part = beforeTable
	case (p.part == beforeTable || p.part == inRows) && farTable().Match(line):
		p.part, p.further = beforeRows, decimalOf(farTable().FindSubmatch(line)[1]) != 0
		p.block().private = p.block().private || p.further
	case p.part == beforeRows && farTableHead().Match(line):
		p.part = inRows
	default:
		p.fail(errFarLayout)
	}
}

func (p *farParser) openBlock(id guid) {
	if p.blocks != nil {
		p.held += len(p.block().ports)
	}
	if p.held > 1<<24+64*p.number {
		p.failf("the tables are nearly empty, and too many to be those of a subnet")
	}
	table := &forwarding{guid: id, line: p.number, highest: -1}
	p.blocks, p.part = append(p.blocks, &farBlock{forwarding: table, groups: map[int32][]uint8{}}), inSettings
}

func (p *farParser) parseGroup() {
	var numbers []int
	for rest := p.text; len(rest) > 0; {
		number, after, ok := decimalField(rest)
		if !ok {
			p.fail(errFarLayout)
			return
		}
		numbers, rest = append(numbers, number), skipGap(after)
	}
	if len(numbers) < p.columns {
		p.fail(errFarLayout)
		return
	}
	group := int32(numbers[0])
	ports := p.block().groups[group]
	for _, port := range numbers[p.columns:] {
		if port == 0 || port >= NoPort {
			p.failf("a group cannot have port %d; ports run from 1 to 254", port)
		}
		ports = ordered.Add(ports, uint8(port))
	}
	p.block().groups[group] = ports
}

func (p *farParser) parseRow() {
	address, rest, isLID := prefixedHex(p.text)
	port, rest, isPort := decimalField(skipGap(rest))
	state, rest := cutField(skipGap(rest))
	group, rest, isGroup := decimalField(rest)
	is := func(name string) bool { return bytes.EqualFold(state, []byte(name)) }
	b := p.block()
	switch _, defined := b.groups[int32(group)]; {
	case !isLID, !isPort, !isGroup, len(skipGap(rest)) > 0, address > maxUnicastLID, port > NoPort:
		p.fail(errFarLayout)
	case is("Static"):
		group = noGroup
	case !is("Free") && !is("Bounded") && !is("HBF"):
		p.failf("unknown state %q (choose from Static, Free, Bounded, HBF)", state)
	case p.unended:
		p.failf("the last line has no end, so its group may have lost a digit; dump the file again")
	case !defined:
		p.failf("the switch has no group %d, so a part of the file is missing; dump it again", group)
	}
	if p.fault != nil || p.further {
		return
	}
	b.put(p.lines, lid(address), uint8(port))
	for len(b.groupOf) < int(address) {
		b.groupOf = append(b.groupOf, noGroup)
	}
	b.groupOf = append(b.groupOf, int32(group))
}

// farDump is the blocks of a subnet's .far files.
type farDump struct {
	files  []string
	read   []*farBlock
	blocks []*farBlock // by router, once they are placed
}

// readFars reads the .far files among some dumps.
func (r *reader) readFars(ctx context.Context, dumps []dump) error {
	far := new(farDump)
	for _, d := range adaptiveRole.among(dumps) {
		if slices.ContainsFunc(far.files, func(path string) bool { return r.Disk.Same(path, d.path) }) {
			continue
		}
		blocks, err := readFar(ctx, r.Disk, d.path)
		if err != nil {
			return err
		}
		if blocks != nil {
			r.far, far.files, far.read = far, append(far.files, d.path), append(far.read, blocks...)
		}
	}
	return nil
}

// placeFar gives each switch its block.
func (r *reader) placeFar(context.Context) error {
	if r.far == nil {
		return nil
	}
	var private []string
	byGUID := r.routersByGUID()
	r.far.blocks, r.sources = make([]*farBlock, len(r.routers)), append(r.sources, r.far.files...)
	for _, b := range r.far.read {
		v, known := byGUID[b.guid]
		if !known {
			return files.At(b.file, b.line, r.top.lacks("switch", b.guid))
		}
		if first := r.far.blocks[v]; first != nil {
			return files.Errorf(b.file, b.line, "switch %q has groups at %s:%d already; keep one dump",
				r.routers[v].name, first.file, first.line)
		}
		r.far.blocks[v] = b
		if b.private {
			private = append(private, r.routers[v].name)
		}
	}
	if private != nil { // whichever groups are in use
		r.doubt("%s has several private tables (PLFT) for %s, and only the first is checked",
			filepath.Base(r.far.files[0]), text.List(private, 5))
	}
	return nil
}

// dumpedGroups gives the addresses of each link by the .far files, and doubts those that do not fit the tables.
func (f *designer) dumpedGroups(
	ctx context.Context, n *routing.Network, set *tableSet,
) ([]routing.Destinations, error) {
	builders := slice.Make(n.Links(), func(int) addrset.Builder { return n.Space().Builder() })
	var missing, different, astray []string
	for v, b := range f.far.blocks {
		switch r := &f.routers[v]; {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case b == nil:
			missing = append(missing, r.name)
		case !f.addGroups(r, b, builders):
			astray = append(astray, r.name)
		case r.table != nil && b.differs(r.table, func(a lid) bool { return f.isOwned(a) && !set.lacks(a) }) >= 0:
			different = append(different, r.name)
		}
	}
	doubt := func(format string, names []string) {
		if names != nil {
			f.doubt(format, filepath.Base(f.far.files[0]), text.List(names, 5))
		}
	}
	doubt("%s may be cut off: it has no adaptive groups for %s", missing)
	doubt("%s is cut off or of another sweep: its static ports are not those of the tables of %s", different)
	doubt("%s may be of another sweep: groups of %s have a port with no working cable, or with the wrong host", astray)
	return setsOf(builders), nil
}

// addGroups adds the addresses of a switch's links. It reports whether each port leads to a switch or to the LID.
func (f *designer) addGroups(r *router, b *farBlock, byLink []addrset.Builder) (fits bool) {
	fits = true
	for a, address := range f.lids {
		if int(address) >= len(b.groupOf) {
			continue
		}
		for _, out := range b.groups[b.groupOf[address]] {
			if next := r.exit(out); next.link != routing.NoLink {
				byLink[next.link].Add(a)
			} else if next.host != f.owner[a] {
				fits = false
			}
		}
	}
	return fits
}
