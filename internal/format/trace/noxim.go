package trace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/cdg/cdg/internal/files"
	"github.com/cdg/cdg/livelock"
	"github.com/cdg/cdg/routing"
)

const (
	// ResetTime is where Noxim's clock stands in the first cycle of a run, under its default configuration.
	ResetTime = 1000
	maxRows   = 1 << 20
	forEver   = math.MaxInt64
	unstated  = -1
)

// Table is a traffic table of Noxim. Each line is "src dst pir por t_on t_off t_period", and may end after any
// but the first. In each cycle a source draws one lot, against the sum of the rates of its lines that are on.
type Table struct {
	name string
	rows []row // by source, and then as in the file
}

// row is a line of a Table.
type row struct {
	livelock.Flow
	// The chance of a packet in a cycle is por if the source made one in the cycle before, and otherwise pir.
	pir, por float64
	// It is on while the clock, modulo period, lies strictly between on and off.
	on, off, period int64
	line            int
}

func readTable(ctx context.Context, name string, in *files.Stream, line []byte, names *names) (*Table, error) {
	t := &Table{name: name}
	for found := true; found; {
		// Noxim stops reading a line at the first word that is no number.
		if end := bytes.IndexAny(line, "%#"); end >= 0 && files.LostCell(line[end:]) == nil {
			line = line[:end]
		}
		if words := bytes.Fields(line); len(words) > 0 {
			r, err := readRow(words, names)
			if err == nil && len(t.rows) == maxRows {
				err = fmt.Errorf("the table has more than the limit of %d lines", maxRows)
			}
			if err != nil {
				return nil, files.At(name, in.Line, err)
			}
			r.line = in.Line
			t.rows = append(t.rows, r)
		}
		var err error
		line, found, err = in.NextLine()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(t.rows, func(a, b row) int { return cmp.Compare(a.Source, b.Source) })
	return t, nil
}

const rowForm = "a line of Noxim's table is src dst pir por t_on t_off t_period, " +
	"and a trace of packets needs a header such as cycle,source,dest"

func readRow(words [][]byte, names *names) (r row, err error) {
	if len(words) < 2 || len(words) > 7 {
		return r, fmt.Errorf("the line must have 2 to 7 numbers; %s", rowForm)
	}
	r = row{pir: unstated, por: unstated, off: unstated, period: unstated}
	if r.Flow, err = names.flow(words[0], words[1]); err != nil {
		return r, err
	}
	rates, times := []*float64{&r.pir, &r.por}, []*int64{&r.on, &r.off, &r.period}
	for i, word := range words[2:] {
		what := [...]string{"pir", "por", "t_on", "t_off", "t_period"}[i]
		if i >= len(rates) {
			*times[i-len(rates)], err = whole(what, word, math.MinInt32, math.MaxInt32)
		} else if *rates[i], err = strconv.ParseFloat(string(word), 64); err != nil || !(*rates[i] <= 1) {
			err = fmt.Errorf("%s is %.40q, and must be packets a cycle, from 0 to 1, such as 0.01; %s",
				what, word, rowForm)
		}
		if err != nil {
			return r, err
		}
	}
	// As in Noxim, a negative value asks for the default.
	r.on = max(0, r.on)
	switch {
	case r.off >= 0 && r.off <= r.on:
		return r, errors.New("t_off must be more than t_on; Noxim aborts too")
	case r.period > 0 && r.period <= r.off:
		return r, errors.New("t_period must be more than t_off; Noxim aborts too")
	}
	if r.off < 0 {
		r.off = forEver
	}
	if r.period <= 0 {
		r.period = forEver
	}
	return r, nil
}

// Trace is the traffic of t. A line without pir has rate, the packets a cycle, which is 0 if there is none to give.
func (t *Table) Trace(rate float64) (*livelock.Trace, error) {
	rows, span, sends := slices.Clone(t.rows), int64(0), false
	for i := range rows {
		r := &rows[i]
		if r.pir < 0 && rate == 0 {
			return nil, files.Errorf(t.name, r.line, "the line has no pir; add one, or give a load for such lines")
		}
		if r.pir < 0 {
			r.pir = rate
		}
		if r.por < 0 {
			r.por = r.pir
		}
		if start := r.start(); start != forEver {
			span, sends = max(span, 2*start), true
		}
	}
	if !sends {
		return nil, files.Errorf(t.name, 0, "no line ever sends; each has a pir of 0, or is off from cycle %d, "+
			"where Noxim's clock starts", ResetTime)
	}
	draw := func(seed uint64) iter.Seq2[livelock.Timed, error] { return drawPackets(rows, seed) }
	return &livelock.Trace{Name: t.name, Packets: draw, Endless: true, Span: span}, nil
}

// start is the first cycle of a run in which r may send, or forEver.
func (r *row) start() int64 {
	phase := ResetTime % r.period
	switch {
	case r.pir == 0 || r.on+1 >= min(r.off, r.period):
		return forEver
	case phase < r.off:
		return max(0, r.on+1-phase)
	case r.period == forEver:
		return forEver
	}
	return r.period - phase + r.on + 1
}

// Rated reports whether every line has a rate of its own.
func (t *Table) Rated() bool {
	return !slices.ContainsFunc(t.rows, func(r row) bool { return r.pir < 0 })
}

// sender is the rows of one source, and the chances that hold until its next change.
type sender struct {
	rows  []row
	until int64
	// sums has the running sums over the rows of pir, and of por, with 0 for a row that is off.
	sums [2][]float64
	sent int // 1 if it made a packet in the cycle before
}

func drawPackets(rows []row, seed uint64) iter.Seq2[livelock.Timed, error] {
	return func(yield func(livelock.Timed, error) bool) {
		var senders []sender
		for rest := rows; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Source == rest[0].Source {
				n++
			}
			senders, rest = append(senders, sender{rows: rest[:n]}), rest[n:]
		}
		random := rand.New(rand.NewPCG(seed, math.MaxUint64))
		for cycle := int64(0); ; cycle++ {
			// The run must not wait for a packet that may never come.
			if cycle%64 == 0 && !yield(livelock.Timed{Flow: livelock.Flow{Source: routing.NoEndpoint}, Cycle: cycle}, nil) {
				return
			}
			for i := range senders {
				r := senders[i].draw(ResetTime+cycle, random.Float64())
				if r != nil && !yield(livelock.Timed{Flow: r.Flow, Cycle: cycle, Line: r.line}, nil) {
					return
				}
			}
		}
	}
}

// draw gives the row that a lot from 0 up to 1 falls on, or nil.
func (s *sender) draw(clock int64, lot float64) *row {
	if clock >= s.until {
		s.update(clock)
	}
	sums := s.sums[s.sent]
	if lot >= sums[len(sums)-1] {
		s.sent = 0
		return nil
	}
	i, _ := slices.BinarySearch(sums, math.Nextafter(lot, 2))
	s.sent = 1
	return &s.rows[i]
}

func (s *sender) update(clock int64) {
	var pir, por float64
	soonest := int64(math.MaxInt32)
	s.sums[0], s.sums[1] = s.sums[0][:0], s.sums[1][:0]
	for _, r := range s.rows {
		phase := clock % r.period
		if r.on < phase && phase < r.off {
			pir, por = pir+r.pir, por+r.por
		}
		s.sums[0], s.sums[1] = append(s.sums[0], pir), append(s.sums[1], por)
		for _, edge := range [...]int64{r.on + 1, r.off, r.period} {
			if edge > phase {
				soonest = min(soonest, edge-phase)
			}
		}
	}
	s.until = clock + soonest
}
