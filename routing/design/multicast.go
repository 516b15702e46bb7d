package design

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/multicast"
	"github.com/cdg/cdg/internal/protocol"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/format"
	"github.com/cdg/cdg/routing/multistage"
	"github.com/cdg/cdg/routing/traffic"
)

// FollowsUnicast reports whether m is sent along the unicast routes, where those allow it.
func FollowsUnicast(m designfile.Multicast) bool {
	method := methodOf(m)
	return (method == multicast.Tree || method == multicast.Copies) && m.Order.Value == "" &&
		m.Routing.Value == ""
}

// methodOf is empty if m names no method.
func methodOf(m designfile.Multicast) multicast.Method {
	method, _ := oneOf(new(designfile.File), "", m.Method, multicast.Tree, multicast.TwoPath, multicast.Copies)
	return method
}

// restrictions applies forbid and changes. They mend only the routes in use, so those of multicast count as well.
func (b *builder) restrictions(ctx context.Context) error {
	unicast := b.d.Traffic
	widened := FollowsUnicast(b.f.Multicast) && unicast.To != nil && (b.f.Forbid != nil || b.f.Changes != nil)
	if widened {
		// The step that adds multicast reports what is wrong with it.
		scratch := builder{f: b.f, d: &routing.Design{Network: b.d.Network}, machine: b.machine}
		if s, err := scratch.multicastSettings(); err == nil {
			b.d.Traffic = multicast.Pairs(b.d, s)
		}
	}
	if err := b.restrict(ctx, b.f.Forbid, designfile.Text{}); err != nil {
		return err
	}
	if err := b.changes(ctx); err != nil {
		return err
	}
	if b.cased && b.d.Barred != nil {
		b.d.Assumes = append(b.d.Assumes,
			"the module makes no choice that leads to a forbidden turn, whatever its free inputs")
	}
	if widened {
		b.d.Traffic = unicast
	}
	return nil
}

func (b *builder) multicast(ctx context.Context) error {
	m := &b.f.Multicast
	if m.Method.Value == "" {
		return nil
	}
	s, err := b.multicastSettings()
	switch {
	case err != nil:
		return err
	case IsInfiniBand(b.f.Routing):
		err = errors.New("an InfiniBand fabric takes its multicast routes from its .mcfdbs file; remove the key")
	default:
		err = b.addMulticast(ctx, s)
	}
	if err != nil {
		return b.f.At(m.Line, fmt.Errorf("multicast: %w", err))
	}
	if s.Method == multicast.Tree && s.Ejection == 0 && b.d.Flow.Switching == routing.Wormhole {
		b.leaveEjectionOpen()
	}
	return nil
}

func (b *builder) addMulticast(ctx context.Context, s multicast.Settings) (err error) {
	if s.Class, s.Caused, err = b.multicastClass(); err != nil {
		return err
	}
	if b.f.Multicast.Routing.Value != "" {
		s.Routes, err = b.treeRoutes(ctx, b.d.Declared().Messages[s.Class].Network)
	} else {
		s.Guide, err = b.healthyGuide(ctx, s)
	}
	if err != nil {
		return err
	}
	if b.d, err = multicast.Add(ctx, b.d, s); err != nil || !s.Caused {
		return err
	}
	return b.checkPrompted(ctx, s)
}

// checkPrompted refuses a caused multicast that a listed sender never sends, or nobody does: it would be left out
// unseen. Other idle senders are noted as not checked, as are all where the design is narrowed or the class is a guess.
func (b *builder) checkPrompted(ctx context.Context, s multicast.Settings) error {
	idle, all, err := b.unprompted(ctx, s)
	if err != nil || idle == nil {
		return err
	}
	f, net := b.f, b.d.Network
	class, where := f.Classes[s.Class].Name.Value, text.Some(idle, 4, net.EndpointName)
	narrowed := f.Traffic.Given() || f.Partitions.Given() || len(f.Fail) > 0
	guessed := slices.Contains(b.stated, classOfMulticast)
	listed := !slices.ContainsFunc(groupsOf(f.Multicast), func(g designfile.Group) bool {
		return isEverybody(net, g.From)
	})
	if (listed || all) && !narrowed && !guessed && f.Multicast.Class.Value != "" {
		return fmt.Errorf("it is never sent by %s: nothing that causes class %s arrives there; take them out of "+
			"its senders, or if they send it unprompted, give it a class that nothing causes", where, class)
	}
	b.d.NotChecked = append(b.d.NotChecked,
		fmt.Sprintf("multicast from %s, where no cause of class %s arrives", where, class))
	return nil
}

// unprompted lists the senders of a caused multicast that no cause reaches, and says whether those are all.
func (b *builder) unprompted(ctx context.Context, s multicast.Settings) (idle []routing.Endpoint, all bool, err error) {
	sent, err := cdg.Sent(ctx, b.d)
	if err != nil {
		return nil, false, err
	}
	pairs := sent[len(sent)-1]
	if s.Method == multicast.Copies {
		pairs = sent[s.Class]
	}
	senders := s.Senders(b.d.Network)
	for _, e := range senders {
		if pairs[e].Empty() {
			idle = append(idle, e)
		}
	}
	return idle, len(idle) == len(senders), nil
}

func groupsOf(m designfile.Multicast) []designfile.Group {
	if m.Groups == nil {
		return []designfile.Group{m.Group}
	}
	return m.Groups
}

// treeRoutes reads the routing that a tree follows on net. It takes no notice of failures.
func (b *builder) treeRoutes(ctx context.Context, net *routing.Network) (routing.Routing, error) {
	ref, kind := b.f.Multicast.Routing, formatOf(b.f.Multicast.Routing)
	if !kind.Is(format.Routing) || kind.Read == nil {
		return routing.Routing{}, fmt.Errorf("routing %s is not a spec, a table, a path list or a script", ref.Value)
	}
	in := b.input(ref.Value, format.Routing)
	healthy, err := routing.NewNetwork(net.Wiring().Healthy())
	if err != nil {
		return routing.Routing{}, err
	}
	in.Network = healthy
	p, err := b.read(ctx, kind, in)
	if err != nil {
		return routing.Routing{}, err
	}
	if p.Network.Channels() != net.Channels() {
		return routing.Routing{}, fmt.Errorf("routing %s needs more VCs than unicast has; raise vcs", ref.Value)
	}
	b.d.AddRemarks("multicast: ", &p.Design)
	p.Routing.Name = ref.Value
	return p.Routing, nil
}

const classOfMulticast = "the class of multicast"

// multicastClass gives the class that multicast travels as, and whether it is sent where that is caused.
// If the file does not name one, each is tried.
func (b *builder) multicastClass() (class int, caused bool, err error) {
	named := b.f.Multicast.Class.Value
	names := text.Each(b.f.Classes, func(c designfile.Class) string { return c.Name.Value })
	class = slices.Index(names, named)
	switch {
	case named != "" && len(names) == 0:
		return 0, false, errors.New("class cannot apply: the design has no classes")
	case named != "" && class < 0:
		return 0, false, fmt.Errorf("there is no class %q (%s)", named, text.Hint(named, names))
	case named == "" && len(names) > 1:
		fact := routing.Fact{Name: classOfMulticast, Settle: "the key class under multicast"}
		fact.Values = text.Each(names, func(name string) string { return "multicast in class " + name })
		b.leaveOpen(fact, func(f *designfile.File, value int) { f.Multicast.Class.Value = names[value] })
	}
	if len(names) == 0 {
		return 0, false, nil
	}
	class = max(class, 0)
	causes, err := Causes(b.f)
	return class, !protocol.NewOrder(causes).Begins(class) && b.d.Messages[class].To == routing.ToAny, err
}

func (b *builder) leaveEjectionOpen() {
	fact := routing.Fact{
		Name: "ejection", Values: []string{"ejection unlimited", "ejection 1"},
		Settle: "the key ejection under multicast", Ordered: true, DeadlockOnly: true,
	}
	b.leaveOpen(fact, func(f *designfile.File, value int) {
		f.Multicast.Ejection = designfile.Number{Value: []int{designfile.Unlimited, 1}[value]}
	})
}

// healthyGuide is what a tree followed before the failures. It must go on following that
// unless the routing is replaced, or another tree would be judged in place of the broken one.
func (b *builder) healthyGuide(ctx context.Context, s multicast.Settings) (multicast.Guide, error) {
	if len(b.f.Fail) == 0 || b.f.Reroute.Value != "" || s.Method != multicast.Tree || s.Order != "" ||
		!multicast.HasChoiceOfGuide(b.d.Network) {
		return 0, nil
	}
	return b.kept.guide.get(fmt.Sprint(s.Class, " ", b.f.Partitions.Chosen.Value), func() (multicast.Guide, error) {
		healthy := b.again(*b.f)
		healthy.f.Fail = nil
		if err := healthy.messages(ctx); err != nil {
			return 0, err
		}
		whole, err := healthy.multicastSettings()
		if err != nil {
			return 0, err
		}
		whole.Class = s.Class
		return multicast.GuideOf(ctx, healthy.d, whole)
	})
}

func (b *builder) multicastSettings() (s multicast.Settings, err error) {
	m := &b.f.Multicast
	method, err := oneOf(b.f, "multicast method", m.Method, multicast.Tree, multicast.TwoPath, multicast.Copies)
	if err != nil {
		return s, err
	}
	branches, err := oneOf(b.f, "branches", m.Branches, "independent", "together")
	if err != nil {
		return s, err
	}
	s = multicast.Settings{
		Method: method, Order: m.Order.Value, Ejection: m.Ejection.Value, Lockstep: branches == "together",
	}
	if s.Ejection == designfile.Unlimited {
		s.Ejection = multicast.Unlimited
	}
	s.Within = b.reach()
	s.Restricted = b.f.Forbid != nil || slices.ContainsFunc(b.f.Changes, designfile.Change.Forbids)
	switch {
	case strings.ContainsAny(s.Order, ",="):
		return s, b.f.At(m.Order.Line, fmt.Errorf("write the order %q like yx, 2-1-0 or reverse", s.Order))
	case branches == "independent" && s.Method == multicast.Copies:
		b.d.Assumes = append(b.d.Assumes, "branches independent has no effect on separate copies")
	case branches == "independent" && b.d.Flow.Switching == routing.Wormhole:
		b.d.Assumes = append(b.d.Assumes, "branches independent has no effect under wormhole")
	}
	if m.Subsets != nil && s.Method == multicast.Copies {
		b.d.Assumes = append(b.d.Assumes, "subsets has no effect on separate copies")
	}
	// A path to few receivers takes short cuts that a broadcast never does.
	s.Subsets = s.Method == multicast.TwoPath && m.To == nil && m.Groups == nil
	if m.Subsets != nil {
		s.Subsets = *m.Subsets
	}
	switch vc := strings.ToLower(strings.TrimSpace(m.VC.Value)); vc {
	case "", "shared":
		s.VC = multicast.SharedVCs
	case "own":
		s.VC = multicast.OwnVC
	default:
		if s.VC, err = strconv.Atoi(vc); err != nil || s.VC < 0 {
			return s, b.f.At(m.VC.Line,
				fmt.Errorf("the vc of multicast is shared, own or a number from 0, not %q", m.VC.Value))
		}
	}
	for _, entry := range groupsOf(*m) {
		g, err := multicastGroup(b.d.Network, entry)
		if err != nil {
			return s, b.f.At(entry.Line, fmt.Errorf("multicast: %w", err))
		}
		g.To = amongSurvivors(b.d.Network, routing.Traffic{To: g.To}).To
		s.Groups = append(s.Groups, g)
	}
	if !isEverybody(b.d.Network, m.From) {
		b.d.Assumes = append(b.d.Assumes, "multicast only from "+text.List(m.From, 6))
	}
	return s, nil
}

// oneOf reads a word in any letter case. It gives "" for one left out.
func oneOf[Word ~string](f *designfile.File, what string, t designfile.Text, choices ...Word) (Word, error) {
	word := keyword(t.Value)
	if word != "" && !slices.Contains(choices, Word(word)) {
		hint := text.Hint(word, text.Each(choices, func(w Word) string { return string(w) }))
		return "", f.At(t.Line, fmt.Errorf("unknown %s %q (%s)", what, t.Value, hint))
	}
	return Word(word), nil
}

// isEverybody reports whether names is left out, "*", or the word all where no endpoint has that name.
func isEverybody(net *routing.Network, names []string) bool {
	if len(names) == 1 && strings.EqualFold(names[0], "all") {
		return traffic.NewFlows(net).Add(names[0], traffic.Everybody) != nil
	}
	return names == nil || slices.Equal(names, []string{traffic.Everybody})
}

func multicastGroup(net *routing.Network, entry designfile.Group) (g multicast.Group, err error) {
	senders, receivers := traffic.NewFlows(net), traffic.NewFlows(net)
	everybody := []string{traffic.Everybody}
	if isEverybody(net, entry.From) {
		entry.From = everybody
		if f := multistage.Derive(net); f != nil {
			entry.From = nil
			for _, t := range f.Inputs {
				entry.From = append(entry.From, net.EndpointName(t.Endpoint))
			}
		}
	}
	if isEverybody(net, entry.To) {
		entry.To = everybody
	}
	for _, name := range entry.From {
		if err := senders.Add(name, traffic.Everybody); err != nil {
			return g, err
		}
	}
	for _, name := range entry.To {
		if err := receivers.Add(traffic.Everybody, name); err != nil {
			return g, err
		}
	}
	from, err := senders.Traffic("")
	if err != nil {
		return g, err
	}
	to, err := receivers.Traffic("")
	if !slices.Contains(entry.To, traffic.Everybody) {
		g.Name = "{" + text.List(entry.To, 4) + "}"
	}
	g.To = func(source routing.Endpoint) routing.Destinations {
		if from.To(source).Empty() {
			return routing.Destinations{}
		}
		return to.To(source)
	}
	return g, err
}
