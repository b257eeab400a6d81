package learn

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"apimemcp/compiler"
	"apimemcp/compiler/site"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/heal"
	"apimemcp/internal/learn/probe"
	"apimemcp/internal/learn/survey"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// tried is a learned template that was not seen to fail.
type tried struct {
	site.Learned
	needsNoBrowser bool
	failure        error
	// proved is its first example.
	proved proof
	// known is what its examples showed, by which its runs are judged.
	known *template.Knowledge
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
	idle chan *survey.Browser
}

// tryLearned keeps the templates that are proved: a read by its data, and a write by the page that each of its inputs chooses.
// With describe it has the elements of those described.
func (s *Service) tryLearned(ctx context.Context, work *SiteCrawl, descriptor *site.Descriptor, describe bool) (kept []*tried, warnings []string, err error) {
	var all []*tried
	for _, one := range site.Templates(descriptor) {
		all = append(all, &tried{Learned: one})
	}
	t := &trial{Service: s, work: work, idle: make(chan *survey.Browser, work.atOnce())}
	each := func(do func(*tried)) {
		var running errgroup.Group
		running.SetLimit(work.atOnce())
		for _, learned := range all {
			running.Go(func() error { do(learned); return nil })
		}
		_ = running.Wait()
	}
	// What a page's own call gives need not be read from the page.
	for _, byCalls := range []bool{true, false} {
		each(func(learned *tried) {
			if (learned.Requests != nil) == byCalls {
				learned.failure = t.try(ctx, learned)
			}
		})
		all = slices.DeleteFunc(slices.Clone(all), func(learned *tried) bool {
			return slices.ContainsFunc(all, func(other *tried) bool { return other.failure == nil && other.Replaces(&learned.Learned) })
		})
	}
	var named []*site.Learned
	for _, learned := range all {
		if learned.failure != nil {
			warnings = append(warnings, fmt.Sprintf("%s was left out. %v", learned.ID, learned.failure))
		} else if !slices.ContainsFunc(kept, func(other *tried) bool { return t.doesWorkOf(ctx, other, learned) }) {
			kept, named = append(kept, learned), append(named, &learned.Learned)
		}
	}
	close(t.idle)
	for session := range t.idle {
		session.Close()
	}
	if all = kept; describe {
		each(func(learned *tried) { t.describe(ctx, learned, descriptor) })
	}
	site.Distinguish(named)
	return kept, warnings, ctx.Err()
}

// doesWorkOf reports whether one template gives another's data: as it is, or when it is given that one's thing, which has a page in several lists.
func (t *trial) doesWorkOf(ctx context.Context, one, other *tried) bool {
	switch {
	case one.proved.data == nil || other.proved.data == nil || (one.Query == "") != (other.Query == ""):
		return false
	case bytes.Equal(one.proved.data, other.proved.data):
		return true
	case one.ID != other.ID || one.Reads == "" || one.Requests != nil || len(one.Subjects) != 1 || other.Subjects == nil:
		return false
	}
	compiled, err := compile(one.Definition)
	if err != nil {
		return false
	}
	input, _ := json.Marshal(map[string]string{one.Subjects[0].Name: other.Subjects[len(other.Subjects)-1].Value})
	title := gjson.GetBytes(t.run(ctx, compiled, engine.Request{Input: input, Sample: true}).Data, "title")
	return title.Exists() && title.Raw == gjson.GetBytes(other.proved.data, "title").Raw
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

// withBrowser lends one. A script that reads images needs one of its own.
func (t *trial) withBrowser(ctx context.Context, script template.Script, use func(*engine.Session) error) error {
	var lent *survey.Browser
	if !script.ReadsImages {
		select {
		case lent = <-t.idle:
		default:
		}
	}
	if lent == nil || lent.Err() != nil {
		session, err := t.readingSession(ctx, t.work, script, engine.SessionOptions{})
		if err != nil {
			return err
		} else if lent, err = survey.NewBrowser(ctx, session); err != nil {
			return err
		}
	}
	if script.ReadsImages {
		defer lent.Close()
	} else {
		defer func() { t.idle <- lent }()
	}
	return use(lent.Session)
}

// run changes nothing. Requests are signed in as they will be, since they may need the session's tokens.
func (t *trial) run(ctx context.Context, compiled *template.Template, sample engine.Request) (result *engine.Result) {
	if sample.FixedSettings = true; compiled.Calls != nil && t.work.signIn != nil {
		linked := *compiled
		linked.SignInBy, sample.Proxy = t.work.signIn, t.work.Proxy
		return t.Engine.Run(ctx, &linked, sample)
	} else if compiled.Calls != nil {
		return t.Engine.Run(ctx, compiled, t.work.as(sample))
	}
	if err := t.withBrowser(ctx, compiled.Script, func(session *engine.Session) (err error) {
		if err = session.Blank(ctx); err == nil {
			result = session.Run(ctx, compiled, sample)
		}
		return err
	}); err != nil {
		return engine.Failure(compiled.ID, sample.URL, err)
	}
	return result
}

func (t *trial) try(ctx context.Context, learned *tried) error {
	compiled, err := compile(learned.Definition)
	if err != nil || (compiled.MayWrite() && learned.Subjects == nil) {
		return err
	} else if compiled.MayWrite() {
		return t.withBrowser(ctx, compiled.Script, func(session *engine.Session) error { return t.tryWrite(ctx, session, compiled, learned) })
	}
	run := func(compiled *template.Template, sample engine.Request) *engine.Result {
		return t.run(ctx, compiled, sample)
	}
	if err := t.tryRead(ctx, compiled, learned, run); err != nil {
		return err
	}
	learned.tryPagers(run)
	return nil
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
		} else if i == len(subjects)-1 && !learned.Form.OpensToCreate() && !subject.IsGuess {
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
		proved, learned.known = append(proved, proof{sample, result.Data}), learned.known.Merge(result.Lesson)
		agree = agree && bytes.Equal(result.Data, t.Engine.Run(ctx, &static, t.work.as(sample)).Data)
	}
	if proved == nil {
		return fault.New(fault.NotVerified, "It has no example to be tried with.")
	} else if len(proved) > 1 && bytes.Equal(proved[0].data, proved[1].data) && !learned.IsView {
		return fault.New(fault.NotVerified, "It gave the same data for two pages.")
	}
	if learned.Query != "" && !dependsOn(compiled, proved, "query", site.Nonsense, run) {
		return fault.New(fault.NotVerified, "It gave the same results for a word that the site does not have.")
	}
	for i, subject := range learned.Subjects {
		isInnermost := i == len(learned.Subjects)-1
		switch _, isKnown := t.heeded.Load(subject.Place); {
		case isKnown && !isInnermost:
		case dependsOn(compiled, proved, subject.Name, subject.Unknown(), run):
			t.heeded.Store(subject.Place, true)
		case learned.IsView:
			// A wiki's recent changes are the same from each of its pages.
			learned.Fix(subject)
		case isInnermost:
			return fault.New(fault.NotVerified, "It gave the same data for another %s.", subject.Name)
		}
	}
	for _, filter := range learned.Filters {
		if !dependsOn(compiled, proved[:1], filter.Name, filter.Value, run) {
			learned.Fix(site.Subject{Name: filter.Name})
		}
	}
	learned.proved, learned.needsNoBrowser = proved[0], agree
	return nil
}

// tryPagers gives a list the first way that leads to its next page.
func (l *tried) tryPagers(run runner) {
	const searchPages = 3
	runPaged := func(pager *template.Paginate) *engine.Result {
		paged, err := compile(l.Paged(pager).Definition)
		if err != nil {
			return engine.Failure(l.ID, "", err)
		}
		sample := l.proved.sample
		sample.Input = engine.UsedInput(paged, sample.URL, sample.Input)
		return run(paged, sample)
	}
	pager := probe.FirstPager(l.Pagers, runPaged)
	// A call may show how its list will go on once it is longer.
	if pager == nil && l.Requests != nil && len(l.Pagers) == 1 && runPaged(&l.Pagers[0]).Success {
		pager = &l.Pagers[0]
	}
	if l.Learned = l.Paged(pager); pager == nil && l.MayGoOn {
		l.Description += " It may give only the first page."
	} else if pager != nil && l.Query != "" {
		// The best results come first, and a common word has no end of them.
		pager.MaxPages = searchPages
	}
}
