// Package survey crawls a site in Chromium and describes its pages, forms and lists. The only
// form that it sends is a search by GET.
package survey

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"apimemcp/compiler/site"
	"apimemcp/compiler/words"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// Survey gathers the pages of one or more walks into a descriptor.
type Survey struct {
	*site.Descriptor
	Rank Ranker
	// SkipSearches leaves search forms untried, and so without a description of their results.
	SkipSearches bool
	// Progress, if not nil, is told of each page.
	Progress func(pages int, url string)
	Warnings []string

	// known has the keys of what earlier pages had.
	known   []string
	formIDs map[string]string
	names   words.Names
}

// New starts a survey, whose links a nil Ranker orders by words.
func New(descriptor *site.Descriptor, rank Ranker) *Survey {
	if rank == nil {
		rank = ByWords
	}
	return &Survey{Descriptor: descriptor, Rank: rank, known: []string{}, formIDs: map[string]string{}, names: words.Names{}}
}

type walker struct {
	*Survey
	*browsers
	// Settings may differ from the survey's.
	Settings site.Settings
	// loaded counts pages, shapes those of each shape of URL, and verbs the links that had each.
	loaded        int
	shapes, verbs map[string]int
	passedOver    bool
	// words counts the pages that have each.
	words    map[string]int
	searches []search
}

func (s *Survey) newWalker(ctx context.Context, target Target) (*walker, error) {
	opened, err := openBrowsers(ctx, target)
	return &walker{Survey: s, browsers: opened, Settings: s.Settings, shapes: map[string]int{}, verbs: map[string]int{}, words: map[string]int{}}, err
}

// Walk adds the site's pages, and tries its searches. When ctx ends it fails, and the pages so far stay.
func (s *Survey) Walk(ctx context.Context, target Target) error {
	w, err := s.newWalker(ctx, target)
	if err != nil {
		return err
	}
	defer w.close()
	stop, err := w.walk(ctx, func(*reading) (keep, more bool) { return true, true })
	if err != nil {
		return err
	}
	if w.passedOver {
		stop = crawl.AtMaxPages
	}
	if s.StoppedReason = string(stop); !s.SkipSearches {
		w.trySearches(ctx)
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
		Rank: func(links []crawl.Found) []crawl.Found { return w.rank(ctx, links) },
		Visit: func(visit crawl.Loaded) bool {
			w.loaded++
			w.shapes[site.Shape(visit.Via.URL.String())]++
			if errors.As(visit.Err, new(*crawl.Barred)) || visit.Again {
				return true
			}
			session := w.showing[visit.Via.URL.String()]
			read, err := (*reading)(nil), visit.Err
			if err == nil {
				read, err = w.read(ctx, session)
			}
			if err != nil {
				if failure = session.Err(); visit.Via.Depth == 0 {
					failure = err
				}
				if status := fault.StatusOf(err); status != http.StatusNotFound && status != http.StatusGone {
					w.Unanswered = append(w.Unanswered, site.PathOf(redacted(visit.Via.URL.String())))
				}
				w.warn("%s was left out. %v", web.Show(visit.Via.URL), err)
				return failure == nil
			}
			keep, more := judge(read)
			if keep {
				w.add(visit, read)
			}
			if w.Progress != nil {
				w.Progress(w.loaded, web.Show(visit.Page.URL))
			}
			return more
		},
	})
	return stop, errors.Join(failure, err)
}

// load takes a sign-in form as a page, whatever its status.
func load(ctx context.Context, session *engine.Session, target *url.URL) (*crawl.Page, error) {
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

func (s *Survey) warn(format string, args ...any) {
	const most = 20
	if len(s.Warnings) < most {
		s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
	}
}
