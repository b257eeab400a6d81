package read

import (
	"cmp"
	"context"
	"strings"

	"apimemcp/internal/read/crawl"
	"apimemcp/internal/read/messages"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/logins"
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
	start, err := web.ParseURL(work.URL)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(batch.CheckHostRate(work.HostRate), messages.Within("exclude.length", len(work.Exclude), 0, crawl.MaxPatterns)); err != nil {
		return nil, err
	}
	access := web.Access{Site: start, Login: start.User}
	start.User = nil
	if access.Proxy, err = web.ParseProxy(work.Proxy); err != nil {
		return nil, err
	}
	if _, err := s.Logins.Grant(&access, logins.Choice{Cookies: work.Cookies, Connection: work.Connection, UseSaved: new(false)}, "",
		SiteDomain(work.URL)); err != nil {
		return nil, err
	}
	site := &crawl.Site{Start: start, Web: s.Engine.Web.Session(access), Hosts: s.Hosts, Exclude: work.Exclude, Log: s.Debug(work.Debug)}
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
func (s *Service) MapSite(ctx context.Context, work Crawl, options crawl.MapOptions) (*crawl.Map, error) {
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
	found, err := site.Map(ctx, options)
	return found, messages.Explain(err)
}
