package learn

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/compiler/site"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/heal"
	"apimemcp/internal/learn/probe"
	"apimemcp/internal/learn/survey"
	"apimemcp/internal/traffic"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// tried is a learned template that was not seen to fail.
type tried struct {
	site.Learned
	needsNoBrowser bool
	failure        error
	// data is what it gave for its first example.
	data json.RawMessage
	// described has what its selectors find.
	described heal.Outcome
}

// trial is the trying of one crawl's templates.
type trial struct {
	*Service
	work *SiteCrawl
	// heeded has, for each place of a subject that a read has tried, whether it chooses the page.
	heeded sync.Map
	// idle has the browsers between templates, which keep the site's scripts at hand.
	idle chan *engine.Session
}

// tryLearned keeps the templates that are proved: a read by its data, and a write by the page that each of its inputs chooses.
// With describe it has the elements of those described.
func (s *Service) tryLearned(ctx context.Context, work *SiteCrawl, descriptor *site.Descriptor, describe bool) (kept []*tried, warnings []string, err error) {
	var all []*tried
	var running errgroup.Group
	running.SetLimit(work.atOnce())
	t := &trial{Service: s, work: work, idle: make(chan *engine.Session, work.atOnce())}
	for _, one := range site.Templates(descriptor) {
		learned := &tried{Learned: one}
		all = append(all, learned)
		running.Go(func() error {
			if learned.failure = t.try(ctx, learned); learned.failure == nil && describe {
				t.describe(ctx, learned, descriptor)
			}
			return nil
		})
	}
	_ = running.Wait()
	close(t.idle)
	for session := range t.idle {
		session.Close()
	}
	var named []*site.Learned
	for _, learned := range all {
		isDuplicate := slices.ContainsFunc(kept, func(other *tried) bool {
			return learned.data != nil && bytes.Equal(learned.data, other.data) && (other.Form == nil) == (learned.Form == nil)
		})
		if learned.failure != nil {
			warnings = append(warnings, fmt.Sprintf("%s was left out. %v", learned.ID, learned.failure))
		} else if !isDuplicate {
			kept, named = append(kept, learned), append(named, &learned.Learned)
		}
	}
	site.Distinguish(named)
	return kept, warnings, ctx.Err()
}

func (t *trial) describe(ctx context.Context, learned *tried, descriptor *site.Descriptor) {
	if compiled, err := compile(learned.Definition); err == nil && (compiled.Calls == nil || learned.Source != "") {
		login := loginFor(descriptor, learned.Origin, t.work.as(engine.Request{UseSavedCookies: new(false)}))
		learned.described = describeFirstSample(ctx, t.subjectFor(learned.Definition, compiled, login))
	}
}

func compile(definition compiler.Definition) (*template.Template, error) {
	compiled, _, err := catalog.CompileWith(definition, workspace.Proofs{})
	return compiled, err
}

// as adds the crawl's login and proxy to a sample's request.
func (work *SiteCrawl) as(sample engine.Request) engine.Request {
	sample.Cookies, sample.Connection, sample.Proxy = work.Cookies, work.Connection, work.Proxy
	sample.Repeat, sample.FixedSettings = true, true
	return sample
}

// browser lends one. A script that reads images needs one of its own.
func (t *trial) browser(ctx context.Context, script template.Script) (session *engine.Session, release func(), err error) {
	if !script.ReadsImages {
		select {
		case session = <-t.idle:
		default:
		}
	}
	if session == nil || session.Err() != nil {
		session, err = t.readingSession(ctx, t.work, script, engine.SessionOptions{})
	}
	return session, func() {
		if script.ReadsImages {
			session.Close()
		} else {
			t.idle <- session
		}
	}, err
}

func (t *trial) try(ctx context.Context, learned *tried) error {
	compiled, err := compile(learned.Definition)
	if err != nil || (compiled.MayWrite() && learned.Subjects == nil) {
		return err
	}
	session, release, err := t.browser(ctx, compiled.Script)
	if err != nil {
		return err
	}
	defer release()
	if compiled.MayWrite() {
		return t.tryWrite(ctx, session, compiled, learned)
	}
	return t.tryRead(ctx, compiled, learned, func(compiled *template.Template, sample engine.Request) *engine.Result {
		if compiled.Calls != nil {
			return t.Engine.Run(ctx, compiled, t.work.as(sample))
		} else if err := session.Blank(ctx); err != nil {
			return engine.Failure(compiled.ID, sample.URL, err)
		}
		sample.FixedSettings = true
		return session.Run(ctx, compiled, sample)
	})
}

// tryWrite sends nothing. An input that does not choose the page is taken away, and with it a form that would then always change one crawled thing.
func (t *trial) tryWrite(ctx context.Context, session *engine.Session, compiled *template.Template, learned *tried) error {
	subjects := learned.Subjects
	for i, subject := range subjects {
		if heeded, _ := t.heeded.Load("write " + subject.Place); heeded == true && i < len(subjects)-1 {
			continue
		}
		values := map[string]string{}
		for _, other := range subjects {
			values[other.Name] = other.Value
		}
		values[subject.Name] = subject.Unknown()
		isHeeded := survey.Heeds(ctx, session, template.FillURL(compiled.FixedTargetURL, values), subject.Unknown(),
			func() bool { return survey.Shows(ctx, session, learned.Form) })
		if t.heeded.Store("write "+subject.Place, isHeeded); isHeeded {
			continue
		} else if i == len(subjects)-1 && learned.Form.Opener == nil && !subject.IsGuess {
			return fault.New(fault.NotVerified, "Its page is the same for an unknown %s, so it might write to another.", subject.Name)
		}
		learned.Fix(subject)
	}
	return nil
}

func (t *trial) tryRead(ctx context.Context, compiled *template.Template, learned *tried, run runner) error {
	samples := t.Catalog.OrFixedTarget(compiled, catalog.SamplesOf(compiled, compiled.SampleURLs))
	static := *compiled
	static.Engine = template.Static
	agree := compiled.Calls == nil && engine.Obstacle(compiled) == ""
	var proved []proof
	for _, sample := range samples {
		result := run(compiled, sample)
		if err := checkData(result); err != nil {
			return err
		}
		proved = append(proved, proof{sample, result.Data})
		agree = agree && bytes.Equal(result.Data, t.Engine.Run(ctx, &static, t.work.as(sample)).Data)
	}
	if proved == nil {
		return fault.New(fault.NotVerified, "It has no example to be tried with.")
	} else if len(proved) > 1 && bytes.Equal(proved[0].data, proved[1].data) {
		return fault.New(fault.NotVerified, "It gave the same data for two pages.")
	}
	if learned.Form != nil && !dependsOn(compiled, proved, "query", site.Nonsense, run) {
		return fault.New(fault.NotVerified, "It gave the same results for a word that the site does not have.")
	}
	for i, subject := range learned.Subjects {
		isInnermost := i == len(learned.Subjects)-1
		if _, isKnown := t.heeded.Load(subject.Place); isKnown && !isInnermost {
			continue
		} else if dependsOn(compiled, proved, subject.Name, subject.Unknown(), run) {
			t.heeded.Store(subject.Place, true)
		} else if isInnermost {
			return fault.New(fault.NotVerified, "It gave the same data for another %s.", subject.Name)
		}
	}
	for _, filter := range learned.Filters {
		if !dependsOn(compiled, proved[:1], filter.Name, filter.Value, run) {
			learned.Fix(site.Subject{Name: filter.Name})
		}
	}
	learned.data, learned.needsNoBrowser = proved[0].data, agree
	if !agree && t.work.Settings.Hybrid && compiled.Calls == nil {
		if calls := t.callsOf(ctx, t.work, compiled, samples[0]); calls != nil {
			learned.Definition, learned.Leads = *calls, ""
			return nil
		}
	}
	learned.Paginate = probe.FirstPager(learned.Pagers, func(pager *template.Paginate) *engine.Result {
		definition := learned.Definition
		definition.Paginate = pager
		paged, err := compile(definition)
		if err != nil {
			return engine.Failure(compiled.ID, "", err)
		}
		return run(paged, samples[0])
	})
	// The best results come first, and a common word has no end of them.
	if learned.Form != nil && learned.Paginate != nil {
		learned.Paginate.MaxPages = searchPages
	}
	return nil
}

const searchPages = 3

// callsOf is the call by which a page's scripts answer a search, if that works alone.
func (s *Service) callsOf(ctx context.Context, work *SiteCrawl, compiled *template.Template, sample engine.Request) *compiler.Definition {
	var typed struct{ Query string }
	if json.Unmarshal(sample.Input, &typed) != nil || typed.Query == "" {
		return nil
	}
	var recorder traffic.Recorder
	session, err := s.readingSession(ctx, work, compiled.Script,
		engine.SessionOptions{SessionOptions: browser.SessionOptions{Hooks: []browser.Hook{recorder.Attach}}})
	if err != nil {
		return nil
	}
	defer session.Close()
	result := session.Run(ctx, compiled, sample)
	exchanges, err := recorder.Exchanges(ctx)
	if err != nil || !result.Success {
		return nil
	}
	candidate, err := har.LearnOne([]har.Recording{traffic.Recording(exchanges, har.Typed{Name: "query", Value: typed.Query})}, har.Goal{Data: result.Data})
	if err != nil || candidate.Source != "" || len(candidate.Logins) > 0 {
		return nil
	}
	candidate.ID, candidate.Description = compiled.ID, "Search the site. Returns the JSON that its own page asks for."
	calls, _, err := catalog.CompileWith(candidate.Definition, workspace.Proofs{})
	if err != nil {
		return nil
	}
	if replayed := s.Engine.Run(ctx, calls, work.as(sample)); !replayed.Success || replayed.Empty {
		return nil
	}
	return &candidate.Definition
}
