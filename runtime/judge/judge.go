// Package judge decides whether a run has earned its success. The rules are JavaScript, in
// script/judge, so that the emitted .mjs runs the same text.
package judge

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/dop251/goja"
	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

// Purpose says how much is asked of a run.
type Purpose string

const (
	// Run is held to all that is known of its template.
	Run Purpose = "run"
	// Sample is a run whose author sees its data, and so accepts what the page shows to be usual.
	Sample Purpose = "sample"
	// Reading takes a page as it is, so a request that failed brings only a warning.
	Reading Purpose = "reading"
	// Requests has only the page's requests judged.
	Requests Purpose = "requests"
)

// Facts are all that the judge is told.
type Facts struct {
	Purpose  Purpose           `json:"purpose"`
	Template template.Declared `json:"template"`
	// Known has as its pages those that may serve as controls.
	Known template.Knowledge `json:"known"`
	// Input is the JSON of the inputs that are not secret.
	Input    string    `json:"input,omitempty"`
	Evidence Evidence  `json:"evidence"`
	Controls []Control `json:"controls,omitempty"`
}

// Question names a control run.
type Question struct {
	template.Page
	MaxPages int `json:"maxPages"`
}

// Control is a control run that was made.
type Control struct {
	Question Question `json:"page"`
	Evidence Evidence `json:"evidence"`
}

// Verdict is the judge's answer.
type Verdict struct {
	// Ask is set if the judge needs a control run before it can decide.
	Ask      *Question `json:"ask"`
	Failure  *Finding  `json:"failure"`
	Warnings []string  `json:"warnings"`
	// Lesson is set for a run that had all that it should. It has no pages.
	Lesson *template.Knowledge `json:"lesson"`
}

// Finding is a reason to fail a run.
type Finding struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
	Advice  string     `json:"advice"`
	Status  int        `json:"status"`
}

// Err is the finding as a failure. One without advice is a fault.Verdict.
func (f *Finding) Err() error {
	if f.Advice == "" {
		return fault.WithStatus(f.Status, fault.Verdict(f.Code, "%s", f.Message))
	}
	return fault.WithStatus(f.Status, fault.New(f.Code, "%s %s", f.Message, f.Advice))
}

func compiled(source string) func() *goja.Program {
	return sync.OnceValue(func() *goja.Program { return goja.MustCompile("judge.js", source, true) })
}

var (
	core     = compiled(script.JudgeCore + "\nfunction judgeText(facts) { return JSON.stringify(judgeRun(facts)); }")
	requests = compiled(script.JudgeRequests)
	list     = compiled(script.JudgeList)
)

// WarmUp starts compiling what every run needs, so that a process's first one does that while it loads its page.
var WarmUp = sync.OnceFunc(func() { go core() })

// interpreter has some parts of the judge. The judge keeps nothing between calls, so runs may take turns at one.
type interpreter struct {
	vm     *goja.Runtime
	loaded map[*goja.Program]bool
}

var interpreters = sync.Pool{New: func() any { return &interpreter{goja.New(), map[*goja.Program]bool{}} }}

// Decide gives the verdict on a run.
func Decide(facts Facts) (verdict Verdict, err error) {
	text, err := json.Marshal(facts)
	if err != nil {
		return verdict, err
	}
	parts := []*goja.Program{core()}
	if len(facts.Evidence.Requests) > 0 {
		parts = append(parts, requests())
	}
	if facts.Evidence.Ending != nil {
		parts = append(parts, list())
	}
	js := interpreters.Get().(*interpreter)
	defer interpreters.Put(js)
	answer, err := js.judge(parts, string(text))
	if err != nil {
		return verdict, fault.New(fault.NotVerified, "The run could not be judged: %w.", err)
	}
	return verdict, json.Unmarshal([]byte(answer), &verdict)
}

func (js *interpreter) judge(parts []*goja.Program, facts string) (string, error) {
	for _, part := range parts {
		if !js.loaded[part] {
			if _, err := js.vm.RunProgram(part); err != nil {
				return "", err
			}
			js.loaded[part] = true
		}
	}
	judgeText, _ := goja.AssertFunction(js.vm.Get("judgeText"))
	answer, err := judgeText(goja.Undefined(), js.valueOf(gjson.Parse(facts)))
	return fmt.Sprint(answer), err
}

// valueOf is JSON.parse, which in goja would take a third of a verdict's time.
func (js *interpreter) valueOf(parsed gjson.Result) goja.Value {
	switch {
	case parsed.IsArray():
		var items []any
		for _, item := range parsed.ForEach {
			items = append(items, js.valueOf(item))
		}
		return js.vm.NewArray(items...)
	case parsed.IsObject():
		object := js.vm.NewObject()
		for name, member := range parsed.ForEach {
			// Unlike Set, this takes __proto__ as any other name. It cannot fail on a new object.
			_ = object.DefineDataProperty(name.Str, js.valueOf(member), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
		}
		return object
	}
	return js.vm.ToValue(parsed.Value())
}
