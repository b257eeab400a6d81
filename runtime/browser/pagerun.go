package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/network"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/script"
	"apimemcp/runtime/web"
)

// pageRun is the course of one run in its tab.
type pageRun struct {
	*tab
	job *job.Job
	// target is what the page in front is judged against. Nil takes it to be the page that was wanted.
	target *url.URL
	policy *policy
	// began is when the run did. A session's other calls have none, and wait for a request only briefly.
	began time.Time
	// actions is the number of the last step, or turn of a page.
	actions int
	// reading is set once the wait is for the data, and thorough while that data lacks something.
	reading, thorough bool
	// waited is set if the page has just been given its time to catch up.
	waited  bool
	summary script.SummaryOrder
	// whole is the last response that was found not to be cut short.
	whole *backend.Response
	// followed is set for steps.
	followed *tabs
	// lasting is set in a session, whose tab outlives the run.
	lasting bool
	// withheld is set once a request to the site has been blocked as a possible write.
	withheld atomic.Bool
	// These are read by a caller that has stopped waiting.
	doing     atomic.Value
	started   atomic.Bool
	completed atomic.Value
}

func newPageRun(opened *tab, work *job.Job) *pageRun {
	return &pageRun{tab: opened, job: work, policy: newPolicy(work)}
}

func (p *pageRun) stage() string {
	doing, _ := p.doing.Load().(string)
	return doing
}

func (p *pageRun) run(ctx context.Context) (job.Outcome, error) {
	p.doing.Store("loading the page")
	if err := p.configure(); err != nil {
		return job.Outcome{}, err
	}
	outcome, err := p.produce(ctx)
	// A comparison, which settles, has its own verdict on an empty result.
	if err == nil && outcome.Empty && p.job.Repeat && !p.job.Settle && p.withheld.Load() {
		err = fault.New(fault.Denied,
			"This run was an automatic repeat, which sends only GET and HEAD, and without the page's other requests it found nothing. Run it again.")
	}
	return outcome, err
}

// produce is the run once its tab is set up.
func (p *pageRun) produce(ctx context.Context) (outcome job.Outcome, err error) {
	p.began, p.summary.Always = time.Now(), p.job.Summarize
	defer func() { outcome.Evidence.Requests = p.exchanges(ctx) }()
	if err := p.reachPage(ctx); err != nil {
		return job.Outcome{}, err
	}
	p.reading = true
	p.requests.markArrival()
	if p.job.Template.Paginate != nil {
		return p.paginate(ctx)
	}
	last, err := p.read(ctx)
	outcome = job.Outcome{FinalURL: last.URL, Status: last.Status, Evidence: judge.Evidence{Pages: []judge.Page{p.evidenceOf(last)}}}
	if err != nil {
		return outcome, err
	}
	if outcome.Value, err = script.ParseAnswer(last.Answer); err == nil && p.job.Survey {
		outcome.DataCalls = p.dataCalls(ctx)
	}
	return outcome, err
}

func (p *pageRun) reachPage(ctx context.Context) error {
	if len(p.job.Template.Steps) > 0 {
		return p.replay(ctx)
	}
	return p.navigate(p.job.URL)
}

// read gets the data of the page in front.
func (p *pageRun) read(ctx context.Context) (report, error) {
	checked, err := p.waitUntilReady(ctx)
	switch {
	case err != nil || checked.Answer != "":
		return checked, err
	case p.job.Template.Script.Code != "":
		return p.extract(ctx)
	}
	checked.Answer, checked.URL = fmt.Sprintf(`data:{"completedSteps":%d}`, len(p.job.Template.Steps)), p.front().URL()
	if hop := p.lastHop(); hop != nil {
		checked.Status = hop.Status
	}
	checked.Observed = p.observeCalls()
	return checked, nil
}

func (p *pageRun) configure() error {
	if log := p.job.Log; log != nil {
		if err := p.context.OnConsole(log); err != nil {
			return err
		}
	}
	if p.job.Study {
		if err := p.context.AddInitScript(script.InstallStudy()); err != nil {
			return err
		}
	}
	p.rules = backend.Rules{Origin: web.Origin(p.job.URL), Header: p.job.Header}
	if p.chromium.lean {
		p.rules.Refused = []network.ResourceType{network.ResourceTypeMedia}
	}
	// What can be seen, clicked and scrolled depends on the styles.
	if p.job.Assets == job.NoAssets && !interacts(p.job) {
		if traits := p.job.Template.Script; traits.ReadsStyles || traits.ReadsImages {
			p.warn("simulateLowBandwidth kept out the styles or images that the script's value depends on, so hidden text may appear in it.")
		}
		p.rules.Refused = append(p.rules.Refused, network.ResourceTypeStylesheet)
	}
	if p.requests.isRepeat.Store(p.job.Repeat); p.job.Repeat {
		p.rules.OnWrite = p.noteWithheld
	}
	return cmp.Or(p.context.Enforce(p.rules), p.context.SetCookies(p.job.Access.State.Cookies))
}

// extract runs the script once the page has caught up, and once more if it only reads and found too little.
func (p *pageRun) extract(ctx context.Context) (report, error) {
	if p.job.Template.Script.MayWrite {
		return p.extractWriting(ctx)
	}
	first, err := p.runWhenCalm(ctx)
	if err != nil || !first.Premature || p.job.Settle {
		return first, err
	}
	p.thorough = true
	defer func() { p.thorough = false }()
	if err := p.settle(ctx); err != nil {
		return first, err
	}
	if _, err := p.pollPastRequests(ctx, 0, func() (bool, error) { return p.isCalm() }); err != nil {
		return first, err
	}
	if p.job.Repeat {
		return p.runScript(ctx)
	}
	if err := p.blockWrites(p.noteWithheld); err != nil {
		return first, err
	}
	second, err := p.runScript(ctx)
	if p.job.Template.Paginate != nil || p.lasting {
		// What comes next, such as a further page, may need a POST.
		err = cmp.Or(err, p.blockWrites(nil))
	}
	return second, err
}

// runWhenCalm costs a page that has nothing to wait for no more than the call of the script.
func (p *pageRun) runWhenCalm(ctx context.Context) (report, error) {
	if p.waited {
		p.waited = false
		return p.runScript(ctx)
	}
	var read report
	var err error
	if p.isLoading() {
		read, err = p.check()
	} else {
		read, err = p.callWithScript(ctx, script.Agent+".run", true)
	}
	if err != nil || read.Answer != "" {
		return read, err
	}
	p.doing.Store("waiting for the page's requests")
	if err := p.catchUp(ctx); err != nil {
		return read, err
	}
	return p.runScript(ctx)
}

// mayRepeatScript reports whether the script may run on one page more than once.
func (p *pageRun) mayRepeatScript() bool {
	return !p.job.Template.Script.MayWrite || !p.job.Template.MayWrite()
}

func (p *pageRun) completedSteps() []job.StepReport {
	reports, _ := p.completed.Load().([]job.StepReport)
	return reports
}
