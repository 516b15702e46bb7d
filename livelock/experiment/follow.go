package experiment

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/traffic"
)

// choiceOfPackets picks packets by their numbers and their flows.
type choiceOfPackets = func(number int64, f livelock.Flow) bool

// MeasureUsage has every run of p count the use of each channel.
func (p *Plan) MeasureUsage() {
	for i := range p.Configs {
		p.Configs[i].Heat = true
	}
}

// Follow has every run of p keep the journeys of the packets that fit any of
// choices: a number, a range such as 10-20 or 10-, or a flow such as a->b or a->*. With none, all fit.
func (p *Plan) Follow(net *routing.Network, choices []string) error {
	var tests []choiceOfPackets
	for _, choice := range choices {
		test, err := readChoice(net, strings.TrimSpace(choice))
		if err != nil {
			return fmt.Errorf("--follow %s: %w", choice, err)
		}
		tests = append(tests, test)
	}
	for i := range p.Configs {
		p.Configs[i].Follow = func(number int64, f livelock.Flow) bool {
			return tests == nil || slices.ContainsFunc(tests, func(fits choiceOfPackets) bool { return fits(number, f) })
		}
	}
	return nil
}

func readChoice(net *routing.Network, choice string) (_ choiceOfPackets, err error) {
	if from, to, isFlow := strings.Cut(choice, "->"); isFlow {
		return readFlow(net, strings.TrimSpace(from), strings.TrimSpace(to))
	}
	from, to, isRange := strings.Cut(choice, "-")
	first, err := strconv.ParseInt(from, 10, 64)
	last := first
	if isRange && to == "" {
		last = math.MaxInt64
	} else if isRange && err == nil {
		last, err = strconv.ParseInt(to, 10, 64)
	}
	if err != nil || last < first {
		return nil, fmt.Errorf("give a packet's number, a range such as 10-20, or a flow such as '%s->*'",
			net.EndpointName(0))
	}
	return func(number int64, _ livelock.Flow) bool { return first <= number && number <= last }, nil
}

func readFlow(net *routing.Network, from, to string) (_ choiceOfPackets, err error) {
	var sources []routing.Endpoint
	var dests []routing.Address
	if from != traffic.Everybody {
		if sources, err = traffic.Endpoints(net)(from); err != nil {
			return nil, err
		}
	}
	if to != traffic.Everybody {
		if dests, err = traffic.Addresses(net)(to); err != nil {
			return nil, err
		}
	}
	return func(_ int64, f livelock.Flow) bool {
		return (sources == nil || slices.Contains(sources, f.Source)) && (dests == nil || slices.Contains(dests, f.Dest))
	}, nil
}
