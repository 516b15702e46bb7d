package livelock

import (
	"github.com/cdg/cdg/routing"
)

const (
	// maxPairs is the most pairs of a source and a destination whose figures are kept, shared evenly among the sources.
	maxPairs = 1 << 20
	// directPairs is the addresses up to which a source has an entry for each.
	directPairs = 256
)

// pair is the share of one destination in the account of a source.
type pair struct {
	dest             routing.Address
	delivered, worst int64
	latency          float64
}

// pairs is the destinations of one source.
type pairs struct {
	all     []pair
	places  map[routing.Address]int32 // in all; nil if that is indexed by address
	tooMany bool
}

func (t *tally) addPair(ps *pairs, dest routing.Address, latency int64) {
	switch {
	case ps.all != nil || ps.tooMany:
	case t.addresses <= directPairs:
		ps.all = make([]pair, t.addresses)
	default:
		ps.places = map[routing.Address]int32{}
	}
	place, known := int32(dest), !ps.tooMany
	if ps.places != nil {
		place, known = ps.places[dest]
	}
	if !known {
		if ps.tooMany || len(ps.all) >= maxPairs/len(t.sources) {
			*ps = pairs{tooMany: true}
			return
		}
		place, ps.all = int32(len(ps.all)), append(ps.all, pair{})
		ps.places[dest] = place
	}
	p := &ps.all[place]
	*p = pair{dest, p.delivered + 1, max(p.worst, latency), p.latency + float64(latency)}
}

// worstFlow is the pair with the highest mean latency. It is nil if there is none, or there were too many to keep.
func (t *tally) worstFlow() (worst *FlowFigures) {
	for e := range t.sources {
		ps := &t.sources[e].pairs
		if ps.tooMany {
			return nil
		}
		for _, p := range ps.all {
			mean := p.latency / float64(max(1, p.delivered))
			if p.delivered > 0 && (worst == nil || mean > worst.Latency) {
				worst = &FlowFigures{routing.Endpoint(e), p.dest, p.delivered, mean, p.worst}
			}
		}
	}
	return worst
}
