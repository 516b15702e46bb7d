package livelock

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/cdg/cdg/routing"
)

// tally gathers the figures of the cycles from start up to end, in memory that does not grow with their number.
type tally struct {
	start, end int64
	sources    []account
	classes    []classAccount
	numbers    map[string]uint16 // of the classes
	addresses  int
}

// classAccount is the share of the packets that started in one class.
type classAccount struct {
	name          string
	latency, hops histogram
}

// class numbers a name from 1. Past the last number it gives 0, which is not counted.
func (t *tally) class(name string) uint16 {
	if t.numbers[name] == 0 && len(t.classes) < math.MaxUint16 {
		t.classes = append(t.classes, classAccount{name: name})
		t.numbers[name] = uint16(len(t.classes))
	}
	return t.numbers[name]
}

func newTally(c *Config, net *routing.Network) tally {
	return tally{
		start: c.Warmup, end: c.Warmup + c.Cycles, sources: make([]account, net.Endpoints()),
		numbers: map[string]uint16{}, addresses: net.Addresses(),
	}
}

// byClass is in order of name.
func (t *tally) byClass() (all []ClassFigures) {
	for _, c := range t.classes {
		all = append(all, ClassFigures{c.name, c.latency.count, c.latency.spread(), c.hops.spread()})
	}
	slices.SortFunc(all, func(a, b ClassFigures) int { return strings.Compare(a.Class, b.Class) })
	return all
}

// account is one source's share of a tally.
type account struct {
	offered, delivered, flits  int64
	latency, hops, deflections histogram
	worstAge, worstWait        int64
	offeredFlits               int64
	pairs                      pairs
}

func (t *tally) offer(e routing.Endpoint, cycle int64, flits int32) {
	if a := &t.sources[e]; cycle >= t.start {
		a.offered, a.offeredFlits = a.offered+1, a.offeredFlits+int64(flits)
	}
}

func (t *tally) inject(e routing.Endpoint, waited int64) {
	t.sources[e].worstWait = max(t.sources[e].worstWait, waited)
}

func (t *tally) deliver(p *packet, cycle int64) {
	a := &t.sources[p.Source]
	a.worstAge = max(a.worstAge, cycle-p.injected)
	if cycle >= t.start {
		a.delivered++
		a.flits += int64(p.flits)
		a.latency.add(cycle - p.created)
		a.hops.add(int64(p.hops - p.inner))
		a.deflections.add(int64(p.deflections))
		t.addPair(&a.pairs, p.Dest, cycle-p.created)
		if p.class != 0 {
			c := &t.classes[p.class-1]
			c.latency.add(cycle - p.created)
			c.hops.add(int64(p.hops - p.inner))
		}
	}
}

func (a *account) merge(b *account) {
	a.offered, a.delivered, a.flits = a.offered+b.offered, a.delivered+b.delivered, a.flits+b.flits
	a.worstAge, a.worstWait = max(a.worstAge, b.worstAge), max(a.worstWait, b.worstWait)
	a.offeredFlits += b.offeredFlits
	a.latency.merge(&b.latency)
	a.hops.merge(&b.hops)
	a.deflections.merge(&b.deflections)
}

// figures sums up a, over so many cycles of one source.
func (a *account) figures(sourceCycles float64) Figures {
	per := max(1, sourceCycles)
	return Figures{
		Offered: float64(a.offeredFlits) / per, Accepted: float64(a.flits) / per,
		Latency: a.latency.spread(), Hops: a.hops.spread(), Deflections: a.deflections.spread(),
		Delivered: a.delivered, WorstAge: a.worstAge, WorstInjectionWait: a.worstWait,
	}
}

// histogram counts numbers by their leading bits.
type histogram struct {
	counts       []int64
	count, worst int64
	sum          float64
}

const leadingBits = 7

func (h *histogram) grow(size int) {
	if size > len(h.counts) {
		h.counts = append(h.counts, make([]int64, size-len(h.counts))...)
	}
}

func (h *histogram) add(x int64) {
	shift := max(0, bits.Len64(uint64(x))-leadingBits)
	bucket := shift<<(leadingBits-1) + int(x>>shift)
	h.grow(bucket + 1)
	h.counts[bucket]++
	h.count, h.sum, h.worst = h.count+1, h.sum+float64(x), max(h.worst, x)
}

func (h *histogram) merge(g *histogram) {
	h.grow(len(g.counts))
	for bucket, n := range g.counts {
		h.counts[bucket] += n
	}
	h.count, h.sum, h.worst = h.count+g.count, h.sum+g.sum, max(h.worst, g.worst)
}

func (h *histogram) spread() Spread {
	return Spread{h.sum / float64(max(1, h.count)), h.percentile(50), h.percentile(90), h.percentile(99), h.worst}
}

// percentile is the top of the lowest bucket that so many in a hundred do not exceed.
func (h *histogram) percentile(percent int64) int64 {
	above := h.count * (100 - percent) / 100
	for bucket := len(h.counts) - 1; bucket >= 0; bucket-- {
		if above -= h.counts[bucket]; above < 0 {
			shift := max(0, bucket>>(leadingBits-1)-1)
			return min(h.worst, int64(bucket-shift<<(leadingBits-1)+1)<<shift-1)
		}
	}
	return 0
}
