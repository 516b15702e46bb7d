package format

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cdg/cdg/internal/format/designfile"
	"github.com/cdg/cdg/internal/text"
)

// Remedy is a change of a tool's own keys that may cure a fault. A reader only suggests it: a repair checks it.
type Remedy struct {
	// Topic is what it changes, such as "num_vcs". Of those with one topic, the first that works is offered.
	Topic string
	Set   []designfile.Setting
	// Say tells the tool's user what to do, as in "set num_vcs = 4".
	Say string
	// Reroutes says that it replaces the routing, and does not only tune it.
	Reroutes bool
}

// Assigning is the remedy that gives a key a value, which the tool's file writes with sign between them.
func Assigning(key, sign, value string) Remedy {
	return Remedy{Topic: key, Set: []designfile.Setting{{Key: key, Value: value}}, Say: "set " + key + sign + value}
}

// And is the remedy that makes both changes.
func (r Remedy) And(other Remedy) Remedy {
	return Remedy{
		Topic: r.Topic, Set: slices.Concat(r.Set, other.Set), Say: r.Say + " and " + other.Say,
		Reroutes: r.Reroutes || other.Reroutes,
	}
}

// Rerouting is r, marked as one that replaces the routing.
func (r Remedy) Rerouting() Remedy {
	r.Reroutes = true
	return r
}

// Apply hands each entry of the key set to assign, in order, and says where one that it refuses came from.
func (in *Input) Apply(assign func(key, value string) error) error {
	for _, s := range in.Keys.Set {
		err := errors.New("write KEY=VALUE")
		if s.Key != "" && s.Value != "" {
			err = assign(strings.ToLower(s.Key), s.Value)
		}
		if err != nil {
			return in.Keys.At(s.Line, fmt.Errorf("set %v: %w", s, err))
		}
	}
	return nil
}

// NoSuchKey refuses a key that is none of those that can be set.
func NoSuchKey(key string, known ...string) error {
	return fmt.Errorf("%q is no key that can be set here (%s)", key, text.Hint(key, known))
}

// Steering gives the test of whether a key that a fork of a tool has added seems, by its name and its value,
// to change the links, the routes or the use of VCs.
func Steering() func(key, value string) bool {
	names := regexp.MustCompile(`(?i)rout|vnet|weight|adaptiv|escape|bubble|deflect|wormhole|deadlock|torus|` +
		`(^|_)(fault|wrap)|(^|_)(vcs?|spin|turns?|drain)(_|$)`)
	off := []string{"", "0", "false", "no", "off", "null"}
	return func(key, value string) bool {
		return !slices.Contains(off, strings.ToLower(value)) && names.MatchString(key)
	}
}
