package emit

import (
	"cmp"
	"regexp"
	"strings"

	"apimemcp/runtime/template"
)

// A module that exports "then" cannot be imported dynamically.
var typeScript = language{
	camelCase, `arguments await break case catch class const continue debugger default delete do else enum eval export extends false finally for function if
	implements import in instanceof interface let new null package private protected public return static super switch then this throw true try typeof
	undefined var void while with yield`,
	"AbortSignal Array Error Options Promise Record RunError URL",
}

// TypeScriptClient returns a module with a function for each template, and its declarations.
func TypeScriptClient(templates []*template.Template) (map[string][]byte, error) {
	made, err := newClient(templates, typeScript)
	if err != nil {
		return nil, err
	}
	programs, err := sharedPrograms(templates, asLibrary)
	return map[string][]byte{"index.mjs": render("index.mjs.tmpl", made), "index.d.mts": render("index.d.mts.tmpl", made), "programs.mjs": programs}, err
}

func tsType(v valueType) string {
	switch {
	case v.kind == "union" || (v.nullable && v.kind != ""):
		return v.union(tsType, "null")
	case v.texts != nil:
		return quoteEach(v.texts, jsonText, " | ")
	case v.kind == "array":
		return "Array<" + tsType(*v.items) + ">"
	case v.kind == "object":
		return "Record<string, " + tsType(*v.items) + ">"
	case v.kind == "record":
		return v.record.Name
	case v.kind == "integer":
		return "number"
	}
	return cmp.Or(v.kind, "unknown")
}

var plainKey = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func tsKey(key string) string {
	if plainKey.MatchString(key) {
		return key
	}
	return jsonText(key)
}

// tsComment keeps text from ending its comment, or from being read as a tag.
var tsComment = strings.NewReplacer("*/", `*\/`, "@", `\@`).Replace
