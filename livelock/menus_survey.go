package livelock

import (
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/addrset"
)

// survey learns the menus of a place for all destinations at once, by asking the routing about sets of them as
// the engine does. Only tiles use it, so the plain routers still confirm the engine by other means.
type survey struct {
	eval  *routing.Evaluator
	split *addrset.Splitter
}

func newSurvey(d *routing.Design) *survey {
	if d.Messages != nil {
		return nil
	}
	return &survey{routing.NewEvaluator(d), addrset.NewSplitter(d.Network.Space())}
}

// surveyAt fills in the menus of all packets that are like one but for their destination. What is at all
// unusual is left to be found when a packet meets it. A routing that tells too many apart is asked no more.
func (b *buffered) surveyAt(m *menus, like routing.Position, at place) {
	const mostParts = 128
	eval, split, space := m.survey.eval, m.survey.split, b.net.Space()
	split.Begin(space.All())
	for parts := 1; parts == 1 || split.Next(); parts++ {
		hops, err := eval.HopsOfPart(like, split)
		if err != nil || parts > mostParts {
			m.survey = nil
			return
		}
		m.draft = m.draft[:0]
		for _, h := range hops {
			if h.Link != routing.NoLink && h.Branch == 0 {
				m.draft = append(m.draft, laneOption{b.placeOf[b.option(h).lane], int32(h.State) - int32(like.State)})
			}
		}
		if len(hops) == 0 || len(m.draft) < len(hops) || eval.Reads().Source {
			continue
		}
		cells, n := m.cells(like.State, at, eval.Reads().In, space.Size()), m.number()
		if cells.table == nil || split.Forked() {
			m.survey = nil
			return
		}
		for dest := range space.Members(split.Current()) {
			*cells.of(dest) = n
		}
	}
}
