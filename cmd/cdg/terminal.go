package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/cdg/cdg/internal/work"
)

// attach turns on colour, folding and progress where they go to a terminal.
func (con *console) attach(ctx context.Context) context.Context {
	capable := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }
	if capable(os.Stdout) {
		con.colour = os.Getenv("NO_COLOR") == ""
		con.columns, _, _ = term.GetSize(int(os.Stdout.Fd())) // 0 if it does not say
	}
	if !capable(os.Stderr) {
		return ctx
	}
	con.meter = &meter{w: con.stderr, quietUntil: time.Now().Add(time.Second / 2)}
	return work.WithListener(ctx, con.meter.show)
}

// out is standard output, with no progress line left in the way.
func (con *console) out() io.Writer {
	con.meter.clear()
	return con.stdout
}

// meter shows the progress of work that takes long enough to notice, on one line. A nil meter
// shows nothing. It is written here because progress bar packages link in a web server, which
// would add a sixth to the size of the program and to its time to start.
type meter struct {
	w          io.Writer
	mu         sync.Mutex
	quietUntil time.Time
	shown      bool
}

const eraseLine = "\r\x1b[K"

func (m *meter) show(stage string, done, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.quietUntil) {
		return
	}
	m.quietUntil, m.shown = time.Now().Add(time.Second/10), true
	figure := strconv.FormatInt(done, 10)
	if total > 0 {
		figure = fmt.Sprintf("%.0f%%", 100*float64(min(done, total))/float64(total))
	}
	_, _ = fmt.Fprintf(m.w, "%s%s: %s", eraseLine, stage, figure)
}

func (m *meter) clear() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shown {
		_, _ = io.WriteString(m.w, eraseLine)
		m.shown = false
	}
}
