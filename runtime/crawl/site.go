// Package crawl walks a site's links politely: by its robots.txt, within the limit for each host,
// and never through a link that would change something or has no end.
package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/web"
)

const (
	// requestTimeout keeps one slow page from using up a crawl's time.
	requestTimeout = 20 * time.Second
	attempts       = 2
)

// Site is the ground of one crawl. Its methods are safe for concurrent use.
type Site struct {
	// Start is the first page. Where its redirects end belongs to the site too.
	Start *url.URL
	// Web fetches robots.txt and sitemaps, and pages for Fetch.
	Web   *web.Session
	Hosts *batch.Hosts
	// Exclude has patterns of URLs to stay out of; see Matching.
	Exclude []string
	// IsOwn lets a site's owner in where its robots.txt keeps others out. Its Crawl-delay still holds.
	IsOwn bool
	Log   *slog.Logger
	// Translate, if not nil, words a message in the user's language, by its id in package messages.
	Translate func(id string, values map[string]any) error
	// pace has what an extraction changes about the way in which pages are asked for.
	pace batch.Options

	mu sync.Mutex
	// home is where the first page turned out to be.
	home   *url.URL
	robots map[string]*Robots
	// delay is the longest Crawl-delay that the site has asked for, and nextStart when it has next passed.
	delay     time.Duration
	nextStart time.Time
}

// MaxPatterns bounds each list that every URL is matched against.
const MaxPatterns = 1000

// Open returns the ground of a crawl from the request's URL, with its login and proxy.
func Open(runs *engine.Engine, request engine.Request) (*Site, error) {
	start, err := web.ParseURL(request.URL)
	if err != nil {
		return nil, err
	}
	access := web.Access{Site: start, Login: start.User}
	start.User = nil
	if access.Proxy, err = web.ParseProxy(request.Proxy); err != nil {
		return nil, err
	}
	choice := logins.Choice{Cookies: request.Cookies, Connection: request.Connection, UseSaved: new(false)}
	if _, err := runs.Logins().Grant(&access, choice, "", strings.TrimPrefix(start.Hostname(), "www.")); err != nil {
		return nil, err
	}
	return &Site{Start: start, Web: runs.Web.Session(access), Log: slog.New(slog.DiscardHandler)}, nil
}

func (s *Site) say(id string, values map[string]any, english string, args ...any) error {
	if s.Translate != nil {
		return s.Translate(id, values)
	}
	return fmt.Errorf(english, args...)
}

// Matching reports whether a URL holds any of the patterns, in any case. In them * is any text and a final $ the end.
func Matching(patterns []string, target *url.URL) bool {
	if len(patterns) == 0 {
		return false
	}
	address := normalize(strings.ToLower(normalize(target.String())))
	for _, text := range patterns {
		if newPattern("*" + normalize(strings.ToLower(normalize(text)))).matches(address) {
			return true
		}
	}
	return false
}

// Home is the first page's address after its redirects, or nil until it has loaded.
func (s *Site) Home() *url.URL {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.home
}

func (s *Site) contains(target *url.URL) bool {
	home := s.Home()
	return bareHost(target) == bareHost(s.Start) || (home != nil && bareHost(target) == bareHost(home))
}

func bareHost(target *url.URL) string {
	return strings.TrimPrefix(target.Host, "www.")
}

// bars says why a URL is none of the crawl's business, whatever the link to it is like.
func (s *Site) bars(ctx context.Context, target *url.URL) Reason {
	switch {
	case !s.contains(target):
		return OffSite
	case Matching(s.Exclude, target):
		return Excluded
	}
	if robots, _ := s.Robots(ctx, target); !robots.Allows(target) {
		return Disallowed
	}
	return ""
}

// Judge says why a link on the page at from is not to be followed, or returns "".
func (s *Site) Judge(ctx context.Context, link Link, from *url.URL) Reason {
	if reason := s.bars(ctx, link.URL); reason != "" {
		return reason
	}
	return hazard(link, from)
}

// Robots returns the rules of a URL's origin. If they cannot be had it says why, once, and they allow nothing.
func (s *Site) Robots(ctx context.Context, target *url.URL) (*Robots, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	origin := web.Origin(target)
	if known := s.robots[origin]; known != nil {
		return known, nil
	}
	robots, err := s.fetchRobots(ctx, origin)
	if err != nil {
		robots = ParseRobots("user-agent: *\ndisallow: /")
	} else if s.IsOwn {
		robots.rules = nil
	}
	if s.robots == nil {
		s.robots = map[string]*Robots{}
	}
	s.robots[origin], s.delay = robots, max(s.delay, robots.delay)
	s.Log.Info("robots.txt", "origin", origin, "rules", len(robots.rules), "error", err)
	return robots, err
}

func (s *Site) fetchRobots(ctx context.Context, origin string) (*Robots, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := s.Web.Open(ctx, web.Request{URL: origin + "/robots.txt"})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	switch status := stream.Status; {
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return nil, fault.New(fault.HTTP, "%w", s.say("map.noRobots", map[string]any{"Status": status},
			"The site's robots.txt answered HTTP %d, which forbids crawling for now. Try again later.", status))
	case status >= http.StatusMultipleChoices:
		return &Robots{}, nil
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)), MaxRobotsBytes+1))
	if err != nil {
		return nil, web.LoadError(stream.URL, err)
	}
	whole := string(text)
	// Half a rule would say something else.
	if len(whole) > MaxRobotsBytes {
		whole = whole[:max(strings.LastIndexAny(whole, "\r\n"), 0)]
	}
	return ParseRobots(whole), nil
}

// Forbidden is the failure of a crawl whose first page robots.txt disallows.
type Forbidden struct{ error }

func (f Forbidden) Unwrap() error { return f.error }

// checkRobots is for an address that the caller named, or that such a one led to.
func (s *Site) checkRobots(ctx context.Context, target *url.URL) error {
	robots, err := s.Robots(ctx, target)
	if err == nil && !robots.Allows(target) {
		return Forbidden{fault.New(fault.Denied, "%w", s.say("map.forbidden", map[string]any{"URL": web.Show(target)},
			"The site's robots.txt does not allow crawling %s.", web.Show(target)))}
	}
	return err
}

func checkStatus(response *web.Response) error {
	if response.Status < http.StatusBadRequest {
		return nil
	}
	refusal := fault.Advise(web.StatusError(response.URL, response.Status), nil)
	return &fault.StatusError{Err: refusal, Status: response.Status, RetryAfter: web.RetryAfter(response.Header)}
}

// Delay is the longest Crawl-delay that the site has asked for so far.
func (s *Site) Delay() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.delay
}

// awaitTurn keeps the crawl's requests a Crawl-delay apart.
func (s *Site) awaitTurn(ctx context.Context) error {
	s.mu.Lock()
	wait := max(time.Until(s.nextStart), 0)
	s.nextStart = time.Now().Add(wait + s.delay)
	s.mu.Unlock()
	if wait == 0 {
		return nil
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// inTime gives each call of work requestTimeout.
func inTime[T any](work func(context.Context, *url.URL) (T, error)) func(context.Context, *url.URL) (T, error) {
	return func(ctx context.Context, target *url.URL) (T, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		return work(ctx, target)
	}
}

var errEnough = errors.New("enough")

// politely does work for each of some distinct URLs within the limit for its host, and again if the site
// is briefly unavailable. It passes the outcomes to done in order, until that returns false.
func politely[T any](ctx context.Context, s *Site, targets []*url.URL, atOnce int,
	work func(context.Context, *url.URL) (T, error), done func(index int, value T, err error) bool,
) error {
	type outcome struct {
		value T
		err   error
	}
	addresses, indexes, outcomes := make([]string, len(targets)), map[string]int{}, make([]*outcome, len(targets))
	for i, target := range targets {
		addresses[i], indexes[target.String()] = target.String(), i
	}
	run := func(ctx context.Context, request engine.Request) *engine.Result {
		if err := s.awaitTurn(ctx); err != nil {
			return engine.Failure("", request.URL, err)
		}
		i := indexes[request.URL]
		began := time.Now()
		value, err := work(ctx, targets[i])
		outcomes[i] = &outcome{value, err}
		return batch.ResultOf(err, began)
	}
	options := batch.Options{Hosts: s.Hosts, Concurrency: atOnce, Attempts: cmp.Or(s.pace.Attempts, attempts), OnPause: s.pace.OnPause}
	err := batch.Run(ctx, batch.URLs(addresses), options, run,
		func(item batch.Item, result *engine.Result) error {
			i := indexes[item.URL]
			made := outcomes[i]
			if outcomes[i] = nil; made == nil {
				made = &outcome{err: result.Err()}
			}
			if ctx.Err() == nil && !done(i, made.value, made.err) {
				return errEnough
			}
			return ctx.Err()
		})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
