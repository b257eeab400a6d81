package survey

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"apimemcp/compiler/site"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Heeds loads a page's address with a value in it that no site has, and reports whether the site took notice: it has no such page,
// or shows one about that value. One that ignores the value, or falls back on another thing, would let a write go astray.
func Heeds(ctx context.Context, session *engine.Session, address, value string, isShown func() bool) bool {
	target, err := url.Parse(address)
	if err != nil {
		return false
	}
	if _, err := load(ctx, session, target); err != nil {
		status := session.Page().Status
		return fault.CodeOf(err) == fault.HTTP && status < 500 && status != 429
	}
	const shown = `[document.title, ...[...document.querySelectorAll("h1, h2")].map((heading) => heading.textContent)].join().toLowerCase().includes(%q)`
	if says, _ := session.Evaluate(ctx, fmt.Sprintf(shown, value)); string(says) == "true" {
		return true
	}
	landed := session.Page().URL
	// An application may ask for the thing in vain, and show its form empty.
	const isMissed = `performance.getEntriesByType("resource").some(({name, responseStatus}) => name.includes(%q) &&
  responseStatus >= 400 && responseStatus < 500) &&
  ![...document.querySelectorAll("input[type=text], input:not([type]), textarea")].some((field) => field.value && !field.readOnly)`
	if missed, _ := session.Evaluate(ctx, fmt.Sprintf(isMissed, value)); string(missed) == "true" && strings.Contains(landed, value) {
		return true
	}
	return (strings.Contains(strings.ToLower(landed), value) || site.Shape(landed) != site.Shape(address)) && !isShown()
}

// Shows reports whether the session's page has a form's opener, or else all of its fields, or else its button.
func Shows(ctx context.Context, session *engine.Session, form *site.Form) bool {
	if form.Opener != nil || len(form.Fields) == 0 {
		return Finds(ctx, session, template.Step{Selectors: cmp.Or(form.Opener, form.Submit).Selectors.Texts()})
	}
	return !slices.ContainsFunc(form.Fields, func(field site.Field) bool {
		return !Finds(ctx, session, template.Step{Selectors: field.Selectors.Texts()})
	})
}

// Finds reports whether the session's page has a step's element now.
func Finds(ctx context.Context, session *engine.Session, step template.Step) bool {
	return slices.ContainsFunc(step.Selectors, func(selector string) bool {
		_, err := session.EvaluateOn(ctx, selector, "() => true", step.Frame...)
		return err == nil
	})
}

// Notice tells things of the heading and the links of the session's page, if it can be read.
func Notice(ctx context.Context, session *engine.Session, things *site.Things) {
	var read reading
	if call(ctx, session, "readAnchors", nil, &read) == nil {
		things.Notice(session.Page().URL, read.Heading, read.Anchors)
	}
}
