// Package derived gives a template's data from the JSON that its page asks for, with no browser. It answers only
// while the page's code is that which the derivation was tried with, and the replies are within its bounds.
// Otherwise it declines with fault.Unsupported.
package derived

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// atOnce bounds the requests of a run that are under way.
const atOnce = 24

type run struct {
	*template.Derivation
	job     job.Job
	session *web.Session
	// loaded is closed once the page has come.
	loaded chan struct{}
}

// CheckAddress declines, without a request, a job for a page unlike those that a derivation was made for.
func CheckAddress(derivation *template.Derivation, work job.Job) error {
	_, err := Check(derivation.Bounds, Source(PageOf(work)))
	return err
}

// Run asks for the page, its assets and its JSON at once, so that the guards cost no round trip.
func Run(ctx context.Context, derivation *template.Derivation, work job.Job, session *web.Session) (job.Outcome, error) {
	r, page := &run{derivation, work, session, make(chan struct{})}, PageOf(work)
	outcome := job.Outcome{Stage: "asking for the page's JSON"}
	if err := CheckAddress(derivation, work); err != nil {
		return outcome, err
	}
	markup, replies, err := r.load(ctx, page)
	if err != nil {
		return outcome, err
	}
	source := Source(page, replies...)
	words, err := Check(r.Bounds, source)
	if err == nil && len(words) > 0 {
		err = r.checkWords(ctx, markup, page, words)
	}
	if err == nil {
		outcome.JSON, err = Evaluate(ctx, r.Script, source)
	}
	if err != nil {
		return outcome, err
	}
	outcome.Empty, outcome.FinalURL, outcome.Status, outcome.Trail = shape.IsEmpty(outcome.JSON), page["href"], http.StatusOK, new(session.Trail())
	outcome.Evidence.Pages = []judge.Page{{Asked: page["href"], URL: page["href"], Status: http.StatusOK}}
	return outcome, nil
}

func (r *run) load(ctx context.Context, page Page) (markup []byte, replies [][]byte, err error) {
	addresses, err := Addresses(ctx, r.Calls, page)
	if err != nil {
		return nil, nil, err
	}
	replies = make([][]byte, len(addresses))
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(atOnce)
	requests.Go(func() (err error) {
		if markup, err = r.loadPage(ctx, page); err == nil {
			close(r.loaded)
		}
		return err
	})
	previous := r.loaded
	for i, address := range addresses {
		turn, done := previous, make(chan struct{})
		previous = done
		requests.Go(func() (err error) {
			if r.InTurn {
				err = await(ctx, turn)
			}
			if err == nil {
				replies[i], err = r.call(ctx, atTime(address, time.Now()), r.Calls[i])
			}
			close(done)
			return err
		})
	}
	for _, asset := range r.Assets {
		requests.Go(func() (err error) {
			if r.InTurn {
				err = await(ctx, r.loaded)
			}
			if err == nil {
				_, err = r.checkAsset(ctx, asset, false)
			}
			return err
		})
	}
	err = requests.Wait()
	return markup, replies, err
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (r *run) loadPage(ctx context.Context, page Page) ([]byte, error) {
	response, err := r.session.Get(ctx, page["href"])
	switch {
	case err != nil:
		return nil, err
	case response.Status != http.StatusOK:
		return nil, doubt("the page answered HTTP %d", response.Status)
	case response.Redirected:
		return nil, doubt("the page is redirected")
	case MarkupDigest(r.Derivation, response.Body, page) != r.Markup:
		return nil, doubt("the page's markup or scripts have changed; optimize the template again")
	case !r.InTurn && SetsCookies(response):
		return nil, doubt("the page now sets a cookie; optimize the template again")
	}
	return response.Body, nil
}

// SetsCookies reports whether requests after this response may be answered differently.
func SetsCookies(response *web.Response) bool { return response.Header.Get("Set-Cookie") != "" }

// IsJSON reports whether a response is one that a derivation can read.
func IsJSON(response *web.Response) bool {
	return response.Status == http.StatusOK && json.Valid(response.Body) && utf8.Valid(response.Body)
}

func (r *run) call(ctx context.Context, address string, call template.DerivedCall) ([]byte, error) {
	header := http.Header{}
	for name, value := range call.Header {
		header.Set(name, value)
	}
	response, err := r.fetch(ctx, address, header)
	if err != nil {
		return nil, err
	} else if !IsJSON(response) {
		return nil, doubt("%s answered HTTP %d, and not with the JSON that was expected", template.RedactURL(address), response.Status)
	}
	for name, field := range PagingFields(response) {
		if !slices.Contains(call.Paging, name) && !slices.Contains(call.Paging, field) {
			return nil, doubt("the reply's %s header, on which the page may ask for more, is not that of a sample", name)
		}
	}
	return response.Body, nil
}

var pagingWords = []string{"Total", "Count", "Page", "Pages", "Pagination", "Next", "Cursor", "More"}

// PagingFields has, by name, the lines of a response's header that may tell of further pages.
func PagingFields(response *web.Response) map[string]string {
	fields := map[string]string{}
	for name := range response.Header {
		isPaging := func(word string) bool { return slices.Contains(strings.Split(name, "-"), word) }
		if name == "Link" || name == "Content-Range" || slices.ContainsFunc(pagingWords, isPaging) {
			fields[name] = name + ": " + template.RedactURL(response.Header.Get(name))
		}
	}
	return fields
}

func (r *run) fetch(ctx context.Context, address string, header http.Header) (*web.Response, error) {
	target, err := web.ParseURL(address)
	if err != nil {
		return nil, err
	}
	request := RequestFrom(r.job.URL, target, header)
	if !r.InTurn && web.Origin(target) != web.Origin(r.job.URL) {
		// Only the page's own address tells whether it may lead to a private one, so only those wait for it.
		if response, err := r.session.FromPublicPage().Do(ctx, request); fault.CodeOf(err) != fault.Denied {
			return response, err
		} else if err := await(ctx, r.loaded); err != nil {
			return nil, err
		}
	}
	return r.session.Do(ctx, request)
}

// RequestFrom is a GET as a page's script would send it.
func RequestFrom(page, target *url.URL, header http.Header) web.Request {
	referer, _, _ := strings.Cut(page.String(), "#")
	if header = header.Clone(); web.Origin(target) != web.Origin(page) {
		referer = web.Origin(page) + "/"
		header.Set("Origin", web.Origin(page))
	}
	header.Set("Referer", referer)
	return web.Request{URL: target.String(), Purpose: web.ScriptFetch, Header: header}
}

// checkWords declines words that the page may single out, as it may a status of "deleted", which it cannot do without spelling them.
func (r *run) checkWords(ctx context.Context, markup []byte, page Page, words []string) error {
	text := string(markup)
	for _, name := range r.Embeds {
		text = ReplaceWhole(text, page[name], "")
	}
	spelled := make([]map[string]bool, len(r.Assets)+1)
	spelled[len(r.Assets)] = spelledIn([]byte(text))
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(atOnce)
	for i, asset := range r.Assets {
		requests.Go(func() (err error) {
			spelled[i], err = r.checkAsset(ctx, asset, true)
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	for _, code := range spelled {
		for _, word := range words {
			if code[strings.ToLower(word)] {
				return doubt("no sample had the value %q, which the page's code names", word)
			}
		}
	}
	return nil
}
