package compiler

import (
	"errors"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/static"
	"apimemcp/runtime/static/dom/selector"
	"apimemcp/runtime/template"
)

// selector leaves most of Playwright's own syntax for Playwright to judge.
func (c *settingsCheck) selector(field, text string, engine template.Engine) string {
	if text = c.text(field, text, maxSettingLength); text == "" {
		return ""
	}
	_, err := static.CompileLocator(text)
	invalid, isInvalid := errors.AsType[*selector.SyntaxError](err)
	switch severity := obstacleSeverity(engine); {
	case isInvalid && (invalid.Pseudo == "contains" || invalid.Pseudo == "eq"):
		c.refuse(diag.InvalidSelector, field, "Only jQuery has :"+invalid.Pseudo+"().",
			`Use plain CSS, XPath as in xpath=//a[contains(., "Next")], or in a browser :has-text("Next").`)
	case err != nil && severity != "":
		c.report(severity, diag.NeedsBrowser, field, "The static engine cannot match the selector "+quote(text)+".",
			`Use valid CSS, css= or xpath=, or set the template's engine to "browser".`)
	}
	return text
}
