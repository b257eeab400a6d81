package reader

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"apimemcp/internal/read/markup"
	"apimemcp/internal/read/markup/stylesheet"
	"apimemcp/internal/read/messages"
	"apimemcp/runtime/web"
)

// These limit the style sheets of one page.
const (
	maxSheets, maxSheetBytes = 60, 8 << 20
	sheetsAtOnce             = 12
	sheetWait                = 5 * time.Second
)

// sheetLoader gets the style sheets that a served page links, each once.
type sheetLoader struct {
	*fetch
	page  *page
	turns chan struct{}

	mu     sync.Mutex
	sheets map[string]func() *stylesheet.Sheet
	// deadline is set by the first load.
	deadline time.Time
	warned   bool
}

func (f *fetch) sheetLoader(ctx context.Context, served *page) markup.SheetLoader {
	l := &sheetLoader{fetch: f, page: served, turns: make(chan struct{}, sheetsAtOnce), sheets: map[string]func() *stylesheet.Sheet{}}
	return func(address *url.URL) *stylesheet.Sheet {
		if !served.permits(address, "style-src-elem", "style-src") {
			return nil
		}
		l.mu.Lock()
		if l.deadline.IsZero() {
			end, _ := ctx.Deadline()
			l.deadline = time.Now().Add(min(sheetWait, time.Until(end)/2))
		}
		sheet, isExtra := l.sheets[address.String()], len(l.sheets) >= maxSheets
		if sheet == nil {
			sheet = sync.OnceValue(func() *stylesheet.Sheet { return l.loadOrWarn(ctx, address, isExtra) })
			l.sheets[address.String()] = sheet
		}
		l.mu.Unlock()
		return sheet()
	}
}

func (l *sheetLoader) loadOrWarn(ctx context.Context, address *url.URL, isExtra bool) *stylesheet.Sheet {
	if !isExtra {
		sheet, err := l.get(ctx, address)
		if l.Log.Info("style sheet", "url", web.Show(address), "error", err); err == nil {
			return sheet
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.warned {
		l.warned = true
		l.warn("fetch.sheetFailed", messages.Values{"URL": web.Show(address)})
	}
	return nil
}

// get returns nil for a reply that a browser would not apply either.
func (l *sheetLoader) get(ctx context.Context, address *url.URL) (*stylesheet.Sheet, error) {
	l.turns <- struct{}{}
	defer func() { <-l.turns }()
	ctx, cancel := context.WithDeadline(ctx, l.deadline)
	defer cancel()
	header := http.Header{}
	maps.Copy(header, l.headerFor(address))
	header.Set("Accept", "text/css,*/*;q=0.1")
	header.Set("Sec-Fetch-Mode", "no-cors")
	header.Set("Sec-Fetch-Dest", "style")
	via := &web.Via{Access: l.access, Trail: l.page.trail, Referer: l.page.origin() + "/"}
	reply, err := l.Engine.Web.OpenVia(ctx, via, web.Request{URL: address.String(), Header: header})
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	if reply.Status == http.StatusNotFound || reply.Status == http.StatusGone || (reply.Status == http.StatusOK && reply.MediaType() == "text/html") {
		return nil, nil
	} else if reply.Status >= http.StatusBadRequest {
		return nil, web.StatusError(reply.URL, reply.Status)
	}
	text, err := io.ReadAll(io.LimitReader(reply, maxSheetBytes))
	final, urlErr := web.ParseURL(reply.URL)
	if err = cmp.Or(err, urlErr); err != nil {
		return nil, err
	}
	return markup.ParseSheet(strings.TrimPrefix(strings.ToValidUTF8(string(text), ""), "\ufeff"), final), nil
}

func (p *page) origin() string {
	here, err := web.ParseURL(p.URL)
	if err != nil {
		return ""
	}
	return web.Origin(here)
}

// permits reports whether the page's Content Security Policy may let it load from an address, by the first of the directives that it has.
// A list of hosts is taken to include the address, since a page seldom asks for what it forbids itself.
func (p *page) permits(address *url.URL, directives ...string) bool {
	allows := func(source string) bool {
		if source == "'self'" {
			return web.Origin(address) == p.origin()
		}
		return strings.HasPrefix(source, "'nonce-") || (source[0] != '\'' && source != "data:" && source != "blob:")
	}
	for policy := range strings.SplitSeq(strings.ToLower(strings.Join(p.Header.Values("Content-Security-Policy"), ",")), ",") {
		sources := map[string][]string{}
		for directive := range strings.SplitSeq(policy, ";") {
			if words := strings.Fields(directive); len(words) > 0 {
				sources[words[0]] = words[1:]
			}
		}
		names := append(slices.Clip(directives), "default-src")
		if at := slices.IndexFunc(names, func(name string) bool { return sources[name] != nil }); at >= 0 && !slices.ContainsFunc(sources[names[at]], allows) {
			return false
		}
	}
	return true
}
