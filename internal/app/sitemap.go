package app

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

// crawlSite returns the ground of a crawl, under the limit for each host.
func (a *App) crawlSite(work Crawl) (*crawl.Site, error) {
	start, err := web.ParseURL(work.URL)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkHostRate(work.HostRate), messages.Within("exclude.length", len(work.Exclude), 0, crawl.MaxPatterns)); err != nil {
		return nil, err
	}
	access := web.Access{Site: start, Login: start.User}
	start.User = nil
	if access.Proxy, err = web.ParseProxy(work.Proxy); err != nil {
		return nil, err
	}
	if _, err := a.Logins.Grant(&access, logins.Choice{Cookies: work.Cookies, Connection: work.Connection, UseSaved: new(false)}, "", siteDomain(work.URL)); err != nil {
		return nil, err
	}
	site := &crawl.Site{Start: start, Web: a.engine.Web.Session(access), Hosts: a.hosts, Exclude: work.Exclude, Log: a.Debug(work.Debug)}
	if work.HostRate != nil {
		site.Hosts = batch.NewHosts(batch.DefaultHostConcurrency, *work.HostRate)
	}
	return site, nil
}

// siteDomain covers a URL's host with and without "www.".
func siteDomain(rawURL string) string {
	target, err := web.ParseURL(rawURL)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(target.Hostname(), "www.")
}

// MapSite lists the URLs of a site.
func (a *App) MapSite(ctx context.Context, work Crawl, options crawl.MapOptions) (*crawl.Map, error) {
	site, err := a.crawlSite(work)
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
		session, err = a.engine.Open(ctx, work.Request, engine.SessionOptions{})
		return crawl.InBrowser(session), err
	}
	found, err := site.Map(ctx, options)
	return found, messages.Explain(err)
}
