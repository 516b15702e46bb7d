package infiniband

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cdg/cdg/internal/shortest"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/internal/work"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// This file adds adaptive routing to a design. A switch has a group of ports for each LID, beside the port of its
// static table. The group depends on the LID alone, and a packet commits to one port, so a group is no escape.

// Grouping is a rule that gives the groups of every switch.
type Grouping string

// The rules. Users can name all but the last.
const (
	Static   Grouping = "off"
	UpDown   Grouping = "up-down"
	Minimal  Grouping = "minimal"
	Parallel Grouping = "parallel"
	asDumped Grouping = "dumped"
)

// Groupings lists the rules that users can name.
func Groupings() []Grouping { return []Grouping{Static, UpDown, Minimal, Parallel} }

// Adaptive is the adaptive routing of a design.
type Adaptive struct {
	// Open, unless it is empty, is the rule that the switches may follow or not, for all that the dumps say.
	Open Grouping
	// Extra has, by link, the addresses for which it is in the group and is not the static port.
	// It is nil under static routing.
	Extra []routing.Destinations
	sls   levels
}

// Possible reports whether the switches route adaptively, or may.
func (a *Adaptive) Possible() bool { return a.Extra != nil || a.Open != "" }

// Covers reports whether packets of an SL may leave the static route.
func (a *Adaptive) Covers(sl int) bool { return a.sls>>sl&1 != 0 }

// canAdapt reports whether a switch of some maker and model can route adaptively:
// Mellanox's from InfiniScale IV on, under whichever name, and Bull's, which have those chips.
func canAdapt(vendor, model uint64) bool {
	const mellanox, bull, infiniScaleIV = 0x2c9, 0x119f, 0xbd36
	known := []uint64{infiniScaleIV, 0xc738, 0xcb20, 0xcf08, 0xd2f0, 0xd2f2, 0xd2f4}
	return slices.Contains(known, model) || vendor == mellanox && model > infiniScaleIV || vendor == bull
}

// fastLink shows such a switch in the dumps that name no models: only those run at FDR or faster.
//
//nolint:gochecknoglobals // a constant
var fastLink = pattern(`\d+x~*(FDR|EDR|HDR|NDR|XDR)|\dX~+([1-9][1-9]|[2-9]\d|\d{3})\.\d+~+Gbps`)

// grouping chooses the rule: that of the key, of a dump of the groups, or of opensm.conf, in this order.
func (f *designer) grouping() (rule Grouping, certain bool) {
	sign := f.conf.adaptive()
	switch {
	case f.reading.Adaptive != "":
		return f.reading.Adaptive, true
	case f.far != nil:
		return asDumped, true
	case sign.rule == "" && sign.words != "":
		f.doubt("opensm.conf %s, whose groups are not modelled, so only the static tables are checked; "+
			"add the .far file of ibdiagnet", sign.words)
		return Static, true
	case f.replacedRule != "":
		return f.replacedRule, false
	case sign.rule != "":
		return sign.rule, sign.certain
	case f.top.canAdapt:
		return UpDown, false
	}
	return Static, true
}

// adapt gives the switches their groups, if they have any under this reading.
func (f *designer) adapt(ctx context.Context, n *routing.Network, set *tableSet) (err error) {
	rule, certain := f.grouping()
	if !certain && f.reading.StaticUnlessStated {
		rule = Static
	}
	var roots []routing.Node
	if rule == UpDown {
		if roots, err = f.roots(ctx, n); err != nil {
			return err
		}
		if roots == nil {
			rule = Static
		}
	}
	if !certain && rule != Static {
		f.facts.Adaptive.Open = rule
	}
	if rule == Static || !certain && !f.reading.TryAdaptive {
		f.assumeStatic()
		return nil
	}
	groups, err := f.groupsBy(ctx, n, rule, roots, set)
	if err == nil {
		err = f.takeGroups(ctx, n, groups, rule)
	}
	f.describeGroups(n, rule, roots)
	return err
}

func (f *designer) assumeStatic() {
	if f.facts.Adaptive.Open == "" && (f.conf == nil || f.reading.Adaptive == Static) {
		f.assume("no adaptive routing")
	}
}

// roots gives the top switches, or nil if none are given and the cables make no tree.
func (f *designer) roots(ctx context.Context, n *routing.Network) ([]routing.Node, error) {
	if f.reading.Roots != nil {
		return f.reading.Roots(n, &f.facts)
	}
	const mend = "the cables make no tree; name the top switches with --roots"
	switch roots, sign := shortest.Roots(ctx, n), f.conf.adaptive(); {
	case roots != nil:
		return roots, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case f.reading.Adaptive != "":
		return nil, errors.New("adaptive up-down cannot apply: " + mend)
	case sign.words != "":
		f.doubt("opensm.conf %s, but %s, or state --adaptive", sign.words, mend)
	}
	return nil, nil
}

// groupsBy gives, for each link, the addresses for which it is in the group.
func (f *designer) groupsBy(
	ctx context.Context, n *routing.Network, rule Grouping, roots []routing.Node, set *tableSet,
) ([]routing.Destinations, error) {
	switch rule {
	case Minimal:
		return shortest.Nearer(ctx, n)
	case Parallel:
		return f.parallelGroups(n), nil
	case asDumped:
		return f.dumpedGroups(ctx, n, set)
	}
	tiers := shortest.TiersBelow(n, roots)
	return shortest.UpThenDown(ctx, n, func(l routing.Link) bool {
		from, to := n.From(l), n.To(l)
		// Within a tier, OpenSM goes up towards the lower GUID.
		return cmp.Or(tiers[to]-tiers[from], cmp.Compare(f.routers[from].device.guid, f.routers[to].device.guid)) > 0
	})
}

// parallelGroups puts with each static port the others that lead to the same switch.
func (f *designer) parallelGroups(n *routing.Network) []routing.Destinations {
	calc, groups := n.Space().Calc(), make([]routing.Destinations, n.Links())
	for v := range routing.Node(n.Nodes()) {
		static := f.staticSets(n, v).byPort
		for _, l := range n.Out(v) {
			for _, other := range n.Out(v) {
				if n.To(other) == n.To(l) {
					groups[l] = calc.Or(groups[l], static[f.cables[other].Out])
				}
			}
		}
	}
	return groups
}

// staticTable divides the addresses by what the table of one switch does with them.
type staticTable struct {
	byPort []routing.Destinations
	// The row of a broken address has a port that loses the packet.
	unrouted, broken routing.Destinations
}

func (f *designer) staticSets(n *routing.Network, v routing.Node) staticTable {
	r, empty := &f.routers[v], n.Space().Builder
	byPort := slice.Make(len(r.exits), func(int) addrset.Builder { return empty() })
	unrouted, broken := empty(), empty()
	for a, out := range r.ports {
		switch l := r.exit(out).link; {
		case out == toOwner, f.tableless:
		case out == NoPort:
			unrouted.Add(a)
		case l == routing.NoLink, r.bounces && f.routers[n.To(l)].ports[a] == f.cables[l].In:
			broken.Add(a)
		default:
			byPort[out].Add(a)
		}
	}
	return staticTable{setsOf(byPort), unrouted.Set(), broken.Set()}
}

func setsOf(builders []addrset.Builder) []routing.Destinations {
	return slice.Make(len(builders), func(i int) routing.Destinations { return builders[i].Set() })
}

// takeGroups keeps what the groups add to the static tables. A group mends no broken row, since some
// packets always keep to the static port. The hops of the others are then lost, which is a gap.
func (f *designer) takeGroups(
	ctx context.Context, n *routing.Network, groups []routing.Destinations, rule Grouping,
) error {
	a := &f.facts.Adaptive
	a.Extra, a.sls = make([]routing.Destinations, n.Links()), 1<<ServiceLevels-1
	// Without the SLs of the paths, any may be one that adapts.
	if mask, _ := f.conf.number("ar_sl_mask"); mask != 0 && f.sls != nil && f.far == nil {
		a.sls = levels(mask)
		f.assume(fmt.Sprintf("only the SLs of ar_sl_mask %#x adapt", mask))
	}
	offered, hasGap := make([]routing.Destinations, n.Links()), make([]bool, n.Nodes())
	calcs := slice.Make(work.Workers(), func(int) *addrset.Calc { return n.Space().Calc() })
	err := work.For(ctx, n.Nodes(), func(worker, v int) error {
		calc, static := calcs[worker], f.staticSets(n, routing.Node(v))
		lost, unfollowed := calc.Or(static.unrouted, static.broken), static.broken
		if rule == asDumped { // an engine that gives a LID no port gives it no group either
			unfollowed = lost
		}
		for _, l := range n.Out(routing.Node(v)) {
			own := static.byPort[f.cables[l].Out]
			a.Extra[l] = calc.Minus(calc.Minus(groups[l], lost), own)
			offered[l] = calc.Or(a.Extra[l], own)
			hasGap[v] = hasGap[v] || n.Space().Meets(groups[l], unfollowed)
			if !a.Extra[l].Empty() {
				f.routers[v].choices = append(f.routers[v].choices, l)
			}
		}
		return nil
	})
	if v := slices.Index(hasGap, true); v >= 0 {
		f.gaps = append(f.gaps, "the groups of "+f.routers[v].name+" are not followed where its static port loses the packet")
	}
	for l, cable := range f.cables {
		r := &f.routers[f.wiring.Wires[l].To]
		r.bounces = r.bounces || n.Space().Meets(offered[l], offered[r.exit(cable.In).link])
	}
	return err
}

func (f *designer) describeGroups(n *routing.Network, rule Grouping, roots []routing.Node) {
	var ports string
	switch rule {
	case UpDown:
		ports = fmt.Sprintf("any port on a shortest path up and then down, below %s (%s)",
			text.Count(len(roots), "root"), text.Some(roots, 2, n.NodeName))
	case Minimal:
		ports = "any port on a shortest path"
	case Parallel:
		ports = "any port to the same switch"
	default:
		ports = "any port of its group in " + filepath.Base(f.far.files[0])
	}
	if f.tableless {
		f.note("routing is adaptive: a packet takes %s", ports)
		f.notChecked = append(f.notChecked, "the static tables, which were not given")
	} else {
		f.note("routing is adaptive: a packet takes the static port, or %s", ports)
	}
	if rule == UpDown && f.reading.Roots == nil {
		f.assume("the subnet manager has the roots that the cables suggest (--roots)")
	}
	if rule != asDumped && f.far != nil {
		f.notChecked = append(f.notChecked, "the groups of "+filepath.Base(f.far.files[0]))
	}
	if rule != asDumped {
		f.assume("the adaptive groups are those of " + string(rule) + " on these cables")
	}
}

// routeAdaptively asks about each link in a run of its own, so that the groups do not divide each other's sets.
func (f *designer) routeAdaptively(p *routing.Packet) {
	r, a := &f.routers[p.At()], &f.facts.Adaptive
	i := p.Any(len(r.choices) + 1)
	if i == len(r.choices) {
		f.route(p)
	} else if l := r.choices[i]; a.Covers(p.State()) && p.DestIn(a.Extra[l]) {
		f.send(p, r, f.cables[l].Out)
	}
}

// withoutTables gives each switch the rows of its own hosts, and leaves the rest to the groups.
func (r *reader) withoutTables() {
	set := &tableSet{
		files: []string{r.top.file}, tables: make([]*forwarding, len(r.routers)),
		firstBounce: slices.Repeat([]int{len(r.lids)}, len(r.routers)),
	}
	for range r.routers {
		set.ports = append(set.ports, slices.Repeat([]uint8{NoPort}, len(r.lids)))
	}
	for a, e := range r.owner {
		if !r.hosts[e].down {
			set.ports[r.wiring.Hosts[e].At][a] = toOwner
		}
	}
	r.tableSets, r.tableless = []*tableSet{set}, true
}

// RootFile is the copy, beside opensm.conf, of the file of roots that it names. It is empty if there is none.
func (s *Subnet) RootFile() string {
	named := s.conf["root_guid_file"]
	if path := filepath.Join(filepath.Dir(s.confFile), filepath.Base(named)); named != "" && isFile(s.disk, path) {
		return path
	}
	return ""
}
