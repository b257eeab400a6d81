package heal

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"apimemcp/compiler"
	"apimemcp/compiler/locate"
	"apimemcp/compiler/synth"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"

	"github.com/tidwall/gjson"
)

const loadTimeout = 5 * time.Second

//go:embed page/*.js
var sources embed.FS

var pageSource = sync.OnceValue(func() string { return locate.TreeSource + synth.SnapshotSource + locate.Bundle(sources) })

// errUnguarded stops a visit that may send anything before it acts on an element that the author did not choose.
var errUnguarded = errors.New("a mended step is done only where nothing but GET and HEAD is sent")

// sampleRun is one sample, run step by step.
type sampleRun struct {
	*examination
	*engine.Session
	sample  int
	guarded bool
}

// visit examines the selectors on one sample, and returns the script's answer with the repairs in place, if it came so far.
func (e *examination) visit(ctx context.Context, sample int) (answer string, err error) {
	request, compiled := e.Samples[sample], e.Template
	request.Repeat = e.guarded
	ctx, cancel := context.WithTimeout(ctx, 2*compiled.Timeout())
	defer cancel()
	if compiled.MayWrite() {
		// Nothing will be typed, so only the address needs inputs.
		compiled = new(*compiled)
		examples := map[string]string{}
		for name, value := range gjson.ParseBytes(request.Input).Map() {
			examples[name] = value.String()
		}
		compiled.FixedTargetURL = template.FillURL(compiled.FixedTargetURL, examples)
		compiled.InputSchema, request.Input = nil, nil
	}
	session, err := e.Engine.OpenFor(ctx, compiled, request)
	if err != nil {
		return "", err
	}
	defer session.Close()
	e.private = e.private || session.UsesSecrets()
	v := sampleRun{e, session, sample, request.Repeat}
	if answer, err = v.walk(ctx); errors.Is(err, context.DeadlineExceeded) {
		err = fault.New(fault.Timeout, "The page was not examined within %v. Raise the template's timeoutMs if it is only slow or large.", 2*compiled.Timeout())
	}
	return answer, err
}

func (v sampleRun) walk(ctx context.Context) (string, error) {
	shown, err := v.Navigate(ctx, "")
	if signsIn := shown && len(v.Job().Template.Steps) > 0 && fault.CodeOf(err) == fault.LoginRequired; err != nil && !signsIn {
		return "", err
	}
	if err := v.waitUntilReady(ctx); err != nil {
		return "", err
	}
	if v.Template.MayWrite() {
		return "", v.lookAtSteps(ctx)
	}
	if through, err := v.doSteps(ctx); !through || v.Template.Script.Code == "" {
		return "", err
	}
	if len(v.Job().Template.Steps) > 0 {
		if err := v.waitUntilReady(ctx); err != nil {
			return "", err
		}
	}
	return v.examineScript(ctx)
}

// waitUntilReady waits for the page's styles, and for its scripts if it has any.
func (v sampleRun) waitUntilReady(ctx context.Context) error {
	if _, err := v.WaitForLoad(ctx, loadTimeout); err != nil {
		return err
	}
	if scripted, err := v.Evaluate(ctx, "document.scripts.length > 0"); string(scripted) != "true" {
		return err
	}
	return v.Settle(ctx)
}

// isElsewhere reports whether a probe's element is known from another sample, and so may be absent from this one.
func (v sampleRun) isElsewhere(p *probe) bool {
	return p.Remembered != nil && p.Remembered.Sample != v.sample && p.Remembered.Sample < len(v.Samples)
}

// decides reports whether this sample's answer counts: that of the first which says something does.
func (v sampleRun) decides(p *probe) bool {
	return !v.isElsewhere(p) && (p.result.State == unused || p.result.State == unmatched)
}

// ask is the probe as this sample's page gets it.
func (v sampleRun) ask(p *probe) probe {
	asked := *p
	asked.Describe = v.decides(p) && (!v.KeepKnown || p.Remembered == nil || p.Remembered.Neighbours == nil)
	if p.result.State == mended || v.isElsewhere(p) {
		asked.Selector, asked.Remembered = p.current(), nil
	}
	return asked
}

func (v sampleRun) note(p *probe, result examined) {
	if result.Remembered != nil {
		result.Remembered.Sample = v.sample
	}
	if v.decides(p) && result.State != unused && (result.State != mended || len(result.Selectors) > 0) {
		p.result = result
	}
}

func (v sampleRun) examineScript(ctx context.Context) (string, error) {
	var probes []*probe
	asked := []probe{}
	marked := map[int]string{}
	for _, p := range v.probes {
		if p.in == inStep {
			continue
		}
		if p.in == inScript {
			marked[p.index] = fmt.Sprintf("%s/*@%d*/", v.ask(p).Selector, len(asked))
		}
		probes, asked = append(probes, p), append(asked, v.ask(p))
	}
	traced, diagnostics := compiler.CompileScript(compiler.ReplaceSelectors(v.Definition.Source, v.literals, marked), template.Browser)
	if diagnostics.HasErrors() {
		return "", fault.New(fault.Unsupported, "The script's selectors cannot be followed: %s", diagnostics[0].Message)
	}
	// The script comes first, so that it keeps its line numbers and has none of our names in its scope but its timer.
	text, err := v.Evaluate(ctx, fmt.Sprintf(
		"((timed, examine) => examine(timed))((setTimeout) => (%s), (timed) => {%s\n"+
			"return converse(%q, (write) => examineScript((timer) => %s.wrapper(timed(timer), %s), %s, %d, write))})",
		traced.Code, pageSource(), answerKey, script.Agent, cmp.Or(string(v.Job().Input), "{}"), literal(asked), len(asked)-len(marked)))
	if err == nil {
		text, err = v.answerQuestions(ctx, text)
	}
	if err != nil {
		return "", err
	}
	var reply struct {
		Examined []examined
		Answer   string
	}
	if err := json.Unmarshal(text, &reply); err != nil || len(reply.Examined) != len(probes) {
		return "", errDisturbed
	}
	for i, p := range probes {
		v.note(p, reply.Examined[i])
	}
	return reply.Answer, nil
}

// answerKey names the function by which an examination that waits for selectors is given them.
const answerKey = "apimemcp.selectors"

// answerQuestions writes the selectors that an examination asks for, until it replies with its result.
func (v sampleRun) answerQuestions(ctx context.Context, text json.RawMessage, frame ...string) (json.RawMessage, error) {
	for {
		var reply struct {
			Question *struct {
				Document string
				Searches []synth.Search
			}
		}
		if json.Unmarshal(text, &reply) != nil {
			return nil, errDisturbed
		} else if reply.Question == nil {
			return text, nil
		}
		page, err := synth.Load(reply.Question.Document, nil)
		if err != nil {
			return nil, errDisturbed
		}
		var selectors []string
		for _, search := range reply.Question.Searches {
			selectors = append(selectors, page.Selector(search))
		}
		if text, err = v.Evaluate(ctx, fmt.Sprintf("window[Symbol.for(%q)](%s)", answerKey, literal(selectors)), frame...); err != nil {
			return nil, err
		}
	}
}

var errDisturbed = fault.New(fault.Script, "The page's own code disturbed the examination, whose result cannot be read.")

func literal(value any) []byte {
	text, _ := json.Marshal(value) // All of it came from JSON.
	return text
}
