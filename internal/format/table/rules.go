package table

import (
	"slices"
)

// condition is what a rule asks of a packet besides its destination, with unset
// where it asks nothing. With every part set, it describes a packet.
type condition [conditionParts]int32

const (
	byRouter = iota // 0 if the row names its router, which sets it apart from a row for all
	byFrom
	byLink
	byVC
	bySource
	byState
	conditionParts
)

// shape has a bit for each part of a condition that is set.
type shape uint8

func (c condition) shape() (s shape) {
	for i, v := range c {
		if v != unset {
			s |= 1 << i
		}
	}
	return s
}

// only is c with the parts outside s unset.
func (c condition) only(s shape) condition {
	for i := range c {
		if s&(1<<i) == 0 {
			c[i] = unset
		}
	}
	return c
}

// rule is the rows of one router that have the same conditions.
type rule struct {
	when   condition
	number int32 // of the condition
	line   int32 // its first row, for one of the destinations that share it
	rank   int64 // with match first, the lowest wins
	moves  []move
}

// ruleSet finds the rules that match a packet by one search for each shape.
type ruleSet struct {
	rules  []rule // in order of condition
	shapes []shape
	asks   shape // the union of the shapes
}

func newRuleSet(rules []rule) ruleSet {
	slices.SortFunc(rules, func(a, b rule) int { return slices.Compare(a.when[:], b.when[:]) })
	set := ruleSet{rules: rules}
	for _, r := range rules {
		if s := r.when.shape(); !slices.Contains(set.shapes, s) {
			set.shapes, set.asks = append(set.shapes, s), set.asks|s
		}
	}
	return set
}

func (set *ruleSet) matching(into []*rule, packet condition) []*rule {
	for _, s := range set.shapes {
		i, found := slices.BinarySearchFunc(set.rules, packet.only(s), func(r rule, c condition) int {
			return slices.Compare(r.when[:], c[:])
		})
		if found {
			into = append(into, &set.rules[i])
		}
	}
	return into
}

// overlaps finds the rules of a set that can match the same packet as another
// rule. Two conditions overlap exactly if they agree on the parts that both set,
// so it is a hash join for each pair of shapes, not a test of each pair of rules.
type overlaps struct {
	set   *ruleSet
	joins map[[2]shape]map[condition]*rule
}

// find gives a rule, other than r itself, that overlaps r, or nil.
func (o *overlaps) find(r *rule, member bool) *rule {
	own := r.when.shape()
	for _, s := range o.set.shapes {
		if member && s == own {
			continue
		}
		if other := o.join(s, s&own)[r.when.only(s&own)]; other != nil {
			return other
		}
	}
	return nil
}

// join indexes the rules of shape s by their parts in common.
func (o *overlaps) join(s, common shape) map[condition]*rule {
	index := o.joins[[2]shape{s, common}]
	if index != nil {
		return index
	}
	index = map[condition]*rule{}
	for i := range o.set.rules {
		if r := &o.set.rules[i]; r.when.shape() == s {
			index[r.when.only(common)] = r
		}
	}
	if o.joins == nil {
		o.joins = map[[2]shape]map[condition]*rule{}
	}
	o.joins[[2]shape{s, common}] = index
	return index
}
