package analysis

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"

	"apimemcp/compiler/diag"
	"apimemcp/compiler/internal/syntax"
)

func clip(text string) string  { return diag.Clip([]rune(text), 1) }
func quote(text string) string { return strconv.Quote(clip(text)) }

// lintGlobal reports bare names from other places where JavaScript runs.
func (a *analyzer) lintGlobal(name string, at file.Idx) {
	if g := a.global(name); g.own || a.lintInput(name, at) || g.tested {
		return
	}
	severity, instead := diag.Error, ""
	switch name {
	case "require":
		instead = "Use what the page has: document.querySelectorAll, DOMParser, fetch."
	case "module", "exports":
		instead = `End the script with its value, or write "export default".`
	case "process", "__dirname", "__filename":
		instead = "Write the value into the script; it has no environment and no files."
	case "Buffer":
		severity, instead = diag.Warning, "Use atob, btoa or TextDecoder."
	case "$$", "$x":
		a.report(diag.Warning, diag.AutomationAPI, at, name+" belongs to the DevTools console; few pages define it.",
			"Use [...document.querySelectorAll(selector)], or document.evaluate for XPath.")
		return
	case "copy", "$0":
		a.report(diag.Warning, diag.AutomationAPI, at, name+" belongs to the DevTools console; few pages define it.",
			"Find elements with document.querySelector, and end the script with the data itself.")
		return
	default:
		a.lintGlobalSpelling(name, at)
		return
	}
	a.report(severity, diag.NodeAPI, at, name+" belongs to Node.js, but a script runs inside the page.",
		instead+" If the page itself defines it, write window."+name+".")
}

// lintInput reports a global that the author seems to take for the template's input.
func (a *analyzer) lintInput(name string, at file.Idx) bool {
	form := "(" + name + ") => …"
	switch {
	case slices.Contains(a.inputs, name):
		form = "({" + name + "}) => …"
	case len(a.inputs) == 0 || !slices.Contains([]string{"input", "inputs", "args", "params"}, name):
		return false
	}
	severity := diag.Error
	if g := a.global(name); g.tested || !g.only(page) {
		severity = diag.Warning
	}
	message := name + " is a global of the page here: inputs reach a script only as the argument of its function."
	if !slices.ContainsFunc(a.Findings, func(f syntax.Finding) bool { return f.Message == message }) {
		a.report(severity, diag.InputAsGlobal, at, message, "Write the script as "+form+". If you mean the page's own, write window."+name+".")
	}
	return true
}

// lintAutomation reports Playwright's and Puppeteer's methods on a global page, or on the
// script's parameter, which is the template's input.
func (a *analyzer) lintAutomation(callee ast.Expression, receiver value, method key) {
	if len(method.names) != 1 {
		return
	}
	isPage := receiver.only(input)
	if dot, ok := callee.(*ast.DotExpression); ok && receiver.only(page) {
		id, ok := dot.Left.(*ast.Identifier)
		isPage = ok && id.Name == "page" && a.lookup("page") == nil
	}
	if name := method.names[0]; isPage && insteadOfAutomation(name) != "" {
		a.report(diag.Error, diag.AutomationAPI, callee.Idx0(),
			"page."+name+"() belongs to Playwright and Puppeteer, but a script runs inside the page.", insteadOfAutomation(name))
	}
}

func insteadOfAutomation(method string) string {
	switch method {
	case "$", "$eval", "locator", "textContent", "innerText", "innerHTML", "getAttribute":
		return "Use document.querySelector(selector), as in document.querySelector('h1').textContent."
	case "$$", "$$eval", "$x", "getByRole", "getByText", "getByTestId", "getByLabel":
		return "Use [...document.querySelectorAll(selector)].map(el => el.textContent)."
	case "evaluate", "evaluateHandle":
		return "Make the function that you pass to it the whole script."
	case "goto":
		return "Remove it: the page is already open. Give its URL when you run the template, or as fixedTargetUrl."
	case "waitForSelector", "waitForLoadState", "waitForNavigation", "waitForFunction":
		return "Set the template's readySelector or waitStrategy."
	case "waitForTimeout":
		return "Set the template's readySelector, or await new Promise(resolve => setTimeout(resolve, ms))."
	case "title", "url", "content":
		return "Use document.title, location.href or document.documentElement.outerHTML."
	case "click", "type":
		return "Act on the element itself, as in document.querySelector(selector).click()."
	}
	return ""
}

func (a *analyzer) lintArrayMethod(c call, receiver value) {
	// Array.prototype.map.call(list, …) has a depth, and works.
	if !receiver.only(lists|guessed) || c.depth > 0 {
		return
	}
	severity, what := diag.Error, "A NodeList"
	if !receiver.has(nodeList) {
		what = "An HTMLCollection"
	}
	if receiver.has(guessed) {
		severity = diag.Warning
	}
	if arrayOnlyMethods.has(c.name) || c.name == "forEach" && !receiver.has(nodeList) {
		a.report(severity, diag.NotAnArray, c.at, fmt.Sprintf("%s is not an array: it has no %s().", what, c.name),
			fmt.Sprintf("Spread it first, as in [...document.querySelectorAll('a')].%s(…).", c.name))
	}
}

// lintResult reports a script that can only give undefined, which JSON cannot hold.
func (a *analyzer) lintResult(returned, result value) {
	if len(result.objects) == 1 && result.kinds == 0 && result.objects[0].isList && a.contents(result).only(nothing) {
		a.report(diag.Warning, diag.NoValue, a.tree.Main.Function, "Each item of the list comes from a function that returns no value.",
			`Add "return", or put an object after => in parentheses, as in (e) => ({name: e.textContent}).`)
	}
	if !result.only(nothing | undefined) {
		return
	}
	severity := diag.Error
	if result.has(undefined) {
		severity = diag.Warning
	}
	if len(returned.objects) > 0 {
		a.report(severity, diag.NoValue, returned.objects[0].function.node.Idx0(), "This function returns no value.", `Add "return" before the data.`)
		return
	}
	at, suggestion := a.tree.Main.Function, "End it with an expression that gives the data, or return the data."
	for _, statement := range a.tree.Main.Body.List {
		switch s := statement.(type) {
		case *ast.EmptyStatement:
		case *ast.LexicalDeclaration:
			at = s.Idx
			if name, ok := s.List[len(s.List)-1].Target.(*ast.Identifier); ok {
				suggestion = "End it with an expression that gives the data, such as " + quote(name.Name.String()) + "."
			}
		default:
			if a.tree.Offset(statement.Idx0()) < a.tree.End {
				at = statement.Idx0()
			}
		}
	}
	a.report(severity, diag.NoValue, at, "The script gives no value.", suggestion)
}
