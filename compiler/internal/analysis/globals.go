package analysis

import (
	"strings"

	"github.com/dop251/goja/file"

	"apimemcp/compiler/internal/syntax"
	"apimemcp/runtime/static"
)

type global struct {
	value
	// own is set when the script made the variable by assigning to it.
	own bool
	// tested is set when the script asks for its type, and so expects that it may be missing.
	tested bool
}

const useBrowser = `Set the template's engine to "browser".`

func (a *analyzer) global(name string) *global {
	g := a.globals[name]
	if g != nil {
		return g
	}
	g = &global{}
	a.globals[name] = g
	switch {
	case windowNames.has(name):
		g.value = a.native("window")
	case name == "undefined":
		g.kinds = undefined
	case name == "NaN" || name == "Infinity":
		g.kinds = data
	case isBuiltIn(name):
		g.value = a.native(name)
	default:
		g.kinds = page
	}
	return g
}

func isBuiltIn(name string) bool {
	return static.HasGlobal(name) || readingGlobals.has(name) || statefulGlobals.has(name) || whyCallWrites(name) != ""
}

func (a *analyzer) readGlobal(name string, at file.Idx) value {
	g := a.global(name)
	if g.own || name == syntax.Import {
		return g.value
	}
	a.noteRendering(name)
	a.ReadsGlobals = a.ReadsGlobals || g.has(page) || statefulGlobals.has(name)
	if !a.decline(name, at) && !static.HasGlobal(name) {
		advice := useBrowser
		if g.has(page) {
			advice = `The page's own scripts do not run there. Read the data from the document, such as a <script> element's textContent, ` +
				`or set the template's engine to "browser".`
		}
		a.needsBrowser(at, "The static engine has no global "+quote(name)+".", advice)
	}
	return g.value
}

func (a *analyzer) writeGlobal(name string, at file.Idx, assigned value) {
	if name == "location" {
		a.mayWrite(at, "it navigates by assigning to location")
		return
	}
	_, seen := a.globals[name]
	g := a.global(name)
	if !seen && g.only(page) {
		g.value, g.own = value{}, true
	}
	a.store(&g.value, assigned)
}

// decline reports a name that the static engine never answers.
func (a *analyzer) decline(name string, at file.Idx) bool {
	advice, declined := static.DeclinedMember(name)
	if declined {
		a.needsBrowser(at, "The static engine does not support "+name+".", advice)
	}
	return declined
}

func (a *analyzer) noteRendering(name string) {
	isLayout := layoutNames.has(name)
	a.ReadsStyles = a.ReadsStyles || isLayout || styleNames.has(name)
	a.ReadsImages = a.ReadsImages || isLayout || imageNames.has(name)
}

// rootOf is the global at the start of a built-in's path.
func rootOf(path string) string {
	root, _, _ := strings.Cut(path, ".")
	return root
}
