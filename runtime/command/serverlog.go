package command

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	"github.com/urfave/cli/v2"
)

const (
	maxUnreadLogBytes = 1 << 20
	// logPatience is how long a server that exits waits for its last lines to be read.
	logPatience = time.Second
)

// DetachStderr is for a server, which must go on when nobody reads its stderr or the reader has gone.
func DetachStderr(c *cli.Context) {
	survivePipe()
	c.App.ErrWriter = &serverLog{out: c.App.ErrWriter}
	// Libraries write there.
	log.SetOutput(c.App.ErrWriter)
}

// serverLog never makes a writer wait. While too much is unread it drops lines, and later says how many.
type serverLog struct {
	out io.Writer

	mu      sync.Mutex
	unread  []byte
	dropped int
	// drained is closed when all is written. It is nil while nothing is under way.
	drained chan struct{}
}

func (l *serverLog) Write(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unread) < maxUnreadLogBytes {
		l.unread = append(l.unread, lines...)
	} else {
		l.dropped += bytes.Count(lines, []byte("\n"))
	}
	if l.drained == nil {
		l.drained = make(chan struct{})
		go func() {
			for text := l.take(); text != nil; text = l.take() {
				_, _ = l.out.Write(text)
			}
		}()
	}
	return len(lines), nil
}

// take returns nil once all is written.
func (l *serverLog) take() (text []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if text = l.unread; l.dropped > 0 {
		text = fmt.Appendf(text, "warning: %d lines were dropped here, because stderr was not being read.\n", l.dropped)
	}
	if l.unread, l.dropped = nil, 0; text == nil {
		close(l.drained)
		l.drained = nil
	}
	return text
}

func (l *serverLog) flush() {
	l.mu.Lock()
	drained := l.drained
	l.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-time.After(logPatience):
		}
	}
}
