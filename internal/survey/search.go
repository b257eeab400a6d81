package survey

import (
	"cmp"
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
	distance := func(word string) int { return max(w.words[word]-few, 4*(few-w.words[word])) }
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Or(distance(a)-distance(b), len(b)-len(a)) })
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
			var err error
			if form.Search, err = w.try(ctx, s.address, form, word); err != nil {
				w.warn("The search on %s could not be tried. %v", w.Pages[s.page].URL, err)
			}
			if form.Search != nil || err != nil {
				break
			}
		}
	}
}

// try returns nil if the word found too little.
func (w *walker) try(ctx context.Context, address *url.URL, form *site.Form, word string) (found *site.Search, err error) {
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
	if err := w.call(ctx, site.WaitForQuiet, "readResults", word, &found); err != nil || found == nil {
		return nil, err
	}
	found.Query, found.URL = word, redacted(w.Session.Page().URL)
	if !site.HasPart(found.URL, word) || site.HasPart(address.String(), word) || strings.Contains(found.URL, template.Redacted) {
		found.URL = ""
	}
	return found, nil
}
