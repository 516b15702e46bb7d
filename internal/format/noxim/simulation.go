package noxim

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
)

// simulation gives the simulator's keys, and lists the settings that it cannot follow.
// No route depends on them, so one that is odd is left out and not refused.
func (c *config) simulation() (s designfile.Simulation, lacks []string) {
	const maxFlits, maxCycles = 1 << 12, 1 << 30
	count := func(key string, most int) int {
		n, err := strconv.Atoi(c.text(key))
		if c.values[key] != nil && (err != nil || n < 0 || n > most) {
			lacks = append(lacks, key+" "+c.text(key))
			return 0
		}
		return n
	}
	setting := func(key string, n int) designfile.Text {
		if n <= 0 {
			return designfile.Text{}
		}
		return designfile.Text{Value: strconv.Itoa(n), Line: c.lineOf(key)}
	}
	s.Buffer = setting("buffer_depth", count("buffer_depth", maxFlits))
	shortest, longest := count("min_packet_size", maxFlits), count("max_packet_size", maxFlits)
	flits := (shortest + longest + 1) / 2
	s.Packet = setting("max_packet_size", flits)
	if shortest != longest {
		lacks = append(lacks, "packets of several sizes (it takes their mean)")
	}
	warmup := count("stats_warm_up_time", maxCycles)
	s.Warmup = setting("stats_warm_up_time", warmup)
	s.Cycles = setting("simulation_time", count("simulation_time", maxCycles)-warmup)
	const rateKey, patternKey = "packet_injection_rate", "traffic_distribution"
	if rate, _ := strconv.ParseFloat(c.text(rateKey), 64); rate*float64(flits) > 0 {
		load := min(1, rate*float64(flits))
		s.Load = designfile.Text{Value: strconv.FormatFloat(load, 'g', 12, 64), Line: c.lineOf(rateKey)}
	}
	if pattern := c.pattern(strings.ToUpper(c.text(patternKey))); pattern != "" {
		s.Pattern.Text = designfile.Text{Value: pattern, Line: c.lineOf(patternKey)}
	} else if strings.EqualFold(c.text(patternKey), "TRAFFIC_TABLE_BASED") {
		lacks = append(lacks, c.text(patternKey)+" (it takes uniform, unless --trace names the table)")
	} else if c.values[patternKey] != nil {
		lacks = append(lacks, c.text(patternKey)+" (it takes uniform)")
	}
	if c.selection != "RANDOM" {
		lacks = append(lacks, "selection_strategy "+c.selection)
	}
	if c.algorithm == "DYAD" {
		lacks = append(lacks, "dyad_threshold (it routes as ODD_EVEN)")
	}
	if c.radio.hops != nil {
		lacks = append(lacks, "the radio's token and data rate")
	}
	return s, lacks
}

// pattern is the simulator's name for a traffic_distribution, if it has one.
func (c *config) pattern(distribution string) string {
	binary := bits.OnesCount(uint(c.width*c.height)) == 1
	switch {
	case distribution == "TRAFFIC_RANDOM":
		return "uniform"
	case distribution == "TRAFFIC_TRANSPOSE2" && binary && c.width == c.height:
		return "transpose"
	case distribution == "TRAFFIC_BIT_REVERSAL" && binary:
		return "bitrev"
	case distribution == "TRAFFIC_SHUFFLE" && binary:
		return "shuffle"
	}
	return ""
}
