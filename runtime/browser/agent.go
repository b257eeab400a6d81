package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/script"
	"apimemcp/runtime/web"
)

// maxScriptRedirects bounds how often we follow a page that replaces itself.
const maxScriptRedirects = 5

// report is the agent's reply; page.js describes it.
type report struct {
	Answer, URL                          string
	Status                               int
	Observed                             judge.Observed
	Busy, EndsOpen, Premature, Impatient bool
	// Last is from the scroller, at the end of the list.
	Last bool
}

// verdict is the failure in a report of the agent's check, if any.
func (r report) verdict() error {
	if r.Answer == "" {
		return nil
	}
	_, err := script.ParseAnswer(r.Answer)
	return err
}

// check has the agent judge the page in front, once it is parsed.
func (p *pageRun) check() (report, error) {
	return p.ask(true, func() string { return fmt.Sprintf("%s.check(%s)", script.Agent, pw.Literal(p.describe())) })
}

func (p *pageRun) runScript(ctx context.Context) (report, error) {
	return p.callWithScript(ctx, script.Agent+".run", false)
}

// callWithScript calls a function of the page's that takes the script and a Job of page.js.
func (p *pageRun) callWithScript(ctx context.Context, function string, ifIdle bool) (report, error) {
	code := p.job.Template.Script
	needs := ""
	switch {
	case code.ReadsImages:
		needs = "load"
	case code.ReadsStyles || interacts(p.job):
		needs = "styles"
	}
	input := p.job.Input
	if input == nil {
		input = json.RawMessage("{}")
	}
	p.doing.Store("running the script")
	p.started.Store(true)
	ran, err := p.ask(p.mayRepeatScript(), func() string {
		described := p.describe()
		described.Doubt = p.job.Doubt
		job := map[string]any{
			"visit": described, "input": input, "needs": needs, "patienceMs": patience(ctx).Milliseconds(), "requestMs": p.requestTime(ctx).Milliseconds(),
			"wait": p.wait(), "ifIdle": ifIdle, "selectors": p.job.Known.Selectors, "readsGlobals": code.ReadsGlobals, "summary": p.summary,
		}
		return fmt.Sprintf("%s(%s, %s)", function, code.Code, pw.Literal(job))
	})
	if ran.Impatient && (code.ReadsStyles || code.ReadsImages) {
		p.warn("The page's styles or images had not loaded in time, and the script's value depends on them.")
	}
	if err == nil {
		err = p.checkWhole(ran)
	}
	return ran, err
}

func (p *pageRun) settle(ctx context.Context) error {
	p.doing.Store("waiting for the page to finish loading")
	_, err := p.follow(true, func() string {
		return fmt.Sprintf("%s.settle(%d, %s)", script.Agent, patience(ctx).Milliseconds(), pw.Literal(p.wait()))
	})
	return err
}

// ask is follow for the agent's methods that return a report.
func (p *pageRun) ask(repeatable bool, expression func() string) (report, error) {
	value, err := p.follow(repeatable, expression)
	fields, _ := value.(map[string]any)
	var reply report
	// The answer may be very long, so it is spared the trip through JSON.
	reply.Answer, _ = fields["answer"].(string)
	delete(fields, "answer")
	err = cmp.Or(err, json.Unmarshal([]byte(pw.Literal(fields)), &reply))
	if err == nil && !strings.HasPrefix(reply.URL, "http") {
		return report{}, p.notAPage(reply.URL)
	}
	return reply, err
}

// notAPage explains why the page in front shows something that no server sent.
func (p *pageRun) notAPage(address string) error {
	if !strings.HasPrefix(address, "chrome-error:") {
		return fault.New(fault.Denied, "The page went to an address that is not http or https.")
	}
	if hop := p.lastHop(); hop != nil && hop.Status >= 400 {
		return web.StatusError(hop.URL, hop.Status)
	}
	return fault.New(fault.Network, "%s sent the browser on to a page that could not be loaded.", web.Show(p.job.URL))
}

// follow evaluates an expression, in the next document too if the page replaces itself meanwhile.
func (p *pageRun) follow(repeatable bool, expression func() string) (any, error) {
	for range maxScriptRedirects {
		value, err := p.evaluate(expression())
		if !errors.Is(err, errNavigated) {
			return value, err
		}
		if !p.chromium.answers() {
			return nil, err
		}
		if !repeatable {
			return nil, fault.New(fault.OutcomeUnknown,
				"The page navigated away before the script returned. What it did may have taken effect; check before running it again.")
		}
	}
	return nil, fault.New(fault.Network, "%s keeps replacing itself with another page.", web.Show(p.job.URL))
}

func (p *pageRun) describe() script.Visit {
	target, hop := p.target, p.lastHop()
	if target == nil {
		here, _ := web.ParseURL(p.front().URL())
		target = cmp.Or(here, p.job.URL)
	}
	if hop == nil {
		return script.NewVisit(&p.job.Template.Settings, target, 0, nil)
	}
	return script.NewVisit(&p.job.Template.Settings, target, hop.Status, hop.Header)
}

// evaluate returns the awaited value of an expression in the main frame.
func (t *tab) evaluate(expression string) (any, error) {
	reply, err := t.front().Send("Runtime.evaluate", map[string]any{
		"expression":    expression + "\n//# sourceURL=" + script.FileName,
		"awaitPromise":  true,
		"returnByValue": true,
	})
	if backend.IsNavigation(err) {
		return nil, fmt.Errorf("%w: %w", errNavigated, err)
	} else if err != nil {
		return nil, err
	}
	fields, _ := reply.(map[string]any)
	result, _ := fields["result"].(map[string]any)
	if details, threw := fields["exceptionDetails"].(map[string]any); threw {
		exception, _ := details["exception"].(map[string]any)
		description, _ := exception["description"].(string)
		line, _, _ := strings.Cut(description, "\n")
		return nil, fault.New(fault.Script, "Chromium could not run the script: %s", line)
	}
	return result["value"], nil
}
