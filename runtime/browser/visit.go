package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/script"
)

// visit is the course of one run in its tab.
type visit struct {
	*tab
	job *job.Job
	// target is what the page in front is judged against. Nil takes it to be the page that was wanted.
	target  *url.URL
	policy  *policy
	flights *flights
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
	whole playwright.Response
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

func newVisit(opened *tab, work *job.Job) *visit {
	return &visit{tab: opened, job: work, policy: newPolicy(work)}
}

func (v *visit) stage() string {
	doing, _ := v.doing.Load().(string)
	return doing
}

func (v *visit) run(ctx context.Context) (job.Outcome, error) {
	v.doing.Store("loading the page")
	if err := v.configure(); err != nil {
		return job.Outcome{}, err
	}
	outcome, err := v.produce(ctx)
	// A comparison, which settles, has its own verdict on an empty result.
	if err == nil && outcome.Empty && v.job.Repeat && !v.job.Settle && v.withheld.Load() {
		err = fault.New(fault.Denied, "This run was an automatic repeat, which sends only GET and HEAD, and without the page's other requests it found nothing. Run it again.")
	}
	return outcome, err
}

// produce is the run once its tab is set up.
func (v *visit) produce(ctx context.Context) (outcome job.Outcome, err error) {
	v.began, v.summary.Always = time.Now(), v.job.Summarize
	defer func() { outcome.Evidence.Requests = v.exchanges(ctx) }()
	if err := v.reachPage(ctx); err != nil {
		return job.Outcome{}, err
	}
	v.reading = true
	v.flights.markArrival()
	if v.job.Template.Paginate != nil {
		return v.paginate(ctx)
	}
	last, err := v.read(ctx)
	outcome = job.Outcome{FinalURL: last.URL, Status: last.Status, Evidence: judge.Evidence{Pages: []judge.Page{v.evidenceOf(last)}}}
	if err != nil {
		return outcome, err
	}
	if outcome.Value, err = script.ParseAnswer(last.Answer); err == nil && v.job.Survey {
		outcome.DataCalls = v.dataCalls(ctx)
	}
	return outcome, err
}

func (v *visit) reachPage(ctx context.Context) error {
	if len(v.job.Template.Steps) > 0 {
		return v.replay(ctx)
	}
	return v.navigate(v.job.URL)
}

// read gets the data of the page in front.
func (v *visit) read(ctx context.Context) (report, error) {
	checked, err := v.waitUntilReady(ctx)
	switch {
	case err != nil || checked.Answer != "":
		return checked, err
	case v.job.Template.Script.Code != "":
		return v.extract(ctx)
	}
	checked.Answer, checked.URL = fmt.Sprintf(`data:{"completedSteps":%d}`, len(v.job.Template.Steps)), v.front().page.URL()
	if hop := v.lastHop(); hop != nil {
		checked.Status = hop.Status()
	}
	checked.Observed = v.observeCalls()
	return checked, nil
}

func (v *visit) configure() error {
	if log := v.job.Log; log != nil {
		v.context.OnConsole(func(message playwright.ConsoleMessage) { log(message.Text()) })
	}
	// What can be seen, clicked and scrolled depends on the styles.
	if v.job.Assets == job.NoAssets && !interacts(v.job) {
		if traits := v.job.Template.Script; traits.ReadsStyles || traits.ReadsImages {
			v.events.warn("simulateLowBandwidth kept out the styles or images that the script's value depends on, so hidden text may appear in it.")
		}
		if err := refuseTypes(v.first.devtools, "Media", "Stylesheet"); err != nil {
			return err
		}
	}
	v.flights = v.trackRequests()
	if v.job.Study {
		if err := v.context.AddInitScript(playwright.Script{Content: new(script.InstallStudy())}); err != nil {
			return err
		}
	}
	if err := v.addHeaders(); err != nil {
		return err
	}
	if v.job.Repeat {
		if err := v.blockWrites(); err != nil {
			return err
		}
	}
	return pw.SetCookies(v.context, v.job.Access.State.Cookies)
}

// extract runs the script once the page has caught up, and once more if it only reads and found too little.
func (v *visit) extract(ctx context.Context) (report, error) {
	if v.job.Template.Script.MayWrite {
		return v.extractWriting(ctx)
	}
	first, err := v.runWhenCalm(ctx)
	if err != nil || !first.Premature || v.job.Settle {
		return first, err
	}
	v.thorough = true
	defer func() { v.thorough = false }()
	if err := v.settle(ctx); err != nil {
		return first, err
	}
	if _, err := v.pollPastRequests(ctx, 0, func() (bool, error) { return v.isCalm() }); err != nil {
		return first, err
	}
	if v.job.Repeat {
		return v.runScript(ctx)
	}
	if err := v.blockWrites(); err != nil {
		return first, err
	}
	second, err := v.runScript(ctx)
	if v.job.Template.Paginate != nil || v.lasting {
		// What comes next, such as a further page, may need a POST.
		err = cmp.Or(err, v.context.UnrouteAll())
	}
	return second, err
}

// runWhenCalm costs a page that has nothing to wait for no more than the call of the script.
func (v *visit) runWhenCalm(ctx context.Context) (report, error) {
	if v.waited {
		v.waited = false
		return v.runScript(ctx)
	}
	var read report
	var err error
	if v.isLoading() {
		read, err = v.check()
	} else {
		read, err = v.callWithScript(ctx, script.Agent+".run", true)
	}
	if err != nil || read.Answer != "" {
		return read, err
	}
	v.doing.Store("waiting for the page's requests")
	if err := v.catchUp(ctx); err != nil {
		return read, err
	}
	return v.runScript(ctx)
}

// mayRepeatScript reports whether the script may run on one page more than once.
func (v *visit) mayRepeatScript() bool {
	return !v.job.Template.Script.MayWrite || !v.job.Template.MayWrite()
}

func (v *visit) completedSteps() []job.StepReport {
	reports, _ := v.completed.Load().([]job.StepReport)
	return reports
}
