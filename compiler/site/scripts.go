package site

import (
	"fmt"
	"strings"

	"apimemcp/compiler/extract"
	"apimemcp/compiler/synth"
)

// waitForQuiet lets a page's scripts finish adding to it. It fails rather than give a part of the data.
const waitForQuiet = `for (let turn = 0, seen = -1; seen !== document.body.textContent.length; turn++) {
  if (turn === 50) throw new Error('The page was still adding content after 25 seconds. Ask it for less.');
  seen = document.body.textContent.length;
  await new Promise((resume) => setTimeout(resume, 500));
}
`

func namesOf(values []synth.Field) string {
	var names []string
	for _, value := range values {
		names = append(names, value.Name)
	}
	return strings.Join(names, ", ")
}

func waitIf(scripted bool) string {
	if scripted {
		return waitForQuiet
	}
	return ""
}

func listScript(list *List, scripted bool) string { return waitIf(scripted) + list.script }

// named is the CSS selector of the fields that have a name.
func named(name string) string { return attributeIs("name", name) }

func attributeIs(attribute, value string) string {
	var escaped strings.Builder
	for _, r := range value {
		if r == '"' || r == '\\' || r < ' ' {
			fmt.Fprintf(&escaped, `\%x `, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return fmt.Sprintf(`[%s="%s"]`, attribute, escaped.String())
}

// outcomeScript fails if the form came back refused, and else says where the site went and what it said.
func outcomeScript(form *Form, inBrowser bool) string {
	const errors = ":is([class*=error i], [id*=error i], .alert-danger, .invalid-feedback):not([class*=no-error], :has(form, textarea), pre *, code *)"
	const notices = ":is(.success, .info, .notice, .notify, .message, .flash, .alert, [role=alert], [role=status]):not(:has(label, textarea))"
	visible, invalid := "", ""
	if inBrowser {
		visible = ".filter((e) => e.checkVisibility())"
		invalid = "const [invalid] = shown(':is(input, select, textarea):user-invalid');\n" +
			"if (invalid) throw new Error(`The form was not sent. ${invalid.name}: ${invalid.validationMessage}`);\n"
	}
	field := "form"
	if len(form.Fields) > 0 && form.Fields[0].Name != "" {
		field = named(form.Fields[0].Name)
	}
	refusal := fmt.Sprintf("if (shown(%s).length > 0 && errors.length > 0) throw new Error(`The site refused the form. ${errors.join(' ')}`);\n",
		extract.Quote(field))
	return extract.TextHelper +
		"const shown = (selector) => [...document.querySelectorAll(selector)]" + visible + ";\n" +
		"const said = (selector) => [...new Set(shown(selector).map(text))].filter(Boolean);\n" +
		"const errors = said('" + errors + "');\n" + invalid + refusal +
		"return {url: location.href, title: document.title, messages: [...new Set([...errors, ...said('" + notices + "')])]};"
}
