package survey

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"apimemcp/compiler/site"
	"apimemcp/internal/crawl"
	"apimemcp/runtime/template"
)

const (
	maxSearches = 4
	maxQueries  = 4
)

// search is a form that is tried once the crawl knows some of the site's words.
type search struct {
	// page and form are indexes.
	page, form int
	// target is about where sending it leads.
	address, target *url.URL
}

func (f seenForm) target(page *url.URL) *url.URL {
	target, err := url.Parse(f.Action)
	if err != nil || f.Action == "" {
		return page
	}
	query := url.Values{}
	for _, hidden := range f.Carried {
		query.Add(hidden[0], hidden[1])
	}
	target.RawQuery = query.Encode()
	return target
}

// queries are words that a few pages have: enough results to show a list, and not so many that it is slow.
func (w *walker) queries() []string {
	const few = 3
	words := slices.Sorted(maps.Keys(w.words))
	// A long word is likelier to be rare on the pages that were not crawled.
	promise := func(word string) int {
		off := w.words[word] - few
		return len(word) - 2*off*off - 4*max(-off-1, 0)
	}
	slices.SortStableFunc(words, func(a, b string) int { return promise(b) - promise(a) })
	return words[:min(len(words), maxQueries)]
}

func (w *walker) trySearches(ctx context.Context) {
	var tried []*site.Form
	for _, s := range w.searches {
		form := &w.Pages[s.page].Forms[s.form]
		if len(tried) == maxSearches || slices.ContainsFunc(tried, form.IsLike) || (form.Method != "" && form.Method != http.MethodGet) ||
			!onlyShows(s.target.String()) || w.Site.Judge(ctx, crawl.Link{URL: s.target}, s.address) != "" {
			continue
		}
		tried = append(tried, form)
		for _, word := range w.queries() {
			found, err := w.try(ctx, s.address, form, word)
			if err != nil {
				w.warn("The search on %s could not be tried. %v", w.Pages[s.page].URL, err)
				break
			}
			if found != nil && (form.Search == nil || !found.Unfinished) {
				form.Search = &found.Search
			}
			if found != nil && !found.Unfinished {
				break
			}
		}
	}
}

// answer is what readResults returns. One that was Unfinished makes a slow example, so another word is tried.
type answer struct {
	site.Search
	Unfinished bool `json:"unfinished"`
}

// try returns nil if the word found too little.
func (w *walker) try(ctx context.Context, address *url.URL, form *site.Form, word string) (found *answer, err error) {
	if err := w.Session.Blank(ctx); err != nil {
		return nil, err
	}
	if _, err := w.load(ctx, address); err != nil {
		return nil, err
	}
	fill := template.Step{Type: template.Fill, Selectors: form.Fields[form.QueryField()].Selectors.Texts(), Value: word}
	if _, err := w.Session.Do(ctx, fill, form.Send()); err != nil {
		return nil, err
	}
	if err := w.call(ctx, "readResults", word, &found); err != nil || found == nil {
		return nil, err
	}
	found.Query, found.URL = word, redacted(w.Session.Page().URL)
	if !site.HasPart(found.URL, word) || site.HasPart(address.String(), word) || strings.Contains(found.URL, template.Redacted) {
		found.URL = ""
	}
	return found, nil
}
