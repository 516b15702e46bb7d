package main

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/cdg/cdg/internal/progress"
)

// attach turns on colour and progress where they go to a terminal.
func (con *console) attach(ctx context.Context) context.Context {
	capable := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }
	con.colour = capable(os.Stdout) && os.Getenv("NO_COLOR") == ""
	if !capable(os.Stderr) {
		return ctx
	}
	con.meter = &meter{w: con.stderr, quietUntil: time.Now().Add(time.Second / 2)}
	return progress.With(ctx, con.meter.show)
}

// out is standard output, with no progress bar left in the way.
func (con *console) out() io.Writer {
	con.meter.clear()
	return con.stdout
}

// meter shows the progress of work that takes long enough to notice. A nil meter shows nothing.
type meter struct {
	w          io.Writer
	mu         sync.Mutex
	quietUntil time.Time
	stage      string
	total      int64
	bar        *progressbar.ProgressBar
}

func (m *meter) show(stage string, done, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.quietUntil) {
		return
	}
	m.quietUntil = time.Now().Add(time.Second / 10)
	if m.bar == nil || stage != m.stage || total != m.total {
		m.erase()
		m.stage, m.total = stage, total
		if total == 0 {
			total = -1
		}
		m.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(m.w), progressbar.OptionSetDescription(stage),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	}
	_ = m.bar.Set64(done)
}

func (m *meter) clear() {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.erase()
	}
}

func (m *meter) erase() {
	if m.bar != nil {
		_ = m.bar.Clear()
		m.bar = nil
	}
}
