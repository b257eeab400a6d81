package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"apimemcp/compiler/site"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/report"
	"apimemcp/internal/read"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Rescan says what to look at again.
type Rescan struct {
	// Targets are names of learned sites, template ids or domains. None means all.
	Targets []string
	// Folder is that of another workspace.
	Folder string
	// Request has a login, a proxy, a window, the crawl's time limit, and a URL to use in place of the site's.
	engine.Request
	// Depth and MaxPages replace those of the last crawl.
	Depth    *int
	MaxPages int
	HostRate *float64
	NoHeal   bool
	Write    bool
	// Progress, if not nil, is told what is being looked at, from several goroutines.
	Progress func(what string)

	signingIn *sync.Mutex
}

type storedSite struct {
	name string
	*site.Descriptor
}

func (s storedSite) hasLogin() bool { return s.Settings.SignIn || s.Settings.Connection != "" }

// StartRescan is Rescan as a run in the background.
func (s *Service) StartRescan(ctx context.Context, work Rescan) (runID string, done <-chan *engine.Result, err error) {
	sites, _, err := s.chooseForRescan(work)
	if err != nil {
		return "", nil, err
	}
	secret := work.Cookies+work.Connection != "" || slices.ContainsFunc(sites, storedSite.hasLogin)
	return s.Jobs.StartTask(ctx, "rescan_site", template.RedactURL(work.URL), secret, func(ctx context.Context, tell func(any)) (any, error) {
		work.Progress = func(what string) { tell(map[string]string{"at": what}) }
		rescanned, err := s.Rescan(ctx, work)
		if err != nil {
			return nil, err
		}
		return rescanned, nil
	})
}

// Rescan crawls learned sites again, reports how they have changed, and examines and heals templates.
func (s *Service) Rescan(ctx context.Context, work Rescan) (*report.Rescan, error) {
	s, done, err := s.Destination(Adoption{Output: work.Folder})
	defer done()
	if err != nil {
		return nil, err
	}
	sites, ids, err := s.chooseForRescan(work)
	if err != nil {
		return nil, err
	}
	if work.Progress == nil {
		work.Progress = func(string) {}
	}
	rescanned := report.New(s.Workspace.Root(), time.Now())
	logins, atOnce := map[string]engine.Request{}, (&SiteCrawl{Request: work.Request, HostRate: work.HostRate}).atOnce()
	for _, stored := range sites {
		again := work.crawlOf(stored)
		if err := s.rescanSite(ctx, again, stored, work.Write, rescanned); err != nil && len(sites) == 1 {
			return nil, err
		} else if atOnce = min(atOnce, again.atOnce()); err != nil {
			rescanned.Failures = append(rescanned.Failures, report.Failure{Name: stored.name, Error: err.Error()})
			continue
		}
		for _, origin := range stored.Templates {
			logins[origin.TemplateID] = loginFor(stored.Descriptor, origin, again.Request)
		}
	}
	work.signingIn = new(sync.Mutex)
	parts := make([]*report.Rescan, len(ids))
	var running errgroup.Group
	running.SetLimit(atOnce)
	for i, id := range ids {
		login, isLearned := logins[id]
		if !isLearned {
			login = work.Request
		}
		running.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			parts[i] = rescanned.Part()
			work.Progress(id)
			if err := s.rescanTemplate(ctx, work, id, login, parts[i]); err != nil {
				parts[i].Failures = []report.Failure{{Name: id, Error: err.Error()}}
			}
			return ctx.Err()
		})
	}
	if running.Wait() != nil {
		return nil, fault.New(fault.Cancelled, "The rescan was cancelled.")
	}
	for i := range parts {
		rescanned.Include(parts[i])
	}
	rescanned.Sum()
	return rescanned, nil
}

func (s *Service) chooseForRescan(work Rescan) (sites []storedSite, ids []string, err error) {
	if err := cmp.Or(s.OwnerOnly("rescan templates"), batch.CheckHostRate(work.HostRate)); err != nil {
		return nil, nil, err
	}
	if work.URL != "" {
		if _, err := web.ParseURL(work.URL); err != nil {
			return nil, nil, err
		}
	}
	names, err := s.Workspace.Sites()
	entries, unreadable := s.Workspace.Entries()
	if err := cmp.Or(err, unreadable); err != nil {
		return nil, nil, err
	}
	unknown := slices.Clone(work.Targets)
	isWanted := func(names ...string) bool {
		isName := func(target string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, cmp.Or(read.SiteDomain(target), target)) })
		}
		unknown = slices.DeleteFunc(unknown, isName)
		return len(work.Targets) == 0 || slices.ContainsFunc(work.Targets, isName)
	}
	learned := map[string]bool{}
	for _, name := range names {
		descriptor, err := s.Workspace.ReadSite(name)
		if err != nil && isWanted(name) {
			return nil, nil, err
		} else if descriptor != nil && isWanted(name, descriptor.Domain) {
			sites = append(sites, storedSite{name, descriptor})
			for _, origin := range descriptor.Templates {
				learned[origin.TemplateID] = true
			}
		}
	}
	domains := map[string]bool{}
	for _, entry := range entries {
		if isWanted(entry.ID, catalog.DomainOf(entry)) || learned[entry.ID] {
			ids, domains[catalog.DomainOf(entry)] = append(ids, entry.ID), true
		}
	}
	switch {
	case len(unknown) > 0:
		return nil, nil, fault.New(fault.NoTemplate, "%s has no site, template or domain %.100q. List the templates, or name none to rescan all.",
			s.Workspace.Root(), unknown[0])
	case len(sites)+len(ids) == 0:
		return nil, nil, fault.New(fault.NoTemplate, "%s has nothing to rescan. Learn a site or register a template first.", s.Workspace.Root())
	case work.URL+work.Cookies+work.Connection != "" && max(len(sites), len(domains)) > 1:
		return nil, nil, fault.New(fault.InvalidInput, "A URL or a login is for one site, and several were chosen. Name the site or the template.")
	}
	return sites, ids, nil
}

// crawlOf repeats a site's last crawl.
func (work Rescan) crawlOf(old storedSite) *SiteCrawl {
	again := &SiteCrawl{
		Request: work.Request, Settings: old.Settings, HostRate: work.HostRate, revisit: map[string]bool{},
		Progress: func(_ int, url string) { work.Progress(url) },
	}
	for _, page := range old.Pages {
		again.revisit[site.PathOf(page.URL)] = true
	}
	again.URL, again.Settings.Depth = cmp.Or(work.URL, old.URL), *cmp.Or(work.Depth, &old.Settings.Depth)
	// A crawl that had reached its limit would report whatever lay beyond it as new.
	if pages := len(old.Pages); old.StoppedReason != string(crawl.AtMaxPages) {
		again.Settings.MaxPages = min(max(old.Settings.MaxPages, 2*pages, pages+5), maxSitePages)
	}
	again.Settings.MaxPages = cmp.Or(work.MaxPages, again.Settings.MaxPages)
	// A search's results are stored but not compared. Its template is examined in any case.
	again.skipSearches = !work.Write
	return again
}

// rescanSite leaves in again the login that the crawl had.
func (s *Service) rescanSite(ctx context.Context, again *SiteCrawl, old storedSite, write bool, rescanned *report.Rescan) error {
	if !old.hasLogin() && again.Cookies+again.Connection == "" && slices.ContainsFunc(old.Pages, func(page site.Page) bool { return page.SignedIn }) {
		return fault.New(fault.LoginRequired, "%s was learned with cookies. Give cookies again, or name its templates to rescan only those.", old.name)
	}
	now, warnings, err := s.describeSite(ctx, again)
	if err != nil {
		return err
	}
	rescanned.Notes = append(rescanned.Notes, warnings...)
	changes := site.Compare(old.Descriptor, now)
	isShort := now.StoppedReason == string(crawl.AtTimeout) || again.Settings.Depth < old.Settings.Depth || again.Settings.MaxPages < old.Settings.MaxPages
	isShort = isShort || slices.ContainsFunc(old.Pages, func(page site.Page) bool { return slices.Contains(now.Unanswered, site.PathOf(page.URL)) })
	if isShort {
		changes = slices.DeleteFunc(changes, func(c site.Change) bool { return c.ElementType == "page" && c.ChangeType == site.Removed })
		rescanned.Notes = append(rescanned.Notes,
			fmt.Sprintf("The crawl of %s was shorter than the last, so no page is taken for removed, and the stored description stays.", old.name))
	}
	rescanned.Changes = append(rescanned.Changes, changes...)
	now.Version, now.Templates = old.Version+1, old.Templates
	rescanned.Sites = append(rescanned.Sites, report.Site{
		Name: old.name, PreviousVersion: old.Version, NewVersion: now.Version, Pages: len(now.Pages), StoppedReason: now.StoppedReason,
	})
	if write && !isShort {
		rescanned.Written = append(rescanned.Written, workspace.SitePath(old.name))
		err = s.Workspace.Update(func(tx *workspace.Tx) error { return tx.PutSite(old.name, now) })
	}
	return err
}
