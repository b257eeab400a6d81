package engine

import (
	"context"
	"sync"
	"time"

	"apimemcp/runtime/template"
)

// limit bounds the run, or each of its pages if their rows are followed or handed over.
func (p *plan) limit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	onPage := p.request.OnPage
	if p.Template.Paginate == nil || (onPage == nil && p.Template.Follow == nil) {
		return context.WithTimeout(ctx, timeout)
	}
	limited := &pageLimit{Context: ctx, done: make(chan struct{}), deadline: time.Now().Add(timeout)}
	timer := time.AfterFunc(timeout, func() { limited.end(context.DeadlineExceeded) })
	stop := context.AfterFunc(ctx, func() { limited.end(ctx.Err()) })
	p.Template.Paginate = new(*p.Template.Paginate)
	p.Template.Paginate.OnPage = func(value []byte, pageURL string) bool {
		limited.mu.Lock()
		if limited.deadline = time.Now().Add(timeout); limited.err == nil {
			timer.Reset(timeout)
		}
		limited.mu.Unlock()
		// The auto engine may yet drop its answer, and read the list again in Chromium.
		return onPage != nil && p.stored.Engine != template.Auto && onPage(value, pageURL)
	}
	return limited, func() {
		limited.end(context.Canceled)
		timer.Stop()
		stop()
	}
}

// pageLimit is a context whose deadline moves on with each page.
type pageLimit struct {
	context.Context
	done chan struct{}

	mu       sync.Mutex
	deadline time.Time
	err      error
}

func (l *pageLimit) Done() <-chan struct{} { return l.done }

func (l *pageLimit) Deadline() (time.Time, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if outer, ok := l.Context.Deadline(); ok && outer.Before(l.deadline) {
		return outer, true
	}
	return l.deadline, true
}

func (l *pageLimit) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

func (l *pageLimit) end(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = err
		close(l.done)
	}
}
