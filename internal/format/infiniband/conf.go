package infiniband

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
)

// options is the values in opensm.conf that bear on routes and lanes, by key. It is nil without the file.
type options map[string]string

//nolint:gochecknoglobals // constants, of types that Go has no constants for
var (
	numberKeys = []string{"lmc", "max_op_vls", "ar_mode", "ar_sl_mask"}
	textKeys   = []string{
		"routing_engine", "adv_routing_engine", "event_plugin_name", "disable_multicast",
		"qos", "qos_sl2vl", "qos_swe_sl2vl", "qos_ca_sl2vl", "hop_weights_file", "lid_matrix_dump_file",
		"root_guid_file",
	}
	arbitrationKey = pattern(`^qos_(?:ca_|swe_)?(?:high_limit|vlarb_high|vlarb_low)$`)
	// listEntry is what strtoul takes, and the one character that OpenSM then passes.
	listEntry = pattern(`^(?:\s*(0x[0-9a-f]+|0[0-7]*|\d+))?.?`)
)

// parse reads the file as OpenSM does: # starts a comment anywhere, case matters,
// a line whose number is malformed is ignored, and the last line of a key wins.
func (o options) parse(l *lines) {
	for l.next() {
		line, _, _ := strings.Cut(string(l.text), "#")
		end := strings.IndexAny(line+" ", " \t")
		key, value := line[:end], unquote(strings.TrimSpace(line[end:]))
		_, err := strconv.ParseUint(value, 0, 16)
		isText := slices.Contains(textKeys, key) || arbitrationKey().MatchString(key)
		switch {
		case value == "(null)" && isText:
			delete(o, key)
		case isText, slices.Contains(numberKeys, key) && err == nil:
			o[key] = value
		}
	}
}

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	return value
}

// options reads the folder's opensm.conf, or else the one beside the tables or the topology that were named.
func (r *reader) options(ctx context.Context) error {
	dumps := r.everywhere(optionsRole)
	inFolder := len(dumps) > 0
	for _, named := range []string{r.Tables, r.Topology} {
		if len(dumps) == 0 {
			dumps = beside(r.Disk, named, optionsRole)
		}
	}
	for _, d := range dumps {
		o := options{}
		if err := readLines(ctx, r.Disk, d.path, o.parse); err != nil {
			return err
		}
		if r.conf == nil {
			r.conf, r.confFile = o, d.path
			r.use(optionsRole, d.path)
		} else if !maps.Equal(o, r.conf) {
			return files.Errorf(d.path, 0, "this file and %s disagree on routes or lanes; "+
				"keep the one that the subnet manager runs with", r.confFile)
		}
	}
	if r.conf == nil {
		return nil
	}
	if err := r.keepAdaptive(ctx); err != nil {
		return err
	}
	folder := r.Folder
	if !inFolder || !goesWith(r.Disk, r.confFile, folder) {
		folder = home(r.Disk, r.confFile)
	}
	// Files from elsewhere, such as those of a repair, come with their own settings.
	if !inFolder && r.Tables != "" && !goesWith(r.Disk, r.Tables, folder) {
		if rule := r.conf.adaptive().rule; rule != Static {
			r.replacedRule = rule
		}
		r.conf["routing_engine"] = FileEngine
		delete(r.conf, "adv_routing_engine")
		r.assume("the tables are not from the engine that opensm.conf names")
	}
	if r.SL2VL != "" && !goesWith(r.Disk, r.SL2VL, folder) && (r.conf.isTrue("qos") || r.conf.mostVLs() > 0) {
		delete(r.conf, "qos")
		delete(r.conf, "max_op_vls")
		r.assume("the maps that were named replace the lanes of opensm.conf")
	}
	return nil
}

// keepAdaptive takes the engine from an opensm.conf that is not in use, if only that one is adaptive.
func (r *reader) keepAdaptive(ctx context.Context) error {
	for _, d := range slices.Concat(beside(r.Disk, r.Tables, optionsRole), r.displaced) {
		o := options{}
		if err := readLines(ctx, r.Disk, d.path, o.parse); err != nil {
			return err
		}
		if o.adaptive().words == "" || r.conf.adaptive().words != "" {
			continue
		}
		keys := []string{"routing_engine", "adv_routing_engine", "event_plugin_name", "ar_mode", "ar_sl_mask"}
		for _, key := range keys {
			delete(r.conf, key)
			if value, given := o[key]; given {
				r.conf[key] = value
			}
		}
		r.use(role{name: "the engine"}, d.path)
	}
	return nil
}

func (o options) number(key string) (n int, given bool) {
	v, err := strconv.ParseUint(o[key], 0, 16)
	return int(v), err == nil
}

func (o options) isTrue(key string) bool { return o[key] == "TRUE" }

// lmc is nil unless the file gives it. OpenSM takes 0 for one that is too high.
func (o options) lmc() *int {
	lmc, given := o.number("lmc")
	if !given {
		return nil
	}
	if lmc > MaxLMC {
		lmc = 0
	}
	return &lmc
}

// engine is the first engine that passes test, of those that OpenSM tries in turn.
func (o options) engine(test func(name string) bool) string {
	for _, name := range strings.Fields(strings.ReplaceAll(o["routing_engine"], ",", " ")) {
		if test(strings.ToLower(name)) {
			return name
		}
	}
	return ""
}

func setsMaps(engine string) bool { return engine == "torus-2qos" }

func setsSLs(engine string) bool {
	return setsMaps(engine) || slices.Contains([]string{"lash", "dfsssp", "nue"}, engine)
}

// isStatic knows the engines of OpenSM itself. The others are NVIDIA's, most of which route adaptively.
func isStatic(engine string) bool {
	plain := []string{"none", "no_fallback", "minhop", "updn", "dnup", "ftree", "dor", "sssp", "file"}
	return setsSLs(engine) || slices.Contains(plain, engine)
}

// adaptiveSign is what opensm.conf says of adaptive routing.
type adaptiveSign struct {
	rule    Grouping // empty if the file does not say, or names one that is not modelled
	certain bool     // if not, routing may be static
	words   string   // the sign that it is adaptive, if there is one
}

// groupingOf gives the rule of NVIDIA's engines and of the values of adv_routing_engine, as far as they are modelled.
func groupingOf(engine string) Grouping {
	return map[string]Grouping{
		"ar_updn": UpDown, "ar_ftree": UpDown, "ar_tree": UpDown, "ar_minhop": Minimal,
		"ar_dor": Parallel, "ar_lag": Parallel,
	}[strings.ToLower(engine)]
}

func (o options) adaptive() adaptiveSign {
	mode, isNVIDIA := o.number("ar_mode")
	mask, hasMask := o.number("ar_sl_mask")
	first := o.engine(func(string) bool { return true })
	engine := o.engine(func(name string) bool { return !isStatic(name) })
	rule := groupingOf(engine)
	// Any engine of the list may be the one that succeeds.
	unknown := o.engine(func(name string) bool { return !isStatic(name) && (rule == "" || groupingOf(name) != rule) })
	switch advanced := o["adv_routing_engine"]; {
	case strings.Contains(o["event_plugin_name"], "armgr"):
		return adaptiveSign{words: "loads armgr, the manager of adaptive routing"}
	case isNVIDIA && mode == 0, hasMask && mask == 0:
		return adaptiveSign{rule: Static, certain: true}
	case strings.HasPrefix(unknown, "ar_"), strings.HasPrefix(unknown, "dfp"):
		return adaptiveSign{words: "names the adaptive engine " + unknown}
	case unknown != "":
		return adaptiveSign{words: "names the engine " + unknown + ", which may be adaptive"}
	case engine != "":
		return adaptiveSign{rule, engine == first, "names the adaptive engine " + engine}
	case advanced != "" && advanced != "none":
		return adaptiveSign{groupingOf(advanced), true, "names the adaptive engine " + advanced}
	case mode == 1 || mode == 2:
		return adaptiveSign{UpDown, false, "turns adaptive routing on with ar_mode"}
	case isNVIDIA && first == "":
		return adaptiveSign{UpDown, false, "is that of NVIDIA's subnet manager, whose default engine is adaptive"}
	case first == "":
		return adaptiveSign{}
	}
	return adaptiveSign{rule: Static, certain: true}
}

// unfair names a key that may leave a lane unserved, or is empty. OpenSM's own tables give each lane a weight.
func (o options) unfair() string {
	const unbounded = 255 // of a high limit
	for _, key := range slices.Sorted(maps.Keys(o)) {
		limit, _ := o.number(key)
		mayStarve := limit == unbounded || strings.Contains(key, "vlarb")
		if o.isTrue("qos") && arbitrationKey().MatchString(key) && mayStarve {
			return "opensm.conf sets " + key + ", and the arbitration between lanes is not modelled"
		}
	}
	return ""
}

// mostVLs is the limit on the data lanes of a link, or 0 if there is none.
func (o options) mostVLs() int {
	if code, _ := o.number("max_op_vls"); 1 <= code && code <= 4 {
		return 1 << (code - 1)
	}
	return 0
}

// lanes is the map that OpenSM gives a kind of port, "swe" or "ca", before it is folded onto the lanes that work.
func (o options) lanes(kind string) (row laneRow) {
	list := cmp.Or(o["qos_"+kind+"_sl2vl"], o["qos_sl2vl"])
	if list == "" || !o.isTrue("qos") {
		return defaultLanes
	}
	for range ServiceLevels {
		entry := listEntry().FindStringSubmatch(list)
		lane, _ := strconv.ParseUint(entry[1], 0, 64) // as for OpenSM, no number is 0
		row, list = row<<4|laneRow(lane&15), list[len(entry[0]):]
	}
	return row
}
