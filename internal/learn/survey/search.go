package survey

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/compiler/site"
	"apimemcp/compiler/synth"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

const (
	maxSearches = 8
	maxQueries  = 4
	// maxCalls is where a word is put off until the others have been tried. Some searches load each result's page, and a common word has hundreds.
	maxCalls = 100
)

// search is a form that is tried once the crawl knows some of the site's words.
type search struct {
	// page and form are indexes.
	page, form int
	// target is about where sending it leads.
	address, target *url.URL
	// rows are the texts of the list on its page.
	rows []string
}

func (f seenForm) target(page *url.URL) *url.URL {
	target, err := url.Parse(f.Action)
	if err != nil || f.Action == "" {
		return page
	}
	query := url.Values{}
	for _, hidden := range f.Carried {
		// Some sites give every form a token, which in a link would mean that it acts.
		if !template.IsActionToken(hidden[0]) {
			query.Add(hidden[0], hidden[1])
		}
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
	// The words of a few pages may be those of the site's menus, which no search finds.
	return append(queriesFor(w.rows), words[:min(len(words), maxQueries)]...)
}

// queriesFor are the words that come nearest to being in a handful of a list's rows: enough to show a list, and fewer than all.
func queriesFor(rows []string) []string {
	const fewest, handful = 2, 6
	counts := map[string]int{}
	for _, row := range rows {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(searchWord.FindAllString(strings.ToLower(row), -1)))) {
			counts[word]++
		}
	}
	found := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(word string) bool {
		return counts[word] < min(fewest, len(rows)-3) || slices.Contains(stopWords, word)
	})
	best := min(handful, max(len(rows)/2, fewest))
	off := func(word string) int { return max(counts[word]-best, 3*(best-counts[word])) }
	slices.SortStableFunc(found, func(a, b string) int { return off(a) - off(b) })
	return found[:min(len(found), maxQueries-1)]
}

var (
	searchWord = regexp.MustCompile(`\pL{4,14}`)
	// A search may pass over stopWords.
	stopWords = strings.Fields("with from that this into about your what when have will")
)

func (w *walker) trySearches(ctx context.Context) {
	var tried []*site.Form
	for _, s := range w.searches {
		form := &w.Pages[s.page].Forms[s.form]
		words := w.queries()
		// A list's own search knows only its rows, and one on a page without a list has nothing to show.
		if (!form.Everywhere || form.Action == "") && s.rows != nil {
			words = queriesFor(s.rows)
		} else if !form.Everywhere && !strings.Contains(strings.ToLower(s.address.RequestURI()), "search") && len(tried) > 0 &&
			slices.ContainsFunc(w.searches, func(other search) bool { return other.rows != nil }) {
			continue
		}
		reason := w.Site.Judge(ctx, crawl.Link{URL: s.target}, s.address)
		w.noteBarred(s.target, reason)
		isSafe := (form.Method == "" || form.Method == http.MethodGet) && onlyShows(s.target.String()) && reason == ""
		isWanted := (form.Everywhere || !w.Pages[s.page].IsAside) && (form.Action == "" || !slices.ContainsFunc(tried, form.IsLike))
		if !isSafe || !isWanted || len(tried) == maxSearches || ctx.Err() != nil {
			continue
		}
		tried = append(tried, form)
		found, err := w.bestAnswer(ctx, s.address, form, words)
		if err != nil {
			w.warn("The search on %s could not be tried. %v", w.Pages[s.page].URL, err)
		}
		if found != nil {
			for i := range found.calls {
				found.calls[i].IsSiteWide = s.rows == nil || (form.Everywhere && form.Action != "")
			}
			form.Search, w.Pages[s.page].Calls = found.search, append(w.Pages[s.page].Calls, found.calls...)
		}
	}
}

// bestAnswer is that of the first word whose results come to an end, or else of the first that has any.
func (w *walker) bestAnswer(ctx context.Context, address *url.URL, form *site.Form, words []string) (best *answer, _ error) {
	for i, fresh := 0, len(words); i < len(words); i++ {
		found, err := try(ctx, w.all[0], address, form, words[i], i < fresh)
		switch {
		case errors.Is(err, errCostly):
			words = append(words, words[i])
		case err != nil:
			return best, err
		case found != nil && !found.Unfinished:
			return found, nil
		case found != nil:
			best = cmp.Or(best, found)
		}
	}
	return best, nil
}

var errCostly = errors.New("the search makes too many calls")

// withinCalls ends once the session's pages have made maxCalls more. Stop reports whether they have, however soon it comes.
func withinCalls(ctx context.Context, session *engine.Session) (_ context.Context, stop func() (costly bool)) {
	ctx, cancel := context.WithCancel(ctx)
	var calls atomic.Int64
	// If this fails, so does the session's next call.
	_ = session.WithPage(ctx, func(_ context.Context, page playwright.Page) error {
		page.Context().OnRequest(func(request playwright.Request) {
			if pw.IsDataCall(request) && calls.Add(1) > maxCalls {
				cancel()
			}
		})
		return nil
	})
	return ctx, func() bool {
		cancel()
		return calls.Load() > maxCalls
	}
}

// answer is a page of results. One that was Unfinished makes a slow example, so another word is tried.
type answer struct {
	Document   string `json:"document"`
	Text       string `json:"text"`
	Unfinished bool   `json:"unfinished"`
	// search has the results as the page shows them, and calls as it fetched them. One of them may be nil.
	search *site.Search
	calls  []site.Call
}

// try returns nil if the word found too little. A frugal one fails with errCostly past maxCalls.
func try(ctx context.Context, b *Browser, address *url.URL, form *site.Form, word string, frugal bool) (found *answer, err error) {
	session := b.Session
	if err := session.Blank(ctx); err != nil {
		return nil, err
	}
	if _, err := load(ctx, session, address); err != nil {
		return nil, err
	}
	if frugal {
		var stop func() bool
		ctx, stop = withinCalls(ctx, session)
		defer func() {
			if stop() {
				found, err = nil, errCostly
			}
		}()
	}
	fill := template.Step{Type: template.Fill, Selectors: form.Fields[form.QueryField()].Selectors.Texts(), Value: word}
	b.calls(ctx)
	if _, err := session.Do(ctx, append(form.Open(), fill, form.Send())...); err != nil {
		return nil, err
	}
	if err := call(ctx, session, "readResults", nil, &found); err != nil || found == nil {
		return nil, err
	}
	copied, err := synth.Load(found.Document, nil)
	if err != nil {
		return nil, err
	}
	results := site.ListOf(copied.Results(word), address.String())
	// A site may list a page once for its title and once for its text.
	if results != nil && 4*len(slices.Compact(slices.Sorted(slices.Values(results.Links)))) < 3*len(results.Links) {
		results = nil
	}
	if found.Document, found.calls = "", site.ShownCalls(b.calls(ctx), found.Text, word); results == nil && found.calls == nil {
		return nil, nil
	} else if results == nil {
		return found, nil
	}
	found.search = &site.Search{Query: word, URL: redacted(session.Page().URL), Results: *results}
	if at := found.search.URL; !site.HasPart(at, word) || site.HasPart(address.String(), word) || strings.Contains(at, template.Redacted) {
		found.search.URL = ""
	}
	return found, call(ctx, session, "isScripted", results.Selector, &found.search.Scripted)
}
