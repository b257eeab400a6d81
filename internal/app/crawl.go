package app

import (
	"cmp"
	"context"
	"encoding/json"

	"apimemcp/internal/jobs"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

// Crawl is an extraction whose templates are named by their ids.
type Crawl struct {
	crawl.Extraction
	IDs      []string
	Progress func(batch.Progress)
}

// Crawled has a record for each page of a crawl.
type Crawled struct {
	Success bool `json:"success"`
	crawl.Report
	Results   json.RawMessage `json:"results,omitempty"`
	Error     string          `json:"error,omitempty"`
	ErrorCode fault.Code      `json:"errorCode,omitempty"`
}

// SavedCrawl is the reply to a crawl whose rows went to a file.
type SavedCrawl struct {
	*jobs.Saved
	crawl.Report
}

// LoadAll returns the templates of these ids.
func (a *App) LoadAll(ids []string) (templates []*template.Template, err error) {
	for _, id := range ids {
		compiled, err := a.Catalog.Load(id)
		if err != nil {
			return nil, err
		}
		templates = append(templates, compiled)
	}
	return templates, nil
}

func (a *App) prepareCrawl(ctx context.Context, work *Crawl) (_ context.Context, err error) {
	if work.Request.Connection != "" {
		a.Jobs.SyncConnections(ctx)
	}
	if work.Templates, err = a.LoadAll(work.IDs); err != nil {
		return nil, err
	}
	return dataset.WithHosts(ctx, a.Hosts), work.Check(a.Engine)
}

// CrawlAll crawls a site to its end. A crawl that is cut short still returns what it has.
func (a *App) CrawlAll(ctx context.Context, work Crawl) (*Crawled, error) {
	ctx, err := a.prepareCrawl(ctx, &work)
	if err != nil {
		return nil, err
	}
	done, gathered := &Crawled{}, &results{}
	ctx, tracker := a.Jobs.TrackBatch(ctx, outfile.SourceOfCrawl(work.Extraction).Name, 0)
	ctx = dataset.Into(ctx, dataset.Records(func(record format.Record) error { return gathered.add(record) }))
	done.Report, err = crawl.Extract(dataset.Watch(dataset.Watch(ctx, work.Progress), tracker.Report), a.Engine, work.Extraction)
	if done.Success = err == nil; err != nil {
		done.Error, done.ErrorCode = err.Error(), cmp.Or(fault.CodeOf(err), fault.InvalidInput)
	}
	tracker.End(done.Success)
	done.Results = gathered.array()
	return done, nil
}

// SaveCrawl is CrawlAll into a file.
func (a *App) SaveCrawl(ctx context.Context, work Crawl, output outfile.Options) (saved SavedCrawl, err error) {
	if ctx, err = a.prepareCrawl(ctx, &work); err != nil {
		return saved, err
	}
	fill := func(ctx context.Context, file *outfile.File, watcher outfile.Watcher) (_ *engine.Result, err error) {
		saved.Report, err = file.Crawl(ctx, a.Engine, work.Extraction, watcher)
		return nil, err
	}
	summary, err := a.Jobs.Save(ctx, output, outfile.SourceOfCrawl(work.Extraction), work.Progress, fill)
	saved.Saved = summary
	return saved, err
}

// QueueCrawl has any server or worker make a crawl, at the rate and into the file that run names.
func (a *App) QueueCrawl(ctx context.Context, work Crawl, run jobs.Async) (*jobs.Accepted, error) {
	if _, err := a.prepareCrawl(ctx, &work); err != nil {
		return nil, err
	}
	run.ID, run.Request, run.Crawl = work.IDs[0], work.Request, &jobs.Crawl{Scope: work.Scope, Others: work.Templates[1:]}
	return a.Jobs.RunAsync(ctx, run)
}
