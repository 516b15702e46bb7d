package booksim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/routing"
	"github.com/cdg/cdg/routing/traffic"
)

// batchCycles bounds a batch, which BookSim runs until it has arrived.
const batchCycles = 10_000_000

// translation is the simulator's keys for a configuration, and what they leave out.
type translation struct {
	*Config
	designfile.Simulation
	lacks []string
}

// Simulation gives the simulator's keys for a configuration, and lists the settings
// that it cannot follow. A value that it cannot take is replaced, not refused,
// since every command reads these keys and the verdicts do not depend on them.
func (m *Model) Simulation() (s designfile.Simulation, lacks []string) {
	t := translation{Config: m.Config}
	for _, name := range t.withRole(timing) {
		modelled := t.keys[name].usual
		if strings.HasSuffix(name, "_allocator") {
			modelled = "separable_input_first"
		}
		if !t.is(name, modelled) {
			t.lacks = append(t.lacks, t.setting(name))
		}
	}
	if t.is("routing_function", "min_adapt") {
		t.escape()
	}
	if name := t.Get("routing_function").Text; strings.HasPrefix(name, "ugal") || name == "anca" ||
		name == "adaptive_xyyx" {
		t.lacks = append(t.lacks, "the choice of "+name+" by load (it draws lots among the outcomes)")
	}
	if t.unevenLinks() {
		t.lacks = append(t.lacks, "the longer latencies of some links")
	}
	if !t.is("topology", "fly") { // whose inputs and outputs are apart
		t.SelfTraffic = new(true)
	}
	t.router()
	t.pattern(m.Wiring)
	t.run()
	return t.Simulation, t.lacks
}

// escape gives min_adapt its preference for adaptive VCs.
func (t *translation) escape() {
	switch {
	case t.is("use_read_write", "1"):
		t.lacks = append(t.lacks, "the preference of min_adapt for adaptive VCs")
	case t.is("topology", "torus"):
		t.LastResort = t.text("routing_function", "0,1")
	default:
		t.LastResort = t.text("routing_function", "0")
	}
}

func (t *translation) unevenLinks() bool {
	express := t.is("topology", "cmesh") && !strings.HasSuffix(t.Get("routing_function").Text, "_no_express")
	return t.is("topology", "dragonflynew") || t.is("use_noc_latency", "1") && (express || t.is("topology", "flatfly"))
}

// text places a value at the key that it comes from. It needs some line even if that
// is a default, for a flag to be told from it.
func (t *translation) text(name, value string) designfile.Text {
	return designfile.Text{Value: value, Line: cmp.Or(t.Get(name).Line, t.Get("topology").Line, 1)}
}

func (t *translation) instead(name, with string) {
	t.lacks = append(t.lacks, fmt.Sprintf("%s (it takes %s)", t.setting(name), with))
}

// within brings n, which comes from a key, into the simulator's range.
func (t *translation) within(name string, n, least, most int) designfile.Text {
	kept := strconv.Itoa(max(least, min(n, most)))
	if n < least || n > most {
		t.instead(name, kept)
	}
	return t.text(name, kept)
}

func (t *translation) router() {
	const maxBuffer, maxDelay = 1 << 13, 1 << 10
	if shared := t.whole("buf_size"); shared > 0 {
		t.Buffer = t.within("buf_size", shared/t.VCs(), 1, maxBuffer)
	} else {
		t.Buffer = t.within("vc_buf_size", t.whole("vc_buf_size"), 1, maxBuffer)
	}
	var delays []string
	for _, stage := range []struct {
		name, key string
		more      int
	}{
		{"route", "routing_delay", 0}, {"vc", "vc_alloc_delay", 0}, {"switch", "sw_alloc_delay", 0},
		{"crossbar", "st_final_delay", t.whole("st_prepare_delay")}, {"credit", "credit_delay", 0},
	} {
		// BookSim's defaults are the simulator's.
		if n := t.whole(stage.key) + stage.more; strconv.Itoa(n) != t.keys[stage.key].usual {
			delays = append(delays, stage.name+"="+t.within(stage.key, n, 0, maxDelay).Value)
			t.Delay = t.text(stage.key, strings.Join(delays, ","))
		}
	}
	if (t.is("topology", "torus") || t.is("topology", "cmesh")) && t.is("use_noc_latency", "1") {
		t.LinkDelay = t.text("use_noc_latency", "2")
		t.Delay = t.text("use_noc_latency", strings.Join(append(delays, "host=1"), ","))
	}
}

var oneHotspot = regexp.MustCompile(`^hotspot\(\{?([0-9]+)\}?\)$`)

func (t *translation) pattern(w routing.Wiring) {
	name := t.Get("traffic").Text
	if t.whole("classes") == 1 && strings.HasPrefix(name, "{") {
		name = strings.TrimSuffix(name[1:], "}")
	}
	switch spot := oneHotspot.FindStringSubmatch(name); {
	case name == "uniform":
	case t.is("topology", "fly"):
		name = ""
	case spot != nil && w.Hosts != nil:
		name = "hotspot:n" + spot[1]
	case spot != nil:
		name = "hotspot:" + spot[1]
	case slices.Contains([]string{"transpose", "bitcomp", "bitrev", "shuffle"}, name):
	case (name == "tornado" || name == "neighbor") && w.Grid != nil && t.is("xr", "1"):
	default:
		name = ""
	}
	if name == "" || name != "uniform" && !fitsPattern(name, w) {
		name = "uniform"
		t.instead("traffic", name)
	}
	t.Pattern.Value = name
}

func fitsPattern(name string, w routing.Wiring) bool {
	net, err := routing.NewNetwork(w)
	if err == nil {
		_, err = traffic.Map(name, net)
	}
	return err == nil
}

func (t *translation) run() {
	const maxPacket, maxBatch, maxSeeds, maxCycles = 1 << 12, 1 << 20, 10_000, 1 << 40
	flits := max(1, min(t.whole("packet_size"), maxPacket))
	t.Packet = t.text("packet_size", strconv.Itoa(flits))
	if flits != t.whole("packet_size") || len(entries(t.Get("packet_size").Text)) > 1 {
		t.instead("packet_size", t.Packet.Value)
	}
	if t.is("seed", "time") {
		t.instead("seed", "0")
	}
	t.Seed = t.within("seed", t.whole("seed"), 0, maxCycles)
	if runs := t.whole("sim_count"); runs > 1 {
		t.Seeds = t.within("sim_count", runs, 1, maxSeeds)
	}
	if t.is("sim_type", "batch") {
		t.Batch = t.within("batch_size", t.whole("batch_size"), 1, maxBatch)
		t.Cycles = t.text("sim_type", strconv.Itoa(batchCycles))
		return
	}
	load := t.number("injection_rate", 0)
	if t.whole("injection_rate_uses_flits") == 0 {
		load *= float64(flits)
	}
	t.Load = t.text("injection_rate", strconv.FormatFloat(load, 'g', 12, 64))
	if load <= 0 || load > 1 {
		t.Load.Value = "1"
		t.instead("injection_rate", "1 flit a cycle")
	}
	// BookSim counts the warm-up among its samples.
	period, warm := t.whole("sample_period"), t.whole("warmup_periods")
	t.Warmup = t.within("warmup_periods", warm*period, 0, maxCycles)
	t.Cycles = t.within("max_samples", max(1, t.whole("max_samples")-warm)*period, 1, maxCycles)
}
