// Package survey crawls a site in Chromium and describes its pages, forms and lists. The only
// form that it sends is a search by GET.
package survey

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"apimemcp/compiler/site"
	"apimemcp/compiler/words"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// RobotsAdvice says how to learn pages that robots.txt disallows.
const RobotsAdvice = "If the site is your own, run `apimemcp from website` with --ignore-robots."

// Survey gathers the pages of one or more walks into a descriptor.
type Survey struct {
	*site.Descriptor
	Rank Ranker
	// Revisit has the paths of an earlier crawl's pages, which come first.
	Revisit map[string]bool
	// SkipSearches leaves search forms untried, and so without a description of their results.
	SkipSearches bool
	// Progress, if not nil, is told of each page.
	Progress func(pages int, url string)
	Warnings []string

	// known has the keys of what earlier pages had.
	known   []string
	formIDs map[string]string
	// scripted says of each selector of content whether scripts made it.
	scripted map[string]bool
	names    words.Names
}

// New starts a survey, whose links a nil Ranker orders by words.
func New(descriptor *site.Descriptor, rank Ranker) *Survey {
	if rank == nil {
		rank = ByWords
	}
	return &Survey{Descriptor: descriptor, Rank: rank, known: []string{}, formIDs: map[string]string{}, scripted: map[string]bool{}, names: words.Names{}}
}

type walker struct {
	*Survey
	*browsers
	// Settings may differ from the survey's.
	Settings site.Settings
	visits   []followed
	// inContent and counted say of each link whether it stood outside the menus, and whether its label had a count.
	inContent, counted map[string]bool
	// below has the things that belong to each thing.
	below map[string]map[string]bool
	// clicks are to be tried once the links have been followed.
	clicks []click
	// words counts the pages that have each.
	words map[string]int
	// rows are the titles in the longest list of things.
	rows     []string
	searches []search
	// barred has a few routes that robots.txt disallows.
	barred []string
}

func (s *Survey) newWalker(ctx context.Context, target Target) (*walker, error) {
	opened, err := openBrowsers(ctx, target)
	return &walker{
		Survey: s, browsers: opened, Settings: s.Settings,
		inContent: map[string]bool{}, counted: map[string]bool{}, below: map[string]map[string]bool{}, words: map[string]int{},
	}, err
}

// Walk adds the site's pages, and tries its searches, for which it keeps a quarter of its time. When ctx ends it fails, and the pages so far stay.
func (s *Survey) Walk(ctx context.Context, target Target) error {
	w, err := s.newWalker(ctx, target)
	if err != nil {
		return err
	}
	defer w.close()
	deadline, hasDeadline := ctx.Deadline()
	kept := time.Until(deadline) / 4
	stop, err := w.walk(ctx, func(*reading) (keep, more bool) {
		return true, !hasDeadline || s.SkipSearches || time.Until(deadline) > kept
	})
	if err != nil {
		return err
	} else if stop == crawl.AtLimit {
		stop = crawl.AtTimeout
	}
	w.tryClicks(ctx)
	if s.StoppedReason = string(stop); !s.SkipSearches {
		w.trySearches(ctx)
	}
	if len(w.barred) > 0 {
		s.warn("The site's robots.txt kept the crawl from pages such as %s. %s", strings.Join(w.barred, ", "), RobotsAdvice)
	}
	return ctx.Err()
}

// walk reads each page, and asks judge whether to keep it and whether to go on.
func (w *walker) walk(ctx context.Context, judge func(*reading) (keep, more bool)) (crawl.Stop, error) {
	var failure error
	stop, err := w.Site.Walk(ctx, crawl.Walk{
		Depth: w.Settings.Depth, MaxPages: w.Settings.MaxPages,
		Round: func(links []crawl.Found) int { return w.round(ctx, links) },
		Load: func(ctx context.Context, target *url.URL) (*crawl.Page, error) {
			return load(ctx, w.showing[target.String()], target)
		},
		Rank: func(links []crawl.Found) (now, later []crawl.Found) { return w.rank(ctx, links) },
		Visit: func(visit crawl.Loaded) bool {
			w.visits = append(w.visits, followed{address: visit.Via.URL.String()})
			if errors.As(visit.Err, new(*crawl.Barred)) || visit.Again {
				return true
			}
			for _, link := range visit.Found {
				w.noteBarred(link.URL, link.Skipped)
			}
			session := w.showing[visit.Via.URL.String()]
			read, err := (*reading)(nil), visit.Err
			if err == nil {
				read, err = w.read(ctx, session)
			}
			if err != nil {
				if failure = err; visit.Via.Depth > 0 {
					failure = w.replace(ctx, session, err)
				}
				if status := fault.StatusOf(err); status != http.StatusNotFound && status != http.StatusGone {
					w.Unanswered = append(w.Unanswered, site.PathOf(redacted(visit.Via.URL.String())))
				}
				w.warn("%s was left out. %v", web.Show(visit.Via.URL), err)
				return failure == nil
			}
			keep, more := judge(read)
			if keep {
				w.add(visit.Page.URL, read)
				last := &w.visits[len(w.visits)-1]
				last.repeats = slices.ContainsFunc(w.visits, func(earlier followed) bool { return earlier.looks == read.looks() })
				last.looks = read.looks()
				last.hasList, last.hasForm = read.List != nil, slices.ContainsFunc(read.Forms, func(form seenForm) bool { return !form.Everywhere && form.Purpose == "" })
			}
			if w.Progress != nil {
				w.Progress(len(w.visits), web.Show(visit.Page.URL))
			}
			return more
		},
	})
	return stop, errors.Join(failure, err)
}

// load takes a sign-in form as a page, whatever its status.
func load(ctx context.Context, session *engine.Session, target *url.URL) (*crawl.Page, error) {
	// An application that is given only another fragment may keep a part of what it showed.
	if target.Fragment != "" {
		if err := session.Blank(ctx); err != nil {
			return nil, err
		}
	}
	shown, err := session.Navigate(ctx, target.String())
	if code := fault.CodeOf(err); shown && (code == fault.LoginRequired || code == fault.HTTP) {
		if asks, _ := session.Evaluate(ctx, asksForLogin); string(asks) == "true" && session.Page().Status <= 403 {
			err = nil
		}
	}
	if err != nil {
		return nil, crawl.Failure(session, err)
	}
	return crawl.Shown(ctx, session, target)
}

func (w *walker) noteBarred(target *url.URL, reason crawl.Reason) {
	const most = 8
	if reason != crawl.Disallowed || len(w.barred) == most {
		return
	}
	if route := w.Things.Route(redacted(target.String())); !slices.Contains(w.barred, route) {
		w.barred = append(w.barred, route)
	}
}

func (s *Survey) warn(format string, args ...any) {
	const most = 20
	if len(s.Warnings) < most {
		s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
	}
}
