package app

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/compiler/site"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// atMaxTemplates is the stoppedReason of learning that found more templates than were wanted.
const atMaxTemplates = "maxTemplates"

// LearnedSite is what learning a site came to.
type LearnedSite struct {
	*Adopted
	Pages         int    `json:"pages"`
	StoppedReason string `json:"stoppedReason"`
	// Descriptor is the path of the site's description within the workspace.
	Descriptor string `json:"descriptor,omitempty"`
}

// SiteLesson is a crawl, and what to do with the templates that come of it.
type SiteLesson struct {
	SiteCrawl
	Adoption
	// MaxTemplates keeps only so many, the most useful first. Zero keeps all.
	MaxTemplates int
}

// siteName names a descriptor: as the user chose, or else by host and port.
func (l *SiteLesson) siteName() string {
	target, _ := web.ParseURL(l.URL)
	return freeID(cmp.Or(slug(l.Name), target.Host), nil)
}

// prepare refuses, before any page is loaded, what would fail at the end. It returns the descriptor that will be replaced.
func (a *App) prepare(lesson *SiteLesson) (*site.Descriptor, error) {
	if lesson.MaxTemplates < 0 {
		return nil, fault.New(fault.InvalidInput, "maxTemplates must be 1 or more.")
	}
	target, done, err := a.Destination(lesson.Adoption)
	defer done()
	if err := cmp.Or(err, lesson.check()); err != nil {
		return nil, err
	}
	old, err := target.Workspace.ReadSite(lesson.siteName())
	if old != nil && !lesson.Force && !lesson.DryRun {
		return nil, fault.New(fault.InvalidInput, "The workspace already has the site %s. Rescan it, give another name, or force its replacement.", lesson.siteName())
	}
	return old, err
}

// StartLearningSite is LearnSite as a run in the background.
func (a *App) StartLearningSite(ctx context.Context, lesson SiteLesson) (runID string, err error) {
	if _, err := a.prepare(&lesson); err != nil {
		return "", err
	}
	runID, _, err = a.StartTask(ctx, "learn_site", template.RedactURL(lesson.URL), false, func(ctx context.Context, report func(any)) (any, error) {
		lesson.Progress = func(pages int, url string) {
			report(map[string]any{"pages": pages, "maxPages": lesson.Settings.MaxPages, "url": url})
		}
		learned, err := a.LearnSite(ctx, lesson)
		if err != nil {
			return nil, err
		}
		return learned, nil
	})
	return runID, err
}

// LearnSite crawls a site, and stores its descriptor and a template for each form and kind of page.
// Those that only read are tried first, and left out if they fail.
func (a *App) LearnSite(ctx context.Context, lesson SiteLesson) (*LearnedSite, error) {
	old, err := a.prepare(&lesson)
	if err != nil {
		return nil, err
	}
	descriptor, warnings, err := a.describeSite(ctx, &lesson.SiteCrawl)
	if err != nil {
		return nil, err
	}
	learned, more, err := a.tryLearned(ctx, &lesson.SiteCrawl, site.Templates(descriptor))
	if warnings = append(warnings, more...); err != nil {
		return nil, err
	} else if len(learned) == 0 {
		return nil, fault.New(fault.NoTemplate, "Nothing was learned from %d pages. Start at another page, go deeper, or sign in. %s", len(descriptor.Pages), cmp.Or(warnings...))
	}
	reply := &LearnedSite{Pages: len(descriptor.Pages), StoppedReason: descriptor.StoppedReason}
	candidates := make([]Candidate, len(learned))
	for i, l := range learned {
		candidates[i] = Candidate{Definition: l.Definition, Notes: l.Notes}
	}
	how := lesson.Adoption
	how.Verify, how.Choose = false, lesson.limited(func() { reply.StoppedReason = atMaxTemplates })
	if reply.Adopted, err = a.Adopt(ctx, candidates, how); err != nil {
		return nil, err
	}
	reply.Warnings = append(warnings, reply.Warnings...)
	for i := range reply.Templates {
		proposed := &reply.Templates[i]
		if !proposed.MayWrite {
			proposed.Verified = new(true)
		}
		origin := learned[slices.IndexFunc(learned, func(l site.Learned) bool { return isSameWork(l.Definition, proposed.candidate.Definition) })].Origin
		origin.TemplateID = proposed.ID
		descriptor.Templates = append(descriptor.Templates, origin)
	}
	if lesson.DryRun {
		return reply, nil
	}
	if old != nil {
		descriptor.Version = old.Version + 1
	}
	reply.Descriptor = workspace.SitePath(lesson.siteName())
	target, done, err := a.Destination(how)
	defer done()
	if err != nil {
		return nil, err
	}
	return reply, target.Workspace.Update(func(tx *workspace.Tx) error { return tx.PutSite(lesson.siteName(), descriptor) })
}

// isSameWork sees through a new id or description.
func isSameWork(a, b compiler.Definition) bool {
	a.ID, a.Description = b.ID, b.Description
	return reflect.DeepEqual(a, b)
}

// limited is the lesson's Choose, which leaves out what comes after MaxTemplates.
func (l *SiteLesson) limited(full func()) func(Proposed) (string, error) {
	kept := 0
	return func(proposed Proposed) (id string, err error) {
		if l.MaxTemplates > 0 && kept == l.MaxTemplates {
			full()
			return "", nil
		}
		if id = proposed.ID; l.Choose != nil {
			id, err = l.Choose(proposed)
		}
		if id != "" {
			kept++
		}
		return id, err
	}
}

// tryLearned runs the templates that only read on their samples, and keeps those that gave data on each.
func (a *App) tryLearned(ctx context.Context, work *SiteCrawl, all []site.Learned) (kept []site.Learned, warnings []string, err error) {
	session, err := a.readingSession(ctx, work, engine.SessionOptions{})
	if err != nil {
		return nil, nil, err
	}
	defer session.Close()
	for _, learned := range all {
		if err := a.try(ctx, work, session, &learned); ctx.Err() != nil {
			return nil, nil, ctx.Err()
		} else if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s was left out. %v", learned.ID, err))
		} else {
			kept = append(kept, learned)
		}
	}
	return kept, warnings, nil
}

// as adds the crawl's login and proxy to a sample's request.
func (work *SiteCrawl) as(sample engine.Request) engine.Request {
	sample.Cookies, sample.Connection, sample.Proxy, sample.Repeat = work.Cookies, work.Connection, work.Proxy, true
	return sample
}

func (a *App) try(ctx context.Context, work *SiteCrawl, session *engine.Session, learned *site.Learned) error {
	compiled, _, err := compileWith(learned.Definition, workspace.Proofs{})
	if err != nil || compiled.MayWrite() {
		return err
	}
	static := *compiled
	static.Engine = template.Static
	samples := samplesOf(compiled, compiled.SampleURLs)
	agree := compiled.Calls == nil && engine.Obstacle(compiled) == ""
	for _, sample := range samples {
		var result *engine.Result
		if compiled.Calls != nil {
			result = a.engine.Run(ctx, compiled, work.as(sample))
		} else if err := session.Blank(ctx); err != nil {
			return err
		} else {
			result = session.Run(ctx, compiled, sample)
		}
		if !result.Success {
			return result.Err()
		} else if result.Empty {
			return fault.New(fault.NotVerified, "On %s it found nothing.", result.Meta.URL)
		}
		agree = agree && bytes.Equal(result.Data, a.engine.Run(ctx, &static, work.as(sample)).Data)
	}
	if agree {
		learned.Notes = append(learned.Notes, "It gives the same data without a browser, so `apimemcp optimize` can move it to the much faster engine auto.")
	} else if work.Settings.Hybrid && compiled.Calls == nil && learned.Origin.Form != "" {
		a.preferCalls(ctx, work, compiled, samples[0], learned)
	}
	return nil
}

// preferCalls replaces a search that the page's scripts answer by the call that they make, if that works alone.
func (a *App) preferCalls(ctx context.Context, work *SiteCrawl, compiled *template.Template, sample engine.Request, learned *site.Learned) {
	session, err := a.readingSession(ctx, work, engine.SessionOptions{SessionOptions: browser.SessionOptions{Record: true}})
	if err != nil {
		return
	}
	defer session.Close()
	result := session.Run(ctx, compiled, sample)
	traffic, err := session.Traffic(ctx)
	if err != nil || !result.Success {
		return
	}
	var typed struct{ Query string }
	_ = convert(sample.Input, &typed)
	candidate, err := har.LearnOne([]har.Recording{har.FromBrowser(traffic, har.Typed{Name: "query", Value: typed.Query})}, har.Goal{Data: result.Data})
	if err != nil || candidate.Source != "" || len(candidate.Logins) > 0 {
		return
	}
	candidate.ID, candidate.Description = learned.ID, "Search the site. Returns the JSON that its own page asks for."
	calls, _, err := compileWith(candidate.Definition, workspace.Proofs{})
	if err != nil {
		return
	}
	if replayed := a.engine.Run(ctx, calls, work.as(sample)); replayed.Success && !replayed.Empty {
		learned.Definition = candidate.Definition
	}
}
