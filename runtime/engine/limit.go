package engine

import (
	"context"
	"sync"
	"time"

	"apimemcp/runtime/template"
)

// limit bounds the run, or each of its pages if their rows are followed or handed over.
func (p *plan) limit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if p.Template.Paginate != nil && (p.request.OnPage != nil || p.Template.Follow != nil) {
		paginate := new(*p.Template.Paginate)
		p.Template.Paginate, paginate.Turn = paginate, p.request.Turn
		if paginate.Turn == nil || p.Template.MayWrite() {
			paginate.Turn = func(load func() error) error { return load() }
		}
		// The auto engine may yet drop its answer, and read the list again in Chromium.
		if p.stored.Engine != template.Auto {
			paginate.OnPage = p.request.OnPage
		}
	}
	return withTimeout(ctx, p.Template.Paginate, timeout)
}

// withTimeout starts anew for each page of a list that has a Turn, which it wraps. The waits between the pages do not count.
func withTimeout(ctx context.Context, paginate *template.Paginate, timeout time.Duration) (context.Context, context.CancelFunc) {
	if paginate == nil || paginate.Turn == nil {
		return context.WithTimeout(ctx, timeout)
	}
	limited := &pageLimit{Context: ctx, done: make(chan struct{}), deadline: time.Now().Add(timeout)}
	timer := time.AfterFunc(timeout, func() { limited.end(context.DeadlineExceeded) })
	stop := context.AfterFunc(ctx, func() { limited.end(ctx.Err()) })
	renew := func() {
		limited.mu.Lock()
		defer limited.mu.Unlock()
		if limited.deadline = time.Now().Add(timeout); limited.err == nil {
			timer.Reset(timeout)
		}
	}
	turn := paginate.Turn
	paginate.Turn = func(load func() error) error {
		timer.Stop()
		defer renew()
		return turn(func() error {
			renew()
			defer timer.Stop()
			return load()
		})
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
