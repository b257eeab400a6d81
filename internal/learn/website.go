package learn

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"apimemcp/compiler"
	"apimemcp/compiler/site"
	"apimemcp/internal/learn/survey"
	"apimemcp/internal/read"
	"apimemcp/internal/read/messages"
	"apimemcp/internal/read/sitemap"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Defaults and limits of a crawl that describes a site.
const (
	DefaultSiteDepth   = 5
	DefaultSitePages   = 70
	DefaultSiteTimeout = 10 * time.Minute
	maxSitePages       = 500
)

// SiteCrawl says which site to describe, and how far to go.
type SiteCrawl struct {
	// Request has the URL, the cookies, the proxy, the window and the time limit.
	engine.Request
	Settings site.Settings
	// Rank orders links for the goal. Nil does so by words.
	Rank survey.Ranker
	// HostRate is as for a Crawl.
	HostRate *float64
	// Progress, if not nil, is told of each page.
	Progress func(pages int, url string)

	skipSearches bool
	revisit      map[string]bool
	// signIn is the template that has signed the crawl in, if any, and state what Cookies then has.
	signIn *template.Template
	state  web.State
	// delayed is set once the site has asked for a Crawl-delay.
	delayed bool
}

func (work *SiteCrawl) check() error {
	work.Settings.Connection = cmp.Or(work.Connection, work.Settings.Connection)
	work.Connection, work.Timeout = work.Settings.Connection, cmp.Or(work.Timeout, DefaultSiteTimeout)
	if work.Settings.SignIn && work.Cookies+work.Connection != "" {
		return fault.New(fault.InvalidInput, "A crawl signs in, or has cookies or a connection. Choose one.")
	}
	_, err := web.ParseURL(work.URL)
	return messages.Explain(cmp.Or(err,
		messages.Within("depth", work.Settings.Depth, 0, sitemap.MaxDepth), messages.Within("maxPages", work.Settings.MaxPages, 1, maxSitePages),
		messages.Within("timeoutMs", int(work.Timeout.Milliseconds()), 1, int(time.Hour.Milliseconds())),
	))
}

// atOnce is how many browsers may be at a site together while it is learned or rescanned. A login
// gets one, since a site may lock or renew its session, and so does whoever watches or wants it slow.
func (work *SiteCrawl) atOnce() int {
	const most = 3
	isSlow := work.delayed || (work.HostRate != nil && *work.HostRate > 0 && *work.HostRate < batch.DefaultHostRate)
	if isSlow || work.Watch || work.Settings.SignIn || work.Cookies+work.Connection != "" {
		return 1
	}
	return min(most, runtime.GOMAXPROCS(0)+1)
}

// describeSite stores nothing. When its time is up it returns the pages that it has.
// It leaves in work the cookies that signing in gave.
func (s *Service) describeSite(ctx context.Context, work *SiteCrawl) (*site.Descriptor, []string, error) {
	if err := work.check(); err != nil {
		return nil, nil, err
	}
	domain, err := compiler.NormalizeDomain(read.SiteDomain(work.URL))
	if err != nil {
		return nil, nil, fault.New(fault.InvalidInput, "%w", err)
	}
	found := survey.New(&site.Descriptor{
		Format: site.Format, Version: 1, URL: template.RedactURL(work.URL), Domain: domain, CrawledAt: template.Timestamp(time.Now()), Settings: work.Settings,
	}, work.Rank)
	found.Progress, found.SkipSearches, found.Revisit = work.Progress, work.skipSearches, work.revisit
	limited, cancel := context.WithTimeout(ctx, work.Timeout)
	defer cancel()
	if work.Settings.SignIn {
		err = s.signInToSite(limited, work, found)
	}
	if err == nil {
		err = s.withTarget(work, func(target survey.Target) error { return found.Walk(limited, target) })
	}
	switch timedOut := limited.Err() != nil && ctx.Err() == nil; {
	case timedOut && len(found.Pages) > 0:
		found.StoppedReason = string(crawl.AtTimeout)
	case timedOut || (ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded)):
		return nil, nil, messages.Fault(fault.Timeout, "map.timeout", messages.Values{"URL": found.URL})
	case err != nil:
		return nil, nil, messages.Explain(err)
	}
	// The first page may have moved to another domain.
	if home := found.Pages[len(found.Pages)-1].URL; !engine.IsOnSite(&template.Template{Settings: template.Settings{Domain: domain}}, home) {
		found.Domain = read.SiteDomain(home)
	}
	return found.Descriptor, found.Warnings, nil
}

// readingSession opens a browser that has the crawl's login, and can send only GET and HEAD.
// Like a run, it loads images only for a script that reads them.
func (s *Service) readingSession(ctx context.Context, work *SiteCrawl, script template.Script, options engine.SessionOptions) (*engine.Session, error) {
	request := work.Request
	request.Timeout, request.Repeat, request.LowBandwidth = 0, true, new(!script.ReadsImages)
	return s.Engine.Open(ctx, request, options)
}

func (s *Service) withTarget(work *SiteCrawl, walk func(survey.Target) error) error {
	target, err := s.Read.CrawlSite(read.Crawl{Request: work.Request, Exclude: work.Settings.Skip, HostRate: work.HostRate})
	if err != nil {
		return err
	}
	target.IsOwn = work.Settings.IgnoreRobots
	open := func(ctx context.Context) (*engine.Session, error) {
		return s.readingSession(ctx, work, template.Script{}, engine.SessionOptions{})
	}
	// A site may have renewed the session's token, and ended the old one.
	ending := func(session *engine.Session) {
		if state, err := session.State(context.Background()); err == nil && work.signIn != nil {
			work.state.Cookies = state.Cookies
			// A blank page has no storage to show.
			if len(state.Origins) > 0 {
				work.state.Origins = state.Origins
			}
			work.Cookies = cookiesOf(work.state)
		}
	}
	err = walk(survey.Target{Site: target, Open: open, Ending: ending, AtOnce: work.atOnce(), SignedIn: work.Cookies+work.Connection != ""})
	work.delayed = target.Delay() > 0
	if _, isForbidden := errors.AsType[crawl.Forbidden](err); isForbidden {
		return fault.New(fault.Denied, "%v %s", err, survey.RobotsAdvice)
	}
	return err
}
