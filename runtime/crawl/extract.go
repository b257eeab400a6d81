package crawl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/web"
)

const (
	// A round has at most so many wanted pages, or other ones. After those, what they led to may come first.
	wantedRound, otherRound = 512, 16
	// maxNamed bounds the pages that a message names, and maxWarnings those of runs that a report repeats.
	maxNamed, maxWarnings = 3, 10
)

// extractor is the state of one extraction. Only load runs beside the walk's own goroutine.
type extractor struct {
	Extraction
	dataset.Options
	*frontier
	agenda agenda
	report Report

	runs     *engine.Engine
	controls engine.Controls
	// login is that of the first page's URL.
	login       *url.Userinfo
	browser     Loader
	openBrowser func() error

	// barren counts the pages in a row that were loaded for their links, and led to no new wanted one.
	barren int
	// loading counts the wanted pages of this round that are not yet visited.
	loading int
	// resumed counts the pages of earlier runs, and rows those that the pages of this one have given.
	resumed, rows int
	// cut is the limit that has kept some page off the agenda.
	cut      Stop
	failures []string
	// passed has the first wanted pages that a link would not lead to, of passedCount.
	passed      []Found
	passedCount int
	// refused has this round's pages whose links the site may have kept from us, and open the last one whose links it gave.
	refused []refusal
	open    *url.URL
	// err is the sink's or the agenda's.
	err error
}

// mark is what a later run needs to know of a page that is done.
type mark struct {
	// Done has its addresses before and after any redirect, and Acting those that it showed to be actions.
	Done   []urlHash `json:"d"`
	Acting []urlHash `json:"a,omitempty"`
	// Lines are what it added to the agenda.
	Lines []string `json:"l,omitempty"`
	// Canonical and Data are set if it had data.
	Canonical urlHash  `json:"c,omitempty"`
	Data      standing `json:"h,omitempty"`
}

// Extract walks a site's sitemaps and links, and gives the data of each wanted page to the Sink in the dataset.Options
// of ctx. The report is there even beside an error.
func Extract(ctx context.Context, runs *engine.Engine, work Extraction) (Report, error) {
	if err := work.Check(runs); err != nil {
		return Report{}, err
	}
	// The pages between the wanted ones are read with the same login.
	cookies, err := runs.CookiesFor(ctx, work.Templates, work.Request)
	if err != nil {
		return Report{}, err
	}
	walking := engine.Request{URL: work.Request.URL, Cookies: cookies, Connection: work.Request.Connection, Proxy: work.Request.Proxy}
	site, err := Open(runs, walking)
	if err != nil {
		return Report{}, err
	}
	e := &extractor{Extraction: work, Options: dataset.OptionsOf(ctx), frontier: site.newFrontier(MaxURLs)}
	e.report.Warnings, e.agenda = e.arrange(), agenda{byDepth: work.Depth != nil, index: map[laneKey]*lane{}}
	defer e.agenda.store.Discard()
	e.Pace.Hosts = cmp.Or(e.Pace.Hosts, batch.NewHosts(batch.DefaultHostConcurrency, batch.DefaultHostRate))
	e.Pace.Attempts = cmp.Or(e.Pace.Attempts, batch.DefaultAttempts)
	site.Hosts, site.Exclude, site.pace = e.Pace.Hosts, work.Exclude, e.Pace
	start, _ := web.ParseURL(work.Request.URL)
	e.login = start.User
	ctx, group := dataset.Together(dataset.With(ctx, e.Options), 0, nil)
	defer group.Close()
	var session *engine.Session
	defer func() {
		if session != nil {
			session.Close()
		}
	}()
	e.runs, e.openBrowser = runs, func() (err error) {
		if session, err = runs.Open(ctx, walking, engine.SessionOptions{}); err == nil {
			e.browser = InBrowser(session)
		}
		return err
	}
	if e.report.StoppedReason, err = e.walk(ctx); errors.Is(err, context.Canceled) {
		err = fault.New(fault.Cancelled, "The crawl was cancelled.")
	}
	if err == nil {
		err = e.conclude()
	}
	return e.report, err
}

func (e *extractor) walk(ctx context.Context) (Stop, error) {
	if err := cmp.Or(e.checkRobots(ctx, e.Start), e.recall()); err != nil {
		return "", err
	}
	if e.Render {
		if err := e.openBrowser(); err != nil {
			return "", err
		}
	}
	walk := Walk{Load: e.load, Concurrency: cmp.Or(e.Pace.Concurrency, batch.DefaultConcurrency), Visit: e.visit}
	if e.Pace.IsDelegated {
		walk.Concurrency = batch.MaxConcurrency
	}
	for round, isFirst := e.next, true; ; isFirst = false {
		if err := e.frontier.load(ctx, walk, round); err != nil {
			return "", cmp.Or(e.err, err)
		}
		e.judgeRefusals(ctx)
		if isFirst && (e.Scope.Sitemaps == nil || *e.Scope.Sitemaps) {
			e.readSitemaps(ctx)
		}
		if round = e.nextRound(); e.err != nil || ctx.Err() != nil {
			return "", cmp.Or(e.err, context.Cause(ctx))
		}
		switch {
		case len(round) > 0:
		case e.agenda.first() == nil && len(e.urls) >= e.room:
			return AtLimit, nil
		case e.agenda.first() == nil:
			return cmp.Or(e.cut, Complete), nil
		case e.barren >= MaxBarren:
			return AtBarren, nil
		default:
			return AtMaxPages, nil
		}
	}
}

// recall puts back what the pages of an earlier run had shown.
func (e *extractor) recall() error {
	for text, err := range e.Sink.Done() {
		var done mark
		if err = cmp.Or(err, json.Unmarshal([]byte(text), &done)); err != nil {
			return err
		}
		for _, key := range done.Done {
			e.urls[key] |= known | visited
		}
		for _, key := range done.Acting {
			e.urls[key] |= acting
		}
		if done.Data != 0 {
			e.isCopy(done)
			e.report.Pages++
			e.resumed++
		}
		for _, line := range done.Lines {
			found, err := parseLine(line)
			if err != nil {
				return err
			}
			e.enqueue(found, false)
		}
	}
	return e.err
}

func (e *extractor) readSitemaps(ctx context.Context) {
	read, warnings := e.sitemaps(ctx, func(target *url.URL) bool {
		if reason := hazard(Link{URL: target}, e.Start); reason == "" || (e.names(target) && reason != Asset && reason != Document) {
			e.enqueue(Found{Link: Link{URL: target}, Depth: 1}, true)
		}
		// Some will turn out to be done, or copies.
		if e.agenda.wanted/2 > e.MaxPages {
			e.cut = AtMaxPages
		}
		return e.err == nil && e.cut != AtMaxPages && len(e.urls) < e.room
	}, func(sitemap *url.URL, err error) {
		if e.cut = cmp.Or(e.cut, AtSitemaps); err != nil {
			e.take(dataset.Part{URL: web.Show(sitemap), Err: err}, mark{})
		}
	})
	e.report.SitemapsRead, e.report.Warnings = read, append(e.report.Warnings, warnings...)
}

// enqueue puts a page on the agenda, once. A wanted page that a sitemap lists is within any depth.
func (e *extractor) enqueue(found Found, isListed bool) (isWanted bool) {
	key, isWanted := hashOf(Key(found.URL)), e.wants(found.URL)
	if e.urls[key] |= known; isListed {
		e.urls[key] |= listed
	}
	switch isDeep := e.Depth != nil && (found.Depth > *e.Depth || (found.Depth == *e.Depth && !isWanted)); {
	case e.urls[key]&(queued|visited) != 0:
		return false
	case isDeep && (!isListed || !isWanted):
		e.cut = cmp.Or(e.cut, AtDepth)
		return false
	}
	e.urls[key] |= queued
	e.err = cmp.Or(e.err, e.agenda.add(found, isWanted))
	return isWanted
}

// nextRound is empty when nothing is left, or a limit has been reached.
func (e *extractor) nextRound() (round []Found) {
	wanted, others := min(wantedRound, e.MaxPages-e.report.Pages-e.report.PagesFailed), min(otherRound, MaxBarren-e.barren)
	for from := e.agenda.first(); from != nil && wanted > 0 && (from.isWanted || others > 0); from = e.agenda.first() {
		found, err := e.agenda.take(from)
		if err != nil {
			e.err = err
			return nil
		}
		switch was := e.urls[hashOf(Key(found.URL))]; {
		case was&visited != 0 || Matching(e.Site.Exclude, found.URL):
		case was&(acting|listed) == acting:
			found.Skipped = Action
			e.pass(found)
		case from.isWanted:
			round, wanted, e.loading = append(round, found), wanted-1, e.loading+1
		default:
			round, others = append(round, found), others-1
		}
	}
	return round
}

func (e *extractor) pass(found Found) {
	if found.Skipped != Excluded && found.Skipped != Asset && found.Skipped != Document && e.names(found.URL) {
		if e.passedCount++; len(e.passed) < wantedRound {
			e.passed = append(e.passed, found)
		}
	}
}

func (e *extractor) visit(visit Loaded) (more bool) {
	e.report.PagesLoaded++
	via, compiled := visit.Via, e.templateFor(visit.Via.URL)
	part, done := dataset.Part{URL: web.Show(via.URL)}, mark{Done: []urlHash{hashOf(Key(via.URL))}, Acting: visit.acting}
	if compiled != nil {
		part.TemplateID, e.loading = compiled.ID, max(0, e.loading-1)
	} else {
		e.barren++
	}
	switch barred, isBarred := errors.AsType[*Barred](visit.Err); {
	case isBarred:
		via.Skipped = barred.Reason
		e.pass(via)
	case visit.Err == nil:
		e.takeLinks(visit, &done)
		e.takeData(visit, &part, &done)
	case compiled != nil || !isDeadLink(visit.Err):
		part.Err = fault.New(cmp.Or(fault.CodeOf(visit.Err), fault.Network), "%w", visit.Err)
	}
	if compiled != nil || part.Err != nil || !e.suspects(visit, part, done) {
		e.take(part, done)
	}
	return e.err == nil
}

func (e *extractor) take(part dataset.Part, done mark) {
	if part.Err != nil {
		e.noteFailure(part)
	} else {
		text, _ := json.Marshal(done)
		part.Mark = string(text)
	}
	e.err = cmp.Or(e.err, e.Sink.Take(part))
	if count := e.report.Pages + e.report.PagesFailed; e.Progress != nil {
		e.Progress(batch.Progress{
			Done: count, Failed: e.report.PagesFailed, Resumed: e.resumed, Rows: e.rows,
			Total: max(count, min(e.MaxPages, count+e.agenda.wanted+e.loading)), IsGrowing: true,
		})
	}
}

func (e *extractor) noteFailure(part dataset.Part) {
	if e.report.PagesFailed++; len(e.failures) == maxNamed {
		return
	}
	message := part.Err.Error()
	if !strings.Contains(message, part.URL) {
		message = part.URL + ": " + message
	}
	e.failures = append(e.failures, message)
}

func (e *extractor) takeLinks(visit Loaded, done *mark) {
	e.next = nil
	if landed := hashOf(Key(visit.Page.URL)); landed != done.Done[0] {
		done.Done = append(done.Done, landed)
	}
	for _, found := range visit.Found {
		if visit.Page.isMoved {
			found.Depth--
		}
		// A date in the address of a wanted page makes no calendar.
		if found.Skipped != "" && (found.Skipped != Endless || !e.names(found.URL) || repeatsItself(found.URL)) {
			e.pass(found)
			continue
		}
		if done.Lines = append(done.Lines, lineOf(found)); e.enqueue(found, false) {
			e.barren, e.agenda.laneOf(visit.Via, e.wants(visit.Via.URL)).barren = 0, 0
		}
	}
}

func (e *extractor) takeData(visit Loaded, part *dataset.Part, done *mark) {
	result := visit.Page.result
	if result == nil || visit.Again {
		return
	}
	for _, warning := range slices.Concat(result.Meta.Warnings, result.Meta.Drift) {
		e.warn(part.URL + ": " + warning)
	}
	if part.TemplateID, part.Err = result.Meta.TemplateID, result.Err(); part.Err != nil {
		return
	}
	done.Canonical, done.Data = hashOf(Key(cmp.Or(visit.Page.Canonical, visit.Page.URL))), (standing(hashOf(string(result.Data)))|1)<<dataShift
	if e.isCopy(*done) {
		done.Canonical, done.Data = 0, 0
		return
	}
	// The page to which it has moved will not be read again, so its row must have that address.
	if landed := visit.Page.URL; e.wants(landed) && (landed.Path != visit.Via.URL.Path || e.is(landed, queued)) {
		part.URL = web.Show(landed)
	}
	if e.report.Pages++; !result.Empty {
		part.Data = result.Data
		e.rows += format.CountRows(part.Data)
	}
}

// isCopy reports whether the first page with this canonical address had the same data. An address alone is too often wrong.
func (e *extractor) isCopy(page mark) bool {
	first := e.urls[page.Canonical] >> dataShift << dataShift
	if first == 0 {
		e.urls[page.Canonical] |= page.Data
	}
	return first == page.Data
}

func (e *extractor) warn(warning string) {
	_, gist, _ := strings.Cut(warning, ": ")
	isKnown := slices.ContainsFunc(e.report.Warnings, func(earlier string) bool { return gist != "" && strings.HasSuffix(earlier, gist) })
	if len(e.report.Warnings) < maxWarnings && !isKnown {
		e.report.Warnings = append(e.report.Warnings, warning)
	}
}

var stopWarnings = map[Stop]string{
	AtMaxPages: "The crawl stopped at its limit of pages, and there may be more. Raise --max-pages (maxPages) to get them.",
	AtDepth:    "The crawl stopped at its depth, and there may be more pages beyond.",
	AtSitemaps: "The crawl lacks any pages that only the unread sitemaps list. To go by links alone, give --no-sitemaps (sitemaps: false).",
	AtLimit:    fmt.Sprintf("The crawl met more than %d URLs, and passed over the rest.", MaxURLs),
	AtBarren: fmt.Sprintf("The crawl stopped after %d pages in a row that led to no new page for the templates. If some are missing, "+
		"exclude the parts of the site that have none, or start nearer to them.", MaxBarren),
}

func (e *extractor) conclude() error {
	report := &e.report
	if warning := stopWarnings[report.StoppedReason]; warning != "" {
		report.Warnings = append(report.Warnings, warning)
	}
	// A sitemap may have listed some after all.
	passed := slices.DeleteFunc(slices.Clone(e.passed), func(found Found) bool { return found.Skipped != OffSite && e.is(found.URL, visited) })
	if count := e.passedCount - len(e.passed) + len(passed); len(passed) > 0 {
		var named []string
		for _, found := range passed[:min(len(passed), maxNamed)] {
			named = append(named, fmt.Sprintf("%s (%s)", web.Show(found.URL), found.Skipped))
		}
		warning := fmt.Sprintf("Pages that a template serves but that were not loaded: %d, such as %s.", count, strings.Join(named, ", "))
		report.Warnings = append(report.Warnings, warning)
	}
	switch {
	case report.PagesFailed > 0:
		named := strings.Join(e.failures, " ")
		return fault.New(fault.Incomplete, "%d of %d pages failed and are left out. %s", report.PagesFailed, report.Pages+report.PagesFailed, named)
	case report.Pages == 0:
		return fault.New(fault.NotVerified, "None of the %d URLs that the crawl found is served by the templates. Check their urlPattern and the filters; "+
			"if scripts make the site's links, have them rendered (--render).", len(e.urls))
	}
	return nil
}
