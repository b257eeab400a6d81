package analysis

import (
	"errors"
	"regexp"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/static/dom/selector"
)

type selectorUse struct {
	*literal
	// certain is set when this whole text, and no other, is what the call gets.
	certain bool
	// partial is set for a piece of a selector that is put together at run time.
	partial bool
}

// Selector is a string literal that reaches a method which finds elements.
type Selector struct {
	Text   string
	Offset int
	// Method is set if that method takes a name, and not CSS.
	Method string
}

func (a *analyzer) useName(c call) {
	if len(c.written) != 1 {
		return
	}
	if name, ok := c.written[0].(*ast.StringLiteral); ok {
		a.Selectors = append(a.Selectors, Selector{name.Value.String(), a.tree.Offset(name.Idx), c.name})
	}
}

func (a *analyzer) useSelector(c call) {
	certain := false
	if len(c.written) > 0 {
		switch arg := c.written[0].(type) {
		case *ast.StringLiteral:
			certain = true
		case *ast.Identifier:
			local := a.lookup(arg.Name.String())
			certain = local != nil && local.constant && len(local.objects) == 1 && local.kinds == 0
		case *ast.TemplateLiteral:
			certain = len(arg.Expressions) == 0
		}
		if !certain {
			a.usePieces(c.written[0])
		}
	}
	for _, o := range c.arg(0).objects {
		if o.literal != nil {
			a.selectors = append(a.selectors, selectorUse{literal: o.literal, certain: certain})
		}
	}
}

func (a *analyzer) usePieces(expression ast.Expression) {
	switch e := expression.(type) {
	case *ast.StringLiteral:
		a.selectors = append(a.selectors, selectorUse{literal: &literal{e.Value.String(), e.Idx}, partial: true})
	case *ast.TemplateLiteral:
		for _, piece := range e.Elements {
			a.selectors = append(a.selectors, selectorUse{literal: &literal{piece.Parsed.String(), e.OpenQuote}, partial: true})
		}
	case *ast.BinaryExpression:
		if e.Operator == token.PLUS {
			a.usePieces(e.Left)
			a.usePieces(e.Right)
		}
	}
}

var borrowedCall = regexp.MustCompile(`:(contains|has-text|text-is|eq|gt|lt)\(`)

func (a *analyzer) lintSelectors() {
	seen := map[selectorUse]bool{}
	for _, use := range a.selectors {
		if seen[use] {
			continue
		}
		seen[use] = true
		if use.partial {
			if match := borrowedCall.FindStringSubmatch(use.text); match != nil {
				a.report(diag.Warning, diag.InvalidSelector, use.at, "CSS has no :"+match[1]+"().", insteadOfPseudo(match[1]))
			}
			continue
		}
		_, err := selector.Compile(use.text)
		invalid, isInvalid := errors.AsType[*selector.SyntaxError](err)
		if !isInvalid {
			a.Selectors = append(a.Selectors, Selector{Text: use.text, Offset: a.tree.Offset(use.at)})
		}
		switch {
		case isInvalid && use.certain:
			a.reportSelector(diag.Error, use, invalid.Pseudo)
		case isInvalid && insteadOfPseudo(invalid.Pseudo) != "":
			a.reportSelector(diag.Warning, use, invalid.Pseudo)
		case !isInvalid && err != nil && use.certain:
			a.needsBrowser(use.at, "The static engine cannot match the selector "+quote(use.text)+".", err.Error())
		}
	}
}

func (a *analyzer) reportSelector(severity diag.Severity, use selectorUse, pseudo string) {
	message, suggestion := quote(use.text)+" is not a valid CSS selector", insteadOfPseudo(pseudo)
	if pseudo != "" {
		message += ": CSS has no :" + clip(pseudo)
	}
	if suggestion == "" {
		suggestion = selectorAdvice(strings.TrimSpace(use.text))
	}
	a.report(severity, diag.InvalidSelector, use.at, message+".", suggestion)
}

// insteadOfPseudo knows the pseudo-classes of jQuery, Playwright and Scrapy.
func insteadOfPseudo(name string) string {
	switch name {
	case "contains", "icontains", "has-text", "text-is", "text-matches":
		return "Filter by text in JavaScript: [...document.querySelectorAll('a')].filter(el => el.textContent.includes('Next'))."
	case "eq", "nth", "nth-match", "first", "last", "gt", "lt", "even", "odd":
		return "Pick by position in JavaScript, as in [...document.querySelectorAll('li')].at(2), or use :nth-child()."
	case "visible", "hidden":
		return "Filter in JavaScript with el.checkVisibility()."
	case "text", "attr":
		return "Select the element, then read its textContent or getAttribute(name)."
	case "selected":
		return "Use :checked."
	case "input", "button", "checkbox", "radio", "submit", "header":
		return "Name the elements, as in input[type=checkbox] or :is(h1, h2)."
	}
	return ""
}

func selectorAdvice(text string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(text, "(."), "/") || strings.HasPrefix(text, "xpath="):
		return "For XPath use document.evaluate(path, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue."
	case strings.HasPrefix(text, "text="):
		return insteadOfPseudo("contains")
	case strings.HasPrefix(text, ">"):
		return `Start it with ":scope", as in ":scope > li".`
	}
	return `Quote attribute values, as in a[href="/x"]. For a class or id with a colon, a slash or a leading digit, write [class~="md:flex"] or [id="1"].`
}
