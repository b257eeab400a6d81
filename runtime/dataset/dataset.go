// Package dataset makes a run whole: it adds to each row of a list what the followed templates
// give, and can hand the rows over as they are complete.
package dataset

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/template"
)

// Part is a piece of a dataset that is complete, or that has failed.
type Part struct {
	// Mark is the text by which a later run knows that this part is done. That of a crawled page is one line. A failed part has none.
	Mark string
	// Slot is what Reserve gave for a list's row, and zero for a crawled page.
	Slot int
	// Data is nil for a failure, and for a crawled page that only gave links.
	Data json.RawMessage
	// IsRow is set if Data is one row, and not a template's whole value.
	IsRow bool
	// URL and TemplateID name a crawled page, or the detail that failed. The URL is redacted.
	URL, TemplateID string
	Err             error
}

// Sink stores the parts of one run or one crawl.
type Sink interface {
	// Done gives the marks of the pages that earlier crawls stored, which are not read again. It is read before the first Take.
	Done() iter.Seq2[string, error]
	// Reserve keeps the next place for a list's row. If an earlier run has stored a row with this mark, that one fills it. An empty mark is none.
	Reserve(mark string) (slot int, isDone bool)
	// Take is given the parts in order, one at a time. Its error ends the run.
	Take(Part) error
}

// Records is a Sink that takes a crawl's pages as the items of a batch, and leaves out those that only gave links. It cannot be resumed.
type Records func(format.Record) error

// Done is empty.
func (Records) Done() iter.Seq2[string, error] { return func(func(string, error) bool) {} }

// Reserve keeps nothing.
func (Records) Reserve(string) (slot int, isDone bool) { return 0, false }

// Take calls the function.
func (take Records) Take(part Part) error {
	record := format.Record{URL: part.URL, TemplateID: part.TemplateID, Success: part.Err == nil, Data: part.Data}
	if part.Err != nil {
		record.Error, record.ErrorCode = part.Err.Error(), fault.CodeOf(part.Err)
	} else if part.Data == nil {
		return nil
	}
	return take(record)
}

// Options are what a front end adds to a run. The zero value is polite, and returns the data whole.
type Options struct {
	// Sink, if not nil, gets the data in place of the result. It may have got rows of a run that then fails.
	Sink Sink
	// Pace is how details and crawled pages are fetched. Its Template and Request are not used.
	Pace batch.Options
	// Progress counts a list's rows, or a crawl's pages. It may be nil.
	Progress func(batch.Progress)
	// Elsewhere, if not nil, stands in for Engine.Run: for the list and for each detail.
	Elsewhere Reader
	// Keeper may be nil.
	Keeper Keeper

	group *Group
}

// Reader makes the run of one template, without its follow.
type Reader = func(context.Context, *template.Template, engine.Request) *engine.Result

func (o Options) reader(runs *engine.Engine) Reader {
	if o.Elsewhere != nil {
		return o.Elsewhere
	}
	return runs.Run
}

type optionsKey struct{}

// With has the runs that are made under ctx go by options.
func With(ctx context.Context, options Options) context.Context {
	return context.WithValue(ctx, optionsKey{}, options)
}

// OptionsOf returns what With was given.
func OptionsOf(ctx context.Context) Options {
	options, _ := ctx.Value(optionsKey{}).(Options)
	return options
}

// Watch has the progress of a run or a crawl under ctx told to one more listener.
func Watch(ctx context.Context, listener func(batch.Progress)) context.Context {
	options := OptionsOf(ctx)
	other := options.Progress
	options.Progress = func(seen batch.Progress) {
		if listener(seen); other != nil {
			other(seen)
		}
	}
	return With(ctx, options)
}

// Into has the data of a run or a crawl under ctx go to sink.
func Into(ctx context.Context, sink Sink) context.Context {
	options := OptionsOf(ctx)
	options.Sink = sink
	return With(ctx, options)
}

// WithHosts gives the limits for each host, unless ctx has its own.
func WithHosts(ctx context.Context, hosts *batch.Hosts) context.Context {
	options := OptionsOf(ctx)
	if options.Pace.Hosts != nil {
		return ctx
	}
	options.Pace.Hosts = hosts
	return With(ctx, options)
}

// Run is Engine.Run with the template's follow setting and the Options of ctx.
func Run(ctx context.Context, runs *engine.Engine, compiled *template.Template, request engine.Request) *engine.Result {
	options := OptionsOf(ctx)
	if compiled.Follow == nil && options.Sink == nil {
		return options.reader(runs)(ctx, compiled, request)
	}
	var found *pool
	if options.group != nil {
		found = options.group.pool
	} else {
		ctx, found = newPool(ctx, options.Keeper)
		defer found.close()
	}
	top := newList(newDetails(found, runs, options), compiled, request, options)
	top.isTop = true
	return top.run(ctx, top.details.read)
}

const previewRows = 3

// Preview adds their details to the first rows of a result that Engine.Run gave, and reports whether it has dropped any others.
func Preview(ctx context.Context, runs *engine.Engine, compiled *template.Template, request engine.Request, result *engine.Result) (isCut bool) {
	value := gjson.ParseBytes(result.Data)
	where, _ := layoutOf(value, compiled.Follow)
	rows := where.rows(value)
	if isCut = len(rows) > previewRows; isCut {
		result.Data = where.with(value, joined(rows[:previewRows]))
	}
	ctx, found := newPool(ctx, nil)
	defer found.close()
	top := newList(newDetails(found, runs, Options{}), compiled, request, Options{})
	top.isTop, top.isPreview = true, true
	top.run(ctx, func(context.Context, *template.Template, engine.Request) *engine.Result { return result })
	return isCut
}
