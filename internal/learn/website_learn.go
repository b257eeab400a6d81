package learn

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/compiler/site"
	"apimemcp/internal/workspace"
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
	// SuggestAuto has the templates that gave the same data without a browser.
	SuggestAuto []string `json:"suggestAuto,omitempty"`
	// CanFollow counts the lists that follow would have joined with their details.
	CanFollow int `json:"canFollow,omitempty"`
	// Descriptor is the path of the site's description within the workspace.
	Descriptor string `json:"descriptor,omitempty"`
}

// SiteLesson is a crawl, and what to do with the templates that come of it.
type SiteLesson struct {
	SiteCrawl
	Adoption
	// MaxTemplates keeps only so many, the most useful first. Zero keeps all.
	MaxTemplates int
	// Follow adds, for each list whose rows lead to a learned detail, a template that gives both.
	Follow bool
}

// siteName names a descriptor: as the user chose, or else by host and port.
func (l *SiteLesson) siteName() string {
	target, _ := web.ParseURL(l.URL)
	return freeID(cmp.Or(slug(l.Name), target.Host), nil)
}

func (l *SiteLesson) checkLimit() error {
	if l.MaxTemplates < 0 {
		return fault.New(fault.InvalidInput, "maxTemplates must be 1 or more.")
	}
	return nil
}

// checkLesson refuses, before any page is loaded, what would fail at the end. It returns the descriptor that will be replaced.
func (s *Service) checkLesson(lesson *SiteLesson) (*site.Descriptor, error) {
	target, done, err := s.Destination(lesson.Adoption)
	defer done()
	if err := cmp.Or(lesson.checkLimit(), err, lesson.check()); err != nil {
		return nil, err
	}
	old, err := target.Workspace.ReadSite(lesson.siteName())
	if old != nil && !lesson.Force && !lesson.DryRun {
		return nil, fault.New(fault.InvalidInput, "The workspace already has the site %s. Rescan it, give another name, or force its replacement.", lesson.siteName())
	}
	return old, err
}

// StartLearningSite is LearnSite as a run in the background.
func (s *Service) StartLearningSite(ctx context.Context, lesson SiteLesson) (runID string, err error) {
	if _, err := s.checkLesson(&lesson); err != nil {
		return "", err
	}
	secret := lesson.Cookies+lesson.Connection != "" || lesson.Settings.SignIn
	runID, _, err = s.Jobs.StartTask(ctx, "learn_site", template.RedactURL(lesson.URL), secret, func(ctx context.Context, report func(any)) (any, error) {
		lesson.Progress = func(pages int, url string) {
			report(map[string]any{"pages": pages, "maxPages": lesson.Settings.MaxPages, "url": url})
		}
		learned, err := s.LearnSite(ctx, lesson)
		if err != nil {
			return nil, err
		}
		return learned, nil
	})
	return runID, err
}

// LearnSite crawls a site, and stores its descriptor and a template for each form and kind of page.
// Those that only read are tried first, and left out if they fail.
func (s *Service) LearnSite(ctx context.Context, lesson SiteLesson) (*LearnedSite, error) {
	old, err := s.checkLesson(&lesson)
	if err != nil {
		return nil, err
	}
	var notes []string
	lesson.Rank = lesson.rankWithClaude(func(note string) { notes = append(notes, note) })
	descriptor, warnings, err := s.describeSite(ctx, &lesson.SiteCrawl)
	if err != nil {
		return nil, err
	}
	learned, more, err := s.tryLearned(ctx, &lesson.SiteCrawl, descriptor, !lesson.DryRun)
	if warnings = append(warnings, more...); err != nil {
		return nil, err
	} else if len(learned) == 0 {
		return nil, fault.New(fault.NoTemplate, "Nothing was learned from %d pages. Start at another page, go deeper, or sign in. %s", len(descriptor.Pages),
			cmp.Or(warnings...))
	}
	reply := &LearnedSite{Pages: len(descriptor.Pages), StoppedReason: descriptor.StoppedReason}
	giveSignIn(descriptor, learned)
	candidates := make([]Candidate, len(learned))
	for i, l := range learned {
		candidates[i] = Candidate{Definition: l.Definition, Notes: l.Notes}
	}
	how := lesson.Adoption
	how.Verify, how.Choose = false, lesson.limited(func() { reply.StoppedReason = atMaxTemplates })
	if reply.Adopted, err = s.Adopt(ctx, candidates, how); err != nil {
		return nil, err
	}
	reply.Warnings = slices.Concat(notes, warnings, reply.Warnings)
	var sources []*tried
	for i := range reply.Templates {
		proposed := &reply.Templates[i]
		if !proposed.MayWrite {
			proposed.Verified = new(true)
		}
		source := learned[slices.IndexFunc(learned, func(l *tried) bool { return isSameWork(l.Definition, proposed.candidate.Definition) })]
		source.Origin.TemplateID = proposed.ID
		descriptor.Templates, sources = append(descriptor.Templates, source.Origin), append(sources, source)
		if source.needsNoBrowser {
			reply.SuggestAuto = append(reply.SuggestAuto, proposed.ID)
		}
	}
	if err := s.joinDetails(ctx, reply, sources, lesson); err != nil {
		return nil, err
	}
	if lesson.DryRun {
		return reply, nil
	}
	if old != nil {
		descriptor.Version = old.Version + 1
	}
	reply.Descriptor = workspace.SitePath(lesson.siteName())
	target, done, err := s.Destination(how)
	defer done()
	if err != nil {
		return nil, err
	}
	if err := target.Workspace.Update(func(tx *workspace.Tx) error { return tx.PutSite(lesson.siteName(), descriptor) }); err != nil {
		return nil, err
	}
	for _, source := range sources {
		id := source.Origin.TemplateID
		if stored, err := target.Catalog.Load(id); err == nil {
			target.Engine.Restart(stored, source.known)
		}
		if err := cmp.Or(target.ForgetElements(id), target.keepDescribed(id, source.described)); err != nil {
			reply.Warnings = append(reply.Warnings, undescribed(id, err))
		}
	}
	return reply, nil
}

// joinDetails adds, on request, a template for each list whose rows lead to a learned detail. Otherwise it says that it could.
func (s *Service) joinDetails(ctx context.Context, reply *LearnedSite, sources []*tried, lesson SiteLesson) error {
	var joined []Candidate
	for i, list := range sources {
		row := gjson.GetBytes(list.proved.data, "0")
		at := slices.IndexFunc(sources, func(detail *tried) bool { return list.FollowTo(&detail.Learned, "", row) != nil })
		if at < 0 {
			continue
		}
		candidate, detail := reply.Templates[i].candidate, reply.Templates[at].ID
		candidate.ID, candidate.Follow = reply.Templates[i].ID+"-with-details", list.FollowTo(&sources[at].Learned, detail, row)
		candidate.Description += " Each also has what " + detail + " gives."
		if candidate.Notes = nil; list.Requests == nil {
			candidate.URLPattern = site.Unchosen(candidate.ID)
		}
		joined = append(joined, candidate)
	}
	if joined == nil {
		return nil
	} else if !lesson.Follow {
		reply.CanFollow = len(joined)
		return nil
	}
	adopted, err := s.Adopt(ctx, joined, Adoption{Output: lesson.Output, DryRun: lesson.DryRun, Force: lesson.Force})
	if err == nil {
		reply.Templates, reply.Warnings = append(reply.Templates, adopted.Templates...), append(reply.Warnings, adopted.Warnings...)
	}
	return err
}

// loginFor leaves the crawl's cookies out for its sign-in form, which a site does not show to those who are signed in.
func loginFor(descriptor *site.Descriptor, origin site.Origin, login engine.Request) engine.Request {
	isBefore := func(page site.Page) bool { return !page.SignedIn && slices.Contains(origin.Pages, page.ID) }
	if descriptor.Settings.SignIn && slices.ContainsFunc(descriptor.Pages, isBefore) {
		login.Cookies = ""
	}
	return login
}

// isSameWork sees through a new id or description.
func isSameWork(a, b compiler.Definition) bool {
	a.ID, a.Description, a.SignIn = b.ID, b.Description, b.SignIn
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
