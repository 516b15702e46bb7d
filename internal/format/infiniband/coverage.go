package infiniband

import (
	"context"
	"fmt"
	"math/bits"
	"path/filepath"
	"slices"

	"github.com/cdg/cdg/internal/input"
	"github.com/cdg/cdg/internal/parallel"
	"github.com/cdg/cdg/internal/suggest"
	"github.com/cdg/cdg/internal/words"
)

const sameSweep = "take all the files from the same sweep of the same fabric"

// tables gives each switch its table from the first set, and compares the other sets with it.
func (r *reader) tables(ctx context.Context, sets [][]*forwarding) error {
	used, err := r.fit(ctx, sets[0])
	if err != nil {
		return err
	}
	var paths []string
	for _, t := range sets[0] {
		paths = append(paths, t.file)
	}
	r.use(tablesRole, slices.Compact(paths)...)
	for v, t := range used.tables {
		r.routers[v].table = t
	}
	r.notes = slices.Concat([]string{r.coverage()}, used.notes, r.notes)
	r.assumes, r.doubts = append(r.assumes, used.assumes...), append(used.doubts, r.doubts...)
	r.gaps = used.gaps
	for _, err := range r.tableFaults {
		r.doubtUnused(err)
	}
	for _, set := range sets[1:] {
		other, err := r.fit(ctx, set)
		if err == nil && other.doubts != nil && used.doubts == nil {
			err = fmt.Errorf("%s", other.doubts[0])
		}
		if err != nil {
			r.doubtUnused(err)
			continue
		}
		for v, t := range used.tables {
			if t == nil || other.tables[v] == nil {
				continue
			}
			if address := t.differs(other.tables[v]); address >= 0 {
				r.noteDifference(t.file, other.tables[v].file, fmt.Sprintf("LID %d at %s", address, r.routers[v].name))
				break
			}
		}
	}
	return ctx.Err()
}

// fitted is a set of tables, by router, and what is wrong with it.
type fitted struct {
	tables                       []*forwarding
	notes, assumes, doubts, gaps []string
}

func (f *fabric) routersByGUID() map[guid]int {
	byGUID := map[guid]int{}
	for v, r := range f.routers {
		byGUID[r.device.guid], byGUID[r.device.ports[0].guid] = v, v
	}
	return byGUID
}

// fit refuses the tables of another fabric, and doubts incomplete ones.
func (f *fabric) fit(ctx context.Context, set []*forwarding) (*fitted, error) {
	byGUID := f.routersByGUID()
	fit := &fitted{tables: make([]*forwarding, len(f.routers))}
	for _, t := range set {
		v, known := byGUID[t.guid]
		if !known {
			return nil, input.At(t.file, t.line, fmt.Errorf("%s has no switch %v; %s", filepath.Base(f.top.file), t.guid, sameSweep))
		}
		switch first := fit.tables[v]; {
		case first == nil:
			fit.tables[v] = t
		case t.private:
			first.private = true
		case first.file == t.file:
			return nil, input.At(t.file, t.line, fmt.Errorf("switch %q has a table on line %d already; keep one dump in the file", f.routers[v].name, first.line))
		case first.differs(t) >= 0:
			return nil, input.At(t.file, t.line, fmt.Errorf("switch %q has another table in %s; keep one, or name one with --tables", f.routers[v].name, first.file))
		}
	}
	strays := make([]int, len(f.routers))
	if err := parallel.For(ctx, len(f.routers), func(_, v int) (err error) {
		strays[v], err = f.check(&f.routers[v], fit.tables[v])
		return err
	}); err != nil {
		return nil, err
	}
	file := filepath.Base(set[0].file)
	if stray := slices.Max(strays); stray > 0 {
		fit.doubts = append(fit.doubts, f.strayDoubt(file, stray))
	}
	f.doubtDamage(fit, file)
	return fit, nil
}

// check refuses a table that does not fit its switch. It gives the highest LID that is routed and has no owner, or 0.
func (f *fabric) check(r *router, t *forwarding) (stray int, err error) {
	if t == nil {
		return 0, nil
	}
	if own := r.device.ports[0].lid; t.port(own) != 0 && t.port(own) != NoPort {
		return 0, input.At(t.file, t.lineOf(own), fmt.Errorf("switch %q sends its own LID %d out of port %d; %s", r.name, own, t.port(own), sameSweep))
	}
	count := r.device.portCount
	for address, out := range t.ports {
		switch {
		case out == NoPort:
		case address >= len(f.owners) || f.owners[address] == nil:
			stray = address
		case out > count && count > 0 && r.device.port(out) == nil:
			return 0, input.At(t.file, t.lineOf(lid(address)), fmt.Errorf("switch %q has %d ports, so no port %d; %s", r.name, count, out, sameSweep))
		}
	}
	return stray, nil
}

func (f *fabric) strayDoubt(file string, stray int) string {
	doubt := fmt.Sprintf("%s routes LID %d, which no port has", file, stray)
	base := min(stray, len(f.owners)-1)
	for base > 0 && f.owners[base] == nil {
		base--
	}
	if lmc := bits.Len(uint(stray - base)); !f.lmcKnown && lmc <= MaxLMC && base%(1<<lmc) == 0 {
		return fmt.Sprintf("%s: if the LMC is %d, say so with --lmc %d", doubt, lmc, lmc)
	}
	return doubt + ": the LMC is wrong, or the files are of different sweeps"
}

func (f *fabric) doubtDamage(fit *fitted, file string) {
	var missing, private, cut, garbled []string
	for v, t := range fit.tables {
		r := &f.routers[v]
		switch {
		case t == nil:
			missing = append(missing, r.name)
		case t.private:
			private = append(private, r.name)
		case t.last && (t.highest >= 0 && t.short() || t.highest < 0 && len(t.ports) < len(f.owners)):
			cut = append(cut, r.name)
		case !t.short() && t.repeated == 0:
			// No subnet manager leaves a switch without both its own LID and its own hosts.
			if t.thinned() || t.port(r.device.ports[0].lid) == NoPort && r.strandsOwnHost(t) {
				fit.notes = append(fit.notes, fmt.Sprintf("the table of %s, at %s:%d, has lost rows", r.name, filepath.Base(t.file), t.line))
				fit.gaps = append(fit.gaps, "the table of "+r.name+" has lost rows")
			}
		case r.strandsOwnHost(t):
			// The damage shows as broken paths, so the fabric is unsafe, and the loop check still has its say.
			fit.notes = append(fit.notes, fmt.Sprintf("the table of %s, at %s:%d, is damaged: it stops early or repeats a LID", r.name, filepath.Base(t.file), t.line))
			fit.gaps = append(fit.gaps, "the table of "+r.name+" is damaged")
			fit.assumes = append(fit.assumes, r.name+" has only the routes that were dumped, the last for each LID")
		default:
			garbled = append(garbled, r.name)
		}
	}
	doubt := func(format string, names []string) {
		if names != nil {
			fit.doubts = append(fit.doubts, fmt.Sprintf(format, file, suggest.List(names, 5)))
		}
	}
	doubt("%s may be cut off: it has no table for %s", missing)
	doubt("%s may be cut off: it ends before the highest LID, in the table of %s", cut)
	doubt("%s is damaged: rows are missing or repeated for %s", garbled)
	doubt("%s has several private tables for %s, and only the first is checked", private)
}

func (r *router) strandsOwnHost(t *forwarding) bool {
	return slices.ContainsFunc(cabled(r.device), func(p *port) bool {
		return !p.peer.device.isSwitch && p.peer.lid != 0 && t.port(p.peer.lid) == NoPort
	})
}

// coverage says which switches have no table, and which destinations some table lacks.
func (f *fabric) coverage() string {
	var missing []string
	lacking := make([]bool, len(f.facts.LIDs))
	for _, r := range f.routers {
		if r.table == nil {
			missing = append(missing, r.name)
			continue
		}
		for a, address := range f.facts.LIDs {
			if r.table.port(lid(address)) == NoPort {
				lacking[a] = true
			}
		}
	}
	var lids []uint16
	for a, lacks := range lacking {
		if lacks {
			lids = append(lids, f.facts.LIDs[a])
		}
	}
	slices.Sort(lids)
	text := "every switch has a table"
	if missing != nil {
		text = fmt.Sprintf("no table for %s of %s switches (%s)", words.Part(len(missing), len(f.routers)), words.Number(len(f.routers)), suggest.List(missing, 5))
	}
	if lids == nil {
		return fmt.Sprintf("%s; no table lacks any of the %s destination LIDs", text, words.Number(len(lacking)))
	}
	return fmt.Sprintf("%s; some table lacks %s of the %s destination LIDs (%s)", text, words.Part(len(lids), len(lacking)), words.Number(len(lacking)),
		words.Some(lids, 5, func(a uint16) string { return fmt.Sprint(a) }))
}
