package outfile

import (
	"context"

	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/web"
)

// SourceOfCrawl takes a crawl that was checked. It leaves out the limits and exclusions, which may change when it is resumed.
func SourceOfCrawl(work crawl.Extraction) Source {
	inputs, _ := engine.InputsOf(work.Templates[0])
	start, _ := web.ParseURL(work.Request.URL)
	source := SourceOf(start.Hostname(), inputs, work.Request, false)
	for _, compiled := range work.Templates {
		source.Asked = append(source.Asked, compiled.ID)
	}
	source.Asked = append(source.Asked, work.Include...)
	return source
}

// Crawl stores the pages of a crawl. The error is for Close.
func (f *File) Crawl(ctx context.Context, runs *engine.Engine, work crawl.Extraction, watcher Watcher) (crawl.Report, error) {
	report, err := crawl.Extract(f.Stream(ctx, watcher), runs, work)
	if report.StoppedReason != crawl.Complete {
		f.cap(report.StoppedReason == crawl.AtMaxPages)
	}
	return report, err
}
