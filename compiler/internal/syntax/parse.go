package syntax

import (
	"errors"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"

	"apimemcp/compiler/diag"
)

// Import is the global that stands for the keyword of import() in a Tree.
// It is as long as the keyword, so offsets stay the same.
const Import = "$mport"

// Tree is the syntax tree of a script's function.
type Tree struct {
	Main *ast.FunctionLiteral
	// Offset gives the place in the Source of a position in the tree.
	Offset func(file.Idx) int
	// End is the Offset of the statements that were added after the author's.
	End int

	program *ast.Program
	// refusal is why goja could not parse the code as it is, if so.
	refusal *Finding
	// doubt is goja's error where esbuild saw none and no newer syntax accounts for it.
	doubt *Finding
}

// parse asks goja, and esbuild when goja refuses.
func (r *rewriter) parse(code draft) (*Tree, []Finding) {
	text, origin := code.asProgram()
	tree := &Tree{End: r.end, Offset: func(idx file.Idx) int { return origin(int(idx) - 1) }}

	var refusals parser.ErrorList
	if tree.program, refusals = parseWithGoja(text); refusals != nil {
		if i := slices.IndexFunc(refusals, isTooDeep); i >= 0 {
			return nil, []Finding{nestedTooDeep(origin(refusals[i].Offset), "The script is nested too deeply.")}
		}
		tree.refusal = new(unparsable(origin(refusals[0].Offset), "this syntax"))
		printed, errs := reprint(text, origin)
		if errs != nil {
			return nil, r.explain(errs)
		}
		if tree.program, refusals = parseWithGoja(maskImports(text)); refusals != nil {
			if !slices.ContainsFunc(r.tokens, func(t token) bool { return t.text == "using" }) {
				tree.doubt = &Finding{diag.Warning, diag.SyntaxError, origin(refusals[0].Offset),
					"This may not be valid JavaScript: " + sentence(refusals[0].Message), "Run the template to see whether Chromium accepts it."}
			}
			tree.Offset = func(idx file.Idx) int { return printed.origin(int(idx) - 1) }
			if tree.program, refusals = parseWithGoja(maskImports(printed.text)); refusals != nil {
				return nil, r.explain([]Finding{syntaxError(printed.origin(refusals[0].Offset), sentence(refusals[0].Message), "")})
			}
		}
	}
	// One function that starts at our header and is the last statement leaves no room for code outside it.
	if last, ok := tree.program.Body[len(tree.program.Body)-1].(*ast.ExpressionStatement); ok {
		tree.Main, _ = last.Expression.(*ast.FunctionLiteral)
	}
	if tree.Main == nil || tree.Offset(tree.Main.Function) != 0 {
		return nil, r.explain([]Finding{syntaxError(r.end, "The script closes a bracket that it did not open.", "")})
	}
	return tree, nil
}

func parseWithGoja(text string) (*ast.Program, parser.ErrorList) {
	program, err := parser.ParseFile(nil, "", text, 0, parser.WithDisableSourceMaps)
	refusals, _ := errors.AsType[parser.ErrorList](err)
	return program, refusals
}

func isTooDeep(refusal *parser.Error) bool {
	return strings.HasPrefix(refusal.Message, "Maximum nesting depth")
}

func maskImports(text string) string {
	masked := []byte(text)
	ts := scan(text, 0, 0).tokens
	for i, t := range ts {
		if t.kind == word && t.text == "import" && ts.at(i+1).text == "(" {
			copy(masked[t.start:], Import)
		}
	}
	return string(masked)
}

// explain makes a parser's errors speak of the author's text rather than of the function around it.
func (r *rewriter) explain(errs []Finding) []Finding {
	// A parser that stopped earlier, or at an open quote, has found the cause rather than an effect.
	first := errs[0]
	if finding, from, ok := r.tokens.unbalanced(); ok && first.Offset >= min(from, r.end) && !strings.HasPrefix(first.Message, "Unterminated") {
		return []Finding{finding}
	}
	for i, e := range errs {
		if e.Offset >= r.end {
			errs[i] = syntaxError(r.tokens[len(r.tokens)-1].end(), "The script ends in the middle of a statement.",
				"Check that it was not cut short, and that its quotes and comments are closed.")
		} else {
			errs[i].Suggestion = r.tokens.guessFix(e.Offset)
		}
	}
	return errs
}

// validate applies the rules of the language that parsing alone does not.
func (r *rewriter) validate(tree *Tree, code draft) (findings []Finding, valid bool) {
	refusal := tree.refusal
	if refusal == nil {
		_, err := goja.CompileAST(tree.program, false)
		failure, failed := errors.AsType[*goja.CompilerSyntaxError](err)
		if !failed {
			return nil, true
		}
		if _, errs := reprint(code.asProgram()); errs != nil {
			return r.explain(errs), false
		}
		offset := tree.Offset(file.Idx(failure.Offset + 1))
		switch {
		case strings.HasPrefix(failure.Message, "Async generators"):
			refusal = new(unparsable(offset, "async generators"))
		case r.tokens.at(r.tokens.index(offset)).kind == pattern:
			refusal = new(unparsable(offset, "this regular expression"))
		default:
			return []Finding{syntaxError(offset, sentence(failure.Message), "")}, false
		}
	}
	findings = r.tokens.checkPatterns()
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == diag.Error }) {
		return findings, false
	}
	if tree.doubt != nil {
		findings = append(findings, *tree.doubt)
	}
	return append(findings, *refusal), true
}

func unparsable(offset int, what string) Finding {
	return Finding{Code: diag.NeedsBrowser, Offset: offset, Message: "The static engine cannot run " + what + ".",
		Suggestion: `Write it another way, or set the template's engine to "browser".`}
}

func sentence(text string) string {
	return strings.TrimRight(text, ".:") + "."
}
