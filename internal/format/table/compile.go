package table

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
)

func compileSheet(s *sheet, n *routing.Network, match matching) *compiled {
	s.checkRepeats(n.Nodes())
	s.refuseTwinFiles(n)
	b, everywhere := newBinder(s, n, match), s.rowsForAll()
	rowsAt := make([][]int32, n.Nodes())
	for i, r := range s.rows {
		if r.at != wordStar && !s.Failed() {
			v, err := b.nodes.of(r.at)
			s.Check(int(r.line), err)
			rowsAt[v] = append(rowsAt[v], int32(i))
		}
	}
	t := &compiled{file: s.File, folder: s.folder, net: n, match: match, routes: make([]routerTable, n.Nodes())}
	if slices.ContainsFunc(s.actions.values, func(a action) bool { return a.starts }) {
		t.starts = make([]routerTable, n.Nodes())
	}
	used := make([]bool, len(s.rows))
	for v := range routing.Node(n.Nodes()) {
		routes := make([]entry, 0, len(rowsAt[v]))
		var starts []entry
		var err error
		for _, i := range append(rowsAt[v], everywhere...) {
			if r := s.rows[i]; s.actions.values[r.action].starts {
				starts, err = b.bind(starts, r, v)
			} else {
				routes, err = b.bind(routes, r, v)
			}
			if !errors.Is(err, errAbsent) {
				s.Check(int(s.rows[i].line), err)
			}
			if s.Failed() {
				return nil
			}
			used[i] = used[i] || err == nil
		}
		rowsAt[v] = nil
		t.routes[v] = b.classify(routes, n.EndpointsAt(v))
		if t.starts != nil {
			t.starts[v] = b.classify(starts, nil)
		}
	}
	if i := slices.Index(used, false); i >= 0 {
		s.Check(int(s.rows[i].line), errAbsent)
	}
	_, most := n.VCRange()
	for _, r := range s.rows {
		if vc := s.guards.values[r.guard].inVC; int(vc) >= most {
			s.fail(r.line, "no link has VC %d, which in_vc names; "+
				"VCs are numbered from 0, so set vcs to %d or more", vc, vc+1)
		}
	}
	t.moves = b.moves.values
	return t
}

// defaults is a router's rules for any destination, while its table is built.
type defaults struct {
	overlaps
	lines []int32 // where each rule starts, in ascending order
}

func (b *binder) defaults(entries []entry) *defaults {
	rules := b.rules(entries)
	d := &defaults{}
	for i := range rules {
		rules[i].rank = int64(i)<<32 | math.MaxUint32
		d.lines = append(d.lines, rules[i].line)
	}
	d.set = new(newRuleSet(rules))
	b.unambiguous(d.set, nil)
	return d
}

// rules groups the sorted entries of one destination, and orders the groups as the file does.
func (b *binder) rules(entries []entry) (rules []rule) {
	for i, e := range entries {
		if i == 0 || e.condition != entries[i-1].condition {
			rules = append(rules, rule{when: b.conditions.values[e.condition], number: e.condition, line: e.line})
		}
		r := &rules[len(rules)-1]
		r.moves, r.line = append(r.moves, b.moves.values[e.move]), min(r.line, e.line)
	}
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Compare(a.line, b.line) })
	return rules
}

func (b *binder) unambiguous(set *ruleSet, beside *defaults) {
	if b.match != matchOne {
		return
	}
	own := overlaps{set: set}
	for i := range set.rules {
		r := &set.rules[i]
		other := own.find(r, true)
		if other == nil && beside != nil {
			other = beside.find(r, false)
		}
		if other != nil {
			b.clash(r.line, other.line, "have different conditions and can match the same packet; "+
				"set match to first if the earlier row wins, or to all if both are offered")
		}
	}
}

// clash refuses the later of two lines.
func (b *binder) clash(one, other int32, why string) {
	b.fail(max(one, other), "lines %d and %d %s", b.folder.place(b.File, min(one, other)).Number,
		b.folder.place(b.File, max(one, other)).Number, why)
}

// classifier puts the destinations of one router in classes with equal rules.
type classifier struct {
	*binder
	passing, arrive *defaults
	classes         []class
	byKey           map[string]int32
	key             []byte
}

// classify builds the table of a router with the given endpoints.
func (b *binder) classify(entries []entry, hosts []routing.Endpoint) routerTable {
	entries = b.settlePatterns(entries)
	slices.SortFunc(entries, func(a, b entry) int {
		if a.dest != b.dest {
			return cmp.Compare(a.dest, b.dest)
		}
		return int(cmp.Or(a.condition-b.condition, a.move-b.move, a.line-b.line))
	})
	b.dropsAlone(entries)
	t, c := routerTable{entries: entries}, classifier{binder: b, byKey: map[string]int32{}}
	general := t.entriesFor(unset)
	leaves := func(e entry) bool { return b.moves.values[e.move].link != routing.NoLink }
	delivering := slices.DeleteFunc(slices.Clone(general), leaves)
	c.passing, c.arrive = b.defaults(general), b.defaults(delivering)
	c.classes = []class{{defaults: c.passing.set}}
	local := format.AddressesOf(b.net, hosts)
	for rest := entries[len(general):]; len(rest) > 0 || len(local) > 0; {
		arrived := len(local) > 0 && (len(rest) == 0 || int32(local[0]) <= rest[0].dest)
		var dest routing.Address
		if arrived {
			dest, local = local[0], local[1:]
		} else {
			dest = routing.Address(rest[0].dest)
		}
		count := 0
		for count < len(rest) && rest[count].dest == int32(dest) {
			count++
		}
		number := c.classOf(rest[:count], arrived)
		t.dests, t.classOf, rest = append(t.dests, dest), append(t.classOf, number), rest[count:]
	}
	t.classes = c.classes
	t.index(b.net)
	return t
}

// dropsAlone refuses a drop among alternatives: the hops beside it would hide the loss.
func (b *binder) dropsAlone(sorted []entry) {
	drops := func(e entry) bool { return b.moves.values[e.move].link == dropLink }
	for i := 1; i < len(sorted); i++ {
		e, before := sorted[i], sorted[i-1]
		if e.dest == before.dest && e.condition == before.condition && drops(e) != drops(before) {
			const why = "have the same conditions, and only one drops the packet; remove one of them"
			b.clash(e.line, before.line, why)
		}
	}
}

func (c *classifier) classOf(entries []entry, arrived bool) int32 {
	beside := c.passing
	c.key = append(c.key[:0], 0)
	if arrived {
		beside, c.key[0] = c.arrive, 1
	}
	for _, e := range entries {
		c.key = binary.LittleEndian.AppendUint64(c.key, uint64(e.condition)<<32|uint64(e.move))
	}
	var rules []rule
	if c.match == matchFirst {
		// Equal rules in another order, or in other places among the defaults, are another class.
		rules = c.rules(entries)
		for i := range rules {
			before, _ := slices.BinarySearch(beside.lines, rules[i].line)
			rules[i].rank = int64(before)<<32 | int64(i)
			c.key = binary.LittleEndian.AppendUint64(c.key, 1<<63|uint64(before)<<32|uint64(rules[i].number))
		}
	}
	if number, known := c.byKey[string(c.key)]; known {
		return number
	}
	if rules == nil {
		rules = c.rules(entries)
	}
	number := int32(len(c.classes))
	c.classes, c.byKey[string(c.key)] = append(c.classes, class{newRuleSet(rules), beside.set, arrived}), number
	c.unambiguous(&c.classes[number].own, beside)
	return number
}
