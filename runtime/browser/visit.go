package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

var networkError = regexp.MustCompile(`net::ERR_\w+`)

// visit is the course of one run in its tab.
type visit struct {
	*tab
	job *Job
	// These are read by a caller that has stopped waiting.
	doing   atomic.Value
	started atomic.Bool
}

// report is the agent's reply; page.js describes it.
type report struct {
	answer, url          string
	status               int
	premature, impatient bool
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
	var last report
	err := v.navigate()
	if err == nil {
		last, err = v.waitUntilReady(ctx)
	}
	if err == nil && last.answer == "" {
		last, err = v.extract(ctx)
	}
	outcome := Outcome{FinalURL: last.url, Status: last.status}
	if err != nil {
		return outcome, err
	}
	if outcome.Value, err = script.ParseAnswer(last.answer); err == nil && v.job.Survey {
		outcome.DataCalls = v.dataCalls(ctx)
	}
	return outcome, err
}

func (v *visit) configure() error {
	if log := v.job.Log; log != nil {
		v.page.OnConsole(func(message playwright.ConsoleMessage) { log(message.Text()) })
	}
	if v.job.Assets == NoAssets {
		if traits := v.job.Template.Script; traits.ReadsStyles || traits.ReadsImages {
			v.events.warn("simulateLowBandwidth kept out the styles or images that the script's value depends on, so hidden text may appear in it.")
		}
		if err := v.refuseTypes("Media", "Stylesheet"); err != nil {
			return err
		}
	}
	if v.job.Repeat {
		if err := v.blockWrites(); err != nil {
			return err
		}
	}
	return v.addCookies(v.job.Access)
}

func (v *visit) navigate() error {
	_, err := v.page.Goto(v.job.URL.String(), playwright.PageGotoOptions{WaitUntil: playwright.WaitUntilStateDomcontentloaded})
	if hop := v.events.lastHop(); hop != nil {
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
		return fault.New(fault.Unsupported, "%s is a download, not a page.", web.Show(v.job.URL))
	}
	switch reason := networkError.FindString(summarize(err)); reason {
	case "":
		return err
	case "net::ERR_UNSAFE_REDIRECT":
		return fault.New(fault.Denied, "%s redirects to another scheme, but only http and https URLs are followed.", web.Show(v.job.URL))
	case "net::ERR_BLOCKED_BY_CLIENT":
		return fault.New(fault.Denied, "%s redirects to a link-local address, which is never fetched.", web.Show(v.job.URL))
	default:
		return fault.New(fault.Network, "Could not load %s: %s. Check the address, the network and the proxy.", web.Show(v.job.URL), reason)
	}
}

// waitUntilReady applies the template's waits. A report with an answer is a verdict against
// the page, given first so that an error page does not use up the time.
func (v *visit) waitUntilReady(ctx context.Context) (report, error) {
	settings := v.job.Template.Settings
	waits := settings.WaitStrategy == template.Load || settings.WaitStrategy == template.NetworkIdle
	if !waits && settings.ReadySelector == "" && !v.job.Survey {
		return report{}, nil
	}
	checked, err := v.ask(true, func() string { return fmt.Sprintf("%s.check(%s)", script.Agent, literal(v.describe())) })
	if err != nil || checked.answer != "" {
		return checked, err
	}
	if waits {
		v.doing.Store("waiting for " + string(settings.WaitStrategy))
		options := playwright.PageWaitForLoadStateOptions{State: new(playwright.LoadState(settings.WaitStrategy))}
		if settings.WaitStrategy == template.NetworkIdle {
			options.Timeout = new(float64(patienceMs(ctx)))
		}
		if err := v.page.WaitForLoadState(options); errors.Is(err, playwright.ErrTimeout) {
			v.events.warn("The network never went idle, so the script ran without waiting further. A readySelector is quicker and surer.")
		} else if err != nil {
			return checked, err
		}
	}
	if selector := settings.ReadySelector; selector != "" {
		v.doing.Store(fmt.Sprintf("waiting for the readySelector %q", selector))
		err := v.page.Locator(selector).First().WaitFor(playwright.LocatorWaitForOptions{State: playwright.WaitForSelectorStateAttached})
		if err != nil && strings.Contains(strings.ToLower(summarize(err)), "selector") {
			err = fault.New(fault.InvalidInput, "The readySelector %q is not valid: %s.", selector, summarize(err))
		}
		return checked, err
	}
	if v.job.Survey {
		return checked, v.settle(ctx)
	}
	return checked, nil
}

// extract runs the script, and once more if it only reads and the page was not finished.
func (v *visit) extract(ctx context.Context) (report, error) {
	if v.job.Template.Script.MayWrite {
		return v.extractWriting(ctx)
	}
	first, err := v.runScript(ctx)
	if err != nil || !first.premature || v.job.Survey {
		return first, err
	}
	if err := v.settle(ctx); err != nil {
		return first, err
	}
	if err := v.blockWrites(); err != nil {
		return first, err
	}
	return v.runScript(ctx)
}

func (v *visit) runScript(ctx context.Context) (report, error) {
	code := v.job.Template.Script
	needs := ""
	switch {
	case code.ReadsImages:
		needs = "load"
	case code.ReadsStyles:
		needs = "styles"
	}
	input := v.job.Input
	if input == nil {
		input = json.RawMessage("{}")
	}
	v.doing.Store("running the script")
	v.started.Store(true)
	ran, err := v.ask(!code.MayWrite, func() string {
		job := map[string]any{"visit": v.describe(), "input": input, "needs": needs, "patienceMs": patienceMs(ctx)}
		return fmt.Sprintf("%s.run(%s, %s)", script.Agent, code.Code, literal(job))
	})
	if ran.impatient {
		v.events.warn("The page's styles or images had not loaded in time, and the script's value depends on them.")
	}
	return ran, err
}

func (v *visit) settle(ctx context.Context) error {
	v.doing.Store("waiting for the page to finish loading")
	_, err := v.follow(true, func() string { return fmt.Sprintf("%s.settle(%d)", script.Agent, patienceMs(ctx)) })
	return err
}

// ask is follow for the agent's methods that return a report.
func (v *visit) ask(repeatable bool, expression func() string) (report, error) {
	value, err := v.follow(repeatable, expression)
	fields, _ := value.(map[string]any)
	reply := report{premature: fields["premature"] == true, impatient: fields["impatient"] == true}
	reply.answer, _ = fields["answer"].(string)
	reply.url, _ = fields["url"].(string)
	status, _ := fields["status"].(float64)
	reply.status = int(status)
	if err == nil && !strings.HasPrefix(reply.url, "http") {
		return report{}, fault.New(fault.Network, "%s sent the browser on to a page that could not be loaded.", web.Show(v.job.URL))
	}
	return reply, err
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
	hop := v.events.lastHop()
	if hop == nil {
		return script.NewVisit(&v.job.Template.Settings, v.job.URL, 0, nil)
	}
	return script.NewVisit(&v.job.Template.Settings, v.job.URL, hop.Status(), headerOf(hop))
}

// patienceMs is how long to wait for something optional, leaving time for the script.
func patienceMs(ctx context.Context) int64 {
	patience := maxPatience
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline)/2)
	}
	return max(patience.Milliseconds(), 1)
}

// literal is a JavaScript expression for a value made of JSON types.
func literal(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
