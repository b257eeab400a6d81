package browser

import (
	"net/url"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// typeLogin does a vault step. It holds on to one element, which a locator would look for
// again, perhaps in a document of another origin than the one that was checked.
func (r *replay) typeLogin(element playwright.Locator, step *template.Step, limit time.Duration) error {
	if r.job.Login == nil {
		return fault.New(fault.Denied, "This template may not type a saved login.")
	}
	if err := waitFor(element, "visible", limit); err != nil {
		return err
	}
	timeout := pw.Milliseconds(limit)
	field, err := element.ElementHandle(playwright.LocatorElementHandleOptions{Timeout: timeout}) //nolint:staticcheck // See above.
	if err != nil {
		return err
	}
	frame, err := field.OwnerFrame()
	if err != nil {
		return err
	}
	var address *url.URL
	if frame != nil {
		address, _ = web.ParseURL(frame.URL())
	}
	if address == nil {
		return fault.New(fault.StepFailed, "The field's frame has no http or https address, so no login is typed into it.")
	}
	// A token belongs to the template, wherever its form is.
	if start, err := web.ParseURL(template.URLPrefix(r.job.Template.FixedTargetURL)); err == nil && step.Vault.IsToken() {
		address = start
	}
	value, err := r.job.Login(web.Origin(address), step.Vault)
	if err != nil {
		return err
	}
	if step.Type == template.Fill {
		return field.Fill(value, playwright.ElementHandleFillOptions{Timeout: timeout}) //nolint:staticcheck // See above.
	}
	if _, err := actInPage(element, step); err != nil {
		return err
	}
	return field.Type(value, playwright.ElementHandleTypeOptions{Timeout: timeout}) //nolint:staticcheck // See above.
}
