package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// maxControls bounds the control runs that one run may bring about.
const maxControls = 6

// performer makes one attempt at a plan.
type performer func(context.Context, *plan) attempt

// evidence completes what the engine gathered.
func (a *attempt) evidence() judge.Evidence {
	evidence := a.Evidence
	if a.err != nil {
		evidence.Failure = &judge.Failure{Code: fault.CodeOf(a.err), Status: cmp.Or(fault.StatusOf(a.err), a.Status)}
		return evidence
	}
	a.tally = shape.Read(a.JSON)
	evidence.Empty, evidence.Fields = a.Empty, a.tally.Fields()
	return evidence
}

// decide has an attempt judged, and makes the control runs that the judge asks for.
func (e *Engine) decide(ctx context.Context, p *plan, made *attempt, perform performer) (judge.Verdict, error) {
	facts := judge.Facts{Purpose: p.purpose, Template: p.Template.Declared(), Known: p.Known, Input: p.page.Input, Evidence: made.evidence()}
	if made.err != nil && !mayStemFromRequest(made.err) {
		return judge.Verdict{}, nil
	}
	for {
		verdict, err := judge.Decide(facts)
		if err != nil || verdict.Ask == nil {
			return verdict, err
		} else if len(facts.Controls) == maxControls {
			return verdict, fault.New(fault.NotVerified, "%d control runs did not settle whether the data is right.", maxControls)
		}
		facts.Controls = append(facts.Controls, judge.Control{Question: *verdict.Ask, Evidence: e.control(ctx, p, *verdict.Ask, perform)})
	}
}

// mayStemFromRequest reports whether a failure may only be the effect of one of the page's requests.
func mayStemFromRequest(err error) bool {
	code := fault.CodeOf(err)
	return code == fault.Script || code == fault.StepFailed || code == fault.Network || code == fault.Timeout
}

// control runs the template on another page, as the same caller.
func (e *Engine) control(ctx context.Context, p *plan, question judge.Question, perform performer) judge.Evidence {
	request := p.request
	request.URL, request.Input, request.Select = question.URL, UsedInput(p.stored, question.URL, p.withSecretInputs(question.Input)), nil
	return request.Controls.answer(controlKey{p.stored, question, string(request.Input)}, func() judge.Evidence {
		other, err := newPlan(p.stored, request, e.options)
		isSameOrigin := err == nil && web.Origin(other.URL) == web.Origin(p.URL)
		// What the caller gave for one site is not sent to another.
		if err != nil || (!isSameOrigin && p.usesSecrets()) {
			return judge.Evidence{Failure: &judge.Failure{Code: fault.HTTP, Status: 404}}
		} else if isSameOrigin {
			other.Access = p.Access
		}
		if paginate := other.Template.Paginate; paginate != nil {
			other.Template.Paginate = new(*paginate)
			other.Template.Paginate.MaxPages = question.MaxPages
		}
		other.Known, other.Summarize, other.isControl, other.Watch = p.Known, true, true, false
		made := perform(ctx, &other)
		return made.evidence()
	})
}

// withSecretInputs adds those that the caller gave to another page's inputs.
func (p *plan) withSecretInputs(input string) json.RawMessage {
	inputs, _ := InputsOf(p.stored)
	for name, value := range gjson.ParseBytes(p.request.Input).Map() {
		if inputs.IsSecret(name) {
			input, _ = sjson.SetRaw(input, gjson.Escape(name), value.Raw)
		}
	}
	if input == "" {
		return nil
	}
	return json.RawMessage(input)
}

// controlLifetime is how long the runs of a batch go by one control run.
const controlLifetime = time.Minute

// Controls lets the runs of one batch share their control runs. The zero value is ready for use.
type Controls struct {
	mu      sync.Mutex
	began   time.Time
	answers map[controlKey]func() judge.Evidence
}

type controlKey struct {
	template *template.Template
	question judge.Question
	input    string
}

func (c *Controls) answer(key controlKey, ask func() judge.Evidence) judge.Evidence {
	if c == nil {
		return ask()
	}
	c.mu.Lock()
	if time.Since(c.began) > controlLifetime {
		c.began, c.answers = time.Now(), map[controlKey]func() judge.Evidence{}
	}
	if c.answers[key] == nil {
		c.answers[key] = sync.OnceValue(ask)
	}
	once := c.answers[key]
	c.mu.Unlock()
	evidence := once()
	// A failure may pass, and the next run should not inherit it.
	if evidence.Failure != nil && evidence.Failure.Status != 404 {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.answers, key)
	}
	return evidence
}
