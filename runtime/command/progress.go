package command

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"apimemcp/runtime/batch"
)

const (
	redrawEvery = 100 * time.Millisecond
	barWidth    = 20
)

// progress keeps a bar on the last line of a terminal. Anywhere else it draws nothing.
type progress struct {
	stderr   io.Writer
	terminal *os.File
	// bytes counts what a download has received.
	bytes atomic.Int64

	mutex sync.Mutex
	batch.Progress
	meter batch.Meter
	// drawn is the width of what is on the screen.
	drawn   int
	stopped bool
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newProgress(stderr io.Writer) *progress {
	p := &progress{stderr: stderr, meter: batch.NewMeter(time.Now())}
	if isTerminal(stderr) {
		p.terminal = stderr.(*os.File)
		time.AfterFunc(redrawEvery, p.redraw)
	}
	return p
}

func (p *progress) isShown() bool { return p.terminal != nil }

func (p *progress) setTotal(total int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.Total = total
}

// advance keeps the total that is known, unless it is given another. It returns the two together.
func (p *progress) advance(to batch.Progress) batch.Progress {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	to.Total = cmp.Or(to.Total, p.Total)
	p.Progress = to
	return to
}

func (p *progress) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.stopped = true
	p.erase()
}

func (p *progress) redraw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stopped {
		return
	}
	time.AfterFunc(redrawEvery, p.redraw)
	// Until there is something to count, the user may be typing the list.
	if p.Total+p.Done == 0 {
		return
	}
	line := p.line(time.Now())
	// A line that wraps cannot be overwritten.
	if columns, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && columns > 0 {
		line = line[:min(len(line), columns-1)]
	}
	fmt.Fprintf(p.terminal, "\r%-*s", p.drawn, line)
	p.drawn = len(line)
}

func (p *progress) line(now time.Time) string {
	line := p.meter.Read(p.Progress, now).String()
	if p.Total > 0 {
		line = fmt.Sprintf("[%-*s] %s", barWidth, strings.Repeat("=", barWidth*min(p.Done, p.Total)/p.Total), line)
	}
	if bytes := p.bytes.Load(); bytes > 0 {
		line += ", " + humanize.Bytes(uint64(bytes))
	}
	return line
}

// erase uses no escape sequence, which an old Windows console would print.
func (p *progress) erase() {
	if p.drawn > 0 {
		fmt.Fprintf(p.terminal, "\r%*s\r", p.drawn, "")
		p.drawn = 0
	}
}

// noting has a pause that a host asks for told above the bar.
func (p *progress) noting(pace batch.Options) batch.Options {
	pace.OnPause = func(host string, wait time.Duration) {
		fmt.Fprintf(p.around(p.stderr), "note: %s asks for a pause of %v.\n", host, wait.Round(100*time.Millisecond))
	}
	return pace
}

// around makes w take the bar away before it writes. Such writers may be used concurrently.
func (p *progress) around(w io.Writer) io.Writer {
	return erasingWriter{p, w}
}

type erasingWriter struct {
	bar *progress
	w   io.Writer
}

func (e erasingWriter) Write(text []byte) (int, error) {
	e.bar.mutex.Lock()
	defer e.bar.mutex.Unlock()
	e.bar.erase()
	return e.w.Write(text)
}
