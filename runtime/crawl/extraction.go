package crawl

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Limits of an extraction.
const (
	DefaultMaxPages = 10_000
	// MaxBarren is how many pages in a row may be loaded for their links without leading to a new wanted one.
	MaxBarren = 1000
	// MaxURLs bounds the distinct URLs that it remembers.
	MaxURLs = 10_000_000
)

// Extraction is a crawl that runs templates. A page is wanted if the urlPattern of one of them serves it, and Include admits it.
type Extraction struct {
	// Request has the first page's URL, and what all runs share.
	Request   engine.Request
	Templates []*template.Template
	Scope
}

// Scope says how far an extraction goes.
type Scope struct {
	// Include narrows the wanted pages; the links of others are still followed. Exclude keeps out of pages altogether. See Matching.
	Include []string `json:"include,omitempty" jsonschema:"Read only URLs that contain one of these."`
	Exclude []string `json:"exclude,omitempty"`
	// Depth is how many links away from the first page a page may be. Nil is any number.
	Depth *int `json:"depth,omitempty"`
	// MaxPages counts only the wanted pages.
	MaxPages int   `json:"maxPages,omitempty" jsonschema:"Default 10000."`
	Sitemaps *bool `json:"sitemaps,omitempty" jsonschema:"Default true."`
	// Render loads the pages that are not wanted in Chromium, for the links that their scripts make.
	Render bool `json:"render,omitempty" jsonschema:"Find links in Chromium."`
}

// Report says how an extraction went. Its counts include the pages of a run that it resumed.
type Report struct {
	// Pages counts those whose data was read, and PagesLoaded all that this run asked for.
	Pages         int  `json:"pages"`
	PagesFailed   int  `json:"pagesFailed"`
	PagesLoaded   int  `json:"pagesLoaded"`
	SitemapsRead  int  `json:"sitemapsRead"`
	StoppedReason Stop `json:"stoppedReason,omitempty"`
	// Warnings say too if a limit ended it, and which wanted pages were passed over.
	Warnings []string `json:"warnings,omitempty"`
}

// Check says why Extract would refuse to start, or returns nil.
func (x *Extraction) Check(runs *engine.Engine) error {
	switch _, err := web.ParseURL(x.Request.URL); {
	case err != nil:
		return err
	case len(x.Templates) == 0:
		return fault.New(fault.InvalidInput, "Name the templates to run, with --template (templateIds). Each reads the pages that its urlPattern serves.")
	case x.Request.UseSavedCookies != nil && *x.Request.UseSavedCookies:
		return fault.New(fault.InvalidInput, "A crawl does not take a template's saved cookies. Sign in with a connection.")
	case x.MaxPages < 0 || (x.Depth != nil && *x.Depth < 0):
		return fault.New(fault.InvalidInput, "The depth and the number of pages cannot be negative.")
	case max(len(x.Include), len(x.Exclude)) > MaxPatterns:
		return fault.New(fault.InvalidInput, "A crawl takes at most %d patterns to include, and as many to exclude.", MaxPatterns)
	}
	for _, compiled := range x.Templates {
		if compiled.Calls != nil {
			return fault.New(fault.InvalidInput, "Template %q makes its own requests, so it cannot read the pages of a crawl.", compiled.ID)
		} else if compiled.MayWrite() {
			return fault.New(fault.Denied, "Template %q may write, so it is not run on every page of a site. If it only reads, mark it readOnly.", compiled.ID)
		}
		if err := runs.Check(compiled, x.Request); err != nil {
			return err
		}
	}
	return nil
}

// arrange puts the templates with more exact patterns first, and has them leave further pages to the crawl, which would read those twice.
func (x *Extraction) arrange() (warnings []string) {
	x.MaxPages, x.Templates = cmp.Or(x.MaxPages, DefaultMaxPages), slices.Clone(x.Templates)
	exactness := func(of *template.Template) int { return len(of.URLPattern) - strings.Count(of.URLPattern, "*") }
	slices.SortStableFunc(x.Templates, func(a, b *template.Template) int { return exactness(b) - exactness(a) })
	for i, compiled := range x.Templates {
		if compiled.Paginate != nil && !compiled.Paginate.Scroll {
			x.Templates[i] = new(*compiled)
			x.Templates[i].Paginate = nil
			warnings = append(warnings, fmt.Sprintf("A crawl reaches further pages by their links, so the paginate of %q is not used.", compiled.ID))
		}
	}
	return warnings
}

// templateFor is nil for a page that is not wanted.
func (x *Extraction) templateFor(target *url.URL) *template.Template {
	at := slices.IndexFunc(x.Templates, func(compiled *template.Template) bool { return compiled.MatchesPath(target) })
	if at < 0 || (len(x.Include) > 0 && !Matching(x.Include, target)) {
		return nil
	}
	return x.Templates[at]
}

func (x *Extraction) wants(target *url.URL) bool { return x.templateFor(target) != nil }

// names reports whether a page is wanted by a pattern, and not just as every page is.
func (x *Extraction) names(target *url.URL) bool {
	compiled := x.templateFor(target)
	return compiled != nil && (strings.Trim(compiled.URLPattern, "/*") != "" || len(x.Include) > 0)
}

// load reads a wanted page by its template, which also gives its links, and any other page for its links alone.
func (e *extractor) load(ctx context.Context, target *url.URL) (page *Page, err error) {
	isFirst := e.Home() == nil
	compiled := e.templateFor(target)
	if compiled == nil || (isFirst && e.is(target, visited)) {
		page, err = inTime(e.loadLinks)(ctx, target)
		// Only the first page is followed to a wanted one, since it says where the site is.
		if err == nil && isFirst && e.wants(page.URL) && !e.is(page.URL, visited) {
			compiled, target = e.templateFor(page.URL), page.URL
		} else {
			compiled = nil
		}
	}
	if compiled != nil {
		page, err = e.read(ctx, compiled, target)
	}
	if err != nil {
		return nil, err
	}
	for i, link := range page.Links {
		// "Remove the old parser" is the title of a wanted page, and no command, if its address is plain.
		if link.URL.RawQuery == "" && strings.Count(link.Text, " ") > 1 && e.names(link.URL) {
			page.Links[i].Text = ""
		}
	}
	return page, nil
}

func (e *extractor) loadLinks(ctx context.Context, target *url.URL) (*Page, error) {
	if e.browser == nil {
		page, err := e.fetch(ctx, target, e.wants)
		if err != nil || e.Home() != nil || !page.NeedsBrowser() {
			return page, err
		}
		if err := e.openBrowser(); err != nil {
			e.warn(fmt.Sprintf("The first page may make its links by script, and Chromium could not load it. %v", err))
			return page, nil
		}
	}
	return e.browser(ctx, target)
}

func (e *extractor) read(ctx context.Context, compiled *template.Template, target *url.URL) (*Page, error) {
	request := e.Request
	request.RunID, request.URL, request.KeepSource, request.Controls = "", target.String(), true, &e.controls
	if e.login != nil && target.Host == e.Start.Host && target.Scheme == e.Start.Scheme {
		signed := *target
		signed.User = e.login
		request.URL = signed.String()
	}
	result := dataset.Run(ctx, e.runs, compiled, request)
	source, landed := result.Source, result.SourceURL
	result.Source = ""
	// A page that the template could not read still has links.
	if !result.Success && !slices.Contains([]fault.Code{fault.Script, fault.NotVerified, fault.Incomplete, fault.NotSerializable}, result.ErrorCode) {
		return nil, &fault.StatusError{Err: result.Err(), Status: result.Meta.Status, RetryAfter: result.Meta.RetryAfter, IsFinal: !result.MayRetry}
	}
	page := parseAt(target, landed, source)
	if source == "" {
		var err error
		if page, err = inTime(e.Fetch)(ctx, target); err != nil {
			return nil, err
		}
	}
	page.result = result
	return page, nil
}
