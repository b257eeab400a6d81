// Package sitemap lists the URLs of a site.
package sitemap

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"apimemcp/internal/read/messages"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Defaults and limits of a map.
const (
	DefaultDepth    = 2
	DefaultLimit    = 500
	DefaultMaxPages = 100
	DefaultTimeout  = 45 * time.Second

	MaxDepth = 100
	MaxLimit = 100_000
	// maxNoted limits the skipped links, and the failed pages, that a map names.
	maxNoted = 20
)

// Options bound a map. Every field is optional.
type Options struct {
	// Depth is how many links away from the first page a listed URL may be. Zero follows none.
	Depth *int
	// Limit counts the URLs listed, and MaxPages the pages loaded.
	Limit, MaxPages int
	// Filter has patterns, as for Matching, of the URLs to list. Others are still followed.
	Filter     []string
	NoSitemaps bool
	Timeout    time.Duration
	// Browser gives the Loader for a site whose first page has scripts and no links.
	Browser func(context.Context) (crawl.Loader, error)
	// Progress is told how many URLs are listed so far.
	Progress func(listed, limit int)
}

// Map is the URLs of a site: the first page and its links, then those of the sitemaps, then deeper links.
type Map struct {
	Success       bool       `json:"success"`
	URL           string     `json:"url"`
	Count         int        `json:"count"`
	StoppedReason crawl.Stop `json:"stoppedReason"`
	PagesLoaded   int        `json:"pagesLoaded"`
	SitemapsRead  int        `json:"sitemapsRead"`
	// Engine is browser if the links were read in Chromium.
	Engine template.Engine `json:"engine"`
	// Skipped has the first links that were not followed, and Failed the first pages that did not load. Neither are in URLs.
	Skipped  []Note   `json:"skipped,omitempty"`
	Failed   []Note   `json:"failed,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	URLs     []*Entry `json:"urls"`
}

// Entry is one URL of a map.
type Entry struct {
	URL string `json:"url"`
	// Title is the page's if it was loaded, and else the text of the link to it.
	Title string `json:"title,omitempty"`
	// Source is start, link or sitemap.
	Source string `json:"source"`
}

// Note is a URL that is left off a map, redacted.
type Note struct {
	URL    string `json:"url"`
	Reason string `json:"reason"`
}

type mapper struct {
	*crawl.Site
	Options
	Map
	// entries has nil for a URL that has been taken off the map.
	entries map[string]*Entry
	// browser is set once the first page has turned out to need one.
	browser crawl.Loader
}

// Make lists the site's URLs. When its time is up it returns those that it has.
func Make(ctx context.Context, s *crawl.Site, options Options) (*Map, error) {
	m := &mapper{Site: s, Options: options, entries: map[string]*Entry{}}
	m.Depth, m.Limit, m.MaxPages = cmp.Or(m.Depth, new(DefaultDepth)), cmp.Or(m.Limit, DefaultLimit), cmp.Or(m.MaxPages, DefaultMaxPages)
	m.Timeout = cmp.Or(m.Timeout, DefaultTimeout)
	if err := cmp.Or(
		messages.Within("depth", *m.Depth, 0, MaxDepth), messages.Within("limit", m.Limit, 1, MaxLimit), messages.Within("maxPages", m.MaxPages, 1, MaxLimit),
		messages.Within("filter.length", len(m.Filter), 0, crawl.MaxPatterns),
		messages.Within("timeoutMs", int(m.Timeout.Milliseconds()), 1, int(template.MaxTimeout.Milliseconds())),
	); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, m.Timeout)
	defer cancel()
	m.Success, m.URL, m.Engine, m.URLs = true, web.Show(s.Start), template.Static, []*Entry{}
	stop, err := s.Walk(limited, crawl.Walk{
		Load: m.load, Concurrency: batch.DefaultHostConcurrency, Depth: max(*m.Depth-1, 0), MaxPages: m.MaxPages,
		Visit: func(visit crawl.Loaded) bool { return m.visit(limited, visit) },
	})
	switch timedOut := limited.Err() != nil && ctx.Err() == nil; {
	case timedOut && m.PagesLoaded > 0:
		if stop = crawl.AtTimeout; s.Delay() > 0 {
			m.Warnings = append(m.Warnings, messages.Text("map.delayed", messages.Values{"Delay": s.Delay()}))
		}
	case timedOut || (ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded)):
		return nil, messages.Fault(fault.Timeout, "map.timeout", messages.Values{"URL": m.URL})
	case err != nil:
		return nil, err
	}
	m.URLs = slices.DeleteFunc(m.URLs, func(entry *Entry) bool { return entry.URL == "" })
	m.StoppedReason = stop
	return &m.Map, nil
}

func (m *mapper) load(ctx context.Context, target *url.URL) (*crawl.Page, error) {
	if m.browser != nil {
		return m.browser(ctx, target)
	}
	page, err := m.Fetch(ctx, target)
	if err != nil || m.Home() != nil || m.Browser == nil || *m.Depth == 0 || !page.NeedsBrowser() {
		return page, err
	}
	return m.render(ctx, page), nil
}

// render moves the crawl to a browser. If that fails, the page as served is all there is.
func (m *mapper) render(ctx context.Context, page *crawl.Page) *crawl.Page {
	load, err := m.Browser(ctx)
	var rendered *crawl.Page
	if err == nil {
		rendered, err = load(ctx, page.URL)
	}
	if err != nil {
		m.Warnings = append(m.Warnings, messages.Text("map.noBrowser", messages.Values{"Reason": err}))
		return page
	}
	m.browser, m.Engine = load, template.Browser
	return rendered
}

func (m *mapper) visit(ctx context.Context, visit crawl.Loaded) (more bool) {
	m.PagesLoaded++
	if m.Progress != nil {
		defer func() { m.Progress(m.Count, m.Limit) }()
	}
	if barred, ok := errors.AsType[*crawl.Barred](visit.Err); ok {
		m.strike(visit.Via.URL)
		note(&m.Skipped, visit.Via.URL, string(barred.Reason))
		return true
	} else if visit.Err != nil {
		m.strike(visit.Via.URL)
		note(&m.Failed, visit.Via.URL, visit.Err.Error())
		return true
	}
	page, isFirst := visit.Page, visit.Via.Depth == 0
	if isFirst {
		m.list(page.URL, "", "start")
	} else if crawl.Key(page.URL) != crawl.Key(visit.Via.URL) {
		m.strike(visit.Via.URL)
		m.list(page.URL, "", "link")
	}
	if entry := m.entries[crawl.Key(page.URL)]; entry != nil {
		entry.Title = cmp.Or(page.Title, entry.Title)
	}
	for _, found := range visit.Found {
		switch {
		case found.Depth > *m.Depth || found.Skipped == crawl.Asset || found.Skipped == crawl.Excluded:
		case found.Skipped != "" && found.Skipped != crawl.Document:
			note(&m.Skipped, found.URL, string(found.Skipped))
		case !m.list(found.URL, found.Text, "link"):
			return false
		}
	}
	return !isFirst || m.NoSitemaps || m.readSitemaps(ctx)
}

func note(notes *[]Note, target *url.URL, reason string) {
	if len(*notes) < maxNoted {
		*notes = append(*notes, Note{web.Show(target), reason})
	}
}

// list returns false if the URL belongs on the map and there is no room for it.
func (m *mapper) list(target *url.URL, title, source string) bool {
	key := crawl.Key(target)
	if _, known := m.entries[key]; known || (len(m.Filter) > 0 && !crawl.Matching(m.Filter, target)) {
		return true
	}
	if m.Count == m.Limit {
		return false
	}
	entry := &Entry{URL: target.String(), Title: title, Source: source}
	m.entries[key], m.URLs, m.Count = entry, append(m.URLs, entry), m.Count+1
	return true
}

func (m *mapper) strike(target *url.URL) {
	key := crawl.Key(target)
	if entry := m.entries[key]; entry != nil {
		entry.URL, m.Count = "", m.Count-1
	}
	m.entries[key] = nil
}

// readSitemaps reports whether there is room left on the map.
func (m *mapper) readSitemaps(ctx context.Context) (room bool) {
	room = true
	read, problems := m.Sitemaps(ctx, func(target *url.URL) bool {
		room = m.list(target, "", "sitemap")
		return room
	})
	m.SitemapsRead, m.Warnings = read, append(m.Warnings, problems...)
	return room
}
