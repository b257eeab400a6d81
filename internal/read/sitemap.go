package read

import (
	"cmp"
	"context"
	"strings"

	"apimemcp/internal/read/messages"
	"apimemcp/internal/read/sitemap"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/web"
)

// Crawl names a site to crawl, and who the caller is there.
type Crawl struct {
	// Request has the URL, the login and the proxy.
	engine.Request
	Exclude []string
	// HostRate, if not nil, replaces the limit of pages a second that all callers share. Zero lifts it.
	HostRate *float64
	Debug    bool
}

// CrawlSite returns the ground of a crawl, under the limit for each host.
func (s *Service) CrawlSite(work Crawl) (*crawl.Site, error) {
	if err := cmp.Or(batch.CheckHostRate(work.HostRate), messages.Within("exclude.length", len(work.Exclude), 0, crawl.MaxPatterns)); err != nil {
		return nil, err
	}
	site, err := crawl.Open(s.Engine, work.Request)
	if err != nil {
		return nil, err
	}
	site.Hosts, site.Exclude, site.Log = s.Hosts, work.Exclude, s.Debug(work.Debug)
	site.Translate = func(id string, values map[string]any) error { return messages.Translated(messages.Text(id, values)) }
	if work.HostRate != nil {
		site.Hosts = batch.NewHosts(batch.DefaultHostConcurrency, *work.HostRate)
	}
	return site, nil
}

// SiteDomain covers a URL's host with and without "www.".
func SiteDomain(rawURL string) string {
	target, err := web.ParseURL(rawURL)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(target.Hostname(), "www.")
}

// MapSite lists the URLs of a site.
func (s *Service) MapSite(ctx context.Context, work Crawl, options sitemap.Options) (*sitemap.Map, error) {
	site, err := s.CrawlSite(work)
	if err != nil {
		return nil, messages.Explain(err)
	}
	var session *engine.Session
	defer func() {
		if session != nil {
			session.Close()
		}
	}()
	options.Timeout, work.Timeout, work.LowBandwidth = work.Timeout, 0, new(true)
	options.Browser = func(ctx context.Context) (_ crawl.Loader, err error) {
		session, err = s.Engine.Open(ctx, work.Request, engine.SessionOptions{})
		return crawl.InBrowser(session), err
	}
	found, err := sitemap.Make(ctx, site, options)
	return found, messages.Explain(err)
}
