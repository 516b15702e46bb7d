package verilog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/internal/netlist"
	"github.com/cdg/cdg/internal/script"
	"github.com/cdg/cdg/internal/text"
	"github.com/cdg/cdg/routing"
)

// maxSettings bounds the different values of the parameters, each of which Yosys elaborates.
const maxSettings = 1 << 15

// savedVersion is the version of the format of a saved netlist.
const savedVersion = 1

// Saved is a module's netlists. Its JSON form is the file that serves a machine without Yosys.
type Saved struct {
	Version int    `json:"cdg_netlist"`
	Yosys   string `json:"yosys"`
	// Sources is the hash of the sources, and Content that of Modules.
	Sources string `json:"sources"`
	Content string `json:"content"`
	// Unsimulated is why the code that a simulator sees could not be elaborated, if it could not.
	Unsimulated string `json:"unsimulated,omitempty"`
	// Modules has, for each list of parameters, the module that synthesis sees and any other that a simulator does.
	Modules map[string][]*netlist.Module `json:"modules"`
}

// SavedKey starts the key under which a reader keeps the text of a saved netlist, with [format.Input.Once].
const SavedKey = "\x00netlist "

// Merge joins the texts of saved netlists of one module, for different parameters.
func Merge(texts [][]byte) ([]byte, error) {
	all := new(Saved)
	for _, text := range texts {
		sources := all.Sources
		if err := json.Unmarshal(text, all); err != nil {
			return nil, err
		} else if sources != "" && sources != all.Sources {
			return nil, errors.New("the design has several different modules; save each from a design of its own")
		}
	}
	all.Content = all.digest()
	text, err := json.Marshal(all)
	return append(text, '\n'), err
}

func (s *Saved) digest() string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(s.Modules) // neither can fail
	return hex.EncodeToString(sum.Sum(nil))
}

// settings works out the parameters of each place where a module stands, and lists the different ones.
func (m *module) settings() (all []string, err error) {
	m.settingAt = map[site]string{}
	seen := map[string]bool{}
	for v := range routing.Node(m.net.Nodes()) {
		for _, at := range m.waysInto(v) {
			at = at.only(m.parameterReads)
			if _, done := m.settingAt[at]; done {
				continue
			}
			if m.settingAt[at], err = m.setting(at); err != nil {
				return nil, err
			}
			if setting := m.settingAt[at]; !seen[setting] {
				seen[setting], all = true, append(all, setting)
			}
		}
		if len(all) > maxSettings {
			return nil, fmt.Errorf("the parameters take more than the limit of %s different values; "+
				"check a smaller network, or give the position by a port", text.Number(maxSettings))
		}
	}
	return all, nil
}

// waysInto has a site for each channel into v and each of its endpoints, and one that knows of neither.
func (m *module) waysInto(v routing.Node) []site {
	ways := []site{{At: v, In: routing.NoChannel}}
	for _, e := range m.net.EndpointsAt(v) {
		ways = append(ways, site{At: v, In: routing.NoChannel, Source: e})
	}
	for _, l := range m.net.In(v) {
		for vc := range m.net.VCs(l) {
			ways = append(ways, site{At: v, In: m.net.Channel(l, vc)})
		}
	}
	return ways
}

// setting is the parameters at a site, as an instance in Verilog gives them.
func (m *module) setting(at site) (string, error) {
	var parts []string
	for _, b := range m.parameters {
		result, err := m.evaluateAt(b, at, 0)
		if err != nil {
			return "", err
		}
		literal := literalOf(result)
		if literal == "" {
			return "", b.errorf("it is %s; make it a whole number, or text in quotes", result)
		}
		parts = append(parts, fmt.Sprintf(".%s(%s)", b.name, literal))
	}
	if parts == nil {
		return "", nil
	}
	return "#(" + strings.Join(parts, ", ") + ")", nil
}

// literalOf is empty for a value that Verilog has no literal for.
func literalOf(r script.Result) string {
	n := r.Number()
	if word, ok := r.Text(); ok && regexp.MustCompile(`^[\w ./+-]*$`).MatchString(word) {
		return `"` + word + `"`
	} else if ok {
		return fmt.Sprintf("%d'h%x", 8*len(word), word)
	}
	switch {
	case n == nil:
		return ""
	case n.BitLen() < 32:
		return n.String()
	case n.Sign() < 0:
		return fmt.Sprintf("-%d'sd%s", n.BitLen()+1, new(big.Int).Neg(n))
	}
	return fmt.Sprintf("%d'd%s", n.BitLen(), n)
}

// netlists gives those of the saved file, if the design names one, and else runs Yosys.
func (m *module) netlists(ctx context.Context, settings []string) (*Saved, error) {
	saved, path := new(Saved), m.block.Netlist.Value
	if path == "" {
		key := fmt.Sprint(SavedKey, m.sources.hash(), settings)
		text, err := m.sources.in.Once(key, func() ([]byte, error) {
			made, err := m.runYosys(ctx, settings)
			if err != nil {
				return nil, err
			}
			made.Content = made.digest()
			return json.Marshal(made)
		})
		if err != nil {
			return nil, err
		}
		return saved, json.Unmarshal(text, saved)
	}
	content, err := m.sources.in.ReadFile(path, maxNetlistBytes)
	outside := m.sources.unhashed(settings)
	lacks := func(setting string) bool { return len(saved.Modules[setting]) == 0 }
	switch {
	case err != nil:
	case json.Unmarshal(content, saved) != nil, saved.Version == 0:
		err = errors.New("it is not a netlist that cdg saved")
	case saved.Version != savedVersion:
		err = fmt.Errorf("it has version %d, and this cdg reads version %d", saved.Version, savedVersion)
	case saved.Content != saved.digest():
		err = errors.New("it has been changed since it was saved")
	case saved.Sources != m.sources.hash():
		err = errors.New("it is stale: the sources, the macros or the top module have changed")
	case outside != "":
		return nil, files.Errorf(path, 0, "the module may read %q, of which this netlist has no hash; "+
			"name that file in the `include or $readmem itself, or remove the key netlist", outside)
	case slices.ContainsFunc(settings, lacks):
		err = errors.New("it is stale: it was saved for other values of the parameters")
	default:
		return saved, nil
	}
	again := text.Command("cdg", "netlist", m.block.File)
	return nil, fmt.Errorf("%w; write it where Yosys is installed, with %s", files.At(path, 0, err), again)
}

func (m *module) runYosys(ctx context.Context, settings []string) (*Saved, error) {
	y, err := findYosys(ctx, m.sources)
	if err != nil {
		return nil, err
	}
	saved := &Saved{Version: savedVersion, Yosys: y.version, Sources: y.hash(), Modules: map[string][]*netlist.Module{}}
	for _, simulated := range []bool{false, true} {
		if simulated && !y.tellsSynthesis() {
			break
		}
		modules, err := y.elaborate(ctx, settings, simulated)
		if err != nil && simulated && ctx.Err() == nil {
			saved.Unsimulated, _, _ = strings.Cut(err.Error(), "; ")
			break
		} else if err != nil {
			return nil, err
		}
		for i, setting := range settings {
			saved.Modules[setting] = append(saved.Modules[setting], modules[i])
		}
	}
	return saved, nil
}
