package learn

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/compiler/site"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/heal"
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
	// calls, if not nil, do its work without a page.
	calls *compiler.Definition
	// described has what its selectors find.
	described heal.Outcome
}

// tryLearned runs the templates that only read on their samples, and keeps those that gave data on each.
// With describe it meanwhile has the elements of all described.
func (s *Service) tryLearned(ctx context.Context, work *SiteCrawl, descriptor *site.Descriptor, describe bool) (kept []*tried, warnings []string, err error) {
	var all []*tried
	var running errgroup.Group
	running.SetLimit(work.atOnce())
	for _, one := range site.Templates(descriptor) {
		learned := &tried{Learned: one}
		all = append(all, learned)
		compiled, _, err := catalog.CompileWith(one.Definition, workspace.Proofs{})
		if learned.failure = err; err == nil && !compiled.MayWrite() {
			running.Go(func() error {
				learned.failure = s.tryOneLearned(ctx, work, compiled, learned)
				return nil
			})
		}
		if err == nil && describe {
			running.Go(func() error {
				login := loginFor(descriptor, one.Origin, work.as(engine.Request{UseSavedCookies: new(false)}))
				learned.described = describeFirstSample(ctx, s.subjectFor(one.Definition, compiled, login))
				return nil
			})
		}
	}
	_ = running.Wait()
	for _, learned := range all {
		if learned.failure != nil {
			warnings = append(warnings, fmt.Sprintf("%s was left out. %v", learned.ID, learned.failure))
			continue
		}
		if learned.calls != nil {
			learned.Definition, learned.described = *learned.calls, heal.Outcome{}
		}
		kept = append(kept, learned)
	}
	return kept, warnings, ctx.Err()
}

// as adds the crawl's login and proxy to a sample's request.
func (work *SiteCrawl) as(sample engine.Request) engine.Request {
	sample.Cookies, sample.Connection, sample.Proxy = work.Cookies, work.Connection, work.Proxy
	sample.Repeat, sample.FixedSettings = true, true
	return sample
}

func (s *Service) tryOneLearned(ctx context.Context, work *SiteCrawl, compiled *template.Template, learned *tried) error {
	run := func(sample engine.Request) *engine.Result { return s.Engine.Run(ctx, compiled, work.as(sample)) }
	if compiled.Calls == nil {
		session, err := s.readingSession(ctx, work, compiled.Script, engine.SessionOptions{})
		if err != nil {
			return err
		}
		defer session.Close()
		run = func(sample engine.Request) *engine.Result {
			if err := session.Blank(ctx); err != nil {
				return engine.Failure(compiled.ID, sample.URL, err)
			}
			sample.FixedSettings = true
			return session.Run(ctx, compiled, sample)
		}
	}
	static := *compiled
	static.Engine = template.Static
	samples := catalog.SamplesOf(compiled, compiled.SampleURLs)
	agree := compiled.Calls == nil && engine.Obstacle(compiled) == ""
	for _, sample := range samples {
		result := run(sample)
		if !result.Success {
			return result.Err()
		} else if result.Lesson == nil {
			return fault.New(fault.NotVerified, "On %s it found nothing.", result.Meta.URL)
		}
		agree = agree && bytes.Equal(result.Data, s.Engine.Run(ctx, &static, work.as(sample)).Data)
	}
	if learned.needsNoBrowser = agree; !agree && work.Settings.Hybrid && compiled.Calls == nil && len(samples) > 0 {
		learned.calls = s.callsOf(ctx, work, compiled, samples[0])
	}
	return nil
}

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
