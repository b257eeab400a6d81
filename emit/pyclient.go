package emit

import (
	"cmp"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"apimemcp/runtime/template"
)

// pythonWords are the keywords, and the names that annotations use.
const pythonWords = `and annotations as assert async await bool break class continue def del dict elif else except finally float for from global if import in
	int is lambda list nonlocal not or pass raise return str try while with yield`

var python = language{snakeCase, pythonWords, "Any False Literal None NotRequired Options RunError True TypedDict"}

// PythonClient returns the files of a package that calls a runner of these templates. runner is that program's name, in the package's folder.
func PythonClient(templates []*template.Template, runner string) (map[string][]byte, error) {
	made, err := newClient(templates, python)
	if err != nil {
		return nil, err
	}
	// Inputs are keyword arguments.
	made.Records = slices.DeleteFunc(made.Records, func(r *record) bool { return r.IsInput })
	return map[string][]byte{
		"__init__.py": render("init.py.tmpl", made), "py.typed": {},
		"_runner.py": render("runner.py.tmpl", map[string]any{"Runner": runner, "IsBundle": len(templates) > 1}),
	}, nil
}

func pyType(v valueType) string {
	switch {
	case v.kind == "union" || (v.nullable && v.kind != ""):
		return v.union(pyType, "None")
	case v.texts != nil:
		return "Literal[" + quoteEach(v.texts, strconv.Quote, ", ") + "]"
	case v.kind == "array":
		return "list[" + pyType(*v.items) + "]"
	case v.kind == "object":
		return "dict[str, " + pyType(*v.items) + "]"
	case v.kind == "record":
		return v.record.Name
	}
	return cmp.Or(map[string]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool"}[v.kind], "Any")
}

var attributeName = regexp.MustCompile(`^[a-z]\w*$`)

// IsPythonName reports whether a package of this name can be imported.
func IsPythonName(name string) bool {
	return token.IsIdentifier("_"+name) && !unicode.IsDigit(rune(name[0])) && !newScope(pythonWords)[name]
}

// pyIsClass reports whether each member can be an attribute, and would hide no type.
func pyIsClass(r *record) bool {
	reserved := strings.Fields(pythonWords)
	return !slices.ContainsFunc(r.Members, func(m member) bool { return !attributeName.MatchString(m.Key) || slices.Contains(reserved, m.Key) })
}

type pyParameter struct {
	member
	Name, Annotation string
}

// pyParameters end a name that Python has taken with an underscore, as is the custom.
func pyParameters(r *record) (parameters []pyParameter) {
	reserved, names := newScope(pythonWords+" url options"), scope{}
	for _, m := range cmp.Or(r, &record{}).Members {
		name := snakeCase(m.Key)
		if reserved[name] {
			name += "_"
		}
		m.Type.nullable = !m.IsRequired
		parameters = append(parameters, pyParameter{m, names.take(name), pyType(m.Type)})
	}
	return parameters
}

// pyDoc keeps a line from ending its docstring.
var pyDoc = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
