package app_test

import (
	"strings"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app/apptest"
	"apimemcp/internal/jobs"
	"apimemcp/internal/learn"
	"apimemcp/internal/read"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

func TestANegativeRateLiftsNoLimit(t *testing.T) {
	t.Parallel()
	f := apptest.New(t, access.Config{})
	f.Register("title", "document.title", map[string]any{"engine": "static"})
	_, batchErr := f.Paced(t.Context(), 0, new(-1.0))
	_, asyncErr := f.Jobs.RunAsync(t.Context(), jobs.Async{ID: "title", Request: engine.Request{URL: f.Site.URL}, HostRate: new(-1.0)})
	_, crawlErr := f.Read.CrawlSite(read.Crawl{Request: engine.Request{URL: f.Site.URL}, HostRate: new(-1.0)})
	_, rescanErr := f.Learn.Rescan(t.Context(), learn.Rescan{HostRate: new(-1.0)})
	for _, err := range []error{batchErr, asyncErr, crawlErr, rescanErr} {
		if fault.CodeOf(err) != fault.InvalidInput || !strings.Contains(err.Error(), "host rate") {
			t.Error(err)
		}
	}
}
