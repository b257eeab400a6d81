package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const (
	// maxPatience bounds each wait for a page that may never finish.
	maxPatience = 5 * time.Second
	// maxScriptRedirects bounds how often we follow a page that replaces itself.
	maxScriptRedirects = 5
)

var (
	networkError  = regexp.MustCompile(`net::ERR_\w+`)
	selectorError = regexp.MustCompile(`(?i)selector|xpath`)
)

// visit is the course of one run in its tab.
type visit struct {
	*tab
	job *Job
	// target is what the page in front is judged against. Nil takes it to be the page that was wanted.
	target *url.URL
	policy *policy
	// flights is set for steps and paging, and writes for a script that may write.
	flights, writes *flights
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

func newVisit(opened *tab, job *Job) *visit {
	return &visit{tab: opened, job: job, policy: newPolicy(job)}
}

// report is the agent's reply; page.js describes it.
type report struct {
	answer, url          string
	status               int
	premature, impatient bool
	// last is from the scroller, at the end of the list.
	last bool
}

// verdict is the failure in a report of the agent's check, if any.
func (r report) verdict() error {
	if r.answer == "" {
		return nil
	}
	_, err := script.ParseAnswer(r.answer)
	return err
}

func (v *visit) stage() string {
	doing, _ := v.doing.Load().(string)
	return doing
}

func (v *visit) run(ctx context.Context) (Outcome, error) {
	v.doing.Store("loading the page")
	if err := v.configure(); err != nil {
		return Outcome{}, err
	}
	outcome, err := v.produce(ctx)
	// A comparison, which settles, has its own verdict on an empty result.
	if err == nil && outcome.Empty && v.job.Repeat && !v.job.Settle && v.withheld.Load() {
		err = fault.New(fault.Denied, "This run was an automatic repeat, which sends only GET and HEAD, and without the page's other requests it found nothing. Run it again.")
	}
	return outcome, err
}

// produce is the run once its tab is set up.
func (v *visit) produce(ctx context.Context) (Outcome, error) {
	if err := v.reachPage(ctx); err != nil {
		return Outcome{}, err
	}
	if v.job.Template.Paginate != nil {
		return v.paginate(ctx)
	}
	last, err := v.read(ctx)
	outcome := Outcome{FinalURL: last.url, Status: last.status}
	if err != nil {
		return outcome, err
	}
	if outcome.Value, err = script.ParseAnswer(last.answer); err == nil && v.job.Survey {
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
	case err != nil || checked.answer != "":
		return checked, err
	case v.job.Template.Script.Code != "":
		return v.extract(ctx)
	}
	checked.answer, checked.url = fmt.Sprintf(`data:{"completedSteps":%d}`, len(v.job.Template.Steps)), v.front().page.URL()
	if hop := v.lastHop(); hop != nil {
		checked.status = hop.Status()
	}
	return checked, nil
}

func (v *visit) configure() error {
	if log := v.job.Log; log != nil {
		v.context.OnConsole(func(message playwright.ConsoleMessage) { log(message.Text()) })
	}
	// What can be seen, clicked and scrolled depends on the styles.
	if v.job.Assets == NoAssets && !v.job.interacts() {
		if traits := v.job.Template.Script; traits.ReadsStyles || traits.ReadsImages {
			v.events.warn("simulateLowBandwidth kept out the styles or images that the script's value depends on, so hidden text may appear in it.")
		}
		if err := refuseTypes(v.first.devtools, "Media", "Stylesheet"); err != nil {
			return err
		}
	}
	if v.job.interacts() || v.job.Template.Paginate != nil {
		v.flights = v.trackRequests(isUnseenByAgent)
	}
	if err := v.addHeaders(); err != nil {
		return err
	}
	if v.job.Repeat {
		if err := v.blockWrites(); err != nil {
			return err
		}
	}
	return setCookies(v.context, v.job.Access.State.Cookies)
}

func (v *visit) navigate(target *url.URL) error {
	if err := v.policy.trail.AdmitURL(target); err != nil {
		return err
	}
	v.target = target
	before := v.lastHop()
	err := goTo(v.front().page, target.String(), playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateDomcontentloaded})
	if hop := v.lastHop(); hop != before {
		if refusal := web.CheckPage(hop.URL(), hop.Status(), headerOf(hop)); refusal != nil {
			return refusal
		}
		// For an error status with no body Chromium shows a page of its own, and calls that a failure.
		if err != nil && hop.Status() >= 400 {
			return web.StatusError(hop.URL(), hop.Status())
		}
	}
	if err == nil || strings.Contains(err.Error(), "interrupted by another navigation") {
		return nil
	}
	if strings.Contains(err.Error(), "Download is starting") {
		return fault.New(fault.Unsupported, "%s is a download, not a page.", web.Show(target))
	}
	switch reason := networkError.FindString(summarize(err)); reason {
	case "":
		return err
	case "net::ERR_UNSAFE_REDIRECT":
		return fault.New(fault.Denied, "%s redirects to another scheme, but only http and https URLs are followed.", web.Show(target))
	case "net::ERR_BLOCKED_BY_CLIENT":
		return fault.New(fault.Denied, "%s redirects to a link-local address, which is never fetched.", web.Show(target))
	default:
		return web.LoadError(target.String(), errors.New(reason))
	}
}

// waitUntilReady applies the template's waits. A report with an answer is a verdict against
// the page, given first so that an error page does not use up the time.
func (v *visit) waitUntilReady(ctx context.Context) (report, error) {
	settings := v.job.Template.Settings
	if !v.waitsForLoad() && settings.ReadySelector == "" && !v.job.Settle {
		return report{}, nil
	}
	checked, err := v.check()
	if err != nil || checked.answer != "" {
		return checked, err
	}
	if err := v.waitForLoad(ctx); err != nil {
		return checked, err
	}
	if selector := settings.ReadySelector; selector != "" {
		v.doing.Store(fmt.Sprintf("waiting for the readySelector %q", selector))
		err := v.front().page.Locator(selector).First().WaitFor(playwright.LocatorWaitForOptions{State: playwright.WaitForSelectorStateAttached})
		if isBadSelector(err) {
			return checked, fault.New(fault.InvalidInput, "The readySelector %q is not valid: %s.", selector, summarize(err))
		} else if err != nil {
			return checked, err
		}
	}
	if v.job.Settle {
		return checked, v.settle(ctx)
	}
	return checked, nil
}

func isBadSelector(err error) bool {
	return err != nil && !errors.Is(err, playwright.ErrTimeout) && selectorError.MatchString(summarize(err))
}

// check has the agent judge the page in front, once it is parsed.
func (v *visit) check() (report, error) {
	return v.ask(true, func() string { return fmt.Sprintf("%s.check(%s)", script.Agent, literal(v.describe())) })
}

func (v *visit) waitsForLoad() bool {
	return v.job.Template.WaitStrategy == template.Load || v.job.Template.WaitStrategy == template.NetworkIdle
}

func (v *visit) waitForLoad(ctx context.Context) error {
	if !v.waitsForLoad() {
		return nil
	}
	strategy := v.job.Template.WaitStrategy
	v.doing.Store("waiting for " + string(strategy))
	options := playwright.PageWaitForLoadStateOptions{State: new(playwright.LoadState(strategy))}
	if strategy == template.NetworkIdle {
		options.Timeout = new(float64(patience(ctx).Milliseconds()))
	}
	err := v.front().page.WaitForLoadState(options)
	if errors.Is(err, playwright.ErrTimeout) {
		v.events.warn("The network never went idle, so the script ran without waiting further. A readySelector is quicker and surer.")
		return nil
	}
	return err
}

// extract runs the script, and once more if it only reads and the page was not finished.
func (v *visit) extract(ctx context.Context) (report, error) {
	if v.job.Template.Script.MayWrite {
		return v.extractWriting(ctx)
	}
	first, err := v.runScript(ctx)
	if err != nil || !first.premature || v.job.Settle {
		return first, err
	}
	if err := v.settle(ctx); err != nil {
		return first, err
	}
	if v.job.Repeat {
		return v.runScript(ctx)
	}
	if err := v.blockWrites(); err != nil {
		return first, err
	}
	second, err := v.runScript(ctx)
	if err == nil && (v.job.Template.Paginate != nil || v.lasting) {
		// What comes next, such as a further page, may need a POST.
		err = v.context.UnrouteAll()
	}
	return second, err
}

func (v *visit) runScript(ctx context.Context) (report, error) {
	return v.callWithScript(ctx, script.Agent+".run")
}

// mayRepeatScript reports whether the script may run on one page more than once.
func (v *visit) mayRepeatScript() bool {
	return !v.job.Template.Script.MayWrite || !v.job.Template.MayWrite()
}

// callWithScript calls a function of the page's that takes the script and a Job of page.js.
func (v *visit) callWithScript(ctx context.Context, function string) (report, error) {
	code := v.job.Template.Script
	needs := ""
	switch {
	case code.ReadsImages:
		needs = "load"
	case code.ReadsStyles || v.job.interacts():
		needs = "styles"
	}
	input := v.job.Input
	if input == nil {
		input = json.RawMessage("{}")
	}
	v.doing.Store("running the script")
	v.started.Store(true)
	ran, err := v.ask(v.mayRepeatScript(), func() string {
		visit := v.describe()
		visit.Doubt = v.job.Doubt
		job := map[string]any{"visit": visit, "input": input, "needs": needs, "patienceMs": patience(ctx).Milliseconds()}
		return fmt.Sprintf("%s(%s, %s)", function, code.Code, literal(job))
	})
	if ran.impatient && (code.ReadsStyles || code.ReadsImages) {
		v.events.warn("The page's styles or images had not loaded in time, and the script's value depends on them.")
	}
	return ran, err
}

func (v *visit) settle(ctx context.Context) error {
	v.doing.Store("waiting for the page to finish loading")
	_, err := v.follow(true, func() string { return fmt.Sprintf("%s.settle(%d)", script.Agent, patience(ctx).Milliseconds()) })
	return err
}

// ask is follow for the agent's methods that return a report.
func (v *visit) ask(repeatable bool, expression func() string) (report, error) {
	value, err := v.follow(repeatable, expression)
	fields, _ := value.(map[string]any)
	reply := report{premature: fields["premature"] == true, impatient: fields["impatient"] == true, last: fields["last"] == true}
	reply.answer, _ = fields["answer"].(string)
	reply.url, _ = fields["url"].(string)
	status, _ := fields["status"].(float64)
	reply.status = int(status)
	if err == nil && !strings.HasPrefix(reply.url, "http") {
		return report{}, v.notAPage(reply.url)
	}
	return reply, err
}

// notAPage explains why the page in front shows something that no server sent.
func (v *visit) notAPage(address string) error {
	if !strings.HasPrefix(address, "chrome-error:") {
		return fault.New(fault.Denied, "The page went to an address that is not http or https.")
	}
	if hop := v.lastHop(); hop != nil && hop.Status() >= 400 {
		return web.StatusError(hop.URL(), hop.Status())
	}
	return fault.New(fault.Network, "%s sent the browser on to a page that could not be loaded.", web.Show(v.job.URL))
}

// follow evaluates an expression, in the next document too if the page replaces itself meanwhile.
func (v *visit) follow(repeatable bool, expression func() string) (any, error) {
	for range maxScriptRedirects {
		value, err := v.evaluate(expression())
		if !errors.Is(err, errNavigated) {
			return value, err
		}
		if !v.chromium.answers() {
			return nil, err
		}
		if !repeatable {
			return nil, fault.New(fault.OutcomeUnknown, "The page navigated away before the script returned. What it did may have taken effect; check before running it again.")
		}
	}
	return nil, fault.New(fault.Network, "%s keeps replacing itself with another page.", web.Show(v.job.URL))
}

func (v *visit) describe() script.Visit {
	target, hop := v.target, v.lastHop()
	if target == nil {
		here, _ := web.ParseURL(v.front().page.URL())
		target = cmp.Or(here, v.job.URL)
	}
	if hop == nil {
		return script.NewVisit(&v.job.Template.Settings, target, 0, nil)
	}
	return script.NewVisit(&v.job.Template.Settings, target, hop.Status(), headerOf(hop))
}

// literal is a JavaScript expression for a value made of JSON types.
func literal(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
