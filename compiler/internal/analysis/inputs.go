package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
)

// unreadInputs lists the inputs that a script with this value is sure not to read.
func (a *analyzer) unreadInputs(returned value) []string {
	return slices.DeleteFunc(slices.Clone(a.inputs), func(name string) bool {
		// A value that we lost track of may be a function.
		return returned.kinds&unknown != 0 && (mentions(a.tree.Main.Source, name) || mentions(a.tree.Main.Source, "bind")) ||
			slices.ContainsFunc(returned.objects, func(o *object) bool { return o.function != nil && a.mayRead(o.function.node, name) })
	})
}

func mentions(source, name string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`).MatchString(source)
}

// mayRead reports whether a function may read a member of its first argument.
func (a *analyzer) mayRead(node ast.Node, name string) bool {
	var parameters *ast.ParameterList
	var source string
	switch f := node.(type) {
	case *ast.FunctionLiteral:
		parameters, source = f.ParameterList, f.Source
	case *ast.ArrowFunctionLiteral:
		parameters, source = f.ParameterList, f.Source
	default:
		return true
	}
	if parameters.Rest != nil || source == "" || mentions(source, "arguments") {
		return true
	} else if len(parameters.List) == 0 {
		return false
	}
	switch target := parameters.List[0].Target.(type) {
	case *ast.ObjectPattern:
		return target.Rest != nil || slices.ContainsFunc(target.Properties, func(property ast.Property) bool { return mayName(property, name) })
	case *ast.Identifier:
		uses := regexp.MustCompile(`[\w$]*`+regexp.QuoteMeta(target.Name.String())+`[\w$]*(?:\??\.([\w$]+))?`).FindAllStringSubmatch(source, -1)
		uses = slices.DeleteFunc(uses, func(use []string) bool {
			return strings.TrimRight(strings.TrimSuffix(use[0], use[1]), "?.") != target.Name.String()
		})
		// The first is the parameter itself. Any use but that of another input may reach this one.
		return len(uses) == 0 || slices.ContainsFunc(uses[1:], func(use []string) bool { return use[1] == name || !slices.Contains(a.inputs, use[1]) })
	}
	return true
}

func mayName(property ast.Property, name string) bool {
	switch p := property.(type) {
	case *ast.PropertyShort:
		return p.Name.Name.String() == name
	case *ast.PropertyKeyed:
		key, isLiteral := p.Key.(*ast.StringLiteral)
		return !isLiteral || key.Value.String() == name
	}
	return true
}
