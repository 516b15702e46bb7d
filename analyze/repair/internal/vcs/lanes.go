package vcs

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/cdg"
	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/slice"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/compose"
)

// Bounds on the search for lanes.
const (
	maxBesideRule = 1 << 16 // pairs, to look for a list although a rule works
	maxNamed      = 1 << 12 // paths off lane 0, to list them by name
	maxPackWork   = 1 << 24 // steps, to begin another packing
	maxPackings   = 64
	laneEffort    = 1 << 22 // steps of cycle search in one lane
)

// lanes finds one lane for each path.
func (s search) lanes(ctx context.Context) (plan, error) {
	var best plan
	crowded := func(p cdg.Place) bool { return p.State<<compose.LaneBits>>compose.LaneBits != p.State }
	if slices.ContainsFunc(s.g.Places, crowded) {
		return best, fix.Refuse("the header states leave no room for a lane")
	}
	for _, by := range s.laneRules() {
		change := designfile.Change{Lanes: &designfile.Lanes{Share: flag(s.share), By: designfile.Texts(by)}}
		split, err := s.explore(ctx, change)
		if refused(err) {
			break
		} else if err != nil {
			return best, err
		}
		if split.deps.Acyclic() {
			best = plan{"lanes", "one lane for the whole path: " + describeBits(by), change, 1 << len(by)}
			if s.limit = best.layers - 1; s.limit < 2 || s.g.Pairs > maxBesideRule {
				return best, nil
			}
			break
		}
	}
	listed, err := s.listLanes(ctx)
	if best.layers > 0 && refused(err) {
		return best, nil
	}
	return listed, err
}

func describeBits(by []string) string {
	var parts []string
	for bit, links := range by {
		what := "goes " + links
		if dim, wrap := strings.CutPrefix(links, "wrap "); wrap {
			what = "wraps round in " + dim
		}
		parts = append(parts, fmt.Sprintf("%d if it %s", 1<<bit, what))
	}
	if len(by) == 1 {
		return "lane " + parts[0] + ", else lane 0"
	}
	return "the sum of " + text.Join(parts, "and")
}

func (s search) listLanes(ctx context.Context) (plan, error) {
	if s.brief && s.g.Pairs > usualPairs {
		return plan{}, fix.Refuse("a list for so many pairs is sought only with --max-vcs")
	}
	all, err := s.paths(ctx)
	if err != nil {
		return plan{}, err
	}
	net := s.g.Net
	lanes, err := pack(ctx, all, net.Channels(), s.limit, func(i int32) string {
		return net.EndpointName(all.list[i].first) + " to " + net.AddressName(all.list[i].dest)
	})
	if err == nil && len(lanes) < 2 {
		err = noPacking(s.limit)
	}
	if err != nil {
		return plan{}, err
	}
	return s.writeLanes(all, lanes), nil
}

// Pack shares out paths among at most limit lanes, so that none has a cycle. A path
// is indexes of turns, and name gives its two ends. The fullest lane comes first.
func Pack(
	ctx context.Context, channels int, turns []fix.Edge, uses [][]int32, limit int, name func(path int32) string,
) ([][]int32, error) {
	all := &paths{edges: turns}
	for _, list := range uses {
		all.list = append(all.list, path{from: int32(len(all.uses)), to: int32(len(all.uses) + len(list))})
		all.uses = append(all.uses, list...)
	}
	return pack(ctx, all, channels, limit, name)
}

func noPacking(limit int) error {
	return fix.Refuse("no way to pack the paths into %d lanes or fewer was found", limit)
}

// pack packs the paths into lanes, as LASH does, several times over. Each
// packing starts with the paths that came last in the one before.
func pack(ctx context.Context, all *paths, channels, limit int, name func(int32) string) (best [][]int32, err error) {
	queue := slice.Range[int32](len(all.list))
	slices.SortFunc(queue, func(a, b int32) int { return cmp.Or(len(all.of(b))-len(all.of(a)), int(a-b)) })
	k := packer{paths: all, channels: channels, name: name, random: rand.New(rand.NewPCG(1, 0))}
	for try := 0; try < maxPackings && k.work < maxPackWork && limit >= 2; try++ {
		var lanes [][]int32
		for len(queue) > 0 && len(lanes) <= limit {
			var lane []int32
			if lane, queue, err = k.fill(ctx, queue); err != nil {
				return nil, err
			}
			lanes = append(lanes, lane)
			// Lanes take fewer paths as they go, and a large packing has no second try to prepare.
			if k.work >= maxPackWork && len(queue) > (limit-len(lanes))*len(lane) {
				break
			}
		}
		if len(queue) == 0 && len(lanes) <= limit {
			best, limit = lanes, len(lanes)-1
		}
		for _, lane := range slices.Backward(lanes) {
			queue = append(queue, lane...)
			if try%2 == 1 {
				added := queue[len(queue)-len(lane):]
				k.random.Shuffle(len(added), func(i, j int) { added[i], added[j] = added[j], added[i] })
			}
		}
	}
	if best == nil && len(all.list) > 0 {
		return nil, noPacking(limit)
	}
	slices.SortStableFunc(best, func(a, b []int32) int { return len(b) - len(a) })
	return best, nil
}

type packer struct {
	*paths
	channels int
	name     func(path int32) string
	random   *rand.Rand
	work     int
}

// fill takes from queue, in order, each path that closes no cycle in a new lane. It reuses queue for the rest.
func (k *packer) fill(ctx context.Context, queue []int32) (lane, rest []int32, err error) {
	const untried, present, barred = 0, 1, 2
	weight := make([]float64, len(k.edges))
	for _, p := range queue {
		uses := k.of(p)
		for _, e := range uses {
			weight[e] += float64(len(uses))
		}
		k.work += len(uses)
	}
	o := fix.NewOrder(sift(k.channels, k.edges, weight, k.random))
	state := make([]uint8, len(k.edges))
	rest = queue[:0]
	var added []int32
	for i, p := range queue {
		if i%4096 == 0 && ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		effort := max(32, laneEffort/len(k.edges))
		if i == 0 {
			effort = len(k.edges) // so that only a cycle can keep it out
		}
		uses := k.of(p)
		fits := !slices.ContainsFunc(uses, func(e int32) bool { return state[e] == barred })
		added = added[:0]
		for j := 0; fits && j < len(uses); j++ {
			e := uses[j]
			if state[e] == present {
				continue
			}
			if fits = o.Add(k.edges[e], effort); fits {
				state[e], added = present, append(added, e)
			} else if len(added) == 0 || o.Work() > laneEffort {
				state[e] = barred
			}
		}
		if fits {
			lane = append(lane, p)
			continue
		}
		if i == 0 {
			return nil, nil, fix.Refuse("the routes from %s make a cycle on their own", k.name(p))
		}
		for _, e := range slices.Backward(added) {
			o.Undo(k.edges[e])
			state[e] = untried
		}
		rest = append(rest, p)
	}
	k.work += o.Work() + 16*(len(k.edges)+k.channels)
	return lane, rest, nil
}

func (s search) writeLanes(all *paths, lanes [][]int32) plan {
	net := s.g.Net
	rows, moved := make([][]byte, net.Addresses()), 0
	for lane := 1; lane < len(lanes); lane++ {
		for _, i := range lanes[lane] {
			p := all.list[i]
			if rows[p.dest] == nil {
				rows[p.dest] = slices.Repeat([]byte{'0'}, net.Endpoints())
			}
			for e := p.first; e <= p.last; e++ {
				rows[p.dest][e] = designfile.LaneDigits[lane]
				moved++
			}
		}
	}
	change := &designfile.Lanes{Share: flag(s.share)}
	for dest, row := range rows {
		to := designfile.Text{Value: net.AddressName(routing.Address(dest))}
		if row != nil && moved > maxNamed {
			change.Paths = append(change.Paths, designfile.Paths{To: to, Digits: designfile.Text{Value: string(row)}})
			continue
		}
		for lane := 1; lane < len(lanes); lane++ {
			onLane := func(e routing.Endpoint) bool { return row[e] == designfile.LaneDigits[lane] }
			if senders := slice.Where(len(row), onLane); senders != nil {
				number, from := designfile.Number{Value: lane}, text.Each(senders, net.EndpointName)
				change.Paths = append(change.Paths, designfile.Paths{To: to, Lane: number, From: from})
			}
		}
	}
	summary := fmt.Sprintf("one of %d lanes for the whole path, by a list: lane 0 for all but %s",
		len(lanes), text.Count(moved, "path"))
	return plan{"lanes", summary, designfile.Change{Lanes: change}, len(lanes)}
}
