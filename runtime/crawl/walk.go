package crawl

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"net/url"
	"slices"

	"apimemcp/runtime/web"
)

// maxKnown limits the distinct URLs that a Walk remembers.
const maxKnown = 500_000

// Stop says why a crawl ended.
type Stop string

// These are part of the wire format.
const (
	Complete   Stop = "complete"
	AtDepth    Stop = "depth"
	AtMaxPages Stop = "maxPages"
	// AtLimit is a stop that the caller asked for.
	AtLimit   Stop = "limit"
	AtTimeout Stop = "timeout"
	// AtBarren is an extraction's stop after MaxBarren.
	AtBarren Stop = "noNewPages"
	// AtSitemaps ends an extraction that has done all it knew of, but could not read all of the sitemaps.
	AtSitemaps Stop = "sitemaps"
)

// Found is a link to a URL that the walk had not met.
type Found struct {
	Link
	// Depth counts the links from the first page.
	Depth int
	// Skipped says why it is not followed, if it is not.
	Skipped Reason
}

// Loaded is a page that was loaded, or that failed to.
type Loaded struct {
	// Via is the link that led to it.
	Via Found
	// Page is nil if Err says why. A *Barred means that it led off the crawl's ground.
	Page *Page
	Err  error
	// Again is set if a redirect ended on a page that was visited before.
	Again bool
	// Found are its new links within the site.
	Found []Found
	// acting are the URLs, known before, that it shows to be actions.
	acting []urlHash
}

// Walk says how far to go through a site's links, nearest first.
type Walk struct {
	Load Loader
	// Concurrency is how many pages Load is given at once, within the host's limit. Zero means one.
	Concurrency int
	// Round, if not nil, replaces Concurrency for a Load whose browsers must stay on their pages until Visit has them.
	// It is given the links that wait, and returns how many of the first to load before it is asked again.
	Round func([]Found) int
	// Depth is how many links away from the first page a loaded page may be.
	Depth    int
	MaxPages int
	// Rank, if not nil, is given the links that wait. It returns those to follow now, best first, and those to be asked about again.
	Rank func(waiting []Found) (now, later []Found)
	// Visit gets each page in turn, and returns whether to go on. Later pages may be loading.
	Visit func(Loaded) bool
}

// standing is what a walk knows of a URL.
type standing uint64

const (
	known standing = 1 << iota
	visited
	// acting is for a URL that some link has shown to be an action.
	acting
	// An extraction also notes which URLs it has queued, and which a sitemap lists. The bits above those are a hash of a page's data.
	queued
	listed
	dataShift = iota
)

// urlHash stands for a URL's Key, so that a million of them take little room. It is the same in every process.
type urlHash uint64

func hashOf(text string) urlHash {
	sum := sha256.Sum256([]byte(text))
	return urlHash(binary.LittleEndian.Uint64(sum[:]))
}

// frontier is what a walk knows and has yet to see.
type frontier struct {
	*Site
	urls map[urlHash]standing
	// Links beyond the first room URLs are passed over.
	room int
	next []Found
}

func (s *Site) newFrontier(room int) *frontier {
	return &frontier{Site: s, urls: map[urlHash]standing{hashOf(Key(s.Start)): known}, room: room, next: []Found{{Link: Link{URL: s.Start}}}}
}

func (f *frontier) is(target *url.URL, anyOf standing) bool {
	return f.urls[hashOf(Key(target))]&anyOf != 0
}

// Walk fails if the first page does or ctx ends. The failures of other pages go to Visit.
func (s *Site) Walk(ctx context.Context, walk Walk) (Stop, error) {
	if err := s.checkRobots(ctx, s.Start); err != nil {
		return "", err
	}
	f := s.newFrontier(maxKnown)
	walk.Load = inTime(walk.Load)
	stop := Complete
	for left := walk.MaxPages; len(f.next) > 0; {
		level := slices.DeleteFunc(f.next, func(found Found) bool {
			if found.Depth > walk.Depth {
				stop = AtDepth
			}
			return found.Depth > walk.Depth || f.is(found.URL, acting|visited)
		})
		if f.next = nil; walk.Rank != nil && left < walk.MaxPages {
			level, f.next = walk.Rank(level)
		}
		switch err := f.load(ctx, walk, level[:min(left, len(level))]); {
		case errors.Is(err, errEnough):
			return AtLimit, nil
		case err != nil:
			return "", err
		}
		if left -= len(level); left < 0 {
			return AtMaxPages, nil
		}
	}
	return stop, nil
}

// Key is the same for URLs that differ only in scheme, in "www." or in how they are escaped.
func Key(target *url.URL) string {
	return bareHost(target) + normalize(target.RequestURI()) + "#" + target.Fragment
}

func (f *frontier) load(ctx context.Context, walk Walk, level []Found) error {
	targets := make([]*url.URL, len(level))
	for i, found := range level {
		targets[i] = found.URL
	}
	var failure error
	done := func(i int, page *Page, err error) bool {
		visit := Loaded{Via: level[i], Page: page, Err: err}
		f.Log.Info("page", "url", web.Show(targets[i]), "depth", visit.Via.Depth, "error", err)
		if err != nil && visit.Via.Depth == 0 {
			failure = err
			return false
		}
		if err == nil {
			f.arrive(ctx, &visit)
		}
		return walk.Visit(visit)
	}
	for first, size := 0, len(targets); first < len(targets); first += size {
		atOnce := max(walk.Concurrency, 1)
		if walk.Round != nil {
			size = walk.Round(level[first:])
			atOnce = size
		}
		err := politely(ctx, f.Site, targets[first:first+size], atOnce, walk.Load, func(i int, page *Page, err error) bool { return done(first+i, page, err) })
		if err != nil {
			return cmp.Or(failure, err)
		}
	}
	return nil
}

// arrive takes in a page's links.
func (f *frontier) arrive(ctx context.Context, visit *Loaded) {
	page := visit.Page
	if visit.Via.Depth == 0 {
		f.mu.Lock()
		f.home = page.URL
		f.mu.Unlock()
	} else if reason := f.bars(ctx, page.URL); reason != "" {
		visit.Page, visit.Err = nil, &Barred{reason}
		return
	}
	key := hashOf(Key(page.URL))
	visit.Again = f.urls[key]&visited != 0
	f.urls[key] |= known | visited
	for _, link := range page.Links {
		if !f.contains(link.URL) {
			continue
		}
		key := hashOf(Key(link.URL))
		if was := f.urls[key]; was&known != 0 || len(f.urls) >= f.room {
			// An icon may come before the link that says Delete.
			if was&(known|visited|acting) == known && link.saysAction() {
				f.urls[key] |= acting
				visit.acting = append(visit.acting, key)
			}
			continue
		}
		f.urls[key] |= known
		found := Found{Link: link, Depth: visit.Via.Depth + 1, Skipped: f.Judge(ctx, link, page.URL)}
		if visit.Found = append(visit.Found, found); found.Skipped == "" {
			f.next = append(f.next, found)
		}
	}
	for i, found := range visit.Found {
		if found.Skipped == "" && len(visit.acting) > 0 && f.is(found.URL, acting) {
			visit.Found[i].Skipped = Action
		}
	}
}
