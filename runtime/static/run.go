package static

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dop251/goja"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/web"
)

// Call is a script and what it runs with.
type Call struct {
	// Code is the expression `async function () {…}`.
	Code string
	// Input is the argument of a script that is a function; nil means {}.
	Input json.RawMessage
	// Visit is judged before the script runs.
	Visit script.Visit
	// ReadySelector, in Playwright's syntax, must match the page as served.
	ReadySelector string
	// NextSelector, if set, names the link to the next page.
	NextSelector string
	// Summary says when to summarise the page.
	Summary script.SummaryOrder
	// Session sends the script's fetch calls.
	Session *web.Session
	// Log receives console output. It may be nil.
	Log func(line string)
}

// Result is what a script returned, and what it did on the way.
type Result struct {
	script.Value
	// Queries has, for each selector, id, class, tag or XPath that the script looked up, the most
	// that it matched at once. It holds the first maxQueries of them.
	Queries map[string]int
	// Summary is from script.Summary, if the job's order calls for it.
	Summary json.RawMessage
	// Next is where the job's NextSelector leads.
	Next Next
}

// realm is one run: a VM and all that we have made in it.
type realm struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	stopped atomic.Bool
	watch   watch

	page    *Page
	job     Call
	program *program
	outcome Result

	vm *goja.Runtime
	// intrinsics is goja's own global object, from which ours takes the language's globals.
	intrinsics *goja.Object
	globals    map[string]goja.Value
	bindings
	loop

	seenErrors  map[*goja.Object]bool
	unconcealed int
	joinDepth   int
}

// Run judges the page and then runs the script on it. Each run starts from the page as served.
func (p *Page) Run(ctx context.Context, job Call) (*Result, error) {
	if p.used {
		_ = p.parse(ctx) // Load has kept any error.
	}
	p.used = true
	page := *p
	r := &realm{page: &page, job: job, vm: goja.New(), globals: map[string]goja.Value{}}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	defer r.stop(nil)
	runsUnderWay.Add(1)
	defer runsUnderWay.Add(-1)

	// The script has its own goroutine, so that a built-in in mid-call cannot delay the caller.
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer r.explainPanic()
		r.execute()
	}()
	ticker := time.NewTicker(watchPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			if r.ctx.Err() == nil {
				outcome := r.outcome
				return &outcome, nil
			}
		case <-r.ctx.Done():
		case <-ticker.C:
			if !r.watch.overgrown(r.ctx) {
				continue
			}
			r.stop(fault.New(fault.TooLarge, "The script used more than %d MB of memory. Look for a loop that never ends.", maxHeapGrowth>>20))
		}
		return nil, context.Cause(r.ctx)
	}
}

func (r *realm) stop(reason error) {
	r.cancel(reason)
	r.stopped.Store(true)
	r.vm.Interrupt(reason)
}

func (r *realm) execute() {
	r.watch.busy.Store(true)
	r.vm.SetMaxCallStackSize(maxCallDepth)
	r.intrinsics = r.vm.GlobalObject()
	wrapper := r.call(must(r.vm.RunProgram(wrapperProgram())), nil, r.vm.ToValue(r.plainAnswer))
	r.vm.SetGlobalObject(r.vm.NewDynamicObject(scope{r}))

	secondLook := r.judge()
	r.check(r.page.refusal)
	r.checkReady(r.job.ReadySelector)
	if r.job.NextSelector != "" {
		r.outcome.Next = r.next()
	}

	r.program = programs.get(r.job.Code, compile)
	r.check(r.program.refusal)
	r.applyPatches()
	r.vm.SetPromiseRejectionTracker(func(promise *goja.Promise, _ goja.PromiseRejectionOperation) { r.caught(promise.Result()) })
	r.outcome.Queries = map[string]int{}
	answer := r.await(r.call(wrapper, nil, must(r.vm.RunProgram(r.program.code)), r.input()).Export().(*goja.Promise)).String()
	queries := r.outcome.Queries
	r.outcome.Queries = nil
	if answer != answeredPlainly {
		if strings.HasPrefix(answer, string(fault.Script)) {
			r.check(secondLook(answer))
		}
		r.outcome.Value = r.readAnswer(answer)
	}
	r.check(secondLook(r.outcome.Answer()))
	// A page on which the template found its next link need not be searched for another.
	order, withText := r.job.Summary, r.job.Summary.WithText(r.outcome.Value, queries)
	if next := r.job.NextSelector != "" && r.outcome.Next == (Next{}); withText || next || order.Param != "" {
		wanted := r.fromJSON(string(must(json.Marshal(map[string]any{"param": order.Param, "next": next, "withText": withText}))))
		r.outcome.Summary = must(json.Marshal(r.call(must(r.vm.RunProgram(summaryProgram())), nil, wanted).Export()))
	}
	r.outcome.Queries = queries
}

// judge halts on a page that was not asked for. It returns the second look, at the script's answer.
func (r *realm) judge() func(answer string) error {
	judgePage, visit := must(r.vm.RunProgram(verdictProgram())), r.fromJSON(string(must(json.Marshal(r.job.Visit))))
	verdict := func(answer goja.Value) (err error) {
		if text := r.call(judgePage, nil, visit, answer).String(); text != "" {
			_, err = script.ParseAnswer(text)
		}
		return err
	}
	r.check(verdict(goja.Undefined()))
	return func(answer string) error {
		if r.job.Visit.Doubt == "" {
			return nil
		}
		return verdict(r.text(answer))
	}
}

func (r *realm) input() goja.Value {
	if len(r.job.Input) == 0 {
		return r.vm.NewObject()
	}
	if !json.Valid(r.job.Input) {
		r.halt(fault.New(fault.InvalidInput, "The script's input is not valid JSON."))
	}
	return r.fromJSON(string(r.job.Input))
}

func (r *realm) readAnswer(answer string) script.Value {
	value, err := script.ParseAnswer(answer)
	if fault.CodeOf(err) == fault.Script {
		r.check(engineFailure(answer))
		// goja says "undefined" of null too, which would send the author looking for the wrong fault.
		misleading := regexp.MustCompile(`Cannot read property '(.*)' of undefined( or null)?`)
		_, err = script.ParseAnswer(misleading.ReplaceAllString(answer, "Cannot read properties of null or undefined (reading '$1')"))
	}
	r.check(err)
	return value
}

func (r *realm) explainPanic() {
	switch cause := recover().(type) {
	case nil, halted, *goja.InterruptedError:
	case error:
		if _, ok := errors.AsType[*goja.StackOverflowError](cause); ok {
			r.stop(errTooDeep())
		}
		r.stop(unsupported(fmt.Sprintf("something that this script does (%v)", cause), useBrowser))
	default:
		r.stop(unsupported(fmt.Sprintf("something that this script does (%T)", cause), useBrowser))
	}
}

func (r *realm) checkReady(ready string) {
	if ready != "" && len(r.locate("readySelector", ready)) == 0 {
		r.halt(fault.New(fault.Unsupported, `Nothing in the page as served matches the readySelector %q, and the static engine does not run the page's scripts. %s`,
			ready, useBrowser))
	}
}
