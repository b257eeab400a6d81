package command

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

const (
	redrawEvery = 100 * time.Millisecond
	barWidth    = 20
)

// progress keeps a bar on the last line of a terminal. Anywhere else it draws nothing.
type progress struct {
	terminal *os.File
	began    time.Time
	// bytes counts what a download has received.
	bytes atomic.Int64

	mutex               sync.Mutex
	total, done, failed int
	// drawn is the width of what is on the screen.
	drawn   int
	stopped bool
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newProgress(stderr io.Writer) *progress {
	p := &progress{began: time.Now()}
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
	p.total = total
}

func (p *progress) advance(done, failed int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done, p.failed = done, failed
}

func (p *progress) count() (done, total int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.done, p.total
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
	if p.total+p.done == 0 {
		return
	}
	line := p.line(time.Since(p.began))
	// A line that wraps cannot be overwritten.
	if columns, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && columns > 0 {
		line = line[:min(len(line), columns-1)]
	}
	fmt.Fprintf(p.terminal, "\r%-*s", p.drawn, line)
	p.drawn = len(line)
}

func (p *progress) line(elapsed time.Duration) string {
	line := fmt.Sprintf("%d done", p.done)
	if p.total > 0 {
		line = fmt.Sprintf("[%-*s] %d/%d", barWidth, strings.Repeat("=", barWidth*min(p.done, p.total)/p.total), p.done, p.total)
	}
	if bytes := p.bytes.Load(); bytes > 0 {
		line += ", " + humanize.Bytes(uint64(bytes))
	}
	if p.failed > 0 {
		line += fmt.Sprintf(", %d failed", p.failed)
	}
	line += fmt.Sprintf(", %.1f/s", float64(p.done)/elapsed.Seconds())
	if p.done > 0 && p.done < p.total {
		line += fmt.Sprintf(", %v left", (elapsed / time.Duration(p.done) * time.Duration(p.total-p.done)).Round(time.Second))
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
