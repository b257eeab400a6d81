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

	// signInPage is the address with the sign-in form, and startsThere is set if the start led to it.
	signInPage  string
	startsThere bool
	// otherStart is a page to which the first need not link.
	otherStart string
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
	descriptor.Tokens = map[string]string{}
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
	// isOffered and offersWork say whether the first page's menu showed it, and whether its label was such as "New" or "Edit".
	isOffered, offersWork map[string]bool
	// below has the things that belong to each thing.
	below map[string]map[string]bool
	// clicks are to be tried once the links have been followed.
	clicks []click
	// pieces are the routes that answer with a piece of a page.
	pieces []string
	// isStyled is set if the first page has a title, a style or a script, as a piece does not.
	isStyled bool
	// addresses and anchors are those of each page, with their secrets.
	addresses map[int]*url.URL
	anchors   [][]site.Anchor
	// folder begins the addresses of the application, if the site has more than that.
	folder string
	// called has the text of a link to each address.
	called map[string]string
	// words counts the pages that have each.
	words map[string]int
	// rows are the titles in the lists of things.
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
		isOffered: map[string]bool{}, offersWork: map[string]bool{},
		addresses: map[int]*url.URL{}, anchors: make([][]site.Anchor, len(s.Pages)), called: map[string]string{},
	}, err
}

// Walk adds the site's pages, and tries its clicks, forms and searches, for which it keeps two fifths of its time.
// When ctx ends it fails, and the pages so far stay.
func (s *Survey) Walk(ctx context.Context, target Target) error {
	w, err := s.newWalker(ctx, target)
	if err != nil {
		return err
	}
	defer w.close()
	deadline, hasDeadline := ctx.Deadline()
	kept := 2 * time.Until(deadline) / 5
	stop, err := w.walk(ctx, func(*reading) (keep, more bool) {
		return true, !hasDeadline || s.SkipSearches || time.Until(deadline) > kept
	})
	if err != nil {
		return err
	} else if stop == crawl.AtLimit {
		stop = crawl.AtTimeout
	}
	if s.StoppedReason = string(stop); w.all[0].watchSockets(ctx) == nil {
		w.all[0].whileMuted(func() { w.tryClicks(ctx) })
		if !s.SkipSearches {
			w.trySearches(ctx)
			w.all[0].whileMuted(func() { w.rehearseForms(ctx) })
		}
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
			page, err := w.showing[target.String()].load(ctx, target)
			if other, invalid := web.ParseURL(w.otherStart); err == nil && invalid == nil {
				page.Links = append(page.Links, crawl.Link{URL: other})
			}
			return page, err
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
				w.visits[len(w.visits)-1].hasFailed = true
				if status := fault.StatusOf(err); status != http.StatusNotFound && status != http.StatusGone {
					w.Unanswered = append(w.Unanswered, site.PathOf(redacted(visit.Via.URL.String())))
				}
				w.warn("%s was left out. %v", web.Show(visit.Via.URL), err)
				return failure == nil
			}
			keep, more := judge(read)
			// Without the site's scripts, a piece of a page may lack fields and buttons.
			if route := w.Things.Route(read.shown.URL); keep && visit.Via.Depth > 0 && read.IsBare && w.isStyled {
				if !slices.Contains(w.pieces, route) {
					w.pieces = append(w.pieces, route)
				}
			} else if keep {
				read.IsNear = visit.Via.Depth <= 1
				w.isStyled = w.isStyled || (visit.Via.Depth == 0 && !read.IsBare)
				w.add(visit.Page.URL, read)
				last := &w.visits[len(w.visits)-1]
				last.repeats = slices.ContainsFunc(w.visits, func(earlier followed) bool { return earlier.looks == read.looks() })
				last.looks = read.looks()
				last.isIndex = read.List != nil && w.Things.RouteOfMost(read.List.Links) == w.Things.Route(read.shown.URL)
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
