package script

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/cdg/cdg/internal/text"
)

const (
	tooDeep = "this statement nests deeper than the limit of %d; split it"
	tooWide = "this number passes the limit of %d bits"
)

// The limits of a script. Starlark counts an operation as one step whatever its
// size, so the guards add a step for each item that it copies or searches.
const (
	maxCallSteps       = 1_000_000
	maxLoadSteps       = 100_000_000
	maxLoadBytes       = 128 << 20
	maxItems           = 1_000_000 // in the result of one operation
	maxIntBits         = 4096
	maxRuns            = 1 << 16 // of one call, by p.any
	maxNesting         = 1000
	stepsBetweenChecks = 1 << 14
)

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// checkLimits halts the run if it must end, and else lets it go on for a while.
func (c *call) checkLimits() {
	c.halted = c.stopped()
	switch {
	case c.halted != nil:
	case c.thread.Steps >= c.stepLimit:
		c.halted = fmt.Errorf("the script ran past its limit of %s steps; look for an endless loop",
			text.Number(int(c.stepLimit)))
		if c.p == nil {
			c.halted = fmt.Errorf("%w, or leave a search of the network to net.shortest", c.halted)
		}
	case c.p == nil && heapBytes() > c.heapLimit+maxLoadBytes/4:
		// The margin keeps collections rare. Calls need no such check: their steps bound their memory.
		runtime.GC()
		if heapBytes() > c.heapLimit {
			c.halted = fmt.Errorf("the script's values pass the limit of %d MB; build smaller tables", maxLoadBytes>>20)
		}
	}
	if c.halted != nil {
		c.thread.Cancel(c.halted.Error())
	}
	c.thread.SetMaxExecutionSteps(min(c.stepLimit, c.thread.Steps+stepsBetweenChecks))
}

// withinLimits is checkLimits for a built-in that loops, between whose turns no step of the script may come.
func (c *call) withinLimits() error {
	c.checkLimits()
	return c.halted
}

var errTooLarge = errors.New(
	"this works on more than the limit of " + text.Number(maxItems) + " items or characters; use a smaller value")

// charge counts an operation on the given number of items, before it runs.
func (c *call) charge(items int) error {
	if items > maxItems {
		return errTooLarge
	}
	c.thread.Steps += uint64(items)
	return nil
}

// length is the number of items in v, and gives up past the limit.
func length(v starlark.Value) int {
	n := starlark.Len(v)
	if items, ok := v.(starlark.Iterable); ok && n < 0 { // such as the code points of a string
		n = 0
		for range starlark.Elements(items) {
			if n++; n > maxItems {
				break
			}
		}
	}
	return max(0, min(n, maxItems+1))
}

// times is a product that cannot overflow.
func times(a, b int) int { return int(min(int64(a)*int64(b), maxItems+1)) }

// textSize estimates the length of v written out, and gives up past the limit.
func textSize(v starlark.Value, depth int) int {
	if depth > maxNesting {
		return maxItems + 1
	}
	size := 1
	switch v := v.(type) {
	case starlark.String, starlark.Bytes:
		size += length(v)
	case *starlark.Dict:
		for key, value := range v.Entries() {
			if size += textSize(key, depth+1) + textSize(value, depth+1); size > maxItems {
				break
			}
		}
	case starlark.Iterable:
		for item := range starlark.Elements(v) {
			if size += textSize(item, depth+1); size > maxItems {
				break
			}
		}
	}
	return size
}

// brief is v for a message.
func brief(v starlark.Value) string {
	if textSize(v, 0) > 60 {
		return "a long " + v.Type()
	}
	return v.String()
}

// operate is x op y for known values.
func (c *call) operate(op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	if err := mismatch(op, x, y); err != nil {
		return nil, err
	}
	if isComparison(op) {
		holds, err := starlark.Compare(op, x, y)
		return starlark.Bool(holds), err
	}
	if err := c.charge(cost(op, x, y)); err != nil {
		return nil, err
	}
	if op == syntax.PLUS_EQ {
		list, isList := x.(*starlark.List)
		if isList && is[starlark.Iterable](y) {
			extend, _ := list.Attr("extend")
			_, err := starlark.Call(&c.thread, extend, starlark.Tuple{y}, nil)
			return list, err
		}
		op = syntax.PLUS
	}
	result, err := starlark.Binary(op, x, y)
	if i, ok := result.(starlark.Int); ok {
		if _, small := i.Int64(); !small && i.BigInt().BitLen() > maxIntBits {
			return nil, fmt.Errorf(tooWide, maxIntBits)
		}
	}
	return result, err
}

// cost is the number of items that x op y copies or searches.
func cost(op syntax.Token, x, y starlark.Value) int {
	switch op {
	case syntax.STAR:
		if starlark.Len(x) < 0 {
			x, y = y, x
		}
		if count, ok := smallInt(y); ok {
			return times(length(x), max(0, count))
		}
		return 0
	case syntax.PERCENT:
		if format, ok := x.(starlark.String); ok {
			return len(format) + times(max(1, strings.Count(string(format), "%(")), textSize(y, 0))
		}
	case syntax.IN, syntax.NOT_IN:
		switch y.(type) {
		case *starlark.List, starlark.Tuple, starlark.String:
			return length(y)
		}
		return 0
	case syntax.PLUS_EQ:
		if is[*starlark.List](x) && length(x)+length(y) <= maxItems {
			return length(y)
		}
	}
	return length(x) + length(y)
}

// guardedCall calls args[0] with the other arguments.
func (c *call) guardedCall(args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
	f, args := args[0], args[1:]
	if b, ok := f.(*starlark.Builtin); ok {
		if err := c.charge(callCost(b, args, named)); err != nil {
			return nil, err
		}
		if name := b.Name(); name == "sorted" || name == "min" || name == "max" {
			args, named = guardKey(name, args, named)
		}
	}
	return starlark.Call(&c.thread, f, args, named)
}

// guardKey has a built-in that is given as a key, as in sorted(x, key=list), measured at each call too.
func guardKey(name string, args starlark.Tuple, named []starlark.Tuple) (starlark.Tuple, []starlark.Tuple) {
	guarded := func(f starlark.Value) starlark.Value {
		b, ok := f.(*starlark.Builtin)
		if !ok {
			return f
		}
		return builtin(b.Name(), func(c *call, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			if err := c.withinLimits(); err != nil {
				return nil, err
			}
			return c.guardedCall(append(starlark.Tuple{b}, args...), nil)
		})
	}
	if name == "sorted" && len(args) > 1 {
		args = append(starlark.Tuple{args[0], guarded(args[1])}, args[2:]...)
	}
	for i, pair := range named {
		named[i] = starlark.Tuple{pair[0], guarded(pair[1])}
	}
	return args, named
}

func callCost(b *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) int {
	written := func() int {
		size := textSize(args, 0)
		for _, pair := range named {
			size += textSize(pair, 0)
		}
		return size
	}
	text, _ := b.Receiver().(starlark.String)
	switch b.Name() {
	case "len", "type", "bool", "append", "add", "get", "pop", "setdefault", "insert", "discard":
		return 0
	case "str", "repr", "print", "fail":
		return written()
	case "format":
		return len(text) + times(strings.Count(string(text), "{"), written())
	case "join":
		if len(args) == 1 {
			return written() + times(len(text), length(args[0]))
		}
	case "replace":
		if len(args) >= 2 {
			old, _ := starlark.AsString(args[0])
			return len(text) + times(strings.Count(string(text), old), length(args[1]))
		}
	}
	items := 0
	if name := b.Name(); b.Receiver() != nil && name != "extend" && name != "update" {
		items = length(b.Receiver())
	}
	for _, arg := range args {
		items += length(arg)
	}
	for _, pair := range named {
		items += length(pair[1])
	}
	if name := b.Name(); name == "set" || name == "dict" || name == "union" {
		return 4 * items // an entry takes far more room than an item of a list
	}
	return items
}

// smallInt is v, if it is an integer of 32 bits.
func smallInt(v starlark.Value) (int, bool) {
	i, ok := v.(starlark.Int)
	if !ok {
		return 0, false
	}
	n, ok := i.Int64()
	return int(n), ok && n == int64(int32(n))
}

// maxChain, plus the number of routers, bounds the new states that a packet can pass through in a row.
const maxChain = 10_000

// growth notices a header state that never repeats, such as a count of hops on a route that does not end.
// The engine's own limit on states would stop that only after minutes, and could not say why.
type growth struct {
	depths sync.Map // by state: how many changes led to it when it was first seen
}

func (g *growth) follow(from, to, routers int) error {
	if from == to {
		return nil
	}
	if _, seen := g.depths.Load(to); seen {
		return nil
	}
	stored, _ := g.depths.Load(from)
	depth, _ := stored.(int)
	if depth >= maxChain+routers {
		return fmt.Errorf("the state keeps growing: it has taken more than the limit of %d new values in a row; "+
			"bound it, as with min or %%, and return DELIVER once the packet has arrived", depth)
	}
	g.depths.Store(to, depth+1)
	return nil
}
