// Package batch runs a template over many URLs or inputs, politely and in input order.
package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Defaults and limits of a batch.
const (
	DefaultConcurrency = 8
	MaxConcurrency     = 256
	DefaultAttempts    = template.DefaultAttempts

	// lookAhead is how many items may be read past the first one that is unfinished.
	lookAhead = 1024
	// maxHeldBytes bounds both the items read ahead and the data that waits for an earlier item.
	maxHeldBytes = 16 << 20
)

// Item is one run of a batch.
type Item struct {
	// URL is empty for the template's fixed target.
	URL string
	// Input is a JSON object whose members replace those of the batch's request. It may be nil.
	Input json.RawMessage
	// Line is where the item starts in its file, or zero.
	Line int
	// Err says why the item could not be read. Such an item fails without running.
	Err error
	// Slot is the caller's, by which it knows an item whose result comes out of order.
	Slot int
}

// Options configure a batch. The zero value is polite.
type Options struct {
	// Template gives the host of items with no URL, and the site to which the cookies go. It is
	// nil if each URL chooses its template; the cookies then go to the host of the first.
	Template *template.Template
	// Request is what all items share.
	Request engine.Request
	// Concurrency is how many items run at once; zero means DefaultConcurrency.
	Concurrency int
	// Attempts is how often a read is tried while the site is unavailable; zero means DefaultAttempts.
	Attempts int
	// Hosts may be shared with other batches. Nil gives the batch its own, with the default limits.
	Hosts *Hosts
	// OnPause is told when a host asks us to wait. It may be nil.
	OnPause func(host string, wait time.Duration)
	// IsDelegated is set if runs wait in a queue that keeps the hosts' limits and tries again. It replaces Concurrency, Attempts and Hosts.
	IsDelegated bool
	// Unordered has each result emitted as soon as it is final.
	Unordered bool
	// BeforeRun may be nil. It is called on the goroutine of each attempt, which fails with its error.
	BeforeRun func(Item, engine.Request) error
}

// Runner makes one run. A batch calls it from several goroutines.
type Runner = func(context.Context, engine.Request) *engine.Result

// URLs makes an item of each URL.
func URLs(urls []string) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for _, url := range urls {
			item := Item{URL: url}
			if url == "" {
				item.Err = fault.New(fault.InvalidInput, "The URL is empty.")
			}
			if !yield(item, nil) {
				return
			}
		}
	}
}

// Run runs the items and gives each result to emit, in input order, on the caller's goroutine.
// A failed item is a result like any other. The batch ends early with the error of emit; with
// an error from items, once the items before it are done; or with a cancelled error, once
// every item that had started is emitted. It does not wait for a read of items that blocks.
func Run(ctx context.Context, items iter.Seq2[Item, error], options Options, run Runner, emit func(Item, *engine.Result) error) error {
	if options.Concurrency < 0 || options.Concurrency > MaxConcurrency {
		return fault.New(fault.InvalidInput, "The concurrency must be between 1 and %d.", MaxConcurrency)
	}
	if options.IsDelegated {
		options.Concurrency, options.Attempts, options.Hosts = lookAhead, 1, NewHosts(0, 0)
	}
	options.Concurrency = cmp.Or(options.Concurrency, DefaultConcurrency)
	options.Attempts = cmp.Or(options.Attempts, DefaultAttempts)
	if options.Hosts == nil {
		options.Hosts = NewHosts(DefaultHostConcurrency, DefaultHostRate)
	}
	s := scheduler{Options: options, run: run, emit: emit, router: NewRouter(options.Template, options.Request), finished: make(chan outcome, options.Concurrency)}
	if options.Template != nil {
		s.templateID = options.Template.ID
	}
	ctx, cancel := context.WithCancel(ctx)
	defer s.awaitRunning()
	defer cancel()
	return s.loop(ctx, ReadAhead(ctx, items))
}

// Arrival is an item, or the error that ends a list.
type Arrival struct {
	Item Item
	Err  error
}

// ReadAhead reads on its own goroutine, so that results flow while the input is silent.
func ReadAhead(ctx context.Context, items iter.Seq2[Item, error]) <-chan Arrival {
	arrivals := make(chan Arrival)
	go func() {
		defer close(arrivals)
		for item, err := range items {
			select {
			case arrivals <- Arrival{item, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return arrivals
}
