package testkit_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/cdg/cdg/analyze"
	"github.com/cdg/cdg/internal/testkit"
)

// law relates the verdicts on a design to those on an edited copy. An edit must not write into the design's lists.
type law struct {
	name string
	scope
	// edit turns g into the copy. It may first amend the design.
	edit func(g *drafter, design *declared)
}

func (l law) try(t *testing.T, holds func(g *drafter, design, edited *analyze.Result)) {
	t.Run(l.name, func(t *testing.T) {
		run := forAll(t, 20, l.scope, func(run *trial, g *drafter) {
			design := g.declared
			edited := *g
			l.edit(&edited, &design)
			g.Logf("the design is%#v\nand the copy is%#v", design, edited.declared)
			r := run.check(g, design)
			run.note(design, r)
			holds(g, r, run.check(g, edited.declared))
		})
		run.expect("deadlock safe", "deadlock unsafe")
	})
}

func sameVerdicts(g *drafter, design, edited *analyze.Result) {
	if before, after := verdictsOf(design), verdictsOf(edited); !maps.Equal(before, after) {
		g.Fatalf("the design has %v, and the copy %v\n%s\n%s", before, after, design.Deadlock.Reason,
			edited.Deadlock.Reason)
	}
}

func TestALayerThatDoesNothingChangesNothing(t *testing.T) {
	for _, l := range []law{
		{"one class", scope{roomFor: []feature{withClasses}}, func(g *drafter, _ *declared) {
			g.classes = []class{{name: "only"}}
		}},
		{"classes that cause none", scope{roomFor: []feature{withClasses}}, func(g *drafter, _ *declared) {
			g.classes = []class{{name: "a"}, {name: "b", routing: g.routing}}
		}},
		{"one job that fills the machine", scope{roomFor: []feature{withPartitions}}, func(g *drafter, _ *declared) {
			g.jobs = []job{{name: "all", end: g.side(0), seesAll: g.oneIn(2)}}
		}},
		{
			"a change from X to X",
			scope{
				roomFor: []feature{withTransition},
				without: append([]feature{withForbid, withEscape, withSplit}, failures...),
			},
			func(g *drafter, design *declared) {
				g.classes = each(g.classes, func(c class) class { c.routing = routes{}; return c })
				g.jobs = each(g.jobs, func(j job) job { j.routing = routes{}; return j })
				*design, g.old = g.declared, g.routing
			},
		},
		{"traffic between all pairs", scope{roomFor: []feature{withTraffic}}, func(g *drafter, _ *declared) {
			g.traffic = g.allPairs()
		}},
		{
			"copies among all pairs", scope{roomFor: []feature{withCopies}, without: []feature{withTraffic}},
			func(g *drafter, _ *declared) { g.add(withCopies) },
		},
		{"a turn forbidden twice", scope{with: []feature{withForbid}},
			func(g *drafter, _ *declared) { g.noChange = true }},
		{"a split at failed links", scope{with: []feature{withReroute}, roomFor: []feature{withSplit}},
			func(g *drafter, _ *declared) {
				g.split = split{2, slices.DeleteFunc(g.links(), func(link arc) bool { return !g.failed(link) })}
			}},
		{"a dependency stated twice", scope{with: []feature{withDependencies}}, func(g *drafter, _ *declared) {
			g.dependencies = slices.Repeat(g.dependencies, 2)
		}},
		{"store-and-forward for cut-through", scope{switching: "cut-through"}, func(g *drafter, _ *declared) {
			g.switching = "store-and-forward"
		}},
	} {
		l.try(t, sameVerdicts)
	}
}

func TestTheOrderOfListsMeansNothing(t *testing.T) {
	for _, f := range []feature{withClasses, withResources, withDependencies, withPartitions, withOverlap, withTree} {
		law{string(f), scope{with: []feature{f}}, shuffleLists}.try(t, sameVerdicts)
	}
}

func shuffleLists(g *drafter, _ *declared) {
	r := g.dice
	routes := func(old routes) routes {
		if old.table != nil {
			old.table = &table{shuffled(r, old.table.rows), shuffled(r, old.table.starts)}
		}
		return old
	}
	g.routing, g.old = routes(g.routing), routes(g.old)
	g.traffic, g.forbid, g.jobs = shuffled(r, g.traffic), shuffled(r, g.forbid), shuffled(r, g.jobs)
	g.failedLinks, g.split.links = shuffled(r, g.failedLinks), shuffled(r, g.split.links)
	g.multicast.from, g.multicast.to = shuffled(r, g.multicast.from), shuffled(r, g.multicast.to)
	g.dependencies = shuffled(r, g.dependencies)
	g.classes = each(shuffled(r, g.classes), func(c class) class {
		c.causes, c.senders, c.receivers = shuffled(r, c.causes), shuffled(r, c.senders), shuffled(r, c.receivers)
		return c
	})
	g.resources = each(shuffled(r, g.resources), func(old resource) resource {
		old.links, old.routers = shuffled(r, old.links), shuffled(r, old.routers)
		return old
	})
}

// noSafer fails if the copy is safe in some way in which the design is unsafe.
func noSafer(g *drafter, design, edited *analyze.Result) {
	after := verdictsOf(edited)
	for _, property := range properties {
		if verdictsOf(design)[property] == analyze.Unsafe && after[property] == analyze.Safe {
			g.Fatalf("%s is unsafe in the design, and safe in the copy", property)
		}
	}
}

func TestMoreWaitsOrPacketsNeverMakeADesignSafe(t *testing.T) {
	adding := func(f feature) law {
		return law{string(f), scope{roomFor: []feature{f}}, func(g *drafter, _ *declared) { g.add(f) }}
	}
	for _, l := range []law{
		adding(withDependencies), adding(withResources), adding(withCopies), adding(withTwoPath),
		{"tree", scope{roomFor: []feature{withTree}, without: failures},
			func(g *drafter, _ *declared) { g.add(withTree) }},
		{"a change of routes", scope{roomFor: []feature{withTransition}}, func(g *drafter, _ *declared) {
			g.add(withTransition)
		}},
		{"a reply", scope{with: []feature{withClasses}}, func(g *drafter, _ *declared) {
			g.classes = slices.Clone(g.classes)
			cause := &g.classes[g.below(len(g.classes))]
			reply := class{name: "reply", to: "sender", network: cause.network, queue: cause.queue, vcs: cause.vcs}
			cause.causes = append(slices.Clip(cause.causes), reply.name)
			g.classes = append(g.classes, reply)
		}},
		{"one queue for all classes", scope{with: []feature{withClasses}, switching: "cut-through"},
			func(g *drafter, _ *declared) {
				g.classes = each(g.classes, func(c class) class {
					c.queue = "all"
					return c
				})
			}},
		{"another job", scope{with: []feature{withPartitions}, without: []feature{withSplit}},
			func(g *drafter, design *declared) {
				design.jobs = g.jobs[:1]
			}},
		{"more traffic", scope{with: []feature{withTraffic}}, func(g *drafter, design *declared) {
			design.traffic = some(g.dice, g.traffic, 2*len(g.traffic))
		}},
		{"all traffic", scope{with: []feature{withTraffic}}, func(g *drafter, _ *declared) { g.traffic = nil }},
	} {
		l.try(t, noSafer)
	}
}

// openFact is a key that a design may leave out, with its values from the mildest to the harshest.
type openFact struct {
	name string
	scope
	key    func(*declared) *string
	values []string
}

func TestAnOpenFactGivesWhatItsValuesAgreeOn(t *testing.T) {
	// To place a resource among trees, loading may spend a whole default budget.
	slow := testkit.Pick([]feature{withResources}, nil)
	for _, fact := range []openFact{
		{"wait", scope{with: []feature{withEscape}}, func(d *declared) *string { return &d.wait },
			[]string{"any", "port", "one"}},
		{
			"reuse", scope{with: []feature{withEscape}, switching: "wormhole"},
			func(d *declared) *string { return &d.reuse }, []string{"empty", "tail"},
		},
		{
			"ejection", scope{with: []feature{withTree}, without: slow, switching: "wormhole"},
			func(d *declared) *string { return &d.multicast.ejection }, []string{"unlimited", "1"},
		},
	} {
		t.Run(fact.name, func(t *testing.T) {
			forAll(t, 30, fact.scope, fact.try).expect("deadlock safe", "deadlock unsafe", "values differ")
		})
	}
}

func (fact openFact) try(run *trial, g *drafter) {
	under := func(value string) *analyze.Result {
		d := g.declared
		*fact.key(&d) = value
		return run.check(g, d)
	}
	open, stated := under(""), each(fact.values, under)
	run.note(g.declared, open)
	for i := 1; i < len(stated); i++ {
		noSafer(g, stated[i-1], stated[i])
	}
	for _, property := range properties {
		got := verdictsOf(open)[property]
		verdicts := each(stated, func(r *analyze.Result) analyze.Verdict { return verdictsOf(r)[property] })
		mildest, harshest := verdicts[0], verdicts[len(verdicts)-1]
		want := analyze.Undecided
		switch {
		case mildest == analyze.Unsafe:
			want = analyze.Unsafe
		case harshest == analyze.Safe:
			want = analyze.Safe
		case mildest != harshest:
			run.seen["values differ"]++
		}
		if got != want {
			g.Fatalf("%s is %v under %v, and %v with %s open", property, verdicts, fact.values, got, fact.name)
		}
	}
}
