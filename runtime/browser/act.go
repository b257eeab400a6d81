package browser

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

// act does a step to its element, which for a step without selectors is the focused one or the root.
func act(element playwright.Locator, step *template.Step, limit time.Duration) error {
	timeout := pw.Milliseconds(limit)
	values := step.Values
	if values == nil {
		values = []string{step.Value}
	}
	// Playwright would send keys for a hidden element to whichever has the focus.
	if (step.Type == template.Type || step.Type == template.Press) && len(step.Selectors) > 0 {
		if err := waitFor(element, "visible", limit); err != nil {
			return err
		}
	}
	switch step.Type {
	case template.Click:
		button := playwright.MouseButton(cmp.Or(step.Button, "left"))
		return element.Click(playwright.LocatorClickOptions{ClickCount: new(max(step.Clicks, 1)), Button: &button, Timeout: timeout})
	case template.Fill:
		err := element.Fill(step.Value, playwright.LocatorFillOptions{Timeout: timeout})
		// Chrome's recorder saves a choice from a list as it does typing.
		if pw.IsNotFillable(err) {
			return choose(element, values, timeout)
		}
		return err
	case template.Clear:
		return element.Fill("", playwright.LocatorFillOptions{Timeout: timeout})
	case template.Type:
		if _, err := actInPage(element, step); err != nil {
			return err
		}
		return element.PressSequentially(step.Value, playwright.LocatorPressSequentiallyOptions{Timeout: timeout})
	case template.Select:
		return choose(element, values, timeout)
	case template.Check:
		return check(element, step, timeout)
	case template.Press:
		return element.Press(step.Key, playwright.LocatorPressOptions{Timeout: timeout})
	case template.Hover:
		return element.Hover(playwright.LocatorHoverOptions{Timeout: timeout})
	case template.Scroll:
		_, err := actInPage(element, step)
		return err
	case template.Back, template.Forward:
		if _, err := actInPage(element, step); !backend.IsNavigation(err) {
			return err
		}
		return nil
	case template.Upload:
		for i, path := range values {
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				return fault.New(fault.StepFailed, "File %d of the step does not exist or is not a file. A relative path starts at the working folder.", i+1)
			}
		}
		return element.SetInputFiles(values, playwright.LocatorSetInputFilesOptions{Timeout: timeout})
	}
	return fault.New(fault.StepFailed, "There is no such type of step.")
}

// check gives the mouse a short try first, since the first call into the page's own world is slow.
func check(element playwright.Locator, step *template.Step, timeout *float64) error {
	const firstTry = 300 * time.Millisecond
	checked := step.Value != "false"
	err := element.SetChecked(checked, playwright.LocatorSetCheckedOptions{Timeout: pw.Milliseconds(firstTry)})
	if !errors.Is(err, playwright.ErrTimeout) || pw.ActionDone(err) {
		return err
	}
	if done, _ := actInPage(element, step); done == true {
		return nil
	}
	return element.SetChecked(checked, playwright.LocatorSetCheckedOptions{Timeout: timeout})
}

func choose(element playwright.Locator, values []string, timeout *float64) error {
	_, err := element.SelectOption(playwright.SelectOptionValues{ValuesOrLabels: &values}, playwright.LocatorSelectOptionOptions{Timeout: timeout})
	return err
}

// actInPage takes one round trip, where Evaluate takes three.
func actInPage(element playwright.Locator, step *template.Step) (any, error) {
	return element.EvaluateAll("([element], step) => element && ("+script.ElementStep+")(element, JSON.parse(step))", pw.Literal(step))
}

func waitFor(element playwright.Locator, state string, limit time.Duration) error {
	return element.WaitFor(playwright.LocatorWaitForOptions{State: new(playwright.WaitForSelectorState(state)), Timeout: pw.Milliseconds(limit)})
}

// awaitCondition takes a condition that throws for one that does not hold yet.
func awaitCondition(ctx context.Context, matches playwright.Locator, step *template.Step, limit time.Duration) error {
	held, err := pw.Poll(ctx, limit, func() (bool, error) {
		value, _ := matches.EvaluateAll("async (elements) => Boolean(await (" + step.Condition + "\n))")
		return value == true, nil
	})
	if err == nil && !held {
		return fault.New(fault.StepFailed, "The condition did not hold within %v.", limitOf(step))
	}
	return err
}

// awaitLabel gives a label time to change, as it may once a field is filled in.
func awaitLabel(ctx context.Context, element playwright.Locator, says string, limit time.Duration) error {
	var label any
	held, err := pw.Poll(ctx, limit, func() (bool, error) {
		label, _ = actInPage(element, &template.Step{Type: "says", Value: says})
		return label == true, nil
	})
	if text, _ := label.(string); err == nil && !held {
		return fault.New(fault.StepFailed, `The element says "%s" and not "%s", so it may do something else.`, text, says)
	}
	return err
}

// explain words an error of Playwright's, whose own text may quote what was typed.
func (r *replay) explain(step *template.Step, err error) error {
	if err == nil || fault.CodeOf(err) != "" {
		return err
	}
	timedOut := errors.Is(err, playwright.ErrTimeout)
	// The step was done; what follows it waits for the page that it leads to.
	if r.closedItself(err) || (timedOut && pw.ActionDone(err)) {
		return nil
	}
	reason, sent := pw.ActionFailure(err)
	switch {
	case timedOut && step.State == "hidden":
		return fault.New(fault.StepFailed, "The element was still visible after %v.", limitOf(step))
	case timedOut && sent && r.job.Template.MayWrite():
		return fault.New(fault.OutcomeUnknown, "The page did not respond within %v. The click may have taken effect; check before running it again.", limitOf(step))
	case timedOut:
		return fault.New(fault.StepFailed, "%s It was tried for %v.", cmp.Or(reason, "The element was not ready."), limitOf(step))
	case reason == "" && !r.chromium.answers():
		return backend.ErrClosed
	}
	return fault.New(fault.StepFailed, "%s", cmp.Or(reason, "Chromium could not do that to the element."))
}
