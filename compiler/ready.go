package compiler

import (
	"errors"
	"strings"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/static/dom/selector"
	"apimemcp/runtime/static/dom/xpath"
	"apimemcp/runtime/template"
)

// readySelector leaves most of Playwright's own syntax for Playwright to judge.
func (c *settingsCheck) readySelector(ready string, engine template.Engine) string {
	const field = "readySelector"
	if ready = c.text(field, ready, maxSettingLength); ready == "" {
		return ""
	}
	err := compileReady(ready)
	invalid, isInvalid := errors.AsType[*selector.SyntaxError](err)
	switch severity := obstacleSeverity(engine); {
	case isInvalid && (invalid.Pseudo == "contains" || invalid.Pseudo == "eq"):
		c.refuse(diag.InvalidSelector, field, "Only jQuery has :"+invalid.Pseudo+"().",
			`Use plain CSS, XPath as in xpath=//a[contains(., "Next")], or in a browser :has-text("Next").`)
	case err != nil && severity != "":
		c.report(severity, diag.NeedsBrowser, field, "The static engine cannot match the readySelector "+quote(ready)+".",
			`Use valid CSS, css= or xpath=, or set the template's engine to "browser".`)
	}
	return ready
}

func compileReady(ready string) (err error) {
	path, isXPath := strings.CutPrefix(ready, "xpath=")
	if bare := strings.TrimLeft(ready, "("); isXPath || strings.HasPrefix(bare, "//") || strings.HasPrefix(bare, "..") {
		_, err = xpath.Compile(path)
	} else {
		_, err = selector.Compile(strings.TrimPrefix(ready, "css="))
	}
	return err
}
