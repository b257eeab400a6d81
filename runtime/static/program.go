package static

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
	lru "github.com/hashicorp/golang-lru/v2"

	"apimemcp/runtime/script"
)

// program is an author's script, compiled once for any number of runs.
type program struct {
	code *goja.Program
	// refusal is set when the source alone shows that it needs a browser.
	refusal error
	// patches are the changes to goja's built-ins that this script can notice.
	patches []patch
	// computesNames is set when the script calls a method whose name is not in its source.
	computesNames bool
	// logCalls are the argument lists of console calls, where no value becomes data.
	logCalls []span
}

type span struct{ start, end file.Position }

func (p *program) logsAt(at file.Position) bool {
	compare := func(a, b file.Position) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) }
	return slices.ContainsFunc(p.logCalls, func(s span) bool { return compare(s.start, at) <= 0 && compare(at, s.end) < 0 })
}

const wrapperFile = "wrapper.js"

var (
	wrapperProgram = sync.OnceValue(func() *goja.Program { return goja.MustCompile(wrapperFile, "("+script.Wrapper+")", false) })
	verdictProgram = sync.OnceValue(func() *goja.Program { return goja.MustCompile("verdict.js", "("+script.Verdict+")", false) })
	summaryProgram = sync.OnceValue(func() *goja.Program { return goja.MustCompile("summary.js", "("+script.Summary+")", false) })

	programs = newCache[*program](256)
)

// WarmUp starts compiling what every run needs, so that a process's first one does that while it fetches its page.
var WarmUp = sync.OnceFunc(func() {
	go func() {
		verdictProgram()
		wrapperProgram()
		catalog()
	}()
})

func compile(source string) *program {
	p := &program{}
	// A sourceMappingURL comment would otherwise make goja read a file.
	tree, err := goja.Parse(script.FileName, "("+source+"\n)", parser.WithDisableSourceMaps)
	if err == nil {
		(&instrumenter{program: p, file: tree.File, seen: map[ast.Node]ast.Node{}}).walk(reflect.ValueOf(tree.Body))
		p.code, err = goja.CompileAST(tree, false)
	}
	if err != nil {
		p.refusal = unsupported("this script's syntax ("+err.Error()+")", useBrowser)
	}
	for _, patch := range prototypePatches() {
		if patch.always || p.computesNames || strings.Contains(source, patch.name) {
			p.patches = append(p.patches, patch)
		}
	}
	return p
}

// cache keeps the values that were last used.
type cache[V any] struct{ recent *lru.Cache[string, V] }

func newCache[V any](limit int) cache[V] {
	return cache[V]{must(lru.New[string, V](limit))}
}

func (c cache[V]) get(key string, create func(string) V) V {
	value, ok := c.recent.Get(key)
	if !ok {
		// A key that a script cut from its page would keep the whole page in memory.
		key = strings.Clone(key)
		value = create(key)
		c.recent.Add(key, value)
	}
	return value
}
